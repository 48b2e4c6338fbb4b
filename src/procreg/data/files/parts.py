"""A folder of files that together are one data set."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from procreg.data.dataset import TEXT, Dataset, Variable
from procreg.data.files.partitions import with_partition_keys
from procreg.errors import SasError
from procreg.record import record

_LONGEST_NUMBER = 24  # characters


@record
class Parts:
    """The data set's `read`."""

    datasets: Iterable[Dataset]
    variables: Sequence[Variable]

    def __call__(self, names: Sequence[str]) -> Iterator[pd.DataFrame]:
        numeric = {variable.name for variable in self.variables if not variable.is_text}
        done = 0
        for part in self.datasets:
            blank = [name for name in names if name in numeric and part.variable(name).is_text]
            spelled = [n for n in names if n not in numeric and not part.variable(n).is_text]
            for chunk in part.chunks(names):
                index = pd.RangeIndex(done, done + len(chunk))
                done = index.stop
                chunk = chunk.set_axis(list(names), axis=1).set_axis(index)
                changes = dict.fromkeys(blank, np.nan) | {n: _digits(chunk[n]) for n in spelled}
                yield chunk.assign(**changes) if changes else chunk


def _digits(numbers: pd.Series) -> pd.api.extensions.ExtensionArray:
    texts = [repr(x).removesuffix(".0") if x == x else "" for x in numbers.tolist()]
    return pd.array(texts, dtype=TEXT)


@record
class Outline:
    """What is known of a part without its rows."""

    variables: dict[str, Variable]  # by name in upper case
    blank: set[str]  # a CSV column with no values is text only for want of any
    identifiers: set[str]  # text columns that hold only digits
    rows: int
    label: str
    type: str
    sorted_by: tuple[str, ...]

    @classmethod
    def of(cls, part: Dataset) -> "Outline":
        blank = {v.name for v in part.variables if v.is_text and v.length == 1}
        for chunk in part.chunks(list(blank)) if blank else ():
            if not (blank := {name for name in blank if (chunk[name] == "").all()}):
                break
        identifiers = {v.name for v in part.variables if v.is_text} - blank
        for chunk in part.chunks(list(identifiers)) if identifiers else ():
            identifiers = {n for n in identifiers if chunk[n].str.fullmatch("-?[0-9]*").all()}
            if not identifiers:
                break
        variables = {variable.name.upper(): variable for variable in part.variables}
        return cls(
            variables, blank, identifiers, part.rows or 0, part.label, part.type, part.sorted_by
        )


def read_parts(
    folder: Path, files: Sequence[Path], read: Callable[[Path], Dataset], any_name: bool
) -> Dataset:
    if not files:
        raise SasError(f"The folder {folder} must hold only Parquet files or only CSV files.")
    parts = with_partition_keys(folder, files, [read(file) for file in files], any_name)
    variables = merged_variables(folder, files, list(map(Outline.of, parts)))
    return Dataset(variables, Parts(parts, variables), sum(part.rows or 0 for part in parts))


def merged_variables(
    folder: Path, files: Sequence[Path], parts: Sequence[Outline]
) -> tuple[Variable, ...]:
    for file, part in zip(files, parts, strict=True):
        if differing := parts[0].variables.keys() ^ part.variables.keys():
            raise SasError(
                f"The parts of {folder} do not have the same columns: {min(differing)} is in only "
                f"one of {files[0].name} and {file.name}."
            )
    return tuple(_merged(first.name, files, parts) for first in parts[0].variables.values())


def _merged(name: str, files: Sequence[Path], parts: Sequence[Outline]) -> Variable:
    versions = [part.variables[name.upper()] for part in parts]
    numeric = [version for version in versions if not version.is_text]
    if not numeric:
        return replace(versions[0], length=max(version.length for version in versions))
    for file, part, version in zip(files, parts, versions, strict=True):
        if version.is_text and version.name not in part.blank | part.identifiers:
            raise SasError(f"{name} is text in {file} but a number in other parts of the data set.")
    if any(v.name in part.identifiers for part, v in zip(parts, versions, strict=True)):
        # The other parts happen to have no leading zero, or no long value.
        return Variable(name, True, max(_LONGEST_NUMBER, *(v.length for v in versions)))
    return replace(numeric[0], name=name)
