"""What a step has fitted, for STORE, CODE, SCORE and the Python API."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from procreg.data.dataset import Variable
from procreg.engine.least_squares.criteria import Criteria
from procreg.procs.model.effects.classes import NoRowsError, frozen_formats
from procreg.procs.model.fitted import FittedModel
from procreg.procs.model.groups import ModelGroups
from procreg.procs.model.output import (
    OutputColumn,
    PieceStatistics,
    ScoredChunk,
    statistics_by_chunk,
)
from procreg.procs.model.store import ModelStore
from procreg.record import record
from procreg.syntax.statements import Statement


@record
class Candidates:
    """The models that a selection lists: its steps, or its subsets. Arrays run over them.

    `moves` is empty for subsets. For steps it has step, entered and removed, and may have
    partial_rsquare, f_value and probability.
    """

    terms: list[tuple[str, ...]]  # forced regressors included, the intercept not
    criteria: Criteria
    full_p: int  # the parameters of the model with every candidate
    moves: dict[str, list]


class ModelResult:
    """Nothing is computed until asked for. `response` and `group` are positions.

    `models` gives the models of one of the `fitted` BY groups, one for each response. `statistics`
    is what OUTPUT uses, and `keywords` are those of its statistics that have one number for a row.
    """

    without_limits = ""  # why predictions have no limits, if they have none

    def __init__(
        self,
        groups: ModelGroups,
        fitted: Iterable[int],
        models: Callable[[int], Sequence[FittedModel]],
        statistics: PieceStatistics | None = None,
        keywords: Iterable[str] = (),
        alpha: float = 0.05,
    ) -> None:
        spec = groups.spec
        self.model_groups, self.groups = groups, list(fitted)
        self.keywords, self.alpha = list(keywords), alpha
        self.intercept = spec.intercept
        self.responses = [variable.name for variable in spec.responses]
        self.regressors = [*spec.covariates, *spec.class_names]  # of all the candidates
        self.by = [variable.name for variable in groups.by]
        self._make_models, self.statistics = models, statistics
        self._models: dict[int, Sequence[FittedModel]] = {}

    def publish(self, statements: Iterable[Statement] | None = None) -> None:
        """Carry out STORE and CODE, among these statements or the step's. Tell Python's caller."""
        context = self.model_groups.context
        for statement in self.model_groups.step.statements if statements is None else statements:
            if statement.name == "store":
                from procreg.procs.model.item_stores import save_store

                save_store(statement, self._described_store(), context)
            elif statement.name == "code":
                from procreg.procs.model.code import write_code

                write_code(statement, self.store, context)
        if context.keeps_results and statements is None:
            context.memory.of(PublishedResults).append(self)

    def models(self, group: int) -> Sequence[FittedModel]:
        if group not in self._models:
            self._models[group] = [self._counted(m, group) for m in self._make_models(group)]
        return self._models[group]

    def _counted(self, model: FittedModel, group: int) -> FittedModel:
        if "n" in model.statistics:
            return model
        count = self.model_groups[group].counts.freq_used
        return replace(model, statistics={"n": count, **model.statistics})

    def fitted(self, response: int = 0, group: int = 0) -> FittedModel:
        for model in self.models(group):
            if model.response.name == self.responses[response]:
                return model
        raise NoRowsError

    @cached_property
    def store(self) -> ModelStore:
        groups = self.model_groups
        models = [model for group in self.groups for model in self.models(group)]
        rows = groups[self.groups[0]]
        if rows.spec.classes and len(rows.spec.responses) > 1:  # whose usable rows may differ
            rows = rows.under(replace(rows.spec, responses=[models[0].response]))
        factors = rows.classification.factors.values()
        return ModelStore(
            groups.step.name.upper(),
            groups.spec.dataset.name,
            models,
            [(factor.variable, factor.texts) for factor in factors],
            frozen_formats(groups.by, groups.context.formats),
        )

    def _described_store(self) -> ModelStore:
        """With the ranges of the covariates, which plots and AT need, and which take a pass."""
        models = []
        for group in self.groups:
            for model in self.models(group):
                names = [name for name in model.design.inputs if name not in model.design.factors]
                if names and not model.covariates:
                    model = replace(model, covariates=self.model_groups[group].ranges(names))
                models.append(model)
        return replace(self.store, models=models)

    def by_values(self) -> pd.DataFrame:
        """A row for each BY group, fitted or not, and a column for each BY variable."""
        grouping = self.model_groups.grouping
        if grouping is None:
            return pd.DataFrame(index=range(1))
        return pd.DataFrame({variable.name: values for variable, values in grouping.values})

    def selected(self, response: int = 0, group: int = 0) -> list[str]:
        """The final model's terms, without the intercept."""
        return self.fitted(response, group).effects

    def estimates(self, response: int = 0, group: int = 0) -> dict[str, float]:
        """The final model's parameters by name. Of a name that is repeated, the first."""
        (names, values), estimates = self.named_estimates(response, group), dict[str, float]()
        for name, value in zip(names, values.tolist(), strict=True):
            estimates.setdefault(name, value)
        return estimates

    def named_estimates(self, response: int, group: int) -> tuple[Sequence[str], np.ndarray]:
        model = self.fitted(response, group)
        return model.parameters, model.estimate

    def scored_chunks(
        self, columns: Sequence[OutputColumn], names: Sequence[str] = ()
    ) -> Iterable[ScoredChunk]:
        """One pass over the rows that were fitted, with chunks that hold `names` too."""
        assert self.statistics is not None
        fitted = set(self.groups)
        return statistics_by_chunk(self.model_groups, fitted, columns, self.statistics, names)

    def row_statistics(self, keywords: Sequence[str] = (), response: int = 0) -> pd.DataFrame:
        """OUTPUT's statistics for all BY groups, under the index of the input's chunks."""
        keywords = keywords or self.keywords
        columns = [OutputColumn(keyword, Variable(keyword), response) for keyword in keywords]
        return pd.concat(
            pd.DataFrame(dict(zip(keywords, values, strict=True)), chunk.index)
            for chunk, values in self.scored_chunks(columns)
        )

    def candidates(self, response: int = 0, group: int = 0) -> Candidates | None:
        """None without a selection."""
        return None


class PublishedResults(list[ModelResult]):
    """The run's fitted models, in order, if the context `keeps_results`."""
