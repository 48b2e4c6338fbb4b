"""The rows of one BY group under a model: their levels, design and counts, and passes over them."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial, reduce
from typing import Protocol, TypeVar

import numpy as np
import pandas as pd

from procreg.context import Context
from procreg.data.dataset import Dataset, columns_of
from procreg.data.frames import unscreened
from procreg.engine.arrays import EngineError
from procreg.engine.least_squares.blocks import Block
from procreg.engine.least_squares.fit import LeastSquaresFit
from procreg.engine.least_squares.moments import Moments
from procreg.engine.least_squares.observations import Observations
from procreg.engine.least_squares.sample import SINGULAR, Sample
from procreg.output.delivery import ByValues
from procreg.procs.model.counts import ObservationCounts
from procreg.procs.model.effects.classes import Classification, Factor, NoRowsError, classify
from procreg.procs.model.effects.design import Design
from procreg.procs.model.effects.model_terms import ModelTerms
from procreg.procs.model.layout import BlockLayout
from procreg.procs.model.sampling import sample_of
from procreg.procs.model.spec import ModelSpec
from procreg.procs.shared.groups import ByColumns
from procreg.record import record

T = TypeVar("T")
Sums = TypeVar("Sums", bound=tuple)

_KEPT_CELLS = 1 << 26  # up to 512 MB of coded rows are kept between the passes of a fit
_PIECE_CELLS = 1 << 18  # a piece stays in the processor's cache


class GroupSource(Protocol):
    def by_of(self, index: int) -> ByValues | None: ...

    def dataset_of(self, index: int) -> Dataset: ...


@record
class RowPiece:
    """Consecutive rows of a BY group, used or not. `span` is their place among the group's."""

    rows: "ModelRows"
    chunk: pd.DataFrame
    span: slice
    names: list[str] | None = None  # of the chunk's columns, where they are known

    @cached_property
    def block(self) -> Block:
        return self.rows.layout.block(self.chunk, self.names)

    @cached_property
    def observations(self) -> Observations:
        """With NaN where a value is missing or a level unknown."""
        return self.rows.layout.observations(self.block, self.rows.spec.intercept)

    @cached_property
    def used(self) -> np.ndarray:
        return self.block.usable()


