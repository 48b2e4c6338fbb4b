"""Fits the strong bound's diagonal d to a node, and proves it.

The best choice, at a `price` in SSE for each variable, solves the semidefinite relaxation of Dong,
Chen and Linderoth (2015): minimize b'cov b - 2 b'cross + trace(V'cov V) + price * sum(z), where
z[j] = b[j]^2 / (b[j]^2 + |V[j]|^2) says how far variable j is in. We approach it with seven columns
in V, one variable at a time, from where the last node left off. That yields a d, and a Cholesky
factorization proves that it leaves cov - diag(d) semidefinite.
"""

from procreg.engine.subsets.lanes import dot, fill_padding, padded
from procreg.engine.subsets.slopes import next_price, relaxed_slope
from procreg.engine.subsets.state import (
    DIAGONAL,
    EIGENVECTOR,
    Matrix,
    Relaxation,
    SizeBounds,
    Stack,
    Vector,
    WalkSetting,
)

_SWEEPS, _FIRST_SWEEPS = 4, 30
_SWEEPS_BY_MARGIN = 45  # a wide margin shows that the path converges slowly
_OVERRELAXATION = 1.35
# As shares of the even diagonal: the least that d may be, and the room left for not converging.
# The room widens along a path where the proof fails at first, and narrows where it holds.
_LEAST_DIAGONAL, _FIRST_MARGIN, _WIDEST_MARGIN = 0.6, 0.03, 0.4
_WIDENING, _NARROWING = 1.25, 0.9
_FIRST_SHRINKAGE = 0.015  # of a d whose proof fails
_NOISE = 0.1  # as a share of the slope that would just pay a variable's price


def fit_diagonal(
    stack: Stack, bounds: SizeBounds, setting: WalkSetting, space: Relaxation, level: int
) -> bool:
    """Improve the solution. Return whether its row DIAGONAL has been replaced by a proved d."""
    m, slot, is_first = stack.free[level], stack.slot[level], stack.guide[level] == 0
    cov, price, margin = stack.cov[slot], stack.price[level], stack.margin[level]
    if is_first:
        price, margin = (stack.sse[level] - stack.floor[level]) / m, _FIRST_MARGIN
    _add_noise(m, space, price)
    for _ in range(_FIRST_SWEEPS if is_first else 1):
        _set_even_diagonal(stack.inv[slot], m, space)
    for _ in range(_FIRST_SWEEPS if is_first else _SWEEPS + int(_SWEEPS_BY_MARGIN * margin)):
        members = _improve_diagonal(cov, stack.cross[level], m, space, price, margin)
        price = next_price(bounds, setting.size + level, stack.reach[level], members, price)
    stack.price[level], stack.margin[level] = price, margin * _NARROWING

    shrinkage = _FIRST_SHRINKAGE
    while not _is_definite(cov, m, space):
        stack.margin[level] = min(margin * _WIDENING, _WIDEST_MARGIN)
        if shrinkage > 0.5:
            return False
        for j in range(m):
            space.diagonal[j] *= 1.0 - shrinkage
        shrinkage *= 2.0
    for j in range(m):
        space.solution[DIAGONAL][j] = space.diagonal[j]
    return True


def _add_noise(m: int, space: Relaxation, price: float) -> None:
    """It revives directions that died out."""
    for k in range(EIGENVECTOR + 1):
        row, amount = space.solution[k], 0.01 if k == EIGENVECTOR else _NOISE * price**0.5
        for j in range(m):
            row[j] += amount * space.noise[k][j]


def _set_even_diagonal(inv: Matrix, m: int, space: Relaxation) -> None:
    """About the largest multiple of the tolerances that is a valid d, by a power iteration."""
    vector, scaled, even = space.solution[EIGENVECTOR], space.residual, space.even
    before = after = 0.0
    for j in range(m):
        even[j] = 1.0 / inv[j][j]
        scaled[j] = vector[j] * even[j] ** 0.5
        before += vector[j] * vector[j]
    fill_padding(scaled, m, 0.0)
    for j in range(m):
        vector[j] = dot(inv[j], scaled, m) * even[j] ** 0.5
        after += vector[j] * vector[j]
    # The true eigenvalue is at least 1. A lower guess could make d negative, and the bound false.
    eigenvalue, length = max((after / before) ** 0.5, 1.0), after**0.5
    for j in range(m):
        even[j] /= eigenvalue
        vector[j] /= length


def _improve_diagonal(
    cov: Matrix, cross: Vector, m: int, space: Relaxation, price: float, margin: float
) -> float:
    """Give each variable its best slope, directions and d, given the others'.

    Return the size of the relaxed subset, in which a variable may be partly in.
    """
    solution, sums, members = space.solution, space.sums, 0.0
    for j in range(m):
        row = cov[j]
        for k in range(0, EIGENVECTOR, 4):
            _four_dots(row, solution, k, m, sums, k)
        pull, tension = cross[j] - sums[0] + row[j] * solution[0][j], 0.0
        for k in range(1, EIGENVECTOR):
            sums[k] = row[j] * solution[k][j] - sums[k]
            tension += sums[k] * sums[k]
        # The best sqrt(d) is the smaller root of a quadratic.
        whole = row[j] - margin * space.even[j]
        middle, product = price * whole + tension + pull * pull, 4.0 * price * pull * pull * whole
        d = product * whole / (middle + max(middle * middle - product, 0.0) ** 0.5) ** 2
        d = space.diagonal[j] = min(max(d, _LEAST_DIAGONAL * space.even[j]), 0.999 * whole)
        solution[0][j], membership = relaxed_slope(pull, whole, d, price)
        members += membership
        for k in range(1, EIGENVECTOR):
            solution[k][j] += _OVERRELAXATION * (sums[k] / (whole - d) - solution[k][j])
    return members


def _is_definite(cov: Matrix, m: int, space: Relaxation) -> bool:
    """Whether cov - diag(d) has a Cholesky factor."""
    factor, sums = space.factor, space.sums
    for j in range(m):
        for r in range(j, m, 4):
            _four_dots(factor[j], factor, r, j, sums, r)
        pivot = cov[j][j] - space.diagonal[j] - sums[j]
        if not pivot > 0.0:
            return False
        scale = 1.0 / pivot**0.5
        for r in range(j + 1, m):
            factor[r][j] = (cov[j][r] - sums[r]) * scale
    return True


def _four_dots(vector: Vector, matrix: Matrix, row: int, length: int, out: Vector, at: int) -> None:
    """The products of a vector with four rows from `row` on, which is faster than one by one."""
    first, second, third, fourth = matrix[row], matrix[row + 1], matrix[row + 2], matrix[row + 3]
    a = b = c = d = 0.0
    for i in range(padded(length)):
        a += vector[i] * first[i]
        b += vector[i] * second[i]
        c += vector[i] * third[i]
        d += vector[i] * fourth[i]
    out[at], out[at + 1], out[at + 2], out[at + 3] = a, b, c, d
