"""What a nonlinear fit says of its parameters and predictions."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from procreg.engine.arrays import Floats, over, ratio, root, squares
from procreg.engine.nonlinear.iteration import Minimization
from procreg.engine.nonlinear.tangent import TangentFit
from procreg.engine.probability import t_critical
from procreg.record import record


@record
class NonlinearFit:
    search: Minimization
    known_variance: float | None = None  # stands in for the MSE in standard errors
    sandwich: Floats | None = None  # a covariance that allows for unequal variances

    @property
    def tangent(self) -> TangentFit:
        return self.search.tangent

    @property
    def estimate(self) -> Floats:
        return self.tangent.point.estimate

    @property
    def n(self) -> int:
        return self.tangent.point.n

    @property
    def rank(self) -> int:
        return len(self.tangent.free)

    @property
    def error_df(self) -> int:
        return self.n - self.rank

    @property
    def sse(self) -> float:
        return self.tangent.point.sse

    @property
    def mse(self) -> float:
        return float(over(self.sse, self.error_df))

    @property
    def variance(self) -> float:
        return self.mse if self.known_variance is None else self.known_variance

    @cached_property
    def inverse_root(self) -> Floats:
        """After Newton's method, that of the whole Hessian."""
        tangent = self.tangent
        newton = None if tangent.point.curvature is None else tangent.newton_root
        return tangent.inverse_root if newton is None else newton

    @cached_property
    def inverse(self) -> Floats:
        return self.inverse_root @ self.inverse_root.T

    @property
    def covariance(self) -> Floats:
        return self.variance * self.inverse if self.sandwich is None else self.sandwich

    def with_sandwich(
        self, derivatives: Floats, residuals: Floats, weights: Floats, kind: int
    ) -> "NonlinearFit":
        """MacKinnon and White's HC0 to HC3."""
        room = 1 - weights * self.unit_variances(derivatives)
        divisor = [1.0, self.error_df / self.n, room, room**2][kind]
        scores = (
            derivatives @ self.inverse * (weights * over(residuals, root(divisor), 0.0))[:, None]
        )
        return replace(self, sandwich=scores.T @ scores)

    @cached_property
    def stderr(self) -> Floats:
        """0 at a bound, and NaN where a parameter depends on the others."""
        return np.where(self.tangent.aliased, np.nan, root(self.covariance.diagonal()))

    def limits(self, estimate: Floats, stderr: Floats, alpha: float) -> tuple[Floats, Floats]:
        margin = t_critical(alpha, self.error_df) * stderr
        return estimate - margin, estimate + margin

    def unit_variances(self, derivatives: Floats) -> Floats:
        """The variances of predictions over the error variance: leverages, at weight 1."""
        return squares(derivatives @ self.inverse_root)

    def skewness(self, products: Floats) -> Floats:
        """Hougaard's (1985). `products[k, l, m]` sums derivative k times second derivative l, m."""
        inverse = self.tangent.inverse_root @ self.tangent.inverse_root.T
        third = np.einsum("ik,il,im,klm->i", inverse, inverse, inverse, products, optimize=True)
        return ratio(-3 * np.sqrt(self.variance) * third, inverse.diagonal() ** 1.5)

    def bias(self, products: Floats) -> Floats:
        """Box's (1971), from the same sums."""
        inverse = self.tangent.inverse_root @ self.tangent.inverse_root.T
        return -self.variance / 2 * inverse @ np.einsum("klm,lm->k", products, inverse)
