"""Statements that act as soon as they are read, inside a step or between steps, and their types."""

import os
import re
from collections.abc import Sequence
from dataclasses import field

from procreg.errors import SasError, UnsupportedError, unsupported
from procreg.log import Log
from procreg.output.styled import StyledLine
from procreg.record import record
from procreg.session.ods_statements import OdsStatement, parse_ods
from procreg.session.system_options import SystemOptions, parse_options
from procreg.session.titles import read_title
from procreg.syntax.items import Cursor
from procreg.syntax.kinds import TEXT, TEXTS, Choice
from procreg.syntax.options import Option, OptionTable
from procreg.syntax.source import Fragment
from procreg.syntax.statements import Head

_NUMBERED = re.compile(r"(title|footnote|symbol|axis|legend|pattern)(\d{1,3})")
MOST_TITLES = 10
# SAS itself carries this out, with no shell.
_CHANGE_FOLDER = re.compile(r"""(['"]?)\s*(?:cd|chdir)\s+(?:/d\s+)?([^;&|<>`$\n]+?)\s*\1""", re.I)
_LIBNAME_OPTIONS = OptionTable(
    Option("access", Choice("readonly|read temp")),
    Option("inencoding", TEXT, aliases=["encoding"]),
    cosmetic="compress outencoding",
    unsupported="getnames mixed header",
)
_FILENAME_OPTIONS = OptionTable(
    Option("encoding", TEXT),
    Option("termstr", Choice("crlf lf cr")),
    cosmetic="lrecl debug",
    unsupported="recfm mod old user pass proxy",
)
_GRAPHICS = ("symbol", "axis", "legend", "pattern", "goptions")
_PASSED_OVER = ("dm", "page", "skip", "sasfile", "resetline", "sysecho", "checkpoint")
_REMOTE = ("signon", "signoff", "rsubmit", "endrsubmit")
_LACKING = ("missing", "lock", "catname", "cas", "caslib", "waitfor", "rget", "rdisplay", "macro")
_OTHERS = ("title", "footnote", "libname", "filename", "options", "ods", "x", "systask")
SPELLINGS = {name: name for name in (*_OTHERS, *_GRAPHICS, *_PASSED_OVER, *_REMOTE, *_LACKING)} | {
    "option": "options",
    "goption": "goptions",
}


@record
class Title:
    """TITLE or FOOTNOTE. It cancels the lines from `number` on, and sets one if it has a `text`."""

    is_footnote: bool
    number: int
    text: str | None
    styled: StyledLine | None = field(default=None, compare=False)  # `text` with its looks


@record
class Libname:
    """With neither folders nor librefs, it clears the name."""

    name: str
    folders: Sequence[str] = ()
    librefs: Sequence[str] = ()
    engine: str = ""
    read_only: bool = False
    encoding: str | None = None


@record
class Filename:
    """With no path it clears the name, unless the file is temporary."""

    name: str
    path: str | None = None
    encoding: str | None = None
    termstr: str | None = None
    is_temporary: bool = False


@record
class ChangeFolder:
    folder: str


@record
class GraphicsDefinition:
    """SYMBOL, AXIS and their kin. The plotting procedures read the options."""

    kind: str
    number: int
    options: Fragment


@record
class IdleStatement:
    """One that changes no result."""

    keyword: str


@record
class LostStatement:
    """One that failed or was refused. What it would have changed must not be used as it is."""

    head: Head
    refused: bool


GlobalStatement = (
    Title
    | Libname
    | Filename
    | ChangeFolder
    | GraphicsDefinition
    | SystemOptions
    | OdsStatement
    | IdleStatement
    | LostStatement
)


def global_name(head: Head) -> str | None:
    """Which global statement this is, if any."""
    name = SPELLINGS.get(split_number(head.keyword)[0])
    if head.rest.text == ":" or (name == "x" and head.rest.text[:1] in ("(", ":", "*", "-")):
        return None  # a label or an array element in a DATA step
    return None if head.label else name


