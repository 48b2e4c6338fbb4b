"""AT: the values at which a model's variables are held, for an odds ratio or a plot."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from procreg.data.formats.numbers import best
from procreg.errors import SasError
from procreg.procs.model.effects.classes import Factor
from procreg.procs.model.fitted import FittedModel
from procreg.record import record
from procreg.syntax.items import Cursor
from procreg.syntax.kinds import TEXTS, Reader, read_numbers
from procreg.syntax.options import Option
from procreg.syntax.variables import Name, read_name

_OF_COVARIATES = ("min", "mean", "max", "midrange")


@record
class HeldAt:
    """For one variable: numbers, quoted levels, or a word such as ALL, REF or MEAN."""

    variable: Name
    values: list[float] | list[str] | str


class HeldValue(NamedTuple):
    """A variable's value, and how a label shows it."""

    text: str
    value: Any


def read_values(cursor: Cursor) -> list[float] | list[str] | str:
    if word := cursor.accept("all", "ref", *_OF_COVARIATES):
        return word
    return TEXTS.read(cursor, "AT") if cursor.sees("text") else read_numbers(cursor)


def _read_held(cursor: Cursor) -> list[HeldAt]:
    held = []
    while not cursor.at_end:
        variable = read_name(cursor)
        cursor.expect("=")
        held.append(HeldAt(variable, read_values(cursor)))
    return held


AT = Option("at", arguments=Reader("variable=values", _read_held))


def reference_level(factor: Factor) -> int:
    lacking = [j for j, text in enumerate(factor.texts) if text not in factor.coding.labels]
    return lacking[0] if len(lacking) == 1 else len(factor) - 1


def held_levels(factor: Factor, at: HeldAt | None = None) -> list[HeldValue]:
    """All of them, unless `at` chooses."""
    texts = list(factor.texts)
    if at and at.values == "ref":
        texts = [factor.texts[reference_level(factor)]]
    elif at and at.values != "all":
        written: Sequence[Any] = [at.values.upper()] if isinstance(at.values, str) else at.values
        texts = [each.strip() if isinstance(each, str) else best(each) for each in written]
        if unknown := [text for text in texts if text not in factor.texts]:
            message = f"{unknown[0]} is not a level of {factor.variable.name}."
            raise SasError(message, at.variable.position)
    return [HeldValue(text, factor.values[factor.texts.index(text)]) for text in texts]


def held_numbers(at: HeldAt, span: tuple[float, float, float]) -> list[HeldValue]:
    """`span` is the covariate's least value, its mean and its greatest."""
    named = dict(zip(_OF_COVARIATES, (*span, (span[0] + span[2]) / 2), strict=True))
    values = [named.get(at.values, at.values)] if isinstance(at.values, str) else at.values
    if any(isinstance(value, str) for value in values):
        message = f"The continuous variable {at.variable.text} can only be held at numbers."
        raise SasError(message, at.variable.position)
    return [HeldValue(best(float(value), 6), float(value)) for value in values]


def model_variable(model: FittedModel, written: Name) -> str:
    for name in (*model.covariates, *model.design.factors):
        if name.upper() == written.text.upper():
            return name
    raise SasError(f"The variable {written.text} is not in the model.", written.position)


def held_in_model(model: FittedModel, at: HeldAt) -> tuple[str, list[HeldValue]]:
    name = model_variable(model, at.variable)
    if name in model.covariates:
        return name, held_numbers(at, model.covariates[name])
    return name, held_levels(model.design.factors[name], at)
