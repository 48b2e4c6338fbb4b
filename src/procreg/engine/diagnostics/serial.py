"""The Durbin-Watson statistic and its distribution, without an n-by-n matrix."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from procreg.engine.arrays import Floats, over, squares
from procreg.engine.diagnostics.residuals import used_rows
from procreg.engine.least_squares.fit import LeastSquaresFit
from procreg.engine.least_squares.rows import RowStatistics
from procreg.engine.least_squares.sample import Sample
from procreg.record import record

# Beyond this many rows, a beta distribution with the exact mean and variance is within about
# 1e-6 of the exact probability, and needs no row to be kept.
EXACT_ROWS = 200_000
_STEP = 0.05
_POINTS = 16  # of the integral, evaluated together
_FAR = 9.0  # standard deviations beyond which the probability is 0 or 1 to ten decimals


@record
class DurbinWatson:
    d: float
    autocorrelation: float
    n: float
    below: float = np.nan  # Pr < DW, the test for positive autocorrelation
    above: float = np.nan


def durbin_watson(sample: Sample, fit: LeastSquaresFit, probability: bool = False) -> DurbinWatson:
    """Of the weighted residuals in the order of the rows, with the rows not used closed up."""
    if fit.sse == 0:
        return DurbinWatson(np.nan, np.nan, fit.n)
    total = steps = 0.0
    ends = np.empty(0)
    for rows in _pieces(sample, fit):
        residual = rows.weighted_residual
        total += float(rows.count @ residual**2)
        steps += squares(np.diff(np.concatenate([ends[1:], residual])))
        ends = np.array([ends[0] if len(ends) else residual[0], residual[-1]])
    d = over(steps, total)
    autocorrelation = 1 - over(steps + squares(ends), 2 * total)
    if not probability or fit.error_df < 2 or not total:
        return DurbinWatson(d, autocorrelation, fit.n)
    below = (_exact if fit.n <= EXACT_ROWS else _by_moments)(sample, fit, d)
    return DurbinWatson(d, autocorrelation, fit.n, below, 1 - below)


def _pieces(sample: Sample, fit: LeastSquaresFit) -> Iterator[RowStatistics]:
    return (rows for block in sample.blocks() for rows in used_rows(fit, block))


def _basis(rows: RowStatistics) -> Floats:
    return rows.whitened * np.sqrt(rows.weight)[:, None]


def _exact(sample: Sample, fit: LeastSquaresFit, d: float) -> float:
    pieces = [np.repeat(_basis(r), r.count.astype(int), axis=0) for r in _pieces(sample, fit)]
    return exact_probability(np.concatenate(pieces), d)


def exact_probability(basis: Floats, d: float, order: int = 1) -> float:
    """Pr(e'(A - d)e < 0), by Imhof's inversion of the characteristic function. It spoils `basis`.

    The cosine transform makes the differencing matrix A diagonal, B = A - d. On the space of the
    residuals, det(I - 2itB) is then the full determinant times det(Q'(I - 2itB)^-1 Q), where Q is
    an orthonormal basis of the regressors. At a higher order, the rows form that many interleaved
    series, each with its own transform.
    """
    b = np.empty(len(basis))
    for first in range(min(order, len(basis))):
        n = len(_cosine_transform(basis[first::order]))
        b[first::order] = 2 - 2 * np.cos(np.pi * np.arange(n) / n) - d
    lengths, turn = np.linalg.eigh(basis.T @ basis)
    basis = basis @ (turn[:, lengths > 0.5] / np.sqrt(lengths[lengths > 0.5]))
    leverage, inner = squares(basis), (basis.T * b) @ basis
    mean = b @ (1 - leverage)
    deviation = np.sqrt(2 * max(b**2 @ (1 - 2 * leverage) + (inner**2).sum(), 0.0))
    if deviation < 1e-6:  # d could have had no other value
        return np.nan
    if abs(mean) > _FAR * deviation:
        return float(mean < 0)
    total = 0.0
    # With t = sinh(s), the midpoint rule converges geometrically, even on a slow tail.
    for start in range(0, 40 * _POINTS, _POINTS):
        s = (np.arange(start, start + _POINTS) + 0.5) * _STEP
        values = np.array([_characteristic(t, b, basis) for t in np.sinh(s) / deviation])
        total += (values.imag / np.tanh(s)).sum()
        if abs(values[-1]) < 1e-11:
            break
    return float(np.clip(0.5 - total * _STEP / np.pi, 0.0, 1.0))


def _characteristic(t: float, b: Floats, basis: Floats) -> complex:
    u = 2 * t * b
    shrunk = basis.T / (1 + u * u)
    # These eigenvalues have positive real parts, so their principal logarithms are continuous.
    roots = np.linalg.eigvals(shrunk @ basis + 1j * ((shrunk * u) @ basis))
    logarithm = np.log1p(u * u).sum() / 2 - 1j * np.arctan(u).sum() + np.log(roots).sum()
    return np.exp(-logarithm / 2)


def _cosine_transform(matrix: Floats) -> Floats:
    """The orthonormal DCT-II of each column, in place."""
    n = len(matrix)
    twist = np.exp(-0.5j * np.pi * np.arange(n) / n) * np.sqrt(2 / n)
    twist[0] /= np.sqrt(2)
    for column in matrix.T:
        column[:] = (np.fft.rfft(column, 2 * n)[:n] * twist).real
    return matrix


def _by_moments(sample: Sample, fit: LeastSquaresFit, d: float) -> float:
    """Durbin and Watson's (1971) beta approximation."""
    size = len(fit.estimate)
    inner, adjacent = np.zeros((size, size)), 0.0
    tail, tail_single = np.empty((0, size)), np.empty(0, dtype=bool)
    for rows in _pieces(sample, fit):
        basis = np.concatenate([tail, _basis(rows)])
        single = np.concatenate([tail_single, rows.count == 1])
        steps = np.diff(basis, axis=0)
        new = steps[max(len(tail) - 1, 0) :]
        inner += new.T @ new
        adjacent += np.einsum("ij,ij,i->", steps[:-1], steps[1:], single[1:-1])
        tail, tail_single = basis[-2:], single[-2:]
    n, df = fit.n, fit.error_df
    mean = (2 * (n - 1) - inner.trace()) / df
    second = 6 * n - 8 - 4 * (inner.trace() - adjacent) + (inner**2).sum()
    variance = 2 * (second - df * mean**2) / (df * (df + 2))
    total = mean * (4 - mean) / variance - 1
    return float(special.betainc(total * mean / 4, total * (1 - mean / 4), d / 4))
