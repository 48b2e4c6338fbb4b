"""The forms of the ODS statement, and how they are read."""

from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from typing import Any, Literal

from procreg.errors import SasError, unsupported
from procreg.output.capture import OutputPath
from procreg.record import record
from procreg.session import ods_options
from procreg.session.documents import FORMATS
from procreg.syntax.datasets import DatasetRef, FileRef, read_dataset
from procreg.syntax.items import Cursor
from procreg.syntax.kinds import TEXT, Choice
from procreg.syntax.options import Option, OptionTable, flags, keyword

ALL_DESTINATIONS = "_all_"

_LOOKS = """
    results noresults proclabel path layout region usegopt nousegopt
    preferences show verify decimal_align no_decimal_align
"""
_LACKING = """
    csv csvall word powerpoint latex markup xml printer ps document epub msoffice2k chtml
    phtml htmlcss package
"""
_WORDS = f"""
    output select exclude graphics listing html rtf pdf excel trace text escapechar startpage _all_
    {_LOOKS} {_LACKING}
"""
_SPELLINGS = {word: word for word in _WORDS.split()} | {
    "html5": "html",
    "tagsets.rtf": "rtf",
    "proctitle": "proctitle",
    "ptitle": "proctitle",
    "noproctitle": "noproctitle",
    "noptitle": "noproctitle",
}
_PATH_OPTIONS = OptionTable(
    Option("persist", Choice("run proc"), bare="proc"), *flags("nowarn"), unsupported="match_all"
)


@record
class OdsSelect:
    """SELECT or EXCLUDE. With no `paths` it is SELECT NONE, or EXCLUDE NONE."""

    selects: bool
    paths: Sequence[OutputPath] = ()
    destination: str = ALL_DESTINATIONS


@record
class OdsOutput:
    clears: bool
    requests: Sequence[tuple[OutputPath, DatasetRef]]


@record
class OdsOpen:
    """It also changes a destination that is open. `arrangement` holds an Arrangement's fields."""

    destination: str
    file: FileRef | None = None
    folder: FileRef | None = None
    arrangement: Mapping[str, Any] = field(default_factory=dict)
    text: str | None = None


@record
class OdsClose:
    destination: str


@record
class OdsSwitch:
    name: Literal["trace", "proctitle"]
    is_on: bool


@record
class OdsText:
    text: str
    destination: str = ALL_DESTINATIONS


@record
class OdsGraphics:
    is_on: bool | None
    size: Mapping[str, float | None]


@record
class OdsEscape:
    character: str


@record
class OdsArrange:
    """`arrangement` holds an Arrangement's fields, for a destination that is open already."""

    destination: str
    arrangement: Mapping[str, Any]


OdsStatement = (
    OdsSelect
    | OdsOutput
    | OdsOpen
    | OdsClose
    | OdsSwitch
    | OdsText
    | OdsGraphics
    | OdsEscape
    | OdsArrange
)


def parse_ods(cursor: Cursor) -> OdsStatement | None:
    """None for a statement that changes nothing."""
    position = cursor.position
    word = cursor.word()
    if word.lower().startswith("tagsets.") and word.lower() not in _SPELLINGS:
        word = "markup"
    name = keyword(word, _SPELLINGS, "ODS statement", position, cursor.log)
    if name in ("select", "exclude"):
        return _selection(name == "select", cursor)
    if name == "output":
        return _output(cursor)
    if name in ("listing", "_all_", *FORMATS):
        return _destination(name, cursor)
    if name in _LACKING.split():
        if not cursor.accept("close"):
            raise unsupported(f"ODS {word.upper()}", position)
        return None
    if name in _LOOKS.split():
        if cursor.log:
            cursor.log.note(f"ODS {name.upper()} only changes looks, and is not applied.")
        return None
    return _switch(name, cursor)


def _switch(name: str, cursor: Cursor) -> OdsStatement:
    if name == "graphics":
        options = ods_options.GRAPHICS_OPTIONS.read(cursor, "ODS GRAPHICS")
        is_on = options["on"] if options["on"] or options["off"] else None
        return OdsGraphics(is_on, ods_options.plot_size(options))
    if name == "escapechar":
        cursor.accept("=")
        return OdsEscape(TEXT.read(cursor, "ESCAPECHAR").strip()[:1])
    if name == "startpage":
        cursor.expect("=")
        startpage = ods_options.STARTPAGE.read(cursor, "STARTPAGE")
        return OdsArrange(ALL_DESTINATIONS, ods_options.page_arrangement(startpage))
    if name == "trace":
        return OdsSwitch("trace", cursor.accept("on", "off", "output") != "off")
    if name == "text":
        cursor.expect("=")
        return OdsText(cursor.text())
    cursor.finish()
    return OdsSwitch("proctitle", name == "proctitle")


def _selection(selects: bool, cursor: Cursor) -> OdsSelect:
    if whole := cursor.accept("all", "none", "_all_"):
        cursor.finish()
        return OdsSelect(selects == (whole == "none"))
    if cursor.sees("word", "where") and cursor.sees_assignment():
        raise unsupported("WHERE= in ODS SELECT and EXCLUDE", cursor.position)
    paths = []
    while not cursor.at_end:
        paths.append(_read_path(cursor))
        cursor.accept(",")
    return OdsSelect(selects, paths)


def _output(cursor: Cursor) -> OdsOutput:
    clears = bool(cursor.accept("close", "clear"))
    requests = []
    while not cursor.at_end:
        path = _read_path(cursor)
        cursor.expect("=")
        requests.append((path, read_dataset(cursor)))
    return OdsOutput(clears, requests)


def _destination(name: str, cursor: Cursor) -> OdsStatement | None:
    if cursor.sees("group"):
        cursor.take()  # an id; one file of each kind is open at a time
    if cursor.accept("close"):
        return OdsClose(name)
    if action := cursor.accept("select", "exclude"):
        return replace(_selection(action == "select", cursor), destination=name)
    table = ods_options.EXCEL_OPTIONS if name == "excel" else ods_options.DESTINATION_OPTIONS
    settings = {}
    arrangement: dict[str, Any] = {}
    while not cursor.at_end:
        if setting := table.read_one(cursor, f"ODS {name.upper()}"):
            settings[setting.option.name] = setting.value
            if setting.option.name == "startpage":
                arrangement |= ods_options.page_arrangement(setting.value)
            elif setting.arguments:
                arrangement |= ods_options.sheet_arrangement(setting.arguments)
        if cursor.sees("group"):
            cursor.take()  # such as (url=none), which only links between files need
    if settings.keys() == {"text"}:
        return OdsText(settings["text"], name)
    if settings.keys() == {"startpage"}:
        return OdsArrange(name, arrangement)
    return OdsOpen(
        name, settings.get("file"), settings.get("path"), arrangement, settings.get("text")
    )


def _read_path(cursor: Cursor) -> OutputPath:
    position = cursor.position
    is_label = cursor.sees("text")
    parts = [cursor.text()] if is_label else cursor.word().split(".")
    if cursor.sees("symbol", "#", "."):
        raise unsupported("An ODS path with #n or quoted parts", position)
    if not all(parts):
        raise SasError("An ODS path cannot have an empty part.", position)
    options = _PATH_OPTIONS.read(cursor.group(), "ODS") if cursor.sees("group") else None
    persist = options and options["persist"]
    return OutputPath(parts, position, is_label, bool(persist), numbers_runs=persist == "run")
