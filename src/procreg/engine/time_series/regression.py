"""A regression whose errors are autoregressive, by Yule-Walker, least squares or likelihood."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from procreg.engine.arrays import EngineError, Flags, Floats, over, root, squares
from procreg.engine.least_squares.blocks import Block
from procreg.engine.least_squares.fit import LeastSquaresFit
from procreg.engine.least_squares.sample import Sample
from procreg.engine.nonlinear.inference import NonlinearFit
from procreg.engine.nonlinear.iteration import Bounds, IterationRules, minimize
from procreg.engine.nonlinear.tangent import Linearization, triangle_of
from procreg.engine.time_series.filtering import SeriesFilter, is_stationary
from procreg.engine.time_series.yule_walker import YuleWalker, autocovariances, every_lag
from procreg.record import record

_COMPLEX_STEP = 1e-100
_NONSTATIONARY = (
    "The Yule-Walker estimates of the autoregressive parameters are not stationary. Try other "
    "lags, or METHOD=ML."
)


@record
class TimeSeries:
    """The times from the first observed to the last, in terms of a least-squares fit to them.

    `columns` has a row for each regressor that is not aliased, less the fit's centre, and then the
    fit's residuals, which keeps the digits of distant columns. It is 0 where not `observed`.
    """

    ols: LeastSquaresFit
    columns: Floats
    y: Floats  # at the observed times
    observed: Flags

    @classmethod
    def of(cls, ols: LeastSquaresFit, x: Floats, y: Floats, observed: Flags) -> "TimeSeries":
        """`x` is times by parameters, with the intercept."""
        columns = centred_columns(ols, x, y)
        if not observed.all():
            columns[:, ~observed], y = 0.0, y[observed]
        return cls(ols, columns, y, observed)

    @property
    def n(self) -> int:
        return len(self.y)

    @property
    def rank(self) -> int:
        return len(self.columns) - 1

    def residuals(self, change: Floats) -> Floats:
        """When `change` is added to the least-squares estimates."""
        return self.columns[-1] - change @ self.columns[:-1]

    def autocovariances(self, change: Floats, most: int) -> Floats:
        return autocovariances(self.residuals(change), self.observed, most)

    @cached_property
    def uncentring(self) -> Floats:
        """From the coefficients of `columns` to the parameters of the model."""
        matrix = np.eye(len(self.ols.estimate))
        if self.ols.intercept:
            matrix[0, 1:] = -self.ols.centre[1:]
        return matrix[:, ~self.ols.aliased]


def centred_columns(ols: LeastSquaresFit, x: Floats, y: Floats) -> Floats:
    kept = np.flatnonzero(~ols.aliased)
    columns = np.empty((len(kept) + 1, len(y)))
    for row, column in zip(columns, kept, strict=False):
        np.subtract(x[:, column], ols.centre[column], out=row)
    columns[-1] = y - ols.centred_estimate[kept] @ columns[:-1]
    return columns


@record
class ErrorModelFit:
    """With no lags it is least squares. `joint_root` is there if `coefficients` were optimized."""

    series: TimeSeries
    lags: Sequence[int]
    coefficients: Floats
    change: Floats  # from the least-squares estimates, in terms of the series' columns
    whitened: Floats  # those columns, transformed, at the observed times
    log_determinant: float
    inverse_root: Floats  # of the transformed regressors' crossproducts
    joint_root: Floats | None = None  # of the covariance of `change` and `coefficients`
    has_converged: bool = True
    is_at_boundary: bool = False  # a further step would leave the stationary region

    @classmethod
    def least_squares(cls, series: TimeSeries) -> "ErrorModelFit":
        kept, none = ~series.ols.aliased, np.empty(0)
        whitened = series.columns if series.observed.all() else series.columns[:, series.observed]
        unchanged = np.zeros(series.rank)
        return cls(series, (), none, unchanged, whitened, 0.0, series.ols.centred_root[kept])

    @classmethod
    def with_coefficients(
        cls, series: TimeSeries, lags: Sequence[int], coefficients: Floats
    ) -> "ErrorModelFit":
        """Generalized least squares that keeps the first rows, as Prais and Winsten do."""
        phi, rank = every_lag(lags, coefficients), series.rank
        if not is_stationary(phi):
            raise EngineError(_NONSTATIONARY)
        whitened, logarithm = SeriesFilter.of(series.observed, len(phi)).whiten(phi, series.columns)
        fit = Sample.of(Block(whitened.T)).fit(range(rank), rank, False, 0.0, polish=False)
        return cls(series, lags, coefficients, fit.estimate, whitened, logarithm, fit.inverse_root)

    @property
    def phi(self) -> Floats:
        return every_lag(self.lags, self.coefficients)

    @cached_property
    def estimate(self) -> Floats:
        return self.series.ols.estimate + self.series.uncentring @ self.change

    @cached_property
    def transformed_residuals(self) -> Floats:
        return self.whitened[-1] - self.change @ self.whitened[:-1]

    @cached_property
    def innovations(self) -> Floats:
        """The errors of the one-step predictions, not standardized, at the observed times.

        As in SAS's Durbin-Watson statistic, the errors before the first row count as 0.
        """
        if not self.lags:
            return self.transformed_residuals
        residuals, observed = self.series.residuals(self.change), self.series.observed
        phi, order = self.phi, len(self.phi)
        errors = residuals - SeriesFilter.of(observed, order).predict(phi, residuals[None])[0][0]
        errors[:order] = np.convolve(residuals[:order], np.r_[1, phi])[:order]
        return errors[observed]

    @cached_property
    def sse(self) -> float:
        return float(squares(self.transformed_residuals) if self.lags else self.series.ols.sse)

    @property
    def parameters(self) -> int:
        return self.series.rank + len(self.lags)

    @property
    def error_df(self) -> int:
        return self.series.n - self.parameters

    @property
    def mse(self) -> float:
        return float(over(self.sse, self.error_df))

    @property
    def basis(self) -> Floats:
        """An orthonormal one of the transformed regressors, times by columns."""
        return self.whitened[:-1].T @ self.inverse_root

    @property
    def centred_root(self) -> Floats:
        """Of the covariance of `change`."""
        if self.joint_root is None:
            return self.inverse_root * root(self.mse)
        return self.joint_root[: self.series.rank]

    @property
    def given_covariance(self) -> Floats:
        """Of the regression's estimates, as if the autoregressive ones were known."""
        factor = self.series.uncentring @ self.inverse_root
        return self.mse * factor @ factor.T

    @property
    def covariance(self) -> Floats:
        """With the autoregressive estimates last, if they were optimized."""
        if self.joint_root is None:
            return self.given_covariance
        rank = self.series.rank
        factor = np.vstack(
            [self.series.uncentring @ self.joint_root[:rank], self.joint_root[rank:]]
        )
        return factor @ factor.T

    @property
    def log_likelihood(self) -> float:
        n = self.series.n
        with np.errstate(divide="ignore"):
            return float(-(n * np.log(2 * np.pi * self.sse / n) + n + self.log_determinant) / 2)

    @property
    def total_rsquare(self) -> float:
        return 1 - over(self.sse, self.series.ols.sst)

    @property
    def regression_rsquare(self) -> float:
        """Against the transformed model that has only the intercept."""
        ols, whitened = self.series.ols, self.whitened
        if not self.lags:
            return self.total_rsquare
        first = int(ols.intercept)
        y = ols.centred_estimate[~ols.aliased][first:] @ whitened[first:-1] + whitened[-1]
        if ols.intercept:
            y -= whitened[0] * (whitened[0] @ y / squares(whitened[0]))
        return 1 - over(self.sse, squares(y))


