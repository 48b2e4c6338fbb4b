"""Data set options and WHERE statements, applied chunk by chunk as rows are read or written."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from procreg.context import Context
from procreg.data.dataset import Dataset, Variable, columns_of
from procreg.datastep.variable_lists import select
from procreg.errors import SasError
from procreg.spelling import suggestion
from procreg.syntax.datasets import DATASET_OPTIONS, DatasetRef
from procreg.syntax.options import Options
from procreg.syntax.variables import Name, VariableList
from procreg.syntax.where import Where, parse_where

if TYPE_CHECKING:
    from procreg.syntax.expressions import Expression

Complaint = Callable[[SasError], None]


def open_filtered(ref: DatasetRef | None, conditions: Sequence[Where], context: Context) -> Dataset:
    """The data set under its options and a step's WHERE statements."""
    return apply_input_options(context.open_stored(ref), ref, context, conditions)


def apply_input_options(
    dataset: Dataset, ref: DatasetRef | None, context: Context, conditions: Sequence[Where] = ()
) -> Dataset:
    options = ref.options if ref else Options(DATASET_OPTIONS)
    if any(name in options for name in ("keep", "drop", "rename")):
        dataset = _renamed(dataset, _shaped(dataset.variables, options, _refuse))
    if tests := _option_conditions(options) + _in_force(conditions, context):
        dataset = _filtered(dataset, tests, context)
    settings = {name: options[name] for name in options}
    first = settings.get("firstobs", context.settings.firstobs)
    last = settings.get("obs", context.settings.obs)
    if last and first > last:
        raise SasError("FIRSTOBS= is greater than OBS=.", options.position("firstobs"))
    if first > 1 or last is not None:
        dataset = _sliced(dataset, first - 1, last)
    if "type" in options:
        dataset = replace(dataset, type=options["type"].upper())
    if "label" in options:
        dataset = replace(dataset, label=options["label"])
    return dataset


def output_options(
    variables: Sequence[Variable], ref: DatasetRef | None, context: Context
) -> tuple[list[Variable], Callable[[pd.DataFrame], pd.DataFrame]]:
    """The variables that are stored, and what makes a chunk into one to store."""
    if not (ref and ref.options.settings):
        return list(variables), lambda chunk: chunk
    for name in ("obs", "firstobs", "in"):
        if name in ref.options:
            text = f"Option {name.upper()} is not valid for an output data set, and is ignored."
            context.log.warning(text, ref.options.position(name))
    kept = _shaped(variables, ref.options, warn_in(context))
    stored = list(kept.values())
    row_filter = None
    if tests := _option_conditions(ref.options):
        from procreg.datastep.row_filter import RowFilter

        row_filter = RowFilter(tests, stored, ref.member, context)

    def shape(chunk: pd.DataFrame) -> pd.DataFrame:
        chunk = chunk[list(kept)].set_axis([variable.name for variable in stored], axis=1)
        return chunk[row_filter.passes(chunk)] if row_filter else chunk

    return stored, shape


def rename_variables(dataset: Dataset, renames: Sequence[tuple[Name, Name]]) -> Dataset:
    return _renamed(dataset, shape_variables(dataset.variables, None, (), renames, _refuse))


def shape_variables(
    variables: Sequence[Variable],
    keep: VariableList | None,
    drop: VariableList,
    renames: Sequence[tuple[Name, Name]],
    complain: Complaint,
) -> dict[str, Variable]:
    """What KEEP, DROP and RENAME leave: each variable in its new form, by its old name."""
    names = {variable.name.upper() for variable in variables}
    wanted = names if keep is None else _listed(keep, variables, complain)
    wanted = wanted - _listed(drop, variables, complain)
    _listed(tuple(old for old, _ in renames), variables, complain)
    new_names = {old.text.upper(): new for old, new in renames}
    shaped: dict[str, Variable] = {}
    taken: dict[str, Name | None] = {}
    for variable in variables:
        if variable.name.upper() not in wanted:
            continue
        new = new_names.get(variable.name.upper())
        name = new.text if new else variable.name
        if name.upper() in taken and (clash := new or taken[name.upper()]):
            raise SasError(f"Variable {clash.text} already exists.", clash.position)
        taken[name.upper()] = new
        shaped[variable.name] = replace(variable, name=name) if new else variable
    return shaped


