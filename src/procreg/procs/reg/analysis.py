"""A model's selection and fit, for each response and BY group.

Each method of selection, and RESTRICT, is imported on use, so that short scripts start fast.
"""

from collections.abc import Iterator, Sequence
from dataclasses import field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from procreg.context import Context
from procreg.data.dataset import Variable
from procreg.engine.least_squares.criteria import Criteria
from procreg.engine.least_squares.fit import LeastSquaresFit
from procreg.engine.least_squares.sample import Problem
from procreg.errors import SasError
from procreg.procs.reg.batch import BatchFit, select_together
from procreg.procs.reg.inputs import RegressionData, RegressionRows
from procreg.procs.reg.model import RegressionModel
from procreg.procs.reg.options import SUBSET_METHODS
from procreg.record import record

if TYPE_CHECKING:
    from procreg.engine.inference.hypotheses import Restriction
    from procreg.engine.selection.stepwise import StepwisePath
    from procreg.engine.subsets.search import Subsets


@record(eq=False)
class ResponseFit:
    """One response in one BY group. Only a selection is done at once; fits wait until needed."""

    model: RegressionModel
    rows: RegressionRows = field(repr=False)
    response: Variable
    problem: Problem = field(repr=False)
    path: "StepwisePath | None" = None
    subsets: "Subsets | None" = None
    batch_fit: LeastSquaresFit | None = field(default=None, repr=False)

    @property
    def data(self) -> RegressionData:
        return self.rows.data

    @cached_property
    def positions(self) -> Sequence[int]:
        """The final model's regressors, as positions among the candidates."""
        if self.path is not None:
            return self.path.columns
        if self.subsets is None:
            return range(len(self.model.regressors))
        if not len(self.subsets):
            return range(self.model.options["include"])
        sizes = self.subsets.sizes
        row = int(sizes.argmax()) if self.model.method == "rsquare" else 0
        return np.flatnonzero(self.subsets.masks[row]).tolist()

    @cached_property
    def regressors(self) -> list[Variable]:
        return [self.model.regressors[position] for position in self.positions]

    @cached_property
    def parameters(self) -> list[Variable]:
        return self.model.parameters(self.regressors)

    @cached_property
    def free_fit(self) -> LeastSquaresFit:
        """The final model without its restrictions."""
        if self.batch_fit is not None:
            return self.batch_fit.group(self.rows.index)
        if self.path is not None:
            return self.path.fit
        # Forced regressors are in every subset, even if they depend on each other.
        if self.subsets is not None and self.subsets.forced_rank == self.model.options["include"]:
            return self.problem.fit_selected(self.positions)
        return self.problem.fit(self.positions)

    @cached_property
    def full_fit(self) -> LeastSquaresFit:
        """The unrestricted fit on all the candidates."""
        return self.free_fit if self.model.method == "none" else self.problem.fit()

    @cached_property
    def restriction(self) -> "Restriction | None":
        if not self.model.restrictions:
            return None
        from procreg.engine.inference.hypotheses import restrict
        from procreg.procs.model.linear.equations import matrices

        return restrict(self.free_fit, *matrices(self.model.restrictions, self.parameters))

    @property
    def fit(self) -> LeastSquaresFit:
        return self.restriction.fit if self.restriction else self.free_fit

    @cached_property
    def restricts_intercept(self) -> bool:
        terms = (term for equation in self.model.restrictions for term in equation)
        names = {term.name.text.upper() for term in terms if term.name}
        return self.model.intercept and "INTERCEPT" in names

    @property
    def variance_fit(self) -> LeastSquaresFit:
        """For the analysis of variance alone: about zero, if the intercept is not free."""
        fit = self.fit
        if not self.restricts_intercept:
            return fit
        return replace(fit, intercept=False, sst=fit.sst + fit.weight_sum * fit.y_mean**2)

    @property
    def criteria(self) -> Criteria:
        """Of the final model. After a selection, Cp and BIC compare it with the full one."""
        if self.model.method == "none":
            return self.variance_fit.criteria()
        return self.problem.criteria(self.fit.sse, self.fit.model_df, self.model.options["sigma"])

    @cached_property
    def subset_criteria(self) -> Criteria:
        assert self.subsets is not None
        ranks = self.subsets.sizes + self.subsets.forced_rank
        return self.problem.criteria(self.subsets.sse, ranks, self.model.options["sigma"])

    @cached_property
    def subset_estimates(self) -> np.ndarray:
        """Subsets by parameters of the full model, NaN where a regressor is out."""
        assert self.subsets is not None
        slopes, problem = self.subsets.coefficients, self.problem
        if not self.model.intercept:
            return slopes
        mean = self.rows.sample.moments.mean
        level = mean[problem.y] - np.where(self.subsets.masks, slopes, 0.0) @ mean[list(problem.x)]
        return np.column_stack([level, slopes])


