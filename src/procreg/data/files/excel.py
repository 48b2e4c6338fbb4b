"""Reading a sheet of a workbook."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice, zip_longest
from pathlib import Path
from typing import cast

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from procreg.data.dataset import Dataset, Variable
from procreg.data.files.cells import SAMPLE_ROWS, find_heading
from procreg.data.files.names import column_number, lettered
from procreg.data.files.options import Reading, TableOptions
from procreg.data.files.plans import Plan
from procreg.data.files.sheet_columns import Cell, SheetColumn, heading_text, is_blank
from procreg.data.files.sheet_xml import (
    CellPlace,
    defined_names,
    refuse_far_cell,
    sheet_xml,
    unsaved_formulas,
)
from procreg.data.files.spool import assemble
from procreg.data.files.tables import Converted, FileTable, text_lengths
from procreg.data.files.text import reading as reading_file
from procreg.errors import MissingInputError, SasError
from procreg.record import record
from procreg.spelling import suggestion

EVERY_ROW = sys.maxsize
_AREA = re.compile(r"\$?([A-Z]{1,3})\$?(\d*):\$?([A-Z]{0,3})\$?(\d*)", re.IGNORECASE)
# The formats that each of SAS's engines attaches, where they are not those of a text file.
_FORMATS = {
    "xlsx": {"BEST12.": "BEST.", "YYMMDD10.": "MMDDYY10.", "DATETIME.": "DATETIME16."},
    "xls": {"YYMMDD10.": "MMDDYY10.", "DATETIME.": "DATETIME16."},
    "excel": {"BEST12.": "", "YYMMDD10.": "DATE9.", "DATETIME.": "DATETIME19."},
}


@record(slots=True)
class _Area:
    """Counted from 0, with open ends."""

    sheet: str | None
    top: int = 0
    bottom: int | None = None
    left: int = 0
    right: int | None = None

    def holds(self, row: int, column: int) -> bool:
        has_row = row in range(self.top, self.bottom or sys.maxsize)
        return has_row and column in range(self.left, self.right or sys.maxsize)


def sheet_names(path: Path) -> list[str]:
    with opened(path) as book:
        return list(book.sheet_names)


def read_sheet(path: Path, options: TableOptions, reading: Reading) -> Dataset:
    with opened(path) as book:
        area = _area(options, path)
        sheet, formulas = _chosen_sheet(book, area.sheet, path, reading)
        if not options.range and sheet.start and not (options.data_row or options.name_row):
            area = replace(area, top=sheet.start[0])
        table = _Sheet(path, _filled_rows(sheet, area), area, options, reading)
    if unsaved := next((cell for cell in formulas if area.holds(*cell)), None):
        reading.log.warning(
            f"{path.name}: the formula in cell {lettered(unsaved.column)}{unsaved.row + 1} has no "
            "saved result, so it and others like it are read as missing or 0. Open the workbook "
            "in Excel, and save it again."
        )
    plan = table.plan([column.survey() for column in table.columns])
    dataset = table.load(plan)
    headings = table.heading.names
    return dataset.with_variables(
        _attributes(variable, headings[at] if at < len(headings) else "", options.engine)
        for at, variable in zip(plan.names, dataset.variables, strict=True)
    )


def _filled_rows(sheet: CalamineSheet, area: _Area) -> dict[int, list[Cell]]:
    """The rows that hold something, by their place in the area."""
    if not sheet.start:
        return {}
    margin: list[Cell] = [""] * sheet.start[1]  # calamine starts at the first row, but not column
    filled = {}
    rows = cast(Iterator[list[Cell]], sheet.iter_rows(preserve_errors=True))
    for at, row in enumerate(islice(rows, area.top, area.bottom)):
        if row.count("") < len(row):
            cells = (margin + row)[area.left : area.right]
            if not all(map(is_blank, cells)):
                filled[at] = cells
    return filled


@contextmanager
def opened(path: Path) -> Iterator[CalamineWorkbook]:
    try:
        # By its content, since workbooks are often saved under the other extension.
        with reading_file(path), path.open("rb") as file:
            yield CalamineWorkbook.from_filelike(file)
    except CalamineError as error:
        raise SasError(
            f"Cannot read {path} as a workbook: {error}. It may be damaged or cut short; if it is "
            "text, use DBMS=CSV."
        ) from error


def sheet_of(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=False)


class _Sheet(FileTable):
    suffix_repeats = True

    def __init__(
        self,
        path: Path,
        rows: dict[int, list[Cell]],
        area: _Area,
        options: TableOptions,
        reading: Reading,
    ) -> None:
        end = max(rows, default=-1) + 1
        first_rows = range(min(end, max(SAMPLE_ROWS, options.name_row or 0)))
        sample = [list(map(heading_text, rows.get(at, []))) for at in first_rows]
        super().__init__(path, find_heading(sample, options), options, reading)
        self._area = area
        places: Sequence[int] = range(self.heading.start, end)
        self._dropped = len(places)
        if not _is_one_column([self.heading.names, *(rows[at] for at in rows if at in places)]):
            places = [at for at in rows if at in places]
        self._dropped -= len(places)
        lines = [area.top + at + 1 for at in places]
        body = (rows.get(at, []) for at in places)
        by_column = zip_longest(self.heading.names, *body, fillvalue="")
        self.columns = [SheetColumn(cells[1:], lines) for cells in by_column]

    def converted(self, plan: Plan) -> Iterator[Converted]:
        numbers, texts = [], {}
        words: dict[str, tuple[str, Callable[[], int]]] = {}
        for at, name in plan.names.items():
            column = self.columns[at]
            if plan.spellings[at]:
                numbers.append(column.numbers())
                if column.word:
                    words.setdefault(column.word.text, (name, column.word.line))
            else:
                texts[name] = column.texts()
        matrix = np.array(numbers).reshape(len(numbers), plan.rows)
        frame = assemble(list(plan.names.values()), matrix, texts)
        yield Converted(frame, text_lengths(texts), words, self._dropped)

    def unnamed(self, column: int) -> str:
        if self.options.engine == "excel":
            return f"F{column + 1}"
        return lettered(self._area.left + column)


def _is_one_column(rows: Iterable[Sequence[Cell]]) -> bool:
    """In a lone column an empty row is a missing value, and elsewhere a gap in the layout."""
    filled: set[int] = set()
    for row in rows:
        filled.update(at for at, cell in enumerate(row) if not is_blank(cell))
        if len(filled) > 1:
            return False
    return True


def _attributes(variable: Variable, heading: str, engine: str) -> Variable:
    """SAS labels every column of a sheet with its heading."""
    label = " ".join(heading.splitlines()).strip() or variable.name
    if variable.is_text:
        return replace(variable, label=label)
    format = _FORMATS[engine].get(variable.format, variable.format.replace("TIME20.3", "TIME8."))
    return replace(variable, label=label, format=format, informat="")


def _area(options: TableOptions, path: Path) -> _Area:
    area = _Area(options.sheet)
    if options.range:
        area = _range(options.range, options.sheet, path)
    return replace(
        area,
        bottom=options.end_row or area.bottom,
        left=_column(options.start_column) - 1 if options.start_column else area.left,
        right=_column(options.end_column) if options.end_column else area.right,
    )


def _range(text: str, sheet: str | None, path: Path) -> _Area:
    """`Sheet1$A2:D20`, `Sheet1$`, `A2:0` (to the end), or a range's name."""
    text = text.strip()
    text = defined_names(path).get(text.upper(), text)
    splits = [(text[:at], text[at + 1 :]) for at, mark in enumerate(text) if mark in "$!"]
    for name, cells in [(sheet or "", text), *splits]:
        if match := _AREA.fullmatch(cells):
            left, top, right, bottom = match.groups()
            return _Area(
                name.strip("'") or None,
                max(0, int(top or 1) - 1),
                int(bottom or 0) or None,
                _column(left) - 1,
                _column(right) or None,
            )
    return _Area(text)


