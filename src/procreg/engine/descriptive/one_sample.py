"""Tests and limits for one sample: location, normality, percentiles and trimmed means."""

import math
import warnings
from collections.abc import Iterator

import numpy as np
from scipy import special

from procreg.engine.arrays import Floats, over, root
from procreg.engine.probability import t_tails
from procreg.record import record

_EXACT_SIGNED_RANK = 20
MOST_FOR_SHAPIRO_WILK = 2000

# Levels and upper percentage points of the modified statistics D, W-squared and A-squared, after
# Stephens in D'Agostino and Stephens (1986), Goodness-of-Fit Techniques, chapter 4.
_LEVELS = (0.5, 0.25, 0.15, 0.10, 0.05, 0.025, 0.01, 0.005, 0.001)
_FITTED_D = (_LEVELS[2:7], (0.775, 0.819, 0.895, 0.955, 1.035))
_FITTED_W = (0.051, 0.074, 0.091, 0.104, 0.126, 0.148, 0.178, 0.201)
_FITTED_A = (0.341, 0.470, 0.561, 0.631, 0.752, 0.873, 1.035, 1.159)
_WEIBULL_LEVELS = (0.25, 0.10, 0.05, 0.025, 0.01)
PERCENTAGE_POINTS: dict[str, tuple] = {
    "normal": (_FITTED_D, (_LEVELS[1:8], _FITTED_W[1:]), (_LEVELS[1:8], _FITTED_A[1:])),
    "lognormal": (_FITTED_D, (_LEVELS[:8], _FITTED_W), (_LEVELS[:8], _FITTED_A)),
    "weibull": (
        None,
        (_WEIBULL_LEVELS, (0.073, 0.102, 0.124, 0.146, 0.175)),
        (_WEIBULL_LEVELS, (0.474, 0.637, 0.757, 0.877, 1.038)),
    ),
    "given": (
        (_LEVELS[1:], (1.019, 1.138, 1.224, 1.358, 1.480, 1.628, 1.731, 1.950)),
        (_LEVELS[1:], (0.209, 0.284, 0.347, 0.461, 0.581, 0.743, 0.869, 1.167)),
        (_LEVELS[1:], (1.248, 1.610, 1.933, 2.492, 3.070, 3.880, 4.500, 6.000)),
    ),
}


@record
class SampleTest:
    """`bound` is "<" or ">" where the p-value lies beyond a table's end, which `p` then is."""

    statistic: float = math.nan
    p: float = math.nan
    bound: str = ""


def sign_test(differences: Floats, counts: Floats) -> SampleTest:
    above, below = int(counts[differences > 0].sum()), int(counts[differences < 0].sum())
    if not above + below:
        return SampleTest()
    return SampleTest(
        (above - below) / 2, min(1, 2 * _binomial(min(above, below), above + below, 0.5))
    )


def signed_rank_test(differences: Floats, counts: Floats) -> SampleTest:
    """Exact for up to 20 nonzero differences, ties included; above that, by Iman's t."""
    differences, counts = differences[differences != 0], counts[differences != 0]
    n = counts.sum()
    if not n:
        return SampleTest()
    _, places = np.unique(np.abs(differences), return_inverse=True)
    ties = np.bincount(places, counts)
    ranks = (ties.cumsum() - (ties - 1) / 2)[places]
    s = float((np.sign(differences) * counts) @ ranks / 2)
    if n > _EXACT_SIGNED_RANK:
        variance = counts @ ranks**2 / 4
        return SampleTest(s, t_tails(s * root(over(n - 1, n * variance - s**2, np.inf)), n - 1))
    chances = np.ones(1)  # of each doubled sum of the positive ranks
    for doubled in (2 * ranks).astype(int).repeat(counts.astype(int)):
        chances = (np.pad(chances, (0, doubled)) + np.pad(chances, (doubled, 0))) / 2
    distances = np.abs(np.arange(len(chances)) / 2 - n * (n + 1) / 4)
    return SampleTest(s, chances[distances >= abs(s)].sum())


