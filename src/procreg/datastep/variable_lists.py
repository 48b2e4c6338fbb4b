"""Resolves a variable list against the variables that exist."""

from collections.abc import Sequence

from procreg.data.dataset import Dataset, Variable
from procreg.errors import SasError
from procreg.syntax.variables import Name, NameList, Selector, VariableList


def resolve(variables: VariableList | NameList, dataset: Dataset) -> list[Variable]:
    """The list's variables in its order, repeats included."""
    selected: list[Variable] = []
    for entry in variables:
        if isinstance(entry, Name):
            selected.append(dataset.variable(entry.text, entry.position))
        else:
            selected += select(entry, dataset.variables)
    return selected


def resolved_names(variables: VariableList | NameList, dataset: Dataset) -> list[str]:
    if isinstance(variables, NameList) and (names := dataset.schema.spelled(variables.texts)):
        return names
    return [variable.name for variable in resolve(variables, dataset)]


def select(selector: Selector, variables: Sequence[Variable]) -> list[Variable]:
    if selector.first and selector.last:
        schema = Dataset(tuple(variables), lambda names: ())
        first, last = (
            schema.names.index(schema.variable(name.text, name.position).name)
            for name in (selector.first, selector.last)
        )
        if first > last:
            raise SasError(
                f"Starting variable {selector.first.text} comes after ending variable "
                f"{selector.last.text} in the data set.",
                selector.position,
            )
        variables = variables[first : last + 1]
    prefix = selector.prefix.upper()
    chosen = [
        variable
        for variable in variables
        if variable.name.upper().startswith(prefix)
        and selector.type in ("all", "character" if variable.is_text else "numeric")
    ]
    if prefix and not chosen:
        raise SasError(f"No variable's name starts with {prefix}.", selector.position)
    return chosen
