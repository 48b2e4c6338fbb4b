"""A least-squares fit, and the statistics that need no further look at the rows."""

from dataclasses import fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from procreg.engine.arrays import (
    EPS,
    Flags,
    Floats,
    Number,
    each,
    over,
    ratio,
    root,
    squares,
    unit_diagonal,
)
from procreg.engine.least_squares.criteria import Criteria
from procreg.engine.probability import f_tail, t_critical, t_tails
from procreg.record import record

_NEGLIGIBLE = 1e-8  # a term of a dependency, in units of the dependent column's spread


@record
class LeastSquaresFit:
    """One response on some regressors. Get one from `Sample.fit` or `Problem.fit`.

    Vectors run over the parameters: the intercept, if any, then `x` in order. A statistic that
    does not exist is NaN. A batch (`GroupBatch.fit`) has one more, leading, axis on everything.
    """

    x: tuple[int, ...]  # the regressors' columns in the sample
    y: int
    intercept: bool
    n: Number
    weight_sum: Number
    y_mean: Number
    sst: Number  # corrected with an intercept, else uncorrected
    sse: Number
    rank: Number  # p: the free parameters, with the intercept
    estimate: Floats  # 0 where aliased
    inverse_root: Floats  # W, with WW' the inverse of the crossproducts
    aliased: Flags  # DF 0: a combination of the columns before it
    spread: Floats  # each column's sum of squares, corrected like sst; 0 for the intercept
    effects: Floats  # the signed square roots of the Type I sums of squares
    # The fit in terms of the columns less `centre`, which keeps the digits of distant columns.
    centre: Floats
    centred_estimate: Floats
    centred_root: Floats
    centred_aliases: Floats  # column j: aliased parameter j in terms of the others

    def group(self, index: Number) -> "LeastSquaresFit":
        """One member of a batch (or several, given an array of indices)."""
        return replace(self, **{name: value[index] for name, value in self.arrays().items()})

    def arrays(self) -> dict[str, Any]:
        """The fields that have a batch axis."""
        return {field.name: getattr(self, field.name) for field in fields(self)[3:]}

    # The analysis of variance

    def criteria(self, sigma2: Number = None) -> Criteria:
        """AIC and the like. Cp and BIC use `sigma2`, by default this fit's own MSE."""
        variance = self.mse if sigma2 is None else sigma2
        return Criteria(self.sse, self.rank, self.n, self.sst, self.intercept, variance)

    @cached_property
    def _criteria(self) -> Criteria:
        return Criteria(self.sse, self.rank, self.n, self.sst, self.intercept)

    @property
    def model_df(self) -> Number:
        return self._criteria.model_df

    @property
    def error_df(self) -> Number:
        return self._criteria.error_df

    @property
    def total_df(self) -> Number:
        return self.n - self.intercept

    @property
    def model_ss(self) -> Number:
        return self.sst - self.sse

    @property
    def model_ms(self) -> Number:
        return over(self.model_ss, self.model_df)

    @cached_property
    def mse(self) -> Number:
        return self._criteria.mse

    @property
    def rmse(self) -> Number:
        return root(self.mse)

    @property
    def f_value(self) -> Number:
        return self._criteria.f_value

    @property
    def f_probability(self) -> Number:
        return self._criteria.f_probability

    @property
    def rsquare(self) -> Number:
        return self._criteria.rsquare

    @property
    def adjrsq(self) -> Number:
        return self._criteria.adjrsq

    @property
    def coefficient_of_variation(self) -> Number:
        return over(100 * self.rmse * np.sign(self.y_mean), np.abs(self.y_mean))

    # The estimates

    @cached_property
    def inverse(self) -> Floats:
        """The g2 inverse of X'WX: zero in the rows and columns of aliased parameters."""
        return self.inverse_root @ self.inverse_root.mT

    @cached_property
    def inverse_diagonal(self) -> Floats:
        return self._unaliased(squares(self.inverse_root))

    @property
    def covariance(self) -> Floats:
        return self.inverse * each(each(self.mse))

    @property
    def correlation(self) -> Floats:
        return unit_diagonal(self.inverse)

    @cached_property
    def stderr(self) -> Floats:
        return root(self.inverse_diagonal * each(self.mse))

    @property
    def t_value(self) -> Floats:
        return ratio(self.estimate, self.stderr)

    @property
    def t_probability(self) -> Floats:
        """Pr > |t|, which is also Pr > F for the Type II sum of squares."""
        return t_tails(self.t_value, each(self.error_df))

    def limits(self, alpha: float = 0.05, stderr: Floats | None = None) -> tuple[Floats, Floats]:
        """Lower and upper confidence limits, from other standard errors if given."""
        errors = self.stderr if stderr is None else stderr
        margin = each(t_critical(alpha, self.error_df)) * errors
        return self.estimate - margin, self.estimate + margin

    @property
    def standardized(self) -> Floats:
        return self.estimate * root(over(self.spread, each(self.sst)))

    @property
    def vif(self) -> Floats:
        """0 for the intercept."""
        return self.inverse_diagonal * self.spread

    @property
    def tolerance(self) -> Floats:
        return over(1.0, self.vif)

    @property
    def condition_bounds(self) -> tuple[Number, Number]:
        """The largest VIF, and the number of regressors times the sum of the VIFs."""
        vif = np.nan_to_num(self.vif)
        return vif.max(axis=-1, initial=0.0), self.model_df * vif.sum(axis=-1)

    # Sums of squares. Pass `type1_ss` or `type2_ss` as `ss`.

    @property
    def type1_ss(self) -> Floats:
        return self._unaliased(self.effects**2)

    @property
    def type2_ss(self) -> Floats:
        return over(self.estimate**2, self.inverse_diagonal)

    @property
    def sequential_estimates(self) -> Floats:
        """Row j is the fit on the parameters up to j."""
        return np.cumsum(self.inverse_root * self.effects[..., None, :], axis=-1).mT

    @property
    def sequential_sse(self) -> Floats:
        """The SSE of the fit on the parameters up to each."""
        later = np.zeros_like(self.effects)
        later[..., :-1] = np.cumsum(self.effects[..., :0:-1] ** 2, axis=-1)[..., ::-1]
        return each(self.sse) + later

    def semipartial(self, ss: Floats) -> Floats:
        """Squared semi-partial correlations; NaN for the intercept."""
        return self._slopes(over(ss, each(self.sst)))

    @property
    def partial1(self) -> Floats:
        """Squared partial correlations of Type I: each term given those before it."""
        return self._slopes(over(self.type1_ss, self.type1_ss + self.sequential_sse))

    @property
    def partial2(self) -> Floats:
        """Squared partial correlations of Type II: each term given all the others."""
        return self._slopes(over(self.type2_ss, self.type2_ss + each(self.sse)))

    def f_tests(self, ss: Floats) -> tuple[Floats, Floats]:
        """F and Pr > F of one-DF sums of squares against this fit's MSE."""
        f = ratio(ss, each(self.mse))
        return f, f_tail(f, 1, each(self.error_df))

    def sequential_tests(self) -> tuple[Floats, Floats]:
        """F and Pr > F of each Type I SS against the MSE of the fit up to that term."""
        df = each(self.n) - np.cumsum(~self.aliased, axis=-1)
        f = ratio(self.type1_ss, over(self.sequential_sse, df))
        return f, f_tail(f, 1, df)

    # Models that are not of full rank

    @cached_property
    def dependencies(self) -> Floats:
        """Row j is aliased column j as a combination of the others; other rows are 0."""
        if not self.aliased.any():
            return np.zeros_like(self.centred_aliases)
        length = np.sqrt(self.spread)
        terms = self.centred_aliases.mT
        small = np.abs(terms) * length[..., None, :] <= _NEGLIGIBLE * each(length)
        small[..., : self.intercept] = False
        terms = np.where(small, 0.0, terms)
        if self.intercept:
            parts = terms * self.centre[..., None, :]
            constant = terms[..., 0] + self.centre * self.aliased - parts.sum(axis=-1)
            noise = _NEGLIGIBLE * over(length, each(np.sqrt(self.weight_sum)), 0.0)
            noise += 1e3 * EPS * np.abs(parts).sum(axis=-1)
            terms[..., 0] = np.where(np.abs(constant) > noise, constant, 0.0)
        return terms

    @property
    def biased(self) -> Flags:
        """DF B: the parameters that appear in a dependency."""
        return (self.dependencies != 0).any(axis=-2)

    def _unaliased(self, values: Floats) -> Floats:
        return np.where(self.aliased, np.nan, values)

    def _slopes(self, values: Floats) -> Floats:
        return np.where(np.arange(values.shape[-1]) < self.intercept, np.nan, values)

    @property
    def amplification(self) -> Number:
        """About how many times over this fit magnifies an error in the crossproducts."""
        inflation = (squares(self.centred_root) * self.spread).sum(axis=-1)
        cancellation = np.where(self.error_df > 0, ratio(self.term_ss, self.sse), 0.0)
        return np.fmax(inflation, cancellation)

    @property
    def term_ss(self) -> Number:
        """The size of the terms that cancel to leave the SSE."""
        return self.sst + (self.estimate**2 * self.spread).sum(axis=-1)
