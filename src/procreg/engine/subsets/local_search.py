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
    """Move from the flagged subset until no change of one or two variables improves it.

    `swept` comes as the cross products, in padded rows. `scores` is left with the score after
    moving the row's variable and then the column's; on the diagonal, that one only.
    """
    count, size = len(is_in), 0
    for j in range(count):
        is_wanted, is_in[j] = is_in[j], False
        if is_wanted and swept[j, j] > rules.least_pivot:
            size += _sweep(swept, is_in, j)
    for _ in range(3 * count):
        to_beat = _score(swept[count, count], size, rules) * (1 - 1e-9)
        if size < rules.start:
            to_beat = inf
        first = second = _best_single(swept, is_in, size, rules, scores)
        if not scores[first, second] < to_beat:
            first, second = _best_pair(swept, is_in, size, rules, scores)
        if not scores[first, second] < to_beat:
            break
        size += _sweep(swept, is_in, first)
        if second != first:
            size += _sweep(swept, is_in, second)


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


def _best_single(swept: Matrix, is_in: Vector, size: int, rules: MoveRules, scores: Matrix) -> int:
    cross, best = swept[-1], 0
    for j in range(len(is_in)):
        scores[j, j] = inf
        if size > rules.start if is_in[j] else swept[j, j] > rules.least_pivot:
            sse = cross[len(is_in)] - cross[j] * cross[j] / swept[j, j]
            scores[j, j] = _score(sse, size + _step(is_in, j), rules)
        if scores[j, j] < scores[best, best]:
            best = j
    return best


def _best_pair(
    swept: Matrix, is_in: Vector, size: int, rules: MoveRules, scores: Matrix
) -> tuple[int, int]:
    """Score each pair once. In an exchange, the variable that leaves moves first."""
    cross, first, second, lowest = swept[-1], 0, 0, inf
    for r in range(len(is_in)):
        row, scale = swept[r], 1.0 / swept[r, r]
        slope, may_move = cross[r] * scale, is_in[r] or row[r] > rules.least_pivot
        after_first = cross[len(is_in)] - slope * cross[r]
        for c in range(len(is_in)):
            if c == r:
                continue
            scores[r, c] = inf
            if may_move and (c > r if is_in[r] == is_in[c] else is_in[r]):
                pivot = swept[c, c] - scale * row[c] * row[c]
                new_size = size + _step(is_in, r) + _step(is_in, c)
                if new_size >= rules.start and (is_in[c] or pivot > rules.least_pivot):
                    sse = after_first - (cross[c] - slope * row[c]) ** 2 / pivot
                    scores[r, c] = _score(sse, new_size, rules)
                    if scores[r, c] < lowest:
                        first, second, lowest = r, c, scores[r, c]
    return first, second


def _step(is_in: Vector, j: int) -> int:
    return -1 if is_in[j] else 1


def _score(sse: float, size: int, rules: MoveRules) -> float:
    return sse * rules.scale[size] + rules.offset[size] if size < len(rules.scale) else inf
