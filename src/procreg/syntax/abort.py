"""What may follow ABORT and %ABORT."""

import re

from procreg.errors import AbortError, Position, SasError
from procreg.record import record

_ARGUMENTS = re.compile(r"\s*(ABEND|RETURN|CANCEL(?:\s+FILE)?)?\s*(\d+)?\s*(?:NOLIST)?\s*")


@record
class AbortArguments:
    option: str  # ABEND, RETURN, CANCEL, CANCEL FILE or none
    code: str

    def error(self, statement: str, position: Position) -> AbortError:
        spelled = " ".join(filter(None, (statement, self.option, self.code)))
        error = AbortError(f"Execution terminated by an {spelled} statement.", position)
        error.ends_only_file = self.option == "CANCEL FILE"
        return error


def parse_abort(text: str, position: Position) -> AbortArguments:
    match = _ARGUMENTS.fullmatch(" ".join(text.upper().split()))
    if not match:
        raise SasError("ABORT takes ABEND, RETURN, CANCEL or CANCEL FILE, and a number.", position)
    return AbortArguments(match[1] or "", match[2] or "")
