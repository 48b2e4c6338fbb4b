"""Where each panel of a plot goes, and on which scales. Lengths are in inches.

Margins come from the lengths of texts, which is much quicker than matplotlib's layout engines.
"""

import math
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from procreg.output.plots.model import Axis, Bars, Inset, Layer, Panel, Plot, Values
from procreg.output.plots.scales import Direction, Scale, bounds, reach, scale_of
from procreg.record import record

_CHARACTER = 0.6 / 72  # the width of an average one, for each point of its font's size
_GAP = 0.12
_MOST_LEGEND_ENTRIES = 40


@record
class PlacedPanel:
    panel: Panel
    box: tuple[float, float, float, float]  # left, bottom, width, height
    x: Scale
    y: Scale
    x2: Scale | None
    y2: Scale | None
    slanted: bool  # the texts along x
    label_at: float = 0.5  # where along x its label is centred


def text_width(characters: int, size: float) -> float:
    return characters * size * _CHARACTER


def wrapped(text: str, inches: float, size: float, most_lines: int = 2) -> list[str]:
    width = max(8, int(inches / text_width(1, size * 0.93)))
    return [
        line
        for part in text.splitlines()
        for line in textwrap.wrap(part, width, max_lines=most_lines, placeholder="…") or [""]
    ]


def inset_width(inset: Inset, size: float) -> float:
    longest = [max((len(row[side]) for row in inset.rows), default=0) for side in (0, 1)]
    return text_width(max(sum(longest) + 2, len(inset.title)), size) + 0.2


class FigureLayout:
    def __init__(self, plot: Plot) -> None:
        self.plot = plot
        self.columns = max(1, min(plot.columns, len(plot.panels)))
        self.rows = max(1, math.ceil(len(plot.panels) / self.columns))
        self.font_size = 9.0 if max(self.columns, self.rows) < 3 else 8.0
        self.width = 6.4 if self.columns == 1 else 7.2
        self.height = 4.8 if self.rows == 1 else min(2.3 * self.rows + 0.3, 8.0)
        if self.columns > 1 and self.rows < 3:
            self.height = 4.0 if self.rows == 1 else 5.3
        self.magnification = 1.0
        if plot.width or plot.height:
            self._resize()
        self.title = wrapped(plot.title, self.width - 0.4, 12.5)
        self.subtitle = wrapped(plot.subtitle, self.width - 0.4, 9.5)
        self.footnote = wrapped(plot.footnote, self.width - 0.4, 8.5)
        self.entries = self._entries()
        widest = text_width(max(map(len, self.entries), default=0), 0.92 * self.font_size) + 0.42
        self.legend_columns = max(1, min(len(self.entries), int((self.width - 0.2) / widest)))
        legend_rows = math.ceil(len(self.entries) / self.legend_columns)
        legend_rows += bool(self.entries and plot.legend_title)
        self.legend_bottom = 0.05 + 0.16 * len(self.footnote)
        self.bottom = self.legend_bottom + (0.19 * legend_rows + 0.08 if legend_rows else 0.0)
        if not (plot.width or plot.height):
            self.height += max(0.0, self.bottom - 0.6) + self._room_for_slant()
        self.top = self.height - 0.12 - 0.22 * len(self.title) - 0.18 * len(self.subtitle)

    def _resize(self) -> None:
        """A small plot is laid out larger and then reduced, so that its texts shrink a little."""
        width = self.plot.width or (self.plot.height or 0) * self.width / self.height
        height = self.plot.height or width * self.height / self.width
        reduction = min(1, width / self.width, height / self.height)
        is_crowded = len(self.plot.panels) > 1
        self.magnification = reduction if is_crowded else min(reduction**0.5, 2 * reduction)
        self.width, self.height = width / self.magnification, height / self.magnification

    def _entries(self) -> list[str]:
        texts = {layer.legend: None for panel in self.plot.cells() for layer in panel.layers}
        entries = [text for text in texts if text]
        return entries if self.plot.legend and len(entries) <= _MOST_LEGEND_ENTRIES else []

    def _room_for_slant(self) -> float:
        longest = 0
        for panel in self.plot.cells():
            if panel.x.categories:
                scale, slanted = self._fitted(scale_of(panel.x, [], 1))
                longest = max(longest, scale.longest if slanted else 0)
        return 0.66 * text_width(longest, self.font_size)

    def cells(self) -> Iterator[PlacedPanel]:
        places = {divmod(i, self.columns): p for i, p in enumerate(self.plot.panels) if p}
        scales = self._scales(places)
        fitted = {place: self._fitted(x) for place, (x, _) in scales.items()}
        lefts, belows = [_GAP / 2] * self.columns, [_GAP / 2] * self.rows
        rights, aboves = list(lefts), list(belows)
        for (row, column), panel in places.items():
            if panel.layers or panel.parts or panel.text:
                lefts[column] = max(lefts[column], self._beside(scales[row, column][1]))
                belows[row] = max(belows[row], self._below(*fitted[row, column]))
                rights[column] = max(rights[column], self._right(panel))
                aboves[row] = max(aboves[row], _above(panel))
        numbers = [x.longest for x, _ in scales.values() if x.axis.categories is None]
        rights[-1] += max(_GAP, text_width(max(numbers, default=0), self.font_size) / 3)
        spans = _spans(0.05, self.width, lefts, [1] * self.columns, rights)
        heights = list(self.plot.row_heights or [1] * self.rows)
        levels = _spans(self.bottom, self.top, belows[::-1], heights[::-1], aboves[::-1])[::-1]
        for (row, column), panel in places.items():
            (left, width), (bottom, height) = spans[column], levels[row]
            (x, slanted), y = fitted[row, column], scales[row, column][1]
            seconds = _second(panel, "x"), _second(panel, "y")
            cell = PlacedPanel(panel, (left, bottom, width, height), x, y, *seconds, slanted)
            yield from _divided(cell) if panel.parts else [cell]

    def _scales(
        self, places: dict[tuple[int, int], Panel]
    ) -> dict[tuple[int, int], tuple[Scale, Scale]]:
        plot = self.plot
        across, up = (max(3, round(9.6 / count**0.5)) for count in (self.columns, self.rows))
        # Each panel's values are searched once, and a shared axis joins what was found.
        ends = {(p, d): _extent(panel, d) for p, panel in places.items() for d in ("x", "y")}
        scales = {}
        for place, panel in places.items():
            column = [p for p in places if p[1] == place[1]] if plot.share_x else [place]
            row = [p for p in places if p[0] == place[0]] if plot.share_y else [place]
            xs = [end for p in column for end in ends[p, "x"]]
            ys = [end for p in row if not places[p].text for end in ends[p, "y"]]
            if panel.same_scale:
                xs = ys = xs + ys
            x_axis = panel.x if place == column[-1] else _bare(panel.x)
            y_axis = panel.y if place == row[0] else _bare(panel.y)
            x_axis = _grounded(x_axis, panel, xs, horizontal=True)
            y_axis = _grounded(y_axis, panel, ys, horizontal=False)
            if panel.parts:
                x_axis = panel.x if panel.x.label else panel.parts[0].x
                y_axis = panel.y if panel.y.label else panel.parts[0].y
            scales[place] = scale_of(x_axis, xs, across), scale_of(y_axis, ys, up)
        return scales

    def _fitted(self, scale: Scale) -> tuple[Scale, bool]:
        """Drops or slants the texts of a level axis until they fit."""
        room = self.width / self.columns - 0.8
        each = text_width(scale.longest + 1, self.font_size)
        gaps = np.abs(np.diff(scale.fraction(scale.ticks)))
        gap = room * gaps.min(initial=1)
        if each <= gap * 1.1:
            return scale, False
        if scale.axis.categories is None or scale.longest < 4:
            return scale.thinned(max(2, int(len(scale.ticks) * gap * 1.1 / each))), False
        return scale.thinned(int(room / 0.16)), True

    def _beside(self, scale: Scale) -> float:
        ticks = 0.12 if scale.texts else 0.0
        return text_width(scale.longest, self.font_size) + ticks + _label(scale)

    def _below(self, scale: Scale, slanted: bool) -> float:
        slant = 0.66 * text_width(scale.longest, self.font_size) if slanted else 0.0
        return (0.24 if scale.texts else 0.0) + slant + _label(scale)

    def _right(self, panel: Panel) -> float:
        outside = [inset_width(i, self.font_size) for i in panel.insets if i.corner == "outside"]
        second = _second(panel, "y")
        return min(max(outside, default=0.05), 2.6) + (self._beside(second) if second else 0)


