"""Which of its graphs a selection gets."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from procreg.output.delivery import Delivery
from procreg.procs.model.plots.requests import PlotRequests
from procreg.procs.regression.glmselect.options import PLOT_SETTINGS
from procreg.procs.regression.glmselect.selection import EffectSelection
from procreg.procs.regression.glmselect.spellings import STATISTICS
from procreg.record import record
from procreg.syntax.options import Options

if TYPE_CHECKING:
    from procreg.output.plots.model import Plot
    from procreg.procs.regression.glmselect.graphs import SelectionGraphs

_BY_DEFAULT = ("coefficients", "criteria")
_ALWAYS = {"adjrsq", "aic", "aicc", "sbc"}


@record
class SelectionPlots:
    """Which graphs PLOTS= asks for. Their module is loaded only if one is drawn."""

    selection: EffectSelection
    output: Delivery

    def show_path(self) -> None:
        if self._settings("coefficients")["unpack"]:
            self._show("coefficients", "CoefficientPlot", lambda g: g.coefficients(alone=True))
            self._show("coefficients", "ChooseCriterionPlot", lambda g: g.choice())
        else:
            self._show("coefficients", "CoefficientPanel", lambda g: g.coefficients(alone=False))
        shown = (self.selection.statistics | _ALWAYS) - {"ase", "test"}
        names = [name for name in STATISTICS if name in shown]
        if self._settings("criteria")["unpack"]:
            for name in names:
                self._show("criteria", STATISTICS[name].plot, partial(_criteria, [name]))
        else:
            self._show("criteria", "CriterionPanel", partial(_criteria, names))
        self._show("aseplot", "ASEPlot", lambda graphs: graphs.errors())

    def show_candidates(self, step: int) -> None:
        self._show("candidates", "CandidatesPlot", lambda graphs: graphs.candidates(step))

    @cached_property
    def _requests(self) -> PlotRequests:
        return PlotRequests.of(self.selection.model.step.options)

    def _settings(self, request: str) -> Options:
        return Options(PLOT_SETTINGS, self._requests.settings(request))

    def _show(self, request: str, name: str, make: "Callable[[SelectionGraphs], Plot]") -> None:
        selects = self.selection.request.rules.method != "none"
        by_default = request in _BY_DEFAULT and selects and not self._requests.is_written
        if self._requests.wanted(self.output, name, request, by_default):
            from procreg.procs.regression.glmselect.graphs import SelectionGraphs

            plot = make(SelectionGraphs(self.selection, self._settings(request)))
            self.output.plot(replace(plot, name=name))


def may_draw(options: Options, output: Delivery) -> bool:
    """`options` are the PROC statement's."""
    requests = PlotRequests.of(options)
    if requests.is_written:
        return not requests.names("none")
    return output.wants_plot("CoefficientPanel") or output.wants_plot("CriterionPanel")


def _criteria(names: list[str], graphs: "SelectionGraphs") -> "Plot":
    return graphs.criteria(names)
