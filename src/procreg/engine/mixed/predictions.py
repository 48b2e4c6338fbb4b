"""Predictions for rows, and the variances of their errors."""

from typing import NamedTuple

import numpy as np

from procreg.engine.arrays import Floats, Ints, apply, outer
from procreg.engine.mixed.covariance import CovarianceModel, members_by_size, require_room
from procreg.engine.mixed.equations import MixedEquations, MixedFunctions
from procreg.engine.mixed.sparse import SparseRows
from procreg.record import record


class MixedRows(NamedTuple):
    """A row for each residual of a model. Those that were not fitted have NaN for `y`."""

    x: Floats
    z: SparseRows
    y: Floats
    weight: Floats

    def functions(self, rows: Ints | slice, conditional: bool = True) -> MixedFunctions:
        with_random = conditional and self.z.columns.size
        return MixedFunctions(self.x[rows], self.z.take(rows) if with_random else None)


def residual_variances(equations: MixedEquations, rows: Ints) -> np.ndarray:
    """The diagonal of R, for a weight of 1."""
    model = equations.blocks.model
    places = model.entry_of(model.effect_count + rows, model.effect_count + rows)
    return equations.entries[places] + equations.entries[model.nugget_entry]


def random_variances(equations: MixedEquations, z: SparseRows) -> np.ndarray:
    """The diagonal of ZGZ'."""
    covariances = equations.entries[equations.blocks.model.matrix_entries(z.columns)]
    return (outer(z.values, z.values) * covariances).sum(axis=(1, 2))


def marginal_matrices(
    equations: MixedEquations, data: MixedRows, rows: Ints
) -> tuple[Floats, Floats]:
    """R and V for some rows."""
    model, entries = equations.blocks.model, equations.entries
    require_room(len(rows), len(rows) ** 2)
    r = model.residual_matrices(entries, model.matrix_entries(model.effect_count + rows))
    r = r / np.sqrt(np.outer(data.weight[rows], data.weight[rows]))
    z = data.z.take(rows)
    columns, places = np.unique(z.columns, return_inverse=True)
    dense = SparseRows(places.reshape(z.columns.shape), z.values).dense(
        np.arange(len(columns)), len(columns)
    )
    return r, r + dense @ entries[model.matrix_entries(columns)] @ dense.T


def sandwich_covariance(equations: MixedEquations, data: MixedRows, subject: Ints) -> Floats:
    """The empirical covariance of the fixed effects, for independent subjects."""
    rows = np.flatnonzero(~np.isnan(data.y))
    # inv(V) times the marginal residuals is inv(R) times the conditional ones.
    residuals = data.y[rows] - equations.values(data.functions(rows))
    weighted = solve_r(equations, rows, data.weight[rows], residuals[:, None])
    scores = np.zeros((subject.max() + 1, data.x.shape[1]))
    np.add.at(scores, subject[rows], data.x[rows] * weighted)
    return equations.covariance @ scores.T @ scores @ equations.covariance


def solve_r(equations: MixedEquations, rows: Ints, weight: Floats, columns: Floats) -> Floats:
    """inv(R) times columns that run over these rows."""
    model, roots = equations.blocks.model, np.sqrt(weight)[:, None]
    solved = roots * columns
    for members in members_by_size(model.terms[-1].subject[rows]):
        places = model.matrix_entries(model.effect_count + rows[members])
        blocks = model.residual_matrices(equations.entries, places)
        solved[members] = np.linalg.solve(blocks, solved[members])
    return roots * solved


@record
class UnobservedRows:
    """New observations, whose residuals are predicted from those of their subject's fitted rows."""

    data: MixedRows
    rows: Ints
    neighbours: Ints  # for each, the fitted rows of its subject

    @classmethod
    def among(cls, model: CovarianceModel, data: MixedRows) -> list["UnobservedRows"]:
        """In sets that have the same number of neighbours."""
        subject, is_fitted = model.terms[-1].subject, ~np.isnan(data.y)
        fitted, unobserved = np.flatnonzero(is_fitted), np.flatnonzero(~is_fitted)
        fitted = fitted[np.argsort(subject[fitted], kind="stable")]
        counts = np.bincount(subject[fitted], minlength=subject.max() + 1)
        starts, sets = np.cumsum(counts) - counts, []
        for count in np.unique(counts[subject[unobserved]]):
            alike = unobserved[counts[subject[unobserved]] == count]
            pieces = 1 + len(alike) * (count * (1 + data.z.columns.shape[1])) ** 2 // 4_000_000
            for rows in np.array_split(alike, min(pieces, len(alike))):
                sets.append(cls(data, rows, fitted[starts[subject[rows], None] + np.arange(count)]))
        return sets

    def _regression(self, equations: MixedEquations) -> tuple[np.ndarray, np.ndarray]:
        """Of each residual on its neighbours', and the variance that is left."""
        model, weight = equations.blocks.model, self.data.weight
        predicted, others = model.effect_count + self.rows, model.effect_count + self.neighbours
        among = model.residual_matrices(equations.entries, model.matrix_entries(others))
        between = equations.entries[model.entry_of(predicted[:, None], others)]
        slopes = apply(np.linalg.inv(among), between)
        left = residual_variances(equations, self.rows) - (slopes * between).sum(axis=1)
        scaling = np.sqrt(weight[self.neighbours] / weight[self.rows, None])
        return slopes * scaling, left / weight[self.rows]

    def _functions(self, slopes: np.ndarray) -> MixedFunctions:
        members = np.column_stack([self.rows, self.neighbours])
        shares = np.column_stack([np.ones(len(slopes)), -slopes])[:, :, None]
        x, z = self.data.x, self.data.z
        random = SparseRows(
            z.columns[members].reshape(len(members), -1),
            (shares * z.values[members]).reshape(len(members), -1),
        )
        return MixedFunctions((shares * x[members]).sum(axis=1), random if z.columns.size else None)

    def values(self, equations: MixedEquations) -> Floats:
        slopes = self._regression(equations)[0]
        observed = (slopes * self.data.y[self.neighbours]).sum(axis=1)
        return observed + equations.values(self._functions(slopes))

    def variances(self, equations: MixedEquations) -> np.ndarray:
        slopes, left = self._regression(equations)
        return left + equations.variances(self._functions(slopes))
