"""Draws each kind of layer on matplotlib axes."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import is_color_like, to_rgb
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import offset_copy

from procreg.output.plots import crowds, model
from procreg.output.plots.crowds import CROWD
from procreg.output.plots.labels import LabelRoom
from procreg.output.plots.model import Layer, Style, Values
from procreg.output.plots.scales import Scale
from procreg.record import record

# Okabe and Ito's colours, which stay apart under colour blindness. Markers vary with them.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#4d4d4d")
INK = "#24292f"
GUIDE = "#8c959f"
_MARKERS = "o^sDvP<X>"
_DASHES = ("solid", "dashed", "dashdot", "dotted")
_HEAT_CELLS = 14  # to the inch
_BLOCK = 16_384  # points counted at a time, which stay in the processor's cache


@record
class Canvas:
    axes: Axes
    x: Scale
    y: Scale
    marker_size: float
    font_size: float
    crowded: bool  # its layers hold too many points, together, to show one by one
    room: LabelRoom = field(default_factory=LabelRoom)

    def draw(self, layer: Layer) -> Artist | None:
        """Returns the layer's sample for a legend."""
        return _PAINTERS[type(layer)](self, layer)

    def line(self, x: Any, y: Any, turned: bool = False, **look: Any) -> Line2D:
        line = Line2D(*((y, x) if turned else (x, y)), **look)
        self.axes.add_artist(line)
        return line

    def strokes(self, at: Any, start: Any, end: Any, turned: bool, **look: Any) -> Line2D:
        """Upright strokes, or level ones if `turned`, as one line with breaks."""
        at, start, end = np.broadcast_arrays(at, start, end)
        gaps = np.full(at.shape, np.nan)
        x, y = (np.column_stack(ends).ravel() for ends in ([at, at, gaps], [start, end, gaps]))
        return self.line(x, y, turned, solid_capstyle="butt", **look)

    def shapes(self, corners: Any, turned: bool, **look: Any) -> Patch:
        corners = np.asarray(corners, dtype=np.float64)
        shapes = PolyCollection(list(corners[..., ::-1] if turned else corners), **look)
        self.axes.add_collection(shapes, autolim=False)
        return Patch(**look)

    def labels(
        self, labels: Mapping[int, str], x: Values, y: Values, place: str, color: str = INK
    ) -> None:
        """`place` is "beside", "above", "after" or "on" each point."""
        if not labels:
            return
        rows, texts = np.fromiter(labels, np.intp), list(labels.values())
        xs, ys = np.asarray(x)[rows], np.asarray(y)[rows]
        across, up = self.x.fraction(xs), self.y.fraction(ys)
        size = self.font_size - 1
        width, height = np.multiply(self.axes.bbox.size, 72 / self.axes.figure.dpi)
        for index in crowds.legible(labels, across, up):
            side = _LABEL_PLACES.get(place) or self.room.beside(
                across[index] * width, up[index] * height, texts[index], size, (width, height)
            )
            moved = offset_copy(self.axes.transData, self.axes.figure, side[0], side[1], "points")  # type: ignore[arg-type]
            look: dict[str, Any] = {"ha": side[2], "va": side[3], "size": size, "color": color}
            self.axes.text(xs[index], ys[index], texts[index], transform=moved, **look)

    def markers(self, style: Style) -> dict[str, Any]:
        color = color_of(style)
        face = {None: (*to_rgb(color), 0.35), True: color, False: "none"}[style.filled]
        return {
            "marker": style.marker or _MARKERS[style.group % len(_MARKERS)],
            "markersize": style.size or self.marker_size,
            "markeredgecolor": color,
            "markeredgewidth": 0.8,
            "markerfacecolor": face,
        }


_LABEL_PLACES = {
    "above": (0, 2, "center", "bottom"),
    "after": (3, 0, "left", "center"),
    "on": (0, 0, "center", "center"),
}


def color_of(style: Style, default: str | None = None) -> str:
    if style.color and is_color_like(style.color):
        return style.color
    return default or PALETTE[style.group % len(PALETTE)]


