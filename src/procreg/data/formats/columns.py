"""The commonest formats and informat, for a whole column at once."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from procreg.data.formats.base import Format
from procreg.data.formats.numbers import best

_POWERS = 10.0 ** np.arange(11)
_PLAIN = 1e-4, 1e9  # between these, neither the format nor Arrow writes an exponent
_NEAR_TIE = 0.499
_MOST_UNITS = 1e12  # below this, scaling a number errs by less than a near tie's margin
_PLAIN_NUMBER = r"^-?\d+(\.\d*)?$"
_TRIED_FIRST = 100  # texts, since a cast that fails still visits them all, and slowly
_FIXED_POINT = ("", "F", "Z", "COMMA", "DOLLAR")
_BEST12 = "BEST", 12


def best12(numbers: np.ndarray, missing: str = "") -> pa.Array:
    """As `best` writes each number, and `missing` for a plain missing value.

    A number of eleven digits or fewer is its own shortest spelling, which Arrow finds quickly. So
    the usual ones are only rounded here, and the rest go to `best`.
    """
    size = np.abs(numbers)
    usual = (size >= _PLAIN[0]) & (size < _PLAIN[1]) | (size == 0)
    safe = np.where(usual, numbers, 0.0)
    digits = np.maximum(np.searchsorted(_POWERS, np.abs(safe), side="right"), 1)
    scale = _POWERS[11 - digits - (safe < 0)]
    units = np.rint(safe * scale)
    others = ~usual | (np.abs(units - safe * scale) > _NEAR_TIE)
    texts = pa.array(units / scale + 0.0).cast(pa.string())
    distinct, codes = np.unique(numbers[others].view(np.int64), return_inverse=True)
    written = [missing if t == "." else t for t in map(best, distinct.view(float).tolist())]
    return pc.replace_with_mask(texts, others, pa.array(written, pa.string()).take(codes))


def _fixed_point(numbers: np.ndarray, format: Format) -> tuple[np.ndarray, np.ndarray]:
    """A row of bytes for each number in a format of fixed decimals, and which rows are right.

    Those are not that are missing, near a tie, too wide, or negative and rounded to zero.
    """
    width, decimals = format.width, format.decimals
    with np.errstate(all="ignore"):
        scaled = np.abs(numbers) * 10.0**decimals
        rounded, negative = np.rint(scaled), numbers < 0
        right = (np.abs(rounded - scaled) < _NEAR_TIE) & (rounded < _MOST_UNITS)
    units = np.where(right, rounded, 0).astype(np.uint64)
    right &= ~negative | (units > 0)
    count = max(len(str(units.max())), decimals + 1)
    grouped, zero_filled = format.name in ("COMMA", "DOLLAR"), format.name == "Z"
    cells = np.full((max(width, 2 * count + 3), len(units)), ord("0" if zero_filled else " "), "u1")
    lengths, place = np.zeros(len(units), np.uint8), 0  # cells run from the right
    for power in range(-decimals, count - decimals):
        rest, is_shown = units // 10, units > 0 if power > 0 else np.True_
        characters: list[Any] = [(units - rest * 10).astype(np.uint8) + ord("0")]
        if (power == 0 and decimals) or (grouped and power > 0 and power % 3 == 0):
            characters.insert(0, np.uint8(ord("," if power else ".")))
        for character in characters:
            cells[place] += (character - cells[place]) * is_shown
            lengths += is_shown
            place += 1
        units = rest
    if format.name == "DOLLAR":
        cells[lengths, np.arange(len(units))] = ord("$")
        lengths += 1
    signed = np.flatnonzero(negative)
    cells[width - 1 if zero_filled else lengths[signed], signed] = ord("-")
    return np.ascontiguousarray(cells[width - 1 :: -1].T), right & (lengths + negative <= width)


def written(numbers: np.ndarray, format: Format) -> pa.Array | None:
    """As the format writes each number, or null where only it can. None for most formats."""
    if format.merged or not (format.name in _FIXED_POINT or (format.name, format.width) == _BEST12):
        return None
    if format.name == "BEST":
        return pc.ascii_lpad(best12(numbers, "."), format.width, " ").cast(pa.large_string())
    cells, is_right = _fixed_point(numbers, format)
    texts = texts_from(cells.ravel(), np.arange(len(cells) + 1) * format.width)
    return texts if is_right.all() else pc.if_else(is_right, texts, None)


def unpadded(numbers: np.ndarray, format: Format) -> list[str]:
    quick = written(numbers, format)
    texts = [None] * len(numbers) if quick is None else pc.ascii_trim(quick, " ").to_numpy(False)
    return [text or format(x).strip() for text, x in zip(texts, numbers.tolist(), strict=True)]


def texts_from(codes: np.ndarray, offsets: np.ndarray) -> pa.Array:
    """Row i is `codes[offsets[i]:offsets[i + 1]]`."""
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(codes)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)


def plain_numbers(texts: pa.Array) -> np.ndarray:
    """As `read_number` reads each text, or NaN where that takes more than Arrow knows."""
    texts = pc.ascii_trim(texts, " ")
    texts = pc.if_else(pc.is_in(texts, pa.array(["", "."], texts.type)), None, texts)
    try:
        texts[:_TRIED_FIRST].cast(pa.float64())
        converted = texts.cast(pa.float64())
    except pa.ArrowInvalid:
        is_plain = pc.match_substring_regex(texts, _PLAIN_NUMBER)
        converted = pc.if_else(is_plain, texts, None).cast(pa.float64())
    numbers = converted.to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(numbers), numbers, np.nan)
