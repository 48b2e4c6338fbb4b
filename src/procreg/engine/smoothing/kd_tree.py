"""The k-d tree at whose vertices LOESS fits, and the blending of those fits between them."""

from collections.abc import Iterator
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from procreg.engine.arrays import Floats, Ints
from procreg.record import record


class Blend(NamedTuple):
    """Each point's value is the sum of its `weights` times the vertices' numbers at its `places`.

    A vertex has its value, and for cubic blending its slopes after it.
    """

    places: Ints
    weights: Floats


class KdCell:
    """A box and the rows of x that lie in it. It splits only when asked, and then remembers."""

    def __init__(self, x: Floats, rows: Ints, low: Floats, high: Floats) -> None:
        self.x, self.rows, self.low, self.high = x, rows, low, high

    @classmethod
    def around(cls, x: Floats) -> "KdCell":
        return cls(x, np.arange(len(x)), x.min(axis=0), x.max(axis=0))

    @cached_property
    def split(self) -> "tuple[int, float, KdCell, KdCell] | None":
        """Across the longest edge, at the lower median, which goes left. None if all rows tie."""
        for axis in np.argsort(self.low - self.high, kind="stable").tolist():
            values, middle = self.x[self.rows, axis], (len(self.rows) - 1) // 2
            cut = np.partition(values, middle)[middle]
            if (left := values <= cut).all():
                if not (left := values < cut).any():
                    continue
                cut = values[left].max()
            below, above = self.high.copy(), self.low.copy()
            below[axis] = above[axis] = cut
            lower = KdCell(self.x, self.rows[left], self.low, below)
            return axis, cut, lower, KdCell(self.x, self.rows[~left], above, self.high)
        return None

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
    def _boxes(self) -> Floats:
        """Leaves by (low, high) by axes."""
        return np.array([(cell.low, cell.high) for cell, _ in self.root.leaves(self.bucket)])

    @cached_property
    def _sides(self) -> Ints:
        """Corners by axes: 0 at the low end, 1 at the high."""
        return np.array(list(product((0, 1), repeat=len(self.root.low))))

    @cached_property
    def _corners(self) -> tuple[Floats, Ints]:
        axes = self._sides.shape[1]
        corners = self._boxes[:, self._sides, np.arange(axes)].reshape(-1, axes)
        vertices, numbers = np.unique(corners, axis=0, return_inverse=True)
        return vertices, numbers.reshape(len(self._boxes), -1)

    @property
    def vertices(self) -> Floats:
        return self._corners[0]

    def contains(self, points: Floats) -> np.ndarray:
        return np.asarray(((points >= self.root.low) & (points <= self.root.high)).all(axis=1))

    def blend(self, points: Floats | None = None) -> Blend:
        """For points inside the root; by default, for the rows."""
        x = self.root.x if points is None else points
        leaf = np.empty(len(x), np.intp)
        for number, (_, inside) in enumerate(self.root.leaves(self.bucket, points)):
            leaf[inside] = number
        low, edges = self._boxes[:, 0], self._boxes[:, 1] - self._boxes[:, 0]
        edge = edges.take(leaf, axis=0)
        far = ((x - low.take(leaf, axis=0)) / np.where(edge > 0, edge, 1.0)).T
        near, places = 1 - far, self._corners[1].take(leaf, axis=0)
        if not self.cubic:
            return Blend(places, _tensor(np.stack([near, far], axis=1)).T)
        levels = np.stack([near * near * (1 + 2 * far), far * far * (1 + 2 * near)], axis=1)
        slopes = np.stack([near, -far], axis=1) * (near * far * edge.T)[:, None]
        parts = [_tensor(levels)]
        for axis in range(len(far)):
            factors = levels.copy()
            factors[axis] = slopes[axis]
            parts.append(_tensor(factors))
        numbered = [places * len(parts) + part for part in range(len(parts))]
        return Blend(np.hstack(numbered), np.vstack(parts).T)


def _tensor(factors: Floats) -> Floats:
    """From axes by sides by points, to the products for corners by points."""
    products = factors[0]
    for pair in factors[1:]:
        products = (products[:, None] * pair).reshape(2 * len(products), pair.shape[1])
    return products
