"""A plain binary model in all its BY groups at once, as in a simulation or a bootstrap."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from procreg.engine.arrays import Flags
from procreg.engine.generalized.binary_groups import BinaryModel
from procreg.engine.generalized.families import Binomial
from procreg.engine.generalized.level_fits import LevelFit, fit_levels
from procreg.engine.generalized.likelihood import Likelihood
from procreg.engine.generalized.passes import RowLayout
from procreg.errors import SasError
from procreg.output.group_reports import BatchTable
from procreg.procs.model.effects.classes import NoRowsError
from procreg.procs.model.fitted import FittedModel
from procreg.procs.model.generalized.model import GeneralizedModel
from procreg.procs.model.groups import ModelGroups
from procreg.procs.model.rows import ModelRows
from procreg.procs.regression.logistic.analysis import LogisticAnalysis, family_of, levels_of
from procreg.procs.regression.logistic.estimates import estimates_table
from procreg.procs.regression.logistic.fit_tables import status_table
from procreg.procs.regression.logistic.messages import log_convergence, log_response
from procreg.procs.regression.logistic.request import LogisticRequest
from procreg.procs.shared.common import INPUT_STATEMENTS
from procreg.procs.shared.groups import Grouping

_LEAST_GROUPS = 8
_MOST_COLUMNS = 64  # a wider group is quicker alone
_MOST_CELLS = 1 << 26  # of the coded rows, which are all held
# With these alone, a group's report neither logs nor draws, so that it can wait.
_STATEMENTS = {
    *("model", "by", "class", "freq", "weight", "id", "output"),
    *(statement.name for statement in INPUT_STATEMENTS),
}
_OPTIONS = {
    *("link", "technique", "ridging", "maxiter", "gconv", "nocheck", "alpha", "binwidth"),
    *("corrb", "covb", "expb", "parmlabel", "rsquare", "nodummyprint", "nooddsratio"),
}


class LogisticBatch:
    """`whole` has the rows of every group. A settled group has all its levels, so its design."""

    def __init__(self, request: LogisticRequest, groups: ModelGroups, whole: ModelRows) -> None:
        assert groups.held is not None
        self.request, self.groups, self.grouping = request, groups, groups.held
        self.levels = levels_of(request, whole)
        self.family = family = family_of(request, 2)
        assert isinstance(family, Binomial)
        self.observed = request.options["technique"] == "newton"
        layout = RowLayout(whole.design.width, request.has_trials, False, self.levels.recoded)
        model = BinaryModel(layout, family, request.rule, self.observed)
        fits = model.fit_groups(whole.held.block, self.grouping.bounds)
        self.fits = replace(fits, settled=fits.settled & _has_every_level(whole, self.grouping))

    @classmethod
    def of(cls, request: LogisticRequest, groups: ModelGroups) -> "LogisticBatch | None":
        """None unless the step is plain enough."""
        held, spec = groups.held, request.spec
        if held is None or len(held) < _LEAST_GROUPS or not _is_plain(request):
            return None
        rows = replace(held, bounds=held.bounds[[0, -1]]).group(0, spec.dataset).data
        whole = ModelRows(replace(spec, dataset=rows), request.context)
        try:
            response, width = whole.response_levels, whole.design.width
        except (NoRowsError, SasError):  # the groups report it
            return None
        is_large = width > _MOST_COLUMNS or width * len(held.frame) > _MOST_CELLS
        if is_large or (response is not None and len(response) != 2):
            return None
        return cls(request, groups, whole)

    @cached_property
    def pattern(self) -> LogisticAnalysis:
        """One of the settled groups. The others differ from it only in their numbers."""
        return BatchedAnalysis(self, self.groups[int(self.fits.settled.argmax())])

    @cached_property
    def pattern_model(self) -> FittedModel:
        return self.pattern.model.fitted_model(self.pattern.fit)

    def analyse(self, rows: ModelRows) -> "BatchedAnalysis":
        log_response(self.request, self.levels, self.family)
        log_convergence(self.request, rows.by)
        return BatchedAnalysis(self, rows)

    def tables(self) -> Mapping[str, Callable[[], Sequence[BatchTable]]]:
        """By ODS name, those that are made once for all the settled groups."""
        groups = np.flatnonzero(self.fits.settled)

        def estimates() -> list[BatchTable]:
            table = estimates_table(self.pattern, self.pattern.fit, self.fits.take(groups))
            return [BatchTable(table, groups)]

        def status() -> list[BatchTable]:
            return [BatchTable(status_table(self.request, self.pattern.fit), groups)]

        return {"ParameterEstimates": estimates, "ConvergenceStatus": status} if len(groups) else {}


class BatchedAnalysis(LogisticAnalysis):
    """A settled group. It is fitted again by itself only if something needs more than the batch."""

    stages, halt = (), None

    def __init__(self, batch: LogisticBatch, rows: ModelRows) -> None:
        self.batch, self.request, self.rows = batch, batch.request, rows
        self.levels, self.family = batch.levels, batch.family

    @cached_property
    def model(self) -> GeneralizedModel:  # type: ignore[override]
        return GeneralizedModel(self.rows, self.family, self.levels)

    @cached_property
    def full(self) -> Likelihood:  # type: ignore[override]
        return replace(self.model.likelihood, observed=self.batch.observed)

    @cached_property
    def fitted(self) -> LevelFit:  # type: ignore[override]
        return fit_levels(self.full, self.model.totals, self.request.rule)

    @cached_property
    def fitted_model(self) -> FittedModel:
        fits, index = self.batch.fits, self.rows.index
        return replace(
            self.batch.pattern_model,
            estimate=fits.estimates[index],
            covariance=fits.covariance[index],
            by=self.rows.by_columns,
            statistics={
                "n": float(fits.count[index]),
                "-2 Log Likelihood": -2 * float(fits.log_likelihood[index]),
                "trials": float(fits.trials[index]),
            },
        )


def _is_plain(request: LogisticRequest) -> bool:
    step, spec = request.step, request.spec
    return (
        {statement.name for statement in step.statements} <= _STATEMENTS
        and set(request.options) <= _OPTIONS
        and not step.options["inest"]
        and (request.plots.names("none") or not request.plots.is_written)
        # Otherwise groups that have the same levels might still be coded differently.
        and all(
            c.order in ("internal", "formatted") and not c.variable.format for c in spec.classified
        )
        and all(len(effect.classes) < 2 for effect in spec.effects)
    )


def _has_every_level(whole: ModelRows, grouping: Grouping) -> Flags:
    complete, used = np.ones(len(grouping), bool), whole.held.used
    for name, factor in whole.classification.factors.items():
        seen = np.zeros((len(grouping), len(factor)), bool)
        seen[grouping.codes[used], factor.codes(whole.held.chunk[name])[used]] = True
        complete &= seen.all(axis=1)
    return complete
