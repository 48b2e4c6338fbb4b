"""Reads a program without running it, to find what would not run and which inputs are missing."""

from dataclasses import field
from typing import TYPE_CHECKING

from procreg.data.dataset import Dataset
from procreg.errors import AbortError, Position, SasError, UndecidedError
from procreg.log import Log
from procreg.procs.base import Command, Procedure, Step
from procreg.record import record
from procreg.session.following import VariableFollower
from procreg.session.macro_host import SessionMacroHost
from procreg.session.runner import Runner, StepOutcome
from procreg.session.workspace import Places, Workspace
from procreg.syntax.dataflow import ANY, Dataflow
from procreg.syntax.datasets import DatasetRef, FileRef

if TYPE_CHECKING:
    from procreg.datastep.step import DataStep


@record
class Finding:
    """`kind` is "error", "unsupported", "missing" or "undecided"."""

    kind: str
    file: str
    line: int
    message: str
    feature: str = field(default="", compare=False)  # what procreg lacks, if it has a name


class _CheckedMacroHost(SessionMacroHost):
    """It goes on where a run would stop, so that the whole program is checked."""

    def _explain_unset(self, variable: str, position: Position) -> SasError | None:
        if not super()._explain_unset(variable, position):
            return None
        message = f"Cannot judge this: &{variable} gets its value only when the program runs."
        return UndecidedError(message, position)

    def abort(self, error: AbortError) -> None:
        pass

    def give_up(self, text: str, position: Position) -> bool:
        return False


class CheckedWorkspace(Workspace):
    """A workspace in which no step has run, but which knows what each would have left."""

    def __init__(self, places: Places) -> None:
        super().__init__(Log(), places)
        self.expected_datasets: set[str] = set()
        self.expected_files: set[str] = set()
        self.status.obeys_stops = False
        self.macro_host = _CheckedMacroHost(self, self.datasets, self.refusals, self.withdrawal)

    def expects(self, ref: DatasetRef) -> bool:
        return bool({str(ref), f"{ref.library}.{ANY}"} & self.expected_datasets)

    def exists(self, ref: DatasetRef) -> bool:
        return str(ref) in self.expected_datasets or super().exists(ref)

    def open_stored(self, ref: DatasetRef | None) -> Dataset:
        if self.expects(self.datasets.named(ref)):
            raise UndecidedError(f"Cannot judge this: {ref} exists only when the program runs.")
        return super().open_stored(ref)

    def findings(self, script: str) -> list[Finding]:
        """The causes, without the errors that only follow from them."""
        findings = []
        for message in self.log.messages:
            if message.kind and not message.follows:
                place = message.position or Position(script, 1)
                text = " ".join(message.text.split())
                findings.append(
                    Finding(message.kind, place.file, place.line, text, message.feature)
                )
        return list(dict.fromkeys(findings))


class Checking(Runner):
    """The Runner that only looks."""

    def __init__(self, workspace: CheckedWorkspace) -> None:
        super().__init__(workspace, writes_files=False)
        self._workspace = workspace
        self.variables = VariableFollower(workspace)

    def data_step(self, step: "DataStep", position: Position) -> None:
        self._require_dataflow(step.dataflow, position)
        self.variables.data_step(step)
        step.check(self._workspace)

    def run_group(self, procedure: Procedure, group: Step) -> None:
        self._require_dataflow(procedure.dataflow(group), group.position)
        if procedure.check:
            procedure.check(group, self._workspace)
        self.variables.run_group(procedure, group)
        if procedure.name == "import" and not self._workspace.expected_files:
            self.variables.import_file(group)

    def command(self, procedure: Procedure, command: Command, position: Position) -> None:
        self._require_dataflow(command.dataflow, position)
        if command.check:
            command.check()

    def ended(self, outcome: StepOutcome) -> None:
        workspace, flow = self._workspace, outcome.dataflow
        captured = [] if outcome.kind == "data step" else self.ods.capture_targets
        written = workspace.datasets.final_names([*captured, *flow.datasets_written])
        self.variables.ended(written, outcome.state == "ran")
        for ref in written:
            workspace.expected_datasets.add(str(ref))
            workspace.set_latest(ref)
        workspace.expected_files.update(map(workspace.withdrawal.file_name, flow.files_written))
        if outcome.state != "ran":
            workspace.refusals.record("format", flow.formats, "refused", outcome.position)
            workspace.refusals.record("function", flow.functions, "refused", outcome.position)
        variables = [*flow.macro_variables, "SYSINFO", "SYSNOBS"]
        workspace.withdrawal.unset_variables(variables, outcome.position)
        if outcome.kind != "data step":
            self.ods.lapse()

    def end_procedure(self, position: Position) -> None:
        self.variables.end_procedure()
        self.ods.end_procedure()

    def _require_dataflow(self, flow: Dataflow, position: Position) -> None:
        workspace = self._workspace
        for source in flow.reads:
            try:
                self._require(source)
            except SasError as error:
                workspace.log.error(error, position)
                workspace.expected_datasets.add(str(source))  # say it once
        for ref in flow.datasets_written:
            try:
                self._require_library(ref)
            except SasError as error:
                workspace.log.error(error, position)

    def _require(self, source: DatasetRef | FileRef) -> None:
        workspace = self._workspace
        if isinstance(source, FileRef):
            if not {workspace.withdrawal.file_name(source), ANY} & workspace.expected_files:
                workspace.file_to_read(source)
        elif source.member == ANY:
            self._require_library(source)
        elif not workspace.expects(workspace.datasets.named(source)):
            workspace.open_stored(source)

    def _require_library(self, ref: DatasetRef) -> None:
        libraries = self._workspace.libraries
        if not (ref.path or libraries.is_assigned(ref.library)):
            libraries.members(ref.library, ref.position)  # for its error
