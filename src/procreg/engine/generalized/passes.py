"""The rows of a generalized linear model, read again for each pass."""

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial, reduce
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from procreg.engine.arrays import EngineError, Floats, Number
from procreg.engine.least_squares.blocks import LEAST_PIECE_ROWS, Block
from procreg.engine.least_squares.sample import Sample
from procreg.engine.threads import side_by_side
from procreg.record import record

T = TypeVar("T")

_PIECE_CELLS = 1 << 19  # with smaller pieces, threads wait on each other for the interpreter
_SECTION_CELLS = 1 << 21  # less work than this is not worth a thread
_MOST_SECTIONS = 16
_ROWS_FOR_SHIFT = 101


@record
class ShiftedRows:
    """Some rows. What a model lacks is one number for all of them."""

    x: Floats  # variables by rows: ones, then each regressor less its shift
    y: Floats  # the response, its level from 0, or the share of the trials that are events
    trials: Number = 1.0
    offset: Number = 0.0
    weight: Number = 1.0
    freq: Number = 1.0

    def __len__(self) -> int:
        return len(self.y)

    @property
    def count(self) -> Number:
        """How many observations, or trials, each row stands for."""
        return self.freq * self.trials

    @property
    def mass(self) -> Number:
        return self.count * self.weight

    def total(self, values: Number) -> float:
        """The sum over the observations, so that a row counts as often as its frequency."""
        weighted = values * self.freq
        return float(weighted.sum() if np.ndim(weighted) else weighted * len(self))


@record
class RowLayout:
    """A block holds `width` regressors, the response, and then any trials and offset."""

    width: int
    has_trials: bool = False
    has_offset: bool = False
    recoded: Sequence[float] = ()  # what stands for each response level, if not its own number

    def rows(self, block: Block, columns: Sequence[int], shift: Floats) -> ShiftedRows:
        """Every row of the block, usable or not. `shift` has a value for each of `columns`."""
        y = self._recoded(block.column(self.width))
        if len(columns) == self.width:  # all of a block's columns are read fastest
            extra = np.zeros(block.width - self.width)
            x = block.shifted(np.concatenate([shift, extra]), lead=1)[: self.width + 1]
        else:
            x = block.shifted(shift, columns, lead=1)
        trials: Number = 1.0
        if self.has_trials:
            trials = block.column(self.width + 1)
            y = y / trials
        offset = block.column(block.width - 1) if self.has_offset else 0.0
        weight = 1.0 if block.weight is None else block.weight
        return ShiftedRows(
            x, y, trials, offset, weight, 1.0 if block.freq is None else block.counts()
        )

    def _recoded(self, levels: Floats) -> Floats:
        if list(self.recoded) == sorted(self.recoded):
            return levels
        if len(self.recoded) == 2:
            return 1 - levels
        return np.interp(levels, range(len(self.recoded)), self.recoded)  # it keeps NaN


@record
class _ColumnSurvey:
    typical: Floats | None  # a central value of each column; None if no row is usable
    all_usable: bool
    count: float = 0.0

    def __add__(self, other: "_ColumnSurvey") -> "_ColumnSurvey":
        typical = other.typical if self.typical is None else self.typical
        return _ColumnSurvey(
            typical, self.all_usable and other.all_usable, self.count + other.count
        )


class ShiftedSample:
    """The usable rows of a sample. Functions that are mapped over them must pickle."""

    def __init__(self, source: Sample, layout: RowLayout) -> None:
        self.source = source
        self.layout = layout

    @cached_property
    def _survey(self) -> _ColumnSurvey:
        return reduce(operator.add, self.source.map(_survey))

    @property
    def typical(self) -> Floats:
        """A central value of each regressor. Crossproducts about it keep their digits."""
        if self._survey.typical is None:
            raise EngineError("No valid observations are found.")
        return self._survey.typical[: self.layout.width]

    @property
    def is_complete(self) -> bool:
        """Whether every row is usable."""
        return self._survey.all_usable

    @property
    def count(self) -> float:
        """The sum of the usable rows' frequencies."""
        return self._survey.count

    @property
    def typical_offset(self) -> float:
        typical = self._survey.typical
        return float(typical[-1]) if self.layout.has_offset and typical is not None else 0.0

    @cached_property
    def standard_deviations(self) -> Floats:
        """Of the regressors, with each trial as an observation."""
        columns = range(self.layout.width)
        sums = self.total(_power_sums, columns, self.typical)
        (count, *_), (mass, *first), (_, *second) = sums
        return np.sqrt(np.maximum(second - np.square(first) / mass, 0) / max(count - 1, 1))

    def total(
        self,
        function: Callable[[ShiftedRows], T],
        columns: Sequence[int] = (),
        shift: Floats | None = None,
        combine: Callable[[T, T], T] = operator.add,
    ) -> T:
        """One pass: the sum of a function's results for pieces of rows that hold these columns."""
        shift = self.typical[list(columns)] if shift is None else shift
        read = partial(self.layout.rows, columns=columns, shift=shift)
        task = _Pass(function, combine, read, len(columns), self._survey.all_usable)
        return task.combined(self.source.map(task))


@record
class _Pass:
    function: Callable[[ShiftedRows], Any]
    combine: Callable[[Any, Any], Any]
    read: Callable[[Block], ShiftedRows]
    width: int
    all_usable: bool

    def __call__(self, block: Block) -> Any:
        return self.combined(side_by_side(self._section, _sections(block, self.width + 8), None))

    def combined(self, results: Iterable[Any]) -> Any:
        """None stands for no rows."""
        total = None
        for result in results:
            if result is not None:
                total = result if total is None else self.combine(total, result)
        return total

    @np.errstate(all="ignore")  # a step too far shows as a likelihood that is not finite
    def _section(self, block: Block) -> Any:
        pieces: Iterable[Block] = [block]
        if len(block) > LEAST_PIECE_ROWS:
            read = min(self.width + 8, block.width) if self.all_usable else block.width
            pieces = map(block.take, block.spans(_PIECE_CELLS * block.width // read))
        if not self.all_usable:
            pieces = (piece.only(piece.usable()) for piece in pieces)
        return self.combined(self.function(self.read(piece)) for piece in pieces if len(piece))


def _sections(block: Block, cost: int) -> list[Block]:
    """Parts for threads. They do not depend on the number of threads, so no result does."""
    count = min(2 * (len(block) * cost // (2 * _SECTION_CELLS)), _MOST_SECTIONS)
    if not count:
        return [block]
    bounds = np.linspace(0, len(block), count + 1).astype(int)
    return [block.take(slice(*span)) for span in pairwise(bounds)]


def _survey(block: Block) -> _ColumnSurvey:
    return reduce(operator.add, side_by_side(_survey_section, _sections(block, block.width), None))


def _survey_section(block: Block) -> _ColumnSurvey:
    usable = block.usable()
    first = block.take(np.flatnonzero(usable)[:_ROWS_FOR_SHIFT])
    if not len(first):
        return _ColumnSurvey(None, not len(block))
    ordered = np.sort(first.shifted(np.zeros(block.width)), axis=1)
    counts = block.counts()
    count = np.count_nonzero(usable) if counts is None else counts[usable].sum()
    return _ColumnSurvey(ordered[:, len(first) // 2], bool(usable.all()), float(count))


def _power_sums(rows: ShiftedRows) -> Floats:
    counted, weighted = rows.x * rows.count, rows.x * rows.mass
    return np.array([counted.sum(axis=1), weighted.sum(axis=1), (weighted * rows.x).sum(axis=1)])
