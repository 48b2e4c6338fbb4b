"""Groups of consecutive rows, and sums and extremes within each."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from procreg.engine.arrays import Floats, Ints

_PIECE_ROWS = 1 << 15  # a piece stays in the processor's cache


class RowGroups:
    """Which group each row is in, and what it counts for. A row in group -1 is left out.

    So is one whose frequency is below 1 or whose weight is missing. A weight below 0 is 0.
    """

    def __init__(
        self, codes: Ints, size: int, weight: Floats | None = None, freq: Floats | None = None
    ) -> None:
        keep = codes >= 0
        if weight is not None:
            keep &= ~np.isnan(weight)
        if freq is not None:
            keep &= freq >= 1
        self.rows = slice(None) if keep.all() else np.flatnonzero(keep)
        self.codes, self.size = codes[self.rows], size
        self.weight = None if weight is None else np.maximum(weight[self.rows], 0)
        self.freq = None if freq is None else np.floor(freq[self.rows])

    @classmethod
    def single(
        cls, rows: int, weight: Floats | None = None, freq: Floats | None = None
    ) -> "RowGroups":
        return cls(np.zeros(rows, np.intp), 1, weight, freq)

    def total(self, terms: Callable[[slice], Floats], mass: Floats | None = None) -> Floats:
        """Each group's sum of what `terms` gives for a span of rows, times `mass`."""
        totals = np.zeros(self.size)
        for start in range(0, len(self.codes), _PIECE_ROWS):
            span = slice(start, start + _PIECE_ROWS)
            values = terms(span) if mass is None else terms(span) * mass[span]
            if self.size == 1:
                totals += values.sum()
            else:
                np.add.at(totals, self.codes[span], values)
        return totals

    def spread(self, per_group: Floats, span: slice) -> Floats:
        return per_group if self.size == 1 else per_group.take(self.codes[span])

    @cached_property
    def sizes(self) -> Ints:
        if self.size == 1:
            return np.array([len(self.codes)])
        return np.bincount(self.codes, minlength=self.size)

    @cached_property
    def count(self) -> Floats:
        return self.sizes.astype(float) if self.freq is None else self.total(self.freq.__getitem__)

    @cached_property
    def mass(self) -> Floats | None:
        if self.weight is None or self.freq is None:
            return self.freq if self.weight is None else self.weight
        return self.weight * self.freq

    @cached_property
    def bounds(self) -> Ints:
        """Where each group starts once rows are in order of groups, and where the last ends."""
        return np.r_[0, np.cumsum(self.sizes)]

    @cached_property
    def places(self) -> Ints | slice:
        """Where each row goes when rows are put in order of groups."""
        if self.size == 1 or (self.codes[1:] >= self.codes[:-1]).all():
            return slice(None)
        places, free = np.empty(len(self.codes), np.intp), self.bounds[:-1].copy()
        for start in range(0, len(places), _PIECE_ROWS):
            codes = self.codes[start : start + _PIECE_ROWS]
            order = np.argsort(codes.astype(np.min_scalar_type(self.size)), kind="stable")
            sizes = np.bincount(codes, minlength=self.size)
            free += sizes
            places[start:][order] = np.repeat(free - sizes.cumsum(), sizes) + np.arange(len(codes))
        return places
