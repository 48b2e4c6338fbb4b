"""Mathematical functions, and rounding with SAS's allowance for binary error.

Rounding is written once, in operations that serve both a float and an array. They are told apart by
`isinstance(x, float)`, which numba can also decide.
"""

import math
import struct
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from procreg.data.functions.base import Function, by_name, numeric, where
from procreg.data.missing import MISSING, missing_text, special

_FUZZ = 1e-12
_HALF_FUZZ = 1e-14  # relative
_VAST = 1e12
_CONSTANTS = {
    "E": math.e,
    "EULER": float(np.euler_gamma),
    "PI": math.pi,
    "GOLDEN": (1 + math.sqrt(5)) / 2,
    "EXACTINT": 2.0**53,
    "BIG": sys.float_info.max,
    "SMALL": sys.float_info.min,
    "MACEPS": sys.float_info.epsilon,
}


def _divide(x: float, y: float) -> float:
    """The missing values .I and .M stand for plus and minus infinity, and ._ for a blank."""
    letters = [missing_text(value) if math.isnan(value) else "" for value in (x, y)]
    if "_" in letters:
        return special("_")
    infinities = {"I": math.inf, "M": -math.inf}
    x, y = infinities.get(letters[0], x), infinities.get(letters[1], y)
    quotient = x / y if y else x * math.inf
    if math.isinf(quotient):
        return special("I" if quotient > 0 else "M")
    return MISSING if math.isnan(quotient) else quotient


def _floorz(x: Any) -> Any:
    return x // 1.0 if isinstance(x, float) else np.floor(x)


def _truncated(x: Any) -> Any:
    """Towards zero, but never to -0.0."""
    return (x - math.fmod(x, 1.0) if isinstance(x, float) else np.trunc(x)) + 0.0


def _nearest(x: Any) -> Any:
    """A half goes to the even side."""
    return round(x, 0) if isinstance(x, float) else np.rint(x)


def _floor(x: Any) -> Any:
    return _floorz(x + _FUZZ)


def _ceil(x: Any) -> Any:
    return 0.0 - _floorz(_FUZZ - x)


def _sign(x: Any) -> Any:
    return x * 0.0 + (x > 0) - (x < 0)


def _signed(size: Any, x: Any) -> Any:
    """`size` with the sign of x, but never -0.0."""
    return (math.copysign(size, x) if isinstance(size, float) else np.copysign(size, x)) + 0.0


def _int(x: Any) -> Any:
    outward = math.copysign(_FUZZ, x) if isinstance(x, float) else np.clip(x, -_FUZZ, _FUZZ)
    return _truncated(x + outward)


def _leading_bytes(x: float, length: float) -> float:
    """The number as a variable of that length stores it."""
    if not 3 <= length <= 8:
        raise ValueError("length")
    return float(struct.unpack(">d", struct.pack(">d", x)[: int(length)].ljust(8, b"\0"))[0])


def _fuzz(x: Any) -> Any:
    nearest = _floorz(x + 0.5)
    return where(abs(nearest - x) <= _FUZZ, nearest, x)


def _multiple(count: Any, unit: Any) -> Any:
    """count * unit. Dividing by 100, unlike multiplying by 0.01, gives the nearest float."""
    inverse = _floorz(1.0 / unit + 0.5)
    exact = abs(inverse * unit - 1.0) < 1e-15
    if isinstance(inverse, float):
        return count / inverse if exact else count * unit
    return where(exact, count / inverse, count * unit)


def _half_away(x: Any, unit: Any) -> Any:
    """Stretched by the fuzz, a half is past the tie. A vast count has no room for that."""
    units = x * ((1 + _HALF_FUZZ) / unit)
    vast = abs(units) >= _VAST
    count = _nearest(units)
    if vast if isinstance(units, float) else vast.any():
        whole = _truncated(x / unit)
        count = where(vast, whole + _truncated(2 * (x / unit - whole)), count)
    return count


def _half_even(x: Any, unit: Any) -> Any:
    units = x / unit
    half = _floorz(units) + 0.5
    is_half = (abs(units - half) <= _HALF_FUZZ * abs(units)) & (abs(units) < _VAST)
    return _nearest(where(is_half, half, units))


def _round(name: str, count: Callable[[Any, Any], Any]) -> Function:
    def rounded(x: Any, unit: Any) -> Any:
        return _multiple(count(x, unit), unit) + 0.0

    def scalar(x: float, unit: float = 1.0) -> float:
        if unit <= 0 or abs(x) / unit == math.inf:
            raise ValueError("the unit is not positive, or too small")
        return rounded(x, unit)

    def vector(x: Any, unit: Any = 1.0) -> Any:
        return rounded(x, where(unit > 0, unit))

    return numeric(name, "n|n", scalar, vector)


def _modz(x: Any, divisor: Any) -> Any:
    return _signed(abs(x) % abs(divisor), x)


def _mod(x: Any, divisor: Any) -> Any:
    size, whole = abs(x), abs(divisor)
    rest = size % whole
    slack = where(whole % 1 == 0, _FUZZ, _FUZZ * whole)
    clear = (whole - rest > slack) & ((rest > slack) | (size < whole))
    return _signed(rest * clear, x)


def _mod_of_one(x: float, divisor: float) -> float:
    if x > 0.0 and divisor > 0.0 and x % 1.0 == 0.0 == divisor % 1.0:  # nothing to fuzz
        return x % divisor
    return _mod(x, divisor)


def _count(x: float, most: float = 2.0**53) -> int:
    if not 0 <= x <= most or x != int(x):
        raise ValueError("not a count")
    return int(x)


