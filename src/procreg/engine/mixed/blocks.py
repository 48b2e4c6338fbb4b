"""The rows as independent blocks, so that no matrix has the order of the whole data set.

V is V0 + Z1 G1 Z1'. V0 is block diagonal: it holds R and the random effects that are nested in the
blocks. The other, crossed, effects Z1 stand beside X and y, and enter by Woodbury's identity.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from procreg.engine.arrays import Flags, Floats, Ints, over
from procreg.engine.mixed.covariance import CovarianceModel, members_by_size, require_room
from procreg.engine.mixed.sparse import (
    NestedBasis,
    SparseRows,
    crossproduct_roots,
    dense_products,
    sparse_products,
    without_noise,
)
from procreg.record import record

_SHARED_PATTERN = 24  # blocks with the same R that are worth a batch of their own


@record
class BlockBatch:
    """Blocks of one shape. If they share one V0, `residual_entries` has it once.

    The likelihood needs only sums of products over the blocks, so the rows may be any that have
    the data's. `copies` is how often each V0 counts in the determinant.
    """

    data: Floats  # blocks by rows by the columns of Z1, X and y
    z: Floats  # blocks by rows by nested effects
    effects: Ints  # their columns in Z
    effect_entries: Ints
    residual_entries: Ints
    copies: float = 1.0


class _BlockMembership(NamedTuple):
    block: Ints  # of each row
    effect_block: Ints  # of each column of Z; -1 unless it is nested
    crossed: Ints
    is_reducible: bool  # whether R is a multiple of the identity in each block
    cost: float


class MixedBlocks:
    """`rows` are the places of the observations among the residuals of the `model`.

    `xy` is X with y as a last column. Each column of `z` keeps to one term.
    """

    def __init__(self, model: CovarianceModel, rows: Ints, xy: Floats, z: SparseRows) -> None:
        self.model, self.n, self.rank = model, len(xy), xy.shape[1] - 1
        self._residuals, self._xy, self._z = model.effect_count + rows, xy, z
        self._variances = model.entry_of(self._residuals, self._residuals)
        self._term_of = np.searchsorted(model.starts, z.columns[0], side="right") - 1
        self._partition = min(self._partitions(), key=lambda partition: partition.cost)
        self.crossed = self._partition.crossed
        self.width = len(self.crossed) + xy.shape[1]
        require_room(len(self.crossed), len(self.crossed) ** 2)
        self.crossed_place = np.full(model.effect_count, -1)
        self.crossed_place[self.crossed] = np.arange(len(self.crossed))
        self.crossed_entries = model.matrix_entries(self.crossed)
        self._slot = np.full(model.effect_count, -1)  # a nested effect's place in its block
        self.batches = list(self._reduced() if self._partition.is_reducible else self._whole())

    def _partitions(self) -> Iterator[_BlockMembership]:
        """By the subjects of R, and by those of each random term that R's lie within."""
        subject = self.model.subject
        finest = _renumbered(subject[self._residuals])
        yield self._partition_by(finest)
        for first in np.unique(self._term_of, return_index=True)[1]:
            labels = subject[self._z.columns[:, first]]
            if _lies_within(finest, labels):
                yield self._partition_by(_renumbered(labels))

    def _partition_by(self, block: Ints) -> _BlockMembership:
        model = self.model
        block_of_subject = np.full(model.subject.max() + 1, -1)
        is_crossed = np.zeros(len(block_of_subject), bool)
        for first in np.unique(self._term_of, return_index=True)[1]:
            labels = model.subject[self._z.columns[:, first]]
            if _lies_within(labels, block):
                block_of_subject[labels] = block
            else:
                is_crossed[labels] = True
        subjects = model.subject[: model.effect_count]
        effect_block, crossed = block_of_subject[subjects], np.flatnonzero(is_crossed[subjects])
        is_reducible = model.has_diagonal_r and _lies_within(block, self._variances)
        nested = np.bincount(effect_block + 1, minlength=block.max() + 2)[1:].astype(float)
        sizes = nested if is_reducible else np.bincount(block).astype(float)
        width = float(len(crossed) + self._xy.shape[1])
        cost = (sizes * (sizes + nested + width) ** 2).sum() + 4 * width**3
        return _BlockMembership(block, effect_block, crossed, is_reducible, cost)

    def _nested_effects(self) -> tuple[Ints, Ints]:
        """The nested effects of each block, padded, and how many it has. It sets their slots."""
        block, effect_block = self._partition[:2]
        nested = np.flatnonzero(effect_block >= 0)
        nested = nested[np.argsort(effect_block[nested], kind="stable")]
        counts = np.bincount(effect_block[nested], minlength=block.max() + 1)
        self._slot[nested] = np.arange(len(nested)) - np.repeat(np.cumsum(counts) - counts, counts)
        require_room(int(counts.max()), float(counts @ (counts + self.width)))
        effects = np.zeros((len(counts), counts.max()), np.intp)
        effects[effect_block[nested], self._slot[nested]] = nested
        return effects, counts

    def _batch(
        self, data: Floats, z: Floats, effects: Ints, residual_entries: Ints, copies: float = 1.0
    ) -> BlockBatch:
        entries = self.model.matrix_entries(effects)
        return BlockBatch(data, z, effects, entries, residual_entries, copies)

    def _shared(self, data: Floats, residual_entries: Ints, copies: float) -> BlockBatch:
        z, effects = np.zeros((1, data.shape[1], 0)), np.zeros((1, 0), np.intp)
        return self._batch(data, z, effects, residual_entries[None], copies)

    # Blocks with all their rows

    def _whole(self) -> Iterator[BlockBatch]:
        effects, counts = self._nested_effects()
        sizes = np.bincount(self._partition.block)
        require_room(int(sizes.max()), float(sizes @ (sizes + counts + self.width)))
        for same_size in members_by_size(self._partition.block):
            blocks = self._partition.block[same_size[:, 0]]
            for count in np.unique(counts[blocks]):
                chosen = counts[blocks] == count
                rows = same_size[chosen]
                z = self._z.take(rows.ravel())
                crossed = z.dense(self.crossed_place, len(self.crossed))
                data = np.hstack([crossed, self._xy[rows.ravel()]]).reshape(*rows.shape, -1)
                entries = self.model.matrix_entries(self._residuals[rows])
                if count:
                    nested = z.dense(self._slot, count).reshape(*rows.shape, count)
                    yield self._batch(data, nested, effects[blocks[chosen], :count], entries)
                else:
                    yield from self._by_pattern(data, entries)

    def _by_pattern(self, data: Floats, entries: Ints) -> Iterator[BlockBatch]:
        """Many blocks with the same R are replaced by fewer that have the same products."""
        pattern = np.unique(entries.diagonal(0, 1, 2), axis=0, return_inverse=True)[1].ravel()
        is_rare = np.ones(len(data), bool)
        for number in np.flatnonzero(np.bincount(pattern) >= _SHARED_PATTERN):
            alike = np.flatnonzero(pattern == number)
            alike = alike[(entries[alike] == entries[alike[0]]).all(axis=(1, 2))]
            is_rare[alike] = False
            fewer = np.asarray(np.linalg.qr(data[alike].reshape(len(alike), -1), mode="r"))
            yield self._shared(fewer.reshape(-1, *data.shape[1:]), entries[alike[0]], len(alike))
        if count := int(is_rare.sum()):
            z, effects = np.zeros((count, data.shape[1], 0)), np.zeros((count, 0), np.intp)
            yield self._batch(data[is_rare], z, effects, entries[is_rare])

    # Blocks reduced to one row for each nested effect

    def _reduced(self) -> Iterator[BlockBatch]:
        """Each block is projected on its nested effects. What is left has only R's variance."""
        effects, counts = self._nested_effects()
        z, crossed = self._z, len(self.crossed)
        is_nested = self._slot[z.columns[0]] >= 0
        others = SparseRows(self.crossed_place[z.columns[:, ~is_nested]], z.values[:, ~is_nested])
        shapes = [effects[counts == count, :count] for count in np.unique(counts[counts > 0])]
        basis = NestedBasis(
            SparseRows(z.columns[:, is_nested], z.values[:, is_nested]), self._slot, shapes
        )
        z1, xy = basis.of_sparse(others, crossed), basis.of_dense(self._xy)
        variance_of = np.zeros(len(counts), np.intp)
        variance_of[self._partition.block] = self._variances
        effect_variance = variance_of[self._partition.effect_block[self._slot >= 0]]
        for chosen, places, root in zip(shapes, basis.places, basis.roots, strict=True):
            entries = effect_variance[places, None] * np.eye(places.shape[1], dtype=np.intp)
            yield self._batch(np.dstack([z1[places], xy[places]]), root, chosen, entries)
        left = self._xy - basis.combined(xy)
        # Where nothing but rounding is left, it is not orthogonal to the nested effects.
        stray = basis.of_dense(left) if crossed else xy
        for entry in np.unique(variance_of):
            rows, is_alike = self._variances == entry, effect_variance == entry
            sparse, rest, taken = others.take(rows), left[rows], z1[is_alike]
            within = sparse_products(sparse, sparse, (crossed, crossed)) - taken.T @ taken
            within = without_noise(within, (taken**2).sum(axis=0))
            mixed = dense_products(sparse, rest, crossed) - taken.T @ stray[is_alike]
            mixed[~within.any(axis=1)] = 0
            root = crossproduct_roots(np.block([[within, mixed], [mixed.T, rest.T @ rest]]))[0]
            yield self._shared(root[:, None, :], np.array([[entry]]), len(rest) - len(taken))


