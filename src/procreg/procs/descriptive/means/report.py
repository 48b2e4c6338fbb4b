"""The Summary table of PROC MEANS."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from procreg.context import Context
from procreg.data.dataset import Dataset, Variable, describe
from procreg.data.formats import numbers
from procreg.data.formats.catalog import FormatCatalog
from procreg.output import cells as formats
from procreg.output.delivery import Delivery
from procreg.output.group_reports import BatchTable, GroupedOutput, GroupReport
from procreg.output.tables import CellFormat, Column, Table
from procreg.procs.descriptive.means.analysis import ClassCells, MeansAnalysis, suffix
from procreg.procs.descriptive.means.options import LIMITS, requested_statistics
from procreg.procs.shared.heads import fold
from procreg.procs.shared.levels import Levels
from procreg.procs.shared.statistics import STATISTICS, uniquely_named

# Decimals by the size below which a value lies; beyond either end, as many digits as fit.
_BANDS = ((1e-5, None), (1e-3, 9), (1e3, 7), (1e8, 2), (np.inf, None))
_CLASS_NUMBER_WIDTH = 12


def deliver(analysis: MeansAnalysis, heading: str, context: Context) -> None:
    types = analysis.types(every=analysis.options["printalltypes"])
    reports = [_MeansReport(analysis, analysis.cells(kind), context) for kind in types]
    grouping = analysis.grouping
    by = grouping.settled_values() if grouping else []

    def show(output: Delivery, group: int) -> None:
        output.page([heading], grouping.by(group) if grouping else None)
        for report in reports:
            first, last = report.by.searchsorted([group, group + 1])
            if last > first:
                output.table(report.table(slice(first, last)))

    def batches() -> list[BatchTable]:
        return [BatchTable(r.table(slice(0, len(r.by))), r.by) for r in reports if len(r.by)]

    GroupedOutput([GroupReport(show, {"Summary": batches})], by).deliver(context.output)


class _MeansReport:
    def __init__(self, analysis: MeansAnalysis, cells: ClassCells, context: Context) -> None:
        self.options, self.variables = analysis.options, analysis.variables
        self.by, self.count, self.classes = cells.by, cells.count, list(cells.class_values())
        self.layouts = [_class_layout(levels, context.formats) for levels, _ in self.classes]
        self.counted = (bool(analysis.classes) and not self.options["nonobs"]) or not self.variables
        self.count_width = len(f"{cells.count.sum():.0f}")
        names = requested_statistics(self.options) if self.variables else []
        self.values = {
            name: np.column_stack([cells.statistic(v, name, names) for v in self.variables])
            for name in names
        }

    def table(self, span: slice) -> Table:
        each, cells = max(1, len(self.variables)), span.stop - span.start
        columns = self._class_columns(span, each)
        if self.counted:
            count = self.count[span]
            texts = _first_lines([f"{value:.0f}" for value in count], each)
            column = Column(
                "NObs", self._count_head("N Obs"), count.repeat(each), width=self.count_width
            )
            columns.append(replace(column, cells=texts, key=True))
        columns += self._name_columns(cells)
        columns += [self._statistic(name, all_[span].ravel()) for name, all_ in self.values.items()]
        only = self.variables[0] if len(self.variables) == 1 else None
        return Table(
            "Summary",
            columns,
            f"Analysis Variable : {only.name} {self._label(only)}" if only else "",
            ruled=True,
            blanks_before=frozenset(range(each, cells * each, each)),
            space_before=1,
            data=lambda: self._data(span, columns),
        )

    def _label(self, variable: Variable) -> str:
        return "" if self.options["nolabels"] else variable.label

    def _class_columns(self, span: slice, each: int) -> list[Column]:
        columns = []
        changed = np.arange(span.stop - span.start) == 0
        for (levels, codes), (left, width) in zip(self.classes, self.layouts, strict=True):
            level_codes, variable = codes[span], levels.variable
            changed[1:] |= level_codes[1:] != level_codes[:-1]
            texts = [
                levels.texts[code] * new
                for code, new in zip(level_codes, changed.tolist(), strict=True)
            ]
            columns.append(
                Column(
                    variable.name,
                    "\n".join(fold(variable.caption, width)),
                    levels.values[level_codes].repeat(each),
                    cells=_first_lines(texts, each),
                    width=width,
                    align="left" if left else "right",
                    key=True,
                )
            )
        return columns

    def _name_columns(self, cells: int) -> list[Column]:
        shown = len(self.variables) > 1
        texts = {"Variable": [variable.name for variable in self.variables]}
        if any(labels := [self._label(variable) for variable in self.variables]):
            texts["Label"] = labels
        return [
            Column(n, n if shown else None, t * cells, align="left", key=True, flow=n == "Label")
            for n, t in texts.items()
            if t
        ]

    def _statistic(self, name: str, values: np.ndarray) -> Column:
        if name in ("n", "nmiss"):
            head = self._count_head(self._head(name).replace("\n", " "))
            return Column(suffix(name), head, values, formats.best(12), self.count_width)
        if name in ("t", "probt"):
            form = formats.pvalue if name == "probt" else formats.fixed(7, 2)
            return Column(suffix(name), self._head(name), values, form)
        width = self.options["fw"]
        form = _number_format(width, self.options["maxdec"])
        return Column(suffix(name), self._head(name), values, form, width)

    def _count_head(self, head: str) -> str:
        return head if len(head) <= self.count_width else head.replace(" ", "\n")

    def _head(self, name: str) -> str:
        if name not in LIMITS:
            return STATISTICS[name].head
        side = "Lower" if name == "lclm" else "Upper"
        return f"{side} {100 * (1 - self.options['alpha']):g}%\nCL for Mean"

    def _data(self, span: slice, shown: Sequence[Column]) -> Dataset:
        """One row for each cell, with the variables side by side, unless STACKODSOUTPUT."""
        if self.options["stackodsoutput"]:
            rest = [(c.variable(), c.values) for c in shown[len(self.classes) :]]
            pairs = zip(self.classes, shown, strict=False)
            return uniquely_named([(c[0].variable, column.values) for c, column in pairs] + rest)
        columns = [(levels.variable, levels.values[codes[span]]) for levels, codes in self.classes]
        if self.counted:
            columns.append((Variable("NObs", label="N Obs"), self.count[span]))
        for place, variable in enumerate(self.variables):
            names = {"VName": variable.name, "Label": self._label(variable)}
            for prefix, text in names.items():
                if text and len(self.variables) > 1:
                    texts = np.array([text] * (span.stop - span.start), object)
                    columns.append((describe(f"{prefix}_{variable.name}", texts), texts))
            for name, values in self.values.items():
                label = self._head(name).replace("\n", " ")
                column = Variable(f"{variable.name}_{suffix(name)}", label=label)
                columns.append((column, values[span, place]))
        return uniquely_named(columns)


def _class_layout(levels: Levels, catalog: FormatCatalog) -> tuple[bool, int]:
    """Whether a CLASS column is aligned left, and how wide it is."""
    variable = levels.variable
    form = catalog.get(variable.format) if variable.format else None
    if variable.is_text or (variable.format and catalog.aligns_left(variable.format)):
        return True, max(map(len, levels.texts), default=0)
    return False, form.width if form else _CLASS_NUMBER_WIDTH


def _first_lines(texts: Sequence[str], each: int) -> list[str]:
    return [line for text in texts for line in (text, *[""] * (each - 1))]


def _number_format(width: int, most_decimals: int | None) -> CellFormat:
    def text(value: float) -> str:
        if value != value:
            return formats.missing_cell(value)
        if most_decimals is not None:
            return numbers.fixed(value, width, most_decimals)
        decimals = next((d for limit, d in _BANDS if abs(value) < limit), None)
        if decimals is None:
            return numbers.best(value, width)
        return numbers.fixed(value, width, decimals)

    return text
