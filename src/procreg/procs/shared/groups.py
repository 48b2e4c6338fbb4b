"""BY groups: runs of rows that share their BY values, checked for order."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from procreg.context import Context
from procreg.data.dataset import Dataset, Variable, columns_of
from procreg.data.formats.catalog import FormatCatalog
from procreg.data.missing import scalar_key
from procreg.data.values import order_key, value_text
from procreg.datastep.variable_lists import resolve
from procreg.errors import SasError
from procreg.output.delivery import ByValues
from procreg.procs.base import Step
from procreg.procs.shared.common import BY
from procreg.procs.shared.levels import level_texts
from procreg.record import record

ByColumns = Sequence[tuple[Variable, Any]]  # the BY variables, each with a group's value


@record
class ByKey:
    variable: Variable
    descending: bool


@record
class Group:
    """One BY group's rows. Without BY, `by` is None and `data` is the whole data set."""

    by: ByValues | None
    data: Dataset

    @property
    def columns(self) -> ByColumns:
        """The BY variables and their values, which lead an output data set's rows."""
        return self.by.values if self.by else ()


@record
class Grouping:
    """All the groups at once: group i is rows bounds[i]:bounds[i+1]. With no keys there is one."""

    keys: Sequence[ByKey]
    frame: pd.DataFrame
    bounds: np.ndarray
    formats: FormatCatalog

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.bounds)

    @cached_property
    def codes(self) -> np.ndarray:
        """Each row's group."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @cached_property
    def values(self) -> list[tuple[Variable, np.ndarray]]:
        """Each BY variable, with its value in each group."""
        firsts = self.bounds[:-1]
        return [
            (k.variable, self.frame[k.variable.name].iloc[firsts].to_numpy()) for k in self.keys
        ]

    def by(self, group: int) -> ByValues | None:
        columns = [(variable, column[group]) for variable, column in self.values]
        texts = [
            self._formatted[v.name][group] if v.format else value_text(value, v, self.formats)
            for v, value in columns
        ]
        return ByValues(columns, texts) if columns else None

    @cached_property
    def _formatted(self) -> dict[str, list[str]]:
        return {
            v.name: level_texts(column, v, self.formats) for v, column in self.values if v.format
        }

    def settled_values(self) -> list[tuple[Variable, np.ndarray]]:
        """As `values`. From now on, a format that is defined anew does not change a BY line."""
        if len(self):
            self.by(0)
        return self.values

    def rows(self, group: int) -> pd.DataFrame:
        return self.frame.iloc[self.bounds[group] : self.bounds[group + 1]]

    def group(self, index: int, source: Dataset) -> Group:
        """`source` is the data set whose rows were grouped."""
        start, stop = self.bounds[index : index + 2].tolist()

        def read(names: Sequence[str]) -> list[pd.DataFrame]:
            wanted = tuple(names)
            if wanted not in self._selections:
                self._selections[wanted] = columns_of(self.frame, names)
            return [self._selections[wanted].iloc[start:stop]]

        variables = tuple(map(source.variable, self._names))
        part = Dataset(variables, read, stop - start, source.name, type=source.type)
        return Group(self.by(index), part)

    @cached_property
    def _names(self) -> list[str]:
        return self.frame.columns.tolist()

    @cached_property
    def _selections(self) -> dict[tuple[str, ...], pd.DataFrame]:
        """Every group asks for the same columns, which are slow to select."""
        return {}


class GroupFinder:
    """Tells to which of some BY groups a row belongs. As in grouping, a format merges values."""

    def __init__(self, groups: Sequence[ByColumns], formats: FormatCatalog) -> None:
        self._variables, self._formats = [variable for variable, _ in groups[0]], formats
        self._places: dict[tuple, int] = {}
        for place, columns in enumerate(groups):
            self._places.setdefault(self._key(value for _, value in columns), place)

    def _key(self, values: Iterable[Any]) -> tuple:
        return tuple(
            value_text(value, v, self._formats) if v.format or v.is_text else scalar_key(value)
            for v, value in zip(self._variables, values, strict=True)
        )

    def place(self, values: Iterable[Any]) -> int:
        """The first group with these BY values, or -1."""
        return self._places.get(self._key(values), -1)

    def find(self, chunk: pd.DataFrame) -> np.ndarray:
        """The `place` of each row. The chunk has the BY variables under the groups' spellings."""
        keys = np.column_stack([order_key(chunk[v.name], v) for v in self._variables])
        _, firsts, member = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        distinct = zip(*(chunk[v.name].iloc[firsts].tolist() for v in self._variables), strict=True)
        return np.array([self.place(values) for values in distinct], np.intp)[member.ravel()]


