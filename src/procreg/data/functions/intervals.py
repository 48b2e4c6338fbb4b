"""Calendar intervals such as MONTH, YEAR.7 and DTWEEK2, and INTCK and INTNX on them."""

import calendar
import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from procreg.data.formats.epoch import DAY, from_parts, to_date
from procreg.data.functions.base import where
from procreg.data.functions.date_columns import month_number, month_start
from procreg.errors import unsupported
from procreg.record import record


@record
class _PeriodNumbering:
    """Numbers the periods of one kind: the period of a value, and the first value of a period."""

    period: Callable[[float], int]
    start: Callable[[int], float]
    for_arrays: "_PeriodNumbering | None" = None


def _parts_of_month(*first_days: int) -> _PeriodNumbering:
    def period(days: float) -> int:
        day = to_date(days)
        months = (day.year - 1960) * 12 + day.month - 1
        return months * len(first_days) + sum(first <= day.day for first in first_days) - 1

    def start(number: int) -> float:
        months, part = divmod(number, len(first_days))
        if months < -378 * 12:
            raise ValueError("before the calendar")
        return from_parts(1960 + months // 12, months % 12 + 1, first_days[part])

    for_arrays = _PeriodNumbering(month_number, month_start) if first_days == (1,) else None
    return _PeriodNumbering(period, start, for_arrays)


def _quotient(value: Any, divisor: int) -> Any:
    """`//`, which for arrays is slow."""
    return np.floor(np.floor(value) / divisor) if type(value) is np.ndarray else value // divisor


def _even(size: int, origin: int = 0) -> _PeriodNumbering:
    return _PeriodNumbering(
        lambda value: int((value - origin) // size),
        lambda n: float(n * size + origin),
        _PeriodNumbering(lambda x: _quotient(x - origin, size), lambda n: n * size + origin),
    )


_MONTHS = _parts_of_month(1)
_MONDAY, _SUNDAY = -4, -5  # the last of each before 1960
_WEEKDAYS = _PeriodNumbering(
    lambda days: int((days - _MONDAY) // 7 * 5 + min((days - _MONDAY) % 7, 4)),
    lambda number: float(number // 5 * 7 + number % 5 + _MONDAY),
)
# The scale on which an interval is shifted, and the interval's length on that scale.
_OF_DATES = {
    "DAY": (_even(1), 1),
    "WEEKDAY": (_WEEKDAYS, 1),
    "WEEK": (_even(1, _SUNDAY), 7),
    "TENDAY": (_parts_of_month(1, 11, 21), 1),
    "SEMIMONTH": (_parts_of_month(1, 16), 1),
    "MONTH": (_MONTHS, 1),
    "QTR": (_MONTHS, 3),
    "SEMIYEAR": (_MONTHS, 6),
    "YEAR": (_MONTHS, 12),
}
_OF_TIMES = {"SECOND": (_even(1), 1), "MINUTE": (_even(60), 1), "HOUR": (_even(3600), 1)}
_DISCRETE = ("D", "DISC", "DISCRETE")
_BEGINNING, _MIDDLE, _END = (
    ("B", "BEGIN", "BEGINNING"),
    ("M", "MID", "MIDDLE"),
    ("E", "END", "ENDING"),
)
_EXACT = 1e15  # below this, arrays of floats count as integers do
_ALIASES = {
    "QUARTER": "QTR",
    "MON": "MONTH",
    "DAI": "DAY",
    "SEMIANNUAL": "SEMIYEAR",
    "SEC": "SECOND",
    "MIN": "MINUTE",
}


@record
class Interval:
    scale: _PeriodNumbering
    length: int
    shift: int
    unit: int  # DAY where a date interval is applied to datetimes

    def number(self, value: float) -> int:
        return _quotient(self.scale.period(_quotient(value, self.unit)) - self.shift, self.length)

    def start(self, number: int) -> float:
        return self.scale.start(number * self.length + self.shift) * self.unit

    def aligned(self, number: Any, alignment: str) -> Any:
        """The interval's beginning, middle or end; None for another alignment."""
        first, last = self.start(number), self.start(number + 1) - 1
        if alignment in _BEGINNING:
            return where(last == last, first)
        if alignment in _MIDDLE:
            return _quotient(first + last, 2)
        return where(first == first, last) if alignment in _END else None

    def same_place(self, value: float, count: int) -> float:
        """The value as far into the interval `count` further on, or that interval's end."""
        if self.scale is _MONTHS:
            days, rest = divmod(value, self.unit)
            first = _MONTHS.start(_MONTHS.period(days) + count * self.length)
            month = to_date(first)
            day = min(to_date(days).day, calendar.monthrange(month.year, month.month)[1])
            return (first + day - 1) * self.unit + rest
        number = self.number(value)
        moved = self.start(number + count) + value - self.start(number)
        following = self.start(number + count + 1)
        return moved if moved < following else following - 1


@lru_cache(maxsize=64)
def _interval(text: str) -> Interval:
    text = text.strip().upper()
    if re.match(r"(DT)?(WEEKDAY\d+W|(YEAR|WEEK)V|R[45]{3})", text):
        raise unsupported(f"The interval {text}")
    match = re.fullmatch(r"(DT)?([A-Z]+?)(?:S|LY)?([1-9]\d{0,8})?(?:\.([1-9]\d{0,8})?)?", text)
    name = _ALIASES.get(match[2], match[2]) if match else ""
    if not match or name not in _OF_DATES | _OF_TIMES:
        raise ValueError("no such interval")
    scale, length = (_OF_DATES | _OF_TIMES)[name]
    length, shift = length * int(match[3] or 1), int(match[4] or 1) - 1
    if shift >= length:
        raise ValueError("the shift is longer than the interval")
    return Interval(scale, length, shift, DAY if match[1] and name in _OF_DATES else 1)


def intck(name: str, start: float, end: float, method: str | None = None) -> float:
    interval = _interval(name)
    count = interval.number(end) - interval.number(start)
    method = (method or "D").strip().upper()
    if method in _DISCRETE:
        return float(count)
    if method not in ("C", "CONT", "CONTINUOUS"):
        raise ValueError("no such method")
    count += 1 if end >= start else -1
    while count and (interval.same_place(start, count) - end) * count > 0:
        count -= 1 if count > 0 else -1
    return float(count)


def intnx(name: str, value: float, count: float, alignment: str | None = None) -> float:
    interval = _interval(name)
    alignment = (alignment or "B").strip().upper()
    place = interval.aligned(interval.number(value) + int(count), alignment)
    if place is not None:
        return float(place)
    if alignment not in ("S", "SAME", "SAMEDAY"):
        raise ValueError("no such alignment")
    return interval.same_place(value, int(count))


def _for_arrays(name: Any, option: Any, *numbers: Any) -> Interval | None:
    if not (isinstance(name, str) and isinstance(option, str)):
        return None
    try:
        interval = _interval(name)
    except ValueError:
        return None
    if any(np.any(np.abs(x) > _EXACT / interval.length) for x in numbers):
        return None
    return replace(interval, scale=scale) if (scale := interval.scale.for_arrays) else None


def intck_of_columns(name: Any, start: Any, end: Any, method: Any = "D") -> Any:
    interval = _for_arrays(name, method, start, end)
    if not interval or method.strip().upper() not in _DISCRETE:
        return NotImplemented
    return interval.number(end) - interval.number(start)


def intnx_of_columns(name: Any, value: Any, count: Any, alignment: Any = "B") -> Any:
    if not (interval := _for_arrays(name, alignment, value, count)):
        return NotImplemented
    place = interval.aligned(interval.number(value) + np.trunc(count), alignment.strip().upper())
    return NotImplemented if place is None else place
