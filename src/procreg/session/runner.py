"""What is done with each typed step of a program: `procreg run` runs it, and `check` only looks."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Literal

from procreg.errors import Position
from procreg.procs.base import Command, Procedure, Step
from procreg.record import record
from procreg.session.global_actions import GlobalActions
from procreg.session.global_statements import GlobalStatement
from procreg.session.ods import Ods
from procreg.session.workspace import Workspace
from procreg.syntax.dataflow import Dataflow
from procreg.syntax.source import Fragment
from procreg.syntax.statements import Head

if TYPE_CHECKING:
    from procreg.datastep.step import DataStep

OutcomeKind = Literal["data step", "run group", "command"]


@record
class StepOutcome:
    """How a DATA step, a run group or a command ended. It may have failed before it was parsed."""

    kind: OutcomeKind
    state: Literal["ran", "failed", "refused"]
    dataflow: Dataflow
    position: Position


class Runner(ABC):
    """The interpreter calls these in the program's order, and logs whatever they raise."""

    def __init__(self, workspace: Workspace, writes_files: bool) -> None:
        self.ods = Ods(workspace, writes_files)
        self._globals = GlobalActions(workspace, self.ods)

    def statement_read(self, fragment: Fragment, head: Head) -> None:  # noqa: B027 (optional)
        """Before a statement is parsed, and before the step that it may end is run."""

    def global_statement(self, statement: GlobalStatement, position: Position) -> None:
        """Every runner carries these out, since they change what later steps mean."""
        self._globals.carry_out(statement, position)

    @abstractmethod
    def data_step(self, step: "DataStep", position: Position) -> None: ...

    @abstractmethod
    def run_group(self, procedure: Procedure, group: Step) -> None: ...

    @abstractmethod
    def command(self, procedure: Procedure, command: Command, position: Position) -> None: ...

    @abstractmethod
    def ended(self, outcome: StepOutcome) -> None:
        """After each of the three above, and in place of one that could not be read."""

    @abstractmethod
    def end_procedure(self, position: Position) -> None:
        """At QUIT, or whatever else ends a PROC step."""
