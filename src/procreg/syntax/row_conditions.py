"""The conditions of REWEIGHT and PAINT: one comparison, or two joined by AND or OR."""

from typing import Literal, cast

from procreg.record import record
from procreg.syntax.items import Cursor
from procreg.syntax.source import Fragment
from procreg.syntax.variables import Name, read_name

Action = Literal["rows", "allobs", "status", "undo"]

_WORDS = {"eq": "=", "ne": "^=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_JOINERS = {"and": "and", "&": "and", "or": "or", "|": "or", "!": "or"}


@record(slots=True)
class Comparison:
    """`subject` is a variable or, ending in a dot, a statistic such as `student.` or `obs.`."""

    subject: Name
    operator: str  # =, ^=, <, <=, > or >=
    value: float | str


@record(slots=True)
class RowCondition:
    """With no comparisons, "rows" means those that the previous statement picked."""

    action: Action = "rows"
    comparisons: tuple[Comparison, ...] = ()
    joiner: str = "and"


def parse_row_condition(fragment: Fragment) -> RowCondition:
    cursor = Cursor(fragment)
    if cursor.at_end:
        return RowCondition()
    if len(cursor.items) == 1 and (action := cursor.accept("allobs", "status", "undo")):
        return RowCondition(cast(Action, action))
    comparisons = [_comparison(cursor)]
    if joiner := cursor.accept(*_JOINERS):
        comparisons.append(_comparison(cursor))
    cursor.finish()
    return RowCondition("rows", tuple(comparisons), _JOINERS[joiner or "and"])


def _comparison(cursor: Cursor) -> Comparison:
    if cursor.sees("group"):
        inside = cursor.group()
        comparison = _comparison(inside)
        inside.finish()
        return comparison
    subject = read_name(cursor)
    operator = _operator(cursor)
    if cursor.sees("text"):
        return Comparison(subject, operator, cursor.text().rstrip())
    return Comparison(subject, operator, float("nan") if cursor.accept(".") else cursor.number())


def _operator(cursor: Cursor) -> str:
    if word := cursor.accept(*_WORDS):
        return _WORDS[word]
    symbol = cursor.accept("=", "<", ">", "^", "~", "¬") or ""
    symbol = "^" if symbol in ("~", "¬") else symbol
    if symbol not in ("", "="):
        symbol += cursor.accept("=") or ""
    if symbol not in _WORDS.values():
        raise cursor.error("a comparison such as =, < or GE")
    return symbol
