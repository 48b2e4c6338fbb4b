"""The output of many BY groups, at the least cost to those who want only some of it.

ODS OUTPUT takes a table that is built once for all the groups. What only a Python caller might
look at is not made until then.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from procreg.data.dataset import Dataset, Variable
from procreg.data.stacking import stack, with_leading
from procreg.output.capture import Capture, OutputPath
from procreg.output.delivery import RESULTS, Delivery
from procreg.output.report import ReportDestination
from procreg.output.tables import Table
from procreg.record import record


@record
class BatchTable:
    """A table of several BY groups: a column's values are groups by rows, or the same for all.

    If the table has `data`, that holds equally many rows of each group in turn.
    """

    table: Table
    groups: np.ndarray
    keys: Mapping[str, Any] = field(default_factory=dict)  # a value, or an array like `groups`
    present: np.ndarray | bool = True  # groups by rows: those that each group has

    def rows(self) -> tuple[np.ndarray, Dataset]:
        """The group of each row, and the rows."""
        if self.table.data:
            rows = with_leading(self.table.data(), (), self.keys)
            return self.groups.repeat(rows.count_rows() // len(self.groups)), rows
        columns = [column for column in self.table.columns if column.name]
        arrays = [_as_array(column.values) for column in columns]
        groups, present, *arrays = np.broadcast_arrays(self.groups[:, None], self.present, *arrays)
        columns = [replace(c, values=a[present]) for c, a in zip(columns, arrays, strict=True)]
        owners = present.nonzero()[0]
        keys = {name: key[owners] if np.ndim(key) else key for name, key in self.keys.items()}
        return groups[present], with_leading(Table("", columns).dataset(), (), keys)


def _as_array(values: Sequence[Any] | np.ndarray) -> np.ndarray:
    if isinstance(values, np.ndarray):
        return values
    return np.array(values, object if len(values) and isinstance(values[0], str) else float)


@record
class GroupReport:
    """What one statement shows for each BY group.

    `batches` make, by ODS name, the tables that `show` would give in some of the groups: all of
    that name for those groups. A report `can_wait` if it writes only to the Delivery that it is
    handed, draws nothing, logs nothing, and reads nothing that a later step can change.
    """

    show: Callable[[Delivery, int], None]
    batches: Mapping[str, Callable[[], Sequence[BatchTable]]] = field(default_factory=dict)
    can_wait: bool = True


@record
class GroupedOutput:
    """Some reports for each BY group in turn. `by` has each variable's value in every group."""

    reports: Sequence[GroupReport]
    by: Sequence[tuple[Variable, np.ndarray]]

    def __len__(self) -> int:
        return len(self.by[0][1]) if self.by else 1

    def show(self, output: Delivery) -> None:
        for group in range(len(self)):
            for report in self.reports:
                report.show(output, group)

    def deliver(self, output: Delivery) -> None:
        if output.trace or not (self.by and all(report.can_wait for report in self.reports)):
            self.show(output)
            return
        now = output.fork()
        now.captures = [capture for capture in output.captures if not self._fill(capture, output)]
        if output.keep_table and output.keep_groups:
            waiting = WaitingOutput(self, output.fork())
            output.keep_groups(waiting)
            now.keep_table = None
            results = output.destinations.get(RESULTS)
            if isinstance(results, PatientReport) and not output.must_show_now:
                results.waiting.append((len(results.items), waiting))
                del now.destinations[RESULTS]
        if now.captures or now.keep_table or now.shows_anything:
            self.show(now)

    def _fill(self, capture: Capture, output: Delivery) -> bool:
        """Meet a request from the batches, if it is for one of theirs by its plain name."""
        path = capture.path
        name = None if path.is_label or len(path.parts) > 1 else self.batched(path.parts[0])
        for part in self.stacked(name, output) if name else ():
            path.was_matched = True
            capture.add(part)
        return bool(name)

    def batched(self, name: str) -> str | None:
        """The name as the batches spell it."""
        names = (batch_name for report in self.reports for batch_name in report.batches)
        return next(filter(OutputPath([name]).may_match, names), None)

    def stacked(self, name: str, output: Delivery) -> list[Dataset]:
        """Every table of this name as one data set, or none if there is no such table."""
        capture, alone = Capture(OutputPath([name]), None), output.fork()
        alone.captures, alone.destinations, alone.keep_table = [capture], {}, None
        parts: list[tuple[np.ndarray, Dataset]] = []
        for report in self.reports:
            left = np.ones(len(self), bool)
            for table in report.batches.get(name, list)():
                left[table.groups] = False
                groups, rows = table.rows()
                if len(groups):
                    by = [(variable, values[groups]) for variable, values in self.by]
                    parts.append((groups, with_leading(rows, by)))
            for group in np.flatnonzero(left).tolist():
                report.show(alone, group)
                parts += [(np.full(part.count_rows(), group), part) for part in capture.parts]
                capture.parts = []
        return _in_order_of_groups(parts)


def _in_order_of_groups(parts: Sequence[tuple[np.ndarray, Dataset]]) -> list[Dataset]:
    if len(parts) < 2:
        return [rows for _, rows in parts]
    # The variables come in the order in which the groups meet them, and the rows by group.
    order = np.argsort(np.concatenate([groups for groups, _ in parts]), kind="stable")
    met = [rows for _, rows in sorted(parts, key=lambda part: part[0][:1].tolist())]
    names = dict.fromkeys(variable.name.upper() for rows in met for variable in rows.variables)
    whole = stack([rows for _, rows in parts])
    whole = whole.with_variables(map(whole.variable, names))
    columns = zip(whole.variables, whole.arrays(), strict=True)
    return [Dataset.from_columns((variable, values[order]) for variable, values in columns)]


@record
class WaitingOutput:
    """Output that is yet to be made, with the titles and selections of its own step."""

    grouped: GroupedOutput
    output: Delivery

    def _quiet(self) -> Delivery:
        output = self.output.fork()
        output.captures, output.destinations, output.keep_table = [], {}, None
        return output

    def show(self, report: ReportDestination) -> None:
        output = self._quiet()
        output.destinations[RESULTS] = report
        if output.shows_anything:
            self.grouped.show(output)

    @cached_property
    def tables(self) -> list[tuple[str, Callable[[], Dataset]]]:
        output, kept = self._quiet(), list[tuple[str, Callable[[], Dataset]]]()
        output.keep_table = lambda name, data: kept.append((name, data))
        self.grouped.show(output)
        return kept

    def parts(self, name: str) -> list[Dataset]:
        """The tables of this name."""
        if batched := self.grouped.batched(name):
            return self.grouped.stacked(batched, self.output)
        return [data() for table_name, data in self.tables if table_name.upper() == name.upper()]


@dataclass
class PatientReport(ReportDestination):
    """A destination that nobody reads until the program has ended."""

    waiting: list[tuple[int, WaitingOutput]] = field(default_factory=list)  # with their places

    def every_item(self) -> list[Any]:
        whole, start = ReportDestination(shows_plots=self.shows_plots), 0
        for place, waiting in self.waiting:
            whole.items += self.items[start:place]
            waiting.show(whole)
            start = place
        return whole.items + self.items[start:]
