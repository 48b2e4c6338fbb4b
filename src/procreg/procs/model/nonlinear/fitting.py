"""The fit of an equation in one BY group, and the model that predicts from it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from procreg.context import Context
from procreg.data.dataset import Dataset, Variable
from procreg.data.formats.numbers import best
from procreg.engine.arrays import EPS, Floats, over, root, squares
from procreg.engine.least_squares.predictions import PREDICTION_ERRORS, Predictions
from procreg.engine.nonlinear.inference import NonlinearFit
from procreg.engine.nonlinear.iteration import Bounds, IterationRules, RelativeChange, minimize
from procreg.errors import SasError
from procreg.procs.base import Step
from procreg.procs.model.effects.classes import NoRowsError
from procreg.procs.model.effects.design import Design
from procreg.procs.model.fitted import FittedModel
from procreg.procs.model.groups import ModelGroups, unfitted
from procreg.procs.model.nonlinear.equation import Equation, EquationRows, EquationValues
from procreg.procs.model.results import ModelResult
from procreg.procs.model.rows import ModelRows, RowPiece
from procreg.procs.model.spec import ModelSpec
from procreg.record import record
from procreg.syntax.model_programs import Bound, parse_bounds
from procreg.syntax.statements import StatementSpec

BOUNDS = StatementSpec("bounds", parse_bounds, aliases=("bound",))
ROW_STATISTICS = ("predicted", "residual", *PREDICTION_ERRORS, "stdr", "student", "h")
_STRICTLY = 1e-8  # how far inside a strict bound a parameter stays


def equation_groups(
    equation: Equation, dataset: Dataset, response: Variable, step: Step, context: Context
) -> ModelGroups:
    """`response` need not be in the data set."""
    numbers = {v.name: v for v in equation.inputs if not v.is_text}
    spec = _EquationSpec(dataset, [response], intercept=False, extra=numbers)
    return ModelGroups(spec, step, context, [variable.name for variable in equation.inputs])


class _EquationSpec(ModelSpec):
    @cached_property
    def names(self) -> list[str]:
        return list(self.extra) or self.dataset.names[:1]


class WrittenBounds:
    def __init__(self, written: Sequence[Bound], names: Sequence[str]) -> None:
        self._names = names
        self.limits = lower, upper = Bounds.none(len(names))
        self._written: dict[tuple[int, bool], Bound] = {}
        numbers = {name.upper(): k for k, name in enumerate(names)}
        for bound in written:
            if (k := numbers.get(bound.name.text.upper())) is None:
                raise SasError(f"{bound.name.text} is not a parameter.", bound.name.position)
            margin = _STRICTLY if bound.is_strict else 0.0
            if bound.is_upper and bound.value - margin < upper[k]:
                upper[k], self._written[k, True] = bound.value - margin, bound
            elif not bound.is_upper and bound.value + margin > lower[k]:
                lower[k], self._written[k, False] = bound.value + margin, bound
            if lower[k] > upper[k]:
                raise SasError(f"No value of {names[k]} is within its bounds.", bound.name.position)

    def text(self, parameter: int, estimate: float) -> str:
        """Of the bound at which the estimate stands."""
        bound = self._written[parameter, bool(estimate >= self.limits.upper[parameter])]
        sides = self._names[parameter], best(bound.value)
        return (" < " if bound.is_strict else " <= ").join(sides if bound.is_upper else sides[::-1])


@record
class GroupFit:
    rows: ModelRows
    data: EquationRows
    fit: NonlinearFit
    values: EquationValues
    bounds: WrittenBounds

    @classmethod
    def of(
        cls,
        rows: ModelRows,
        data: EquationRows,
        start: Floats,
        bounds: WrittenBounds,
        rules: IterationRules,
        known_variance: float | None = None,
    ) -> "GroupFit":
        linearize = partial(data.linearize, curved=rules.method == "newton")
        first = linearize(start.clip(*bounds.limits), 0)
        if not first.n and not data.complete.any():
            raise NoRowsError
        if not (first.n and first.is_finite):
            text = (
                f"The model cannot be evaluated at its starting values{_for(rows)}: in every row "
                "it is missing, overflows or has a negative weight. Try other values."
            )
            raise unfitted(rows, SasError(text, data.equation.program.position))
        rules = replace(rules, negligible=_negligible(data, first.estimate, rules.singular))
        fit = NonlinearFit(minimize(linearize, first, bounds.limits, rules), known_variance)
        return cls(rows, data, fit, data.values(fit.estimate, acting=True), bounds)

    @property
    def names(self) -> list[str]:
        return self.data.equation.names

    @property
    def has_converged(self) -> bool:
        return self.fit.search.outcome == "converged"

    @cached_property
    def used(self) -> EquationValues:
        used = self.values.used
        return self.values if used.all() else self.values.take(used)

    @cached_property
    def has_intercept(self) -> bool:
        """Whether a parameter's derivative is the same in every row."""
        derivatives = self.used.derivatives
        alike = (derivatives[0] != 0) & (derivatives[0] == derivatives[-1])
        return any(np.ptp(derivatives[:, k]) == 0 for k in np.flatnonzero(alike))

    def total_ss(self, corrected: bool) -> float:
        y, weight = self.used.observed, self.used.weight
        return float(weight @ (y - over(weight @ y, weight.sum()) if corrected else y) ** 2)

    @cached_property
    def active_bounds(self) -> dict[int, str]:
        """By parameter, as they were written."""
        held = np.flatnonzero(self.fit.tangent.held).tolist()
        return {k: self.bounds.text(k, self.fit.estimate[k]) for k in held}

    def with_bounds(self) -> tuple[list[str], Floats, Floats, list[str]]:
        """Names, estimates, standard errors and labels: the parameters, then the Lagrange
        multipliers of the active bounds.
        """
        fit, bounds = self.fit, self.active_bounds
        multipliers, variances = np.reshape([*map(fit.tangent.multiplier, bounds)], (-1, 2)).T
        return (
            [*self.names, *(f"Bound{number}" for number in range(len(bounds)))],
            np.r_[fit.estimate, multipliers],
            np.r_[fit.stderr, root(variances * fit.variance)],
            [*[""] * len(self.names), *bounds.values()],
        )

    def labelled(self, label: str, change: RelativeChange) -> tuple[str, float]:
        """As in `PPC(b1)`."""
        return f"{label}({self.names[change.parameter]})" if change.size > 0 else label, change.size

    @property
    def subiteration_counts(self) -> list[tuple[str, float]]:
        """Labelled, if there were any."""
        search = self.fit.search
        if not search.subiterations:
            return []
        average = search.subiterations / search.iterations
        return [("Subiterations", search.subiterations), ("Average Subiterations", average)]

    def warn(self) -> None:
        """Of what a message of convergence would hide."""
        log, where = self.rows.context.log, _for(self.rows)
        aliased = ", ".join(np.array(self.names)[self.fit.tangent.aliased])
        if aliased and self.has_converged:
            log.warning(
                f"The data do not determine {aliased}{where}: the model has too many parameters, "
                "or the iterations have diverged. Do not trust the estimates."
            )
        if self.has_converged and (growing := self.fit.search.growing).any():
            log.warning(
                f"The iterations{where} stopped while {', '.join(np.array(self.names)[growing])} "
                "still grew: there may be no finite estimate."
            )
        for text in self.active_bounds.values():
            log.note(f"The bound {text} is active{where}.")
        if self.fit.n == self.data.count:
            return
        values = self.values
        lost = self.data.complete & ~values.used & ~np.isnan(values.observed) & (values.weight >= 0)
        if lost.any():
            log.warning(
                f"The model or its derivatives cannot be evaluated for {lost.sum()} observation(s) "
                f"with no missing value{where}, first for number {lost.argmax() + 1}. They are "
                "left out."
            )

    def statistics(self, span: slice, alpha: float) -> Mapping[str, Floats]:
        return row_statistics(self.fit, self.values.take(span), alpha)

    def model(self) -> "NonlinearModel":
        fit, equation = self.fit, self.data.equation
        return NonlinearModel(
            self.rows.spec.responses[0],
            Design((), {}),
            equation.regressors,
            fit.estimate,
            fit.covariance,
            fit.tangent.aliased,
            df=float(fit.error_df),
            mse=fit.variance,
            by=self.rows.by_columns,
            labels=self.names,
            selected=self.names,
            statistics={
                "n": fit.n,
                "sse": fit.sse,
                "sst": self.total_ss(self.has_intercept),
                "corrected": float(self.has_intercept),
            },
            equation=equation,
            fit=fit,
        )


