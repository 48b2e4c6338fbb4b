"""High-breakdown estimates, by Rousseeuw and Van Driessen's search from many random starts.

Each step weights the rows by the current estimate and fits them again, which never raises the
objective. All the starts take their steps together, as stacks of small matrices.
"""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np
from scipy import special

from procreg.engine.arrays import EngineError, Floats, Ints, each, squares
from procreg.engine.robust.basis import BasisColumns, RobustProblem, conditioned, ridged
from procreg.engine.robust.losses import Bisquare
from procreg.engine.robust.scales import m_scale, median, standardized
from procreg.record import record

_FIRST_ROWS = 600
_LATER_STAGES = ((3_000, 10), (30_000, 2))  # rows, and the candidates that go on from them
_MOST_STEPS = 200
_STACK_CELLS = 1 << 22

# A stack of estimates, to the objective of each and the estimates that follow them.
Improvement = Callable[[Floats], tuple[Floats, Floats]]


class SearchPlan(NamedTuple):
    starts: int = 500
    first_steps: int = 2
    finalists: int = 50
    seed: int = 0


class DegenerateScatterError(EngineError):
    """Most rows lie on a hyperplane, so that their covariance is singular."""


def _search(
    rows: int,
    subset_size: int,
    start: Callable[[Ints, Floats], Floats],
    improvement: Callable[[Ints], Improvement],
    plan: SearchPlan,
) -> Floats:
    """`start` fits some rows under a stack of weights. Many rows are met a sample at a time."""
    random = np.random.default_rng(plan.seed)

    def sample(size: int) -> Ints:
        return np.arange(rows) if size >= rows else random.choice(rows, size, replace=False)

    first = sample(max(_FIRST_ROWS, 10 * subset_size))
    improve, objectives, best = improvement(first), np.empty(0), None
    batch = max(_STACK_CELLS // max(len(first), subset_size**2), 1)
    subsets = _subsets(len(first), subset_size, plan.starts, random)
    for begin in range(0, len(subsets), batch):
        weights = np.zeros((len(subsets[begin : begin + batch]) + 1, len(first)))
        np.put_along_axis(weights[1:], subsets[begin : begin + batch], 1.0, axis=1)
        weights[0] = 1.0
        reached, estimates = _iterate(improve, start(first, weights), plan.first_steps + 1)
        objectives = np.r_[objectives, reached]
        best = estimates if best is None else np.concatenate([best, estimates])
        objectives, places = np.unique(objectives, return_index=True)
        objectives, best = objectives[: plan.finalists], best[places[: plan.finalists]]
    assert best is not None
    for size, survivors in _LATER_STAGES:
        if size < rows:
            objectives, best = _iterate(improvement(sample(size)), best, 4)
            best = best[np.argsort(objectives)[:survivors]]
    objectives, best = _iterate(improvement(np.arange(rows)), best, _MOST_STEPS)
    return best[np.argmin(objectives)]


def _subsets(rows: int, size: int, count: int, random: np.random.Generator) -> Ints:
    if comb(rows, size) <= count:
        return np.array(list(combinations(range(rows), size)), np.intp)
    return random.random((count, rows), np.float32).argpartition(size - 1, axis=1)[:, :size]


def _iterate(improve: Improvement, estimates: Floats, steps: int) -> tuple[Floats, Floats]:
    """The objectives, and the estimates a step further on. One that has settled takes no more."""
    objectives, estimates = np.full(len(estimates), np.inf), estimates.copy()
    moving = np.arange(len(estimates))
    for _ in range(steps):
        reached, estimates[moving] = improve(estimates[moving])
        falling = reached < objectives[moving] * (1 - 1e-10)
        objectives[moving] = reached
        if not len(moving := moving[falling]):
            break
    return objectives, estimates


def _least(values: Floats, share: float) -> tuple[Floats, Floats]:
    """The sum of the least `share` of each row of values, and weights of 1 for those."""
    count = int(np.ceil(share * values.shape[-1] - 1e-6))
    parted = np.partition(values, count - 1, axis=-1)
    return parted[:, :count].sum(axis=-1), (values <= parted[:, count - 1 : count]).astype(float)


def _regression_search(
    problem: RobustProblem,
    assess: Callable[[Floats], tuple[Floats, Floats]],
    plan: SearchPlan,
) -> Floats:
    """`assess` takes a stack of residuals to objectives and weights."""

    def start(rows: Ints, weights: Floats) -> Floats:
        return problem.only(rows).step(problem.y[rows], weights)

    def improve(part: RobustProblem, coefficients: Floats) -> tuple[Floats, Floats]:
        residuals = part.residuals(coefficients)
        objectives, weights = assess(residuals)
        return objectives, coefficients + part.step(residuals, weights)

    def improvement(rows: Ints) -> Improvement:
        return partial(improve, problem if len(rows) == problem.rows else problem.only(rows))

    return _search(problem.rows, problem.rank, start, improvement, plan)


def least_trimmed_squares(problem: RobustProblem, kept: int, plan: SearchPlan) -> Floats:
    """The coefficients with the least sum of the `kept` least squared residuals."""
    return _regression_search(problem, lambda r: _least(r * r, kept / problem.rows), plan)


def s_start(problem: RobustProblem, loss: Bisquare, plan: SearchPlan) -> Floats:
    """Coefficients near those with the least M estimate of scale."""

    def assess(residuals: Floats) -> tuple[Floats, Floats]:
        scales = m_scale(loss.bounded, residuals, problem.rank, most_steps=4)
        return scales, loss.weight(standardized(residuals, scales))

    return _regression_search(problem, assess, plan._replace(finalists=min(plan.finalists, 5)))


def trimmed_location_squares(y: Floats, kept: int) -> float:
    """The least sum of squares of `kept` values about their mean. They are a run, in order."""
    ordered = np.sort(y)
    middle = len(y) // 2
    ordered -= ordered[middle]

    def run_sums(values: Floats) -> Floats:  # outwards, so that no far value swamps the near ones
        totals = np.r_[-np.cumsum(values[:middle][::-1])[::-1], 0.0, np.cumsum(values[middle:])]
        return totals[kept:] - totals[: len(totals) - kept]

    return max(float((run_sums(ordered**2) - run_sums(ordered) ** 2 / kept).min()), 0.0)


@record
class Distances:
    mahalanobis: Floats
    robust: Floats


def robust_distances(x: Floats, kept: int, alpha: float, plan: SearchPlan) -> Distances:
    """From the minimum covariance determinant of `kept` rows, reweighted. x starts with ones.

    An estimate is the mean crossproduct M of rows z = (1, x), for z' inv(M) z is 1 more than the
    squared distance, and M has the determinant of the covariance.
    """
    (rows, width), values = x.shape, conditioned(x, True)[0]
    columns = BasisColumns(values)

    def start(chosen: Ints, weights: Floats) -> Floats:
        return _mean_crossproducts(BasisColumns(values[chosen]), weights)

    def improve(part: BasisColumns, moments: Floats) -> tuple[Floats, Floats]:
        moments = _mean_crossproducts(part, _least(_forms(part, moments), kept / rows)[1])
        return np.exp(np.linalg.slogdet(ridged(moments))[1] / width), moments

    def improvement(chosen: Ints) -> Improvement:
        return partial(improve, columns if len(chosen) == rows else BasisColumns(values[chosen]))

    def squared_distances(weights: Floats) -> Floats:
        moments, count = _mean_crossproducts(columns, weights), weights.sum()
        if np.linalg.cond(moments) > 1e10:
            raise DegenerateScatterError
        return np.maximum(_forms(columns, moments[None])[0] - 1, 0.0) * (count - 1) / count

    best = _search(rows, width, start, improvement, plan)
    raw = squared_distances(_least(_forms(columns, best[None]), kept / rows)[1][0])
    raw *= _chi_square_median(width - 1) / median(raw)
    robust = squared_distances((raw <= special.chdtri(width - 1, alpha)).astype(float))
    leverage = squares(np.linalg.qr(values)[0])
    return Distances(np.sqrt(np.maximum(leverage - 1 / rows, 0) * (rows - 1)), np.sqrt(robust))


def _chi_square_median(df: int) -> float:
    """Wilson and Hilferty's. The exact one keeps a row more than SAS in two of its examples."""
    return df * (1 - 2 / (9 * df)) ** 3


def _mean_crossproducts(columns: BasisColumns, weights: Floats) -> Floats:
    return columns.crossproducts(weights) / each(each(weights.sum(axis=-1)))


def _forms(columns: BasisColumns, moments: Floats) -> Floats:
    """z' inv(M) z for each of a stack of matrices and each row."""
    inverses = np.linalg.inv(ridged(moments))
    if columns.products is not None:
        return inverses.reshape(len(moments), -1) @ columns.products.T
    return np.stack([((columns.values @ m) * columns.values).sum(axis=1) for m in inverses])