def split_number(keyword: str) -> tuple[str, int]:
    match = _NUMBERED.fullmatch(keyword.lower())
    return (match[1], int(match[2])) if match else (keyword.lower(), 1)


def parse_global(head: Head, log: Log) -> GlobalStatement:
    name, number = global_name(head) or "", split_number(head.keyword)[1]
    match name:
        case "title" | "footnote":
            if not 1 <= number <= MOST_TITLES:
                raise SasError(f"{name.upper()} takes a number from 1 to 10.", head.position)
            if not head.rest.text:
                return Title(name == "footnote", number, None)
            line = read_title(head.rest)
            return Title(name == "footnote", number, line.run_together, line)
        case "libname":
            return _libname(head, log)
        case "filename":
            return _filename(head, log)
        case "options":
            return parse_options(Cursor(head.rest, log), log)
        case "ods":
            return parse_ods(Cursor(head.rest, log)) or IdleStatement(name)
        case "x" if change := _CHANGE_FOLDER.fullmatch(head.rest.text.strip()):
            return ChangeFolder(change[2].strip("'\""))
        case "x" | "systask":
            raise _command_refusal(head)
    if name in _GRAPHICS:
        return GraphicsDefinition(name, number, head.rest)
    if name in _LACKING:
        raise unsupported(f"The {name.upper()} statement", head.position)
    if name in _REMOTE:
        log.note(f"{name.upper()} is passed over: all steps run here, and share one WORK library.")
        return IdleStatement(name)
    return _pass_over(head, log)


def _pass_over(head: Head, log: Log) -> IdleStatement:
    log.note(f"The {head.keyword.upper()} statement changes no result, and is not run.")
    return IdleStatement(head.keyword.lower())


def _libname(head: Head, log: Log) -> Libname | IdleStatement:
    cursor = Cursor(head.rest, log)
    name = cursor.word().upper()
    if cursor.accept("list"):
        return _pass_over(head, log)
    if cursor.accept("clear") or cursor.at_end:
        return Libname(name)
    engine = cursor.word() if cursor.sees("word") else ""
    if engine and cursor.sees_assignment():  # a database, which options name
        raise unsupported(f"The {engine.upper()} engine of LIBNAME", head.position)
    places = cursor.group() if cursor.sees("group") else cursor
    folders, librefs = [], []
    while not (places.at_end or places.sees_assignment()):
        if places.sees("word") and places is not cursor:
            librefs.append(places.word().upper())
        elif not places.accept(","):
            folders.append(places.text())
    if not (folders or librefs):
        raise cursor.error("a quoted path")
    options = _LIBNAME_OPTIONS.read(cursor, "LIBNAME")
    read_only = options["access"] == "readonly"
    return Libname(name, folders, librefs, engine.lower(), read_only, options["inencoding"])


def _filename(head: Head, log: Log) -> Filename:
    cursor = Cursor(head.rest, log)
    name = cursor.word().upper()
    if cursor.accept("clear") or cursor.at_end:
        return Filename(name)
    device = cursor.word().lower() if cursor.sees("word") else "disk"
    if device == "pipe":
        raise _command_refusal(head)
    if device == "dummy":
        return Filename(name, os.devnull)
    if device not in ("disk", "url", "temp"):
        raise unsupported(f"FILENAME {device.upper()}", head.position)
    if device == "temp":
        return Filename(name, is_temporary=True)
    path, *others = TEXTS.read(cursor, "FILENAME")
    if others:
        raise unsupported("FILENAME with several files", head.position)
    options = _FILENAME_OPTIONS.read(cursor, "FILENAME")
    return Filename(name, path, options["encoding"], options["termstr"])


def _command_refusal(head: Head) -> UnsupportedError:
    message = f"{head.keyword.upper()} would run a system command, which procreg never does."
    return UnsupportedError(message, head.position)
