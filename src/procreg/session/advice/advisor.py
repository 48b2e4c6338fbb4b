"""Remembers the latest statements, so that an error can be read beside the text that caused it."""

from collections import deque

from procreg.errors import ParseError, SasError
from procreg.log import Log
from procreg.procs.base import Procedure
from procreg.session.advice.culprit import SeenStatement
from procreg.session.advice.semicolons import TAKES_ANY_WORDS, warn_of_swallowed
from procreg.syntax.source import Fragment
from procreg.syntax.statements import Head

_REMEMBERED = 200  # so that many errors in a long program take linear time


class Advisor:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._statements: deque[SeenStatement] = deque(maxlen=_REMEMBERED)

    def remember(
        self,
        fragment: Fragment,
        head: Head,
        procedure: Procedure | None = None,
        in_data_step: bool = False,
    ) -> None:
        statement = SeenStatement(fragment, procedure, in_data_step)
        self._statements.append(statement)
        if TAKES_ANY_WORDS.fullmatch(head.keyword.lower()):
            warn_of_swallowed(statement, self._log)

    def advised(self, error: SasError) -> SasError:
        lacks_name = error.absent and error.absent.kind in ("variable", "function")
        if error.kind != "error" or not (isinstance(error, ParseError) or lacks_name):
            return error
        from procreg.session.advice.diagnosis import diagnosed

        return diagnosed(error, list(self._statements))
