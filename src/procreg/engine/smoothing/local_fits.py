"""Polynomials fitted to the nearest rows of some points, under tricube weights."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from procreg.engine.arrays import Flags, Floats, Ints
from procreg.record import record

_PIECE_CELLS = 1 << 15  # a piece stays in the processor's cache
_SINGULAR = 1e-10

Terms = Sequence[tuple[int, ...]]  # each a product of these axes; the constant is first


def polynomial_terms(axes: int, degree: int, no_square: Sequence[int] = ()) -> Terms:
    every = (t for d in range(degree + 1) for t in combinations_with_replacement(range(axes), d))
    dropped = [(axis, axis) for axis in no_square]
    return [term for term in every if term not in dropped]


class Neighbourhoods(NamedTuple):
    """A row has weight within `radius` of a point. Where no row lies strictly within, as among
    ties, the neighbourhood is `flat`: those at the radius count alike.
    """

    centres: Floats
    radius: Floats
    flat: Flags

    def at(self, places: Ints | slice) -> "Neighbourhoods":
        return Neighbourhoods(self.centres[places], self.radius[places], self.flat[places])


@record
class LocalFits:
    """`solvers[v]` takes the weighted terms of a row to its share in point v's value and slopes."""

    around: Neighbourhoods
    solvers: Floats
    values: Floats  # points by (value, slopes)
    singular: int


