"""What GCHART and CHART share: a variable's midpoints, and the statistic of each."""

from collections.abc import Sequence

import numpy as np

from procreg.data.values import value_text
from procreg.engine.arrays import Floats, Ints, over
from procreg.errors import SasError
from procreg.output.plots.distributions import Bins
from procreg.procs.graphics.shared.rows import PlotRows
from procreg.procs.graphics.shared.values import PLACES, VARIABLE
from procreg.record import record
from procreg.syntax.kinds import Choice, Number
from procreg.syntax.options import Option, Options, flags
from procreg.syntax.variables import Name

MOST_BARS = 10_000
_STATISTICS = {
    "freq": "Frequency",
    "cfreq": "Cumulative Frequency",
    "percent": "Percentage",
    "cpercent": "Cumulative Percentage",
    "sum": "Sum",
    "mean": "Mean",
}
CHART_OPTIONS = (
    *(Option(name, VARIABLE) for name in ("sumvar", "freq", "group", "subgroup")),
    Option("type", Choice("freq cfreq percent|pct cpercent|cpct sum mean")),
    Option("midpoints", PLACES),
    Option("levels", Number(1, 1000, whole=True)),
    *flags("discrete missing ascending descending g100 nozeros|nozero"),
)


@record
class Chart:
    """A bar for each group and midpoint. `heights` has a column for each subgroup."""

    variable: str
    statistic: str
    groups: Sequence[str]
    midpoints: Sequence[str]
    subgroups: Sequence[str]
    heights: Floats
    counts: Floats
    percents: Floats


def summarize(rows: PlotRows, name: Name, options: Options) -> Chart:
    kind = options["type"] or ("sum" if options["sumvar"] else "freq")
    if kind in ("sum", "mean") and not options["sumvar"]:
        raise SasError(f"TYPE={kind.upper()} needs SUMVAR=.", name.position)
    values = rows.numbers(options["sumvar"]) if options["sumvar"] else np.ones(len(rows))
    group_codes, groups = _classes(rows, options, "group")
    midpoint_codes, midpoints = _midpoints(rows, name, options)
    subgroup_codes, subgroups = _classes(rows, options, "subgroup")
    shape = len(groups), len(midpoints), len(subgroups)
    if np.prod(shape) > MOST_BARS:
        raise SasError(f"A chart can have at most {MOST_BARS:,} bars.", name.position)
    used = (midpoint_codes >= 0) & ~np.isnan(values)
    cells = group_codes[used], midpoint_codes[used], subgroup_codes[used]
    weights = np.floor(rows.weights(options["freq"]))
    counts, sums = np.zeros((2, *shape))
    np.add.at(counts, cells, weights[used])
    np.add.at(sums, cells, (weights * values)[used])

    wholes = counts.sum((1, 2), keepdims=True) if "g100" in options else counts.sum()
    percents = 100 * over(counts, wholes, 0.0)
    if kind in ("sum", "mean"):
        heights = sums if kind == "sum" else over(sums, counts.sum(2, keepdims=True), 0.0)
    else:
        heights = percents if kind.endswith("percent") else counts
    if kind.startswith("c"):
        across_groups = heights.reshape(-1, shape[2]).cumsum(0).reshape(shape)
        heights = heights.cumsum(1) if "g100" in options else across_groups

    bars = _bar_order(heights.sum(2), counts.sum(2), options)
    statistic = _STATISTICS[kind]
    return Chart(
        rows.label(name),
        f"{rows.label(options['sumvar'])} {statistic}" if kind in ("sum", "mean") else statistic,
        [groups[group] for group in bars[0]],
        [midpoints[midpoint] for midpoint in bars[1]],
        subgroups,
        heights[bars],
        counts.sum(2)[bars],
        percents.sum(2)[bars],
    )


def _classes(rows: PlotRows, options: Options, role: str) -> tuple[Ints, list[str]]:
    if role not in options:
        return np.zeros(len(rows), np.intp), [""]
    levels = rows.levels(options[role], missing=True)
    return levels.codes, levels.texts


def _midpoints(rows: PlotRows, name: Name, options: Options) -> tuple[Ints, list[str]]:
    """Each row's bar, or -1. A number goes to the nearest midpoint, and upward if halfway."""
    variable, requested = rows.variable(name), options["midpoints"]
    if requested and any(isinstance(value, str) != variable.is_text for value in requested):
        raise SasError(f"MIDPOINTS= does not match the type of {variable.name}.", name.position)
    if variable.is_text or (options["discrete"] and not requested):
        levels = rows.levels(name, missing=options["missing"])
        if not requested:
            return levels.codes, levels.texts
        places = [requested.index(text) if text in requested else -1 for text in levels.texts]
        return np.array([*places, -1])[levels.codes], requested
    values = rows.numbers(name)
    middles = np.unique(requested or Bins.covering(values, options["levels"]).midpoints)
    codes = ((middles[1:] + middles[:-1]) / 2).searchsorted(values, "right")
    texts = [value_text(float(f"{m:.6g}"), variable, rows.context.formats) for m in middles]
    if options["missing"] and np.isnan(values).any():
        return np.where(np.isnan(values), 0, codes + 1), [".", *texts]
    return np.where(np.isnan(values), -1, codes), texts


def _bar_order(totals: Floats, counts: Floats, options: Options) -> tuple[Ints, Ints]:
    """The group and the midpoint of each bar that is shown."""
    groups, midpoints = np.meshgrid(*map(np.arange, totals.shape), indexing="ij")
    if options["ascending"] or options["descending"]:
        midpoints = np.argsort(-totals if options["descending"] else totals, kind="stable")
    shown = counts[groups, midpoints] > 0 if options["nozeros"] else np.ones(totals.shape, bool)
    return groups[shown], midpoints[shown]
