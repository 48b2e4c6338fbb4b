"""Distributions of a response that has one linear predictor."""

from collections.abc import Callable
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import special

from procreg.engine.arrays import Floats, Number
from procreg.engine.generalized.links import LARGEST_EXPONENT, LOG, LOGIT, Link
from procreg.engine.generalized.passes import ShiftedRows
from procreg.record import record

TINY = 1e-300  # stands in for a probability that has underflowed
_MANY_ROWS = 256
_LOG_TWO_PI = float(np.log(2 * np.pi))


@record
class Derivatives:
    """A log likelihood, its gradient, and the information: minus the Hessian, or its mean."""

    log_likelihood: float
    gradient: Floats
    information: Floats

    def __add__(self, other: "Derivatives") -> "Derivatives":
        return Derivatives(
            self.log_likelihood + other.log_likelihood,
            self.gradient + other.gradient,
            self.information + other.information,
        )

    def divided(self, dispersion: float) -> "Derivatives":
        return Derivatives(
            self.log_likelihood / dispersion,
            self.gradient / dispersion,
            self.information / dispersion,
        )


class RowTerms(NamedTuple):
    """One observation's log likelihood, and its score and information for the linear predictor."""

    log_likelihood: Floats
    score: Floats
    information: Floats


class ScaleTerms(NamedTuple):
    """One observation's score and information for the scale, and d log(variance) / d scale."""

    score: Number
    information: Number
    variance_rate: Number


def bordered(information: Floats) -> Floats:
    """With a row and a column of zeros for the scale."""
    result = np.zeros((len(information) + 1,) * 2)
    result[:-1, :-1] = information
    return result


def crossproducts(x: Floats, weights: Floats) -> Floats:
    least = weights.min()
    if least < 0:
        return (x * weights) @ x.T
    if least == weights.max():  # as at the start of a fit
        return least * (x @ x.T)
    scaled = x * np.sqrt(weights)
    return scaled @ scaled.T  # symmetric, so half the work


@record
class Family:
    """A distribution with its link. `scale` is 1 for a family that has none."""

    link: Link
    has_scale: ClassVar[bool] = False

    @property
    def predictors(self) -> int:
        return 1

    def derivatives(
        self, rows: ShiftedRows, eta: Floats, scale: float, observed: bool
    ) -> Derivatives:
        """For the coefficients of `rows.x` in each predictor in turn, and then any scale."""
        raise NotImplementedError


class ExponentialFamily(Family):
    unit_scale: ClassVar[float] = 1.0  # at which the variance is the plain function of the mean

    def variance(self, rows: ShiftedRows, mean: Floats, scale: float) -> Floats:
        raise NotImplementedError

    def variance_slope(self, rows: ShiftedRows, mean: Floats, scale: float) -> Number:
        """d log(variance) / d mean."""
        raise NotImplementedError

    def log_likelihood(self, rows: ShiftedRows, mean: Floats, scale: float) -> Floats:
        """Of each observation, without `constant`. NaN for a mean that cannot be."""
        raise NotImplementedError

    def constant(self, rows: ShiftedRows) -> Number:
        return 0.0

    def deviance(self, rows: ShiftedRows, mean: Floats, scale: float) -> Floats:
        """Of each observation, not divided by the dispersion."""
        raise NotImplementedError

    def pearson_residuals(self, rows: ShiftedRows, mean: Floats, scale: float) -> Floats:
        variance = self.variance(rows, mean, scale) / self.dispersion(scale)
        return (rows.y - mean) / np.sqrt(np.maximum(variance, TINY))

    def dispersion(self, scale: float) -> float:
        """The factor of the variance that the scale stands for."""
        return 1.0

    def scale_for(self, dispersion: float) -> float:
        raise NotImplementedError

    def scale_terms(self, rows: ShiftedRows, mean: Floats, scale: float) -> ScaleTerms:
        raise NotImplementedError

    def first_mean(self, rows: ShiftedRows) -> Floats:
        """The response, moved off any bound of the mean."""
        return rows.y

    def terms(self, rows: ShiftedRows, eta: Floats, scale: float, observed: bool) -> RowTerms:
        mean, slope = self.link.inverse(eta), self.link.derivative(eta)
        variance = np.maximum(self.variance(rows, mean, scale), TINY)
        residual = (rows.y - mean) / variance
        information = slope * slope / variance
        if observed:
            bend = slope * slope * self.variance_slope(rows, mean, scale)
            information += residual * (bend - self.link.second_derivative(eta))
        return RowTerms(self.log_likelihood(rows, mean, scale), residual * slope, information)

    def derivatives(
        self, rows: ShiftedRows, eta: Floats, scale: float, observed: bool
    ) -> Derivatives:
        terms = self.terms(rows, eta[0], scale, observed)
        score = terms.score * rows.freq
        gradient = rows.x @ score
        information = crossproducts(rows.x, terms.information * rows.freq)
        if self.has_scale:
            by_scale = self.scale_terms(rows, self.link.inverse(eta[0]), scale)
            gradient = np.append(gradient, rows.total(by_scale.score))
            information = bordered(information)
            information[-1, -1] = rows.total(by_scale.information)
            if observed:
                mixed = rows.x @ (score * by_scale.variance_rate)
                information[-1, :-1] = information[:-1, -1] = mixed
        return Derivatives(rows.total(terms.log_likelihood), gradient, information)


