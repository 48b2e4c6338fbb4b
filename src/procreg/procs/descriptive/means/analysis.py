"""The cells that BY and CLASS cut the rows into, and their statistics."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np

from procreg.context import Context
from procreg.data.dataset import Dataset, Variable
from procreg.datastep.variable_lists import resolve
from procreg.engine.arrays import Floats
from procreg.engine.descriptive.row_groups import RowGroups
from procreg.engine.descriptive.statistics import Description, Pooled
from procreg.errors import SasError
from procreg.procs.base import Step
from procreg.procs.descriptive.means import extremes, pooling
from procreg.procs.descriptive.means.options import (
    CLASS,
    LIMITS,
    OUTPUT,
    TYPES,
    WAYS,
    requested_statistics,
    statistic_settings,
)
from procreg.procs.shared.common import ID, VAR, listed_variables
from procreg.procs.shared.groups import by_keys, group_rows
from procreg.procs.shared.levels import Levels, cross_codes, find_levels
from procreg.procs.shared.statistics import STATISTICS, Weighting, analysis_variables
from procreg.record import record
from procreg.syntax.options import Options

_MOST_CLASSES_CROSSED = 16


class MeansAnalysis:
    """A type is a number whose bits tell which CLASS variables cut the rows; the last is bit 0."""

    def __init__(self, step: Step, dataset: Dataset, context: Context, all_numeric: bool) -> None:
        self.step, self.options = step, step.options
        classes = {v: s.options for s in step.all(CLASS) for v in resolve(s.body, dataset)}
        self.classes = list(classes)
        self.ids = listed_variables(step, ID, dataset)
        weighting = Weighting.of(step, dataset)
        others = [*classes, *self.ids, *weighting.variables]
        self.variables: list[Variable] = []
        if all_numeric or step.all(VAR):
            self.variables = analysis_variables(step, dataset, others, required=False)
        outputs = step.all(OUTPUT)
        settings = [setting for statement in outputs for setting in statistic_settings(statement)]
        named = [v for setting in settings for v in resolve(setting.arguments or (), dataset)]
        ranked = [
            r for s in outputs for r in extremes.requests(s, dataset, self.variables, self.ids)
        ]
        by = [key.variable for key in by_keys(step, dataset)]
        used = {*by, *self.variables, *others, *named, *(v for r in ranked for v in r.variables)}
        names = [v.name for v in dataset.variables if v in used] or dataset.names[:1]
        wanted = {*requested_statistics(self.options), *(s.option.name for s in settings)}
        self.parts: pooling.PartialSummaries | None = None
        source = dataset
        if wanted <= pooling.STATISTICS and not (self.ids or ranked):
            numbers = [v for v in dict.fromkeys([*self.variables, *named]) if not v.is_text]
            source = self._pooled(
                dataset, names, pooling.Pool(by, self.classes, numbers, weighting)
            )
            names = [name for name in names if source.find(name)]
        self.grouping = group_rows(step, source, context, names)
        self.frame = source.frame(names) if self.grouping is None else self.grouping.frame
        if self.parts:
            self.weight: Floats | None = None
            self.freq: Floats | None = self.parts.count
        else:
            self.rows = len(self.frame)
            self.weight, self.freq = weighting.arrays(self.frame)
        self.levels = [
            self._levels(v, class_options, context) for v, class_options in classes.items()
        ]
        self.full_type = 2 ** len(classes) - 1
        self.requested_types = self._requested_types(dataset)
        self._cells: ClassCells | None = None

    def _pooled(self, dataset: Dataset, names: Sequence[str], pool: pooling.Pool) -> Dataset:
        """Rows in one chunk stay as they are. Those in more give way to the keys of `parts`."""
        chunks = filter(len, dataset.chunks(names))
        firsts = list(islice(chunks, 2))
        if not firsts:
            return dataset
        frame = firsts[0]
        if len(firsts) > 1:
            self.parts, self.rows = pool.reduce(chain(firsts, chunks))
            frame = self.parts.keys
        return Dataset.from_frame(frame, map(dataset.variable, frame.columns), name=dataset.name)

    def _levels(self, variable: Variable, class_options: Options, context: Context) -> Levels:
        order = class_options["order"] or self.options["order"]
        descending = class_options["ascending"] if order == "freq" else class_options["descending"]
        missing = class_options["missing"] or self.options["missing"]
        grouped = replace(variable, format="") if class_options["groupinternal"] else variable
        counts = None if self.freq is None else np.floor(np.fmax(self.freq, 0))
        column = self.frame[variable.name]
        return find_levels(column, grouped, context.formats, order, missing, descending, counts)

    def _requested_types(self, dataset: Dataset) -> list[int]:
        """Those that TYPES and WAYS name."""
        types = set()
        for statement in self.step.all(TYPES):
            for names in statement.body:
                variables = set(resolve(names, dataset))
                if stray := variables - set(self.classes):
                    message = f"Variable {stray.pop().name} of TYPES is not a CLASS variable."
                    raise SasError(message, statement.position)
                types.add(sum(2**bit for bit, v in enumerate(self.classes[::-1]) if v in variables))
        for ways in self.step.all(WAYS):
            if not set(ways.body) <= set(range(len(self.classes) + 1)):
                message = f"WAYS takes whole numbers from 0 to {len(self.classes)}."
                raise SasError(message, ways.position)
            types |= {kind for kind in self._all_types() if kind.bit_count() in ways.body}
        return sorted(types)

    def _all_types(self) -> range:
        if len(self.classes) > _MOST_CLASSES_CROSSED:
            raise SasError(
                f"More than {_MOST_CLASSES_CROSSED} CLASS variables have too many combinations. "
                "Use NWAY or a TYPES statement.",
                self.step.position,
            )
        return range(self.full_type + 1)

    def types(self, every: bool) -> list[int]:
        """The types to report. Unless some are named, `every` takes all, not only the finest."""
        if self.requested_types:
            types = self.requested_types
        else:
            types = [*self._all_types()] if every and not self.options["nway"] else [self.full_type]
        return types[::-1] if self.options["descendtypes"] else types

    @cached_property
    def _left_out(self) -> np.ndarray:
        """The rows that lack a CLASS value or do not count."""
        left_out = np.zeros(len(self.frame), bool)
        for levels in self.levels:
            left_out |= levels.codes < 0
        if self.weight is not None and self.options["exclnpwgt"]:
            left_out |= np.isnan(self.weight)
        if self.freq is not None:
            left_out |= ~(self.freq >= 1)
        return left_out

    def cells(self, kind: int) -> "ClassCells":
        """The latest are kept, since a listing and a data set often need the same."""
        if self._cells is None or self._cells.type != kind:
            self._cells = self._cut(kind)
        return self._cells

    def _cut(self, kind: int) -> "ClassCells":
        active = [each for bit, each in enumerate(self.levels[::-1]) if kind >> bit & 1][::-1]
        if self.grouping is None and len(active) == 1 and not self._left_out.any():
            table = np.arange(len(active[0]))[:, None]
            return ClassCells(self, kind, active, active[0].codes, 0 * table[:, 0], table, {})
        sizes = [len(self.frame)] if self.grouping is None else np.diff(self.grouping.bounds)
        by = np.repeat(np.arange(len(sizes)), sizes)
        by[self._left_out] = -1
        codes, table = cross_codes(
            [by, *(levels.codes for levels in active)], [len(sizes), *map(len, active)]
        )
        return ClassCells(self, kind, active, codes, table[:, 0], table[:, 1:], {})


@record
class ClassCells:
    """The cells of one type that hold rows, in order: each one's BY group and CLASS levels."""

    analysis: MeansAnalysis
    type: int
    levels: Sequence[Levels]
    codes: np.ndarray
    by: np.ndarray
    table: np.ndarray
    _described: dict[str, Description]

    def __len__(self) -> int:
        return len(self.by)

    @cached_property
    def _groups(self) -> RowGroups:
        return RowGroups(self.codes, len(self), self.analysis.weight, self.analysis.freq)

    @cached_property
    def count(self) -> Floats:
        """Rows in each cell, with those whose weight is missing."""
        if self.analysis.weight is None:
            return self._groups.count
        return RowGroups(self.codes, len(self), None, self.analysis.freq).count

    def class_values(self) -> Iterator[tuple[Levels, np.ndarray]]:
        """Each CLASS variable of this type, with its level in each cell."""
        return zip(self.levels, self.table.T, strict=True)

    def statistic(self, variable: Variable, name: str, requested: Collection[str]) -> Floats:
        """A confidence limit is one-sided unless both are among those `requested`."""
        options = self.analysis.options
        if variable.name not in self._described:
            self._described[variable.name] = self._describe(variable)
        described = self._described[variable.name]
        if name in LIMITS:
            margin = described.margin(options["alpha"] / sum(n in requested for n in LIMITS))
            return described.mean + (margin if name == "uclm" else -margin)
        return STATISTICS[name].compute(described)

    def _describe(self, variable: Variable) -> Description:
        options, parts = self.analysis.options, self.analysis.parts
        if parts:
            groups = RowGroups(self.codes, len(self))
            return Pooled(parts.sums[variable.name], groups, options["vardef"])
        values = self.analysis.frame[variable.name].to_numpy()
        return Description(values, self._groups, options["vardef"], options["qntldef"])

    def extremes(self, request: extremes.Extremes) -> list[tuple[Variable, Any]]:
        return request.columns(self.analysis.frame, self.codes, len(self))


def suffix(name: str) -> str:
    return name.upper() if name in LIMITS else STATISTICS[name].suffix
