"""The ways that people write numbers, dates and times in a table.

Unlike an informat, which is told what to expect and forgives much, a spelling must recognise its
values, so it gives None for anything else.
"""

import math
import re
from collections.abc import Callable
from functools import partial

from procreg.data.files.names import INVISIBLE
from procreg.data.formats.epoch import MONTHS, from_parts
from procreg.record import record

_GAPS = " \u00a0\u202f'’"
_POINT = (
    rf"(?:[1-9]\d{{0,2}}(?:,\d{{2,3}})*,\d{{3}}|[1-9]\d{{0,2}}(?:[{_GAPS}]\d{{3}})+|\d*)(?:\.\d*)?"
)
_COMMA = rf"(?:[1-9]\d{{0,2}}(?:[.{_GAPS}]\d{{3}})+|\d*)(?:,\d+)?"
_EXPONENT = r"(?:[eE][-+]?\d+)?"
# Typeset minus signs, and the full-width digits, signs and marks of East Asian keyboards.
_AS_ASCII = str.maketrans("−–", "--", INVISIBLE) | {c + 0xFEE0: c for c in b"+,-.0123456789"}
_CLOCK = r"(\d{1,4}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?\s?([AaPp][Mm])?"


@record(slots=True)
class Spelling:
    """`takes_plain` says that bare numbers may stand among its values, and mean what they say."""

    parse: Callable[[str], float | None]
    format: str
    informat: str
    takes_plain: bool = False
    decimal_comma: bool = False
    day_first: bool = False


def _number(text: str, digits: str = r"\d*\.?\d*", drop: str = "") -> float | None:
    text = text if text.isascii() else text.translate(_AS_ASCII)
    if not re.fullmatch(rf"[-+]?{digits}{_EXPONENT}", text, re.ASCII):
        return None
    for character in drop:
        text = text.replace(character, "")
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


_with_point = partial(_number, digits=_POINT, drop="," + _GAPS)
_with_comma = partial(_number, digits=_COMMA, drop="." + _GAPS)


def _minus_first(text: str) -> str:
    """Accountants, and SAS's PERCENT format, write -5 as (5) or 5-."""
    if text[0] == "(" and text[-1] == ")":
        return "-" + text[1:-1].strip()
    return "-" + text[:-1] if text[-1] == "-" else text


def _money(text: str, number: Callable[[str], float | None], sign: str) -> float | None:
    text = _minus_first(text)
    return number(re.sub(rf"^([-+−]?)[{sign}]\s?|\s?[{sign}]$", r"\1", text, count=1))


def _percent(text: str, number: Callable[[str], float | None]) -> float | None:
    text = _minus_first(text)
    if not text.endswith("%"):
        return 0.0 if number(text) == 0 else None
    value = number(text[:-1].rstrip())
    if value is None:
        return None
    digits, _, exponent = repr(value).partition("e")
    return float(f"{digits}e{int(exponent or 0) - 2}")  # 12.3% is 0.123 to the last bit


def _day(year: str, month: str, day: str) -> float | None:
    if not month.isdigit():
        named = [at for at, name in enumerate(MONTHS, 1) if name.startswith(month.title())]
        month = str(named[0]) if named else "0"
    try:
        return from_parts(int(year), int(month), int(day))
    except ValueError:
        return None


def _date(text: str, patterns: tuple[str, ...]) -> float | None:
    for pattern in patterns:
        if match := re.fullmatch(pattern, text, re.ASCII):
            return _day(match["y"], match["m"], match["d"])
    return None


def _time(text: str) -> float | None:
    if not (match := re.fullmatch(_CLOCK, text, re.ASCII)):
        return None
    hours = int(match[1])
    if match[4]:
        hours = hours % 12 + (12 if match[4].lower() == "pm" else 0)
    return hours * 3600 + int(match[2]) * 60 + float(match[3] or 0)


def _datetime(text: str, patterns: tuple[str, ...]) -> float | None:
    match = re.fullmatch(r"(.+?\d)(?:,? +|[T:])(\d\d?:\d\d.*?)(?:Z| UTC|\+00:?00)?", text)
    day, time = (
        (_date(match[1], patterns), _time(match[2])) if match else (_date(text, patterns), 0)
    )
    return None if day is None or time is None else day * 86400 + time


_D, _M, _Y, _NAME = (
    r"(?P<d>\d\d?)",
    r"(?P<m>\d\d?)",
    r"(?P<y>\d{4}|\d\d)",
    r"(?P<m>[A-Za-z]{3,9})\.?",
)
_YMD = (rf"(?P<y>\d{{4}})[-/.]{_M}[-/.]{_D}",)
_NAMED = (rf"{_D}[- /]?{_NAME}[- /]?{_Y}", rf"{_NAME} {_D},? {_Y}")
_MDY = (rf"{_M}/{_D}/{_Y}", rf"{_M}-{_D}-{_Y}", *_YMD, *_NAMED)
# 1.2.10 is more likely a version or a section than a date.
_DOTTED = (rf"{_D}\.{_M}\.(?P<y>\d{{4}})", r"(?P<d>\d\d)\.(?P<m>\d\d)\.(?P<y>\d\d)")
_DMY = (rf"{_D}/{_M}/{_Y}", rf"{_D}-{_M}-{_Y}", *_DOTTED, *_YMD, *_NAMED)

PLAIN = Spelling(_number, "BEST12.", "BEST32.", takes_plain=True)
GROUPED = Spelling(_with_point, "COMMA12.", "COMMA32.", takes_plain=True)
DECIMAL_COMMA = Spelling(_with_comma, "BEST12.", "COMMAX32.", takes_plain=True, decimal_comma=True)
ISO_DATE = Spelling(partial(_date, patterns=_YMD), "YYMMDD10.", "YYMMDD10.")
ISO_DATETIME = Spelling(partial(_datetime, patterns=_YMD), "DATETIME.", "ANYDTDTM40.")
MONTH_FIRST = Spelling(partial(_date, patterns=_MDY), "MMDDYY10.", "MMDDYY10.")
TIME = Spelling(_time, "TIME20.3", "TIME20.3")

# In order of preference, where several fit a column.
SPELLINGS = (
    PLAIN,
    GROUPED,
    DECIMAL_COMMA,
    Spelling(partial(_money, number=_with_point, sign="$"), "DOLLAR12.2", "COMMA32.", True),
    *(
        Spelling(partial(_money, number=number, sign=sign), "BEST12.", "BEST32.", True, comma)
        for number, comma, signs in [(_with_point, False, "€£¥"), (_with_comma, True, "$€£")]
        for sign in signs
    ),
    Spelling(partial(_percent, number=_with_point), "PERCENT12.2", "PERCENT32."),
    Spelling(partial(_percent, number=_with_comma), "PERCENT12.2", "PERCENT32.", False, True),
    ISO_DATE,
    Spelling(partial(_date, patterns=_NAMED), "DATE9.", "DATE9."),
    MONTH_FIRST,
    Spelling(partial(_date, patterns=_DMY), "DDMMYY10.", "DDMMYY10.", day_first=True),
    TIME,
    ISO_DATETIME,
    Spelling(partial(_datetime, patterns=_MDY), "DATETIME.", "ANYDTDTM40."),
    Spelling(partial(_datetime, patterns=_DMY), "DATETIME.", "ANYDTDTM40.", day_first=True),
)


def is_value(text: str) -> bool:
    """Whether `text` is a number, date or time in any spelling."""
    text = text.strip()
    return bool(re.search(r"\d", text)) and any(s.parse(text) is not None for s in SPELLINGS)
