"""One BY group's rows, subjects and random effects, as the engine takes them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from procreg.engine.arrays import EngineError, Floats, Ints
from procreg.engine.mixed.covariance import CovarianceModel, CovarianceTerm
from procreg.engine.mixed.sparse import SparseRows
from procreg.engine.mixed.structures import spatial_structure, structure_named
from procreg.procs.model.effects.classes import Factor, factor_of
from procreg.procs.model.effects.terms import INTERCEPT, Effect
from procreg.procs.model.rows import ModelRows
from procreg.procs.regression.mixed.request import CovarianceRequest, MixedRequest
from procreg.procs.shared.levels import cross_codes, find_levels
from procreg.record import record

MOST_RANDOM_EFFECTS = 10_000_000


class EffectLevels(NamedTuple):
    """Each row's level of an effect, and for each level a row that has it."""

    effect: Effect
    codes: Ints
    examples: Ints

    @property
    def size(self) -> int:
        return len(self.examples)


class ParameterLabel(NamedTuple):
    name: str
    subject: str = ""
    group: str = ""


@record
class RandomColumns:
    """A RANDOM statement's columns of Z. A unit is a subject within a group."""

    request: CovarianceRequest
    effects: list[EffectLevels]
    subjects: EffectLevels
    groups: EffectLevels
    units: Ints  # a row of subject and group for each
    columns: Ints  # units by the effects' levels

    def span(self, effect: EffectLevels) -> slice:
        start = sum(
            e.size for e in self.effects[: [e.effect for e in self.effects].index(effect.effect)]
        )
        return slice(start, start + effect.size)


