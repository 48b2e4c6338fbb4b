"""Large delimited files, cut into blocks of whole rows that Arrow parses on every core."""

import codecs
import io
import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import cached_property, partial
from itertools import islice
from typing import Any, BinaryIO, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from procreg.data.files.byte_scans import count_of, is_plainly_quoted
from procreg.data.files.cells import Cells
from procreg.data.files.dialects import OpenQuoteError
from procreg.data.files.identifiers import EXACT_INTEGERS, marked, may_need_marks
from procreg.data.files.plans import Plan
from procreg.data.files.spellings import DECIMAL_COMMA, PLAIN
from procreg.data.files.tables import Converted, convert
from procreg.data.files.text import encoding_of
from procreg.data.files.text_tables import BLANK_END, TextTable
from procreg.record import record

BLOCK_BYTES = 8 << 20
_CACHED_BYTES = 1 << 19  # what Arrow parses at a time, so that converting it finds it in cache
_MOST_THREADS = 8  # each holds a block and its parse, so this bounds memory
_LONGEST_QUOTE = 1000  # lines
_NOTHING = pa.array([], pa.string())
T = TypeVar("T")


class UnsplittableError(Exception):
    """Stray quotation marks hide where rows end, so the file must be read from its start."""


@record(slots=True)
class _ByteBlock:
    data: bytes
    offset: int


class BlockTable(TextTable):
    def batches(self) -> Iterator[Cells]:
        return self._map(self._cells)

    def converted(self, plan: Plan) -> Iterator[Converted]:
        missing = {"", "."}
        for part in self._map(lambda block: self._convert(block, plan, missing.copy())):
            missing.update(part.words)  # reported once, so later blocks need not stop
            yield part
        self.explain_rows(plan)

    def _convert(self, block: _ByteBlock, plan: Plan, missing: set[str]) -> Converted:
        """Have Arrow parse the numbers. A block with anything unusual goes by way of text."""
        comma = DECIMAL_COMMA in plan.spellings.values() and self.delimiter != ","
        usual = DECIMAL_COMMA if comma else PLAIN
        numeric = {at for at, spelling in plan.spellings.items() if spelling is usual}
        table = numeric and self._parse(
            block, numeric, null_values=list(missing), decimal_point="," if comma else "."
        )
        if table:
            parsed = {at: table.column(at).to_numpy() for at in numeric}
            if _are_ordinary(parsed, table):
                columns = [
                    _NOTHING if at in numeric else pc.utf8_trim_whitespace(c.combine_chunks())
                    for at, c in enumerate(table.columns)
                ]
                return convert(Cells(columns, len(table), self._lines_of(block)), plan, parsed)
        return convert(self._cells(block), plan)

    def _cells(self, block: _ByteBlock) -> Cells:
        if table := self._parse(block, set()):
            columns = [column.combine_chunks() for column in table.columns]
            return Cells.from_columns(
                columns, len(table), self._lines_of(block), self.is_one_column
            )
        lines = io.StringIO(self._utf8(block).decode(), newline=None)
        before = partial(self._lines_before, block.offset)
        try:
            return self.to_cells(list(self.dialect.rows(lines)), before)
        except OpenQuoteError:
            raise UnsplittableError from None

    def _parse(self, block: _ByteBlock, numeric: set[int], **conversion: Any) -> pa.Table | None:
        """None where Arrow would refuse the block, or read it otherwise than the csv module."""
        data = self._utf8(block)
        has_quotes = b'"' in data
        if has_quotes and not is_plainly_quoted(data, self.delimiter):
            return None
        width = max(self.width, max(numeric, default=0) + 1)
        types = {str(at): pa.float64() if at in numeric else pa.string() for at in range(width)}
        try:
            return pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(
                    use_threads=False, column_names=list(types), block_size=_CACHED_BYTES
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.delimiter,
                    quote_char='"' if has_quotes else False,
                    ignore_empty_lines=False,
                ),
                pyarrow.csv.ConvertOptions(column_types=types, check_utf8=False, **conversion),
            )
        except pa.ArrowInvalid:
            return None

    def _utf8(self, block: _ByteBlock) -> bytes:
        data = block.data
        if not data.isascii():
            data = data.decode(self._encoding, "replace").encode()
        return marked(data.decode()).encode() if may_need_marks(data) else data

    @cached_property
    def _encoding(self) -> str:
        return encoding_of(self.path, self.options.encoding).removesuffix("-sig")

    def _lines_of(self, block: _ByteBlock) -> Callable[[int], int]:
        offset = block.offset
        return lambda row: self._lines_before(offset) + row + 1

    def _lines_before(self, offset: int) -> int:
        with self.path.open("rb") as file:
            sizes = (min(BLOCK_BYTES, offset - start) for start in range(0, offset, BLOCK_BYTES))
            return sum(file.read(size).count(b"\n") for size in sizes)

    def _map(self, work: Callable[[_ByteBlock], T]) -> Iterator[T]:
        threads = min(self.reading.threads or os.cpu_count() or 1, _MOST_THREADS)
        pending: deque[tuple[Future[T], int]] = deque()
        blocks = self._blocks()
        with (
            ThreadPoolExecutor(threads) as pool,
            self.reading.progress(f"Reading {self.path.name}", self.size) as report,
        ):
            while True:
                for block in islice(blocks, threads + 1 - len(pending)):
                    pending.append((pool.submit(copy_context().run, work, block), block.offset))
                if not pending:
                    return
                future, offset = pending.popleft()
                yield future.result()
                report(offset)

    def _blocks(self) -> Iterator[_ByteBlock]:
        with self.path.open("rb") as file:
            self._skip_heading(file)
            offset = file.tell()
            end = _end_of_text(file, self.size)
            while offset < end:
                file.seek(min(offset + BLOCK_BYTES, end))
                file.readline()
                length = min(file.tell(), end) - offset
                file.seek(offset)
                data = _to_end_of_quote(file.read(length), file)[: end - offset]
                self.fingerprint.verify()
                yield _ByteBlock(data, offset)
                offset += len(data)

    def _skip_heading(self, file: BinaryIO) -> None:
        if file.read(3) != codecs.BOM_UTF8:
            file.seek(0)
        for _ in range(self.dialect.skipped + self.heading.start):
            if b"\r" in _to_end_of_quote(file.readline(), file).replace(b"\r\n", b""):
                raise UnsplittableError


