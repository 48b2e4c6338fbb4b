"""Informats: how text is read as a value. Invalid data raises ValueError."""

import math
import re
import string
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from procreg.data.formats import reading_dates
from procreg.data.formats.base import SWAP_MARKS, Spec, parse_spec
from procreg.data.formats.epoch import YEAR_CUTOFF
from procreg.data.missing import MISSING, ORDER, special
from procreg.errors import Resource, SasError, unsupported
from procreg.limits import TEXT_LENGTH
from procreg.record import record
from procreg.spelling import suggestion

_NUMBER_CHARACTERS = string.digits + "+-.eE "
_MISSING_VALUES = {"": MISSING, ".": MISSING} | {
    f".{letter}": special(letter) for letter in ORDER if letter != "."
}
_DROP_MARKS = str.maketrans("", "", ",$% €)")
_LACKING = (
    r"\$?(NL|EUR[A-Z]{2}|S370F|[BE]8601|IS8601|N8601|UCS|UTF|VMS|VAX)\w*"
    r"|\$(ASCII|BASE64X|BINARY|CB|CHARZB|EBCDIC|HEX|OCTAL|PHEX|VARYING|CSTR|UUID)"
    r"|BITS|BZ|CB|FLOAT|IBR?|IEEE|MINGUO|MSEC|NENGO|PD|PDJUL[GI]|PDTIME|PIBR?|PK|PUNCH|RB|ROW"
    r"|SIZEKMG|STIMER|TODSTAMP|TRAILSGN|TU|WEEK[UVW]|YEN|ZD[BV]?"
    r"|\$REVER[JS]|ND8601\w+|RMFDUR|[RS]MFSTAMP|SHRSTAMP|JDATEYMD|JNENGO|SIZEKB?"
)


@record(slots=True)
class Informat:
    """A call reads all the text it is given: cutting a field to `width` is the caller's job.

    `sized` is false where the spelling has no width. Text comes back without trailing blanks.
    """

    name: str
    width: int
    read: Callable[[str], Any]
    is_text: bool = False
    sized: bool = True

    def __call__(self, text: str) -> Any:
        return self.read(text)


def read_number(text: str) -> float:
    """A number as SAS reads one. Blank, `.`, `._` and `.A` to `.Z` are missing."""
    if not text.strip(_NUMBER_CHARACTERS):  # keeps out inf, nan, 1_0 and digits of other scripts
        try:
            value = float(text)
        except ValueError:
            return _unusual_number(text)
        if math.isfinite(value):
            return value
    return _unusual_number(text)


def _unusual_number(text: str) -> float:
    text = text.strip(" ").upper()
    if text in _MISSING_VALUES:
        return _MISSING_VALUES[text]
    match = re.fullmatch(r"([+-]?) *(\d+(?:\.\d*)?|\.\d+)(?:[ED]([+-]?\d+))?", text, re.ASCII)
    if match and math.isfinite(value := float(f"{match[1]}{match[2]}e{match[3] or 0}")):
        return value
    raise ValueError(f"not a number: {text!r}")


def _read_marked(text: str) -> float:
    """COMMA: without commas, currency signs and inner dashes; parentheses make it negative."""
    bare = text.translate(_DROP_MARKS)
    if bare.startswith("("):
        bare = "-" + bare[1:]
    if text.strip() and not bare:
        raise ValueError(f"not a number: {text!r}")
    return read_number(re.sub(r"(?<=\d)-", "", bare))


def _read_percent(text: str) -> float:
    value = _read_marked(text)
    return value / 100 if "%" in text else value


def _swapped(read: Callable[[str], float]) -> Callable[[str], float]:
    return lambda text: MISSING if text.strip() == "." else read(text.translate(SWAP_MARKS))


def _in_base(base: int) -> Callable[[str], float]:
    def read(text: str) -> float:
        if text.strip(string.hexdigits + " ") or len(text.strip()) > 64:
            raise ValueError(f"not a number: {text!r}")
        return float(int(text, base))

    return _or_missing(read)


def _or_missing(read: Callable[[str], float]) -> Callable[[str], float]:
    def read_present(text: str) -> float:
        text = text.strip().upper()
        return _MISSING_VALUES[text] if text in _MISSING_VALUES else read(text)

    return read_present


def _read_text(text: str) -> str:
    text = text.strip(" ")
    return "" if text == "." else text


def _read_quoted(text: str) -> str:
    text = text.strip(" ")
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return text[1:-1].replace(text[0] * 2, text[0]).rstrip(" ")
    return text


def _with_implied_point(read: Callable[[str], float], decimals: int, point: str) -> Any:
    def read_scaled(text: str) -> float:
        value = read(text)
        return value if point in text or "E" in text.upper() else value / 10**decimals

    return read_scaled


# The reader, the default width, and the decimal point that overrides the d of w.d.
_NUMBERS: dict[str, tuple[Callable[[str], float], int, str]] = {
    **dict.fromkeys(("", "F", "BEST", "D", "E", "Z"), (read_number, 12, ".")),
    **dict.fromkeys(("COMMA", "DOLLAR", "EURO"), (_read_marked, 1, ".")),
    **dict.fromkeys(("COMMAX", "DOLLARX", "EUROX"), (_swapped(_read_marked), 1, ",")),
    "NUMX": (_swapped(read_number), 12, ","),
    "PERCENT": (_read_percent, 6, "."),
    "BINARY": (_in_base(2), 8, "."),
    "OCTAL": (_in_base(8), 3, "."),
    "HEX": (_in_base(16), 8, "."),
}
_TEXTS: dict[str, Callable[[str], str]] = {
    "$": _read_text,
    "$F": _read_text,
    "$CHAR": lambda text: text.rstrip(" "),
    "$UPCASE": lambda text: _read_text(text).upper(),
    "$QUOTE": _read_quoted,
}
BUILTIN_INFORMATS = frozenset({*_NUMBERS, *_TEXTS, *reading_dates.READERS})


def get_informat(text: str) -> Informat:
    """The built-in informat spelled `COMMA10.2`, `$8.` or `mmddyy10.`."""
    return _informat(text, YEAR_CUTOFF.get())


@lru_cache(maxsize=256)
def _informat(text: str, year_cutoff: int) -> Informat:
    """A date informat remembers what it has read, so each cutoff needs one of its own."""
    spec = parse_spec(text, "informat")
    if spec.name in _TEXTS:
        return sized_informat(spec, _TEXTS[spec.name], 8)
    if spec.name in _NUMBERS:
        read, default, point = _NUMBERS[spec.name]
        if spec.decimals:
            read = _with_implied_point(read, min(spec.decimals, 31), point)
        return sized_informat(spec, read, default)
    if spec.name in reading_dates.READERS:
        read, default = reading_dates.READERS[spec.name]
        return sized_informat(spec, lru_cache(maxsize=1 << 14)(_or_missing(read)), default)
    if re.fullmatch(_LACKING, spec.name):
        raise unsupported(f"The informat {spec.name}")
    hint = suggestion(spec.name, sorted(filter(None, BUILTIN_INFORMATS)))
    raise SasError(
        f"The informat {spec.name} was not found or could not be loaded.{hint}",
        absent=Resource("format", spec.name),
    )


def sized_informat(spec: Spec, read: Callable[[str], Any], default: int) -> Informat:
    width = spec.checked_width("informat", default, 1, TEXT_LENGTH)
    return Informat(spec.name, width, read, spec.name.startswith("$"), spec.width is not None)
