"""The statements of PROC NLIN and PROC MODEL: parameters, bounds, and the model's program."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from procreg.errors import Position, SasError, unsupported
from procreg.log import Log
from procreg.syntax.datastep import nodes
from procreg.syntax.datastep.parser import parse_body
from procreg.syntax.items import Cursor
from procreg.syntax.kinds import read_numbers
from procreg.syntax.source import Fragment
from procreg.syntax.statements import Head
from procreg.syntax.variables import Name, numbered_names, read_name

_PROGRAMMING_WORDS = (
    "abort array call continue delete do else end file go goto if leave length link model other "
    "otherwise put retain return select stop when"
)
_NAME = r"[^\W\d]\w*"
_COMPOUND = re.compile(
    r"""'[^']*'|"[^"]*"|"""
    rf"(?<![\w.])(?:(?P<prefix>model)\s+(?P<response>{_NAME})(?=\s*=)"
    rf"|(?P<dotted>(?:model|der|eq|pred|resid|actual|error|h)(?:\.{_NAME})+))",
    re.IGNORECASE,
)
_RELATIONS = {"le": "<=", "ge": ">=", "lt": "<", "gt": ">", "eq": "="}


class StartingValues(NamedTuple):
    """`values` is empty if none was written."""

    name: Name
    values: Sequence[float]


class Bound(NamedTuple):
    name: Name
    value: float
    is_upper: bool
    is_strict: bool


def is_programming(head: Head) -> bool:
    """Whether a statement assigns, or starts with a word of the DATA step."""
    if not head.keyword or head.keyword.lower() in _PROGRAMMING_WORDS.split():
        return True
    return bool(re.match(r"\.[^\W\d]|\([^=]*\)\s*=", head.rest.text))


def parse_program(statements: Sequence[Fragment], log: Log) -> nodes.Body:
    """`MODEL y = ...` assigns to the variable MODEL.y. That, DER.a and their kin are Names."""
    return parse_body([_with_name_literals(statement) for statement in statements], log)


def _with_name_literals(fragment: Fragment) -> Fragment:
    """The DATA step's grammar has no names with dots, so it gets them in quotes."""
    text, origins, done = "", list[int](), 0
    for match in _COMPOUND.finditer(fragment.text):
        if match["prefix"] or match["dotted"]:
            literal = "'{}'n".format(match["dotted"] or f"{match['prefix']}.{match['response']}")
            text += fragment.text[done : match.start()] + literal
            origins += [*range(done, match.start()), *[match.start()] * len(literal)]
            done = match.end()
    if not done:
        return fragment
    origins += range(done, len(fragment.text) + 1)
    return Fragment(
        text + fragment.text[done:],
        lambda offset: fragment.position(origins[min(offset, len(origins) - 1)]),
    )


def read_names(cursor: Cursor) -> list[Name]:
    """One name, or `b1-b5`."""
    first = read_name(cursor)
    if cursor.sees("symbol", "-") and cursor.sees("word", ahead=1):
        cursor.take()
        return list(numbered_names(first, read_name(cursor)))
    return [first]


def parse_starting_values(fragment: Fragment) -> list[StartingValues]:
    """`a=1 b=0 to 1 by 0.1, c 2 d e1-e3`."""
    return read_starting_values(Cursor(fragment))


def read_starting_values(cursor: Cursor) -> list[StartingValues]:
    entries = []
    while not cursor.at_end:
        if cursor.sees("symbol", "/"):
            raise unsupported("An option after the parameters", cursor.position)
        names, values = read_names(cursor), list[float]()
        if cursor.accept("=") or cursor.sees_number():
            values = _values(cursor)
        cursor.accept(",")
        entries += [StartingValues(name, values) for name in names]
    return entries


def _values(cursor: Cursor) -> list[float]:
    """A comma may part the numbers, or end them."""
    start = cursor.index
    while cursor.sees("number") or cursor.sees("word", "to", "by") or _goes_on(cursor):
        cursor.take()
    if cursor.index == start:
        return read_numbers(cursor)
    first, last = cursor.items[start], cursor.items[cursor.index - 1]
    numbers = Cursor(cursor.fragment.slice(first.start, last.end))
    values = read_numbers(numbers)
    numbers.finish()
    return values


def _goes_on(cursor: Cursor) -> bool:
    return cursor.sees("symbol", ",", "-", "+") and (
        cursor.sees("number", ahead=1) or cursor.sees("symbol", "-", "+", ahead=1)
    )


def parse_bounds(fragment: Fragment) -> list[Bound]:
    """`a > 0, 0 <= b c <= 1`."""
    cursor, bounds = Cursor(fragment), []
    while not cursor.at_end:
        position, sides, relations = cursor.position, [_side(cursor)], []
        while relation := _relation(cursor):
            relations.append(relation)
            sides.append(_side(cursor))
        if not relations:
            raise cursor.error("a comparison such as >=")
        for (left, right), relation in zip(pairwise(sides), relations, strict=True):
            bounds += _bounds(left, relation, right, position)
        cursor.accept(",")
    return bounds


def _side(cursor: Cursor) -> float | list[Name]:
    if cursor.sees_number():
        return cursor.number()
    names = read_names(cursor)
    while cursor.sees("word") and not cursor.sees("word", *_RELATIONS):
        names += read_names(cursor)
    return names


def _relation(cursor: Cursor) -> str:
    if word := cursor.accept(*_RELATIONS):
        return _RELATIONS[word]
    symbols = ""
    while symbol := cursor.accept("<", ">", "=", "<=", ">="):
        symbols += symbol
    return symbols


def _bounds(
    left: float | list[Name], relation: str, right: float | list[Name], position: Position
) -> list[Bound]:
    if isinstance(left, list) and isinstance(right, list):
        raise unsupported("A bound of one parameter on another", position)
    names, value = (left, right) if isinstance(left, list) else (right, left)
    if not isinstance(names, list) or isinstance(value, list):
        raise SasError("A bound compares parameters with a number.", position)
    is_upper = ("<" in relation) == (names is left)
    directions = [False, True] if relation == "=" else [is_upper]
    return [Bound(name, value, up, "=" not in relation) for name in names for up in directions]
