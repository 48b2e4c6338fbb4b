"""PROC PRINT's monospace layout: folded and vertical heads, gaps and balanced panels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field

from procreg.procs.shared.heads import fold
from procreg.procs.shared.printed_values import FormattedColumn
from procreg.record import record

_GAPS = (4, 3, 2, 1)


@record
class PrintColumn:
    """One column. A `head` of several lines is already split, and is not folded again."""

    head: Sequence[str]
    cells: FormattedColumn
    key: bool = False  # Obs or an ID variable, repeated in each panel

    def folded_head(self) -> Sequence[str]:
        return fold(self.head[0], self.cells.width) if len(self.head) == 1 else self.head


@record
class PrintSheet:
    """`rules` gives, for a row of sums, the character that rules off its cells."""

    fields: Sequence[PrintColumn]
    heading: str | None = None  # "horizontal", "vertical", or whichever needs fewer panels
    rules: Mapping[int, str] = field(default_factory=dict)
    blanks_before: frozenset[int] = frozenset()

    def draw(self, linesize: int) -> list[str]:
        panels = self._panels(linesize)
        gaps = [_widest_gap(panel, linesize, None) for panel in panels]
        key_gap = min(gaps)
        gaps = [_widest_gap(panel, linesize, key_gap) for panel in panels]
        drawn = [self._lines(panel, gap, key_gap) for panel, gap in zip(panels, gaps, strict=True)]
        return [line for lines in drawn for line in ("", *lines)][1:]

    def _panels(self, linesize: int) -> list[list["_Placed"]]:
        choices = []
        if self.heading != "vertical":
            choices.append([_Placed(f, f.folded_head()) for f in self.fields])
        if self.heading != "horizontal":
            choices.append([_Placed(f, list(" ".join(f.head)), True) for f in self.fields])
        return min((_split(columns, linesize) for columns in choices), key=len)

    def _lines(self, panel: Sequence["_Placed"], gap: int, key_gap: int) -> list[str]:
        blanks = [" " * blank for blank in _gaps_before(panel, gap, key_gap)]
        height = max(len(column.heads) for column in panel)
        pairs = list(zip(panel, blanks, strict=True))
        heads = [[blank + line for line in column.head_lines(height)] for column, blank in pairs]
        rows = map("".join, zip(*(column.body(blank) for column, blank in pairs), strict=True))
        lines = [*map("".join, zip(*heads, strict=True)), ""]
        if not (self.rules or self.blanks_before):
            return [*lines, *rows]
        for row, line in enumerate(rows):
            if row in self.blanks_before:
                lines.append("")
            if row in self.rules:
                lines.append("".join(b + c.rule(row, self.rules[row]) for c, b in pairs))
            lines.append(line)
        return lines


class _Placed:
    def __init__(self, source: PrintColumn, heads: Sequence[str], vertical: bool = False) -> None:
        self.cells, self.key, self.heads = source.cells, source.key, heads
        self.width = max([self.cells.width, *map(len, heads)])
        narrower = max(map(len, heads), default=0) < self.cells.width
        self.justified = self.cells.justified and narrower and not vertical

    def head_lines(self, height: int) -> Iterator[str]:
        for line in [""] * (height - len(self.heads)) + list(self.heads):
            if self.justified:
                yield line.ljust(self.width) if self.cells.left else line.rjust(self.width)
            else:
                yield (" " * self._centring(len(line)) + line).ljust(self.width)

    def body(self, blank: str) -> list[str]:
        block, offset = self.cells.width, self._centring(self.cells.width)
        before, after = blank + " " * offset, " " * (self.width - block - offset)
        justify = str.ljust if self.cells.left else str.rjust
        return [f"{before}{justify(text, block)}{after}" for text in self.cells.texts]

    def rule(self, row: int, character: str) -> str:
        return (character if self.cells.texts[row] else " ") * self.width

    def _centring(self, width: int) -> int:
        return (self.width - width + self.cells.is_number) // 2


def _split(columns: Sequence[_Placed], linesize: int) -> list[list[_Placed]]:
    """The fewest panels that hold the columns at a gap of one, made about equally wide."""
    keys = [column for column in columns if column.key]
    rest = [column for column in columns if not column.key]
    room = linesize + 1 - sum(column.width + 1 for column in keys)
    widths = [column.width + 1 for column in rest]
    needed = _panels_needed(widths, room)
    panels: list[list[_Placed]] = [list(keys)]
    used, left = 0, sum(widths)
    for index, (column, width) in enumerate(zip(rest, widths, strict=True)):
        to_come = needed[0] - len(panels)
        has_its_share = used * (to_come + 1) >= left and needed[index] <= to_come
        if used and (used + width > room or has_its_share):
            panels.append(list(keys))
            used, left = 0, left - used
        panels[-1].append(column)
        used += width
    return panels


def _panels_needed(widths: Sequence[int], room: int) -> list[int]:
    """For each column, the fewest panels that hold it and all those after it."""
    needed, count, used = [], 0, 0
    for width in reversed(widths):
        if not count or used + width > room:
            count, used = count + 1, 0
        used += width
        needed.append(count)
    return needed[::-1]


def _gaps_before(panel: Sequence[_Placed], gap: int, key_gap: int | None) -> list[int]:
    return [0, *((key_gap or gap) if column.key else gap for column in panel[:-1])]


def _widest_gap(panel: Sequence[_Placed], linesize: int, key_gap: int | None) -> int:
    room = linesize - sum(column.width for column in panel)
    return next((gap for gap in _GAPS if sum(_gaps_before(panel, gap, key_gap)) <= room), 1)
