"""The PLOT statement: scatter plots of variables, row statistics and model criteria."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from procreg.data.formats.numbers import best
from procreg.errors import SasError
from procreg.output.delivery import Delivery
from procreg.output.plots.distributions import normal_scores
from procreg.output.plots.model import (
    Axis,
    Inset,
    Layer,
    Panel,
    Plot,
    Points,
    Reference,
    Slope,
    Style,
)
from procreg.procs.model.linear.row_statistics import STATISTIC_LABELS
from procreg.procs.model.plots.regressors import curve_layers, fitted_line
from procreg.procs.model.plots.view import FitView, number_text
from procreg.procs.reg.analysis import RegressionAnalysis, ResponseFit
from procreg.procs.reg.inputs import INTERCEPT
from procreg.procs.reg.plots.graphs import fit_view
from procreg.procs.reg.plots.selection import cp_lines, listed_criteria, ridge_panel
from procreg.procs.reg.report.common import start_page
from procreg.procs.reg.reweight import statistic_named
from procreg.procs.shared.columns import level_text, shortened
from procreg.procs.shared.common import numeric_variables
from procreg.record import record
from procreg.syntax.options import Options
from procreg.syntax.regression_plots import PlotPair
from procreg.syntax.statements import Statement
from procreg.syntax.variables import Name

PLOT_NAME = "RegPlot"
# The keywords for statistics of whole models, each with its property of Criteria.
_MODEL_STATISTICS = {
    **{name: name for name in ("adjrsq", "aic", "bic", "cp", "gmsep", "jp", "mse", "pc")},
    **{name: name for name in ("rmse", "sbc", "sp", "sse")},
    **{"edf": "error_df", "in": "model_df", "np": "p", "rsq": "rsquare"},
}
_NORMAL = ("nqq", "npp")
_CENTRED = ("residual", "student", "rstudent", "press", "dffits")
_MOST_TERMS = 6  # in the equation above a plot


def _keyword(name: Name) -> str:
    """What a name with a dot stands for; "" for a variable."""
    if not name.text.endswith("."):
        return ""
    word = name.text[:-1].lower()
    return word if word in (*_MODEL_STATISTICS, *_NORMAL, "obs") else statistic_named(name)


def check_plot(statement: Statement, analysis: RegressionAnalysis) -> None:
    dataset = analysis.data.dataset
    if statement.options["ridgeplot"] and "ridge" not in analysis.model.options:
        raise SasError("RIDGEPLOT needs the RIDGE= option.", statement.position)
    if not (statement.body or statement.options["ridgeplot"]):
        raise SasError("The first PLOT statement needs a request such as y*x.", statement.position)
    for pair in statement.body:
        keywords = [_keyword(pair.y), _keyword(pair.x)]
        numeric_variables(tuple(name for name in (pair.y, pair.x) if not _keyword(name)), dataset)
        if isinstance(pair.symbol, Name):
            dataset.variable(pair.symbol.text, pair.symbol.position)
        of_models = sum(keyword in _MODEL_STATISTICS for keyword in keywords)
        if of_models == 1 or all(keyword in _NORMAL for keyword in keywords):
            message = f"{pair.y.text} and {pair.x.text} cannot be plotted against each other."
            raise SasError(message, pair.y.position)


@record
class _Series:
    label: str
    values: np.ndarray


def _axis(series: _Series, ticks: Sequence[float] | None) -> Axis:
    if not ticks or min(ticks) == max(ticks):
        return Axis(series.label)
    return Axis(series.label, min(ticks), max(ticks), ticks)


class _StatementPlots:
    """A PLOT statement's plots for one BY group."""

    def __init__(self, outcome: ResponseFit, options: Options, paint: np.ndarray | None) -> None:
        self._outcome, self._options, self._paint = outcome, options, paint

    @cached_property
    def _view(self) -> FitView:
        return fit_view(self._outcome)

    def plots(self, pairs: Sequence[PlotPair]) -> Iterator[Plot]:
        if self._options["ridgeplot"]:
            panel = ridge_panel(self._outcome, "estimate", "Coefficient Estimate")
            yield Plot(PLOT_NAME, "Ridge Trace", [panel], subtitle=self._equation())
        if pairs:
            yield from map(self._plot, [pairs] if self._options["overlay"] else zip(pairs))

    def _plot(self, pairs: Sequence[PlotPair]) -> Plot:
        options, layers = self._options, list[Layer]()
        series = [self._both(pair) for pair in pairs]
        for group, (pair, (y, x)) in enumerate(zip(pairs, series, strict=True)):
            legend = f"{pair.y.text}*{pair.x.text}" if len(pairs) > 1 else ""
            layers += self._guides(pair, x.values)
            layers += self._points(pair, x.values, y.values, legend, Style(group))
        layers += [Reference("x", options["href"]), Reference("y", options["vref"])]
        y, x = series[0]
        insets = [] if options["nostat"] else [self._inset()]
        panel = Panel(layers, _axis(x, options["haxis"]), _axis(y, options["vaxis"]), insets=insets)
        return Plot(PLOT_NAME, f"{y.label} by {x.label}", [panel], subtitle=self._equation())

    def _both(self, pair: PlotPair) -> tuple[_Series, _Series]:
        if (kind := _keyword(pair.y)) in _NORMAL:
            return self._normal(kind, pair.x)
        if (kind := _keyword(pair.x)) in _NORMAL:
            return self._normal(kind, pair.y)[::-1]
        return self._series(pair.y), self._series(pair.x)

    def _series(self, name: Name) -> _Series:
        outcome, keyword = self._outcome, _keyword(name)
        if keyword in _MODEL_STATISTICS:
            values = getattr(listed_criteria(outcome), _MODEL_STATISTICS[keyword])
            return _Series("P" if keyword == "np" else keyword.upper(), np.atleast_1d(values))
        if keyword == "obs":
            return _Series("Observation Number", self._view.observation)
        if keyword:
            level = level_text(self._view.alpha)
            label = STATISTIC_LABELS[keyword].format(response=outcome.response.name, level=level)
            return _Series(label, self._view[keyword])
        variable = outcome.rows.data.dataset.variable(name.text)
        return _Series(variable.caption, outcome.rows.values(variable.name)[self._view.rows])

    def _normal(self, kind: str, other: Name) -> tuple[_Series, _Series]:
        """The normal axis of a Q-Q or P-P plot, and then the other one."""
        series = self._series(other)
        values = series.values
        count = int(np.count_nonzero(~np.isnan(values)))
        ranks = values.argsort(kind="stable").argsort()
        if kind == "nqq":
            scores = np.append(normal_scores(count), np.full(len(values) - count, np.nan))
            return _Series("Normal Quantile", scores[ranks]), series
        with np.errstate(invalid="ignore", divide="ignore"):
            normal = ndtr(self._standardized(values, _keyword(other)))
        observed = np.where(ranks < count, (ranks + 1) / max(count, 1), np.nan)
        cumulative = _Series(f"Cumulative Distribution of {series.label}", observed)
        return _Series("Normal Cumulative Distribution", normal), cumulative

    def _standardized(self, values: np.ndarray, keyword: str) -> np.ndarray:
        if keyword in ("student", "rstudent"):
            return values
        if keyword == "residual":
            return values / self._outcome.fit.rmse
        present = values[~np.isnan(values)]
        return (values - present.mean()) / present.std(ddof=1) if len(present) > 1 else values

    def _guides(self, pair: PlotPair, x: np.ndarray) -> list[Layer]:
        outcome, options = self._outcome, self._options
        keywords = _keyword(pair.y), _keyword(pair.x)
        if keywords == ("cp", "np"):
            return cp_lines(outcome, "cmallows" in options, "chocking" in options)
        in_model = [variable.name.upper() for variable in (outcome.response, *outcome.regressors)]
        if in_model == [pair.y.text.upper(), pair.x.text.upper()]:
            limits = [limit for limit, name in (("clm", "conf"), ("cli", "pred")) if options[name]]
            layers = curve_layers(self._view, *fitted_line(self._view, x), limits)
            return layers[:-1] if options["noline"] else layers
        if "npp" in keywords:
            return [] if options["noline"] else [Slope(0, 1)]
        level = keywords[0] in _CENTRED and keywords[1] != "nqq" and not options["noline"]
        return [Reference("y", [0])] if level else []

    def _points(
        self, pair: PlotPair, x: np.ndarray, y: np.ndarray, legend: str, style: Style
    ) -> list[Layer]:
        symbols = np.full(len(x), "", object)
        if _keyword(pair.y) not in _MODEL_STATISTICS:
            symbols[:] = self._symbols(pair.symbol)
        marked = symbols != ""
        layers: list[Layer] = [Points(x[~marked], y[~marked], legend=legend, style=style)]
        if marked.any():
            labels = dict(enumerate(symbols[marked]))
            layers.append(Points(x[marked], y[marked], labels, shown=False, style=style))
        return layers

    def _symbols(self, symbol: str | Name | None) -> np.ndarray:
        """For each row, the character that stands for it; "" for the usual marker."""
        group, rows = self._outcome.rows, self._view.rows
        if isinstance(symbol, Name):
            values = group.values(group.data.dataset.variable(symbol.text).name)[rows].tolist()
            symbols = np.array([(v if isinstance(v, str) else best(v))[:1] for v in values], object)
        else:
            symbols = np.full(len(rows), (symbol or "")[:1], object)
        if self._paint is None:
            return symbols
        return np.where(self._paint[rows] != "", self._paint[rows], symbols)

    def _inset(self) -> Inset:
        criteria = self._outcome.criteria
        rows = [("N", "n"), ("Rsq", "rsquare"), ("AdjRsq", "adjrsq"), ("RMSE", "rmse")]
        rows += [(k.upper(), name) for k, name in _MODEL_STATISTICS.items() if k in self._options]
        texts = [(label, number_text(float(getattr(criteria, name)))) for label, name in rows]
        return Inset(texts, corner="outside")

    def _equation(self) -> str:
        outcome, label = self._outcome, self._options["modellab"] or ""
        if self._options["nomodel"]:
            return label
        names = ["" if v is INTERCEPT else f" {v.name}" for v in outcome.parameters]
        terms = [f"{b:+.5g}{name}" for b, name in zip(outcome.fit.estimate, names, strict=True)]
        shown = " ".join(shortened(terms, _MOST_TERMS)).lstrip("+")
        return f"{label} {outcome.response.name} = {shown or 0}".strip()


def show_plots(
    output: Delivery, statement: Statement, outcome: ResponseFit, paint: np.ndarray | None
) -> None:
    """`paint` has PAINT's symbol for each row of the whole input."""
    if output.wants_plot(PLOT_NAME, requested=True):
        start_page(output, outcome, "Plots")
        painted = None if paint is None else paint[outcome.rows.span]
        for plot in _StatementPlots(outcome, statement.options, painted).plots(statement.body):
            output.plot(plot)
