"""One BY group's robust fit, its outliers and leverage points, and its tests."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import special

from procreg.engine.arrays import EngineError, Flags, Floats, over
from procreg.engine.generalized.fit import ChiSquare, quadratic_test
from procreg.engine.robust.basis import RobustProblem
from procreg.engine.robust.concentration import (
    DegenerateScatterError,
    Distances,
    SearchPlan,
    robust_distances,
)
from procreg.engine.robust.reweighting import MEstimate, final_least_squares, m_estimate
from procreg.engine.robust.scales import standardized
from procreg.errors import unsupported
from procreg.procs.model.fitted import FittedModel
from procreg.procs.model.rows import ModelRows, RowPiece
from procreg.procs.regression.robustreg.methods import RobustMethod, TrimmedFit, subset_size
from procreg.record import record
from procreg.syntax.effects import Effects
from procreg.syntax.statements import Statement


@record
class RobustEstimates:
    """Arrays run over all the design's parameters. One that is not `free` is 0."""

    estimate: Floats
    covariance: Floats
    free: Flags
    scale: float


@record
class RobustTest:
    label: str
    reduced: RobustEstimates
    converged: bool
    rho: ChiSquare
    factor: float  # the rho statistic over its chi-square, on one degree of freedom
    wald: ChiSquare


