"""The two-way table, with its box of rules in the listing."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

import numpy as np

from procreg.data.dataset import Dataset, Variable
from procreg.data.formats.catalog import FormatCatalog
from procreg.engine.arrays import Floats, over
from procreg.engine.categorical.contingency import expected_counts
from procreg.output import cells
from procreg.output.listing_table import pad
from procreg.output.tables import CellFormat, Column, Span, Table
from procreg.procs.descriptive.freq.counting import Crosstab, Margin
from procreg.procs.descriptive.freq.layout import count_text
from procreg.procs.shared.facts import alignment
from procreg.record import record
from procreg.syntax.options import Options

_CELL = 7
_WIDEST_ROW_NAME = 16
_PERCENT = cells.fixed(_CELL, 2)


@record
class _Measure:
    """One line of each cell. `values` has a last row and column for the totals, NaN if none."""

    name: str
    legend: str
    values: Floats
    format: CellFormat
    has_totals: bool = False


def _measures(
    table: Crosstab, grand_total: float, options: Options, formats: FormatCatalog
) -> list[_Measure]:
    counted = np.outer(table.rows.counted, table.columns.counted)
    counts = table.counts * counted
    rows, columns, total = counts.sum(1, keepdims=True), counts.sum(0, keepdims=True), counts.sum()
    expected = expected_counts(counts)
    edged = np.outer(np.r_[table.rows.counted, True], np.r_[table.columns.counted, True])
    full = np.where(edged, np.block([[counts, rows], [columns, total]]), np.nan)
    shown = full.copy()
    shown[:-1, :-1] = table.counts

    def inner(values: Floats) -> Floats:
        return np.pad(np.where(counted, values, np.nan), (0, 1), constant_values=np.nan)

    def short(value: float) -> str:
        if options["format"] and value == value:
            return formats.get(options["format"])(value).strip()
        return count_text(value, _CELL - 1)

    chi_squares, running = over((counts - expected) ** 2, expected), np.cumsum(counts, 0)
    offered = {
        "nofreq": _Measure("Frequency", "Frequency", shown, short, True),
        "expected": _Measure("Expected", "Expected", inner(expected), short),
        "deviation": _Measure("Deviation", "Deviation", inner(counts - expected), short),
        "cellchi2": _Measure("CellChiSquare", "Cell Chi-Square", inner(chi_squares), _chi_text),
        "nopercent": _Measure("Percent", "Percent", over(100 * full, total), _PERCENT, True),
        "totpct": _Measure(
            "TotalPercent", "Tot Pct", inner(over(100 * counts, grand_total)), _PERCENT
        ),
        "norow": _Measure("RowPercent", "Row Pct", inner(over(100 * counts, rows)), _PERCENT),
        "nocol": _Measure("ColPercent", "Col Pct", inner(over(100 * counts, columns)), _PERCENT),
        "cumcol": _Measure(
            "CumColPercent", "Cumulative Col%", inner(over(100 * running, columns)), _PERCENT
        ),
    }
    chosen = [m for name, m in offered.items() if options[name] != name.startswith("no")]
    return chosen or [offered["nofreq"]]


def _chi_text(value: float) -> str:
    return cells.best(_CELL - 1)(value if value >= 1e-3 else round(value, 4))


def crosstab_table(
    table: Crosstab, grand_total: float, options: Options, formats: FormatCatalog
) -> Table:
    measures = _measures(table, grand_total, options, formats)
    height, width = table.counts.shape
    # The columns' totals show the frequency even under NOFREQ.
    edges = _measures(table, grand_total, Options(options.table), formats)
    edges = edges[: 1 if options["nopercent"] else 2]
    stacks = [
        [
            [m.format(m.values[row, at]) if at < width or m.has_totals else "" for m in shown]
            for at in range(width + 1)
        ]
        for row, shown in enumerate([measures] * height + [edges])
    ]
    legends = [measure.legend for measure in measures]
    keys = ["\n".join(legends)] * height + ["\n".join(edge.legend for edge in edges)]
    span = Span(_named(table.columns.variable))
    columns = [
        Column(
            "", _named(table.rows.variable), [*table.rows.texts, "Total"], align="left", key=True
        ),
        Column("", "", keys, align="left", key=True),
        *(
            Column(
                "", text, ["\n".join(row[at]) for row in stacks], span=span if at < width else None
            )
            for at, text in enumerate([*table.columns.texts, "Total"])
        ),
    ]
    return Table(
        "CrossTabFreqs",
        columns,
        "\n".join([table.title, *table.controlling]),
        [f"Frequency Missing = {count_text(table.missing)}"] if table.missing else [],
        draw=lambda linesize: list(_BoxedTable(table, legends, stacks, formats).lines(linesize)),
        data=lambda: _dataset(table, list({m.name: m for m in (edges[0], *measures)}.values())),
    )


def _named(variable: Variable) -> str:
    return f"{variable.name}({variable.label})" if variable.label else variable.name


def _folded(margin: Margin, width: int, formats: FormatCatalog) -> list[list[str]]:
    align = alignment(margin.variable, formats)
    return [
        [pad(text[at : at + width], width, align) for at in range(0, len(text) or 1, width)]
        for text in margin.texts
    ]


class _BoxedTable:
    """`stacks[row][column]` holds a cell's lines; the last row and column are the totals."""

    def __init__(
        self,
        table: Crosstab,
        legends: Sequence[str],
        stacks: list[list[list[str]]],
        formats: FormatCatalog,
    ) -> None:
        self._table, self._legends, self._stacks = table, legends, stacks
        self._cell = max(_CELL, *(len(text) for row in stacks for cell in row for text in cell))
        names = min(max(map(len, table.rows.texts), default=0), _WIDEST_ROW_NAME)
        self._stub = max(len("Frequency"), names + 1, *map(len, legends))
        self._names = _folded(table.rows, self._stub - 1, formats)
        self._heads = _folded(table.columns, self._cell + 1, formats)

    def lines(self, linesize: int) -> Iterator[str]:
        """As many panels as the columns need; each ends with the totals."""
        room = max(1, (linesize - self._stub - 1 - self._cell) // (self._cell + 2))
        for start in range(0, len(self._heads), room):
            if start:
                yield from ("(Continued)", "")
            yield from self._panel(range(start, min(start + room, len(self._heads))), linesize)

    def _panel(self, columns: range, linesize: int) -> Iterator[str]:
        stub, cell = self._stub, self._cell
        down, across = _named(self._table.rows.variable), _named(self._table.columns.variable)
        both = f"{down}     ".ljust(stub + 1) + across
        yield from [both] if len(both) <= linesize else [down, " " * (stub + 1) + across]
        yield ""
        yield from (legend.ljust(stub) + "|" for legend in self._legends[:-1])
        heads = [self._legends[-1:], *(self._heads[at] for at in columns), ["Total"]]
        for first, *middle, last in zip_longest(*heads, fillvalue=""):
            parts = [first.ljust(stub), *(text.ljust(cell + 1) for text in middle)]
            yield "|".join([*parts, last and last.rjust(cell)])
        rule = "-" * stub + "+" + ("-" * (cell + 1) + "+") * len(columns)
        for name, row in zip(self._names, self._stacks, strict=False):
            yield rule
            yield from self._row(name, row, columns, "|")
        yield rule
        yield from self._row(["Total"], self._stacks[-1], columns, " ")

    def _row(
        self, name: list[str], row: list[list[str]], columns: range, bar: str
    ) -> Iterator[str]:
        stacks = [name, *(row[at] for at in columns), row[-1]]
        for first, *middle, last in zip_longest(*stacks, fillvalue=""):
            parts = [first.ljust(self._stub), *(text.rjust(self._cell) + " " for text in middle)]
            yield bar.join([*parts, last and last.rjust(self._cell)])


def _dataset(table: Crosstab, measures: Sequence[_Measure]) -> Dataset:
    """Each row's cells and then its total; last, the columns' totals and the table's."""
    height, width = table.counts.shape
    down, across = np.indices((height + 1, width + 1)).reshape(2, -1)
    columns = [
        (m.variable, np.repeat(m.values[at : at + 1], len(down))) for m, at in table.controls
    ]
    for margin, places in ((table.rows, down), (table.columns, across)):
        absent = "" if margin.variable.is_text else np.nan
        columns.append((margin.variable, np.append(margin.values, absent)[places]))
    outer = "1" * len(table.controls)
    types = [
        f"{outer}{r < height:d}{c < width:d}"
        for r, c in zip(down.tolist(), across.tolist(), strict=True)
    ]
    columns.append((Variable("_TYPE_", True, len(outer) + 2), np.array(types, object)))
    columns.append((Variable("_TABLE_"), np.full(len(down), table.number or 1)))
    columns += [(Variable(measure.name), measure.values.ravel()) for measure in measures]
    columns.append((Variable("Missing"), np.r_[np.full(len(down) - 1, np.nan), table.missing]))
    return Dataset.from_columns({v.name.upper(): (v, values) for v, values in columns}.values())
