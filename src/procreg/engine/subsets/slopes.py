"""The strong bound for a given diagonal d: its slopes b, and each variable's gain."""

from procreg.engine.subsets.lanes import dot, subtract
from procreg.engine.subsets.shares import set_running_sums
from procreg.engine.subsets.state import (
    DIAGONAL,
    Matrix,
    Relaxation,
    Scratch,
    SizeBounds,
    Stack,
    Vector,
    WalkSetting,
)

_DESCENTS = 7
# Aiming the relaxed subset below the reach rules out several sizes at once.
_AIM = 0.85
_SLACKS = 8.0  # the rounding of the factorization and of the sums


def relaxed_floor(
    stack: Stack,
    bounds: SizeBounds,
    setting: WalkSetting,
    scratch: Scratch,
    space: Relaxation,
    level: int,
) -> float:
    """The bound with every gain taken. Leaving out q variables adds `scratch.rising[q]` to it."""
    m, cov, cross = stack.free[level], stack.cov[stack.slot[level]], stack.cross[level]
    slopes, price = space.solution[0], stack.price[level]
    for j in range(m):
        space.residual[j] = cross[j] - dot(cov[j], slopes, m)
    for _ in range(_DESCENTS):
        members = _improve_slopes(cov, m, space, price)
        price = next_price(bounds, setting.size + level, stack.reach[level], members, price)
    return stack.sse[level] - _most_explained(cross, m, scratch, space) - _SLACKS * setting.slack


def relaxed_slope(pull: float, whole: float, d: float, price: float) -> tuple[float, float]:
    """One variable's best slope, and how far it is in, from 0 to 1."""
    threshold = (price * d) ** 0.5
    if abs(pull) <= threshold:
        return 0.0, 0.0
    if abs(pull) * d >= threshold * whole:
        return pull / whole, 1.0
    slope = (abs(pull) - threshold) / (whole - d)
    return (slope if pull > 0.0 else -slope), slope * d / threshold


def next_price(bounds: SizeBounds, size: int, reach: int, members: float, price: float) -> float:
    """What the ranking charges for a variable, or more if that is needed to stay within reach."""
    scale, offset, at = bounds.scale, bounds.offset, size + min(int(members) + 1, reach)
    score = bounds.high[size + reach] * scale[size + reach] + offset[size + reach]
    charge = (score - offset[at - 1]) / scale[at - 1] - (score - offset[at]) / scale[at]
    return max(charge, price * min(max(members / (_AIM * reach), 0.5), 2.0))


def _improve_slopes(cov: Matrix, m: int, space: Relaxation, price: float) -> float:
    """A sweep of coordinate descent with d held. Return the size of the relaxed subset."""
    slopes, residual, members = space.solution[0], space.residual, 0.0
    diagonal = space.solution[DIAGONAL]
    for j in range(m):
        row, d = cov[j], diagonal[j]
        slope, membership = relaxed_slope(residual[j] + row[j] * slopes[j], row[j], d, price)
        members += membership
        step, slopes[j] = slope - slopes[j], slope
        if step != 0.0:
            subtract(residual, step, row, m)
    return members


def _most_explained(cross: Vector, m: int, scratch: Scratch, space: Relaxation) -> float:
    """Set the gains and their running sums. Return b'R b plus every gain, rounded up."""
    slopes, diagonal, total = space.solution[0], space.solution[DIAGONAL], 0.0
    for j in range(m):
        pull = space.residual[j] + diagonal[j] * slopes[j]
        scratch.gain[j] = pull * pull / diagonal[j]
        total += scratch.gain[j] + slopes[j] * (cross[j] - pull + 1e-15 * m * slopes[j])
    set_running_sums(scratch.gain, m, scratch.rising)
    return total
