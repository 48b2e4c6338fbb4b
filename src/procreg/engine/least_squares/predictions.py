"""Predictions, with their standard errors and limits."""

from functools import cached_property

import numpy as np

from procreg.engine.arrays import Floats, Number, over
from procreg.engine.probability import t_critical
from procreg.record import record


@record
class Predictions:
    """Values of a linear predictor. The statistics have the names of SAS's OUTPUT keywords.

    An infinite `df` gives normal limits. `mse` and `df` may have a value for each row.
    """

    predicted: Floats
    variance: Floats  # of the predicted mean
    mse: Number  # the variance of an observation of weight 1 about its mean
    weight: Number
    df: Number
    alpha: float

    @cached_property
    def stdp(self) -> Floats:
        return np.sqrt(self.variance)

    @cached_property
    def stdi(self) -> Floats:
        return np.sqrt(self.variance + over(self.mse, self.weight))

    @cached_property
    def _critical(self) -> Number:
        df, member = np.unique(self.df, return_inverse=True)
        return t_critical(self.alpha, df)[member]

    @property
    def lclm(self) -> Floats:
        return self.predicted - self._critical * self.stdp

    @property
    def uclm(self) -> Floats:
        return self.predicted + self._critical * self.stdp

    @property
    def lcl(self) -> Floats:
        return self.predicted - self._critical * self.stdi

    @property
    def ucl(self) -> Floats:
        return self.predicted + self._critical * self.stdi


PREDICTION_ERRORS = ("stdp", "stdi", "lclm", "uclm", "lcl", "ucl")