class ModelRows:
    """Nothing is read until asked for. What needs a usable row raises NoRowsError if none is."""

    def __init__(
        self, spec: ModelSpec, context: Context, groups: GroupSource | None = None, index: int = 0
    ) -> None:
        """Without `groups`, the rows are all those of the spec's data set."""
        self.spec, self.context, self.index = spec, context, index
        self._groups = groups

    @cached_property
    def by(self) -> ByValues | None:
        return None if self._groups is None else self._groups.by_of(self.index)

    @property
    def by_columns(self) -> ByColumns:
        """The BY variables and their values, which lead an output data set's rows."""
        return self.by.values if self.by else ()

    @cached_property
    def dataset(self) -> Dataset:
        """The group's rows, with at least the model's variables and those of ID."""
        return self.spec.dataset if self._groups is None else self._groups.dataset_of(self.index)

    def under(self, spec: ModelSpec) -> "ModelRows":
        """The same group under another model of the same variables."""
        return ModelRows(spec, self.context, self._groups, self.index)

    def for_other_data(self, spec: ModelSpec) -> "ModelRows":
        """All the rows of that spec's data set, coded with this group's levels and design."""
        other = ModelRows(spec, self.context)
        other._levels, other.design = self._levels, self.design
        return other

    # The design

    @cached_property
    def _levels(self) -> Classification:
        spec = self.spec
        if not spec.classified:
            return Classification({}, {})
        return classify(spec.classified, self.dataset, self.context, spec.usage, spec.numbers)

    @cached_property
    def classification(self) -> Classification:
        """The levels in the usable rows. `Design.of` makes further designs from it."""
        factors = {name: self._levels.factors[name] for name in self.spec.class_names}
        return replace(self._levels, factors=factors)

    @property
    def response_levels(self) -> Factor | None:
        response = self.spec.response_class
        return None if response is None else self._levels.factors[response.name]

    @cached_property
    def design(self) -> Design:
        """Without the intercept."""
        spec = self.spec
        splines = None
        if spec.splines.requests:
            splines = spec.splines.measure(spec.effects, self.dataset, spec.names, spec.usage)
        design = Design.of(spec.effects, self.classification, splines)
        if not spec.polynomials.requests:
            return design
        scalings = spec.polynomials.measure(self.dataset, spec.numbers, spec.usage)
        return replace(design, scalings=scalings)

    @cached_property
    def terms(self) -> ModelTerms:
        """With the intercept."""
        return ModelTerms(self.design, self.spec.intercept)

    @cached_property
    def layout(self) -> BlockLayout:
        spec = self.spec
        return BlockLayout(
            self.design,
            [variable.name for variable in spec.responses],
            spec.weight.name if spec.weight else None,
            spec.freq.name if spec.freq else None,
            {role: variable.name for role, variable in spec.extra.items()},
            self.response_levels,
            spec.response_check,
        )

    # Least squares

    @cached_property
    def _reduced(self) -> tuple[Sample, ObservationCounts]:
        """The one pass that gives both the moments and the counts."""
        moments, counts = Moments.empty(self.layout.width), ObservationCounts()
        sample = sample_of(self.blocks, self.dataset, self.layout)
        for block_moments, block_counts in self._tallies(sample):
            moments = moments + block_moments if moments.n else block_moments
            counts = counts.plus(block_counts)
        sample.moments = moments.checked()
        return sample, counts

    def _tallies(self, sample: Sample) -> Iterable[tuple[Moments, ObservationCounts]]:
        layout, tally = self.layout, partial(_tally, self.context.settings.threads)
        if layout.uncoded and not (layout.weight or layout.freq):
            held = self.dataset.names
            if held != layout.uncoded:
                held = list(filter(set(layout.uncoded).__contains__, held))
            if (chunk := unscreened(self.dataset, held)) is not None:
                with suppress(EngineError):  # an infinity, which the usual pass takes for missing
                    return [tally(layout.block(chunk, held))]
        return sample.map(tally)

    @cached_property
    def _sample(self) -> Sample:
        return self._reduced[0]

    @property
    def moments(self) -> Moments:
        """Of a block's columns. Their n may be 0."""
        return self._sample.moments

    @property
    def sample(self) -> Sample:
        if not self.moments.n > 0:
            raise NoRowsError
        return self._sample

    @property
    def counts(self) -> ObservationCounts:
        if "kept_sample" in vars(self) and "_reduced" not in vars(self):
            return self._kept_counts
        return self._reduced[1]

    @cached_property
    def _kept_counts(self) -> ObservationCounts:
        """A fit by iteration has the blocks at hand, and no use for their moments."""
        return reduce(ObservationCounts.plus, self.kept_sample.map(_counts))

    def least_squares(self, response: int = 0, singular: float = SINGULAR) -> LeastSquaresFit:
        """A response on the whole design. Its `aliased` serves any other kind of fit too."""
        width = self.design.width
        return self.sample.fit(range(width), width + response, self.spec.intercept, singular)

    # Passes of a fit by iteration

    @cached_property
    def kept_sample(self) -> Sample:
        """As `sample`, but its blocks are coded once and kept, unless they are many or distant."""
        if self.dataset.distributed:
            return self.sample
        kept, cells = list[Block](), 0
        for block in self.blocks():
            cells += len(block) * block.width
            if cells > _KEPT_CELLS:
                return self.sample
            kept.append(block)
        if not any(len(piece) for block in kept for piece in block.usable_pieces()):
            raise NoRowsError
        return Sample.of(*kept)

    def map(self, function: Callable[[Observations], T]) -> list[T]:
        """One pass: a function's result for each piece of the usable rows, in their order.

        It may run on a cluster's workers, so it must pickle.
        """
        each = partial(_each_piece, function, self.layout, self.spec.intercept)
        return [result for part in self.kept_sample.map(each) for result in part]

    def sum(self, function: Callable[[Observations], Sums]) -> Sums:
        """As `map`, for a function that returns a named tuple: its fields, added up."""
        results = self.map(function)
        totals = (reduce(operator.add, field) for field in zip(*results, strict=True))
        return type(results[0])(*totals)

    # The rows themselves

    def blocks(self) -> Iterator[Block]:
        """One pass, in this process, over the rows both used and not."""
        yield Block(np.empty((0, self.layout.width)))  # the engine needs one, rows or not
        yield from (piece.block for piece in self.pieces())

    def pieces(self, names: Sequence[str] = ()) -> Iterator[RowPiece]:
        """The same pass, with chunks that hold `names` too."""
        start, held = 0, None if names else self.layout.names
        for whole in self.dataset.chunks([*names, *self.layout.names]):
            for chunk in self.layout.slices(whole) if len(whole) else ():
                yield RowPiece(self, chunk, slice(start, start + len(chunk)), held)
                start += len(chunk)

    @cached_property
    def held(self) -> RowPiece:
        """All the rows at once, with the ID variables, for a fit or table that needs each."""
        frame = self.dataset.frame([*(v.name for v in self.spec.ids), *self.layout.names])
        return RowPiece(self, frame, slice(0, len(frame)))

    @cached_property
    def observations(self) -> Observations:
        """All the usable rows at once. `held.used` tells which of the rows they are."""
        if not self.held.used.any():
            raise NoRowsError
        return self.layout.observations(self.held.block.only(self.held.used), self.spec.intercept)

    @cached_property
    def covariate_ranges(self) -> dict[str, tuple[float, float, float]]:
        return self.ranges(self.spec.covariates)

    def ranges(self, names: list[str]) -> dict[str, tuple[float, float, float]]:
        """Each variable's least, mean and greatest value in the usable rows. It takes a pass."""
        count = 0
        low, total, high = (np.full(len(names), start) for start in (np.inf, 0.0, -np.inf))
        for piece in self.pieces() if names else ():
            values = columns_of(piece.chunk, names).to_numpy()
            if self.counts.used < self.counts.read:  # to tell which, the design must be coded
                values = values[piece.used]
            low = np.minimum(low, values.min(axis=0, initial=np.inf))
            high = np.maximum(high, values.max(axis=0, initial=-np.inf))
            total, count = total + values.sum(axis=0), count + len(values)
        ranges = zip(low.tolist(), (total / max(count, 1)).tolist(), high.tolist(), strict=True)
        return dict(zip(names, ranges, strict=True))


def _tally(threads: int | None, block: Block) -> tuple[Moments, ObservationCounts]:
    moments = Moments.of(block, threads)
    return moments, ObservationCounts.of(block, moments.n)


def _counts(block: Block) -> ObservationCounts:
    return ObservationCounts.of(block, int(np.count_nonzero(block.complete())))


def _each_piece(
    function: Callable[[Observations], T], layout: BlockLayout, intercept: bool, block: Block
) -> list[T]:
    pieces = block.usable_pieces(_PIECE_CELLS)
    return [function(layout.observations(piece, intercept)) for piece in pieces]
