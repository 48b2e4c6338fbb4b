"""Calls a function's form for whole columns, and its definition for the rows that this leaves."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from procreg.data.dataset import TEXT
from procreg.data.formats import columns
from procreg.data.formats.base import Format
from procreg.data.formats.informats import Informat, read_number
from procreg.data.functions.base import INVALID, Environment, Function
from procreg.datastep.long_texts.forms import FORMS, Form
from procreg.datastep.long_texts.text_bytes import MOST_BYTES, TextBytes
from procreg.datastep.operators import REPLACE_PART, TO_NUMBER
from procreg.datastep.texts import Texts
from procreg.limits import TEXT_LENGTH


def call(
    function: Function, arguments: Sequence[Any], environment: Environment
) -> tuple[Any, np.ndarray | None] | None:
    """As `Function.on_columns`, with Texts for text. None if no form serves these arguments."""
    form = _form_of(function)
    if not form or any(isinstance(a, str) and not a.isascii() for a in arguments):
        return None
    if any(isinstance(a, Texts) and _is_too_long(a) for a in arguments):
        return None
    passed = [TextBytes(_arrow(a)) if isinstance(a, Texts) else a for a in arguments]
    try:
        result = form(*passed)
    except INVALID:
        return None
    if result is None:
        return None
    if function.is_text:
        left = np.asarray(result.is_null()) if result.null_count else np.zeros(len(result), bool)
    else:
        result = np.array(result, np.float64)
        left = np.isnan(result)
    for text in passed:
        if isinstance(text, TextBytes) and text.codes.max(initial=0) >= 128:
            left = left | ~np.asarray(pc.string_is_ascii(text.texts))
    invalid = None
    if len(rows := np.flatnonzero(left)):
        values, faults = function.on_columns(environment, [_at(a, rows) for a in passed], len(rows))
        if function.is_text:
            result = pc.replace_with_mask(result, left, pa.array(values, pa.large_string()))
        else:
            result[rows] = values
        if faults is not None:
            invalid = np.zeros(len(left), bool)
            invalid[rows] = faults
    return Texts(pd.array(result, dtype=TEXT)) if function.is_text else result, invalid


def _form_of(function: Function) -> Form | None:
    match function.format:
        case Format() as format:
            return lambda numbers: columns.written(numbers, format)
        case Informat(read=read, width=width, sized=sized) if read is read_number:
            return lambda text: _read(text, width if sized else TEXT_LENGTH)
    if function is TO_NUMBER:
        return lambda text: _read(text, TEXT_LENGTH)
    return None if function is REPLACE_PART else FORMS.get(function.name)


def _read(text: TextBytes, width: int) -> np.ndarray:
    return columns.plain_numbers(
        text.pieces(0, width) if text.lengths.max() > width else text.texts
    )


def _is_too_long(texts: Texts) -> bool:
    if texts.stored is not None:
        return False
    codes, values = texts.coding()
    return len(codes) * max(map(len, values)) > MOST_BYTES


def _arrow(texts: Texts) -> pa.Array:
    if texts.stored is None:
        codes, values = texts.coding()
        return pa.array(values, pa.large_string()).take(codes)
    array = pa.array(texts.stored, pa.large_string())
    whole = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    return whole.cast(pa.large_string())


def _at(argument: Any, rows: np.ndarray) -> Any:
    if isinstance(argument, TextBytes):
        return argument.texts.take(rows).to_numpy(zero_copy_only=False)
    return argument[rows] if isinstance(argument, np.ndarray) else argument
