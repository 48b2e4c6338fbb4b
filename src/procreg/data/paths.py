"""Where the paths in a program lead on this machine, and the filerefs that name them."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import count
from pathlib import Path

from procreg.data.file_search import FileSearch, PathGuess, in_any_case
from procreg.data.files.atomic import replacing
from procreg.data.output_folder import OutputFolder, OutputRecord, make_folder
from procreg.data.path_text import (
    PathKey,
    folder_text,
    is_url,
    names_no_folder,
    passes,
    path_key,
    path_parts,
    same_file,
    shared_ending,
)
from procreg.data.redirections import Redirections
from procreg.errors import MissingInputError, Position, Resource, SasError, unsupported
from procreg.log import Log
from procreg.spelling import suggestion


class Paths:
    def __init__(
        self,
        script_dir: Path,
        out_dir: Path,
        maps: Sequence[tuple[str, str]],
        allow_url: bool,
        log: Log,
    ) -> None:
        self.script_dir = script_dir
        self.out = OutputFolder(out_dir)
        self.allow_url = allow_url
        self.confined = False
        self.latest_input: Path | None = None
        self._diverted: dict[Path, Path] = {}  # what a confined run wrote in place of each file
        self._start = script_dir.absolute()
        self._folder: Path | None = None  # where relative paths start, if the program has said
        self._maps = sorted(((path_key(old), new) for old, new in maps), key=lambda m: -len(m[0]))
        self._log = log
        self._protected: list[Path] = []
        self._inputs: dict[Path, str] = {}  # with the path by which each was first read
        self._guessed: set[Path] = set()
        self._outputs: set[Path] = set()
        self._stand_ins: dict[PathKey, Path] = {}
        self._filerefs: dict[str, str] = {}
        self._encodings: dict[str, str | None] = {}
        self._line_ends: dict[str, str | None] = {}
        self._downloads: dict[str, Path] = {}
        self._temp: tempfile.TemporaryDirectory[str] | None = None

    @cached_property
    def search(self) -> FileSearch:
        return FileSearch(self._start.resolve())

    @cached_property
    def redirections(self) -> Redirections:
        return Redirections(self.out, self._start.resolve(), self.search, self._log)

    def start_run(self) -> None:
        """Forget the guesses of the last program, whose paths its user may since have mended."""
        self._inputs.clear()
        self._guessed.clear()
        self.redirections.refresh()

    def to_read(self, text: str, position: Position | None = None) -> Path:
        if is_url(text):
            return self._download(text.strip(), position)
        if path := self._current(text, position):
            return path
        raise MissingInputError(
            f"Physical file does not exist, {text}.{self.search.advice(text)}", position
        )

    def to_write(self, text: str, position: Position | None = None) -> Path:
        parts = path_parts(text)
        if is_url(text):
            raise unsupported("Writing to a URL", position)
        if not parts or parts[-1] == ".." or "\0" in text:
            raise SasError(f"'{text}' is not the name of a file.", position)
        places = [place for place in self._places(text) if passes(Path.is_dir, place.parent)]
        if not places:
            path = self.redirections.place_for(text, position)
        elif self.may_change(places[0]):
            path = places[0]
        else:
            meant = places[0].resolve()
            path = self._diverted[meant] = self.redirections.place_for(str(meant), position)
        self._stand_ins.pop(path_key(text), None)
        return self.claim(path, position)

    def may_change(self, path: Path) -> bool:
        """A confined run has only its output folder and its temporary one."""
        if not self.confined:
            return True
        folders = (self.out.path, self.temp_folder())
        return any(path.resolve().is_relative_to(folder.resolve()) for folder in folders)

    def diverted_from(self, folder: Path | None) -> list[Path]:
        """The files that a confined run wrote in place of those of a folder."""
        return [
            written
            for meant, written in self._diverted.items()
            if folder and meant.parent == folder.resolve() and written.exists()
        ]

    def carry_over(self, text: str, path: Path, guess: bool = True) -> Path:
        """Before `path` is added to, give it what reading `text` gives, if that lies elsewhere."""
        current = self._current(text, None) if guess else self.without_search(text)
        if current and current.is_file() and not same_file(current, path):
            with replacing(path) as partial:
                shutil.copyfile(current, partial)
        return path

    def output_file(self, name: str) -> Path:
        """A place for a plot or a report that the program gave no path, and no user's file has."""
        with self.out.editing() as records:
            for candidate in _numbered(name):
                path = self.out.path / candidate
                is_free = records.get(candidate) == OutputRecord() or not os.path.lexists(path)
                if is_free and not (self.has_read(path) or _is_among(path, self._protected)):
                    break
            records[candidate] = OutputRecord()
        make_folder(path.parent)
        return path

    def claim(self, path: Path, position: Position | None = None) -> Path:
        """Note that the program writes a file, if it may."""
        if _is_among(path, self._protected):
            raise SasError(f"Refusing to overwrite {path}, which this run uses.", position)
        self._outputs.add(path.resolve())
        return path

    def protect(self, path: Path) -> None:
        """Keep the program from writing a file."""
        self._protected.append(path)

    def stand_in(self, text: str, path: Path) -> None:
        """Have the rest of the run read `path` for `text`."""
        self._stand_ins[path_key(text)] = path

    def has_read(self, path: Path) -> bool:
        """Whether the file was an input, or is part of a folder that was."""
        return _is_among(path, self._inputs) or path.resolve().parent in self._inputs

    def has_written(self, path: Path) -> bool:
        return _is_among(path, self._outputs)

    def note_input(self, text: str, path: Path, position: Position | None = None) -> Path:
        """Record that the file is read for `text`. A guessed file never serves a second path."""
        self.latest_input = path
        first = self._inputs.setdefault(path.resolve(), text)
        may_be_one = shared_ending(first, text) == min(len(path_key(first)), len(path_key(text)))
        if path.resolve() in self._guessed and not may_be_one:
            raise SasError(
                f"{path} cannot be both {first} and {text}. Say where each is with --map.", position
            )
        return path

    def accept(self, guess: PathGuess, position: Position | None = None) -> Path:
        is_new = guess.path.resolve() not in self._guessed
        self._guessed.add(guess.path.resolve())
        self.note_input(guess.text, guess.path, position)
        if is_new:
            self._log.note(
                f"{guess.text} is not on this machine; reading {guess.path} in its place."
            )
        return guess.path

    def direct(self, text: str) -> Path | None:
        """The file or folder that `text` names, taken at its word."""
        return next((place for place in self._places(text) if passes(Path.exists, place)), None)

    def without_search(self, text: str, position: Position | None = None) -> Path | None:
        """The file that `text` names or that was written through it, which takes no guess."""
        path = self._stand_ins.get(path_key(text)) or self._diversion(text) or self.direct(text)
        if path or self.direct(folder_text(text)):
            return path
        return self.redirections.latest(text, position)

    def change_folder(self, text: str, position: Position | None = None) -> None:
        folder = self.direct(text)
        self._folder = folder if folder and passes(Path.is_dir, folder) else None
        if self._folder:
            self._log.note(f"Relative paths now start at {folder}. No command was run.", position)
        else:
            self._log.note(
                f"The folder {text} is not on this machine, so files are looked for beside the "
                "script. No command was run.",
                position,
            )

    def assign(
        self, name: str, path_text: str, encoding: str | None = None, termstr: str | None = None
    ) -> None:
        """FILENAME, for a path or a URL."""
        self._filerefs[name.upper()] = path_text
        self._encodings[name.upper()] = encoding
        self._line_ends[name.upper()] = termstr

    def encoding(self, fileref: str) -> str | None:
        """What the fileref's ENCODING= said."""
        return self._encodings.get(fileref.upper())

    def termstr(self, fileref: str) -> str | None:
        """What the fileref's TERMSTR= said."""
        return self._line_ends.get(fileref.upper())

    def assign_temp(self, name: str) -> None:
        """FILENAME TEMP."""
        self.assign(name, str(self._temp_file(f"{name.lower()}.dat")))

    def clear(self, name: str) -> None:
        if name.upper() == "_ALL_":
            self._filerefs.clear()
        self._filerefs.pop(name.upper(), None)

    def has_fileref(self, name: str) -> bool:
        return name.upper() in self._filerefs

    def fileref(self, name: str, position: Position | None = None) -> str:
        if not self.has_fileref(name):
            hint = suggestion(name, self._filerefs)
            if "." in name:
                hint = f' A file\'s name must be in quotes: "{name}".'
            raise MissingInputError(
                f"No logical assign for filename {name.upper()}.{hint}",
                position,
                absent=Resource("fileref", name.upper()),
            )
        return self._filerefs[name.upper()]

    def text_of(self, name: str, is_fileref: bool, position: Position | None = None) -> str:
        """The path that a quoted name or a fileref gives."""
        if not is_fileref:
            return name
        fileref, _, member = name.removesuffix(")").partition("(")  # a folder's, as in ref(a.txt)
        path = self.fileref(fileref, position)
        return f"{path}/{member}" if member else path

    def temp_folder(self) -> Path:
        """WORK's folder, for files that last until the run ends. Its data sets are not in it."""
        self._temp = self._temp or tempfile.TemporaryDirectory(
            prefix="procreg-", ignore_cleanup_errors=True
        )
        return Path(self._temp.name)

    def is_temp_folder(self, text: str) -> bool:
        return self._temp is not None and path_key(text) == path_key(self._temp.name)

    def close(self) -> None:
        if self._temp:
            self._temp.cleanup()
            self._temp = None

    def _diversion(self, text: str) -> Path | None:
        places = self._places(text) if self._diverted else []
        written = (self._diverted.get(place.resolve()) for place in places)
        return next((path for path in written if path and path.exists()), None)

    def _current(self, text: str, position: Position | None) -> Path | None:
        if path := self.without_search(text, position):
            return self.note_input(text, path, position)
        folder = self.direct(folder_text(text))
        if folder and not names_no_folder(folder_text(text)):  # it is not searched past
            path = in_any_case(folder, path_parts(text)[-1:])
            return self.note_input(text, path, position) if passes(Path.is_file, path) else None
        guess = self.search.file([text], position)
        return self.accept(guess, position) if guess else None

    def _places(self, text: str) -> list[Path]:
        """Where `text` could be if taken at its word, likeliest first."""
        text, key = text.strip(), path_key(text)
        for old, new in self._maps:
            if key[: len(old)] == old:
                return [in_any_case(Path(new).expanduser(), path_parts(text)[len(old) :])]
        if os.name != "nt" and re.match(r"[A-Za-z]:|\\", text):
            return []
        path = Path(os.path.expanduser(text.replace("\\", "/")))  # noqa: PTH111 (never raises)
        if path.is_absolute():
            return [path]
        return [self._folder / path] if self._folder else [path, self.script_dir / path]

    def _temp_file(self, name: str) -> Path:
        return Path(tempfile.mkdtemp(dir=self.temp_folder())) / name

    def _download(self, url: str, position: Position | None) -> Path:
        address = url.split("?")[0]
        if not self.allow_url:
            if copy := self.search.file([address], position):
                return self.accept(copy._replace(text=url), position)
            raise MissingInputError(
                f"The program reads {url}. Allow that with --allow-url, or put a copy of the file "
                "beside the script.",
                position,
            )
        if url not in self._downloads:
            from procreg.data.files.download import download

            name = re.sub(r"[^\w.]", "_", path_parts(address)[-1])[-100:].lstrip(".")
            path = self._temp_file(name)
            download(url, path)
            self._downloads[url] = path
        return self._downloads[url]


def _is_among(path: Path, others: Iterable[Path]) -> bool:
    return any(same_file(path, other) for other in others)


def _numbered(name: str) -> Iterator[str]:
    yield name
    for number in count(2):
        yield Path(name).with_stem(f"{Path(name).stem}-{number}").as_posix()
