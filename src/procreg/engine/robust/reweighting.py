"""M estimates by iteratively reweighted least squares, with their covariance and tests."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from procreg.engine.arrays import Flags, Floats, over
from procreg.engine.robust.basis import BasisColumns, RobustProblem, ridged
from procreg.engine.robust.losses import Loss
from procreg.engine.robust.scales import ScaleRule, standardized
from procreg.record import record


class Stopping(NamedTuple):
    """The relative change in what is `watched`: "coef", "resid" or "weight"."""

    watched: str = "coef"
    tolerance: float = 1e-8
    most_iterations: int = 1000


class RobustGoodness(NamedTuple):
    rsquare: float
    aicr: float
    bicr: float
    deviance: float


@record
class MEstimate:
    problem: RobustProblem
    loss: Loss
    coefficients: Floats
    scale: float
    converged: bool
    history: list[tuple[float, Floats]]  # each iteration's scale and estimates

    @property
    def estimate(self) -> Floats:
        return self.problem.transform @ self.coefficients

    @cached_property
    def standardized(self) -> Floats:
        return standardized(self.problem.cleaned_residuals(self.coefficients), self.scale)

    @cached_property
    def objective(self) -> float:
        return float(self.problem.weighted(self.loss.rho(self.standardized)).sum())

    def covariance(self, form: str) -> Floats:
        """Huber's three forms "h1" to "h3", or "h4", which weights the crossproducts."""
        problem, u = self.problem, self.standardized
        n, p, slopes = problem.rows, problem.rank, self.loss.slope(u)
        mean = slopes.mean()
        if not mean > 0:
            return np.full((len(problem.transform),) * 2, np.nan)
        correction = 1 + p / n * slopes.var() / mean**2
        variance = self.scale**2 * over(np.square(self.loss.psi(u)).sum(), n - p)

        def crossproducts(weights: Floats) -> Floats:
            return problem.columns.crossproducts(problem.weighted(weights))

        if form in ("h1", "h4"):
            weights = np.ones(n) if form == "h1" else self.loss.weight(u)
            inverse = np.linalg.inv(ridged(crossproducts(weights / weights.mean())))
            matrix = (correction / mean) ** 2 * inverse
        else:
            inverse = np.linalg.inv(ridged(crossproducts(slopes)))
            if form == "h2":
                matrix = correction / mean * inverse
            else:
                matrix = inverse @ crossproducts(np.ones(n)) @ inverse / correction
        return variance * (problem.transform @ matrix @ problem.transform.T)

    def goodness(self, location: float) -> RobustGoodness:
        """`location` is a robust one of the response, against which R-square measures the fit."""
        problem, loss, u = self.problem, self.loss, self.standardized
        total = problem.weighted(loss.rho(standardized(problem.y - location, self.scale))).sum()
        penalty = over(np.square(loss.psi(u)).mean(), loss.slope(u).mean())
        return RobustGoodness(
            1 - over(self.objective, total),
            2 * self.objective + 2 * problem.rank * penalty,
            2 * self.objective + problem.rank * np.log(problem.rows),
            2 * self.scale**2 * self.objective,
        )


def m_estimate(
    problem: RobustProblem,
    loss: Loss,
    scale: ScaleRule | float,
    stopping: Stopping,
    start: Floats | None = None,
) -> MEstimate:
    """From least squares, unless there is a `start`. A rule resets the scale in each iteration."""
    if start is None:
        start = problem.least_squares(problem.weighted(np.ones(problem.rows)))
    coefficients, previous, history = start, None, list[tuple[float, Floats]]()
    while True:
        residuals = problem.cleaned_residuals(coefficients)
        current = float(scale(residuals) if callable(scale) else scale)
        weights = loss.weight(standardized(residuals, current))
        estimate = problem.transform @ coefficients
        watched = {"coef": estimate, "resid": residuals, "weight": weights}[stopping.watched]
        converged = not current or (
            previous is not None and _is_settled(previous, watched, stopping.tolerance)
        )
        history.append((current, estimate))
        if converged or len(history) > stopping.most_iterations:
            break
        step = problem.step(residuals, problem.weighted(weights))
        if converged := abs(step).max() <= 1e-14 * abs(coefficients).max():  # only rounding
            break
        coefficients, previous = coefficients + step, watched
    return MEstimate(problem, loss, coefficients, current, bool(converged), history)


def _is_settled(before: Floats, after: Floats, tolerance: float) -> bool:
    return bool((abs(after - before) <= tolerance * abs(before)).all())


def location(problem: RobustProblem, loss: Loss, scale: ScaleRule, stopping: Stopping) -> MEstimate:
    """The M estimate of the response's centre."""
    constant = replace(
        problem,
        columns=BasisColumns(np.ones((problem.rows, 1))),
        transform=np.eye(1),
        intercept=True,
    )
    return m_estimate(constant, loss, scale, stopping)


def final_least_squares(problem: RobustProblem, kept: Flags) -> tuple[Floats, Floats, float]:
    """The estimates, their covariance and the scale, from the `kept` rows alone."""
    weights = problem.weighted(kept.astype(float))
    coefficients = problem.least_squares(weights)
    squares = weights @ np.square(problem.cleaned_residuals(coefficients))
    variance = over(squares, kept.sum() - problem.rank)
    inverse = np.linalg.inv(ridged(problem.columns.crossproducts(weights)))
    transform = problem.transform
    return transform @ coefficients, variance * transform @ inverse @ transform.T, variance**0.5