def _stroke(style: Style, width: float, color: str | None = None) -> dict[str, Any]:
    return {
        "color": color_of(style, color),
        "linewidth": style.width or width,
        "linestyle": style.dash or _DASHES[style.group // len(PALETTE) % len(_DASHES)],
        "alpha": style.opacity,
    }


def _fill(style: Style, strength: float) -> dict[str, Any]:
    color = color_of(style)
    opacity = strength if style.opacity is None else style.opacity
    face = "none" if style.filled is False else (*to_rgb(color), opacity)
    return {"facecolor": face, "edgecolor": color, "linewidth": 0.8}


def _arrays(*values: Any) -> Sequence[np.ndarray]:
    return np.broadcast_arrays(*(np.asarray(each, dtype=np.float64) for each in values))


def _points(canvas: Canvas, layer: model.Points) -> Artist:
    x, y = _arrays(layer.x, layer.y)
    look: dict[str, Any] = canvas.markers(layer.style) | {
        "linestyle": "none",
        "alpha": layer.style.opacity,
    }
    color = color_of(layer.style)
    if not layer.shown:
        canvas.labels(layer.labels, x, y, "on", color)
        return Patch(color=color)
    canvas.labels(layer.labels, x, y, "beside")
    if len(x) > CROWD and crowds.rises(x) and crowds.rises(y):
        rows = crowds.distinct(canvas.x.fraction(x), canvas.y.fraction(y))
        return canvas.line(x[rows], y[rows], **look)
    if canvas.crowded and len(x) > CROWD // 10:
        _heat_map(canvas, x, y, color)
        return Patch(color=color)
    # A marker on the frame is drawn whole, unless an axis's ends cut some of the points off.
    places = np.abs([canvas.x.fraction(x) - 0.5, canvas.y.fraction(y) - 0.5])
    is_cut = bool((places > 0.5 + 1e-9).any())
    if layer.sizes is None or not len(x):
        return canvas.line(x, y, clip_on=is_cut, **look)
    sizes = np.nan_to_num(np.abs(layer.sizes))
    areas = 20 + 600 * sizes / (sizes.max() or 1)
    canvas.axes.scatter(x, y, areas, clip_on=is_cut, **_fill(layer.style, 0.35))
    return Line2D([], [], **look)


def _heat_map(canvas: Canvas, x: np.ndarray, y: np.ndarray, color: str) -> None:
    """Darker cells hold more points, on a log scale, so that a lone outlier still shows."""
    axes = canvas.axes
    columns, rows = (max(30, int(side / axes.figure.dpi * _HEAT_CELLS)) for side in axes.bbox.size)
    counts = np.zeros((rows, columns))
    for start in range(0, len(x), _BLOCK):
        block = slice(start, start + _BLOCK)
        across, up = canvas.x.fraction(x[block]), canvas.y.fraction(y[block])
        counts += crowds.counts(across, up, columns, rows)
    depth = np.log(counts.clip(1)) / np.log(max(counts.max(), 2))
    pixels = np.empty((*counts.shape, 4))
    pixels[..., :3] = np.multiply.outer(1 - 0.45 * depth**2, to_rgb(color))
    pixels[..., 3] = np.where(counts > 0, 0.25 + 0.75 * depth, 0.0)
    image = AxesImage(axes, interpolation="nearest", origin="lower", transform=axes.transAxes)
    image.set_data((255 * pixels).astype(np.uint8))
    image.set_extent((0, 1, 0, 1))
    axes.add_image(image).set_zorder(2)


def _line(canvas: Canvas, layer: model.Line) -> Artist:
    x, y = _arrays(layer.x, layer.y)
    over_heat = canvas.crowded and not layer.style.group
    look = _stroke(layer.style, 1.6, PALETTE[4] if over_heat else None)
    if len(x) > CROWD:
        x, y = crowds.outline(x, y, canvas.x.fraction(x))
    elif layer.markers:
        look |= canvas.markers(layer.style)
    return canvas.line(x, y, drawstyle=f"steps-{layer.step}" if layer.step else "default", **look)


def _needles(canvas: Canvas, layer: model.Needles) -> Artist:
    x, y = _arrays(layer.x, layer.y)
    canvas.labels(layer.labels, x, y, "beside")
    look = _stroke(layer.style, 0.9)
    if len(x) > CROWD:
        at, least, most = crowds.envelope(x, canvas.x.fraction(x), y, y)
        ends = np.minimum(least, layer.base), np.maximum(most, layer.base)
        return canvas.strokes(at, *ends, False, **look)
    if layer.markers and len(x) <= 200:
        canvas.line(x, y, linestyle="none", **canvas.markers(layer.style))
    return canvas.strokes(x, layer.base, y, False, **look)


def _arrows(canvas: Canvas, layer: model.Arrows) -> Artist:
    x0, y0, x, y = _arrays(layer.x_origin, layer.y_origin, layer.x, layer.y)
    canvas.labels(layer.labels, x, y, "beside")
    look, head = _stroke(layer.style, 1.0), 5 if layer.heads else 0
    shape: dict[str, Any] = {
        "headwidth": head or 1,
        "headlength": head,
        "headaxislength": 0.9 * head,
        "width": 0.003,
    }
    canvas.axes.quiver(
        x0, y0, x - x0, y - y0, angles="xy", scale_units="xy", scale=1, color=look["color"], **shape
    )
    return Line2D([], [], **look)


def _limits(canvas: Canvas, layer: model.Band | model.ErrorBars) -> Sequence[np.ndarray]:
    at, lower, upper = _arrays(layer.at, layer.lower, layer.upper)
    if len(at) <= CROWD:
        return at, lower, upper
    along = canvas.y if layer.horizontal else canvas.x
    return crowds.envelope(at, along.fraction(at), lower, upper)


def _band(canvas: Canvas, layer: model.Band) -> Artist:
    at, lower, upper = _limits(canvas, layer)
    if not layer.filled:
        look = _stroke(layer.style, 1.0) | {"linestyle": layer.style.dash or "dashed"}
        path = np.r_[at, np.nan, at], np.r_[lower, np.nan, upper]
        return canvas.line(*path, layer.horizontal, **look)
    is_complete = np.isfinite(at + lower + upper)
    rim = np.r_[np.c_[at, lower][is_complete], np.c_[at, upper][is_complete][::-1]]
    return canvas.shapes([rim], layer.horizontal, **_fill(layer.style, 0.2) | {"linewidth": 0})


def _error_bars(canvas: Canvas, layer: model.ErrorBars) -> Artist:
    look = _stroke(layer.style, 1.0)
    look.update(marker="|" if layer.horizontal else "_", markersize=7)
    at, lower, upper = _limits(canvas, layer)
    return canvas.strokes(at, lower, upper, layer.horizontal, **look)


def _bars(canvas: Canvas, layer: model.Bars) -> Artist:
    at, heights, width, base = _arrays(layer.at, layer.heights, layer.width, layer.base)
    left, right, top = at - width / 2, at + width / 2, base + heights
    corners = np.array([[left, base], [left, top], [right, top], [right, base]]).transpose(2, 0, 1)
    if layer.horizontal:
        canvas.labels(layer.labels, top, at, "after")
    else:
        canvas.labels(layer.labels, at, top, "above")
    look = _fill(layer.style, 0.35) | {"linewidth": 0.8 if len(at) < 50 else 0.2}
    return canvas.shapes(corners[np.isfinite(top) & (heights != 0)], layer.horizontal, **look)


def _boxes(canvas: Canvas, layer: model.Boxes) -> Artist | None:
    if not layer.boxes:
        return None
    fields = [(b.at, b.low, b.q1, b.median, b.q3, b.high, b.mean, b.count) for b in layer.boxes]
    at, low, q1, median, q3, high, mean, count = np.array(fields).T
    turned, half, look = layer.horizontal, layer.width / 2, _stroke(layer.style, 1.0)
    waist = half / 2 if layer.notched else half
    notch = 1.58 * (q3 - q1) / np.sqrt(count) if layer.notched else 0.0
    side = [(half, q1), (half, median - notch), (waist, median), (half, median + notch), (half, q3)]
    rim = [(at + out, y) for out, y in side] + [(at - out, y) for out, y in reversed(side)]
    sample = canvas.shapes(np.array(rim).transpose(2, 0, 1), turned, **_fill(layer.style, 0.25))
    canvas.strokes(np.r_[at, at], np.r_[low, q3], np.r_[q1, high], turned, **look)
    both = np.r_[at, at]
    canvas.strokes(np.r_[low, high], both - half / 2, both + half / 2, not turned, **look)
    canvas.strokes(median, at - waist, at + waist, not turned, **look | {"linewidth": 1.8})
    marks = canvas.markers(layer.style) | {"linestyle": "none", "marker": "o"}
    if layer.means:
        canvas.line(at, mean, turned, **marks | {"marker": "D", "markerfacecolor": "white"})
    for box in layer.boxes:
        _outliers(canvas, box, turned, marks)
    return sample


def _outliers(canvas: Canvas, box: model.Box, turned: bool, marks: dict[str, Any]) -> None:
    values, at = _arrays(box.outliers, box.at)
    canvas.labels(box.labels, *((values, at) if turned else (at, values)), "beside")
    if len(values):
        place = np.round((canvas.x if turned else canvas.y).fraction(values), 3)
        rows = np.unique(place, return_index=True)[1]
        canvas.line(at[rows], values[rows], turned, **marks)


def _reference(canvas: Canvas, layer: model.Reference) -> Artist:
    axes, level = canvas.axes, layer.axis == "y"
    across = axes.get_yaxis_transform() if level else axes.get_xaxis_transform()
    values = np.asarray(layer.values, dtype=np.float64)
    places = (canvas.y if level else canvas.x).fraction(values)
    for value, place, text in zip(values, places, layer.labels, strict=False):
        if 0 <= place <= 1:
            x, y, va = (0.99, value, "bottom") if level else (value, 0.99, "top")
            look: dict[str, Any] = {"ha": "right", "va": va, "size": canvas.font_size - 1}
            axes.text(x, y, text, transform=across, rotation=0 if level else 90, **look)
    look = _stroke(layer.style, 0.9, GUIDE)
    return canvas.strokes(values, 0, 1, level, transform=across, zorder=1.5, **look)


def _slope(canvas: Canvas, layer: model.Slope) -> Artist:
    x = (np.geomspace if canvas.x.axis.log else np.linspace)(canvas.x.low, canvas.x.high, 101)
    plain = GUIDE if not (layer.style.group or layer.legend) else None
    return canvas.line(x, layer.intercept + layer.slope * x, **_stroke(layer.style, 1.1, plain))


_PAINTERS: dict[type, Any] = {
    model.Points: _points,
    model.Line: _line,
    model.Needles: _needles,
    model.Arrows: _arrows,
    model.Band: _band,
    model.ErrorBars: _error_bars,
    model.Bars: _bars,
    model.Boxes: _boxes,
    model.Reference: _reference,
    model.Slope: _slope,
}
