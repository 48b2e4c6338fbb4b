"""A step being read: it parses and collects its statements, and hands them to a Runner."""

import re
import time
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from procreg.context import Context
from procreg.errors import Position, SasError, UnknownKeywordError, unsupported
from procreg.log import Log
from procreg.procs.base import (
    DELETED,
    DELETION_NOTE,
    GOVERNING,
    Command,
    Procedure,
    StatementReader,
    Step,
)
from procreg.session.bad_statements import possible_kinds
from procreg.session.guesses import guess_step
from procreg.session.repeats import Repeats
from procreg.session.runner import OutcomeKind, Runner, StepOutcome
from procreg.syntax.dataflow import Dataflow
from procreg.syntax.items import Cursor
from procreg.syntax.options import Options, OptionTable, keyword
from procreg.syntax.source import DataLines, Fragment
from procreg.syntax.statements import Head, Statement, parse_statement, programming_statement

if TYPE_CHECKING:
    from procreg.datastep.step import DataStep

_CORE_KEYWORDS = ("merge", "retain", "set", "update")


@dataclass
class PendingStep:
    """By itself, a step that cannot run, such as that of a procedure that we lack."""

    name: str  # as the log calls it
    position: Position
    heading: str  # the text of the DATA or PROC statement
    unparsed: list[str] = field(default_factory=list)  # the run group's statements that are text
    has_work: bool = True
    failed: bool = False  # if so, its later run groups are not run either
    refused: bool = False
    started: float = field(default_factory=time.perf_counter)

    kind: ClassVar[OutcomeKind] = "run group"

    @property
    def stays_open(self) -> bool:
        return True

    def outcome(self, position: Position) -> StepOutcome:
        if self.refused:
            return StepOutcome(self.kind, "refused", self.dataflow(), position)
        return StepOutcome(self.kind, "failed" if self.failed else "ran", self.dataflow(), position)

    def dataflow(self) -> Dataflow:
        """What this run group reads and writes."""
        if not self.unparsed:
            return Dataflow()
        return guess_step(self.heading, self.unparsed, self.position)

    def claims(self, head: Head) -> bool:
        """Whether the statement is the step's own, though a global one may share its name."""
        return head.keyword.lower() == "x"

    def add(self, fragment: Fragment, head: Head, log: Log) -> None:
        self.add_unparsed(fragment.text)

    def add_unparsed(self, text: str) -> None:
        self.has_work = True
        self.unparsed.append(text)

    def run(self, runner: Runner, context: Context) -> None:
        pass

    def next_group(self) -> None:
        self.unparsed, self.has_work = [], False


@dataclass(kw_only=True)
class PendingData(PendingStep):
    kind = "data step"

    header: Fragment
    statements: list[Fragment] = field(default_factory=list)
    data_lines: DataLines | None = None
    parsed: "DataStep | None" = None

    @property
    def stays_open(self) -> bool:
        return False

    def dataflow(self) -> Dataflow:
        return self.parsed.dataflow if self.parsed else super().dataflow()

    def claims(self, head: Head) -> bool:
        return head.rest.text.startswith("(") and head.keyword.lower() != "libname"

    def add(self, fragment: Fragment, head: Head, log: Log) -> None:
        super().add(fragment, head, log)
        self.statements.append(fragment)

    def run(self, runner: Runner, context: Context) -> None:
        from procreg.datastep.step import parse_step

        _check_header(self.header, context.settings.data_statement_check)
        self.parsed = parse_step(self.header, self.statements, self.data_lines, context.log)
        runner.data_step(self.parsed, self.position)


def _check_header(header: Fragment, level: str) -> None:
    """DATASTMTCHK=: a keyword among the outputs shows that the next statement has run into them."""
    from procreg.syntax.datastep.parser import STATEMENTS

    keywords = {"corekeywords": _CORE_KEYWORDS, "allkeywords": STATEMENTS, "none": ()}[level]
    if not any(word in keywords for word in re.findall(r"\w+", header.text.lower())):
        return
    for item in Cursor(header).items:
        if item.kind == "word" and not item.suffix and item.value.lower() in keywords:
            raise SasError(
                f"{item.value.upper()} is not allowed in the DATA statement when option "
                f"DATASTMTCHK={level.upper()}. Check for a missing semicolon in the DATA "
                "statement, or use DATASTMTCHK=NONE.",
                header.position(item.start),
            )


@dataclass(kw_only=True)
class PendingProcedure(PendingStep):
    procedure: Procedure
    options: Options | None = None  # None if the PROC statement could not be read
    statements: list[Statement] = field(default_factory=list)
    repeats: Repeats | None = None

    @property
    def stays_open(self) -> bool:
        return self.procedure.interactive

    def run_group(self) -> Step:
        options = self.options or Options(self.procedure.options)
        return Step(self.procedure.name, options, self.statements, self.position)

    def dataflow(self) -> Dataflow:
        if self.options is None:
            return super().dataflow()
        declared = self.procedure.dataflow(self.run_group())
        return super().dataflow() + declared if self.unparsed else declared

    def claims(self, head: Head) -> bool:
        procedure = self.procedure
        return head.keyword.lower() in procedure.spellings or procedure.is_programming(head)

    def add(self, fragment: Fragment, head: Head, log: Log) -> None:
        self.add_unparsed(fragment.text)
        try:
            if self.procedure.is_programming(head):
                self.statements.append(programming_statement(fragment, head))
            else:
                self._parse(head, log)
        except SasError as error:
            if not (self.procedure.deletes_bad_statements and error.kind == "error"):
                raise
            self._delete(head, error, log)
            return
        if self.options is not None:
            self.unparsed.pop()

    def _delete(self, head: Head, error: SasError, log: Log) -> None:
        kinds = possible_kinds(head, self.procedure)
        if kinds & GOVERNING:
            raise error
        log.error(error, head.position)
        log.note(DELETION_NOTE)
        self.statements.append(Statement(DELETED, "", kinds, Options(OptionTable()), head.position))

    def _parse(self, head: Head, log: Log) -> None:
        procedure = self.procedure
        what = f"statement of PROC {procedure.name.upper()}"
        if head.keyword:
            name = keyword(head.keyword, procedure.spellings, what, head.position, log)
        elif "=" in procedure.specs:  # such as `getnames=yes;`
            name = "="
        else:
            raise out_of_order(head)
        if name in procedure.specs:
            parse = partial(parse_statement, procedure.specs[name], head, log)
            statement = (
                self.repeats.read((head.rest, procedure.name), parse) if self.repeats else parse()
            )
            self.statements.append(replace(statement))  # procedures tell them apart by identity
        elif name in procedure.cosmetic.split():
            log.note(f"The {name.upper()} statement only changes looks, and is not applied.")
        else:
            raise unsupported(f"The {name.upper()} {what}", head.position)

    def run(self, runner: Runner, context: Context) -> None:
        runner.run_group(self.procedure, self.run_group())

    def next_group(self) -> None:
        super().next_group()
        self.statements = []


@dataclass(kw_only=True)
class PendingCommands(PendingStep):
    """The step of a procedure that acts on each statement as it comes."""

    kind = "command"

    procedure: Procedure
    reader: StatementReader
    command: Command | None = None

    def claims(self, head: Head) -> bool:
        return self.reader.claims(head)

    def dataflow(self) -> Dataflow:
        return self.command.dataflow if self.command else super().dataflow()

    def next_group(self) -> None:
        super().next_group()
        self.command, self.failed, self.refused = None, False, False


def out_of_order(head: Head) -> SasError:
    return UnknownKeywordError(
        "Statement is not valid or it is used out of proper order.", head.position
    )
