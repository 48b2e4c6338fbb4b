"""The tables of PROC TTEST. For a batch of BY groups, a column's values are groups by rows."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from procreg.data.formats import numbers
from procreg.data.missing import missing_text
from procreg.engine.descriptive import t_tests
from procreg.engine.descriptive.t_tests import MeanEstimate
from procreg.output import cells
from procreg.output.cells import BLANK
from procreg.output.tables import Column, Span, Table
from procreg.procs.descriptive.ttest.analysis import TTestAnalysis
from procreg.procs.descriptive.ttest.options import null_value
from procreg.procs.shared.columns import infinities_marked, level_text, p_column, text_column
from procreg.record import record
from procreg.syntax.options import Options

_WIDTH = 8
_INFINITIES = {"I": "Infty", "M": "-Infty"}
_P_HEADS = {"2": "Pr > |t|", "l": "Pr < t", "u": "Pr > t"}
_VARIANCES = {"": "", "Pooled": "Equal", "Satterthwaite": "Unequal", "Cochran": "Unequal"}


@record
class Row:
    level: str
    method: str
    estimate: MeanEstimate

    @property
    def has_spread(self) -> bool:
        return self.method != "Satterthwaite"


def rows_of(analysis: TTestAnalysis) -> list[Row]:
    """Each sample, then the two comparisons if there are two samples."""
    pairs = zip(analysis.levels, analysis.summaries, strict=True)
    rows = [Row(level, "", summary.estimate) for level, summary in pairs]
    if analysis.classifier:
        name = "Ratio (1/2)" if analysis.target.lognormal else "Diff (1-2)"
        rows.append(Row(name, "Pooled", t_tests.pooled(*analysis.summaries)))
        rows.append(Row(name, "Satterthwaite", t_tests.satterthwaite(*analysis.summaries)))
    return rows


def table_makers(analysis: TTestAnalysis, options: Options) -> dict[str, Callable[[], Table]]:
    """By ODS name, in the order of the listing."""
    rows = cache(partial(rows_of, analysis))
    makers = {
        "Statistics": lambda: _table("Statistics", _statistics(analysis, rows()[:3])),
        "ConfLimits": lambda: _table("ConfLimits", _limits(analysis, rows(), options)),
        "TTests": lambda: _table("TTests", _tests(analysis, rows()[-2:], options)),
    }
    if analysis.classifier:
        title = "Equality of Variances"
        makers["Equality"] = lambda: _table("Equality", _equality(analysis), title)
    return makers


def _by_row(figures: Iterable[Any]) -> np.ndarray:
    """A column, from each row's figure."""
    return np.array(np.broadcast_arrays(*figures), float).T


def _ends(limits: Iterable[tuple[Any, Any]]) -> np.ndarray:
    """The column of lower limits and that of upper ones, from each row's pair."""
    return np.array(np.broadcast_arrays(*map(_by_row, zip(*limits, strict=True))))


def _table(name: str, columns: Sequence[Column], title: str = "") -> Table:
    return Table(name, columns, title, space_before=1)


def statistic_text(value: float) -> str:
    """Eight wide, with decimals that jump by band."""
    size = abs(value)
    if value != value:
        return _INFINITIES.get(missing_text(value)) or cells.missing_cell(value)
    if not 1e-5 <= size < 1e8:
        return numbers.best(value, _WIDTH)
    bands = ((1e-3, 6), (1e-2, 5), (100, 4), (1e5, 1), (1e8, 0))
    decimals = next(decimals for limit, decimals in bands if size < limit)
    return numbers.fixed(value, _WIDTH, min(decimals, 5) if value < 0 else decimals)


def _number(name: str, head: str, values: Any, span: Span | None = None) -> Column:
    return Column(name, head, infinities_marked(values), statistic_text, _WIDTH, span=span)


def _text(name: str, head: str | None, values: Sequence[str]) -> Column:
    return text_column(name, head, values, key=True)


def _blank_unless(present: Sequence[bool], values: Any) -> Any:
    return np.where(present, values, BLANK)


def _variation(std: Any) -> Any:
    """The coefficient of variation of a lognormal variable, from its logarithm's deviation."""
    with np.errstate(over="ignore"):
        return np.sqrt(np.expm1(np.square(std)))


def centre_scale(analysis: TTestAnalysis, values: Any) -> Any:
    with np.errstate(over="ignore"):
        return np.exp(values) if analysis.target.lognormal else np.asarray(values)


def _classes(analysis: TTestAnalysis, rows: Sequence[Row]) -> list[Column]:
    if not analysis.classifier:
        return []
    return [_text("Class", analysis.classifier.name, [row.level for row in rows])]


def _centre(analysis: TTestAnalysis, rows: Sequence[Row]) -> Column:
    names = ("GeomMean", "Geometric\nMean") if analysis.target.lognormal else ("Mean", "Mean")
    return _number(*names, centre_scale(analysis, _by_row(row.estimate.value for row in rows)))


