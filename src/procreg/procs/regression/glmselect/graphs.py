"""PROC GLMSELECT's graphs: criteria, coefficients and errors by step, and a step's candidates."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from procreg.data.dataset import Dataset
from procreg.engine.arrays import over
from procreg.output.plots.model import Axis, Layer, Line, Panel, Plot, Points, Reference, Style
from procreg.procs.regression.glmselect.path_tables import best_candidates, moved_names
from procreg.procs.regression.glmselect.selection import EffectSelection
from procreg.procs.regression.glmselect.spellings import SPELLINGS, STATISTICS
from procreg.record import record
from procreg.syntax.options import Options

_MOST_NAMED_STEPS = 25
_MOST_NAMED_LINES = 12
_ROLES = {"ase": "Training", "validate": "Validation", "test": "Test"}
_STAR = Style(group=1, marker="*", size=13, filled=True)


@record
class SelectionGraphs:
    selection: EffectSelection
    settings: Options

    def criteria(self, names: Sequence[str]) -> Plot:
        axis = self._axis(named=len(names) == 1)
        panels = [replace(self._criterion(name), x=axis) for name in names]
        columns = {STATISTICS[name].column: self._values(name) for name in names}
        lead = "Fit Criteria" if len(names) > 1 else f"Progression of {panels[0].y.label}"
        return self._plot(lead, panels, columns, columns=1 + (len(names) > 1) + (len(names) > 6))

    def choice(self) -> Plot:
        return self.criteria([self._deciding])

    def coefficients(self, alone: bool) -> Plot:
        selection, steps = self.selection, self._steps
        values = self._standardized[steps]
        columns = np.flatnonzero(values.any(axis=0))
        labels = np.array(selection.column_names, object)[columns]
        largest = np.argsort(-np.abs(values[:, columns]).max(axis=0, initial=0), kind="stable")
        layers: list[Layer] = [Reference("y", [0.0]), *self._chosen]
        for rank, index in enumerate(largest.tolist()):
            named = rank < _MOST_NAMED_LINES
            style = Style(group=rank) if named else Style(color="silver", width=0.8)
            line = Line(
                self._places, values[:, columns[index]], legend=labels[index] if named else ""
            )
            layers.append(replace(line, style=style))
        panels = [Panel(layers, self._axis(), Axis("Standardized Coefficient"))]
        if not alone:
            below = self._criterion(self._deciding)
            layers = [replace(layer, legend="") for layer in below.layers]
            panels.append(replace(below, layers=layers, x=self._axis()))
        data = {
            "Step": np.repeat(steps.astype(float), len(columns)),
            "Parameter": np.tile(labels, len(steps)),
            "StandardizedEst": values[:, columns].ravel(),
        }
        plot = self._plot("Coefficient Progression", panels, {})
        heights = None if alone else (2.5, 1)
        return replace(plot, row_heights=heights, data=lambda: Dataset.from_columns(data))

    def errors(self) -> Plot:
        names = [name for name in _ROLES if name in self.selection.statistics | {"ase"}]
        lines = [
            Line(
                self._places, self._values(n), markers=True, legend=_ROLES[n], style=Style(group=i)
            )
            for i, n in enumerate(names)
        ]
        panel = Panel([*self._chosen, *lines], self._axis(), Axis("Average Squared Error"))
        columns = {STATISTICS[name].column: self._values(name) for name in names}
        return self._plot("Progression of Average Squared Errors by Role", [panel], columns)

    def candidates(self, step: int) -> Plot:
        title, names, values = best_candidates(self.selection, step, self.settings["show"])
        select = self.selection.request.rules.select
        column, label = SPELLINGS[select].column, SPELLINGS[select].detail
        if select == "sl" and self.settings["logp"]:
            column, label = "LogPValue", "Log p-Value"
        elif select == "sl":
            label, values = "p-Value", np.exp(values)
        layers = [
            Points(values, np.arange(len(names))),
            Points(values[:1], [0], style=_STAR, legend="Best Candidate"),
        ]
        panel = Panel(
            layers, Axis(label), Axis("Effect", categories=names, reverse=True, grid=True)
        )
        data = {"Effect": names, column: values}
        return Plot("", f"{title} at Step {step}", [panel], data=lambda: Dataset.from_columns(data))

    def _plot(self, lead: str, panels: list[Panel], data: dict, columns: int = 1) -> Plot:
        title = f"{lead} for {self.selection.model.response.name}"
        values = {"Step": self._steps.astype(float), **data}
        return Plot(
            "", title, panels, columns, share_x=True, data=lambda: Dataset.from_columns(values)
        )

    def _criterion(self, name: str) -> Panel:
        selection, values = self.selection, self._values(name)
        best = self._steps == selection.scores.best_step(name, selection.path)
        layers = [
            *self._chosen,
            Line(self._places, values, markers=len(values) <= 2 * _MOST_NAMED_STEPS),
            Points(self._places[best], values[best], style=_STAR, legend="Best Criterion Value"),
        ]
        return Panel(layers, y=Axis(SPELLINGS[name].detail))

    @property
    def _deciding(self) -> str:
        names = [name for name in self.selection.request.criteria if name in STATISTICS]
        return names[-1] if names else "sbc"

    @property
    def _chosen(self) -> list[Layer]:
        places = self._places[self._steps == self.selection.chosen]
        style = Style(color="gray", dash="dashed")
        return [Reference("x", places, style=style, legend="Selected Step")] * len(places)

    def _values(self, name: str) -> np.ndarray:
        return self.selection.values(name)[self._steps]

    @cached_property
    def _steps(self) -> np.ndarray:
        last = self.settings["endstep"]
        steps = np.arange(len(self.selection.path))
        return steps[self.settings["startstep"] : None if last is None else last + 1]

    @cached_property
    def _standardized(self) -> np.ndarray:
        scores = self.selection.scores
        spread = scores.problem.spread
        return scores.slopes(self.selection.path) * np.sqrt(over(spread[:-1], spread[-1], 0.0))

    @cached_property
    def _places(self) -> np.ndarray:
        if self.settings["stepaxis"] != "normb":
            return self._steps.astype(float)
        norms = np.abs(self._standardized).sum(axis=1)
        return over(norms, norms[-1], 0.0)[self._steps]

    def _axis(self, named: bool = True) -> Axis:
        kind = self.settings["stepaxis"]
        if kind == "normb":
            return Axis("Scaled L1 Norm of the Coefficients")
        if kind == "number" or not named or len(self._steps) > _MOST_NAMED_STEPS:
            return Axis("Step", integer=True)
        entered, removed = moved_names(self.selection)
        labels = [
            f"{step}{'+' if entered[step] else '-'}{entered[step]}{removed[step]}" if step else "0"
            for step in self._steps.tolist()
        ]
        return Axis("Effect Sequence", categories=[""] * self.settings["startstep"] + labels)
