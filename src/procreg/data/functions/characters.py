"""Sets of characters as modifiers name them, and the words that such a set separates."""

import re
import string
from collections.abc import Callable
from functools import lru_cache

DELIMITERS = " !$%&()*+,-./;<^|"
CLASSES: dict[str, Callable[[str], bool]] = {
    "A": str.isalpha,
    "C": lambda c: c < " " or c == "\x7f",
    "D": string.digits.__contains__,
    "F": (string.ascii_letters + "_").__contains__,
    "G": lambda c: c.isprintable() and c != " ",
    "H": "\t".__eq__,
    "L": str.islower,
    "N": (string.ascii_letters + string.digits + "_").__contains__,
    "P": string.punctuation.__contains__,
    "S": string.whitespace.__contains__,
    "U": str.isupper,
    "W": str.isprintable,
    "X": string.hexdigits.__contains__,
}


class CharacterSet(dict[str, bool]):
    """`chosen[c]` says whether a list and its modifiers choose the character."""

    def __init__(self, listed: str, modifiers: str) -> None:
        listed = listed.rstrip(" ") if "T" in modifiers else listed
        self._listed = listed + listed.swapcase() if "I" in modifiers else listed
        self._classes = [CLASSES[letter] for letter in modifiers if letter in CLASSES]
        self._inverted = "K" in modifiers or "V" in modifiers

    def __missing__(self, character: str) -> bool:
        is_member = character in self._listed or any(test(character) for test in self._classes)
        self[character] = is_member != self._inverted
        return self[character]


character_set = lru_cache(maxsize=256)(CharacterSet)


def separators(delimiters: str | None, modifiers: str) -> CharacterSet:
    if delimiters is None:
        delimiters = "" if any(letter in CLASSES for letter in modifiers) else DELIMITERS
    return character_set(delimiters, modifiers)


def word_spans(text: str, delimiters: str | None, modifiers: str) -> list[tuple[int, int]]:
    """Where each word starts and ends. M keeps empty words; Q keeps quoted text whole."""
    separates = separators(delimiters, modifiers)
    breaks = [place for place, character in enumerate(text) if separates[character]]
    if "Q" in modifiers:
        quoted = re.finditer(r""""[^"]*"?|'[^']*'?""", text)
        hidden = {place for match in quoted for place in range(*match.span())}
        breaks = [place for place in breaks if place not in hidden]
    spans = zip([0, *(place + 1 for place in breaks)], [*breaks, len(text)], strict=True)
    return [(start, end) for start, end in spans if start < end or "M" in modifiers]
