"""Autocorrelations of residuals, and the Yule-Walker equations at chosen lags."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from procreg.engine.arrays import Flags, Floats, over, root
from procreg.engine.probability import t_tails
from procreg.record import record


def autocovariances(residuals: Floats, observed: Flags, most: int) -> Floats:
    """About 0, at lags 0 to `most`. `residuals` is 0 where it is not observed.

    The divisor is the number of products plus the lag, which without gaps is n.
    """
    size, lags = len(residuals), range(most + 1)
    sums = np.array([residuals[lag:] @ residuals[: max(size - lag, 0)] for lag in lags])
    if observed.all():
        return sums / size
    pairs = [np.count_nonzero(observed[lag:] & observed[: max(size - lag, 0)]) for lag in lags]
    return sums / np.add(pairs, lags)


def partial_autocorrelations(covariances: Floats) -> Floats:
    """At lags 1 and up, by the Durbin-Levinson recursion."""
    partial, weights, variance = [], np.empty(0), covariances[0]
    for lag in range(1, len(covariances)):
        partial.append(over(covariances[lag] - weights @ covariances[lag - 1 : 0 : -1], variance))
        weights = np.r_[weights - partial[-1] * weights[::-1], partial[-1]]
        variance = variance * (1 - partial[-1] ** 2)
    return np.array(partial)


def every_lag(lags: Sequence[int], coefficients: np.ndarray) -> np.ndarray:
    """The coefficients at lags 1 to the last, with 0 at the others."""
    phi = np.zeros(max(lags, default=0), coefficients.dtype)
    phi[np.array(lags, int) - 1] = coefficients
    return phi


class EliminatedLag(NamedTuple):
    lag: int
    estimate: float
    t: float
    probability: float


@record
class YuleWalker:
    """The coefficients have SAS's sign: a negative one is a positive autocorrelation."""

    lags: Sequence[int]
    coefficients: Floats
    stderr: Floats
    mse: float
    df: float

    @classmethod
    def of(cls, covariances: Floats, lags: Sequence[int], error_df: float) -> "YuleWalker":
        """`error_df` is that of the regression that left the residuals."""
        at = np.array(lags, int)
        inverse = np.linalg.pinv(covariances[np.abs(at[:, None] - at)], hermitian=True)
        coefficients = -inverse @ covariances[at]
        mse, df = covariances[0] + coefficients @ covariances[at], error_df - len(at)
        return cls(lags, coefficients, root(over(mse * inverse.diagonal(), df)), mse, df)

    @property
    def t_value(self) -> Floats:
        return over(self.coefficients, self.stderr)


def backward_elimination(
    covariances: Floats, lags: Sequence[int], error_df: float, level: float
) -> tuple[YuleWalker, list[EliminatedLag]]:
    """Drop the least significant lag until all that are left pass at `level`."""
    solution, dropped = YuleWalker.of(covariances, lags, error_df), []
    while solution.lags:
        weakest = int(np.abs(solution.t_value).argmin())
        t, lag = solution.t_value[weakest], solution.lags[weakest]
        if not (probability := t_tails(t, solution.df)) > level:
            break
        dropped.append(EliminatedLag(lag, solution.coefficients[weakest], t, probability))
        solution = YuleWalker.of(covariances, [k for k in solution.lags if k != lag], error_df)
    return solution, dropped
