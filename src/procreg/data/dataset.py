"""The data set: a schema, plus chunks of rows that can be read again.

A chunk is a pandas frame whose columns carry the variables' own spellings. Numbers are float64.
Text has the `str` or object dtype, no trailing blanks and no nulls: a missing text is "". A chunk's
index holds each row's number in the stored data set, from 0, and so survives WHERE. Chunks are
shared: never write into one.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from procreg.data.distributed import DistributedReader
from procreg.errors import Position, Resource, SasError
from procreg.lazy import LazyList
from procreg.record import record
from procreg.spelling import suggestion

ChunkReader = Callable[[Sequence[str]], Iterable[pd.DataFrame]]
TEXT = pd.Series([""]).dtype  # `str` from pandas 3 on, and object before
_SAFELY_SMALL = 64 << 20  # bytes that are held without asking the system how many are free
_LEADING = 16  # columns, such as an ID and a response, that may stand before a long range
_LONG_COLUMN = 8192  # rows from which a view of each column costs less than a copy of them all


@record(slots=True)
class Variable:
    """`format` and `informat` are spelled as in a program, in upper case: `BEST12.`, `$8.`."""

    name: str
    is_text: bool = False
    length: int = 8
    label: str = ""
    format: str = ""
    informat: str = ""

    @property
    def caption(self) -> str:
        return self.label or self.name


class Schema(LazyList[Variable]):
    """Variables by name. Those that are not `described` are numbers with no attributes."""

    def __init__(self, names: list[str], described: Mapping[str, Variable]) -> None:
        self.names, self.described = names, described
        self.spellings = dict(zip(map(str.upper, names), names, strict=True))
        self._plain: dict[str, Variable] = {}

    def __len__(self) -> int:
        return len(self.names)

    def item(self, index: int) -> Variable:
        return self.named(self.names[index])

    def named(self, name: str) -> Variable:
        if variable := self.described.get(name) or self._plain.get(name):
            return variable
        return self._plain.setdefault(name, Variable(name))

    def spelled(self, names: Sequence[str]) -> list[str] | None:
        """The variables' own spellings of these names; None if any is not there."""
        if names and names[0] in self.names[:_LEADING]:
            start = self.names.index(names[0])
            if (neighbours := self.names[start : start + len(names)]) == names:
                return neighbours
        try:
            return list(map(self.spellings.__getitem__, map(str.upper, names)))
        except KeyError:
            return None

    @property
    def texts(self) -> list[str]:
        return [name for name, variable in self.described.items() if variable.is_text]


class ColumnArrays:
    """A reader whose columns become a frame only when read, since a frame is slow to make.

    Text is in arrays of objects. `build` makes the frame, where its maker knows a quicker way.
    """

    def __init__(
        self, arrays: dict[str, Any], build: Callable[[], pd.DataFrame] | None = None
    ) -> None:
        self.arrays, self._build = arrays, build
        self.rows = len(next(iter(arrays.values()), ()))

    @cached_property
    def frame(self) -> pd.DataFrame:
        if self._build:
            return self._build()
        columns = {
            name: values if values.dtype == np.float64 else pd.array(values, dtype=TEXT)
            for name, values in self.arrays.items()
        }
        return pd.DataFrame(columns, copy=False)

    def __call__(self, names: Sequence[str]) -> list[pd.DataFrame]:
        return [columns_of(self.frame, names)]


