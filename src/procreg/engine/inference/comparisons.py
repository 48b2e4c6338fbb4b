"""Multiple comparisons: adjusted probabilities, critical values and lines of equal means."""

from functools import cached_property

import numpy as np
from scipy import special

from procreg.engine.arrays import Flags, Floats, Number, unit_diagonal
from procreg.engine.probability import f_tail
from procreg.record import record

_MOST_INTEGRALS = 120  # of the studentized range; more values are interpolated
_NEGLIGIBLE = 1e-16  # a probability

Quadrature = tuple[Floats, Floats]  # points, and weights that sum to 1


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
            tail = _range_tail(size * np.sqrt(2), self.rank + 1, self._scales)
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

    @cached_property
    def _scales(self) -> Quadrature:
        return _error_scales(self.df)

    def _maximum_tail(self, bound: float) -> float:
        """Given a common normal factor and the error's scale, the statistics are independent."""
        scale, masses = self._scales
        if self.loadings is None:
            loadings, factor, weights = np.zeros(self.count), np.zeros(1), np.ones(1)
        else:
            loadings = self.loadings
            factor, weights = _normal_grid(max(np.sqrt(1 - np.square(loadings).max()) / 4, 0.05))
        inside, limit = np.ones((len(scale), len(factor))), bound * scale[:, None]
        for loading, repeats in zip(*np.unique(loadings, return_counts=True), strict=True):
            shift, spread = loading * factor, np.sqrt(1 - loading**2)
            below = 0 if self.side else special.ndtr((shift - limit) / spread)
            inside *= (special.ndtr((shift + limit) / spread) - below) ** repeats
        return float(masses @ (1 - inside) @ weights)


def _normal_grid(step: float) -> Quadrature:
    points = np.arange(-7, 7 + step / 2, step)
    weights = np.exp(-(points**2) / 2)
    return points, weights / weights.sum()


def _error_scales(df: float) -> Quadrature:
    """For the ratio of an estimated deviation to the true one, in even steps of its logarithm."""
    if np.isinf(df):
        return np.ones(1), np.ones(1)
    least = max(special.gammaincinv(df / 2, _NEGLIGIBLE), 1e-300)
    low, high = np.log(np.array([least, special.gammainccinv(df / 2, _NEGLIGIBLE)]) * 2 / df) / 2
    logs = np.arange(low, high, min(0.5 / np.sqrt(df), 0.05))
    masses = np.exp(df * (logs - np.expm1(2 * logs) / 2))
    return np.exp(logs), masses / masses.sum()


def _range_tail(q: Floats, means: int, scales: Quadrature) -> Floats:
    """Of the studentized range. SciPy's adaptive integral takes fifty times as long."""
    (scale, masses), (largest, weights) = scales, _normal_grid(0.15)
    below = special.ndtr(largest)

    def integral(value: float) -> float:
        """Given the largest mean, the others lie below it, but not all within the range."""
        within = below - special.ndtr(largest - value * scale[:, None])
        return float(means * masses @ (below ** (means - 1) - within ** (means - 1)) @ weights)

    tail, finite = np.where(np.isnan(q), np.nan, 0.0), np.isfinite(q)
    if finite.sum() <= _MOST_INTEGRALS:
        tail[finite] = list(map(integral, q[finite]))
    else:
        from scipy.interpolate import CubicSpline

        grid = np.linspace(0, np.log1p(q[finite].max() + 1), _MOST_INTEGRALS)
        curve = CubicSpline(grid, list(map(integral, np.expm1(grid))))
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
