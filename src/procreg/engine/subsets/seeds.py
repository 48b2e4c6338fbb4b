"""Good subsets found by local search, so that the exact search starts with tight bounds."""

import numpy as np

from procreg.engine.subsets.lanes import zero_rows
from procreg.engine.subsets.local_search import MoveRules
from procreg.engine.subsets.table import WinnerTable

_LEAST_PIVOT = 1e-9  # smaller ones are noise in swept cross products
_MOST_SEEDS = 1000


def find_seeds(table: WinnerTable) -> np.ndarray:
    """Flags of a subset that no change of one or two variables improves, and its best neighbours.

    The table has one pool. The climb starts from its best subset, or from none. The scores here
    are rough: the table judges them afresh.
    """
    from procreg.engine.subsets.compiler import climb

    problem, ranking, count = table.problem, table.ranking, table.problem.count
    is_in = table.masks(slice(1))[0].copy() if len(table.sizes) else np.zeros(count, bool)
    least_pivot = max(problem.singular, _LEAST_PIVOT)
    rules = MoveRules(ranking.scale, ranking.offset, int(ranking.start), least_pivot)
    scores = np.full((count, count), np.inf)
    cross = zero_rows(count + 1, count + 1)
    cross[:, : count + 1] = problem.factor.T @ problem.factor
    climb(cross, is_in, rules, scores)
    masks = np.tile(is_in, (min(ranking.best, _MOST_SEEDS, count * (count + 1) // 2), 1))
    if len(masks) > 1:
        rows = np.arange(1, len(masks))
        for moved in np.divmod(np.argpartition(scores, len(rows), axis=None)[: len(rows)], count):
            masks[rows, moved] = ~is_in[moved]
    return masks[masks.sum(axis=1) <= ranking.stop]
