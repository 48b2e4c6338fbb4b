"""The best subsets found so far, and the bounds that they put on the rest of the search."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from procreg.engine.subsets.problem import Fits, ScaledProblem
from procreg.record import record

# Scores are compared in cells of 2^-32 of their size, so that rounding does not break a tie.
_CELL_BITS = 20
_HALF_CELL = 1 << (_CELL_BITS - 1)


@record(slots=True)
class SubsetRanking:
    """A subset of size s scores `sse * scale[s] + offset[s]` and competes in `pool[s]`.

    Each pool keeps the `best` lowest scores. Ties go to the smaller subset, then to the one
    whose variables come first.
    """

    best: int
    start: int
    pool: np.ndarray
    scale: np.ndarray
    offset: np.ndarray

    @property
    def stop(self) -> int:
        return len(self.pool) - 1

    @property
    def is_pooled(self) -> bool:
        """Whether all sizes compete with each other."""
        return bool(self.pool[-1] == 0)


class Cuts(NamedTuple):
    """What a subset of each size must beat to enter the table."""

    high: np.ndarray  # an SSE above this cannot enter
    low: np.ndarray  # an SSE from here to `high` ties, and enters only if it precedes `last`
    last: np.ndarray  # flags of the subset that would be pushed out


class WinnerTable:
    """Subsets in rank order, pool by pool."""

    def __init__(self, problem: ScaledProblem, ranking: SubsetRanking) -> None:
        self.problem, self.ranking = problem, ranking
        self.sse, self.slopes = np.empty(0), np.empty((0, 0))
        self.sizes = np.empty(0, np.int64)
        self._absent = _pack(np.empty((0, problem.count), bool))

    def masks(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        packed = self._absent[rows].view(np.uint8).reshape(-1, self._absent.itemsize)
        return np.unpackbits(~packed, axis=1, count=self.problem.count).view(bool)

    def add(self, fits: Fits) -> None:
        """Offer subsets. One that is already here changes nothing."""
        sizes = fits.masks.sum(axis=1)
        new = sizes >= self.ranking.start
        if len(self.sse):
            new[new] = fits.sse[new] <= self.cuts.high[sizes[new]]
        if not new.any():
            return
        absent = np.concatenate([self._absent, _pack(fits.masks[new])])
        order = np.unique(absent, return_index=True)[1]
        if len(order) == len(self.sse):
            return
        sse = np.concatenate([self.sse, fits.sse[new]])
        sizes = np.concatenate([self.sizes, sizes[new]])
        slopes = np.zeros((len(sse), max(self.slopes.shape[1], fits.slopes.shape[1])))
        slopes[: len(self.sse), : self.slopes.shape[1]] = self.slopes
        slopes[len(self.sse) :, : fits.slopes.shape[1]] = fits.slopes[new]
        pools = self.ranking.pool[sizes[order]]
        ranked = np.lexsort([sizes[order], self._cells(sse[order], sizes[order]), pools])
        order, pools = order[ranked], pools[ranked]
        order = order[np.arange(len(order)) - np.searchsorted(pools, pools) < self.ranking.best]
        self._absent, self.sse, self.sizes = absent[order], sse[order], sizes[order]
        self.slopes = slopes[order]
        vars(self).pop("cuts", None)

    def _cells(self, sse: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        scores = sse * self.ranking.scale[sizes] + self.ranking.offset[sizes]
        return (scores.view(np.int64) + _HALF_CELL) >> _CELL_BITS

    @cached_property
    def cuts(self) -> Cuts:
        ranking, zero = self.ranking, self.problem.zero
        high, low = np.full((2, ranking.stop + 1), np.inf)
        last = np.zeros((ranking.stop + 1, self.problem.count), bool)
        high[: ranking.start] = -np.inf
        if len(self.sse) < ranking.best:
            return Cuts(high, low, last)
        pools = ranking.pool[self.sizes]
        ends = np.searchsorted(pools, ranking.pool, side="right")
        is_full = ends - np.searchsorted(pools, ranking.pool) >= ranking.best
        full = is_full[ranking.start :].nonzero()[0] + ranking.start
        rows = ends[full] - 1
        middle = self._cells(self.sse[rows], self.sizes[rows]) << _CELL_BITS
        edges = np.maximum([middle - _HALF_CELL, middle + _HALF_CELL], 0).view(float)
        below, above = (edges - ranking.offset[full]) / ranking.scale[full]
        # A perfect fit cannot be beaten, only tied; a larger subset loses a tie.
        below = np.where(below > 0, np.maximum(below, zero), -np.inf)
        above = np.where(above >= 0, np.maximum(above, zero), -np.inf)
        high[full] = np.where(full > self.sizes[rows], below, above)
        low[full] = np.where(full == self.sizes[rows], below, np.inf)
        last[full] = self.masks(rows)
        return Cuts(high, low, last)


def _pack(masks: np.ndarray) -> np.ndarray:
    """One byte string a subset; of two subsets of a size, the earlier sorts first."""
    packed = np.ascontiguousarray(~np.packbits(masks, axis=1))
    if not packed.shape[1]:
        packed = np.zeros((len(masks), 1), np.uint8)
    return packed.view(f"S{packed.shape[1]}").ravel()
