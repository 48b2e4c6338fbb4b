"""Selection of effects: they enter by score tests, and leave by Wald tests."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np

from procreg.engine.arrays import Flags, Floats
from procreg.engine.generalized.fit import ChiSquare, GeneralizedFit, ScoreTests, quadratic_test
from procreg.engine.generalized.level_fits import LevelFit
from procreg.engine.generalized.likelihood import ALIASED, Likelihood, generalized_inverse
from procreg.record import record

_TIE = 1e-9  # statistics this close, relatively, are equal, and the first effect is taken


class Halt(Enum):
    NONE_ENTERS = auto()
    NONE_LEAVES = auto()
    ALL_ENTERED = auto()
    ALL_REMOVED = auto()
    SIZE_REACHED = auto()
    STEPS_USED = auto()
    RESIDUAL_TEST = auto()
    ENTERED_AND_REMOVED = auto()
    REMOVAL_RECYCLES = auto()
    ENTRY_RECYCLES = auto()


@record
class SelectionPlan:
    method: str  # forward, backward or stepwise
    effects: Sequence[Sequence[int]]  # the columns of each
    needs: Sequence[frozenset[int]]  # for each effect, those that must be in while it is
    entry_level: float = 0.05
    stay_level: float = 0.05
    include: int = 0  # so many of the first effects are in every model
    start: int | None = None  # and so many in the first
    stop: int | None = None  # the size at which forward or backward selection ends
    most_steps: int | None = None
    sequential: bool = False  # effects enter in their order, and leave in its reverse
    fast: bool = False  # remove effects without refitting, by Lawless and Singhal's update
    by_residual: bool = False  # stop by the test of all the effects that are out


class EffectMove(NamedTuple):
    effect: int
    enters: bool
    test: ChiSquare
    size: int  # of the model after it
    residual: ChiSquare | None = None  # under `fast`: for all the effects of the step so far


@dataclass
class SelectionStage:
    """A model on the way, and the moves that led to it from the one before."""

    plan: SelectionPlan
    full: Likelihood
    effects: tuple[int, ...]
    fitted: LevelFit
    moves: Sequence[EffectMove] = ()

    @cached_property
    def _scores(self) -> ScoreTests:
        return ScoreTests(self.fitted.fit, self.full)

    @property
    def residual(self) -> ChiSquare | None:
        """The score test of all the effects that are out."""
        return self._scores.of_all() if len(self.effects) < len(self.plan.effects) else None

    @cached_property
    def entry_tests(self) -> dict[int, ChiSquare]:
        plan, inside = self.plan, set(self.effects)
        outside = [effect for effect in range(len(plan.effects)) if effect not in inside]
        eligible = outside[:1] if plan.sequential else outside
        return {e: self._scores.of(plan.effects[e]) for e in eligible if plan.needs[e] <= inside}

    @cached_property
    def removal_tests(self) -> dict[int, ChiSquare]:
        fit, effects = self.fitted.fit, self.plan.effects
        eligible = _removable(self.plan, self.effects)
        return {effect: fit.wald_of(fit.likelihood.places(effects[effect])) for effect in eligible}


def _removable(plan: SelectionPlan, inside: Sequence[int]) -> list[int]:
    needed = frozenset().union(*(plan.needs[effect] for effect in inside))
    candidates = inside[-1:] if plan.sequential else inside
    return [effect for effect in candidates if effect >= plan.include and effect not in needed]


def _strength(test: ChiSquare) -> float:
    """Rises as the probability falls, and goes on rising where that underflows."""
    if not test.df:
        return -1.0
    probability = test.probability
    return float(-np.log(probability)) if probability > 1e-300 else 700 + test.value - test.df


def _extreme(tests: dict[int, ChiSquare], sign: int) -> int:
    strengths = {effect: sign * _strength(test) for effect, test in tests.items()}
    top = max(strengths.values())
    return next(effect for effect, each in strengths.items() if each >= top - _TIE * abs(top))


@dataclass
class EffectStepper:
    """Iterate it for each stage. After the last, `halt` says why there is no other."""

    plan: SelectionPlan
    full: Likelihood
    fit: Callable[[Likelihood], LevelFit]
    halt: Halt | None = None
    _seen: set[tuple[int, ...]] = field(default_factory=set)

    def __iter__(self) -> Iterator[SelectionStage]:
        plan = self.plan
        usual = len(plan.effects) if plan.method == "backward" else 0
        size = max(usual if plan.start is None else plan.start, plan.include)
        yield (stage := self._stage(tuple(range(min(size, len(plan.effects)))), ()))
        steps = 0
        while not isinstance(moves := self._next(stage, steps), Halt):
            before, steps = stage, steps + 1
            effects = tuple(sorted(set(stage.effects) ^ {move.effect for move in moves}))
            is_repeat = effects in self._seen
            if is_repeat and moves[0].enters:
                self.halt = Halt.ENTRY_RECYCLES
                return
            yield (stage := self._stage(effects, moves))
            if is_repeat:
                undoes = [move.effect for move in before.moves] == [moves[0].effect]
                self.halt = Halt.ENTERED_AND_REMOVED if undoes else Halt.REMOVAL_RECYCLES
                return
        self.halt = moves

    def _stage(self, effects: tuple[int, ...], moves: Sequence[EffectMove]) -> SelectionStage:
        self._seen.add(effects)
        columns = [column for effect in effects for column in self.plan.effects[effect]]
        return SelectionStage(self.plan, self.full, effects, self.fit(self.full.on(columns)), moves)

    def _next(self, stage: SelectionStage, steps: int) -> list[EffectMove] | Halt:
        plan = self.plan
        if plan.method == "forward":
            return self._entry(stage)
        if plan.method == "backward":
            return self._removal(stage)
        if steps >= (2 * len(plan.effects) if plan.most_steps is None else plan.most_steps):
            return Halt.STEPS_USED
        removal = self._removal(stage)
        return self._entry(stage) if isinstance(removal, Halt) else removal

    def _entry(self, stage: SelectionStage) -> list[EffectMove] | Halt:
        plan, size = self.plan, len(stage.effects)
        if not (residual := stage.residual):
            return Halt.ALL_ENTERED
        if plan.method == "forward" and plan.stop is not None and size >= plan.stop:
            return Halt.SIZE_REACHED
        if not (tests := stage.entry_tests):
            return Halt.NONE_ENTERS
        best = _extreme(tests, 1)
        if plan.method == "forward" and plan.by_residual:
            if not residual.probability <= plan.entry_level:
                return Halt.RESIDUAL_TEST
        elif not tests[best].probability <= plan.entry_level:
            return Halt.NONE_ENTERS
        return [EffectMove(best, True, tests[best], size + 1)]

    def _removal(self, stage: SelectionStage) -> list[EffectMove] | Halt:
        plan, size = self.plan, len(stage.effects)
        is_backward = plan.method == "backward"
        if not size:
            return Halt.ALL_REMOVED
        if is_backward and size <= (plan.stop or 0):
            return Halt.SIZE_REACHED
        if not (tests := stage.removal_tests):
            return Halt.NONE_LEAVES
        if plan.fast:
            return self._fast_removals(stage) or Halt.NONE_LEAVES
        worst = _extreme(tests, -1)
        if is_backward and plan.by_residual:
            if stage.residual and stage.residual.probability <= plan.stay_level:
                return Halt.RESIDUAL_TEST
        elif tests[worst].probability <= plan.stay_level:
            return Halt.NONE_LEAVES
        return [EffectMove(worst, False, tests[worst], size - 1)]

    def _fast_removals(self, stage: SelectionStage) -> list[EffectMove]:
        """After each removal, the other estimates are regressed on those that were removed."""
        plan, fit = self.plan, stage.fitted.fit
        estimates, covariance = fit.estimates, fit.covariance
        inside, moves, residual = list(stage.effects), [], ChiSquare(0.0, 0)
        least = (plan.stop or 0) if plan.method == "backward" else 0
        while len(inside) > least and (eligible := _removable(plan, inside)):
            places = {effect: fit.likelihood.places(plan.effects[effect]) for effect in eligible}
            blocks = {effect: covariance[np.ix_(at, at)] for effect, at in places.items()}
            tests = {e: quadratic_test(estimates[at], blocks[e]) for e, at in places.items()}
            worst = _extreme(tests, -1)
            test, at = tests[worst], places[worst]
            residual = ChiSquare(residual.value + np.nan_to_num(test.value), residual.df + test.df)
            if (residual if plan.by_residual else test).probability <= plan.stay_level:
                break
            regression = covariance[:, at] @ generalized_inverse(blocks[worst])
            estimates = estimates - regression @ estimates[at]
            covariance = covariance - regression @ covariance[at]
            inside.remove(worst)
            moves.append(EffectMove(worst, False, test, len(inside), residual))
        return moves


def best_by_score(
    null: GeneralizedFit, best: int | None, forced: int, start: int, stop: int | None
) -> tuple[Flags, Floats]:
    """The subsets of each size with the highest score statistics: their columns, and those.

    The statistic is a sum of squares explained, so the search is that of least squares.
    """
    from procreg.engine.subsets.search import best_subsets

    tests = ScoreTests(null, null.likelihood, null.derivatives)
    slopes = null.likelihood.is_slope
    scores, covariance = tests.scores[slopes], tests.covariance[np.ix_(slopes, slopes)]
    total = 2 * np.nan_to_num(tests.of_all().value) + 1  # any sum above the greatest statistic
    matrix = np.block([[covariance, scores[:, None]], [scores, total]])
    subsets = best_subsets(
        matrix, df=len(matrix), best=best, forced=forced, start=start, stop=stop, singular=ALIASED
    )
    return subsets.masks, total - subsets.sse
