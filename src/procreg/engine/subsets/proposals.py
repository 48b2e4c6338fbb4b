"""The kernel's dealings with whole subsets: it proposes them, and tightens its bounds by them."""

from procreg.engine.subsets.lanes import padded
from procreg.engine.subsets.state import (
    FIXED,
    FREE,
    PROPOSED,
    Scratch,
    SizeBounds,
    Stack,
    Vector,
    WalkSetting,
)


def enumerate_last_two(
    stack: Stack, bounds: SizeBounds, setting: WalkSetting, scratch: Scratch, d: int
) -> None:
    """Try each free variable and, with a reach of 2, each pair, while proposals have room."""
    cov, cross, spread = stack.cov[stack.slot[d]], stack.cross[d], scratch.cost
    size, tiny = setting.size + d, 0.5 * setting.singular
    for r in range(stack.free[d]):
        spread[r] = cov[r][r]
    while stack.free[d] > 0 and scratch.tally[PROPOSED] + stack.free[d] <= len(
        scratch.proposed_sse
    ):
        stack.free[d] -= 1
        r = stack.free[d]
        if spread[r] < tiny:
            continue
        row, scale = cov[r], 1.0 / spread[r]
        slope = cross[r] * scale
        one = stack.sse[d] - slope * cross[r]
        if one <= bounds.high[size + 1]:
            propose(stack, bounds, setting, scratch, d, r, r, one, spread[r])
        if stack.reach[d] < 2:
            continue
        lack, hits = max(one - bounds.high[size + 2], -1.0), 0
        for c in range(padded(r)):
            left = cross[c] - slope * row[c]
            hits += (c < r) & (left * left >= lack * (spread[c] - scale * row[c] * row[c]))
        for c in range(r if hits else 0):
            pivot = spread[c] - scale * row[c] * row[c]
            if pivot >= tiny:
                two = one - (cross[c] - slope * row[c]) ** 2 / pivot
                if two <= bounds.high[size + 2]:
                    propose(stack, bounds, setting, scratch, d, r, c, two, min(pivot, spread[r]))


def propose(
    stack: Stack,
    bounds: SizeBounds,
    setting: WalkSetting,
    scratch: Scratch,
    d: int,
    r: int,
    c: int,
    sse: float,
    pivot: float,
) -> None:
    """Note the fixed variables of level d with free variables r and c, which may be the same."""
    at = scratch.tally[PROPOSED]
    scratch.tally[PROPOSED] = at + 1
    flags = scratch.proposed[at]
    _mark_fixed(stack, scratch, d, flags)
    flags[stack.ids[d][r]] = flags[stack.ids[d][c]] = FIXED
    scratch.proposed_sse[at] = sse
    for level in range(d):
        m = stack.free[level]
        pivot = min(pivot, stack.cov[stack.slot[level]][m][m])
    if pivot >= 2.0 * setting.singular:  # surely of full rank, so it will hold a place
        _tighten(bounds, setting, setting.size + d + 1 + (r != c), sse)


def _tighten(bounds: SizeBounds, setting: WalkSetting, size: int, sse: float) -> None:
    pool = bounds.pool[size]
    scores = bounds.scores[pool]
    score = max(sse + setting.slack, setting.zero) * bounds.scale[size] + bounds.offset[size]
    if len(scores) == 0 or score >= scores[0]:
        return
    at, child = 0, 1
    while child < len(scores):
        if child + 1 < len(scores) and scores[child + 1] > scores[child]:
            child += 1
        if scores[child] <= score:
            break
        scores[at], at, child = scores[child], child, 2 * child + 1
    scores[at] = score
    worst = scores[0] * (1.0 + 2.0**-31)  # whatever ties with it is still wanted
    for s in range(len(bounds.pool)):
        if bounds.pool[s] == pool:
            high = (worst - bounds.offset[s]) / bounds.scale[s] + setting.slack
            bounds.high[s] = min(bounds.high[s], high)


def precedes(stack: Stack, scratch: Scratch, d: int, t: int, last: Vector) -> bool:
    """Whether the node's earliest subset with t more variables would win a tie against `last`."""
    marks = scratch.marks
    _mark_fixed(stack, scratch, d, marks)
    for r in range(stack.free[d]):
        marks[stack.ids[d][r]] = FREE
    for v in range(len(marks)):
        mine = marks[v] == FIXED
        if marks[v] == FREE and t > 0:
            mine, t = True, t - 1
        if mine != last[v]:
            return mine
    return False


def _mark_fixed(stack: Stack, scratch: Scratch, d: int, flags: Vector) -> None:
    for v in range(len(flags)):
        flags[v] = scratch.root[v]
    for level in range(d):
        flags[stack.ids[level][stack.free[level]]] = FIXED