def _spread(analysis: TTestAnalysis, rows: Sequence[Row]) -> Column:
    stds, present = _by_row(row.estimate.std for row in rows), [row.has_spread for row in rows]
    if analysis.target.lognormal:
        return _number("CV", "Coefficient\nof Variation", _blank_unless(present, _variation(stds)))
    return _number("StdDev", "Std Dev", _blank_unless(present, stds))


def _statistics(analysis: TTestAnalysis, rows: Sequence[Row]) -> list[Column]:
    summaries, rest = analysis.summaries, [BLANK] if analysis.classifier else []
    counts = [summary.n for summary in summaries]
    width = 1 + max(len(numbers.best(count)) for count in np.unique(counts).tolist())
    columns = [
        *_classes(analysis, rows),
        Column("N", "N", _by_row(counts + rest), cells.best(), width),
        _centre(analysis, rows),
        _spread(analysis, rows),
    ]
    if not analysis.target.lognormal:
        columns.append(_number("StdErr", "Std Err", _by_row(row.estimate.error for row in rows)))
    for name, field in (("Minimum", "low"), ("Maximum", "high")):
        ends = centre_scale(analysis, [getattr(summary, field) for summary in summaries])
        columns.append(_number(name, name, _by_row([*ends, *rest])))
    return columns


def _pair(prefix: str, name: str, head: str, limits: Any) -> list[Column]:
    span = Span(head, gap=1)
    sides = zip(("Lower", "Upper"), limits, strict=True)
    return [_number(f"{prefix}{side}CL{name}", "", values, span) for side, values in sides]


def _limits(analysis: TTestAnalysis, rows: Sequence[Row], options: Options) -> list[Column]:
    alpha, columns = options["alpha"], _classes(analysis, rows)
    if analysis.classifier:
        columns.append(_text("Method", "Method", [row.method for row in rows]))
        columns.append(_text("Variances", None, [_VARIANCES[row.method] for row in rows]))
    centre, spread = _centre(analysis, rows), _spread(analysis, rows)
    # Beside a comparison, each sample's own limits stay two-sided.
    sides = [options["sides"] if row.method or len(rows) == 1 else "2" for row in rows]
    limits = [row.estimate.limits(alpha, side) for row, side in zip(rows, sides, strict=True)]
    head = f"{level_text(alpha)}% CL Mean"
    ends = centre_scale(analysis, _ends(limits))
    columns += [centre, *_pair("", centre.name, head, ends), spread]
    for kind in options["ci"]:
        prefix = "UMPU" if kind == "umpu" else ""
        ends = _ends([row.estimate.std_limits(alpha, bool(prefix)) for row in rows])
        ends, noun = (_variation(ends), "CV") if analysis.target.lognormal else (ends, "Std Dev")
        head = f"{level_text(alpha)}%" + (f" UMPU CL\n{noun}" if prefix else f" CL {noun}")
        shown = _blank_unless([row.has_spread for row in rows], ends)
        columns += _pair(prefix, spread.name, head, shown)
    return columns


def _tests(analysis: TTestAnalysis, rows: Sequence[Row], options: Options) -> list[Column]:
    lognormal, sides = analysis.target.lognormal, options["sides"]
    null = np.log(null_value(options)) if lognormal else null_value(options)
    tests = [(r.method, r.estimate.df, r.estimate.t(null), r.estimate.p(null, sides)) for r in rows]
    if analysis.classifier and options["cochran"]:
        (first, second), t = analysis.summaries, tests[-1][2]
        df = first.n - 1 if first.n == second.n else np.nan
        tests.append(("Cochran", df, t, t_tests.cochran_p(first, second, t, sides)))
    methods, dfs, ts, ps = zip(*tests, strict=True)
    columns = []
    if analysis.classifier:
        head = "Coefficients\nof Variation" if lognormal else "Variances"
        columns.append(_text("Method", "Method", methods))
        columns.append(_text("Variances", head, [_VARIANCES[method] for method in methods]))
    return [
        *columns,
        Column("DF", "DF", np.maximum(_by_row(dfs), 0), cells.best(6), 6),
        Column("tValue", "t Value", _by_row(ts), cells.fixed(7, 2), 7),
        p_column("Probt", _P_HEADS[sides], _by_row(ps)),
    ]


def _equality(analysis: TTestAnalysis) -> list[Column]:
    top, bottom, f, p = (_by_row([figure]) for figure in t_tests.folded_f(*analysis.summaries))
    return [
        _text("Method", "Method", ["Folded F"]),
        Column("NumDF", "Num DF", top, cells.best()),
        Column("DenDF", "Den DF", bottom, cells.best()),
        Column("FValue", "F Value", f, cells.fixed(7, 2)),
        Column("ProbF", "Pr > F", p, cells.pvalue, sas_format="PVALUE6.4"),
    ]
