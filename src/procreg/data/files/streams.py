"""Data sets that stay in their file, and are read from it on each pass."""

import weakref
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import field
from pathlib import Path
from typing import Any

import pandas as pd

from procreg.data.dataset import ChunkReader, Dataset, Variable
from procreg.data.files.options import Reading
from procreg.data.files.spool import Spool, spooled
from procreg.data.files.text import reading as reading_file
from procreg.errors import SasError
from procreg.record import record

SMALL_FILE = 32 << 20  # bytes of values that are read at once, and not again
CHUNK_BYTES = 16 << 20

_open_streams: "weakref.WeakSet[FileStream]" = weakref.WeakSet()


def changed(path: Path) -> SasError:
    return SasError(f"{path} changed while it was being read. Run again once it is complete.")


@record
class Fingerprint:
    """Tells whether a file is still the one that was first seen."""

    path: Path
    seen: tuple[int, int, int] | None = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "seen", _status(self.path))

    def verify(self) -> None:
        if _status(self.path) != self.seen:
            raise changed(self.path)

    def verify_copy(self) -> None:
        """On another machine, where only the size need be the same."""
        status = _status(self.path)
        if not (status and self.seen and status[0] == self.seen[0]):
            raise changed(self.path)


def _status(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_ino, status.st_mtime_ns


class FileStream:
    """A data set's `read`, for one that is too large to hold."""

    def __init__(
        self, path: Path, read: ChunkReader, names: Sequence[str], rows: int, reading: Reading
    ) -> None:
        self.path = path.resolve()
        self._read, self._names, self._rows, self._reading = read, names, rows, reading
        self._fingerprint = Fingerprint(self.path)
        self._copy: Spool | None = None
        self._passes: weakref.WeakSet[Generator[pd.DataFrame, None, None]] = weakref.WeakSet()
        _open_streams.add(self)

    def __call__(self, names: Sequence[str]) -> Iterator[pd.DataFrame]:
        if self._copy:
            yield from self._copy(names)
            return
        self._fingerprint.verify()
        done, chunks = 0, self._checked(names)
        self._passes.add(chunks)
        with self._reading.progress(f"Reading {self.path.name}", self._rows) as report:
            for chunk in chunks:
                yield chunk.set_axis(pd.RangeIndex(done, done + len(chunk)))
                done += len(chunk)
                report(done)
        if chunks not in self._passes:
            raise changed(self.path)

    def detach(self) -> None:
        self._copy = self._copy or spooled(self(self._names))
        while self._passes:  # one that a failed step left holds the file, which Windows then locks
            self._passes.pop().close()

    def _checked(self, names: Sequence[str]) -> Generator[pd.DataFrame, None, None]:
        try:
            with reading_file(self.path):
                for chunk in self._read(names or self._names[:1]):
                    self._fingerprint.verify()
                    yield chunk if names else chunk[[]]
        except SasError:
            self._fingerprint.verify()  # a file that is being rewritten also looks damaged
            raise


def from_file(
    path: Path,
    variables: Iterable[Variable],
    read: ChunkReader,
    rows: int,
    reading: Reading,
    hold: bool = True,
    **attributes: Any,
) -> Dataset:
    """Hold the rows if they are few. Otherwise each pass reads the file again."""
    schema = tuple(variables)
    names = [variable.name for variable in schema]
    stream = FileStream(path, read, names, rows, reading)
    if hold and names and is_small(schema, rows):
        return spooled(stream(names)).dataset(schema, **attributes)
    return Dataset(schema, stream, rows, **attributes)


def release(path: Path) -> None:
    """Let the data sets that are open on `path` outlive it. Call before replacing the file."""
    for stream in list(_open_streams):
        with suppress(OSError, SasError):  # it has changed, which its next reader will be told
            if stream.path.samefile(path):
                stream.detach()


def is_small(variables: Iterable[Variable], rows: int) -> bool:
    return rows * row_bytes(variables) <= SMALL_FILE


def row_bytes(variables: Iterable[Variable]) -> int:
    return max(8, sum(v.length + 8 if v.is_text else 8 for v in variables))


def chunk_rows(variables: Iterable[Variable]) -> int:
    return max(256, CHUNK_BYTES // row_bytes(variables))
