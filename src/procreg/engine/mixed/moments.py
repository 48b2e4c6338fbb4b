"""Variance components from an analysis of variance: mean squares equated to their expectations."""

from functools import cached_property

import numpy as np

from procreg.engine.arrays import Floats, Ints, over
from procreg.record import record


@record
class ExpectedMeanSquares:
    """Rows are sources, with the residual last. The sources at `random` each have a variance.

    `shares` has a column for each of those, with its multiple in each source's expectation.
    """

    df: Floats
    ss: Floats
    shares: Floats
    random: Ints  # with the residual

    @cached_property
    def ms(self) -> Floats:
        return np.asarray(over(self.ss, self.df))

    @cached_property
    def _solver(self) -> Floats:
        """From the random sources' mean squares to the variances. One without DF gets 0."""
        has_df = self.df[self.random] > 0
        solver = np.zeros((len(has_df),) * 2)
        both = np.ix_(has_df, has_df)
        solver[both] = np.linalg.inv(self.shares[self.random][both])
        return solver

    @property
    def components(self) -> Floats:
        return self._solver @ np.nan_to_num(self.ms[self.random])

    @property
    def axes(self) -> Floats:
        """Rows whose products are their covariances, were each mean square a lone chi-square."""
        variances = over(2 * self.ms**2, self.df, 0.0)[self.random]
        return (self._solver * np.sqrt(variances)).T

    def error_weights(self, source: int) -> Floats:
        """The random sources' mean squares that add up to this source's, were it without effect."""
        wanted = np.where(self.random == source, 0.0, self.shares[source])
        return np.round(wanted @ self._solver, 10)

    def error_term(self, source: int) -> tuple[float, float]:
        """Its mean square, and Satterthwaite's degrees of freedom."""
        parts = self.error_weights(source) * np.nan_to_num(self.ms[self.random])
        spread = over(parts**2, self.df[self.random], 0.0).sum()
        return float(parts.sum()), float(over(parts.sum() ** 2, spread))
