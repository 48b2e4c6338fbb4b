"""The tables of one step's model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from procreg.engine.least_squares.fit import LeastSquaresFit
from procreg.output.cells import BLANK, fixed
from procreg.output.group_reports import BatchTable
from procreg.output.tables import Column, Span, Table
from procreg.procs.model.effects.design import Parameter
from procreg.procs.model.effects.tables import parameter_labels
from procreg.procs.model.effects.terms import Effect
from procreg.procs.model.linear.variance_tables import anova_table
from procreg.procs.regression.glmselect.selection import EffectSelection
from procreg.procs.shared.columns import (
    banded,
    count_column,
    fixed_column,
    p_column,
    ratio_column,
    statistic,
    text_column,
)
from procreg.procs.shared.facts import labelled_values

if TYPE_CHECKING:
    from procreg.engine.selection.stepwise_batch import PathBatch

_estimate = banded(12, (1e4, 0), (1e-4, 6), (1e-7, 9))
_GAPS = (4, 3, 2, 1)


def shows_p_values(selection: EffectSelection) -> bool:
    request = selection.request
    wanted = request.options["showpvalues"] or request.rules.method == "none"
    return wanted and not request.shrunken


def effects_table(selection: EffectSelection) -> Table:
    names = " ".join(selection.with_intercept(selection.selected))
    columns = [
        text_column("Label", "", ["Effects:"]),
        text_column("Effects", "", [names], flow=True),
    ]
    return Table("SelectedEffects", columns, gaps=(1,))


def variance_table(selection: EffectSelection, fit: LeastSquaresFit) -> Table:
    table = anova_table(fit if fit.model_df else replace(fit, sse=fit.sst))
    source, *columns, probability = table.columns
    columns = [replace(source, width=0), *columns]
    if shows_p_values(selection):
        columns.append(probability)
    return replace(table, columns=columns)


def statistics_table(selection: EffectSelection, step: int, fit: LeastSquaresFit) -> Table:
    shown = selection.statistics
    criteria = fit.criteria(selection.scores.problem.full.mse if shown & {"bic", "cp"} else None)
    rows = {"Root MSE": fit.rmse, "Dependent Mean": fit.y_mean}
    rows |= {"R-Square": fit.rsquare, "Adj R-Sq": fit.adjrsq}
    rows |= {"AIC": criteria.full_aic, "AICC": criteria.aicc}
    if shown & {"bic", "cp"}:
        rows |= {"BIC": criteria.bic, "C(p)": criteria.cp}
    if "press" in shown:
        rows["PRESS"] = selection.values("press")[step]
    rows["SBC"] = criteria.sbc
    labels = {
        "ase": "ASE (Train)" if shown & {"validate", "test"} else "ASE",
        "validate": "ASE (Validate)",
        "test": "ASE (Test)",
        "cv": "CV PRESS",
        "cvex": "CVEX PRESS",
    }
    rows |= {label: selection.values(name)[step] for name, label in labels.items() if name in shown}
    formats = [fixed(11, 4) if "R-Sq" in label else statistic for label in rows]
    return Table("FitStatistics", labelled_values(list(rows.items()), formats, width=11))


def estimates_table(selection: EffectSelection, step: int, fit: LeastSquaresFit) -> Table:
    options, lead = selection.request.options, int(fit.intercept)
    place = {column: index for index, column in enumerate(fit.x, lead)}
    members = [(c, column) for c in selection.members(step) for column in c.columns]
    order = [*range(lead), *(place[column] for _, column in members)]
    names = np.array(selection.parameter_names(fit), object)[order].tolist()
    effects = selection.with_intercept([candidate.name for candidate, _ in members])
    labels = names
    parameters = () if selection.design.is_uncoded else selection.design.parameters
    if parameters and any(
        parameters[column].qualifiers and not c.is_split for c, column in members
    ):
        shown = [_named("Intercept")] if fit.intercept else []
        shown += [_named(c.name) if c.is_split else parameters[column] for c, column in members]
        labels = parameter_labels(shown)
    columns = _estimate_columns(selection, fit, order, effects, names, labels)
    if options["cvdetails"] in ("all", "coeffs") and "cv" in selection.statistics:
        span = Span("Cross Validation Estimates", "-")
        for number, values in enumerate(_fold_estimates(selection, step, fit), 1):
            name, head = f"CVEst{number}", str(number)
            columns.append(Column(name, head, values[order], _estimate, 12, span=span))
    return Table("ParameterEstimates", columns, "Parameter Estimates", gaps=_GAPS)


def estimates_batch(first: EffectSelection, batch: "PathBatch") -> list[BatchTable]:
    """The selected models' tables. The BY groups have the same effects, of one column each."""
    groups = np.flatnonzero(batch.has_fit)
    fit, names = batch.fit.group(groups), first.with_intercept(first.column_names)
    effects = first.with_intercept([candidate.name for candidate in first.candidates])
    columns = _estimate_columns(first, fit, [*range(len(names))], effects, names, names)
    return [BatchTable(Table("ParameterEstimates", columns), groups, present=~fit.aliased)]


