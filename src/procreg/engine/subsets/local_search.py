"""A local search by sweeps, for numba to compile. `swept` has the response last."""

from math import inf
from typing import NamedTuple

from procreg.engine.subsets.lanes import subtract
from procreg.engine.subsets.state import Matrix, Vector


class MoveRules(NamedTuple):
    """The ranking's score for each size, the smallest size, and the least pivot that may enter."""

    scale: Vector
    offset: Vector
    start: int
    least_pivot: float


def climb(swept: Matrix, is_in: Vector, rules: MoveRules, scores: Matrix) -> None:
    """From no variable, move until no change of one or two variables improves the flagged subset.

    `swept` comes as the cross products, in padded rows. Below its diagonal, `scores` is left with
    the score after moving the row's variable and the column's; in the last row, the column's alone.
    """
    count, size, reached = len(is_in), 0, inf
    for _ in range(3 * count):
        first, second = count, _best_second(swept, is_in, size, rules, count, scores[count])
        if not scores[first, second] < reached:
            for r in range(1, count):
                if is_in[r] or swept[r, r] > rules.least_pivot:
                    c = _best_second(swept, is_in, size, rules, r, scores[r])
                    if scores[r, c] < scores[first, second]:
                        first, second = r, c
        if not scores[first, second] < reached:
            break
        for j in (first, second):
            if j < count:
                size += _sweep(swept, is_in, j)
        if size >= rules.start:
            reached = scores[first, second] * (1 - 1e-9)


def _sweep(swept: Matrix, is_in: Vector, j: int) -> int:
    """Take variable j in, or out if it is in. Return the change of size."""
    pivots, scale, step = swept[j], 1.0 / swept[j, j], _step(is_in, j)
    for r in range(len(swept)):
        if r != j:
            subtract(swept[r], pivots[r] * scale, pivots, len(swept))
    for r in range(len(swept)):
        swept[r, j] = pivots[r] = step * pivots[r] * scale
    pivots[j], is_in[j] = -scale, not is_in[j]
    return step


def _best_second(
    swept: Matrix, is_in: Vector, size: int, rules: MoveRules, first: int, scores: Vector
) -> int:
    """Score the move of each variable before `first`, once that has moved, if it is a candidate."""
    count, scale, best = len(is_in), 0.0, 0
    if first < count:
        scale, size = 1.0 / swept[first, first], size + _step(is_in, first)
    cross, row = swept[count], swept[first]
    slope = cross[first] * scale
    sse = cross[count] - slope * cross[first]
    for c in range(first):
        pivot, left = swept[c, c] - scale * row[c] * row[c], cross[c] - slope * row[c]
        scores[c], new_size = inf, size + _step(is_in, c)
        may_move = new_size >= rules.start if is_in[c] else pivot > rules.least_pivot
        if may_move and new_size < len(rules.scale):
            scores[c] = (sse - left * left / pivot) * rules.scale[new_size] + rules.offset[new_size]
        if scores[c] < scores[best]:
            best = c
    return best


def _step(is_in: Vector, j: int) -> int:
    return 1 - 2 * is_in[j]
