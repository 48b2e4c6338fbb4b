"""Functions of dates, times and datetimes."""

import calendar
from collections.abc import Callable
from datetime import date, datetime
from typing import Any

from procreg.data.formats.epoch import (
    DAY,
    YEAR_CUTOFF,
    day_of_year,
    from_date,
    from_julian,
    from_parts,
    quarter,
    to_date,
)
from procreg.data.functions import date_columns
from procreg.data.functions.base import Function, by_name, numeric
from procreg.data.functions.intervals import intck, intck_of_columns, intnx, intnx_of_columns
from procreg.rehearsal import now


def _now() -> float:
    return (now() - datetime(1960, 1, 1)).total_seconds()


def _dhms(days: Any, hours: Any, minutes: Any, seconds: Any) -> Any:
    return days * DAY + hours * 3600 + minutes * 60 + seconds


def _mdy(month: float, day: float, year: float) -> float:
    return from_parts(int(year), int(month), int(day))


def _yyq(year: float, number: float) -> float:
    return from_parts(int(year), 3 * int(number) - 2, 1)


def _julian(day: date, short: bool) -> int:
    short = short and 0 <= day.year - YEAR_CUTOFF.get() < 100
    return (day.year % 100 if short else day.year) * 1000 + day_of_year(day)


def _week(days: float, rule: str | None = None) -> float:
    day, rule = to_date(days), (rule or "U").strip().upper()
    if rule not in ("U", "V", "W"):
        raise ValueError("no such rule")
    return float(day.isocalendar().week if rule == "V" else day.strftime(f"%{rule}"))


def _nwkdom(n: float, weekday: float, month: float, year: float) -> float:
    if not (1 <= n <= 5 and 1 <= weekday <= 7):
        raise ValueError("no such weekday")
    first = from_parts(int(year), int(month), 1)
    days = first + (int(weekday) - 2 - to_date(first).weekday()) % 7 + 7 * (int(n) - 1)
    return days if to_date(days).month == int(month) else days - 7


def _days_360(start: date, end: date) -> int:
    def ends_february(day: date) -> bool:
        return day.month == 2 and day.day == 28 + calendar.isleap(day.year)

    first = 30 if start.day == 31 or ends_february(start) else start.day
    last = end.day
    if (last == 31 and first == 30) or (ends_february(start) and ends_february(end)):
        last = 30
    return (end.year - start.year) * 360 + (end.month - start.month) * 30 + last - first


def _basis(text: str) -> str:
    text = text.strip().upper()
    return {"ACTUAL": "ACT/ACT", "360": "30/360"}.get(text, text)


def _datdif(start: float, end: float, basis: str) -> float:
    first, last = to_date(start), to_date(end)
    if _basis(basis) == "30/360":
        return float(_days_360(first, last))
    if _basis(basis) in ("ACT/ACT", "ACT/360", "ACT/365"):
        return float((last - first).days)
    raise ValueError("no such basis")


def _yrdif(start: float, end: float, basis: str | None = None) -> float:
    basis = _basis(basis or "AGE")
    if basis not in ("AGE", "ACT/ACT"):
        return _datdif(start, end, basis) / (365 if basis == "ACT/365" else 360)

    def part_of_year(day: date) -> float:
        if basis == "AGE":  # every year has 365 days, and 29 February is the 28th
            leap_day_past = calendar.isleap(day.year) and day_of_year(day) >= 60
            return (day_of_year(day) - leap_day_past) / 365
        return (day_of_year(day) - 1) / (365 + calendar.isleap(day.year))

    first, last = to_date(start), to_date(end)
    return last.year - first.year + (part_of_year(last) - part_of_year(first))


def _of_day(
    name: str, part: Callable[[date], int], vector: Callable[..., Any] | None = None
) -> Function:
    return numeric(name, "n", lambda days: float(part(to_date(days))), vector)


def _arithmetic(name: str, signature: str, compute: Callable[..., Any]) -> Function:
    return numeric(name, signature, compute, compute)


FUNCTIONS = by_name(
    Function("TODAY", "", lambda: from_date(now().date())),
    Function("DATE", "", lambda: from_date(now().date())),
    Function("DATETIME", "", _now),
    Function("TIME", "", lambda: _now() % DAY),
    _of_day("YEAR", lambda day: day.year, date_columns.year),
    _of_day("QTR", quarter, date_columns.quarter),
    _of_day("MONTH", lambda day: day.month, date_columns.month),
    _of_day("DAY", lambda day: day.day, date_columns.day),
    _of_day("WEEKDAY", lambda day: day.isoweekday() % 7 + 1, date_columns.weekday),
    _of_day("JULDATE", lambda day: _julian(day, short=True)),
    _of_day("JULDATE7", lambda day: _julian(day, short=False)),
    _arithmetic("DATEPART", "n", lambda seconds: seconds // DAY),
    _arithmetic("TIMEPART", "n", lambda seconds: seconds % DAY),
    _arithmetic("HOUR", "n", lambda seconds: seconds % DAY // 3600),
    _arithmetic("MINUTE", "n", lambda seconds: seconds % 3600 // 60),
    _arithmetic("SECOND", "n", lambda seconds: seconds % 60),
    _arithmetic("HMS", "nnn", lambda *parts: _dhms(0.0, *parts)),
    _arithmetic("DHMS", "nnnn", _dhms),
    numeric("MDY", "nnn", _mdy, date_columns.mdy),
    numeric("YYQ", "nn", _yyq),
    numeric("DATEJUL", "n", lambda number: from_julian(int(number))),
    numeric("WEEK", "n|c", _week),
    numeric("NWKDOM", "nnnn", _nwkdom),
    numeric("DATDIF", "nnc", _datdif),
    numeric("YRDIF", "nn|c", _yrdif),
    numeric("INTCK", "cnn|c", intck, intck_of_columns),
    numeric("INTNX", "cnn|c", intnx, intnx_of_columns),
)
