"""Decides, by QR, whether the kernel can be trusted with a subtree, and divides it if not.

The kernel works on cross products and their inverse. It needs free variables that are far from
dependent and a fit that is far from perfect. Branching on the variables at fault gets there.
"""

from math import comb

import numpy as np

from procreg.engine.least_squares import triangle
from procreg.engine.subsets.problem import EPS
from procreg.engine.subsets.table import Cuts
from procreg.engine.subsets.walk import Job, Start, Subtree

# Rounding slack must be small beside the error variance, or useless variables all look alike.
_MOST_SLACK = 1e-3
_MOST_DF = 10**8  # asking more of the slack than this does would never be met
_MOST_INFLATION = 1e9
_LEAST_SINGULAR = 1e-10  # smaller pivots cannot be told from noise in cross products
# What one subtree costs here, in subsets that the kernel could have enumerated meanwhile.
_SUBTREE_COMPILED, _SUBTREE_PLAIN = 100_000, 200


def triage(job: Job, subtree: Subtree, cuts: Cuts) -> tuple[Subtree, Start] | int | None:
    """Return a start for the kernel, or a variable to branch on, or None if nothing can win."""
    problem, size, m = job.problem, len(subtree.fixed), len(subtree.free)
    high = cuts.high[size + 1 : size + m + 1]
    if not (high >= 0).any():
        return None
    columns = np.concatenate([subtree.fixed, subtree.free])
    whole = problem.triangle(columns)
    r = whole[size:, size:].copy()
    if r[:, -1] @ r[:, -1] <= problem.zero:
        r[:, -1] = 0.0
    floor = r[-1, -1] ** 2
    alive = np.flatnonzero(floor - _noise(floor) <= high)
    if not len(alive):
        return None
    reach = int(alive[-1]) + 1

    in_order = bool((np.diff(columns) > 0).all())
    may_enumerate = in_order and problem.singular >= _LEAST_SINGULAR
    if may_enumerate and reach <= 2 and not subtree.regular:
        return subtree, _unbounded(job, r, reach)
    if not subtree.regular:
        ordered = whole if in_order else problem.triangle(np.sort(columns))
        weak = ordered.diagonal()[:-1] ** 2 < problem.singular
        if weak.any():
            if may_enumerate and _enumeration_is_cheaper(job, subtree, reach, int(weak.sum())):
                return subtree, _unbounded(job, r, reach)
            if size + m > problem.df + 1 and in_order:
                return int(subtree.free[0])  # keeps enumeration open to the children
            return _most_dependent(ordered, int(weak.argmax()), np.sort(columns), subtree.free)
    start = _bounded(r, reach, problem.df)
    if isinstance(start, Start):
        return subtree._replace(regular=True), start
    return int(subtree.free[start])


def _noise(sse: float) -> float:
    """How far two QR decompositions may differ on an SSE."""
    return 16 * EPS * sse**0.5


def _bounded(r: np.ndarray, reach: int, df: int) -> Start | int:
    """A start with both views or, if they would be inexact, the place of the variable at fault."""
    lengths = np.sqrt((r[:, :-1] ** 2).sum(axis=0))
    lost = np.abs(r.diagonal()[:-1]) <= EPS * lengths
    if lost.any():
        return int(lost.argmax())
    r = r / np.append(lengths, 1.0)
    root = triangle.inverse(r[:-1, :-1])
    cov, inv, coef = r.T @ r, root @ root.T, root @ r[:-1, -1]
    sse, floor, inflation = cov[-1, -1], r[-1, -1] ** 2, inv.trace()
    slack = 4 * EPS * inflation * sse
    if slack <= _MOST_SLACK * floor / min(df, _MOST_DF) and inflation <= _MOST_INFLATION:
        return Start(cov, inv, coef, floor, slack + _noise(sse) + 1e-300, reach)
    if inflation * floor >= sse or inflation > _MOST_INFLATION:
        return int(inv.diagonal().argmax())
    return int((coef**2 / inv.diagonal()).argmax())


def _unbounded(job: Job, r: np.ndarray, reach: int) -> Start:
    """A start for enumeration in the regressors' order, where pivots are their tolerances."""
    cov = r.T @ r
    slack = (16 if reach <= 2 else 512) * EPS / job.problem.singular * cov[-1, -1]
    return Start(
        cov, None, np.zeros(len(r) - 1), r[-1, -1] ** 2, slack + _noise(cov[-1, -1]), reach
    )


def _enumeration_is_cheaper(job: Job, subtree: Subtree, reach: int, redundant: int) -> bool:
    m = len(subtree.free)
    short_of_rows = len(subtree.fixed) + m > job.problem.df
    parts = comb(reach + redundant, redundant) if short_of_rows else 2**redundant
    each = (_SUBTREE_COMPILED if job.compiled else _SUBTREE_PLAIN) + m**3 // 10
    return sum(comb(m, t) for t in range(reach + 1)) <= parts * each


def _most_dependent(r: np.ndarray, at: int, columns: np.ndarray, free: np.ndarray) -> int | None:
    """The free variable that weighs most in column `at`'s dependence on those before it."""
    weights = np.append(np.abs(np.linalg.solve(r[:at, :at], r[:at, at])), 1.0)
    is_free = np.isin(columns[: at + 1], free)
    return int(columns[np.where(is_free, weights, -1.0).argmax()]) if is_free.any() else None
