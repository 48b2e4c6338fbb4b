"""What each column of a table holds, judged from all of its values, and its conversion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from procreg.data.files.cells import Cells
from procreg.data.files.identifiers import holds, unmarked
from procreg.data.files.spellings import (
    DECIMAL_COMMA,
    GROUPED,
    ISO_DATE,
    ISO_DATETIME,
    PLAIN,
    SPELLINGS,
    Spelling,
)
from procreg.data.missing import MISSING, ORDER, special
from procreg.record import record

# What other programs, and people, write for a missing number.
MISSING_WORDS = frozenset({
    "NA", "N/A", "N.A.", "#N/A", "#NA", "<NA>", "NAN", "NULL", "NONE", "MISSING", "INF", "-INF",
    "?", "*", "-", "--", "–", "—", "#DIV/0!", "#VALUE!", "#NUM!", "#NULL!", "#REF!", "#NAME?",
})  # fmt: skip
SPECIAL_MISSING = {f".{letter}": special(letter) for letter in ORDER if letter != "."}
_THOUSANDS = r"^[^,]*$|^-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$"
_FIRST_FEW = 500
_BLANKS = pa.array(["", "."])
_SECONDS_TO_1970 = 3653 * 86400


class MisfitError(Exception):
    """A value does not fit what earlier rows made of its column."""


@record(slots=True)
class Example:
    """A value for a message. `row` counts the rows of data from 0."""

    text: str
    row: int
    line: Callable[[], int]


@dataclass
class Survey:
    """The spellings that fit all of a column's values so far."""

    fits: Sequence[Spelling] = SPELLINGS
    rows: int = 0
    has_values: bool = False
    has_dots: bool = False
    word: Example | None = None  # the first of MISSING_WORDS
    misfit: Example | None = None  # the value that ruled out the last spelling
    fitted: int = 0  # values that had a spelling, among those seen until then
    unfitted: int = 0
    samples: dict[str, Example] = field(default_factory=dict)  # the first with "," and with "."

    @property
    def is_empty(self) -> bool:
        return not (self.has_values or self.has_dots or self.word)

    def add(self, column: pa.Array, cells: Cells) -> None:
        def example(text: str) -> Example:
            row = pc.index(column, text).as_py()
            return Example(text, self.rows + row, lambda line=cells.line: line(row))  # type: ignore[misc]

        if self.fits:
            values = column.filter(pc.invert(pc.is_in(column, _BLANKS)))
            if len(values) < len(column):
                self.has_dots |= pc.index(column, ".").as_py() >= 0
            # The first few values rule out most spellings, often leaving one that is quick to test.
            for run in (values[:_FIRST_FEW], values[_FIRST_FEW:]):
                if len(run) and self.fits:
                    self._narrow(run, example)
        self.rows += len(column)

    def _narrow(self, values: pa.Array, example: Callable[[str], Example]) -> None:
        if _plain_numbers(values) is not None and any(s.takes_plain for s in self.fits):
            self._narrow_to_plain(values, example)
            return
        # Every spelling still in the running includes these, so one look at the column will do.
        is_recognized = self.fits[0] in (ISO_DATE, ISO_DATETIME, DECIMAL_COMMA)
        is_recognized |= self.fits[0] is GROUPED and not any(s.decimal_comma for s in self.fits)
        if is_recognized and _convert_at_once(values, self.fits[0]) is not None:
            self.fitted += len(values)
            return
        texts = []
        for text in values.unique().to_pylist():
            if text.upper() in MISSING_WORDS:
                self.word = self.word or example(text)
            elif text.upper() in SPECIAL_MISSING:
                self.has_dots = True
            else:
                texts.append(text)
        self.has_values |= bool(texts)
        before = self.fits
        for text in texts:
            latest = self.fits
            self.fits = [spelling for spelling in latest if spelling.parse(text) is not None]
            if not self.fits:
                self.misfit = example(text)
                sample = values[:200].to_pylist()
                likely = {*before[:4], latest[0]}
                odd = sum(all(s.parse(t) is None for s in likely) for t in sample)
                self.fitted, self.unfitted = self.fitted + len(sample) - odd, odd
                return
            for mark in ",./-":
                if mark in text and mark not in self.samples:
                    self.samples[mark] = example(text)
        self.fitted += len(values) if texts else 0

    def _narrow_to_plain(self, values: pa.Array, example: Callable[[str], Example]) -> None:
        """Most columns are bare numbers, which need no look at each value."""
        self.has_values = True
        self.fitted += len(values)
        self.fits = [spelling for spelling in self.fits if spelling.takes_plain]
        if not any(spelling.decimal_comma for spelling in self.fits):
            return
        dotted = values.filter(pc.match_substring(values, "."))
        if len(dotted):
            self.samples.setdefault(".", example(dotted[0].as_py()))
        for start in range(0, len(dotted), 64):
            for text in dotted[start : start + 64].to_pylist():
                if DECIMAL_COMMA.parse(text) is None:
                    self.fits = [spelling for spelling in self.fits if not spelling.decimal_comma]
                    self.misfit = None if self.fits else example(text)
                    return


