"""One-step predictions of a stationary autoregression, in time linear in the rows.

The errors follow u[t] + phi[0] u[t-1] + ... = e[t], with SAS's signs. Variances are over that of e.
Coefficients may be complex, which gives exact derivatives by the complex step.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from procreg.engine.arrays import Flags, Floats, Ints
from procreg.record import record

Numbers = NDArray[Any]
_LEAST_MARGIN = 1e-10  # nearer a unit root, the variance of the first error has no digits


def toeplitz(first: Numbers) -> Numbers:
    lags = np.arange(len(first))
    return first[np.abs(lags[:, None] - lags)]


def is_stationary(phi: Floats) -> bool:
    """Whether every partial autocorrelation is within 1, by Levinson's recursion run backward."""
    while len(phi):
        if not 1 - abs(phi[-1]) > _LEAST_MARGIN:
            return False
        phi = (phi[:-1] - phi[-1] * phi[-2::-1]) / (1 - phi[-1] ** 2)
    return True


def model_autocovariances(phi: Numbers) -> Numbers:
    """At lags 0 to the order."""
    lags = np.arange(len(phi) + 1)
    system = np.zeros((len(lags), len(lags)), phi.dtype)
    np.add.at(system, (lags[:, None], np.abs(lags[:, None] - lags)), np.r_[1, phi])
    return np.linalg.solve(system, (lags == 0).astype(float))


@record
class SeriesFilter:
    """A row is regular if the `order` rows before it are observed: it then needs only them.

    The others, at the start and after a gap, go through a Kalman filter.
    """

    observed: Flags
    order: int
    irregular: Ints

    @classmethod
    def of(cls, observed: Flags, order: int) -> "SeriesFilter":
        if observed.all():
            return cls(observed, order, np.arange(min(order, len(observed))))
        seen = np.cumsum(np.r_[np.zeros(order + 1, int), observed])
        return cls(observed, order, np.flatnonzero(seen[order:-1] - seen[: -order - 1] < order))

    def predict(self, phi: Numbers, series: Floats) -> tuple[Numbers, Numbers]:
        """The predictions of each row of `series`, which is series by times, and their variances.

        What stands at a time that is not observed must be finite, and has no effect.
        """
        predicted = np.zeros(series.shape, phi.dtype)
        for lag in np.flatnonzero(phi) + 1:
            predicted[:, lag:] -= phi[lag - 1] * series[:, :-lag]
        variances = np.ones(series.shape[1], phi.dtype)
        if self.order:
            self._predict_irregular(phi, series, predicted, variances)
        return predicted, variances

    def _predict_irregular(
        self, phi: Numbers, series: Floats, predicted: Numbers, variances: Numbers
    ) -> None:
        """The state is the last `order` errors, the latest first."""
        order, last = self.order, -1
        state = np.zeros((order, len(series)), phi.dtype)
        spread = toeplitz(model_autocovariances(phi)[:order])
        for time in self.irregular.tolist():
            if time != last + 1:  # start again at the regular row before it, which is unobserved
                state = series[:, time - 1 - order : time - 1].T[::-1]
                state, spread, _, _ = _advanced(phi, state, np.zeros_like(spread))
            state, spread, predicted[:, time], variances[time] = _advanced(phi, state, spread)
            if self.observed[time]:
                gain = spread[0] / spread[0, 0]
                state = state + np.outer(gain, series[:, time] - state[0])
                spread = spread - np.outer(gain, spread[0])
            last = time

    def whiten(self, phi: Numbers, series: Floats) -> tuple[Numbers, Any]:
        """The standardized innovations at the observed times, and the log determinant of V."""
        predicted, variances = self.predict(phi, series)
        innovations = np.subtract(series, predicted, out=predicted)
        innovations[:, self.irregular] /= np.sqrt(variances[self.irregular])
        counted = self.irregular[self.observed[self.irregular]]
        kept = innovations if self.observed.all() else innovations[:, self.observed]
        return kept, np.log(variances[counted]).sum()


def _advanced(phi: Numbers, state: Numbers, spread: Numbers) -> tuple[Numbers, Numbers, Any, Any]:
    """One time later: the state, its covariance, and the new error's mean and variance."""
    mean, across = -phi @ state, -phi @ spread
    variance = 1 - across @ phi
    later = np.empty_like(spread)
    later[1:, 1:], later[0, 0] = spread[:-1, :-1], variance
    later[0, 1:] = later[1:, 0] = across[:-1]
    return np.vstack([mean, state[:-1]]), later, mean, variance
