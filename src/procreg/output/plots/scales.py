"""What an axis comes to once its data are known: its ends, ticks and their texts."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from procreg.output.plots import model
from procreg.output.plots.model import Axis, Layer, Values
from procreg.record import record

Direction = Literal["x", "y"]
_PADDING = 0.05
_MOST_TICKS = 40
_LONGEST_CATEGORY = 24


@record
class Scale:
    """`low` is at the left or the foot, so it is the greater end of a reversed axis."""

    axis: Axis
    low: float
    high: float
    ticks: Sequence[float]
    texts: Sequence[str]

    def fraction(self, values: Values) -> np.ndarray:
        """How far along the axis each value lies, from 0 to 1."""
        array, low, high = np.asarray(values, dtype=np.float64), self.low, self.high
        with np.errstate(all="ignore"):
            if self.axis.log:
                array, low, high = np.log(array), math.log(low), math.log(high)
            shifted = array - low
            shifted *= 1 / (high - low)
        return shifted

    @property
    def longest(self) -> int:
        return max(map(len, self.texts), default=0)

    def thinned(self, most: int) -> "Scale":
        step = math.ceil(len(self.ticks) / max(most, 1)) or 1
        return replace(self, ticks=self.ticks[::step], texts=self.texts[::step])


def scale_of(axis: Axis, values: Iterable[Values], intervals: int) -> Scale:
    """Covers the values, with about `intervals` steps between round ticks."""
    if axis.categories is not None:
        count = len(axis.categories)
        texts = [_shortened(text) for text in axis.categories]
        scale = Scale(axis, -0.6, max(count, 1) - 0.4, range(count), texts)
    else:
        low, high = _ends(axis, values)
        ticks, texts = _ticks(axis, low, high, intervals)
        scale = Scale(axis, low, high, ticks, texts)
    scale = scale.thinned(_MOST_TICKS) if axis.shown else replace(scale, ticks=(), texts=())
    return replace(scale, low=scale.high, high=scale.low) if axis.reverse else scale


def reach(layer: Layer, direction: Direction) -> Iterator[Values]:
    """The values that the layer needs room for on one axis."""
    along = (direction == "x") != getattr(layer, "horizontal", False)
    match layer:
        case model.Points() | model.Line():
            yield layer.x if along else layer.y
        case model.Arrows():
            yield from [layer.x_origin, layer.x] if along else [layer.y_origin, layer.y]
        case model.Needles():
            yield from [layer.x] if along else [layer.y, [layer.base]]
        case model.Band() | model.ErrorBars():
            yield from [layer.at] if along else [layer.lower, layer.upper]
        case model.Bars() if along:
            yield from (np.add(layer.at, np.multiply(layer.width, side)) for side in (-0.5, 0.5))
        case model.Bars():
            yield from (np.atleast_1d(layer.base), np.add(layer.base, layer.heights))
        case model.Boxes():
            for box in layer.boxes:
                sides = [box.at - layer.width, box.at + layer.width]
                yield from [sides] if along else [[box.low, box.high], box.outliers]
        case model.Reference() if layer.axis == direction:
            yield layer.values


def _round_step(span: float, intervals: int) -> float:
    """Steps of 2.5 need one more decimal, so they serve only where ticks would be too few."""
    rough = span / intervals
    power = 10.0 ** math.floor(math.log10(rough))
    sizes = (1, 2, 2.5, 5, 10) if intervals < 7 or power >= 10 else (1, 2, 5, 10)
    return next(power * size for size in sizes if power * size >= rough * (1 - 1e-9))


def tick_texts(ticks: Sequence[float]) -> list[str]:
    """With as few decimals as show them all, and the same number for each."""
    largest = max(map(abs, ticks), default=0)
    spread = max(ticks, default=0) - min(ticks, default=0) or largest
    if largest >= 1e9 or 0 < largest < 1e-4:
        digits = min(15, 3 + int(math.log10(largest / spread)))
        return [f"{tick:.{digits}g}".replace("e+", "e") for tick in ticks]
    exact = (d for d in range(15) if all(abs(round(t, d) - t) <= 1e-4 * spread for t in ticks))
    decimals = next(exact, 15)
    return [f"{tick + 0.0:.{decimals}f}" for tick in ticks]


def _ends(axis: Axis, values: Iterable[Values]) -> tuple[float, float]:
    if axis.ticks is not None:
        values = [*values, axis.ticks]
    limits = [bound for each in values for bound in bounds(each, positive=bool(axis.log))]
    fixed = [None if axis.log and e is not None and e <= 0 else e for e in (axis.low, axis.high)]
    limits = limits or [end for end in fixed if end is not None] or [1.0]
    low = min(limits) if fixed[0] is None else fixed[0]
    high = max(limits) if fixed[1] is None else fixed[1]
    if axis.log:
        low, high = math.log(low), math.log(high)
    if high - low <= 1e-13 * max(abs(low), abs(high)):
        middle, half = (high, abs(high)) if fixed[0] is None else (low, abs(low))
        margin = half / 10 or 1
        low, high = middle - margin if fixed[0] is None else middle, middle + margin
    else:
        padding = (high - low) * _PADDING
        # An end at zero stays exact, so that bars stand on the axis.
        if fixed[0] != 0:
            low -= padding * (1 if fixed[0] is None else 0.4)
        high += padding * (1 if fixed[1] is None else 0.4)
    return (math.exp(low), math.exp(high)) if axis.log else (low, high)


def bounds(values: Values, positive: bool) -> list[float]:
    """The least and the greatest value that an axis can show; nothing if there is none."""
    array = np.asarray(values, dtype=np.float64)
    if array.size:
        ends = [float(array.min()), float(array.max())]
        if all(map(math.isfinite, ends)) and not (positive and ends[0] <= 0):
            return ends
    usable = array[np.isfinite(array) & (array > 0 if positive else True)]
    return [float(usable.min()), float(usable.max())] if usable.size else []


def _ticks(axis: Axis, low: float, high: float, intervals: int) -> tuple[list[float], list[str]]:
    if axis.ticks is not None:
        ticks = [float(tick) for tick in axis.ticks]
        if axis.tick_labels is not None:
            return ticks, [*axis.tick_labels, *[""] * len(ticks)][: len(ticks)]
    elif axis.log and high / low >= axis.log**2:
        powers = range(math.ceil(math.log(low, axis.log)), math.floor(math.log(high, axis.log)) + 1)
        ticks = [axis.log**power for power in powers][:: len(powers) // (intervals + 1) + 1]
        return ticks, [axis.format(tick) if axis.format else f"{tick:.7g}" for tick in ticks]
    elif axis.log and high / low >= 5:
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
        ticks = [t for p in powers for size in (1, 2, 5) if low <= (t := size * 10.0**p) <= high]
    else:
        step = _round_step(high - low, intervals)
        step = max(1, math.floor(step)) if axis.integer else step
        ticks = [i * step for i in range(math.ceil(low / step), math.floor(high / step) + 1)]
    return ticks, [axis.format(tick).strip() for tick in ticks] if axis.format else tick_texts(
        ticks
    )


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_CATEGORY else text[: _LONGEST_CATEGORY - 1] + "…"
