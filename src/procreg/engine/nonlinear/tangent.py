"""A nonlinear model near one point, and least squares on its tangent plane."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from procreg.engine.arrays import EPS, Flags, Floats, Ints, squares
from procreg.record import record

SINGULAR = 1e4 * EPS  # SAS's default: the least 1 - R-square of a derivative on those before it
BLOCK_ROWS = 1 << 15
# A long block is several times quicker by Cholesky's method, if that keeps ten digits.
_LEAST_GRAM_ROWS, _LEAST_GRAM_PIVOT = 1000, 1e-5
_FEW_COLUMNS = 7  # BLAS multiplies so few about three times as fast by one vector at a time
_VANISHING = 1e-200  # a derivative with a smaller sum of squares would overflow the variances


@record
class Linearization:
    """With J the derivatives and r the residuals, both times the square roots of the weights."""

    estimate: Floats
    triangle: Floats  # R of the QR factorization of [J r]
    n: int  # the rows that could be evaluated
    objective: float
    curvature: Floats | None = None  # the residuals times the second derivatives, summed

    @property
    def sse(self) -> float:
        return float(squares(self.triangle[:, -1]))

    @property
    def is_finite(self) -> bool:
        return bool(np.isfinite(squares(self.triangle.T)).all())

    @cached_property
    def descent(self) -> Floats:
        """J'r."""
        return self.triangle[:, :-1].T @ self.triangle[:, -1]


def upper_factor(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def _lower_gram(columns: Floats) -> Floats:
    """The crossproducts on and below the diagonal."""
    if len(columns) > _FEW_COLUMNS:
        return columns @ columns.T
    gram = np.zeros((len(columns),) * 2)
    for j, column in enumerate(columns, 1):
        gram[j - 1, :j] = columns[:j] @ column
    return gram


def block_triangle(columns: Floats) -> Floats:
    """R of the QR factorization of a block, which is given as a row for each column."""
    if columns.shape[1] >= _LEAST_GRAM_ROWS:
        gram = _lower_gram(columns)
        with suppress(np.linalg.LinAlgError):
            triangle = np.asarray(np.linalg.cholesky(gram), float).T
            if (triangle.diagonal() ** 2 > _LEAST_GRAM_PIVOT * gram.diagonal()).all():
                return triangle
    return upper_factor(columns.T)


def merged_triangle(triangles: Iterable[Floats], width: int) -> Floats:
    """The square triangle of all the rows, from those of their blocks."""
    parts = list(triangles)
    if len(parts) == 1 and len(parts[0]) == width:
        return parts[0]
    return upper_factor(np.vstack([*parts, np.zeros((width, width))]))


def triangle_of(columns: Sequence[Floats]) -> Floats:
    """A block at a time, which stays in the processor's cache."""
    starts = range(0, len(columns[0]), BLOCK_ROWS)
    blocks = (np.array([x[start : start + BLOCK_ROWS] for x in columns]) for start in starts)
    return merged_triangle(map(block_triangle, blocks), len(columns))


@record
class TangentFit:
    """The residuals regressed on the derivatives of the `free` parameters."""

    point: Linearization
    held: Flags  # at a bound
    free: Ints  # neither held nor dependent on those before them
    root: Floats  # the triangle of their derivatives
    effects: Floats  # the residuals in the basis of that triangle

    @classmethod
    def of(cls, point: Linearization, held: Flags, singular: float) -> "TangentFit":
        lengths = squares(point.triangle.T)
        free = np.flatnonzero(~held & (lengths[:-1] > _VANISHING))
        while True:
            triangle = point.triangle
            if len(free) < len(held):
                triangle = upper_factor(triangle[:, [*free, -1]])
            weak = np.flatnonzero(triangle.diagonal()[:-1] ** 2 <= singular * lengths[free])
            if not len(weak):
                return cls(point, held, free, triangle[:-1, :-1], triangle[:-1, -1])
            free = np.delete(free, weak[0])

    @property
    def aliased(self) -> Flags:
        return ~self.held & (self._spread(np.ones(len(self.free))) == 0)

    @property
    def offset(self) -> float:
        """Bates and Watts's relative offset, which SAS calls R."""
        sse = self.point.sse
        return float(np.sqrt(squares(self.effects) / sse)) if sse else 0.0

    @cached_property
    def inverse_root(self) -> Floats:
        """W, with WW' the inverse of J'J. Its row is 0 for a parameter that is not free."""
        return self._spread(np.asarray(np.linalg.inv(self.root), float))

    @cached_property
    def gauss_step(self) -> Floats:
        return self.inverse_root @ self.effects

    def marquardt_step(self, ridge: float) -> Floats:
        penalty = np.diag(np.sqrt(ridge * squares(self.root.T)))
        rows = np.block(
            [[self.root, self.effects[:, None]], [penalty, np.zeros((len(penalty), 1))]]
        )
        triangle = upper_factor(rows)[: len(penalty)]
        return self._spread(np.asarray(np.linalg.solve(triangle[:, :-1], triangle[:, -1]), float))

    @cached_property
    def newton_root(self) -> Floats | None:
        """As `inverse_root`, for the whole Hessian; None if that is not positive definite."""
        assert self.point.curvature is not None
        bent = self.inverse_root.T @ self.point.curvature @ self.inverse_root
        values, vectors = np.linalg.eigh(np.eye(len(bent)) - bent)
        return self.inverse_root @ (vectors / np.sqrt(values)) if (values > 0).all() else None

    def newton_step(self) -> Floats:
        root = self.newton_root
        return self.gauss_step if root is None else root @ (root.T @ self.point.descent)

    def gradient_step(self) -> Floats:
        """Down the gradient, to the least sum of squares on the tangent plane."""
        descent = self.point.descent[self.free]
        length = squares(self.root @ descent)
        return self._spread(descent * (squares(descent) / length) if length else descent)

    def multiplier(self, parameter: int) -> tuple[float, float]:
        """The Lagrange multiplier of a held parameter's bound, and its variance over the MSE."""
        triangle = upper_factor(self.point.triangle[:, [*self.free, parameter]])
        return abs(float(self.point.descent[parameter])), float(triangle[-1, -1] ** 2)

    def _spread(self, values: Floats) -> Floats:
        every = np.zeros((len(self.held), *values.shape[1:]))
        every[self.free] = values
        return every
