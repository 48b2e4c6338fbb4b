"""Files that programs wrote through paths of another machine, in this run or an earlier one."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from procreg.data.file_search import FileSearch, folder_entries
from procreg.data.files.atomic import locked
from procreg.data.output_folder import OutputFolder, OutputRecord, make_folder
from procreg.data.path_text import PathKey, folded, path_key, path_parts
from procreg.errors import Position, SasError
from procreg.log import Log
from procreg.record import record


@record
class RedirectedFile:
    key: PathKey
    path: Path
    script_dir: Path


class Redirections:
    def __init__(self, out: OutputFolder, script_dir: Path, search: FileSearch, log: Log) -> None:
        self._out = out
        self._script_dir = script_dir  # resolved
        self._search = search
        self._log = log
        self._of_this_run: dict[PathKey, Path] = {}
        self._times: dict[Path, int | None] = {}  # of each of those, before this run wrote it
        self._announced: set[Path] = set()

    def place_for(self, text: str, position: Position | None) -> Path:
        """Where `text` is written: under the output folder, by a name that no other file has."""
        key = path_key(text)
        if key not in self._of_this_run:
            with self._out.editing() as records:
                name = self._name_for(text, records)
                records[name] = OutputRecord(text.strip(), str(self._script_dir))
            path = self._of_this_run[key] = self._out.path / name
            self._times[path] = _time(path)
            self._log.note(
                f"The folder of {text} is not on this machine; writing {path}.", position
            )
        make_folder(self._of_this_run[key].parent)
        return self._of_this_run[key]

    def latest(self, text: str, position: Position | None = None) -> Path | None:
        """What this run wrote through the path, or else what was last written through it."""
        path = self._of_this_run.get(path_key(text))
        if path and _time(path) not in (None, self._times[path]):
            return path
        if not (files := self._earlier(path_key(text))):
            return None
        file = max(files, key=lambda file: _time(file.path) or 0)
        if file.path not in self._announced:
            self._weigh_against_guess(text, file, position)
            self._announced.add(file.path)
            self._log.note(f"Reading {file.path}, which an earlier run wrote for {text}.")
        return file.path

    @contextmanager
    def taking_turns(self, text: str) -> Iterator[None]:
        """Make runs whose output folders lie side by side wait, and see what they have written."""
        key = path_key(text)
        place = repr((self._out.path.resolve().parent, key))
        name = f"procreg-{hashlib.sha256(place.encode()).hexdigest()[:16]}"
        with locked(Path(tempfile.gettempdir(), name)):
            vars(self).pop("_other_folders", None)
            if path := self._of_this_run.get(key):
                if _time(path) != self._times[path]:
                    self._announced.add(path)
                self._times[path] = _time(path)  # so that a later file of another run wins
            yield

    def versions(self, text: str) -> set[Path]:
        """Every file that was written through the path."""
        paths = {file.path for file in self._earlier(path_key(text))}
        return {path for path in paths if path.exists()}

    def names_in(self, folder: str) -> set[str]:
        """The names of the files that were written into a folder of another machine."""
        written = [
            *self._of_this_run.items(),
            *((file.key, file.path) for file in self._recorded()),
        ]
        return {key[-1] for key, path in written if key[:-1] == path_key(folder) and path.exists()}

    def refresh(self) -> None:
        """Between the programs of a session, their user may delete or add output folders."""
        self._of_this_run.clear()
        vars(self).pop("_other_folders", None)

    def _earlier(self, key: PathKey) -> list[RedirectedFile]:
        return [file for file in self._recorded() if file.key == key and file.path.exists()]

    def _recorded(self) -> list[RedirectedFile]:
        return [
            RedirectedFile(path_key(record.stands_for), folder.path / name, Path(record.script_dir))
            for folder in (self._out, *self._other_folders)
            for name, record in folder.records().items()
            if record.stands_for
        ]

    @cached_property
    def _other_folders(self) -> list[OutputFolder]:
        """Other scripts' output folders: in the working directory, or under this script's."""
        nearby = [Path(entry.path) for entry in folder_entries(Path.cwd()) if entry.is_dir()]
        paths = {Path.cwd(), *nearby, *self._search.folders()}
        for entry in folder_entries(self._out.path.absolute().parent):
            records = OutputFolder(Path(entry.path)).records().values() if entry.is_dir() else ()
            if any(record.script_dir == str(self._script_dir) for record in records):
                paths.add(Path(entry.path))  # beside this run's, and of the same project
        folders = map(OutputFolder, sorted(paths - {self._out.path.resolve()}))
        return [folder for folder in folders if folder.records()]

    def _weigh_against_guess(self, text: str, file: RedirectedFile, at: Position | None) -> None:
        if not (guess := self._search.file([text], at)):
            return
        here, there = self._script_dir, file.script_dir
        if not (here.is_relative_to(there) or there.is_relative_to(here)):
            raise SasError(
                f"{text} could be {guess.path}, or {file.path}, which a script in {there} wrote. "
                "Choose with --map.",
                at,
            )
        if (_time(guess.path) or 0) > (_time(file.path) or 0):
            self._log.warning(
                f"{guess.path} is newer than {file.path}, which is read for {text} because an "
                "earlier run wrote it. Delete that file to read the other.",
                at,
            )

    def _name_for(self, text: str, records: dict[str, OutputRecord]) -> str:
        for name, entry in records.items():
            if path_key(entry.stands_for) == path_key(text):
                return name
        *folders, name = (re.sub(r'[<>:"|?*]|^\.\.$', "_", part) for part in path_parts(text))
        taken = set(map(folded, records))
        while folded(name) in taken or os.path.lexists(self._out.path / name):
            name = f"{folders.pop() if folders else '_'}/{name}"
        return name


def _time(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None
