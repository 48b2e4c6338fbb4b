"""The OPTIONS statement."""

import re
from collections.abc import Collection, Iterable, Sequence

from procreg.errors import SasError, unsupported
from procreg.log import Log
from procreg.record import record
from procreg.session.autocall import read_added_folders, read_folders
from procreg.session.refusals import EVERY_STEP
from procreg.syntax.datasets import INPUT_DATASET, ROW_NUMBER
from procreg.syntax.items import Cursor
from procreg.syntax.kinds import COUNT, TEXT, Choice, Number, Reader
from procreg.syntax.options import Option, OptionTable, Setting, flags, skip_option

_NARROWEST, _WIDEST = 64, 256


def _linesize(cursor: Cursor) -> int:
    if end := cursor.accept("min", "max"):
        return _NARROWEST if end == "min" else _WIDEST
    return int(Number(_NARROWEST, _WIDEST, whole=True).read(cursor, "LINESIZE"))


def _cpu_count(cursor: Cursor) -> int | None:
    if cursor.accept("actual"):
        return None
    return int(Number(1, 1024, whole=True).read(cursor, "CPUCOUNT"))


def _catalog_names(cursor: Cursor) -> list[str]:
    return re.findall(r"(?<![/\w])[\w.]+", cursor.source(cursor.take()).text)  # without /LOCALE


def _only(cursor: Cursor, option: str, *values: str) -> str:
    position, value = cursor.position, TEXT.read(cursor, option).upper()
    if value not in values:
        raise unsupported(f"{option}={value}", position)
    return values[0]


# These ask for what procreg does anyway.
_USUAL = """
    nodate nosource nosource2 nomprint nomlogic nosymbolgen nomacrogen noovp nodetails
    nofullstimer stimer dsnferr vnferr macro merror serror mautosource nodmssynchk noquotelenmax
    noxwait noxsync nocaps nomtrace nomprintnest nomlogicnest nomstored nosgen nocardimage
    noimplmac nomrecall nomfile
"""
# Without one of these a step has the same result, or fails by itself.
_CHANGES_NO_STEP = """
    linesize cpucount threads nothreads center nocenter notes nonotes fmterr nofmterr fmtsearch
    mstored sasmstore sasautos append insert cmplib nodsnferr novnferr dkricond encoding mfile
    dflang errorcheck number nonumber
"""
_READ_RAW_DATA = ("data", "import")
_CHANGES_SOME_STEPS = {
    **dict.fromkeys(("datestyle", "invaliddata"), _READ_RAW_DATA),
    **dict.fromkeys(("datastmtchk", "mergenoby", "varinitchk", "varlenchk"), ("data",)),
    "sortseq": ("sort", "sql"),
    "sortdup": ("sort",),
}

