"""A LOESS fit at one smoothing parameter: its values, its degrees of freedom and its errors.

The smoother L is BA: A takes the responses to the fits at the vertices, and B blends those. Both
have a few numbers for each row, and the traces of L come from matrices of vertices by vertices.
"""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from procreg.engine.arrays import EPS, EngineError, Floats, Ints, over, root, squares
from procreg.engine.smoothing.curves import aicc
from procreg.engine.smoothing.kd_tree import Blend, KdCell, KdGrid
from procreg.engine.smoothing.local_fits import LocalFits, LocalRegression, Terms
from procreg.record import record

MOST_DIRECT_SHARES = 4_000_000
_DENSE_CELLS = 1 << 20
_PIECE_ROWS = 1 << 13


@record
class LoessProblem:
    """Its rows are the caller's rows at `order`."""

    x: Floats  # rows by axes
    y: Floats
    weights: Floats
    order: Ints
    terms: Terms
    direct: bool = False
    cubic: bool = False
    bucket: int | None = None
    iterations: int = 1

    @classmethod
    def of(cls, x: Floats, y: Floats, weights: Floats, terms: Terms, **how: Any) -> "LoessProblem":
        order = np.argsort(x[:, 0])
        return cls(x.T.take(order, 1).T, y.take(order), weights.take(order), order, terms, **how)

    @cached_property
    def tree(self) -> KdCell:
        return KdCell.around(self.x)


class LoessFreedom(NamedTuple):
    """With M = (I-L)'(I-L): the traces of M, of its square, and of L'L."""

    delta1: float
    delta2: float
    parameters: float

    @property
    def lookup(self) -> float:
        return over(self.delta1**2, self.delta2)


