"""The eigenstructure of the regressors: its diagnostics, ridge and principal components."""

import numpy as np

from procreg.engine.arrays import EngineError, Floats, over, root, squares
from procreg.engine.least_squares.fit import LeastSquaresFit
from procreg.engine.least_squares.sample import Sample
from procreg.record import record

_LEAST_EIGENVALUE = 1e-12  # shown for an exact dependency
_NULL_EIGENVALUE = 1e-26


@record
class Collinearity:
    eigenvalues: Floats  # falling
    condition_indices: Floats
    proportions: Floats  # components by parameters; each column sums to 1


def collinearity(sample: Sample, fit: LeastSquaresFit, centred: bool = False) -> Collinearity:
    """Belsley, Kuh and Welsch's diagnostics. `centred` adjusts the intercept out first."""
    matrix = sample.cheap_root(fit.x, intercept=centred and fit.intercept)
    if fit.intercept and not centred:
        matrix = np.column_stack([np.eye(len(matrix), 1), matrix])
    values, vectors, _ = _spectrum(matrix)
    values = np.maximum(values, _LEAST_EIGENVALUE if fit.aliased.any() else _NULL_EIGENVALUE)
    shares = vectors.T**2 / values[:, None]
    return Collinearity(values, np.sqrt(values[:1] / values), shares / shares.sum(axis=0))


@record
class ShrunkenFit:
    """Vectors have the intercept first: its VIF is NaN and its standardized estimate 0."""

    estimate: Floats
    stderr: Floats
    standardized: Floats
    vif: Floats
    sse: float
    error_df: float
    rmse: float


class Shrinkage:
    """Biased estimates from the regressors' correlations. There is always an intercept."""

    def __init__(self, sample: Sample, fit: LeastSquaresFit) -> None:
        """`fit` is the unrestricted fit; without an intercept it is made again with one."""
        self._fit = fit = fit if fit.intercept else sample.fit(fit.x, fit.y)
        self._values, self._vectors, self._scale = _spectrum(sample.cheap_root(fit.x))
        self._scores = self._vectors.T @ (fit.estimate * np.sqrt(fit.spread))[1:]
        self._real = np.arange(len(fit.x)) < fit.model_df

    def ridge(self, constant: float) -> ShrunkenFit:
        values = self._values * self._real
        return self._shrunk(over(values, values + constant, 0.0), self._fit.error_df)

    def omit_components(self, count: int) -> ShrunkenFit:
        """Regress on all but the last `count` principal components."""
        size = len(self._values)
        if count > size:
            raise EngineError(f"There are only {size} principal components to omit.")
        kept = self._real & (np.arange(size) < size - count)
        return self._shrunk(kept.astype(float), self._fit.n - 1 - kept.sum())

    def _shrunk(self, kept: Floats, error_df: float) -> ShrunkenFit:
        """`kept` is the share of each component's least-squares estimate that remains."""
        fit = self._fit
        slopes = self._vectors @ (kept * self._scores) * self._scale
        sse = fit.sse + self._values @ ((1 - kept) * self._scores) ** 2
        rmse = root(over(sse, error_df))
        spread = self._vectors * over(kept, np.sqrt(self._values), 0.0)
        vif, means = squares(spread), fit.centre[1:]
        estimate = np.append(fit.y_mean - means @ slopes, slopes)
        level_variance = 1 / fit.weight_sum + squares((means * self._scale) @ spread)
        stderr = rmse * np.sqrt(np.append(level_variance, vif * self._scale**2))
        standardized = np.append(0.0, slopes * root(over(fit.spread[1:], fit.sst)))
        vif = np.append(np.nan, vif)
        return ShrunkenFit(estimate, stderr, standardized, vif, sse, error_df, rmse)


def _spectrum(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """Eigenvalues and vectors of A'A scaled to unit diagonal, and that scale."""
    size = matrix.shape[1]
    scale = over(1.0, np.sqrt(squares(matrix.T)), 0.0)
    padded = np.vstack([matrix * scale, np.zeros((max(size - len(matrix), 0), size))])
    _, lengths, turn = np.linalg.svd(padded, full_matrices=False)
    return lengths**2, turn.T, scale
