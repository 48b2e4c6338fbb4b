"""What a reader of tables can be told."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from procreg.data.dataset import Dataset
from procreg.log import Log
from procreg.record import record

Progress = Callable[[str, float | None], AbstractContextManager[Callable[[float], None]]]


@dataclass
class Reading:
    """How this run reads any file. `any_name` is VALIDVARNAME=ANY."""

    log: Log
    any_name: bool = False
    threads: int | None = None
    encoding: str | None = None  # in place of what the file says or suggests
    progress: Progress = lambda label, total: nullcontext(lambda done: None)
    # With a cluster: opens a file or folder for the workers to read, or declines with None.
    spread: Callable[[Path, "Reading"], Dataset | None] | None = None

    def in_encoding(self, name: str | None) -> "Reading":
        """Under ENCODING=. ANY and ASCIIANY keep SAS from converting, so the file's own holds."""
        if not name or self.encoding or name.lower() in ("any", "asciiany"):
            return self
        return replace(self, encoding=name, spread=None)


@record(slots=True)
class TableOptions:
    """PROC IMPORT's statements. Rows count from 1; None leaves the choice to the reader.

    `guessing_rows` decides one thing: a word such as NA within that many rows makes a column of
    numbers text, as it does in SAS. Further down it is a missing value.
    """

    get_names: bool = True
    name_row: int | None = None
    data_row: int | None = None
    end_row: int | None = None
    start_column: str | None = None
    end_column: str | None = None
    delimiter: str | None = None
    usual_delimiter: str = ","
    guessing_rows: int = 0
    encoding: str | None = None
    termstr: str | None = None
    sheet: str | None = None
    range: str | None = None
    engine: str = "xlsx"
    all_text: bool = False