def _above(panel: Panel) -> float:
    room = 0.05
    if panel.title or any(part.title for part in panel.parts):
        room += 0.2
    if any(layer.second_x for layer in panel.layers):
        room += 0.45
    return room


def _label(scale: Scale) -> float:
    return 0.24 if scale.axis.label else 0.0


def _bare(axis: Axis) -> Axis:
    return replace(axis, label="", shown=False)


def _grounded(axis: Axis, panel: Panel, ends: list[Values], horizontal: bool) -> Axis:
    """Bars that rise from zero stand on the edge of their panel."""
    bars = any(isinstance(layer, Bars) and layer.horizontal == horizontal for layer in panel.layers)
    least = min((min(pair) for pair in ends if len(pair)), default=None)
    return replace(axis, low=0) if bars and least == 0 and axis.low is None else axis


def _on_second(layer: Layer, direction: Direction) -> bool:
    return layer.second_x if direction == "x" else layer.second_y


def _values(panel: Panel, direction: Direction, second: bool) -> Iterator[Values]:
    for part in panel.parts or [panel]:
        for layer in part.layers:
            if _on_second(layer, direction) == second:
                yield from reach(layer, direction)


def _extent(panel: Panel, direction: Direction) -> list[Values]:
    axis = panel.x if direction == "x" else panel.y
    reached = [axis.covers, *_values(panel, direction, False)]
    return [bounds(values, bool(axis.log)) for values in reached]


def _second(panel: Panel, direction: Direction) -> Scale | None:
    if not any(_on_second(layer, direction) for layer in panel.layers):
        return None
    return scale_of(panel.x2 if direction == "x" else panel.y2, _values(panel, direction, True), 8)


def _spans(
    start: float, end: float, before: list[float], shares: Sequence[float], after: list[float]
) -> list[tuple[float, float]]:
    """The start and length of each column or row, between its two margins."""
    unit = max(end - start - sum(before) - sum(after), 0.5) / sum(shares)
    spans = []
    for lead, share, trail in zip(before, shares, after, strict=True):
        spans.append((start + lead, share * unit))
        start += lead + share * unit + trail
    return spans


def _divided(cell: PlacedPanel) -> Iterator[PlacedPanel]:
    left, bottom, width, height = cell.box
    width /= len(cell.panel.parts)
    for index, part in enumerate(cell.panel.parts):
        label = "" if index else cell.x.axis.label  # one label, under them all
        x = scale_of(replace(part.x, label=label), _extent(part, "x"), 3)
        x = replace(x, texts=[text.removesuffix(".0") for text in x.texts])
        y = replace(cell.y, axis=_bare(cell.y.axis), ticks=(), texts=()) if index else cell.y
        box = (left + index * width, bottom, width - 0.05, height)
        yield PlacedPanel(part, box, x, y, None, None, False, 0.5 * len(cell.panel.parts))
