"""The strong bound for a given diagonal d: its slopes b, and each variable's gain."""

from procreg.engine.subsets.shares import set_running_sums
from procreg.engine.subsets.state import (
    DIAGONAL,
    Matrix,
    Relaxation,
    SizeBounds,
    Stack,
    Vector,
    WalkSetting,
)

_DESCENTS = 7
# Aiming the relaxed subset below the reach rules out several sizes at once.
_AIM = 0.8
_SLACKS = 8.0  # the rounding of the factorization and of the sums


def relaxed_floor(
    stack: Stack, bounds: SizeBounds, setting: WalkSetting, space: Relaxation, level: int
) -> float:
    """The bound with every gain taken. Leaving out q variables adds `space.rising[q]` to it."""
    m, cov, cross = stack.free[level], stack.cov[stack.slot[level]], stack.cross[level]
    slopes, diagonal, price = space.solution[0], space.solution[DIAGONAL], stack.price[level]
    for j in range(m):
        space.pull[j] = cross[j] - dot(cov[j], slopes, m) + diagonal[j] * slopes[j]
    for _ in range(_DESCENTS):
        members = _improve_slopes(cov, m, space, price)
        price = next_price(bounds, setting.size + level, stack.reach[level], members, price)
    return stack.sse[level] - _most_explained(cross, m, space) - _SLACKS * setting.slack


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
    slopes, pull, members = space.solution[0], space.pull, 0.0
    diagonal = space.solution[DIAGONAL]
    for j in range(m):
        row, d = cov[j], diagonal[j]
        slope, membership = relaxed_slope(pull[j] + (row[j] - d) * slopes[j], row[j], d, price)
        members += membership
        step, slopes[j] = slope - slopes[j], slope
        if step != 0.0:
            for c in range(m):
                pull[c] -= step * row[c]
            pull[j] += step * d
    return members


def _most_explained(cross: Vector, m: int, space: Relaxation) -> float:
    """Set the gains and their running sums. Return b'R b plus every gain, rounded up."""
    slopes, pull, total = space.solution[0], space.pull, 0.0
    for j in range(m):
        space.gain[j] = pull[j] * pull[j] / space.solution[DIAGONAL][j]
        total += space.gain[j] + slopes[j] * (cross[j] - pull[j] + 1e-15 * m * slopes[j])
    set_running_sums(space.gain, m, space.rising)
    return total


def dot(one: Vector, other: Vector, length: int) -> float:
    total = 0.0
    for c in range(length):
        total += one[c] * other[c]
    return total
