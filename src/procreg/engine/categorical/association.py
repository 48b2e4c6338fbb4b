"""Measures of association in a table of counts, with their asymptotic standard errors.

Every error comes from the delta method, so each quantity carries its derivative by each count.
"""

import numpy as np
from scipy import special

from procreg.engine.arrays import Floats, Number, over, root
from procreg.engine.categorical.contingency import expected_counts, standardized
from procreg.record import record


@record
class _Quantity:
    value: float
    slopes: Number

    def __add__(self, other: "_Quantity") -> "_Quantity":
        return _Quantity(self.value + other.value, self.slopes + other.slopes)

    def __sub__(self, other: "_Quantity") -> "_Quantity":
        return _Quantity(self.value - other.value, self.slopes - other.slopes)

    def __mul__(self, other: "_Quantity") -> "_Quantity":
        slopes = self.slopes * other.value + other.slopes * self.value
        return _Quantity(self.value * other.value, slopes)

    def __truediv__(self, other: "_Quantity") -> "_Quantity":
        value = over(self.value, other.value)
        return _Quantity(value, over(self.slopes - value * other.slopes, other.value))

    def sqrt(self) -> "_Quantity":
        return _Quantity(root(self.value), over(self.slopes, 2 * root(self.value)))

    def estimate(self, counts: Floats) -> tuple[float, float]:
        return self.value, root((counts * self.slopes**2).sum())


def measures(
    counts: Floats, row_scores: Floats, column_scores: Floats
) -> list[tuple[float, float]]:
    """Values and errors: gamma, tau-b, tau-c, Somers' D (C|R, R|C), Pearson's and Spearman's r,
    then lambda and the uncertainty coefficient (each C|R, R|C, symmetric)."""
    quantities = [
        *_ordinal(counts),
        _pearson(counts, row_scores, column_scores),
        _spearman(counts),
        *_lambdas(counts),
        *_uncertainties(counts),
    ]
    return [quantity.estimate(counts) for quantity in quantities]


def kappa(counts: Floats, agreement: Floats) -> tuple[float, float]:
    """`agreement` gives the credit for each cell: the identity for the simple coefficient."""
    n, rows, columns = _Quantity(counts.sum(), 1.0), counts.sum(1), counts.sum(0)
    seen = _Quantity((counts * agreement).sum(), agreement) * n
    by_chance = _Quantity(
        rows @ agreement @ columns, (agreement @ columns)[:, None] + rows @ agreement
    )
    return ((seen - by_chance) / (n * n - by_chance)).estimate(counts)


def kappa_null_error(counts: Floats, agreement: Floats) -> float:
    """Kappa's standard error if the raters are independent."""
    return kappa(expected_counts(counts), agreement)[1]


def _before(values: Floats, axis: int = 0) -> Floats:
    return np.cumsum(values, axis) - values


def _after(values: Floats, axis: int = 0) -> Floats:
    return values.sum(axis, keepdims=True) - np.cumsum(values, axis)


def _ordinal(counts: Floats) -> list[_Quantity]:
    above, below, n = _before(counts), _after(counts), counts.sum()
    agreeing, opposed = (
        _Quantity((counts * partners).sum(), 2 * partners)
        for partners in (_before(above, 1) + _after(below, 1), _after(above, 1) + _before(below, 1))
    )
    rows, columns = (
        _Quantity(n**2 - (totals**2).sum(), 2 * (n - totals))
        for totals in (counts.sum(1, keepdims=True), counts.sum(0, keepdims=True))
    )
    excess, share = agreeing - opposed, 1 - 1 / min(counts.shape)
    bounds = agreeing + opposed, (rows * columns).sqrt(), _Quantity(share * n**2, 2 * share * n)
    return [excess / bound for bound in (*bounds, rows, columns)]


def _pearson(counts: Floats, row_scores: Floats, column_scores: Floats) -> _Quantity:
    u = standardized(row_scores, counts.sum(1))[0][:, None]
    v = standardized(column_scores, counts.sum(0))[0]
    r = (counts * u * v).sum() / counts.sum()
    return _Quantity(r, (u * v - r * (u**2 + v**2) / 2) / counts.sum())


def _spearman(counts: Floats) -> _Quantity:
    """Pearson's r of the ranks, which themselves move with the counts."""
    rows, columns = counts.sum(1), counts.sum(0)
    ranks = [_before(totals) + totals / 2 for totals in (rows, columns)]
    fixed = _pearson(counts, *ranks)
    (u, u_scale), (v, v_scale) = standardized(ranks[0], rows), standardized(ranks[1], columns)
    by_row = (counts @ v - fixed.value * u * rows) / (counts.sum() * u_scale)
    by_column = (u @ counts - fixed.value * v * columns) / (counts.sum() * v_scale)
    down, across = (_after(slopes) + slopes / 2 for slopes in (by_row, by_column))
    return _Quantity(fixed.value, fixed.slopes + down[:, None] + across)


def _lambdas(counts: Floats) -> list[_Quantity]:
    n, parts = _Quantity(counts.sum(), 1.0), []
    for table, turn in ((counts, np.asarray), (counts.T, np.transpose)):
        places, mode = np.arange(table.shape[1]), table.sum(0).argmax()
        # A row that ties with the commonest column is taken to predict that column.
        best = np.where(table[:, mode] == table.max(1), mode, table.argmax(1))
        informed = _Quantity(table.max(1).sum(), turn((places == best[:, None]).astype(float)))
        blind = _Quantity(table[:, mode].sum(), turn((places == mode)[None].astype(float)))
        parts.append((informed - blind, n - blind))
    (gain, room), (other_gain, other_room) = parts
    return [gain / room, other_gain / other_room, (gain + other_gain) / (room + other_room)]


def _uncertainties(counts: Floats) -> list[_Quantity]:
    def entropy(totals: Floats) -> _Quantity:
        shares = totals / counts.sum()
        value = special.entr(shares).sum()
        return _Quantity(value, (-np.log(np.where(shares > 0, shares, 1)) - value) / counts.sum())

    rows, columns = (entropy(counts.sum(axis, keepdims=True)) for axis in (1, 0))
    shared = rows + columns - entropy(counts)
    return [shared / columns, shared / rows, (shared + shared) / (rows + columns)]
