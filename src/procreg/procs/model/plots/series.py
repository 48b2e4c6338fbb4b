"""The diagnostics panel of a fit to rows in time order, as PROC AUTOREG and PROC MODEL draw it."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from procreg.data.dataset import Variable
from procreg.engine.arrays import Floats, over
from procreg.engine.time_series.residual_tests import ljung_box
from procreg.engine.time_series.yule_walker import autocovariances, partial_autocorrelations
from procreg.output.delivery import Delivery
from procreg.output.plots import distributions
from procreg.output.plots.model import Axis, Bars, Line, Needles, Panel, Plot, Points, Reference
from procreg.procs.model.plots.requests import PlotRequests
from procreg.record import record
from procreg.syntax.kinds import Requests
from procreg.syntax.options import Option, Options, OptionTable, flags

_MOST_LAGS = 25
_OBSERVATION, _LAG = Axis("Observation", integer=True), Axis("Lag", integer=True)
# Each request, with its ODS name and title, in the panel's order.
_GRAPHS = {
    "standardresidual": ("StandardResidualPlot", "Standardized Residuals"),
    "fitplot": ("FitPlot", "Predicted and Actual Values"),
    "cooksd": ("CooksD", "Cook's D"),
    "qq": ("QQPlot", "Q-Q Plot of Residuals"),
    "residualhistogram": ("ResidualHistogram", "Distribution of Residuals"),
    "whitenoise": ("WhiteNoiseLogProbPlot", "White Noise Probabilities"),
    "acf": ("ACFPlot", "Residual Autocorrelations"),
    "pacf": ("PACFPlot", "Residual Partial Autocorrelations"),
    "residual": ("ResidualPlot", "Residuals"),
}
_REQUESTS = OptionTable(
    *flags("all none fitplot cooksd qq acf pacf whitenoise residual|res"),
    *flags("standardresidual|studentresidual residualhistogram|reshistogram"),
    unsupported="iacf",
)
SERIES_PLOTS = Option(
    "plots",
    Requests(_REQUESTS),
    aliases=("plot",),
    bare=Options(_REQUESTS),
    arguments=OptionTable(*flags("only unpack|unpackpanel")),
)


@record
class SeriesView:
    """Of the rows that were used. `cookd` is None where the errors are not independent."""

    response: Variable
    numbers: Floats
    observed: Floats
    residual: Floats
    standardized: Floats
    cookd: Floats | None

    @cached_property
    def _covariances(self) -> Floats:
        n = len(self.residual)
        centred = self.residual - self.residual.mean()
        return autocovariances(centred, np.ones(n, bool), min(_MOST_LAGS, n - 1))

    def _correlogram(self, correlations: Floats, first: int, label: str) -> Panel:
        limit, lags = 2 / np.sqrt(len(self.residual)), np.arange(len(correlations)) + first
        layers = [Reference("y", [-limit, limit]), Bars(lags, correlations, 0.5)]
        return Panel(layers, _LAG, Axis(label, -1, 1))

    def _needles(self, values: Floats, limits: list[float], label: str) -> Panel:
        layers = [Reference("y", limits), Needles(self.numbers, values)]
        return Panel(layers, _OBSERVATION, Axis(label))

    def panel(self, request: str) -> Panel:
        match request:
            case "standardresidual":
                return self._needles(self.standardized, [-2, 2], "Standardized Residual")
            case "cooksd" if self.cookd is not None:
                return self._needles(self.cookd, [4 / len(self.cookd)], "Cook's D")
            case "fitplot":
                predicted = Line(self.numbers, self.observed - self.residual)
                layers = [Points(self.numbers, self.observed), predicted]
                return Panel(layers, _OBSERVATION, Axis(self.response.caption))
            case "qq":
                return distributions.quantile_plot(self.residual, "Residual")
            case "residualhistogram":
                return distributions.histogram(self.residual, "Residual", normal=True)
            case "whitenoise":
                tests = ljung_box(self.residual, len(self._covariances) - 1)
                heights = -np.log10(np.maximum([test.probability for test in tests], 1e-4))
                bars = Bars(np.arange(len(tests)) + 1, heights, 0.5)
                ticks = ["1", ".05", ".001"]
                axis = Axis("White Noise Prob", 0, 4, [0, -np.log10(0.05), 3], ticks)
                return Panel([Reference("y", [-np.log10(0.05), 2]), bars], _LAG, axis)
            case "acf":
                return self._correlogram(over(self._covariances, self._covariances[0]), 0, "ACF")
            case "pacf":
                return self._correlogram(partial_autocorrelations(self._covariances), 1, "PACF")
        return self._needles(self.residual, [0], "Residual")


def wanted_series_plots(output: Delivery, requests: PlotRequests) -> list[str]:
    """Their requests, with "panel" for the panel."""
    is_unpacked = "unpack" in requests.globals
    wanted = [
        request
        for request, (name, _) in _GRAPHS.items()
        if requests.wanted(output, name, request, is_unpacked and request != "residual")
    ]
    has_panel = not is_unpacked and requests.wanted(output, "DiagnosticsPanel", "all", True)
    return ["panel", *wanted] if has_panel else wanted


def show_series_plots(output: Delivery, wanted: Collection[str], view: SeriesView) -> None:
    possible = [request for request in _GRAPHS if request != "cooksd" or view.cookd is not None]
    subject = f"for {view.response.name}"
    if "panel" in wanted:
        panels = [view.panel(request) for request in possible if request != "residual"]
        output.plot(Plot("DiagnosticsPanel", f"Fit Diagnostics {subject}", panels, 3))
    for request in (request for request in possible if request in wanted):
        name, title = _GRAPHS[request]
        output.plot(Plot(name, f"{title} {subject}", [view.panel(request)]))
