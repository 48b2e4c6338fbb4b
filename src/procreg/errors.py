"""The errors that a program can cause, and the places they point at."""

from typing import Literal, NamedTuple, Self

from procreg.record import record


@record(slots=True)
class Position:
    """A place in a user's file. Lines and columns count from 1; `text` is that whole line."""

    file: str
    line: int
    column: int = 1
    text: str = ""

    @property
    def starts_line(self) -> bool:
        return not self.text[: self.column - 1].strip()

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


ResourceKind = Literal[
    "data set",
    "variable",
    "file",
    "format",
    "function",
    "libref",
    "fileref",
    "macro",
    "macro variable",
]


class Resource(NamedTuple):
    """Something that one part of a program makes, and a later part needs."""

    kind: ResourceKind
    name: str  # in upper case, but for a file; a data set's has its library


class SasError(Exception):
    """A fault in the program or its data. It stops the step, and the exit status is 1.

    Raised without a position, it is reported at the statement or step that was running.
    `absent` is the thing that is not there, if that is the fault. The session can then name the
    earlier step that failed to make it, in an error that `follows` from that step's.
    """

    kind = "error"
    feature = ""  # the name of what procreg lacks

    def __init__(
        self,
        message: str,
        position: Position | None = None,
        *,
        absent: Resource | None = None,
        follows: bool = False,
    ) -> None:
        super().__init__(message, position)  # both, so that it survives pickling
        self.message = message
        self.position = position
        self.absent = absent
        self.follows = follows

    def at(self, position: Position | None) -> Self:
        """The error, pointed at `position` unless it has a place already."""
        self.position = self.position or position
        return self

    @property
    def without_advice(self) -> str:
        """The message's first sentence."""
        return self.message.partition(". ")[0].removesuffix(".") + "."

    def __str__(self) -> str:
        return self.message


class ParseError(SasError):
    """A statement cannot be read. The session looks for a common slip at its position."""


class UnknownKeywordError(ParseError):
    """A statement, option or value that is not one of those allowed in its place."""


class UnsupportedError(SasError):
    """Valid SAS that procreg does not have. It stops the step, and the exit status is 3."""

    kind = "unsupported"


class MissingInputError(SasError):
    """A file, library or data set that the program reads is not there."""

    kind = "missing"


class UndecidedError(SasError):
    """Code that `procreg check` cannot judge, because it depends on a value set at run time."""

    kind = "undecided"


class NothingLeftError(SasError):
    """Errors that are in the log already leave a step nothing to do. It stops, with no more."""


class AbortError(SasError):
    """ABORT or %ABORT. Nothing more is run, of the program or only of the included file."""

    ends_only_file = False


def unsupported(what: str, position: Position | None = None) -> UnsupportedError:
    error = UnsupportedError(f"{what} is not supported by procreg.", position)
    error.feature = what
    return error
