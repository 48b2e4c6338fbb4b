"""Changes to the stack: a free variable is taken in, or left out."""

from math import inf

from procreg.engine.subsets.lanes import copy, padded, set_difference, subtract
from procreg.engine.subsets.proposals import propose
from procreg.engine.subsets.state import Matrix, Scratch, SizeBounds, Stack, Vector, WalkSetting


def take(
    stack: Stack, bounds: SizeBounds, setting: WalkSetting, scratch: Scratch, d: int, j: int
) -> bool:
    """Remove variable j from level d, and fix it in level d + 1 unless it is redundant."""
    m = stack.free[d] - 1
    _exchange(stack, d, j, m)
    stack.free[d] = m
    cov, cross = stack.cov[stack.slot[d]], stack.cross[d]
    pivot = cov[m]
    if pivot[m] < 0.5 * setting.singular:
        return False
    e, scale = d + 1, 1.0 / pivot[m]
    slope = cross[m] * scale
    stack.free[e], stack.reach[e], stack.floor[e] = m, stack.reach[d] - 1, stack.floor[d]
    stack.sse[e] = stack.sse[d] - slope * cross[m]
    stack.part[e] = stack.part[d] * _part_of_in(stack, bounds, setting, d)
    stack.guide[e], stack.price[e] = stack.guide[d], stack.price[d]
    stack.promising[e], stack.margin[e] = stack.promising[d], stack.margin[d]
    stack.needed[e], stack.gap[e] = max(stack.needed[d] - 1, 0), stack.gap[d]
    if stack.needed[d] > 0:  # there is no "out" branch
        stack.reach[d], stack.part[e] = 0, stack.part[d]
    stack.part[d] -= stack.part[e]
    if stack.sse[e] <= bounds.high[setting.size + e]:
        propose(stack, bounds, setting, scratch, d, m, m, stack.sse[e], pivot[m])
    copy(stack.ids[e], stack.ids[d], m)
    copy(stack.coef[e], stack.coef[d], m)
    set_difference(stack.cross[e], cross, slope, pivot, m)
    if stack.needed[d] > 0:
        stack.slot[e] = stack.slot[d]
        eliminate(cov, m)
    else:
        stack.slot[e] = stack.slot[d] + 1
        _fill_slot(stack, setting, stack.slot[e], m)
    return True


def _fill_slot(stack: Stack, setting: WalkSetting, slot: int, m: int) -> None:
    """Give a slot the matrices of the one before it, with variable m fixed."""
    cov = stack.cov[slot - 1]
    pivot, scale = cov[m], 1.0 / cov[m][m]
    for r in range(m):
        set_difference(stack.cov[slot][r], cov[r], pivot[r] * scale, pivot, m)
    if setting.invertible:
        for r in range(m):
            copy(stack.inv[slot][r], stack.inv[slot - 1][r], m)


def _part_of_in(stack: Stack, bounds: SizeBounds, setting: WalkSetting, d: int) -> float:
    """A guess at how a node's work divides between its branches, for reports of progress."""
    m, reach = stack.free[d], stack.reach[d]
    if not setting.invertible:
        return min(reach / (m + 1), 0.5)
    floor = stack.floor[d] + stack.coef[d][m] ** 2 / stack.inv[stack.slot[d]][m][m]
    return 0.5 if floor <= bounds.high[setting.size + d + (reach + 1) // 2] else 0.98


def settle(stack: Stack, high: Vector, size: int, scratch: Scratch, d: int, floor: float) -> None:
    """Drop the variables whose gain is too low, and put last those that must be taken.

    A subset's SSE is at least `floor` plus the gains of those that it leaves out.
    """
    gain = scratch.gain
    useless, needed = _decisive_gains(
        high, size, stack.reach[d], stack.free[d], floor, scratch.rising
    )
    inv, coef = stack.inv[stack.slot[d]], stack.coef[d]
    for j in range(stack.free[d] - 1, -1, -1):
        if gain[j] < useless:
            m = stack.free[d] - 1
            _exchange(stack, d, j, m)
            stack.free[d], gain[j] = m, gain[m]
            shift = coef[m] / inv[m][m]
            stack.floor[d] += shift * coef[m]
            subtract(coef, shift, inv[m], m)
            eliminate(inv, m)
    for j in range(stack.free[d] - 1, -1, -1):
        if gain[j] > needed:
            stack.needed[d] += 1
            _exchange(stack, d, j, stack.free[d] - stack.needed[d])
    stack.reach[d] = min(stack.reach[d], stack.free[d])


def _decisive_gains(
    high: Vector, size: int, reach: int, m: int, floor: float, rising: Vector
) -> tuple[float, float]:
    """The gain below which a variable is in no winner, and that above which it is in all.

    The bound for t variables takes the t largest gains. Any exchange uses up some of its gap.
    """
    useless, needed = inf, -inf
    for t in range(1, reach + 1):
        left_out = m - t
        gap = high[size + t] - floor - rising[left_out]
        if gap >= 0.0:
            useless = min(useless, rising[left_out + 1] - rising[left_out] - gap)
            if left_out > 0:
                needed = max(needed, rising[left_out] - rising[left_out - 1] + gap)
    return useless, needed


def eliminate(matrix: Matrix, m: int) -> None:
    """Pivot on variable m, which fixes it in `cov`, or leaves it out of `inv`."""
    pivot = matrix[m]
    scale = 1.0 / pivot[m]
    for r in range(m):
        subtract(matrix[r], pivot[r] * scale, pivot, m)


def _exchange(stack: Stack, d: int, j: int, k: int) -> None:
    """Exchange the places of two free variables."""
    if j != k:
        cross, coef, ids = stack.cross[d], stack.coef[d], stack.ids[d]
        _swap(stack.cov[stack.slot[d]], stack.free[d], j, k)
        _swap(stack.inv[stack.slot[d]], stack.free[d], j, k)
        cross[j], cross[k] = cross[k], cross[j]
        coef[j], coef[k] = coef[k], coef[j]
        ids[j], ids[k] = ids[k], ids[j]


def _swap(matrix: Matrix, m: int, j: int, k: int) -> None:
    one, other = matrix[j], matrix[k]
    for c in range(padded(m)):
        one[c], other[c] = other[c], one[c]
    for r in range(m):
        row = matrix[r]
        row[j], row[k] = row[k], row[j]
