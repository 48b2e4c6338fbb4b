"""From the statements of PROC NLIN to its equation and starting values."""

import math
from collections.abc import Sequence

import numpy as np

from procreg import limits
from procreg.context import Context
from procreg.data.dataset import Dataset, Variable
from procreg.datastep.slots import Slot
from procreg.engine.arrays import Floats
from procreg.errors import SasError
from procreg.procs.base import Step
from procreg.procs.model.nonlinear.equation import Equation
from procreg.procs.model.nonlinear.fitting import BOUNDS, WrittenBounds
from procreg.procs.model.nonlinear.program import ModelProgram, assigned_names, check_program
from procreg.procs.regression.nlin.options import CONTROL, MODEL, PARMS
from procreg.procs.shared import common
from procreg.record import record
from procreg.syntax.datastep import nodes
from procreg.syntax.model_programs import StartingValues, parse_program
from procreg.syntax.statements import PROGRAMMING
from procreg.syntax.variables import Name, plain_names


@record
class WrittenModel:
    """What can be known without the data."""

    body: nodes.Body
    parameters: Sequence[StartingValues]
    constants: Sequence[StartingValues]
    response: Name
    bounds: WrittenBounds

    @classmethod
    def of(cls, step: Step, context: Context) -> "WrittenModel":
        body = parse_program(
            [statement.body for statement in step.all(PROGRAMMING, MODEL)], context.log
        )
        check_program(body, step.position)
        parameters, constants = (
            [entry for statement in step.all(spec) for entry in statement.body]
            for spec in (PARMS, CONTROL)
        )
        if not parameters:
            raise SasError("PROC NLIN needs a PARMS statement.", step.position)
        _check_values(parameters, constants)
        bounds = [bound for statement in step.all(BOUNDS) for bound in statement.body]
        names = [entry.name.text for entry in parameters]
        return cls(body, parameters, constants, _response(body, step), WrittenBounds(bounds, names))

    def grid(self) -> Floats:
        """The first parameter changes fastest."""
        values = [entry.values for entry in self.parameters]
        axes = np.meshgrid(*values[::-1], indexing="ij") if self._is_grid else values[::-1]
        return np.column_stack([np.ravel(axis) for axis in axes[::-1]])

    @property
    def _is_grid(self) -> bool:
        return any(len(entry.values) > 1 for entry in self.parameters)


def _check_values(
    parameters: Sequence[StartingValues], constants: Sequence[StartingValues]
) -> None:
    seen = set()
    for name, values in (*parameters, *constants):
        if not values:
            raise SasError(f"{name.text} needs a value, as in {name.text}=1.", name.position)
        if name.text.upper() in seen:
            raise SasError(f"{name.text} is declared twice.", name.position)
        seen.add(name.text.upper())
    if (points := math.prod(len(values) for _, values in parameters)) > limits.GRID_POINTS:
        raise SasError(
            f"The grid has {points:,} starting points, and may have {limits.GRID_POINTS:,}.",
            parameters[0].name.position,
        )


def _response(body: nodes.Body, step: Step) -> Name:
    models = [name for name in assigned_names(body) if name.text.upper().startswith("MODEL.")]
    if not models:
        raise SasError("PROC NLIN needs a MODEL statement.", step.position)
    if len(models) > 1:
        raise SasError("Every MODEL statement must name the same variable.", models[1].position)
    return Name(models[0].text.partition(".")[2], models[0].position)


@record
class NlinRequest:
    written: WrittenModel
    dataset: Dataset
    equation: Equation
    response: Variable
    ids: Sequence[Slot]  # the program's own variables that OUTPUT keeps

    @classmethod
    def of(cls, step: Step, context: Context) -> "NlinRequest":
        written, dataset = WrittenModel.of(step, context), common.open_input(step, context)
        declared = [entry.name for entry in (*written.parameters, *written.constants)]
        program = ModelProgram(written.body, dataset, declared, context, step.position)
        for name, values in written.constants:
            program.number(name).initial = values[0]
        parameters = [program.number(entry.name) for entry in written.parameters]
        response = program.number(written.response)
        listed = (name for statement in step.all(common.ID) for name in plain_names(statement.body))
        equation = Equation(
            program,
            parameters,
            program.number(Name(f"MODEL.{response.name}", written.response.position)),
            response,
            list(filter(None, [program.assigned("_WEIGHT_") or _given_weight(program, dataset)])),
            program.assigned("_LOSS_"),
            _written_derivatives(written, program),
        )
        ids = [program.number(name) for name in listed if not dataset.find(name.text)]
        for slot in program.undefined:
            hint = program.pdv.suggestion(slot.name)
            text = f"Variable {slot.name} is not a parameter, and has no value.{hint}"
            raise SasError(text, program.position_of(slot))
        variable = dataset.find(response.name) or Variable(response.name)
        return cls(written, dataset, equation, variable, ids)


def _given_weight(program: ModelProgram, dataset: Dataset) -> Slot | None:
    variable = dataset.find("_WEIGHT_")
    return program.number(Name(variable.name, program.position)) if variable else None


def _written_derivatives(written: WrittenModel, program: ModelProgram) -> dict[tuple, Slot]:
    numbers = {entry.name.text.upper(): k for k, entry in enumerate(written.parameters)}
    derivatives = {}
    for name in assigned_names(written.body):
        prefix, *parts = name.text.upper().split(".")
        if prefix != "DER" or not parts:
            continue
        if len(parts) > 2 or any(part not in numbers for part in parts):
            raise SasError(f"{name.text} does not name one parameter or two.", name.position)
        derivatives[tuple(sorted(numbers[part] for part in parts))] = program.number(name)
    return derivatives
