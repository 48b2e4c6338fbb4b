"""Means and centred crossproducts: the one pass over the rows, and what follows from it."""

from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from functools import cached_property, reduce
from itertools import pairwise

import numpy as np

from procreg.engine.arrays import (
    EPS,
    EngineError,
    Flags,
    Floats,
    Ints,
    Number,
    diagonal,
    each,
    outer,
    over,
    root,
    squares,
    unit_diagonal,
)
from procreg.engine.least_squares.blocks import Block
from procreg.engine.least_squares.centring import centre, centred_rows, first_row
from procreg.engine.least_squares.extended import two_sum
from procreg.engine.threads import side_by_side
from procreg.record import record

_LONG_WORK = 2e7  # products
_WIDE = 64  # columns; with fewer that lie apart, threads would mostly wait for the interpreter
_MANY_COLUMNS = 200  # with fewer, all the crossproducts cost less than choosing among them
_NEAR = 8  # standard deviations from the mean; squares about such a point lose at most two digits
_SPAN_CELLS = 1 << 18  # smaller spans leave threads waiting for the interpreter
_SECTION_ROWS, _MOST_SECTIONS, _RESULT_CELLS = 4096, 32, 1 << 25


@record
class Moments:
    """Weighted moments of m columns over the usable rows. `a + b` merges two sets of rows.

    In a batch (one for each BY group) every field has one more, leading, axis.
    """

    n: Number  # observations: the sum of the frequencies
    weight_sum: Number  # the sum of weight times frequency
    mean: Floats
    mean_error: Floats  # what rounding left off the mean; it matters for columns far from 0
    css: Floats  # corrected sums of squares and crossproducts, m by m

    @classmethod
    def empty(cls, width: int, batch: tuple[int, ...] = ()) -> "Moments":
        if not batch and _is_wide(0, width):
            mean, mean_error = np.zeros((2, width))
            return WideMoments(np.float64(0), np.float64(0), mean, mean_error, np.zeros((0, width)))
        vector, matrix = (*batch, width), (*batch, width, width)
        count, mass = np.zeros(batch)[()], np.zeros(batch)[()]
        return cls(count, mass, np.zeros(vector), np.zeros(vector), np.zeros(matrix))

    @classmethod
    def of(cls, block: Block, threads: int | None = None) -> "Moments":
        """Reduce a block of any size, leaving out the rows that are not usable.

        The result does not depend on the number of threads.
        """
        rows, width = len(block), block.width
        if _is_wide(rows, width):
            return _of_wide(block)
        if rows * width**2 < _LONG_WORK:
            return cls._in_pieces(block)
        most = min(rows // _SECTION_ROWS, _MOST_SECTIONS, _RESULT_CELLS // width**2)
        count = max(1, min(most, 2 * int(rows * width**2 / _LONG_WORK / 2)))  # even, for two cores
        bounds = np.linspace(0, rows, count + 1).astype(int)
        sections = [block.take(slice(*span)) for span in pairwise(bounds)]
        if width < _WIDE and not block.runs:
            threads = 1
        return cls.merged(side_by_side(cls._in_pieces, sections, threads))

    @classmethod
    def _in_pieces(cls, block: Block) -> "Moments":
        total: Moments | None = None
        gaps = False
        for span in block.spans(_SPAN_CELLS):
            piece = block.take(span)
            if piece.weight is not None or piece.freq is not None:
                piece = piece.only(piece.counted())
            # NaN shows in the products, so clean data are never searched for it.
            part = None if gaps else _reduce(piece, total)
            if part is None or not part.finite:
                complete = piece.complete()
                gaps = not complete.all()
                part = _reduce(piece.only(complete), total).checked()
            total = total + part if total and total.n else part
        return total or cls.empty(block.width)

    @classmethod
    def merged(cls, parts: Iterable["Moments"]) -> "Moments":
        """The moments of all the parts together; there must be at least one."""
        return reduce(cls.__add__, parts).checked()

    @classmethod
    def from_covariance(cls, n: float, mean: Floats, covariance: Floats) -> "Moments":
        mean = np.asarray(mean, dtype=float)
        return cls(n, n, mean, np.zeros_like(mean), (n - 1) * np.asarray(covariance, dtype=float))

    @classmethod
    def from_correlation(
        cls, n: float, mean: Floats, std: Floats, correlation: Floats
    ) -> "Moments":
        return cls.from_covariance(n, mean, correlation * np.outer(std, std))

    @classmethod
    def from_sscp(cls, n: float, sscp: Floats) -> "Moments":
        """From raw crossproducts whose first row and column are the intercept's."""
        mean = over(sscp[0, 1:], sscp[0, 0], 0.0)
        css = sscp[1:, 1:] - sscp[0, 0] * outer(mean, mean)
        varies = np.abs(diagonal(css)) > 8 * EPS * diagonal(sscp)[1:]
        return cls(n, sscp[0, 0], mean, np.zeros_like(mean), css * outer(varies, varies))

    def __add__(self, other: "Moments") -> "Moments":
        weight_sum = self.weight_sum + other.weight_sum
        share = over(other.weight_sum, weight_sum, 0.0)
        gap = (other.mean - self.mean) + (other.mean_error - self.mean_error)
        first = each(self.weight_sum == 0)
        mean, error = two_sum(
            np.where(first, other.mean, self.mean),
            np.where(first, other.mean_error, self.mean_error + each(share) * gap),
        )
        gap = gap * each(np.sqrt(self.weight_sum * share))
        n = self.n + other.n
        if isinstance(self, WideMoments) and isinstance(other, WideMoments):
            between = [gap] if self.n and other.n else []
            deviations = np.vstack([self.deviations, other.deviations, *between])
            return _from_deviations(n, weight_sum, mean, error, deviations)
        css = outer(gap, gap)
        css += self.css
        css += other.css
        return Moments(n, weight_sum, mean, error, css)

    def group(self, index: Number) -> "Moments":
        """One member of a batch (or several, given an array of indices)."""
        return Moments(*(getattr(self, field.name)[index] for field in fields(self)))

    def select(self, columns: Sequence[int]) -> "Moments":
        if len(columns) == self.width and list(columns) == list(range(self.width)):
            return self
        return self._selected(np.asarray(columns, dtype=np.intp))

    def _selected(self, index: Ints) -> "Moments":
        return replace(
            self,
            mean=self.mean[..., index],
            mean_error=self.mean_error[..., index],
            css=self.css.take(index, axis=-2).take(index, axis=-1),
        )

    @property
    def is_wide(self) -> bool:
        """Whether crossproducts are computed on demand, so that few should be asked for."""
        return False

    @property
    def corrected_ss(self) -> Floats:
        return diagonal(self.css)

    def _css_rows(self, columns: Ints) -> Floats:
        return self.css[columns]

    @property
    def finite(self) -> bool:
        return bool(np.isfinite(self.corrected_ss).all())

    def checked(self) -> "Moments":
        if not self.finite:
            raise EngineError("A value is infinite, or so large that its square overflows.")
        return self

    @property
    def width(self) -> int:
        return self.mean.shape[-1]

    @property
    def sums(self) -> Floats:
        return each(self.weight_sum) * self.mean

    @property
    def uncorrected_ss(self) -> Floats:
        return self.corrected_ss + self.sums * self.mean

    @cached_property
    def constant(self) -> Flags:
        """The columns that vary by no more than the rounding of their values."""
        return self.corrected_ss <= each(self.weight_sum) * (2 * EPS * self.mean) ** 2

    @property
    def variance(self) -> Floats:
        """With divisor n - 1, whatever the weights."""
        return over(self.corrected_ss, each(self.n - 1))

    @property
    def std(self) -> Floats:
        return root(self.variance)

    @property
    def covariance(self) -> Floats:
        return over(self.css, each(each(self.n - 1)))

    @property
    def correlation(self) -> Floats:
        return np.clip(unit_diagonal(self.gram()), -1.0, 1.0)

    def gram(self, intercept: bool = True, columns: Ints | None = None) -> Floats:
        """The crossproducts that a model works on: corrected, or raw without intercept.

        They are m by m, or just the rows of these `columns`.
        """
        css = self.css if columns is None else self._css_rows(columns)
        rows = slice(None) if columns is None else columns
        if not intercept:
            return css + each(each(self.weight_sum)) * outer(self.mean[..., rows], self.mean)
        varies = ~self.constant
        return css if varies.all() else css * outer(varies[..., rows], varies)

    def spread(self, intercept: bool = True) -> Floats:
        """The diagonal of `gram`."""
        if intercept:
            return np.where(self.constant, 0.0, self.corrected_ss)
        return self.corrected_ss + each(self.weight_sum) * self.mean**2

    def sscp(self) -> Floats:
        """Raw crossproducts, m + 1 square, with the intercept first."""
        result = np.empty((*self.mean.shape[:-1], self.width + 1, self.width + 1))
        result[..., 0, 0] = self.weight_sum
        result[..., 0, 1:] = result[..., 1:, 0] = self.sums
        result[..., 1:, 1:] = self.gram(intercept=False)
        return result


class WideMoments(Moments):
    """Moments of fewer rows than columns. They hold the rows, and multiply only what is asked for.

    `deviations` is a matrix A with A'A = `css`, and one row less than the data.
    """

    deviations: Floats

    def __init__(
        self, n: Number, weight_sum: Number, mean: Floats, mean_error: Floats, deviations: Floats
    ) -> None:
        vars(self).update(
            n=n, weight_sum=weight_sum, mean=mean, mean_error=mean_error, deviations=deviations
        )

    @cached_property
    def css(self) -> Floats:
        return self.deviations.T @ self.deviations

    @property
    def is_wide(self) -> bool:
        return True

    @cached_property
    def corrected_ss(self) -> Floats:
        return squares(self.deviations.T)

    @property
    def finite(self) -> bool:
        return super().finite and bool(np.isfinite(self.mean).all())  # one row has no deviations

    def _css_rows(self, columns: Ints) -> Floats:
        return self.deviations[:, columns].T @ self.deviations

    def _selected(self, index: Ints) -> Moments:
        means = self.mean[index], self.mean_error[index]
        return _from_deviations(self.n, self.weight_sum, *means, self._deviations_of(index))

    def _deviations_of(self, columns: Ints | slice) -> Floats:
        return self.deviations[:, columns]


class _ShiftedMoments(WideMoments):
    """Wide moments that hold unweighted rows less any `shift` near the mean, to spare centring."""

    _shifted: Floats
    _offset: Floats

    def __init__(self, shifted: Floats, shift: Floats) -> None:
        n = np.float64(len(shifted))
        offset = np.full(len(shifted), 1 / n) @ shifted
        mean, error = two_sum(shift, offset)
        vars(self).update(n=n, weight_sum=n, mean=mean, mean_error=error)
        vars(self).update(_shifted=shifted, _offset=offset)

    @cached_property
    def deviations(self) -> Floats:  # type: ignore[override]
        return self._deviations_of(slice(None))

    @cached_property
    def corrected_ss(self) -> Floats:
        return squares(self._shifted.T) - self.n * self._offset**2

    def _deviations_of(self, columns: Ints | slice) -> Floats:
        return centred_rows(Block(self._unchanged(columns)), None)[2]

    def _css_rows(self, columns: Ints) -> Floats:
        centred = self._unchanged(columns) - self._offset[columns]
        centred -= centred.mean(axis=0)  # so that the other factor's offset drops out
        return centred.T @ self._shifted

    def _unchanged(self, columns: Ints | slice) -> Floats:
        """With no shift, the rows may be the caller's own memory."""
        values = self._shifted[:, columns]
        expected = self.corrected_ss[columns] + self.n * self._offset[columns] ** 2
        if (np.abs(squares(values.T) - expected) > 1e-10 * expected + 1e-300).any():
            raise EngineError("The array that the frame wraps has changed since the call.")
        return values


def _is_near(offset: Floats, moments: Moments) -> bool:
    return not (moments.n * offset**2 > _NEAR**2 * moments.corrected_ss).any()


def _is_wide(rows: int, width: int) -> bool:
    return width >= _MANY_COLUMNS and rows < width


@np.errstate(invalid="ignore", over="ignore")
def _from_deviations(
    n: Number, weight_sum: Number, mean: Floats, mean_error: Floats, deviations: Floats
) -> Moments:
    if _is_wide(*deviations.shape):
        return WideMoments(n, weight_sum, mean, mean_error, deviations)
    return Moments(n, weight_sum, mean, mean_error, deviations.T @ deviations)


def _of_wide(block: Block) -> Moments:
    block = block.only(block.counted())
    moments = _reduce_wide(block)
    return moments if moments.finite else _reduce_wide(block.only(block.complete())).checked()


def _reduce_wide(block: Block) -> Moments:
    if not len(block):
        return Moments.empty(block.width)
    mass, counts = block.mass(), block.counts()
    if mass is None and (uncentred := _without_centring(block)):
        return uncentred
    weight_sum = np.float64(len(block) if mass is None else mass.sum())
    n = float(len(block) if counts is None else counts.sum())
    return WideMoments(n, weight_sum, *centred_rows(block, mass))


@np.errstate(invalid="ignore", over="ignore")
def _without_centring(block: Block) -> Moments | None:
    """About 0, which needs no copy, or else about the first row; None if neither is near enough."""
    if len(block.runs) == 1:
        moments = _ShiftedMoments(block.runs[0], np.zeros(block.width))
        if _is_near(moments.mean, moments):
            return moments
    first = first_row(block)
    moments = _ShiftedMoments(block.shifted(first).T, first)
    return moments if _is_near(moments.mean - first, moments) else None


def from_shifted(n: Number, shift: Floats, products: Floats) -> Moments:
    """Moments from the crossproducts of a column of ones and the columns less `shift`."""
    weight_sum = products[..., 0, 0][()]
    offset = products[..., 0, 1:] / each(weight_sum)
    excess = offset * each(np.sqrt(weight_sum))
    mean, error = two_sum(shift, offset)
    return Moments(n, weight_sum, mean, error, products[..., 1:, 1:] - outer(excess, excess))


def _reduce(piece: Block, before: Moments | None) -> Moments:
    if not len(piece):
        return Moments.empty(piece.width)
    mass, counts = piece.mass(), piece.counts()
    weight_sum = len(piece) if mass is None else mass.sum()
    with np.errstate(invalid="ignore", over="ignore"):
        # The mean so far is a safe centre, unless this piece outweighs all before it.
        if before and weight_sum <= 4 * before.weight_sum:
            shift = before.mean
        else:
            shift = centre(piece, mass)
        data = piece.shifted(shift, lead=1)
        if mass is not None:
            data *= np.sqrt(mass)
        n = float(len(piece) if counts is None else counts.sum())
        return from_shifted(n, shift, data @ data.T)
