"""Good subsets found by local search, so that the exact search starts with tight bounds."""

import numpy as np

from procreg.engine.arrays import squares, unit_diagonal
from procreg.engine.least_squares import triangle
from procreg.engine.subsets.lanes import zero_rows
from procreg.engine.subsets.local_search import MoveRules
from procreg.engine.subsets.problem import ScaledProblem
from procreg.engine.subsets.table import WinnerTable

_LEAST_PIVOT = 1e-9  # smaller ones are noise in swept cross products
_MOST_SEEDS = 1000
_EXTREME_INFLATION = 50.0
_HIGH_INFLATION, _HIGH_EIGENVALUE = 8.0, 5.0


def find_seeds(table: WinnerTable) -> np.ndarray:
    """Flags of a subset that no change of one or two variables improves, and its best neighbours.

    The table has one pool. The scores here are rough: it judges them afresh.
    """
    from procreg.engine.subsets.compiler import climb

    problem, ranking, count = table.problem, table.ranking, table.problem.count
    least_pivot = max(problem.singular, _LEAST_PIVOT)
    rules = MoveRules(ranking.scale, ranking.offset, int(ranking.start), least_pivot)
    is_in, scores = np.zeros(count, bool), np.full((count + 1, count), np.inf)
    cross = zero_rows(count + 1, count + 1)
    cross[:, : count + 1] = problem.factor.T @ problem.factor
    climb(cross, is_in, rules, scores)
    neighbours = min(ranking.best - 1, _MOST_SEEDS, count * (count + 1) // 2)
    if not neighbours:
        return is_in[None]
    chosen = np.argpartition(scores, neighbours - 1, axis=None)[:neighbours]
    first, second = np.divmod(chosen[scores.flat[chosen] < np.inf, None], count)
    moved = (np.arange(count) == first) | (np.arange(count) == second)
    masks = np.vstack([is_in, is_in ^ moved])
    return masks[masks.sum(axis=1) <= ranking.stop]  # a climb cut short leaves stale scores


@np.errstate(over="ignore", invalid="ignore")
def has_entangled_estimates(problem: ScaledProblem) -> bool:
    """Whether the slopes are imprecise and move together, as with raw powers or few rows.

    The strong bound then seldom repays its cost.
    """
    upper = problem.factor[:-1, :-1]
    spread = squares(upper.T)
    if (spread < _HIGH_INFLATION / 2 * upper.diagonal() ** 2).all():
        return False
    root = triangle.inverse(upper)
    inflation = np.median(squares(root) * spread)
    if not _HIGH_INFLATION < inflation <= _EXTREME_INFLATION:
        return bool(inflation > _EXTREME_INFLATION)
    correlations = np.nan_to_num(unit_diagonal(root @ root.T), posinf=0, neginf=0)
    return bool(np.linalg.eigvalsh(correlations)[-1] > _HIGH_EIGENVALUE)
