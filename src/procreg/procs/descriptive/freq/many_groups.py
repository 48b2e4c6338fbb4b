"""Plain counts for all the BY groups at once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from procreg.data.missing import sort_key
from procreg.engine.arrays import Flags, Floats, Ints
from procreg.output.delivery import Delivery
from procreg.output.group_reports import BatchTable, GroupReport
from procreg.output.tables import Align, Table
from procreg.procs.descriptive.freq import lists
from procreg.procs.descriptive.freq.counting import Tally, margins_of
from procreg.procs.shared.groups import Grouping
from procreg.procs.shared.levels import Levels, cross_codes
from procreg.record import record
from procreg.syntax.options import Options

PLAIN_OPTIONS = {"out", "outcum", "missing", "missprint", "noprint", "nofreq", "nopercent", "nocum"}


@record
class GroupTallies(Tally):
    """The cells of each BY group in turn. `owners` has each cell's group, and `total` its total."""

    owners: Ints

    @classmethod
    def of_groups(
        cls, groups: Ints, levels: Sequence[Levels], weights: Floats | None, missing: bool
    ) -> "GroupTallies":
        """`groups` has each row's."""
        sizes = [int(groups[-1]) + 1, *map(len, levels)]
        codes, cells = cross_codes([groups, *(each.codes for each in levels)], sizes)
        counts = np.bincount(codes, weights, len(cells)).astype(float)
        return cls(margins_of(levels, missing), cells[:, 1:], counts, cells[:, 0])

    @cached_property
    def total(self) -> Any:
        return np.bincount(self.owners, self.counts * self.counted)[self.owners]

    @property
    def cumulative(self) -> Floats:
        running = pd.Series(self.counts * self.counted).groupby(self.owners).cumsum()
        return np.where(self.counted, running, np.nan)

    def take(self, which: Flags) -> "GroupTallies":
        cells, counts, owners = self.cells[which], self.counts[which], self.owners[which]
        return replace(self, cells=cells, counts=counts, owners=owners)

    def group(self, number: int) -> Tally:
        span = slice(*self.owners.searchsorted([number, number + 1]))
        return Tally(self.margins, self.cells[span], self.counts[span])


def merges_values(levels: Levels, frame: pd.DataFrame) -> bool:
    """Whether a level holds several values. Which of them stands for it depends on the group."""
    column = frame[levels.variable.name]
    if levels.variable.is_text:
        return bool(levels.variable.format) and column.nunique() > len(levels)
    return not np.array_equal(sort_key(levels.values)[levels.codes], sort_key(column.to_numpy()))


class OneWayRequest(NamedTuple):
    tallies: GroupTallies
    options: Options
    align: Align

    def table(self, tally: Tally) -> Table:
        return lists.frequency_table(tally, self.options, [self.align], None)

    @property
    def keys(self) -> dict[str, str]:
        return {"Table": f"Table {self.tallies.name}"}


def one_way_report(requests: Sequence[OneWayRequest], groups: Grouping) -> GroupReport:
    def show(output: Delivery, group: int) -> None:
        tallies = [request.tallies.group(group) for request in requests]
        if not len(tallies[0].counts):
            return
        output.page(["The FREQ Procedure"], groups.by(group))
        for request, tally in zip(requests, tallies, strict=True):
            if output.wants("OneWayFreqs"):
                output.table(request.table(tally), request.keys)

    def batches() -> list[BatchTable]:
        tables = []
        for request in requests:
            whole = request.tallies
            shown = whole if request.options["missprint"] else whole.take(whole.counted)
            if len(shown.owners):
                tables.append(BatchTable(request.table(shown), shown.owners, request.keys))
        return tables

    return GroupReport(show, {"OneWayFreqs": batches})
