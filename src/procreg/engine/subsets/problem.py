"""The regression that a search works on, and accurate fits of any of its subsets."""

from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from procreg.engine.subsets.lanes import zero_rows
from procreg.record import record

EPS = float(np.finfo(float).eps)
# An SSE below this share of the total is rounding noise, by what the caller could give us.
_ZERO_FROM_CROSS, _ZERO_FROM_FACTOR = 1e-14, 1e-20
_LEAST_PIVOT = 1e-28
_SURELY_NOT_NOISE = 1e-8
_BATCH_CELLS = 1 << 19


class Fits(NamedTuple):
    """Subsets of full rank, a row each, on the problem's scale."""

    masks: np.ndarray
    sse: np.ndarray
    slopes: np.ndarray  # of the members in order, then zeros


@record(slots=True)
class ScaledProblem:
    """Candidates and response, scaled to length 1, less what the forced variables explain."""

    factor: np.ndarray  # triangular R with R'R = cross products of the candidates and response
    df: int  # error degrees of freedom before any candidate enters
    singular: float
    zero: float  # an SSE up to this is a perfect fit
    lengths: np.ndarray  # of the forced columns, the candidates and the response, before scaling
    on_forced: np.ndarray  # coefficients of each column of `factor` on the forced columns
    compiled: bool = False  # whether numba fits the subsets, which changes their last digit

    @property
    def count(self) -> int:
        return self.factor.shape[1] - 1

    @property
    def total(self) -> float:
        """What turns a scaled SSE into the caller's units."""
        return float(self.lengths[-1] ** 2)

    def triangle(self, columns: np.ndarray) -> np.ndarray:
        """The square R of these columns followed by the response."""
        if np.array_equal(columns, np.arange(self.count)):
            return self.factor
        return _square_r(self.factor[:, np.append(columns, self.count)])

    def fit(self, masks: np.ndarray) -> Fits:
        """Fit the subsets (rows of flags) that are of full rank, each by a QR of its own.

        So a subset's fit does not depend on how the search came to it.
        """
        sizes = masks.sum(axis=1)
        masks, sizes = masks[np.argsort(sizes)], np.sort(sizes)
        width = int(sizes.max(initial=0))
        sse, slopes = np.empty(len(masks)), np.zeros((len(masks), width))
        if self.compiled:
            from procreg.engine.subsets.compiler import fit_each

            work = zero_rows(self.count + 3, width + 1)
            fit_each(self.factor.T, masks, float(self.singular), work, sse, slopes)
        else:
            step = max(1, _BATCH_CELLS // ((width + 1) * len(self.factor)))
            for at in range(0, len(masks), step):
                rows = slice(at, at + step)
                sse[rows], slopes[rows, : sizes[rows][-1]] = self._batch(masks[rows], sizes[rows])
        real = sse >= 0
        sse[(sse <= self.zero) | (sizes >= self.df)] = 0.0
        return Fits(masks[real], sse[real], slopes[real])

    def _batch(self, masks: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The SSE, -1 without full rank, and the slopes of subsets in order of size."""
        width, columns = sizes[-1], self.factor.T
        used = np.arange(width + 1) < sizes[:, None]
        chosen = np.full(used.shape, self.count)
        chosen[used] = masks.nonzero()[1]
        r = np.zeros((len(masks), width + 1, width + 1))  # indexed by column, then row
        ends = np.bincount(sizes).cumsum().tolist()
        for size, (first, end) in enumerate(pairwise([0, *ends])):
            if first < end:
                designs = columns[chosen[first:end, : size + 1]].swapaxes(1, 2)
                raw = np.linalg.qr(designs, mode="raw")[0]
                r[first:end, : size + 1, : size + 1] = raw[:, :, : size + 1]
        pivots, rows = r.diagonal(axis1=1, axis2=2), np.arange(len(masks))
        weak = used & (pivots**2 < self.singular)
        sse = np.where(weak.any(axis=1), -1.0, pivots[rows, sizes] ** 2)
        slopes, pivots = r[rows, sizes] * used, np.where(used & ~weak, pivots, np.inf)
        for j in range(width - 1, -1, -1):
            tail = slopes[ends[j] :]
            tail[:, j] /= pivots[ends[j] :, j]
            tail[:, :j] -= tail[:, j, None] * r[ends[j] :, j, :j]
        return sse, slopes[:, :-1]

    def unscale(self, slopes: np.ndarray) -> np.ndarray:
        """From a slope for each candidate to a slope for each regressor, in the caller's units."""
        first = self.on_forced[:, -1] - slopes @ self.on_forced[:, :-1].T
        return np.hstack([first, slopes]) * (self.lengths[-1] / self.lengths[:-1])


def prepare(
    matrix: np.ndarray, is_factor: bool, df: int, forced: int, singular: float
) -> ScaledProblem:
    """Scale the caller's matrix and take the forced variables out of the other columns."""
    if not np.isfinite(matrix).all():
        raise ValueError("The cross products are not finite.")
    squares = (matrix**2).sum(axis=0) if is_factor else matrix.diagonal()
    lengths = np.sqrt(np.where(squares > 0, squares, 1.0))
    scaled = matrix / lengths
    factor = _square_r(scaled) if is_factor else _root(scaled / lengths[:, None])
    zero = _ZERO_FROM_FACTOR if is_factor else _ZERO_FROM_CROSS
    singular = max(singular, _LEAST_PIVOT if is_factor else zero)

    kept, rest = list(range(forced)), list(range(forced, len(lengths)))
    while (weak := factor.diagonal()[: len(kept)] ** 2 < singular).any():
        at = int(weak.argmax())
        del kept[at]
        factor = _square_r(np.delete(factor, at, axis=1))
    rank = len(kept)
    on_forced = np.zeros((forced, len(rest)))
    if kept:
        on_forced[kept] = np.linalg.solve(factor[:rank, :rank], factor[:rank, rank:])
    return ScaledProblem(
        np.asfortranarray(factor[rank:, rank:]), df - rank, singular, zero, lengths, on_forced
    )


def _square_r(columns: np.ndarray) -> np.ndarray:
    r = np.asarray(np.linalg.qr(columns, mode="r"))
    missing = r.shape[1] - len(r)
    return np.pad(r, ((0, missing), (0, 0))) if missing else r


def _root(cross: np.ndarray) -> np.ndarray:
    """An upper triangular R with R'R = cross, which may be singular."""
    with suppress(np.linalg.LinAlgError):
        r = np.linalg.cholesky(cross).T
        if r[-1, -1] ** 2 > _SURELY_NOT_NOISE:
            return r
    values, vectors = np.linalg.eigh(cross)
    real = values > 8 * EPS * values[-1]
    return _square_r(np.sqrt(np.where(real, values, 0.0))[:, None] * vectors.T)
