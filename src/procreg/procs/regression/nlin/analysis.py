"""PROC NLIN in one BY group: the search of the grid, the fit, and what the log says of it."""

from typing import NamedTuple

import numpy as np

from procreg.engine.arrays import EPS, Floats
from procreg.procs.model.nonlinear.equation import EquationRows
from procreg.procs.model.nonlinear.fitting import GroupFit
from procreg.procs.model.rows import ModelRows
from procreg.procs.regression.nlin.options import iteration_rules
from procreg.procs.regression.nlin.request import NlinRequest
from procreg.record import record
from procreg.syntax.options import Options

SINGULAR_NOTE = "The (approximate) Hessian is singular."
_FAILURES = {
    "out of iterations": "Maximum number of iterations exceeded.",
    "no improvement": "Step size shows no improvement.",
}
_DERIVATIVE_TOLERANCE = 1e-4
_FAR_OFFSET = 0.5  # a further step would remove a quarter of the SSE
_ROUNDING = 16 * EPS


class GridSearch(NamedTuple):
    """The points that are listed: all, or under BEST= the best in their order of merit."""

    points: Floats
    objectives: Floats


@record
class NlinAnalysis:
    group: GroupFit
    grid: GridSearch | None

    @classmethod
    def of(cls, request: NlinRequest, options: Options, rows: ModelRows) -> "NlinAnalysis":
        data = EquationRows.of(request.equation, rows)
        bounds, points, grid = request.written.bounds, request.written.grid(), None
        start = points[0]
        if len(points) > 1:
            points = points.clip(*bounds.limits)
            objectives, counts = data.objectives(points)
            objectives[(counts < counts.max()) | (counts == 0)] = np.nan  # they lost rows
            ranked = np.argsort(objectives, kind="stable")
            shown = ranked[: options["best"]] if options["best"] else slice(None)
            start, grid = points[ranked[0]], GridSearch(points[shown], objectives[shown])
        rules = iteration_rules(options)
        return cls(GroupFit.of(rows, data, start, bounds, rules, options["sigsq"]), grid)

    @property
    def is_singular(self) -> bool:
        return bool(self.group.fit.tangent.aliased.any())

    @property
    def messages(self) -> list[str]:
        """Of convergence or failure, without NOTE or WARNING."""
        if not self.group.has_converged:
            return [_FAILURES[self.group.fit.search.outcome], "PROC NLIN failed to converge."]
        if self.is_singular:
            return [
                "Convergence criterion met but a note in the log indicates a possible problem "
                "with the model."
            ]
        return ["Convergence criterion met."]

    @property
    def status(self) -> int:
        return int(self.is_singular) if self.group.has_converged else 3

    def write_log(self) -> None:
        log = self.group.rows.context.log
        if self.is_singular:
            log.note(SINGULAR_NOTE)
        for message in self.messages:
            (log.note if self.group.has_converged else log.warning)(message)
        self.group.warn()
        self._check_early_stop()
        self._check_derivatives()

    def _check_early_stop(self) -> None:
        """An SSE below SINGULAR= counts as converged, though one more step may remove most."""
        group = self.group
        tangent = group.fit.tangent
        is_rounding = group.fit.sse <= group.total_ss(corrected=False) * _ROUNDING**2
        if group.has_converged and tangent.offset > _FAR_OFFSET and not is_rounding:
            group.rows.context.log.note(
                "The iterations stopped while the SSE was still falling fast, so the standard "
                "errors are too large. Lower SINGULAR=, or the criterion of convergence."
            )

    def _check_derivatives(self) -> None:
        """A wrong DER statement gives wrong standard errors, and SAS does not say so."""
        group, equation = self.group, self.group.data.equation
        numbers = [key[0] for key in equation.written if len(key) == 1]
        if not numbers:
            return
        columns = group.data.variables(group.fit.estimate, [equation.gradient[k] for k in numbers])
        for k, column in zip(numbers, columns, strict=True):
            exact = column[group.values.used]
            error = np.abs(group.used.derivatives[:, k] - exact)
            if (error > _DERIVATIVE_TOLERANCE * np.abs(np.nan_to_num(exact)).max()).any():
                slot = equation.written[k,]
                group.rows.context.log.warning(
                    f"{slot.name} is not the derivative of the model. It is used as written; "
                    "without it, the derivative would be computed.",
                    equation.program.position_of(slot),
                )
