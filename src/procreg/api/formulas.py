"""What a call does to a linear model's formula that a script would not."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from procreg.api import spelling
from procreg.api.inputs import CallerFrame, Names
from procreg.data.dataset import Dataset
from procreg.datastep.variable_lists import resolve, select
from procreg.procs.base import Procedure
from procreg.syntax.effects import BarredEffects, Effects, LinearFormula
from procreg.syntax.regression import ModelFormula, Regressors, parse_model
from procreg.syntax.responses import ResponseFormula
from procreg.syntax.variables import Name, NameList, Selector, VariableList

# The slash of events/trials comes before the equals sign, and so may that of `event='1'`.
_FORMULA = re.compile(rf"""(?:[^='"]|{spelling.QUOTED})*=(?:[^/'"]|{spelling.QUOTED})*""")
# The 2 of `a|b|c@2` is no column. A name literal may be one from backticks.
_NUMBER_AS_NAME = re.compile(
    rf"'({spelling.NUMBER.pattern})'n|{spelling.QUOTED}|@\s*\d+"
    rf"|(?<![\w.])({spelling.NUMBER.pattern})(?![\w.])"
)
_LIST_NAMES = ("_all_", "_numeric_", "_character_", "_char_")
_QUOTED = re.compile(spelling.QUOTED)
_R_OPERATOR = re.compile(r"[+~]|\w:\w|\s:")


def is_linear(procedure: Procedure) -> bool:
    """Whether its MODEL statement lists effects, and is no expression."""
    specs = procedure.specs
    is_regression = procedure.name == "reg" or specs["model"].body is parse_model
    return is_regression or "class" in specs


def spelled_formula(text: str, dataset: Dataset) -> str:
    """A model and any options after its slash, with columns that are named by numbers spelled."""
    match = _FORMULA.match(text)
    # To SAS, R's `a:b` would be all the variables that start with a, and then b.
    if not match or _R_OPERATOR.search(_QUOTED.sub("", match[0])):
        raise ValueError(
            f'Write the model as SAS does, such as "y = x1 x2", not {text!r}. '
            "An interaction is a*b, and a|b is a b a*b."
        )
    return _NUMBER_AS_NAME.sub(partial(_numbered, dataset), match[0]) + text[match.end() :]


def _numbered(dataset: Dataset, match: re.Match[str]) -> str:
    """The column labelled "2019", or else 2019, which SAS knows as _2019."""
    number = match[1] or match[2]
    variable = number and (dataset.find(number) or dataset.find(f"_{number}"))
    return spelling.name(variable.name) if variable else match[0]


def formula_of(
    frame: CallerFrame, response: Names, regressors: Names, others: Sequence[str], pattern: str
) -> str:
    """By default the regressors are all the columns but the responses and these `others`."""
    responses = frame.names(response)
    if regressors is None:
        taken = {*responses, *others}
        listed: list[Any] = [name for name in frame.dataset.names if name not in taken]
    else:
        listed = spelling.as_list(regressors)
        if repeated := {name.upper() for name in responses} & {str(x).upper() for x in listed}:
            raise ValueError(f"The response {min(repeated)} is also among the regressors.")
    left = " ".join(map(spelling.name, responses))
    return spelling.Spelled(f"{left} = {terms_text(frame, listed, pattern)}")


def terms_text(frame: CallerFrame, labels: object, pattern: str = "") -> str:
    """Each is a column, whatever its name, or else a term such as `x*x` or `g[b]`."""
    listed = spelling.as_list(labels)
    if all(isinstance(x, str) for x in listed) and (names := frame.dataset.schema.spelled(listed)):
        return " ".join(map(spelling.name, names))
    return " ".join(
        spelling.with_literals(label, frame.dataset.names, pattern)
        if isinstance(label, str) and not frame.has(label)
        else spelling.name(frame.names([label])[0])
        for label in listed
    )


def without_responses(formula: Any, dataset: Dataset) -> Any:
    """A list such as `_numeric_` or `x:` does not take in the response."""

    def written_out(variables: VariableList) -> VariableList | NameList:
        if not any(isinstance(entry, Selector) for entry in variables):
            return variables
        if column := next(filter(None, map(dataset.find, _LIST_NAMES)), None):
            raise ValueError(f"To SAS, {column.name} is a list of variables. Rename that column.")
        texts = list(_other_names(variables, _responses(formula), dataset))
        return NameList(texts, lambda _: variables[0].position)

    if isinstance(formula, ModelFormula):
        entries = (Regressors((*written_out(x.variables),), x.braced) for x in formula.regressors)
        return ModelFormula(formula.responses, tuple(entries))
    if isinstance(formula, LinearFormula | ResponseFormula):
        effects = (written_out(x) if isinstance(x, tuple) else x for x in formula.effects)
        return replace(formula, effects=tuple(effects))
    return formula


def _responses(formula: ModelFormula | LinearFormula | ResponseFormula) -> VariableList:
    if isinstance(formula, ResponseFormula):
        return tuple(filter(None, (formula.response, formula.trials)))
    return formula.responses


def _other_names(
    variables: VariableList, responses: VariableList, dataset: Dataset
) -> Iterator[str]:
    left_out = {variable.name for variable in resolve(responses, dataset)}
    for entry in variables:
        if isinstance(entry, Name):
            yield entry.text
        else:
            chosen = select(entry, dataset.variables)
            yield from [variable.name for variable in chosen if variable.name not in left_out]


def names_in(formula: Any) -> list[str]:
    """The names on the right of a formula whose lists are written out."""
    if isinstance(formula, ModelFormula):
        entries: Effects = tuple(entry.variables for entry in formula.regressors)
    else:
        entries = formula.effects if isinstance(formula, LinearFormula | ResponseFormula) else ()
    names: list[str] = []
    for entry in entries:
        if isinstance(entry, BarredEffects):
            names += [name.text for part in entry.parts for name in part.crossed + part.nested]
        elif isinstance(entry, NameList):
            names += entry.texts
        else:
            names += [name.text for name in entry if isinstance(name, Name)]
    return names