@record
class LocalRegression:
    """With one regressor, the rows must be in its order."""

    x: Floats  # rows by axes
    weights: Floats
    terms: Terms
    smooth: float
    with_slopes: bool = False

    @property
    def neighbours(self) -> int:
        return min(max(int(self.smooth * len(self.x) + 1e-9), 1), len(self.x))

    @property
    def outputs(self) -> int:
        return 1 + self.x.shape[1] if self.with_slopes else 1

    def fit(self, centres: Floats, y: Floats) -> LocalFits:
        parts = []
        for around, rows in self._pieces(centres):
            size = len(self.terms)
            moments, products = np.zeros((len(rows), size, size)), np.zeros((len(rows), size, 1))
            for start in range(0, rows.shape[1], _PIECE_CELLS):
                some = rows[:, start : start + _PIECE_CELLS]
                basis, weighted = self._basis(around, some)
                moments += weighted @ basis.mT
                products += weighted @ self._at(y, some)[..., None]
            parts.append((*around, moments, products))
        *fields, moments, products = map(np.concatenate, zip(*parts, strict=True))
        around, (inverses, singular) = Neighbourhoods(*fields), _swept_inverses(moments)
        solvers = np.zeros((len(centres), self.outputs, len(self.terms)))
        solvers[:, : len(self.terms)] = inverses[:, : self.outputs]
        solvers[:, 1:] /= _unit(around.radius)[:, None, None]
        return LocalFits(around, solvers, (solvers @ products)[..., 0], singular)

    def operator(self, fits: LocalFits) -> Iterator[tuple[Ints, Floats]]:
        """For runs of points: their rows, and those rows' shares as points by outputs by rows."""
        start = 0
        for around, rows in self._pieces(fits.around.centres):
            yield rows, fits.solvers[start : start + len(rows)] @ self._basis(around, rows)[1]
            start += len(rows)

    def shares(self, fits: LocalFits, places: Ints) -> Floats:
        """Each row's share in the number at its place among the points' values and slopes."""
        shares, solvers = np.empty(len(places)), fits.solvers.reshape(-1, len(self.terms))
        for start in range(0, len(places), _PIECE_CELLS):
            span = slice(start, start + _PIECE_CELLS)
            points = places[span] // self.outputs
            around = fits.around.at(points)
            weighted = self._basis(around, np.arange(start, start + len(points))[:, None])[1]
            shares[span] = np.einsum("ij,ij->i", solvers.take(places[span], 0), weighted[..., 0])
        return shares

    def _basis(self, around: Neighbourhoods, rows: Ints) -> tuple[Floats, Floats]:
        """Points by terms by rows, plain and weighted."""
        unit = _unit(around.radius)[:, None]
        offsets = [
            self._at(values, rows) - centre[:, None]
            for values, centre in zip(self.x.T, around.centres.T, strict=True)
        ]
        for offset in offsets:
            offset /= unit
        distance = abs(offsets[0]) if len(offsets) == 1 else np.sqrt(sum(u * u for u in offsets))
        weights = _tricube(distance)
        if (flat := around.flat).any():
            weights[flat] = distance[flat] * unit[flat] <= around.radius[flat, None] * (1 + 1e-9)
        weights *= self._at(self.weights, rows)
        basis = np.empty((len(rows), len(self.terms), rows.shape[1]))
        for place, term in enumerate(self.terms):
            basis[:, place] = reduce(np.multiply, [offsets[axis] for axis in term] or [1.0])
        return basis, basis * weights[:, None]

    def _at(self, values: Floats, rows: Ints) -> Floats:
        """With one regressor, a point's rows are a run, which needs no copy."""
        if len(rows) == 1 and self.x.shape[1] == 1:
            return values[None, rows[0, 0] : rows[0, -1] + 1]
        return values.take(rows)

    def _pieces(self, centres: Floats) -> Iterator[tuple[Neighbourhoods, Ints]]:
        """Runs of points, each point with as many rows as the others, among them its neighbours."""
        if self.x.shape[1] == 1:
            return self._windows(centres)
        return self._nearest(centres)

    def _around(self, centres: Floats, nearest: Floats, farthest: Floats) -> Neighbourhoods:
        radius = farthest * max(self.smooth, 1.0) ** (1 / self.x.shape[1])
        return Neighbourhoods(centres, radius, nearest >= radius * (1 - 1e-9))

    def _windows(self, centres: Floats) -> Iterator[tuple[Neighbourhoods, Ints]]:
        x, at, count = self.x[:, 0], centres[:, 0], self.neighbours
        first = np.searchsorted((x[: len(x) - count] + x[count:]) / 2, at)
        beside = np.clip(np.searchsorted(x, at) + np.array([[-1], [0]]), 0, len(x) - 1)
        farthest = np.maximum(at - x[first], x[first + count - 1] - at)
        around = self._around(centres, abs(x[beside] - at).min(axis=0), farthest)
        reach = around.radius * (1 + 1e-9)
        low = np.where(around.flat, np.searchsorted(x, at - reach), first)
        high = np.where(around.flat, np.searchsorted(x, at + reach, "right"), first + count)
        step = max(_PIECE_CELLS // max(int((high - low).max()), 1), 1)
        for start in range(0, len(at), step):
            span = slice(start, start + step)
            width = max((high - low)[span].max(), 1)
            rows = np.minimum(low[span], len(x) - width)[:, None] + np.arange(width)
            yield around.at(span), rows

    def _nearest(self, centres: Floats) -> Iterator[tuple[Neighbourhoods, Ints]]:
        count, step = self.neighbours, max(2 * _PIECE_CELLS // len(self.x), 1)
        for start in range(0, len(centres), step):
            some = centres[start : start + step]
            squares = np.zeros((len(some), len(self.x)))
            for values, centre in zip(self.x.T, some.T, strict=True):
                squares += np.square(values - centre[:, None])
            rows = squares.argpartition(count - 1, axis=1)
            farthest = np.take_along_axis(squares, rows[:, count - 1 : count], 1)
            around = self._around(some, np.sqrt(squares.min(axis=1)), np.sqrt(farthest[:, 0]))
            if around.flat.any():
                width = (squares <= farthest * (1 + 1e-8)).sum(axis=1).max()
                yield around, squares.argpartition(width - 1, axis=1)[:, :width]
            else:
                yield around, rows[:, :count]


def _tricube(distance: Floats) -> Floats:
    room = distance * distance
    room *= distance
    np.subtract(1, room, out=room)
    room[room < 0] = 0.0
    weights = room * room
    weights *= room
    return weights


def _unit(radius: Floats) -> Floats:
    return np.where(radius > 0, radius, 1.0)


def _swept_inverses(moments: Floats) -> tuple[Floats, int]:
    """Of a stack of matrices, each without the terms that depend on earlier ones; and how many
    have such a term.
    """
    swept, size = moments.copy(), moments.shape[-1]
    free = np.empty((len(moments), size), bool)
    for j in range(size):
        pivot = swept[:, j, j]
        free[:, j] = pivot > _SINGULAR * moments[:, j, j] + 1e-24 * moments[:, 0, 0]
        reciprocal = np.divide(1.0, pivot, out=np.zeros_like(pivot), where=free[:, j])
        row = swept[:, j] * reciprocal[:, None]
        swept -= swept[:, :, j, None] * row[:, None]
        swept[:, j] = swept[:, :, j] = row
        swept[:, j, j] = -reciprocal
    return -swept * (free[:, :, None] & free[:, None]), int((~free).any(axis=1).sum())
