"""Newton's method, or Fisher scoring, with a ridge whenever a step would lower the likelihood."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from procreg.engine.arrays import EngineError, Flags, Floats, Number, outer, over
from procreg.engine.generalized.families import Derivatives
from procreg.engine.generalized.fit import FitEnding, GeneralizedFit, Iterate
from procreg.engine.generalized.likelihood import ALIASED, generalized_inverse
from procreg.record import record

_FIRST_RIDGE, _RIDGE_GROWTH, _LARGEST_RIDGE = 1e-4, 4.0, 1e12
_MOST_HALVINGS = 30
_ROUNDING = 1e-14  # of a log likelihood, relatively
_SMALL_ESTIMATE = 0.01  # the change in a smaller one is taken absolutely


@record
class StoppingRule:
    """The fit has converged once any of the criteria falls below its limit."""

    iterations: int = 25
    gradient: float = 0.0  # g'H⁻¹g over the size of the log likelihood
    relative_gain: float = 0.0  # in the log likelihood, by the last step
    absolute_gain: float = 0.0
    last_step: float = 0.0  # its largest relative change in an estimate
    next_step: float = 0.0
    ridging: str = "relative"  # "absolute" adds to the diagonal; "none" halves steps instead
    takes_last_step: bool = False  # the one whose size met a criterion
    # Gives an ending for a fit that should stop although it has not converged.
    check: Callable[[GeneralizedFit], FitEnding | None] | None = None

    def limit_of_gradient(self, log_likelihood: Number) -> Number:
        return self.gradient * _size(log_likelihood)

    def is_met(self, fit: GeneralizedFit, step: Floats) -> bool:
        unshift = fit.likelihood.unshift
        if abs(fit.derivatives.gradient @ step) < self.limit_of_gradient(fit.log_likelihood):
            return True
        if self.next_step and _relative_change(fit.estimates, unshift(step)) < self.next_step:
            return True
        if len(fit.history) < 2:
            return not step.any()
        before = fit.history[-2]
        gain = abs(fit.log_likelihood - before.log_likelihood)
        if gain < max(self.absolute_gain, self.relative_gain * _size(fit.log_likelihood)):
            return True
        if not self.last_step:
            return False
        change = _relative_change(unshift(before.point), unshift(fit.point - before.point))
        return change < self.last_step


def _size(log_likelihood: Any) -> Any:
    return abs(log_likelihood) + 1e-6


def _relative_change(estimates: Floats, change: Floats) -> float:
    sizes = np.where(np.abs(estimates) < _SMALL_ESTIMATE, 1.0, np.abs(estimates))
    return float(np.max(np.abs(change) / sizes, initial=0.0))


def is_finite(derivatives: Derivatives) -> bool:
    return bool(np.isfinite(derivatives.log_likelihood + derivatives.information.sum()))


def maximize(
    start: GeneralizedFit, rule: StoppingRule, restrictions: Floats | None = None
) -> GeneralizedFit:
    """Iterate on the free parameters. The result is the iterate at which the rule was met.

    `restrictions` are linear functions of a point that keep the values they have at the start.
    """
    if not is_finite(start.derivatives):
        raise EngineError("The likelihood cannot be computed at the starting values.")
    fit = replace(
        start, ending=FitEnding.CONVERGED, history=[Iterate(0.0, start.log_likelihood, start.point)]
    )
    stepper = _StepFinder(rule.ridging, restrictions)
    for iteration in count():
        step = stepper.newton_step(fit)
        if step is not None and rule.is_met(fit, step):
            if rule.takes_last_step and iteration < rule.iterations:
                fit = stepper.improved(fit, step) or fit
            return fit  # with the covariance that the step has cached
        if rule.check and (ending := rule.check(fit)):
            return replace(fit, ending=ending)
        if iteration >= rule.iterations:
            break
        if not (better := stepper.improved(fit, step)):
            return replace(fit, ending=FitEnding.STALLED)
        fit = better
    return replace(fit, ending=FitEnding.ITERATION_LIMIT)


def projected(point: Floats, covariance: Floats, restrictions: Floats | None) -> Floats:
    """The nearest point, as the covariance measures it, at which the restrictions are 0."""
    if restrictions is None:
        return point
    spread = covariance @ restrictions.T
    inverse = generalized_inverse(restrictions @ spread, singular=ALIASED / 100)
    return point - spread @ (inverse @ (restrictions @ point))


class _StepFinder:
    """As in SAS, the ridge that last worked is the next one tried, or a step less if it was
    the first that was tried.
    """

    def __init__(self, ridging: str, restrictions: Floats | None) -> None:
        self.ridging = ridging
        self.restrictions = restrictions
        self.ridge = _FIRST_RIDGE

    def newton_step(self, fit: GeneralizedFit, added: Floats | None = None) -> Floats | None:
        """None where the likelihood is not concave."""
        information = fit.derivatives.information
        if added is not None:
            information = information + added
        covariance = (
            fit.point_covariance if added is None else generalized_inverse(information, fit.free)
        )
        is_definite = (covariance.diagonal() > 0)[fit.free].all()  # no pivot was passed over
        if fit.likelihood.observed and not is_definite and _is_indefinite(information, fit.free):
            return None
        return projected(covariance @ fit.derivatives.gradient, covariance, self.restrictions)

    def improved(self, fit: GeneralizedFit, step: Floats | None) -> GeneralizedFit | None:
        least = fit.log_likelihood - _ROUNDING * abs(fit.log_likelihood)
        for ridge, trial in self._trials(fit, step):
            if trial is None:
                continue
            point = fit.point + trial
            derivatives = fit.likelihood.at(point)
            if is_finite(derivatives) and derivatives.log_likelihood >= least:
                if ridge:
                    self.ridge = ridge / _RIDGE_GROWTH if ridge == self.ridge else ridge
                history = [*fit.history, Iterate(ridge, derivatives.log_likelihood, point)]
                return replace(fit, point=point, derivatives=derivatives, history=history)
        return None

    def _trials(
        self, fit: GeneralizedFit, step: Floats | None
    ) -> Iterator[tuple[float, Floats | None]]:
        yield 0.0, step
        if self.ridging == "none" and step is not None:
            yield from ((0.0, step / 2**halvings) for halvings in range(1, _MOST_HALVINGS))
            return
        # The ridge is on the diagonal for the parameters themselves, not for the shifted ones.
        identity = np.eye(len(fit.point))
        to_estimates, to_point = (fit.likelihood.unshift(identity, sign) for sign in (1, -1))
        sizes = np.abs((to_point * (fit.derivatives.information @ to_point)).sum(axis=0))
        if self.ridging == "absolute":
            sizes = np.ones_like(sizes)
        unit = to_estimates.T * sizes @ to_estimates
        ridge = self.ridge
        while ridge < _LARGEST_RIDGE:
            yield ridge, self.newton_step(fit, ridge * unit)
            ridge *= _RIDGE_GROWTH


def _is_indefinite(information: Floats, free: Flags) -> bool:
    information = information[np.ix_(free, free)]
    lengths = np.sqrt(np.abs(information.diagonal()))
    scaled = over(information, outer(lengths, lengths), 0.0)
    return bool(np.linalg.eigvalsh(scaled).min(initial=0.0) < -ALIASED)
