"""The log: SAS's notes, warnings and errors, each with its place in the program."""

import textwrap
from collections.abc import Callable
from typing import Literal

from procreg.errors import Position, SasError
from procreg.record import record

Level = Literal["NOTE", "WARNING", "ERROR", ""]
_EXCERPT_WIDTH = 120


@record(slots=True)
class Message:
    level: Level
    text: str
    position: Position | None = None
    kind: str = ""  # of an error: see `SasError.kind`
    feature: str = ""  # of a refusal: see `SasError.feature`
    follows: bool = False  # an error that only follows from an earlier one
    no_effect: bool = False  # a note that something which the program asked for does nothing
    urgent: bool = False  # a warning that is of no use once the step has ended

    def render(self, linesize: int) -> str:
        if not self.level:
            return self.text
        head = f"{self.level}: "
        indent = " " * len(head)
        lines = [
            line
            for paragraph in self.text.split("\n")
            for line in textwrap.wrap(
                paragraph, linesize - len(head), break_long_words=False, break_on_hyphens=False
            )
        ]
        if self.position:
            lines += _excerpt(self.position, with_source=self.level != "NOTE")
        return head + f"\n{indent}".join(lines)


def _excerpt(position: Position, with_source: bool) -> list[str]:
    lines = [f"at {position}"]
    if with_source and position.text.strip():
        start = max(0, position.column - _EXCERPT_WIDTH + 20)
        shown = position.text[start : start + _EXCERPT_WIDTH].replace("\t", " ").rstrip()
        lines += [f"  {shown}", "  " + " " * (position.column - 1 - start) + "^"]
    return lines


def exit_status(kinds: set[str]) -> int:
    """The command's, after errors of these kinds."""
    if kinds & {"error", "missing"}:
        return 1
    return 3 if "unsupported" in kinds else 0


def _as_it_is(error: SasError) -> SasError:
    return error


class Log:
    """Collects messages, and passes each one's text to `write` as it comes."""

    def __init__(self, write: Callable[[str], object] | None = None) -> None:
        self.messages: list[Message] = []
        self.linesize = 96
        self.show_notes = True
        self.explain: Callable[[SasError], SasError] = _as_it_is  # may name its cause
        self.listeners: list[Callable[[Message], None]] = []
        self.diversion: Callable[[str], object] | None = None  # PROC PRINTTO's, in place of `write`
        self._write = write

    def note(self, text: str, position: Position | None = None) -> None:
        if self.show_notes:
            self._add(Message("NOTE", text, position))

    def note_no_effect(self, text: str, position: Position | None = None) -> None:
        """A note that an option does nothing here. A Python caller gets it as a warning."""
        if self.show_notes:
            self._add(Message("NOTE", text, position, no_effect=True))

    def warning(self, text: str, position: Position | None = None) -> None:
        self._add(Message("WARNING", text, position))

    def warn_urgently(self, text: str, position: Position | None = None) -> None:
        """A warning that a Python caller, who sees the log only afterwards, gets at once."""
        self._add(Message("WARNING", text, position, urgent=True))

    def put(self, text: str) -> None:
        """A line as it stands, as PUT and %PUT write it."""
        self._add(Message("", text))

    def error(self, error: SasError, fallback: Position | None = None) -> None:
        """Record an error that has been caught. Code that must stop raises it instead."""
        error = self.explain(error)
        position = error.position or fallback
        self._add(
            Message("ERROR", error.message, position, error.kind, error.feature, error.follows)
        )

    @property
    def text(self) -> str:
        return "".join(message.render(self.linesize) + "\n" for message in self.messages)

    @property
    def exit_status(self) -> int:
        return exit_status({message.kind for message in self.messages})

    def _add(self, message: Message) -> None:
        self.messages.append(message)
        for listener in self.listeners:
            listener(message)
        if write := self.diversion or self._write:
            write(message.render(self.linesize) + "\n")