def _end_of_text(file: BinaryIO, end: int) -> int:
    """Where the blanks at the end of the file start."""
    while end:
        start = file.seek(max(0, end - 4096))
        if text := file.read(end - start).rstrip(BLANK_END.encode()):
            return start + len(text)
        end = start
    return 0


def _to_end_of_quote(data: bytes, file: BinaryIO) -> bytes:
    """`data`, and as many more lines as close its last quotation mark."""
    if b'"' not in data or count_of('"', data) % 2 == 0:
        return data
    lines = [data]
    for line in islice(file, _LONGEST_QUOTE):
        lines.append(line)
        if line.count(b'"') % 2:
            return b"".join(lines)
    raise UnsplittableError


def _are_ordinary(parsed: dict[int, np.ndarray], table: pa.Table) -> bool:
    """Arrow takes `inf` and `nan` for numbers, and does not tell of lost digits or empty rows."""
    nulls = {at: table.column(at).null_count for at in parsed}
    usual = {at: np.abs(values) < EXACT_INTEGERS for at, values in parsed.items()}
    if any(np.count_nonzero(usual[at]) + nulls[at] != len(table) for at in parsed):
        return False
    if not all(nulls.values()):
        return True
    texts = (pc.utf8_trim_whitespace(c) for at, c in enumerate(table.columns) if at not in parsed)
    filled = [*usual.values(), *(pc.binary_length(text).to_numpy() > 0 for text in texts)]
    return bool(np.logical_or.reduce(filled).all())
