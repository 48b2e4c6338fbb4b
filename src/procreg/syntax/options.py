"""Option tables. Scripts, Python keywords, `procreg check` and the docs all read the same one."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import field
from keyword import iskeyword
from typing import Any

from procreg.errors import Position, SasError, UnknownKeywordError, UnsupportedError, unsupported
from procreg.log import Log
from procreg.record import record
from procreg.spelling import one_slip_from, suggestion
from procreg.syntax.items import Cursor

_UNITS = ("in", "cm", "mm", "pt", "px", "pct", "cells", "%")


class Kind:
    """What follows `name=`. Subclasses are in `kinds.py`; a procedure may add its own."""

    description = "value"  # for the support table

    def read(self, cursor: Cursor, name: str) -> Any:
        """Take the value from the cursor. `name` is the option's, for messages."""
        raise NotImplementedError


@record
class Option:
    """Names are in lower case. Without a `kind` it is a flag, False unless given."""

    name: str
    kind: Kind | None = None
    default: Any = None
    aliases: Sequence[str] = ()
    bare: Any = None  # its value when `=value` is left out, if that is allowed
    arguments: "OptionTable | Kind | None" = None  # what `name(...)` may hold


@record(slots=True)
class Setting:
    option: Option
    value: Any
    arguments: Any
    position: Position


def python_name(name: str) -> str:
    """How the Python API, and so a port, spells an option, a statement or a procedure."""
    return "classes" if name == "class" else f"{name}_" if iskeyword(name) else name


def flags(names: str) -> list[Option]:
    """Flags from a text such as `"noint clb hcc|white"`, where `|` joins aliases."""
    spellings = (entry.split("|") for entry in names.split())
    return [Option(name, aliases=aliases) for name, *aliases in spellings]


def flag_with(names: str, *options: Option, switches: str = "", cosmetic: str = "") -> Option:
    """A flag such as `fitplot|fit`, which takes options and further flags in parentheses."""
    name, *aliases = names.split("|")
    arguments = OptionTable(*options, *flags(switches), cosmetic=cosmetic)
    return Option(name, aliases=aliases, arguments=arguments)


class OptionTable:
    """`cosmetic` names pass with a note, `unsupported` ones are refused; blanks separate them."""

    def __init__(self, *options: Option, cosmetic: str = "", unsupported: str = "") -> None:
        self.options = {option.name: option for option in options}
        self.cosmetic = cosmetic.split()
        self.unsupported = unsupported.split()
        self._spellings = {name: name for name in (*self.cosmetic, *self.unsupported)} | {
            name: option.name for option in options for name in (*option.aliases, option.name)
        }

    def find(self, spelling: str) -> Option | None:
        return self.options.get(self._spellings.get(spelling.lower(), ""))

    @property
    def spellings(self) -> Collection[str]:
        return self._spellings

    def read(self, cursor: Cursor, owner: str) -> "Options":
        """Read options to the cursor's end. `owner` is for messages: "the MODEL statement"."""
        settings: list[Setting | None] = []
        refusal = None
        while not cursor.at_end:
            if cursor.accept(",", "/"):
                continue
            start = cursor.index
            try:
                settings.append(self.read_one(cursor, owner))
            except UnsupportedError as error:
                if not cursor.log:
                    raise
                if refusal:
                    cursor.log.error(refusal)  # so that all are named, and the last is raised
                refusal = error
                skip_option(cursor, start)
            except SasError:
                if not refusal:
                    raise
                break  # it may be the rest of a refused option, whose form we do not know
        if refusal:
            raise refusal
        return Options(self, [setting for setting in settings if setting])

    def read_one(self, cursor: Cursor, owner: str) -> Setting | None:
        position = cursor.position
        word = cursor.take("word", f"an option of {owner}").value
        name = keyword(word, self._spellings, f"option of {owner}", position, cursor.log)
        if option := self.options.get(name):
            return _read_setting(option, cursor, position)
        if name in self.unsupported:
            raise unsupported(f"Option {name.upper()} of {owner}", position)
        skip_value(cursor)
        if cursor.log:
            cursor.log.note(f"Option {name.upper()} only changes looks, and is not applied.")
        return None


def keyword(
    word: str, spellings: Mapping[str, str], what: str, position: Position, log: Log | None
) -> str:
    """The name that `word` spells. One slip from exactly one name is taken for it, as in SAS."""
    if word.lower() in spellings:
        return spellings[word.lower()]
    close = {spellings[spelling]: spelling for spelling in one_slip_from(word, spellings)}
    if len(close) == 1 and log:
        ((name, spelling),) = close.items()
        log.warning(f"Assuming the symbol {spelling.upper()} was misspelled as {word}.", position)
        return name
    hint = suggestion(word, (spelling.upper() for spelling in spellings))
    raise UnknownKeywordError(f"{word.upper()} is not a valid {what}.{hint}", position)


def _read_setting(option: Option, cursor: Cursor, position: Position) -> Setting:
    shown = option.name.upper()
    arguments = None
    if option.arguments and cursor.sees("group"):
        inside = cursor.group()
        arguments = option.arguments.read(inside, shown)
        inside.finish()
    if option.kind is None:
        if cursor.sees("symbol", "="):
            raise SasError(f"Option {shown} takes no value.", position)
        return Setting(option, True, arguments, position)
    if cursor.accept("="):
        return Setting(option, option.kind.read(cursor, shown), arguments, position)
    if option.bare is None:
        raise cursor.error(f"'=' and a value after {shown}")
    return Setting(option, option.bare, arguments, position)


def skip_option(cursor: Cursor, start: int) -> None:
    """Pass over the whole of an option that could not be read, from the item where it starts."""
    cursor.index = start + 1
    with suppress(SasError):
        skip_value(cursor)


def skip_value(cursor: Cursor) -> None:
    """Pass over what follows the name of an option that is not applied."""
    if cursor.sees("group"):
        cursor.take()
    if not cursor.accept("="):
        return
    if cursor.accept("{", "["):
        while not cursor.accept("}", "]"):
            cursor.take(expected="a closing bracket")
        return
    cursor.accept("-", "+", "#")
    value = cursor.take()
    while not (cursor.at_end or cursor.sees_assignment()):
        if cursor.sees("word") and not cursor.sees("word", "to", "by", *_UNITS):
            return
        if cursor.sees("text") and value.kind != "text":
            return
        cursor.take()


@record
class Options:
    """The options of one statement. `in` tells what was given; indexing falls back on defaults."""

    table: OptionTable
    settings: Sequence[Setting] = ()  # in the order typed, repeats included
    _latest: dict[str, Setting] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_latest", {s.option.name: s for s in self.settings})

    def __contains__(self, name: str) -> bool:
        return name in self._latest

    def __iter__(self) -> Iterator[str]:
        return iter(self._latest)

    def __getitem__(self, name: str) -> Any:
        if name in self._latest:
            return self._latest[name].value
        option = self.table.options[name]
        return False if option.kind is None else option.default

    def arguments(self, name: str) -> Any:
        """What `name(...)` held: empty Options, or None for a Kind, if it was not written."""
        if name in self._latest and self._latest[name].arguments is not None:
            return self._latest[name].arguments
        expected = self.table.options[name].arguments
        return Options(expected) if isinstance(expected, OptionTable) else None

    def position(self, name: str) -> Position | None:
        return self._latest[name].position if name in self._latest else None
