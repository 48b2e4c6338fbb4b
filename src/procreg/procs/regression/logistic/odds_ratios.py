"""Odds ratios: those of the main effects, and those that UNITS and ODDSRATIO statements ask for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from procreg.data.formats.numbers import best
from procreg.datastep.variable_lists import resolve
from procreg.engine.arrays import Floats
from procreg.engine.generalized.fit import GeneralizedFit
from procreg.errors import SasError
from procreg.procs.model.effects.classes import Factor
from procreg.procs.model.generalized.hypotheses import (
    confidence_limits,
    estimable,
    estimate_functions,
    for_predictor,
    slope_predictors,
)
from procreg.procs.model.held_values import (
    HeldAt,
    HeldValue,
    held_levels,
    held_numbers,
    reference_level,
)
from procreg.procs.regression.logistic.analysis import LogisticAnalysis
from procreg.procs.regression.logistic.statements import UNITS, RatioVariable, Unit
from procreg.record import record
from procreg.syntax.statements import Statement

_COMPARED_CODINGS = ("effect", "glm", "reference")


@record
class LogOddsRatio:
    """A log odds ratio."""

    label: str
    response: str  # the level of its logit, if each has slopes of its own
    function: Floats  # of the parameters; NaN if the model lacks a cell that it needs
    unit: float = 1.0


@record
class OddsRatios:
    comparisons: Sequence[LogOddsRatio]
    estimate: Floats
    lower: Floats
    upper: Floats


def evaluate(
    analysis: LogisticAnalysis,
    fit: GeneralizedFit,
    comparisons: Sequence[LogOddsRatio],
    tolerance: float | None = None,
) -> OddsRatios:
    """With a `tolerance` the limits are from the profile likelihood."""
    functions = np.array([comparison.function for comparison in comparisons])
    is_finite = np.isfinite(functions).all(axis=1)
    is_finite[is_finite] = estimable(analysis.model, fit, functions[is_finite])
    values = np.full((3, len(functions)), np.nan)
    values[0, is_finite] = estimate_functions(fit, functions[is_finite])[0]
    alpha = analysis.request.alpha
    values[1:, is_finite] = confidence_limits(
        analysis.model, fit, functions[is_finite], alpha, tolerance
    )
    with np.errstate(over="ignore"):
        return OddsRatios(comparisons, *np.exp(values))


def _by_logit(
    analysis: LogisticAnalysis, fit: GeneralizedFit, label: str, slopes: Floats, unit: float = 1.0
) -> list[LogOddsRatio]:
    """`slopes` has a coefficient for each of the fit's columns."""
    predictors, row = slope_predictors(fit.likelihood), np.append(0.0, slopes)[None]
    functions = [for_predictor(fit.likelihood, row, predictor)[0] for predictor in predictors]
    if slopes.any() and all(np.array_equal(each, functions[0]) for each in functions[1:]):
        predictors = range(1)  # an effect with a common slope, beside some without
    return [
        LogOddsRatio(
            label,
            analysis.levels.modeled[predictor] if len(predictors) > 1 else "",
            functions[predictor],
            unit,
        )
        for predictor in predictors
    ]


def main_comparisons(
    analysis: LogisticAnalysis,
    fit: GeneralizedFit,
    units: Mapping[str, Sequence[float]] | None = None,
) -> list[LogOddsRatio]:
    """For each variable that is in no product. One that `units` lacks is left out."""
    if analysis.family.link.name != "logit":
        return []
    effects, factors = analysis.model.effects(fit.likelihood), analysis.rows.design.factors
    entangled = {
        name for effect in effects if len(effect.variables) > 1 for name in effect.variables
    }
    plain = [effect for effect in effects if not entangled & set(effect.variables)]
    compared = [
        factors[e.name]
        for e in plain
        if e.classes and factors[e.name].spec.param in _COMPARED_CODINGS
    ]
    name_width = max((len(factor.variable.name) for factor in compared), default=0)
    comparisons = []
    for effect in plain:
        span = analysis.model.effect_columns[effect]
        inside = np.array([column in span for column in fit.likelihood.columns], bool)
        if not effect.classes:
            for unit in (1.0,) if units is None else units.get(effect.name, ()):
                comparisons += _by_logit(
                    analysis, fit, effect.name, np.where(inside, unit, 0.0), unit
                )
        elif (factor := factors[effect.name]).spec.param in _COMPARED_CODINGS:
            reference, coding = reference_level(factor), factor.coding.dense()
            others = [level for level in range(len(factor)) if level != reference]
            level_width = max((len(factor.texts[level]) for level in others), default=0)
            for level in others:
                slopes = np.zeros(len(inside))
                slopes[inside] = coding[level] - coding[reference]
                label = f"{effect.name:{name_width}} {factor.texts[level]:{level_width}}"
                comparisons += _by_logit(
                    analysis, fit, f"{label} vs {factor.texts[reference]}", slopes
                )
    return comparisons


def default_ratios(analysis: LogisticAnalysis, fit: GeneralizedFit) -> OddsRatios | None:
    comparisons = main_comparisons(analysis, fit)
    ratios = evaluate(analysis, fit, comparisons) if comparisons else None
    return ratios if ratios and not np.isnan(ratios.estimate).all() else None


