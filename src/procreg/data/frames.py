"""Between users' pandas frames and data sets."""

import datetime
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from procreg.data.dataset import TEXT, Dataset, Schema, Variable, columns_of
from procreg.errors import SasError

_EPOCH = np.datetime64("1960-01-01", "s")
_SECOND = np.timedelta64(1, "s")
DATETIME_FORMAT = "DATETIME19."
_YEAR_10000 = 2_936_550 * 86400  # beyond which a number is no date
_FLOAT64 = np.dtype(np.float64)
_MANY_COLUMNS = 32  # from which they are converted as one block
_FEW_CELLS = 1 << 17
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}


def from_pandas(frame: pd.DataFrame) -> Dataset:
    """The frame's columns under their own names, without its index.

    Dates and times become SAS's numbers, with a format. True is 1. An infinity becomes a missing
    value, as a division by zero does in SAS.
    """
    labels = frame.columns.tolist()
    described: dict[str, Variable] = {}
    schema = _schema_of(labels, described)
    # Copy-on-write keeps this apart from the caller's frame, though the two share their memory.
    renumbered = frame.set_axis(pd.RangeIndex(len(frame)))
    renumbered.attrs = {}  # which pandas would copy at each step
    if schema.names != labels or frame.columns.dtype != TEXT or frame.columns.name is not None:
        renumbered.columns = pd.Index(schema.names)
    columns = _FrameColumns(renumbered, schema.names)
    for name, dtype in columns.dtypes.items():
        if dtype.kind not in "biuf":
            described[name] = columns.convert(name)
    return Dataset(schema, columns, len(frame))


class _FrameColumns:
    """A frame's columns, each made fit for a chunk when it is first needed."""

    def __init__(self, frame: pd.DataFrame, names: list[str]) -> None:
        self._frame, self._names = frame, names
        pairs = zip(names, frame.dtypes.tolist(), strict=True)
        self.dtypes = {name: dtype for name, dtype in pairs if dtype is not _FLOAT64}
        self._unconverted = set(self.dtypes)
        self._converted: dict[str, Any] = {}
        self._screened: set[str] = set()
        self.infinite: list[str] = []

    def convert(self, name: str) -> Variable:
        variable, self._converted[name] = convert_column(name, self._frame[name])
        self._unconverted.discard(name)
        if variable.is_text:
            self._screened.add(name)
        return variable

    def __call__(self, names: Sequence[str]) -> list[pd.DataFrame]:
        chunk = self.unscreened(names)
        new = [name for name in names if name not in self._screened]
        infinite = _with_infinities(chunk, new) if new else []
        for name in infinite:
            self._converted[name] = np.where(np.isinf(chunk[name]), np.nan, chunk[name])
        self._screened.update(new)
        self.infinite += infinite
        return [self.unscreened(names) if infinite else chunk]

    def unscreened(self, names: Sequence[str]) -> pd.DataFrame:
        """The chunk, in which infinities may be left."""
        if self._unconverted:
            self._convert_numbers([name for name in names if name in self._unconverted])
        if not self._converted or self._converted.keys().isdisjoint(names):
            return self._frame if names == self._names else columns_of(self._frame, names)
        columns = {n: self._converted[n] if n in self._converted else self._frame[n] for n in names}
        return pd.DataFrame(columns, self._frame.index, copy=False)

    def _convert_numbers(self, names: list[str]) -> None:
        # numpy's own types, but for big-endian ones, of which pandas cannot take columns
        together = [name for name in names if getattr(self.dtypes[name], "isnative", False)]
        if len(together) >= _MANY_COLUMNS:
            numbers = columns_of(self._frame, together).to_numpy(np.float64)
            block = pd.DataFrame(numbers, columns=pd.Index(together), copy=False)
            taken = set(together)
            others = [name for name in self._names if name not in taken]
            self._frame = pd.concat([block, columns_of(self._frame, others)], axis=1)
            self._names = together + others
            self._unconverted -= taken
        for name in self._unconverted.intersection(names):
            self.convert(name)


def unscreened(dataset: Dataset, names: Sequence[str]) -> pd.DataFrame | None:
    """A caller's columns without the search for infinities, for work that would show one anyway.

    None if the data set is not a caller's frame as it came.
    """
    return dataset.read.unscreened(names) if isinstance(dataset.read, _FrameColumns) else None


def column_types(dataset: Dataset) -> dict[str, Any] | None:
    """The dtypes other than float64 in the caller's frame, if the data set is that as it came."""
    return dataset.read.dtypes if isinstance(dataset.read, _FrameColumns) else None


def infinite_columns(dataset: Dataset) -> list[str]:
    """Of a caller's frame, the columns read so far in which an infinity became a missing value."""
    return dataset.read.infinite if isinstance(dataset.read, _FrameColumns) else []


def to_pandas(dataset: Dataset) -> pd.DataFrame:
    """The rows as a frame that the caller may change. Dates and datetimes become datetime64."""
    from procreg.data.formats.catalog import temporal_kind

    frame = dataset.frame()
    # A copy, since copy-on-write does not guard arrays that a chunk only wraps.
    if dataset.schema.texts:
        result = frame.copy()
        result.index = pd.RangeIndex(len(frame))
    else:  # pandas would copy each block, and then again to join them
        result = pd.DataFrame(frame.to_numpy(copy=True), columns=frame.columns, copy=False)
    for at, variable in enumerate(dataset.variables):
        kind = variable.format and not variable.is_text and temporal_kind(variable.format)
        if kind in ("date", "datetime"):
            seconds = frame.iloc[:, at].to_numpy() * (86400 if kind == "date" else 1)
            if not (np.abs(seconds) > _YEAR_10000).any():
                result.isetitem(at, _EPOCH + np.round(seconds * 1e6).astype("m8[us]"))
    return result


