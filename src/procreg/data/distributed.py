"""Data sets whose rows lie with a cluster's workers, so that the work goes to the rows.

A `DistributedReader` is a data set's `read`. Code that wraps `read` and knows nothing of clusters
gets an ordinary reader, which brings the rows here: slower, but never wrong.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import pandas as pd

from procreg.record import record

if TYPE_CHECKING:
    from concurrent.futures import Executor

T = TypeVar("T")
Chunks = Iterable[pd.DataFrame]


class Partitions(Protocol):
    in_order: bool  # whether BY must find the rows sorted, or may gather each group's

    @property
    def executor(self) -> "Executor | None": ...

    def map(self, task: Callable[[Chunks], T], names: Sequence[str]) -> Iterable[T]:
        """The task's result for the chunks of each partition, in order, computed where they lie."""

    def fetch(self, names: Sequence[str]) -> Chunks:
        """The chunks, brought to this process one at a time. The user is told."""

    def allow_holding(self, what: str) -> None:
        """Raise an error if all the rows may not be held in this process."""


@record
class Stage:
    """Work on each chunk alone. `apply(chunk, names)` is given `needs(names)`, and must pickle."""

    needs: Callable[[Sequence[str]], Iterable[str]]
    apply: Callable[[pd.DataFrame, Sequence[str]], pd.DataFrame]

    def inputs(self, names: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(self.needs(names)))


@record
class DistributedReader:
    partitions: Partitions
    stages: tuple[Stage, ...] = ()

    def __call__(self, names: Sequence[str]) -> Chunks:
        stored, steps = self._plan(names)
        return _through(steps, iter, self.partitions.fetch(stored))

    def map(self, task: Callable[[Chunks], T], names: Sequence[str]) -> Iterable[T]:
        stored, steps = self._plan(names)
        return self.partitions.map(partial(_through, steps, task), stored)

    def then(self, stage: Stage) -> "DistributedReader":
        return DistributedReader(self.partitions, (*self.stages, stage))

    def filtered(
        self, tested: Sequence[str], passes: Callable[[pd.DataFrame], Any]
    ) -> "DistributedReader":
        return self.then(Stage(lambda names: [*names, *tested], partial(_filter, passes)))

    def renamed(self, old_names: Mapping[str, str]) -> "DistributedReader":
        return self.then(Stage(lambda names: (old_names[name] for name in names), _rename))

    def _plan(self, names: Sequence[str]) -> tuple[list[str], list[tuple[Callable, list[str]]]]:
        """The columns to read, and each stage's function with the columns that it is to give."""
        wanted, steps = list(names), []
        for stage in reversed(self.stages):
            steps.append((stage.apply, wanted))
            wanted = stage.inputs(wanted)
        return wanted, steps[::-1]


def staged(read: Callable[[Sequence[str]], Chunks], stage: Stage) -> Callable[..., Chunks]:
    """A reader with one more stage, which is distributed if `read` is."""
    if isinstance(read, DistributedReader):
        return read.then(stage)
    return lambda names: (stage.apply(chunk, names) for chunk in read(stage.inputs(names)))


def each_chunk(
    read: Callable[[Sequence[str]], Chunks], function: Callable[[pd.DataFrame], T], names: list[str]
) -> Iterator[T]:
    """One pass: a picklable function's result for each chunk, wherever that lies."""
    if not isinstance(read, DistributedReader):
        return map(function, read(names))
    return (result for part in read.map(partial(_each, function), names) for result in part)


def _each(function: Callable[[pd.DataFrame], T], chunks: Chunks) -> list[T]:
    return list(map(function, chunks))


def _through(
    steps: Sequence[tuple[Callable, list[str]]], task: Callable[[Chunks], T], chunks: Chunks
) -> T:
    def passed(chunk: pd.DataFrame) -> pd.DataFrame:
        for apply, names in steps:
            chunk = apply(chunk, names)
        return chunk

    return task(map(passed, chunks))


def _filter(
    passes: Callable[[pd.DataFrame], Any], chunk: pd.DataFrame, names: Sequence[str]
) -> pd.DataFrame:
    return chunk[list(names)][passes(chunk)]


def _rename(chunk: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    return chunk.set_axis(list(names), axis=1)
