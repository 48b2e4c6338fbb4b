"""Standard errors and degrees of freedom that allow for the estimated covariance parameters."""

from collections.abc import Callable
from functools import cached_property
from typing import Literal

import numpy as np

from procreg.engine.arrays import Floats, ratio
from procreg.engine.inference.wald import WaldTest
from procreg.engine.mixed.covariance import COMPLEX_STEP
from procreg.engine.mixed.equations import MixedEquations, MixedFunctions
from procreg.record import record

# A variance, or a matrix of covariances, under given entries of G and R.
ErrorVariance = Callable[[MixedEquations], np.ndarray]
Inflation = Literal["none", "first order", "second order"]

_CURVATURE_STEP = 1e-3  # standard errors; it balances truncation and rounding near 1e-7


@record
class SmallSampleInference:
    """Satterthwaite's method, and with an `inflation` that of Kenward and Roger (1997).

    Both need only derivatives of a variance along the `axes`: rows whose products are the
    covariances of `theta`.
    """

    equations: MixedEquations
    theta: Floats
    axes: Floats
    inflation: Inflation = "none"

    @cached_property
    def _directions(self) -> Floats:
        """How the entries change with one standard error along each axis."""
        return self.axes[self.axes.any(axis=1)] @ self.equations.blocks.model.jacobian(self.theta)

    def _moved(self, change: Floats) -> MixedEquations:
        return MixedEquations(self.equations.blocks, self.equations.entries + 1j * change)

    @cached_property
    def _nudged(self) -> list[MixedEquations]:
        return [self._moved(COMPLEX_STEP * direction) for direction in self._directions]

    @cached_property
    def _displaced(self) -> list[MixedEquations]:
        return [self._moved(_CURVATURE_STEP * direction) for direction in self._directions]

    @cached_property
    def _bent(self) -> MixedEquations:
        """Moved along the entries' second derivatives, weighted by the covariances of `theta`."""
        model, weights = self.equations.blocks.model, self.axes.T @ self.axes
        bend = np.zeros(model.entry_count)
        for parameter, c, change in model.jacobian_changes(
            self.theta, np.flatnonzero(weights.any(0))
        ):
            bend[c.entries] += weights[parameter, c.parameters] @ change
        return self._moved(COMPLEX_STEP * bend)

    def slopes(self, variance: ErrorVariance) -> list[Floats]:
        return [variance(moved).imag / COMPLEX_STEP for moved in self._nudged]

    def adjusted(self, variance: ErrorVariance) -> Floats:
        """Kenward and Roger's twice Lambda is minus the curvature of the variance."""
        plain = variance(self.equations)
        if self.inflation == "none":
            return plain
        rise = sum(variance(moved).real - plain for moved in self._displaced)
        inflated = plain + 2 * rise / _CURVATURE_STEP**2
        if self.inflation == "first order" or self.equations.blocks.model.is_linear:
            return inflated
        return inflated - variance(self._bent).imag / COMPLEX_STEP / 2

    def df(self, variance: ErrorVariance) -> Floats:
        """For each of a vector of variances. It is infinite if the parameters are all known."""
        plain = variance(self.equations)
        spread = sum((ratio(slope, plain) ** 2 for slope in self.slopes(variance)), 0 * plain)
        return np.asarray(ratio(2.0, spread))

    def test(self, functions: MixedFunctions) -> WaldTest:
        """That these functions, which are independent, are all 0."""

        def covariances(equations: MixedEquations) -> np.ndarray:
            return equations.covariances(functions)

        values, plain = self.equations.values(functions), covariances(self.equations)
        count, slopes = len(values), np.array(self.slopes(covariances)).reshape(-1, *plain.shape)
        f = wald_statistic(values, self.adjusted(covariances))
        if self.inflation == "none" or count == 1 or not slopes.any():
            return WaldTest(count, f, _fai_cornelius(plain, slopes))
        scale, df = _kenward_roger(np.linalg.solve(plain, slopes))
        return WaldTest(count, scale * f, df)


def wald_statistic(values: Floats, covariance: Floats) -> float:
    """Over its degrees of freedom."""
    return float(values @ np.linalg.solve(covariance, values)) / len(values)


def _fai_cornelius(covariance: Floats, slopes: Floats) -> float:
    """The DF of an F with the mean of the squared t statistics of the principal components."""
    variances, axes = np.linalg.eigh(covariance)
    dfs = ratio(2 * variances**2, ((axes * (slopes @ axes)).sum(axis=1) ** 2).sum(axis=0))
    if not dfs.min() > 2:  # that mean is infinite
        return float(dfs.min())
    excess = (2 / (dfs - 2)).sum()
    return float(2 + ratio(2 * len(dfs), excess))


def _kenward_roger(slopes: Floats) -> tuple[float, float]:
    """The multiple of the Wald statistic that is an F, and its DF. `slopes` are relative."""
    q = slopes.shape[1]
    a1, a2 = (np.trace(slopes, axis1=1, axis2=2) ** 2).sum(), (slopes * slopes.mT).sum()
    if abs(a1 - q * a2) < 1e-9 * a1:  # the test is exact, where the formulas below can be 0/0
        return 1.0, float(2 * q / a2)
    b, g = (a1 + 6 * a2) / (2 * q), ((q + 1) * a1 - (q + 4) * a2) / ((q + 2) * a2)
    c1, c2, c3 = np.array([g, q - g, q + 2 - g]) / (3 * q + 2 * (1 - g))
    mean = ratio(1.0, 1 - a2 / q)
    variance = 2 / q * ratio(1 + c1 * b, (1 - c2 * b) ** 2 * (1 - c3 * b))
    df = 4 + ratio(q + 2, q * variance / (2 * mean**2) - 1)
    scale = ratio(df, mean * (df - 2))
    # With very few DF the moments do not exist. SAS then gives 1 DF.
    return (float(scale), float(df)) if df > 0 and scale > 0 else (1.0, 1.0)
