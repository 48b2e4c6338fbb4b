"""Descriptive statistics of one variable, for many groups of its rows at once."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import special

from procreg.engine.arrays import Floats, Ints, over, root
from procreg.engine.descriptive.row_groups import RowGroups
from procreg.engine.probability import t_tails

_FUZZ = 1e-12
_LEAST_SORTED_ALONE = 12  # rows in the average group, from which each is sorted by itself


class Description:
    """Each statistic is an array over the groups, computed when first asked for; NaN if undefined.

    `divisor` is that of the variance: "df", "n", "wdf" or "weight". `definition` picks one of the
    five usual definitions of a percentile.
    """

    def __init__(
        self, values: Floats, groups: RowGroups, divisor: str = "df", definition: int = 5
    ) -> None:
        self._every, self.divisor, self.definition = groups, divisor, definition
        values = values[groups.rows]
        absent = np.isnan(values)
        if absent.any():
            codes = np.where(absent, -1, groups.codes)
            groups = RowGroups(codes, groups.size, groups.weight, groups.freq)
            values = values[groups.rows]
        self.values, self.groups = values, groups

    @cached_property
    def n(self) -> Floats:
        return self.groups.count

    @cached_property
    def nmiss(self) -> Floats:
        return self._every.count - self.n

    @cached_property
    def sumwgt(self) -> Floats:
        weight = self.groups.weight
        return self.n if weight is None else self.groups.total(weight.__getitem__, self.groups.freq)

    @cached_property
    def sum(self) -> Floats:
        return self._defined(self._weighted(self.values.__getitem__))

    @cached_property
    def mean(self) -> Floats:
        return over(self.sum, self.sumwgt)

    @cached_property
    def css(self) -> Floats:
        squares = self._weighted(lambda span: np.square(self._deviations(span)))
        if (squares < _FUZZ * self.sumwgt * self.mean**2).any():
            # So little spread that the mean's own rounding error counts.
            css = squares - over(self._weighted(self._deviations) ** 2, self.sumwgt)
            squares = np.where(css <= 1e-9 * squares, 0.0, css)
        return np.where(self.sumwgt > 0, squares, np.nan)

    @cached_property
    def uss(self) -> Floats:
        return self._defined(self._weighted(lambda span: self.values[span] ** 2))

    @property
    def var(self) -> Floats:
        return over(self.css, variance_divisor(self.divisor, self.n, self.sumwgt))

    @property
    def std(self) -> Floats:
        return root(self.var)

    @property
    def cv(self) -> Floats:
        return 100 * np.sign(self.mean) * over(self.std, np.abs(self.mean))

    @property
    def stderr(self) -> Floats:
        if self.divisor != "df":
            return np.full_like(self.var, np.nan)
        return root(over(self.var, self.sumwgt))

    def t(self, null: float = 0.0) -> Floats:
        return over(self.mean - null, self.stderr)

    def probt(self, null: float = 0.0) -> Floats:
        return t_tails(self.t(null), self.n - 1)

    def margin(self, tail: float) -> Floats:
        """How far from the mean lies a confidence limit with this probability beyond it."""
        return -special.stdtrit(self.n - 1, tail) * self.stderr

    @property
    def skewness(self) -> Floats:
        n, total = self.n, self._standardized(3)
        if self.divisor == "df":
            return over(n * total, (n - 1) * (n - 2))
        return over(total, n) if self.divisor == "n" else np.full_like(total, np.nan)

    @property
    def kurtosis(self) -> Floats:
        n, total = self.n, self._standardized(4)
        if self.divisor == "df":
            return over(over(n * (n + 1) * total, n - 1) - 3 * (n - 1) ** 2, (n - 2) * (n - 3))
        return over(total, n) - 3 if self.divisor == "n" else np.full_like(total, np.nan)

    @cached_property
    def min(self) -> Floats:
        return self._extreme(np.minimum, np.inf)

    @cached_property
    def max(self) -> Floats:
        return self._extreme(np.maximum, -np.inf)

    @property
    def range(self) -> Floats:
        return self.max - self.min

    @property
    def qrange(self) -> Floats:
        return self.percentile(75) - self.percentile(25)

    def percentile(self, percent: float) -> Floats:
        if not len(self.values):
            return np.full(self.groups.size, np.nan)
        if percent in (0, 100):
            return self.max if percent else self.min
        if self.groups.weight is not None:
            return self._weighted_percentile(percent / 100)
        place = (self.n + (self.definition == 4)) * percent / 100
        whole = np.floor(place * (1 + _FUZZ))
        part = np.where(place - whole < _FUZZ * place, 0.0, place - whole)
        if self.definition == 2:
            part = np.where(part == 0.5, whole % 2, part > 0.5)
        elif self.definition in (3, 5):
            part = np.where(part > 0, 1.0, 0.5 if self.definition == 5 else 0.0)
        low, high = self.order_statistic(whole), self.order_statistic(whole + 1)
        return np.where(part == 1, high, low + part * (high - low))

    def order_statistic(self, rank: Floats) -> Floats:
        """Each group's value of this rank, from 1. A rank beyond either end gives that end."""
        values, freq, _ = self._sorted
        place = np.cumsum(self.n) - self.n + np.clip(rank, 1, self.n)
        rows = place.astype(np.intp) - 1 if freq is None else np.cumsum(freq).searchsorted(place)
        return self._defined(values.take(rows, mode="clip"))

    @cached_property
    def runs(self) -> tuple[Ints, Floats, Floats]:
        """The distinct values of each group in order: their groups, the values, their counts."""
        values, freq, _ = self._sorted
        codes = np.repeat(np.arange(self.groups.size), self.groups.sizes)
        changes = (values[1:] != values[:-1]) | (codes[1:] != codes[:-1])
        firsts = np.flatnonzero(np.r_[len(values) > 0, changes])
        counts = np.add.reduceat(np.ones(len(values)) if freq is None else freq, firsts)
        return codes[firsts], values[firsts], counts

    @property
    def mode(self) -> Floats:
        """The lowest of the commonest values; NaN where there are several and none repeats."""
        codes, values, counts = self.runs
        most, mode = np.zeros(self.groups.size), np.full(self.groups.size, np.inf)
        np.maximum.at(most, codes, counts)
        commonest = counts == most[codes]
        np.minimum.at(mode, codes[commonest], values[commonest])
        return np.where((most > 1) | (self.n == 1), mode, np.nan)

    @property
    def parts(self) -> Floats:
        """What `Pooled` needs to join these groups with others."""
        sums = [self.n, self.nmiss, self.sumwgt, self.sum, self.uss, self.css]
        return np.array([*np.nan_to_num(sums), self.min, self.max])

    def zero_tiny_mean(self) -> "Description":
        """Make the mean and sum 0 where they are only rounding error, as those of residuals are."""
        tiny = np.abs(self.mean) < 10 * _FUZZ * root(over(self.css, self.sumwgt))
        self.mean, self.sum = np.where(tiny, 0.0, self.mean), np.where(tiny, 0.0, self.sum)
        return self

    @cached_property
    def _sorted(self) -> tuple[Floats, Floats | None, Floats | None]:
        """The values in order within their groups, with their frequencies and masses."""
        groups = self.groups
        if groups.mass is None and groups.size <= max(1, len(self.values) // _LEAST_SORTED_ALONE):
            values = np.empty_like(self.values)
            values[groups.places] = self.values
            if len(values) and np.ptp(groups.sizes) == 0:
                values.reshape(groups.size, -1).sort()
            else:
                for start, stop in pairwise(groups.bounds.tolist()):
                    values[start:stop].sort()
            return values, None, None
        order = np.argsort(self.values)
        codes = groups.codes[order].astype(np.min_scalar_type(groups.size))
        order = order[np.argsort(codes, kind="stable")]
        freq, mass = (None if each is None else each[order] for each in (groups.freq, groups.mass))
        return self.values[order], freq, mass

    def _weighted_percentile(self, share: float) -> Floats:
        values, _, mass = self._sorted
        assert mass is not None
        # Each group's masses as shares of its own, so that one search serves all the groups.
        running = np.cumsum(over(mass, np.repeat(self.sumwgt, self.groups.sizes), 0.0))
        target = np.r_[0, running][self.groups.bounds[:-1]] + share
        fuzz = _FUZZ * (1 + target)
        low, high = (running.searchsorted(target + side * fuzz) for side in (-1, 1))
        middle = (values.take(low, mode="clip") + values.take(high, mode="clip")) / 2
        return np.where(self.sumwgt > 0, middle, np.nan)

    def _weighted(self, terms: Callable[[slice], Floats]) -> Floats:
        return self.groups.total(terms, self.groups.mass)

    def _deviations(self, span: slice) -> Floats:
        return self.values[span] - self.groups.spread(self.mean, span)

    def _standardized(self, power: int) -> Floats:
        groups, scale = self.groups, over(1.0, self.std)

        def powers(span: slice) -> Floats:
            scores = self._deviations(span) * groups.spread(scale, span)
            if groups.weight is not None:
                scores *= np.sqrt(groups.weight[span])
            squares = scores * scores
            return squares * (scores if power == 3 else squares)

        return self._defined(groups.total(powers, groups.freq))

    def _extreme(self, pick: np.ufunc, start: float) -> Floats:
        extremes = np.full(self.groups.size, start)
        if self.groups.size == 1:
            extremes[0] = pick.reduce(self.values, initial=start)
        else:
            pick.at(extremes, self.groups.codes, self.values)
        return self._defined(extremes)

    def _defined(self, per_group: Floats) -> Floats:
        return np.where(self.n > 0, per_group, np.nan)


class Pooled(Description):
    """Groups made of smaller ones, from their `parts`. It has no shape, percentiles or mode."""

    def __init__(self, parts: Floats, groups: RowGroups, divisor: str = "df") -> None:
        self.groups, self.divisor = groups, divisor
        parts = parts[:, groups.rows]
        totals = (groups.total(row.__getitem__) for row in parts[:6])
        self.n, self.nmiss, self.sumwgt, total, uss, within = totals
        self.sum, self.uss = self._defined(total), self._defined(uss)
        self.min, self.max = np.full((2, groups.size), np.nan)
        np.fmin.at(self.min, groups.codes, parts[6])
        np.fmax.at(self.max, groups.codes, parts[7])
        weights, shifts = parts[2], over(parts[3], parts[2]) - self.mean[groups.codes]
        between = groups.total(np.where(weights > 0, weights * shifts**2, 0.0).__getitem__)
        squares = np.where(self.max > self.min, within + between, 0.0)
        self.css = np.where(self.sumwgt > 0, squares, np.nan)


def variance_divisor(kind: str, n: Floats, weight_sum: Floats, partialled: int = 0) -> Floats:
    total = n if kind in ("df", "n") else weight_sum
    return total - 1 - partialled if kind in ("df", "wdf") else total
