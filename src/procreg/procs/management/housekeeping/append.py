"""PROC APPEND: one data set's rows added to the end of another."""

import numpy as np
import pandas as pd

from procreg.context import Context
from procreg.data.dataset import Dataset, Variable, as_column
from procreg.data.files.spool import spool_of, spooled
from procreg.errors import MissingInputError, Position, SasError, unsupported
from procreg.log import Log
from procreg.procs.base import Procedure, Step
from procreg.procs.shared.common import INPUT_STATEMENTS, note_rows_read, open_input
from procreg.syntax.datasets import INPUT_DATASET, OUTPUT_DATASET, DatasetRef
from procreg.syntax.options import Option, Options, OptionTable, flags

OPTIONS = OptionTable(
    Option("base", OUTPUT_DATASET, aliases=("out",)),
    Option("data", INPUT_DATASET, aliases=("new",)),
    *flags("force nowarn"),
    cosmetic="appendver getsort",
    unsupported="encryptkey",
)


def base_of(options: Options, position: Position) -> DatasetRef:
    base: DatasetRef | None = options["base"]
    if not base:
        raise SasError("APPEND needs BASE=, the data set to add to.", position)
    if base.options.settings:
        raise unsupported("A data set option on BASE=", base.position)
    return base


def check(step: Step, context: Context) -> None:
    base_of(step.options, step.position)


def run(step: Step, context: Context) -> None:
    append(base_of(step.options, step.position), open_input(step, context), step.options, context)


def append(ref: DatasetRef, new: Dataset, options: Options, context: Context) -> None:
    libraries = context.libraries
    with libraries.lock_path(ref.path) if ref.path else libraries.lock(ref.library, ref.member):
        _append(ref, new, options, context)


def _existing(ref: DatasetRef, context: Context) -> Dataset | None:
    if ref.library and ref.library != "WORK" and not context.exists(ref):
        return None  # a search would find a stranger of the same name
    try:
        with context.settings.keeping_labels():
            return context.open_stored(ref)
    except MissingInputError:
        return None


def _append(ref: DatasetRef, new: Dataset, options: Options, context: Context) -> None:
    log = context.log
    log.note(f"Appending {new.name} to {ref}.")
    if not (base := _existing(ref, context)):
        log.note("BASE data set does not exist. DATA file is being copied to BASE file.")
        context.save(ref, new)
        return
    is_alike = new.variables == base.variables
    if not is_alike:
        _report_differences(ref, new, base, options, log)
    stored = spool_of(base)
    is_whole = stored and stored.names == base.names
    rows = stored.continued() if stored and is_whole else spooled(base.chunks())
    before = rows.rows
    if is_alike:
        rows.extend(new)
    else:
        for chunk in new.chunks():
            rows.append(pd.DataFrame({v.name: _fitted(v, new, chunk) for v in base.variables}))
    added = rows.rows - before
    note_rows_read(added, new, context)
    log.note(f"{added} observations added.")
    context.save(ref, rows.dataset(base.variables, label=base.label, type=base.type), updates=True)


def _report_differences(
    ref: DatasetRef, new: Dataset, base: Dataset, options: Options, log: Log
) -> None:
    losses = [loss for variable in new.variables if (loss := _loss(variable, base))]
    lacking = [v.name for v in base.variables if not new.find(v.name)]
    if not (options["force"] and options["nowarn"]):
        for text in losses + [f"Variable {name} was not found on DATA file." for name in lacking]:
            log.warning(text)
    if losses and not options["force"]:
        raise SasError(
            "No appending done because of anomalies listed above. "
            "Use FORCE option to append these files.",
            ref.position,
        )


def _loss(variable: Variable, base: Dataset) -> str:
    """What BASE cannot keep of this variable."""
    kept = base.find(variable.name)
    if not kept:
        return f"Variable {variable.name} was not found on BASE file."
    if kept.is_text != variable.is_text:
        return f"Variable {variable.name} not appended because of type mismatch."
    if kept.is_text and kept.length < variable.length:
        return (
            f"Variable {variable.name} has different lengths on BASE and DATA files "
            f"(BASE {kept.length} DATA {variable.length})."
        )
    return ""


def _fitted(variable: Variable, new: Dataset, chunk: pd.DataFrame) -> object:
    source = new.find(variable.name)
    if not source or source.is_text != variable.is_text:
        return as_column(variable, np.full(len(chunk), "" if variable.is_text else np.nan))
    column = chunk[source.name]
    if variable.is_text and source.length > variable.length:
        column = column.str.slice(0, variable.length).str.rstrip(" ")
    return column.array


PROCEDURE = Procedure("append", OPTIONS, INPUT_STATEMENTS, run, check=check)
