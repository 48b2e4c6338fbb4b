"""Fitted values, residuals and one-step measures of influence for each row."""

from functools import cached_property

import numpy as np

from procreg.engine.arrays import Floats, over, root
from procreg.engine.generalized.families import ExponentialFamily, RowTerms
from procreg.engine.generalized.fit import GeneralizedFit, linear_predictors
from procreg.engine.generalized.likelihood import SCALE
from procreg.engine.generalized.mean_fits import exponential_family
from procreg.engine.generalized.passes import ShiftedRows
from procreg.record import record


@record
class FittedMean:
    """What rows need of a fit that has one linear predictor. It pickles."""

    family: ExponentialFamily
    coefficients: Floats  # for the variables of `ShiftedRows.x`
    covariance: Floats  # theirs
    to_parameters: Floats  # takes a change in them to that in the parameters, without the scale
    scale: float
    dispersion: float  # of the likelihood, beyond what the scale stands for
    observed: bool

    @classmethod
    def of(cls, fit: GeneralizedFit) -> "FittedMean":
        likelihood, size = fit.likelihood, len(fit.point)
        choose = np.eye(size + 1, size)[likelihood.slots[0]]
        return cls(
            exponential_family(likelihood),
            choose @ fit.point,
            choose @ fit.point_covariance @ choose.T,
            likelihood.unshift(choose.T)[likelihood.parameter_columns != SCALE],
            fit.scale,
            likelihood.dispersion,
            likelihood.observed,
        )


class RowInfluence:
    """A row's `freq` is not used: each statistic is that of one of its observations."""

    def __init__(self, fitted: FittedMean, rows: ShiftedRows) -> None:
        self.fitted = fitted
        self.rows = rows
        self.eta = linear_predictors(fitted.coefficients[None], rows)[0]
        self.mean = fitted.family.link.inverse(self.eta)

    @cached_property
    def _spread(self) -> Floats:
        return self.fitted.covariance @ self.rows.x

    @cached_property
    def eta_variance(self) -> Floats:
        return (self._spread * self.rows.x).sum(axis=0)

    @cached_property
    def terms(self) -> RowTerms:
        fitted = self.fitted
        terms = fitted.family.terms(self.rows, self.eta, fitted.scale, fitted.observed)
        return RowTerms(*(term / fitted.dispersion for term in terms))

    @cached_property
    def leverage(self) -> Floats:
        return self.terms.information * self.eta_variance

    @cached_property
    def pearson(self) -> Floats:
        return self.fitted.family.pearson_residuals(self.rows, self.mean, self.fitted.scale)

    @cached_property
    def deviance(self) -> Floats:
        """The deviance residual."""
        squares = self.fitted.family.deviance(self.rows, self.mean, self.fitted.scale)
        return np.sign(self.rows.y - self.mean) * np.sqrt(np.maximum(squares, 0))

    def standardized(self, residuals: Floats) -> Floats:
        dispersion = self.fitted.dispersion * self.fitted.family.dispersion(self.fitted.scale)
        return over(residuals, root(dispersion * self._remainder))

    @property
    def likelihood_residual(self) -> Floats:
        pearson, deviance = self.standardized(self.pearson), self.standardized(self.deviance)
        squares = self._remainder * deviance**2 + self.leverage * pearson**2
        return np.sign(self.pearson) * root(squares)

    @property
    def cooks_distance(self) -> Floats:
        rank = np.count_nonzero(self.fitted.covariance.diagonal())
        return over(self.standardized(self.pearson) ** 2 * self.leverage, rank * self._remainder)

    @property
    def displacement(self) -> Floats:
        """Pregibon's C: how far the confidence region moves if the row is left out."""
        return over(self.deleted_displacement, self._remainder)

    @property
    def deleted_displacement(self) -> Floats:
        """Pregibon's C-bar."""
        return self.chi_square_change * self.leverage

    @property
    def chi_square_change(self) -> Floats:
        return over(self.pearson**2, self._remainder)

    @property
    def deviance_change(self) -> Floats:
        return self.deviance**2 + self.deleted_displacement

    @property
    def parameter_changes(self) -> Floats:
        """Parameters by rows: each estimate less its value without the row, by one step."""
        return self.fitted.to_parameters @ self._spread * over(self.terms.score, self._remainder)

    @property
    def standardized_changes(self) -> Floats:
        to_parameters = self.fitted.to_parameters
        variances = (to_parameters @ self.fitted.covariance * to_parameters).sum(axis=1)
        return over(self.parameter_changes, root(variances)[:, None])

    def mean_without_trial(self, is_event: bool) -> Floats:
        """A binomial's probability, had one such trial of the row been left out of the fit."""
        rows, fitted = self.rows, self.fitted
        trial = ShiftedRows(rows.x, np.full(len(rows), float(is_event)), weight=rows.weight)
        terms = fitted.family.terms(trial, self.eta, fitted.scale, observed=False)
        variance = self.eta_variance / fitted.dispersion
        change = over(terms.score * variance, 1 - terms.information * variance, 0.0)
        return fitted.family.link.inverse(self.eta - change)

    @cached_property
    def _remainder(self) -> Floats:
        """1 less the leverage; 0 where the row is fitted exactly."""
        return np.where(self.leverage > 1 - 1e-10, 0.0, 1 - self.leverage)
