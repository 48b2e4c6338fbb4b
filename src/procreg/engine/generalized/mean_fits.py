"""Fits of a numeric response. They start from weighted least squares on the linked response."""

from dataclasses import replace
from functools import partial

import numpy as np

from procreg.engine.arrays import EngineError, Flags, Floats
from procreg.engine.generalized.families import (
    Derivatives,
    ExponentialFamily,
    NegativeBinomial,
    bordered,
    crossproducts,
)
from procreg.engine.generalized.fit import GeneralizedFit
from procreg.engine.generalized.likelihood import (
    INTERCEPT,
    SCALE,
    Likelihood,
    generalized_inverse,
    independent,
)
from procreg.engine.generalized.newton import StoppingRule, is_finite, maximize, projected
from procreg.engine.generalized.passes import ShiftedRows
from procreg.record import record

_EXACT_FIT = 1e-24  # a deviance's share of that about the mean, below which it is rounding


@record
class Discrepancy:
    """How far the responses lie from their fitted means. Neither sum is scaled."""

    deviance: float
    pearson: float
    count: float  # of observations
    constant: float  # what the log likelihood leaves out

    def __add__(self, other: "Discrepancy") -> "Discrepancy":
        return Discrepancy(
            self.deviance + other.deviance,
            self.pearson + other.pearson,
            self.count + other.count,
            self.constant + other.constant,
        )

    @classmethod
    def at(cls, likelihood: Likelihood, point: Floats) -> "Discrepancy":
        coefficients, scale = likelihood.coefficients(point)[0], likelihood.scale(point)
        family = exponential_family(likelihood)
        return likelihood.total(partial(_discrepancy, family, coefficients, scale))


def _discrepancy(
    family: ExponentialFamily, coefficients: Floats, scale: float, rows: ShiftedRows
) -> Discrepancy:
    mean = family.link.inverse(coefficients @ rows.x + rows.offset)
    squares = family.pearson_residuals(rows, mean, scale) ** 2
    deviance = rows.total(family.deviance(rows, mean, scale))
    return Discrepancy(
        deviance, rows.total(squares), rows.total(1.0), rows.total(family.constant(rows))
    )


def exponential_family(likelihood: Likelihood) -> ExponentialFamily:
    assert isinstance(likelihood.family, ExponentialFamily)
    return likelihood.family


def fit_mean(
    likelihood: Likelihood,
    rule: StoppingRule,
    scale: float | None = None,
    restrictions: Floats | None = None,
) -> GeneralizedFit:
    """`scale` is the value at which to hold it; by default a family's scale is estimated.

    `restrictions` are linear functions of the parameters that must be 0.
    """
    family = exponential_family(likelihood)
    if restrictions is not None:
        restrictions = likelihood.shifted_functions(restrictions)
    start = least_squares_start(likelihood, scale, restrictions)
    fit = maximize(start, rule, restrictions)
    if scale is not None or not isinstance(family, NegativeBinomial):
        return fit
    # That was Poisson's fit. It stands unless the likelihood rises with the dispersion.
    score, information = fit.derivatives.gradient[-1], fit.derivatives.information[-1, -1]
    if not score > 0:
        return fit
    point = np.append(fit.point[:-1], score / information)
    start = GeneralizedFit(likelihood, point, likelihood.at(point), np.append(fit.free[:-1], True))
    return maximize(start, rule, restrictions)


def at_scale(fit: GeneralizedFit, scale: float) -> GeneralizedFit:
    point = np.append(fit.point[:-1], scale)
    return replace(fit, point=point, derivatives=fit.likelihood.at(point))


def least_squares_start(
    likelihood: Likelihood, scale: float | None = None, restrictions: Floats | None = None
) -> GeneralizedFit:
    family = exponential_family(likelihood)
    is_scale = likelihood.parameter_columns == SCALE
    mass, weighted_sum = likelihood.sample.total(partial(_first_sums, family))
    with np.errstate(all="ignore"):
        central = float(family.link(np.asarray(weighted_sum / mass)))
    normal = likelihood.gathered(likelihood.total(partial(_least_squares, family, central)))
    free = _estimable(likelihood, normal.information, is_scale)
    covariance = generalized_inverse(normal.information, free)
    level = central - likelihood.sample.typical_offset
    flat = np.where(likelihood.parameter_columns == INTERCEPT, level, 0.0)
    is_estimated = family.has_scale and scale is None and not isinstance(family, NegativeBinomial)
    for guess in (covariance @ normal.gradient, flat):  # the first may give impossible means
        point = projected(guess, covariance, restrictions)
        point[is_scale] = family.unit_scale if scale is None else scale
        if is_estimated:
            point[is_scale] = _first_scale(likelihood, point, flat)
        derivatives = likelihood.at(point)
        if is_finite(derivatives):
            break
    return GeneralizedFit(likelihood, point, derivatives, free | (is_scale & is_estimated))


def _estimable(likelihood: Likelihood, information: Floats, is_scale: Flags) -> Flags:
    free = independent(information)
    if not (free | is_scale).all():  # unequal weights alone can make a column look aliased
        unweighted = partial(_unweighted, likelihood.family.has_scale)
        free = independent(likelihood.gathered(likelihood.total(unweighted)).information)
    return free & ~is_scale


def _first_scale(likelihood: Likelihood, point: Floats, flat: Floats) -> float:
    discrepancy = Discrepancy.at(likelihood, point)
    if discrepancy.deviance < 1e-6:
        about_mean = Discrepancy.at(likelihood, np.append(flat[:-1], point[-1])).deviance
        if discrepancy.deviance <= _EXACT_FIT * about_mean:
            raise EngineError("The model fits the data exactly, so no scale can be estimated.")
    return exponential_family(likelihood).scale_for(discrepancy.deviance / discrepancy.count)


def _first_sums(family: ExponentialFamily, rows: ShiftedRows) -> Floats:
    size = rows.weight * rows.trials
    return np.array([rows.total(size), rows.total(size * family.first_mean(rows))])


def _least_squares(family: ExponentialFamily, central: float, rows: ShiftedRows) -> Derivatives:
    """The normal equations. A response outside the link's range starts at `central`."""
    eta = family.link(family.first_mean(rows))
    eta = np.where(np.isfinite(eta), eta, central)
    terms = family.terms(rows, eta, family.unit_scale, observed=False)
    weights = terms.information * rows.freq
    gradient = rows.x @ (weights * (eta - rows.offset) + terms.score * rows.freq)
    return _padded(gradient, crossproducts(rows.x, weights), family.has_scale)


def _unweighted(has_scale: bool, rows: ShiftedRows) -> Derivatives:
    return _padded(np.zeros(len(rows.x)), rows.x @ rows.x.T, has_scale)


def _padded(gradient: Floats, information: Floats, has_scale: bool) -> Derivatives:
    if has_scale:
        return Derivatives(0.0, np.append(gradient, 0.0), bordered(information))
    return Derivatives(0.0, gradient, information)