class RegressionAnalysis:
    """Whatever can go wrong with a model does so when this is made."""

    def __init__(self, model: RegressionModel, data: RegressionData, context: Context) -> None:
        self.model, self.data = model, data
        self._context = context
        self._x = self._columns(model.regressors)
        self._y = self._columns(model.responses)
        self._outcomes: dict[int, list[ResponseFit]] = {}
        self.fitted = np.flatnonzero(data.used > 0)  # the BY groups that have a fit
        self.batch_fits: list[LeastSquaresFit] | None = None
        if data.batch is not None and model.method == "none":
            settings = model.intercept, model.options["singular"]
            self.batch_fits = [data.batch.fit(self._x, y, *settings) for y in self._y]
        self.batch_paths = select_together(model, data, self._x, self._y)
        if self.batch_fits is None or model.restrictions:
            for outcome in self.outside(self.selected_together):
                self._require_consistent(outcome)

    @cached_property
    def selected_together(self) -> np.ndarray:
        """The BY groups for which `batch_paths` hold."""
        return _in_all([paths.regular for paths in self.batch_paths])

    @cached_property
    def batches(self) -> list[BatchFit]:
        """One for each response, all of the same groups; or none."""
        model, data = self.model, self.data
        if self.batch_fits is not None and not model.restrictions:
            groups = self.fitted
            fits = [_of_groups(fit, groups) for fit in self.batch_fits]
            pairs = zip(model.responses, fits, strict=True)
            return [BatchFit(model, data, y, groups, fit, fit.mse) for y, fit in pairs]
        groups, batches = _in_all([paths.has_fit for paths in self.batch_paths]), []
        for y, paths in zip(model.responses, self.batch_paths, strict=False):
            fit = _of_groups(paths.fit, groups)
            mse = paths.full.mse[groups]
            batches.append(BatchFit(model, data, y, groups, fit, mse, ~fit.aliased))
        return batches if len(groups) else []

    def outside(self, groups: np.ndarray) -> Iterator[ResponseFit]:
        """The outcomes of the other BY groups."""
        others = np.setdiff1d(self.fitted, groups, True) if len(groups) else self.fitted
        return (outcome for group in others.tolist() for outcome in self.outcomes(group))

    def __iter__(self) -> Iterator[ResponseFit]:
        return (outcome for group in self.fitted.tolist() for outcome in self.outcomes(group))

    def outcomes(self, group: int) -> list[ResponseFit]:
        """One for each response; none if the BY group has no usable row."""
        if group not in self._outcomes:
            rows = self.data[group]
            responses = range(len(self._y)) if rows.moments.n > 0 else ()
            self._outcomes[group] = [self._outcome(rows, index) for index in responses]
        return self._outcomes[group]

    def _columns(self, variables: Sequence[Variable]) -> list[int]:
        for variable in variables:
            if variable.name not in self.data.column:
                raise SasError(
                    f"Variable {variable.name} was not in a MODEL or VAR statement before the "
                    "first RUN, so it is not in the crossproducts. Name it in a VAR statement "
                    "there, or start a new PROC REG step.",
                    self.model.position,
                )
        return [self.data.column[variable.name] for variable in variables]

    def _outcome(self, rows: RegressionRows, index: int) -> ResponseFit:
        model, options = self.model, self.model.options
        problem = rows.sample.problem(self._x, self._y[index], model.intercept, options["singular"])
        arguments = model, rows, model.responses[index], problem
        if model.method == "none":
            return ResponseFit(
                *arguments, batch_fit=self.batch_fits[index] if self.batch_fits else None
            )
        if model.method in SUBSET_METHODS:
            from procreg.procs.reg.subset_search import search_subsets

            return ResponseFit(*arguments, subsets=search_subsets(model, problem, self._context))
        if self.batch_paths and self.batch_paths[index].regular[rows.index]:
            return ResponseFit(*arguments, path=self.batch_paths[index].path(rows.index, problem))
        from procreg.engine.selection.stepwise import select

        names = ("slentry", "slstay", "include", "stop", "maxstep")
        controls = {name: options[name] for name in names}
        start = options["start"] or 0
        path = select(problem, model.method, start=start, groups=model.groups, **controls)
        return ResponseFit(*arguments, path=path)

    def _require_consistent(self, outcome: ResponseFit) -> None:
        if outcome.restriction and outcome.restriction.inconsistent.any():
            message = "The restrictions contradict each other or the model."
            raise SasError(message, self.model.position)


def _in_all(flags: Sequence[np.ndarray]) -> np.ndarray:
    """The groups that every response's flags mark; none if there are no flags."""
    return np.flatnonzero(np.all(flags, axis=0)) if flags else np.empty(0, np.intp)


def _of_groups(batch: LeastSquaresFit, groups: np.ndarray) -> LeastSquaresFit:
    return batch if len(groups) == len(batch.n) else batch.group(groups)
