"""The samples of a step: each variable's, in each BY group and CLASS cell."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from procreg.context import Context
from procreg.data.dataset import Dataset, Variable
from procreg.datastep.variable_lists import resolve
from procreg.engine.descriptive.capability import Specification
from procreg.engine.descriptive.row_groups import RowGroups
from procreg.engine.descriptive.statistics import Description
from procreg.procs.base import Step
from procreg.procs.descriptive.univariate.options import CLASS
from procreg.procs.descriptive.univariate.sample import (
    SCALES,
    TESTS,
    ClassCell,
    UnivariateSample,
    described_statistic,
)
from procreg.procs.shared.groups import Grouping
from procreg.procs.shared.levels import Levels, cross, find_levels
from procreg.procs.shared.statistics import Weighting

_LARGEST_BATCHED = 2000  # rows; a larger group gains nothing in a batch


class _CellBatch(NamedTuple):
    rows: RowGroups
    keys: list[Any]


class StepSamples:
    """`samples[group]` has a list for each CLASS cell, with a sample for each variable."""

    def __init__(
        self,
        step: Step,
        dataset: Dataset,
        grouping: Grouping,
        analysed: Sequence[tuple[Variable, float, Specification | None]],
        context: Context,
    ) -> None:
        """`analysed` has each variable with its MU0= and its specification limits."""
        self._options, self._grouping, self._analysed = step.options, grouping, analysed
        self._weighting, self._formats = Weighting.of(step, dataset), context.formats
        self._classes = [(v, s.options) for s in step.all(CLASS) for v in resolve(s.body, dataset)]
        self._made: dict[int, list[list[UnivariateSample]]] = {}
        self._described: dict[int, Description] = {}

    def __getitem__(self, group: int) -> list[list[UnivariateSample]]:
        if group not in self._made:
            self._made[group] = [
                [
                    UnivariateSample(v, cell, self._weighting, self._options, mu0, specification)
                    for v, mu0, specification in self._analysed
                ]
                for cell in self._cells(self._grouping.rows(group))
            ]
        return self._made[group]

    def _levels(self, frame: pd.DataFrame) -> list[Levels]:
        return [
            find_levels(frame[v.name], v, self._formats, options["order"], options["missing"])
            for v, options in self._classes
        ]

    def _cells(self, frame: pd.DataFrame) -> Iterator[ClassCell]:
        if not (levels := self._levels(frame)):
            if len(frame):
                yield ClassCell((), frame)
            return
        codes, table = cross(levels)
        order = np.argsort(codes, kind="stable")
        bounds = codes[order].searchsorted(np.arange(len(table) + 1))
        for level_codes, (start, stop) in zip(table, pairwise(bounds), strict=True):
            pairs = zip(levels, level_codes, strict=True)
            classes = [(each.variable, each.values[at], each.texts[at]) for each, at in pairs]
            yield ClassCell(classes, frame.take(order[start:stop]))

    # The columns of OUTPUT, which has a row for each cell of each group

    @cached_property
    def _rows(self) -> list[tuple[int, list[UnivariateSample]]]:
        return [(group, cell) for group in range(len(self._grouping)) for cell in self[group]]

    @cached_property
    def _batch(self) -> _CellBatch | None:
        """The BY groups or else the CLASS cells, if small and plain enough to describe at once."""
        grouping = self._grouping
        if self._weighting.weight or bool(self._classes) == bool(grouping.keys):
            return None
        if levels := self._levels(grouping.frame):
            codes, table = cross(levels)
            keys = [each.values[at] for each, at in zip(levels, table.T, strict=True)]
        else:
            codes, keys = grouping.codes, [values for _, values in grouping.values]
        rows = RowGroups(codes, len(keys[0]), *self._weighting.arrays(grouping.frame))
        is_apt = rows.size > 1 and rows.sizes.max() <= _LARGEST_BATCHED
        return _CellBatch(rows, keys) if is_apt else None

    def keys(self) -> list[Any]:
        """The values of the BY and CLASS variables."""
        if self._batch:
            return self._batch.keys
        groups = [group for group, _ in self._rows]
        by = [values[groups] for _, values in self._grouping.values]
        classes = [samples[0].cell.classes for _, samples in self._rows]
        return by + [[cell[at][1] for cell in classes] for at in range(len(self._classes))]

    def statistic(self, place: int, what: str | float) -> Any:
        """A keyword's statistic, or a percentile, of the variable at this place."""
        if not self._batch or what in TESTS or what in SCALES:
            samples = (cell[place] for _, cell in self._rows)
            return [s[what] if isinstance(what, str) else s.percentiles([what])[0] for s in samples]
        (variable, mu0, _), rows = self._analysed[place], self._batch.rows
        if place not in self._described:
            values = self._grouping.frame[variable.name].to_numpy()
            settings = self._options["vardef"], self._options["pctldef"]
            self._described[place] = Description(values, rows, *settings).zero_tiny_mean()
        return described_statistic(self._described[place], rows, what, mu0)