def shapiro_wilk(ordered: Floats) -> SampleTest:
    from scipy.stats import shapiro

    if len(ordered) < 2 or ordered[0] == ordered[-1]:
        return SampleTest()
    if len(ordered) == 2:
        return SampleTest(1.0, 1.0)
    with warnings.catch_warnings(action="ignore"):
        w, p = shapiro((ordered - ordered[0]) / np.ptp(ordered))
    return SampleTest(w, p)


def distance_tests(log_below: Floats, log_above: Floats, table: str | None) -> list[SampleTest]:
    """Kolmogorov-Smirnov, Cramer-von Mises and Anderson-Darling, from the tails at each value.

    The values are in order. `table` is a key of PERCENTAGE_POINTS; without it, p is missing.
    """
    n = len(log_below)
    middles = (np.arange(n) + 0.5) / n
    gaps = np.exp(log_below) - middles
    d, w = np.abs(gaps).max() + 0.5 / n, gaps @ gaps + 1 / (12 * n)
    a = -n - 2 * middles @ (log_below + log_above[::-1])
    raw = d, w, a if np.isfinite(a) else math.nan
    return [look_up(table, test, value, n) for test, value in enumerate(raw)]


def look_up(table: str | None, test: int, statistic: float, n: int) -> SampleTest:
    """`test` is 0 for D, 1 for W-squared and 2 for A-squared."""
    if not (table and PERCENTAGE_POINTS[table][test]):
        return SampleTest(statistic)
    x, size = statistic, math.sqrt(n)
    if table == "given":
        x = (x * (size + 0.12 + 0.11 / size), (x - 0.4 / n + 0.6 / n**2) * (1 + 1 / n), x)[test]
    elif table == "weibull":
        x *= 1 + 0.2 / size
    else:
        x *= (size - 0.01 + 0.85 / size, 1 + 0.5 / n, 1 + 0.75 / n + 2.25 / n**2)[test]
    levels, points = PERCENTAGE_POINTS[table][test]
    bound = ">" if x < points[0] else "<" if x > points[-1] else ""
    return SampleTest(statistic, float(np.interp(x, points, levels)), bound)


def variance_limits(css: float, df: float, tail: float) -> tuple[float, float]:
    return over(css, special.chdtri(df, tail)), over(css, special.chdtri(df, 1 - tail))


def percentile_ranks(n: int, share: float, alpha: float) -> tuple[float, float, float]:
    """The ranks that bound a percentile in any distribution, and their coverage; NaN if none do."""
    if share > 0.5:
        low, high, coverage = percentile_ranks(n, round(1 - share, 12), alpha)
        return n + 1 - high, n + 1 - low, coverage
    ranks = (math.nan, math.nan, math.nan)
    for low, high in _widening_ranks(n, round(n * share, 9)):
        ranks = (low, high, _binomial(high - 1, n, share) - _binomial(low - 1, n, share))
        if ranks[2] >= 1 - alpha:
            break
    return ranks


def _widening_ranks(n: int, expected: float) -> Iterator[tuple[int, int]]:
    """Nearly symmetric about the percentile's rank; then, once the lower is 1, a little higher."""
    low = high = int(expected) + 1
    downward = expected % 1 < 0.5
    while low > 1 or high < min(n, 3 * math.ceil(expected) - 2):
        if low > 1 and (downward or high >= n):
            low -= 1
        else:
            high += 1
        downward = not downward
        yield low, high


def _binomial(successes: int, trials: int, chance: float) -> float:
    """Pr(at most this many successes)."""
    if successes >= trials:
        return 1.0
    return float(special.betainc(trials - successes, successes + 1, 1 - chance))


def robust_mean(ordered: Floats, cut: int, winsorized: bool) -> tuple[float, float, int]:
    """The mean with `cut` values trimmed from each end, or moved inward; its error and DF."""
    n, kept = len(ordered), len(ordered) - 2 * cut
    if kept < 1:
        return math.nan, math.nan, 0
    moved = np.clip(ordered, ordered[cut], ordered[n - cut - 1])
    squares = moved.var() * n
    if winsorized:
        return moved.mean(), over(n - 1, kept - 1) * root(over(squares, n * (n - 1))), kept - 1
    return ordered[cut : n - cut].mean(), root(over(squares, kept * (kept - 1))), kept - 1
