"""The plots of PROC TTEST."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from procreg.engine.arrays import Floats
from procreg.output.delivery import Delivery
from procreg.output.plots import distributions
from procreg.output.plots.model import (
    Axis,
    Band,
    ErrorBars,
    Layer,
    Line,
    Panel,
    Plot,
    Points,
    Reference,
    Slope,
    Style,
)
from procreg.procs.descriptive.ttest.analysis import Target, TTestAnalysis
from procreg.procs.descriptive.ttest.options import null_value
from procreg.procs.descriptive.ttest.tables import Row, centre_scale, rows_of
from procreg.procs.model.plots.requests import PlotRequests
from procreg.procs.shared.columns import level_text
from procreg.syntax.options import Options

_NAMES = {
    "summary": "SummaryPanel",
    "histogram": "Histogram",
    "box": "BoxPlot",
    "interval": "Interval",
    "profiles": "ProfilesPlot",
    "agreement": "AgreementPlot",
    "qq": "QQPlot",
}
_MOST_PROFILES = 1000
_MOST_REPEATED = 5_000_000
_MEAN = Style(group=1, width=3, marker="D", filled=True, size=8)


def wanted_plots(target: Target, options: Options, output: Delivery) -> dict[str, str]:
    """The ODS name of each request that something would take."""
    requests, defaults = PlotRequests.of(options), ("summary", "qq", "profiles", "agreement")
    chosen = {request for request in _NAMES if requests.allows(request, request in defaults)}
    if "summary" in chosen and requests.has("summary", "unpack"):
        chosen = chosen - {"summary"} | {"histogram", "box"}
    if not target.is_pair:
        chosen -= {"profiles", "agreement"}
    return {
        request: name
        for request, name in _NAMES.items()
        if request in chosen and output.wants_plot(name, "plots" in options)
    }


def deliver(analysis: TTestAnalysis, options: Options, output: Delivery) -> None:
    if not all(summary.n for summary in analysis.summaries):
        return
    graphs = _TTestGraphs(analysis, options)
    for request, name in wanted_plots(analysis.target, options, output).items():
        if request == "interval" or graphs.samples:
            output.plot(getattr(graphs, request)(name))


class _TTestGraphs:
    def __init__(self, analysis: TTestAnalysis, options: Options) -> None:
        self.analysis, self.options, self.target = analysis, options, analysis.target
        self.label = self.target.kind if self.target.is_pair else self.target.name
        self.subject = f"{self.label}: {self.target.name}" if self.target.is_pair else self.label

    @cached_property
    def samples(self) -> list[Floats]:
        """On the scale of the analysis. There are none to draw under WEIGHT, or from summaries."""
        description = self.analysis.described
        if description is None or description.groups.weight is not None:
            return []
        values, codes = description.values, description.groups.codes
        if description.groups.freq is not None:
            if description.n.sum() > _MOST_REPEATED:
                return []
            times = description.groups.freq.astype(int)
            values, codes = values.repeat(times), codes.repeat(times)
        return [values[codes == level] for level in range(description.groups.size)]

    @cached_property
    def _raw(self) -> list[Floats]:
        return [centre_scale(self.analysis, sample) for sample in self.samples]

    @property
    def _null(self) -> list[Layer]:
        if not self.options.arguments("plots")["showh0"]:
            return []
        return [Reference("x", [null_value(self.options)], ["H0"])]

    def _histograms(self) -> list[Panel]:
        bins = distributions.Bins.covering(np.concatenate(self._raw))
        normal = not self.target.lognormal
        return [
            replace(distributions.histogram(sample, self.label, normal, True, bins), title=level)
            for sample, level in zip(self._raw, self.analysis.levels, strict=True)
        ]

    def _boxes(self) -> Panel:
        if classifier := self.analysis.classifier:
            axis = Axis(classifier.name, categories=self.analysis.levels, reverse=True)
            return distributions.box_plot(self._raw, self.label, axis, horizontal=True)
        panel = distributions.box_plot(self._raw, self.label, horizontal=True)
        (low,), (high,) = self._limits([rows_of(self.analysis)[0]], self._raw[0])
        legend = f"{level_text(self.options['alpha'])}% Confidence"
        band = Band([-0.45, 0.45], [low] * 2, [high] * 2, True, True, legend=legend, style=Style(2))
        return replace(panel, layers=[band, *panel.layers, *self._null])

    def _limits(self, rows: list[Row], reach: Floats) -> Floats:
        """The lower and the upper limits. An open end stops where `reach` does."""
        limits = [row.estimate.limits(self.options["alpha"], self.options["sides"]) for row in rows]
        scaled = centre_scale(self.analysis, limits).T
        return np.nan_to_num(scaled, nan=np.nan, neginf=reach.min(), posinf=reach.max())

    def summary(self, name: str) -> Plot:
        panels = [*self._histograms(), self._boxes()]
        heights = [3.0] * len(self.samples) + [0.6 + 0.4 * len(self.samples)]
        title = f"Distribution of {self.subject}"
        return Plot(name, title, panels, share_x=True, row_heights=heights)

    def histogram(self, name: str) -> Plot:
        return Plot(name, f"Distribution of {self.subject}", self._histograms(), share_x=True)

    def box(self, name: str) -> Plot:
        return Plot(name, f"Distribution of {self.subject}", [self._boxes()])

    def qq(self, name: str) -> Plot:
        label = f"Log {self.label}" if self.target.lognormal else self.label
        panels = [
            replace(distributions.quantile_plot(sample, label), title=level)
            for sample, level in zip(self.samples, self.analysis.levels, strict=True)
        ]
        title = f"Q-Q {'Plots' if len(panels) > 1 else 'Plot'} of {self.subject}"
        return Plot(name, title, panels, columns=len(panels))

    def interval(self, name: str) -> Plot:
        rows = rows_of(self.analysis)[-2:]
        reach = [
            row.estimate.value + side * 4 * row.estimate.error for row in rows for side in (-1, 1)
        ]
        low, high = self._limits(rows, centre_scale(self.analysis, reach))
        centres = centre_scale(self.analysis, [row.estimate.value for row in rows])
        at = np.arange(len(rows))
        layers = [ErrorBars(at, low, high, True), Points(centres, at, style=_MEAN), *self._null]
        methods = Axis(categories=[row.method for row in rows], reverse=True)
        what = f"{self.subject} {rows[0].level}".strip()
        subtitle = f"With {level_text(self.options['alpha'])}% Confidence Interval"
        panel = Panel(layers, Axis(rows[0].level or self.label), methods)
        return Plot(name, f"Mean of {what}", [panel], subtitle=subtitle)

    @cached_property
    def _pairs(self) -> tuple[Floats, Floats]:
        """The complete pairs as two rows, and their means."""
        frame, description = self.analysis.frame, self.analysis.described
        assert description is not None
        pairs = np.array([frame[v.name].to_numpy() for v in self.target.variables])
        pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
        logs = np.log(pairs) if self.target.lognormal else pairs
        return pairs, centre_scale(self.analysis, np.average(logs, 1, description.groups.freq))

    def profiles(self, name: str) -> Plot:
        (pairs, means), names = self._pairs, [v.name for v in self.target.variables]
        step = -(-pairs.shape[1] // _MOST_PROFILES)
        lines = np.vstack([pairs[:, ::step], np.full_like(pairs[0, ::step], np.nan)]).T
        layers = [
            Line(np.tile([0, 1, np.nan], len(lines)), lines.ravel(), style=Style(width=0.8)),
            Line([0, 1], means, legend="Mean", style=_MEAN),
        ]
        panel = Panel(layers, Axis(categories=names))
        footnote = f"One pair in {step} is drawn." if step > 1 else ""
        return Plot(name, f"Paired Profiles for ({', '.join(names)})", [panel], footnote=footnote)

    def agreement(self, name: str) -> Plot:
        (pairs, means), (first, second) = self._pairs, (v.name for v in self.target.variables)
        layers = [
            Slope(0, 1),
            Points(pairs[0], pairs[1]),
            Points(means[:1], means[1:], legend="Mean", style=_MEAN),
        ]
        panel = Panel(layers, Axis(first), Axis(second), same_scale=True)
        return Plot(name, f"Agreement of {second} and {first}", [panel])