class Binomial(ExponentialFamily):
    """Its two levels are the event and then the other."""

    def variance(self, rows: ShiftedRows, mean: Floats, scale: float) -> Floats:
        return mean * (1 - mean) / (rows.weight * rows.trials)

    def constant(self, rows: ShiftedRows) -> Number:
        events = rows.y * rows.trials
        ways = -np.log1p(rows.trials) - special.betaln(events + 1, rows.trials - events + 1)
        return rows.weight * ways

    def deviance(self, rows: ShiftedRows, mean: Floats, scale: float) -> Floats:
        both = special.kl_div(rows.y, mean) + special.kl_div(1 - rows.y, 1 - mean)
        return 2 * rows.weight * rows.trials * both

    def first_mean(self, rows: ShiftedRows) -> Floats:
        at_bound = (rows.y == 0) | (rows.y == 1)
        return np.where(at_bound, (rows.y * rows.trials + 0.5) / (rows.trials + 1), rows.y)

    def shares(self, rows: ShiftedRows) -> Floats:
        """Levels by rows: the share of each row's trials that fell to each level."""
        return np.array([rows.y, 1 - rows.y])

    def probabilities(self, eta: Floats) -> Floats:
        return np.array([self.link.inverse(eta[0]), self.link.complement(eta[0])])

    def jacobian(self, eta: Floats, level: int) -> Floats:
        """The derivative of one level's probability."""
        return -self.link.derivative(eta) if level else self.link.derivative(eta)

    def intercepts(self, totals: Floats) -> Floats:
        """Those of the model without regressors, given the total of each level."""
        return self.link(totals[:1] / totals.sum())

    def terms(self, rows: ShiftedRows, eta: Floats, scale: float, observed: bool) -> RowTerms:
        size = rows.weight * rows.trials
        terms = (
            _logit_terms(rows.y, eta) if self.link == LOGIT else self._terms(rows, eta, observed)
        )
        return terms if np.isscalar(size) else RowTerms(*(size * term for term in terms))

    def _terms(self, rows: ShiftedRows, eta: Floats, observed: bool) -> RowTerms:
        """As `terms` of other families, but with no digits lost near a probability of 1."""
        y, slope = rows.y, self.link.derivative(eta)
        p, q = self.link.inverse(eta), self.link.complement(eta)
        p, q = (np.where(each < 0, np.nan, np.maximum(each, TINY)) for each in (p, q))
        up, down = slope / p, slope / q
        information = up * down
        if observed:
            bend = self.link.second_derivative(eta)
            information = y * (up * up - bend / p) + (1 - y) * (down * down + bend / q)
        return RowTerms(y * np.log(p) + (1 - y) * np.log(q), y * up - (1 - y) * down, information)


