"""Rows padded to whole vector registers, which makes the compiled loops up to twice as fast.

A loop along a row runs on past its m entries, to `padded(m)`. What it writes there is never used,
and stays finite. A sum along a row needs one factor that is 0 there.
"""

from math import prod

import numpy as np

from procreg.engine.subsets.state import Vector

LANES = 8


def padded(length: int) -> int:
    """Plain Python gains nothing by padding. `compiler` puts `whole_lanes` in this one's place."""
    return length


def whole_lanes(length: int) -> int:
    return (length + LANES - 1) & -LANES


def empty_rows(*shape: int) -> np.ndarray:
    """An array whose rows are padded, and each start on a cache line."""
    shape = (*shape[:-1], whole_lanes(shape[-1]))
    cells = np.empty(prod(shape) + LANES)
    first = -cells.ctypes.data // cells.itemsize % LANES
    return cells[first : first + prod(shape)].reshape(shape)


def zero_rows(*shape: int) -> np.ndarray:
    rows = empty_rows(*shape)
    rows.fill(0.0)
    return rows


def fill_padding(row: Vector, length: int, value: float) -> None:
    for c in range(length, padded(length)):
        row[c] = value


def dot(one: Vector, other: Vector, length: int) -> float:
    total = 0.0
    for c in range(padded(length)):
        total += one[c] * other[c]
    return total


def subtract(row: Vector, factor: float, other: Vector, length: int) -> None:
    for c in range(padded(length)):
        row[c] -= factor * other[c]


def set_difference(target: Vector, row: Vector, factor: float, other: Vector, length: int) -> None:
    for c in range(padded(length)):
        target[c] = row[c] - factor * other[c]


def copy(target: Vector, source: Vector, length: int) -> None:
    for c in range(padded(length)):
        target[c] = source[c]
