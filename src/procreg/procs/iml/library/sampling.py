"""Random numbers, drawn row by row from the streams of the DATA step's RAND."""

import math

import numpy as np

from procreg.data.functions.base import INVALID
from procreg.data.functions.streams import Streams
from procreg.data.functions.table import get_function
from procreg.data.functions.variates import many_variates
from procreg.procs.iml import values
from procreg.procs.iml.library.decompositions import cholesky
from procreg.procs.iml.library.routines import RoutineFamily
from procreg.procs.iml.runtime import ImlRuntime
from procreg.procs.iml.values import Array, complete, whole_number

FAMILY = RoutineFamily()
function, subroutine = FAMILY.function, FAMILY.subroutine
_MANY = 500  # variates, from which arrays are quicker
_NORMAL = np.array([["NORMAL"]])


@subroutine("RANDSEED STREAMINIT")
def _seed(runtime: ImlRuntime, seed: Array, reinit: Array | None = None) -> None:
    """Only the first seed counts, unless `reinit` is set."""
    environment = runtime.environment
    if reinit is not None and values.is_true(reinit):
        lehmer = environment.streams.lehmer
        environment.streams = Streams(environment.note)
        environment.streams.lehmer = lehmer
    environment.streams.seed_twister(values.number(complete(seed)))


def _variates(
    runtime: ImlRuntime, shape: tuple[int, ...], distribution: Array, *parameters: Array
) -> Array:
    """A parameter has one value, or one for each element, column or row."""
    name, count = values.string(distribution), math.prod(shape)
    values.require_room(*shape)
    parameter_values = [complete(parameter) for parameter in parameters]
    if name.strip().upper().startswith("TAB"):
        parameter_values = [
            np.array([[p]]) for probabilities in parameter_values for p in probabilities.flat
        ]
    rand, environment = get_function("RAND"), runtime.environment
    draw = rand.bound(environment)
    try:
        if any(parameter.size > 1 for parameter in parameter_values):
            columns = [_for_each_element(parameter, shape) for parameter in parameter_values]
            draws = (draw(name, *row) for row in zip(*columns, strict=True))
            return np.fromiter(draws, float, count).reshape(shape)
        constants = [parameter.item() for parameter in parameter_values]
        quick = rand.shortcut and rand.shortcut(environment, name, *constants)
        source = quick or (lambda: draw(name, *constants))
        if count < _MANY:
            return np.fromiter(iter(source, None), float, count).reshape(shape)
        first = source()  # which checks the parameters
        rest = many_variates(environment.streams, name, constants, count - 1)
        if rest is None:
            rest = np.fromiter(iter(source, None), float, count - 1)
        return np.append(first, rest).reshape(shape)
    except INVALID:
        raise values.invalid_argument(
            f"'{name}' is no distribution with these parameters."
        ) from None


def _for_each_element(parameter: Array, shape: tuple[int, ...]) -> list[float]:
    for fitting in (shape, (1, shape[1]), (shape[0], 1)):
        if parameter.size == math.prod(fitting):
            return np.broadcast_to(parameter.reshape(fitting), shape).ravel().tolist()
    raise values.not_conforming(np.broadcast_to(0.0, shape), parameter)


@subroutine("RANDGEN", outputs=1, reads_outputs=True, takes_empty=True)
def _fill(
    runtime: ImlRuntime, result: Array, distribution: Array, *parameters: Array
) -> tuple[Array]:
    shape = result.shape if result.size else (1, 1)
    return (_variates(runtime, shape, distribution, *parameters),)


def _dimensions(size: Array) -> tuple[int, int]:
    if complete(size).size > 2:
        raise values.invalid_argument("A size has one or two elements.")
    first, second, *_ = (whole_number(count, 1) for count in [*size.ravel().tolist(), 1.0])
    return first, second


@function("RANDFUN")
def _random_matrix(
    runtime: ImlRuntime, size: Array, distribution: Array, *parameters: Array
) -> Array:
    return _variates(runtime, _dimensions(size), distribution, *parameters)


@function("RANDNORMAL")
def _multivariate_normal(runtime: ImlRuntime, count: Array, mean: Array, cov: Array) -> Array:
    root = cholesky(cov)
    if complete(mean).size != len(root):
        raise values.not_conforming(mean, cov)
    return _variates(runtime, (whole_number(count, 1), len(root)), _NORMAL) @ root + mean.ravel()


def _generator(runtime: ImlRuntime, what: str) -> np.random.Generator:
    runtime.environment.streams.unconfirmed(what)
    return runtime.environment.streams.generator


def _shares(weights: Array, count: int) -> Array:
    if complete(weights).size != count or weights.min() < 0 or not weights.any():
        raise values.invalid_argument("Each item needs a probability that is not negative.")
    return weights.ravel() / weights.sum()


@function("RANDMULTINOMIAL")
def _multinomial(runtime: ImlRuntime, count: Array, trials: Array, prob: Array) -> Array:
    values.require_room(rows := whole_number(count, 1), prob.size)
    shares = _shares(prob, prob.size)
    return _generator(runtime, "RANDMULTINOMIAL").multinomial(whole_number(trials), shares, rows)


@function("SAMPLE")
def _sample(
    runtime: ImlRuntime,
    items: Array,
    size: Array | None = None,
    method: Array | None = None,
    prob: Array | None = None,
) -> Array:
    """One sample in each row. `size` is that of a sample, then their number."""
    length, samples = (items.size, 1) if size is None else _dimensions(size)
    values.require_room(samples, length, 8 + items.itemsize)
    kind = values.choice(method, "replace", "noreplace", "wor")
    shares = None if prob is None else _shares(prob, items.size)
    generator = _generator(runtime, "SAMPLE")
    if kind == "replace":
        return generator.choice(items.ravel(), (samples, length), p=shares)
    if (samples * length if kind == "noreplace" else length) > np.count_nonzero(
        np.ones(items.size) if shares is None else shares
    ):
        raise values.invalid_argument("The sample is larger than the population.")
    if kind == "noreplace":  # nothing returns between one sample and the next
        return generator.choice(items.ravel(), (samples, length), False, shares)
    return np.array(
        [generator.choice(items.ravel(), length, False, shares) for _ in range(samples)]
    )


@function("RANPERM")
def _permutations(runtime: ImlRuntime, items: Array, count: Array | None = None) -> Array:
    rows = 1 if count is None else whole_number(count, 1)
    size = items.size if items.size > 1 else whole_number(items, 1)
    values.require_room(rows, size, 2 * items.itemsize)
    elements = items.ravel() if items.size > 1 else np.arange(1.0, size + 1)
    return _generator(runtime, "RANPERM").permuted(np.tile(elements, (rows, 1)), axis=1)
