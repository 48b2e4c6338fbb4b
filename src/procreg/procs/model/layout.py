"""From a chunk of a data set to the engine's block of numbers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import field
from functools import cached_property

import numpy as np
import pandas as pd

from procreg.data.dataset import columns_of
from procreg.engine.least_squares.blocks import Block, gathered
from procreg.engine.least_squares.observations import Observations
from procreg.procs.model.effects.classes import Factor
from procreg.procs.model.effects.design import Design
from procreg.record import record

# Which rows of a chunk have a response that the model can take. It must pickle.
ResponseCheck = Callable[[pd.DataFrame], np.ndarray]

_SMALL_CHUNK = 100_000  # cells; copying these is quicker than asking pandas for each column
_SHORT_COLUMN = 2048  # rows; likewise, however many the columns


@record
class BlockLayout:
    """A block has the design's columns, then the responses, then the `extra` ones. It pickles.

    The intercept has no column. A row that cannot be used has NaN in some column.
    """

    design: Design
    responses: Sequence[str]
    weight: str | None = None
    freq: str | None = None
    extra: Mapping[str, str] = field(default_factory=dict)  # variables by role
    response_levels: Factor | None = None  # if so, the one response is its level, from 0
    valid: ResponseCheck | None = None

    @cached_property
    def names(self) -> list[str]:
        """The variables that a chunk must hold."""
        weights = filter(None, (self.weight, self.freq))
        return list(dict.fromkeys([*self.design.inputs, *self._numbers, *weights]))

    @property
    def width(self) -> int:
        return self.design.width + len(self._numbers)

    @cached_property
    def _numbers(self) -> list[str]:
        return [*self.responses, *self.extra.values()]

    @cached_property
    def uncoded(self) -> list[str] | None:
        """The block's columns, if a chunk holds them as they are."""
        if self.response_levels is not None or self.valid or not self.design.is_uncoded:
            return None
        return [*self.design.inputs, *self._numbers]

    def slices(self, chunk: pd.DataFrame) -> Iterator[pd.DataFrame]:
        """The chunk in pieces whose blocks take little memory; at least one piece."""
        return iter([chunk]) if self.design.is_uncoded else self.design.slices(chunk)

    def blocks(self, chunk: pd.DataFrame) -> Iterator[Block]:
        return map(self.block, self.slices(chunk))

    def block(self, chunk: pd.DataFrame, held: list[str] | None = None) -> Block:
        """`held` names the chunk's columns, which pandas is slow to list."""
        weight, freq = (chunk[n].to_numpy() if n else None for n in (self.weight, self.freq))
        if self.uncoded:
            return Block(_views(chunk, held or chunk.columns.tolist(), self.uncoded), weight, freq)
        responses = [self._response(chunk, name) for name in self.responses]
        extra = [chunk[name].to_numpy() for name in self.extra.values()]
        if self.design.is_uncoded:
            columns = [chunk[name].to_numpy() for name in self.design.inputs]
            return Block(gathered([*columns, *responses, *extra]), weight, freq)
        return Block([*self.design(chunk).T, *responses, *extra], weight, freq)

    def _response(self, chunk: pd.DataFrame, name: str) -> np.ndarray:
        if self.response_levels is None:
            values = chunk[name].to_numpy()
        else:
            codes = self.response_levels.codes(chunk[name])
            values = np.where(codes < 0, np.nan, codes)
        return np.where(self.valid(chunk), values, np.nan) if self.valid else values

    def observations(self, block: Block, intercept: bool) -> Observations:
        """Every row of a block, with its columns named."""
        width, ones = self.design.width, np.ones(len(block))
        x = block.shifted(np.zeros(width), range(width), lead=int(intercept)).T
        extra_columns = enumerate(self.extra, width + len(self.responses))
        freq = block.counts()
        return Observations(
            x,
            np.array(block.column(width)),
            ones if block.weight is None else block.weight,
            ones if freq is None else freq,
            {role: np.array(block.column(column)) for column, role in extra_columns},
        )


def _views(
    chunk: pd.DataFrame, held: list[str], names: list[str]
) -> Sequence[np.ndarray] | np.ndarray:
    """Some of the `held` columns, which are not copied unless they are small or short."""
    rows = len(chunk)
    is_small, is_short = rows * len(held) <= _SMALL_CHUNK, rows <= _SHORT_COLUMN
    if held == names and (is_small or is_short or _is_one_array(chunk)):
        return chunk.to_numpy()
    if is_short and not is_small and len(set(names)) == len(names):
        return columns_of(chunk, names).to_numpy()
    if set(held) == set(names) and (is_small or _is_one_array(chunk)):
        columns = dict(zip(held, chunk.to_numpy().T, strict=True))
        return gathered([columns[name] for name in names])
    return gathered([chunk[name].to_numpy() for name in names])


def _is_one_array(chunk: pd.DataFrame) -> bool:
    """Whether `to_numpy` is a view."""
    head = chunk.iloc[:1]
    return np.may_share_memory(head.to_numpy(), head.to_numpy())