@record
class Dataset:
    """`read(names)` yields the chunks, with exactly those columns in that order.

    `rows` is None where only reading can tell, as under WHERE; `most_rows` may then bound it.
    """

    variables: tuple[Variable, ...] | Schema
    read: ChunkReader = field(repr=False)
    rows: int | None = None
    name: str = ""
    label: str = ""
    type: str = ""
    sorted_by: tuple[str, ...] = ()
    most_rows: int | None = None

    @classmethod
    def from_frame(
        cls, frame: pd.DataFrame, variables: Iterable[Variable], **attributes: Any
    ) -> "Dataset":
        """Wrap a frame that already has the form of a chunk."""
        schema = tuple(variables)
        return cls(schema, lambda names: [columns_of(frame, names)], len(frame), **attributes)

    @classmethod
    def from_columns(
        cls, columns: Mapping[str, Any] | Iterable[tuple[Variable, Any]], **attributes: Any
    ) -> "Dataset":
        """Build from `{name: values}`, with types inferred, or from (variable, values) pairs."""
        if isinstance(columns, Mapping):
            pairs = [(describe(name, values), values) for name, values in columns.items()]
        else:
            pairs = list(columns)
        reader = ColumnArrays({v.name: as_array(v, values) for v, values in pairs})
        return cls(tuple(variable for variable, _ in pairs), reader, reader.rows, **attributes)

    @cached_property
    def schema(self) -> Schema:
        if isinstance(self.variables, Schema):
            return self.variables
        names = [variable.name for variable in self.variables]
        return Schema(names, dict(zip(names, self.variables, strict=True)))

    @property
    def names(self) -> list[str]:
        return self.schema.names

    def find(self, name: str) -> Variable | None:
        schema = self.schema
        spelling = schema.spellings.get(name.upper())
        return None if spelling is None else schema.named(spelling)

    def variable(self, name: str, position: Position | None = None) -> Variable:
        if variable := self.find(name):
            return variable
        hint = suggestion(name, self.names)
        absent = Resource("variable", name.upper())
        raise SasError(f"Variable {name.upper()} not found.{hint}", position, absent=absent)

    def chunks(self, names: Sequence[str] | None = None) -> Iterator[pd.DataFrame]:
        """One pass over the rows. It may yield no chunk at all, or empty ones."""
        return iter(self.read(self._spelled(names)))

    def frame(self, names: Sequence[str] | None = None) -> pd.DataFrame:
        """All the rows at once, or a refusal if they cannot fit in memory."""
        wanted = self._spelled(names)
        self.require_local("This procedure, statistic or plot")
        chunks = self._held(wanted)
        if not chunks:
            return pd.DataFrame({name: as_column(self.variable(name), []) for name in wanted})
        return chunks[0] if len(chunks) == 1 else joined_chunks(chunks)

    def arrays(self) -> list[np.ndarray]:
        """All the rows at once, as an array for each variable."""
        held = self.read.arrays if isinstance(self.read, ColumnArrays) else self.frame()
        return [np.asarray(held[variable.name]) for variable in self.variables]

    def count_rows(self) -> int:
        """It takes a pass over one column where the number is not stored, as under WHERE."""
        if self.rows is not None:
            return self.rows
        return sum(map(len, self.chunks(self.names[:1])))

    @property
    def distributed(self) -> DistributedReader | None:
        """The reader, if the rows lie with a cluster's workers."""
        return self.read if isinstance(self.read, DistributedReader) else None

    def require_local(self, what: str) -> None:
        """Refuse `what`, which needs all the rows at once, if they must stay on a cluster."""
        if self.distributed:
            self.distributed.partitions.allow_holding(what)

    def with_variables(self, variables: Iterable[Variable]) -> "Dataset":
        """The same rows with some variables dropped, reordered, or given new attributes."""
        return replace(self, variables=tuple(variables))

    def _spelled(self, names: Sequence[str] | None) -> list[str]:
        if names is None:
            return self.names
        spelled = self.schema.spelled(names) or [self.variable(name).name for name in names]
        return list(dict.fromkeys(spelled))

    def _held(self, names: Sequence[str]) -> list[pd.DataFrame]:
        """Where only reading can count the rows, it stops as soon as they are too many."""
        row_bytes = sum(v.length + 8 if v.is_text else 8 for v in map(self.variable, names))
        free = cache(free_memory)

        def require_room(rows: int, how_much: str) -> None:
            needed = 2 * row_bytes * rows  # the chunks, then their join
            if needed > _SAFELY_SMALL and needed > free():
                raise SasError(
                    f"This step must hold all rows of {self.name or 'its data'}, which needs "
                    f"{how_much} {needed / 1e9:.1f} GB of memory; {free() / 1e9:.1f} GB is free. "
                    "Read fewer rows or variables, with WHERE or KEEP=."
                )

        require_room(self.rows or 0, "about")
        chunks, rows = [], 0
        for chunk in self.read(names):
            chunks.append(chunk)
            require_room(rows := rows + len(chunk), "at least")
        return chunks


def free_memory() -> int:
    import psutil

    return psutil.virtual_memory().available


def joined_chunks(chunks: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """`pd.concat`, which in pandas 2 makes `.` of `.A` where a chunk's column is all missing."""
    whole, start = pd.concat(chunks), 0
    doubtful: set[str] = set()
    for chunk in chunks:
        if len(chunk) and (first := whole.iloc[start]).hasnans:
            doubtful.update(name for name in first.index[first.isna()] if chunk[name].count() == 0)
        start += len(chunk)
    for name in doubtful:
        whole[name] = pd.concat([chunk[name] for chunk in chunks]).array
    return whole


def columns_of(chunk: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Some columns of a chunk. Long ones are not copied, as pandas' own selection may do."""
    wanted = list(names)
    held = chunk.columns.tolist()
    if held == wanted:
        return chunk
    if len(chunk) < _LONG_COLUMN or not wanted:
        places = {name: place for place, name in enumerate(held)}
        return chunk.take([places[name] for name in wanted], axis=1)  # twice as fast as by name
    return pd.DataFrame({name: chunk[name] for name in wanted}, copy=False)


def describe(name: str, values: Any, **attributes: Any) -> Variable:
    """The variable that holds `values`: text if they are strings, as long as the longest."""
    is_text = len(values) > 0 and isinstance(next(iter(values)), str)
    length = max(1, *map(len, values)) if is_text else 8
    return Variable(name, is_text, length, **attributes)


def as_array(variable: Variable, values: Any) -> Any:
    """As `as_column`, but text that pandas does not hold yet stays with numpy."""
    if variable.is_text and isinstance(values, list | tuple | np.ndarray):
        return np.array(values, object)
    return as_column(variable, values)


def as_column(variable: Variable, values: Any) -> Any:
    if variable.is_text:
        return pd.array(values, dtype=TEXT)
    return np.asarray(values, dtype=np.float64)
