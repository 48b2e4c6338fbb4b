"""The place in a statement at which an error points, and what surrounds it."""

import re
from collections.abc import Sequence
from functools import cached_property

from procreg.errors import Position, SasError
from procreg.procs.base import Procedure
from procreg.record import record
from procreg.syntax.lexical import blank_strings
from procreg.syntax.source import Fragment
from procreg.syntax.statements import StatementSpec, split_head

_TOKEN = re.compile(r"\w+|\S|$")
_LONGEST_MEND = 88


@record
class SeenStatement:
    """A statement, and the step that it is in. A PROC statement is in the step that it starts."""

    fragment: Fragment
    procedure: Procedure | None = None
    in_data_step: bool = False

    @cached_property
    def code(self) -> str:
        """The text, with the insides of its strings blanked."""
        return blank_strings(self.fragment.text)

    @cached_property
    def keyword(self) -> str:
        return split_head(self.fragment).keyword.lower()

    @cached_property
    def body_offset(self) -> int:
        """Where what follows the label and keyword starts."""
        return split_head(self.fragment).rest.start - self.fragment.start

    @property
    def procedure_name(self) -> str:
        return self.procedure.name if self.procedure else ""

    @property
    def spec(self) -> StatementSpec | None:
        if not self.procedure:
            return None
        return self.procedure.specs.get(self.procedure.spellings.get(self.keyword, ""))

    def offsets_of(self, position: Position) -> list[int]:
        """Several, where one macro variable has made several words."""
        first, last = self.fragment.position(), self.fragment.position(len(self.code))
        if first.file == last.file and first.line <= last.line < position.line:
            return []
        starts = (token.start() for token in _TOKEN.finditer(self.code))
        return [start for start in starts if self.fragment.position(start) == position]

    def starts_line(self, offset: int) -> bool:
        """Whether a later line of the statement starts at this offset."""
        here = self.fragment.position(offset)
        return here.starts_line and here.line > self.end_before(offset).line

    def end_before(self, offset: int) -> Position:
        """Just after the last character that precedes an offset."""
        last = self.fragment.position(max(len(self.code[:offset].rstrip()) - 1, 0))
        return Position(last.file, last.line, last.column + 1, last.text)


@record
class Culprit:
    error: SasError
    statement: SeenStatement
    offset: int
    earlier: Sequence[SeenStatement]

    @property
    def previous(self) -> SeenStatement | None:
        return self.earlier[-1] if self.earlier else None

    @property
    def before(self) -> str:
        return self.statement.code[: self.offset]

    @property
    def after(self) -> str:
        """From the culprit on."""
        return self.statement.code[self.offset :]

    @cached_property
    def word(self) -> str:
        """In lower case. Empty if the culprit is no word."""
        match = re.match(r"\w+", self.after)
        return match[0].lower() if match else ""

    @property
    def is_keyword(self) -> bool:
        """Whether the statement as a whole is at fault."""
        return not self.before.strip() or bool(re.fullmatch(r"\s*\w+\s*:\s*", self.before))

    def lacks(self, kind: str) -> bool:
        return self.error.absent is not None and self.error.absent.kind == kind

    def mended(self, start: int, end: int, replacement: str) -> str:
        """A line that shows the statement with some of its text replaced, unless it is long."""
        text = self.statement.fragment.text
        return mend_line(text[:start] + replacement + text[end:])

    def substituted(self, pattern: str, replacement: str) -> str:
        """The same for every match outside strings."""
        text = self.statement.fragment.text
        for match in reversed(list(re.finditer(pattern, self.statement.code))):
            text = text[: match.start()] + replacement + text[match.end() :]
        return mend_line(text)


def mend_line(statement: str) -> str:
    statement = " ".join(statement.split())
    return f"\nWrite: {statement};" if len(statement) < _LONGEST_MEND else ""
