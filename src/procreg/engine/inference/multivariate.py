"""Tests of (L B - c) M = 0 for several responses fitted on the same regressors."""

from collections.abc import Sequence

import numpy as np

from procreg.engine.arrays import EngineError, Floats, over, ratio, root, squares
from procreg.engine.inference import roots
from procreg.engine.inference.hypotheses import Contrasts, contrasts
from procreg.engine.least_squares import triangle
from procreg.engine.least_squares.fit import LeastSquaresFit
from procreg.engine.least_squares.sample import SINGULAR, Sample
from procreg.engine.probability import f_tail
from procreg.record import record


@record
class MultivariateStatistic:
    value: float
    f_value: float
    numerator_df: float
    denominator_df: float

    @property
    def probability(self) -> float:
        return f_tail(self.f_value, self.numerator_df, self.denominator_df)


@record
class MultivariateTest:
    contrasts: Contrasts
    hypothesis: Floats  # H
    error: Floats  # E
    eigenvalues: Floats  # the S roots of inv(E) H, falling
    eigenvectors: Floats  # a row for each root, scaled so that v(E + H)v' = 1
    rank: int  # of E + H
    df: int  # of the hypothesis
    error_df: float

    @property
    def s(self) -> int:
        return min(self.rank, self.df)

    @property
    def m(self) -> float:
        return (abs(self.rank - self.df) - 1) / 2

    @property
    def n(self) -> float:
        return (self.error_df - self.rank - 1) / 2

    @property
    def wilks(self) -> MultivariateStatistic:
        return self.likelihood_ratio(0)

    def likelihood_ratio(self, skipped: int) -> MultivariateStatistic:
        """Rao's F for the hypothesis that all but the first `skipped` roots are 0."""
        a, q = self.rank - skipped, self.df - skipped
        t = np.sqrt((a * a * q * q - 4) / (a * a + q * q - 5)) if a * a + q * q > 5 else 1.0
        df = t * (self.error_df - (a - q + 1) / 2) - (a * q - 2) / 2
        logarithm = np.log1p(self.eigenvalues[skipped:]).sum()
        return _statistic(np.exp(-logarithm), np.expm1(logarithm / t), a * q, df)

    @property
    def pillai(self) -> MultivariateStatistic:
        s, value = self.s, self.squared_correlations.sum()
        odds = ratio(value, (1 / (1 + self.eigenvalues)).sum())
        return _statistic(value, odds, s * (2 * self.m + s + 1), s * (2 * self.n + s + 1))

    @property
    def hotelling_lawley(self) -> MultivariateStatistic:
        """McKeon's F where N is positive, else Pillai and Samson's."""
        a, q, s, n, value = self.rank, self.df, self.s, self.n, self.eigenvalues.sum()
        if n <= 0 or s == 1:
            return _statistic(value, value / s, s * (2 * self.m + s + 1), 2 * (s * n + 1))
        b = ratio((a + 2 * n) * (q + 2 * n), 2 * (2 * n + 1) * (n - 1))
        df = 4 + (a * q + 2) / (b - 1)
        return _statistic(value, value * 2 * n / (df - 2), a * q, df)

    @property
    def roy(self) -> MultivariateStatistic:
        r, value = max(self.rank, self.df), self.eigenvalues[0]
        return _statistic(value, value, r, self.error_df - r + self.df)

    def exact_probabilities(self) -> tuple[float, float, float, float]:
        """For Wilks, Pillai, Hotelling-Lawley and Roy. Pillai's is Muller's (1998) closer F."""
        if self.s == 1:
            return (self.roy.probability,) * 4
        shape, squared = (self.s, self.m, self.n), self.squared_correlations
        s, v, total = self.s, self.error_df, self.error_df + self.df
        spread = s * (v + s - self.rank) * (total + 2) * (total - 1) / (v * (total - self.rank))
        factor, usual = (spread - 2) / (s * total), self.pillai
        return (
            roots.root_sum_tail(*shape, lambda t: -np.log1p(-t), squared),
            f_tail(usual.f_value, factor * usual.numerator_df, factor * usual.denominator_df),
            roots.root_sum_tail(*shape, lambda t: t / (1 - t), squared),
            roots.largest_root_tail(*shape, squared[0]),
        )

    @property
    def squared_correlations(self) -> Floats:
        return 1 / (1 + ratio(1.0, self.eigenvalues))

    @property
    def correlations(self) -> Floats:
        """The canonical correlations."""
        return np.sqrt(self.squared_correlations)

    @property
    def correlation_stderr(self) -> Floats:
        return (1 - self.squared_correlations) / np.sqrt(self.error_df + self.df)

    @property
    def adjusted_correlations(self) -> Floats:
        """Less Lawley's (1959) first-order bias; NaN where it raises one or breaks their order."""
        r, square = self.correlations, self.squared_correlations
        gaps = square[:, None] - square
        np.fill_diagonal(gaps, np.inf)
        with np.errstate(invalid="ignore"):
            pull = 2 * (1 - square) * ratio(square, gaps).sum(axis=1)
            bias = over((1 - square) * (self.rank + self.df - 2 - square + pull), 2 * r)
            adjusted = r - bias / (self.error_df + self.df)
            sound = (adjusted >= -1) & (adjusted <= np.fmin(r, np.fmin.accumulate(adjusted)))
        return np.where(sound, adjusted, np.nan)