def _logit_terms(y: Floats, eta: Floats) -> RowTerms:
    exponent = np.minimum(-eta, LARGEST_EXPONENT)
    odds_against = np.exp(exponent)
    p = 1 / (1 + odds_against)
    q, failures = odds_against * p, 1 - y
    return RowTerms(np.log(p) + failures * exponent, y * q - failures * p, p * q)


def _of_counts(function: Callable[[Floats, Number], Floats], y: Floats, other: Number) -> Floats:
    """A slow function, computed once for each count if the rows differ in nothing else."""
    if np.ndim(other) or len(y) < _MANY_ROWS or not 0 <= y.min() <= y.max() < len(y) / 4:
        return function(y, other)
    counts = y.astype(np.intp)
    if (counts != y).any():
        return function(y, other)
    return function(np.arange(counts.max() + 1.0), other)[counts]


def _log_factorial(y: Floats) -> Floats:
    return _of_counts(lambda counts, one: special.gammaln(counts + one), y, 1.0)


def _log_rising_factorial(y: Floats, size: Number) -> Floats:
    return np.where(y > 0, special.gammaln(y) - special.betaln(y, size), 0.0)


def _digamma_gain(y: Floats, size: Number) -> Floats:
    return special.digamma(y + size) - special.digamma(size)


def _trigamma_gain(y: Floats, size: Number) -> Floats:
    return special.zeta(2, y + size) - special.zeta(2, size)


class Poisson(ExponentialFamily):
    def variance(self, rows: ShiftedRows, mean: Floats, scale: float) -> Floats:
        return mean / rows.weight

    def variance_slope(self, rows: ShiftedRows, mean: Floats, scale: float) -> Number:
        return 1 / mean

    def log_likelihood(self, rows: ShiftedRows, mean: Floats, scale: float) -> Floats:
        return rows.weight * (rows.y * np.log(mean) - mean)

    def constant(self, rows: ShiftedRows) -> Number:
        return -rows.weight * _log_factorial(rows.y)

    def deviance(self, rows: ShiftedRows, mean: Floats, scale: float) -> Floats:
        return 2 * rows.weight * special.kl_div(rows.y, mean)

    def first_mean(self, rows: ShiftedRows) -> Floats:
        return rows.y + np.where(rows.y == 0, 0.5, 0.0)

    def terms(self, rows: ShiftedRows, eta: Floats, scale: float, observed: bool) -> RowTerms:
        if self.link != LOG:
            return super().terms(rows, eta, scale, observed)
        y, mean = rows.weight * rows.y, rows.weight * LOG.inverse(eta)
        return RowTerms(y * eta - mean, y - mean, mean)


class NegativeBinomial(ExponentialFamily):
    """The scale is k in the variance mean + k mean². At 0 this is Poisson's distribution."""

    has_scale = True
    unit_scale = 0.0
    first_mean = Poisson.first_mean

    def variance(self, rows: ShiftedRows, mean: Floats, scale: float) -> Floats:
        return mean + scale / rows.weight * mean * mean

    def variance_slope(self, rows: ShiftedRows, mean: Floats, scale: float) -> Number:
        return (1 + 2 * scale / rows.weight * mean) / self.variance(rows, mean, scale)

    def log_likelihood(self, rows: ShiftedRows, mean: Floats, scale: float) -> Floats:
        y = rows.y
        if scale == 0:
            return y * np.log(mean) - mean
        size = rows.weight / scale
        rising = _of_counts(_log_rising_factorial, y, size)
        return y * np.log(mean / size) - (y + size) * np.log1p(mean / size) + rising

    def constant(self, rows: ShiftedRows) -> Number:
        return -_log_factorial(rows.y)

    def deviance(self, rows: ShiftedRows, mean: Floats, scale: float) -> Floats:
        excess = special.kl_div(rows.y, mean)
        if scale == 0:
            return 2 * excess
        size = rows.weight / scale
        return 2 * (excess - special.kl_div(rows.y + size, mean + size))

    def scale_terms(self, rows: ShiftedRows, mean: Floats, scale: float) -> ScaleTerms:
        y, weight = rows.y, rows.weight
        rate = mean / (weight + scale * mean)
        if scale == 0:  # the limit of the score, and the expected information
            return ScaleTerms(((y - mean) ** 2 - y) / (2 * weight), rate * rate / 2, rate)
        size = weight / scale
        first = _of_counts(_digamma_gain, y, size) - np.log1p(mean / size)
        first += (mean - y) / (mean + size)
        second = _of_counts(_trigamma_gain, y, size)
        second += (y * size + mean * mean) / (size * (mean + size) ** 2)
        by_scale = size / scale
        return ScaleTerms(
            -first * by_scale, -by_scale * (second * by_scale + 2 * first / scale), rate
        )


