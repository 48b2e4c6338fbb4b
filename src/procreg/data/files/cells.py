"""A run of a table's rows, still as text, and where its heading is."""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from procreg.data.files.options import TableOptions
from procreg.data.files.spellings import is_value
from procreg.record import record

Row = Sequence[str]
SAMPLE_ROWS = 60  # enough to see past a title, and to tell the delimiter


@record
class Cells:
    """Trimmed text by column. `line(row)` is where a row is in the file, and may be slow."""

    columns: list[pa.Array]
    rows: int
    line: Callable[[int], int]
    dropped: int = 0  # rows with no value at all

    @classmethod
    def from_rows(
        cls, rows: Sequence[Row], line: Callable[[int], int], keeps_empty_rows: bool
    ) -> "Cells":
        columns = [pa.array(column, pa.string()) for column in zip_longest(*rows, fillvalue="")]
        return cls.from_columns(columns, len(rows), line, keeps_empty_rows)

    @classmethod
    def from_columns(
        cls,
        columns: Sequence[pa.Array],
        rows: int,
        line: Callable[[int], int],
        keeps_empty_rows: bool,
    ) -> "Cells":
        trimmed = [pc.utf8_trim_whitespace(column) for column in columns]
        lengths = (pc.binary_length(column).to_numpy() for column in trimmed)
        kept = np.flatnonzero(reduce(np.logical_or, lengths, np.zeros(rows, bool)))
        if len(kept) == rows or keeps_empty_rows:
            return cls(trimmed, rows, line)
        trimmed = [column.take(kept) for column in trimmed]
        return cls(trimmed, len(kept), lambda row: line(int(kept[row])), rows - len(kept))

    def column(self, at: int) -> pa.Array:
        return self.columns[at] if at < len(self.columns) else pa.repeat("", self.rows)


@record(slots=True)
class Heading:
    """`start` is the index of the first row of data. `title` holds what stood above the names."""

    names: Row
    start: int
    title: Sequence[str] = ()


def find_heading(sample: Sequence[Row], options: TableOptions) -> Heading:
    if not options.get_names:
        return Heading([], (options.data_row or 1) - 1)
    filled = [at for at, row in enumerate(sample) if _count(row)]
    at = filled[0] if filled else 0
    if options.name_row:
        at = options.name_row - 1
    elif (options.data_row or 2) == 2:  # SAS's import wizard writes DATAROW=2 unasked
        at = _below_title(sample, filled) or at
    title = [" ".join(row).strip() for row in sample[:at] if _count(row)]
    start = max(at + 1, (options.data_row or 0) - 1)
    return Heading(sample[at] if at < len(sample) else [], start, () if options.name_row else title)


def _below_title(sample: Sequence[Row], filled: Sequence[int]) -> int | None:
    """The first full row, if it holds only names and the rows above it look like a title."""
    counts = [_count(sample[at]) for at in filled]
    if len(counts) < 3:
        return None
    remarks = _wide_remarks(sample, filled)
    full = max(counts[remarks:])
    # A column of row names often has no heading.
    unnamed_first = [not sample[at][0].strip() for at in filled]
    first = next(
        n for n, count in enumerate(counts) if n >= remarks and count + unnamed_first[n] >= full
    )
    # One row with a stray delimiter is no reason to give up a heading that fits all the others.
    if first == 0 or (not remarks and counts[0] >= max([2, *counts[first + 1 :]])):
        return None
    names, body = sample[filled[first]], [sample[at] for at in filled[first + 1 : first + 6]]
    has_values = any(is_value(cell) for row in body for cell in row[:50])
    is_lone_text = max(counts[:first]) == 1 and (full > 2 or len(sample[filled[0]]) == 1)
    if any(map(is_value, names[:50])):  # years, say: only a gap then shows that the title ended
        return filled[first] if is_lone_text and filled[first] > first else None
    return filled[first] if has_values or (is_lone_text and body) else None


def _wide_remarks(sample: Sequence[Row], filled: Sequence[int]) -> int:
    """The number of leading lines whose own commas make them wider than the table.

    Only a `#` before each, or an empty line after the first, tells them from a heading.
    """
    count = next((n for n, at in enumerate(filled) if not sample[at][0].startswith("#")), 0)
    count = count or int(filled[1] > filled[0] + 1 and filled[2] == filled[1] + 1)
    widths = [len(sample[at]) for at in filled]
    return count if count and max(widths[:count]) > max(widths[count:]) else 0


def _count(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())
