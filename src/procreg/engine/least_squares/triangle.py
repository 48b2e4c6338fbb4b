"""Triangular factors that take columns in order and pass over the dependent ones.

A factor R has R'R equal to the crossproducts. A column passed over has a row of zeros, and its
column holds its regression on those before it. This is the sweep in square-root form.
"""

from contextlib import suppress
from typing import Any

import numpy as np

from procreg.engine.arrays import Floats, Number, diagonal, each, over, squares

# Below these, a pivot from crossproducts, or from a square root of them, is rounding noise.
GRAM_FLOOR = 1e-14
ROOT_FLOOR = 1e-28


def from_gram(
    gram: Floats, count: int, singular: Number, unit: bool = False
) -> tuple[Floats, Floats]:
    """Eliminate the first `count` columns; `gram` may be a batch.

    A pivot must exceed `singular` times its column's sum of squares, or times 1 under `unit`.
    Returns the factor's `count` rows, and the residual crossproducts of the other columns.
    """
    sizes = np.ones(count) if unit else np.abs(diagonal(gram))
    rows = _cholesky(gram, count, np.maximum(singular, GRAM_FLOOR) * sizes)
    tail = rows[..., count:]
    return rows, gram[..., count:, count:] - tail.mT @ tail


def from_root(
    matrix: Floats, count: int, singular: Number, unit: bool = False
) -> tuple[Floats, Floats]:
    """As `from_gram`, given any matrix A with A'A the crossproducts, losing half as many digits.

    Returns the factor's rows, and a square root of the residual crossproducts.
    """
    width = matrix.shape[1]
    least = np.maximum(singular, ROOT_FLOOR) * (np.ones(width) if unit else squares(matrix.T))
    rows = np.zeros((count, width))
    left = np.arange(width)
    rest: Any = matrix
    while True:
        keep = (left >= count) | (squares(rest.T) > least[left])
        left, rest = left[keep], rest[:, keep]
        pending = int((left < count).sum())
        if not pending:
            return rows, rest
        rest = np.linalg.qr(rest, mode="r")
        pivots = diagonal(rest)[:pending]
        sound = pivots**2 > least[left[: len(pivots)]]
        done = len(sound) if sound.all() else max(int(sound.argmin()), 1)
        rows[np.ix_(left[:done], left)] = rest[:done] * np.sign(pivots[:done, None])
        left, rest = left[done:], rest[done:, done:]


def inverse(upper: Floats) -> Floats:
    """The inverse of a square factor (or a batch), with zeros for the columns passed over."""
    size = upper.shape[-1]
    if _is_small_and_full(upper):
        return np.asarray(np.linalg.inv(upper), float)
    result = np.zeros_like(upper)
    index = np.arange(size)
    result[..., index, index] = over(1.0, diagonal(upper), 0.0)
    _fill_inverse(upper, result, 0, size)
    return result


def _is_small_and_full(upper: Floats) -> bool:
    return upper.ndim == 2 and len(upper) <= 48 and bool(diagonal(upper).all())


def _fill_inverse(upper: Floats, result: Floats, start: int, stop: int) -> None:
    if stop - start < 2:
        return
    whole = slice(start, stop)
    if _is_small_and_full(upper[..., whole, whole]):
        result[whole, whole] = np.linalg.inv(upper[whole, whole])
        return
    middle = (start + stop) // 2
    _fill_inverse(upper, result, start, middle)
    _fill_inverse(upper, result, middle, stop)
    a, b = slice(start, middle), slice(middle, stop)
    result[..., a, b] = -(result[..., a, a] @ upper[..., a, b]) @ result[..., b, b]


def _cholesky(gram: Floats, count: int, least: Floats) -> Floats:
    if gram.ndim == 2:
        with suppress(np.linalg.LinAlgError):
            lower: Any = np.linalg.cholesky(gram)
            if (diagonal(lower)[:count] ** 2 > least[:count]).all():
                return lower.T[:count]
    return eliminate(gram[..., :count, :], least)


def eliminate(gram: Floats, least: Floats) -> Floats:
    """The factor's rows from as many rows of the crossproducts. Pivots must exceed `least`."""
    rows = np.zeros(gram.shape)
    for j in range(gram.shape[-2]):
        row = gram[..., j, j:] - (rows[..., None, :j, j] @ rows[..., :j, j:])[..., 0, :]
        pivot = np.where(row[..., 0] > least[..., j], row[..., 0], np.inf)
        rows[..., j, j:] = row / each(np.sqrt(pivot))
    return rows
