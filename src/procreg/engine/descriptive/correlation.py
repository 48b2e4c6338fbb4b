"""Correlations of each pair of variables, over the rows where both are present."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy import special

from procreg.engine.arrays import Floats, Ints, Number, diagonal, each, over, root
from procreg.engine.probability import t_tails
from procreg.record import record

_PIECE_CELLS = 1 << 16
_NOISE = 1e-13


@record
class Pairs:
    """Square matrices. In `mean` and `css`, (i, j) is variable i's on the rows that j has too.

    A batch of them has one more, leading, axis, and cannot be joined or partialled.
    """

    n: Floats
    weight_sum: Floats
    mean: Floats
    css: Floats
    csscp: Floats

    @property
    def correlation(self) -> Floats:
        r = np.clip(over(self.csscp, root(self.css) * root(self.css.mT)), -1, 1)
        return np.where(np.eye(r.shape[-1], dtype=bool), np.round(r), r)

    @property
    def uss(self) -> Floats:
        return self.css + self.weight_sum * self.mean**2

    @property
    def sscp(self) -> Floats:
        return self.csscp + self.weight_sum * self.mean * self.mean.mT

    def joined(self, other: "Pairs") -> "Pairs":
        """Of the rows of both."""
        weight_sum = self.weight_sum + other.weight_sum
        share, shift = (
            over(other.weight_sum, weight_sum, 0.0),
            np.nan_to_num(other.mean - self.mean),
        )
        mean = np.where(self.weight_sum > 0, self.mean + share * shift, other.mean)
        pull = self.weight_sum * share * shift
        css = np.nan_to_num(self.css) + np.nan_to_num(other.css) + pull * shift
        csscp = np.nan_to_num(self.csscp) + np.nan_to_num(other.csscp) + pull * shift.T
        css, csscp = (np.where(weight_sum > 0, sums, np.nan) for sums in (css, csscp))
        return Pairs(self.n + other.n, weight_sum, mean, css, csscp)

    def partial(self, count: int, singular: float) -> tuple["Pairs", int]:
        """With the first `count` variables taken out, and how many of those were independent."""
        csscp, rank = partial_out(self.csscp, count, singular)
        css = np.broadcast_to(csscp.diagonal()[:, None], csscp.shape)
        return replace(self, mean=np.zeros_like(css), css=css, csscp=csscp), rank


def pearson(
    columns: Sequence[Floats], weight: Floats | None = None, freq: Floats | None = None
) -> Pairs:
    """`weight` and `freq` hold no missing or negative values."""
    width, rows = len(columns), len(columns[0])
    mass = freq if weight is None else weight if freq is None else weight * freq
    shift = np.array([_centre(column) for column in columns])[:, None]
    totals = np.zeros((5, width, width))
    step = max(2048, _PIECE_CELLS // width)
    buffer = np.empty((width, min(step, rows)))
    for start in range(0, rows, step):
        span, data = slice(start, start + step), buffer[:, : rows - start]
        for row, column, centre in zip(data, columns, shift, strict=True):
            np.subtract(column[span], centre, out=row)
        pieces = (None if values is None else values[span] for values in (mass, freq))
        for total, part in zip(totals, _piece_sums(data, *pieces), strict=True):
            total += part
    return _from_totals(totals, shift)


def pearson_by_group(
    columns: Sequence[Floats], bounds: Ints, weight: Floats | None, freq: Floats | None
) -> Pairs:
    """A batch: group g is rows `bounds[g]` up to `bounds[g + 1]`, which should be few."""
    width, sizes = len(columns), np.diff(bounds)
    mass = freq if weight is None else weight if freq is None else weight * freq
    totals, shift = np.zeros((5, len(sizes), width, width)), np.zeros((len(sizes), width, 1))
    for size in np.unique(sizes[sizes > 0]).tolist():
        alike = np.flatnonzero(sizes == size)
        step = max(1, _PIECE_CELLS // (size * width))
        for groups in np.split(alike, range(step, len(alike), step)):
            rows = each(bounds[groups]) + np.arange(size)
            data = np.stack([column[rows] for column in columns], axis=1)
            middle = (~np.isnan(data)).sum(axis=-1, keepdims=True) // 2
            shift[groups] = np.nan_to_num(np.take_along_axis(np.sort(data), middle, -1))
            pieces = (None if values is None else values[rows][:, None] for values in (mass, freq))
            for total, part in zip(totals, _piece_sums(data - shift[groups], *pieces), strict=True):
                total[groups] = part
    return _from_totals(totals, shift)


def _from_totals(totals: Floats, shift: Floats) -> Pairs:
    n, weight_sum, sums, squares, products = totals
    drift = over(sums, weight_sum)
    css = squares - drift * sums
    css[css <= _NOISE * squares] = 0.0
    csscp = np.where((css == 0) | (css.mT == 0), 0.0, products - drift * sums.mT)
    return Pairs(n, weight_sum, shift + drift, css, csscp)


def _piece_sums(data: Floats, mass: Floats | None, freq: Floats | None) -> tuple[Number, ...]:
    """For each pair: its count, weight, first sum, first sum of squares, and crossproduct."""
    weighted = data if mass is None else data * mass
    sums = weighted.sum(axis=-1, keepdims=True)
    if not np.isnan(sums).any():
        n, weight_sum = (
            data.shape[-1] if values is None else values.sum(axis=-1, keepdims=True)
            for values in (freq, mass)
        )
        products = weighted @ data.mT
        return n, weight_sum, sums, each(diagonal(products)), products
    absent = np.isnan(data)
    data[absent] = weighted[absent] = 0.0
    present = 1.0 - absent
    n = (present if freq is None else present * freq) @ present.mT
    weight_sum = n if mass is None else (present * mass) @ present.mT
    squares = (weighted * data) @ present.mT
    return n, weight_sum, weighted @ present.mT, squares, weighted @ data.mT


def _centre(column: Floats) -> float:
    """A value near the mean, which is the value itself for a constant."""
    sample = column[:: max(1, len(column) // 1000)]
    present = sample[~np.isnan(sample)]
    present = present if len(present) else column[~np.isnan(column)]
    return float(np.sort(present)[len(present) // 2]) if len(present) else 0.0


def mid_ranks(values: Floats) -> Floats:
    """Ranks from 1, with ties sharing their mean. A missing value stays missing."""
    present = np.flatnonzero(~np.isnan(values))
    order = present[np.argsort(values[present])]
    ordered = values[order]
    bounds = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1], True])[: len(order) + 1]
    ranks = np.full(len(values), np.nan)
    ranks[order] = np.repeat((bounds[:-1] + bounds[1:] + 1) / 2, np.diff(bounds))
    return ranks


def spearman(columns: Sequence[Floats]) -> Floats:
    r = pearson([mid_ranks(column) for column in columns]).correlation
    absent = [np.isnan(column) for column in columns]
    for i, j in combinations(range(len(columns)), 2):
        if not np.array_equal(absent[i], absent[j]):  # the pair's own rows need their own ranks
            both = ~(absent[i] | absent[j])
            ranks = [mid_ranks(columns[i][both]), mid_ranks(columns[j][both])]
            r[i, j] = r[j, i] = pearson(ranks).correlation[0, 1]
    return r


def kendall(columns: Sequence[Floats]) -> tuple[Floats, Floats]:
    """Tau-b, and its p-value from the normal approximation with ties allowed for."""
    from scipy.stats import kendalltau

    tau, p = np.full((2, len(columns), len(columns)), np.nan)
    np.fill_diagonal(tau, pearson(columns).correlation.diagonal())
    for i, j in combinations(range(len(columns)), 2):
        both = ~(np.isnan(columns[i]) | np.isnan(columns[j]))
        x, y = columns[i][both], columns[j][both]
        if len(x) > 1:
            result = kendalltau(x, y, method="asymptotic" if len(x) > 2 else "exact")
            tau[i, j] = tau[j, i] = result.statistic
            p[i, j] = p[j, i] = result.pvalue if len(x) > 2 else np.nan
    return tau, p


def partial_out(matrix: Floats, count: int, singular: float) -> tuple[Floats, int]:
    """What is left of crossproducts after regression on the first `count` variables; their rank."""
    left, rank = np.nan_to_num(matrix), 0
    floor = singular * left.diagonal()
    for pivot in range(count):
        if left[pivot, pivot] > floor[pivot]:
            left = left - np.outer(left[pivot], left[pivot]) / left[pivot, pivot]
            rank += 1
    alive = left.diagonal() > floor
    return left * np.outer(alive, alive), rank


def correlation_p(r: Floats, df: Floats) -> Floats:
    return t_tails(r * root(over(df, 1 - r**2, np.inf)), np.where(df > 0, df, np.nan))


@record
class FisherTransformation:
    z: Floats
    bias: Floats
    estimate: Floats
    lower: Floats
    upper: Floats
    p: Floats


def fisher(
    r: Floats, n: Floats, alpha: float, null: float, adjust: bool, side: str
) -> FisherTransformation:
    """Limits and a test from Fisher's z. `side` is "twosided", "lower" or "upper"."""
    z = np.arctanh(np.where(np.abs(r) < 1, r, np.nan))
    bias, error = over(r, 2 * (n - 1)), root(over(1.0, n - 3))
    centre = z - bias if adjust else z
    margin = -special.ndtri(alpha / (2 if side == "twosided" else 1)) * error
    score = (z - np.arctanh(null) - over(null, 2 * (n - 1))) / error
    tails = {"lower": special.ndtr(-score), "upper": special.ndtr(score)}
    p = tails.get(side, 2 * special.ndtr(-np.abs(score)))
    return FisherTransformation(
        z, bias, np.tanh(centre), np.tanh(centre - margin), np.tanh(centre + margin), p
    )


def cronbach(covariance: Floats) -> tuple[float, Floats, Floats]:
    """Alpha; then each item's correlation with the total of the rest, and their alpha."""
    items, variances = len(covariance), covariance.diagonal()
    total, with_all = covariance.sum(), covariance.sum(axis=1)
    rest = total - 2 * with_all + variances
    alpha = over(items, items - 1) * (1 - over(variances.sum(), total))
    without = over(items - 1, items - 2) * (1 - over(variances.sum() - variances, rest))
    return float(alpha), over(with_all - variances, root(variances) * root(rest)), without
