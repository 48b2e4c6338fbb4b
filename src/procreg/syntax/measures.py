"""How dependent variables combine: the factors of REPEATED, and M= of MANOVA."""

from procreg import limits
from procreg.errors import SasError
from procreg.record import record
from procreg.syntax.items import Cursor
from procreg.syntax.kinds import Choice, Number, read_numbers
from procreg.syntax.source import Fragment
from procreg.syntax.variables import Name, read_name

_LEVEL = Number(1, limits.LIST_LENGTH, whole=True)
_KINDS = Choice("contrast helmert identity mean polynomial|poly profile")


@record(slots=True)
class WithinFactor:
    """`time 3 (0 2 6) contrast(1)`. `size` and `reference` are 0 where they are left out."""

    name: str
    size: int
    values: tuple[float, ...]
    kind: str
    reference: int


def parse_within_factors(fragment: Fragment) -> tuple[WithinFactor, ...]:
    cursor = Cursor(fragment)
    factors = [_factor(cursor)]
    while cursor.accept(","):
        factors.append(_factor(cursor))
    cursor.finish()
    if len(factors) > 1 and not all(factor.size for factor in factors):
        raise SasError("Each of several factors needs its number of levels.", fragment.position())
    return tuple(factors)


def _factor(cursor: Cursor) -> WithinFactor:
    name = cursor.word()
    size = int(_LEVEL.read(cursor, "LEVELS")) if cursor.sees_number() else 0
    values = tuple(read_numbers(cursor)) if cursor.sees("group") else ()
    kind = _KINDS.read(cursor, "TRANSFORMATION") if cursor.sees("word") else "contrast"
    reference = 0
    if kind in ("contrast", "mean") and cursor.sees("group"):
        inside = cursor.group()
        reference = int(_LEVEL.read(inside, kind.upper()))
        inside.finish()
    return WithinFactor(name, size or len(values), values, kind, reference)


@record(slots=True)
class Mixture:
    """Either equations, each of variables with their multiples, or a matrix row by row."""

    equations: tuple[tuple[tuple[Name, float], ...], ...] = ()
    numbers: tuple[float, ...] = ()


def read_mixture(cursor: Cursor) -> Mixture:
    if cursor.sees("group"):
        return Mixture(numbers=tuple(read_numbers(cursor)))
    equations = [_equation(cursor)]
    while cursor.accept(","):
        equations.append(_equation(cursor))
    return Mixture(tuple(equations))


def _equation(cursor: Cursor) -> tuple[tuple[Name, float], ...]:
    terms: list[tuple[Name, float]] = []
    while (sign := cursor.accept("+", "-")) or not terms:
        multiple = cursor.number() if cursor.sees("number") else 1.0
        cursor.accept("*")
        terms.append((read_name(cursor), -multiple if sign == "-" else multiple))
    return tuple(terms)
