"""COMPARE writes lines of text, not tables. These are its blocks and its ways with numbers."""

from collections.abc import Sequence

from procreg.data.formats.numbers import best, fixed
from procreg.output.delivery import Delivery
from procreg.output.tables import Text
from procreg.record import record

MESSAGE_WIDTH = 64  # messages start where a centred line of this width would


@record
class TextColumn:
    head: str
    cells: Sequence[str]
    right: bool = False
    width: int = 0
    gap: int = 2


def grid(columns: Sequence[TextColumn]) -> list[str]:
    """The heads, an empty line, and the rows, all equally long."""
    padded: list[list[str]] = []
    for column in columns:
        texts = [column.head, "", *column.cells]
        width = max(column.width, *map(len, texts))
        gap = " " * column.gap if padded else ""
        padded.append([gap + (t.rjust(width) if column.right else t.ljust(width)) for t in texts])
    return ["".join(row) for row in zip(*padded, strict=True)]


def if_any(head: str, cells: Sequence[str], gap: int = 2) -> list[TextColumn]:
    return [TextColumn(head, cells, gap=gap)] if any(cells) else []


class BatchSection:
    """Lines that go out together under one ODS name."""

    def __init__(self, name: str, output: Delivery) -> None:
        self._name = name
        self._output = output
        self._lines: list[str] = []

    def title(self, text: str, space: int = 2) -> None:
        self.block([text], space=space)

    def block(self, lines: Sequence[str], width: int = 0, space: int = 1) -> None:
        """Centred as if `width` wide; by default as wide as the longest line."""
        style = self._output.style
        room = style.linesize - (width or max(map(len, lines)))
        indent = " " * (room // 2) if style.centred else ""
        self._lines += [""] * space + [(indent + line).rstrip() for line in lines]

    def deliver(self) -> None:
        if self._lines:
            space = next(at for at, line in enumerate(self._lines) if line)
            self._output.text(Text("\n".join(self._lines[space:]), "left", self._name, space))


def value_cell(value: float) -> str:
    """Nine columns, with more decimals as the number is smaller."""
    size = abs(value)
    if not size >= 1e-5:
        return best(value, 9)
    decimals = 0 if size >= 1000 else 4 if size >= 0.01 else 6 if size >= 1e-4 else 7
    return fixed(value, 9, decimals - 1 if decimals == 7 and value < 0 else decimals)


def largest_cell(value: float) -> str:
    if value < 1e-4:
        return best(value, 7)
    return fixed(value, 7, 0 if value >= 100 else 3 if value >= 0.1 else 4)


def five_digits(value: float) -> str:
    mantissa, mark, exponent = f"{value:.5G}".partition("E")
    return f"{mantissa}.0E{exponent}" if mark and "." not in mantissa else f"{value:.5G}"
