"""BY groups whose rows lie on a cluster.

Each worker reduces its runs of equal BY values. The runs are then grouped here as rows would be,
with the same check of their order. What needs the rows themselves falls back on holding them.
"""

from collections.abc import Sequence
from dataclasses import fields, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from procreg.data.dataset import Dataset, Variable, joined_chunks
from procreg.data.distributed import each_chunk
from procreg.data.missing import sort_key
from procreg.data.values import order_key
from procreg.engine.least_squares.blocks import Block
from procreg.engine.least_squares.groups import GroupBatch
from procreg.engine.least_squares.moments import Moments
from procreg.engine.least_squares.sample import Sample
from procreg.procs.model.counts import ObservationCounts
from procreg.procs.model.groups import ModelGroups
from procreg.procs.model.layout import BlockLayout
from procreg.procs.model.sampling import sample_of
from procreg.procs.shared.groups import Grouping, group_rows
from procreg.record import record

_FIELDS = [field.name for field in fields(Moments)]


@record
class _ReducedRuns:
    values: pd.DataFrame  # of the BY variables
    moments: Moments
    counts: np.ndarray


class DistributedBatch(GroupBatch):
    """`runs` groups the BY values of the runs, and `counts` has a row for each group."""

    def __init__(self, groups: ModelGroups, layout: BlockLayout) -> None:
        dataset, keys = groups.spec.dataset, groups.by
        assert dataset.distributed is not None
        self._groups, self._reader, self._layout = groups, dataset.distributed, layout
        sort = not dataset.distributed.partitions.in_order
        wanted = list(dict.fromkeys([*(key.name for key in keys), *layout.names]))
        reduce = partial(_runs, keys, layout, sort)
        nothing = Dataset.from_columns((dataset.variable(name), []) for name in wanted).frame()
        runs = _joined([reduce(nothing), *each_chunk(dataset.read, reduce, wanted)])
        order = _order(runs.values, keys) if sort else np.arange(len(runs.values))
        firsts = Dataset.from_frame(runs.values.take(order), keys, name=dataset.name)
        grouped = group_rows(groups.step, firsts, groups.context)
        assert grouped is not None
        self.runs = grouped
        self.moments = _merged(runs.moments.group(order), grouped.bounds)
        self.counts = np.add.reduceat(runs.counts[order], grouped.bounds[:-1])

    def __len__(self) -> int:
        return len(self.runs)

    @property
    def _held(self) -> Grouping:
        assert self._groups.held is not None
        return self._groups.held

    @cached_property
    def block(self) -> Block:  # type: ignore[override]
        return self._layout.block(self._held.frame)

    @cached_property
    def bounds(self) -> np.ndarray:  # type: ignore[override]
        return self._held.bounds

    def sample(self, index: int) -> Sample:
        """A further pass for one group is a pass over all the rows."""
        values = self.runs.rows(index)
        reader = self._reader.filtered(list(values), partial(_is_among, self._groups.by, values))
        dataset = replace(self._groups.spec.dataset, read=reader)
        sample = sample_of(lambda: [self.rows(index)], dataset, self._layout)
        sample.moments = self.moments.group(index)
        return sample


def _order(chunk: pd.DataFrame, keys: Sequence[Variable]) -> np.ndarray:
    return np.lexsort([order_key(chunk[key.name], key) for key in reversed(keys)])


def _runs(
    keys: Sequence[Variable], layout: BlockLayout, sort: bool, chunk: pd.DataFrame
) -> _ReducedRuns:
    if sort:
        chunk = chunk.take(_order(chunk, keys))
    starts = np.arange(len(chunk)) == 0
    for key in keys:
        order = order_key(chunk[key.name], key)
        starts[1:] |= order[1:] != order[:-1]
    firsts = np.flatnonzero(starts)
    groups = GroupBatch(layout.block(chunk), np.append(firsts, len(chunk)))
    tallies = [
        ObservationCounts.of(groups.rows(at), n) for at, n in enumerate(np.ravel(groups.moments.n))
    ]
    values = chunk[list(dict.fromkeys(key.name for key in keys))].take(firsts)
    return _ReducedRuns(values, groups.moments, np.reshape(tallies, (-1, len(ObservationCounts()))))


def _joined(parts: Sequence[_ReducedRuns]) -> _ReducedRuns:
    return _ReducedRuns(
        joined_chunks([part.values for part in parts]).reset_index(drop=True),
        Moments(*(np.concatenate([getattr(p.moments, name) for p in parts]) for name in _FIELDS)),
        np.concatenate([part.counts for part in parts]),
    )


def _merged(runs: Moments, bounds: np.ndarray) -> Moments:
    firsts, sizes = bounds[:-1], np.diff(bounds)
    total = runs.group(firsts)
    for later in range(1, sizes.max(initial=0)):
        longer = np.flatnonzero(sizes > later)
        merged = total.group(longer) + runs.group(firsts[longer] + later)
        for name in _FIELDS:
            getattr(total, name)[longer] = getattr(merged, name)
    return total.checked()


def _is_among(keys: Sequence[Variable], values: pd.DataFrame, chunk: pd.DataFrame) -> np.ndarray:
    def index(frame: pd.DataFrame) -> pd.MultiIndex:
        columns = [frame[k.name] if k.is_text else sort_key(frame[k.name].to_numpy()) for k in keys]
        return pd.MultiIndex.from_arrays(columns)

    return index(chunk).isin(index(values))
