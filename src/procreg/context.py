"""What the session hands to DATA steps and procedures: their only way to files, output and log."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypedDict, TypeVar, Unpack, cast

import pandas as pd

from procreg.data.dataset import Dataset, Variable
from procreg.data.formats.epoch import DEFAULT_YEAR_CUTOFF
from procreg.errors import Position
from procreg.log import Log
from procreg.syntax.datasets import DatasetRef, FileRef

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from procreg.data.formats.catalog import FormatCatalog
    from procreg.data.libraries import Libraries
    from procreg.data.paths import Paths
    from procreg.output.delivery import Delivery
    from procreg.syntax.macros.host import MacroHost
    from procreg.syntax.macros.symbols import MacroSymbols

T = TypeVar("T")


@dataclass
class Settings:
    """The system options that steps read. Those of the page are the output's own."""

    labels: bool = True  # NOLABEL: `open` then hands out variables without labels
    validvarname: str = "v7"
    missing: str = "."
    obs: int | None = None
    firstobs: int = 1
    format_errors: bool = True
    threads: int | None = None  # None: all cores
    replace: bool = True  # NOREPLACE: a data set outside WORK is then never replaced
    year_cutoff: int = DEFAULT_YEAR_CUTOFF
    data_statement_check: str = "corekeywords"
    merge_without_by: str = "nowarn"

    @contextmanager
    def keeping_labels(self) -> Iterator[None]:
        """NOLABEL only hides labels: a step that writes its input again must lose none."""
        labels, self.labels = self.labels, True
        try:
            yield
        finally:
            self.labels = labels


class StepMemory:
    """What outlives a step and is no data set, such as SYMBOL settings."""

    def __init__(self) -> None:
        self.submission = object()  # a new one for each program that the session is given
        self._objects: dict[type, object] = {}

    def of(self, kind: type[T]) -> T:
        """The run's one object of this class. It is made on first use."""
        if kind not in self._objects:
            self._objects[kind] = kind()
        return cast(T, self._objects[kind])


class DatasetAttributes(TypedDict, total=False):
    label: str
    type: str
    sorted_by: tuple[str, ...]


class DatasetSink(Protocol):
    """A data set being written. Nothing replaces the old one until `commit`."""

    def append(self, chunk: pd.DataFrame) -> None:
        """Add rows, with the columns of the variables that `create` was given."""

    def commit(self) -> Dataset:
        """Store the data set, make it the latest, and note its size in the log."""


class Context(Protocol):
    log: Log
    settings: Settings
    output: "Delivery"
    formats: "FormatCatalog"
    macros: "MacroSymbols"
    paths: "Paths"
    libraries: "Libraries"
    executor: "Executor | None"  # a cluster's workers, if the run has any
    memory: StepMemory
    keeps_results: bool  # whether the Python API is there to pick up fitted models

    @property
    def macro_host(self) -> "MacroHost": ...

    def open(self, ref: DatasetRef | None) -> Dataset:
        """The data set with its options applied; the latest one if `ref` is None."""

    def open_stored(self, ref: DatasetRef | None) -> Dataset:
        """The same, with no option applied."""

    def exists(self, ref: DatasetRef) -> bool:
        """Whether there is such a data set. If a refused step would have made it, it raises."""

    def create(
        self,
        ref: DatasetRef | None,
        variables: Sequence[Variable],
        updates: bool = False,
        **attributes: Unpack[DatasetAttributes],
    ) -> DatasetSink:
        """Start a data set; DATAn if `ref` is None. The ref's options apply to what is appended.

        A sink that is not committed by the end of the step is discarded. One that `updates` a
        data set, as by adding rows, is not held back by NOREPLACE.
        """

    def save(self, ref: DatasetRef | None, dataset: Dataset, updates: bool = False) -> Dataset:
        """Read `dataset` once, chunk by chunk, into a new data set."""

    def require_current(self, ref: DatasetRef) -> None:
        """Refuse an item store, or a member to rename, that a refused step would have replaced."""

    def mark_current(self, ref: DatasetRef) -> None:
        """An item store has been written, or a member given this name."""

    def temporary(self, ref: DatasetRef, dataset: Dataset) -> AbstractContextManager[None]:
        """Lets steps read `dataset` under this name for a while, without storing it."""

    def file_to_read(self, ref: FileRef) -> Path: ...

    def file_to_write(self, ref: FileRef) -> Path: ...

    def progress(
        self, label: str, total: float | None = None
    ) -> AbstractContextManager[Callable[[float], None]]:
        """Yields a function to call with the amount done so far. Long work shows on a terminal."""

    def execute_later(self, code: str) -> None:
        """Queue program text to run after this step, as CALL EXECUTE does."""

    def execute_now(self, code: str, position: Position) -> bool:
        """Run program text that starts at `position`, and say whether it ran without an error."""
