"""Which ODS graphs a model gets. Imported only by a step that may draw."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

from procreg.data.dataset import Variable
from procreg.output.delivery import Delivery
from procreg.output.plots.model import Plot
from procreg.procs.model.plots import diagnostics, regressors
from procreg.procs.model.plots.requests import PlotRequests
from procreg.procs.model.plots.view import DEFAULT_STATISTICS, INSET_STATISTICS, FitView
from procreg.procs.reg.analysis import ResponseFit
from procreg.procs.reg.plots import selection
from procreg.record import record

_MOST_CHART_ROWS = 100
_HEAT_MAPS = ("ResidualPlot", "FitPlot")


@record
class Graph:
    name: str
    requested: bool  # by the program; otherwise it is drawn only where graphics are on
    make: Callable[[], Plot]


def _statistics(plots: PlotRequests, request: str) -> list[str]:
    names = plots.value(request, "stats")
    if names is None:
        return list(DEFAULT_STATISTICS)
    usual = DEFAULT_STATISTICS if "default" in names else ()
    return [n for n in INSET_STATISTICS if n in names or n in usual or "all" in names]


def _limits(plots: PlotRequests, request: str) -> list[str]:
    switches = plots.switches(request)
    return [name for name in regressors.BOTH_LIMITS if not switches & {"nolimits", f"no{name}"}]


def _wanted(output: Delivery, graphs: Iterable[Graph]) -> list[Graph]:
    return [graph for graph in graphs if output.wants_plot(graph.name, graph.requested)]


def _draw(
    output: Delivery, graphs: Sequence[Graph], outcome: ResponseFit, plots: PlotRequests
) -> None:
    for graph in graphs:
        plot = graph.make()
        if plots.globals["modellabel"]:
            plot = replace(plot, subtitle=f"Model: {outcome.model.label}")
        output.plot(plot)


def _criterion_graphs(outcome: ResponseFit, plots: PlotRequests) -> Iterator[Graph]:
    if not len(outcome.path.steps if outcome.path is not None else outcome.subsets or ()):
        return

    def graph(name: str, criteria: list[str], request: str) -> Graph:
        label = next((s for s in ("labelvars", "label") if plots.has(request, s)), "")
        return Graph(name, True, partial(selection.criterion_plot, outcome, criteria, label))

    unpacked = plots.allows("criteria") and plots.has("criteria", "unpack")
    if plots.allows("criteria") and not unpacked:
        yield graph("SelectionCriterionPanel", list(selection.CRITERIA), "criteria")
    for criterion, (name, _, _) in selection.CRITERIA.items():
        if plots.allows(criterion) or unpacked:
            yield graph(name, [criterion], criterion if plots.asks(criterion) else "criteria")


def fit_view(outcome: ResponseFit) -> FitView:
    frame, block = outcome.rows.held.chunk, outcome.rows.held.block
    ids = [(variable, frame[variable.name].to_numpy()) for variable in outcome.rows.data.ids]
    alpha = outcome.model.options["alpha"]
    return FitView(outcome.fit, block, outcome.response, alpha, ids, outcome.criteria)


class _FitGraphs:
    """The graphs of a final model. Listing them reads no rows."""

    def __init__(self, outcome: ResponseFit, shown: frozenset[str], plots: PlotRequests) -> None:
        self._outcome, self._shown, self._plots = outcome, shown, plots

    @cached_property
    def _view(self) -> FitView:
        return fit_view(self._outcome)

    def __iter__(self) -> Iterator[Graph]:
        rows = self._outcome.rows
        if rows.data.has_rows:
            most, most_heated = self._plots.globals["maxpoints"]
            for graph in (*self._diagnostics(), *self._influence(), *self._by_regressor()):
                if rows.sample.moments.n <= (most_heated if graph.name in _HEAT_MAPS else most):
                    yield graph
        yield from self._ridge()

    def _graph(
        self, name: str, request: str, make: Callable[..., Plot], *arguments: object
    ) -> Graph:
        return Graph(name, self._plots.asks(request), lambda: make(self._view, *arguments))

    def _pages(self, request: str, count: int) -> list[range]:
        size = 1 if self._plots.has(request, "unpack") else diagnostics.PER_PANEL
        return [range(start, min(start + size, count)) for start in range(0, count, size)]

    def _diagnostics(self) -> Iterator[Graph]:
        plots, panel = self._plots, "diagnostics"
        few = self._outcome.rows.sample.moments.n <= _MOST_CHART_ROWS
        if "r" in self._shown and few and plots.allows("all", by_default=True):
            yield self._graph("StudResCooksDChart", "all", diagnostics.student_chart)
        unpacked = plots.allows(panel, by_default=True) and plots.has(panel, "unpack")
        if plots.allows(panel, by_default=True) and not unpacked:
            arguments = _statistics(plots, panel), plots.has(panel, "label")
            yield self._graph("DiagnosticsPanel", panel, diagnostics.diagnostics_panel, *arguments)
        singles = diagnostics.PANEL_GRAPHS | {
            "residualboxplot": ("ResidualBoxPlot", diagnostics.box_plot)
        }
        for request, (name, make) in singles.items():
            if plots.allows(request) or (unpacked and request in diagnostics.PANEL_GRAPHS):
                source = request if plots.asks(request) else panel
                yield self._graph(name, source, make, plots.has(source, "label"))

    def _influence(self) -> Iterator[Graph]:
        plots = self._plots
        if plots.allows("dffits"):
            yield self._graph(
                "DFFITSPlot", "dffits", diagnostics.dffits, plots.has("dffits", "label")
            )
        if plots.allows("dfbetas"):
            names = [parameter.name for parameter in self._outcome.parameters]
            name = "DFBETASPlot" if plots.has("dfbetas", "unpack") else "DFBETASPanel"
            for page in self._pages("dfbetas", len(names)):
                arguments = names, page, plots.has("dfbetas", "label"), name
                yield self._graph(name, "dfbetas", diagnostics.dfbetas, *arguments)

    def _by_regressor(self) -> Iterator[Graph]:
        plots, outcome = self._plots, self._outcome
        if plots.allows("residuals", by_default=True):
            for page in self._pages("residuals", len(outcome.regressors)):
                yield Graph("ResidualPlot", plots.asks("residuals"), partial(self._residuals, page))
        if len(outcome.regressors) == 1 and plots.allows("fitplot", by_default=True):
            yield Graph("FitPlot", plots.asks("fitplot"), self._fit)
        if plots.names("predictions"):
            halves = ("PredictionPlot", "PredictionResidualPlot")
            for name in halves if plots.has("predictions", "unpack") else ("PredictionPanel",):
                yield Graph(name, True, partial(self._predictions, name))
        if plots.allows("partial", "partial" in self._shown) and (
            "partial" in self._shown or plots.names("partial")
        ):
            names = [v.name for v in outcome.model.parameters()]
            for page in self._pages("partial", len(names)):
                yield Graph("PartialPlot", True, partial(self._partial, names, page))

    def _regressor(self, variable: Variable) -> regressors.Regressor:
        return variable, self._outcome.rows.values(variable.name)[self._view.rows]

    def _residuals(self, page: range) -> Plot:
        shown = [self._regressor(self._outcome.regressors[j]) for j in page]
        return regressors.residual_plot(self._view, shown, self._plots.has("residuals", "smooth"))

    def _fit(self) -> Plot:
        arguments = _limits(self._plots, "fitplot"), _statistics(self._plots, "fitplot")
        return regressors.fit_plot(
            self._view, self._regressor(self._outcome.regressors[0]), *arguments
        )

    def _predictions(self, name: str) -> Plot:
        plots, dataset = self._plots, self._outcome.rows.data.dataset
        x = self._regressor(dataset.variable(plots.value("predictions", "x")))
        arguments = _limits(plots, "predictions"), plots.has("predictions", "smooth")
        return regressors.prediction_plots(self._view, x, *arguments)[name]

    @cached_property
    def _full_view(self) -> FitView:
        return replace(self._view, fit=self._outcome.full_fit, _computed={})

    def _partial(self, names: Sequence[str], page: range) -> Plot:
        return regressors.partial_plot(self._full_view, names, page)

    def _ridge(self) -> Iterator[Graph]:
        plots, outcome = self._plots, self._outcome
        if "ridge" in outcome.model.options and outcome.regressors and plots.allows("ridge", True):
            for name in (
                ("VIFPlot", "RidgePlot") if plots.has("ridge", "unpack") else ("RidgePanel",)
            ):
                yield Graph(name, plots.asks("ridge"), partial(selection.ridge_plot, outcome, name))


def draw_criteria(output: Delivery, outcome: ResponseFit, plots: PlotRequests) -> None:
    _draw(output, _wanted(output, _criterion_graphs(outcome, plots)), outcome, plots)


def fit_drawing(
    output: Delivery, outcome: ResponseFit, shown: frozenset[str], plots: PlotRequests
) -> Callable[[], None] | None:
    """What draws the final model's graphs, if any is wanted."""
    graphs = _wanted(output, _FitGraphs(outcome, shown, plots))
    return partial(_draw, output, graphs, outcome, plots) if graphs else None
