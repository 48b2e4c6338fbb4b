"""What lasts from step to step. Steps see it as their Context."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from procreg.context import DatasetAttributes, Settings, StepMemory
from procreg.data.dataset import Dataset, Variable
from procreg.data.formats.catalog import FormatCatalog
from procreg.data.libraries import Libraries
from procreg.data.paths import Paths
from procreg.datastep.dataset_options import apply_input_options
from procreg.errors import Position
from procreg.log import Log
from procreg.output.delivery import Delivery
from procreg.record import record
from procreg.rehearsal import current_rehearsal
from procreg.session.datasets import SessionDatasets
from procreg.session.formats import SessionFormats
from procreg.session.macro_host import SessionMacroHost
from procreg.session.progress import progress
from procreg.session.refusals import Refusals
from procreg.session.sink import Sink
from procreg.session.status import RunStatus
from procreg.session.withdrawal import Withdrawal
from procreg.syntax.datasets import DatasetRef, FileRef
from procreg.syntax.macros.symbols import MacroSymbols

if TYPE_CHECKING:
    from concurrent.futures import Executor


@record
class Places:
    """Where a run reads and writes."""

    script_dir: Path = field(default_factory=Path.cwd)
    out_dir: Path = Path("procreg-output")
    maps: Sequence[tuple[str, str]] = ()
    allow_url: bool = False
    searched: Sequence[Path] = ()  # besides the script's folder
    confined: bool = False  # if so, every file that the run writes goes under `out_dir`


class Workspace:
    run_nested: Callable[[str, Position], bool]  # the interpreter sets it

    def __init__(self, log: Log, places: Places) -> None:
        if rehearsal := current_rehearsal():
            places = replace(places, out_dir=rehearsal.folder, confined=True)
        self.log = log
        self.settings = Settings()
        self.output = Delivery(log)
        self.catalog = SessionFormats(log)
        self.formats: FormatCatalog = self.catalog  # as steps see it
        self.macros = MacroSymbols()
        self.paths = Paths(places.script_dir, places.out_dir, places.maps, places.allow_url, log)
        if places.searched:
            self.paths.search.also_searched = places.searched
        self.paths.confined = places.confined
        self.libraries = Libraries(self.paths, log)
        self.libraries.reading.progress = progress
        self.executor: Executor | None = None
        self.memory = StepMemory()
        self.keeps_results = False
        self.queued_code: list[str] = []
        self.refusals = Refusals()
        self.status = RunStatus(log, self.macros)
        self.datasets = SessionDatasets(self, self.refusals, self.status)
        self.withdrawal = Withdrawal(self, self.datasets, self.refusals, self.status)
        self.macro_host = SessionMacroHost(self, self.datasets, self.refusals, self.withdrawal)
        log.explain = self.refusals.traced

    def open(self, ref: DatasetRef | None) -> Dataset:
        return apply_input_options(self.open_stored(ref), ref, self)

    def open_stored(self, ref: DatasetRef | None) -> Dataset:
        return self.datasets.open(ref)

    def exists(self, ref: DatasetRef) -> bool:
        self.require_current(ref)
        return self.datasets.exists(ref)

    def create(
        self,
        ref: DatasetRef | None,
        variables: Sequence[Variable],
        updates: bool = False,
        **attributes: Unpack[DatasetAttributes],
    ) -> Sink:
        return self.datasets.create(ref, variables, updates, attributes)

    def save(self, ref: DatasetRef | None, dataset: Dataset, updates: bool = False) -> Dataset:
        attributes = DatasetAttributes(
            label=dataset.label, type=dataset.type, sorted_by=dataset.sorted_by
        )
        sink = self.datasets.create(ref, dataset.variables, updates, attributes)
        sink.fill(dataset)
        return sink.commit()

    @contextmanager
    def temporary(self, ref: DatasetRef, dataset: Dataset) -> Iterator[None]:
        self.datasets.unstored[str(ref)] = dataset
        try:
            yield
        finally:
            del self.datasets.unstored[str(ref)]

    def provide(self, ref: DatasetRef, dataset: Dataset) -> None:
        """Store a data set that comes from outside the program, without a note."""
        shown, self.log.show_notes = self.log.show_notes, False
        try:
            self.save(ref, dataset)
        finally:
            self.log.show_notes = shown
            self.datasets.settled.clear()

    def set_latest(self, ref: DatasetRef) -> None:
        self.datasets.set_latest(ref)

    def require_current(self, ref: DatasetRef) -> None:
        self.refusals.require("data set", str(ref), ref.position)

    def mark_current(self, ref: DatasetRef) -> None:
        self.datasets.mark_current(ref)

    def unmade_datasets(self) -> list[DatasetRef]:
        """Those that the latest step to name them as output did not write."""
        return [DatasetRef.named(name) for name in self.refusals.unmade("data set")]

    def set_threads(self, threads: int | None) -> None:
        self.settings.threads = self.libraries.reading.threads = threads

    def file_to_read(self, ref: FileRef) -> Path:
        text = self.paths.text_of(ref.text, ref.is_fileref, ref.position)
        self.refusals.require("file", text, ref.position)
        return self.paths.to_read(text, ref.position)

    def file_to_write(self, ref: FileRef) -> Path:
        text = self.paths.text_of(ref.text, ref.is_fileref, ref.position)
        self.refusals.record("file", [text], "made")
        return self.paths.to_write(text, ref.position)

    def progress(
        self, label: str, total: float | None = None
    ) -> AbstractContextManager[Callable[[float], None]]:
        return progress(label, total)

    def execute_later(self, code: str) -> None:
        self.queued_code.append(code)

    def execute_now(self, code: str, position: Position) -> bool:
        with self.datasets.setting_sinks_aside():
            return self.run_nested(code, position)

    def close(self) -> None:
        self.datasets.discard_unfinished()
        self.libraries.close()
