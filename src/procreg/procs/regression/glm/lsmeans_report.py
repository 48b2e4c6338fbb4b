"""What the LSMEANS statement shows and writes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from procreg.data.dataset import Dataset, Variable, describe
from procreg.data.formats import numbers
from procreg.data.stacking import with_leading
from procreg.engine.arrays import ratio
from procreg.engine.probability import t_tails
from procreg.errors import SasError
from procreg.output.cells import BLANK, best, fixed, pvalue
from procreg.output.tables import CellFormat, Column, Span, Table, Text
from procreg.procs.model.effects.terms import Effect, resolve_effects
from procreg.procs.model.linear.cells import (
    limit_columns,
    limits_head,
    mean_format,
    number_column,
    variance_columns,
)
from procreg.procs.model.linear.functions import coefficients_table
from procreg.procs.model.linear.lsmeans import Differences, covariate_means, covariate_values
from procreg.procs.regression.glm.comparisons import limit_text
from procreg.procs.regression.glm.lines import hidden_differences, lines_table
from procreg.procs.regression.glm.lsmeans import LsMeans
from procreg.procs.regression.glm.means import class_effects
from procreg.procs.regression.glm.model import LinearAnalysis
from procreg.procs.regression.glm.plots import LinearModelPlots
from procreg.procs.shared.columns import (
    count_column,
    level_text,
    p_column,
    ratio_column,
    text_column,
)
from procreg.procs.shared.emitting import emit
from procreg.syntax.statements import Statement

_PLANNED = (
    "NOTE: To ensure overall protection level, only probabilities associated with pre-planned "
    "comparisons should be used."
)
_SIX_PLACES = fixed(12, 6)


def run_lsmeans(
    analysis: LinearAnalysis, statement: Statement, plots: LinearModelPlots, quiet: bool
) -> list[Dataset]:
    """Show them, and return the parts of OUT=."""
    options = statement.options
    at = covariate_values(options, covariate_means(analysis.rows)) if "at" in options else None
    every = [
        LsMeans(response, effect, statement, at)
        for effect in class_effects(analysis.model, statement)
        for response in analysis.responses
    ]
    slices = _slices(analysis, statement, [means.effect for means in every])
    place = " at " + ", ".join(f"{n}={numbers.best(v, 8)}" for n, v in at.items()) if at else ""
    # Several dependent variables stand side by side if only their means are asked for.
    together = set(options) <= {"at", "out", "plots", "singular", "slice"}
    size = len(analysis.responses) if together else 1
    for start in range(0, 0 if quiet or options["noprint"] else len(every), size):
        _show(every[start : start + size], f"Least Squares Means{place}", plots)
        for means, by in product(every[start : start + size], slices):
            if means.effect.contains(by) and analysis.model.context.output.wants("SlicedANOVA"):
                analysis.page(f"Least Squares Means{place}", path=("LSMEANS", means.effect.name))
                _emit(means, _sliced_table(means, by))
    return [_dataset(means) for means in every] if options["out"] else []


def _slices(
    analysis: LinearAnalysis, statement: Statement, effects: Sequence[Effect]
) -> list[Effect]:
    model = analysis.model
    written = [e for s in statement.options.settings if s.option.name == "slice" for e in s.value]
    slices = resolve_effects(tuple(written), model.dataset, model.class_names)
    for by in slices:
        if not any(effect.contains(by) for effect in effects):
            text = f"SLICE={by.name} is not part of any interaction in this statement."
            raise SasError(text, statement.position)
    return list(slices)


def _emit(means: LsMeans, table: Table) -> None:
    keys = {"Effect": means.effect.name, "Dependent": means.response.name}
    means.response.model.context.output.table(table, keys)


def _show(beside: Sequence[LsMeans], heading: str, plots: LinearModelPlots) -> None:
    means = beside[0]
    analysis, differences = means.response.analysis, means.differences
    lines = [heading]
    if differences and differences.method != "t":
        lines.append(f"Adjustment for Multiple Comparisons: {differences.adjustment}")
    if means.error_words:
        lines += ["", f"Standard Errors and Probabilities Calculated Using {means.error_words}"]
    analysis.page(*lines, path=("LSMEANS",))
    if len(beside) > 1:
        make = partial(_joint_table, beside)
        emit(analysis.model.context.output, "LSMeans", make, Effect=means.effect.name)
    else:
        for table in _tables(means):
            _emit(means, table)
    for each in beside:
        plots.lsmeans(each)
    if differences and differences.method == "t" and len(means) > 2:
        analysis.model.context.output.text(Text(_PLANNED, "note", "Diff"))


def _tables(means: LsMeans) -> Iterator[Table]:
    options, differences = means.options, means.differences
    wanted = means.response.model.context.output.wants
    if options["e"] is True and wanted("LSMeanCoef"):
        title = f"Coefficients for {means.effect.name} Least Square Means"
        heads = [" ".join(levels) for levels in means.levels]
        yield coefficients_table(
            means.response.analysis.terms, "LSMeanCoef", title, means.functions, heads
        )
    if wanted("LSMeans"):
        yield _means_table(means)
    if wanted("Diff") and differences and differences.control is None and len(means) > 2:
        yield _matrix_table(means, differences)
    if options["cl"] and wanted("LSMeanCL"):
        limits = means.means - means.margin, means.means + means.margin
        columns = [*_level_columns(means), _mean_column(means, _SIX_PLACES)]
        columns += limit_columns(*limits, _SIX_PLACES, limits_head(means.alpha))
        yield Table("LSMeanCL", columns)
    if differences and options["cl"] and wanted("LSMeanDiffCL"):
        yield _limits_table(means, differences)
    if differences and options["lines"] and means.estimable.any() and wanted("LSMLines"):
        yield _lines_table(means, differences)


def _level_columns(means: LsMeans) -> list[Column]:
    pairs = zip(means.effect.classes, zip(*means.levels, strict=True), strict=True)
    return [text_column(name, name, texts, key=True) for name, texts in pairs]


def _mean_head(means: LsMeans, width: int) -> str:
    head = f"{means.response.name} LSMEAN"
    return head if len(head) <= width else f"{means.response.name}\nLSMEAN"


def _mean_column(means: LsMeans, shown: CellFormat) -> Column:
    head = _mean_head(means, 12)
    return number_column("LSMean", head, means.means, lambda v: shown(v) if v == v else "Non-est")


def _number_column(numbers: np.ndarray) -> Column:
    return count_column("LSMeanNumber", "LSMEAN\nNumber", numbers + 1.0, 8)


def _means_table(means: LsMeans) -> Table:
    differences, errors = means.differences, means.options["stderr"]
    shown = mean_format(means.means, means.stderr if errors else ())
    columns = [*_level_columns(means), _mean_column(means, shown)]
    beside = differences is not None and (differences.control is not None or len(means) == 2)
    if errors:
        p = t_tails(ratio(means.means, means.stderr), means.error.df)
        columns.append(number_column("StdErr", "Standard\nError", means.stderr, shown))
        columns.append(p_column("Probt", "H0:LSMEAN=0\nPr > |t|" if beside else "Pr > |t|", p))
    if differences:
        numbered = [_number_column(np.arange(len(means)))]
        columns += _test_columns(means, differences) if beside else numbered
    return Table("LSMeans", columns)


def _joint_table(beside: Sequence[LsMeans]) -> Table:
    columns = [
        replace(_mean_column(means, mean_format(means.means)), name=f"{means.response.name}LSMean")
        for means in beside
    ]
    return Table("LSMeans", [*_level_columns(beside[0]), *columns])


def _test_columns(means: LsMeans, differences: Differences) -> list[Column]:
    t, p = np.full((2, len(means)), BLANK)
    t[differences.first], p[differences.first] = differences.t, differences.probability
    parts = ("H0:LSMean1=", "LSMean2") if differences.control is None else ("H0:LSMean=", "Control")
    span = Span(("" if means.options["tdiff"] else "\n").join(parts))
    head = ("Pr > |t|", "Pr > t", "Pr < t")[differences.side]
    columns = [
        ratio_column("tDiff", "t Value", t, span=span),
        p_column("ProbtDiff", head, p, span=span),
    ]
    return columns if means.options["tdiff"] else columns[1:]


def _matrix_table(means: LsMeans, differences: Differences) -> Table:
    p, t = differences.square(differences.probability), differences.square(differences.t, -1)
    np.fill_diagonal(p, BLANK)
    np.fill_diagonal(t, BLANK)
    with_t = means.options["tdiff"]
    # The columns narrow before the table breaks into panels.
    room = (means.response.model.context.output.style.linesize - 4) // len(means)
    width = min(max(room - 4, 8 if with_t else 6), 10)
    rows = [f"{number:4}" for number in range(1, len(means) + 1)]
    columns = [
        Column("RowName", "i/j", [r.strip() for r in rows], cells=rows, align="left", key=True)
    ]
    for j in range(len(means)):
        cells = [
            f"{best(8)(a)}\n{pvalue(b)}" if with_t else pvalue(b)
            for a, b in zip(t[:, j], p[:, j], strict=True)
        ]
        columns.append(
            Column(
                f"_{j + 1}", str(j + 1), p[:, j], width=width, cells=cells, sas_format="PVALUE6.4"
            )
        )
    null = "for H0: LSMean(i)=LSMean(j)"
    title = (
        f"Least Squares Means for Effect {means.effect.name}\nt {null} / Pr > |t|"
        if with_t
        else f"Least Squares Means for effect {means.effect.name}\nPr > |t| {null}"
    )
    title += f"\n \nDependent Variable: {means.response.name}"
    return Table("Diff", columns, title, gaps=(4, 3, 2) if room >= width + 2 else (4,))


def _limits_table(means: LsMeans, differences: Differences) -> Table:
    head = f"Simultaneous {level_text(means.alpha)}%\nConfidence Limits"
    head = limits_head(means.alpha) if differences.method == "t" else head
    width = len(str(len(means)))
    columns = [
        count_column("i", "i", differences.first + 1.0, width),
        count_column("j", "j", differences.second + 1.0, width),
        number_column(
            "Difference", "Difference\nBetween\nMeans", differences.estimate, _SIX_PLACES
        ),
        *limit_columns(
            *differences.limits, limit_text(_SIX_PLACES), f"{head} for\nLSMean(i)-LSMean(j)"
        ),
    ]
    return Table("LSMeanDiffCL", columns, f"Least Squares Means for Effect {means.effect.name}")


def _lines_table(means: LsMeans, differences: Differences) -> Table:
    rounded = [float(f"{value:.12g}") for value in means.means]  # of equal means, the last leads
    order = np.argsort(rounded, kind="stable")[: means.estimable.sum()][::-1]
    differs = (differences.square(differences.probability) < means.alpha)[np.ix_(order, order)]
    values = means.means[order]
    decimals = max(len(numbers.best(value, 8).partition(".")[2]) for value in values)
    shown = fixed(16, decimals)
    width = 1 + len(shown(np.abs(values).max()))
    columns = [
        number_column("LSMean", _mean_head(means, width), values, shown, width=width),
        *(
            replace(c, values=[c.values[i] for i in order], key=False)
            for c in _level_columns(means)
        ),
        replace(_number_column(order), width=0),
    ]
    title = (
        f"{differences.adjustment} Comparison Lines for Least Squares Means of {means.effect.name}"
        "\n \nLS-means with the same letter are not significantly different."
    )
    table = lines_table("LSMLines", "", differs, columns, title)
    if pairs := [f"({order[i] + 1},{order[j] + 1})" for i, j in hidden_differences(differs)]:
        note = (
            "The LINES display does not reflect all significant comparisons. The following "
            f"additional pairs are significantly different: {' '.join(pairs)}"
        )
        return replace(table, notes=[note])
    return table


def _sliced_table(means: LsMeans, by: Effect) -> Table:
    """For each level of `by`, the test that the estimable LS-means within it are equal."""
    analysis, places = means.response.analysis, [means.effect.classes.index(n) for n in by.classes]
    cells = analysis.terms.by_effect[means.effect].cells[:, places]
    _, firsts, member = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    sources = []
    for index in range(len(firsts)):
        rows = means.functions[(member.ravel() == index) & means.estimable]
        sources.append(
            means.response.tested("", analysis.estimator.hypothesis(rows[1:] - rows[:1]))
        )
    df, ss, error = [s.df for s in sources], [s.ss for s in sources], means.error
    columns = [
        *(
            text_column(name, name, [means.levels[i][place] for i in firsts], key=True)
            for name, place in zip(by.classes, places, strict=True)
        ),
        *variance_columns(df, ss, error.ms, error.df, "Sum of\nSquares", shown=_SIX_PLACES),
    ]
    title = f"{means.effect.name} Effect Sliced by {by.name} for {means.response.name}"
    return Table("SlicedANOVA", columns, title)


def _dataset(means: LsMeans) -> Dataset:
    analysis, effect = means.response.analysis, means.effect
    names = [means.response.name] * len(means)
    columns: list[tuple[Variable, object]] = [(describe("_NAME_", names), names)]
    listed = {n for e in class_effects(analysis.model, means.statement) for n in e.classes}
    for name, factor in analysis.design.factors.items():
        if name in effect.classes:
            cells = analysis.terms.by_effect[effect].cells[:, effect.classes.index(name)]
            columns.append((factor.variable, factor.values[cells]))
        elif name in listed:
            columns.append(
                (factor.variable, ["" if factor.variable.is_text else np.nan] * len(means))
            )
    columns += [(Variable("LSMEAN"), means.means), (Variable("STDERR"), means.stderr)]
    if means.options["cov"]:
        columns.append((Variable("NUMBER"), np.arange(1.0, len(means) + 1)))
        columns += [(Variable(f"COV{j}"), values) for j, values in enumerate(means.covariance, 1)]
    return with_leading(Dataset.from_columns(columns), analysis.rows.by_columns)
