"""Multiple comparisons: adjusted probabilities, critical values and lines of equal means."""

import numpy as np
from scipy import special

from procreg.engine.arrays import Flags, Floats, Number, unit_diagonal
from procreg.engine.probability import f_tail
from procreg.record import record

_MOST_INTEGRALS = 120  # of the studentized range, each of which takes milliseconds


@record
class ComparisonFamily:
    """Some t statistics that are judged together.

    `method` is t, bon, sidak, scheffe, tukey, smm or dunnett. `side` is 1 or -1 for a one-tailed
    test against larger or smaller values. `rank` is the dimension that the statistics span.
    """

    method: str
    count: int
    rank: int
    df: float
    side: int = 0
    loadings: Floats | None = None  # Dunnett's: the correlations are their products

    def probability(self, t: Floats) -> Floats:
        size = self.side * t if self.side else np.abs(t)
        single = special.stdtr(self.df, -size) * (1 if self.side else 2)
        if self.method == "t" or (self.count == 1 and not self.side) or not self.df > 0:
            return single
        if self.method == "bon":
            return np.minimum(single * self.count, 1)
        if self.method == "sidak":
            return 1 - (1 - single) ** self.count
        if self.method == "scheffe":
            return f_tail(t**2 / self.rank, self.rank, self.df)
        if self.method == "tukey":
            tail = _range_tail(size * np.sqrt(2), self.rank + 1, self.df)
        else:
            tail = np.array([self._maximum_tail(value) for value in size])
        # Far out the integrals are rounding noise, and these bounds are close.
        return np.clip(tail, single, np.minimum(single * self.count, 1))

    def critical(self, alpha: float) -> float:
        """The multiple of a standard error that gives simultaneous limits."""
        if not self.df > 0:
            return np.nan
        if self.method == "scheffe":
            return float(np.sqrt(self.rank * special.fdtri(self.rank, self.df, 1 - alpha)))
        if self.method == "t" or self.count == 1:
            return self._single(alpha)
        if self.method == "bon":
            return self._single(alpha / self.count)
        if self.method == "sidak":
            return self._single(1 - (1 - alpha) ** (1 / self.count))
        from scipy.optimize import brentq

        def excess(t: float) -> float:
            return float(self.probability(np.array([t * (self.side or 1)]))[0] - alpha)

        low, high = self._single(alpha), self._single(alpha / self.count)
        return float(brentq(excess, low - 0.01, high + 0.01, xtol=1e-10))

    def _single(self, alpha: float) -> float:
        return float(-special.stdtrit(self.df, alpha if self.side else alpha / 2))

    def _maximum_tail(self, bound: float) -> float:
        """Given a common normal factor and the error's scale, the statistics are independent."""
        scores, masses = _normal_grid(0.125)
        scale = np.sqrt(special.chdtri(self.df, special.ndtr(scores)) / self.df)
        factor, weights = _normal_grid(0.05)
        loadings = np.zeros(self.count) if self.loadings is None else self.loadings
        inside, limit = np.ones((len(scale), len(factor))), bound * scale[:, None]
        for loading, repeats in zip(*np.unique(loadings, return_counts=True), strict=True):
            shift, spread = loading * factor, np.sqrt(1 - loading**2)
            below = 0 if self.side else special.ndtr((shift - limit) / spread)
            inside *= (special.ndtr((shift + limit) / spread) - below) ** repeats
        return float(masses @ (1 - inside) @ weights)


def _normal_grid(step: float) -> tuple[Floats, Floats]:
    points = np.arange(-7, 7 + step / 2, step)
    weights = np.exp(-(points**2) / 2)
    return points, weights / weights.sum()


def _range_tail(q: Floats, means: int, df: float) -> Floats:
    from scipy.interpolate import CubicSpline
    from scipy.stats import studentized_range

    tail, finite = np.where(np.isnan(q), np.nan, 0.0), np.isfinite(q)
    if finite.sum() <= _MOST_INTEGRALS:
        tail[finite] = studentized_range.sf(q[finite], means, df)
    else:
        grid = np.linspace(0, np.log1p(q[finite].max() + 1), _MOST_INTEGRALS)
        curve = CubicSpline(grid, studentized_range.sf(np.expm1(grid), means, df))
        tail[finite] = curve(np.log1p(q[finite]))
    return tail


def pairwise(method: str, means: int, df: float) -> ComparisonFamily:
    return ComparisonFamily(method, means * (means - 1) // 2, means - 1, df)


def factor_loadings(covariance: Floats) -> Floats:
    """Hsu's one-factor approximation of the correlations; exact for independent means."""
    reduced = unit_diagonal(covariance)
    loadings = np.full(len(reduced), np.sqrt(0.5))
    for _ in range(2000):
        np.fill_diagonal(reduced, loadings**2)
        product = reduced @ loadings
        previous, loadings = loadings, product / (product @ product) ** 0.25 / _root_norm(loadings)
        loadings = np.clip((loadings + previous) / 2, -0.9995, 0.9995)
        if np.abs(loadings - previous).max() < 1e-13:
            break
    return np.round(loadings, 11)


def _root_norm(vector: Floats) -> Number:
    return (vector @ vector) ** 0.25


def critical_ranges(method: str, means: int, df: float, alpha: float) -> Floats:
    """For runs of 2, 3, ... ordered means, in standard errors of a difference."""
    sizes = np.arange(2, means + 1)
    levels = {
        "snk": np.full(len(sizes), alpha),
        "duncan": 1 - (1 - alpha) ** (sizes - 1),
        "regwq": np.where(sizes < means - 1, 1 - (1 - alpha) ** (sizes / means), alpha),
    }[method]
    pairs = zip(sizes.tolist(), levels.tolist(), strict=True)
    ranges = [pairwise("tukey", size, df).critical(level) for size, level in pairs]
    return np.maximum.accumulate(ranges)


def lines(differs: Flags) -> list[range]:
    """The longest runs of ordered means whose ends do not differ."""
    runs: list[range] = []
    for first, row in enumerate(differs):
        last = max(first, int(np.flatnonzero(~row).max(initial=0)))
        if not runs or last >= runs[-1].stop:
            runs.append(range(first, last + 1))
    return runs
