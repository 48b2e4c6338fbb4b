"""Statistics that compare models, for one model or an array of them."""

import numpy as np

from procreg.engine.arrays import Number, over, ratio, root
from procreg.engine.probability import f_tail
from procreg.record import record


@record
class Criteria:
    """Each property is NaN where it is undefined. The fields broadcast against each other."""

    sse: Number
    p: Number  # parameters fitted, with the intercept
    n: Number
    sst: Number  # corrected with an intercept, else uncorrected
    intercept: bool = True
    sigma2: Number = np.nan  # for Cp and BIC: the full model's MSE, or a known variance

    @property
    def error_df(self) -> Number:
        return self.n - self.p

    @property
    def model_df(self) -> Number:
        return self.p - self.intercept

    @property
    def mse(self) -> Number:
        return over(self.sse, self.error_df)

    @property
    def rmse(self) -> Number:
        return root(self.mse)

    @property
    def ase(self) -> Number:
        return over(self.sse, self.n)

    @property
    def rsquare(self) -> Number:
        return 1 - over(self.sse, self.sst)

    @property
    def adjrsq(self) -> Number:
        return 1 - over(self.mse * (self.n - self.intercept), self.sst)

    @property
    def f_value(self) -> Number:
        return ratio(over(self.sst - self.sse, self.model_df), self.mse)

    @property
    def f_probability(self) -> Number:
        return f_tail(self.f_value, self.model_df, self.error_df)

    @property
    def cp(self) -> Number:
        return over(self.sse, self.sigma2) + 2 * self.p - self.n

    @property
    def aic(self) -> Number:
        return self._lack + 2 * self.p

    @property
    def sbc(self) -> Number:
        """Schwarz's criterion."""
        return self._lack + self.p * _log(self.n)

    @property
    def bic(self) -> Number:
        """Sawa's criterion."""
        q = over(self.n * np.where(self.sigma2 > 0, self.sigma2, np.nan), self.sse)
        return self._lack + 2 * (self.p + 2) * q - 2 * q**2

    @property
    def jp(self) -> Number:
        return over(self.mse * (self.n + self.p), self.n)

    @property
    def pc(self) -> Number:
        return over(self.mse * (self.n + self.p), self.sst)

    @property
    def sp(self) -> Number:
        return over(self.mse, self.error_df - 1)

    @property
    def gmsep(self) -> Number:
        return over(self.sp * (self.n + 1) * (self.n - 2), self.n)

    @property
    def full_aic(self) -> Number:
        """AIC as GLMSELECT defines it, which counts the variance and keeps the constant n."""
        return self.aic + self.n + 2

    @property
    def aicc(self) -> Number:
        """The small-sample form of `full_aic`."""
        return self._lack + over(self.n * (self.n + self.p), self.error_df - 2)

    @property
    def textbook_aicc(self) -> Number:
        """The small-sample form of `aic`."""
        return self.aicc - self.n - 2

    @property
    def _lack(self) -> Number:
        return self.n * _log(self.ase)


def _log(value: Number) -> Number:
    return np.log(np.where(np.greater(value, 0), value, np.nan))