def iterated_yule_walker(start: ErrorModelFit, tolerance: float, most: int) -> ErrorModelFit:
    """It ends with the first fit whose coefficients moved less than the tolerance."""
    fit, series = start, start.series
    for _ in range(most):
        covariances = series.autocovariances(fit.change, max(fit.lags))
        before = fit.coefficients
        coefficients = YuleWalker.of(covariances, fit.lags, series.n - series.rank).coefficients
        fit = ErrorModelFit.with_coefficients(series, fit.lags, coefficients)
        if np.abs(coefficients - before).max() < tolerance:
            return fit
    return replace(fit, has_converged=False)


def optimized(
    series: TimeSeries, start: YuleWalker, likelihood: bool, tolerance: float, most: int
) -> ErrorModelFit:
    """Gauss-Newton from the least-squares and Yule-Walker estimates, until no parameter moves by
    more than the tolerance, relatively. The likelihood scales the residuals by |V|^(1/2n).
    """
    lags, rank, kept = start.lags, series.rank, ~series.ols.aliased
    filter, origin = SeriesFilter.of(series.observed, max(lags)), series.ols.estimate[kept]
    # The parameters are the model's own, not the centred ones, since the stopping rule is relative.
    centring = np.eye(rank + len(lags))
    centring[:rank, :rank] = np.linalg.inv(series.uncentring[kept])

    def scaled(coefficients: np.ndarray, columns: Floats) -> np.ndarray:
        whitened, logarithm = filter.whiten(every_lag(lags, coefficients), columns)
        return whitened * np.exp(logarithm / (2 * series.n)) if likelihood else whitened

    def change_at(estimate: Floats) -> Floats:
        return centring[:rank, :rank] @ (estimate[:rank] - origin)

    def linearize(estimate: Floats, _: int) -> Linearization:
        change, coefficients = change_at(estimate), estimate[rank:]
        if not is_stationary(every_lag(lags, coefficients)):
            return Linearization(estimate, np.eye(len(estimate) + 1), 0, np.inf)
        whitened, residuals = scaled(coefficients, series.columns), series.residuals(change)[None]
        steps = coefficients + 1j * _COMPLEX_STEP * np.eye(len(lags))
        slopes = [scaled(step, residuals)[0].imag / -_COMPLEX_STEP for step in steps]
        errors = whitened[-1] - change @ whitened[:-1]
        triangle = triangle_of([*whitened[:-1], *slopes, errors])
        triangle[:, :-1] = triangle[:, :-1] @ centring
        return Linearization(estimate, triangle, series.n, float(squares(errors)))

    coefficients = start.coefficients
    while not is_stationary(every_lag(lags, coefficients)):
        coefficients = 0.9 * coefficients
    first = linearize(np.r_[origin, coefficients], 0)
    rules = IterationRules("gauss", most, 30, None, None, tolerance, negligible=0.0, singular=0.0)
    joint = NonlinearFit(minimize(linearize, first, Bounds.none(len(centring)), rules))
    further = (joint.estimate + joint.tangent.gauss_step)[rank:]
    return replace(
        ErrorModelFit.with_coefficients(series, lags, joint.estimate[rank:]),
        change=change_at(joint.estimate),
        joint_root=centring @ joint.inverse_root * root(joint.mse),
        has_converged=joint.search.outcome == "converged" or joint.tangent.offset < 1e-6,
        is_at_boundary=not is_stationary(every_lag(lags, further)),
    )
