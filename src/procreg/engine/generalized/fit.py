"""A generalized linear model at the iterate where its fit stopped, and tests made there."""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from procreg.engine.arrays import Flags, Floats, Ints, root
from procreg.engine.generalized.families import Derivatives
from procreg.engine.generalized.likelihood import ALIASED, Likelihood, generalized_inverse
from procreg.engine.generalized.passes import ShiftedRows
from procreg.engine.probability import chi_square_tail
from procreg.record import record

# Towards a maximum at infinity, each step moves some linear predictor by about 1 under the logit
# and the log, and by no less than this under the other links.
RUNAWAY_STEP = 0.04
_DEPENDENT = 1e-11  # below this share of its variance, an element of a test follows from others


class FitEnding(Enum):
    CONVERGED = auto()
    ITERATION_LIMIT = auto()
    STALLED = auto()  # no step raised the likelihood
    COMPLETE_SEPARATION = auto()
    QUASI_SEPARATION = auto()


class Iterate(NamedTuple):
    ridge: float
    log_likelihood: float
    point: Floats


class ChiSquare(NamedTuple):
    value: float
    df: int

    @property
    def probability(self) -> float:
        return float(chi_square_tail(self.value, self.df))


def quadratic_test(vector: Floats, covariance: Floats) -> ChiSquare:
    """That the vector's mean is 0. Elements that follow from others add no degree of freedom."""
    inverse = generalized_inverse(covariance, singular=_DEPENDENT)
    df = int(np.count_nonzero(inverse.diagonal()))
    return ChiSquare(float(vector @ inverse @ vector) if df else np.nan, df)


@record
class GeneralizedFit:
    likelihood: Likelihood
    point: Floats
    derivatives: Derivatives
    free: Flags  # the parameters that are estimated: neither aliased nor held fixed
    ending: FitEnding = FitEnding.CONVERGED
    history: Sequence[Iterate] = ()

    @property
    def log_likelihood(self) -> float:
        return self.derivatives.log_likelihood

    @property
    def rank(self) -> int:
        return int(self.free.sum())

    @property
    def scale(self) -> float:
        return self.likelihood.scale(self.point)

    @cached_property
    def estimates(self) -> Floats:
        return self.likelihood.unshift(self.point)

    @cached_property
    def point_covariance(self) -> Floats:
        return generalized_inverse(self.derivatives.information, self.free)

    @cached_property
    def covariance(self) -> Floats:
        unshift = self.likelihood.unshift
        return unshift(unshift(self.point_covariance).T)

    @property
    def standard_errors(self) -> Floats:
        """NaN for a parameter that is not estimated."""
        return np.where(self.free, root(self.covariance.diagonal()), np.nan)

    def with_dispersion(self, dispersion: float) -> "GeneralizedFit":
        """The same estimates, with their covariance multiplied by the dispersion."""
        return replace(
            self,
            likelihood=replace(self.likelihood, dispersion=dispersion),
            derivatives=self.derivatives.divided(dispersion / self.likelihood.dispersion),
        )

    def with_expected_information(self) -> "GeneralizedFit":
        likelihood = replace(self.likelihood, observed=False)
        return replace(self, likelihood=likelihood, derivatives=likelihood.at(self.point))

    def wald(self, functions: Floats, values: Floats | float = 0.0) -> ChiSquare:
        """That these linear functions of the parameters have these values."""
        rows = self.likelihood.shifted_functions(functions)
        return quadratic_test(rows @ self.point - values, rows @ self.point_covariance @ rows.T)

    def wald_of(self, places: Ints) -> ChiSquare:
        """That these parameters are 0."""
        return quadratic_test(self.estimates[places], self.covariance[np.ix_(places, places)])

    def point_in(self, larger: Likelihood) -> Floats:
        """This fit as a point of a model that has more columns, or unequal slopes."""
        by_parameter = dict(zip(self.likelihood.parameters, self.estimates, strict=True))
        common = {
            column: value
            for (column, predictor), value in by_parameter.items()
            if predictor is None
        }
        values = [
            by_parameter.get(each, common.get(each.column, 0.0)) for each in larger.parameters
        ]
        return larger.unshift(np.array(values), sign=-1)

    @cached_property
    def is_diverging(self) -> bool:
        """Whether the likelihood has flattened while some estimate runs on without bound."""
        if not self.likelihood.family.link.is_unitless:
            return False
        step = self.likelihood.coefficients(self.point_covariance @ self.derivatives.gradient)
        return self.likelihood.total(partial(_largest_change, step), combine=max) > RUNAWAY_STEP


def linear_predictors(coefficients: Floats, rows: ShiftedRows) -> Floats:
    """Predictors by rows. Unlike a matrix product, it rounds equal rows alike, so ties hold."""
    eta = np.zeros((len(coefficients), len(rows))) + rows.offset
    for weights, column in zip(coefficients.T, rows.x, strict=True):
        eta += weights[:, None] * column
    return eta


def _largest_change(step: Floats, rows: ShiftedRows) -> float:
    return float(np.abs(step @ rows.x).max())


class ScoreTests:
    """Tests for the parameters that a larger model adds to a fit. They take one pass in all."""

    def __init__(
        self, fit: GeneralizedFit, larger: Likelihood, derivatives: Derivatives | None = None
    ) -> None:
        """`derivatives` are the larger model's at the fit, if they are at hand."""
        self.larger = larger
        derivatives = derivatives or larger.at(fit.point_in(larger))
        pairs = zip(fit.likelihood.parameters, fit.free, strict=True)
        estimated = {parameter for parameter, is_free in pairs if is_free}
        is_fitted = np.array([each in estimated for each in larger.parameters], bool)
        gradient, information = derivatives.gradient, derivatives.information
        inverse = generalized_inverse(information, is_fitted)
        # The scores and their covariance, given the fitted parameters.
        self.scores = gradient - information @ inverse @ gradient
        self.covariance = information - information @ inverse @ information
        aliased = self.covariance.diagonal() <= ALIASED * information.diagonal()
        self.covariance[aliased] = self.covariance[:, aliased] = 0.0
        self._unconverged = float(gradient @ inverse @ gradient)  # SAS's statistic holds it too

    def of(self, columns: Sequence[int]) -> ChiSquare:
        places = self.larger.places(columns)
        test = quadratic_test(self.scores[places], self.covariance[np.ix_(places, places)])
        return ChiSquare(test.value + self._unconverged, test.df)

    def of_all(self) -> ChiSquare:
        return self.of(self.larger.columns)
