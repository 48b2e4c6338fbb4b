"""A regression in well-conditioned columns, in which a weighted fit can use crossproducts."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from procreg.engine.arrays import EPS, Flags, Floats, Ints, diagonal, outer
from procreg.engine.robust.scales import median
from procreg.record import record

_PRODUCT_CELLS = 1 << 22
_PIECE_CELLS = 1 << 16  # a piece stays in the processor's cache
_TYPICAL_ROWS = 2001
_RIDGE = 1e-11


@record
class BasisColumns:
    values: Floats  # rows by columns

    @cached_property
    def products(self) -> Floats | None:
        """Each row's outer product, flattened, if those are few. They serve many fits at once."""
        rows, width = self.values.shape
        if rows * width * width > _PRODUCT_CELLS:
            return None
        return outer(self.values, self.values).reshape(rows, -1)

    def crossproducts(self, weights: Floats) -> Floats:
        """X'WX, for one vector of weights or for a stack of them."""
        rows, width = self.values.shape
        if weights.ndim > 1:
            if self.products is None:
                return np.stack([self.crossproducts(each) for each in weights])
            return (weights @ self.products).reshape(len(weights), width, width)
        total, step = np.zeros((width, width)), max(_PIECE_CELLS // width, 256)
        for start in range(0, rows, step):
            piece = self.values[start : start + step].T
            total += (piece * weights[start : start + step]) @ piece.T
        return total


@record
class RobustProblem:
    """`transform` takes coefficients of the `columns` to the parameters of the design."""

    columns: BasisColumns
    y: Floats
    weight: Floats | None
    transform: Floats
    intercept: bool  # if so, the first column is constant

    @classmethod
    def of(
        cls, x: Floats, y: Floats, weight: Floats | None, free: Flags, intercept: bool
    ) -> "RobustProblem":
        """Only the `free` parameters are fitted, and their columns must be independent."""
        columns, transform = conditioned(x if free.all() else x[:, free], intercept)
        whole = np.zeros((len(free), len(transform)))
        whole[free] = transform
        return cls(BasisColumns(columns), y, weight, whole, intercept)

    @property
    def rows(self) -> int:
        return len(self.y)

    @property
    def rank(self) -> int:
        return self.transform.shape[1]

    def only(self, rows: Ints) -> "RobustProblem":
        """These rows, without their weights."""
        columns = BasisColumns(self.columns.values[rows])
        return replace(self, columns=columns, y=self.y[rows], weight=None)

    def with_weights_applied(self) -> "RobustProblem":
        if self.weight is None:
            return self
        root = np.sqrt(self.weight)
        columns = BasisColumns(self.columns.values * root[:, None])
        return RobustProblem(columns, self.y * root, None, self.transform, False)

    def weighted(self, weights: Floats) -> Floats:
        return weights if self.weight is None else weights * self.weight

    def residuals(self, coefficients: Floats) -> Floats:
        return self.y - coefficients @ self.columns.values.T

    def cleaned_residuals(self, coefficients: Floats) -> Floats:
        """With 0 for those that are only rounding, so that an exact fit has a scale of 0."""
        residuals = self.residuals(coefficients)
        residuals[abs(residuals) <= self._rounding] = 0.0
        return residuals

    @cached_property
    def _rounding(self) -> float:
        sizes = abs(self.y[self.y != 0])
        return 1024 * EPS * float(median(sizes)) if len(sizes) else 0.0

    def step(self, residuals: Floats, weights: Floats) -> Floats:
        """The weighted least-squares fit of residuals. It is 0 along what no weighted row sees."""
        matrix = ridged(self.columns.crossproducts(weights))
        gradient = (weights * residuals) @ self.columns.values
        return np.asarray(np.linalg.solve(matrix, gradient[..., None])[..., 0], float)

    def least_squares(self, weights: Floats) -> Floats:
        """A second step takes out what the ridge and rounding left."""
        first = self.step(self.y, weights)
        return first + self.step(self.residuals(first), weights)


def ridged(matrix: Floats) -> Floats:
    """Crossproducts made just definite."""
    sizes = diagonal(matrix)
    ridge = _RIDGE * (sizes + 1e-6 * sizes.mean(axis=-1, keepdims=True)) + 1e-300
    return matrix + ridge[..., None] * np.eye(matrix.shape[-1])


def conditioned(x: Floats, intercept: bool) -> tuple[Floats, Floats]:
    """Columns xT, and T. They are orthonormal once far rows are drawn in.

    Were they so for the rows as they stand, one wild value would leave the others collinear.
    """
    typical = x[:: max(len(x) // _TYPICAL_ROWS, 1)].T
    centre = median(typical) if intercept else np.zeros(len(typical))
    centre[: int(intercept)] = 0.0
    spread = median(abs(typical - centre[:, None]))
    shifted, reach = x - centre, np.ones(len(x))
    for column in np.flatnonzero(spread):
        np.maximum(reach, abs(shifted[:, column]) / spread[column], out=reach)
    step = max(_PIECE_CELLS // x.shape[1], 4 * x.shape[1])
    pieces = (shifted[i : i + step] / reach[i : i + step, None] for i in range(0, len(x), step))
    triangle = np.linalg.qr(np.vstack([np.linalg.qr(piece, "r") for piece in pieces]), "r")
    transform = np.linalg.inv(triangle)
    columns = (transform.T @ shifted.T).T
    transform[0] -= centre @ transform
    return columns, transform
