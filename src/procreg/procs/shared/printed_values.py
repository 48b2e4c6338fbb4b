"""How PROC PRINT writes a column's values: its choice of decimals, widths and alignment."""

from typing import Any

import numpy as np

from procreg.context import Context
from procreg.data.dataset import Variable
from procreg.data.formats.base import parse_spec
from procreg.data.formats.numbers import best, fixed, rounded
from procreg.data.missing import missing_text
from procreg.record import record

_WIDEST = 12
# The most decimals shown, by the size below which a column's largest value lies.
_DECIMALS = ((0.01, 9), (0.1, 6), (10, 5), (100, 4), (1000, 3))
_PLAIN_RANGE = (1e-7, 1e11)
_EXPONENT_WIDTH = 10


@record
class FormattedColumn:
    """A block of texts, `width` wide. A `justified` head is aligned as they are, not centred."""

    texts: list[str]
    width: int
    left: bool = False
    justified: bool = False
    is_number: bool = False  # when centring leaves an odd blank, it goes before a number
    values: Any = None  # those that the texts show, where a spreadsheet may want them


def write_column(
    values: Any, variable: Variable, context: Context, full: bool = False
) -> FormattedColumn:
    """`full` gives the column the width of its format or length, whatever its values need."""
    if variable.format:
        return _formatted(values, variable, context, full)
    if variable.is_text:
        texts = values.tolist()
        return FormattedColumn(texts, variable.length if full else _longest(texts), True, full)
    if full:
        texts = _with_missing(values, [best(value) for value in values.tolist()], 0, context)
        return FormattedColumn(texts, _WIDEST, justified=True, is_number=True)
    texts, width, decimals = plain_numbers(values)
    texts = _with_missing(values, texts, decimals, context)
    return FormattedColumn(texts, width, justified=_longest(texts) < width, is_number=True)


def plain_numbers(values: np.ndarray) -> tuple[list[str], int, int]:
    """Numbers with no format: their texts, the width they are given, and their decimals."""
    present = values[np.isfinite(values)]
    largest = float(np.abs(present).max(initial=0))
    if largest and not _PLAIN_RANGE[0] <= largest < _PLAIN_RANGE[1]:
        whole = largest < 10.0**_WIDEST and present.min() >= 0 and largest > 1
        texts = [best(value, _WIDEST if whole else _EXPONENT_WIDTH) for value in values.tolist()]
        return texts, _longest(texts), 0
    sign = int((present < 0).any())
    decimals = choose_decimals(present, largest, sign)
    digits = 0 if 0 < largest < _DECIMALS[0][0] else len(rounded(largest, decimals).split(".")[0])
    width = sign + digits + decimals + (decimals > 0)
    if digits and len(present) == len(values):
        return [rounded(value, decimals) for value in values.tolist()], width, decimals
    texts = [fixed(v, width - (sign and v >= 0), decimals) for v in values.tolist()]
    return texts, width, decimals


def choose_decimals(present: np.ndarray, largest: float, sign: int = 0) -> int:
    """The fewest that show every value, but only about six digits of the largest."""
    most = next((decimals for limit, decimals in _DECIMALS if largest < limit), 2)
    most = max(0, min(most, _WIDEST - 1 - sign - len(str(int(largest)))))
    fuzz = largest * 1e-13
    exact = (d for d in range(most) if (np.abs(present - present.round(d)) <= fuzz).all())
    return next(exact, most)


def _formatted(values: Any, variable: Variable, context: Context, full: bool) -> FormattedColumn:
    form = context.formats.get(variable.format)
    left = context.formats.aligns_left(variable.format)
    texts = [form.write(value).rstrip() for value in values.tolist()]
    if not variable.is_text:
        texts = _with_missing(values, texts, 0 if left else form.decimals, context)
    if full or parse_spec(variable.format).width:
        return FormattedColumn(
            texts, max(form.width, _longest(texts)), left, True, not variable.is_text
        )
    return FormattedColumn(texts, _longest(texts), left)


def _with_missing(
    values: np.ndarray, texts: list[str], decimals: int, context: Context
) -> list[str]:
    """Put the mark of each missing value under the decimal point."""
    for row in np.flatnonzero(np.isnan(values)).tolist():
        mark = missing_text(values[row])
        if texts[row] == mark:  # a user's format may have a word for it
            texts[row] = (context.settings.missing if mark == "." else mark) + " " * decimals
    return texts


def _longest(texts: list[str]) -> int:
    return max(1, max(map(len, texts), default=0))
