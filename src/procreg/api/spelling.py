"""The SAS text that a caller types, in which a column may go by any name that pandas allows."""

import re
from collections.abc import Collection, Iterable
from typing import Any

PLAIN_NAME = re.compile(r"[^\W\d]\w*")
NUMBER = re.compile(r"\d+(?:\.\d+)?")
QUOTED = r"""'[^']*'|"[^"]*\""""
_OPERATORS = re.compile(r"[\s*|=+/-]+")


class Spelled(str):
    """Text whose names are all in SAS's spelling already."""


def quoted(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def name(text: object) -> str:
    return str(text) if PLAIN_NAME.fullmatch(str(text)) else f"{quoted(text)}n"


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def with_literals(
    text: str, columns: Collection[str], pattern: str = "", may_be_ambiguous: bool = True
) -> str:
    """The text in which columns with odd names, bare or in backticks, have become name literals.

    So has whatever `pattern` matches. A bare number stays a number, though a column may be named
    like it.
    """
    if isinstance(text, Spelled):
        return text
    found = [c for c in columns if not (c.isascii() and c.isidentifier()) and c in text]
    odd = [c for c in found if not (PLAIN_NAME.fullmatch(c) or NUMBER.fullmatch(c))]
    if not (odd or pattern or "`" in text or ";" in text):
        return text
    choices = [*filter(None, [pattern]), *map(re.escape, sorted(odd, key=len, reverse=True))]
    bare = rf"|(?<![\w.])(?P<bare>{'|'.join(choices)})(?![\w.])" if choices else ""

    def literal(match: re.Match[str]) -> str:
        if match[0] == ";":
            raise ValueError(f"{text!r} must be one statement, without a semicolon.")
        if may_be_ambiguous and match.lastgroup == "bare" and match[0] in odd:
            _require_one_reading(match[0], columns)
        return name(match[match.lastgroup]) if match.lastgroup else match[0]

    return re.sub(f"`(?P<marked>[^`]*)`{bare}|{QUOTED}|;", literal, text)


def _require_one_reading(column: str, columns: Collection[str]) -> None:
    words, taken = _OPERATORS.split(column), {other.upper() for other in columns}
    if len(words) > 1 and all(word.upper() in taken for word in words):
        apart = PLAIN_NAME.sub(r"`\g<0>`", column)
        raise ValueError(
            f"{column!r} may be one column, or {' and '.join(dict.fromkeys(words))}. "
            f"Write `{column}` for the one column, or {apart} for the other reading."
        )
