"""A macro's loop repeats its statements. One that was read without a remark is not read again."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from procreg.data.formats.epoch import YEAR_CUTOFF
from procreg.log import Log
from procreg.syntax.spans import REMEMBERED_STATEMENTS

T = TypeVar("T")


class Repeats:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._known: dict[Hashable, Any] = {}

    def read(self, statement: Hashable, parse: Callable[[], T]) -> T:
        """`statement` tells its text, its place and how it is read."""
        key = statement, self._log.show_notes, YEAR_CUTOFF.get()
        if key in self._known:
            return self._known[key]
        before = len(self._log.messages)
        parsed = parse()
        if len(self._known) >= REMEMBERED_STATEMENTS:
            self._known.clear()
        if len(self._log.messages) == before:
            self._known[key] = parsed
        return parsed
