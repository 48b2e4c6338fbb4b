"""The statements that most procedures share, and the input data set that they shape."""

from collections.abc import Iterable
from dataclasses import replace

from procreg.context import Context
from procreg.data.dataset import Dataset, Variable
from procreg.datastep.dataset_options import open_filtered
from procreg.datastep.variable_lists import resolve
from procreg.errors import SasError
from procreg.procs.base import Step
from procreg.syntax.attributes import Attribute, parse_attrib, parse_by, parse_formats, parse_labels
from procreg.syntax.datasets import INPUT_DATASET
from procreg.syntax.options import Option
from procreg.syntax.statements import StatementSpec
from procreg.syntax.variables import Name, VariableList, parse_variables
from procreg.syntax.where import parse_where

DATA = Option("data", INPUT_DATASET)

BY = StatementSpec("by", parse_by)
VAR = StatementSpec("var", parse_variables, aliases=("variables", "variable", "vars"))
ID = StatementSpec("id", parse_variables)
WEIGHT = StatementSpec("weight", parse_variables, aliases=("wgt",))
FREQ = StatementSpec("freq", parse_variables, aliases=("frequency",))

WHERE = StatementSpec("where", parse_where)
LABEL = StatementSpec("label", parse_labels)
FORMAT = StatementSpec("format", parse_formats)
ATTRIB = StatementSpec("attrib", parse_attrib)
ATTRIBUTE_STATEMENTS = (LABEL, FORMAT, ATTRIB)

# Every procedure that reads a data set takes these; `open_input` carries them out.
INPUT_STATEMENTS = (WHERE, *ATTRIBUTE_STATEMENTS)


def open_input(step: Step, context: Context, option: str = "data") -> Dataset:
    """DATA=, or the latest data set, under the step's WHERE, LABEL, FORMAT and ATTRIB."""
    conditions = [statement.body for statement in step.all(WHERE)]
    dataset = open_filtered(step.options[option], conditions, context)
    statements = step.all(*ATTRIBUTE_STATEMENTS)
    if not statements:
        return dataset
    return with_attributes(dataset, (a for s in statements for a in s.body), context)


def with_attributes(dataset: Dataset, attributes: Iterable[Attribute], context: Context) -> Dataset:
    variables = {variable.name: variable for variable in dataset.variables}
    for attribute in attributes:
        if attribute.field == "length":
            raise SasError("A procedure cannot change a length.", attribute.variables[0].position)
        for entry in attribute.variables:
            if isinstance(entry, Name) and not dataset.find(entry.text):
                text = f"Variable {entry.text.upper()} not found in data set {dataset.name}."
                context.log.warning(text, entry.position)
                continue
            for variable in resolve((entry,), dataset):
                if attribute.field == "format" and attribute.value:
                    _require_fitting_format(variable, attribute, context)
                changes: dict = {attribute.field: attribute.value}
                variables[variable.name] = replace(variables[variable.name], **changes)
    return dataset.with_variables(variables.values())


def _require_fitting_format(variable: Variable, attribute: Attribute, context: Context) -> None:
    position = attribute.variables[0].position
    try:
        is_text = context.formats.get(attribute.value).is_text
    except SasError as error:
        raise error.at(position) from None
    if is_text != variable.is_text:
        kinds = ("numeric", "character")
        raise SasError(
            f"You are trying to use the {kinds[is_text]} format {attribute.value} with the "
            f"{kinds[variable.is_text]} variable {variable.name}.",
            position,
        )


def numeric_variables(
    variables: VariableList, dataset: Dataset, advice: str = ""
) -> list[Variable]:
    resolved = resolve(variables, dataset)
    if text := next((variable for variable in resolved if variable.is_text), None):
        entry = next(entry for entry in variables if text in resolve((entry,), dataset))
        raise SasError(
            f"Variable {text.name} in list does not match type prescribed for this "
            f"list. It is text, and a number is needed.{advice}",
            entry.position,
        )
    return resolved


def listed_variables(
    step: Step, statement: StatementSpec[VariableList], dataset: Dataset, numeric: bool = False
) -> list[Variable]:
    """The variables of every such statement in the step, joined."""
    entries = tuple(entry for written in step.all(statement) for entry in written.body)
    return numeric_variables(entries, dataset) if numeric else resolve(entries, dataset)


def single_variable(
    step: Step, statement: StatementSpec[VariableList], dataset: Dataset
) -> Variable | None:
    """The one numeric variable of the last WEIGHT or FREQ statement."""
    written = step.last(statement)
    if not written:
        return None
    variables = numeric_variables(written.body, dataset)
    if len(variables) != 1:
        raise SasError(
            f"The {statement.name.upper()} statement takes one variable.", written.position
        )
    return variables[0]


def note_rows_read(rows: int, dataset: Dataset, context: Context) -> None:
    context.log.note(f"There were {rows} observations read from the data set {dataset.name}.")
