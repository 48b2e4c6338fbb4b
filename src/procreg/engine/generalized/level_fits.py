"""Fits of a response with levels. They start from the model that has only intercepts."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from procreg.engine.arrays import Floats
from procreg.engine.generalized.fit import ChiSquare, FitEnding, GeneralizedFit, ScoreTests
from procreg.engine.generalized.likelihood import (
    INTERCEPT,
    Likelihood,
    generalized_inverse,
    independent,
)
from procreg.engine.generalized.mean_fits import least_squares_start
from procreg.engine.generalized.multinomial import Categorical
from procreg.engine.generalized.newton import StoppingRule, maximize, projected
from procreg.engine.generalized.passes import ShiftedRows, ShiftedSample
from procreg.record import record

# SAS's rules for calling the data separated.
FIRST_CHECKED_ITERATION = 8
_EXTREME_PROBABILITY = 0.95
_LARGEST_STANDARDIZED_VARIANCE = 5000

_EXACT = StoppingRule(100, gradient=1e-16, next_step=1e-10)


@record
class LevelTotals:
    counts: Floats  # of observations, or trials, at each level
    weights: Floats

    @classmethod
    def of(cls, sample: ShiftedSample, family: Categorical) -> "LevelTotals":
        return cls(*sample.total(partial(_level_totals, family)))


def _level_totals(family: Categorical, rows: ShiftedRows) -> Floats:
    shares = family.shares(rows)
    return np.array([(shares * size).sum(axis=1) for size in (rows.count, rows.mass)])


@record
class LevelFit:
    """A fit, and the fit of the same likelihood with every slope held at 0."""

    fit: GeneralizedFit
    null: GeneralizedFit

    @property
    def likelihood_ratio(self) -> ChiSquare:
        gain = self.fit.log_likelihood - self.null.log_likelihood
        return ChiSquare(2 * gain, self.fit.rank - self.null.rank)

    @property
    def score(self) -> ChiSquare:
        return ScoreTests(self.null, self.null.likelihood, self.null.derivatives).of_all()

    @property
    def wald(self) -> ChiSquare:
        return self.fit.wald_of(np.flatnonzero(self.fit.likelihood.is_slope))

    @cached_property
    def equal_slopes(self) -> ChiSquare:
        """The score test of a cumulative model against one with a slope for each predictor."""
        fit = self.fit
        every = frozenset(fit.likelihood.columns)
        larger = replace(fit.likelihood, unequal_slopes=every, observed=True)
        derivatives = larger.at(fit.point_in(larger))
        estimated = np.isin(larger.parameter_columns, fit.likelihood.parameter_columns[fit.free])
        inverse = generalized_inverse(derivatives.information, estimated, singular=1e-12)
        df = (larger.family.predictors - 1) * (fit.rank - self.null.rank)
        return ChiSquare(float(derivatives.gradient @ inverse @ derivatives.gradient), df)

    def with_dispersion(self, dispersion: float) -> "LevelFit":
        return LevelFit(self.fit.with_dispersion(dispersion), self.null.with_dispersion(dispersion))


def categorical_family(likelihood: Likelihood) -> Categorical:
    assert isinstance(likelihood.family, Categorical)
    return likelihood.family


def fit_null(likelihood: Likelihood, totals: LevelTotals, rule: StoppingRule) -> GeneralizedFit:
    is_intercept = likelihood.parameter_columns == INTERCEPT
    intercepts = categorical_family(likelihood).intercepts(totals.weights)
    if likelihood.intercept:
        intercepts -= likelihood.sample.typical_offset
    else:
        intercepts = (intercepts - intercepts[0])[len(intercepts) - is_intercept.sum() :]
    point = np.zeros(len(is_intercept))
    point[is_intercept] = intercepts
    start = GeneralizedFit(likelihood, point, likelihood.at(point), is_intercept)
    return maximize(start, replace(rule, iterations=25, check=None) if likelihood.firth else _EXACT)


def fit_levels(
    likelihood: Likelihood,
    totals: LevelTotals,
    rule: StoppingRule,
    initial: Mapping[int, float] | None = None,
    restrictions: Floats | None = None,
) -> LevelFit:
    """`initial` gives starting values for the parameters at some places. `restrictions` are
    linear functions of the parameters that must be 0.
    """
    null = fit_null(likelihood, totals, rule)
    start = replace(null, free=independent(null.derivatives.information))
    point, is_binary = start.point, likelihood.family.predictors == 1
    if is_binary and likelihood.sample.layout.has_offset and not likelihood.intercept:
        point = least_squares_start(likelihood).point  # the offset alone may be far out in a tail
    if initial:
        estimates = start.estimates.copy()
        estimates[list(initial)] = list(initial.values())
        point = likelihood.unshift(np.where(start.free, estimates, 0.0), sign=-1)
    if restrictions is not None:
        restrictions = likelihood.shifted_functions(restrictions)
        point = projected(point, start.point_covariance, restrictions)
    if not np.array_equal(point, start.point):
        start = replace(start, point=point, derivatives=likelihood.at(point))
    return LevelFit(maximize(start, rule, restrictions), null)


def separation(fit: GeneralizedFit) -> FitEnding | None:
    """A check for a `StoppingRule`."""
    likelihood = fit.likelihood
    if len(fit.history) <= FIRST_CHECKED_ITERATION:
        return None
    arguments = (categorical_family(likelihood), likelihood.coefficients(fit.point))
    extremes = likelihood.total(partial(_extreme_probabilities, *arguments))
    if min(extremes) > 0.5:
        return FitEnding.COMPLETE_SEPARATION
    slopes = likelihood.is_slope
    spreads = likelihood.sample.standard_deviations[likelihood.parameter_columns[slopes]]
    variance = np.max(fit.covariance.diagonal()[slopes] * spreads**2, initial=0.0)
    if max(extremes) >= _EXTREME_PROBABILITY and variance > _LARGEST_STANDARDIZED_VARIANCE:
        return FitEnding.QUASI_SEPARATION
    return None


def _extreme_probabilities(
    family: Categorical, coefficients: Floats, rows: ShiftedRows
) -> list[float]:
    """Of the levels that were observed."""
    probabilities = family.probabilities(coefficients @ rows.x + rows.offset)
    observed = probabilities[family.shares(rows) > 0]
    return [observed.min(), observed.max()]