def to_numbers(column: pa.Array, spelling: Spelling, words: dict[str, int]) -> np.ndarray:
    """The column's values. `words` gains each of MISSING_WORDS met, with its first row."""
    quick = _convert_at_once(pc.if_else(pc.is_in(column, _BLANKS), None, column), spelling)
    if quick is not None:
        return quick
    coded = column.dictionary_encode()
    values = []
    for text in coded.dictionary.to_pylist():
        value = MISSING if text in ("", ".") else spelling.parse(text)
        if value is None and text.upper() in MISSING_WORDS:
            words.setdefault(text, pc.index(column, text).as_py())
            value = MISSING
        elif value is None and (value := SPECIAL_MISSING.get(text.upper())) is None:
            raise MisfitError
        values.append(value)
    return np.array(values, np.float64)[coded.indices.to_numpy()]


def to_text(column: pa.Array) -> pa.Array:
    """As with SAS's $w. informat, a lone period is a missing text."""
    return pc.if_else(pc.equal(column, "."), "", unmarked(column))


def first_stray_byte(texts: pa.Array) -> int | None:
    """The first row with the character that stands for a byte that could not be decoded."""
    if not holds(texts, "\ufffd"):
        return None
    row = pc.index(pc.match_substring(texts, "\ufffd"), True).as_py()
    return row if row >= 0 else None


def _convert_at_once(values: pa.Array, spelling: Spelling) -> np.ndarray | None:
    if spelling in (ISO_DATE, ISO_DATETIME):
        try:
            moments = values.cast(pa.date32() if spelling is ISO_DATE else pa.timestamp("s"))
        except pa.ArrowInvalid:
            return None
        since_1970 = moments.cast(pa.timestamp("s")).cast(pa.int64()).cast(pa.float64())
        seconds = since_1970.to_numpy(zero_copy_only=False) + _SECONDS_TO_1970
        return seconds / 86400 if spelling is ISO_DATE else seconds
    if spelling.decimal_comma:
        if pc.any(pc.match_substring_regex(values, r"\.|,\D|,$")).as_py():
            return None
        values = pc.replace_substring(values, ",", ".")
    elif spelling is GROUPED:
        if not pc.all(pc.match_substring_regex(values, _THOUSANDS)).as_py():
            return None
        values = pc.replace_substring(values, ",", "")
    return _plain_numbers(values) if spelling.takes_plain else None


def _plain_numbers(values: pa.Array) -> np.ndarray | None:
    # A cast that fails still visits every value, and slowly, so try a few first.
    if any(text and PLAIN.parse(text) is None for text in values[:2].to_pylist()):
        return None
    try:
        numbers = values.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return numbers if np.isfinite(numbers).sum() + values.null_count == len(values) else None
