"""Rows as the engine takes them: blocks of numeric columns, with weights and frequencies."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, starmap
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from procreg.engine.arrays import Flags, Floats, Ints
from procreg.record import record

_PIECE_CELLS = 1 << 17  # a piece stays in the processor's cache
LEAST_PIECE_ROWS = 2048


class _AdjacentColumns(Sequence[Floats]):
    """Columns that lie in wider arrays, as a 2-D view for each run of evenly spaced ones."""

    def __init__(self, runs: list[Floats]) -> None:
        self.runs = runs

    def __len__(self) -> int:
        return sum(run.shape[1] for run in self.runs)

    def __getitem__(self, index: Any) -> Any:
        for run in self.runs:
            if index < run.shape[1]:
                return run[:, index]
            index -= run.shape[1]
        raise IndexError(index)


def gathered(columns: Sequence[Floats]) -> Sequence[Floats] | Floats:
    """The columns for a block. Neighbours in one array are then read together: twice as fast."""
    gaps = np.diff([column.ctypes.data for column in columns]).tolist()
    starts = [0]
    for at, (one, other) in enumerate(pairwise(columns)):
        alike = one.base is not None and one.base is other.base and one.strides == other.strides
        if not (alike and 0 < gaps[at] == gaps[starts[-1]]):
            starts.append(at + 1)
    if len(starts) > len(columns) // 4 + 2:
        return columns

    def run(start: int, stop: int) -> Floats:
        first = columns[start]
        if stop == start + 1:
            return first[:, None]
        shape, strides = (len(first), stop - start), (first.strides[0], gaps[start])
        return as_strided(first, shape, strides, writeable=False)

    runs = list(starmap(run, pairwise([*starts, len(columns)])))
    return runs[0] if len(runs) == 1 else _AdjacentColumns(runs)


@record
class Block:
    """Some consecutive rows. Nothing here is ever copied whole or changed.

    `columns` is a sequence of 1-D arrays, or a 2-D array (rows by columns) in any layout.
    A row is usable if no column is NaN, its weight is positive and its frequency, cut to an
    integer, is at least 1.
    """

    columns: Sequence[Floats] | Floats
    weight: Floats | None = None
    freq: Floats | None = None

    def __len__(self) -> int:
        return len(self.column(0))

    @property
    def width(self) -> int:
        return self.columns.shape[1] if isinstance(self.columns, np.ndarray) else len(self.columns)

    @property
    def runs(self) -> list[Floats]:
        """The columns as a few 2-D arrays; none if they lie apart."""
        columns = self.columns
        return [columns] if isinstance(columns, np.ndarray) else getattr(columns, "runs", [])

    def column(self, index: int) -> Floats:
        if isinstance(self.columns, np.ndarray):
            return self.columns[:, index]
        return self.columns[index]

    def take(self, rows: slice | Ints | Flags) -> "Block":
        columns = self.columns
        if isinstance(columns, _AdjacentColumns):
            columns = _AdjacentColumns([run[rows] for run in columns.runs])
        else:
            columns = (
                columns[rows] if isinstance(columns, np.ndarray) else [c[rows] for c in columns]
            )
        return Block(
            columns,
            None if self.weight is None else self.weight[rows],
            None if self.freq is None else self.freq[rows],
        )

    def spans(self, cells: int = _PIECE_CELLS) -> Iterator[slice]:
        """Row ranges small enough to work on in cache."""
        size = max(LEAST_PIECE_ROWS, cells // self.width)
        for start in range(0, len(self), size):
            yield slice(start, min(start + size, len(self)))

    def usable_pieces(self, cells: int = _PIECE_CELLS) -> Iterator["Block"]:
        """The usable rows, in small blocks that are never empty."""
        for span in self.spans(cells):
            piece = self.take(span)
            piece = piece.only(piece.usable())
            if len(piece):
                yield piece

    def only(self, keep: Flags) -> "Block":
        return self if keep.all() else self.take(keep)

    def complete(self) -> Flags:
        """The rows with no NaN in any column."""
        missing = np.zeros(len(self), dtype=bool)
        for run in self.runs or [column[:, None] for column in self.columns]:
            missing |= np.isnan(run).any(axis=1)
        return ~missing

    def counted(self) -> Flags:
        """The rows whose weight and frequency let them count."""
        keep = np.ones(len(self), dtype=bool)
        if self.weight is not None:
            keep &= self.weight > 0
        if self.freq is not None:
            keep &= self.freq >= 1
        return keep

    def usable(self) -> Flags:
        return self.complete() & self.counted()

    def counts(self) -> Floats | None:
        """How many observations each row stands for; None if one each."""
        return None if self.freq is None else np.floor(self.freq)

    def mass(self) -> Floats | None:
        """Weight times frequency; None if there is neither."""
        counts = self.counts()
        if counts is None or self.weight is None:
            return self.weight if counts is None else counts
        return counts * self.weight

    def shifted(self, shift: Floats, columns: Sequence[int] | None = None, lead: int = 0) -> Floats:
        """A new array, variables by rows: `lead` rows of ones, then each column less its shift."""
        runs = self.runs
        if columns is None and runs:
            down, across = map(abs, max(runs, key=np.size).strides)
            data, at = (
                np.empty((lead + self.width, len(self)), order="F" if across < down else "C"),
                0,
            )
            for run in runs:
                span = slice(at, at := at + run.shape[1])
                np.subtract(run.T, shift[span, None], out=data[lead:][span])
        else:
            chosen = range(self.width) if columns is None else columns
            data = np.empty((lead + len(chosen), len(self)))
            for row, index, value in zip(data[lead:], chosen, shift, strict=True):
                np.subtract(self.column(index), value, out=row)
        data[:lead] = 1.0
        return data
