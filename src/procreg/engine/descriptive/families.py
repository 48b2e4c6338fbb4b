"""Normal, lognormal, exponential, gamma and Weibull distributions, fitted to one sample."""

import math
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import special

from procreg.engine.arrays import EngineError, Floats, Number
from procreg.engine.descriptive import one_sample
from procreg.engine.descriptive.one_sample import SampleTest
from procreg.record import record

_SHAPES = (1e-3, 1e8)  # the range in which a shape is looked for
# The commonest family by far does not wait for scipy.stats to load.
_NORMAL = SimpleNamespace(
    pdf=lambda z: np.exp(-z * z / 2) / math.sqrt(2 * math.pi),
    cdf=special.ndtr,
    ppf=special.ndtri,
    logcdf=special.log_ndtr,
    logsf=lambda z: special.log_ndtr(-z),
    mean=lambda: 0.0,
    std=lambda: 1.0,
)


@record
class Curve:
    """The distribution of `location + scale * z`, where z follows `standard`.

    `estimated` says how many of its parameters, not counting a threshold, came from the sample:
    "none", "some" or "all".
    """

    family: str
    location: float
    scale: float
    shape: float = math.nan
    estimated: str = "all"

    @cached_property
    def standard(self) -> Any:
        if self.family == "normal":
            return _NORMAL
        from scipy import stats

        shaped = {"lognormal": stats.lognorm, "gamma": stats.gamma, "weibull": stats.weibull_min}
        return shaped[self.family](self.shape) if self.family in shaped else stats.expon()

    @property
    def mean(self) -> float:
        return self.location + self.scale * self.standard.mean()

    @property
    def std(self) -> float:
        return self.scale * self.standard.std()

    def density(self, values: Floats) -> Floats:
        return self.standard.pdf(self._scores(values)) / self.scale

    def cumulative(self, values: Floats) -> Floats:
        return self.standard.cdf(self._scores(values))

    def quantile(self, shares: Number) -> Number:
        return self.location + self.scale * self.standard.ppf(shares)

    @property
    def has_p_values(self) -> bool:
        return self._table is not None

    def tests(self, ordered: Floats) -> list[SampleTest]:
        """Kolmogorov-Smirnov, Cramer-von Mises and Anderson-Darling."""
        scores = self._scores(ordered)
        with np.errstate(divide="ignore"):
            tails = self.standard.logcdf(scores), self.standard.logsf(scores)
        return one_sample.distance_tests(*tails, self._table)

    @property
    def _table(self) -> str | None:
        if self.estimated == "all" and self.family in one_sample.PERCENTAGE_POINTS:
            return self.family
        return "given" if self.estimated == "none" else None

    def _scores(self, values: Floats) -> Floats:
        return (values - self.location) / self.scale


def fit(
    family: str,
    ordered: Floats,
    location: float | None = None,
    scale: float | None = None,
    shape: float | None = None,
) -> Curve:
    """Estimates what is not given, but for a threshold, which is then 0.

    A normal or lognormal spread is the sample's standard deviation; the rest is maximum likelihood.
    """
    free = {"normal": [location, scale], "exponential": [scale]}.get(family, [scale, shape])
    estimated = "none" if None not in free else "all" if set(free) == {None} else "some"
    if family == "normal":
        centre = float(ordered.mean()) if location is None else location
        return Curve(family, centre, scale or _spread(ordered), math.nan, estimated)
    excess = ordered - (location := location or 0.0)
    if excess[0] < 0 or excess[-1 if family == "exponential" else 0] == 0:
        raise EngineError(f"its values must lie above the threshold, which is {location:g}")
    if family == "exponential":
        scale, shape = scale or float(excess.mean()), math.nan
    elif family == "lognormal":
        scale, shape = scale or math.exp(np.log(excess).mean()), shape or _spread(np.log(excess))
    else:
        shape = shape or _likeliest_shape(family, excess, scale)
        scale = scale or _likeliest_scale(family, excess, shape)
    return Curve(family, location, scale, shape, estimated)


def _spread(ordered: Floats) -> float:
    if ordered[0] == ordered[-1]:
        raise EngineError("it does not vary")
    return float(ordered.std(ddof=1))


def _likeliest_scale(family: str, ordered: Floats, shape: float) -> float:
    if family == "gamma":
        return float(ordered.mean() / shape)
    return float(ordered[-1] * np.mean((ordered / ordered[-1]) ** shape) ** (1 / shape))


def _likeliest_shape(family: str, ordered: Floats, scale: float | None) -> float:
    from scipy.optimize import brentq

    def slope(log_shape: float) -> float:
        shape = math.exp(log_shape)
        logs = np.log(ordered / (scale or _likeliest_scale(family, ordered, shape)))
        if family == "gamma":
            return float(logs.mean() - special.digamma(shape))
        return float(1 / shape - np.mean(logs * np.expm1(np.minimum(shape * logs, 500))))

    low, high = np.log(_SHAPES)
    if not slope(low) > 0 > slope(high):
        raise EngineError("its values give no estimate of the shape")
    return math.exp(brentq(slope, low, high))