def by_values(columns: ByColumns, formats: FormatCatalog) -> ByValues | None:
    """None without BY."""
    if not columns:
        return None
    return ByValues(columns, [value_text(value, variable, formats) for variable, value in columns])


def by_keys(step: Step, dataset: Dataset) -> list[ByKey]:
    statement = step.last(BY)
    return [
        ByKey(variable, descending)
        for variables, descending in (statement.body.keys if statement else ())
        for variable in resolve(variables, dataset)
    ]


def by_groups(
    step: Step, dataset: Dataset, context: Context, names: Sequence[str] | None = None
) -> Iterator[Group]:
    """Unsorted data is an error before the first group. Groups need hold only `names`."""
    grouping = group_rows(step, dataset, context, names)
    if grouping is None:
        yield Group(None, dataset)
        return
    yield from (grouping.group(index, dataset) for index in range(len(grouping)))


def read_by_rows(
    step: Step, dataset: Dataset, context: Context, variables: Sequence[Variable] | None = None
) -> Grouping:
    """Without BY, one group. The frame holds `variables` and those of BY; by default, all."""
    names = None if variables is None else [v.name for v in variables] or dataset.names[:1]
    grouping = group_rows(step, dataset, context, names)
    if grouping is not None:
        return grouping
    frame = dataset.frame(names)
    return Grouping((), frame, np.array([0, len(frame)]), context.formats)


def group_rows(
    step: Step, dataset: Dataset, context: Context, names: Sequence[str] | None = None
) -> Grouping | None:
    """The rows of `names` and the BY variables, cut into groups; None without BY."""
    keys, statement = by_keys(step, dataset), step.last(BY)
    if not (keys and statement):
        return None
    frame = dataset.frame(names and [*(key.variable.name for key in keys), *names])
    starts = np.zeros(max(len(frame) - 1, 0), bool)
    for key in keys:
        order = order_key(frame[key.variable.name], key.variable)
        changes = order[1:] != order[:-1]
        if not statement.body.notsorted:
            backward = order[1:] > order[:-1] if key.descending else order[1:] < order[:-1]
            if (wrong := np.flatnonzero(backward & ~starts)).size:
                message = _not_sorted(dataset, key, frame.iloc[wrong[0] : wrong[0] + 2], context)
                raise SasError(message, statement.position)
        starts |= changes
    firsts = _merge_alike(np.flatnonzero(np.r_[len(frame) > 0, starts]), keys, frame, context)
    return Grouping(keys, frame, np.r_[firsts, len(frame)], context.formats)


def _merge_alike(
    firsts: np.ndarray, keys: Sequence[ByKey], frame: pd.DataFrame, context: Context
) -> np.ndarray:
    """Neighbouring values that their format shows alike are one group, as in SAS."""
    if not (len(firsts) and any(key.variable.format for key in keys)):
        return firsts
    differs = np.zeros(len(firsts) - 1, bool)
    for key in keys:
        values = frame[key.variable.name].iloc[firsts].to_numpy()
        texts = np.array(level_texts(values, key.variable, context.formats), object)
        differs |= texts[1:] != texts[:-1]
    return firsts[np.r_[True, differs]]


def _not_sorted(dataset: Dataset, key: ByKey, pair: pd.DataFrame, context: Context) -> str:
    name = key.variable.name
    current, following = (value_text(v, key.variable, context.formats) for v in pair[name])
    return (
        f"Data set {dataset.name} is not sorted in "
        f"{'descending' if key.descending else 'ascending'} sequence. The current BY group has "
        f"{name} = {current} and the next BY group has {name} = {following}. "
        "Run PROC SORT with the same BY statement first."
    )
