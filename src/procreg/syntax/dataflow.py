"""What a step, or one statement, reads and writes. It is known before anything runs."""

import re
from collections.abc import Sequence

from procreg.errors import Position
from procreg.record import record
from procreg.syntax.datasets import DatasetRef, FileRef

ANY = "*"  # in place of a name that is known only when the step runs
UNNAMED = "_DATA_"  # the member that stands for the next of DATA1, DATA2 and so on
LATEST = "_LAST_"
_HARMLESS_COMMAND = re.compile(
    r"""['"\s]*(?:mkdir|md|cls|clear|pwd|dir|ls|echo|date|sleep|start|open)\b[^;&|<>`]*""",
    re.IGNORECASE,
)


@record
class Dataflow:
    """All but `reads` is what it makes, changes or deletes. Names are in upper case."""

    reads: Sequence[DatasetRef | FileRef] = ()
    writes: Sequence[DatasetRef | FileRef] = ()  # item stores count as data sets
    macro_variables: Sequence[str] = ()
    formats: Sequence[str] = ()  # and informats
    functions: Sequence[str] = ()
    may_abort: bool = False  # it holds an ABORT, so that it guards the rest of the program
    deletes: Sequence[DatasetRef] = ()

    def __add__(self, other: "Dataflow") -> "Dataflow":
        return Dataflow(
            [*self.reads, *other.reads],
            [*self.writes, *other.writes],
            [*self.macro_variables, *other.macro_variables],
            [*self.formats, *other.formats],
            [*self.functions, *other.functions],
            self.may_abort or other.may_abort,
            [*self.deletes, *other.deletes],
        )

    @property
    def datasets_written(self) -> list[DatasetRef]:
        refs = [ref for ref in self.writes if isinstance(ref, DatasetRef)]
        return [ref for ref in refs if ref.member != "_NULL_"]

    @property
    def files_written(self) -> list[FileRef]:
        return [ref for ref in self.writes if isinstance(ref, FileRef)]


def command_dataflow(command: str, position: Position) -> Dataflow:
    """What a system command might have changed, had we run it."""
    files = [] if _HARMLESS_COMMAND.fullmatch(command) else [FileRef(ANY, False, position)]
    return Dataflow(writes=files, macro_variables=["SYSRC"])