class LoessSurface:
    """Under robustness iterations, inference is that of a plain fit to pseudovalues."""

    def __init__(self, problem: LoessProblem, smooth: float) -> None:
        self.problem, self.smooth, self.rows = problem, smooth, len(problem.y)
        self.bucket = problem.bucket or max(int(self.rows * smooth / 5 + 1e-9), 1)
        self.grid = None if problem.direct else KdGrid(problem.tree, self.bucket, problem.cubic)
        self._local = self._robust = LocalRegression(
            problem.x, problem.weights, problem.terms, smooth, problem.cubic and not problem.direct
        )
        self.fit_points = self.grid.vertices if self.grid else problem.x
        self._level = float(problem.y.mean())  # taken out, to keep a distant response's digits
        self._y = problem.y - self._level
        self._plain = self.fits = self._local.fit(self.fit_points, self._y)
        self._robustness: Floats | None = None
        for _ in range(problem.iterations - 1):
            sizes = abs(self._residuals(self.fits, self._y)) * np.sqrt(problem.weights)
            if not (reach := 6 * np.median(sizes)):
                break
            self._robustness = np.maximum(1 - (sizes / reach) ** 2, 1e-6) ** 2
            self._robust = replace(self._local, weights=problem.weights * self._robustness)
            self.fits = self._robust.fit(self.fit_points, self._y)

    @property
    def neighbours(self) -> int:
        return self._local.neighbours

    @cached_property
    def _blend(self) -> Blend:
        if self.grid:
            return self.grid.blend()
        return Blend(np.arange(self.rows)[None], np.ones((1, self.rows)))

    def _residuals(self, fits: LocalFits, y: Floats) -> Floats:
        residuals = y - _blended(self._blend, fits)
        residuals[abs(residuals) < 64 * EPS * abs(self.problem.y).max()] = 0.0
        return residuals

    @cached_property
    def residual_squares(self) -> float:
        return float(self.problem.weights @ self._residuals(self.fits, self._y) ** 2)

    @cached_property
    def _error_squares(self) -> float:
        if self._robustness is None:
            return self.residual_squares
        residuals, weights = self._residuals(self.fits, self._y), self.problem.weights
        sizes = weights * residuals**2
        slopes = np.sqrt(self._robustness) * (1 - 5 * over(sizes, 36 * np.median(root(sizes)) ** 2))
        pseudo = self._y - residuals + self._robustness * residuals / slopes.mean()
        return float(
            weights @ self._residuals(self._local.fit(self.fit_points, pseudo), pseudo) ** 2
        )

    @cached_property
    def trace(self) -> float:
        pairs = zip(*self._blend, strict=True)
        return float(sum(self._local.shares(self._plain, at) @ weights for at, weights in pairs))

    @property
    def gcv(self) -> float:
        room = self.rows - self.trace
        return self._error_squares / room**2 if room > 1e-9 else np.nan

    @property
    def aicc(self) -> float:
        value = aicc(self._error_squares, self.rows, self.trace)
        return value if np.isfinite(value) else np.nan

    @property
    def aicc1(self) -> float:
        n, freedom = self.rows, self.freedom
        penalty = over(freedom.delta1 * (n + freedom.parameters), freedom.delta2)
        return n * (
            np.log(max(self._error_squares / n, 1e-300)) + over(penalty, freedom.lookup - 2)
        )

    @property
    def standard_error(self) -> float:
        return float(root(over(self._error_squares, self.freedom.delta1)))

    # Inference. A and B are scaled as if for rows of equal variance.

    def _matrix(self, places: Ints, values: Floats, columns: int) -> Any:
        """Dense if small, else sparse: row i has `values[i]` at `places[i]`."""
        rows, width = places.shape
        if self.rows * self._plain.values.size <= _DENSE_CELLS:
            cells = (places + columns * np.arange(rows)[:, None]).ravel()
            return np.bincount(cells, values.ravel(), rows * columns).reshape(rows, columns)
        from scipy.sparse import csr_array

        starts = width * np.arange(rows + 1)
        return csr_array((values.ravel(), places.ravel(), starts), (rows, columns))

    @cached_property
    def _operator(self) -> Any:
        if not self.grid and self.rows * self.neighbours > MOST_DIRECT_SHARES:
            raise EngineError(
                f"Exact inference on a direct fit takes at most {MOST_DIRECT_SHARES:,} "
                "observations times points in a neighborhood. Fit on the kd tree instead."
            )
        spread, parts = 1 / np.sqrt(self.problem.weights), []
        for rows, shares in self._local.operator(self._plain):
            places = rows.repeat(shares.shape[1], axis=0)
            parts.append(
                self._matrix(places, shares.reshape(places.shape) * spread[places], self.rows)
            )
        if isinstance(parts[0], np.ndarray):
            return np.vstack(parts)
        from scipy.sparse import vstack

        return vstack(parts, "csr")

    @cached_property
    def _covariance(self) -> Any:
        """Of the vertices' numbers, for errors of variance 1."""
        return self._operator @ self._operator.T

    @cached_property
    def freedom(self) -> LoessFreedom:
        scaled = self._blend.weights * np.sqrt(self.problem.weights)
        blend = self._matrix(self._blend.places.T, scaled.T, self._plain.values.size)
        smoother, square = self._operator @ blend, self._covariance @ (blend.T @ blend)

        def trace_of(left: Any, right: Any) -> float:
            return float((left * right.T).sum())

        parameters = float(square.diagonal().sum())
        delta1 = self.rows - 2 * self.trace + parameters
        delta2 = self.rows - 4 * self.trace + 4 * parameters + 2 * trace_of(smoother, smoother)
        delta2 += trace_of(square, square) - 4 * trace_of(square, smoother)
        if delta1 < 1e-9 * self.rows:
            return LoessFreedom(0.0, 0.0, parameters)
        return LoessFreedom(delta1, delta2, parameters)

    def predict(self, points: Floats, with_errors: bool = False) -> tuple[Floats, Floats]:
        """Values and their standard errors. With a tree, both are NaN outside the rows' box."""
        values, variances = np.full((2, len(points)), np.nan)
        is_inside = self.grid.contains(points) if self.grid else np.isfinite(points).all(axis=1)
        if is_inside.any():
            inside = points[is_inside]
            if self.grid:
                blend = self.grid.blend(inside)
                values[is_inside] = _blended(blend, self.fits)
                variances[is_inside] = self._blended_variances(blend) if with_errors else np.nan
            else:
                values[is_inside] = self._robust.fit(inside, self._y).values[:, 0]
                variances[is_inside] = self._direct_variances(inside) if with_errors else np.nan
        return values + self._level, root(variances) * (self.standard_error if with_errors else 1)

    def _blended_variances(self, blend: Blend) -> Floats:
        parts, places, weights = [], blend.places.T, blend.weights.T
        for start in range(0, len(places), _PIECE_ROWS):
            span = slice(start, start + _PIECE_ROWS)
            matrix = self._matrix(places[span], weights[span], self._plain.values.size)
            parts.append(((matrix @ self._covariance) * matrix).sum(axis=1))
        return np.concatenate(parts)

    def _direct_variances(self, points: Floats) -> Floats:
        spread = 1 / np.sqrt(self.problem.weights)
        pieces = self._local.operator(self._local.fit(points, self._y))
        return np.concatenate([squares(shares[:, 0] * spread[rows]) for rows, shares in pieces])


def _blended(blend: Blend, fits: LocalFits) -> Floats:
    return np.einsum("ij,ij->j", fits.values.ravel().take(blend.places), blend.weights)
