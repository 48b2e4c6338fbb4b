"""One SGPLOT picture while its statements add layers: axes, colours and legend."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from procreg.errors import SasError
from procreg.output.plots.distributions import Bins, Scale
from procreg.output.plots.model import Axis, Layer, Style
from procreg.procs.base import Step
from procreg.procs.graphics.shared.looks import restyled
from procreg.procs.graphics.shared.rows import GroupRows, PlotRows
from procreg.procs.graphics.shared.rulers import Ruler
from procreg.procs.graphics.shared.sg_statements import AXIS_OPTIONS, KEYLEGEND
from procreg.record import record
from procreg.syntax.options import Options, Setting
from procreg.syntax.statements import Statement
from procreg.syntax.variables import Name

CATEGORY_AXES = {"vbar": "x", "vline": "x", "vbox": "x"}
CATEGORY_AXES |= {"hbar": "y", "hline": "y", "hbox": "y", "dot": "y"}
CATEGORY_AXES |= {"vbarparm": "x", "hbarparm": "y"}
_ORDERS = {"data": "data", "formatted": "formatted", "unformatted": "internal"}


@record
class GroupSeries:
    """One group's share of a plot statement."""

    rows: np.ndarray | slice
    style: Style
    legend: str


class Scene:
    def __init__(self, step: Step, rows: PlotRows) -> None:
        self.step = step
        self.rows = rows
        self.all_rows = rows  # of every panel, where the picture has several
        self.layers: list[Layer] = []
        self.legend_title = ""
        self.histogram: tuple[Bins, Scale] | None = None  # the first, which densities match
        self._options = {name: _axis_options(step, name) for name in ("x", "y", "x2", "y2")}
        self.rulers = {name: self._ruler(name) for name in self._options}
        self._colors: dict[str, int] = {}
        self._turns: Counter[str] = Counter()

    def part(self, frame: pd.DataFrame) -> "Scene":
        """A scene of some of the rows, with the categories and colours of this one."""
        part = Scene(self.step, replace(self.rows, frame=frame))
        part.all_rows, part._colors = self.rows, self._colors
        for name, ruler in part.rulers.items():
            ruler.categories = dict(self.rulers[name].categories)
        return part

    def color(self, group: str) -> int:
        return self._colors.setdefault(group, len(self._colors))

    def _ruler(self, name: str) -> Ruler:
        options = self._options[name]
        discrete = options["type"] == "discrete" or any(
            _axis_name(statement, CATEGORY_AXES[statement.name]) == name
            for statement in self.step.named(*CATEGORY_AXES)
        )
        return Ruler(self.rows, options["values"], discrete, _ORDERS.get(options["discreteorder"]))

    def ruler(self, statement: Statement, direction: str) -> Ruler:
        return self.rulers[_axis_name(statement, direction)]

    def series(
        self, statement: Statement, rows: PlotRows, legend: str, looks: str, order: str = "data"
    ) -> Iterator[GroupSeries]:
        """`looks` names the option that styles it; `legend` is its entry if it has no groups."""
        options = statement.options
        group = options["group"]
        look_options = if_given(options, looks)
        faded = Style(opacity=1 - options["transparency"]) if options["transparency"] else None
        if group:
            self.legend_title = self.legend_title or rows.label(group)
        else:
            kind = "line" if looks == "lineattrs" else statement.name
            turn = self._turns[kind]
            self._turns[kind] += 1
            legend = self._plain_legend(statement, legend)
        for part in _parts(rows, options, order):
            color = self.color(part.text) if group else turn
            style = restyled(Style(color), faded, look_options)
            yield GroupSeries(part.rows, style, part.text if group else legend)

    def _plain_legend(self, statement: Statement, default: str) -> str:
        options = statement.options
        plots = [s for s in self.step.statements if "group" in s.options.table.options]
        plots = [plot for plot in plots if plot.name != "refline"]
        label = if_given(options, "curvelabel")
        if isinstance(label, str):
            return label
        wanted = len(plots) > 1 or label or self.step.all(KEYLEGEND)
        wanted = wanted or "clm" in options or "cli" in options
        return (options["legendlabel"] or default) if wanted else ""

    def add(self, statement: Statement, *layers: Layer) -> None:
        options = statement.options
        named = [name for legend in self.step.all(KEYLEGEND) for name in legend.body]
        excluded = [text for s in self.step.all(KEYLEGEND) for text in s.options["exclude"]]
        for layer in layers:
            hidden = (named and options["name"] not in named) or layer.legend in excluded
            second_x, second_y = (_axis_name(statement, d) != d for d in "xy")
            legend = "" if hidden else layer.legend
            self.layers.append(replace(layer, second_x=second_x, second_y=second_y, legend=legend))

    def axis(self, name: str) -> Axis:
        options, ruler = self._options[name], self.rulers[name]
        axis = ruler.axis()
        if options["valueshint"]:
            axis = replace(axis, low=None, high=None)
        if not (ruler.discrete or (options["values"] and not options["valueshint"])):
            ends = {e: ruler.position(options[o]) for e, o in _ENDS.items() if o in options}
            axis = replace(axis, **ends)  # type: ignore[arg-type]
        if texts := options["valuesdisplay"]:
            rest = axis.categories and [*texts, *axis.categories[len(texts) :]]
            axis = replace(axis, tick_labels=texts, categories=rest)
        if options["valuesformat"]:
            axis = replace(axis, format=self.rows.context.formats.get(options["valuesformat"]))
        if options["type"] == "log" and not ruler.discrete:
            axis = replace(axis, log={"10": 10, "2": 2, "e": math.e}[options["logbase"]])
        hidden = set(options["display"])
        label = axis.label if options["label"] is None else options["label"]
        downward = name[0] == "y" and any(CATEGORY_AXES[s.name] == "y" for s in self._charts())
        return replace(
            axis,
            label="" if hidden & {"none", "nolabel"} else label,
            shown=not hidden & {"none", "novalues"},
            grid=options["grid"],
            integer=options["integer"],
            reverse=options["reverse"] != (downward and ruler.discrete),
        )

    def _charts(self) -> list[Statement]:
        return self.step.named(*CATEGORY_AXES)


_ENDS = {"low": "min", "high": "max"}


def if_given(options: Options, name: str) -> Any:
    """For an option that not every statement has."""
    return next((options[name] for option_name in options if option_name == name), None)


def required(statement: Statement, *names: str) -> list[Any]:
    for name in names:
        if name not in statement.body:
            text = f"The {statement.name.upper()} statement needs {name.upper()}=."
            raise SasError(text, statement.position)
    return [statement.body[name] for name in names]


def data_labels(statement: Statement, rows: PlotRows, default: Name) -> np.ndarray | None:
    chosen = statement.options["datalabel"]
    return rows.texts(default if chosen is True else chosen) if chosen else None


def _parts(rows: PlotRows, options: Options, default: str) -> list[GroupRows]:
    order = options["grouporder"] or default
    by = "data" if order.endswith("data") else "internal"
    parts = rows.parts(options["group"], by, not options["nomissinggroup"])
    return parts[::-1] if order in ("descending", "reversedata") else parts


def _axis_name(statement: Statement, direction: str) -> str:
    options = statement.options
    second = options[f"{direction}2axis"] or (
        "axis" in options and options["axis"] == f"{direction}2"
    )
    return f"{direction}2" if second else direction


def _axis_options(step: Step, name: str) -> Options:
    settings: list[Setting] = []
    for statement in step.named(f"{name}axis"):
        settings += statement.options.settings
    return Options(AXIS_OPTIONS, settings)