def requested_units(analysis: LogisticAnalysis) -> dict[str, list[float]] | None:
    """By variable. None without a UNITS statement."""
    rows, statements = analysis.rows, analysis.request.step.all(UNITS)
    written: dict[str, list[Unit]] = {}
    for statement in statements:
        for entry in statement.body:
            for variable in resolve(entry.variables, rows.spec.dataset):
                if variable.name not in rows.spec.covariates:
                    text = (
                        f"UNITS takes continuous variables of the model, and {variable.name} is "
                        "not one."
                    )
                    raise SasError(text, statement.position)
                written[variable.name] = entry.units
        if statement.options["default"]:
            written = dict.fromkeys(rows.spec.covariates, statement.options["default"]) | written

    def size(name: str, unit: Unit) -> float:
        return (
            unit.size * _covariate_moments(analysis, name)[1] if unit.in_deviations else unit.size
        )

    sizes = {name: [size(name, unit) for unit in units] for name, units in written.items()}
    return sizes if statements else None


def _covariate_moments(analysis: LogisticAnalysis, name: str) -> tuple[float, float]:
    """Its mean and standard deviation, with each trial as an observation."""
    held = analysis.rows.held
    rows = analysis.model.shifted_rows(held, analysis.full.on(()))
    values = held.chunk[name].to_numpy()[held.used]
    weights = np.broadcast_to(rows.mass, len(rows))[held.used]
    mean = np.average(values, weights=weights)
    return float(mean), float(np.sqrt(weights @ (values - mean) ** 2 / (analysis.observations - 1)))


def requested_comparisons(
    analysis: LogisticAnalysis,
    statement: Statement[RatioVariable],
    units: Mapping[str, Sequence[float]],
) -> list[LogOddsRatio]:
    """At each value of the variables with which this one interacts."""
    fit, spec, written = analysis.fit, analysis.rows.spec, statement.body.variable
    name = spec.dataset.variable(written.text, written.position).name
    if not any(name in effect.variables for effect in spec.effects):
        raise SasError(f"The ODDSRATIO variable {name} is not in the model.", written.position)
    effects = [e for e in analysis.model.effects(fit.likelihood) if name in e.variables]
    if not effects or analysis.family.link.name != "logit":
        cause = "the link is not the logit" if effects else f"{name} is not in the final model"
        text = f"The ODDSRATIO statement has no effect, as {cause}."
        analysis.request.context.log.warning(text, statement.position)
        return []
    design = analysis.model.design(fit.likelihood).for_scoring(False)
    partners = [v for e in effects for v in e.variables if v != name or e.variables.count(v) > 1]
    by_variable = {
        spec.dataset.variable(h.variable.text, h.variable.position).name: h
        for h in statement.options.arguments("at") or ()
    }
    held = {v: _held_values(analysis, v, by_variable.get(v)) for v in dict.fromkeys(partners)}
    anywhere = {
        v: design.factors[v].values[0] if v in design.factors else 0.0 for v in design.inputs
    }
    comparisons = []
    for choices in product(*held.values()):
        point = anywhere | {v: choice.value for v, choice in zip(held, choices, strict=True)}
        pairs = zip(held, choices, strict=True)
        place = " ".join(f"{v}={choice.text}" for v, choice in pairs)
        for contrast, ends in _changes(
            design.factors.get(name), point[name], statement, units.get(name)
        ):
            first, second = design(pd.DataFrame(point | {name: ends}))
            label = " ".join(
                filter(None, [statement.body.label or name, contrast, place and f"at {place}"])
            )
            comparisons += _by_logit(analysis, fit, label, first - second)
    response = spec.responses[0].name
    return [
        replace(c, label=f"{response} {c.response}: {c.label}") if c.response else c
        for c in comparisons
    ]


def _changes(
    factor: Factor | None, start: Any, statement: Statement, units: Sequence[float] | None
) -> Iterator[tuple[str, Sequence[Any]]]:
    """What a label says of each, and the two values that it compares."""
    if factor is None:
        yield from (
            (f"units={best(u, 6)}" if units else "", [start + u, start]) for u in units or [1.0]
        )
        return
    pairs = list(combinations(range(len(factor)), 2))
    if statement.options["diff"] == "ref":
        reference = reference_level(factor)
        pairs = [(level, reference) for level in range(len(factor)) if level != reference]
    for first, second in pairs:
        yield (
            f"{factor.texts[first]} vs {factor.texts[second]}",
            list(factor.values[[first, second]]),
        )


def _held_values(analysis: LogisticAnalysis, name: str, at: HeldAt | None) -> list[HeldValue]:
    if name in analysis.rows.design.factors:
        return held_levels(analysis.rows.design.factors[name], at)
    mean = _covariate_moments(analysis, name)[0]
    values = [HeldValue(best(mean, 6), mean)]
    if at:
        low, _, high = analysis.rows.covariate_ranges[name]
        values = held_numbers(at, (low, mean, high))
    return [held._replace(text=held.text.ljust(6)) for held in values]
