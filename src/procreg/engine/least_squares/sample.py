"""The way into the engine. It decides how many passes over the rows a problem needs.

sample = Sample.of(Block([x1, x2, y], weight=w))    # or Sample(lambda: blocks of a file)
fit = sample.fit(x=[0, 1], y=2)
problem = sample.problem(x=[0, 1], y=2)             # for stepping and subset search
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from procreg.engine.arrays import EngineError, Floats, Number, squares
from procreg.engine.least_squares import refine, solve, triangle
from procreg.engine.least_squares.blocks import Block
from procreg.engine.least_squares.criteria import Criteria
from procreg.engine.least_squares.fit import LeastSquaresFit
from procreg.engine.least_squares.moments import Moments, WideMoments
from procreg.record import record

SINGULAR = 1e-7
# Where further passes cost next to nothing, they are made for the thirteenth digit.
_SMALL_CELLS = 20_000
_SMALL_AMPLIFICATION_LIMIT = 1e3
_SPARE_COLUMNS = 32  # beyond the number of rows, in case some of the first are dependent

T = TypeVar("T")


class Sample:
    """Rows that can be read again, and their moments, which are computed once, on first use.

    `source()` yields at least one block, and the same rows each time. Without a source, the
    sample is a summary: it has only the `moments` given.
    """

    def __init__(
        self, source: Callable[[], Iterable[Block]] | None = None, moments: Moments | None = None
    ) -> None:
        self._source = source
        if moments is not None:
            self.moments = moments

    @classmethod
    def of(cls, *blocks: Block) -> "Sample":
        return cls(lambda: blocks)

    @property
    def has_rows(self) -> bool:
        return self._source is not None

    def blocks(self) -> Iterator[Block]:
        if self._source is None:
            raise EngineError("This statistic needs the observations, not a summary of them.")
        return iter(self._source())

    def map(self, function: Callable[[Block], T]) -> Iterable[T]:
        """One pass: a picklable function's result for each block. A cluster overrides this."""
        return map(function, self.blocks())

    @cached_property
    def moments(self) -> Moments:
        return Moments.merged(self.map(Moments.of))

    @cached_property
    def _factor(self) -> Floats:
        if isinstance(self.moments, WideMoments):
            return self.moments.deviations
        return refine.centred_factor(self.map, self.moments.mean)

    def root(self, columns: Sequence[int], intercept: bool = True) -> Floats:
        """A matrix A with A'A the crossproducts of these columns, from a QR pass made once."""
        index = list(columns)
        centred = self._factor[:, index] * ~self.moments.constant[index]
        return centred if intercept else self._with_level(centred, index)

    def cheap_root(self, columns: Sequence[int], intercept: bool = True) -> Floats:
        """As `root`, but from the moments unless the columns are ill-conditioned."""
        index = list(columns)
        gram = self.moments.select(index).gram()
        centred = triangle.from_gram(gram, len(index), 0.0)[0]
        weak = centred.diagonal() ** 2 * solve.AMPLIFICATION_LIMIT < gram.diagonal()
        if self.has_rows and weak.any():
            return self.root(index, intercept)
        return centred if intercept else self._with_level(centred, index)

    def _with_level(self, centred: Floats, index: list[int]) -> Floats:
        return np.vstack([np.sqrt(self.moments.weight_sum) * self.moments.mean[index], centred])

    def fit(
        self,
        x: Sequence[int],
        y: int,
        intercept: bool = True,
        singular: float = SINGULAR,
        *,
        polish: bool = True,
    ) -> LeastSquaresFit:
        """Regress column y on columns x. `polish=False` spares the passes of refinement."""
        moments, x = self.moments, tuple(map(int, x))
        if not moments.n > 0:
            raise EngineError("No valid observations are found.")
        fit = solve.fit_moments(moments, x, y, intercept, singular)
        if not self.has_rows:
            if squares(fit.effects[intercept:]) > (1 + 1e-6) * fit.sst:
                raise EngineError(
                    "The matrix is not positive semidefinite: it gives an R-square above 1."
                )
            return fit
        limit = polishing_limit(moments) if polish else solve.AMPLIFICATION_LIMIT
        if not doubtful(fit, singular, limit):
            return fit
        fit = solve.fit_root(moments, self.root([*x, y], intercept), x, y, intercept, singular)
        return refine.refined(fit, self.map) if polish else fit

    def problem(
        self, x: Sequence[int], y: int, intercept: bool = True, singular: float = SINGULAR
    ) -> "Problem":
        return Problem(self, tuple(x), y, intercept, singular)