def _log_factorial(n: float) -> float:
    return math.lgamma(_count(n) + 1)


def _log_comb(n: float, r: float) -> float:
    return _log_factorial(n) - _log_factorial(r) - _log_factorial(n - r)


def _comb(n: float, *groups: float) -> float:
    ways = 1.0
    for group in groups:
        if _log_comb(n, group) + math.log(ways) > 709.78:
            raise OverflowError("too many combinations")
        ways *= math.comb(int(n), int(group))
        n -= group
    return ways


def _perm(n: float, r: float | None = None) -> float:
    r = n if r is None else r
    return float(math.perm(_count(n), _count(r, min(n, 170))))


def _log_gamma(x: float) -> float:
    if x <= 0:
        raise ValueError("not positive")
    return math.lgamma(x)


def _log_beta(a: float, b: float) -> float:
    return _log_gamma(a) + _log_gamma(b) - _log_gamma(a + b)


def _constant(name: str, base: float | None = None) -> float:
    name = name.strip().upper()
    if name in _CONSTANTS:
        exact = name == "EXACTINT" and base is not None
        return 2.0 ** (8 * _count(base or 0, 8) - 11) if exact else _CONSTANTS[name]
    if name.startswith("SQRT") and name[4:] in ("BIG", "SMALL", "MACEPS"):
        return math.sqrt(_CONSTANTS[name[4:]])
    if name.startswith("LOG") and name[3:] in ("BIG", "SMALL", "MACEPS"):
        return math.log(_CONSTANTS[name[3:]], math.e if base is None else base)
    raise ValueError("no such constant")


def _of_integers(name: str, signature: str, operation: Callable[..., int]) -> Function:
    most = 2.0**32 - 1 if name.startswith("B") else 2.0**53
    return numeric(name, signature, lambda *xs: float(operation(*(_count(x, most) for x in xs))))


def _both(name: str, function: Callable[[Any], Any]) -> Function:
    return numeric(name, "n", function, function)


def _library(name: str, scalar: Callable[..., float], vector: Any = None) -> Function:
    return numeric(name, "n", scalar, vector)


FUNCTIONS = by_name(
    _both("ABS", abs),
    _both("SIGN", _sign),
    _both("INT", _int),
    _both("FLOOR", _floor),
    _both("CEIL", _ceil),
    _both("FUZZ", _fuzz),
    _both("FLOORZ", _floorz),
    _both("CEILZ", lambda x: 0.0 - _floorz(-x)),
    _both("INTZ", _truncated),
    numeric("TRUNC", "nn", _leading_bytes),
    _round("ROUND", _half_away),
    _round("ROUNDE", _half_even),
    _round("ROUNDZ", lambda x, unit: _nearest(x / unit)),
    numeric("MOD", "nn", _mod_of_one, _mod),
    numeric("MODZ", "nn", _modz, _modz),
    _library("SQRT", math.sqrt, np.sqrt),
    _library("EXP", math.exp, np.exp),
    _library("LOG", math.log, np.log),
    _library("LOG2", math.log2, np.log2),
    _library("LOG10", math.log10, np.log10),
    _library("LOG1PX", math.log1p, np.log1p),
    _library("SIN", math.sin, np.sin),
    _library("COS", math.cos, np.cos),
    _library("TAN", math.tan, np.tan),
    _library("COT", lambda x: 1 / math.tan(x)),
    _library("SEC", lambda x: 1 / math.cos(x)),
    _library("CSC", lambda x: 1 / math.sin(x)),
    _library("ARSIN", math.asin, np.arcsin),
    _library("ARCOS", math.acos, np.arccos),
    _library("ATAN", math.atan, np.arctan),
    numeric("ATAN2", "nn", math.atan2, np.arctan2),
    _library("SINH", math.sinh, np.sinh),
    _library("COSH", math.cosh, np.cosh),
    _library("TANH", math.tanh, np.tanh),
    _library("ARSINH", math.asinh, np.arcsinh),
    _library("ARCOSH", math.acosh, np.arccosh),
    _library("ARTANH", math.atanh, np.arctanh),
    _library("ERF", math.erf),
    _library("ERFC", math.erfc),
    _library("GAMMA", math.gamma),
    _library("LGAMMA", _log_gamma),
    _library("FACT", _perm),
    _library("LFACT", _log_factorial),
    numeric("BETA", "nn", lambda a, b: math.exp(_log_beta(a, b))),
    numeric("LOGBETA", "nn", _log_beta),
    numeric("COMB", "nn*", _comb),
    numeric("LCOMB", "nn", _log_comb),
    numeric("PERM", "n|n", _perm),
    numeric("LPERM", "nn", lambda n, r: _log_comb(n, r) + _log_factorial(r)),
    Function("DIVIDE", "nn", _divide),
    numeric("CONSTANT", "c|n", _constant),
    numeric("GCD", "nn*", lambda *xs: float(math.gcd(*(_count(abs(x)) for x in xs)))),
    numeric("LCM", "nn*", lambda *xs: float(math.lcm(*(_count(abs(x)) for x in xs)))),
    _of_integers("BAND", "nn", int.__and__),
    _of_integers("BOR", "nn", int.__or__),
    _of_integers("BXOR", "nn", int.__xor__),
    _of_integers("BNOT", "n", lambda x: x ^ 0xFFFF_FFFF),
    _of_integers("BLSHIFT", "nn", lambda x, places: x << _count(places, 31) & 0xFFFF_FFFF),
    _of_integers("BRSHIFT", "nn", lambda x, places: x >> _count(places, 31)),
)
