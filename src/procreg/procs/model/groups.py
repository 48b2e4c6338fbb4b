"""A model's BY groups. Without BY there is one."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd

from procreg.context import Context
from procreg.data.dataset import Dataset, Variable
from procreg.data.distributed import each_chunk
from procreg.engine.arrays import EngineError
from procreg.errors import SasError
from procreg.output.delivery import ByValues
from procreg.procs.base import Step
from procreg.procs.model.effects.classes import NoRowsError
from procreg.procs.model.rows import ModelRows, RowPiece
from procreg.procs.model.spec import ModelSpec
from procreg.procs.shared.common import BY
from procreg.procs.shared.groups import Grouping, by_keys, group_rows

T = TypeVar("T")


class ModelGroups:
    """Without BY the rows stream. With it, the model's variables and those of `also` are held."""

    def __init__(
        self, spec: ModelSpec, step: Step, context: Context, also: Sequence[str] = ()
    ) -> None:
        self.spec, self.step, self.context = spec, step, context
        self.by: list[Variable] = [key.variable for key in by_keys(step, spec.dataset)]
        self._also = also
        self._rows: dict[int, ModelRows] = {}

    @cached_property
    def held(self) -> Grouping | None:
        """The rows cut into groups; None without BY."""
        if not self.step.last(BY):
            return None
        names = [*self.spec.names, *(variable.name for variable in self.spec.ids), *self._also]
        return group_rows(self.step, self.spec.dataset, self.context, names)

    @cached_property
    def grouping(self) -> Grouping | None:
        """For the groups' BY values, which may be known without holding the rows."""
        return self.held

    def __len__(self) -> int:
        return 1 if self.grouping is None else len(self.grouping)

    def __getitem__(self, index: int) -> ModelRows:
        if index not in self._rows:
            self._rows[index] = self._make_rows(index)
        return self._rows[index]

    def __iter__(self) -> Iterator[ModelRows]:
        return map(self.__getitem__, range(len(self)))

    def _make_rows(self, index: int) -> ModelRows:
        return ModelRows(self.spec, self.context, self, index)

    def by_of(self, index: int) -> ByValues | None:
        return None if self.grouping is None else self.grouping.by(index)

    def dataset_of(self, index: int) -> Dataset:
        dataset = self.spec.dataset
        return dataset if self.held is None else self.held.group(index, dataset).data

    def fit_each(self, fit: Callable[[ModelRows], T]) -> dict[int, T]:
        """Each group's fit, by its index. A group that cannot be fitted has none, and a warning.

        If no group is left, it is an error.
        """
        fits, faults = {}, {}
        for rows in self:
            try:
                fits[rows.index] = fit(rows)
            except NoRowsError:
                continue
            except EngineError as error:
                faults[rows.index] = str(error)
        models = self.step.named("model")
        position = (models[-1] if models else self.step).position
        for index, text in faults.items():
            if not (fits and (by := self.by_of(index))):
                raise SasError(text, position)
            self.context.log.warning(f"There is no fit for {by.line}. {text}", position)
        self.report_empty([i for i in range(len(self)) if i not in fits and i not in faults])
        return fits

    def report_empty(self, empty: Sequence[int]) -> None:
        """Warn of the groups that have no usable row. If all are such, it is an error."""
        if len(empty) == len(self):
            raise SasError(f"No valid observations are found.{self._cause()}", self.step.position)
        for by in filter(None, (self[index].by for index in empty)):
            self.context.log.warning(f"No valid observations are found for {by.line}.")

    def _cause(self) -> str:
        dataset, names = self.spec.dataset, self.spec.names
        rows, filled = 0, np.zeros(len(names))
        for size, counts in each_chunk(dataset.read, lambda c: (len(c), c.count()), names):
            rows, filled = rows + size, filled + counts.to_numpy()
        if not rows:
            return f" No rows were read from {dataset.name}."
        return "" if filled.all() else f" Every value of {names[filled.argmin()]} is missing."

    def pieces(self, names: Sequence[str] = ()) -> Iterator[tuple[pd.DataFrame, list[RowPiece]]]:
        """One pass over the input: each chunk, which holds `names` too, cut into its groups."""
        start = 0
        for chunk in filter(len, self.spec.dataset.chunks([*names, *self.spec.names])):
            stop = start + len(chunk)
            bounds = np.array([0, stop]) if self.held is None else self.held.bounds
            first, last = np.searchsorted(bounds, [start, stop - 1], side="right") - 1
            pieces = []
            for index in range(first, last + 1):
                low, high = max(bounds[index], start), min(bounds[index + 1], stop)
                span = slice(low - bounds[index], high - bounds[index])
                pieces.append(RowPiece(self[index], chunk.iloc[low - start : high - start], span))
            yield chunk, pieces
            start = stop


def unfitted(rows: ModelRows, error: SasError) -> Exception:
    """What a fit raises for rows that it cannot take. One BY group does not stop the others."""
    if not rows.by:
        return error
    rows.context.log.warning(error.message, error.position)
    return NoRowsError()
