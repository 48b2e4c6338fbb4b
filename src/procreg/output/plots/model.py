"""Plots as data: a plot is a grid of panels, and a panel is a stack of layers on two axes.

Pass every row, with NaN for what is missing: drawing leaves those out, turns crowds of points into
heat maps and thins long lines. On an axis of categories, the positions are 0, 1, 2 and so on.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from procreg.data.dataset import Dataset
from procreg.record import record

Values = np.ndarray | Sequence[float]
Dash = Literal["solid", "dashed", "dotted", "dashdot"]
Corner = Literal["auto", "upper left", "upper right", "lower left", "lower right"]


@record
class Style:
    """`group` picks a colour from the palette; the other fields override the layer's own look."""

    group: int = 0
    color: str | None = None  # a CSS name or #rrggbb
    marker: str | None = None  # as matplotlib spells it: "o", "s", "^", "*", "+"
    filled: bool | None = None
    dash: Dash | None = None
    size: float | None = None  # of markers, in points
    width: float | None = None  # of lines, in points
    opacity: float | None = None


@record(kw_only=True)
class Layer:
    legend: str = ""  # its entry in the legend; layers with the same text share one
    style: Style = Style()
    second_x: bool = False  # on the panel's `x2` axis
    second_y: bool = False


@record
class Points(Layer):
    x: Values
    y: Values
    labels: Mapping[int, str] = field(default_factory=dict)  # text beside the points at these rows
    sizes: Values | None = None  # areas, on any scale, for bubbles
    shown: bool = True  # if not, each label stands in place of its marker


@record
class Line(Layer):
    """Joins the points in the order given; NaN breaks it. `step="post"` holds y to the next x."""

    x: Values
    y: Values
    step: Literal["pre", "mid", "post"] | None = None
    markers: bool = False


@record
class Needles(Layer):
    x: Values
    y: Values
    base: float = 0.0
    labels: Mapping[int, str] = field(default_factory=dict)
    markers: bool = True


@record
class Arrows(Layer):
    x_origin: Values
    y_origin: Values
    x: Values
    y: Values
    labels: Mapping[int, str] = field(default_factory=dict)
    heads: bool = True


@record
class Band(Layer):
    """The area between two curves, or only their dashed outlines if not `filled`."""

    at: Values
    lower: Values
    upper: Values
    filled: bool = True
    horizontal: bool = False  # `at` is then y


@record
class ErrorBars(Layer):
    at: Values
    lower: Values
    upper: Values
    horizontal: bool = False


@record
class Bars(Layer):
    """Bars centred on `at`. A histogram is bars whose `width` is that of its bins."""

    at: Values
    heights: Values
    width: float | Values = 0.8
    base: float | Values = 0.0
    horizontal: bool = False
    labels: Mapping[int, str] = field(default_factory=dict)


@record
class Box:
    at: float
    low: float  # the end of a whisker
    q1: float
    median: float
    q3: float
    high: float
    mean: float
    count: int
    outliers: Values = ()
    labels: Mapping[int, str] = field(default_factory=dict)  # by index into `outliers`


@record
class Boxes(Layer):
    boxes: Sequence[Box]
    width: float = 0.5
    horizontal: bool = False
    means: bool = True
    notched: bool = False


@record
class Reference(Layer):
    """Lines across the panel at these values of an axis: "y" gives level lines."""

    axis: Literal["x", "y"]
    values: Values
    labels: Sequence[str] = ()


@record
class Slope(Layer):
    """An endless line. It does not widen the axes."""

    intercept: float
    slope: float


@record
class Axis:
    label: str = ""
    low: float | None = None
    high: float | None = None
    ticks: Values | None = None
    tick_labels: Sequence[str] | None = None  # of `ticks`
    categories: Sequence[str] | None = None
    format: Callable[[float], str] | None = None  # a tick's text
    log: float | None = None  # the base
    integer: bool = False
    grid: bool = False
    reverse: bool = False
    shown: bool = True  # its ticks
    covers: Values = ()  # values that it makes room for, beside those of its panel


@record
class Inset:
    """A small table of names and values. A row with an empty value is a line of text."""

    rows: Sequence[tuple[str, str]]
    title: str = ""
    corner: Corner | Literal["outside"] = "auto"  # "outside": to the right of a single panel


@record
class Pie:
    sizes: Values
    labels: Sequence[str]
    has_hole: bool = False


@record
class Surface:
    x: np.ndarray
    y: np.ndarray
    z: np.ndarray  # a row for each y
    style: Style = Style()


@record
class SpacePoints:
    x: Values
    y: Values
    z: Values
    needles: bool = True
    style: Style = Style()


@record
class Space:
    """Layers on three axes, seen from these angles in degrees."""

    layers: Sequence[Surface | SpacePoints]
    axes: Sequence[Axis]
    elevation: float
    azimuth: float


