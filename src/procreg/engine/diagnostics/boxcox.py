"""The likelihood of Box and Cox's power transformations of a response."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from procreg.engine.arrays import Floats
from procreg.engine.least_squares.blocks import Block
from procreg.engine.least_squares.sample import Sample
from procreg.record import record

_TOGETHER = 32  # powers that share a pass


@record
class Profile:
    """Arrays run over the powers. `rmse` is in the response's own units, so that powers compare."""

    powers: Floats
    rsquare: Floats
    rmse: Floats
    log_likelihood: Floats
    t_values: Floats  # powers by regressors
    geometric_mean: float

    @property
    def best(self) -> int:
        return int(np.nanargmax(self.log_likelihood))

    def limit(self, alpha: float) -> float:
        """The least log likelihood within the confidence interval."""
        return float(self.log_likelihood[self.best] - special.chdtri(1, alpha) / 2)


@np.errstate(over="ignore")
def _transformed(logs: Floats, power: float) -> Floats:
    return np.expm1(power * logs) / power if power else logs


def profile(regressors: Sequence[Floats], response: Block, powers: Floats) -> Profile:
    """`response` has one column, of positive values, and only usable rows.

    As in SAS, the likelihood takes the MSE on the error DF.
    """
    logs, size = np.log(response.column(0)), len(regressors)
    mean = np.average(logs, weights=response.counts())
    logs, centre = logs - mean, float(np.exp(mean))
    rows = []
    for start in range(0, len(powers), _TOGETHER):
        scaled = [_transformed(logs, power) for power in powers[start : start + _TOGETHER]]
        sample = Sample.of(Block([*regressors, *scaled], response.weight, response.freq))
        for index in range(len(scaled)):
            fit = sample.fit(range(size), size + index, polish=False)
            rows.append((fit.rsquare, fit.rmse * centre, *fit.t_value[1:]))
    table = np.array(rows)
    with np.errstate(divide="ignore"):
        likelihood = -fit.n * np.log(table[:, 1])
    return Profile(powers, table[:, 0], table[:, 1], likelihood, table[:, 2:], centre)
