"""Student's tests and limits for one mean or the difference of two, from their summaries.

Each figure is one number, or an array with one for each BY group.
"""

import numpy as np
from scipy import special

from procreg.engine.arrays import Number, over, root
from procreg.engine.probability import f_tail
from procreg.record import record


@record
class Summary:
    """`mass` is the sum of the weights, and `n` where there are none."""

    n: Number
    mass: Number
    mean: Number
    std: Number
    low: Number = np.nan
    high: Number = np.nan

    def at(self, place: int | slice) -> "Summary":
        figures = self.n, self.mass, self.mean, self.std, self.low, self.high
        return Summary(*(figure[place] for figure in figures))

    @property
    def squared_error(self) -> Number:
        return over(self.std**2, self.mass)

    @property
    def estimate(self) -> "MeanEstimate":
        return MeanEstimate(self.mean, root(self.squared_error), self.n - 1, self.std)


@record
class MeanEstimate:
    """`sides` is "2", "l" or "u": the alternative lies on both sides, below, or above."""

    value: Number
    error: Number
    df: Number
    std: Number = np.nan

    def t(self, null: float) -> Number:
        return over(self.value - null, self.error)

    def p(self, null: float, sides: str) -> Number:
        return _sided(special.stdtr(self.df, -abs(self.t(null))), self.t(null), sides)

    def limits(self, alpha: float, sides: str) -> tuple[Number, Number]:
        margin = -special.stdtrit(self.df, alpha / 2 if sides == "2" else alpha) * self.error
        low, high = self.value - margin, self.value + margin
        return (-np.inf if sides == "l" else low, np.inf if sides == "u" else high)

    def std_limits(self, alpha: float, unbiased: bool = False) -> tuple[Number, Number]:
        """With equal tails, or those of the uniformly most powerful unbiased test."""
        df = np.where((self.df > 0) & (self.std >= 0), self.df, np.nan)
        below: Number = alpha / 2
        if unbiased:
            distinct, codes = np.unique(df, return_inverse=True)
            below = np.array([_unbiased_tail(alpha, e) for e in distinct])[codes.reshape(df.shape)]
        low, high = (np.sqrt(df / special.chdtri(df, tail)) for tail in (alpha - below, 1 - below))
        return self.std * low, self.std * high


def _sided(tail: Number, t: Number, sides: str) -> Number:
    if sides == "2":
        return 2 * tail
    return np.where((t < 0) == (sides == "l"), tail, 1 - tail)[()]


def _unbiased_tail(alpha: float, df: float) -> float:
    from scipy.optimize import brentq

    if np.isnan(df):
        return np.nan

    def imbalance(below: float) -> float:
        high, low = special.chdtri(df, [alpha - below, 1 - below])
        return special.chdtr(df + 2, low) + special.chdtrc(df + 2, high) - alpha

    # The trivial root is at neither end: the lower tail is always the heavier one.
    return brentq(imbalance, alpha / 2, alpha * (1 - 1e-12), xtol=1e-15)


def pooled(first: Summary, second: Summary) -> MeanEstimate:
    df = first.n + second.n - 2
    squares = sum(np.where(each.n > 1, (each.n - 1) * each.std**2, 0.0) for each in (first, second))
    std = root(over(squares, df))
    error = std * root(over(1, first.mass) + over(1, second.mass))
    df = np.where((first.n != 0) & (second.n != 0), df, np.nan)[()]
    return MeanEstimate(first.mean - second.mean, error, df, std)


def satterthwaite(first: Summary, second: Summary) -> MeanEstimate:
    variance = first.squared_error + second.squared_error
    spread = sum(over(each.squared_error**2, each.n - 1) for each in (first, second))
    return MeanEstimate(first.mean - second.mean, root(variance), over(variance**2, spread))


def cochran_p(first: Summary, second: Summary, t: float, sides: str) -> float:
    """The level at which the weighted mean of the two samples' critical values is t.

    It takes one group at a time.
    """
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


def folded_f(first: Summary, second: Summary) -> tuple[Number, Number, Number, Number]:
    """The numerator's DF, the denominator's, the ratio of the larger variance, and its p."""
    rises = first.std < second.std
    large, small = np.where(rises, [second.std, first.std], [first.std, second.std])
    top, bottom = np.maximum(np.where(rises, [second.n, first.n], [first.n, second.n]) - 1, 0)
    f = over(large**2, small**2)
    return top, bottom, f, np.minimum(1.0, 2 * f_tail(f, top, bottom))
