"""Parquet and CSV files as a data set that the workers read, each its own pieces."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from procreg.cluster.workers import Workers
from procreg.data.dataset import Dataset, Variable
from procreg.data.distributed import Chunks, DistributedReader
from procreg.data.files import parquet
from procreg.data.files.options import Reading
from procreg.data.files.parts import Outline, Parts, merged_variables
from procreg.data.files.readers import part_files, read_file
from procreg.data.files.streams import Fingerprint
from procreg.errors import SasError
from procreg.log import Log, Message
from procreg.record import record

T = TypeVar("T")
PIECE_BYTES = 256 << 20  # of a Parquet file's values, for one task


@record
class _Piece:
    """A whole CSV file, or some row groups of a Parquet file."""

    path: Path
    fingerprint: Fingerprint
    groups: range | None
    any_name: bool

    def open(self, log: Log) -> Dataset:
        if not self.path.exists():
            raise SasError(
                f"Cannot find {self.path}. Every Dask worker must see the files at the same path."
            )
        self.fingerprint.verify_copy()
        reading = Reading(log, self.any_name, threads=1)  # a worker's other threads have tasks too
        if self.groups is None:
            return read_file(self.path, log, reading)
        return parquet.read_parquet(self.path, reading, self.groups)


class FileSpreader:
    """Opens files for a run that has a cluster. A piece is surveyed again only if it changes."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._outlines: dict[_Piece, Outline] = {}

    def __call__(self, path: Path, reading: Reading) -> Dataset | None:
        """None for what is better read here: another kind of file, or a single piece."""
        files = part_files(path) if path.is_dir() else [path]
        pieces = [piece for file in files for piece in _pieces(file.resolve(), reading)]
        if len(pieces) < 2:
            return None
        self._survey([p for p in pieces if p not in self._outlines], path, reading)
        outlines = [self._outlines[piece] for piece in pieces]
        variables = merged_variables(path, [piece.path for piece in pieces], outlines)
        partitions = _FilePartitions(path, pieces, variables, self._workers, reading)
        dataset = Dataset(
            variables, DistributedReader(partitions), sum(each.rows for each in outlines)
        )
        if path.is_dir():
            return dataset
        whole = outlines[0]
        return replace(dataset, label=whole.label, type=whole.type, sorted_by=whole.sorted_by)

    def _survey(self, pieces: Sequence[_Piece], path: Path, reading: Reading) -> None:
        results = self._workers.call_all(partial(_outline, piece) for piece in pieces)
        with reading.progress(f"Surveying {path.name}", len(pieces)) as report:
            for at, (outline, messages) in enumerate(results):
                piece = pieces[at]
                self._outlines[piece] = outline
                for message in () if piece.groups and piece.groups[0] else messages:  # once a file
                    tell = reading.log.warning if message.level == "WARNING" else reading.log.note
                    tell(message.text)
                report(at + 1)


class _FilePartitions:
    in_order = True

    def __init__(
        self,
        path: Path,
        pieces: Sequence[_Piece],
        variables: Sequence[Variable],
        workers: Workers,
        reading: Reading,
    ) -> None:
        self.executor = workers
        self._path, self._pieces, self._variables = path, pieces, variables
        self._reading = reading
        self._told = False

    def map(self, task: Callable[[Chunks], T], names: Sequence[str]) -> Iterator[T]:
        work = partial(_run, task, self._variables, list(names))
        results = self.executor.call_all(partial(work, piece) for piece in self._pieces)
        with self._reading.progress(f"Reading {self._path.name}", len(self._pieces)) as report:
            for at, result in enumerate(results):
                self._pieces[at].fingerprint.verify()
                yield result
                report(at + 1)

    def fetch(self, names: Sequence[str]) -> Chunks:
        if not self._told:
            self._told = True
            self._reading.log.note(
                f"This work cannot be spread over the cluster, so {self._path} is read here."
            )
        return Parts(map(self._open_here, self._pieces), self._variables)(names)

    def _open_here(self, piece: _Piece) -> Dataset:
        piece.fingerprint.verify()
        return piece.open(Log())

    def allow_holding(self, what: str) -> None:
        """A script runs with a cluster as it does without: memory is the only limit."""


def _pieces(file: Path, reading: Reading) -> list[_Piece]:
    piece = _Piece(file, Fingerprint(file), None, reading.any_name)
    if file.suffix.lower() != ".parquet":
        return [piece]
    return [replace(piece, groups=run) for run in parquet.runs_of_groups(file, PIECE_BYTES)]


def _outline(piece: _Piece) -> tuple[Outline, list[Message]]:
    log = Log()
    return Outline.of(piece.open(log)), log.messages


def _run(
    task: Callable[[Chunks], T], variables: Sequence[Variable], names: list[str], piece: _Piece
) -> T:
    return task(Parts([piece.open(Log())], variables)(names))
