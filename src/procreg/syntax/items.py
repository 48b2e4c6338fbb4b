"""A statement's text as a run of words, numbers, strings and groups, and a cursor to read them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from lark import Token

from procreg.errors import Position, SasError
from procreg.log import Log
from procreg.record import record
from procreg.syntax.grammar import Builder, Grammar, hex_text, name_text, split_string, syntax_error
from procreg.syntax.source import Fragment

ItemKind = Literal["word", "number", "text", "group", "symbol"]


@record(slots=True)
class Item:
    """`value` is the word or symbol as typed, a float, a string's text, or a group's items."""

    kind: ItemKind
    value: Any
    start: int
    end: int
    suffix: str = ""  # of a string: "d" in '01jan2020'd


class _ItemBuilder(Builder):
    def items(self, children: list[Item]) -> tuple[Item, ...]:
        return tuple(children)

    def word(self, children: list[Token]) -> Item:
        return _item("word", str(children[0]), children)

    def name_literal(self, children: list[Token]) -> Item:
        return _item("word", name_text(children[0]), children, "n")

    def number(self, children: list[Token]) -> Item:
        return _item("number", float(children[0]), children)

    def text(self, children: list[Token]) -> Item:
        text, suffix = split_string(children[0])
        if suffix == "x":
            text, suffix = hex_text(text, self.at(children[0])), ""
        return _item("text", text, children, suffix)

    def group(self, children: list[Any]) -> Item:
        return _item("group", children[1], children)

    def symbol(self, children: list[Token]) -> Item:
        return _item("symbol", str(children[0]), children)


def _item(kind: ItemKind, value: Any, tokens: list[Token], suffix: str = "") -> Item:
    return Item(kind, value, tokens[0].start_pos or 0, tokens[-1].end_pos or 0, suffix)


_GRAMMAR = Grammar("items", starts=["items"], builder=_ItemBuilder)


class Cursor:
    """Reads items in order. With a log, a keyword that is one slip away is only a warning."""

    def __init__(
        self, fragment: Fragment, log: Log | None = None, group: Item | None = None
    ) -> None:
        self.fragment = fragment
        self.log = log
        self.items: tuple[Item, ...] = group.value if group else _GRAMMAR.parse("items", fragment)
        self.index = 0
        self._end = group.end - 1 if group else len(fragment.text.rstrip())
        self._closer = "')'" if group else "the end of the statement"

    @property
    def at_end(self) -> bool:
        return self.index >= len(self.items)

    @property
    def position(self) -> Position:
        return self.fragment.position(self._offset)

    @property
    def _offset(self) -> int:
        return self._end if self.at_end else self.items[self.index].start

    def peek(self, ahead: int = 0) -> Item | None:
        at = self.index + ahead
        return self.items[at] if at < len(self.items) else None

    def sees(self, kind: ItemKind, *values: str, ahead: int = 0) -> bool:
        """Whether the next item is of this kind and, in any case, one of the lower-case values."""
        item = self.peek(ahead)
        return bool(item and item.kind == kind and (not values or item.value.lower() in values))

    def sees_assignment(self) -> bool:
        """Whether `name=` or `name(...)=` comes next."""
        ahead = 2 if self.sees("group", ahead=1) else 1
        return self.sees("word") and self.sees("symbol", "=", ahead=ahead)

    def sees_number(self) -> bool:
        return self.sees("number", ahead=int(self.sees("symbol", "-", "+")))

    def take(self, kind: ItemKind | None = None, expected: str = "a value") -> Item:
        item = self.peek()
        if item is None or (kind and item.kind != kind):
            raise self.error(expected)
        self.index += 1
        return item

    def accept(self, *values: str) -> str | None:
        """Take the next word or symbol if it is one of these, and return it in lower case."""
        if self.sees("word", *values) or self.sees("symbol", *values):
            return str(self.take().value.lower())
        return None

    def expect(self, value: str) -> None:
        if not self.accept(value):
            raise self.error(value.upper() if value.isalpha() else f"'{value}'")

    def word(self) -> str:
        return str(self.take("word", "a name").value)

    def text(self) -> str:
        return str(self.take("text", "a quoted string").value)

    def number(self) -> float:
        sign = -1 if self.accept("-", "+") == "-" else 1
        return float(sign * self.take("number", "a number").value)

    def group(self) -> "Cursor":
        return Cursor(self.fragment, self.log, self.take("group", "'('"))

    @contextmanager
    def optional_group(self) -> Iterator["Cursor"]:
        """For a value that may stand in parentheses. If it does, it must fill them."""
        inside = self.group() if self.sees("group") else self
        yield inside
        if inside is not self:
            inside.finish()

    def source(self, item: Item) -> Fragment:
        return self.fragment.slice(item.start, item.end)

    def rest(self) -> Fragment:
        start, self.index = self._offset, len(self.items)
        return self.fragment.slice(start, self._end)

    def until_assignment(self) -> Fragment:
        """The text up to the next `name=`, for a grammar to parse."""
        start = self._offset
        while not (self.at_end or self.sees_assignment()):
            self.index += 1
        return self.fragment.slice(start, self._offset)

    def finish(self) -> None:
        if not self.at_end:
            raise self.error(self._closer)

    def error(self, expected: str) -> SasError:
        item = self.peek()
        culprit = f"'{self.source(item).text}'" if item else self._closer
        return syntax_error([expected], culprit, self.position)
