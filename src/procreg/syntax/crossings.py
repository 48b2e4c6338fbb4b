"""Variables joined by an operator: `a*(b c)` in TABLES, and `a*b` or `(a b):(c d)` in PAIRED."""

from procreg.errors import Position
from procreg.record import record
from procreg.syntax.items import Cursor
from procreg.syntax.source import Fragment
from procreg.syntax.variables import VariableList, parse_variables


@record
class Pairing:
    """Each on the left with each on the right if `crossed`; else first with first, and so on."""

    left: VariableList
    right: VariableList
    crossed: bool
    position: Position


def parse_crossings(fragment: Fragment) -> list[tuple[VariableList, ...]]:
    cursor, crossings = Cursor(fragment), []
    while not cursor.at_end:
        factors = [_factor(cursor, prefixes=True)]
        while cursor.accept("*"):
            factors.append(_factor(cursor, prefixes=True))
        crossings.append(tuple(factors))
    return crossings


def parse_pairs(fragment: Fragment) -> list[Pairing]:
    cursor = Cursor(fragment)
    pairings = [_pairing(cursor)]
    while not cursor.at_end:
        pairings.append(_pairing(cursor))
    return pairings


def _pairing(cursor: Cursor) -> Pairing:
    position, left = cursor.position, _factor(cursor)
    if not (operator := cursor.accept("*", ":")):
        raise cursor.error("'*' or ':'")
    return Pairing(left, _factor(cursor), operator == "*", position)


def _factor(cursor: Cursor, prefixes: bool = False) -> VariableList:
    """A list in parentheses, or one name or range."""
    if cursor.sees("group"):
        return parse_variables(cursor.group().rest())
    first = last = cursor.take("word", "a name")
    while cursor.accept("-"):
        cursor.accept("-")
        last = cursor.take("word", "a name")
    if prefixes and cursor.sees("symbol", ":"):
        last = cursor.take()
    return parse_variables(cursor.fragment.slice(first.start, last.end))
