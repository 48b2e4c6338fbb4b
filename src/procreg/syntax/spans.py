"""Stretches of program text with their origins, and the statement that is built from them."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from procreg.errors import Position
from procreg.syntax.masking import unmask
from procreg.syntax.source import Fragment

# Word processors and web pages leave these where a blank was typed.
ODD_BLANKS = "\xa0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff\x1a"
REMEMBERED_STATEMENTS = 1024  # the longest body of a macro's loop that is read just once


class Source:
    """A program's text, with its line ends made plain."""

    def __init__(self, text: str, file: str) -> None:
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self.text = re.sub("\x1a\\s*\\Z", "", text) if "\x1a" in text else text
        self.file = file

    @cached_property
    def _lines(self) -> tuple[list[str], list[int]]:
        lines = self.text.split("\n")
        return lines, list(accumulate((len(line) + 1 for line in lines[:-1]), initial=0))

    def position(self, offset: int) -> Position:
        lines, starts = self._lines
        index = bisect_right(starts, offset) - 1
        return Position(self.file, index + 1, offset - starts[index] + 1, lines[index])


class GeneratedSource(Source):
    """Text that is in no file: all of it is reported at the place that made it."""

    def __init__(self, text: str, origin: Position) -> None:
        super().__init__(text, origin.file)
        self._origin = origin

    def position(self, offset: int) -> Position:
        return self._origin


@dataclass(slots=True)
class SourceSpan:
    """Text that stands at `offset` in `source` or, if not `verbatim`, replaces what does."""

    text: str
    source: Source
    offset: int
    verbatim: bool = True

    def position(self, index: int = 0) -> Position:
        return self.source.position(self.offset + index if self.verbatim else self.offset)


Origin = tuple[Source, int, bool]  # the offset there, and whether the text is verbatim


class StatementText:
    """Collects the parts of one statement and remembers where each came from."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.origins: list[Origin] = []

    def add(self, text: str, span: SourceSpan, index: int) -> None:
        if text:
            self.parts.append(text)
            offset = span.offset + index if span.verbatim else span.offset
            self.origins.append((span.source, offset, span.verbatim))

    def fragment(self) -> Fragment:
        return fragment_of(self.parts, self.origins)


def fragment_of(parts: Sequence[str], origins: Sequence[Origin]) -> Fragment:
    starts = list(accumulate(map(len, parts[:-1]), initial=0))

    def locate(offset: int) -> Position:
        part = max(bisect_right(starts, offset) - 1, 0)
        source, start, verbatim = origins[part]
        return source.position(start + offset - starts[part] if verbatim else start)

    text = unmask("".join(parts)).rstrip()
    stripped = text.lstrip()
    return Fragment(stripped, locate, len(text) - len(stripped))
