"""The CODE statement: a fitted model as DATA step statements."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from procreg.context import Context
from procreg.data.files.atomic import replacing
from procreg.data.missing import missing_text
from procreg.errors import SasError, unsupported
from procreg.procs.model.effects.classes import Factor
from procreg.procs.model.effects.design import Design
from procreg.syntax.datasets import OUTPUT_FILE
from procreg.syntax.options import Option, OptionTable, flags
from procreg.syntax.statements import Statement, StatementSpec

if TYPE_CHECKING:
    from procreg.procs.model.fitted import FittedModel
    from procreg.procs.model.store import ModelStore

_OPTIONS = OptionTable(
    Option("file", OUTPUT_FILE),
    *flags("residual noresidual noerror noimpute"),
    cosmetic="dummies nodummies lookup group linesize ls",
    unsupported="catalog cat error format impute",
)
CODE = StatementSpec("code", None, _OPTIONS)

# The mean, from the linear predictor.
_INVERSE_LINKS = {
    "log": "exp({})",
    "logit": "1 / (1 + exp(-{}))",
    "probit": "probnorm({})",
    "cloglog": "1 - exp(-exp({}))",
}


def write_code(statement: Statement, store: "ModelStore", context: Context) -> None:
    """Statements that compute P_y, and on request R_y. Without FILE=, they go to the log."""
    options, first = statement.options, store.models[0]
    if any(variable.format for variable in store.by):
        raise SasError("CODE cannot tell BY groups that a format makes.", statement.position)
    if first.equations != "single" or first.link.name not in ("identity", *_INVERSE_LINKS):
        raise unsupported("CODE for several equations or a power link", statement.position)
    if any(model.design.splines for model in store.models):
        raise unsupported("CODE for a spline", statement.position)
    residual = options["residual"] and not options["noresidual"]
    if residual and first.levels:
        raise unsupported("RESIDUAL for a categorical response", statement.position)
    kinds = {"P": "Predicted", "R": "Residual"} if residual else {"P": "Predicted"}
    lines = [f"/* Scoring code for a model of PROC {store.procedure} */"]
    for response in dict.fromkeys(map(_predicted_name, store.models)):
        for prefix, kind in kinds.items():
            label = constant(f"{kind}: {response}")
            lines.append(f"label {name(f'{prefix}_{response}')} = {label};")
    if first.levels:
        width = max(len(level.encode()) for model in store.models for level in model.levels)
        lines.append(f"length {name(f'I_{first.response.name}')} $ {width};")
    for model in store.models:
        lines += _lines(model, residual)
    text = "\n".join(lines)
    if options["file"] is None:
        context.log.put(text)
        return
    path = context.file_to_write(options["file"])
    with replacing(path) as temporary:
        temporary.write_text(text + "\n", encoding="utf-8")
    context.log.note(
        f"The {store.procedure} procedure wrote the DATA step code to the file {path}."
    )


def _predicted_name(model: "FittedModel", level: int = 0) -> str:
    """The response, or for a binary one a level of it."""
    return model.response.name + re.sub(r"\W", "_", model.levels[level] if model.levels else "")


def _lines(model: "FittedModel", residual: bool) -> Iterator[str]:
    design, response = model.design, model.response.name
    predicted = name(f"P_{_predicted_name(model)}")
    conditions = [f"{name(variable.name)} = {constant(value)}" for variable, value in model.by]
    conditions += [f"{_value(f)} in ({', '.join(_levels(f))})" for f in design.factors.values()]
    if conditions:
        yield "if " + "\n  and ".join(conditions) + " then do;"
    yield f"{predicted} = {constant(model.estimate[0] if design.constant else 0.0)}"
    slopes = model.estimate[design.constant :]
    for slope, parameter, column in zip(slopes, design.parameters, _columns(design), strict=True):
        if slope or parameter.effect.continuous:  # a missing value there leaves no prediction
            yield f"  {'-' if slope < 0 else '+'} {constant(abs(slope))} * {column}"
    if model.offset:
        yield f"  + {name(model.offset.name)}"
    yield "  ;"
    if model.link.name in _INVERSE_LINKS:
        yield f"{predicted} = {_INVERSE_LINKS[model.link.name].format(predicted)};"
    if model.levels:
        yield from _classification(model, predicted)
    if residual:
        yield f"{name(f'R_{response}')} = {name(response)} - {predicted};"
    if conditions:
        yield "end;"


def _classification(model: "FittedModel", predicted: str) -> Iterator[str]:
    """The other level's probability, and the likelier level."""
    event, other = map(constant, model.levels)
    into = name(f"I_{model.response.name}")
    yield f"{name(f'P_{_predicted_name(model, 1)}')} = 1 - {predicted};"
    yield f"if {predicted} >= 0.5 then {into} = {event};"
    yield f"else if {predicted} >= 0 then {into} = {other};"


def _columns(design: Design) -> Iterator[str]:
    for term in design.terms:
        effect = term.effect
        numbers = [_number(design, variable) for variable in effect.continuous]
        for cell in term.cells.tolist():
            places = zip(effect.classes, cell, strict=True)
            coded = [_coded(design.factors[n], place, n in effect.nested) for n, place in places]
            yield " * ".join(numbers + coded)


def _number(design: Design, variable: str) -> str:
    if variable not in design.scalings:
        return name(variable)
    source, centre, scale = design.scalings[variable]
    return f"(({name(source)} - ({constant(centre)})) / {constant(scale)})"


def _coded(factor: Factor, place: int, nested: bool) -> str:
    tests = [f"({_value(factor)} = {level})" for level in _levels(factor)]
    if nested or factor.coding.matrix is None:
        return tests[place]
    pairs = zip(factor.coding.matrix[:, place], tests, strict=True)
    return f"({' + '.join(f'({constant(code)}) * {test}' for code, test in pairs if code)})"


def _value(factor: Factor) -> str:
    variable, spelled = factor.variable, name(factor.variable.name)
    return f"strip(put({spelled}, {variable.format}))" if variable.format else spelled


def _levels(factor: Factor) -> list[str]:
    return list(map(constant, factor.texts if factor.variable.format else factor.values.tolist()))


def constant(value: str | float) -> str:
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return repr(float(value)) if value == value else "." + missing_text(value).lstrip(".")


def name(text: str) -> str:
    return text if text.isidentifier() else constant(text) + "n"
