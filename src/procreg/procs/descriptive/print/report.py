"""Which rows, columns and sums PROC PRINT lists."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from procreg.context import Context
from procreg.data.dataset import Dataset, Variable
from procreg.data.formats.numbers import rounded
from procreg.errors import SasError
from procreg.output.tables import Column, Table
from procreg.procs.base import Step
from procreg.procs.descriptive.print.layout import PrintColumn, PrintSheet
from procreg.procs.shared.common import (
    ID,
    VAR,
    listed_variables,
)
from procreg.procs.shared.groups import Grouping, by_keys, group_rows
from procreg.procs.shared.printed_values import FormattedColumn, write_column
from procreg.record import record
from procreg.syntax.options import OptionTable
from procreg.syntax.statements import StatementSpec
from procreg.syntax.variables import VariableList, parse_variables

STYLE = OptionTable(cosmetic="style")
SUM = StatementSpec("sum", parse_variables, STYLE)
SUMBY = StatementSpec("sumby", parse_variables)
PAGEBY = StatementSpec("pageby", parse_variables)


@record
class _Sum:
    """A row of sums over rows `start:stop`, closing the BY variable at `level`; -1: the total."""

    start: int
    stop: int
    level: int


class PrintReport:
    def __init__(self, step: Step, dataset: Dataset, context: Context) -> None:
        self.options, self.context = step.options, context
        self.by = [key.variable for key in by_keys(step, dataset)]
        self.ids = listed_variables(step, ID, dataset)
        self.summed = listed_variables(step, SUM, dataset, numeric=True)
        shown = listed_variables(step, VAR, dataset)
        if not step.all(VAR):
            shown = [v for v in dataset.variables if v not in self.by and v not in self.ids]
        self.deepest_sum = self._by_level(step, SUMBY, dataset)
        self._by_level(step, PAGEBY, dataset)
        if step.all(SUMBY) and not self.summed:
            self.summed = [variable for variable in shown if not variable.is_text]
        self.shown = shown + [v for v in dict.fromkeys(self.summed) if v not in shown]
        # When the ID variables start with the BY variables, they stand in for the BY line.
        self.stacked = bool(self.by) and self.ids[: len(self.by)] == self.by
        names = list(dict.fromkeys(v.name for v in (*self.by, *self.ids, *self.shown)))
        self.grouping: Grouping | None = group_rows(step, dataset, context, names)
        frame = dataset.frame(names) if self.grouping is None else self.grouping.frame
        self.numbers = frame.index.to_numpy(np.float64) + 1
        self.values = {name: self._column(frame, dataset.variable(name)) for name in names}
        # Even for a few of its rows, SAS makes room for the data set's last row number.
        stored = context.open_stored(self.options["data"]) if self._is_cut() else dataset
        self.number_width = len(str(stored.rows or stored.most_rows or len(frame)))
        self._uniform: dict[str, FormattedColumn] = {}

    def _is_cut(self) -> bool:
        ref = self.options["data"]
        return bool(ref and "obs" in ref.options)

    def _by_level(
        self, step: Step, statement: StatementSpec[VariableList], dataset: Dataset
    ) -> int:
        variables = listed_variables(step, statement, dataset)
        if variables and (len(variables) > 1 or variables[0] not in self.by):
            message = (
                f"The {statement.name.upper()} statement takes one variable of the BY statement."
            )
            raise SasError(message, step.all(statement)[-1].position)
        return self.by.index(variables[0]) if variables else len(self.by)

    def _column(self, frame: pd.DataFrame, variable: Variable) -> np.ndarray:
        values = frame[variable.name].to_numpy()
        if variable.is_text or not self.options["round"]:
            return values
        decimals = self.context.formats.get(variable.format).decimals if variable.format else 2
        if variable.format and not decimals and variable.format.startswith("BEST"):
            decimals = 2
        return np.array([float(rounded(v, decimals)) if v == v else v for v in values.tolist()])

    def deliver(self) -> None:
        output, rows = self.context.output, len(self.numbers)
        total = [_Sum(0, rows, -1)] if self.summed else []
        if self.grouping is None:
            output.page()
            output.table(self._table([0, rows], [total]))
            return
        bounds, sums = self.grouping.bounds.tolist(), self._subtotals(self.grouping)
        sums[-1] += total
        if self.stacked:
            output.page()
            output.table(self._table(bounds, sums))
            return
        for group, group_sums in enumerate(sums):
            output.page(by=self.grouping.by(group))
            output.table(self._table(bounds[group : group + 2], [group_sums]))

    def _subtotals(self, grouping: Grouping) -> list[list[_Sum]]:
        """For each group, the sums that follow it: one for each BY variable that then changes."""
        sums: list[list[_Sum]] = [[] for _ in range(len(grouping))]
        if not self.summed:
            return sums
        texts = [list(by.texts) for by in map(grouping.by, range(len(grouping))) if by]
        starts = [0] * len(self.by)
        for group, stop in enumerate(grouping.bounds[1:].tolist()):
            following = texts[group + 1] if group + 1 < len(texts) else []
            for level in reversed(range(len(self.by))):
                if texts[group][: level + 1] == following[: level + 1]:
                    break
                if level <= self.deepest_sum and stop - starts[level] > 1:
                    sums[group].append(_Sum(starts[level], stop, level))
                starts[level] = stop
        return sums

    def _table(self, bounds: Sequence[int], sums: Sequence[Sequence[_Sum]]) -> Table:
        """The groups between `bounds`, each followed by its sums."""
        first, last = bounds[0], bounds[-1]
        lines: list[int | _Sum] = []
        firsts = []
        for start, stop, group_sums in zip(bounds, bounds[1:], sums, strict=False):
            firsts.append(len(lines))
            lines += [*range(start, stop), *group_sums]
        totals = {row: line for row, line in enumerate(lines) if isinstance(line, _Sum)}
        rows = np.array([line.stop - 1 if isinstance(line, _Sum) else line for line in lines])
        fields = self._key_fields(rows, totals, firsts)
        fields += [PrintColumn(self._head(v), self._cells(v, rows, totals)) for v in self.shown]
        every = 1 if self.options["double"] else self.options["blankline"]
        spaced = set(range(every, len(lines), every)) - set(totals) if every else set()
        rules = _rules(totals)
        blanks = frozenset(spaced | set(firsts[1:]))
        sheet = PrintSheet(fields, self._heading(), rules, blanks)
        return Table(
            "Print",
            [_column(field) for field in fields],
            notes=self._counts(first, last),
            rules_before=frozenset(rules),
            blanks_before=blanks,
            draw=sheet.draw,
            data=lambda: self._data(first, last),
        )

    def _key_fields(
        self, rows: np.ndarray, totals: dict[int, _Sum], firsts: Sequence[int]
    ) -> list[PrintColumn]:
        fields = []
        for place, variable in enumerate(self.ids):
            cells = self._cells(variable, rows, totals, summed=False)
            if self.stacked and place < len(self.by):
                kept = {*firsts, *(row for row, total in totals.items() if total.level >= place)}
                texts = write_column(self.values[variable.name][rows], variable, self.context).texts
                texts = [text if row in kept else "" for row, text in enumerate(texts)]
                cells = replace(cells, texts=texts)
            fields.append(PrintColumn(self._head(variable), cells, key=True))
        if not (self.ids or self.options["noobs"]):
            texts = [str(number) for number in self.numbers[rows].astype(np.int64).tolist()]
            for row in totals:
                texts[row] = ""
            cells = FormattedColumn(texts, max(self.number_width, *map(len, texts)), is_number=True)
            fields.append(PrintColumn(self._lines(self.options["obs"]), cells, key=True))
        if fields and totals:
            fields[0] = replace(fields[0], cells=self._named_sums(fields[0].cells, totals))
        return fields

    def _named_sums(self, cells: FormattedColumn, totals: dict[int, _Sum]) -> FormattedColumn:
        texts = list(cells.texts)
        for row, total in totals.items():
            if total.level < 0:
                texts[row] = self.options["grandtotal_label"]
            elif not (self.stacked or self.options["nosumlabel"]):
                variable, sum_label = self.by[total.level], self.options["sumlabel"]
                texts[row] = variable.name if sum_label is None else sum_label or variable.label
                texts[row] = texts[row] or variable.name
        return replace(cells, texts=texts, width=max(cells.width, *map(len, texts)))

    def _cells(
        self, variable: Variable, rows: np.ndarray, totals: dict[int, _Sum], summed: bool = True
    ) -> FormattedColumn:
        every = self.values[variable.name]
        values = every[rows]
        summed = summed and variable in self.summed
        if summed:
            for row, total in totals.items():
                values[row] = np.nansum(every[total.start : total.stop])
        full = self.options["width"] == "full"
        cells = write_column(values, variable, self.context, full)
        if self.options["uniform"] or self.options["width"] == "uniform":
            cells = self._made_uniform(variable, cells, rows, totals if summed else {})
        if not summed:
            for row in totals:
                cells.texts[row] = ""
        return replace(cells, values=values)

    def _made_uniform(
        self,
        variable: Variable,
        group_cells: FormattedColumn,
        rows: np.ndarray,
        totals: dict[int, _Sum],
    ) -> FormattedColumn:
        """The cells as they are written when all the groups are taken together."""
        if variable.name not in self._uniform:
            every = self.values[variable.name]
            self._uniform[variable.name] = write_column(every, variable, self.context)
        shared = self._uniform[variable.name]
        texts = [
            group_cells.texts[i] if i in totals else shared.texts[row] for i, row in enumerate(rows)
        ]
        return replace(shared, texts=texts, width=max(shared.width, *map(len, texts)))

    @property
    def _uses_labels(self) -> bool:
        return self.options["label"] or "split" in self.options

    def _head(self, variable: Variable) -> list[str]:
        return self._lines((self._uses_labels and variable.label) or variable.name)

    def _lines(self, head: str) -> list[str]:
        split = (self.options["split"] or "")[:1]
        return [line.strip() for line in head.split(split)] if split else [head]

    def _heading(self) -> str | None:
        labelled = self._uses_labels and any(v.label for v in (*self.ids, *self.shown))
        return self.options["heading"] or ("horizontal" if labelled else None)

    def _counts(self, first: int, last: int) -> list[str]:
        if "n" not in self.options:
            return []
        group_label, overall = [*self.options["n"], None, None][:2]
        notes = [f"{'N = ' if group_label is None else group_label}{last - first}"]
        if self.by and self.summed and not self.stacked and last == len(self.numbers):
            notes.append(f"{'Total N = ' if overall is None else overall}{last}")
        return notes

    def _data(self, first: int, last: int) -> Dataset:
        columns = {v: self.values[v.name][first:last] for v in (*self.ids, *self.shown)}
        has_numbers = not (
            self.ids or self.options["noobs"] or "OBS" in map(str.upper, self.values)
        )
        numbers = [(Variable("Obs"), self.numbers[first:last])] if has_numbers else []
        return Dataset.from_columns([*numbers, *columns.items()])


def _rules(totals: dict[int, _Sum]) -> dict[int, str]:
    """The total is ruled off with `=`, and each run of subtotals with one `-`."""
    return {
        row: "-" if total.level >= 0 else "="
        for row, total in totals.items()
        if total.level < 0 or row - 1 not in totals
    }


def _column(field: PrintColumn) -> Column:
    texts = field.cells.texts
    values = texts if field.cells.values is None else field.cells.values
    column = Column("", "\n".join(field.head), values, cells=texts, key=field.key)
    return replace(column, align="left") if field.cells.left else column