def _estimate_columns(
    selection: EffectSelection,
    fit: LeastSquaresFit,
    order: list[int],
    effects: list[str],
    names: list[str],
    labels: Sequence[str],
) -> list[Column]:
    def estimates(name: str, head: str, values: np.ndarray) -> Column:
        return Column(name, head, values[..., order], _estimate, 12)

    options = selection.request.options
    columns = [
        Column("Effect", None, effects),
        text_column("Parameter", "Parameter", names, key=True, cells=labels),
        count_column("DF", "DF", 1.0 - fit.aliased[..., order], 2),
        estimates("Estimate", "Estimate", fit.estimate),
    ]
    standardized = estimates("StandardizedEst", "Standardized\nEstimate", fit.standardized)
    columns.append(standardized if options["stb"] else replace(standardized, head=None))
    if not selection.request.shrunken:
        columns.append(estimates("StdErr", "Standard\nError", fit.stderr))
        columns.append(ratio_column("tValue", "t Value", fit.t_value[..., order]))
        probability = p_column("Probt", "Pr > |t|", fit.t_probability[..., order])
        columns.append(
            probability if shows_p_values(selection) else replace(probability, head=None)
        )
    return columns


def _named(name: str) -> Parameter:
    return Parameter(Effect((name,)))


def _fold_estimates(
    selection: EffectSelection, step: int, fit: LeastSquaresFit
) -> list[np.ndarray]:
    scores = selection.scores
    refits = scores.refits("cv")
    every = refits.slopes(selection.path.inside[step][scores.owners])
    return [
        np.r_[train.mean[-1] - train.mean[:-1] @ slopes, slopes[list(fit.x)]]
        if fit.intercept
        else slopes[list(fit.x)]
        for train, slopes in zip(refits.train, every, strict=True)
    ]


def folds_table(selection: EffectSelection, step: int) -> Table:
    scores = selection.scores
    errors = scores.refits("cv").errors(selection.path.inside[step][scores.owners])
    left_out = np.array([fold.n for fold in scores.folds])
    span = Span("Observations", "-")
    columns = [
        Column("CVIndex", "Index", [*map(str, range(1, len(errors) + 1)), "Total"]),
        count_column("nFit", "Fitted", [*(left_out.sum() - left_out), BLANK], span=span),
        count_column("nOmit", "Left Out", [*left_out, BLANK], span=span),
        fixed_column("CVPRESS", "CV PRESS", [*errors, errors.sum()], 10, 4),
    ]
    return Table(
        "CVDetails", columns, "Cross Validation Details", rules_before=frozenset([len(errors)])
    )


def sentence_table(name: str, column: str, text: str) -> Table:
    """A sentence that ODS OUTPUT can capture."""
    return Table(name, [text_column(column, "", [text], flow=True)])
