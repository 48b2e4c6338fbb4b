"""What PROC UNIVARIATE's plots show: the layers, axes and insets of each panel."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from procreg.context import Context
from procreg.engine.descriptive.capability import Specification
from procreg.engine.descriptive.families import Curve
from procreg.errors import SasError
from procreg.output import cells
from procreg.output.plots import distributions
from procreg.output.plots.distributions import Bins
from procreg.output.plots.model import (
    Axis,
    Corner,
    Inset,
    Layer,
    Line,
    Panel,
    Points,
    Reference,
    Slope,
    Style,
)
from procreg.procs.descriptive.univariate import curves
from procreg.procs.descriptive.univariate.plot_options import CURVE_KEYWORDS, InsetEntry
from procreg.procs.descriptive.univariate.sample import UnivariateSample
from procreg.procs.shared.statistics import STATISTICS
from procreg.record import record
from procreg.syntax.options import Options
from procreg.syntax.statements import Statement

_PERCENT_TICKS = np.array([0.001, 0.1, 1, 5, 10, 25, 50, 75, 90, 95, 99, 99.9, 99.999])
_CORNERS: dict[str, Corner] = {
    "nw": "upper left",
    "ne": "upper right",
    "sw": "lower left",
    "se": "lower right",
}
_INSET_NAMES = {
    name: statistic.head.replace("\n", " ") for name, statistic in STATISTICS.items()
} | {
    "std": "Std Deviation",
    "nobs": "N Obs",
    "msign": "Sign Statistic",
    "probm": "Pr >= |M|",
    "signrank": "Signed Rank Statistic",
    "probs": "Pr >= |S|",
    "normal": "Normality Test Statistic",
    "probn": "Normality Test p-Value",
}


@record
class Drawing:
    """One CLASS cell's sample, the bins that all cells share, and its curves with their options."""

    sample: UnivariateSample
    bins: Callable[[], Bins]
    fits: list[tuple[Curve, Options]]


def draw(
    statement: Statement, insets: Sequence[Statement], drawings: Sequence[Drawing], context: Context
) -> list[Panel]:
    """One panel for each CLASS cell, or one for them all under OVERLAY."""
    options = statement.options
    make = {"histogram": _histogram, "cdfplot": _cumulative}.get(statement.name, _quantiles)
    drawn = [make(statement, drawing) for drawing in drawings]
    lines = [Reference("x", options["href"]), Reference("y", options["vref"])]
    if specification := drawings[0].sample.specification:
        lines.append(_specification_lines(specification, make is _quantiles))
    drawn = [
        replace(
            panel,
            layers=[*panel.layers, *(line for line in lines if line.values)],
            title=", ".join(
                f"{classifier.name} = {text}" for classifier, _, text in drawing.sample.cell.classes
            ),
            insets=[_inset(inset, drawing, context) for inset in insets],
        )
        for panel, drawing in zip(drawn, drawings, strict=True)
    ]
    return [_overlaid(drawn)] if options["overlay"] and len(drawn) > 1 else drawn


def _specification_lines(specification: Specification, level: bool) -> Reference:
    pairs = zip(("Lower", "Target", "Upper"), specification, strict=True)
    spec_limits = {name: limit for name, limit in pairs if not np.isnan(limit)}
    return Reference("y" if level else "x", list(spec_limits.values()), list(spec_limits))


def overview(sample: UnivariateSample) -> list[Panel]:
    values, label = sample.ordered, sample.variable.caption
    bars = distributions.histogram_bars(values, Bins.covering(values), "count")
    sideways = Panel([replace(bars, horizontal=True)], Axis("Count", low=0), Axis(label))
    quantiles = replace(distributions.quantile_plot(values, label), x=Axis("Normal Quantiles"))
    return [sideways, distributions.box_plot([values], label), quantiles]


def _legend(curve: Curve, sample: UnivariateSample) -> str:
    estimates = (f"{s.title()}={cells.best(6)(v)}" for s, v in curves.parameters(curve).items())
    family = curve.family.title()
    return family if sample.cell.classes else f"{family}({' '.join(estimates)})"


def _grid(curve: Curve) -> np.ndarray:
    return np.linspace(curve.quantile(0.0005), curve.quantile(0.9995), 201)


def bins(statement: Statement, samples: Sequence[UnivariateSample], context: Context) -> Bins:
    options, values = statement.options, np.concatenate([sample.ordered for sample in samples])
    by_ends = "endpoints" in options or "nendpoints" in options
    positions = options["endpoints" if by_ends else "midpoints"]
    if len(positions) < 2:
        count = options["nmidpoints"] or (options["nendpoints"] or 1) - 1
        usual = Bins.covering(values, count or None)
        shifted = by_ends and not count
        return Bins.covering(values, None, usual.width, usual.width / 2) if shifted else usual
    width = positions[1] - positions[0]
    if width <= 0 or not np.allclose(np.diff(positions), width):
        message = "The values of MIDPOINTS= or ENDPOINTS= must rise in equal steps."
        raise SasError(message, statement.position)
    listed = (
        Bins(positions[0] + width / 2, width, len(positions) - 1)
        if by_ends
        else Bins(positions[0], width, len(positions))
    )
    if listed.totals(values).sum() == len(values):
        return listed
    context.log.warning("The list of bins was extended to hold the data.", statement.position)
    return Bins.covering(np.r_[values, listed.midpoints], None, width, listed.first)


