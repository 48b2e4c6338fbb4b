"""The inner loop of the search: plain Python on nested lists, or compiled by numba on arrays.

Each level of the stack is a node: some variables are in for good, and m are undecided ("free").
For those m it stores the regression from both ends, each updated by one O(m^2) pivot:

    cov, cross   from below: what is left of them, and of the response, after the fixed variables
    inv, coef    from above: the inverse of `cov`, and the slopes of the model that has them all

From below we get the SSE of adding one or two; from above, bounds on leaving any out. The search
branches on one variable at a time. "In" goes a level down the stack; "out" then reuses the level.
"""

from math import inf

from procreg.engine.subsets.branching import eliminate, settle, take
from procreg.engine.subsets.lanes import fill_padding, padded
from procreg.engine.subsets.proposals import enumerate_last_two, precedes
from procreg.engine.subsets.relaxation import most_contested, relax
from procreg.engine.subsets.shares import sum_shares
from procreg.engine.subsets.state import (
    DOUBT,
    LEVEL,
    NODES,
    PROPOSED,
    RETURNING,
    WORK,
    Relaxation,
    Scratch,
    SizeBounds,
    Stack,
    Vector,
    WalkSetting,
)

_NARROWEST_RELAXED = 14  # free variables; with fewer, the quick bounds finish sooner
# Where the strong bound mostly does well, a poor one has only failed to converge, and the next
# node goes on from it. Each success takes 1 off the doubt.
_DOUBT_OF_FAILURE, _DISTRUST = 4, 20


def descend(
    stack: Stack,
    bounds: SizeBounds,
    setting: WalkSetting,
    scratch: Scratch,
    space: Relaxation,
    budget: int,
) -> None:
    """Go on until the subtree is done (level -1), or the budget, the stack or the room runs out."""
    tally = scratch.tally
    d, returning, limit = tally[LEVEL], tally[RETURNING] != 0, tally[WORK] + budget
    while d >= 0 and tally[WORK] < limit and d + 1 < len(stack.free):
        m, relaxed = stack.free[d], False
        if tally[PROPOSED] + m > len(scratch.proposed_sse):
            break
        tally[NODES] += 1
        tally[WORK] += m * m + 100
        if m > 0 and stack.reach[d] > 0 and stack.needed[d] == 0:
            _bound(stack, bounds, setting, scratch, d, returning)
            work_beside = tally[WORK] - stack.began[d] if returning else 0
            may_relax = m <= setting.widest_relaxed and tally[WORK] > setting.patience
            relaxed = may_relax and _is_worth_relaxing(
                stack, bounds, setting, tally, d, work_beside
            )
        if relaxed:
            tally[WORK] += _cost_of_relaxing(m)
            floor = relax(stack, bounds, setting, scratch, space, d)
            _update_doubt(tally, stack.promising[d])
            if stack.reach[d] > 0 and floor > -inf:
                settle(stack, bounds.high, setting.size + d, scratch, d, floor)
        if stack.free[d] == 0 or stack.reach[d] == 0:
            d, returning = d - 1, True
        elif stack.reach[d] <= 2:
            enumerate_last_two(stack, bounds, setting, scratch, d)
            if stack.free[d] > 0:
                returning = False
                break
            d, returning = d - 1, True
        else:
            if stack.needed[d] > 0 or not setting.invertible:
                j = stack.free[d] - 1
            elif relaxed:
                j = most_contested(stack, space, d)
            else:
                j = _weightiest(stack, setting, scratch.cost, d)
            stack.began[d] = tally[WORK]
            returning = not take(stack, bounds, setting, scratch, d, j)
            if not returning:
                d += 1
    tally[LEVEL], tally[RETURNING] = d, returning


