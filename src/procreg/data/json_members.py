"""The members of a library that are no data sets: item stores and catalogs.

In a folder each is a JSON file. In WORK it is the object itself.
"""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, Generic, TypeVar

from procreg.data.files.atomic import locked, reason, replacing
from procreg.data.paths import Paths
from procreg.data.stores import Library
from procreg.errors import SasError
from procreg.record import record

T = TypeVar("T")
_MARK = re.compile(rb'"format"\s*:\s*"procreg ')


@record
class JsonMemberType(Generic[T]):
    name: str  # as MEMTYPE= has it
    suffix: str
    to_json: Callable[[T], str]
    from_json: Callable[[bytes, str], T]  # it is also told the file, for its errors

    def read(self, path: Path) -> T:
        return self.from_json(_contents(path), str(path))

    def write(self, value: T, path: Path) -> None:
        with replacing(path) as partial:
            partial.write_text(self.to_json(value), encoding="utf-8")


class JsonMembers:
    """Librefs and members are in upper case."""

    def __init__(self, library: Callable[[str], Library], paths: Paths) -> None:
        self._library = library
        self._paths = paths
        self._in_memory: dict[tuple[str, str], dict[str, Any]] = {}  # by libref and type

    def names(self, kind: JsonMemberType[Any], libref: str) -> list[str]:
        files = self._library(libref).files(kind.suffix)
        stored = [member for member, path in files.items() if _MARK.search(_contents(path))]
        return sorted({*stored, *self._held(kind, libref)})

    def load(self, kind: JsonMemberType[T], libref: str, member: str) -> T | None:
        library = self._library(libref)
        if path := library.files(kind.suffix).get(member):
            return kind.read(self._paths.note_input(str(path), path))
        return None if self.places(kind, libref, member) else self._held(kind, libref).get(member)

    def save(self, kind: JsonMemberType[T], libref: str, member: str, value: T) -> Path | None:
        """Returns the file, if it is written to one."""
        if not (path := self._target(kind, libref, member)):
            self._held(kind, libref)[member] = value
            return None
        if path.is_file() and not _MARK.search(_contents(path)):
            raise SasError(f"{path} is not replaced, because procreg did not store it.")
        kind.write(value, path)
        return path

    def delete(self, kind: JsonMemberType[Any], libref: str, member: str) -> None:
        if self._held(kind, libref).pop(member, None) is None:
            self._library(libref).delete_file(member, kind.suffix)

    def lock(
        self, kind: JsonMemberType[Any], libref: str, member: str
    ) -> AbstractContextManager[None]:
        """Make other runs wait, while a step reads a member and replaces it."""
        path = self._target(kind, libref, member)
        return locked(path) if path else nullcontext()

    def places(
        self, kind: JsonMemberType[Any], libref: str, member: str, writing: bool = False
    ) -> list[str]:
        """The paths that the member's file may have; none in WORK."""
        if not re.fullmatch(r"[^/\\]+", member):
            raise SasError(f"{member} is not a valid name for a member of a library.")
        return self._library(libref).places_for(member.lower() + kind.suffix, writing)

    def fit_in(self, libref: str) -> bool:
        return not self._library(libref).holds_only_data()

    def _held(self, kind: JsonMemberType[Any], libref: str) -> dict[str, Any]:
        return self._in_memory.setdefault((libref, kind.name), {})

    def _target(self, kind: JsonMemberType[Any], libref: str, member: str) -> Path | None:
        places = self.places(kind, libref, member, writing=True)
        return self._paths.to_write(places[0]) if places else None


def _contents(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise SasError(f"Cannot read {path}: {reason(error)}.") from error
