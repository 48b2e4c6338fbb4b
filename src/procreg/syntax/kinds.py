"""The kinds of value that an option can take."""

import math
from collections.abc import Callable
from typing import Any

from procreg import limits
from procreg.errors import Position, SasError, unsupported
from procreg.record import record
from procreg.syntax.items import Cursor
from procreg.syntax.options import Kind, Options, OptionTable, keyword
from procreg.syntax.variables import parse_variables

_SMALLEST, _LARGEST = 1e-300, 1e100  # so that an option's square, or one over it, is finite


def require_workable(value: float, what: str, position: Position) -> None:
    if value and not _SMALLEST <= abs(value) <= _LARGEST:
        raise SasError(
            f"{what} must be from {_SMALLEST:g} to {_LARGEST:g} in size, or 0.", position
        )


@record
class Number(Kind):
    """A number from `low` to `high`; `exclusive` leaves the ends out. `whole` gives an int."""

    low: float = -math.inf
    high: float = math.inf
    whole: bool = False
    exclusive: bool = False

    @property
    def description(self) -> str:  # type: ignore[override]
        noun = "whole number" if self.whole else "number"
        if math.isfinite(self.high):
            joiner = "between {:g} and {:g}" if self.exclusive else "from {:g} to {:g}"
            return f"{noun} {joiner.format(self.low, self.high)}"
        if math.isfinite(self.low):
            return f"{noun} {'above' if self.exclusive else 'of at least'} {self.low:g}"
        return noun

    def read(self, cursor: Cursor, name: str) -> float:
        position = cursor.position
        value = cursor.number()
        inside = self.low < value < self.high if self.exclusive else self.low <= value <= self.high
        if not (inside and math.isfinite(value)) or (self.whole and not value.is_integer()):
            raise SasError(f"{name}= must be a {self.description}, not {value:g}.", position)
        require_workable(value, f"{name}=", position)
        return int(value) if self.whole else value


class Choice(Kind):
    """One of some words, given as `"none forward|f"`; the value is the first spelling."""

    def __init__(self, choices: str, unsupported: str = "") -> None:
        entries = [entry.split("|") for entry in f"{choices} {unsupported}".split()]
        self._spellings = {spelling: entry[0] for entry in entries for spelling in entry}
        self._unsupported = [entry.split("|")[0] for entry in unsupported.split()]
        self.choices = [entry.split("|")[0] for entry in choices.split()]
        self.description = ", ".join(self.choices).upper()

    def read(self, cursor: Cursor, name: str) -> str:
        position = cursor.position
        item = cursor.take(expected=f"one of {self.description}")
        word = item.value if item.kind == "text" else cursor.source(item).text
        what = f"value of {name}= ({self.description})"
        choice = keyword(word, self._spellings, what, position, cursor.log)
        if choice in self._unsupported:
            raise unsupported(f"{name}={choice.upper()}", position)
        return choice


class Requests(Kind):
    """`name=a(...)` or `name=(a b(...))`, as in PLOTS=; the value is Options of `table`."""

    def __init__(self, table: OptionTable) -> None:
        self.table = table
        self.description = ", ".join(table.options).upper()

    def read(self, cursor: Cursor, name: str) -> Options:
        if cursor.sees("group"):
            return self.table.read(cursor.group(), f"{name}=")
        setting = self.table.read_one(cursor, f"{name}=")
        return Options(self.table, [setting] if setting else [])


class Reader(Kind):
    """A kind made from a function of the cursor."""

    def __init__(self, description: str, read: Callable[[Cursor], Any]) -> None:
        self.description = description
        self._read = read

    def read(self, cursor: Cursor, name: str) -> Any:
        return self._read(cursor)


def _text(cursor: Cursor) -> str:
    item = cursor.take()
    return item.value if item.kind in ("text", "word") else cursor.source(item).text


def _texts(cursor: Cursor) -> list[str]:
    with cursor.optional_group() as source:
        texts = [source.text()]
        while source.sees("text"):
            texts.append(source.text())
    return texts


def read_numbers(cursor: Cursor) -> list[float]:
    """A list such as `1 2, 5 to 10 by 2.5`, in parentheses or not."""
    position = cursor.position
    with cursor.optional_group() as source:
        numbers = _number_run(source)
        while source.accept(",") or source.sees_number():
            numbers += _number_run(source)
            if len(numbers) > limits.LIST_LENGTH:
                raise _too_many(source)
    require_workable(max(map(abs, numbers)), "A number in a list", position)
    return numbers


def _number_run(cursor: Cursor) -> list[float]:
    start = cursor.number()
    if not cursor.accept("to"):
        return [start]
    stop = cursor.number()
    step = cursor.number() if cursor.accept("by") else 1.0
    steps = (stop - start) / step if step else -1
    if not steps >= 0:
        raise SasError(f"{start:g} TO {stop:g} BY {step:g} holds no number.", cursor.position)
    if steps > limits.LIST_LENGTH:
        raise _too_many(cursor)
    # Fifteen digits, so that 0 to 1 by .1 holds 0.3 and a WHERE on it finds the row.
    return [float(f"{start + i * step:.15g}") for i in range(int(steps + 1e-9) + 1)]


def _too_many(cursor: Cursor) -> SasError:
    return SasError(f"A list may hold at most {limits.LIST_LENGTH:,} numbers.", cursor.position)


def read_format(cursor: Cursor) -> str:
    item = cursor.peek()
    if not (item and item.kind in ("word", "number") and "." in cursor.source(item).text):
        raise cursor.error("a format such as 8.2")
    return cursor.source(cursor.take()).text.upper()


PROBABILITY = Number(0, 1)
ALPHA = Number(0, 1, exclusive=True)
COUNT = Number(0, whole=True)
YES_NO = Choice("yes|y no|n")
NAME = Reader("name", Cursor.word)
TEXT = Reader("text", _text)  # quoted, or one bare word
TEXTS = Reader("quoted strings", _texts)
NUMBERS = Reader("numbers", read_numbers)
FORMAT = Reader("format", read_format)
# It reaches to the next `name=`, and may be empty.
VARIABLES = Reader("variables", lambda cursor: parse_variables(cursor.until_assignment()))
