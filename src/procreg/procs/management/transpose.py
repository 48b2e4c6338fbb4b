"""PROC TRANSPOSE: variables become rows, and the rows of each BY group become variables."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from procreg import limits
from procreg.context import Context
from procreg.data.dataset import Dataset, Variable, as_column
from procreg.data.files.names import variable_names
from procreg.data.values import value_text
from procreg.errors import SasError
from procreg.procs.base import Procedure, Step, always_writing
from procreg.procs.shared.common import (
    BY,
    DATA,
    ID,
    INPUT_STATEMENTS,
    VAR,
    listed_variables,
    note_rows_read,
    open_input,
)
from procreg.procs.shared.groups import Grouping, by_keys, read_by_rows
from procreg.procs.shared.levels import cross, find_levels
from procreg.record import record
from procreg.syntax.datasets import OUTPUT_DATASET
from procreg.syntax.kinds import NAME, TEXT
from procreg.syntax.options import Option, Options, OptionTable
from procreg.syntax.statements import StatementSpec
from procreg.syntax.variables import parse_variables

OPTIONS = OptionTable(
    DATA,
    Option("out", OUTPUT_DATASET),
    Option("name", NAME, "_NAME_"),
    Option("label", NAME, "_LABEL_"),
    Option("prefix", TEXT, ""),
    Option("suffix", TEXT, ""),
    Option("delimiter", TEXT, "", aliases=("delim",)),
    Option("let"),
)
_COPY = StatementSpec("copy", parse_variables)
_IDLABEL = StatementSpec("idlabel", parse_variables)
_NUMBER_MARKS = str.maketrans({"-": "N", "+": "P", ".": "D"})
_NUMBER_WIDTH = 12

_Columns = list[tuple[Variable, Any]]


@record
class _Placement:
    """The new variables, and the rows that give them values, each with its new variable."""

    names: list[str]
    rows: np.ndarray
    places: np.ndarray


def run(step: Step, context: Context) -> None:
    dataset = open_input(step, context)
    ids, copies, labellers = (
        listed_variables(step, kind, dataset) for kind in (ID, _COPY, _IDLABEL)
    )
    if labellers and (len(labellers) > 1 or not ids):
        raise SasError("IDLABEL takes one variable, and needs an ID statement.", step.position)
    if not step.all(ID) and (former := dataset.find("_NAME_")) and former.is_text:
        keys = [key.variable for key in by_keys(step, dataset)]
        ids = [] if former in keys else [former]
    taken = {*ids, *copies, *labellers, *(key.variable for key in by_keys(step, dataset))}
    sources = listed_variables(step, VAR, dataset) or [
        variable for variable in dataset.variables if not (variable.is_text or variable in taken)
    ]
    rows = read_by_rows(step, dataset, context, [*sources, *ids, *copies, *labellers])
    if not sources:
        context.log.note("No variables to transpose.")
    placement = _by_id(rows, ids, step, context) if ids else _by_position(rows, step.options)
    if len(placement.names) > limits.LIST_LENGTH:
        raise SasError(f"PROC TRANSPOSE makes at most {limits.LIST_LENGTH:,} variables.")
    # Each group has a row for each variable, and with COPY at least as many rows as it had.
    heights = np.maximum(len(sources), rows.sizes if copies else np.zeros_like(rows.sizes))
    starts = np.cumsum(heights) - heights
    columns: _Columns = [(v, np.repeat(values, heights)) for v, values in rows.values]
    copied = starts[rows.codes] + np.arange(len(rows.frame)) - rows.bounds[rows.codes]
    for variable in copies:
        columns.append((variable, _blank(variable, heights.sum())))
        columns[-1][1][copied] = rows.frame[variable.name].to_numpy()
    columns += _descriptions(sources, starts, heights.sum(), step.options)
    if sources:
        template = _template(sources, context)
        grid = _blank(template, (len(placement.names), heights.sum()))
        targets = starts[rows.codes[placement.rows]]
        for offset, source in enumerate(sources):
            values = _values(rows.frame[source.name], source, template, context)
            grid[placement.places, targets + offset] = values[placement.rows]
        labels = _labels(rows.frame, labellers, placement, context)
        for name, label, values in zip(placement.names, labels, grid, strict=True):
            columns.append((replace(template, name=name, label=label), values))
    note_rows_read(len(rows.frame), dataset, context)
    context.save(step.options["out"], Dataset.from_columns(_distinct(columns, copies)))


def _blank(variable: Variable, shape: Any) -> np.ndarray:
    return np.full(shape, "", object) if variable.is_text else np.full(shape, np.nan)


def _by_position(rows: Grouping, options: Options) -> _Placement:
    every = np.arange(len(rows.frame))
    numbers = range(1, min(rows.sizes.max(initial=0), limits.LIST_LENGTH + 1) + 1)
    names = [f"{options['prefix'] or 'COL'}{number}{options['suffix']}" for number in numbers]
    return _Placement(names, every, every - rows.bounds[rows.codes])


def _by_id(rows: Grouping, ids: Sequence[Variable], step: Step, context: Context) -> _Placement:
    """Variables come in the order in which their ID values first occur."""
    options = step.options
    levels = [find_levels(rows.frame[v.name], v, context.formats) for v in ids]
    cells, table = cross(levels)
    kept = np.flatnonzero(cells >= 0)
    if omitted := len(cells) - len(kept):
        context.log.warning(f"{omitted} observations omitted due to missing ID values.")
    seen, firsts = pd.factorize(cells[kept])
    names = [
        _name([each.texts[at] for each, at in zip(levels, cell, strict=True)], options, context)
        for cell in table[firsts].tolist()
    ]
    merged = pd.factorize(np.array([name.upper() for name in names], object))[0]
    names = [names[at] for at in np.unique(merged, return_index=True)[1]]
    places = merged[seen]
    repeated = pd.Series(rows.codes[kept] * len(names) + places).duplicated("last").to_numpy()
    if repeated.any():
        at = repeated.argmax()
        by = rows.by(rows.codes[kept[at]])
        where = f"the same BY group ({by.line})" if by else "the input data set"
        message = f'The ID value "{names[places[at]]}" occurs twice in {where}.'
        if not options["let"]:
            raise SasError(message, (step.last(ID) or step).position)
        context.log.warning(message)
    return _Placement(names, kept[~repeated], places[~repeated])


def _name(texts: list[str], options: Options, context: Context) -> str:
    any_name = context.settings.validvarname.lower() == "any"
    if not any_name:
        texts = [
            t.translate(_NUMBER_MARKS) if re.fullmatch(r"[-+]?[\d.]+", t) else t for t in texts
        ]
    text = options["prefix"] + options["delimiter"].join(texts) + options["suffix"]
    return variable_names([text], any_name)[0]


def _descriptions(
    sources: Sequence[Variable], starts: np.ndarray, height: int, options: Options
) -> _Columns:
    columns, places = [], np.full(height, len(sources))
    for place in range(len(sources)):
        places[starts + place] = place
    for field, least in (("name", 8), ("label", 40)):
        texts = [getattr(source, field) for source in sources]
        if field == "name" or any(texts):
            label = f"{field.upper()} OF FORMER VARIABLE"
            variable = Variable(options[field], True, max([least, *map(len, texts)]), label)
            columns.append((variable, as_column(variable, [*texts, ""]).take(places)))
    return columns


def _template(sources: Sequence[Variable], context: Context) -> Variable:
    """What the new variables are like: text if any source is, with a format that all share."""
    is_text = any(source.is_text for source in sources)
    if is_text and not all(source.is_text for source in sources):
        context.log.note("Numeric variables in the input data set will be converted to character.")
        widths = [v.length if v.is_text else _width(v, context) for v in sources]
        return Variable("", True, max(widths))
    shared = {source.format for source in sources}
    length = max(source.length for source in sources)
    return Variable("", is_text, length, format=shared.pop() if len(shared) == 1 else "")


def _width(variable: Variable, context: Context) -> int:
    return context.formats.get(variable.format).width if variable.format else _NUMBER_WIDTH


def _values(column: pd.Series, source: Variable, template: Variable, context: Context) -> Any:
    if source.is_text == template.is_text:
        return column.to_numpy()
    levels = find_levels(column, source, context.formats, missing=True)
    width = _width(source, context)
    return np.array([text.rjust(width) for text in levels.texts], object)[levels.codes]


def _labels(
    frame: pd.DataFrame, labellers: Sequence[Variable], placement: _Placement, context: Context
) -> list[str]:
    if not labellers:
        return [""] * len(placement.names)
    firsts = placement.rows[np.unique(placement.places, return_index=True)[1]]
    values = frame[labellers[0].name].iloc[firsts].tolist()
    return [value_text(value, labellers[0], context.formats) for value in values]


def _distinct(columns: _Columns, copies: Sequence[Variable]) -> _Columns:
    by_name: dict[str, tuple[Variable, Any]] = {}
    for variable, values in columns:
        first = by_name.setdefault(variable.name.upper(), (variable, values))
        if first[1] is not values and variable not in copies:
            raise SasError(
                f"The output data set would have two variables named {variable.name}. "
                "Use PREFIX= or NAME=."
            )
    return list(by_name.values())


PROCEDURE = Procedure(
    "transpose",
    OPTIONS,
    (BY, VAR, ID, _COPY, _IDLABEL, *INPUT_STATEMENTS),
    run,
    dataflow=always_writing,
)
