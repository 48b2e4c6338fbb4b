"""Subtrees of the search, and the kernel's resumable walk through one."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from procreg.engine.subsets import kernel
from procreg.engine.subsets.lanes import empty_rows, whole_lanes, zero_rows
from procreg.engine.subsets.problem import ScaledProblem
from procreg.engine.subsets.state import (
    DIAGONAL,
    EIGENVECTOR,
    LEVEL,
    NODES,
    PROPOSED,
    RETURNING,
    WORK,
    Relaxation,
    Scratch,
    SizeBounds,
    Stack,
    WalkSetting,
)
from procreg.engine.subsets.table import Cuts, SubsetRanking, WinnerTable

_STACK_CELLS = 1 << 23
_FIT_FLOPS = 5_000_000_000  # keeps the fitting of one slice's finds well under a second
_SCORE_CELLS = 1 << 19  # past this, only the table tightens the bounds
_WIDEST_RELAXED = 400  # free variables; the strong bound costs their cube
_PATIENCE = 10_000_000  # units of work: a shorter walk loses by the strong bound
_BUDGET_COMPILED, _BUDGET_PLAIN = 2_000_000, 20_000  # about a millisecond or two


class Subtree(NamedTuple):
    """The subsets made of `fixed` and at least one of `free`. Small, and picklable."""

    fixed: np.ndarray
    free: np.ndarray
    regular: bool  # known to be of full rank as a whole, so each of its subsets is
    share: float  # of the whole search, for reports of progress
    gap: float = 0.0  # as in `Stack`, of the node that it branched from


class Job(NamedTuple):
    """What every slice of one search has in common."""

    problem: ScaledProblem
    ranking: SubsetRanking
    compiled: bool
    is_long: bool = False  # whether it has lasted long enough to repay the strong bound
    eager: bool = False  # whether every node takes that bound, or only those beside a costly branch

    @property
    def capacity(self) -> int:
        """How many subsets a slice may collect before the table must judge them."""
        wanted = self.ranking.best * (int(self.ranking.pool[-1]) + 1)
        count = self.problem.count
        affordable = _FIT_FLOPS // ((count + 100) * (self.ranking.stop + 8) ** 2)
        return 2 * count + max(256, min(2 * wanted, affordable))


class Start(NamedTuple):
    """The kernel's views of a subtree's root. Without `inv`, nothing bounds the walk."""

    cov: np.ndarray  # the response last
    inv: np.ndarray | None
    coef: np.ndarray
    floor: float
    slack: float
    reach: int


class Walk:
    """The kernel's state inside one subtree."""

    def __init__(self, job: Job, subtree: Subtree, start: Start) -> None:
        self.subtree, self.compiled, self._worked = subtree, job.compiled, 0
        problem, ranking, invertible = job.problem, job.ranking, start.inv is not None
        # An invertible subtree has no redundant variable, and pivots on a scale of its own.
        singular = 0.0 if invertible else problem.singular
        patience = 0 if job.is_long else _PATIENCE
        widest = min(len(subtree.free), _WIDEST_RELAXED) if invertible and job.compiled else 0
        self.setting = WalkSetting(
            len(subtree.fixed),
            invertible,
            float(start.slack),
            singular,
            problem.zero,
            widest,
            job.eager,
            patience,
        )
        self.stack = Stack(*map(self._native, _stack(subtree, start)))
        self.scratch = Scratch(*map(self._native, _scratch(job, subtree)))
        self.relaxation = _relaxation(widest, len(self.stack.free), problem.count)
        self._high, pools = np.full(ranking.stop + 1, np.inf), ranking.pool[-1] + 1
        scores = np.full(
            (pools, ranking.best if pools * ranking.best <= _SCORE_CELLS else 0), np.inf
        )
        self._scoring = [*map(self._native, (scores, ranking.pool, ranking.scale, ranking.offset))]

    @property
    def done(self) -> bool:
        return bool(self.scratch.tally[LEVEL] < 0)

    @property
    def share(self) -> float:
        return float(sum(self.stack.part[: self.scratch.tally[LEVEL] + 1]))

    @property
    def ripe(self) -> bool:
        """Whether the work done dwarfs the cost of opening the parts anew, were it divided."""
        return self._worked >= len(self.subtree.free) ** 3

    @property
    def too_deep(self) -> bool:
        return bool(self.scratch.tally[LEVEL] + 1 == len(self.stack.free))

    def arguments(self, cuts: Cuts) -> tuple[Any, ...]:
        slack = self.setting.slack
        limits = (np.minimum(self._high, cuts.high + slack), cuts.low + slack, cuts.last)
        bounds = SizeBounds(*map(self._native, limits), *self._scoring)
        budget = _BUDGET_COMPILED if self.compiled else _BUDGET_PLAIN
        return self.stack, bounds, self.setting, self.scratch, self.relaxation, budget

    def advance(self, cuts: Cuts, late: Callable[[], bool], ripen: bool) -> tuple[np.ndarray, int]:
        """Walk until done, full, or late (and, with `ripen`, ripe).

        Return the subsets that may win, and a count of nodes.
        """
        arguments, tally = self.arguments(cuts), self.scratch.tally
        descend = _compiled() if self.compiled else kernel.descend
        proposed, proposed_sse = self.scratch.proposed, self.scratch.proposed_sse
        tally[NODES] = tally[PROPOSED] = 0
        while True:
            descend(*arguments)
            self._worked += arguments[-1]
            self._high = np.asarray(arguments[1].high)
            stop = self.done or self.too_deep or (late() and (self.ripe or not ripen))
            if stop or tally[PROPOSED] + len(self.subtree.free) > len(proposed):
                masks = np.array(proposed[: tally[PROPOSED]], bool).reshape(
                    -1, len(self.scratch.root)
                )
                sse = np.array(proposed_sse[: tally[PROPOSED]])
                alive = sse <= self._high[masks.sum(axis=1)]
                tally[PROPOSED] = kept = int(alive.sum())
                if stop or 4 * kept > 3 * (len(proposed) - len(self.subtree.free)):
                    return masks[alive], int(tally[NODES])
                proposed[:kept] = self._native(masks[alive].view(np.uint8))
                proposed_sse[:kept] = self._native(sse[alive])

    def give_up(self, most: int | None = None) -> list[Subtree]:
        """Hand over the unvisited branches nearest the root, or all of them."""
        stack, tally, subtree = self.stack, self.scratch.tally, self.subtree
        levels = range(tally[LEVEL] + (most is None))
        fixed = subtree.fixed
        handed_over: list[Subtree] = []
        for level in levels:
            ids, free = np.array(stack.ids[level]), stack.free[level]
            if free > 0 and stack.reach[level] > 0 and len(handed_over) != most:
                guesses = stack.part[level], stack.gap[level]
                handed_over.append(Subtree(fixed, np.sort(ids[:free]), subtree.regular, *guesses))
                stack.reach[level] = stack.part[level] = 0
            if level < tally[LEVEL]:
                fixed = np.append(fixed, ids[free])
        if most is None:
            tally[LEVEL], tally[RETURNING] = -1, 0
        return handed_over

    def _native(self, array: np.ndarray) -> Any:
        """Uncompiled, lists are several times as fast as arrays."""
        return array if self.compiled else array.tolist()


