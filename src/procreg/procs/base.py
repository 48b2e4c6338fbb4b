"""What a procedure is: a module that exports `PROCEDURE`, and has a line in `registry.py`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import field
from functools import cached_property
from typing import Protocol, TypeVar

from procreg.context import Context
from procreg.errors import Position, SasError
from procreg.record import record
from procreg.syntax.dataflow import LATEST, UNNAMED, Dataflow
from procreg.syntax.datasets import (
    INPUT_DATASET,
    INPUT_FILE,
    OUTPUT_DATASET,
    OUTPUT_FILE,
    DatasetRef,
)
from procreg.syntax.options import Kind, Options, OptionTable
from procreg.syntax.source import DataLines, Fragment
from procreg.syntax.statements import Head, Statement, StatementSpec

Body = TypeVar("Body")

# The name of what stands in for a statement that could not be read. Its body is the set of the
# names that it may have had.
DELETED = "deleted"
DELETION_NOTE = "The previous statement has been deleted."
# Without one of these, every fit of the step would be another than the program asks for.
GOVERNING = frozenset(("by", "where", "if", "weight", "freq", "class", "absorb", "proc", "data"))


@record
class Step:
    """One run group: the PROC statement's options, and the statements since the last RUN."""

    name: str
    options: Options
    statements: Sequence[Statement]
    position: Position

    def all(self, *kinds: StatementSpec[Body]) -> list[Statement[Body]]:
        return self.named(*[kind.name for kind in kinds])

    def last(self, kind: StatementSpec[Body]) -> Statement[Body] | None:
        found = self.named(kind.name)
        return found[-1] if found else None

    def named(self, *names: str) -> list[Statement]:
        """For code that serves any procedure, or many kinds of statement. Bodies have no type."""
        return [statement for statement in self.statements if statement.name in names]


def declared_dataflow(step: Step) -> Dataflow:
    """What a step reads and writes, by the kinds of its options."""
    settings = [setting for options in _all_options(step) for setting in options.settings]
    reads = [s.value for s in settings if s.option.kind in (INPUT_DATASET, INPUT_FILE)]
    writes = [s.value for s in settings if s.option.kind in (OUTPUT_DATASET, OUTPUT_FILE)]
    if _omits(step.options, "data", INPUT_DATASET):
        reads.append(DatasetRef("WORK", LATEST, step.position))
    for statement in step.statements:
        options = statement.body if isinstance(statement.body, Options) else statement.options
        if statement.name in ("output", "score") and _omits(options, "out", OUTPUT_DATASET):
            writes.append(DatasetRef("WORK", UNNAMED, statement.position))
        elif statement.name == "store":
            writes.append(statement.body)
    return Dataflow(reads, writes)


def always_writing(step: Step) -> Dataflow:
    """The dataflow of a procedure that writes DATA1, DATA2 and so on when it has no OUT=."""
    unnamed = [] if "out" in step.options else [DatasetRef("WORK", UNNAMED, step.position)]
    return declared_dataflow(step) + Dataflow(writes=unnamed)


def _all_options(step: Step) -> Iterator[Options]:
    yield step.options
    for statement in step.statements:
        yield statement.options
        if isinstance(statement.body, Options):
            yield statement.body


def _omits(options: Options, name: str, kind: Kind) -> bool:
    option = options.table.options.get(name)
    return option is not None and option.kind is kind and name not in options


class OpenProcedure(Protocol):
    """A procedure that stays open after RUN."""

    def resume(self, step: Step) -> None:
        """Run a later run group. It has at least one statement."""

    def close(self) -> None:
        """Write what waited for the end. Not called after a run group that failed."""


@record
class Command:
    """A parsed statement of a procedure that acts on each as it comes, or a whole block of them.

    If `run` raises, this command alone fails, and the sinks that it has not committed are
    discarded. `procreg check` calls `check` in place of `run`.
    """

    run: Callable[[], object]
    dataflow: Dataflow = field(default_factory=Dataflow)
    check: Callable[[], object] | None = None
    tree: object = None  # the statement, as the procedure's grammar gives it


class ProgramText(Protocol):
    """The program, just after the statement that is being read."""

    def read_block(self, end: str) -> DataLines:
        """The text up to the statement `end`, such as ENDSUBMIT, with no macro resolved."""


class StatementReader(Protocol):
    """Parses the statements of a procedure with a grammar of its own. It runs nothing itself."""

    def claims(self, head: Head) -> bool:
        """Whether a statement is its own, though it looks global, or like RUN, QUIT or DATA."""

    def read(self, fragment: Fragment, program: ProgramText) -> Command | None:
        """None while a block, such as DO, is still open."""

    def drop(self, error: SasError) -> None:
        """A statement was lost before it could be read, as to an error in a macro."""

    def end(self) -> Command | None:
        """What is left to do when the step ends."""


@record
class Procedure:
    """`run` gets the first run group, and returns an OpenProcedure if more may follow.

    `cosmetic` and `unsupported` name statements, as an OptionTable's name options. `check` finds
    what is wrong with a step without reading data; `procreg check` calls it in place of `run`.
    `dataflow` tells what a run group reads and writes, even one that `check` would reject.

    A procedure that acts on each statement as it comes has a `reader`, and no `statements` or
    `run`. The reader is made from the PROC statement, also under `procreg check`.

    `is_programming` picks out statements of the DATA step's language, such as IF in PROC NLIN. They
    reach the step unparsed, as `PROGRAMMING`.
    """

    name: str
    options: OptionTable
    statements: Sequence[StatementSpec] = ()
    run: Callable[[Step, Context], OpenProcedure | None] = lambda step, context: None
    interactive: bool = False  # RUN does not end it
    deletes_bad_statements: bool = False  # and goes on; `run` then gets a DELETED for each
    postpones_output: bool = False  # it leaves all of it to `Delivery.later`
    cosmetic: str = ""
    unsupported: str = ""
    check: Callable[[Step, Context], object] | None = None
    reader: Callable[[Step, Context], StatementReader] | None = None
    dataflow: Callable[[Step], Dataflow] = declared_dataflow
    is_programming: Callable[[Head], bool] = lambda head: False

    @cached_property
    def specs(self) -> dict[str, StatementSpec]:
        return {spec.name: spec for spec in self.statements}

    @cached_property
    def spellings(self) -> dict[str, str]:
        passed = {name: name for name in f"{self.cosmetic} {self.unsupported}".split()}
        return passed | {
            n: spec.name for spec in self.statements for n in (spec.name, *spec.aliases)
        }
