"""Good subsets found by local search, so that the exact search starts with tight bounds."""

import numpy as np

from procreg.engine.subsets.lanes import zero_rows
from procreg.engine.subsets.local_search import MoveRules
from procreg.engine.subsets.table import WinnerTable

_LEAST_PIVOT = 1e-9  # smaller ones are noise in swept cross products
_MOST_SEEDS = 1000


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
