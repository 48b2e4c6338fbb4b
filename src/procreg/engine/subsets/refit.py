"""Fits of subsets for numba to compile, which spare a short search a third of its time.

The columns come from a triangle, so the reflection for a column spans only the rows from its new
place to its old one. LAPACK cannot use that.
"""

from typing import Any

from procreg.engine.subsets.lanes import LANES, padded


def fit_each(columns: Any, masks: Any, singular: float, work: Any, sse: Any, slopes: Any) -> None:
    """Set each subset's SSE, or -1 without full rank, and its slopes. The response is last."""
    count = masks.shape[1]
    sums, ends = work[count + 1], work[count + 2]
    for s in range(len(masks)):
        size = 0
        for v in range(count + 1):
            if v == count or masks[s, v]:
                for r in range(v + 1):  # no reflection reads the zeros below
                    work[r, size] = columns[v, r]
                ends[size] = v + 1
                size += v < count
        sse[s] = 0.0
        for j in range(size):
            if _reflect(work, j, int(ends[j]), size + 1, sums) < singular:
                sse[s] = -1.0
                break
        if sse[s] == 0.0:
            for r in range(size, count + 1):
                sse[s] += work[r, size] * work[r, size]
            for j in range(size - 1, -1, -1):
                rest = work[j, size]
                for c in range(j + 1, size):
                    rest -= work[j, c] * slopes[s, c]
                slopes[s, j] = rest / work[j, j]


def _reflect(work: Any, j: int, end: int, width: int, sums: Any) -> float:
    """Householder's step on column j, whose rows from `end` on are 0. Return the pivot squared."""
    square = 0.0
    for r in range(j, end):
        square += work[r, j] * work[r, j]
    if end == j + 1 or square == 0.0:
        return square
    pivot = -(square**0.5) if work[j, j] > 0 else square**0.5
    work[j, j] -= pivot
    # Whole lanes are quicker, and what they change below the diagonal is never used.
    first, last = (j + 1) & -LANES, padded(width)
    scale, sums = 1.0 / (pivot * work[j, j]), sums[first:last]
    for c in range(len(sums)):
        sums[c] = 0.0
    for r in range(j, end):
        row, factor = work[r, first:last], work[r, j] * scale
        for c in range(len(sums)):
            sums[c] += factor * row[c]
    for r in range(j, end):
        row, factor = work[r, first:last], work[r, j]
        for c in range(len(sums)):
            row[c] += factor * sums[c]
    work[j, j] = pivot
    return square
