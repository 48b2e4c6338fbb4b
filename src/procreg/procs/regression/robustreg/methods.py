"""METHOD= and its options, carried out on one group's rows."""

from functools import partial

import numpy as np

from procreg.engine.arrays import Floats, over
from procreg.engine.robust import scales
from procreg.engine.robust.basis import RobustProblem
from procreg.engine.robust.concentration import (
    SearchPlan,
    least_trimmed_squares,
    s_start,
    trimmed_location_squares,
)
from procreg.engine.robust.losses import Bisquare, Hampel, Loss
from procreg.engine.robust.reweighting import MEstimate, Stopping, location, m_estimate
from procreg.errors import SasError
from procreg.procs.regression.robustreg.options import LOSSES, M_OPTIONS
from procreg.record import record
from procreg.syntax.options import Options

_MM_CUTOFF = 3.44  # for 85% efficiency


@record
class TrimmedFit:
    problem: RobustProblem
    kept: int
    coefficients: Floats
    trimmed_squares: float
    trimmed_scale: float
    scale: float  # of the rows that lie within the cutoff on the trimmed scale

    @property
    def rsquare(self) -> float:
        y = self.problem.y
        if self.problem.intercept:
            return 1 - over(self.trimmed_squares, trimmed_location_squares(y, self.kept))
        return 1 - over(self.trimmed_squares, np.sort(y * y)[: self.kept].sum())


@record
class RobustMethod:
    name: str  # "m", "lts", "s" or "mm"
    options: Options
    seed: int

    @classmethod
    def of(cls, options: Options) -> "RobustMethod":
        """From those of the PROC statement."""
        name, settings = options["method"] or ("m", Options(M_OPTIONS))
        method = cls(name, settings, abs(options["seed"]))
        loss = method.loss if name == "m" else None
        if isinstance(loss, Hampel) and not loss.a <= loss.b < loss.c:
            message = "Hampel's weight function needs A <= B < C."
            raise SasError(message, settings.position("weightfunction"))
        return method

    @property
    def loss(self) -> Loss:
        if self.name == "m":
            name, constants = self.options["weightfunction"] or ("bisquare", {})
            return LOSSES[name](**{key: constants[key] for key in constants})
        return self.chi if self.name == "s" else self._bisquare(_MM_CUTOFF)

    def _bisquare(self, usual_cutoff: float) -> Bisquare:
        efficiency = self.options["eff"]
        return Bisquare.with_efficiency(efficiency) if efficiency else Bisquare(usual_cutoff)

    @property
    def stopping(self) -> Stopping:
        if "convergence" not in self.options:
            return Stopping(most_iterations=self.options["maxiter"])
        watched, settings = self.options["convergence"]
        return Stopping(watched, settings["eps"], self.options["maxiter"])

    @property
    def starts_from_lts(self) -> bool:
        return self.name == "lts" or (self.name == "mm" and self.options["initest"] == "lts")

    @property
    def scale_is_estimated_with_the_fit(self) -> bool:
        return self.name == "m" and not isinstance(self.options["scale"], float)

    @property
    def chi(self) -> Bisquare:
        """The function that defines the scale of S and MM."""
        cutoff = self.options["k0"]
        return self._bisquare(cutoff) if self.name == "s" else Bisquare(cutoff)

    def kept(self, problem: RobustProblem) -> int:
        """The number of squares that LTS minimizes."""
        option = "h" if self.name == "lts" else "inith"
        return subset_size(self.options, option, problem.rows, problem.rank)

    def trimmed_fit(self, problem: RobustProblem, cutoff: float) -> TrimmedFit:
        options, kept = self.options, self.kept(problem)
        plan = SearchPlan(options["nrep"], options["cstep"], options["nbest"], self.seed)
        coefficients = least_trimmed_squares(problem, kept, plan)
        squares = np.square(problem.cleaned_residuals(coefficients))
        least = float(np.partition(squares, kept - 1)[:kept].sum())
        first = scales.trimmed_scale(least, kept, problem.rows)
        within = squares[squares <= (cutoff * first) ** 2]
        second = float(np.sqrt(over(within.sum(), len(within) - problem.rank)))
        return TrimmedFit(problem, kept, coefficients, least, first, second)

    def reweighted_fit(self, problem: RobustProblem) -> MEstimate:
        if self.name == "m":
            return m_estimate(problem, self.loss, self._scale_rule(problem.rank), self.stopping)
        scale = partial(scales.tukey_scale, self.chi.c, problem.rank)
        if self.starts_from_lts:
            plan = SearchPlan(seed=self.seed)
            start = least_trimmed_squares(problem.with_weights_applied(), self.kept(problem), plan)
        else:
            starts = self.options["nrep"] if self.name == "s" else SearchPlan().starts
            near = s_start(problem, self.chi, SearchPlan(starts, seed=self.seed))
            s_estimate = m_estimate(problem, self.chi, scale, self.stopping, near)
            if self.name == "s":
                return s_estimate
            start = s_estimate.coefficients
        fixed = float(scale(problem.cleaned_residuals(start)))
        return m_estimate(problem, self.loss, fixed, self.stopping, start)

    def location(self, problem: RobustProblem) -> float:
        """Of the response alone, for R-square."""
        if not problem.intercept:
            return 0.0
        return float(location(problem, self.loss, scales.median_scale, self.stopping).estimate[0])

    def location_scale(self, problem: RobustProblem) -> float:
        """The S estimate of the response's own scale."""
        rule = partial(scales.tukey_scale, self.chi.c, int(problem.intercept))
        if not problem.intercept:
            return float(rule(problem.y))
        return location(problem, self.chi, rule, self.stopping).scale

    def _scale_rule(self, parameters: int) -> scales.ScaleRule | float:
        choice = self.options["scale"]
        if isinstance(choice, float):
            return choice
        if choice is None or choice[0] == "med":
            return scales.median_scale
        name, settings = choice
        rule = scales.huber_scale if name == "huber" else scales.tukey_scale
        return partial(rule, settings["d"], parameters)


def subset_size(options: Options, option: str, rows: int, columns: int) -> int:
    """H=, the rows that a trimmed estimate keeps."""
    size, least = options[option], max(rows // 2 + 1, columns + 1)
    if size is None:
        return min(max((3 * rows + columns + 1) // 4, least), rows)
    if not least <= size <= rows:
        message = f"With {rows} observations, {option.upper()}= must be from {least} to {rows}."
        raise SasError(message, options.position(option))
    return size
