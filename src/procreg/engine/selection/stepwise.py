"""Selection one step at a time: forward, backward, stepwise, and maximum or minimum R-square."""

from collections.abc import Sequence
from dataclasses import field, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any

import numpy as np

from procreg.engine.arrays import EngineError, Floats, Ints, Number, over
from procreg.engine.least_squares.criteria import Criteria
from procreg.engine.least_squares.fit import LeastSquaresFit
from procreg.engine.least_squares.sample import Problem
from procreg.engine.probability import f_tail
from procreg.engine.selection.step_limits import StepLimits
from procreg.engine.selection.sweep import Moves, Sweep, first_best
from procreg.record import record


class Ending(Enum):
    """Why a selection stopped."""

    NONE_ENTERS = auto()  # no candidate meets the entry level, or all are dependent on the model
    ALL_ENTERED = auto()
    ALL_STAY = auto()  # backward: what is left meets the stay level
    ALL_REMOVED = auto()
    JUST_REMOVED = auto()  # the next to enter is the one that has just left
    PERFECT_FIT = auto()
    NO_ERROR_DF = auto()  # no move can be tested
    MAX_STEPS = auto()
    STOP_SIZE = auto()


@record
class MoveSummary:
    """Arrays over the steps after step 0. In a batch they have one more, leading, axis."""

    number: Ints
    entered: Ints  # -1 for none
    removed: Ints
    partial_rsquare: Floats
    f_value: Floats
    probability: Floats
    criteria: Criteria


@record
class SelectionStep:
    """The model after one step. `entered` and `removed` are groups; a swap has both."""

    problem: Problem = field(repr=False)
    number: int  # 0 for the model that the selection starts from
    entered: int | None
    removed: int | None
    columns: tuple[int, ...]  # positions in problem.x, rising; dependent ones are left out
    sse: float
    ss: float = np.nan  # the size of the change in SSE
    df: int = 0
    f_value: float = np.nan
    error_df: float = np.nan  # of the F test
    entries: Moves | None = None  # the candidates that were weighed before this step
    removals: Moves | None = None
    best_of_size: bool = False  # maxr and minr: no swap improves this model

    @property
    def probability(self) -> float:
        return float(f_tail(self.f_value, self.df, self.error_df))

    @property
    def partial_rsquare(self) -> float:
        return float(over(self.ss, self.problem.sst))

    @property
    def criteria(self) -> Criteria:
        return self.problem.criteria(self.sse, len(self.columns))

    @cached_property
    def fit(self) -> LeastSquaresFit:
        """Estimates, Type II SS and condition bounds, computed when first asked for."""
        return self.problem.fit_selected(self.columns, polish=False)


@record
class StepwisePath:
    """The steps of a selection. It has a step 0 only if it starts with some regressors."""

    problem: Problem = field(repr=False)
    steps: tuple[SelectionStep, ...]
    ending: Ending
    entries: Moves | None  # the candidates that were weighed after the last step
    removals: Moves | None

    @property
    def columns(self) -> tuple[int, ...]:
        return self.steps[-1].columns if self.steps else ()

    @cached_property
    def fit(self) -> LeastSquaresFit:
        """The final model, to full accuracy."""
        return self.problem.fit_selected(self.columns)

    @property
    def criteria(self) -> Criteria:
        """Of every step, as arrays."""
        sizes = np.array([len(step.columns) for step in self.steps])
        return self.problem.criteria(np.array([step.sse for step in self.steps]), sizes)

    @property
    def summary(self) -> MoveSummary:
        steps = [step for step in self.steps if step.number]
        moves = ((step.entered, step.removed) for step in steps)
        entered, removed = np.array([[-1 if m is None else m for m in pair] for pair in moves]).T
        rows = [(s.number, len(s.columns), s.sse, s.ss, s.f_value, s.df, s.error_df) for s in steps]
        number, sizes, sse, ss, f_value, df, error_df = map(np.array, zip(*rows, strict=True))
        tests = over(ss, self.problem.sst), f_value, f_tail(f_value, df, error_df)
        return MoveSummary(number, entered, removed, *tests, self.problem.criteria(sse, sizes))


def select(
    problem: Problem,
    method: str,
    *,
    slentry: float | None = None,
    slstay: float | None = None,
    include: int = 0,
    start: int = 0,
    stop: int | None = None,
    maxstep: int | None = None,
    groups: Sequence[Sequence[int]] | None = None,
) -> StepwisePath:
    """Run "forward", "backward", "stepwise", "maxr" or "minr"; None takes the usual default.

    `groups` divides the positions in `problem.x` into sets that move together; without it, group
    i is candidate i. The first `include` candidates, and so their groups, are in every model. The
    first `start` are in the first one. `stop` is the largest size for maxr and minr.
    """
    if method in ("maxr", "minr") and any(len(group) > 1 for group in groups or ()):
        raise EngineError("Groups of variables cannot be swapped.")
    search = _StepwiseSearch(problem, groups, include)
    count = len(search.sweep.effects)
    levels: dict[str, Any] = {"slentry": slentry, "slstay": slstay, "maxstep": maxstep}
    limits = StepLimits.of(method, len(problem.x), count, include=include, start=start, **levels)
    search.most_steps = limits.steps
    search.begin(limits.start)
    if limits.entry is not None:
        ending = search.stepwise(limits.entry, limits.stay)
    elif limits.stay is not None:
        ending = search.backward(limits.stay)
    else:
        ending = search.improve({"maxr": 1, "minr": -1}[method], count if stop is None else stop)
    return StepwisePath(problem, tuple(search.steps), ending, search.entries, search.removals)


