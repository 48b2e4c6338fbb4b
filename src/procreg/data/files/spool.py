"""Where rows wait: in memory while there is room, and after that in a temporary file."""

import copy
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import IO, Any, ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa

from procreg.data.dataset import (
    TEXT,
    ColumnArrays,
    Dataset,
    Variable,
    as_array,
    columns_of,
    joined_chunks,
)
from procreg.data.files.atomic import reason
from procreg.errors import SasError
from procreg.record import record

MEMORY_BUDGET = 320 << 20  # bytes, for all spools together
_CRUMB_CELLS = 1 << 15  # chunks this small are joined
_APPENDED_CRUMB_ROWS = 64  # a join costs more as it grows, and each APPEND must cost the same


@record(slots=True)
class _Extent:
    start: int
    size: int
    is_text: bool


@record(slots=True)
class _Spilled:
    index: pd.Index
    columns: dict[str, _Extent]


@record(slots=True)
class _Crumb:
    """A few rows that are no frame until they are read."""

    start: int
    columns: ColumnArrays

    def read(self, names: Sequence[str]) -> pd.DataFrame:
        frame = columns_of(self.columns.frame, names)
        return frame.set_axis(frame.index + self.start) if self.start else frame


class Spool:
    """Chunks in the order they came, with their rows numbered from 0.

    The file has no name, so it goes when its last reader does, even if the process is killed.
    """

    _live: ClassVar["weakref.WeakSet[Spool]"] = weakref.WeakSet()

    def __init__(self) -> None:
        self.rows = 0
        self.names: list[str] = []
        self._chunks: list[pd.DataFrame | _Spilled | _Crumb] = []
        self._held = self._last_size = 0
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()
        self._file_owner: Spool | None = None  # an earlier spool, with which the file closes
        self._crumb_rows = _CRUMB_CELLS
        self._selected: tuple[pd.DataFrame, list[str], pd.DataFrame] | None = None

    def continued(self) -> "Spool":
        """A spool that starts with these rows, at no cost. This one stays as it is."""
        later = copy.copy(self)
        later._chunks = list(self._chunks)
        later._crumb_rows = _APPENDED_CRUMB_ROWS
        later._file_owner = self._file_owner or (self if self._file else None)
        self._held = 0
        self._live.add(later)
        return later

    def append(self, frame: pd.DataFrame) -> None:
        if not len(frame):
            return
        if self._chunks and frame.size <= _CRUMB_CELLS and self._held < MEMORY_BUDGET:
            frame = self._joined_to_crumb(frame)
        index = pd.RangeIndex(self.rows, self.rows + len(frame))
        self.rows, self.names = index.stop, frame.columns.tolist()
        # A first chunk has fitted in memory already, and often shares its columns with its source.
        size = _size(frame) if self._chunks else 0
        if not self._chunks or size + sum(spool._held for spool in self._live) <= MEMORY_BUDGET:
            self._live.add(self)
            self._held, self._last_size = self._held + size, size
            self._chunks.append(frame.set_axis(index))
            return
        try:
            extents = {str(name): self._write(column) for name, column in frame.items()}
        except OSError as error:
            raise SasError(
                f"Cannot write to the WORK library in {tempfile.gettempdir()}: {reason(error)}. "
                "Set TMPDIR to a folder with more room."
            ) from error
        self._chunks.append(_Spilled(index, extents))

    def extend(self, dataset: Dataset) -> None:
        """Append all the rows of a data set."""
        columns = _few_columns(dataset)
        if columns is None or (self._chunks and self._held >= MEMORY_BUDGET):
            for chunk in dataset.chunks():
                self.append(chunk)
            return
        start, last = self.rows, self._chunks[-1] if self._chunks else None
        self.rows, self.names, self._last_size = start + columns.rows, list(columns.arrays), 0
        self._held += columns.rows * sum(variable.length + 8 for variable in dataset.variables)
        self._live.add(self)
        if isinstance(last, _Crumb) and last.columns.rows <= _APPENDED_CRUMB_ROWS:
            self._chunks.pop()
            start, earlier = last.start, last.columns.arrays
            columns = ColumnArrays(
                {name: np.concatenate([earlier[name], new]) for name, new in columns.arrays.items()}
            )
        self._chunks.append(_Crumb(start, columns))

    def __call__(self, names: Sequence[str]) -> Iterator[pd.DataFrame]:
        wanted = list(names)
        for chunk in self._chunks:
            if isinstance(chunk, _Spilled):
                yield self._load(chunk, wanted)
            elif isinstance(chunk, _Crumb):
                yield chunk.read(wanted)
            else:
                yield self._columns_of(chunk, wanted)

    def _columns_of(self, chunk: pd.DataFrame, names: list[str]) -> pd.DataFrame:
        """A small chunk's latest selection is kept, since pass after pass asks for the same."""
        latest = self._selected
        if latest and latest[0] is chunk and latest[1] == names:
            return latest[2]
        selected = columns_of(chunk, names)
        if chunk.size <= _CRUMB_CELLS:
            self._selected = chunk, names, selected
        return selected

    def dataset(self, variables: Iterable[Variable], **attributes: Any) -> Dataset:
        return Dataset(tuple(variables), self, self.rows, **attributes)

    def _joined_to_crumb(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A loop that adds a row at a time must not leave a chunk for each, or it is quadratic."""
        last = self._chunks[-1]
        if not isinstance(last, pd.DataFrame):
            return frame
        if last.size > _CRUMB_CELLS or len(last) > self._crumb_rows:
            return frame
        self._chunks.pop()
        self.rows -= len(last)
        self._held -= self._last_size
        return joined_chunks([last, frame])

    def _write(self, column: pd.Series) -> _Extent:
        if self._file is None:
            self._file = tempfile.TemporaryFile(prefix="procreg-")  # noqa: SIM115
            weakref.finalize(self, _close, self._file)
        is_text = column.dtype != np.float64
        data = _pack(column) if is_text else np.ascontiguousarray(column.to_numpy()).data
        with self._lock:
            extent = _Extent(self._file.seek(0, 2), self._file.write(data), is_text)
            self._file.flush()
        return extent

    def _load(self, chunk: _Spilled, names: list[str]) -> pd.DataFrame:
        numeric = [name for name in names if not chunk.columns[name].is_text]
        numbers = np.empty((len(numeric), len(chunk.index)))
        for name, values in zip(numeric, numbers, strict=True):
            self._fill(values, chunk.columns[name])
        texts = {
            name: _unpack(self._fill(bytearray(extent.size), extent))
            for name in names
            if (extent := chunk.columns[name]).is_text
        }
        return assemble(names, numbers, texts, chunk.index)

    def _fill(self, buffer: Any, extent: _Extent) -> Any:
        file: Any = self._file
        with self._lock:
            file.seek(extent.start)
            if file.readinto(buffer) != extent.size:
                raise SasError("A temporary file of the WORK library was cut short.")
        return buffer


class DatasetWriter:
    """Takes a new data set's rows. Nothing is replaced until `commit`."""

    def __init__(self, name: str, store: Callable[[Dataset], Dataset]) -> None:
        self.name = name
        self._store = store
        self._spool = Spool()

    @property
    def rows(self) -> int:
        return self._spool.rows

    def append(self, frame: pd.DataFrame) -> None:
        self._spool.append(frame)

    def fill(self, dataset: Dataset) -> None:
        """Take all the rows of a data set, in place of `append`. Spooled ones are not copied."""
        source = spool_of(dataset)
        if source and source.names == dataset.names:
            self._spool = source
        else:
            self._spool = Spool()
            self._spool.extend(dataset)

    def commit(
        self,
        variables: Iterable[Variable],
        label: str = "",
        type: str = "",
        sorted_by: Sequence[str] = (),
    ) -> Dataset:
        dataset = self._spool.dataset(
            variables, name=self.name, label=label, type=type, sorted_by=tuple(sorted_by)
        )
        self.discard()
        return self._store(dataset)

    def discard(self) -> None:
        self._spool = Spool()


def spool_of(dataset: Dataset) -> Spool | None:
    """The spool that a data set reads, if nothing comes between them."""
    return dataset.read if isinstance(dataset.read, Spool) else None


def _few_columns(dataset: Dataset) -> ColumnArrays | None:
    """A small data set as arrays, if it is held so or has very few rows."""
    columns, spool = dataset.read, spool_of(dataset)
    chunk = spool._chunks[0] if spool and len(spool._chunks) == 1 else None
    if isinstance(chunk, _Crumb):
        columns = chunk.columns
    elif isinstance(chunk, pd.DataFrame) and len(chunk) <= _APPENDED_CRUMB_ROWS:
        pairs = zip(
            dataset.variables, columns_of(chunk, dataset.names).to_numpy(object).T, strict=True
        )
        columns = ColumnArrays({v.name: as_array(v, values) for v, values in pairs})
    if not isinstance(columns, ColumnArrays) or list(columns.arrays) != dataset.names:
        return None
    return columns if 0 < columns.rows * len(columns.arrays) <= _CRUMB_CELLS else None


def spooled(chunks: Iterable[pd.DataFrame]) -> Spool:
    spool = Spool()
    for chunk in chunks:
        spool.append(chunk)
    return spool


def assemble(
    names: Sequence[str], numbers: np.ndarray, texts: dict[str, Any], index: pd.Index | None = None
) -> pd.DataFrame:
    """A chunk whose numbers, one row of `numbers` for each name not in `texts`, stay one block."""
    numeric = [name for name in names if name not in texts]
    frame = pd.DataFrame(numbers.T, index=index, columns=numeric, copy=False)
    if not texts:
        return frame
    words = pd.DataFrame({name: pd.array(v, TEXT) for name, v in texts.items()}, index=frame.index)
    return pd.concat([frame, words], axis=1)[list(names)]


def _size(frame: pd.DataFrame) -> int:
    texts = [at for at, dtype in enumerate(frame.dtypes) if dtype != np.float64]
    return 8 * frame.size + sum(frame.iloc[:, at].memory_usage(False, deep=True) for at in texts)


def _pack(column: pd.Series) -> pa.Buffer:
    table = pa.table({"text": pa.array(column, pa.large_string())})
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue()


def _unpack(data: bytearray) -> pa.ChunkedArray:
    return pa.ipc.open_stream(pa.py_buffer(data)).read_all().column(0)


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # bytes that a full disk refused are refused again
        file.close()
