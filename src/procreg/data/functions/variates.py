"""Random variates: RANUNI and its kin, each written once for the function and the CALL; RAND."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from math import cos, log, sqrt, tau
from typing import Any

import numpy as np

from procreg.data.functions.base import Environment, Function, Routine, by_name
from procreg.data.functions.streams import (
    MODULUS,
    Source,
    Streams,
    advance,
    point_in_disc,
    starting_seed,
)
from procreg.errors import unsupported

_LACKING_RAND = ("EXTR", "GOMP", "GUMB", "IGAU", "WALD", "SHGO", "CONM", "GENP")
_EXACT = 2.0**53  # up to here a float holds every integer


def _require(valid: bool) -> None:
    if not valid:
        raise ValueError("a parameter is out of range")


def _quantile(name: str, probability: float, *parameters: float) -> float:
    from procreg.data.functions.probability import FUNCTIONS

    return FUNCTIONS["QUANTILE"].scalar(name, probability, *parameters)


def _count_up(u: float, mass: float, ratio: Callable[[int], float]) -> float:
    count, total = 0, mass
    while total < u and mass > 0:
        mass *= ratio(count)
        count, total = count + 1, total + mass
    return float(count)


def _nearly_normal(uniform: Source, mean: float, variance: float) -> float:
    """SAS's approximation for large counts."""
    return max(0.0, (mean + sqrt(variance) * _box_muller(uniform) + 0.5) // 1)


def _cauchy(uniform: Source) -> float:
    first, second = point_in_disc(uniform)
    return first / second


def _binomial(uniform: Source, n: float, p: float) -> float:
    _require(n >= 1 and n == int(n) and 0 < p < 1)
    if n > 50 and n * min(p, 1 - p) > 5:
        return min(n, _nearly_normal(uniform, n * p, n * p * (1 - p)))
    if p > 0.5:
        return n - _binomial(uniform, n, 1 - p)
    return min(n, _count_up(uniform(), (1 - p) ** n, lambda k: (n - k) / (k + 1) * p / (1 - p)))


def _poisson(uniform: Source, mean: float) -> float:
    _require(mean >= 0)
    if mean >= 85:
        return _nearly_normal(uniform, mean, mean)
    return _count_up(uniform(), math.exp(-mean), lambda k: mean / (k + 1))


def _tabled(uniform: Source, *probabilities: float) -> float:
    for p in probabilities:
        _require(0 <= p <= 1)
    u, total, place = uniform(), 0.0, 1.0
    for p in probabilities:
        total += p
        if total < u:
            place += 1.0
    return place


def _triangular(uniform: Source, peak: float) -> float:
    _require(0 <= peak <= 1)
    u = uniform()
    return sqrt(u * peak) if u <= peak else 1 - sqrt((1 - u) * (1 - peak))


def _box_muller(uniform: Source) -> float:
    return sqrt(-2 * log(uniform())) * cos(tau * uniform())


# The parameters after the seed, and the variate as a function of uniforms.
SEEDED_VARIATES: dict[str, tuple[str, Callable[..., float]]] = {
    "RANUNI": ("", lambda uniform: uniform()),
    "RANNOR": ("", _box_muller),
    "RANEXP": ("", lambda uniform: -log(uniform())),
    "RANCAU": ("", _cauchy),
    "RANGAM": ("n", lambda uniform, shape: _quantile("GAMMA", uniform(), shape)),
    "RANBIN": ("nn", _binomial),
    "RANPOI": ("n", _poisson),
    "RANTBL": ("n*", _tabled),
    "RANTRI": ("n", _triangular),
}
SEEDED_NAMES = {name: name for name in SEEDED_VARIATES} | {"UNIFORM": "RANUNI", "NORMAL": "RANNOR"}
CONFIRMED = ("RANUNI", "RANNOR", "RANEXP", "RANTBL")


def _random(
    name: str, signature: str, scalar: Callable[..., object], shortcut: Any = None
) -> Function:
    return Function(
        name, signature, scalar, stateful=True, needs_environment=True, shortcut=shortcut
    )


def _deferred(start: Callable[[], Source]) -> Source:
    """The source that `start` gives at the first draw, by when the step has set its seed."""
    return chain.from_iterable(iter(start(), None) for _ in range(1)).__next__


def _seeded_function(name: str, kind: str) -> Function:
    parameters, variate = SEEDED_VARIATES[kind]

    def draw(environment: Environment, seed: float, *values: float) -> float:
        streams = environment.streams
        if kind not in CONFIRMED:
            streams.unconfirmed(name)
        return variate(streams.lehmer or streams.start_lehmer(seed), *values)

    def shortcut(environment: Environment, seed: float) -> Source | None:
        def start() -> Source:
            uniform = environment.streams.lehmer or environment.streams.start_lehmer(seed)
            return uniform if kind == "RANUNI" else partial(variate, uniform)

        return _deferred(start) if seed < MODULUS else None

    is_plain = kind in CONFIRMED and not parameters
    return _random(name, "n" + parameters, draw, shortcut if is_plain else None)


def _seeded_routine(name: str) -> Routine:
    parameters, variate = SEEDED_VARIATES[name]

    def draw(environment: Environment, seed: float, *values: float) -> Sequence[float]:
        state = starting_seed(seed)

        def uniform() -> float:
            nonlocal state
            state = advance(state)
            return state / MODULUS

        if name not in CONFIRMED:
            environment.streams.unconfirmed(name)
        result = variate(uniform, *values[:-1])
        return float(state), result

    return Routine(_random(name, "nn" + parameters, draw), (0, -1))


def _uniform(streams: Streams, low: float | None = None, high: float = 0.0) -> float:
    if low is None:
        return streams.uniform()
    return min(low, high) + abs(high - low) * streams.uniform()


def _normal(streams: Streams, mean: float = 0.0, spread: float = 1.0) -> float:
    if not spread >= 0:
        raise ValueError("a negative standard deviation")
    return mean + spread * streams.normal()


def _bernoulli(streams: Streams, p: float) -> float:
    _require(0 <= p <= 1)
    return 1.0 if streams.uniform() < p else 0.0


def _integer(streams: Streams, low: float, high: float = 1.0) -> float:
    _require(abs(low) <= _EXACT and abs(high) <= _EXACT)
    first, last = int(low), int(high)
    return float(min(first, last) + int((abs(last - first) + 1) * streams.uniform()))


def _weibull(streams: Streams, shape: float, scale: float = 1.0) -> float:
    _require(shape > 0 and scale > 0)
    return scale * (-log(streams.uniform())) ** (1 / shape)


def _by_inversion(name: str, streams: Streams, *parameters: float) -> float:
    return _quantile(name, streams.uniform(), *parameters)


def _hypergeometric(streams: Streams, total: float, marked: float, drawn: float) -> float:
    return streams.generator.hypergeometric(int(marked), int(total - marked), int(drawn))


# These draw from a stream of their own.
BY_NUMPY: dict[str, Callable[..., float]] = {
    "BETA": lambda s, a, b: s.generator.beta(a, b),
    "BINOMIAL": lambda s, p, n: s.generator.binomial(int(n), p),
    "CHISQUARE": lambda s, df: s.generator.chisquare(df),
    "ERLANG": lambda s, shape, scale=1.0: s.generator.gamma(shape, scale),
    "F": lambda s, numerator, denominator: s.generator.f(numerator, denominator),
    "GAMMA": lambda s, shape, scale=1.0: s.generator.gamma(shape, scale),
    "GEOMETRIC": lambda s, p: s.generator.geometric(p),
    "HYPERGEOMETRIC": _hypergeometric,
    "NEGBINOMIAL": lambda s, p, k: s.generator.negative_binomial(k, p),
    "POISSON": lambda s, mean: s.generator.poisson(mean),
    "T": lambda s, df: s.generator.standard_t(df),
}
RAND_VARIATES: dict[str, Callable[..., float]] = {
    "UNIFORM": _uniform,
    "NORMAL": _normal,
    "GAUSSIAN": _normal,
    "BERNOULLI": _bernoulli,
    "INTEGER": _integer,
    "WEIBULL": _weibull,
    "EXPONENTIAL": lambda s, scale=1.0: _weibull(s, 1.0, scale),
    "LOGNORMAL": lambda s, *parameters: math.exp(_normal(s, *parameters)),
    "TABLE": lambda s, *probabilities: _tabled(s.uniform, *probabilities),
    "TRIANGLE": lambda s, peak: _triangular(s.uniform, peak),
    "CAUCHY": lambda s: _cauchy(s.uniform),
    **BY_NUMPY,
    **{name: partial(_by_inversion, name) for name in ("LOGISTIC", "LAPLACE", "PARETO")},
}


def distribution_name(spelling: str) -> str | None:
    """The key of RAND_VARIATES that RAND's first argument stands for."""
    start = spelling.strip().upper()[:4]
    return next((name for name in RAND_VARIATES if name[:4] == start), None)


def rand_form(streams: Streams, spelling: str) -> Callable[..., float]:
    name = distribution_name(spelling)
    if name is None:
        if spelling.strip().upper()[:4] in _LACKING_RAND:
            raise unsupported(f"RAND('{spelling.strip()}')")
        raise ValueError("no such distribution")
    if name not in ("UNIFORM", "NORMAL", "GAUSSIAN", "CAUCHY"):
        streams.unconfirmed(f"RAND('{name}')")
    streams.rand_forms[spelling] = RAND_VARIATES[name]
    return RAND_VARIATES[name]


def _rand(environment: Environment, name: str, *parameters: float) -> float:
    streams = environment.streams
    form = streams.rand_forms.get(name) or rand_form(streams, name)
    try:
        return float(form(streams, *parameters))
    except TypeError:
        raise ValueError("the wrong number of parameters") from None


def _rand_shortcut(environment: Environment, name: str, *parameters: float) -> Source | None:
    streams, start = environment.streams, name.strip().upper()[:4]
    if start == "UNIF" and not parameters:
        return _deferred(lambda: streams.uniform)
    if start == "NORM" and parameters in ((), (0, 1)):
        return _deferred(lambda: streams.normal)
    if start == "NORM" and len(parameters) == 2 and all(map(math.isfinite, parameters)):
        return partial(_normal, streams, *parameters) if parameters[1] >= 0 else None
    return None


def many_variates(
    streams: Streams, spelling: str, parameters: Sequence[float], count: int
) -> np.ndarray | None:
    """RAND's next values, two or more, if arrays can give them. The parameters must be valid."""
    name = distribution_name(spelling)
    if name in ("NORMAL", "GAUSSIAN"):
        mean, spread = (*parameters, *(0.0, 1.0)[len(parameters) :])
        return mean + spread * streams.normals(count)
    if name == "UNIFORM" and not parameters:
        return streams.uniforms.take(count)
    if name == "BERNOULLI":
        return (streams.uniforms.take(count) < parameters[0]).astype(float)
    if name in BY_NUMPY and BY_NUMPY[name] is not _hypergeometric:
        first: Any = np.full(count, parameters[0])
        return np.asarray(BY_NUMPY[name](streams, first, *parameters[1:]), float)
    return None


def _streaminit(environment: Environment, *arguments: float | str) -> Sequence[float]:
    for argument in arguments:
        if not isinstance(argument, str):
            environment.streams.seed_twister(argument)
        elif argument.strip().upper() not in ("MTHYBRID", "MT1998"):
            raise unsupported(f"The generator '{argument.strip()}' of CALL STREAMINIT")
    return ()


FUNCTIONS = by_name(
    *(_seeded_function(name, kind) for name, kind in SEEDED_NAMES.items()),
    _random("RAND", "c|n*", _rand, _rand_shortcut),
)
ROUTINES = {name: _seeded_routine(name) for name in SEEDED_VARIATES} | {
    "STREAMINIT": Routine(_random("STREAMINIT", "a|a", _streaminit))
}
