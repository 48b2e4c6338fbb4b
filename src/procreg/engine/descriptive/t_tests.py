"""Student's tests and limits for one mean or the difference of two, from their summaries."""

import numpy as np
from scipy import special

from procreg.engine.arrays import over, root
from procreg.engine.probability import f_tail
from procreg.record import record


@record
class Summary:
    """`mass` is the sum of the weights, and `n` where there are none."""

    n: float
    mass: float
    mean: float
    std: float
    low: float = np.nan
    high: float = np.nan

    @property
    def squared_error(self) -> float:
        return over(self.std**2, self.mass)

    @property
    def estimate(self) -> "MeanEstimate":
        return MeanEstimate(self.mean, root(self.squared_error), self.n - 1, self.std)


@record
class MeanEstimate:
    """`sides` is "2", "l" or "u": the alternative lies on both sides, below, or above."""

    value: float
    error: float
    df: float
    std: float = np.nan

    def t(self, null: float) -> float:
        return over(self.value - null, self.error)

    def p(self, null: float, sides: str) -> float:
        return _sided(special.stdtr(self.df, -abs(self.t(null))), self.t(null), sides)

    def limits(self, alpha: float, sides: str) -> tuple[float, float]:
        margin = -special.stdtrit(self.df, alpha / 2 if sides == "2" else alpha) * self.error
        low, high = self.value - margin, self.value + margin
        return (-np.inf if sides == "l" else low, np.inf if sides == "u" else high)

    def std_limits(self, alpha: float, unbiased: bool = False) -> tuple[float, float]:
        """With equal tails, or those of the uniformly most powerful unbiased test."""
        if not (self.df > 0 and self.std >= 0):
            return np.nan, np.nan
        below = _unbiased_tail(alpha, self.df) if unbiased else alpha / 2
        points = special.chdtri(self.df, [alpha - below, 1 - below])
        low, high = self.std * np.sqrt(self.df / points)
        return low, high


def _sided(tail: float, t: float, sides: str) -> float:
    if sides == "2":
        return 2 * tail
    return tail if (t < 0) == (sides == "l") else 1 - tail


def _unbiased_tail(alpha: float, df: float) -> float:
    from scipy.optimize import brentq

    def imbalance(below: float) -> float:
        high, low = special.chdtri(df, [alpha - below, 1 - below])
        return special.chdtr(df + 2, low) + special.chdtrc(df + 2, high) - alpha

    # The trivial root is at neither end: the lower tail is always the heavier one.
    return brentq(imbalance, alpha / 2, alpha * (1 - 1e-12), xtol=1e-15)


def pooled(first: Summary, second: Summary) -> MeanEstimate:
    df = first.n + second.n - 2
    squares = sum((each.n - 1) * each.std**2 for each in (first, second) if each.n > 1)
    std = root(over(squares, df))
    error = std * root(over(1, first.mass) + over(1, second.mass))
    return MeanEstimate(
        first.mean - second.mean, error, df if first.n and second.n else np.nan, std
    )


def satterthwaite(first: Summary, second: Summary) -> MeanEstimate:
    variance = first.squared_error + second.squared_error
    spread = sum(over(each.squared_error**2, each.n - 1) for each in (first, second))
    return MeanEstimate(first.mean - second.mean, root(variance), over(variance**2, spread))


def cochran_p(first: Summary, second: Summary, t: float, sides: str) -> float:
    """The level at which the weighted mean of the two samples' critical values is t."""
    from scipy.optimize import brentq

    dfs = np.array([first.n, second.n]) - 1
    weights = np.array([first.squared_error, second.squared_error])
    if not np.isfinite(t):
        return np.nan

    def excess(log_tail: float) -> float:
        return -np.average(special.stdtrit(dfs, np.exp(log_tail)), weights=weights) - abs(t)

    least, most = np.log(np.sort(np.maximum(special.stdtr(dfs, -abs(t)), 1e-100)))
    log_p = brentq(excess, least, most) if excess(least) > 0 > excess(most) else most
    return _sided(np.exp(log_p), t, sides)


def folded_f(first: Summary, second: Summary) -> tuple[float, float, float, float]:
    """The numerator's DF, the denominator's, the ratio of the larger variance, and its p."""
    small, large = (first, second) if first.std < second.std else (second, first)
    f = over(large.std**2, small.std**2)
    dfs = max(large.n - 1, 0), max(small.n - 1, 0)
    return *dfs, f, np.minimum(1.0, 2 * f_tail(f, *dfs))
