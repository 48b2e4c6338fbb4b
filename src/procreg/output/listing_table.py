"""Lays one table out in monospace: column widths, gaps, spanning heads and panels."""

import textwrap
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise, zip_longest
from typing import NamedTuple

from procreg.output.tables import Align, Column, Span, Table
from procreg.record import record

_LEAST_FLOW_WIDTH = 18


@record
class TablePanel:
    """As many of a table's columns as fit across the line. Its lines are not indented."""

    width: int
    lines: list[str]


class _Sized(NamedTuple):
    """All that the layout needs to know of a column."""

    place: int  # among the table's shown columns
    heads: tuple[str, ...]
    block: int  # the width of the cells, which a head may exceed
    width: int
    align: Align
    head_align: Align
    centre_cells: bool
    span: Span | None
    key: bool
    gap: int | None
    flow: bool
    flowed: int = 0  # the width at which its cells wrap, if they do


class _PanelPlan(NamedTuple):
    width: int
    heads: list[str]
    columns: list[_Sized]
    gaps: list[int]


def lay_out(table: Table, linesize: int) -> list[TablePanel]:
    shown = table.shown
    if not shown:
        return []
    cells = [column.texts() for column in shown]
    columns = tuple(map(_size, range(len(shown)), shown, cells))
    return [_draw(table, plan, cells) for plan in _plan(columns, tuple(table.gaps), linesize)]


@lru_cache(256)  # BY groups repeat their tables
def _plan(columns: tuple[_Sized, ...], gaps: tuple[int, ...], linesize: int) -> list[_PanelPlan]:
    tightest = min(gaps)
    panels = [_fit_flow(p, tightest, linesize) for p in _split([*columns], tightest, linesize)]

    def widest_gap(panel: list[_Sized]) -> int:
        return next((gap for gap in gaps if _width(panel, gap) <= linesize), tightest)

    first = widest_gap(panels[0])
    for index, panel in enumerate(panels[1:], 1):
        if _width(kept := _with_key_gap(panel, first), tightest) <= linesize:
            panels[index] = kept
    return [_panel_plan(panel, widest_gap(panel)) for panel in panels]


def _panel_plan(columns: list[_Sized], gap: int) -> _PanelPlan:
    columns = _widened(columns, gap)
    gaps = _gaps_before(columns, gap)
    heads = [line.rstrip() for line in _head_lines(columns, gaps)]
    return _PanelPlan(sum(sized.width for sized in columns) + sum(gaps), heads, columns, gaps)


def _with_key_gap(panel: list[_Sized], gap: int) -> list[_Sized]:
    """As in SAS, the key columns of a later panel keep the first panel's gap after them."""
    return [panel[0]] + [
        sized._replace(gap=gap) if before.key and sized.gap is None else sized
        for before, sized in pairwise(panel)
    ]


def _size(place: int, column: Column, cells: Sequence[str]) -> _Sized:
    block = max(column.width, max(map(len, "\n".join(cells).split("\n"))))
    heads = tuple(column.head.split("\n")) if column.head else ()
    return _Sized(
        place,
        heads,
        block,
        max([block, *map(len, heads)]),
        column.align,
        column.head_align or column.align,
        column.centre_cells,
        column.span,
        column.key,
        column.gap,
        column.flow,
    )


def _units(columns: Sequence[_Sized]) -> Iterator[tuple[Span | None, list[_Sized]]]:
    """Runs of columns under one spanning head, and the others singly."""
    for span, run in groupby(columns, lambda sized: sized.span):
        if span:
            yield span, list(run)
        else:
            yield from ((None, [sized]) for sized in run)


def _gaps_before(columns: Sequence[_Sized], gap: int) -> list[int]:
    gaps = []
    for span, unit in _units(columns):
        inner = gap if span is None or span.gap is None else span.gap
        for index, sized in enumerate(unit):
            usual = inner if index else gap
            gaps.append(usual if sized.gap is None else sized.gap)
    return [0, *gaps[1:]]


def _widened(columns: Sequence[_Sized], gap: int) -> list[_Sized]:
    """Columns grown, evenly and from the left, to hold the heads that span them."""
    grown = []
    for span, unit in _units(columns):
        head = max(map(len, span.text.split("\n"))) if span else 0
        lack = max(0, head - sum(s.width for s in unit) - sum(_gaps_before(unit, gap)))
        share, extra = divmod(lack, len(unit))
        grown += [
            sized._replace(width=sized.width + share + (index < extra)) if lack else sized
            for index, sized in enumerate(unit)
        ]
    return grown


def _width(columns: Sequence[_Sized], gap: int) -> int:
    return sum(s.width for s in _widened(columns, gap)) + sum(_gaps_before(columns, gap))


