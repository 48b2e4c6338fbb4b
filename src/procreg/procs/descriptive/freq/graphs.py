"""The plots of PROC FREQ."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from procreg.context import Context
from procreg.engine.arrays import Floats, over
from procreg.output.plots.model import Axis, Bars, Layer, Panel, Plot, Points, Style
from procreg.procs.descriptive.freq.counting import Crosstab, Margin, Tally
from procreg.procs.model.plots.requests import PlotRequests
from procreg.syntax.options import Options

_MOST_LEVELS = 500
_MOST_PANELS = 8
_MOST_GROUPS = 50
_NAMES = {
    "freqplot": "FreqPlot",
    "cumfreqplot": "CumFreqPlot",
    "deviationplot": "DeviationPlot",
    "mosaicplot": "MosaicPlot",
}


def _wanted(request: str, options: Options, fits: bool, context: Context) -> bool:
    """Only the deviation plot comes with graphics alone; the others must be asked for."""
    by_default = request == "deviationplot"
    wanted = PlotRequests.of(options).wanted(context.output, _NAMES[request], request, by_default)
    if wanted and not fits:
        context.log.note(f"The table has too many levels for its {_NAMES[request]} to be drawn.")
    return wanted and fits


def _scaled(counts: Floats, total: float, plot_options: Options) -> tuple[Floats, str]:
    return (
        (100 * counts / total, "Percent")
        if plot_options["scale"] == "percent"
        else (counts, "Frequency")
    )


def _marks(
    at: np.ndarray,
    heights: Floats,
    plot_options: Options,
    width: float = 0.8,
    base: Floats | float = 0.0,
    legend: str = "",
    group: int = 0,
) -> Layer:
    flat = plot_options["orient"] == "horizontal"
    if plot_options["type"] == "dot":
        x, y = (heights, at) if flat else (at, heights)
        return Points(x, y, legend=legend, style=Style(group, filled=True))
    return Bars(at, heights, width, base, flat, legend=legend, style=Style(group))


def _panel(
    layers: Sequence[Layer], margin: Margin, scale: str, plot_options: Options, title: str = ""
) -> Panel:
    flat = plot_options["orient"] == "horizontal"
    axes = Axis(margin.variable.caption, categories=margin.texts, reverse=flat), Axis(scale)
    return Panel(layers, axes[flat], axes[not flat], title)


def draws_plain_counts(options: Options, context: Context) -> bool:
    return any(_wanted(request, options, True, context) for request in ("freqplot", "cumfreqplot"))


def one_way(tally: Tally, expected: Floats | None, options: Options, context: Context) -> None:
    """`tally` has only counted cells."""
    margin = tally.margins[0].take(tally.margins[0].counted)
    name, at = margin.variable.name, np.arange(len(margin), dtype=float)
    for request in ("freqplot", "cumfreqplot", "deviationplot"):
        if request == "deviationplot" and expected is None:
            continue
        if not _wanted(request, options, len(margin) <= _MOST_LEVELS, context):
            continue
        plot_options, title = options["plots"].arguments(request), f"Distribution of {name}"
        heights, scale = _scaled(tally.counts, tally.total, plot_options)
        if request == "cumfreqplot":
            heights, scale, title = np.cumsum(heights), f"Cumulative {scale}", f"Cumulative {title}"
        elif request == "deviationplot":
            heights, scale = over(tally.counts, expected) - 1, "Relative Deviation"
            title = f"Deviations of {name}"
        panel = _panel([_marks(at, heights, plot_options)], margin, scale, plot_options)
        context.output.plot(Plot(_NAMES[request], title, [panel]))


def two_way(table: Crosstab, options: Options, context: Context) -> None:
    fits = max(table.counts.shape) <= _MOST_GROUPS
    if _wanted("freqplot", options, fits, context):
        context.output.plot(_grouped(table, options["plots"].arguments("freqplot")))
    if _wanted("mosaicplot", options, fits, context):
        context.output.plot(_mosaic(table))


def _grouped(table: Crosstab, plot_options: Options) -> Plot:
    heights, scale = _scaled(table.counts, table.counts.sum(), plot_options)
    inner, outer, form = table.rows, table.columns, plot_options["twoway"]
    if plot_options["groupby"] == "row":
        inner, outer, heights = outer, inner, heights.T
    title, subtitle = f"Distribution of {table.subject}", "".join(table.controlling)
    if form.startswith("group") and len(outer) <= _MOST_PANELS:
        at = np.arange(len(inner), dtype=float)
        panels = [
            _panel(
                [_marks(at, values, plot_options)],
                inner,
                scale,
                plot_options,
                f"{outer.variable.caption} = {text}",
            )
            for text, values in zip(outer.texts, heights.T, strict=True)
        ]
        # One scale for all, so that bars in different panels compare.
        common = Axis(scale, 0, 1.05 * heights.max())
        flat = plot_options["orient"] == "horizontal"
        panels = [replace(p, x=common) if flat else replace(p, y=common) for p in panels]
        across = len(panels) if form == "grouphorizontal" else 1
        return Plot("FreqPlot", title, panels, across, across == 1, across > 1, subtitle=subtitle)
    stacked = form == "stacked" and plot_options["type"] == "bar"
    width = 0.8 if stacked else 0.8 / len(inner)
    bases, layers = (np.cumsum(heights, 0) - heights) * stacked, []
    for group, text in enumerate(inner.texts):
        at = np.arange(len(outer)) + (0.0 if stacked else (group + 0.5) * width - 0.4)
        layers.append(
            _marks(at, heights[group], plot_options, width, bases[group], text or " ", group)
        )
    panel = _panel(layers, outer, scale, plot_options)
    return Plot("FreqPlot", title, [panel], subtitle=subtitle, legend_title=inner.variable.caption)


def _mosaic(table: Crosstab) -> Plot:
    widths = table.counts.sum(0) / table.counts.sum()
    at, shares = np.cumsum(widths) - widths / 2, over(100 * table.counts, table.counts.sum(0), 0.0)
    bases = np.cumsum(shares, 0) - shares
    layers = [
        Bars(at, shares[row], 0.98 * widths, bases[row], legend=text or " ", style=Style(row))
        for row, text in enumerate(table.rows.texts)
    ]
    across = Axis(table.columns.variable.caption, 0, 1, ticks=at, tick_labels=table.columns.texts)
    return Plot(
        "MosaicPlot",
        f"Distribution of {table.subject}",
        [Panel(layers, across, Axis("Column Percent", 0, 100))],
        subtitle="".join(table.controlling),
        legend_title=table.rows.variable.caption,
    )
