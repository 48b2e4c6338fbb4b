"""Inverses, solutions and determinants by LU decomposition, with SAS's test of singularity."""

import math
from functools import cache
from types import ModuleType

import numpy as np

from procreg.errors import SasError
from procreg.procs.iml import values
from procreg.procs.iml.values import Array, Matrix

EPSILON = float(np.finfo(float).eps)
_SINGULAR = 100 * EPSILON  # a pivot up to this share of the greatest element counts as zero
_LAPACK_BLOCK = 64  # columns that it inverts at a time, given the room
_LARGE_ORDER = 200  # from here, solving for the identity is quicker: it uses every core


@cache
def _lapack() -> ModuleType:
    from scipy.linalg import lapack

    return lapack


def _decomposed(matrix: Matrix) -> tuple[Array, Array] | None:
    """The factors and the row exchanges, or None if the matrix is singular."""
    lapack, array = _lapack(), values.numeric(matrix)
    greatest = lapack.dlange("M", array.T)  # NaN if any is missing
    if greatest != greatest or array.shape[0] != array.shape[1]:
        values.square(array)
    factors, exchanges, _ = lapack.dgetrf(array)
    pivots = factors.diagonal().tolist()
    if not math.isfinite(sum(pivots)):
        values.finite(factors.diagonal())
    return (factors, exchanges) if min(map(abs, pivots)) > _SINGULAR * greatest else None


def _nonsingular(matrix: Matrix) -> tuple[Array, Array]:
    if not (decomposition := _decomposed(matrix)):
        raise _singular()
    return decomposition


def _singular() -> SasError:
    return values.execution_error("Matrix should be non-singular.")


def inverse(matrix: Matrix) -> Array:
    if not isinstance(matrix, float) and len(matrix) >= _LARGE_ORDER:
        return _large_inverse(values.square(matrix))
    factors, exchanges = _nonsingular(matrix)
    work = _LAPACK_BLOCK * len(factors)
    return values.finite(_lapack().dgetri(factors, exchanges, work, True)[0])


def _large_inverse(matrix: Array) -> Array:
    """By numpy, whose BLAS does the products too. scipy's has rival threads, and halves the speed.

    No pivot is below one over the inverse's greatest row sum, so the factors are seldom needed.
    """
    try:
        result = np.linalg.inv(matrix)
    except np.linalg.LinAlgError:
        raise _singular() from None
    with np.errstate(all="ignore"):
        condition = np.linalg.norm(result, np.inf) * max(matrix.max(), -matrix.min())
    if not condition < 0.01 / _SINGULAR:
        _nonsingular(matrix)
    return values.finite(result)


def solution(matrix: Matrix, right_side: Matrix) -> Array:
    if len(values.numeric(matrix)) != len(values.numeric(right_side)):
        raise values.not_conforming(matrix, right_side)
    return values.finite(_lapack().dgetrs(*_nonsingular(matrix), values.complete(right_side))[0])


def determinant(matrix: Matrix) -> float:
    if not (decomposition := _decomposed(matrix)):
        return 0.0
    factors, exchanges = decomposition
    swaps = np.count_nonzero(exchanges != np.arange(len(exchanges)))
    return float((-1) ** swaps * factors.diagonal().prod())
