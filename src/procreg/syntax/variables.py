"""Variable lists: `a b`, `x1-x5`, `a--b`, `a-numeric-b`, `x:`, `_numeric_`."""

import re
from collections.abc import Callable, Sequence
from typing import Any, Literal

from lark import Token

from procreg import limits
from procreg.errors import Position, SasError
from procreg.lazy import LazyList
from procreg.record import record
from procreg.syntax.grammar import Builder, Grammar, name_text
from procreg.syntax.items import Cursor
from procreg.syntax.source import Fragment

VariableType = Literal["all", "numeric", "character"]
_TYPES: dict[str, VariableType] = {
    "all": "all",
    "numeric": "numeric",
    "character": "character",
    "char": "character",
}
_NUMBERED = re.compile(r"(.*?)([0-9]{1,18})")
_NAME = re.compile(r"[^\W\d]\w*+|'[^']*+'[nN]\b")
# `_numeric_` and `intercept` mean more than a name.
_ONLY_NAMES = re.compile(
    rf"(?:\s++(?!(?i:_[a-z]+_|int|intercept)\b)(?:{_NAME.pattern})){{32,}}+\s*"
)


@record(slots=True)
class Name:
    text: str
    position: Position


@record(slots=True)
class Selector:
    """Variables that only the data can name: those of `type`, between two or with a prefix."""

    position: Position
    type: VariableType = "all"
    first: Name | None = None
    last: Name | None = None
    prefix: str = ""


VariableList = tuple[Name | Selector, ...]


class NameList(LazyList[Name]):
    """Many names, as texts. `locate` gives the position of one by its place."""

    def __init__(self, texts: Sequence[str], locate: Callable[[int], Position]) -> None:
        self.texts, self._locate = texts, locate

    def __len__(self) -> int:
        return len(self.texts)

    def item(self, index: int) -> Name:
        return Name(self.texts[index], self._locate(index))


def split_long_model(fragment: Fragment) -> tuple[Fragment, NameList] | None:
    """`y =` and the rest, if that is only names, and too many for a grammar to read quickly."""
    left, equals, right = fragment.text.partition("=")
    if "'" in left or '"' in left or not _ONLY_NAMES.fullmatch(right):
        return None
    start = len(left + equals)
    words = list(_NAME.finditer(fragment.text, start))
    texts = [name_text(word[0]) for word in words]
    return fragment.slice(0, start), NameList(texts, lambda i: fragment.position(words[i].start()))


class VariableBuilder(Builder):
    """Builds the rules of `variables.lark`. Each `_variable` becomes a VariableList."""

    def name(self, children: list[Token]) -> Name:
        return Name(name_text(children[0]), self.at(children[0]))

    def single(self, children: list[Name]) -> VariableList:
        name = children[0]
        word = name.text.lower()
        if word[:1] == word[-1:] == "_" and word[1:-1] in _TYPES:
            return (Selector(name.position, _TYPES[word[1:-1]]),)
        return (name,)

    def numbered_range(self, children: list[Name]) -> VariableList:
        return tuple(numbered_names(*children))

    def positional_range(self, children: list[Any]) -> VariableList:
        first, kind, last = children
        if kind and kind.text.lower() not in _TYPES:
            raise SasError("Syntax error, expecting NUMERIC or CHARACTER.", kind.position)
        return (
            Selector(first.position, _TYPES[kind.text.lower() if kind else "all"], first, last),
        )

    def prefix(self, children: list[Name]) -> VariableList:
        return (Selector(children[0].position, prefix=children[0].text),)

    def variables(self, children: Sequence[VariableList]) -> VariableList:
        joined = tuple(entry for child in children for entry in child)
        if len(joined) > limits.LIST_LENGTH:
            raise _too_long(joined[0].position)
        return joined

    def rename(self, children: list[VariableList]) -> list[tuple[Name, Name]]:
        old, new = (plain_names(side) for side in children)
        if len(old) != len(new):
            raise SasError("The old and new name lists differ in length.", old[0].position)
        return list(zip(old, new, strict=True))

    def renames(self, children: list[list[tuple[Name, Name]]]) -> tuple[tuple[Name, Name], ...]:
        return tuple(pair for child in children for pair in child)


def numbered_names(first: Name, last: Name) -> NameList:
    low, high = _NUMBERED.fullmatch(first.text), _NUMBERED.fullmatch(last.text)
    if not (low and high and low[1].upper() == high[1].upper()):
        raise SasError(
            f"Missing numeric suffix on a numbered variable list ({first.text}-{last.text}). "
            f"For the variables between two names, write {first.text}--{last.text}.",
            first.position,
        )
    start, stop = int(low[2]), int(high[2])
    if abs(stop - start) >= limits.LIST_LENGTH:
        raise _too_long(first.position)
    step = 1 if stop >= start else -1
    digits = min(len(low[2]), len(high[2]))
    stem, numbers = low[1], range(start, stop + step, step)
    if digits > len(str(min(start, stop))):
        texts = [f"{stem}{number:0{digits}}" for number in numbers]
    else:  # quicker without a width
        texts = [f"{stem}{number}" for number in numbers]
    return NameList(texts, lambda _: first.position)


def plain_names(variables: VariableList) -> list[Name]:
    """The names of a list that must spell them out, as one of new variables does."""
    for entry in variables:
        if isinstance(entry, Selector):
            raise SasError("Only names and numbered lists (x1-x5) may stand here.", entry.position)
    return [entry for entry in variables if isinstance(entry, Name)]


def _too_long(position: Position) -> SasError:
    return SasError(f"A variable list may hold at most {limits.LIST_LENGTH:,} names.", position)


_GRAMMAR = Grammar("variables", starts=["variables", "renames"], builder=VariableBuilder)


def parse_variables(fragment: Fragment) -> VariableList:
    return _GRAMMAR.parse("variables", fragment)


def parse_renames(fragment: Fragment) -> tuple[tuple[Name, Name], ...]:
    return _GRAMMAR.parse("renames", fragment)


def read_name(cursor: Cursor) -> Name:
    position = cursor.position
    return Name(cursor.word(), position)
