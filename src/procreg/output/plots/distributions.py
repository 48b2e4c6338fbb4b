"""Layers and panels that show how values are spread: histograms, quantile plots and boxes."""

import math
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
from scipy.special import ndtri

from procreg.errors import SasError
from procreg.output.plots.model import (
    Axis,
    Bars,
    Box,
    Boxes,
    Layer,
    Line,
    Panel,
    Points,
    Slope,
    Style,
    Values,
)
from procreg.record import record

Scale = Literal["percent", "count", "proportion", "density"]
MOST_BINS = 10_000
_CURVE_POINTS = 201
_KERNEL_GRID = 1024
# Each kernel, and its best bandwidth for a normal sample, over std * n ** (-1/5).
_KERNELS: dict[str, tuple[Callable[[np.ndarray], np.ndarray], float]] = {
    "normal": (lambda t: np.exp(-t * t / 2), 1.06),
    "quadratic": (lambda t: np.maximum(1 - t * t, 0), 2.345),
    "triangular": (lambda t: np.maximum(1 - np.abs(t), 0), 2.576),
}
_NARROWEST_BIN = 1e-250  # below this, densities and the drawing overflow
_NICE_WIDTHS = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 7.5, 8, 10)


def finite(values: Values) -> np.ndarray:
    array = np.asarray(values, dtype=np.float64)
    return array[np.isfinite(array)]


@record
class Bins:
    """Equal bins. A value on a boundary falls in the upper bin."""

    first: float  # its midpoint
    width: float
    count: int

    @classmethod
    def covering(
        cls,
        values: Values,
        count: int | None = None,
        width: float | None = None,
        midpoint: float | None = None,
    ) -> "Bins":
        """About (2n)^(1/3) bins of a round width, with midpoints at its multiples.

        `midpoint` is that of any one bin.
        """
        present = finite(values)
        low, high = (present.min(), present.max()) if present.size else (0.0, 0.0)
        if width is None and count and high > low:
            width = (high - low) / count * (1 + 1e-7)  # so that the greatest value is inside
            if midpoint is None:
                return cls(low + width / 2, width, count)
        width = width or _round_width(high - low or abs(low) or 1.0, present.size)
        origin = midpoint or 0.0
        first, last = (math.floor((end - origin) / width + 0.5 + 1e-9) for end in (low, high))
        if last - first >= MOST_BINS:
            raise SasError(f"A histogram can have at most {MOST_BINS:,} bins. Make them wider.")
        return cls(origin + first * width, width, last - first + 1)

    @property
    def midpoints(self) -> np.ndarray:
        return self.first + self.width * np.arange(self.count)

    def totals(self, values: Values, weights: np.ndarray | None = None) -> np.ndarray:
        place = np.floor((np.asarray(values, float) - self.first) / self.width + 0.5 + 1e-9)
        inside = (place >= 0) & (place < self.count)
        kept = None if weights is None else weights[inside]
        return np.bincount(place[inside].astype(np.intp), kept, self.count).astype(float)

    def factor(self, scale: Scale, total: float) -> float:
        """What a density is multiplied by, to match bars on this scale."""
        whole = {"percent": 100, "count": total, "proportion": 1, "density": 1 / self.width}
        return whole[scale] * self.width


def _round_width(spread: float, count: int) -> float:
    rough = spread / max(1.0, (2 * count) ** (1 / 3))  # Terrell and Scott's rule
    rough = max(rough, _NARROWEST_BIN)
    power = 10.0 ** math.floor(math.log10(rough))
    return power * min(_NICE_WIDTHS, key=lambda nice: abs(math.log(nice * power / rough)))


def histogram_bars(
    values: Values, bins: Bins, scale: Scale = "percent", weights: np.ndarray | None = None
) -> Bars:
    totals = bins.totals(values, weights)
    total = totals.sum() or 1.0
    heights = totals / total / bins.width * bins.factor(scale, total)
    return Bars(bins.midpoints, heights, bins.width)


def normal_curve(mean: float, std: float, factor: float = 1.0, legend: str = "Normal") -> Line:
    if not std > 0:
        return Line((), ())
    z = np.linspace(-3.3, 3.3, _CURVE_POINTS)
    density = np.exp(-z * z / 2) / (std * math.sqrt(2 * math.pi))
    return Line(mean + std * z, factor * density, legend=legend)