def _for(rows: ModelRows) -> str:
    return f" for {rows.by.line}" if rows.by else ""


def _negligible(data: EquationRows, estimate: Floats, singular: float) -> float:
    """SAS stops at an SSE below SINGULAR=. That is scaled down for a tiny response, which it would
    stop at once, and up for a vast one, whose rounding errors alone are larger.
    """
    total = float(squares(np.nan_to_num(data.observed(estimate))))
    return max(singular * min(total, 1.0), total * (16 * EPS) ** 2) if total else singular


def row_statistics(fit: NonlinearFit, values: EquationValues, alpha: float) -> dict[str, Floats]:
    unit = fit.unit_variances(values.derivatives)
    weight = np.where(values.weight > 0, values.weight, np.nan)
    means = Predictions(
        values.predicted, unit * fit.variance, fit.variance, weight, fit.error_df, alpha
    )
    stdr = root(fit.variance * (1 / weight - unit))
    computed = {"residual": values.residual, "stdr": stdr, "h": unit * values.weight}
    computed["student"] = over(values.residual, stdr)
    return {
        name: computed[name] if name in computed else getattr(means, name)
        for name in ROW_STATISTICS
    }


def publish(groups: ModelGroups, fits: Mapping[int, GroupFit], alpha: float) -> None:
    def statistics(piece: RowPiece, keywords: Collection[str], _: int) -> Mapping[str, Floats]:
        return fits[piece.rows.index].statistics(piece.span, alpha)

    result = ModelResult(
        groups, fits, lambda index: [fits[index].model()], statistics, ROW_STATISTICS, alpha
    )
    result.regressors = [v.name for v in next(iter(fits.values())).data.equation.regressors]
    result.publish()


@record(kw_only=True)
class NonlinearModel(FittedModel):
    """It predicts by running the program, and has no design."""

    equation: Equation
    fit: NonlinearFit

    unstorable = "A nonlinear model is a program, which a model file cannot hold."

    def predict(
        self,
        chunk: pd.DataFrame,
        statistics: Collection[str] = ("predicted",),
        alpha: float = 0.05,
        linear: bool = False,
    ) -> dict[str, Floats]:
        absent = {v.name: np.nan for v in self.equation.inputs if v.name not in chunk}
        values = EquationRows(self.equation, chunk.assign(**absent)).values(self.estimate)
        values = values._replace(weight=np.nan_to_num(values.weight, nan=1.0))
        computed = row_statistics(self.fit, values, alpha)
        return {name: computed[name] for name in statistics}
