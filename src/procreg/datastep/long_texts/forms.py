"""The forms of text functions for whole columns.

An argument is `TextBytes`, an array of numbers or a constant. A form need be right only for ASCII.
It leaves a row to the function's own definition by giving null or NaN there, and the whole column
by giving None.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from procreg.data.formats.columns import best12, texts_from
from procreg.data.functions import text as definitions
from procreg.data.functions.characters import character_set, separators
from procreg.data.functions.searching import KINDS
from procreg.datastep.long_texts.text_bytes import ASCII, MOST_BYTES, TextBytes
from procreg.datastep.operators import pattern_marks
from procreg.limits import TEXT_LENGTH

Form = Callable[..., Any]
_BLANK = ord(" ")


def _text(value: str | None) -> pa.Scalar:
    return pa.scalar(value, pa.large_string())


def _unless(odd: np.ndarray, texts: pa.Array) -> pa.Array:
    return pc.if_else(odd, _text(None), texts) if np.any(odd) else texts


def _bounded(texts: pa.Array) -> pa.Array:
    return _unless(TextBytes(texts).lengths > TEXT_LENGTH, texts)


def _trimmed(texts: Any) -> Any:
    return pc.ascii_rtrim(texts, " ")


def _stripped(texts: Any) -> Any:
    return pc.ascii_trim(texts, " ")


def _or_blank(texts: pa.Array) -> pa.Array:
    is_empty = TextBytes(texts).lengths == 0
    return pc.if_else(is_empty, _text(" "), texts) if is_empty.any() else texts


def _pad(text: TextBytes, length: float) -> pa.Array | None:
    fits = length * len(text.texts) <= MOST_BYTES
    return pc.ascii_rpad(text.texts, int(length), " ") if fits else None


def _fit(text: TextBytes, length: float) -> pa.Array:
    if text.lengths.max() > length:
        text = TextBytes(text.pieces(0, int(length)))
    is_padded = len(text.codes) and (text.codes.take(text.ends - 1) == _BLANK).any()
    return _trimmed(text.texts) if is_padded else text.texts


def _justified(to_left: bool, text: TextBytes) -> pa.Array:
    rest = pc.ascii_ltrim(text.texts, " ") if to_left else _trimmed(text.texts)
    blanks = pc.binary_repeat(_text(" "), text.lengths - TextBytes(rest).lengths)
    return pc.binary_join_element_wise(*([rest, blanks] if to_left else [blanks, rest]), _text(""))


def _propcase(text: TextBytes, delimiters: str | None = None) -> pa.Array:
    begins = text.after(text.marked((delimiters or definitions.WORD_BREAKS).__contains__))
    lower = TextBytes(pc.ascii_lower(text.texts)).codes
    rises = begins & (lower >= ord("a")) & (lower <= ord("z"))
    return texts_from(lower - rises * np.uint8(ord("a") - ord("A")), text.offsets)


def _translate(text: TextBytes, *pairs: str) -> pa.Array:
    new = definitions.FUNCTIONS["TRANSLATE"].scalar(ASCII, *pairs)
    return texts_from(text.translated(new), text.offsets)


def _compress(text: TextBytes, listed: str | None = None, flags: str | None = None) -> pa.Array:
    kept = definitions.FUNCTIONS["COMPRESS"].scalar(ASCII, listed, flags)
    return text.kept(text.marked(kept.__contains__))


def _replace(text: TextBytes, old: str, new: str) -> pa.Array | None:
    if len(text.codes) * len(new) > MOST_BYTES * max(len(old), 1):
        return None
    return _bounded(pc.replace_substring(text.texts, old or " ", new))


def _substr(text: Any, start: Any, count: Any = None) -> pa.Array | None:
    if not isinstance(text, TextBytes):
        return None
    valid = (start >= 1) & (start < text.lengths + 1)
    first = np.where(valid, start, 1).astype(np.int64) - 1
    if count is None:
        return _unless(~valid, text.pieces(first, TEXT_LENGTH))
    valid &= (count >= 1) & (count < text.lengths - first + 1)
    return _unless(~valid, text.pieces(first, first + np.where(valid, count, 0).astype(np.int64)))


def _words(
    text: TextBytes, delimiters: str | None, flags: str | None
) -> tuple[np.ndarray, ...] | None:
    """Where each word starts and stops, and where each row's words begin among them."""
    modifiers = (flags or "").upper()
    if set(modifiers) & set("BMQRT"):
        return None
    gaps = text.marked(separators(delimiters, modifiers).__getitem__)
    starts, bounds = text.located(text.after(gaps) & ~gaps)
    return starts, np.flatnonzero(text.before(gaps) & ~gaps) + 1, bounds


def _scan(
    text: TextBytes, count: float, delimiters: str | None = None, flags: str | None = None
) -> pa.Array | None:
    words = _words(text, delimiters, flags) if 1 <= abs(count) <= TEXT_LENGTH else None
    if words is None or not len(words[0]):
        return None
    *ends, bounds = words
    word = bounds[:-1] + int(count) - 1 if count > 0 else bounds[1:] + int(count)
    exists = np.diff(bounds) >= abs(int(count))
    first, stop = ((end.take(word, mode="clip") - text.starts) * exists for end in ends)
    return _or_blank(text.pieces(first, stop))


def _countw(text: TextBytes, delimiters: str | None = None, flags: str | None = None) -> Any:
    words = _words(text, delimiters, flags)
    return words and np.diff(words[2])


def _joined(trim: Callable[[Any], Any], *values: Any) -> pa.Array:
    parts = (trim(_as_text(value)) for value in values)
    return _bounded(pc.binary_join_element_wise(*parts, _text("")))


