"""A step that starts with plain list INPUT reads many lines at once, through Arrow.

Lines that Arrow could read differently from SAS go through `Records` one by one.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from procreg.data.files.byte_scans import count_of, is_plainly_quoted, with_single_delimiters
from procreg.data.files.line_ends import INNER_ENDS
from procreg.data.formats.informats import read_number
from procreg.datastep.blocks import SourceRows, StepBlock, from_list
from procreg.datastep.diagnostics import MOST_REPORTS, Diagnostics
from procreg.datastep.records import Field, Records
from procreg.datastep.slots import Slot
from procreg.datastep.tree import EndOfStep

_CHARACTERS_AT_ONCE = 1 << 22
_CACHED_BYTES = 1 << 19  # what Arrow parses at a time
_FIRST_CHARACTERS = 1 << 12
_UNUSUAL = ("\0", "\x1a", "\r", "\v", "\f", "\ufeff", *INNER_ENDS)


class BulkInput(SourceRows):
    def __init__(
        self, records: Records, fields: dict[Slot, Field], diagnostics: Diagnostics
    ) -> None:
        self.slots = list(fields)
        self._fields = list(fields.values())
        self._records = records
        self._diagnostics = diagnostics
        self._notes: list[str] = []
        self._faults = 0
        self._evidence: list[str] = []

    def blocks(self) -> Iterator[StepBlock]:
        records = self._records
        records.complain = self._notes.append
        self._diagnostics.evidence = self._take_evidence
        size = _FIRST_CHARACTERS
        while text := records.take(size):
            size = _CHARACTERS_AT_ONCE
            try:
                block = self._parsed(text)
            except ValueError:
                records.put_back(text)
                yield from self._one_by_one()
            else:
                records.number += block.size
                yield block
        for note in self._notes:  # of a last row that was never finished
            self._diagnostics.log.note(note)

    def _take_evidence(self) -> list[str]:
        evidence, self._evidence = self._evidence, []
        return evidence

    def _one_by_one(self) -> Iterator[StepBlock]:
        """A row with invalid data starts a block, so that its notes come at the right moment."""
        records = self._records
        cells: list[Any] = []
        notes: list[str] = []
        with suppress(EndOfStep):
            while records.ahead:
                records.begin()
                row = [records.listed(field) for field in self._fields]
                if self._notes and self._faults < MOST_REPORTS:
                    yield from self._block(cells, notes)
                    cells, notes = [], self._notes[:]
                    self._evidence = records.evidence()
                    self._faults += 1
                self._notes.clear()
                cells += row
        yield from self._block(cells, notes)

    def _block(self, cells: list[Any], notes: Sequence[str]) -> Iterator[StepBlock]:
        width = len(self.slots)
        if cells:
            columns = {s: from_list(cells[n::width], s) for n, s in enumerate(self.slots)}
            yield StepBlock(len(cells) // width, columns, notes=notes)

    def _parsed(self, text: str) -> StepBlock:
        """Raises ValueError unless each line plainly holds one row."""
        records, width = self._records, len(self.slots)
        mark, dsd = records.delimiters, records.options["dsd"]
        has_tabs = mark != "\t" and "\t" in text
        if len(mark) > 1 or not mark.isascii() or mark in '"\r\n' or records.options["linesize"]:
            raise ValueError("an unusual delimiter")
        if (dsd and mark == " ") or (has_tabs and mark != " "):
            raise ValueError("blanks or tabs that count")
        if any(character in text for character in _UNUSUAL):
            raise ValueError("unusual characters")
        data = (text.replace("\t", " ") if has_tabs else text).encode()
        if not dsd:
            data = with_single_delimiters(data, mark)
        elif b'"' in data and not is_plainly_quoted(data, mark):
            raise ValueError("a quotation mark inside a value, or a value on two lines")
        numbers = {n for n, field in enumerate(self._fields) if field.read is read_number}
        try:
            table = self._table(data, numbers)
        except pa.ArrowInvalid:  # perhaps for a special missing value
            table = self._table(data, set())
        if len(table) != count_of("\n", data):
            raise ValueError("an empty line")
        if width == 1 and mark != " " and " \n" in text:
            raise ValueError("perhaps a blank line")
        columns = {slot: self._column(table.column(n), n) for n, slot in enumerate(self.slots)}
        records.had_tabs |= has_tabs and not (records.are_cards or records.options["expandtabs"])
        return StepBlock(len(table), columns)

    def _table(self, data: bytes, numbers: set[int]) -> pa.Table:
        """Arrow's errors, as for a short line, are ValueErrors."""
        mark, width = self._records.delimiters, len(self.slots)
        types = {f"f{n}": pa.float64() if n in numbers else pa.string() for n in range(width)}
        try:
            return pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(autogenerate_column_names=True, block_size=_CACHED_BYTES),
                pyarrow.csv.ParseOptions(
                    delimiter=mark, quote_char='"' if self._records.options["dsd"] else False
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=types, null_values=["", "."], include_columns=list(types)
                ),
            )
        except pa.ArrowKeyError:
            raise ValueError("a short first line") from None

    def _column(self, column: pa.ChunkedArray, number: int) -> Any:
        slot, field = self.slots[number], self._fields[number]
        if column.type == pa.float64():
            values = column.to_numpy()
            if np.count_nonzero(np.isfinite(values)) + column.null_count < len(values):
                raise ValueError("not a number")
            return values
        coded = column.combine_chunks().dictionary_encode()
        texts = coded.dictionary.to_pylist()
        if self._records.options["dsd"] and any(t.lstrip(" ").startswith("'") for t in texts):
            raise ValueError("a single quote")
        return from_list(list(map(field.read, texts)), slot).take(coded.indices.to_numpy())