def convert_column(name: str, column: pd.Series) -> tuple[Variable, Any]:
    """Any column of pandas as a variable and the values for its chunk."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        variable, levels = convert_column(name, column.cat.categories.to_series())
        blank = "" if variable.is_text else np.nan
        codes = column.cat.codes.to_numpy()
        levels = levels.to_numpy() if isinstance(levels, pd.arrays.NumpyExtensionArray) else levels
        return variable, pd.api.extensions.take(levels, codes, allow_fill=True, fill_value=blank)
    if column.dtype.kind in "biuf":
        return Variable(name), column.to_numpy(np.float64, na_value=np.nan)
    if column.dtype.kind == "m":
        return Variable(name, format="TIME8."), _in_seconds(pd.to_timedelta(column))
    if isinstance(column.dtype, pd.PeriodDtype):
        return _moments(name, column.dt.to_timestamp())
    if column.dtype.kind == "M":
        return _moments(name, pd.to_datetime(column))
    if isinstance(column.dtype, pd.StringDtype):
        return _text(name, column)
    return _objects(name, column.astype(object))


def _objects(name: str, column: pd.Series) -> tuple[Variable, Any]:
    present = column.dropna()
    kind = pd.api.types.infer_dtype(present)
    if kind in _NUMBERS:
        return Variable(name), column.where(column.notna(), np.nan).to_numpy(np.float64)
    if kind in ("date", "datetime", "datetime64"):
        moments = [None if pd.isna(value) else _on_the_clock(value) for value in column]
        return _moments(name, pd.Series(np.array(moments, "M8[us]")))
    if kind == "time":
        seconds = column.map(_since_midnight, na_action="ignore")
        return Variable(name, format="TIME8."), seconds.to_numpy(np.float64, na_value=np.nan)
    if kind == "timedelta":
        return convert_column(name, pd.to_timedelta(column))
    if kind == "complex":
        raise SasError(f"Column {name} holds complex numbers, which SAS does not have.")
    if kind == "bytes":
        column = column.map(lambda value: value.decode(errors="replace"), na_action="ignore")
    return _text(name, column.map(str, na_action="ignore").astype(TEXT))


def _text(name: str, column: pd.Series) -> tuple[Variable, Any]:
    values = pc.utf8_rtrim(pa.array(column, pa.large_string(), from_pandas=True), " ").fill_null("")
    return Variable(name, True, pc.max(pc.utf8_length(values)).as_py() or 1), pd.array(values, TEXT)


def _moments(name: str, column: pd.Series) -> tuple[Variable, Any]:
    """The time on the clock, without its zone. A column that is all midnights holds dates."""
    moments = column.dt.tz_localize(None).to_numpy().astype("M8[us]")
    seconds = (moments - _EPOCH) / _SECOND
    if (seconds % 86400 > 0).any():
        return Variable(name, format=DATETIME_FORMAT), seconds
    return Variable(name, format="DATE9."), seconds / 86400


def _in_seconds(column: pd.Series) -> np.ndarray:
    return column.dt.total_seconds().to_numpy(np.float64, na_value=np.nan)


def _on_the_clock(value: Any) -> Any:
    return pd.Timestamp(value).tz_localize(None).to_datetime64()


def _since_midnight(time: datetime.time) -> float:
    return time.hour * 3600 + time.minute * 60 + time.second + time.microsecond / 1e6


def _with_infinities(chunk: pd.DataFrame, numeric: list[str]) -> list[str]:
    numbers = columns_of(chunk, numeric)
    if numbers.size <= _FEW_CELLS:
        is_infinite = np.isinf(numbers.to_numpy()).any(axis=0)
    else:  # one pass over pandas' own blocks, which copies none
        is_infinite = np.isinf(numbers).any().to_numpy()
    return [numeric[at] for at in np.flatnonzero(is_infinite)]


def column_names(columns: Sequence[Any]) -> list[str]:
    return _schema_of(columns, {}).names


def _schema_of(labels: Sequence[Any], described: dict[str, Variable]) -> Schema:
    names = [(isinstance(label, str) and label.strip()) or _name_of(label) for label in labels]
    schema = Schema(names, described)
    if len(schema.spellings) < len(names):
        _refuse_repeated(names, labels)
    return schema


def _refuse_repeated(names: Sequence[str], labels: Sequence[Any]) -> None:
    seen: dict[str, Any] = {}
    for name, label in zip(names, labels, strict=True):
        if name.upper() in seen:
            raise SasError(
                f"The columns {seen[name.upper()]!r} and {label!r} have the same name to SAS, "
                "which ignores letter case. Rename one."
            )
        seen[name.upper()] = label


def _name_of(label: Any) -> str:
    parts = label if isinstance(label, tuple) else (label,)
    name = "_".join(filter(None, (str(part).strip() for part in parts)))
    is_named = name and isinstance(parts[0], str)
    return name if is_named else f"_{name}"  # as PROC IMPORT names a column headed 2019