def _bound(
    stack: Stack,
    bounds: SizeBounds,
    setting: WalkSetting,
    scratch: Scratch,
    d: int,
    returning: bool,
) -> None:
    """Lower the node's reach by the quick bounds, and set the cost of leaving out each variable.

    If `returning`, the variable just past the free ones is first taken out of `inv` and `coef`.
    """
    m, cost = stack.free[d], scratch.cost
    reach = min(stack.reach[d], m)
    if not setting.invertible:
        for r in range(m + 1):
            scratch.rising[r] = 0.0
        stack.reach[d] = _reach_by_sums(stack, bounds, setting, scratch, d, reach)
        return

    inv, coef = stack.inv[stack.slot[d]], stack.coef[d]
    pivot = inv[m] if returning else coef
    scale = 1.0 / pivot[m] if returning else 0.0
    shift = coef[m] * scale if returning else 0.0
    if returning:
        stack.floor[d] += shift * coef[m]
    for r in range(m):
        coef[r] -= shift * pivot[r]
        cost[r] = coef[r] * coef[r] / (inv[r][r] - scale * pivot[r] * pivot[r])
    fill_padding(cost, m, 0.0)
    reach = _lower_reach(cost, m, bounds.high, setting.size + d, stack.floor[d], reach)
    if reach == 0:
        stack.reach[d] = 0
        return
    if returning:
        eliminate(inv, m)
    sum_shares(inv, coef, m, scratch)
    stack.reach[d] = _reach_by_sums(stack, bounds, setting, scratch, d, reach)


def _cost_of_relaxing(m: int) -> int:
    """In the tally's units of work, of which a plain node takes m^2 + 100."""
    return m * m * (12 + m // 16) + 200 * m


def _is_worth_relaxing(
    stack: Stack, bounds: SizeBounds, setting: WalkSetting, tally: Vector, d: int, work_beside: int
) -> bool:
    """An "out" branch is likely to be large if the "in" branch beside it took much work."""
    m, reach = stack.free[d], stack.reach[d]
    if reach <= 2 or m < _NARROWEST_RELAXED or bounds.high[setting.size + d + reach] == inf:
        return False
    if not stack.sse[d] > stack.floor[d]:
        return False
    if not stack.promising[d] and tally[DOUBT] >= _DISTRUST:
        return work_beside > 12 * _cost_of_relaxing(m)
    return (setting.eager and reach > 4) or work_beside > 2 * _cost_of_relaxing(m)


def _update_doubt(tally: Vector, is_promising: bool) -> None:
    if is_promising:
        tally[DOUBT] = max(tally[DOUBT] - 1, 0)
    else:
        tally[DOUBT] = min(tally[DOUBT] + _DOUBT_OF_FAILURE, 2 * _DISTRUST)


def _weightiest(stack: Stack, setting: WalkSetting, cost: Vector, d: int) -> int:
    """The variable that matters most, both when it is left out and when it is added alone.

    The second counts for variables that stand in for each other, such as powers. It is capped
    because a common factor makes every variable look good alone. Among equals the earliest goes
    first, so that ties are met in their order.
    """
    m, cov, cross, ids = stack.free[d], stack.cov[stack.slot[d]], stack.cross[d], stack.ids[d]
    cap = 3.0 * (stack.sse[d] - stack.floor[d]) / m
    j, most = 0, -1.0
    for r in range(m):
        merit = cost[r] + min(cross[r] * cross[r] / cov[r][r], cap) - setting.slack * ids[r]
        if merit > most:
            j, most = r, merit
    return j


def _lower_reach(cost: Vector, m: int, high: Vector, size: int, floor: float, reach: int) -> int:
    """Give up the largest size while too few variables are cheap enough to be left out of it."""
    while reach > 0:
        spare, cheap = high[size + reach] - floor, m
        for r in range(padded(m) if spare >= 0 else 0):
            cheap -= cost[r] > spare
        if spare >= 0 and cheap >= m - reach:
            break
        reach -= 1
    return reach


def _reach_by_sums(
    stack: Stack, bounds: SizeBounds, setting: WalkSetting, scratch: Scratch, d: int, reach: int
) -> int:
    for t in range(reach, 0, -1):
        size, least = setting.size + d + t, stack.floor[d] + scratch.rising[stack.free[d] - t]
        if least <= bounds.high[size] and (
            least < bounds.low[size] or precedes(stack, scratch, d, t, bounds.last[size])
        ):
            return t
    return 0
