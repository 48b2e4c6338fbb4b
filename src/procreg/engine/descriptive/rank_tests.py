"""Linear rank tests and comparisons of empirical distribution functions, for k samples."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import special

from procreg.engine.arrays import EPS, Floats, Ints, over, root
from procreg.engine.descriptive.ranking import GroupRanks
from procreg.record import record


def _siegel_tukey(ranks: GroupRanks) -> Floats:
    """1 for the least, 2 and 3 for the two greatest, 4 and 5 for the next two least, and so on."""
    scores = np.arange(1.0, len(ranks.rank) + 1)
    from_below = scores % 4 < 2
    return np.r_[scores[from_below], scores[~from_below][::-1]]


def _from_middle(ranks: GroupRanks) -> Floats:
    return ranks.rank - (ranks.count + 1) / 2


SCORES: dict[str, Callable[[GroupRanks], Floats]] = {
    "wilcoxon": lambda ranks: ranks.rank,
    "median": lambda ranks: (_from_middle(ranks) > 0).astype(float),
    "vw": lambda ranks: ranks.normal_scores("vw"),
    "savage": GroupRanks.savage_scores,
    "st": _siegel_tukey,
    "ab": lambda ranks: (ranks.count + 1) / 2 - np.abs(_from_middle(ranks)),
    "klotz": lambda ranks: ranks.normal_scores("vw") ** 2,
    "mood": lambda ranks: _from_middle(ranks) ** 2,
}


def scores_of(kind: str, values: Floats, classes: Ints) -> Floats:
    """Each row's score: a key of SCORES, "conover" or "data". Tied values share their mean."""
    if kind == "data":
        return values
    if kind == "conover":
        means = np.bincount(classes, values) / np.bincount(classes)
        deviations = np.abs(values - means[classes])
        # Rounded, so that the error in a mean does not break ties.
        scaled = over(deviations, deviations.max(), 0.0).round(11)
        return scores_of("wilcoxon", scaled, classes) ** 2
    ranks = GroupRanks(values, np.zeros(len(values), np.intp))
    return ranks.by_row(ranks.resolved(SCORES[kind](ranks), "mean"))


@record
class RankTest:
    """Each class's sum of scores, against its distribution when rows are shuffled among classes."""

    scores: Floats
    classes: Ints

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.classes)

    @cached_property
    def sums(self) -> Floats:
        return np.bincount(self.classes, self.scores).astype(float)

    @cached_property
    def expected(self) -> Floats:
        mean = self.scores.mean()
        is_rounding_error = abs(mean) < 1e-13 * np.abs(self.scores).max()
        return self.sizes * (0.0 if is_rounding_error else mean)

    @cached_property
    def score_variance(self) -> float:
        return float(self.scores.var(ddof=1)) if np.ptp(self.scores) else 0.0

    @property
    def std(self) -> Floats:
        n = len(self.scores)
        return root(self.sizes * (n - self.sizes) / n * self.score_variance)

    @property
    def smaller(self) -> int:
        """The class whose sum is the two-sample statistic: the first, if the sizes are equal."""
        return int(self.sizes.argmin())

    def z(self, correction: float = 0.0) -> float:
        excess = (self.sums - self.expected)[self.smaller]
        return float(over(excess - correction * np.sign(excess), self.std[self.smaller]))

    def chi_square(self, sums: Floats) -> Floats:
        """The one-way statistic of these class sums, which run along the last axis."""
        return over(((sums - self.expected) ** 2 / self.sizes).sum(-1), self.score_variance)


class EdfComparison:
    """The statistics of Kolmogorov and Smirnov, Cramér and von Mises, and Kuiper."""

    def __init__(self, values: Floats, classes: Ints) -> None:
        self.sizes, self.n = np.bincount(classes), len(values)
        self.values, places, ties = np.unique(values, return_inverse=True, return_counts=True)
        counts = np.zeros((len(self.sizes), len(self.values)))
        np.add.at(counts, (classes, places), 1)
        self.edfs = counts.cumsum(1) / self.sizes[:, None]
        self.pooled = ties.cumsum() / self.n
        self.deviations = np.sqrt(self.sizes)[:, None] * (self.edfs - self.pooled)
        distances = np.sqrt((self.deviations**2).sum(0) / self.n)
        self.peak = int(np.argmax(distances >= distances.max() - 1e-13))
        self.kolmogorov_smirnov = float(distances[self.peak])
        self.cramer_von_mises_parts = self.deviations**2 @ ties / self.n

    @property
    def leads(self) -> Floats:
        """For two classes: how far each one's function rises above the other's."""
        return (self.edfs - self.edfs[::-1]).max(1)

    @property
    def root_size(self) -> float:
        """What puts a two-sample distance on the scale of its limiting distribution."""
        return math.sqrt(self.sizes.prod() / self.n)


def kuiper_tail(statistic: float) -> float:
    if statistic < 0.3:  # the series converges too slowly, and its sum is 1 to 16 digits
        return 1.0
    squares = (np.arange(1, 40) * statistic) ** 2
    return float(np.clip(2 * (4 * squares - 1) @ np.exp(-2 * squares), 0, 1))


class PairDifferences:
    """The order statistics of y - x over all pairs, without a table of the pairs."""

    def __init__(self, y: Floats, x: Floats) -> None:
        self._y, self._negated = -np.sort(-y), np.sort(-x)  # so that each search rises
        self.count = len(y) * len(x)

    def ranked(self, rank: float) -> float:
        """The difference of this rank, from 1; NaN beyond either end."""
        if not 1 <= rank <= self.count:
            return math.nan
        y, negated = self._y, self._negated
        # Row i of the table rises. Its candidates are the columns first[i]:last[i].
        first, last = np.zeros(len(y), np.intp), np.full(len(y), len(negated))
        while True:
            rows = np.flatnonzero(first < last)
            middles = y[rows] + negated[(first[rows] + last[rows]) // 2]
            order = np.argsort(middles)
            candidates = (last - first)[rows[order]].cumsum()
            pivot = middles[order[candidates.searchsorted(candidates[-1] / 2)]]
            if (below := self._counts(pivot, np.less)).sum() >= rank:
                last = below
            elif (through := self._counts(pivot, np.less_equal)).sum() < rank:
                first = through
            else:
                return float(pivot)

    def _counts(self, pivot: float, precedes: np.ufunc) -> Ints:
        """Searching for pivot - y rounds differently, so a bisection settles the near ties."""
        sought, slack = pivot - self._y, 4 * EPS * (abs(pivot) + np.abs(self._y))
        low = self._negated.searchsorted(sought - slack)
        high = self._negated.searchsorted(sought + slack, "right")
        while (is_open := low < high).any():
            middle = (low + high) // 2
            goes_up = precedes(self._y + self._negated.take(middle, mode="clip"), pivot)
            low = np.where(is_open & goes_up, middle + 1, low)
            high = np.where(is_open & ~goes_up, middle, high)
        return low

    @property
    def median(self) -> float:
        """The Hodges-Lehmann estimate of the shift."""
        return (self.ranked((self.count + 1) // 2) + self.ranked(self.count // 2 + 1)) / 2

    def moses_limits(self, rank_sum_std: float, alpha: float) -> tuple[float, float]:
        rank = math.floor(self.count / 2 + special.ndtri(alpha / 2) * rank_sum_std)
        return self.ranked(rank), self.ranked(self.count + 1 - rank)