def _narrowest(columns: Sequence[_Sized], gap: int) -> int:
    slack = sum(s.width - _least_flow_width(s) for s in columns if s.flow)
    return _width(columns, gap) - slack


def _least_flow_width(sized: _Sized) -> int:
    return min(sized.width, max([_LEAST_FLOW_WIDTH, *map(len, sized.heads)]))


def _split(columns: list[_Sized], gap: int, linesize: int) -> list[list[_Sized]]:
    if _narrowest(columns, gap) <= linesize:
        return [columns]
    keys = [sized for sized in columns if sized.key]
    panels: list[list[_Sized]] = [[]]
    for _, unit in _units(columns):
        # Columns under one head move together, unless even a panel of their own is too narrow.
        pieces = [unit] if _narrowest(keys + unit, gap) <= linesize else [[s] for s in unit]
        for piece in pieces:
            has_values = any(not sized.key for sized in panels[-1])
            if has_values and _narrowest(panels[-1] + piece, gap) > linesize:
                panels.append([sized for sized in panels[-1] if sized.key])
            panels[-1] += piece
    return panels


def _fit_flow(columns: list[_Sized], gap: int, linesize: int) -> list[_Sized]:
    excess = _width(columns, gap) - linesize
    fitted = []
    for sized in columns:
        if sized.flow and excess > 0:
            width = max(sized.width - excess, _least_flow_width(sized))
            excess -= sized.width - width
            sized = sized._replace(flowed=width, block=width, width=width)
        fitted.append(sized)
    return fitted


def _flowed(cell: str, width: int) -> str:
    """As in SAS, the blank at which a line breaks must fit on it too."""
    return cell if len(cell) <= width else textwrap.fill(cell, width - 1, break_on_hyphens=False)


def pad(text: str, width: int, align: Align) -> str:
    if align == "right":
        return text.rjust(width)
    return (" " * ((width - len(text)) // 2) + text if align == "center" else text).ljust(width)


def _draw(table: Table, plan: _PanelPlan, texts: Sequence[Sequence[str]]) -> TablePanel:
    width, heads, columns, gaps = plan
    rule, lines = "-" * width, [*heads]
    if lines or table.ruled:
        lines.append(rule if table.ruled else "")
    padded = [_padded_cells(s, texts[s.place], gap) for s, gap in zip(columns, gaps, strict=True)]
    blanks = [" " * (sized.width + before) for sized, before in zip(columns, gaps, strict=True)]
    for index, cells in enumerate(zip(*padded, strict=True)):
        if index in table.blanks_before:
            lines.append("")
        if index in table.rules_before:
            lines.append(rule)
        line = "".join(cells)
        lines += _unstacked(cells, blanks) if "\n" in line else [line]
    return TablePanel(width, [*lines, rule] if table.ruled else lines)


def _padded_cells(sized: _Sized, cells: Sequence[str], gap: int) -> list[str]:
    if sized.flowed:
        cells = [_flowed(cell, sized.flowed) for cell in cells]
    block, align = sized.block if sized.centre_cells else sized.width, sized.align
    left = " " * (gap + (sized.width - block) // 2)
    right = " " * (gap + sized.width - block - len(left))
    return [
        "\n".join([left + pad(line, block, align) + right for line in cell.split("\n")])
        if "\n" in cell
        else left + pad(cell, block, align) + right
        for cell in cells
    ]


def _unstacked(cells: Sequence[str], blanks: Sequence[str]) -> list[str]:
    rows = zip_longest(*(cell.split("\n") for cell in cells))
    return ["".join(part or blank for part, blank in zip(r, blanks, strict=True)) for r in rows]


def _head_lines(columns: Sequence[_Sized], gaps: Sequence[int]) -> list[str]:
    """Heads stand on the bottom line, and a spanning head just above its columns' own."""
    blocks = []
    remaining = iter(gaps)
    for span, unit in _units(columns):
        before, *inner = (next(remaining) for _ in unit)
        column_heads = [[pad(line, s.width, s.head_align) for line in s.heads] for s in unit]
        widths = [sized.width for sized in unit]
        lines = _side_by_side(list(zip(column_heads, widths, [0, *inner], strict=True)))
        width = sum(widths) + sum(inner)
        if span:
            lines = [_spanning(text, span.fill, width) for text in span.text.split("\n")] + lines
        blocks.append((lines, width, before))
    return _side_by_side(blocks)


def _spanning(text: str, fill: str, width: int) -> str:
    return (fill * ((width - len(text) + 1) // 2) + text).ljust(width, fill)


def _side_by_side(blocks: Sequence[tuple[list[str], int, int]]) -> list[str]:
    height = max(len(lines) for lines, _, _ in blocks)
    columns = [
        [" " * gap + line for line in [" " * width] * (height - len(lines)) + lines]
        for lines, width, gap in blocks
    ]
    return ["".join(parts) for parts in zip(*columns, strict=True)]
