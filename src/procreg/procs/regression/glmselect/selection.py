"""The selection of a model's effects in one BY group."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from procreg.context import Context
from procreg.data.dataset import Dataset
from procreg.engine.least_squares.fit import LeastSquaresFit
from procreg.engine.selection.path import SHRINKING, SelectionPath
from procreg.engine.selection.scores import Scores
from procreg.engine.selection.shrinking import shrink
from procreg.engine.selection.stepping import in_model_order, step_through
from procreg.errors import SasError
from procreg.lazy import LazyList
from procreg.procs.model.effects.design import Design
from procreg.procs.model.effects.terms import Effect
from procreg.procs.model.fitted import FittedModel
from procreg.procs.model.rows import ModelRows
from procreg.procs.model.store import require_variables, spelled_as
from procreg.procs.regression.glmselect.model import SelectionModel
from procreg.procs.regression.glmselect.rows import PartitionedRows
from procreg.procs.shared.groups import GroupFinder

if TYPE_CHECKING:
    from procreg.engine.selection.stepwise_batch import PathBatch

SINGULAR = 1e-9


def _held_out_rows(rows: ModelRows, dataset: Dataset) -> ModelRows:
    """VALDATA= or TESTDATA= under a BY group's design. Without the BY variables, all of it."""
    spec, by = rows.spec, [variable for variable, _ in rows.by_columns]
    weight, freq = (v if v and dataset.find(v.name) else None for v in (spec.weight, spec.freq))
    spec = replace(spec, weight=weight, freq=freq)
    keys = by if any(dataset.find(variable.name) for variable in by) else []
    variables = [spec.dataset.variable(name) for name in spec.names]
    require_variables(dataset, [*variables, *keys])

    def read(names: Sequence[str]) -> Iterator[pd.DataFrame]:
        wanted = list(map(spec.dataset.variable, names))
        for chunk in dataset.chunks([*names, *(key.name for key in keys)]):
            if keys:
                finder = GroupFinder([rows.by_columns], rows.context.formats)
                chunk = chunk[finder.find(spelled_as(keys, chunk, dataset)) == 0]
            yield spelled_as(wanted, chunk, dataset)

    held_out = Dataset(tuple(variables), read, name=dataset.name)
    return rows.for_other_data(replace(spec, dataset=held_out))


class Candidate(NamedTuple):
    """What enters or leaves as one: an effect, or one column of an effect that is split."""

    name: str
    effect: Effect
    columns: Sequence[int]
    is_split: bool = False


class _UncodedCandidates(LazyList[Candidate]):
    def __init__(self, design: Design) -> None:
        self._effects, self._columns = design.effects, design.columns

    def __len__(self) -> int:
        return len(self._effects)

    def item(self, index: int) -> Candidate:
        effect = self._effects[index]
        return Candidate(effect.name, effect, self._columns[index])


