"""Functions that make text, and those that measure it."""

import re
from collections.abc import Callable

from procreg.data.formats.numbers import best
from procreg.data.functions.base import (
    DEFAULT_LENGTH,
    Function,
    InvalidArgument,
    by_name,
    textual,
)
from procreg.data.functions.characters import character_set, word_spans
from procreg.limits import TEXT_LENGTH

WORD_BREAKS = " /-(.\t"  # for PROPCASE


def _substr(text: str, start: float, count: float | None = None) -> str:
    if not 1 <= start < len(text) + 1:
        raise ValueError("the start is outside the text")
    rest = text[int(start) - 1 :]
    if count is None:
        return rest
    if not 1 <= count < len(rest) + 1:
        raise InvalidArgument(rest)
    return rest[: int(count)]


def _substrn(value: float | str, start: float, count: float | None = None) -> str:
    if start != start or count != count:
        return ""
    text = value if isinstance(value, str) else best(value, 32)
    end = len(text) if count is None else int(start) - 1 + int(count)
    return text[max(int(start) - 1, 0) : max(end, 0)]


def _subpad(text: str, start: float, count: float | None = None) -> str:
    if not start >= 1 or not 0 <= (count or 0) <= TEXT_LENGTH:
        raise ValueError("not a part of the text")
    return _substrn(text, start, count).ljust(int(count or 0))


def _scan(text: str, count: float, delimiters: str | None = None, flags: str | None = None) -> str:
    modifiers = (flags or "").upper()
    text = text.rstrip(" ") if "T" in modifiers else text
    spans = word_spans(text, delimiters, modifiers)
    place = int(count)
    if place == 0:
        raise ValueError("there is no word 0")
    if abs(place) > len(spans):
        return " "
    start, end = spans[-abs(place) if place < 0 or "B" in modifiers else place - 1]
    word = text[start:end]
    if "R" in modifiers:
        return _dequote(word.strip(" ")) if "Q" in modifiers else word.strip(" ")
    return word


def _compress(text: str, listed: str | None = None, flags: str | None = None) -> str:
    if flags is None:
        listed = " " if listed is None else listed
    dropped = character_set(listed or "", (flags or "").upper())
    return "".join([character for character in text if not dropped[character]])


def _translate(text: str, *pairs: str) -> str:
    if len(pairs) % 2:
        raise ValueError("the lists come in pairs")
    table: dict[int, str] = {}
    for new, old in zip(pairs[::2], pairs[1::2], strict=True):
        table.update(zip(map(ord, old), new.ljust(len(old)), strict=False))
    return text.translate(table)


def _replace(text: str, old: str, new: str) -> str:
    room = TEXT_LENGTH // max(len(new), 1) + 1 if len(new) > len(old) else -1
    return text.replace(old or " ", new, room)[:TEXT_LENGTH]


def _propcase(text: str, delimiters: str | None = None) -> str:
    breaks = delimiters or WORD_BREAKS
    before = (breaks[0] + text)[:-1]
    pairs = zip(before, text, strict=True)
    return "".join(_upcase(c) if last in breaks else c.lower() for last, c in pairs)


def _upcase(text: str) -> str:
    upper = text.upper()
    if len(upper) == len(text):
        return upper
    return "".join(c.upper() if len(c.upper()) == 1 else c for c in text)


def _repeat(text: str, times: float) -> str:
    if not times >= 0:
        raise ValueError("a negative count")
    return (text * int(min(times + 1, TEXT_LENGTH // max(len(text), 1) + 1)))[:TEXT_LENGTH]


def _quote(text: str, mark: str | None = None) -> str:
    mark = "'" if mark and mark.startswith("'") else '"'
    return mark + text.replace(mark, mark * 2) + mark


def _dequote(text: str) -> str:
    match = re.match(r"""(['"])((?:(?!\1).|\1\1)*)""", text, re.DOTALL)
    return match[2].replace(match[1] * 2, match[1]) if match else text


def as_text(value: float | str | None) -> str:
    return "" if value is None else value if isinstance(value, str) else best(value)


def _joined(trim: Callable[[str], str]) -> Callable[..., str]:
    return lambda *values: "".join([trim(as_text(value)) for value in values])[:TEXT_LENGTH]


def _strip(text: str) -> str:
    return text.strip(" ")


def _trimn(text: str) -> str:
    return text.rstrip(" ")


def _catx(separator: float | str, *values: float | str) -> str:
    parts = (_strip(as_text(value)) for value in values)
    return as_text(separator).join(filter(None, parts))[:TEXT_LENGTH]


def _byte(code: float) -> str:
    if not 0 <= code < 256:
        raise ValueError("not a byte")
    return chr(int(code))


FUNCTIONS = by_name(
    textual("UPCASE", "c", _upcase),
    textual("LOWCASE", "c", str.lower),
    textual("PROPCASE", "c|c", _propcase, padded=True),
    textual("STRIP", "c", _strip),
    textual("TRIM", "c", lambda text: _trimn(text) or " "),
    textual("TRIMN", "c", _trimn),
    textual("LEFT", "c", lambda text: text.lstrip(" ").ljust(len(text))),
    textual("RIGHT", "c", lambda text: _trimn(text).rjust(len(text)), padded=True),
    textual("REVERSE", "c", lambda text: text[::-1], padded=True),
    textual("COMPBL", "c", lambda text: re.sub(" +", " ", text)),
    textual("COMPRESS", "c|cc", _compress, padded=True),
    textual("SUBSTR", "cn|n", _substr, padded=True),
    textual("SUBSTRN", "an|n", _substrn),
    textual("SUBPAD", "cn|n", _subpad, DEFAULT_LENGTH),
    textual("CHAR", "cn", lambda text, place: _substrn(text, place, 1) or " ", 1),
    textual("FIRST", "c", lambda text: text[:1] or " ", 1),
    textual("SCAN", "cn|cc", _scan, padded=True),
    textual("TRANSLATE", "ccc*", _translate, padded=True),
    textual("TRANSTRN", "ccc", _replace, DEFAULT_LENGTH, padded=True),
    textual("TRANWRD", "ccc", lambda t, old, new: _replace(t, old, new or " "), 200, padded=True),
    textual("REPEAT", "cn", _repeat, DEFAULT_LENGTH, padded=True),
    textual("QUOTE", "c|c", _quote, DEFAULT_LENGTH, padded=True),
    textual("DEQUOTE", "c", _dequote),
    textual("CAT", "a*", _joined(str), DEFAULT_LENGTH, padded=True),
    textual("CATS", "a*", _joined(_strip), DEFAULT_LENGTH),
    textual("CATT", "a*", _joined(_trimn), DEFAULT_LENGTH),
    textual("CATX", "aa*", _catx, DEFAULT_LENGTH, padded=True),
    textual("BYTE", "n", _byte, 1),
    Function("RANK", "c", lambda text: float(ord(text[:1] or " "))),
    Function("LENGTH", "c", lambda text: float(len(_trimn(text)) or 1)),
    Function("LENGTHN", "c", lambda text: float(len(_trimn(text)))),
    Function("LENGTHC", "c", lambda text: float(len(text)), padded=True),
)
