"""A binary model fitted in many small groups at once, by the steps that each would take alone.

A group is `settled` if its fit is uneventful. Any other is left to `fit_levels`, which knows how to
ridge a step, pass over an aliased column and tell separation.
"""

from dataclasses import replace

import numpy as np

from procreg.engine.arrays import Flags, Floats, Ints, diagonal, each, root
from procreg.engine.generalized.families import Binomial
from procreg.engine.generalized.fit import RUNAWAY_STEP
from procreg.engine.generalized.level_fits import FIRST_CHECKED_ITERATION
from procreg.engine.generalized.newton import StoppingRule
from procreg.engine.generalized.passes import RowLayout, ShiftedRows
from procreg.engine.least_squares import triangle
from procreg.engine.least_squares.blocks import Block
from procreg.engine.least_squares.groups import slabs
from procreg.record import record

_WELL_CONDITIONED = 1e-5  # a pivot's least share of its diagonal element
_CLEAR = 1e-6  # a criterion this near to its limit might fall on the other side in the group alone


@record
class GroupFits:
    """Arrays run over the groups, and then the parameters. Only settled groups have values."""

    settled: Flags
    estimates: Floats
    covariance: Floats
    log_likelihood: Floats
    count: Floats  # of observations
    trials: Floats

    @classmethod
    def unsettled(cls, groups: int, size: int) -> "GroupFits":
        shapes = [(size,), (size, size), (), (), ()]
        return cls(np.zeros(groups, bool), *(np.full((groups, *more), np.nan) for more in shapes))

    @property
    def standard_errors(self) -> Floats:
        return root(diagonal(self.covariance))

    def take(self, groups: Ints) -> "GroupFits":
        return GroupFits(*(values[groups] for values in self._arrays))

    def put(self, groups: Ints, fits: "GroupFits") -> None:
        for mine, theirs in zip(self._arrays, fits._arrays, strict=True):
            mine[groups] = theirs

    @property
    def _arrays(self) -> list[np.ndarray]:
        arrays = [self.estimates, self.covariance, self.log_likelihood, self.count, self.trials]
        return [self.settled, *arrays]


@record
class BinaryModel:
    """With an intercept and no offset. Of the rule's criteria, only `gradient` may be set."""

    layout: RowLayout
    family: Binomial
    rule: StoppingRule
    observed: bool

    def fit_groups(self, block: Block, bounds: Ints) -> GroupFits:
        """Group g is rows `bounds[g]` up to `bounds[g + 1]`."""
        usable = block.usable()
        block, bounds = block.only(usable), np.append(0, np.cumsum(usable))[bounds]
        sizes = np.diff(bounds)
        fits = GroupFits.unsettled(len(sizes), self.layout.width + 1)
        for slab in slabs(sizes, block.width):
            fits.put(slab, self._fit(*self._stacked(block, bounds[slab], sizes[slab])))
        return fits

    def _stacked(self, block: Block, starts: Ints, sizes: Ints) -> tuple[ShiftedRows, Floats]:
        """The rows with a leading axis for the groups, and each group's shift.

        A short group is padded with copies of its last row, whose frequency is 0.
        """
        place, width = np.arange(sizes.max()), self.layout.width
        taken = each(starts) + np.minimum(place, each(sizes) - 1)
        rows = self.layout.rows(block.take(taken.ravel()), range(width), np.zeros(width))
        x = np.ascontiguousarray(rows.x.reshape(-1, *taken.shape).swapaxes(0, 1))
        shift = x[:, 1:].mean(axis=-1)
        x[:, 1:] -= each(shift)
        y, trials, weight, freq = (
            np.reshape(values, taken.shape) if np.ndim(values) else values
            for values in (rows.y, rows.trials, rows.weight, rows.freq)
        )
        freq = freq * (place < each(sizes))
        return ShiftedRows(x, np.asarray(y), trials, 0.0, weight, freq), shift

    @np.errstate(all="ignore")  # a group that goes astray is only left unsettled
    def _fit(self, rows: ShiftedRows, shift: Floats) -> GroupFits:
        groups, size, _ = rows.x.shape
        point, best = np.zeros((groups, size)), np.full(groups, -np.inf)
        point[:, 0] = self.family.link(np.average(rows.y, axis=1, weights=rows.mass))
        moving, settled = np.isfinite(point[:, 0]), np.zeros(groups, bool)
        for _ in range(min(self.rule.iterations, FIRST_CHECKED_ITERATION) + 1):
            value, gradient, covariance = self._at(rows, point)
            step = (covariance @ each(gradient))[..., 0]
            excess = (gradient * step).sum(axis=1) / self.rule.limit_of_gradient(value) - 1
            moving &= (value > best) & diagonal(covariance).all(axis=1) & (abs(excess) > _CLEAR)
            settled |= moving & (excess < 0)
            moving &= ~settled
            if not moving.any():
                break
            point[moving], best = (point + step)[moving], value
        settled &= np.abs(step[:, None] @ rows.x).max(axis=(1, 2)) < RUNAWAY_STEP / 2
        counts = (np.sum(counted, axis=1) for counted in (rows.freq, rows.count))
        return _unshifted(GroupFits(settled, point, covariance, value, *counts), shift)

    def _at(self, rows: ShiftedRows, point: Floats) -> tuple[Floats, Floats, Floats]:
        """The log likelihood, its gradient, and the inverse of the information."""
        terms = self.family.terms(rows, (point[:, None] @ rows.x)[:, 0], 1.0, self.observed)
        value, score, weights = (term * rows.freq for term in terms)
        information = (rows.x * weights[:, None]) @ rows.x.mT
        factor = triangle.from_gram(information, point.shape[1], _WELL_CONDITIONED)[0]
        inverse = triangle.inverse(factor)
        return value.sum(axis=1), (rows.x @ each(score))[..., 0], inverse @ inverse.mT


def _unshifted(fits: GroupFits, shift: Floats) -> GroupFits:
    unshift = np.tile(np.eye(shift.shape[1] + 1), (len(shift), 1, 1))
    unshift[:, 0, 1:] = -shift
    estimates = (unshift @ each(fits.estimates))[..., 0]
    return replace(fits, estimates=estimates, covariance=unshift @ fits.covariance @ unshift.mT)