def _column(text: str) -> int:
    """The number, from 1, of the column written as letters or as a number."""
    if text.isdecimal() and int(text):
        return int(text)
    if not re.fullmatch(r"[A-Za-z]{0,3}", text):
        raise SasError(f"{text} is not a column of a sheet.")
    return column_number(text)


def _chosen_sheet(
    book: CalamineWorkbook, wanted: str | None, path: Path, reading: Reading
) -> tuple[CalamineSheet, list[CellPlace]]:
    """The sheet, by default the first that is not empty, and its formulas that lack a result."""
    visible = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    for name in visible if wanted is None else [_sheet_name(book.sheet_names, wanted, path)]:
        xml = sheet_xml(path, name)
        refuse_far_cell(xml, path)
        sheet = sheet_of(book, name)
        if wanted is None and sheet.start and len(visible) > 1:
            reading.log.note(f"{path.name}: reading the sheet '{name}'. SHEET= chooses another.")
        if sheet.start or wanted is not None:
            return sheet, unsaved_formulas(xml, path)
    raise SasError(f"{path} holds no table: its sheets are empty.")


def _sheet_name(names: Sequence[str], wanted: str, path: Path) -> str:
    plain = wanted.strip("' ").removesuffix("$").strip().upper()
    for name in names:
        if name.strip().upper() == plain:
            return name
    raise MissingInputError(
        f"{path} has no sheet or range named '{wanted}'.{suggestion(wanted, names)} "
        f"Its sheets are: {', '.join(names)}."
    )
