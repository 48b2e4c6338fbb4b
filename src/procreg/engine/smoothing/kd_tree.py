"""The k-d tree at whose vertices LOESS fits, and the blending of those fits between them."""

from collections.abc import Iterator
from functools import cached_property
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from procreg.engine.arrays import Floats, Ints
from procreg.record import record


class Blend(NamedTuple):
    """Each point's value is the sum of its `weights` times the vertices' numbers at its `places`.

    Both have a column for each point. A vertex has its value, and for cubic blending its slopes
    after it.
    """

    places: Ints
    weights: Floats


class KdCell:
    """A box and the rows of x that lie in it. It splits only when asked, and then remembers.

    The rows of x are in order of its first axis.
    """

    def __init__(self, x: Floats, rows: Ints, low: Floats, high: Floats) -> None:
        self.x, self.rows, self.low, self.high = x, rows, low, high

    @classmethod
    def around(cls, x: Floats) -> "KdCell":
        return cls(x, np.arange(len(x)), x.min(axis=0), x.max(axis=0))

    @cached_property
    def split(self) -> "tuple[int, float, KdCell, KdCell] | None":
        """Across the longest edge, at the lower median, which goes left. None if all rows tie."""
        for axis in (self.low - self.high).argsort(kind="stable").tolist():
            if halves := self._halves(axis) if axis else self._ordered_halves():
                cut, left, right = halves
                below, above = self.high.copy(), self.low.copy()
                below[axis] = above[axis] = cut
                lower = KdCell(self.x, left, self.low, below)
                return axis, cut, lower, KdCell(self.x, right, above, self.high)
        return None

    def _halves(self, axis: int) -> tuple[float, Ints, Ints] | None:
        values, middle = self.x[:, axis].take(self.rows), (len(self.rows) - 1) // 2
        cut = np.partition(values, middle)[middle]
        if (left := values <= cut).all():
            if not (left := values < cut).any():
                return None
            cut = values[left].max()
        return cut, self.rows[left], self.rows[~left]

    def _ordered_halves(self) -> tuple[float, Ints, Ints] | None:
        """The first axis needs no pass over the rows."""
        values, rows = self.x[:, 0], self.rows
        median = values[rows[(len(rows) - 1) // 2]]
        side: Literal["left", "right"] = "left" if median == values[rows[-1]] else "right"
        count = rows.searchsorted(values.searchsorted(median, side))
        return (values[rows[count - 1]], rows[:count], rows[count:]) if count else None

    def leaves(self, bucket: int, points: Floats | None = None) -> Iterator[tuple["KdCell", Ints]]:
        """Each cell of at most `bucket` rows, with the places of the `points` (or rows) in it."""
        pending = [(self, self.rows if points is None else np.arange(len(points)))]
        while pending:
            cell, inside = pending.pop()
            if len(cell.rows) <= bucket or not cell.split:
                yield cell, inside
                continue
            axis, cut, lower, upper = cell.split
            if points is None:
                pending += [(upper, upper.rows), (lower, lower.rows)]
            else:
                left = points[inside, axis] <= cut
                pending += [(upper, inside[~left]), (lower, inside[left])]


@record
class KdGrid:
    """The leaves of a tree for one bucket size."""

    root: KdCell
    bucket: int
    cubic: bool

    @cached_property
    def _leaves(self) -> list[tuple[KdCell, Ints]]:
        return list(self.root.leaves(self.bucket))

    @cached_property
    def _boxes(self) -> Floats:
        """Leaves by (low, high) by axes."""
        return np.array([(cell.low, cell.high) for cell, _ in self._leaves])

    @cached_property
    def _sides(self) -> Ints:
        """Corners by axes: 0 at the low end, 1 at the high."""
        return np.array(list(product((0, 1), repeat=len(self.root.low))))

    @cached_property
    def _corners(self) -> tuple[Floats, Ints]:
        axes = self._sides.shape[1]
        corners = self._boxes[:, self._sides, np.arange(axes)].reshape(-1, axes)
        order = np.lexsort(corners.T[::-1])  # np.unique is several times slower on rows
        ordered, numbers = corners[order], np.empty(len(order), np.intp)
        is_new = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))
        numbers[order] = is_new.cumsum() - 1
        return ordered[is_new], numbers.reshape(len(self._boxes), -1)

    @property
    def vertices(self) -> Floats:
        return self._corners[0]

    def contains(self, points: Floats) -> np.ndarray:
        return np.asarray(((points >= self.root.low) & (points <= self.root.high)).all(axis=1))

    def _leaf_numbers(self, points: Floats | None) -> Ints:
        if points is not None and points.shape[1] == 1:
            return self._boxes[:-1, 1, 0].searchsorted(points[:, 0])
        leaf = np.empty(len(self.root.x if points is None else points), np.intp)
        leaves = self._leaves if points is None else self.root.leaves(self.bucket, points)
        for number, (_, inside) in enumerate(leaves):
            leaf[inside] = number
        return leaf

    def blend(self, points: Floats | None = None) -> Blend:
        """For points inside the root; by default, for the rows."""
        x, leaf = self.root.x if points is None else points, self._leaf_numbers(points)
        low, edges = self._boxes[:, 0].T, (self._boxes[:, 1] - self._boxes[:, 0]).T
        shares = np.empty((len(low), 2, len(x)))  # axes by sides by points
        near, far = shares[:, 0], shares[:, 1]
        np.subtract(x.T, low.take(leaf, axis=1), out=far)
        far /= np.where(edges > 0, edges, 1.0).take(leaf, axis=1)
        np.subtract(1, far, out=near)
        places = self._corners[1].T.take(leaf, axis=1)
        if not self.cubic:
            return Blend(places, _tensor(shares))
        levels = np.stack([near * near * (1 + 2 * far), far * far * (1 + 2 * near)], axis=1)
        slopes = np.stack([near, -far], axis=1) * (near * far * edges.take(leaf, axis=1))[:, None]
        parts = [_tensor(levels)]
        for axis in range(len(far)):
            factors = levels.copy()
            factors[axis] = slopes[axis]
            parts.append(_tensor(factors))
        numbered = [places * len(parts) + part for part in range(len(parts))]
        return Blend(np.vstack(numbered), np.vstack(parts))


def _tensor(factors: Floats) -> Floats:
    """From axes by sides by points, to the products for corners by points."""
    products = factors[0]
    for pair in factors[1:]:
        products = (products[:, None] * pair).reshape(2 * len(products), pair.shape[1])
    return products
