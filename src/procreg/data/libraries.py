"""Librefs, and the data sets that they lead to."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from procreg.data.dataset import Dataset
from procreg.data.dictionary import (
    DICTIONARY_TABLES,
    LACKING_SASHELP_VIEWS,
    SASHELP_VIEWS,
    LibraryMember,
)
from procreg.data.files.options import Reading
from procreg.data.files.spool import DatasetWriter
from procreg.data.folder_library import Folder, OpenedVersions, Sasuser
from procreg.data.json_members import JsonMembers
from procreg.data.path_text import is_url
from procreg.data.paths import Paths
from procreg.data.stores import Concatenation, Library, Memory, Transport, Workbook
from procreg.errors import MissingInputError, Position, Resource, SasError, unsupported
from procreg.log import Log
from procreg.spelling import suggestion

__all__ = ["DatasetWriter", "Libraries"]

_FOLDER_ENGINES = {"", "BASE", "V7", "V8", "V9", "PARQUET"}
_EXCEL_ENGINES = {"XLSX", "XLS", "EXCEL", "PCFILES"}


class StoredQuery(NamedTuple):
    """A view. It lasts for the run, in whichever library it is."""

    text: str
    open: Callable[[], Dataset]


class Libraries:
    """A library of "" or None is WORK. Set `reading` to follow VALIDVARNAME= and show progress."""

    def __init__(self, paths: Paths, log: Log) -> None:
        self.reading = Reading(log)
        self.views: dict[str, StoredQuery] = {}  # by full name
        self._paths = paths
        self._log = log
        self._libraries: dict[str, Library] = {"WORK": Memory()}
        self._opened: OpenedVersions = {}
        self.json_members = JsonMembers(self._library, paths)

    def assign(
        self,
        name: str,
        locations: Sequence[str],
        engine: str = "",
        librefs: Sequence[str] = (),
        position: Position | None = None,
        read_only: bool = False,
        encoding: str | None = None,
    ) -> None:
        if name.upper() == "WORK":
            raise SasError("The WORK library cannot be reassigned.", position)
        parts = [self._at(location, engine.upper(), position) for location in locations]
        parts += [self._library(libref, position) for libref in librefs]
        if not parts:
            raise SasError(f"Libref {name.upper()} needs a folder or a file.", position)
        self._libraries[name.upper()] = Concatenation(parts, read_only, encoding)

    def clear(self, name: str) -> None:
        names = list(self._libraries) if name.upper() == "_ALL_" else [name.upper()]
        for libref in set(names) - {"WORK"}:
            self._libraries.pop(libref, None)

    def is_assigned(self, name: str) -> bool:
        return name.upper() in (*self._libraries, "SASHELP", "SASUSER")

    def open(
        self,
        library: str | None,
        member: str,
        position: Position | None = None,
        encoding: str | None = None,
    ) -> Dataset:
        name = _full_name(library, member)
        libref, _, table = name.partition(".")
        if name in self.views:
            return replace(self.views[name].open(), name=name)
        if libref == "SASHELP" and table in LACKING_SASHELP_VIEWS:
            raise unsupported(name, position)
        if libref == "DICTIONARY" or (libref == "SASHELP" and table in SASHELP_VIEWS):
            return replace(self._dictionary(SASHELP_VIEWS.get(table, table), position), name=name)
        holder = self._library(library, position)
        dataset = holder.open(member.upper(), self.reading.in_encoding(encoding))
        if dataset is None:
            hint = suggestion(member, holder.members()) + holder.advice(member.upper())
            message = f"File {name}.DATA does not exist.{hint}"
            raise MissingInputError(message, position, absent=Resource("data set", name))
        return dataset if dataset.name == name else replace(dataset, name=name)

    def open_path(
        self, text: str, position: Position | None = None, encoding: str | None = None
    ) -> Dataset:
        """A data set named by a quoted path, with or without its extension."""
        from procreg.data.files.readers import EXTENSIONS, read_file

        folder, member, suffix = _split(text)
        reading = self.reading.in_encoding(encoding)
        if is_url(text) or (suffix in EXTENSIONS and suffix != ".sas7bdat"):
            dataset = read_file(self._paths.to_read(text, position), self._log, reading)
        elif member_set := self._folder(folder).open(member.upper(), reading):
            dataset = member_set
        else:
            advice = self._paths.search.advice(text)
            raise MissingInputError(f"File {text} does not exist.{advice}", position)
        return replace(dataset, name=text)

    def exists(self, library: str | None, member: str) -> bool:
        if _full_name(library, member) in self.views:
            return True
        assigned = self.is_assigned(library or "WORK")
        return assigned and self._library(library).has(member.upper(), self.reading)

    def members(self, library: str | None, position: Position | None = None) -> list[str]:
        """Their names in upper case, sorted."""
        return sorted(self._library(library, position).members())

    def delete(self, library: str | None, member: str) -> None:
        if self.views.pop(_full_name(library, member), None):
            return
        self._require(library, member)
        self._library(library).delete(member.upper())
        self._warn_if_uncovered(library, member)

    def rename(self, library: str | None, old: str, new: str) -> None:
        self._require(library, old)
        if new.upper() in self.members(library):
            raise SasError(f"File {_full_name(library, new)}.DATA already exists.")
        self._library(library).rename(old.upper(), new.upper())
        self._warn_if_uncovered(library, old)

    def create(
        self, library: str | None, member: str, position: Position | None = None
    ) -> DatasetWriter:
        if (name := _full_name(library, member)) in self.views:
            text = f"Unable to create {name}.DATA because {name}.VIEW already exists."
            raise SasError(text, position)
        store = partial(self._library(library, position).store, member.upper(), self.reading)
        return DatasetWriter(_full_name(library, member), store)

    def keep(self, member: str, dataset: Dataset) -> None:
        """Put a data set in WORK where it lies, without reading it."""
        self._library("WORK").store(member.upper(), self.reading, dataset)

    def create_path(self, text: str, position: Position | None = None) -> DatasetWriter:
        folder, member, suffix = _split(text)
        if suffix not in ("", ".sas7bdat", ".parquet"):
            raise SasError(f"A data set cannot be stored as {text}. Use PROC EXPORT.", position)
        store = partial(self._folder(folder).store, member, self.reading)
        return DatasetWriter(text, store)

    def lock(self, library: str | None, member: str) -> AbstractContextManager[None]:
        """Make other runs wait, while a step reads a member and replaces it."""
        return self._library(library).lock(member.upper())

    def lock_path(self, text: str) -> AbstractContextManager[None]:
        folder, member, _ = _split(text)
        return self._folder(folder).lock(member)

    def location(self, library: str) -> str:
        """The library's path, as PATHNAME gives it."""
        if library.upper() == "WORK":
            return str(self._paths.temp_folder())
        return self._library(library).location()

    def files(self, library: str, suffix: str) -> dict[str, Path]:
        """The library's files of one kind, by the name of the member that each holds."""
        return self._library(library).files(suffix)

    def aliases(self, library: str) -> list[str]:
        """The other librefs that lead to the same place."""
        if not (holder := self._libraries.get(library)):
            return []
        return [
            libref
            for libref, other in self._libraries.items()
            if other is not holder
            and (other.leaves() == holder.leaves() or other.location() == holder.location() != "")
        ]

    def overlap(self, first: str, second: str) -> bool:
        """Whether one library is made from the other, or both from a third."""
        return bool(self._library(first).leaves() & self._library(second).leaves())

    def end_step(self) -> None:
        self._opened.clear()

    def close(self) -> None:
        """Let go of WORK. Data sets that are already open can still be read."""
        self._libraries = {"WORK": Memory()}
        self._paths.close()

    def _warn_if_uncovered(self, library: str | None, member: str) -> None:
        if self.exists(library, member):
            self._log.warning(
                f"{_full_name(library, member)} now names an older file, which the stored data "
                "set had hidden."
            )

    def _dictionary(self, table: str, position: Position | None) -> Dataset:
        if table not in DICTIONARY_TABLES:
            raise unsupported(f"DICTIONARY.{table}", position)
        return DICTIONARY_TABLES[table].dataset(self.every_member)

    def every_member(self) -> Iterator[LibraryMember]:
        """The data sets and views of all libraries, none of which is opened yet."""
        for libref in dict.fromkeys(["WORK", *self._libraries, "SASHELP"]):
            kinds = dict.fromkeys(self.members(libref), "DATA")
            views = (name.partition(".") for name in self.views)
            kinds |= {member: "VIEW" for library, _, member in views if library == libref}
            for member in sorted(kinds):
                opening = partial(self._open_if_readable, libref, member)
                yield LibraryMember(libref, member, kinds[member], opening)

    def _open_if_readable(self, library: str, member: str) -> Dataset | None:
        try:
            return self.open(library, member)
        except SasError as error:
            self._log.warning(f"{library}.{member} is left out of the dictionary: {error}")
            return None

    def _require(self, library: str | None, member: str) -> None:
        if not self._library(library).has(member.upper(), self.reading):
            absent = Resource("data set", _full_name(library, member))
            raise MissingInputError(f"File {absent.name}.DATA does not exist.", absent=absent)

    def _library(self, name: str | None, position: Position | None = None) -> Library:
        libref = (name or "WORK").upper()
        if libref in self._libraries:
            return self._libraries[libref]
        if libref == "SASHELP":
            from procreg.data.sashelp import Sashelp

            return self._libraries.setdefault(libref, Sashelp(self._paths))
        if libref == "SASUSER":
            return self._libraries.setdefault(libref, Sasuser(self._paths, self._opened))
        raise MissingInputError(
            f"Libref {libref} is not assigned.{suggestion(libref, self._libraries)} "
            f"Add a LIBNAME statement, or run with --lib {libref}=FOLDER.",
            position,
            absent=Resource("libref", libref),
        )

    def _at(self, location: str, engine: str, position: Position | None) -> Library:
        suffix = _split(location)[2]
        if self._paths.is_temp_folder(location):
            return self._library("WORK")
        if engine in ("XPORT", "SASV5XPT") or (not engine and suffix == ".xpt"):
            return Transport(location, self._paths)
        if engine in _EXCEL_ENGINES or (not engine and suffix in (".xlsx", ".xls")):
            return Workbook(location, self._paths)
        if engine not in _FOLDER_ENGINES:
            raise unsupported(f"The {engine} engine of LIBNAME", position)
        return self._folder(_split(location)[0] if suffix == ".sas7bdat" else location)

    def _folder(self, location: str) -> Folder:
        return Folder(location, self._paths, self._opened)


def _full_name(library: str | None, member: str) -> str:
    return f"{library or 'WORK'}.{member}".upper()


def _split(text: str) -> tuple[str, str, str]:
    """A path's folder, its stem, and its extension in lower case."""
    text = text.strip()
    cut = max(text.rfind("/"), text.rfind("\\")) + 1
    stem, dot, suffix = text[cut:].rpartition(".")
    return (text[:cut] or ".", *((stem, dot + suffix.lower()) if stem else (text[cut:], "")))
