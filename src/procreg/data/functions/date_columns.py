"""The calendar for arrays of dates. A result is NaN where there is no such day or month."""

from typing import Any

import numpy as np

from procreg.data.formats.epoch import FIRST_DAY, LAST_DAY, YEAR_CUTOFF

_FIRST_MONTH, _LAST_MONTH = (1582 - 1960) * 12, (9999 - 1960) * 12 + 11
_DAYS_TO_1970, _MONTHS_TO_1970 = 3653, 120  # numpy counts from then


def _converted(counts: Any, least: int, most: int, old: str, new: str) -> Any:
    """Whole days as months, or months as days. Where they span few, each is converted once."""
    shifts = {"M8[D]": _DAYS_TO_1970, "M8[M]": _MONTHS_TO_1970}
    valid = (counts >= least) & (counts <= most)
    whole = np.where(valid, counts, 0).astype(np.int64)
    low, high = whole.min(initial=0), whole.max(initial=0)
    is_tabled = high - low < whole.size
    distinct = np.arange(low, high + 1) if is_tabled else whole
    result = np.asarray(distinct - shifts[old]).astype(old).astype(new).astype(float) + shifts[new]
    return np.where(valid, result.take(whole - low) if is_tabled else result, np.nan)


def month_number(days: Any) -> Any:
    """Months since January 1960."""
    return _converted(np.floor(days), FIRST_DAY, LAST_DAY, "M8[D]", "M8[M]")


def month_start(months: Any) -> Any:
    return _converted(months, _FIRST_MONTH, _LAST_MONTH, "M8[M]", "M8[D]")


def _remainder(whole: Any, divisor: int) -> Any:
    return whole - np.floor(whole / divisor) * divisor  # several times as fast as %


def year(days: Any) -> Any:
    return np.floor(month_number(days) / 12) + 1960


def month(days: Any) -> Any:
    return _remainder(month_number(days), 12) + 1


def quarter(days: Any) -> Any:
    return np.ceil(month(days) / 3)


def day(days: Any) -> Any:
    return np.floor(days) - month_start(month_number(days)) + 1


def weekday(days: Any) -> Any:
    valid = (days >= FIRST_DAY) & (days < LAST_DAY + 1)
    return np.where(valid, _remainder(np.floor(days) + 5, 7) + 1, np.nan)


def mdy(*parts: Any) -> Any:
    months, days, years = map(np.trunc, parts)
    cutoff = YEAR_CUTOFF.get()
    years = np.where((years >= 0) & (years < 100), cutoff + _remainder(years - cutoff, 100), years)
    number = np.where((months >= 1) & (months <= 12), (years - 1960) * 12 + months - 1, np.nan)
    result = month_start(number) + days - 1
    return np.where(month_number(result) == number, result, np.nan)
