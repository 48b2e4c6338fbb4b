"""Many groups of rows, reduced and fitted together in a few array operations."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from functools import cached_property

import numpy as np

from procreg.engine.arrays import Floats, Ints, each
from procreg.engine.least_squares import solve
from procreg.engine.least_squares.blocks import Block
from procreg.engine.least_squares.fit import LeastSquaresFit
from procreg.engine.least_squares.moments import Moments, from_shifted
from procreg.engine.least_squares.rows import RowStatistics, gathered
from procreg.engine.least_squares.sample import SINGULAR, Sample, doubtful

_SLAB_CELLS = 1 << 17
_LARGE_GROUP = 4096  # rows; such a group is reduced on its own


class GroupBatch:
    """A block cut into runs of rows: group g is rows `bounds[g]` up to `bounds[g + 1]`.

    `moments` and `fit` are batches. A group with no usable rows has n 0 and rank 0.
    """

    def __init__(self, block: Block, bounds: Sequence[int] | Ints) -> None:
        self.block, self.bounds = block, np.asarray(bounds, dtype=np.intp)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def rows(self, index: int) -> Block:
        return self.block.take(slice(self.bounds[index], self.bounds[index + 1]))

    def sample(self, index: int) -> Sample:
        """One group on its own, with the moments it has in the batch."""
        return Sample(lambda: [self.rows(index)], self.moments.group(index))

    @cached_property
    def moments(self) -> Moments:
        block, bounds, usable = self.block, self.bounds, self.block.usable()
        if not usable.all():
            block, bounds = block.take(usable), np.append(0, np.cumsum(usable))[bounds]
        result, sizes = Moments.empty(block.width, (len(self),)), np.diff(bounds)
        for index in np.flatnonzero(sizes > _LARGE_GROUP).tolist():
            _store(result, index, Moments.of(self.rows(index)))
        for slab in slabs(sizes, block.width):
            _store(result, slab, _reduce(block, bounds[slab], sizes[slab]))
        return result.checked()

    def fit(
        self, x: Sequence[int], y: int, intercept: bool = True, singular: float = SINGULAR
    ) -> LeastSquaresFit:
        """Every group's fit. The few that are ill-conditioned are made again one by one."""
        batch = solve.fit_moments(self.moments, tuple(x), y, intercept, singular)
        again = np.flatnonzero(doubtful(batch, singular) & (batch.n > 0))
        if not len(again):
            return batch
        arrays = {name: values.copy() for name, values in batch.arrays().items()}
        for index in again.tolist():
            for name, value in self.sample(index).fit(x, y, intercept, singular).arrays().items():
                arrays[name][index] = value
        return replace(batch, **arrays)

    def row_statistics(
        self, batch: LeastSquaresFit, wanted: Iterable[str], alpha: float = 0.05
    ) -> dict[str, Floats]:
        """As `rows.row_statistics`, with each row under its own group's fit."""
        return gathered(self._pieces(batch, alpha), len(self.block), wanted)

    def _pieces(
        self, batch: LeastSquaresFit, alpha: float
    ) -> Iterator[tuple[slice, RowStatistics]]:
        # A group with no usable rows predicts nothing.
        nothing = each(np.where(batch.n > 0, 0.0, np.nan))
        batch = replace(
            batch,
            centred_estimate=batch.centred_estimate + nothing,
            centred_root=batch.centred_root + each(nothing),
        )
        cells = (batch.estimate.shape[1] + 2) ** 2
        start, end = 0, len(self.block)
        while True:
            index = min(int(np.searchsorted(self.bounds, start, side="right")), len(self)) - 1
            left = self.bounds[index + 1] - start
            if left * cells > _SLAB_CELLS // 4:
                span, fit = slice(start, start + min(left, _LARGE_GROUP)), batch.group(index)
            else:
                span = slice(start, min(start + max(_SLAB_CELLS // cells, 1), end))
                rows = np.arange(span.start, span.stop)
                fit = batch.group(np.searchsorted(self.bounds, rows, side="right") - 1)
            yield span, RowStatistics(fit, self.block.take(span), alpha)
            start = span.stop
            if start >= end:
                return


def slabs(sizes: Ints, width: int) -> Iterator[Ints]:
    """Sets of groups that are of about one size and together fit in cache."""
    small = np.flatnonzero((sizes > 0) & (sizes <= _LARGE_GROUP))
    classes = np.ceil(3 * np.log2(sizes[small]))
    for kind in np.unique(classes):
        members = small[classes == kind]
        count = max(_SLAB_CELLS // (int(sizes[members].max()) * (width + 1)), 1)
        yield from (members[start : start + count] for start in range(0, len(members), count))


def _reduce(block: Block, starts: Ints, sizes: Ints) -> Moments:
    """Short groups are padded with copies of their last row that have no weight."""
    count, length = len(sizes), int(sizes.max())
    place = np.arange(length)
    real: Floats | None = None if sizes.min() == length else (place < each(sizes)).astype(float)
    if real is None and starts[-1] - starts[0] == (count - 1) * length:
        slab = block.take(slice(starts[0], starts[-1] + length))
    else:
        slab = block.take((each(starts) + np.minimum(place, each(sizes) - 1)).ravel())

    def grid(values: Floats | None) -> Floats | None:
        if values is None:
            return real
        return values.reshape(count, length) * (1.0 if real is None else real)

    mass, counts = grid(slab.mass()), grid(slab.counts())
    data = np.empty((block.width + 1, count, length))
    first = np.empty((count, block.width))
    data[0] = 1.0
    with np.errstate(invalid="ignore", over="ignore"):
        for j, plane in enumerate(data[1:]):
            column = slab.column(j).reshape(count, length)
            first[:, j] = column[:, 0]
            np.subtract(column, column[:, :1], out=plane)
        if mass is None:
            offset = data[1:] @ np.full(length, 1 / length)
        else:
            offset = np.einsum("jgi,gi->jg", data[1:], mass) / mass.sum(axis=1)
        shift = first + offset.T
        data[1:] -= each((shift - first).T)
        if mass is not None:
            data *= np.sqrt(mass)
        stack = data.transpose(1, 0, 2)
        return from_shifted(
            sizes if counts is None else counts.sum(axis=1), shift, stack @ stack.mT
        )


def _store(batch: Moments, index: Ints | int, part: Moments) -> None:
    for field in fields(batch):
        getattr(batch, field.name)[index] = getattr(part, field.name)