def kernel_curve(
    values: Values,
    factor: float = 1.0,
    bandwidth: float | None = None,
    legend: str = "Kernel",
    shape: str = "normal",
) -> Line:
    """A kernel's estimate, from the values shared between the points of a fine grid."""
    present = finite(values)
    if present.size < 2 or present.min() == present.max():
        return Line((), ())
    weight_at, best_width = _KERNELS[shape]
    if bandwidth is None:
        spread = np.subtract(*np.percentile(present, [75, 25])) / 1.349 or np.inf
        bandwidth = best_width * min(present.std(ddof=1), spread) * present.size**-0.2
    grid = np.linspace(present.min() - 3 * bandwidth, present.max() + 3 * bandwidth, _KERNEL_GRID)
    step = grid[1] - grid[0]
    share, below = np.modf((present - grid[0]) / step)
    cells = below.astype(np.intp)
    mass = np.bincount(cells, 1 - share, grid.size) + np.bincount(cells + 1, share, grid.size)
    kernel = weight_at(np.arange(1 - grid.size, grid.size) * step / bandwidth)
    density = np.convolve(mass, kernel / kernel.sum(), "valid") / (present.size * step)
    return Line(grid, factor * density, legend=legend, style=Style(group=1, dash="dashed"))


def histogram(
    values: Values,
    label: str,
    normal: bool = False,
    kernel: bool = False,
    bins: Bins | None = None,
    scale: Scale = "percent",
) -> Panel:
    present = finite(values)
    bins = bins or Bins.covering(present)
    factor = bins.factor(scale, present.size)
    layers: list[Layer] = [histogram_bars(present, bins, scale)]
    if normal and present.size > 1:
        legend = "Normal" if kernel else ""
        layers.append(normal_curve(present.mean(), present.std(ddof=1), factor, legend))
    if kernel:
        layers.append(kernel_curve(present, factor))
    return Panel(layers, Axis(label), Axis(scale.capitalize(), low=0))


def normal_scores(count: int) -> np.ndarray:
    """The normal quantiles of (rank - 3/8) / (n + 1/4)."""
    return ndtri((np.arange(1, count + 1) - 0.375) / (count + 0.25))


def quantile_plot(values: Values, label: str) -> Panel:
    """Ordered values by normal quantile, with the line that their mean and deviation give."""
    ordered = np.sort(finite(values))
    layers: list[Layer] = [Points(normal_scores(ordered.size), ordered)]
    if ordered.size > 1:
        layers.insert(0, Slope(ordered.mean(), ordered.std(ddof=1)))
    return Panel(layers, Axis("Quantile"), Axis(label))


def box(
    values: Values,
    at: float = 0.0,
    skeletal: bool = False,
    label_of: Callable[[int], str] | None = None,
) -> Box | None:
    """Whiskers reach the last values within 1.5 box lengths, or the extremes if `skeletal`.

    `label_of` names an outlier, given its index in `values`. Without values there is no box.
    """
    array = np.asarray(values, dtype=np.float64)
    present = finite(array)
    if not present.size:
        return None
    q1, median, q3 = np.percentile(present, [25, 50, 75], method="averaged_inverted_cdf")
    reach = np.inf if skeletal else 1.5 * (q3 - q1)
    inside = present[(present >= q1 - reach) & (present <= q3 + reach)]
    low, high = inside.min(), inside.max()
    far = np.flatnonzero((array < low) | (array > high))
    labels = {index: label_of(row) for index, row in enumerate(far.tolist())} if label_of else {}
    return Box(at, low, q1, median, q3, high, present.mean(), present.size, array[far], labels)


def box_plot(
    samples: Sequence[Values], label: str, category: Axis | None = None, horizontal: bool = False
) -> Panel:
    """One box for each sample; `category` names them with its `categories`."""
    boxes = [summary for at, values in enumerate(samples) if (summary := box(values, at))]
    across = category or Axis(categories=[""] * len(samples), shown=False)
    axes = (Axis(label), across) if horizontal else (across, Axis(label))
    return Panel([Boxes(boxes, horizontal=horizontal)], *axes)
