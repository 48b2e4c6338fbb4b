"""Reads a program one statement at a time, and hands each step to a Runner at its boundary."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace

from procreg import limits
from procreg.data.formats.epoch import YEAR_CUTOFF
from procreg.errors import AbortError, NothingLeftError, Position, SasError, UnsupportedError
from procreg.procs.base import Command, Procedure, Step
from procreg.procs.shared.routing import PrintRouting
from procreg.session.advice.advisor import Advisor
from procreg.session.execution import Execution
from procreg.session.global_statements import LostStatement, global_name, parse_global
from procreg.session.hints import explained
from procreg.session.keywords import BOUNDARIES, DATA_LINES, respelled
from procreg.session.procedure_names import find_procedure, read_options
from procreg.session.repeats import Repeats
from procreg.session.runner import Runner
from procreg.session.steps import (
    PendingCommands,
    PendingData,
    PendingProcedure,
    PendingStep,
    out_of_order,
)
from procreg.session.workspace import Workspace
from procreg.syntax.items import Cursor
from procreg.syntax.scanner import Scanner
from procreg.syntax.source import Fragment
from procreg.syntax.statements import Head, split_head


class Interpreter:
    def __init__(self, workspace: Workspace, runner: Runner | None = None) -> None:
        self.workspace = workspace
        self._runner = runner or Execution(workspace)
        self.ods = self._runner.ods
        self._log = workspace.log
        self._status = workspace.status
        self._step: PendingStep | None = None
        self._ended = False  # by ENDSAS
        self._depth = 0  # of CALL EXECUTE and SUBMIT
        self._too_deep = False  # all the queued code is then given up
        self._advisor, self._repeats = Advisor(self._log), Repeats(self._log)
        self._log.explain = lambda error: self._advisor.advised(workspace.refusals.traced(error))
        workspace.run_nested = self._run_nested

    def run(self, text: str, file: str) -> None:
        """Run a program. Errors go to the log and, unless it says to stop, the next step runs."""
        self.workspace.macro_host.programs[file] = text
        with self._submission():
            self._read(text, file)

    def run_step(self, procedure: Procedure, run_groups: Sequence[Step]) -> None:
        """Run a procedure's step that is typed already. The first group's options hold for all."""
        with self._submission():
            first = run_groups[0]
            name = procedure.name.upper()
            self._status.begin_step(name)
            self._step = step = PendingProcedure(
                f"PROCEDURE {name}", first.position, "", procedure=procedure, options=first.options
            )
            for group in run_groups:
                step.statements, step.has_work = list(group.statements), True
                self._run_group(step)

    def finish(self) -> None:
        """Write the reports that the program left open."""
        with self.reporting(None):
            self.ods.close_files()
        with self.reporting(None):
            self.workspace.memory.of(PrintRouting).close(self.workspace)

    @contextmanager
    def reporting(
        self, position: Position | None, step: PendingStep | None = None
    ) -> Iterator[None]:
        """Log whatever goes wrong inside, and mark `step` as failed."""
        try:
            yield
        except BrokenPipeError:
            raise
        except Exception as fault:
            error = fault if isinstance(fault, SasError) else explained(fault)
            error = self.workspace.refusals.traced(error)
            if isinstance(error, AbortError):
                self._status.abort(error)
            if not isinstance(error, NothingLeftError):
                self._log.error(error, position)
            if step:
                step.failed = True
                step.refused |= isinstance(error, UnsupportedError)

    @contextmanager
    def _submission(self) -> Iterator[None]:
        self._ended = False
        self.workspace.memory.submission = object()
        self._status.resume()
        earlier_cutoff = YEAR_CUTOFF.set(self.workspace.settings.year_cutoff)
        try:
            yield
            self._end_step()
        finally:
            YEAR_CUTOFF.reset(earlier_cutoff)
        if reason := self._status.stop_reason:
            message = f"The rest of the program is not run, because {reason}."
            self._log.warning(message)

    def _read(self, text: str, file: str) -> None:
        workspace = self.workspace
        with closing(Scanner(text, file, workspace.macros, workspace.macro_host)) as scanner:
            while self._goes_on(scanner) and self._read_statement(scanner):
                pass

    def _goes_on(self, scanner: Scanner) -> bool:
        if self._status.stops_only_file and scanner.leave_included_file():
            self._end_step()
            self._status.resume()
        return not (self._ended or self._too_deep or self._status.is_stopped)

    def _read_statement(self, scanner: Scanner) -> bool:
        """Whether there may be more."""
        host = self.workspace.macro_host
        fragment, fault = None, None
        try:
            fragment = scanner.next_statement()
        except BrokenPipeError:
            raise
        except Exception as error:
            fragment, fault = scanner.unfinished_statement(), error
        unset, host.unset_variables = host.unset_variables, {}
        lost_statements, host.lost_statements = host.lost_statements, False
        # A step that is only waiting for more run groups is not harmed by a macro's error.
        working = self._step if self._step and self._step.has_work else None
        for reference, cause in unset.items():
            if fragment and reference in fragment.text.upper():
                fault = fault or cause
            elif lost_statements:
                self._fail(working, cause, None)
            else:
                self._log.error(cause)  # a macro statement needed it, and was passed over
        if fault and fragment and split_head(fragment).keyword:
            self._unreadable(fragment, fault)
        elif fault:
            if fragment and self._step:
                self._step.unparsed.append(fragment.text)
            self._fail(
                self._step if isinstance(self._step, PendingCommands) else working, fault, None
            )
        elif fragment and not self._status.is_stopped:
            self._statement(fragment, scanner)
        return bool(fragment or fault)

    def _fail(self, step: PendingStep | None, fault: Exception, position: Position | None) -> None:
        """A statement of `step` was lost before it could be read."""
        with self.reporting(position, step):
            if isinstance(step, PendingCommands) and isinstance(fault, SasError):
                step.reader.drop(fault)
            raise fault
        if isinstance(step, PendingCommands):
            self._end_group(step)

    def _unreadable(self, fragment: Fragment, fault: Exception) -> None:
        """A statement in which a macro failed, or a variable had no value, fails unread."""
        head, step = split_head(fragment), self._step
        if BOUNDARIES.get(head.keyword.lower()) in ("data", "proc"):
            self._end_step()
            self._status.begin_step("")
            self._step = step = PendingStep("PROCEDURE", head.position, fragment.text)
        elif global_name(head) and not (step and step.claims(head)):
            with self._reporting_global(head):
                raise fault
            return
        if step:
            step.add_unparsed(fragment.text)
        self._fail(step, fault, head.position)

    def _statement(self, fragment: Fragment, scanner: Scanner) -> None:
        head = self._repeats.read(fragment, lambda: split_head(fragment))
        head = respelled(head, self._step, self._log)
        self._runner.statement_read(fragment, head)
        word, step = head.keyword.lower(), self._step
        if isinstance(step, PendingData) and head.label and word == "run":
            step.add(fragment.slice(0, fragment.text.index(":") + 1), head, self._log)
            head = replace(head, label="")
        is_claimed = bool(step and step.claims(head))
        is_boundary = word in BOUNDARIES and not (head.label or head.rest.text.startswith("("))
        is_global = bool(global_name(head)) and not is_claimed
        if not is_boundary or BOUNDARIES[word] not in ("data", "proc"):
            self._remember(fragment, head)
        if isinstance(step, PendingCommands) and (is_claimed or not (is_boundary or is_global)):
            step.add_unparsed(fragment.text)
            self._command(step, lambda: step.reader.read(fragment, scanner), head.position)
        elif is_boundary:
            self._boundary(BOUNDARIES[word], head, fragment)
        elif word in DATA_LINES and not head.rest.text:
            self._data_lines(head, scanner)
        elif is_global:
            with self._reporting_global(head):
                self._runner.global_statement(parse_global(head, self._log), head.position)
            if global_name(head) == "macro":  # from here on, any word may stand for other text
                self._log.note("Nothing after an old-style MACRO statement is read.")
                self._ended = True
        elif step:
            with self.reporting(head.position, step):
                step.add(fragment, head, self._log)
        else:
            self._log.error(out_of_order(head))

    def _remember(self, fragment: Fragment, head: Head) -> None:
        step = self._step
        procedure = step.procedure if isinstance(step, PendingProcedure | PendingCommands) else None
        self._advisor.remember(fragment, head, procedure, isinstance(step, PendingData))

    @contextmanager
    def _reporting_global(self, head: Head) -> Iterator[None]:
        attempt = PendingStep(head.keyword, head.position, "")
        with self.reporting(head.position, attempt):
            yield
        if attempt.failed:
            with self.reporting(head.position):
                self._runner.global_statement(LostStatement(head, attempt.refused), head.position)

    def _boundary(self, word: str, head: Head, fragment: Fragment) -> None:
        if word == "run" and self._step:
            self._run_statement(head, self._step)
            return
        self._end_step()
        text = f"{word} {head.rest.text}"
        if self._status.is_stopped:
            return
        if word == "data":
            self._status.begin_step("DATASTEP")
            self._step = PendingData(
                "DATA statement", head.position, text, [text], header=head.rest
            )
            self._remember(fragment, head)
        elif word == "proc":
            self._start_procedure(head, text, fragment)
        elif word == "endsas":
            self._ended = True
        elif head.rest.text:
            with self.reporting(head.position):
                Cursor(head.rest).finish()

    def _run_statement(self, head: Head, step: PendingStep) -> None:
        if isinstance(step, PendingCommands):
            return
        is_understood = isinstance(step, PendingData | PendingProcedure)
        if head.rest.text.lower() == "cancel":
            self._log.note("The step was not run, as RUN CANCEL asks.", head.position)
            step.next_group()
        elif is_understood and head.rest.text.lower() not in ("", "quit"):
            with self.reporting(head.position, step):
                Cursor(head.rest).finish()
        if step.stays_open:
            self._run_group(step)
        else:
            self._end_step()

    def _start_procedure(self, head: Head, text: str, fragment: Fragment) -> None:
        read = self._repeats.read
        named = read(head.rest, lambda: split_head(head.rest))
        self._status.begin_step(named.keyword.upper())
        self._step = unknown = PendingStep("PROCEDURE", head.position, text, [text])
        with self.reporting(head.position, unknown):
            procedure = find_procedure(named, self._log)
        if unknown.failed:
            return
        self._advisor.remember(fragment, head, procedure)
        name = f"PROCEDURE {procedure.name.upper()}"
        step = PendingProcedure(
            name, head.position, text, [text], procedure=procedure, repeats=self._repeats
        )
        self._step = unknown if procedure.reader else step
        with self.reporting(head.position, self._step):
            step.options = read(
                (named.rest, "options"), lambda: read_options(procedure, named.rest, self._log)
            )
            step.unparsed.clear()
            if procedure.reader:
                reader = procedure.reader(step.run_group(), self.workspace)
                self.workspace.output.page()
                self._step = PendingCommands(
                    name, head.position, text, procedure=procedure, reader=reader
                )

    def _data_lines(self, head: Head, scanner: Scanner) -> None:
        step = self._step
        with self.reporting(head.position, step):
            lines = scanner.read_data_lines(head.keyword.endswith("4"))
            if not isinstance(step, PendingData):
                raise out_of_order(head)
            step.data_lines = lines
        if isinstance(step, PendingData):
            self._end_step()

    def _command(
        self, step: PendingCommands, read: Callable[[], Command | None], position: Position
    ) -> None:
        with self.reporting(position, step):
            step.command = read()
            if step.command:
                self._status.begin_command()
                self._runner.command(step.procedure, step.command, position)
        if step.command or step.failed:
            self._end_group(step, position)

    def _run_group(self, step: PendingStep) -> None:
        if not step.has_work:
            return
        step.failed |= self._status.is_stopped
        if not step.failed:
            with self.reporting(step.position, step):
                step.run(self._runner, self.workspace)
        has_failed = step.failed
        self._end_group(step)
        if has_failed:
            self._log.note("procreg stopped processing this step because of errors.")

    def _end_group(self, step: PendingStep, position: Position | None = None) -> None:
        with self.reporting(step.position):
            self._runner.ended(step.outcome(position or step.position))
        self._status.end_run_group()
        step.next_group()

    def _end_step(self) -> None:
        step = self._step
        if not step:
            return
        if not isinstance(step, PendingCommands):
            self._run_group(step)
        elif not self._status.is_stopped:
            self._command(step, step.reader.end, step.position)
        if not isinstance(step, PendingData):
            with self.reporting(step.position, step):
                self._runner.end_procedure(step.position)
        self._step = None
        self._status.end_step()
        if not step.failed:
            seconds = time.perf_counter() - step.started
            self._log.note(
                f"{step.name} used (Total process time):\nreal time {seconds:.2f} seconds"
            )
        self._run_queued_code(step)

    def _run_queued_code(self, step: PendingStep) -> None:
        code, self.workspace.queued_code = " ".join(self.workspace.queued_code), []
        if not code or self._too_deep:
            return
        position = step.position
        if self._depth >= limits.INCLUDE_DEPTH:
            message = f"CALL EXECUTE may nest at most {limits.INCLUDE_DEPTH} deep."
            self._log.error(SasError(message, position))
            self._too_deep = True
            return
        self._read_nested(code, f"CALL EXECUTE of {position.file}:{position.line}")
        if not self._depth:
            self._too_deep = False

    def _run_nested(self, code: str, position: Position) -> bool:
        if self._depth >= limits.INCLUDE_DEPTH:
            raise SasError(f"Programs may nest at most {limits.INCLUDE_DEPTH} deep.", position)
        output, first = self.workspace.output, len(self._log.messages)
        outer, procedure, self._step = self._step, output.procedure, None
        try:
            self._read_nested("\n" * (position.line - 1) + code, position.file)
        finally:
            self._step, output.procedure = outer, procedure
        if self._status.is_stopped:
            raise SasError("The submitted statements stopped the program.", position, follows=True)
        return not any(message.kind for message in self._log.messages[first:])

    def _read_nested(self, code: str, file: str) -> None:
        self._depth += 1
        try:
            self._read(code, file)
            self._end_step()
        finally:
            self._depth -= 1
