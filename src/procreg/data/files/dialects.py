"""How a text file splits into rows and values."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

from procreg.data.files.cells import SAMPLE_ROWS
from procreg.data.files.options import TableOptions
from procreg.data.files.spellings import is_value
from procreg.record import record

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
BLANKS = " \t"
_END = "\ufdd0"  # a code point that Unicode keeps out of documents


class OpenQuoteError(Exception):
    """A quotation mark is never closed. The argument is the line on which its row starts."""


@record(slots=True)
class Dialect:
    """Each character of `delimiters` separates values. With `aligned`, so does a run of blanks."""

    delimiters: str
    aligned: bool = False
    skipped: int = 0  # Excel's `sep=;` line

    @property
    def is_simple(self) -> bool:
        return len(self.delimiters) == 1 and self.delimiters.isascii() and not self.aligned

    def rows(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        """Each row with its first line, counted from 1."""
        delimiter, others = self.delimiters[0], self.delimiters[1:]
        if others:
            outside_quotes = re.compile(f'("[^"]*")|[{re.escape(others)}]')
            lines = (outside_quotes.sub(lambda m: m[1] or delimiter, line) for line in lines)
        if self.aligned:
            lines = (line.strip() + "\n" for line in lines)
        reader = csv.reader(
            chain(lines, [_END]),
            delimiter=delimiter,
            skipinitialspace=self.aligned or delimiter != " ",
        )
        line = 1
        try:
            for row in reader:
                if row and row[-1].endswith(_END):
                    if row != [_END]:
                        raise OpenQuoteError(line)
                    return
                yield line, row
                line = reader.line_num + 1
        except csv.Error:  # a value of over 128 KB
            raise OpenQuoteError(line) from None

    def sample(self, lines: Sequence[str]) -> list[list[str]]:
        rows: list[list[str]] = []
        with suppress(OpenQuoteError):  # the lines may end inside a value
            rows.extend(row for _, row in islice(self.rows(lines[self.skipped :]), SAMPLE_ROWS))
        return rows


def find_dialect(lines: Sequence[str], options: TableOptions) -> Dialect:
    """The dialect that the program names, or else the one that the file's first lines show."""
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?\s*', lines[0], re.IGNORECASE)):
        return Dialect(declared[1], skipped=1)
    named = options.delimiter or options.usual_delimiter
    choices = [Dialect(named)]
    if " " in named:
        choices.append(Dialect(" " + named.replace(" ", "").replace("\t", "") + "\t", aligned=True))
    if not options.delimiter:
        choices += [Dialect(delimiter) for delimiter in DELIMITERS if delimiter != named]
    samples = {dialect: dialect.sample(lines) for dialect in choices}
    regularity = {dialect: _regularity(rows) for dialect, rows in samples.items()}
    # A title or a few ragged rows count against no delimiter, unless the expected one has none.
    needed = 1 if regularity[choices[0]] == 1 else max(0.5, max(regularity.values()) - 0.2)
    likely = [dialect for dialect in choices if regularity[dialect] >= needed]
    if not likely and not options.delimiter and _is_aligned(lines):
        return Dialect(BLANKS, aligned=True)
    if len(likely) < 2:
        return (likely or choices)[0]
    return max(likely, key=lambda dialect: _plausibility(samples[dialect], regularity[dialect]))


def _is_aligned(lines: Sequence[str]) -> bool:
    """Whether what would be a single column of text is mostly numbers with blanks between."""
    rows = [row for row in Dialect(BLANKS, aligned=True).sample(lines) if row]
    last = rows[1:][-8:]
    if not last or _regularity(rows) < 0.5:
        return False
    has_row_names = lines[0].startswith('"') and len(rows[0]) + 1 == len(last[0])  # from R
    if not has_row_names and all(len(row) != len(rows[0]) for row in last):
        return False
    cells = [cell for row in last for cell in row[:20]]
    is_single = any(is_value(" ".join(row)) for row in last)  # 1 234, or a date and a time
    return not is_single and 2 * sum(map(is_value, cells)) > len(cells)


def _regularity(rows: Sequence[Sequence[str]]) -> float:
    """The share of rows that have the commonest number of values, if that is more than one."""
    widths = Counter(len(row) for row in rows if any(row))
    return max((n for width, n in widths.items() if width > 1), default=0) / (widths.total() or 1)


def _plausibility(rows: Sequence[Sequence[str]], regularity: float) -> tuple[int, float, float]:
    cells = [cell for row in rows[-8:] for cell in row[:20]]
    unsplit = sum(bool(re.search(r"[;\t|]", cell)) for cell in cells)
    return (
        -(unsplit >= len(rows[-8:]) / 2),
        regularity,
        sum(map(is_value, cells)) / (len(cells) or 1),
    )
