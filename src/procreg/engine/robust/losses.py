"""Loss functions rho of a standardized residual, with their weights psi(u)/u and slopes psi'."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from procreg.engine.arrays import Floats
from procreg.record import record

_NODES = (np.arange(10_000) + 0.5) / 1000
_NORMAL_SHARES = 2e-3 * np.exp(-(_NODES**2) / 2) / np.sqrt(2 * np.pi)


def normal_mean(even_function: Callable[[Floats], Floats]) -> float:
    """The expectation under the standard normal, by the midpoint rule."""
    return float(even_function(_NODES) @ _NORMAL_SHARES)


@record
class Loss(ABC):
    """Each default `c` gives 95% efficiency at the normal, but for Hampel's and the median."""

    c: float

    @abstractmethod
    def rho(self, u: Floats) -> Floats: ...

    @abstractmethod
    def weight(self, u: Floats) -> Floats: ...

    @abstractmethod
    def slope(self, u: Floats) -> Floats: ...

    def psi(self, u: Floats) -> Floats:
        return u * self.weight(u)

    def normal_slope(self) -> float:
        """E psi', as E u psi(u), which also holds where psi jumps."""
        return normal_mean(lambda u: u * self.psi(u))

    def test_factor(self) -> float:
        """Twice a rise in the sum of rho is this times a chi-square."""
        return normal_mean(lambda u: self.psi(u) ** 2) / self.normal_slope()

    def efficiency(self) -> float:
        return self.normal_slope() / self.test_factor()


@record
class Bisquare(Loss):
    c: float = 4.685

    def _room(self, u: Floats) -> Floats:
        return np.maximum(1 - np.square(u / self.c), 0.0)

    def bounded(self, u: Floats) -> Floats:
        """Tukey's chi: rho on a scale from 0 to 1."""
        room = self._room(u)
        return 1 - room * room * room

    def rho(self, u: Floats) -> Floats:
        return self.c**2 / 6 * self.bounded(u)

    def weight(self, u: Floats) -> Floats:
        return np.square(self._room(u))

    def slope(self, u: Floats) -> Floats:
        room = self._room(u)
        return room * (5 * room - 4)

    @classmethod
    def with_efficiency(cls, efficiency: float) -> "Bisquare":
        from scipy.optimize import brentq

        def shortfall(c: float) -> float:
            return cls(c).efficiency() - efficiency

        low, high = 0.05, 1e3
        return cls(brentq(shortfall, low, high) if shortfall(low) < 0 < shortfall(high) else high)


@record
class Andrews(Loss):
    c: float = 1.339

    def rho(self, u: Floats) -> Floats:
        return self.c**2 * (1 - np.cos(np.minimum(abs(u / self.c), np.pi)))

    def weight(self, u: Floats) -> Floats:
        return np.where(abs(u) <= np.pi * self.c, np.sinc(u / (np.pi * self.c)), 0.0)

    def slope(self, u: Floats) -> Floats:
        return np.where(abs(u) <= np.pi * self.c, np.cos(u / self.c), 0.0)


@record
class Cauchy(Loss):
    c: float = 2.385

    def rho(self, u: Floats) -> Floats:
        return self.c**2 / 2 * np.log1p(np.square(u / self.c))

    def weight(self, u: Floats) -> Floats:
        return 1 / (1 + np.square(u / self.c))

    def slope(self, u: Floats) -> Floats:
        weight = self.weight(u)
        return weight * (2 * weight - 1)


@record
class Fair(Loss):
    c: float = 1.4

    def rho(self, u: Floats) -> Floats:
        return self.c**2 * (abs(u / self.c) - np.log1p(abs(u / self.c)))

    def weight(self, u: Floats) -> Floats:
        return 1 / (1 + abs(u / self.c))

    def slope(self, u: Floats) -> Floats:
        return self.weight(u) ** 2


@record
class Hampel(Loss):
    """Psi rises until `a`, stays level until `b`, and falls to 0 at `c`."""

    c: float = 8.0
    a: float = 2.0
    b: float = 4.0

    def rho(self, u: Floats) -> Floats:
        fallen = np.clip(abs(u), self.b, self.c) - self.b
        tail = self.a * fallen * (1 - fallen / (2 * (self.c - self.b)))
        return Huber(self.a).rho(np.minimum(abs(u), self.b)) + tail

    def weight(self, u: Floats) -> Floats:
        return Huber(self.a).weight(u) * np.clip((self.c - abs(u)) / (self.c - self.b), 0, 1)

    def slope(self, u: Floats) -> Floats:
        ends = [abs(u) <= end for end in (self.a, self.b, self.c)]
        return np.select(ends, [1.0, 0.0, -self.a / (self.c - self.b)], 0.0)


@record
class Huber(Loss):
    c: float = 1.345

    def rho(self, u: Floats) -> Floats:
        inner = np.minimum(abs(u), self.c)
        return inner * (abs(u) - inner / 2)

    def weight(self, u: Floats) -> Floats:
        return self.c / np.maximum(abs(u), self.c)

    def slope(self, u: Floats) -> Floats:
        return np.where(abs(u) <= self.c, 1.0, 0.0)


@record
class LogCosh(Loss):
    """SAS calls it logistic."""

    c: float = 1.205

    def rho(self, u: Floats) -> Floats:
        return self.c**2 * (np.logaddexp(u / self.c, -u / self.c) - np.log(2))

    def weight(self, u: Floats) -> Floats:
        size = np.maximum(abs(u / self.c), 1e-100)
        return np.tanh(size) / size

    def slope(self, u: Floats) -> Floats:
        return 1 - np.tanh(u / self.c) ** 2


@record
class AbsoluteValue(Loss):
    """SAS calls it median. Within `c` of 0 it is a parabola, so that no weight is infinite."""

    c: float = 0.01

    def rho(self, u: Floats) -> Floats:
        return Huber(self.c).rho(u) / self.c

    def weight(self, u: Floats) -> Floats:
        return Huber(self.c).weight(u) / self.c

    def slope(self, u: Floats) -> Floats:
        """Its mean at the normal: the few residuals within `c` tell nothing of the density."""
        return np.full(np.shape(u), self.normal_slope())


@record
class Talworth(Loss):
    c: float = 2.795

    def rho(self, u: Floats) -> Floats:
        return np.minimum(abs(u), self.c) ** 2 / 2

    def weight(self, u: Floats) -> Floats:
        return np.where(abs(u) < self.c, 1.0, 0.0)

    def slope(self, u: Floats) -> Floats:
        return self.weight(u)


@record
class Welsch(Loss):
    c: float = 2.985

    def rho(self, u: Floats) -> Floats:
        return self.c**2 / 2 * (1 - self.weight(u))

    def weight(self, u: Floats) -> Floats:
        return np.exp(-np.square(u / self.c))

    def slope(self, u: Floats) -> Floats:
        return self.weight(u) * (1 - 2 * np.square(u / self.c))