class MixedDesign:
    """Its rows are those that lack nothing but perhaps a response or a positive weight.

    As in SAS, such a row has a subject, and holds a place among that subject's.
    """

    def __init__(self, request: MixedRequest, rows: ModelRows) -> None:
        self.request, self.rows = request, rows
        spec, chunk, formats = rows.spec, rows.held.chunk, rows.context.formats
        numbers = [*spec.covariates, *(variable.name for variable in spec.extra.values())]
        is_complete = ~np.isnan(chunk[numbers].to_numpy(float)).any(axis=1)
        used = rows.held.used
        for variable in (c.variable for c in spec.classes if not used.all()):
            is_complete &= find_levels(chunk[variable.name], variable, formats).codes >= 0
        self.places = np.flatnonzero(is_complete)  # among the BY group's rows
        self.chunk = chunk if is_complete.all() else chunk.iloc[self.places]
        self.fitted = np.flatnonzero(used[self.places])
        self.factors: dict[str, Factor] = {}
        self.codes: dict[str, Ints] = {}
        for c in spec.classes:
            self.factors[c.name], self.codes[c.name] = factor_of(c, self.chunk[c.name], formats)
        self.random: list[RandomColumns] = []
        self._terms: list[CovarianceTerm] = []
        self._sources: list[tuple[CovarianceRequest | None, Effect | None, EffectLevels]] = []
        self._z_columns: list[Ints] = []
        self._z_values: list[Floats] = []
        for random in request.random:
            self.random.append(self._add_random(random))
        self.model = CovarianceModel(self._terms, self._residual_term(), self._has_nugget)

    def __len__(self) -> int:
        return len(self.places)

    def numbers(self, name: str) -> Floats:
        return self.chunk[name].to_numpy(np.float64)

    def levels(self, effect: Effect | None) -> EffectLevels:
        """By its CLASS variables, of which the nested ones vary slowest."""
        effect = effect or INTERCEPT
        names = effect.nested + effect.crossed
        if not names:
            return EffectLevels(effect, np.zeros(len(self), np.intp), np.zeros(1, np.intp))
        codes, cells = cross_codes(
            [self.codes[n] for n in names], [len(self.factors[n]) for n in names]
        )
        examples = np.zeros(len(cells), np.intp)
        examples[codes] = np.arange(len(self))
        return EffectLevels(effect, codes, examples)

    def units(self, effect: Effect | None) -> EffectLevels:
        """Subjects or groups. Each change in a variable outside CLASS starts a new one."""
        levels = self.levels(effect)
        if not levels.effect.continuous:
            return levels
        values = np.column_stack([levels.codes, *map(self.numbers, levels.effect.continuous)])
        starts = np.r_[True, (values[1:] != values[:-1]).any(axis=1)]
        return EffectLevels(levels.effect, np.cumsum(starts) - 1, np.flatnonzero(starts))

    def cell_levels(self, levels: EffectLevels) -> dict[str, Ints]:
        return {name: self.codes[name][levels.examples] for name in levels.effect.classes}

    def is_scattered(self, effect: Effect) -> bool:
        """Whether rows with the same values became several subjects or groups."""
        examples = self.units(effect).examples
        return bool(self.chunk.iloc[examples].duplicated(list(effect.variables)).any())

    def level_text(self, levels: EffectLevels, level: int, noun: str) -> str:
        """As `Person(Gender) 1 F`, or by its number if it is not of CLASS variables."""
        effect, row = levels.effect, levels.examples[level]
        if effect.continuous or not effect.classes:
            return f"{noun} {level + 1}"
        return " ".join(
            [effect.name, *(self.factors[n].texts[self.codes[n][row]] for n in effect.classes)]
        )

    @cached_property
    def subjects(self) -> EffectLevels:
        """Those that the Dimensions table counts."""
        repeated = self.request.repeated
        if repeated and not (repeated.subject or self.random):
            return EffectLevels(INTERCEPT, np.arange(len(self)), np.arange(len(self)))
        return self.units(self.request.common_subject)

    @cached_property
    def weight(self) -> Floats:
        """1 for a row that has no positive one."""
        variable = self.rows.spec.weight
        weight = self.numbers(variable.name) if variable else np.ones(len(self))
        return np.where(weight > 0, weight, 1.0)

    @cached_property
    def z(self) -> SparseRows:
        count = len(self._z_columns)
        columns = np.array(self._z_columns, np.intp).reshape(count, len(self))
        return SparseRows(columns.T, np.array(self._z_values).reshape(count, len(self)).T)

    def _add_random(self, request: CovarianceRequest) -> RandomColumns:
        subjects, groups = self.units(request.subject), self.units(request.group)
        unit_of, units = cross_codes([subjects.codes, groups.codes], [subjects.size, groups.size])
        effects = [self.levels(effect) for effect in request.effects]
        if len(units) * sum(effect.size for effect in effects) > MOST_RANDOM_EFFECTS:
            raise EngineError(f"The model has more than {MOST_RANDOM_EFFECTS:,} random effects.")
        is_components = request.type.name == "vc"
        blocks = []
        for together in [[effect] for effect in effects] if is_components else [effects]:
            width, start = sum(effect.size for effect in together), sum(map(len, self._terms))
            unit, place = np.divmod(np.arange(len(units) * width), width)
            structure = structure_named(
                request.type.name, 1 if is_components else width, request.type.order
            )
            subject = np.arange(len(unit)) if is_components else unit
            term = CovarianceTerm(
                structure, subject, place % structure.size, units[unit, 1], groups.size
            )
            self._terms.append(term)
            self._sources.append((request, together[0].effect if is_components else None, groups))
            blocks.append(start + np.arange(len(unit)).reshape(-1, width))
        random = RandomColumns(request, effects, subjects, groups, units, np.hstack(blocks))
        for effect in effects:
            self._z_columns.append(
                random.columns[unit_of, random.span(effect).start + effect.codes]
            )
            factors = [np.ones(len(self)), *map(self.numbers, effect.effect.continuous)]
            self._z_values.append(np.prod(factors, axis=0))
        return random

    @property
    def _has_nugget(self) -> bool:
        return bool(self.request.repeated and self.request.repeated.options["local"])

    def _residual_term(self) -> CovarianceTerm:
        request, each, first = (
            self.request.repeated,
            np.arange(len(self)),
            np.zeros(len(self), np.intp),
        )
        groups = self.units(request.group if request else None)
        effect = request.effects[0] if request and request.effects else None
        self._sources.append((request, effect, groups))
        if request is None or request.type.name == "vc":
            return CovarianceTerm(structure_named("vc", 1), each, first, groups.codes, groups.size)
        subject = self.units(request.subject).codes if request.subject else each
        if request.coordinates:
            coordinates = np.column_stack([self.numbers(name) for name in request.coordinates])
            locations, place = np.unique(coordinates, axis=0, return_inverse=True)
            structure = spatial_structure(request.type.name, locations)
        else:
            place = self.levels(effect).codes if effect else _ranks_within(subject)
            structure = structure_named(request.type.name, int(place.max()) + 1, request.type.order)
        unit = cross_codes([subject, groups.codes], [int(subject.max()) + 1, groups.size])[0]
        if request.type.name in ("un", "toep") and request.type.order == 1:  # R is diagonal
            unit = each
        return CovarianceTerm(structure, unit, place.ravel(), groups.codes, groups.size)

    @cached_property
    def labels(self) -> list[ParameterLabel]:
        """Of the covariance parameters."""
        model = self.model
        labels = [ParameterLabel("Residual")] * len(model.parameters)
        for component in model.components:
            if component.term == len(self._sources):  # the nugget
                continue
            request, effect, groups = self._sources[component.term]
            subject = request.subject.name if request and request.subject else ""
            group = (
                self.level_text(groups, component.group, "Group")
                if request and request.group
                else ""
            )
            for place in component.parameters:
                if component.structure.name == "vc":
                    labels[place] = ParameterLabel(
                        effect.name if effect else "Residual", subject, group
                    )
                elif place != model.scale:
                    labels[place] = ParameterLabel(model.parameters[place].name, subject, group)
        return labels


def _ranks_within(subject: Ints) -> Ints:
    """Each row's place among those of its subject."""
    order, sizes = np.argsort(subject, kind="stable"), np.bincount(subject)
    ranks = np.empty(len(subject), np.intp)
    ranks[order] = np.arange(len(subject)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return ranks