def _catx(separator: Any, *values: Any) -> pa.Array | None:
    if not isinstance(separator, str):
        return None
    # A blank part takes no separator. Each part gets one before it, and the first is then cut.
    pieces, mark, nothing = [], _text(separator), _text("")
    for part in (_stripped(_as_text(value)) for value in values):
        is_empty = pc.equal(pc.binary_length(part), 0)
        pieces += [pc.if_else(is_empty, nothing, mark) if np.any(_flags(is_empty)) else mark, part]
    if all(piece is mark for piece in pieces[::2]):
        return _bounded(pc.binary_join_element_wise(*pieces[1::2], mark))
    whole = TextBytes(pc.binary_join_element_wise(*pieces, nothing))
    return _bounded(whole.pieces(len(separator), len(separator) + TEXT_LENGTH))


def _flags(tests: Any) -> Any:
    return tests.as_py() if isinstance(tests, pa.Scalar) else tests.to_numpy(zero_copy_only=False)


def _as_text(value: Any) -> Any:
    if isinstance(value, TextBytes):
        return value.texts
    if isinstance(value, np.ndarray):
        return best12(value, ".").cast(pa.large_string())
    return _text(definitions.as_text(value))


def _automatic_text(numbers: np.ndarray, width: float) -> pa.Array | None:
    return pc.ascii_lpad(_as_text(numbers), 12, " ") if width == 12 else None


def _prepared(text: TextBytes, wanted: str, modifiers: str | None) -> tuple[pa.Array, str]:
    texts, letters = text.texts, (modifiers or "").upper()
    if "T" in letters:
        texts, wanted = _trimmed(texts), wanted.rstrip(" ")
    return (pc.ascii_lower(texts), wanted.lower()) if "I" in letters else (texts, wanted)


def _find(text: TextBytes, wanted: str, *options: Any) -> Any:
    if not all(isinstance(option, str) for option in options):
        return None
    texts, wanted = _prepared(text, wanted, "".join(options))
    return pc.add(pc.find_substring(texts, wanted), 1) if wanted else None


def _count(text: TextBytes, wanted: str, modifiers: str | None = None) -> Any:
    texts, wanted = _prepared(text, wanted, modifiers)
    return pc.count_substring(texts, wanted) if wanted else None


def _first_of(modifiers: str, text: TextBytes, *lists: Any) -> np.ndarray | None:
    if not all(isinstance(listed, str) for listed in lists):  # a place to start at
        return None
    places, bounds = text.located(text.marked(character_set("".join(lists), modifiers).__getitem__))
    return (np.append(places, 0).take(bounds[:-1]) - text.starts + 1) * (np.diff(bounds) > 0)


def _starts_with(text: TextBytes, prefix: str) -> np.ndarray:
    return np.where(text.lengths < len(prefix), np.nan, _flags(pc.starts_with(text.texts, prefix)))


def _like(text: TextBytes, pattern: str, escape: str = "") -> pa.Array:
    wild = {"any": ".*", "one": "."}
    marks = pattern_marks(pattern.rstrip(" "), escape)
    regex = "".join(wild.get(mark) or f"\\x{ord(mark):02x}" for mark in marks)
    return pc.match_substring_regex(text.texts, f"(?s)^{regex}$")


def _length(text: TextBytes) -> np.ndarray:
    return TextBytes(_fit(text, TEXT_LENGTH)).lengths


def _of_one_column(form: Form) -> Form:
    def checked(text: Any, *others: Any) -> Any:
        varies = any(isinstance(other, TextBytes | np.ndarray) for other in others)
        return form(text, *others) if isinstance(text, TextBytes) and not varies else None

    return checked


_OF_ONE_COLUMN: dict[str, Form] = {
    "pad": _pad,
    "fit": _fit,
    "UPCASE": lambda text: pc.ascii_upper(text.texts),
    "LOWCASE": lambda text: pc.ascii_lower(text.texts),
    "PROPCASE": _propcase,
    "STRIP": lambda text: _stripped(text.texts),
    "TRIM": lambda text: _or_blank(_fit(text, TEXT_LENGTH)),
    "TRIMN": lambda text: _fit(text, TEXT_LENGTH),
    "LEFT": partial(_justified, True),
    "RIGHT": partial(_justified, False),
    "COMPBL": lambda text: pc.replace_substring_regex(text.texts, "  +", " "),
    "COMPRESS": _compress,
    "TRANSLATE": _translate,
    "TRANSTRN": _replace,
    "TRANWRD": lambda text, old, new: _replace(text, old, new or " "),
    "FIRST": lambda text: _or_blank(text.pieces(0, 1)),
    "SCAN": _scan,
    "COUNTW": _countw,
    "LENGTH": lambda text: np.maximum(_length(text), 1),
    "LENGTHN": _length,
    "MISSING": lambda text: _length(text) == 0,
    "INDEX": _find,
    "FIND": _find,
    "COUNT": _count,
    "INDEXC": partial(_first_of, ""),
    "VERIFY": partial(_first_of, "K"),
    **{f"ANY{kind}": partial(_first_of, flags) for kind, flags in KINDS.items()},
    **{f"NOT{kind}": partial(_first_of, f"{flags}K") for kind, flags in KINDS.items()},
    "CONTAINS": lambda text, part: pc.match_substring(text.texts, part) if part else None,
    "LIKE": _like,
    "=:": _starts_with,
}
FORMS: dict[str, Form] = {
    **{name: _of_one_column(form) for name, form in _OF_ONE_COLUMN.items()},
    "text": _automatic_text,
    "SUBSTR": _substr,
    "||": partial(_joined, lambda texts: texts),
    "CAT": partial(_joined, lambda texts: texts),
    "CATS": partial(_joined, _stripped),
    "CATT": partial(_joined, _trimmed),
    "CATX": _catx,
}