def polishing_limit(moments: Moments) -> Number:
    """The amplification above which a final fit is refined on the rows."""
    small = moments.n * moments.width <= _SMALL_CELLS
    return np.where(small, _SMALL_AMPLIFICATION_LIMIT, solve.AMPLIFICATION_LIMIT)[()]


def doubtful(
    fit: LeastSquaresFit, singular: float, limit: Number = solve.AMPLIFICATION_LIMIT
) -> Number:
    """Whether a fit from crossproducts needs the rows to be sure of its rank and digits."""
    passed_over = (fit.aliased & (fit.spread > 0)).any(axis=-1)
    return (fit.amplification > limit) | (passed_over & (singular < solve.LEAST_GRAM_SINGULAR))


@record
class Problem:
    """A response and its candidate regressors. Selection names them by position in `x`."""

    sample: Sample
    x: tuple[int, ...]
    y: int
    intercept: bool = True
    singular: float = SINGULAR

    def fit(
        self, positions: Iterable[int] | None = None, *, polish: bool = True
    ) -> LeastSquaresFit:
        """The fit on some of the candidates, in the order given; by default on all."""
        x = self.x if positions is None else [self.x[i] for i in positions]
        return self.sample.fit(x, self.y, self.intercept, self.singular, polish=polish)

    def fit_selected(self, positions: Iterable[int], *, polish: bool = True) -> LeastSquaresFit:
        """As `fit`, for columns that a search found independent, in whatever order it tried."""
        return replace(self, singular=0.0).fit(positions, polish=polish)

    @cached_property
    def full(self) -> LeastSquaresFit:
        """For its MSE and rank, the fit on every candidate, or on enough to leave no error DF."""
        if self.moments.is_wide and self.n + _SPARE_COLUMNS < len(self.x):
            leading = self.fit(range(int(self.n) + _SPARE_COLUMNS), polish=False)
            if leading.error_df <= 0:
                return leading
        return self.fit(polish=False)

    @property
    def n(self) -> float:
        return float(self.sample.moments.n)

    @cached_property
    def moments(self) -> Moments:
        """Of the candidates, then y."""
        return self.sample.moments.select([*self.x, self.y])

    @cached_property
    def gram(self) -> Floats:
        """Crossproducts of the candidates, then y; corrected if there is an intercept."""
        return self.moments.gram(self.intercept)

    @cached_property
    def spread(self) -> Floats:
        """The diagonal of `gram`."""
        return self.moments.spread(self.intercept)

    @property
    def sst(self) -> float:
        return float(self.spread[-1])

    @property
    def ill_conditioned(self) -> bool:
        """Whether a search among the candidates should work on `root()`, not on `gram`."""
        return self.sample.has_rows and bool(doubtful(self.full, self.singular))

    def root(self) -> Floats:
        """A matrix A with A'A = `gram`, good to twice the digits. It may cost a pass."""
        return self.sample.root([*self.x, self.y], self.intercept)

    def criteria(self, sse: Number, regressors: Number, sigma: float | None = None) -> Criteria:
        """Criteria of models with these SSEs and ranks, not counting the intercept."""
        sigma2 = self.full.mse if sigma is None else sigma**2
        return Criteria(sse, regressors + self.intercept, self.n, self.sst, self.intercept, sigma2)
