"""The iterations of nonlinear least squares, with SAS's steps and stopping rules."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from procreg.engine.arrays import EPS, Flags, Floats
from procreg.engine.nonlinear.tangent import SINGULAR, Linearization, TangentFit
from procreg.record import record

Method = Literal["gauss", "marquardt", "newton", "gradient"]
Outcome = Literal["converged", "out of iterations", "no improvement"]
Linearizer = Callable[[Floats, int], Linearization]  # takes the estimates and the iteration

_FLOOR = 1e-6  # added to the denominator of a relative change
_FIRST_RIDGE, _LEAST_RIDGE = 1e-7, 1e-10
_FAR = 0.01
_UNSEEN = 1e3 * EPS  # a relative change of the objective that rounding can hide


@record
class IterationRules:
    """It stops when every tolerance that is not None is met, or the objective is negligible."""

    method: Method = "gauss"
    most_iterations: int = 100
    most_subiterations: int = 30
    offset: float | None = 1e-5
    objective_change: float | None = None
    parameter_change: float | None = None
    negligible: float = SINGULAR
    singular: float = SINGULAR
    halves: bool = True  # if not, a step may raise the objective
    falls_back: bool = False  # on Marquardt's method, when halving finds no better point
    shortfall: float = 0.0  # the share of a short step's shortfall that the next step starts with


class Bounds(NamedTuple):
    lower: Floats
    upper: Floats

    @classmethod
    def none(cls, count: int) -> "Bounds":
        return cls(np.full(count, -np.inf), np.full(count, np.inf))

    def block(self, estimate: Floats, direction: Floats) -> Flags:
        """The parameters that the direction would take beyond the bound where they stand."""
        below, above = estimate <= self.lower, estimate >= self.upper
        return (below & (direction < 0)) | (above & (direction > 0))

    def moved(self, estimate: Floats, step: Floats, length: float) -> tuple[Floats, float]:
        """The end of the step, which stops at the first bound in its way, and its length."""
        walls = np.where(step < 0, self.lower, self.upper)
        room = np.divide(walls - estimate, step, np.full(len(step), np.inf), where=step != 0)
        length = min(length, room.min())
        return np.where(room <= length, walls, estimate + length * step), length


class LeastSquaresIterate(NamedTuple):
    estimate: Floats
    objective: float
    n: int
    offset: float
    subiterations: int


class RelativeChange(NamedTuple):
    """The largest among the parameters."""

    parameter: int
    size: float

    @classmethod
    def of(cls, step: Floats, start: Floats) -> "RelativeChange":
        sizes = np.abs(step) / (np.abs(start) + _FLOOR)
        return cls(int(sizes.argmax()), float(sizes.max()))


@dataclass
class Minimization:
    """`history` starts with the starting values. `tangent` is at its last entry."""

    tangent: TangentFit
    method: Method
    history: list[LeastSquaresIterate] = field(default_factory=list)
    outcome: Outcome = "converged"

    @property
    def iterations(self) -> int:
        return len(self.history) - 1

    @property
    def subiterations(self) -> int:
        return sum(iterate.subiterations for iterate in self.history)

    @property
    def prospective_change(self) -> RelativeChange:
        return RelativeChange.of(self.tangent.gauss_step, self.tangent.point.estimate)

    @property
    def retrospective_change(self) -> RelativeChange:
        if not self.iterations:
            return RelativeChange(0, np.nan)
        before, last = (iterate.estimate for iterate in self.history[-2:])
        return RelativeChange.of(last - before, before)

    @property
    def growing(self) -> Flags:
        """The parameters that are far from done, if another rule than the offset ended it."""
        size = np.abs(self.tangent.point.estimate)
        growth = np.abs(self.tangent.point.estimate + self.tangent.gauss_step) - size
        return (growth > _FAR * np.maximum(size, 1.0)) & (self.tangent.offset > _FAR)

    def objective_change(self, divisor: float = 1.0) -> float:
        """Of the objective over `divisor`, in the last iteration."""
        if not self.iterations:
            return np.nan
        before, last = (iterate.objective / divisor for iterate in self.history[-2:])
        return abs(before - last) / (abs(before) + _FLOOR)


def minimize(
    linearize: Linearizer, start: Linearization, bounds: Bounds, rules: IterationRules
) -> Minimization:
    search = _StepSearch(linearize, bounds, rules)
    state, subiterations = Minimization(search.tangent_at(start), rules.method), 0
    while True:
        point = state.tangent.point
        state.history.append(
            LeastSquaresIterate(
                point.estimate, point.objective, point.n, state.tangent.offset, subiterations
            )
        )
        if _has_converged(state, rules):
            return state
        if state.iterations >= rules.most_iterations:
            state.outcome = "out of iterations"
            return state
        better, subiterations = search.improve(state.tangent, state.iterations + 1)
        if better is None and rules.falls_back and state.method != "marquardt":
            state.method = "marquardt"
            search = _StepSearch(linearize, bounds, replace(rules, method="marquardt"))
            better, subiterations = search.improve(state.tangent, state.iterations + 1)
        if better is None:
            state.outcome = "no improvement"
            return state
        state.tangent = search.tangent_at(better)


def _has_converged(state: Minimization, rules: IterationRules) -> bool:
    if state.tangent.point.sse <= rules.negligible:
        return True
    measures = (
        (rules.offset, lambda: state.tangent.offset),
        (rules.objective_change, state.objective_change),
        (rules.parameter_change, lambda: state.retrospective_change.size),
    )
    return all(measure() < limit for limit, measure in measures if limit is not None)


class _StepSearch:
    """It remembers Marquardt's ridge and the length of the last step between iterations."""

    def __init__(self, linearize: Linearizer, bounds: Bounds, rules: IterationRules) -> None:
        self._linearize, self._bounds, self._rules = linearize, bounds, rules
        self._ridge, self._length = _FIRST_RIDGE, 1.0

    def tangent_at(self, point: Linearization) -> TangentFit:
        held = self._bounds.block(point.estimate, point.descent)
        return TangentFit.of(point, held, self._rules.singular)

    def improve(self, tangent: TangentFit, iteration: int) -> tuple[Linearization | None, int]:
        """A better point, if there is one, and the number of trials that failed before it."""
        rules = self._rules
        length = 1 - rules.shortfall * (1 - self._length)
        for failures in range(rules.most_subiterations + 1):
            estimate, taken = self._bounds.moved(
                tangent.point.estimate, self._step(tangent), length
            )
            trial = self._linearize(estimate, iteration)
            if self._is_better(trial, tangent):
                self._ridge = max(self._ridge / 10, _LEAST_RIDGE)
                self._length = length
                return trial, failures
            if rules.method == "marquardt":
                self._ridge *= 10
            else:
                length = taken / 2
        return None, rules.most_subiterations

    def _step(self, tangent: TangentFit) -> Floats:
        """A parameter that the step would take through its bound stays out of it."""
        while True:
            match self._rules.method:
                case "gauss":
                    step = tangent.gauss_step
                case "marquardt":
                    step = tangent.marquardt_step(self._ridge)
                case "newton":
                    step = tangent.newton_step()
                case "gradient":
                    step = tangent.gradient_step()
            blocked = self._bounds.block(tangent.point.estimate, step)
            if not blocked.any():
                return step
            tangent = TangentFit.of(tangent.point, tangent.held | blocked, self._rules.singular)

    def _is_better(self, trial: Linearization, tangent: TangentFit) -> bool:
        """A point is never better for having lost rows."""
        point = tangent.point
        if trial.n < point.n or not trial.is_finite:
            return False
        if not self._rules.halves:
            return True
        if trial.n > point.n:
            return trial.objective / trial.n < point.objective / point.n
        slack = _UNSEEN * abs(point.objective) if tangent.offset**2 < _UNSEEN else 0.0
        return trial.objective < point.objective + slack