@record
class Panel:
    """A panel without layers shows only its insets, or else its `text`, and no axes."""

    layers: Sequence[Layer] = ()
    x: Axis = Axis()
    y: Axis = Axis()
    title: str = ""
    insets: Sequence[Inset] = ()
    text: str = ""
    x2: Axis = Axis()
    y2: Axis = Axis()
    same_scale: bool = False  # both axes take one range, as for a 45-degree line
    parts: Sequence["Panel"] = ()  # side by side in this cell, on one y axis: a residual-fit plot
    subject: Pie | Space | None = None  # drawn in place of layers on x and y


@record
class Plot:
    """`name` is the ODS name. `panels` fill the grid row by row; None leaves a cell empty.

    With `share_x`, the panels of a column take one x axis, labelled at the foot; with `share_y`,
    those of a row take one y axis. A scatter matrix has both.
    """

    name: str
    title: str
    panels: Sequence[Panel | None]
    columns: int = 1
    share_x: bool = False
    share_y: bool = False
    row_heights: Sequence[float] | None = None  # relative
    subtitle: str = ""
    footnote: str = ""
    legend: bool = True  # under the panels, if any layer has an entry
    legend_title: str = ""
    description: str = ""  # the text alternative; by default made from titles and axes
    width: float | None = None  # in inches, if the program has set it
    height: float | None = None
    # Its title, subtitle and footnote from before the program's titles were put in them.
    own_titles: tuple[str, str, str] | None = None
    # What ODS OUTPUT gets. By default: the values of every layer, one under another.
    data: Callable[[], Dataset] | None = field(default=None, repr=False)
    # Its image, once it is drawn: several reports may show it.
    images: dict[str, bytes] = field(default_factory=dict, init=False, repr=False, compare=False)

    def cells(self) -> list[Panel]:
        """Every panel, with the parts of a divided one in its place."""
        return [part for panel in self.panels if panel for part in panel.parts or [panel]]

    @cached_property
    def untitled(self) -> "Plot | None":
        """Without the program's titles, footnotes and BY line; None if it never had them."""
        if not self.own_titles:
            return None
        title, subtitle, footnote = self.own_titles
        return replace(self, title=title, subtitle=subtitle, footnote=footnote, own_titles=None)

    def dataset(self) -> Dataset:
        return self.data() if self.data else _layer_values(self.cells())

    @property
    def alternative(self) -> str:
        if self.description:
            return self.description
        shown = dict.fromkeys(_summary(panel) for panel in self.cells() if panel.layers)
        return ". ".join(filter(None, [self.title, "; ".join(shown)])) or self.name


_KINDS = {Points: "scatter plot", Line: "line plot", Needles: "needle plot", Band: "band"}
_KINDS |= {Bars: "bar chart", Boxes: "box plot", ErrorBars: "intervals"}


def _summary(panel: Panel) -> str:
    kinds = {type(layer) for layer in panel.layers}
    kind = next((_KINDS[k] for k in (Points, Bars, Boxes, *_KINDS) if k in kinds), "plot")
    axes = " by ".join(filter(None, [panel.y.label, panel.x.label]))
    return f"{kind} of {axes}" if axes else kind


def _layer_values(panels: Sequence[Panel]) -> Dataset:
    parts = [
        {"Panel": float(number), "Layer": type(layer).__name__, "Group": layer.legend, **values}
        for number, panel in enumerate(panels, 1)
        for layer in panel.layers
        if (values := _values(layer))
    ]
    sizes = [max(np.size(value) for value in part.values()) for part in parts]
    names = dict.fromkeys(name for part in parts for name in part)

    def column(name: str) -> np.ndarray:
        pairs = zip(parts, sizes, strict=True)
        return np.concatenate([np.broadcast_to(p.get(name, np.nan), size) for p, size in pairs])

    return Dataset.from_columns({name: column(name) for name in names} or {"X": np.empty(0)})


def _values(layer: Layer) -> dict[str, Any]:
    match layer:
        case Points() | Line() | Needles() | Arrows() if len(layer.x):
            return {"X": layer.x, "Y": layer.y}
        case Band() | ErrorBars() if len(layer.at):
            return {"X": layer.at, "Lower": layer.lower, "Upper": layer.upper}
        case Bars() if len(layer.at):
            return {"X": layer.at, "Y": layer.heights}
        case Boxes() if layer.boxes:
            fields = {"X": "at", "Y": "mean", "Lower": "low", "Upper": "high"}
            fields |= {"Q1": "q1", "Median": "median", "Q3": "q3"}
            return {name: [getattr(b, key) for b in layer.boxes] for name, key in fields.items()}
    return {}
