"""Rows on their way through a query. A column is gathered only when something reads it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from procreg.data.dataset import Dataset, Variable, free_memory
from procreg.data.missing import MISSING
from procreg.datastep.blocks import array_of
from procreg.datastep.slots import Slot
from procreg.datastep.texts import Texts
from procreg.engine.arrays import Ints
from procreg.engine.threads import side_by_side
from procreg.errors import SasError

Values = np.ndarray | Texts
NO_ROW = -1  # as an index, it picks the missing value that `take` puts last
_GATHERED_AT_ONCE = 1 << 18  # rows
_SAFELY_SMALL = 64 << 20  # bytes that are held without asking the system how many are free


class RelationPart(NamedTuple):
    """One table's columns, and which of its `size` rows stands at each row; None for its own."""

    columns: Mapping[Slot, Values]
    size: int
    rows: Ints | None = None
    padded: bool = False  # `rows` may hold NO_ROW


class Relation:
    def __init__(self, count: int, parts: Iterable[RelationPart] = ()) -> None:
        self.count = count
        self.parts = [part for part in parts if part.columns]
        self._part_of = {slot: part for part in self.parts for slot in part.columns}

    @classmethod
    def of(cls, count: int, columns: Mapping[Slot, Values]) -> "Relation":
        return cls(count, [RelationPart(columns, count)])

    def __contains__(self, slot: Slot) -> bool:
        return slot in self._part_of

    @property
    def row_bytes(self) -> int:
        """What a row takes once all its columns are gathered."""
        return 8 * len(self.parts) + row_bytes(slot.variable for slot in self._part_of)

    def column(self, slot: Slot) -> Values:
        part = self._part_of[slot]
        values = part.columns[slot]
        if part.rows is None:
            return values
        if isinstance(values, Texts) and self.count > part.size:
            values.coding()  # a small table's text is looked at once, not once for each match
        return take(values, part.rows, part.padded)

    def take(self, rows: Ints, padded: bool = False) -> "Relation":
        def taken(part: RelationPart) -> RelationPart:
            chosen = rows
            if part.rows is not None:
                chosen = (np.append(part.rows, NO_ROW) if padded else part.rows).take(rows)
            return part._replace(rows=chosen, padded=padded or part.padded)

        return Relation(len(rows), map(taken, self.parts))

    def beside(self, other: "Relation") -> "Relation":
        return Relation(self.count, [*self.parts, *other.parts])

    def with_columns(self, columns: Mapping[Slot, Values]) -> "Relation":
        return self.beside(Relation.of(self.count, columns))


class QueryResult(NamedTuple):
    """`owners` tells, for a correlated subquery, which of the outer rows each row answers."""

    variables: Sequence[Variable]
    columns: Sequence[Values]
    size: int
    owners: Ints | None = None

    @classmethod
    def of(cls, dataset: Dataset, variables: Sequence[Variable]) -> "QueryResult":
        """Some of a data set's variables, held in memory."""
        if not variables:
            return cls([], [], dataset.count_rows())
        dataset.require_local("PROC SQL")
        frame = dataset.frame([variable.name for variable in variables])
        columns: list[Values] = [
            Texts(array_of(frame[v.name], slot_for(v))) if v.is_text else frame[v.name].to_numpy()
            for v in variables
        ]
        return cls(variables, columns, len(frame))

    def take(self, rows: Ints) -> "QueryResult":
        owners = None if self.owners is None else self.owners[rows]
        return QueryResult(self.variables, [take(c, rows) for c in self.columns], len(rows), owners)

    def frame(self) -> pd.DataFrame:
        """As a chunk. The variables must have distinct names."""
        arrays = {
            variable.name: values.column() if isinstance(values, Texts) else values
            for variable, values in zip(self.variables, self.columns, strict=True)
        }
        return pd.DataFrame(arrays, index=pd.RangeIndex(self.size), copy=False)


def slot_for(variable: Variable) -> Slot:
    return Slot(0, **asdict(variable))


def take(values: Values, rows: Ints, padded: bool = False) -> Values:
    """With `padded`, NO_ROW gives a missing value."""
    if not isinstance(values, Texts):
        return _gathered(np.append(values, MISSING) if padded else values, rows)
    if not padded:
        return values[rows]
    codes, texts = values.coding()
    return Texts(coding=(np.append(codes, len(texts)).take(rows), np.append(texts, "")))


def _gathered(values: np.ndarray, rows: Ints) -> np.ndarray:
    """Rows out of order keep a core waiting for memory, so many are shared among threads."""
    if len(rows) < 4 * _GATHERED_AT_ONCE:
        return values.take(rows)
    result = np.empty(len(rows), values.dtype)
    starts = range(0, len(rows), _GATHERED_AT_ONCE)
    spans = [slice(start, start + _GATHERED_AT_ONCE) for start in starts]
    side_by_side(lambda span: values.take(rows[span], out=result[span], mode="wrap"), spans, None)
    return result


def blanks(variable: Variable, count: int) -> Values:
    return Texts.filled("", count) if variable.is_text else np.full(count, MISSING)


def concatenated(columns: Sequence[Values]) -> Values:
    """Columns of one type, one under another."""
    codings = [column.coding() for column in columns if isinstance(column, Texts)]
    if not codings:
        return np.concatenate([column for column in columns if isinstance(column, np.ndarray)])
    starts = np.cumsum([0, *(len(texts) for _, texts in codings)])
    codes = [codes + start for (codes, _), start in zip(codings, starts, strict=False)]
    return Texts(coding=(np.concatenate(codes), np.concatenate([texts for _, texts in codings])))


def row_bytes(variables: Iterable[Variable]) -> int:
    return sum(8 + variable.length if variable.is_text else 8 for variable in variables)


class MemoryGuard:
    """Refuses a result that cannot fit in the memory that was free when it began to grow."""

    def __init__(self, what: str, bytes_per_row: int) -> None:
        self._what, self._bytes_per_row = what, bytes_per_row
        self._free = cache(free_memory)

    def require(self, rows: int) -> None:
        needed = 2 * self._bytes_per_row * rows  # the rows, and what is computed from them
        if needed > _SAFELY_SMALL and needed > self._free():
            raise SasError(
                f"This {self._what} has at least {rows:,} rows, which need {needed / 1e9:,.1f} GB "
                f"of memory; {self._free() / 1e9:.1f} GB is free."
            )
