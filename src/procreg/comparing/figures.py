"""The figures of one set of printed tables that another lacks."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import chain
from typing import NamedTuple

from procreg.comparing.printed import PrintedRow, PrintedTable, rounding_interval
from procreg.record import record

_RIVALS = 3  # rows that are tried for each figure of a row that is met only in part
_SAMPLE = 50  # rows of a long table, by which the one most like it is chosen
_NEIGHBOURS = 6  # tables on either side, which a listing may have run together with one


class MissedFigure(NamedTuple):
    row: str
    figure: str


@record
class TableVerdict:
    title: str
    figures: int
    missed: Sequence[MissedFigure]


class _ParsedRow:
    def __init__(self, row: PrintedRow) -> None:
        self.figures, self.words = row.figures, row.words
        self._unrounded = row.unrounded

    @cached_property
    def values(self) -> list[list[float]]:
        """Of each figure: as it is printed, and as it was before that."""
        return [
            [(ends[0] + ends[1]) / 2, *(v for v in self._unrounded if ends[0] <= v <= ends[1])]
            if ends
            else []
            for ends in map(rounding_interval, self.figures)
        ]

    def meets(self, at: int, figure: str) -> bool:
        if figure == self.figures[at]:
            return True
        ends = rounding_interval(figure)
        return ends is not None and any(ends[0] <= v <= ends[1] for v in self.values[at])

    def has_in_order(self, figures: Sequence[str]) -> bool:
        places = iter(range(len(self.figures)))
        return all(any(self.meets(at, figure) for at in places) for figure in figures)

    def lacks(self, figures: Sequence[str]) -> list[str]:
        """What their longest common subsequence leaves out."""
        lacking: list[list[str]] = [[]] * (len(self.figures) + 1)
        for figure in figures:
            before, lacking = lacking, [[*lacking[0], figure]]
            for at in range(len(self.figures)):
                others = min(lacking[at], [*before[at + 1], figure], key=len)
                lacking.append(before[at] if self.meets(at, figure) else others)
        return lacking[-1]


class _RowIndex:
    """The rows of one of the program's tables, to search in."""

    def __init__(self, rows: Iterable[PrintedRow]) -> None:
        self._rows = list(map(_ParsedRow, rows))
        self._words = {word for row in self._rows for word in row.words}
        self._by_figure: dict[str, list[_ParsedRow]] = {}
        for row in self._rows:
            for figure in row.figures:
                self._by_figure.setdefault(figure, []).append(row)

    @cached_property
    def _by_value(self) -> tuple[list[float], list[_ParsedRow]]:
        pairs = [(value, row) for row in self._rows for value in chain(*row.values)]
        pairs.sort(key=lambda pair: pair[0])
        return [value for value, _ in pairs], [row for _, row in pairs]

    def names(self, wanted: _ParsedRow) -> bool:
        return bool(wanted.words) and wanted.words <= self._words

    def has(self, wanted: _ParsedRow) -> bool:
        """Whether one row has all of its figures."""
        alike = min((self._by_figure.get(figure, []) for figure in wanted.figures), key=len)
        if any(row.has_in_order(wanted.figures) for row in self._eligible(alike, wanted)):
            return True
        near = min(map(self._holding, wanted.figures), key=len)
        return any(row.has_in_order(wanted.figures) for row in self._eligible(near, wanted))

    def lacks(self, wanted: _ParsedRow) -> list[str]:
        if self.has(wanted):
            return []
        rivals = {
            row: None
            for figure in wanted.figures
            for row in self._eligible(self._holding(figure, _RIVALS), wanted)
        }
        return min((row.lacks(wanted.figures) for row in rivals), key=len, default=wanted.figures)

    def _holding(self, figure: str, most: int | None = None) -> list[_ParsedRow]:
        if not (ends := rounding_interval(figure)):
            return self._by_figure.get(figure, [])[:most]
        values, rows = self._by_value
        first, end = bisect_left(values, ends[0]), bisect_right(values, ends[1])
        return rows[first : min(end, first + 2 * most) if most else end]

    def _eligible(self, rows: Iterable[_ParsedRow], wanted: _ParsedRow) -> Iterator[_ParsedRow]:
        """A word that the table has must be in the row: x1's slope is not x2's."""
        words = wanted.words & self._words
        return (row for row in rows if words <= row.words)


def judge(key: Iterable[PrintedTable], output: Sequence[PrintedTable]) -> list[TableVerdict]:
    by_lines = [_words_of(table.by_line) for table in output]

    @cache
    def index(number: int, columns: tuple[int, ...], has_other_lines: bool) -> _RowIndex:
        table = output[number]
        rows = [_rearranged(row, columns) for row in table.rows] if columns else table.rows
        return _RowIndex(chain(rows, table.other_lines if has_other_lines else ()))

    def indexes(table: PrintedTable) -> list[_RowIndex]:
        """Where the program has the table's BY group, its other groups do not count."""
        group = _words_of(table.by_line)
        is_known = bool(group) and group in by_lines
        return [
            index(number, _same_columns(table, output[number]), table.is_from_listing)
            for number, by_line in enumerate(by_lines)
            if (not is_known or by_line in ("", group))
            and (output[number].rows or table.is_from_listing)
        ]

    return [_verdict(table, indexes(table) or [_RowIndex([])]) for table in key]


def _words_of(by_line: str) -> str:
    return " ".join(by_line.casefold().split())


def _same_columns(key: PrintedTable, table: PrintedTable) -> tuple[int, ...]:
    """Where the table has each of the key's columns, if it has them all."""
    heads = table.heads
    if list(key.heads) == list(heads) or any(heads.count(head) != 1 for head in key.heads):
        return ()
    return tuple(map(heads.index, key.heads))


def _rearranged(row: PrintedRow, columns: Sequence[int]) -> PrintedRow:
    cells = row.text.split("\t")
    return row._replace(text="\t".join(cells[column] for column in columns))


def _verdict(table: PrintedTable, indexes: Sequence[_RowIndex]) -> TableVerdict:
    """A table is held against the one that is most like it."""
    rows = list(map(_ParsedRow, table.rows))
    count = sum(len(row.figures) for row in rows)
    if any(all(map(index.has, rows)) for index in indexes):
        return TableVerdict(table.title, count, [])
    sample = rows[:: len(rows) // _SAMPLE + 1]
    lacking = [[len(index.lacks(row)) for row in sample] for index in indexes]
    best = min(range(len(indexes)), key=lambda number: sum(lacking[number]))
    neighbours = indexes[max(best - _NEIGHBOURS, 0) : best + _NEIGHBOURS + 1]
    others = [
        index
        for index, counts in zip(indexes, lacking, strict=True)
        if table.is_from_listing or not all(counts)
    ]

    def is_met_elsewhere(row: _ParsedRow) -> bool:
        """A program may share a table's rows among several. Whole numbers may be met by chance."""
        if any("." in figure and figure[0] not in "<>" for figure in row.figures):
            return any(index.has(row) for index in others)
        likely = chain(neighbours, (index for index in others if index.names(row)))
        return table.is_from_listing and any(index.has(row) for index in likely)

    missed = [
        MissedFigure(printed.label, figure)
        for printed, row in zip(table.rows, rows, strict=True)
        if (figures := indexes[best].lacks(row)) and not is_met_elsewhere(row)
        for figure in figures
    ]
    return TableVerdict(table.title, count, missed)