def warn_in(context: Context) -> Complaint:
    return lambda error: context.log.warning(error.message, error.position)


def _refuse(error: SasError) -> None:
    raise error


def _shaped(
    variables: Sequence[Variable], options: Options, complain: Complaint
) -> dict[str, Variable]:
    def joined(name: str) -> tuple:
        return tuple(e for s in options.settings if s.option.name == name for e in s.value)

    keep = joined("keep") or None
    return shape_variables(variables, keep, joined("drop"), joined("rename"), complain)


def _listed(entries: VariableList, variables: Sequence[Variable], complain: Complaint) -> set[str]:
    spellings = {variable.name.upper(): variable.name for variable in variables}
    names = set()
    hints = 3  # looking for a near spelling is slow, and a numbered list may miss many names
    for entry in entries:
        if not isinstance(entry, Name):
            try:
                names |= {variable.name.upper() for variable in select(entry, variables)}
            except SasError as error:
                complain(error)
        elif entry.text.upper() in spellings:
            names.add(entry.text.upper())
        elif entry.text.upper() not in ("_N_", "_ERROR_"):
            hints -= 1
            hint = suggestion(entry.text, spellings.values()) if hints >= 0 else ""
            text = f"The variable {entry.text} in the DROP, KEEP, or RENAME list has never been"
            complain(SasError(f"{text} referenced.{hint}", entry.position))
    return names


def _renamed(dataset: Dataset, shaped: dict[str, Variable]) -> Dataset:
    stored = {variable.name: old for old, variable in shaped.items()}

    def read(names: Sequence[str]) -> Iterator[pd.DataFrame]:
        for chunk in dataset.read([stored[name] for name in names]):
            yield chunk.set_axis(list(names), axis=1)

    keys = takewhile(lambda key: key in shaped, dataset.sorted_by)
    sorted_by = tuple(shaped[key].name for key in keys)
    reader = dataset.distributed.renamed(stored) if dataset.distributed else read
    return replace(dataset, variables=tuple(shaped.values()), read=reader, sorted_by=sorted_by)


def _option_conditions(options: Options) -> list["Expression"]:
    condition = parse_where(options["where"]).condition if "where" in options else None
    return [] if condition is None else [condition]


def _in_force(statements: Sequence[Where], context: Context) -> list["Expression"]:
    conditions: list[Expression] = []
    for statement in statements:
        if conditions:
            change = "augmented" if statement.also else "replaced"
            context.log.note(f"WHERE clause has been {change}.")
        if not statement.also:
            conditions = []
        if statement.condition is not None:
            conditions.append(statement.condition)
    return conditions


def _filtered(dataset: Dataset, conditions: Sequence["Expression"], context: Context) -> Dataset:
    from procreg.datastep.row_filter import RowFilter

    row_filter = RowFilter(conditions, dataset.variables, dataset.name, context)

    def read(names: Sequence[str]) -> Iterator[pd.DataFrame]:
        row_filter.restart()
        for chunk in dataset.read(list(dict.fromkeys([*names, *row_filter.names]))):
            yield columns_of(chunk.take(np.flatnonzero(row_filter.passes(chunk))), names)

    most = dataset.most_rows if dataset.rows is None else dataset.rows
    if dataset.distributed and (passes := row_filter.for_workers()):
        filtered = dataset.distributed.filtered(row_filter.names, passes)
        return replace(dataset, read=filtered, rows=None, most_rows=most)
    return replace(dataset, read=read, rows=None, most_rows=most)


def _sliced(dataset: Dataset, start: int, stop: int | None) -> Dataset:
    def read(names: Sequence[str]) -> Iterator[pd.DataFrame]:
        seen = 0
        for chunk in dataset.read(names):
            yield chunk.iloc[max(start - seen, 0) : None if stop is None else stop - seen]
            seen += len(chunk)
            if stop is not None and seen >= stop:
                return

    def within(rows: int | None) -> int | None:
        ends = [end for end in (rows, stop) if end is not None]
        return max(min(ends) - start, 0) if ends else None

    if dataset.rows is None:
        return replace(dataset, read=read, most_rows=within(dataset.most_rows))
    return replace(dataset, read=read, rows=within(dataset.rows), most_rows=None)
