"""Data in several chunks, reduced to a few sums for each combination of BY and CLASS values."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from procreg.data.dataset import Variable, joined_chunks
from procreg.data.values import order_key
from procreg.engine.arrays import Floats, Ints
from procreg.engine.descriptive.row_groups import RowGroups
from procreg.engine.descriptive.statistics import Description, Pooled
from procreg.procs.shared.statistics import Weighting
from procreg.record import record

# What can be had from such sums. The others need every value.
_KEYWORDS = "n nmiss sumwgt sum mean std stderr var cv uss css min max range t probt lclm uclm"
STATISTICS = frozenset(_KEYWORDS.split())


@record
class PartialSummaries:
    """One row of `keys` for each part, with its count and each variable's `Description.parts`."""

    keys: pd.DataFrame
    count: Floats
    sums: dict[str, Floats]


@record
class Pool:
    by: Sequence[Variable]
    classes: Sequence[Variable]
    variables: Sequence[Variable]
    weighting: Weighting

    def reduce(self, chunks: Iterable[pd.DataFrame]) -> tuple[PartialSummaries, int]:
        """The parts, in the order of their first rows; and how many rows were read."""
        held: list[PartialSummaries] = []
        rows = waiting = 0
        for chunk in chunks:
            held.append(self._of_rows(chunk))
            rows, waiting = rows + len(chunk), waiting + len(held[-1].count)
            if waiting > 4 * len(held[0].count):
                held, waiting = [self._merged(held)], 0
        return self._merged(held), rows

    def _of_rows(self, chunk: pd.DataFrame) -> PartialSummaries:
        codes, keys = self._distinct(chunk)
        weight, freq = self.weighting.arrays(chunk)
        groups = RowGroups(codes, len(keys), weight, freq)
        counted = (
            groups if self.weighting.positive_only else RowGroups(codes, len(keys), None, freq)
        )
        sums = {v.name: Description(chunk[v.name].to_numpy(), groups).parts for v in self.variables}
        return PartialSummaries(keys, counted.count, sums)

    def _merged(self, held: Sequence[PartialSummaries]) -> PartialSummaries:
        codes, keys = self._distinct(joined_chunks([parts.keys for parts in held]))
        groups = RowGroups(codes, len(keys))
        sums = {
            name: Pooled(np.hstack([parts.sums[name] for parts in held]), groups).parts
            for name in held[0].sums
        }
        counts = np.hstack([parts.count for parts in held])
        return PartialSummaries(keys, groups.total(counts.__getitem__), sums)

    def _distinct(self, frame: pd.DataFrame) -> tuple[Ints, pd.DataFrame]:
        """Only neighbours share a BY group, so that rows out of order are still found out."""
        starts = np.zeros(len(frame), bool)
        for variable in self.by:
            key = order_key(frame[variable.name], variable)
            starts[1:] |= key[1:] != key[:-1]
        codes = starts.cumsum()
        for variable in self.classes:
            column_codes, distinct = pd.factorize(order_key(frame[variable.name], variable))
            codes = pd.factorize(codes * len(distinct) + column_codes)[0]
        firsts = np.maximum.accumulate(codes).searchsorted(np.arange(codes.max() + 1))
        names = list(dict.fromkeys(variable.name for variable in (*self.by, *self.classes)))
        return codes, frame.take(firsts)[names]
