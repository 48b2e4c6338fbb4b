"""Link functions, which take a mean to the scale of the linear predictor `eta`."""

from typing import ClassVar

import numpy as np
from scipy import special

from procreg.engine.arrays import Floats
from procreg.record import record

LARGEST_EXPONENT = 700.0  # its exponential is still finite


@record
class Link:
    """Call it on means. This one is the identity."""

    name: ClassVar[str] = "identity"
    is_unitless: ClassVar[bool] = False  # whether eta is the same in any unit of the response

    def __call__(self, mean: Floats) -> Floats:
        return mean

    def inverse(self, eta: Floats) -> Floats:
        return eta

    def complement(self, eta: Floats) -> Floats:
        """1 less the mean, with all its digits where the mean is near 1."""
        return 1 - self.inverse(eta)

    def derivative(self, eta: Floats) -> Floats:
        """Of the mean, by eta."""
        return np.ones_like(eta)

    def second_derivative(self, eta: Floats) -> Floats:
        return np.zeros_like(eta)


class LogLink(Link):
    name = "log"
    is_unitless = True

    def __call__(self, mean: Floats) -> Floats:
        return np.log(mean)

    def inverse(self, eta: Floats) -> Floats:
        return np.exp(np.minimum(eta, LARGEST_EXPONENT))

    derivative = second_derivative = inverse


class LogitLink(Link):
    name = "logit"
    is_unitless = True

    def __call__(self, mean: Floats) -> Floats:
        return special.logit(mean)

    def inverse(self, eta: Floats) -> Floats:
        return special.expit(eta)

    def complement(self, eta: Floats) -> Floats:
        return special.expit(-eta)

    def derivative(self, eta: Floats) -> Floats:
        return self.inverse(eta) * self.complement(eta)

    def second_derivative(self, eta: Floats) -> Floats:
        return -self.derivative(eta) * np.tanh(eta / 2)


class ProbitLink(Link):
    name = "probit"
    is_unitless = True

    def __call__(self, mean: Floats) -> Floats:
        return special.ndtri(mean)

    def inverse(self, eta: Floats) -> Floats:
        return special.ndtr(eta)

    def complement(self, eta: Floats) -> Floats:
        return special.ndtr(-eta)

    def derivative(self, eta: Floats) -> Floats:
        return np.exp(-eta * eta / 2) / np.sqrt(2 * np.pi)

    def second_derivative(self, eta: Floats) -> Floats:
        return -eta * self.derivative(eta)


class ComplementaryLogLogLink(Link):
    name = "cloglog"
    is_unitless = True

    def __call__(self, mean: Floats) -> Floats:
        return np.log(-np.log1p(-mean))

    def inverse(self, eta: Floats) -> Floats:
        return -np.expm1(-LOG.inverse(eta))

    def complement(self, eta: Floats) -> Floats:
        return np.exp(-LOG.inverse(eta))

    def derivative(self, eta: Floats) -> Floats:
        return LOG.inverse(eta) * self.complement(eta)

    def second_derivative(self, eta: Floats) -> Floats:
        return self.derivative(eta) * (1 - LOG.inverse(eta))


@record
class PowerLink(Link):
    """The mean is NaN where eta has no such root."""

    name = "power"
    power: float

    def __call__(self, mean: Floats) -> Floats:
        return mean**self.power

    @np.errstate(all="ignore")
    def inverse(self, eta: Floats) -> Floats:
        return np.power(eta, 1 / self.power)

    @np.errstate(all="ignore")
    def derivative(self, eta: Floats) -> Floats:
        return np.power(eta, 1 / self.power - 1) / self.power

    @np.errstate(all="ignore")
    def second_derivative(self, eta: Floats) -> Floats:
        return np.power(eta, 1 / self.power - 2) * (1 - self.power) / self.power**2


IDENTITY, LOG, LOGIT = Link(), LogLink(), LogitLink()
_LINKS = {
    link.name: link for link in (IDENTITY, LOG, LOGIT, ProbitLink(), ComplementaryLogLogLink())
}


def link_named(name: str, power: float = 1.0) -> Link:
    """One of identity, log, logit, probit, cloglog and power. The power 0 is the logarithm."""
    if name != "power":
        return _LINKS[name]
    return {0.0: LOG, 1.0: IDENTITY}.get(power) or PowerLink(power)
