"""SASHELP, SAS's library of sample tables. procreg ships none, and can fetch the open ones."""

import hashlib
import os
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from procreg.data.dataset import Dataset
from procreg.data.files.atomic import replacing
from procreg.data.files.options import Reading
from procreg.data.folder_library import Folder
from procreg.data.paths import Paths
from procreg.errors import SasError
from procreg.record import record

BASE_URL = "https://raw.githubusercontent.com"


@record(slots=True)
class SampleDownload:
    address: str  # repository, commit and path
    sha256: str


# Published by SAS Institute under the Apache License 2.0.
SOURCES = {
    "cars.sas7bdat": SampleDownload(
        "sassoftware/python-swat/cb91dcf1c5b868c794f3cb522ada28ad4e5bcd77"
        "/swat/tests/datasources/cars.sas7bdat",
        "f60183f3b867a784d947a9afd5b9d3f2aaead3077177493fd44a0e5f31b16344",
    ),
    "class.csv": SampleDownload(
        "sassoftware/sas-viya-programming/38c06ab2051d0fed02cfa8099b10fbacd874ae47/data/class.csv",
        "349d72c21eef938d9bb7869bc600add67c051e22308344f412dee739f0c28adb",
    ),
}


def default_folder() -> Path:
    if folder := os.environ.get("PROCREG_SASHELP"):
        return Path(folder).expanduser()
    import platformdirs

    return platformdirs.user_data_path("procreg", appauthor=False) / "sashelp"


def install(folder: Path, base_url: str = BASE_URL) -> list[Path]:
    """Download each table that `folder` lacks, and return the paths of all."""
    from procreg.data.files.download import download

    folder.mkdir(parents=True, exist_ok=True)
    for name, source in SOURCES.items():
        if (folder / name).exists():  # perhaps the user's own copy from SAS
            continue
        url = f"{base_url}/{source.address}"
        with replacing(folder / name) as partial:
            download(url, partial)
            if hashlib.sha256(partial.read_bytes()).hexdigest() != source.sha256:
                raise SasError(f"{url} is not the file that was expected, so it is not installed.")
    return [folder / name for name in SOURCES]


class Sashelp(Folder):
    def __init__(self, paths: Paths) -> None:
        self._folder = default_folder().absolute()
        super().__init__(str(self._folder), paths, {})

    def open(self, member: str, reading: Reading) -> Dataset | None:
        dataset = super().open(member, reading)
        if dataset and member == "CLASS" and not dataset.label:  # what the CSV file cannot say
            variables = (replace(v, length=8) if v.name == "Name" else v for v in dataset.variables)
            return replace(dataset.with_variables(variables), label="Student Data")
        return dataset

    def store(self, member: str, reading: Reading, dataset: Dataset) -> Dataset:
        raise SasError(f"Write access to member SASHELP.{member}.DATA is denied.")

    def advice(self, member: str) -> str:
        if any(Path(name).stem.upper() == member for name in SOURCES):
            return " Get it with `procreg sashelp install`."
        return (
            " SAS publishes only CARS and CLASS openly (`procreg sashelp install`). For another "
            f"table, copy {member.lower()}.sas7bdat from your SAS into {self._folder}, or name a "
            "folder that has it in PROCREG_SASHELP."
        )

    def _needs_stand_in(self) -> bool:
        return True

    @cached_property
    def _likeliest_stand_in(self) -> Path | None:
        """A course's own class.csv is not SAS's table, so only a folder named sashelp will do."""
        folders = self._paths.search.namesakes("sashelp")
        return folders[0] if len(folders) == 1 else None

    def _search(self, member: str) -> None:
        return None
