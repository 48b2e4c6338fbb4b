"""A FIT of PROC MODEL in one BY group."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from procreg.engine.arrays import Floats, over, squares
from procreg.engine.nonlinear.profile import likelihood_ratio_limits
from procreg.errors import SasError
from procreg.procs.model.nonlinear.equation import EquationRows
from procreg.procs.model.nonlinear.fitting import GroupFit, row_statistics
from procreg.procs.model.plots.series import SeriesView
from procreg.procs.model.rows import ModelRows
from procreg.procs.regression.model.options import iteration_rules
from procreg.procs.regression.model.request import FitRequest
from procreg.record import record


@record
class FitAnalysis:
    request: FitRequest
    group: GroupFit

    @classmethod
    def of(cls, request: FitRequest, rows: ModelRows) -> "FitAnalysis":
        data = EquationRows.of(request.equation, rows)
        start = np.array([request.values[name] for name in request.equation.names])
        group = GroupFit.of(rows, data, start, request.bounds, iteration_rules(request.options))
        if (kind := request.options["hccme"]) != "no":
            used = group.used
            robust = group.fit.with_sandwich(
                used.derivatives, used.residual, used.weight, int(kind)
            )
            group = replace(group, fit=robust)
        return cls(request, group)

    @property
    def message(self) -> str:
        """Of convergence or failure, without NOTE or ERROR."""
        iterations = self.group.fit.search.iterations
        criterion = f"CONVERGE={self.request.options['converge']:g}".upper()
        if self.group.has_converged:
            return f"At OLS Iteration {iterations} {criterion} Criteria Met."
        return (
            f"The parameter estimates failed to converge for OLS after {iterations} iterations "
            f"using {criterion} as the convergence criteria."
        )

    def write_log(self) -> None:
        log = self.group.rows.context.log
        if self.group.has_converged:
            log.note(self.message)
        else:
            log.error(SasError(self.message, self.request.position))
        if self.request.options["fsrsq"]:
            log.note("FSRSQ prints nothing: OLS has no instruments, and so no first stage.")
        self.group.warn()

    @cached_property
    def _scale(self) -> Floats:
        return np.sqrt(self.group.used.weight)

    @cached_property
    def residuals(self) -> Floats:
        """Of the rows used, times the square roots of their weights."""
        return self.group.used.residual * self._scale

    @cached_property
    def basis(self) -> Floats:
        """An orthonormal one of the weighted derivatives."""
        tangent = self.group.fit.tangent
        return (self.group.used.derivatives * self._scale[:, None]) @ tangent.inverse_root

    def profile_limits(self, alpha: float) -> Floats:
        group, rules = self.group, iteration_rules(self.request.options)
        return likelihood_ratio_limits(
            group.data.linearize, group.fit, group.bounds.limits, rules, alpha
        )

    def view(self) -> SeriesView:
        group = self.group
        student = row_statistics(group.fit, group.used, 0.05)["student"]
        leverage = squares(self.basis)
        cookd = over(student**2 * leverage, (1 - leverage) * group.fit.rank)
        numbers, used = np.flatnonzero(group.values.used).astype(float) + 1, group.used
        return SeriesView(
            self.request.response, numbers, used.observed, used.residual, student, cookd
        )