class Normal(ExponentialFamily):
    """The scale is the standard deviation."""

    has_scale = True

    def variance(self, rows: ShiftedRows, mean: Floats, scale: float) -> Floats:
        return np.broadcast_to(scale * scale / rows.weight, mean.shape)

    def variance_slope(self, rows: ShiftedRows, mean: Floats, scale: float) -> Number:
        return 0.0

    def log_likelihood(self, rows: ShiftedRows, mean: Floats, scale: float) -> Floats:
        squares = self.deviance(rows, mean, scale) / scale**2
        return -(squares + _LOG_TWO_PI - np.log(rows.weight)) / 2 - np.log(scale)

    def deviance(self, rows: ShiftedRows, mean: Floats, scale: float) -> Floats:
        return rows.weight * (rows.y - mean) ** 2

    def dispersion(self, scale: float) -> float:
        return scale * scale

    def scale_for(self, dispersion: float) -> float:
        return float(np.sqrt(dispersion))

    def scale_terms(self, rows: ShiftedRows, mean: Floats, scale: float) -> ScaleTerms:
        squares = self.deviance(rows, mean, scale) / scale**2
        return ScaleTerms((squares - 1) / scale, (3 * squares - 1) / scale**2, 2 / scale)


class InverseGaussian(Normal):
    """Its scale enters the likelihood as the normal's does."""

    def variance(self, rows: ShiftedRows, mean: Floats, scale: float) -> Floats:
        return mean**3 * scale * scale / rows.weight

    def variance_slope(self, rows: ShiftedRows, mean: Floats, scale: float) -> Number:
        return 3 / mean

    def log_likelihood(self, rows: ShiftedRows, mean: Floats, scale: float) -> Floats:
        value = super().log_likelihood(rows, mean, scale) - 1.5 * np.log(rows.y)
        return np.where(mean > 0, value, np.nan)

    def deviance(self, rows: ShiftedRows, mean: Floats, scale: float) -> Floats:
        return rows.weight * (rows.y / mean - 1) ** 2 / rows.y


class Gamma(ExponentialFamily):
    """The scale is the shape: one over the dispersion."""

    has_scale = True

    def variance(self, rows: ShiftedRows, mean: Floats, scale: float) -> Floats:
        return mean * mean / (scale * rows.weight)

    def variance_slope(self, rows: ShiftedRows, mean: Floats, scale: float) -> Number:
        return 2 / mean

    def log_likelihood(self, rows: ShiftedRows, mean: Floats, scale: float) -> Floats:
        shape, ratio = scale * rows.weight, rows.y / mean
        kernel = shape * (np.log(shape) + np.log(ratio) - ratio)
        return kernel - np.log(rows.y) - special.gammaln(shape)

    def deviance(self, rows: ShiftedRows, mean: Floats, scale: float) -> Floats:
        return 2 * rows.weight * special.kl_div(1.0, rows.y / mean)

    def dispersion(self, scale: float) -> float:
        return 1 / scale

    def scale_for(self, dispersion: float) -> float:
        return 1 / dispersion

    def scale_terms(self, rows: ShiftedRows, mean: Floats, scale: float) -> ScaleTerms:
        weight, shape = rows.weight, scale * rows.weight
        score = weight * (np.log(shape) - special.digamma(shape))
        score = score - self.deviance(rows, mean, scale) / 2
        return ScaleTerms(score, weight**2 * (special.zeta(2, shape) - 1 / shape), -1 / scale)
