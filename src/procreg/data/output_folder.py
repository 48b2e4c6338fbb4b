"""The folder of --out, and its record of the files that procreg put there unasked.

The record lets a later run replace those files and no others, and find what a script wrote
through a path of another machine.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from procreg.data.files.atomic import locked, reason, replacing
from procreg.errors import SasError
from procreg.record import record

RECORD_NAME = ".procreg-files.json"
_VERSION = 1


@record
class OutputRecord:
    """A plot or a report has none of these fields."""

    stands_for: str = ""  # a path of another machine
    script_dir: str = ""  # of the program that wrote through that path
    command: str = ""  # what saved a WORK data set
    sha256: str = ""  # of that data set's file, which an edit makes the user's


class OutputFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def records(self) -> dict[str, OutputRecord]:
        """By each file's path within the folder."""
        file = self.path / RECORD_NAME
        try:
            stored = json.loads(file.read_bytes())
            if stored["version"] > _VERSION:
                raise SasError(f"{file} is from a later procreg. Upgrade, or name another --out.")
            return {
                name: OutputRecord(**fields)
                for name, fields in stored["files"].items()
                if not (Path(name).anchor or ".." in Path(name).parts)
            }
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return {}  # with no record, every file counts as the user's

    @contextmanager
    def editing(self) -> Iterator[dict[str, OutputRecord]]:
        """The records, to be changed in place while other runs wait."""
        make_folder(self.path)
        with locked(self.path / RECORD_NAME):
            before = self.records()
            records = dict(before)
            yield records
            if records != before:
                files = {name: asdict(record) for name, record in records.items()}
                with replacing(self.path / RECORD_NAME) as partial:
                    partial.write_text(json.dumps({"version": _VERSION, "files": files}, indent=1))


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SasError(f"Cannot make the folder {path}: {reason(error)}.") from error


def recorded_files(folder: Path) -> set[Path]:
    """What procreg put in the folder, if that is an output folder or lies in one."""
    return {
        place / name
        for place in (folder, *folder.parents)
        for name in OutputFolder(place).records()
    }


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
