"""Formats and informats that a program defines: ranges of values, each with a label."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from procreg.data.formats.base import Format, Spec
from procreg.data.formats.informats import Informat, read_number, sized_informat
from procreg.data.formats.numbers import best
from procreg.data.missing import scalar_key
from procreg.errors import Position, SasError
from procreg.limits import TEXT_LENGTH
from procreg.record import record

Key = tuple[int, Any]  # orders missing values, then numbers, then text
_NUMBERS = scalar_key(0.0)[0]
_TEXTS = _NUMBERS + 1
_WORTH_MERGING = 100  # numbers
LOW_NUMBER, HIGH_NUMBER = scalar_key(-float("inf")), scalar_key(float("inf"))
LOW_TEXT, HIGH_TEXT = (_TEXTS, ""), (_TEXTS + 1, "")


def key_of(value: float | str) -> Key:
    return (_TEXTS, value.rstrip(" ")) if isinstance(value, str) else scalar_key(value)


@record(slots=True)
class Nested:
    """A label such as `[dollar8.]`: the value goes through that format or informat."""

    spec: str


SAME, ERROR = Nested("_SAME_"), Nested("_ERROR_")
Label = str | float | Nested


@record(slots=True)
class Range:
    low: Key
    high: Key
    label: Label = ""
    excludes_low: bool = False
    excludes_high: bool = False
    spelling: str = ""
    position: Position | None = None

    def holds(self, key: Key) -> bool:
        above = self.low < key if self.excludes_low else self.low <= key
        return above and (key < self.high if self.excludes_high else key <= self.high)


class RangeTable:
    """Where two ranges share an end, the lower one has it. Any other overlap is an error."""

    def __init__(self, ranges: Iterable[Range], other: Label | None, fuzz: float = 0.0) -> None:
        self.ranges = sorted(ranges, key=lambda r: (r.low, r.excludes_low, r.high))
        self._highs = [entry.high for entry in self.ranges]
        self.other = other
        self.fuzz = fuzz
        self.labels = [entry.label for entry in self.ranges] + ([] if other is None else [other])
        for entry in self.ranges:
            if entry.low > entry.high:
                raise SasError(f"Start is greater than end: {entry.spelling}.", entry.position)
        for first, second in pairwise(self.ranges):
            repeated = first.high == second.high and first.holds(second.low)
            if second.low < first.high or repeated:
                raise SasError(
                    f"These two ranges overlap: {first.spelling} and {second.spelling}.",
                    second.position,
                )

    def label(self, *readings: float | str) -> Label | None:
        """The label of the first reading that a range holds, or else that of OTHER."""
        for value in readings:
            if (label := self._listed(value)) is not None:
                return label
        return self.other

    def merged(self, numbers: np.ndarray) -> np.ndarray:
        """Those well between the same two ends become the least of them, if they have a label."""
        if len(numbers) < _WORTH_MERGING:
            return numbers
        ends = self._ends
        gaps = np.searchsorted(ends[1:-1], numbers)
        with np.errstate(invalid="ignore", over="ignore"):
            margins = np.minimum(numbers - ends.take(gaps), ends[1:].take(gaps) - numbers)
        gaps[~(margins > self.fuzz)] = len(ends) - 1
        least = np.full(len(ends), np.inf)
        with np.errstate(invalid="ignore"):
            np.minimum.at(least, gaps, numbers)
        least[-1] = np.inf
        for gap in np.flatnonzero(least < np.inf).tolist():
            if isinstance(self.label(least.item(gap)), Nested | None):
                least[gap] = np.inf
        chosen = least.take(gaps)
        return np.where(chosen < np.inf, chosen, numbers)

    @cached_property
    def _ends(self) -> np.ndarray:
        ends = (end for entry in self.ranges for end in (entry.low, entry.high))
        return np.unique([-np.inf, np.inf, *(x for kind, x in ends if kind == _NUMBERS)])

    @cached_property
    def _of_texts(self) -> dict[str, Label] | None:
        """The label of each text, if every range is one text."""
        if all(r.low == r.high and r.low[0] == _TEXTS and r.holds(r.low) for r in self.ranges):
            return {entry.low[1]: entry.label for entry in self.ranges}
        return None

    def _listed(self, value: float | str) -> Label | None:
        if isinstance(value, str) and self._of_texts is not None:
            return self._of_texts.get(value.rstrip(" "))
        key = key_of(value)
        at = bisect_left(self._highs, key)
        near = self.ranges[max(at - 1, 0) : at + 3]
        for entry in near:
            if entry.holds(key):
                return entry.label
        if key[0] == _NUMBERS:
            for entry in near:
                if any(
                    self._within_fuzz(key, end) and entry.holds(end)
                    for end in (entry.low, entry.high)
                ):
                    return entry.label
        return None

    def _within_fuzz(self, key: Key, end: Key) -> bool:
        return end[0] == _NUMBERS and abs(key[1] - end[1]) <= self.fuzz


@record
class UserFormat:
    name: str
    table: RangeTable
    default: int | None = None
    least: int = 1
    most: int = TEXT_LENGTH

    def sized(self, spec: Spec, find: Callable[[str], Format]) -> Format:
        labels, is_text = self.table.labels, self.name.startswith("$")
        nested = {label: find(label.spec) for label in labels if isinstance(label, Nested)}
        if wrong := next((n for n in nested if nested[n].is_text != is_text), None):
            raise SasError(f"The format {wrong.spec} is of the wrong type for {self.name}.")
        widths = [nested[x].width if isinstance(x, Nested) else len(str(x)) for x in labels]
        natural = min(max([self.least, *widths]), self.most)
        width = spec.checked_width("format", self.default or natural, self.least, self.most)

        def write(value: Any) -> str:
            label = self.table.label(value)
            if isinstance(label, Nested):
                return nested[label](value)[:width]
            if label is not None:
                return str(label)[:width]
            return value[:width] if is_text else best(value, min(width, 32)).rjust(width)

        merged = None if is_text else self.table.merged
        return Format(self.name, width, write, is_text, left_aligned=True, merged=merged)


@record
class UserInformat:
    name: str
    table: RangeTable
    default: int
    upcase: bool = False

    def sized(self, spec: Spec, find: Callable[[str], Informat]) -> Informat:
        is_text = self.name.startswith("$")
        labels = set(self.table.labels) - {SAME, ERROR}
        nested = {label: find(label.spec) for label in labels if isinstance(label, Nested)}
        if wrong := next((n for n in nested if nested[n].is_text != is_text), None):
            raise SasError(f"The informat {wrong.spec} is of the wrong type for {self.name}.")

        def read(text: str) -> Any:
            text = text.strip(" ").upper() if self.upcase else text.strip(" ")
            label = self.table.label(*[text] if is_text else _readings(text))
            if label == ERROR:
                raise ValueError(f"not a value of {self.name}: {text!r}")
            if label is None or label == SAME:
                return text if is_text else read_number(text)
            return nested[label](text) if isinstance(label, Nested) else label

        return sized_informat(spec, read, self.default)


def _readings(text: str) -> list[float | str]:
    """A numeric informat's ranges may be text or numbers. Text is tried first."""
    try:
        return [text, read_number(text)]
    except ValueError:
        return [text]
