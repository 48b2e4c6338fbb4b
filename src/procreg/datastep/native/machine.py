"""Compiles a kernel, and holds what its code calls by name. Importing this imports numba."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload, overload_method, register_jitable

from procreg.data.functions import base
from procreg.data.functions.streams import MODULUS, TWISTER_RANGE, advance, normal_pair
from procreg.data.missing import MISSING, bits_of
from procreg.datastep import python_code as py
from procreg.datastep.native.functions import reached_from
from procreg.datastep.native.kernel import PARAMETERS, StepKernel
from procreg.datastep.native.memory import (
    HAS_SPARE_NORMAL,
    LEHMER_SEED,
    NEXT_WORD,
    SPARE_NORMAL,
    TWISTER,
)

# Dividing by zero raises nothing, and no time goes into an entry point for C.
_OPTIONS: Any = {"error_model": "numpy", "no_cfunc_wrapper": True}
_INLINED = _OPTIONS | {"forceinline": True}


def compile_kernel(kernel: StepKernel) -> Callable[[int, int], None] | None:
    """None if numba cannot do it, as some releases cannot for a call with very many arguments."""
    for function in reached_from([*kernel.names.values(), advance, normal_pair]):
        _register(function)
    function = py.function_from(kernel.body, kernel.names | _HELPERS, PARAMETERS)
    try:
        return numba.njit("void(intp, intp)", **_OPTIONS)(function)
    except Exception:  # its passes also fail with plain errors, as on a loop without an exit
        return None


@cache
def _register(function: Callable[..., Any]) -> None:
    """Let compiled code call a function of ours."""
    if function not in (base.where, bits_of):  # these have forms below
        register_jitable(**_INLINED)(function)


def _pointer_maker(element: types.Type) -> Any:
    def pointer_from(typing_context: Any, address: types.Type) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

        return types.CPointer(element)(types.int64), generate

    return intrinsic(pointer_from)


def _call_python(typing_context: Any, address: Any, numbers: Any) -> Any:
    """Calls the Python object at an address with floats, and passes on whatever it raises."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        python = context.get_python_api(builder)
        floats = [python.float_from_double(x) for x in cgutils.unpack_tuple(builder, arguments[1])]
        result = python.call_function_objargs(builder.inttoptr(arguments[0], python.pyobj), floats)
        for argument in floats:
            python.decref(argument)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, result)):
            context.call_conv.return_exc(builder)
        number = python.float_as_double(result)
        python.decref(result)
        return number

    return types.float64(types.int64, types.Tuple([types.float64] * len(numbers))), generate


def _call_generator(typing_context: Any, function: Any, state: Any) -> Any:
    """Calls `next_uint32` of a numpy bit generator, given the two addresses."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = ir.FunctionType(ir.IntType(32), [cgutils.voidptr_t]).as_pointer()
        state_pointer = builder.inttoptr(arguments[1], cgutils.voidptr_t)
        return builder.call(builder.inttoptr(arguments[0], pointer), [state_pointer])

    return types.uint32(types.int64, types.int64), generate


call_python: Any = intrinsic(_call_python)
_next_word: Any = intrinsic(_call_generator)


@overload(base.where, jit_options=_OPTIONS)
def _where(condition: Any, chosen: Any, otherwise: Any = MISSING) -> Any:
    def choose(condition: Any, chosen: Any, otherwise: Any = MISSING) -> Any:
        return chosen if condition else otherwise

    return choose


@overload(bits_of)
def _bits_of(value):  # type: ignore[no-untyped-def]
    return lambda value: np.float64(value).view(np.int64)


@overload(math.fmod, jit_options=_OPTIONS)
def _fmod(x, y):  # type: ignore[no-untyped-def]
    return lambda x, y: np.fmod(x, y)


@register_jitable(**_INLINED)
def checked(result: float, operands: tuple[float, ...], words: Any, callback: int) -> float:
    """An operation's result. The word after `callback` counts those that were missing."""
    if result - result == 0:
        return result
    for operand in operands:
        if operand != operand:
            words[callback + 1] += 1
            return MISSING
    return call_python(words[callback], operands)


@register_jitable(**_OPTIONS)
def guarded(variate: Callable[..., float], arguments: tuple[Any, ...]) -> float:
    """Infinity stands for an invalid parameter."""
    try:
        return variate(*arguments)
    except Exception:  # numba catches no narrower class
        return math.inf


@register_jitable(**_INLINED)
def offset_in(words: Any, bounds: int, offset: int, subscript: float) -> int:
    """Adds one dimension to an offset in an array. It is negative once out of range."""
    low, stop = words[bounds], words[bounds + 1]
    if offset >= 0 and low <= subscript < stop:
        return offset * (stop - low) + math.floor(subscript) - low
    return -1


@register_jitable(**_INLINED)
def shift(floats: Any, words: Any, ring: int, new: float) -> float:
    """Exchanges a queue's oldest value. Three words hold its place, its start and its end."""
    place = words[ring]
    old, floats[place] = floats[place], new
    words[ring] = place + 1 if place + 1 < words[ring + 2] else words[ring + 1]
    return old


class KernelStreams(NamedTuple):
    """To a compiled variate it is what `Streams` is to one in Python, with the methods below."""

    floats: Any
    words: Any


def _method(function: Callable[[KernelStreams], float]) -> None:
    def select(self: Any) -> Any:
        return function if self.instance_class is KernelStreams else None

    overload_method(types.NamedTuple, function.__name__, jit_options=_INLINED)(select)  # type: ignore[call-arg]


@_method
def lehmer(self: Any) -> Any:
    self.words[LEHMER_SEED] = seed = advance(self.words[LEHMER_SEED])
    return seed / MODULUS


@_method
def uniform(self: Any) -> Any:
    word = np.uint32(0)
    while not word:
        word = _next_word(self.words[NEXT_WORD], self.words[TWISTER])
    return word / TWISTER_RANGE


@_method
def normal(self: Any) -> Any:
    self.words[HAS_SPARE_NORMAL] ^= 1
    if not self.words[HAS_SPARE_NORMAL]:
        return self.floats[SPARE_NORMAL]
    first, self.floats[SPARE_NORMAL] = normal_pair(self.uniform)
    return first


_HELPERS = {
    "floats_from": _pointer_maker(types.float64),
    "words_from": _pointer_maker(types.int64),
    "int64": types.int64,
    "call_python": call_python,
    "checked": checked,
    "guarded": guarded,
    "offset_in": offset_in,
    "shift": shift,
    "KernelStreams": KernelStreams,
}
