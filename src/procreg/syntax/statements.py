"""A procedure's statements: `label: keyword body / options`."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Generic, TypeVar, overload

from procreg.errors import Position
from procreg.log import Log
from procreg.record import record
from procreg.syntax.grammar import name_text
from procreg.syntax.items import Cursor
from procreg.syntax.options import Options, OptionTable
from procreg.syntax.source import Fragment

_WORD = r"[^\W\d]\w*"
_HEAD = re.compile(
    rf"""(?:(?:(?P<label>{_WORD})|(?P<quoted>(?:'[^']*')++|(?:"[^"]*")++)[nN]?)\s*:\s*)?"""
    rf"(?P<keyword>{_WORD})\s*"
)
_NO_OPTIONS = OptionTable()

Body = TypeVar("Body", covariant=True)


@record
class StatementSpec(Generic[Body]):
    """How a statement is read.

    `body` parses what stands before the slash; an OptionTable there reads it as options. With
    no `body`, the statement is all options. With no `options`, the body gets any slash too.
    """

    name: str
    body: Callable[[Fragment], Body] | OptionTable | None = None
    options: OptionTable | None = None
    aliases: Sequence[str] = ()

    if TYPE_CHECKING:  # the type of a statement's body follows from what reads it

        @overload
        def __init__(
            self: "StatementSpec[None]",
            name: str,
            body: None = None,
            options: OptionTable | None = None,
            aliases: Sequence[str] = (),
        ) -> None: ...
        @overload
        def __init__(
            self: "StatementSpec[Options]",
            name: str,
            body: OptionTable,
            options: OptionTable | None = None,
            aliases: Sequence[str] = (),
        ) -> None: ...
        @overload
        def __init__(
            self,
            name: str,
            body: Callable[[Fragment], Body],
            options: OptionTable | None = None,
            aliases: Sequence[str] = (),
        ) -> None: ...
        def __init__(self, *arguments: object, **keywords: object) -> None: ...


@record
class Statement(Generic[Body]):
    name: str  # the spec's, whichever alias was typed
    label: str
    body: Body
    options: Options
    position: Position


@record
class Head:
    """The first word of a statement, as typed, and what follows it."""

    label: str
    keyword: str
    rest: Fragment
    position: Position


PROGRAMMING = StatementSpec("programming", lambda fragment: fragment)


def programming_statement(fragment: Fragment, head: Head) -> Statement[Fragment]:
    return Statement(PROGRAMMING.name, "", fragment, Options(_NO_OPTIONS), head.position)


def split_head(fragment: Fragment) -> Head:
    """The keyword is empty where the statement starts with no word, or assigns to it."""
    match = _HEAD.match(fragment.text)
    if not match or fragment.text.startswith(("=", "+", "[", "{"), match.end()):
        if match and match["keyword"].lower() in ("model", "plot", "test", "restrict"):
            return _head(match, fragment)  # so that the error is about the statement's own syntax
        return Head("", "", fragment, fragment.position())
    return _head(match, fragment)


def _head(match: re.Match[str], fragment: Fragment) -> Head:
    position = fragment.position(match.start("keyword"))
    label = name_text(match["quoted"]) if match["quoted"] else match["label"] or ""
    return Head(label, match["keyword"], fragment.slice(match.end()), position)


def parse_statement(spec: StatementSpec, head: Head, log: Log) -> Statement[object]:
    owner = "this procedure" if spec.name == "=" else f"the {spec.name.upper()} statement"
    table = spec.options or _NO_OPTIONS
    if spec.body is None:
        options = table.read(Cursor(head.rest, log), owner)
        return Statement(spec.name, head.label, None, options, head.position)
    before, after = _split_at_slash(spec, head.rest, log) if spec.options else (head.rest, None)
    body: object
    if isinstance(spec.body, OptionTable):
        body = spec.body.read(Cursor(before, log), owner)
    else:
        body = spec.body(before)
    options = table.read(after, owner) if after else Options(table)
    return Statement(spec.name, head.label, body, options, head.position)


def _split_at_slash(
    spec: StatementSpec, fragment: Fragment, log: Log
) -> tuple[Fragment, Cursor | None]:
    if "/" not in fragment.text:
        return fragment, None
    cursor = Cursor(fragment, log)
    if spec.name == "model" and cursor.sees("symbol", "/", ahead=1):
        cursor.index = 2  # that slash is the one of events/trials
    while not cursor.at_end:
        item = cursor.take()
        if item.kind == "symbol" and item.value == "/":
            return fragment.slice(0, item.start), cursor
    return fragment, None
