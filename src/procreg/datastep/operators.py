"""Operators and conversions, as entries like those of the function table."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from procreg.data.formats.informats import read_number
from procreg.data.formats.numbers import best
from procreg.data.functions.base import Function, InvalidArgument, numeric
from procreg.data.missing import MISSING, OPERATORS, compare
from procreg.limits import TEXT_LENGTH


def _power(base: float, exponent: float) -> float:
    return math.pow(base, exponent) if base == base and exponent == exponent else MISSING


def _powers(base: Any, exponent: Any) -> Any:
    return np.where(np.isnan(base) | np.isnan(exponent), MISSING, np.power(base, exponent))


ARITHMETIC = {
    "+": numeric("+", "nn", operator.add, np.add),
    "-": numeric("-", "nn", operator.sub, np.subtract),
    "*": numeric("*", "nn", operator.mul, np.multiply),
    "/": numeric("/", "nn", operator.truediv, np.divide),
    "**": numeric("**", "nn", _power, _powers),
}
# C's pow() loses a missing value only in `. ** 0` and `1 ** .`.
POWER_OF_CONSTANT = numeric("**", "nn", math.pow, np.power)
NEGATIVE = numeric("negative", "n", operator.neg, np.negative)
EXTREMES = {
    "min": Function("><", "nn", lambda a, b: a if compare(a, b) <= 0 else b),
    "max": Function("<>", "nn", lambda a, b: a if compare(a, b) >= 0 else b),
}


def _textual(name: str, signature: str, scalar: Callable[..., str]) -> Function:
    return Function(name, signature, scalar, is_text=True)


JOIN = _textual("||", "c*", lambda *parts: "".join(parts)[:TEXT_LENGTH])
PAD = _textual("pad", "cn", lambda text, length: text.ljust(int(length)))
FIT = _textual("fit", "cn", lambda text, length: text[: int(length)].rstrip(" "))
TO_TEXT = _textual("text", "nn", lambda value, width: best(value, int(width)).rjust(int(width)))
TO_NUMBER = Function("number", "c", read_number)
CONTAINS = Function("CONTAINS", "cc", lambda text, part: float(part in text))
IS_WHOLE = Function("whole", "n", lambda x: 1.0 if x // 1 == x else 0.0, lambda x: np.floor(x) == x)


def _replace_part(text: str, new: str, start: float, count: float | None = None) -> str:
    first = int(start) - 1
    size = len(text) - first if count is None else int(count)
    if first < 0 or size < 1 or first + size > len(text):
        raise InvalidArgument(text)
    return text[:first] + new[:size].ljust(size) + text[first + size :]


REPLACE_PART = _textual("SUBSTR", "ccn|n", _replace_part)


def prefix_comparison(relation: str) -> Function:
    """`=:` and its kin compare only as much as the shorter text has."""
    test = OPERATORS[relation]
    return Function(f"{relation}:", "cc", lambda a, b: float(test(a[: len(b)], b[: len(a)])))


def _like(text: str, pattern: str, escape: str = "") -> float:
    """Matches greedily from the latest %, which takes time in proportion to text by pattern."""
    marks = pattern_marks(pattern.rstrip(" "), escape)
    at = mark = 0
    retry: tuple[int, int] | None = None
    while at < len(text):
        if mark < len(marks) and marks[mark] == "any":
            mark += 1
            retry = at, mark
        elif mark < len(marks) and marks[mark] in ("one", text[at]):
            at, mark = at + 1, mark + 1
        elif retry:
            at, mark = retry = retry[0] + 1, retry[1]
        else:
            return 0.0
    return float(all(rest == "any" for rest in marks[mark:]))


def pattern_marks(pattern: str, escape: str) -> Sequence[str]:
    characters = iter(pattern)
    wild = {"%": "any", "_": "one"}
    return [next(characters, c) if c == escape else wild.get(c, c) for c in characters]


LIKE = Function("LIKE", "cc|c", _like)