def _renumbered(labels: Ints) -> Ints:
    occurs = np.bincount(labels) > 0
    return (np.cumsum(occurs) - 1)[labels]


def _lies_within(inner: Ints, outer_labels: Ints) -> bool:
    """Whether rows that share an inner label share the outer one."""
    label_of = np.zeros(inner.max() + 1, np.intp)
    label_of[inner] = outer_labels
    return bool((label_of[inner] == outer_labels).all())


def joint_rank(blocks: MixedBlocks, included: Flags) -> int:
    """The rank of X together with these columns of Z."""
    columns = np.r_[included[blocks.crossed], np.ones(blocks.rank, bool), False]
    rank, left, total = 0, np.zeros((columns.sum(),) * 2), np.zeros(columns.sum())
    for batch in blocks.batches:
        data = batch.data[:, :, columns]
        total += (data**2).sum(axis=(0, 1))
        if batch.effects.size:
            z = batch.z * included[batch.effects][:, None, :]
            basis = z @ crossproduct_roots(z.mT @ z)[1]
            rank += int(basis.any(axis=1).sum())
            data = data - basis @ (basis.mT @ data)
        flat = data.reshape(data.shape[0] * data.shape[1], len(total))
        left += flat.T @ flat
    reciprocals = over(1.0, np.sqrt(total), 0.0)
    return rank + int((np.linalg.eigvalsh(left * np.outer(reciprocals, reciprocals)) > 1e-9).sum())
