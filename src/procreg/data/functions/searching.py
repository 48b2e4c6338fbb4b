"""Functions that find or count something in text. A position counts from 1; 0 is "not found"."""

from collections.abc import Callable, Sequence
from functools import partial

from procreg.data.functions.base import Function, by_name
from procreg.data.functions.characters import character_set, word_spans

Option = float | str | None
KINDS = {
    "ALNUM": "AD", "ALPHA": "A", "CNTRL": "C", "DIGIT": "D", "FIRST": "F", "GRAPH": "G",
    "LOWER": "L", "NAME": "N", "PRINT": "W", "PUNCT": "P", "SPACE": "S", "UPPER": "U",
    "XDIGIT": "X",
}  # fmt: skip


def _options(options: Sequence[Option]) -> tuple[str, int | None]:
    """Modifiers and a start, which may come in either order."""
    modifiers = "".join(option for option in options if isinstance(option, str)).upper()
    return modifiers, next((int(o) for o in options if isinstance(o, float)), None)


def _prepared(text: str, wanted: str, modifiers: str) -> tuple[str, str]:
    if "T" in modifiers:
        text, wanted = text.rstrip(" "), wanted.rstrip(" ")
    return (text.lower(), wanted.lower()) if "I" in modifiers else (text, wanted)


def _find(text: str, wanted: str, *options: Option) -> float:
    modifiers, start = _options(options)
    text, wanted = _prepared(text, wanted, modifiers)
    if not wanted or start == 0:
        return 0.0
    if start is not None and start < 0:
        return text.rfind(wanted, 0, len(wanted) - start - 1) + 1.0
    return text.find(wanted, (start or 1) - 1) + 1.0


def _count(text: str, wanted: str, modifiers: str | None = None) -> float:
    text, wanted = _prepared(text, wanted, (modifiers or "").upper())
    return float(text.count(wanted)) if wanted else 0.0


def _findc(text: str, listed: str | None = None, *options: Option) -> float:
    modifiers, start = _options(options)
    text = text.rstrip(" ") if "T" in modifiers else text
    chosen = character_set(listed or "", modifiers)
    if start == 0:
        return 0.0
    if "B" in modifiers or (start or 0) < 0:
        places = range(min(abs(start or len(text)), len(text)), 0, -1)
    else:
        places = range(start or 1, len(text) + 1)
    return float(next((place for place in places if chosen[text[place - 1]]), 0))


def _countc(text: str, listed: str | None = None, flags: str | None = None) -> float:
    modifiers = (flags or "").upper()
    chosen = character_set(listed or "", modifiers)
    return float(sum(chosen[c] for c in (text.rstrip(" ") if "T" in modifiers else text)))


def _countw(text: str, delimiters: str | None = None, flags: str | None = None) -> float:
    modifiers = (flags or "").upper()
    text = text.rstrip(" ") if "T" in modifiers else text
    return float(len(word_spans(text, delimiters, modifiers))) if text else 0.0


def _findw(text: str, word: str, *options: Option) -> float:
    texts = [option for option in options if not isinstance(option, float)]
    delimiters = texts[0] if texts else None
    modifiers, start = _options([o for o in options if isinstance(o, float)] + texts[1:])
    text, word = _prepared(text, word, modifiers)
    spans = word_spans(text, delimiters, modifiers)
    word = word.strip(delimiters or " ") if "R" in modifiers else word
    if "B" in modifiers or (start or 0) < 0:
        spans = [span for span in reversed(spans) if span[0] < abs(start or len(text))]
    else:
        spans = [span for span in spans if span[0] + 1 >= (start or 1)]
    ends = {end for _, end in spans}
    for number, (first, _) in enumerate(spans, 1):
        if word and text.startswith(word, first) and first + len(word) in ends:
            return float(number if "E" in modifiers else first + 1)
    return 0.0


def _indexw(text: str, word: str, delimiters: str | None = None) -> float:
    return _findw(text.rstrip(" "), word.rstrip(" "), delimiters or " ", "R")


def _compare(first: str, second: str, flags: str | None = None) -> float:
    modifiers = (flags or "").upper()
    if "L" in modifiers:
        first, second = first.lstrip(" "), second.lstrip(" ")
    first, second = _prepared(first, second, modifiers)
    size = min(len(first), len(second)) if ":" in modifiers else max(len(first), len(second))
    pairs = zip(first.ljust(size)[:size], second.ljust(size)[:size], strict=True)
    return float(next((n if a > b else -n for n, (a, b) in enumerate(pairs, 1) if a != b), 0))


def _of_kind(modifiers: str, text: str, start: float | None = None) -> float:
    return _findc(text, "", modifiers, start)


def _search(name: str, signature: str, scalar: Callable[..., float]) -> Function:
    return Function(name, signature, scalar, padded=True)


FUNCTIONS = by_name(
    _search("INDEX", "cc", lambda text, wanted: text.find(wanted) + 1.0 if wanted else 0.0),
    _search("INDEXC", "cc*", lambda text, *lists: _findc(text, "".join(lists))),
    _search("VERIFY", "cc*", lambda text, *lists: _findc(text, "".join(lists), "K")),
    _search("INDEXW", "cc|c", _indexw),
    _search("FIND", "cc|aa", _find),
    _search("FINDC", "c|caa", _findc),
    _search("FINDW", "cc|aaa", _findw),
    _search("COUNT", "cc|c", _count),
    _search("COUNTC", "c|cc", _countc),
    _search("COUNTW", "c|cc", _countw),
    _search("COMPARE", "cc|c", _compare),
    *(_search(f"ANY{kind}", "c|n", partial(_of_kind, flags)) for kind, flags in KINDS.items()),
    *(_search(f"NOT{kind}", "c|n", partial(_of_kind, f"{f}K")) for kind, f in KINDS.items()),
)
