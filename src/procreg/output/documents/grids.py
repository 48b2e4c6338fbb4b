"""A table as texts in rows and columns, and its division into panels that fit a page."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import groupby
from typing import ClassVar, NamedTuple
from unicodedata import east_asian_width

from procreg.output.escapes import plain
from procreg.output.tables import Align, Column, Span, Table
from procreg.record import record

Measure = Callable[[str], float]  # the width of a line of text, in points, at a size of one point
PADDING = 5.0  # points at each side of a cell
FIXED_WIDTH = 0.602  # of a character in such a font, at a size of one point
_SIZES = (9.0, 8.0, 7.0)
_WRAP_AT = 36


class GridHead(NamedTuple):
    text: str
    align: Align
    columns: int = 1
    is_span: bool = False  # it stands above other heads


@record
class Strip:
    """One column. "\\n" breaks the lines of its head and cells."""

    head: str
    cells: Sequence[str]
    align: Align
    span: Span | None
    key: bool

    @classmethod
    def of(cls, column: Column, escape: str = "") -> "Strip":
        trim = str.rstrip if column.align == "left" else str.strip
        cells = [
            "\n".join(map(trim, text.split("\n"))) if "\n" in text else trim(text)
            for text in (plain(text, escape) for text in column.texts())
        ]
        lines = plain(column.head or "", escape).strip().split("\n")
        head = "\n".join(line.strip() for line in lines)
        return cls(head, cells, column.align, column.span, column.key)

    @cached_property
    def fixed(self) -> bool:
        """Whether it is a chart made of characters, which needs a font of fixed width."""
        return all(text[:1] in ("|", "") for text in self.cells) and any(self.cells)

    def wrapped(self) -> "Strip":
        return replace(self, head=_wrap(self.head), cells=list(map(_wrap, self.cells)))

    def width(self, measure: Measure) -> float:
        lines = {line for text in self.cells for line in text.split("\n")}
        longest = sorted(lines, key=len)[-50:]  # the widest is among these
        heads = (1.15 * measure(line) for line in self.head.split("\n"))  # they are bold
        cells = (FIXED_WIDTH * len(line) if self.fixed else measure(line) for line in longest)
        return max(*heads, *cells, 1.0)


@record
class Grid:
    kind: ClassVar = "grid"
    title: str
    strips: Sequence[Strip]
    notes: Sequence[str] = ()
    breaks: frozenset[int] = frozenset()  # rows with a stronger rule above them
    widths: Sequence[float] = ()  # in points, once it is fitted to a page
    size: float = _SIZES[0]

    @classmethod
    def of(cls, table: Table, escape: str = "") -> "Grid":
        strips = [Strip.of(column, escape) for column in table.shown]
        return cls(table.title, strips, table.notes, table.rules_before)

    @property
    def heads(self) -> list[list[GridHead]]:
        """Up to two rows. A span over columns without heads of their own takes their place."""
        upper, lower = [], []
        for run in _runs(self.strips):
            run_heads = [
                GridHead(self.strips[index].head, self.strips[index].align) for index in run
            ]
            span = self.strips[run[0]].span
            text = span.text.strip() if span else ""
            if text and not any(head.text for head in run_heads):
                run_heads, text = [GridHead(text, "center", len(run))], ""
            upper.append(GridHead(text, "center", len(run), is_span=bool(text)))
            lower += run_heads
        return [row for row in (upper, lower) if any(head.text for head in row)]

    def natural_width(self, measure: Measure, size: float) -> float:
        return sum(width * size + 2 * PADDING for width in _widths(self.strips, measure))

    def rows(self) -> Iterator[tuple[str, ...]]:
        return zip(*(strip.cells for strip in self.strips), strict=False)

    def panels(self, measure: Measure, room: float) -> list["Grid"]:
        """In smaller type if that makes it fit; else wrapped, and cut between columns."""
        natural = _widths(self.strips, measure)
        for size in _SIZES:
            widths = [width * size + 2 * PADDING for width in natural]
            if sum(widths) <= room:
                return [replace(self, widths=widths, size=size)]
        strips, size = [strip.wrapped() for strip in self.strips], _SIZES[1]
        widths = [min(w * size + 2 * PADDING, room) for w in _widths(strips, measure)]
        parts = _divide(strips, widths, room)
        return [
            replace(
                self,
                strips=[strips[index] for index in part],
                widths=[widths[index] for index in part],
                size=size,
                notes=self.notes if part is parts[-1] else (),
            )
            for part in parts
        ]


def estimated_width(text: str) -> float:
    """About the width in DejaVu Sans, which is the widest font that a reader may get."""
    return sum(map(_character_width, text)) + 0.2


@cache
def _character_width(character: str) -> float:
    if character in " .,:;'|()-/fijlrtIJ":
        return 0.36
    if character in "mwMW%@" or east_asian_width(character) in "WF":
        return 1.0
    return 0.78 if character.isupper() or character in "<>=+&#" else 0.636


def _wrap(text: str) -> str:
    if len(text) <= _WRAP_AT:
        return text
    return "\n".join(textwrap.fill(line, _WRAP_AT) for line in text.split("\n"))


def _runs(strips: Sequence[Strip]) -> Iterator[list[int]]:
    """The indexes of columns that stand together: those under one span, or a single one."""
    for span, run in groupby(range(len(strips)), lambda index: strips[index].span):
        indexes = list(run)
        yield from [indexes] if span else ([index] for index in indexes)


def _widths(strips: Sequence[Strip], measure: Measure) -> list[float]:
    widths = [strip.width(measure) for strip in strips]
    for run in _runs(strips):
        if span := strips[run[0]].span:
            needed = 1.15 * max(map(measure, span.text.split("\n")))
            lack = max(0.0, needed - sum(widths[index] for index in run))
            for index in run:
                widths[index] += lack / len(run)
    return widths


def _divide(strips: Sequence[Strip], widths: Sequence[float], room: float) -> list[list[int]]:
    def total(indexes: Sequence[int]) -> float:
        return sum(widths[index] for index in indexes)

    keys = [index for index, strip in enumerate(strips) if strip.key]
    keys = keys if total(keys) <= room / 2 else []
    parts = [list(keys)]
    for run in _runs(strips):
        value_columns = [index for index in run if index not in keys]
        for unit in (
            [value_columns]
            if total(keys + value_columns) <= room
            else [[index] for index in value_columns]
        ):
            if total(parts[-1] + unit) > room and len(parts[-1]) > len(keys):
                parts.append(list(keys))
            parts[-1] += unit
    return [sorted(part) for part in parts]
