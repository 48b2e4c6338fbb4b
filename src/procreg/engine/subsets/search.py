"""The public face of the subset search."""

from functools import cached_property
from itertools import chain, combinations
from math import comb
from typing import Literal

import numpy as np

from procreg.engine.subsets.problem import ScaledProblem, prepare
from procreg.engine.subsets.schedule import Resources, explore
from procreg.engine.subsets.table import SubsetRanking, WinnerTable
from procreg.record import record

__all__ = ["Resources", "Subsets", "best_subsets", "most_listed"]

RankBy = Literal["rsquare", "adjrsq", "cp", "aic", "aicc", "sbc"]
_LEAST_ERROR_DF = {"rsquare": 0, "cp": 0, "adjrsq": 1, "aic": 1, "sbc": 1, "aicc": 3}
_LARGEST_EXPONENT = 600.0  # AICC's would overflow with hardly any error degrees of freedom


@record
class Subsets:
    """The winners, a row each, in listing order."""

    sizes: np.ndarray  # variables chosen, not counting forced ones
    sse: np.ndarray  # exactly 0 for a perfect fit
    forced_rank: int  # forced variables that are not combinations of earlier ones
    nodes: int  # of the search tree that were visited
    _table: WinnerTable

    def __len__(self) -> int:
        return len(self.sse)

    @cached_property
    def masks(self) -> np.ndarray:
        """Flags, (subsets, regressors): which regressors are in. Forced ones always are."""
        forced = np.ones((len(self), len(self._table.problem.on_forced)), bool)
        return np.hstack([forced, self._table.masks()])

    @cached_property
    def coefficients(self) -> np.ndarray:
        """Slopes, (subsets, regressors), NaN where a regressor is out.

        With centred input the intercepts are `mean_y - np.nan_to_num(coefficients) @ mean_x`.
        A forced variable that depends on earlier ones has slope 0.
        """
        table = self._table
        slopes = np.zeros((len(self), table.problem.count))
        slopes[table.masks()] = table.slopes[np.arange(table.slopes.shape[1]) < self.sizes[:, None]]
        return np.where(self.masks, table.problem.unscale(slopes), np.nan)


def best_subsets(
    matrix: np.ndarray,
    *,
    df: int,
    best: int | None,
    rank_by: RankBy = "rsquare",
    intercept: bool = True,
    forced: int = 0,
    start: int = 1,
    stop: int | None = None,
    variance: float | None = None,
    singular: float = 1e-7,
    is_factor: bool = False,
    resources: Resources | None = None,
) -> Subsets:
    """Find the best subsets of the regressors, exactly.

    matrix     Cross products of the regressors and, last, the response: weighted or not, centred
               if the model has an intercept. A constant column must be exactly 0 once centred.
               With `is_factor`, any F with F'F = those cross products, such as the R of a QR
               decomposition, which keeps the digits that an ill-conditioned design needs.
    df         Observations, less 1 if there is an intercept.
    best       How many to keep, or None for all. Check `most_listed` first.
    rank_by    "rsquare" keeps `best` of each size, by rising size and then rising SSE.
               The others keep `best` overall, best first.
    intercept  Whether `df` is one less than the observations, which AIC, AICC and SBC count.
    forced     The first `forced` regressors are in every subset.
    start      The smallest and the largest size, not counting forced variables. Size 0 is the
    stop       model of the forced variables alone.
    variance   The error variance in Cp. If it is None, NaN or 0, "cp" ranks by SSE and then size,
               which is the limit of Cp's order.
    singular   A subset is left out if a member's tolerance, given earlier ones, is below this.
    resources  Threads, an executor and callbacks.

    Scores that agree to about ten digits tie. The smaller subset then wins, and next the one whose
    variables come first. The answer does not depend on `resources`.
    """
    problem = prepare(np.asarray(matrix, float), is_factor, int(df), forced, singular)
    largest = min(problem.count, problem.df - _LEAST_ERROR_DF[rank_by])
    stop = largest if stop is None else min(stop, largest)
    subsets = most_listed(problem.count, None, rank_by, start, stop)
    wanted = most_listed(problem.count, best, rank_by, start, stop)
    keep = wanted if best is None else min(best, wanted)
    sizes = np.arange(max(stop, 0) + 1)
    scale, offset = _scoring(problem, rank_by, sizes, int(df) + int(intercept), variance)
    pool = sizes if rank_by == "rsquare" else np.zeros_like(sizes)
    table = WinnerTable(problem, SubsetRanking(max(keep, 1), start, pool, scale, offset))
    nodes = 0
    if wanted and (stop <= 1 or subsets <= 2 * wanted):  # nothing worth pruning
        masks = np.vstack([_all_of_size(problem.count, size) for size in range(start, stop + 1)])
        table.add(problem.fit(masks))
    elif wanted:
        if start == 0:
            table.add(problem.fit(_all_of_size(problem.count, 0)))
        nodes = explore(table, resources or Resources())
    return Subsets(table.sizes, table.sse * problem.total, int(df) - problem.df, nodes, table)


def most_listed(
    candidates: int, best: int | None, rank_by: RankBy, start: int = 1, stop: int | None = None
) -> int:
    """The most subsets that a search among this many unforced candidates can return."""
    stop = candidates if stop is None else min(stop, candidates)
    counts = [1]
    for size in range(stop):  # many times as fast as `comb` for each
        counts.append(counts[-1] * (candidates - size) // (size + 1))
    counts = counts[start : max(stop + 1, 0)]
    if best is None:
        return sum(counts)
    return sum(min(best, n) for n in counts) if rank_by == "rsquare" else min(best, sum(counts))


def _scoring(
    problem: ScaledProblem, rank_by: RankBy, sizes: np.ndarray, n: int, variance: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """A scale and an offset for each size, so that `sse * scale + offset` ranks as asked.

    n log(SSE) + penalty ranks as SSE exp(penalty / n) does.
    """
    scale, offset, error_df = np.ones(len(sizes)), np.zeros(len(sizes)), problem.df - sizes
    if rank_by == "adjrsq":
        scale = 1 / np.maximum(error_df, 1)
    elif rank_by == "cp" and variance and variance > 0:
        offset = sizes * (2 * variance / problem.total)
    elif rank_by == "aic":
        scale = np.exp(2 * sizes / n)
    elif rank_by == "sbc":
        scale = np.exp(np.log(n) * sizes / n)
    elif rank_by == "aicc":
        exponent = (2 * n - error_df) / np.maximum(error_df - 2, 1)
        scale = np.exp(np.minimum(exponent, _LARGEST_EXPONENT))
    return scale, offset


def _all_of_size(count: int, size: int) -> np.ndarray:
    rows = comb(count, size)
    members = np.fromiter(chain.from_iterable(combinations(range(count), size)), np.int32)
    masks = np.zeros((rows, count), bool)
    np.put_along_axis(masks, members.reshape(rows, size), True, axis=1)
    return masks
