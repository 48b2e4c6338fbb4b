"""A DATA step: parsed once, then checked or run."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from procreg.context import Context
from procreg.data.functions.table import get_function, get_routine
from procreg.datastep import special_functions
from procreg.datastep.actions import DESCRIBING_ROUTINES, SESSION_ROUTINES
from procreg.datastep.environment import deep_recursion
from procreg.datastep.execution import execute
from procreg.datastep.inputting import NO_LINES, is_cards
from procreg.datastep.special_functions import format_argument, located
from procreg.errors import Position, SasError
from procreg.log import Log
from procreg.syntax.attributes import Attribute
from procreg.syntax.dataflow import ANY, Dataflow, command_dataflow
from procreg.syntax.datasets import DatasetRef, FileRef
from procreg.syntax.datastep import nodes
from procreg.syntax.datastep.parser import parse_body
from procreg.syntax.datastep.sources import parse_header
from procreg.syntax.expressions import Call, OfList, TextLiteral, walk
from procreg.syntax.source import DataLines, Fragment


class DataStep:
    """`inputs` and `files` are what it reads, and `outputs` the data sets that it writes."""

    def __init__(
        self, targets: list[DatasetRef], body: nodes.Body, cards: DataLines | None
    ) -> None:
        self.body = body
        self._nodes = list(walk(body))
        self.cards = cards
        self.outputs = [ref for ref in targets if ref.member != "_NULL_"]
        self.inputs = [
            ref
            for read in self._all(nodes.Read)
            for place, ref in enumerate(read.datasets)
            if place not in read.prefixes and ref.member != "_NULL_"
        ]
        choices = self._all(nodes.FileChoice)
        infiles = [c for c in choices if c.reads and not is_cards(c.file)]
        self.files = [c.file for c in infiles if not c.options["filevar"]]
        self._has_lines = bool(cards or infiles)

    @property
    def dataflow(self) -> Dataflow:
        choices = self._all(nodes.FileChoice)
        written = [c.file for c in choices if not (c.reads or _is_log_or_listing(c.file))]
        flow = Dataflow(
            [*self.inputs, *self.files],
            [*self.outputs, *written],
            may_abort=bool(self._all(nodes.Abort)),
        )
        for call in self._all(Call):
            first = call.arguments[0] if call.arguments else None
            text = first.value.strip() if isinstance(first, TextLiteral) else ANY
            if call.name.upper() in ("SYMPUT", "SYMPUTX"):
                flow += Dataflow(macro_variables=[text.upper()])
            elif call.name.upper() == "SYSTEM":
                flow += command_dataflow(text, call.position)
        return flow

    @property
    def merges_without_by(self) -> list[Position]:
        reads = self._all(nodes.Read)
        return [read.position for read in reads if read.kind == "merge" and not read.by]

    def _all(self, kind: type) -> list[Any]:
        return [node for node in self._nodes if isinstance(node, kind)]

    def run(self, context: Context) -> None:
        with deep_recursion():
            execute(self.body, self.outputs, self.cards, context)

    def check(self, context: Context) -> None:
        """Finds the faults that need no data. It logs all but the last, which it raises."""
        faults = []
        for check in self._checks(context):
            try:
                check()
            except SasError as error:
                faults.append(error)
        for fault in faults[:-1]:
            context.log.error(fault)
        if faults:
            raise faults[-1]

    def _checks(self, context: Context) -> Iterator[Callable[[], object]]:
        arrays = {array.name.text.upper() for array in self._all(nodes.ArrayDeclaration)}
        routines = {id(routine.call) for routine in self._all(nodes.CallStatement)}
        for call in self._all(Call):
            name = call.name.upper()
            if id(call) in routines and name not in SESSION_ROUTINES | DESCRIBING_ROUTINES:
                yield partial(get_routine, name, call.position)
            elif id(call) not in routines and name not in arrays:
                yield partial(_check_call, call, context)
        for transfer in self._all(nodes.Transfer):
            reads = transfer.kind == "input"
            if reads and not self._has_lines:
                yield partial(_lacks_lines, transfer.position)
            for style in walk(transfer):
                if isinstance(style, nodes.FieldStyle):
                    yield partial(_check_format, style.format, reads, style.position, context)
        for attribute in self._all(Attribute):
            if attribute.field.endswith("format") and context.settings.format_errors:
                reads, position = attribute.field == "informat", attribute.variables[0].position
                yield partial(_check_format, attribute.value, reads, position, context)


def parse_step(
    header: Fragment, statements: Sequence[Fragment], data_lines: DataLines | None, log: Log
) -> DataStep:
    with deep_recursion():
        return DataStep(parse_header(header, log), parse_body(statements, log), data_lines)


def _is_log_or_listing(file: FileRef) -> bool:
    return file.is_fileref and file.text.upper() in ("LOG", "PRINT")


def _lacks_lines(position: Position) -> None:
    raise SasError(NO_LINES, position)


def _check_call(call: Call, context: Context) -> None:
    name = call.name.upper()
    if call.brackets:
        raise SasError(f"Undeclared array referenced: {call.name}.", call.position)
    if name in ("PUT", "INPUT"):
        format = format_argument(call)
        _check_format(format.spelling, name == "INPUT", format.position, context)
    elif not special_functions.find(name):
        function = get_function(name, call.position)
        if not any(isinstance(argument, OfList) for argument in call.arguments):
            function.argument_types(len(call.arguments), call.position)


def _check_format(spelling: str, reads: bool, position: Position, context: Context) -> None:
    """Without the variable's type, a name may also be that of a text format."""
    if not spelling:
        return
    get = context.formats.get_informat if reads else context.formats.get
    try:
        with located(position):
            get(spelling)
    except SasError as error:
        try:
            get("$" + spelling)
        except SasError:
            raise error from None