def load_kernel(job: Job, table: WinnerTable, on_compile: Callable[[], None] | None) -> None:
    from procreg.engine.subsets import compiler

    if not compiler.descend.overloads:
        first = Subtree(np.empty(0, int), np.zeros(1, int), True, 0.0)
        example = Walk(job, first, Start(np.eye(2), None, np.zeros(1), 0.0, 0.0, 1))
        compiler.load(example.arguments(table.cuts), on_compile)


def _compiled() -> Any:
    from procreg.engine.subsets import compiler

    return compiler.descend


def _stack(subtree: Subtree, start: Start) -> Stack:
    m = len(subtree.free)
    levels = max(2, min(start.reach, _STACK_CELLS // (m * m) + 3))
    cov = empty_rows(levels, m, m)
    inv = empty_rows(levels, m, m) if start.inv is not None else empty_rows(levels, 1, 1)
    cross, coef = zero_rows(2, levels, m)
    ids = np.zeros(cross.shape, np.int64)
    slot, free, reach, needed, began, guide, promising = np.zeros((7, levels), np.int64)
    sse, floor, part, price, margin, gap = np.zeros((6, levels))
    promising[0] = True
    # The kernel takes variables from the end.
    cov[0, :, m:] = inv[0, :, m:] = 0.0
    cov[0, :, :m], cross[0, :m] = start.cov[-2::-1, -2::-1], start.cov[-1, -2::-1]
    if start.inv is not None:
        inv[0, :, :m] = start.inv[::-1, ::-1]
    coef[0, :m], ids[0, :m], sse[0] = start.coef[::-1], subtree.free[::-1], start.cov[-1, -1]
    free[0], reach[0], floor[0], part[0] = m, start.reach, start.floor, subtree.share
    return Stack(
        cov,
        inv,
        slot,
        cross,
        coef,
        ids,
        free,
        reach,
        sse,
        floor,
        part,
        needed,
        began,
        guide,
        price,
        margin,
        gap,
        promising,
    )


def _scratch(job: Job, subtree: Subtree) -> Scratch:
    count, capacity = job.problem.count, job.capacity
    root, marks = np.zeros((2, count), np.uint8)
    root[subtree.fixed] = 1
    cost, weight, gain, rising = zero_rows(4, whole_lanes(len(subtree.free)) + 1)
    proposed = np.empty((capacity, count), np.uint8)
    tally = np.zeros(WORK + 1, np.int64)
    return Scratch(root, marks, cost, weight, gain, rising, proposed, np.empty(capacity), tally)


def _relaxation(width: int, levels: int, count: int) -> Relaxation:
    """Room for nodes of up to `width` free variables. `factor` is read four rows at a time."""
    rows = DIAGONAL + 1
    saved = np.empty((levels + 1, rows, count if width else 0))
    saved[0] = 0.0
    solution, factor = zero_rows(rows, width), zero_rows(width + 3, width)
    diagonal, even, residual, sums = zero_rows(4, width + rows)
    return Relaxation(solution, saved, _noise(), factor, diagonal, even, residual, sums)


@cache
def _noise() -> np.ndarray:
    """Scattered numbers that are the same in every run."""
    places = np.arange((EIGENVECTOR + 1) * _WIDEST_RELAXED, dtype=float)
    return np.sin(places**2).reshape(-1, _WIDEST_RELAXED)