class RobustAnalysis:
    """LTS leaves its fit in `trimmed`; the other methods leave theirs in `reweighted`."""

    def __init__(self, rows: ModelRows, method: RobustMethod, model: Statement) -> None:
        self.rows, self.method, self.model, self.options = rows, method, model, model.options
        self.free = ~rows.least_squares(singular=self.options["singular"]).aliased
        if not self.free.any():
            raise EngineError("The model has no parameter to estimate.")
        if len(rows.observations) <= self.free.sum():
            raise EngineError("There must be more observations than parameters.")
        self.problem = self._problem(self.free)
        self.trimmed: TrimmedFit | None = None
        self.reweighted: MEstimate | None = None
        self.fit: TrimmedFit | MEstimate
        if method.name == "lts":
            self.fit = self.trimmed = method.trimmed_fit(self.problem, self.options["cutoff"])
        else:
            self.fit = self.reweighted = method.reweighted_fit(self.problem)

    def _problem(self, free: Flags) -> RobustProblem:
        spec, used = self.rows.spec, self.rows.observations
        weight = used.weight if spec.weight else None
        return RobustProblem.of(used.x, used.y, weight, free, spec.intercept and bool(free[0]))

    @property
    def converged(self) -> bool:
        return self.reweighted is None or self.reweighted.converged

    @cached_property
    def estimates(self) -> RobustEstimates:
        if self.reweighted:
            return self._estimates(self.reweighted, self.free)
        estimate = self.problem.transform @ self.fit.coefficients
        unknown = np.full((len(estimate),) * 2, np.nan)
        return RobustEstimates(estimate, unknown, self.free, self.fit.scale)

    def _estimates(self, fit: MEstimate, free: Flags) -> RobustEstimates:
        covariance = fit.covariance(self.method.options["asympcov"])
        return RobustEstimates(fit.estimate, covariance, free, fit.scale)

    @cached_property
    def final_estimates(self) -> RobustEstimates:
        """Least squares without the outliers."""
        estimate, covariance, scale = final_least_squares(self.problem, ~self.outliers)
        return RobustEstimates(estimate, covariance, self.free, scale)

    @cached_property
    def fitted_model(self) -> FittedModel:
        estimates = self.estimates
        model = FittedModel.of(self.rows, estimates.estimate, estimates.covariance)
        statistics = {"n": float(self.problem.rows), "scale": estimates.scale}
        return replace(model, aliased=~self.free, mse=estimates.scale**2, statistics=statistics)

    # The rows

    @cached_property
    def _standardized(self) -> Floats:
        return standardized(self.problem.cleaned_residuals(self.fit.coefficients), self.fit.scale)

    @property
    def standardized_residuals(self) -> Floats:
        return self._standardized if self.fit.scale else np.full(self.problem.rows, np.nan)

    @cached_property
    def outliers(self) -> Flags:
        return abs(self._standardized) > self.options["cutoff"]

    @cached_property
    def regressor_count(self) -> int:
        return self.problem.rank - self.problem.intercept

    @cached_property
    def distances(self) -> Distances:
        problem, settings = self.problem, self.options.arguments("leverage")
        if not self.regressor_count:
            raise EngineError("Leverage needs a model with a regressor.")
        kept = subset_size(settings, "h", problem.rows, self.regressor_count)
        regressors = self.rows.observations.x[:, self.free][:, int(problem.intercept) :]
        x = np.column_stack([np.ones(problem.rows), regressors])
        try:
            return robust_distances(
                x, kept, settings["mcdalpha"], SearchPlan(seed=self.method.seed)
            )
        except (DegenerateScatterError, np.linalg.LinAlgError):
            what = "Leverage where most rows lie on one plane, as with a rare CLASS level,"
            raise unsupported(what, self.model.position) from None

    @cached_property
    def leverage_cutoff(self) -> float:
        settings = self.options.arguments("leverage")
        usual = np.sqrt(special.chdtri(self.regressor_count, settings["cutoffalpha"]))
        return settings["cutoff"] or float(usual)

    @property
    def leverage_points(self) -> Flags:
        return self.distances.robust > self.leverage_cutoff

    def _of_used_rows(self, keyword: str) -> Floats | Flags:
        match keyword:
            case "sresidual":
                return self.standardized_residuals
            case "weight" if self.reweighted:
                return self.reweighted.loss.weight(self._standardized)
            case "weight":
                return ~self.outliers
            case "outlier":
                return self.outliers
            case "md":
                return self.distances.mahalanobis
            case "rd":
                return self.distances.robust
        return self.leverage_points

    @cached_property
    def _of_all_rows(self) -> dict[str, Floats]:
        return {}

    def statistics(self, piece: RowPiece, keywords: Collection[str]) -> dict[str, Floats]:
        """OUTPUT's. A row that was not used has a prediction, and nothing of the fit's own."""
        predictions = {"predicted", "residual", "stdp", "stdi"}.intersection(keywords)
        values = self.fitted_model.predict(piece.chunk, predictions)
        for keyword in set(keywords) - predictions:
            if keyword not in self._of_all_rows:
                column = self._of_all_rows[keyword] = np.full(len(self.rows.held.used), np.nan)
                column[self.rows.held.used] = self._of_used_rows(keyword)
            values[keyword] = self._of_all_rows[keyword][piece.span]
        return values

    # TEST

    def test(self, statement: Statement[Effects]) -> RobustTest:
        full, terms = self.reweighted, self.rows.terms
        assert full is not None
        effects = terms.find(statement.body, self.rows.spec.dataset, statement.position)
        tested = np.zeros(len(self.free), bool)
        tested[terms.joined(effects)] = True
        tested, free = tested & self.free, self.free & ~tested
        if not free.any():
            raise EngineError("A TEST must leave a parameter in the model.")
        problem = self._problem(free)
        start = problem.least_squares(problem.weighted(full.loss.weight(full.standardized)))
        reduced = m_estimate(problem, full.loss, full.scale, self.method.stopping, start)
        factor, df = full.loss.test_factor(), int(tested.sum())
        rise = max(reduced.objective - full.objective, 0.0) if df and full.scale else np.nan
        covariance = self.estimates.covariance[np.ix_(tested, tested)]
        return RobustTest(
            statement.label,
            self._estimates(reduced, free),
            reduced.converged,
            ChiSquare(over(2 * rise, factor), df),
            factor,
            quadratic_test(full.estimate[tested], np.nan_to_num(covariance)),
        )
