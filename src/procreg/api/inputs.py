"""A caller's frame as a data set, and the names that the caller has for its columns."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd

from procreg.api import spelling
from procreg.api.frames import SECONDS, Frame, as_pandas, dataset_of, is_dask_frame
from procreg.api.warning import warn
from procreg.data.dataset import TEXT, Dataset
from procreg.data.formats.catalog import FormatCatalog
from procreg.data.frames import (
    DATETIME_FORMAT,
    column_names,
    column_types,
    convert_column,
    infinite_columns,
)
from procreg.data.values import order_key
from procreg.errors import SasError
from procreg.procs.shared.groups import ByKey

Names: TypeAlias = str | Iterable[Hashable] | None

LONG_INTEGER = "long integer"  # one that a float64 cannot hold, and that is kept as text
_EXACT = 2**53
_SHOWN_IN_FULL = 10**11  # by BEST12., which would make one CLASS level of larger numbers


class CallerFrame:
    """A Dask frame has no `index` here. `key_types` are those of the BY and CLASS columns."""

    def __init__(self, frame: Frame, formats: FormatCatalog) -> None:
        self.index: pd.Index | None = None
        self.key_types: dict[str, str] = {}
        self._formats = formats
        self._frame: pd.DataFrame  # or Dask's, which has the same columns and dtypes
        if is_dask_frame(frame):
            from procreg.cluster.frames import from_dask

            self._frame, self.dataset = frame, from_dask(frame)
        else:
            self._frame = as_pandas(frame)
            self.dataset, self.index = dataset_of(self._frame, formats), self._frame.index
        self._as_read = self.dataset

    @cached_property
    def _labels(self) -> dict[str, Hashable]:
        """The caller's label for each variable."""
        labels = self._frame.columns.tolist()
        if len(labels) == len(self.dataset.names):
            return dict(zip(self.dataset.names, labels, strict=True))
        return {self.dataset.variable(column_names([x])[0]).name: x for x in labels}

    @cached_property
    def _categories(self) -> dict[str, pd.CategoricalDtype]:
        dtypes = column_types(self._as_read)
        if dtypes is None:
            dtypes = {column_names([label])[0]: x for label, x in self._frame.dtypes.items()}
        return {name: x for name, x in dtypes.items() if isinstance(x, pd.CategoricalDtype)}

    @cached_property
    def categorical(self) -> list[str]:
        chosen = {*self.dataset.schema.texts, *self._categories}
        return [name for name in self.dataset.names if name in chosen] if chosen else []

    def levels(self, name: str) -> Sequence[object]:
        """A categorical column's levels, in their own order."""
        if name not in self._categories:
            return ()
        levels = self._categories[name].categories.to_series()
        is_long = self.key_types.get(name) == LONG_INTEGER
        return list(convert_column(name, levels.astype(str) if is_long else levels)[1])

    def has(self, label: str) -> bool:
        """Whether it is a column's label. polars gives a blank one to R's row names."""
        return self.dataset.find(column_names([label])[0]) is not None

    def names(self, names: Names) -> list[str]:
        """A list of columns, one column, or several in one string."""
        if names is None:
            return []
        if isinstance(names, pd.Series) or (isinstance(names, np.ndarray) and names.dtype == float):
            raise TypeError("Give a column's name, not its values.")
        if isinstance(names, str) and not self.has(names):
            names = names.split()
        return [self._column(column_names([label])[0]) for label in spelling.as_list(names)]

    def _column(self, name: str) -> str:
        if self.index is not None and name in self.index.names and not self.dataset.find(name):
            raise SasError(f"{name} is in the index. reset_index() makes it a column.")
        return self.dataset.variable(name).name

    def use_as_keys(self, names: Iterable[str]) -> None:
        """Keep these columns' integers apart, however long they are."""
        for name in names:
            column = self._frame[self._labels[name]]
            values = self._categories[name].categories if name in self._categories else column
            if isinstance(values, pd.DataFrame) or name in self.key_types:
                continue
            if values.dtype.kind == "b":
                self.key_types[name] = "boolean"
            elif values.dtype.kind in "iu" and self.index is None:
                self.key_types[name] = "integer"  # `require_exact_keys` looks at their size
            elif values.dtype.kind in "iu":
                self._use_integers(name, values.dropna())

    def _use_integers(self, name: str, values: pd.Series | pd.Index) -> None:
        size = max(int(values.max()), -int(values.min())) if len(values) else 0
        self.key_types[name] = LONG_INTEGER if size > _EXACT else "integer"
        if size > _EXACT:
            self.spell_out([name])
        elif size >= _SHOWN_IN_FULL and not self.dataset.variable(name).format:
            self._frame = self._frame.copy(deep=False)
            formats = {**self._frame.attrs.get("sas_formats", {}), name: "BEST32."}
            self._frame.attrs = {**self._frame.attrs, "sas_formats": formats}
            self.dataset = self._as_read = dataset_of(self._frame, self._formats)

    def spell_out(self, names: Iterable[str]) -> None:
        """Make text of these columns of integers."""
        if not (variables := list(filter(None, map(self.dataset.find, names)))):
            return
        self._frame = self._frame.copy(deep=False)
        for variable in variables:
            column = self._frame[self._labels[variable.name]].astype(object)
            self._frame[self._labels[variable.name]] = column.map(str, "ignore").astype(TEXT)
        self.dataset = self._as_read = dataset_of(self._frame, self._formats)

    def require_exact_keys(self, keys: pd.DataFrame) -> None:
        """For a Dask frame, whose BY values are known only after the fit."""
        for name, kind in self.key_types.items():
            if kind == "integer" and name in keys and (keys[name].abs() >= _EXACT).any():
                raise SasError(f"The integers of {name} are too long for by=. Use astype(str).")

    def warn_of_infinities(self) -> None:
        """In the columns that have been read."""
        if names := infinite_columns(self._as_read):
            warn(f"Infinite values of {', '.join(names)} are taken for missing ones.")

    def warn_of_stray_times(self, names: Sequence[str]) -> None:
        """A few times of day among dates change the unit of the whole column."""
        described = self.dataset.schema.described.values()
        moments = [variable for variable in described if variable.format == DATETIME_FORMAT]
        for variable in moments if self.index is not None else ():
            if variable.name.upper() in map(str.upper, names):
                seconds = self.dataset.frame([variable.name])[variable.name].dropna()
                if 0 < (count := (seconds % SECONDS["date"] > 0).sum()) < len(seconds) / 2:
                    warn(
                        f"{variable.name} counts seconds, not days, since {count:,} of its values "
                        "have a time of day. For dates, use .dt.normalize()."
                    )


def with_key_types(frame: pd.DataFrame, key_types: Mapping[str, str]) -> pd.DataFrame:
    """The frame with its BY values in the types that the caller gave them."""
    for name, kind in key_types.items():
        if name in frame:
            convert = bool if kind == "boolean" else int
            values = [None if x == "" or x != x else convert(x) for x in frame[name].tolist()]
            frame[name] = pd.array(values) if None in values else np.array(values)
    return frame


def sorted_by(dataset: Dataset, keys: Sequence[ByKey]) -> Dataset:
    """The rows in BY order. They keep their row numbers, which lead back to the caller's index."""
    dataset.require_local("by=")
    frame = dataset.frame([key.variable.name for key in keys])
    ranks = [order_key(frame[key.variable.name], key.variable) for key in keys]
    ranks = [~rank if key.descending else rank for rank, key in zip(ranks, keys, strict=True)]
    if len(ranks) == 1 and (ranks[0][1:] >= ranks[0][:-1]).all():
        return dataset
    order = np.lexsort(ranks[::-1])
    return replace(dataset, read=lambda wanted: [dataset.frame(wanted).take(order)])
