"""The counts behind one table request."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from math import prod

import numpy as np

from procreg.data.dataset import Variable
from procreg.engine.arrays import Flags, Floats, Ints, over
from procreg.errors import SasError
from procreg.procs.shared.levels import Levels, cross
from procreg.record import record

MOST_CELLS = 2_000_000


def is_missing(levels: Levels) -> Flags:
    return levels.values == "" if levels.variable.is_text else np.isnan(levels.values)


@record
class Margin:
    """The levels along one side of a table. Those not `counted` are missing values on show."""

    variable: Variable
    values: np.ndarray
    texts: Sequence[str]
    counted: Flags

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, which: Flags) -> "Margin":
        texts = [self.texts[at] for at in np.flatnonzero(which).tolist()]
        return Margin(self.variable, self.values[which], texts, self.counted[which])

    @property
    def scores(self) -> Floats:
        if self.variable.is_text or np.isnan(self.values).any():
            return np.arange(1.0, len(self) + 1)
        return self.values


def margins_of(levels: Sequence[Levels], missing: bool) -> list[Margin]:
    return [Margin(e.variable, e.values, e.texts, missing | ~is_missing(e)) for e in levels]


@record
class Crosstab:
    """One two-way table. `number` counts the strata from 1, and is 0 if there are none."""

    rows: Margin
    columns: Margin
    counts: Floats
    missing: float
    number: int = 0
    controls: Sequence[tuple[Margin, int]] = ()

    def take(self, rows: Flags, columns: Flags) -> "Crosstab":
        counts = self.counts[np.ix_(rows, columns)]
        return replace(
            self, rows=self.rows.take(rows), columns=self.columns.take(columns), counts=counts
        )

    @cached_property
    def valid(self) -> "Crosstab":
        return self.take(self.rows.counted, self.columns.counted)

    @property
    def subject(self) -> str:
        return f"{self.rows.variable.name} by {self.columns.variable.name}"

    @property
    def title(self) -> str:
        return (
            f"Table {self.number} of {self.subject}" if self.number else f"Table of {self.subject}"
        )

    @property
    def controlling(self) -> list[str]:
        held = " ".join(f"{m.variable.name}={m.texts[at]}" for m, at in self.controls)
        return [f"Controlling for {held}"] if held else []


@record
class Tally:
    """Cells in order, each a row of level numbers in `cells`. Missing values have levels too."""

    margins: Sequence[Margin]
    cells: Ints
    counts: Floats

    @classmethod
    def of(cls, levels: Sequence[Levels], weights: Floats | None, missing: bool) -> "Tally":
        codes, cells = cross(levels)
        counts = np.bincount(codes, weights, len(cells)).astype(float)
        return cls(margins_of(levels, missing), cells, counts)

    @property
    def name(self) -> str:
        return " * ".join(margin.variable.name for margin in self.margins)

    @cached_property
    def counted(self) -> Flags:
        pairs = zip(self.margins, self.cells.T, strict=True)
        return np.all([margin.counted[levels] for margin, levels in pairs], axis=0)

    @cached_property
    def total(self) -> float:
        return self.counts[self.counted].sum()

    @property
    def missing(self) -> float:
        return self.counts[~self.counted].sum()

    def percent(self, counts: Floats, whole: Floats | float | None = None) -> Floats:
        shares = over(100 * counts, self.total if whole is None else whole)
        return np.where(self.counted, shares, np.nan)

    @property
    def cumulative(self) -> Floats:
        return np.where(self.counted, np.cumsum(self.counts * self.counted), np.nan)

    def totals(self, axes: Sequence[int]) -> Floats:
        """For each cell, the count of all the cells that share its levels on these axes."""
        groups = np.unique(self.cells[:, axes], axis=0, return_inverse=True)[1].ravel()
        return np.bincount(groups, self.counts * self.counted).astype(float)[groups]

    def take(self, which: Flags) -> "Tally":
        return Tally(self.margins, self.cells[which], self.counts[which])

    def filled(self) -> "Tally":
        """With every combination of levels, those that do not occur at 0."""
        shape = [len(margin) for margin in self.margins]
        self._require_room(prod(shape))
        counts = np.zeros(shape)
        counts[tuple(self.cells.T)] = self.counts
        return Tally(self.margins, np.indices(shape).reshape(len(shape), -1).T, counts.ravel())

    def crosstabs(self, show_missing: bool) -> Iterator[Crosstab]:
        """One for each combination of the leading variables that occurs."""
        *outer, rows, columns = self.margins
        strata = self.cells[:, :-2]
        starts = np.flatnonzero(np.r_[True, (strata[1:] != strata[:-1]).any(1), True])
        self._require_room((len(starts) - 1) * len(rows) * len(columns))
        number = 0
        for start, stop in pairwise(starts):
            controls = list(zip(outer, strata[start].tolist(), strict=True))
            if not all(margin.counted[level] for margin, level in controls):
                continue
            stratum, number = slice(start, stop), number + bool(outer)
            counts = np.zeros((len(rows), len(columns)))
            counts[self.cells[stratum, -2], self.cells[stratum, -1]] = self.counts[stratum]
            missing = self.counts[stratum][~self.counted[stratum]].sum()
            table = Crosstab(rows, columns, counts, missing, number, controls)
            yield table if show_missing else table.valid

    def _require_room(self, cells: int) -> None:
        if cells > MOST_CELLS:
            raise SasError(
                f"The table of {self.name} would have more than {MOST_CELLS:,} cells. "
                "Use LIST or OUT= without SPARSE, which hold only the cells that occur."
            )