def _histogram(statement: Statement, drawing: Drawing) -> Panel:
    options, sample = statement.options, drawing.sample
    factor = drawing.bins().factor(options["vscale"], sample.n)
    bars = distributions.histogram_bars(sample.ordered, drawing.bins(), options["vscale"])
    layers: list[Layer] = [] if options["nobars"] else [bars]
    for at, (curve, _) in enumerate(drawing.fits):
        grid = _grid(curve)
        if curve.family != "normal":  # a long tail, or a peak without bound, would dwarf the bars
            end = min(grid[-1], sample.ordered[-1] + drawing.bins().width)
            grid = np.linspace(curve.location, end, len(grid))[1:]
        line = Line(grid, factor * curve.density(grid), legend=_legend(curve, sample))
        layers.append(replace(line, style=Style(group=at)) if at else line)
    if options["kernel"]:
        layers += _kernels(options.arguments("kernel"), sample, factor, len(drawing.fits) or 1)
    return Panel(layers, Axis(sample.variable.caption), Axis(options["vscale"].title(), low=0))


def _kernels(
    options: Options, sample: UnivariateSample, factor: float, first_style: int
) -> list[Line]:
    """C= gives a bandwidth in units of the interquartile range times n to the power -1/5."""
    unit = sample["qrange"] * sample.n**-0.2
    constants, shapes = options["c"] or [None], options["k"]
    lines = []
    for at in range(max(len(constants), len(shapes))):  # the shorter list repeats its last
        c, shape = constants[min(at, len(constants) - 1)], shapes[min(at, len(shapes) - 1)]
        name = "Kernel" if shape == "normal" else f"{shape.title()} Kernel"
        legend, width = (f"{name}(c={c:g})", c * unit or None) if c else (name, None)
        lines.append(distributions.kernel_curve(sample.ordered, factor, width, legend, shape))
    return [replace(c, style=replace(c.style, group=at)) for at, c in enumerate(lines, first_style)]


def _quantiles(statement: Statement, drawing: Drawing) -> Panel:
    sample = drawing.sample
    curve, curve_options = drawing.fits[0] if drawing.fits else (Curve("normal", 0, 1), None)
    scores = curve.standard.ppf((np.arange(1, sample.n + 1) - 0.375) / (sample.n + 0.25))
    layers: list[Layer] = [Points(scores, sample.ordered)]
    # As in SAS, a line needs both its parameters to be named, if only as EST.
    if curve_options and all(
        symbol in curve_options for symbol in list(curves.parameters(curve))[:2]
    ):
        layers.insert(0, Slope(curve.location, curve.scale, legend=_legend(curve, sample)))
    axis = Axis(f"{curve.family.title()} Quantiles")
    if statement.name == "probplot":
        ticks, reach = curve.standard.ppf(_PERCENT_TICKS / 100), 0.2 * np.ptp(scores) or 0.7
        near = (ticks >= scores[0] - reach) & (ticks <= scores[-1] + reach)
        labels = [f"{percent:g}" for percent in _PERCENT_TICKS[near]]
        axis = Axis(f"{curve.family.title()} Percentiles", ticks=ticks[near], tick_labels=labels)
    return Panel(layers, axis, Axis(sample.variable.caption))


def _cumulative(statement: Statement, drawing: Drawing) -> Panel:
    scale, sample = statement.options["vscale"], drawing.sample
    whole = 100 if scale == "percent" else 1
    _, values, counts = sample.described.runs
    heights = np.r_[0, counts.cumsum() * whole / sample.n]
    layers = [Line(np.r_[values[0], values], heights, step="post")]
    for curve, _ in drawing.fits:
        grid, legend = _grid(curve), _legend(curve, sample)
        layers.append(
            Line(grid, whole * curve.cumulative(grid), legend=legend, style=Style(group=1))
        )
    return Panel(layers, Axis(sample.variable.caption), Axis(f"Cumulative {scale.title()}"))


def _overlaid(panels: Sequence[Panel]) -> Panel:
    layers = [
        replace(layer, legend=panel.title, style=replace(layer.style, group=at))
        for at, panel in enumerate(panels)
        for layer in panel.layers
    ]
    insets = [replace(inset, title=panel.title) for panel in panels for inset in panel.insets]
    return replace(panels[0], layers=layers, title="", insets=insets)


def _inset(inset: Statement, drawing: Drawing, context: Context) -> Inset:
    rows = []
    for entry in inset.body:
        form = context.formats.get(entry.format or inset.options["format"] or "BEST8.")
        if form.is_text:
            raise SasError("An INSET statement needs numeric formats.", inset.position)
        names = CURVE_KEYWORDS if entry.family else _INSET_NAMES
        name = names.get(entry.keyword, entry.keyword.title())
        bound, value = _inset_value(entry, drawing)
        rows.append((name if entry.label is None else entry.label, bound + form.write(value)))
    return Inset(rows, inset.options["header"], _CORNERS.get(inset.options["position"], "auto"))


def _inset_value(entry: InsetEntry, drawing: Drawing) -> tuple[str, float]:
    """The value, after "<" or ">" if it is only a bound."""
    sample = drawing.sample
    if not entry.family:
        return sample.normal.bound if entry.keyword == "probn" else "", sample[entry.keyword]
    curve = next((curve for curve, _ in drawing.fits if curve.family == entry.family), None)
    if curve is None:
        return "", np.nan
    curve_values = curves.parameters(curve) | {"mean": curve.mean, "std": curve.std}
    if entry.keyword in curve_values:
        return "", curve_values[entry.keyword]
    test = entry.keyword.removesuffix("pval")
    outcome = curve.tests(sample.ordered)[("ksd", "cvm", "ad").index(test)]
    return ("", outcome.statistic) if test == entry.keyword else (outcome.bound, outcome.p)
