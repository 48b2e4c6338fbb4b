"""From the statements of PROC MODEL to the equation of one FIT."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from procreg.context import Context
from procreg.data.dataset import Dataset, Variable
from procreg.datastep.slots import Slot
from procreg.errors import Position, SasError, unsupported
from procreg.procs.base import Step
from procreg.procs.model.nonlinear.equation import Equation
from procreg.procs.model.nonlinear.fitting import BOUNDS, WrittenBounds
from procreg.procs.model.nonlinear.lags import rewritten
from procreg.procs.model.nonlinear.program import ModelProgram, assigned_names, check_program
from procreg.procs.regression.model.options import CONTROL, FIT, MODEL_VARIABLES, PARMS, FitTargets
from procreg.procs.shared import common
from procreg.record import record
from procreg.syntax.datastep import nodes
from procreg.syntax.expressions import walk
from procreg.syntax.model_programs import StartingValues, parse_program
from procreg.syntax.options import Options
from procreg.syntax.statements import PROGRAMMING, Statement, StatementSpec
from procreg.syntax.variables import Name, plain_names

DEFAULT_START = 0.0001


def parse_body(step: Step, context: Context) -> nodes.Body:
    """It refuses what it can without the data."""
    body = parse_program([statement.body for statement in step.all(PROGRAMMING)], context.log)
    check_program(body, step.position)
    for name in assigned_names(body):
        prefix, dot, _ = name.text.upper().partition(".")
        if dot and prefix not in ("EQ", "PRED"):
            raise unsupported(f"An assignment to {name.text}", name.position)
    for node in walk(body):
        if isinstance(node, Name) and node.text.upper().startswith(("RESID.", "ERROR.", "ACTUAL.")):
            raise unsupported(f"The variable {node.text}", node.position)
    starts = [entry for fit in step.all(FIT) for entry in fit.body.start]
    for name, values in (*_entries(step, PARMS, CONTROL), *starts):
        if len(values) > 1:
            raise unsupported("A grid of starting values in PROC MODEL", name.position)
    return body


def _entries(step: Step, *specs: StatementSpec) -> list[StartingValues]:
    return [entry for statement in step.all(*specs) for entry in statement.body]


def _by_key(names: Sequence[Name]) -> dict[str, Name]:
    return {name.text.upper(): name for name in names}


def _key(slot: Slot) -> str:
    return slot.name.upper()


@record
class FitRequest:
    """`values` has every parameter, estimated here or not; `shown` names those given a value."""

    options: Options
    dataset: Dataset
    equation: Equation
    response: Variable  # for an equation in general form, its name
    values: Mapping[str, float]
    shown: frozenset[str]
    bounds: WrittenBounds
    labels: Mapping[str, str]  # of the parameters
    model_variables: Sequence[str]
    equations: Sequence[str]
    statements: int
    variance_regressors: Sequence[Slot]  # of BREUSCH=
    position: Position

    @classmethod
    def of(
        cls, fit: Statement[FitTargets], step: Step, earlier: Mapping[str, float], context: Context
    ) -> "FitRequest":
        """`earlier` has the estimates of the FITs before it, by their names in upper case."""
        inherited = [s for s in step.options.settings if s.option.name in fit.options.table.options]
        options = Options(fit.options.table, [*inherited, *fit.options.settings])
        unlabelled = [statement for statement in step.statements if statement.name != "label"]
        dataset = common.open_input(replace(step, options=options, statements=unlabelled), context)
        body = parse_body(step, context)
        variables = _model_variables(step, body, dataset)
        body = _with_predictions(body, variables)
        equations = [n for n in assigned_names(body) if n.text.upper().startswith(("EQ.", "PRED."))]
        written = {entry.name.text.upper(): entry for entry in _entries(step, PARMS, CONTROL)}
        declared = [entry.name for entry in written.values()]
        program = ModelProgram(body, dataset, declared, context, step.position)
        predicted = program.number(_chosen(fit, equations))
        prefix, _, name = predicted.name.partition(".")
        response = program.number(Name(name, fit.position)) if prefix.upper() == "PRED" else None
        weights = _weights(step, program)
        regressors = [program.number(each) for each in options["breusch"] or ()]
        constants = _by_key([entry.name for entry in _entries(step, CONTROL)])
        implicit = list(program.undefined)  # a name that nothing else explains is a parameter
        if unknown := [slot for slot in implicit if slot is response or _key(slot) in variables]:
            dataset.variable(unknown[0].name, program.position_of(unknown[0]))
        values = {key: entry.values[0] for key, entry in written.items() if entry.values}
        values |= {**earlier, **{n.text.upper(): v[0] for n, v in fit.body.start if v}}
        slots = [*map(program.number, declared), *implicit]
        for slot in slots:
            slot.initial = values.get(
                _key(slot), None if _key(slot) in constants else DEFAULT_START
            )
        parameters = [slot for slot in slots if _key(slot) not in constants]
        equation = _of_its_parameters(Equation(program, parameters, predicted, response, weights))
        if not equation.parameters:
            raise SasError(f"The equation for {name} has no parameter to estimate.", fit.position)
        if implicit and step.all(PARMS):
            names = ", ".join(slot.name for slot in implicit)
            text = f"Not in the data set or PARMS, and so taken for parameters: {names}."
            context.log.warning(text, program.position_of(implicit[0]))
        _require_parameters([entry.name for entry in fit.body.start], parameters)
        bounds = [bound for statement in step.all(BOUNDS) for bound in statement.body]
        _require_parameters([bound.name for bound in bounds], parameters)
        estimated = set(map(_key, equation.parameters))
        return cls(
            options,
            dataset,
            equation,
            dataset.find(name) or Variable(name),
            {slot.name: float(slot.start) for slot in parameters},
            frozenset(slot.name for slot in parameters if _key(slot) in values),
            WrittenBounds([b for b in bounds if b.name.text.upper() in estimated], equation.names),
            _labels(step),
            [each.text for each in variables.values()],
            [each.text.partition(".")[2] for each in equations],
            sum(isinstance(node, nodes.Assignment | nodes.If | nodes.Do) for node in walk(body)),
            regressors,
            fit.position,
        )


def _model_variables(step: Step, body: nodes.Body, dataset: Dataset) -> dict[str, Name]:
    """Those that are declared or fitted; failing any, those of the data set that are assigned."""
    assigned = _by_key(assigned_names(body))
    fitted = [name for fit in step.all(FIT) for name in fit.body.equations]
    names = [entry.name for entry in _entries(step, *MODEL_VARIABLES)]
    names += [
        assigned.get(n.text.upper(), n) for n in fitted if f"EQ.{n.text.upper()}" not in assigned
    ]
    if not (names or fitted):
        names = [name for name in assigned.values() if dataset.find(name.text)]
    return _by_key(names)


def _with_predictions(body: nodes.Body, variables: Mapping[str, Name]) -> nodes.Body:
    """`y = ...` sets PRED.y, and y itself keeps its value from the data."""

    def change(node: Any) -> Any:
        match node:
            case nodes.Assignment(Name(text, position), value) if text.upper() in variables:
                return nodes.Assignment(Name(f"PRED.{text}", position), value)
            case nodes.Assignment():
                return node
        return None

    return rewritten(body, change)


def _chosen(fit: Statement[FitTargets], equations: Sequence[Name]) -> Name:
    for wanted in fit.body.equations:
        for equation in equations:
            if equation.text.partition(".")[2].upper() == wanted.text.upper():
                return equation
        raise SasError(f"There is no equation for {wanted.text}.", wanted.position)
    if len(equations) > 1:
        raise unsupported("A FIT of several equations", fit.position)
    if not equations:
        raise SasError("There is no equation to fit.", fit.position)
    return equations[0]


def _weights(step: Step, program: ModelProgram) -> list[Slot]:
    weights = list(filter(None, [program.assigned("_WEIGHT_")]))
    if statement := step.last(common.WEIGHT):
        names = plain_names(statement.body)
        if len(names) != 1:
            raise SasError("The WEIGHT statement takes one variable.", statement.position)
        weights.append(program.number(names[0]))
    return list(dict.fromkeys(weights))


def _of_its_parameters(equation: Equation) -> Equation:
    """Without the parameters of other equations, which keep their values."""
    numbers = sorted(equation.first.depends_on(equation.predicted))
    if len(numbers) == len(equation.parameters):
        return equation
    return replace(equation, parameters=[equation.parameters[k] for k in numbers])


def _require_parameters(names: Sequence[Name], parameters: Sequence[Slot]) -> None:
    for name in names:
        if name.text.upper() not in map(_key, parameters):
            raise SasError(f"{name.text} is not a parameter.", name.position)


def _labels(step: Step) -> dict[str, str]:
    attributes = (attribute for statement in step.all(common.LABEL) for attribute in statement.body)
    return {n.text.upper(): a.value for a in attributes for n in plain_names(a.variables)}
