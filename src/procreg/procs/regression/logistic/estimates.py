"""The tables of the parameters' estimates and their limits."""

from typing import TYPE_CHECKING

import numpy as np

from procreg.data.formats.numbers import best
from procreg.engine.arrays import over
from procreg.engine.generalized.fit import GeneralizedFit
from procreg.engine.probability import chi_square_tail
from procreg.output.cells import BLANK
from procreg.output.tables import Column, Table
from procreg.procs.model.generalized.hypotheses import confidence_limits
from procreg.procs.model.generalized.tables import (
    WIDE_GAPS,
    estimate_column,
    level_columns,
    limit_columns,
)
from procreg.procs.regression.logistic.analysis import LogisticAnalysis
from procreg.procs.shared.columns import (
    count_column,
    fixed_column,
    level_text,
    p_column,
    text_column,
)

if TYPE_CHECKING:
    from procreg.engine.generalized.binary_groups import GroupFits

LIMIT_KINDS = {"pl": "Profile-Likelihood", "wald": "Wald"}
# The standard deviation of the distribution behind each link.
_LINK_DEVIATIONS = {"logit": np.pi / np.sqrt(3), "probit": 1.0, "cloglog": np.pi / np.sqrt(6)}


def response_column(analysis: LogisticAnalysis, levels: list[str]) -> list[Column]:
    """Where slopes differ by level, the level to which each row belongs."""
    if not analysis.full.has_slopes_by_level:
        return []
    width = max(8, *map(len, analysis.levels.texts))
    return [text_column("Response", analysis.rows.spec.responses[0].name, levels, width, key=True)]


def _name_columns(analysis: LogisticAnalysis, fit: GeneralizedFit, name: str) -> list[Column]:
    names = analysis.model.names(fit.likelihood)
    responses = response_column(analysis, [each.response for each in names])
    levels = [
        (each.response,) if each.response and not responses else each.parameter.levels
        for each in names
    ]
    effects = text_column(name, "Parameter", [each.effect.name for each in names], key=True)
    return [effects, *level_columns(levels, "ClassVal", 0, gap=1), *responses]


def estimates_table(
    analysis: LogisticAnalysis, fit: GeneralizedFit, alike: "GroupFits | None" = None
) -> Table:
    """With `alike`, the numbers are those of its groups."""
    options, likelihood, numbers = analysis.request.options, fit.likelihood, alike or fit
    estimates, errors = np.where(fit.free, numbers.estimates, 0.0), numbers.standard_errors
    wald = over(estimates, errors) ** 2
    columns = [
        *_name_columns(analysis, fit, "Variable"),
        count_column("DF", "DF", fit.free.astype(float), 2, key=True),
        estimate_column("Estimate", "Estimate", estimates),
        estimate_column("StdErr", "Standard\nError", errors),
        fixed_column("WaldChiSq", "Wald\nChi-Square", wald, 10, 4),
        p_column("ProbChiSq", "Pr > ChiSq", chi_square_tail(wald, 1)),
    ]
    if options["stb"]:
        slopes, standardized = likelihood.is_slope, np.full(len(estimates), BLANK)
        spreads = likelihood.sample.standard_deviations[likelihood.parameter_columns[slopes]]
        standardized[slopes] = (
            estimates[slopes] * spreads / _LINK_DEVIATIONS[analysis.family.link.name]
        )
        columns.append(estimate_column("StandardizedEst", "Standardized\nEstimate", standardized))
    if options["expb"] and analysis.family.link.name == "logit":
        with np.errstate(over="ignore"):
            exponentials = np.where(fit.free, np.exp(estimates), np.nan)
        columns.append(fixed_column("ExpEst", "Exp(Est)", exponentials, 8, 3))
    if options["parmlabel"]:
        columns.append(text_column("Label", "Label", parameter_labels(analysis, fit), flow=True))
    columns.append(Column("_ESTTYPE_", None, [estimate_type(fit)] * len(fit.free)))
    penalized = "Penalized " if likelihood.firth else ""
    return Table(
        "ParameterEstimates", columns, f"Analysis of {penalized}Maximum Likelihood Estimates"
    )


def estimate_type(fit: GeneralizedFit) -> str:
    return "PMLE" if fit.likelihood.firth else "MLE"


def parameter_labels(analysis: LogisticAnalysis, fit: GeneralizedFit) -> list[str]:
    spec, labels = analysis.rows.spec, []
    event = analysis.levels.modeled[0] if analysis.levels.factor is not None else ""
    for name in analysis.model.names(fit.likelihood):
        effect = name.effect
        captions = [spec.dataset.variable(each).caption for each in effect.variables]
        levels = [
            "",
        ] * len(effect.continuous) + list(name.parameter.levels)
        label = " * ".join(" ".join(pair).strip() for pair in zip(captions, levels, strict=True))
        level = name.response or ("" if label else event)
        label = label or "Intercept"
        labels.append(f"{label}: {spec.responses[0].name}={level}" if level else label)
    return labels


def limits_table(analysis: LogisticAnalysis, kind: str) -> Table:
    fit, request = analysis.fit, analysis.request
    functions = np.eye(len(fit.point))[fit.free]
    tolerance = request.options["plconv"] if kind == "pl" else None
    limits = np.full((2, len(fit.point)), np.nan)
    limits[:, fit.free] = confidence_limits(
        analysis.model, fit, functions, request.alpha, tolerance
    )
    columns = [
        *_name_columns(analysis, fit, "Parameter"),
        estimate_column("Estimate", "Estimate", np.where(fit.free, fit.estimates, 0.0)),
        *limit_columns(f"{level_text(request.alpha)}% Confidence Limits", *limits),
    ]
    title = f"Parameter Estimates and {LIMIT_KINDS[kind]}\nConfidence Intervals"
    return Table("CLparmPL" if kind == "pl" else "CLparmWald", columns, title, gaps=WIDE_GAPS)


def dependencies_table(analysis: LogisticAnalysis, fit: GeneralizedFit) -> Table:
    """Each aliased column as a combination of those before it."""
    linear = analysis.model.least_squares(fit.likelihood)
    names = [analysis.rows.design.parameters[column].name for column in fit.likelihood.columns]
    names = ["Intercept", *names] if linear.intercept else names
    aliased, equations = np.flatnonzero(linear.aliased), []
    for row in linear.dependencies[aliased]:
        sizes = {place: best(abs(row[place]), 7) for place in np.flatnonzero(row)}
        terms = (
            f"{'-' if row[place] < 0 else '+'} {'' if size == '1' else f'{size} * '}{names[place]}"
            for place, size in sizes.items()
        )
        equations.append(" ".join(terms).removeprefix("+ ") or "0")
    columns = [
        Column("Variable", "", [f"{names[place]} =" for place in aliased]),
        text_column("Equation", "", equations, flow=True),
    ]
    title = (
        "NOTE: The following parameters have been set to 0, since the variables are a\n"
        "linear combination of other variables as shown."
    )
    return Table("LinDep", columns, title, gaps=(2,))
