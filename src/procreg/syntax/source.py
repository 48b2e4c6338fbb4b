"""Program text that remembers where each character came from, through macros and %INCLUDE."""

from collections.abc import Callable

from procreg.errors import Position
from procreg.record import record

PYTHON_CALL = "<call>"  # the file name of the text that a Python function has written


@record(slots=True)
class Fragment:
    """A statement or part of one: macros resolved, comments blanked, no closing semicolon.

    `locate` takes an offset in the whole statement, at which this part begins at `start`.
    """

    text: str
    locate: Callable[[int], Position]
    start: int = 0

    @classmethod
    def of(cls, text: str, file: str = "<text>") -> "Fragment":
        """One line that comes from no file."""
        return cls(text, lambda offset: Position(file, 1, offset + 1, text))

    def position(self, offset: int = 0) -> Position:
        return self.locate(self.start + offset)

    def slice(self, start: int, end: int | None = None) -> "Fragment":
        return Fragment(self.text[start:end], self.locate, self.start + start)


@record(slots=True)
class DataLines:
    """The lines after DATALINES, untouched, and the position of the first."""

    lines: list[str]
    position: Position