def multivariate_test(
    sample: Sample,
    fits: Sequence[LeastSquaresFit],
    left: Floats | None = None,
    right: Floats | None = None,
    transform: Floats | None = None,
    singular: float = SINGULAR,
) -> MultivariateTest:
    """Test the fits of several responses, restricted or not.

    `left` defaults to all slopes and `right`, a constant for each of its rows, to 0. `transform`
    is M': a row for each combination of the responses, by default each response alone.
    """
    first = fits[0]
    left = np.eye(len(first.estimate))[first.intercept :] if left is None else np.atleast_2d(left)
    right = np.zeros(len(left)) if right is None else np.atleast_1d(right)
    mix = np.eye(len(fits)) if transform is None else np.atleast_2d(transform).T
    estimates = np.column_stack([fit.estimate for fit in fits])
    parts = contrasts(first, left, np.outer(right, mix.sum(axis=0)), estimates @ mix)
    explained, residual = parts.scores, residual_root(sample, fits) @ mix
    total = triangle.from_root(np.vstack([explained, residual]), mix.shape[1], singular)[0]
    basis = triangle.inverse(total)[:, total.diagonal() > 0]
    rank = basis.shape[1]
    if not rank or not parts.df:
        raise EngineError("The hypothesis leaves nothing to test.")
    if first.error_df < rank:
        raise EngineError("There are too few error degrees of freedom for a multivariate test.")
    _, lengths, turn = np.linalg.svd(explained @ basis, full_matrices=False)
    size = min(rank, parts.df)
    vectors = turn[:size] @ basis.T
    vectors *= np.where(vectors.sum(axis=1) < 0, -1.0, 1.0)[:, None]
    values = ratio(lengths[:size] ** 2, squares(vectors @ residual.T))
    hypothesis, error = explained.T @ explained, residual.T @ residual
    return MultivariateTest(
        parts, hypothesis, error, values, vectors, rank, parts.df, first.error_df
    )


def residual_root(sample: Sample, fits: Sequence[LeastSquaresFit]) -> Floats:
    """A matrix A with A'A the weighted crossproducts of the fits' residuals."""
    first = fits[0]
    columns = [*first.x, *(fit.y for fit in fits)]
    estimates = np.column_stack([fit.estimate for fit in fits])
    factors = np.vstack([-estimates[first.intercept :], np.eye(len(fits))])
    level = sample.moments.mean[columns] @ factors - (estimates[0] if first.intercept else 0.0)
    return np.vstack([root(first.weight_sum) * level, sample.cheap_root(columns) @ factors])


def _statistic(
    value: float, odds: float, numerator_df: float, denominator_df: float
) -> MultivariateStatistic:
    f = odds * denominator_df / numerator_df if denominator_df > 0 else np.nan
    return MultivariateStatistic(value, f, numerator_df, denominator_df)