OPTIONS = OptionTable(
    Option("linesize", Reader("64 to 256, MIN or MAX", _linesize), aliases=["ls"]),
    Option("obs", ROW_NUMBER),
    Option("firstobs", Number(1, whole=True)),
    Option("missing", TEXT),
    Option("mindelimiter", TEXT),
    Option("validvarname", Choice("v7 any", unsupported="upcase v6")),
    Option("cpucount", Reader("whole number or ACTUAL", _cpu_count)),
    Option("_last_", INPUT_DATASET),
    Option("yearcutoff", Number(1582, 9900, whole=True)),
    Option("datastmtchk", Choice("corekeywords allkeywords none")),
    Option("mergenoby", Choice("nowarn warn error")),
    Option("syscc", COUNT),
    Option("sysparm", TEXT),
    *flags("replace noreplace errorabend|errabend noerrorabend|noerrabend"),
    *flags("syntaxcheck nosyntaxcheck"),
    # These are taken with the values that ask for what procreg does anyway.
    Option("errorcheck", Choice("normal strict")),
    Option("dkricond", Choice("error", unsupported="warn|warning nowarn|nowarning")),
    Option("dkrocond", Choice("warn|warning nowarn|nowarning", unsupported="error")),
    Option("varinitchk", Choice("note nonote", unsupported="warn error abend")),
    Option("varlenchk", Choice("warn nowarn", unsupported="error")),
    Option("datestyle", Choice("mdy locale", unsupported="myd ymd ydm dmy dym")),
    Option(
        "locale",
        Reader("EN_US", lambda cursor: _only(cursor, "LOCALE", "EN_US", "ENGLISH_UNITEDSTATES")),
    ),
    Option("user", Reader("WORK", lambda cursor: _only(cursor, "USER", "WORK"))),
    *flags("center|centre nocenter|nocentre label nolabel byline nobyline notes nonotes"),
    *flags("number nonumber"),
    *flags("fmterr nofmterr threads nothreads minoperator nominoperator"),
    *flags(_USUAL),
    # Macros last for the run, and are found whichever library they were meant for.
    *flags("mstored"),
    Option("sasmstore", TEXT),
    Option("sasautos", Reader("folders", read_folders)),
    *(
        Option(name, Reader("(SASAUTOS=folders)", read_added_folders))
        for name in ("append", "insert")
    ),
    *flags("nomautosource"),
    Option("fmtsearch", Reader("(libraries)", _catalog_names)),
    cosmetic="""
        pagesize ps pageno date formchar formdlim orientation papersize leftmargin
        rightmargin topmargin bottommargin source source2 mprint mlogic symbolgen macrogen
        mprintnest mlogicnest mcompilenote msglevel errors fullstimer nostimer ovp details
        dtreset nodtreset skip compress bufsize bufno sortsize memsize sumsize device dev
        printerpath colorprinting nocolorprinting validmemname quotelenmax xwait xsync
        helpbrowser noautocorrect autocorrect lrecl noserror nomerror
        mtrace sgen mrecall spool nospool cleanup nocleanup textureloc gwindow nogwindow
        mautolocdisplay nomautolocdisplay pagebreakinitial nopagebreakinitial reuse noreuse
        dlcreatedir nodlcreatedir bomfile nobomfile gstyle nogstyle extendobscounter dsoptions
        pdfsecurity pdfpageview pdfpagelayout sortpgm news logparm
        comamid remote connectremote autosignon mautocomploc xmin noxmin sysprintfont papertype
    """,
    unsupported="""
        nodsnferr novnferr caps encoding sortseq cmplib set nomacro invaliddata cardimage
        s s2 probsig mfile decimalconv fmtlocale dflang sortdup
    """,
)


@record
class SystemOptions:
    """The OPTIONS statement. `lost` names the options that were refused or could not be read."""

    settings: Sequence[Setting]
    lost: Sequence[str]


def parse_options(cursor: Cursor, log: Log) -> SystemOptions:
    """As in SAS, one option that is wrong does not hold back the others."""
    settings, lost = [], []
    while not cursor.at_end:
        if cursor.accept(","):
            continue
        start = cursor.index
        try:
            if setting := _read_option(cursor):
                settings.append(setting)
        except SasError as error:
            log.error(error)
            lost += known_options([str(cursor.items[start].value)])
            skip_option(cursor, start)
    return SystemOptions(settings, lost)


def _read_option(cursor: Cursor) -> Setting | None:
    position = cursor.position
    lacks_equals = cursor.sees("number", ahead=1) or cursor.sees("text", ahead=1)  # `ls 80`
    option = OPTIONS.find(cursor.items[cursor.index].value) if cursor.sees("word") else None
    if lacks_equals and option and option.kind:
        return Setting(option, option.kind.read(cursor, cursor.word().upper()), None, position)
    setting = OPTIONS.read_one(cursor, "OPTIONS")
    if lacks_equals and not setting:
        cursor.take()
    return setting


def known_options(words: Iterable[str]) -> list[str]:
    """The names of those words that are options, other than of looks."""
    names = [option.name if (option := OPTIONS.find(word)) else word.lower() for word in words]
    return [name for name in names if name in OPTIONS.options or name in OPTIONS.unsupported]


def steps_changed_by(option: str) -> Collection[str]:
    """Which steps may not run after an option is lost."""
    if option in _CHANGES_NO_STEP.split() or option in _USUAL.split():
        return ()
    return _CHANGES_SOME_STEPS.get(option, EVERY_STEP)