class EffectSelection:
    """One BY group's path. `chosen` is the step whose model is selected.

    If a `batch` knows which effects are selected, the path waits until it is needed.
    """

    def __init__(
        self, model: SelectionModel, rows: ModelRows, batch: "PathBatch | None" = None
    ) -> None:
        self.model, self.rows, self.request = model, rows, model.request
        self.design = rows.design
        self.partition = PartitionedRows(rows, model.split)
        self.outside = {role: _held_out_rows(rows, data) for role, data in model.held_out.items()}
        held = self.partition.held | {role: other.moments for role, other in self.outside.items()}
        if "validate" in self.request.criteria and not ("validate" in held and held["validate"].n):
            raise SasError("No valid observations are found for validation.")
        self.candidates = self._candidates()
        x, is_uncoded = range(self.design.width), self.design.is_uncoded
        self.scores = Scores(
            self.partition.sample.problem(x, len(x), self.request.intercept, SINGULAR),
            self.design.columns if is_uncoded else [each.columns for each in self.candidates],
            held.get("validate"),
            held.get("test"),
            self.partition.fold_moments(),
        )
        self._check_error_variance(rows.context)
        if batch is not None and batch.regular[rows.index]:
            members = list(compress(self.candidates, batch.inside[rows.index].tolist()))
        else:
            members = self.members(self.chosen)
        self.selected = [candidate.name for candidate in members]

    @cached_property
    def path(self) -> SelectionPath:
        return self._select()

    @cached_property
    def chosen(self) -> int:
        choose = self.request.rules.choose
        return self.scores.best_step(choose, self.path) if choose else len(self.path) - 1

    def _check_error_variance(self, context: Context) -> None:
        needing = [name for name in self.request.criteria if name in ("cp", "bic")]
        if not needing or (full := self.scores.problem.full).mse > 0:
            return
        text = f"{needing[0].upper()} needs the error variance of the model with every effect, but"
        position = self.request.statement.position
        if full.error_df <= 0:
            raise SasError(f"{text} there are too few observations to estimate it.", position)
        context.log.warning(f"{text} that model is a perfect fit.", position)

    def _candidates(self) -> Sequence[Candidate]:
        design, shrinking = self.design, self.request.rules.method in SHRINKING
        if design.is_uncoded:
            return _UncodedCandidates(design)
        candidates, splines = [], self.model.spec.splines.requests
        for effect, columns in zip(design.effects, design.columns, strict=True):
            splits = [design.factors[name].spec.split for name in effect.classes]
            splits += [splines[name].options["split"] for name in design.splines_in(effect)]
            if splits and (shrinking or any(splits)):
                candidates += [
                    Candidate(joined_name(design, c), effect, [c], True) for c in columns
                ]
            elif columns:
                candidates.append(Candidate(effect.name, effect, columns))
        return candidates

    def _select(self) -> SelectionPath:
        rules = self.request.rules
        if rules.method == "none":
            return in_model_order(self.scores)
        if rules.method in SHRINKING:
            return shrink(self.scores, rules)
        forced = self.model.effects[: rules.include]
        include = sum(each.effect in forced for each in self.candidates) if forced else 0
        return step_through(self.scores, replace(rules, include=include, contains=self._nesting()))

    def _nesting(self) -> np.ndarray | None:
        hierarchy = self.request.options["hierarchy"]
        if hierarchy == "none":
            return None
        effects = [candidate.effect for candidate in self.candidates]
        contains = np.zeros((len(effects), len(effects)), bool)
        users: dict[str, list[int]] = {}
        for index, effect in enumerate(effects):
            for name in set(effect.variables):
                users.setdefault(name, []).append(index)
        for inner, candidate in enumerate(self.candidates):
            effect = candidate.effect
            if not candidate.is_split and (hierarchy == "single" or not effect.continuous):
                outer = users[effect.variables[0]]
                contains[outer, inner] = [effects[index].builds_on(effect) for index in outer]
        return contains

    def members(self, step: int) -> list[Candidate]:
        """A step's effects, in MODEL order; under ORDERSELECT, in that of their first entry."""
        places = np.flatnonzero(self.path.inside[step]).tolist()
        if self.request.options["orderselect"]:
            first = self.path.inside.argmax(axis=0)
            places.sort(key=first.__getitem__)
        return [self.candidates[place] for place in places]

    def fit_at(self, step: int) -> LeastSquaresFit:
        """Its columns are in MODEL order. A shrunken fit has only estimates and sums of squares."""
        path, intercept = self.path, self.request.intercept
        fit = self.scores.fit(path.inside[step], polish=path.slopes is None)
        if path.slopes is None:
            return fit
        slopes = path.slopes[step, list(fit.x)]
        level = fit.y_mean - self.partition.sample.moments.mean[list(fit.x)] @ slopes
        estimate = centred = slopes
        if intercept:
            estimate, centred = np.r_[level, slopes], np.r_[level + fit.centre[1:] @ slopes, slopes]
        return replace(
            fit,
            sse=path.sse[step],
            rank=path.rank[step] + intercept,
            estimate=estimate,
            centred_estimate=centred,
            aliased=np.zeros_like(fit.aliased),
        )

    @cached_property
    def fit(self) -> LeastSquaresFit:
        return self.fit_at(self.chosen)

    @cached_property
    def fitted_model(self) -> FittedModel:
        """A row needs only the variables of the selected effects."""
        fit = self.fit
        if not self.model.has_standard_errors:
            unknown = np.full_like(fit.inverse_root, np.nan)
            fit = replace(fit, inverse_root=unknown, centred_root=unknown)
        design, means = self.design.only(fit.x), self.partition.sample.moments.mean
        model = FittedModel.of_least_squares(self.rows, fit, design, means=means)
        return replace(model, labels=self.parameter_names(fit), selected=self.selected)

    @cached_property
    def column_names(self) -> list[str]:
        if self.design.is_uncoded:
            return self.design.inputs
        return [
            c.name if c.is_split else self.design.parameters[column].name
            for c in self.candidates
            for column in c.columns
        ]

    def parameter_names(self, fit: LeastSquaresFit) -> list[str]:
        return self.with_intercept([self.column_names[column] for column in fit.x])

    def with_intercept(self, names: Sequence[str]) -> list[str]:
        return ["Intercept", *names] if self.request.intercept else list(names)

    @cached_property
    def statistics(self) -> set[str]:
        shown = self.request.statistics
        for name, held in (("validate", self.scores.validation), ("test", self.scores.test)):
            shown |= {"ase", name} if held else set()
        return shown

    def values(self, statistic: str) -> np.ndarray:
        return self.scores.of_path(statistic, self.path)


def joined_name(design: Design, column: int) -> str:
    """A column's name where it stands alone: `Division_East`, `x*Sex_F`, `spl:2`."""
    parameter = design.parameters[column]
    effect, pieces = parameter.effect, iter(parameter.pieces)
    continuous = (f"{n}:{next(pieces)}" if n in design.splines else n for n in effect.continuous)
    effect = replace(effect, continuous=tuple(continuous))
    named = [f"{n}_{level}" for n, level in zip(effect.classes, parameter.levels, strict=True)]
    count = len(effect.crossed)
    return replace(effect, crossed=tuple(named[:count]), nested=tuple(named[count:])).name
