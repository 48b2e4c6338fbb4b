"""Binds a step, runs it by column or by row, and writes SAS's notes about it."""

from collections.abc import Sequence
from contextlib import ExitStack

from procreg.context import Context
from procreg.data.dataset import Variable
from procreg.datastep.dataset_options import shape_variables, warn_in
from procreg.datastep.environment import environment_for
from procreg.datastep.slots import Slot
from procreg.datastep.statements import StepBinder
from procreg.datastep.tree import Fetch, Loop, Program
from procreg.log import Log
from procreg.syntax.datasets import DatasetRef
from procreg.syntax.datastep import nodes
from procreg.syntax.expressions import walk
from procreg.syntax.source import DataLines

_MANY_ROWS = 10_000


def execute(
    body: nodes.Body, targets: Sequence[DatasetRef], cards: DataLines | None, context: Context
) -> None:
    with ExitStack() as cleanup:
        step = StepBinder(body, targets, cards, context, cleanup)
        program = step.program()
        _note_conversions(step, context.log)
        _note_uninitialized(step, context.log)
        variables = _stored_variables(step, body, context)
        for output in program.outputs:
            output.open(variables, context)
        _run(program, step, context)
        step.inputs.summarize()
        if step.printers:
            step.printers.summarize()
    step.diagnostics.summarize()
    for reading in step.readings:
        for dataset, count in zip(reading.datasets, reading.counts, strict=True):
            if not reading.pointer and (count or reading is program.source):
                context.log.note(
                    f"There were {count} observations read from the data set {dataset.name}."
                )
        reading.close()
    for output in program.outputs:
        output.commit()
    if step.modification:
        step.modification.commit()


def _run(program: Program, step: StepBinder, context: Context) -> None:
    environment = environment_for(context)
    if program.source and not program.source.is_small:
        from procreg.datastep.by_column import keeps_no_state, run_by_column

        if keeps_no_state(program):
            run_by_column(program, environment, step.diagnostics)
            return
    if _may_be_long(program):
        from procreg.datastep.native.choice import run_natively

        if run_natively(program, environment, step.diagnostics, context):
            return
    from procreg.datastep.by_row import run_by_row

    run_by_row(program, environment, step.diagnostics)


def _may_be_long(program: Program) -> bool:
    is_open = any(isinstance(node, Loop | Fetch) for node in walk(program.body))
    return is_open or bool(program.source and program.source.least_rows >= _MANY_ROWS)


def _stored_variables(step: StepBinder, body: nodes.Body, context: Context) -> dict[Slot, Variable]:
    """A variable that only RETAIN or LABEL has named gets no type, and is not stored."""
    shapes = [node for node in walk(body) if isinstance(node, nodes.Shape)]
    slots = {slot.name: slot for slot in step.pdv.named if slot.is_text is not None}
    shaped = shape_variables(
        [slot.variable for slot in slots.values()],
        tuple(entry for shape in shapes for entry in shape.keep) or None,
        tuple(entry for shape in shapes for entry in shape.drop),
        [pair for shape in shapes for pair in shape.renames],
        warn_in(context),
    )
    return {slots[name]: v for name, v in shaped.items() if not slots[name].automatic}


def _note_conversions(step: StepBinder, log: Log) -> None:
    for change, positions in (
        ("Character values have been converted to numeric", step.binder.made_numeric),
        ("Numeric values have been converted to character", step.binder.made_text),
    ):
        if places := sorted({(position.line, position.column) for position in positions}):
            listed = "   ".join(f"{line}:{column}" for line, column in places)
            log.note(f"{change} values at the places given by: (Line):(Column).\n{listed}")


def _note_uninitialized(step: StepBinder, log: Log) -> None:
    in_arrays = {slot for array in step.pdv.arrays.values() for slot in array.slots}
    for slot in step.pdv.named[1:]:
        if not (slot.assigned or slot.readers or slot.initial is not None or slot in in_arrays):
            log.note(f"Variable {slot.name} is uninitialized.")
