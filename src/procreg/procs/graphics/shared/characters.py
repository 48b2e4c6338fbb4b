"""A scatter plot made of characters, for the listing."""

import math
from collections.abc import Sequence

import numpy as np

from procreg.output.plots.model import Axis, Values
from procreg.output.plots.scales import bounds, tick_texts
from procreg.record import record

_LETTERS = np.array(list(" ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
_LONGEST_LABEL = 16


@record
class Rule:
    """An axis whose ticks stand `gap` characters apart."""

    label: str
    ticks: Sequence[float]
    texts: Sequence[str]
    gap: int

    @classmethod
    def of(cls, axis: Axis, values: Sequence[Values], room: int, level: bool) -> "Rule":
        """The finest round ticks that leave room for their texts."""
        ends = [end for each in values for end in bounds(each, False)] or [0.0]
        for ticks, texts in _candidates(axis, min(ends), max(ends)):
            gap = (room - 1) // max(len(ticks) - 1, 1)
            if gap >= (max(max(map(len, texts)) + 2, 6) if level else 4):
                break
        step = -1 if axis.reverse else 1
        return cls(axis.label, ticks[::step], texts[::step], max(gap, 1))

    @property
    def length(self) -> int:
        return (len(self.ticks) - 1) * self.gap + 1

    def cells(self, values: Values) -> np.ndarray:
        """The position of each value; -1 if it is missing or out of range."""
        order = np.argsort(self.ticks)
        places = np.interp(values, np.take(self.ticks, order), order * self.gap, -1, -1)
        return np.floor(np.nan_to_num(places, nan=-1) + 0.5).astype(np.intp)


def _candidates(axis: Axis, low: float, high: float) -> list[tuple[list[float], list[str]]]:
    def labelled(ticks: list[float]) -> tuple[list[float], list[str]]:
        return ticks, [axis.format(tick) for tick in ticks] if axis.format else tick_texts(ticks)

    if axis.categories is not None:
        texts = list(axis.categories) or [""]
        return [([float(index) for index in range(len(texts))], texts)]
    if axis.low is not None and axis.ticks is not None:
        return [labelled(list(axis.ticks))]
    if high - low <= 1e-12 * abs(high):
        return [([low, high], labelled([low])[1] * 2)] if high > low else [labelled([low])]
    power = 10.0 ** math.floor(math.log10((high - low) / 30))
    steps = [power * decade * size for decade in (1, 10, 100) for size in (1, 2, 2.5, 5)]
    ranges = [(s, math.floor(low / s + 1e-9), math.ceil(high / s - 1e-9)) for s in steps]
    return [
        labelled(
            [min(first * s, low), *(i * s for i in range(first + 1, last)), max(last * s, high)]
        )
        for s, first, last in ranges
    ]


class CharacterCanvas:
    """Where two marks fall on one place, the first stays."""

    def __init__(self, x: Rule, y: Rule) -> None:
        self.x, self.y = x, y
        self.grid = np.full((y.length, x.length), " ")
        self.missing = self.outside = self.hidden = 0

    def mark(self, x: np.ndarray, y: np.ndarray, symbols: np.ndarray | None) -> None:
        """Without symbols, A stands for one observation, B for two, and Z for 26 or more."""
        columns, rows = self.x.cells(x), self.y.cells(y)
        is_complete, inside = np.isfinite(x + y), (columns >= 0) & (rows >= 0)
        self.missing += int((~is_complete).sum())
        self.outside += int((is_complete & ~inside).sum())
        places = (rows * self.x.length + columns)[inside]
        cells, firsts, counts = np.unique(places, return_index=True, return_counts=True)
        free = self.grid.flat[cells] == " "
        shown = counts.clip(max=26) if symbols is None else np.ones_like(counts)
        marks = _LETTERS[shown] if symbols is None else symbols[inside][firsts]
        self.grid.flat[cells[free]] = marks[free]
        self.hidden += int(counts.sum() - shown[free].sum())

    def label(self, x: np.ndarray, y: np.ndarray, texts: np.ndarray) -> None:
        """Each text goes beside, above or below its point, wherever there is room first."""
        for column, row, text in zip(self.x.cells(x), self.y.cells(y), texts, strict=True):
            if min(column, row) < 0 or not text:
                continue
            size = len(text)
            for up, right in ((0, 2), (0, -size - 1), (1, -size // 2), (-1, -size // 2)):
                start = column + right
                if start >= 0 and 0 <= row + up < len(self.grid):
                    room = self.grid[row + up, start : start + size]
                    if len(room) == size and (room == " ").all():
                        room[:] = list(text)
                        break

    def lines(self, hrefs: Values, vrefs: Values, boxed: bool) -> list[str]:
        grid = np.pad(self.grid, ((1, 1), (2, 2)), constant_values=" ")
        columns, rows = (c[c >= 0] for c in (self.x.cells(hrefs), self.y.cells(vrefs)))
        rules = np.full(grid.shape, " ")
        rules[:, columns + 2], rules[rows + 1] = "|", "-"
        rules[np.ix_(rows + 1, columns + 2)] = "+"
        grid = np.where(grid == " ", rules, grid)
        ticks = {1 + index * self.y.gap: text for index, text in enumerate(self.y.texts)}
        margins = self._margins(ticks, len(grid))
        edges = ["+" if row in ticks else "|" for row in range(len(grid))]
        body = [
            f"{margin} {edge}{''.join(cells)}{edge if boxed else ''}".rstrip()
            for margin, edge, cells in zip(margins, edges, grid, strict=True)
        ]
        left = len(margins[0]) + 1
        marks = ("-" * (self.x.gap - 1)).join("+" * len(self.x.ticks))
        rule = f"{' ' * left}---{marks}--{'-' if boxed else ''}"
        label = " " * left + self.x.label.center(len(rule) - left).rstrip()
        top = [rule] if boxed else []
        return [*top, *reversed(body), rule, self._tick_line(left + 3), "", label]

    def _margins(self, ticks: dict[int, str], height: int) -> list[str]:
        """The texts left of each row. A long label, or one with blanks, runs downward."""
        label, texts = self.y.label, [ticks.get(row, "") for row in range(height)]
        upright = len(label) > _LONGEST_LABEL or " " in label
        if not upright:
            texts[-1] = label
        width = max(map(len, texts))
        letters = label[:height].center(height)[::-1] if upright else [""] * height
        gap = " " if upright else ""
        return [f"{c}{gap}{t:>{width}}" for c, t in zip(letters, texts, strict=True)]

    def _tick_line(self, start: int) -> str:
        line = ""
        for index, text in enumerate(self.x.texts):
            at = start + index * self.x.gap - len(text) // 2
            if at > len(line):
                line = line.ljust(at) + text
        return line

    def note(self) -> str:
        counts = {"had missing values": self.missing, "were out of range": self.outside}
        counts["hidden"] = self.hidden
        return "  ".join(f"{count} obs {what}." for what, count in counts.items() if count)


def margin_width(y: Rule) -> int:
    """Characters left of the first tick of the level axis, and right of its last."""
    return max(*map(len, y.texts), min(len(y.label), _LONGEST_LABEL)) + 10