class _StepwiseSearch:
    def __init__(
        self, problem: Problem, groups: Sequence[Sequence[int]] | None, include: int
    ) -> None:
        self.sweep = Sweep(problem, groups)
        self.earliest = np.array([min(group.tolist()) for group in self.sweep.effects], np.intp)
        self.free = self.earliest >= include
        self.steps: list[SelectionStep] = []
        self.taken = 0
        self.most_steps: float = np.inf
        self.entries: Moves | None = None
        self.removals: Moves | None = None

    def begin(self, size: int) -> None:
        if size == 0:
            return
        sweep = self.sweep
        sweep.add(*np.flatnonzero(self.earliest < size))
        # A group that adds nothing is out from the start, free to enter later on its merits.
        active = set(sweep.columns)
        inside = np.flatnonzero(sweep.inside).tolist()
        sweep.drop(*(g for g in inside if active.isdisjoint(sweep.effects[g].tolist())))
        self._record(None, None)

    def backward(self, stay: float) -> Ending:
        while self.sweep.inside.any():
            if self.sweep.error_df <= 0:
                return Ending.NO_ERROR_DF
            weakest = self._due_removal(stay)
            if weakest is None:
                return Ending.ALL_STAY
            if self.taken >= self.most_steps:
                return Ending.MAX_STEPS
            self._take(*weakest)
        return Ending.ALL_REMOVED

    def stepwise(self, entry: float, stay: float | None) -> Ending:
        sweep = self.sweep
        while True:
            move = None if stay is None else self._due_removal(stay)
            if move is None:
                if sweep.inside.all():
                    return Ending.ALL_ENTERED
                if sweep.sse == 0:
                    return Ending.PERFECT_FIT
                self.entries = moves = sweep.entries()
                best = moves.best()
                if best is None:
                    return Ending.NO_ERROR_DF if moves.df.any() else Ending.NONE_ENTERS
                if _probability(moves, best) > entry:
                    return Ending.NONE_ENTERS
                if self.steps and self.steps[-1].removed == moves.effects[best]:
                    return Ending.JUST_REMOVED
                move = moves, best
            if self.taken >= self.most_steps:
                return Ending.MAX_STEPS
            self._take(*move)

    def improve(self, sign: int, stop: int) -> Ending:
        """Add, then swap while that helps: by the largest gain (sign 1) or the smallest (-1)."""
        sweep = self.sweep
        seen: set[bytes] = set()
        while True:
            seen.add(sweep.inside.tobytes())
            swap = self._swap(sign, seen)
            if swap is None:
                if self.steps:
                    self.steps[-1] = replace(self.steps[-1], best_of_size=True)
                seen.clear()
                if sweep.inside.all():
                    return Ending.ALL_ENTERED
                if sweep.rank >= stop:
                    return Ending.STOP_SIZE
                if sweep.sse == 0:
                    return Ending.PERFECT_FIT
            if self.taken >= self.most_steps:
                return Ending.MAX_STEPS
            if swap is not None:
                before = sweep.sse
                sweep.move(drop=[swap[0]], add=[swap[1]])
                self.taken += 1
                self._record(swap[1], swap[0], before - sweep.sse)
                continue
            self.entries = moves = sweep.entries()
            usable = np.flatnonzero(moves.df)
            if not len(usable):
                return Ending.NONE_ENTERS
            self._take(moves, usable[first_best(sign * moves.ss[usable])])

    def _swap(self, sign: int, seen: set[bytes]) -> tuple[int, int] | None:
        inside = self.sweep.inside
        leaving, entering = self._removable(), np.flatnonzero(~inside)
        gains = self.sweep.swap_gains(leaving, entering).ravel()
        while (helpful := np.flatnonzero(gains)).size:
            best = helpful[first_best(sign * gains[helpful])]
            pair = int(leaving[best // len(entering)]), int(entering[best % len(entering)])
            after = inside.copy()
            after[list(pair)] = False, True
            if after.tobytes() not in seen:  # rounding must never lead in a circle
                return pair
            gains[best] = 0.0
        return None

    def _removable(self) -> Ints:
        return np.flatnonzero(self.sweep.inside & self.free)

    def _due_removal(self, stay: float) -> tuple[Moves, int] | None:
        self.removals = moves = self.sweep.removals(self._removable())
        best = moves.best()
        return None if best is None or _probability(moves, best) <= stay else (moves, best)

    def _take(self, moves: Moves, index: int) -> None:
        group = int(moves.effects[index])
        test = moves.ss[index], int(moves.df[index]), moves.f_value[index], moves.error_df[index]
        self.taken += 1
        if moves.entering:
            self.sweep.add(group)
            self._record(group, None, *test)
        else:
            self.sweep.drop(group)
            self._record(None, group, *test)

    def _record(self, entered: int | None, removed: int | None, *test: Number) -> None:
        sweep = self.sweep
        model = sweep.columns, sweep.sse
        weighed: dict[str, Any] = {"entries": self.entries, "removals": self.removals}
        self.steps.append(
            SelectionStep(sweep.problem, self.taken, entered, removed, *model, *test, **weighed)
        )
        self.entries = self.removals = None


def _probability(moves: Moves, index: int) -> float:
    return f_tail(moves.f_value[index], moves.df[index], moves.error_df[index])
