"""The strong bound: dearer than `shares`, and far tighter where many variables are left out.

Split the free variables' cross products as cov = R + diag(d), with R positive semidefinite. Since
x'R x lies above its tangent at any slopes b, every subset S of the free variables has

    SSE(S) >= sse - b'R b - (the sum over S of gain[j]),    gain[j] = (cross - R b)[j]^2 / d[j].

That holds whatever b and d are, so a poor choice costs time and never a winner. `slopes` chooses b,
and `diagonal` d. A d stays valid when a variable is left out or fixed, so each node tries the one
that it inherits before it pays for a better.
"""

from math import inf

from procreg.engine.subsets.diagonal import fit_diagonal
from procreg.engine.subsets.lanes import fill_padding
from procreg.engine.subsets.slopes import relaxed_floor
from procreg.engine.subsets.state import (
    DIAGONAL,
    EIGENVECTOR,
    Relaxation,
    Scratch,
    SizeBounds,
    Stack,
    Vector,
    WalkSetting,
)

_WEIGHT_OF_SLOPE = 0.45  # in the choice of a branch, beside 1 for each column of V
_PROMISING_GAP = 0.8  # as a share of the gap that the quick bound leaves


def relax(
    stack: Stack,
    bounds: SizeBounds,
    setting: WalkSetting,
    scratch: Scratch,
    space: Relaxation,
    level: int,
) -> float:
    """Lower the node's reach, and replace the quick bound's gains.

    Return the bound with every gain taken, or -inf if there is none.
    """
    m, size, reach = stack.free[level], setting.size + level, stack.reach[level]
    high, rising = bounds.high, scratch.rising
    quick_gap = _widest_gap(high, size, reach, m, stack.floor[level], rising)
    _recall(stack, space, level)
    floor, gap = -inf, inf
    if space.solution[DIAGONAL][0] > 0.0:
        floor = relaxed_floor(stack, bounds, setting, scratch, space, level)
        gap = _widest_gap(high, size, reach, m, floor, rising)
    if gap >= 0.0 and fit_diagonal(stack, bounds, setting, space, level):
        floor = relaxed_floor(stack, bounds, setting, scratch, space, level)
        gap = _widest_gap(high, size, reach, m, floor, rising)
    _remember(stack, space, level)
    if not abs(floor) < inf:
        stack.promising[level] = False
        return -inf
    stack.promising[level] = gap < _PROMISING_GAP * quick_gap
    stack.gap[level] = min(gap, quick_gap) / stack.price[level]
    while reach > 0 and floor + rising[m - reach] > high[size + reach]:
        reach -= 1
    stack.reach[level] = reach
    return floor


def most_contested(stack: Stack, space: Relaxation, level: int) -> int:
    """The variable to branch on after `relax`: the one that weighs most in its solution, by R."""
    cov, ids, saved = stack.cov[stack.slot[level]], stack.ids[level], space.saved[level + 1]
    chosen, most = 0, -1.0
    for j in range(stack.free[level]):
        weight = _WEIGHT_OF_SLOPE * saved[0][ids[j]] ** 2
        for k in range(1, EIGENVECTOR):
            weight += saved[k][ids[j]] ** 2
        weight *= cov[j][j] - saved[DIAGONAL][ids[j]]
        if weight > most:
            chosen, most = j, weight
    return chosen


def _recall(stack: Stack, space: Relaxation, level: int) -> None:
    """Start from the nearest solution on the path."""
    ids, saved = stack.ids[level], space.saved[stack.guide[level]]
    for k in range(len(saved)):
        row = space.solution[k]
        for j in range(stack.free[level]):
            row[j] = saved[k][ids[j]]
        fill_padding(row, stack.free[level], 0.0)


def _remember(stack: Stack, space: Relaxation, level: int) -> None:
    ids, saved = stack.ids[level], space.saved[level + 1]
    stack.guide[level] = level + 1
    for k in range(len(saved)):
        for j in range(stack.free[level]):
            saved[k][ids[j]] = space.solution[k][j]


def _widest_gap(high: Vector, size: int, reach: int, m: int, floor: float, rising: Vector) -> float:
    """How far a bound is from ruling out the node."""
    gap = -inf
    for t in range(1, reach + 1):
        gap = max(gap, high[size + t] - floor - rising[m - t])
    return gap
