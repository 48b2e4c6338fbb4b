"""Least angle regression and the LASSO (Efron, Hastie, Johnstone and Tibshirani, 2004)."""

import math
from collections.abc import Callable

import numpy as np

from procreg.engine.arrays import Flags, Floats, Ints
from procreg.record import record

_TINY = 1e-200
_END = 1 - 1e-9  # a knot this near to least squares is rounding
_TWINS = 1 - 1e-12
_FEW_STEPS = 6


@record
class Knots:
    """Step k starts when column `moved[k]` enters or leaves, and ends at `slopes[k]`."""

    moved: list[int]  # -1 at step 0
    slopes: Floats
    penalty: Floats  # the greatest absolute product of a column with the residuals
    complete: bool  # the path reached least squares


@record
class Products:
    """The crossproducts of some columns, whose `rows` are asked for `batch` at a time."""

    rows: Callable[[Ints], Floats]
    diagonal: Floats
    response: Floats  # each column's product with it
    batch: int


def least_angle(
    gram: Products, lasso: bool, most_steps: int, most_rank: int, singular: float
) -> Knots:
    """The path, which reads the crossproducts of only the columns that come near to entering.

    Three things end a segment: a column's product reaches the penalty from below or from above,
    or a slope reaches zero. One vector holds the room left before each, and another the rate at
    which it is used up, so a step is one product of a matrix and a vector.
    """
    products = gram.response
    m = len(products)
    level = float(np.abs(products).max(initial=0.0))
    if not level > 0:
        return Knots([-1], np.zeros((1, m)), np.zeros(1), True)
    room = np.concatenate([level - products, level + products, np.zeros(m)])
    rate = np.concatenate([np.ones(2 * m), np.zeros(m)])
    start: dict[int, Floats] = {}  # a column's row of the factor, were it the first to enter
    least = (singular * gram.diagonal).tolist()
    # Room is never taken as less than `floor`, which is infinite for what cannot happen.
    never = np.full(m, _TINY)
    floor = np.concatenate([never, never, np.full(m, np.inf)])
    factor = np.empty((min(m, most_rank, most_steps) + 1, 3 * m))
    signs, sizes, work, active = np.zeros(m), room[2 * m :], np.empty(3 * m), 0
    moved, slopes, penalty = [-1], [], []
    while True:
        urgency = np.divide(rate, np.maximum(room, floor, out=work), out=work)
        event = int(urgency.argmax())
        side, column = divmod(event, m)
        speed = urgency.item(event)
        complete = speed * level * _END <= 1
        if side < 2 and not complete:
            if active >= most_rank:
                floor[: 2 * m] = np.inf
                continue
            if column not in start:
                redundant = _read_nearest(gram, urgency, start, most_steps + 1 - len(moved))
                never[redundant] = floor[redundant] = floor[m + redundant] = np.inf
                continue
            row, earlier = factor[active], factor[:active]
            np.subtract(start[column], earlier[:, m + column].dot(earlier), out=row)
            pivot = row.item(m + column)
            if pivot <= least[column]:
                floor[column] = floor[m + column] = np.inf
                continue
        length = level if complete else 1 / speed
        room -= np.multiply(rate, length, out=work)
        level -= length
        if side == 2 and not complete:
            room[event] = 0.0
        slopes.append(sizes * signs)
        penalty.append(level)
        if complete or len(moved) > most_steps:
            return Knots(moved, np.array(slopes), np.array(penalty), complete)
        moved.append(column)
        if side < 2:
            signs[column] = sign = 1.0 - 2 * side
            row[2 * m + column] = -sign
            rate += np.multiply(row, sign * rate.item(event) / pivot, out=work)
            row *= 1 / math.sqrt(pivot)
            active += 1
            floor[column] = floor[m + column] = np.inf
            floor[2 * m + column] = _TINY if lasso else np.inf
        else:
            row = _without(factor[:active], event)
            rate -= row * (rate[event] / row[event])
            active -= 1
            signs[column] = rate[event] = 0.0
            floor[event] = np.inf
            floor[:m] = floor[m : 2 * m] = np.where(signs == 0, never, np.inf)


def _read_nearest(gram: Products, urgency: Floats, start: dict[int, Floats], left: int) -> Ints:
    """Add to `start` a batch of the columns that are next to enter. Returns the redundant ones.

    With few steps `left`, most of a batch would go unused.
    """
    m = len(gram.diagonal)
    columns = np.arange(m)
    if gram.batch < m - len(start):
        nearness = np.maximum(urgency[:m], urgency[m : 2 * m])
        nearness[list(start)] = -np.inf
        count = min(gram.batch, left) if left > _FEW_STEPS else 1
        columns = np.argpartition(-nearness, count)[:count]
    elif start:
        columns = np.delete(columns, list(start))
    rows = gram.rows(columns)
    spread = np.zeros((len(columns), 3 * m))
    np.negative(rows, out=spread[:, :m])
    spread[:, m : 2 * m] = rows
    start.update(zip(columns.tolist(), spread, strict=True))
    return columns[_redundant(rows, columns, np.sqrt(gram.diagonal))]


def _redundant(rows: Floats, columns: Ints, size: Floats) -> Flags:
    """Empty columns, and multiples of an earlier one: of a tie, the first must enter."""
    twins = np.abs(rows) >= np.outer(size[columns], _TWINS * size)
    twins[:, size == 0] = False
    return (twins.argmax(axis=1) < columns) | (size[columns] == 0)


def _without(factor: Floats, place: int) -> Floats:
    """Reflect the rows so that the last alone holds this column, and return that row."""
    normal = factor[:, place].copy()
    normal[-1] += math.copysign(np.linalg.norm(normal), normal[-1])
    factor -= np.outer(normal * (2 / (normal @ normal)), normal @ factor)
    factor[:-1, place] = 0.0
    return factor[-1]
