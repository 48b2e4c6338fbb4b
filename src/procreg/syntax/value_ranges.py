"""The body of PROC FORMAT's VALUE and INVALUE: `name (options) range, range = label ...`."""

import re
from typing import Literal

from procreg.errors import Position, SasError
from procreg.record import record
from procreg.syntax.items import Cursor
from procreg.syntax.options import Options, OptionTable
from procreg.syntax.source import Fragment

TermKind = Literal["bare", "quoted", "nested"]


@record(slots=True)
class RangeValue:
    """A value or a label. The meaning of bare text, as `-1` or `low`, depends on the format."""

    kind: TermKind
    text: str
    position: Position
    suffix: str = ""


@record(slots=True)
class ValueRange:
    low: RangeValue
    high: RangeValue
    excludes_low: bool
    excludes_high: bool
    spelling: str


@record
class FormatDefinition:
    name: str  # in upper case, with any `$`
    options: Options
    entries: list[tuple[list[ValueRange], RangeValue]]
    position: Position
    swallowed_run: Position | None = None  # of a RUN with no semicolon before it


def parse_definition(fragment: Fragment, table: OptionTable, owner: str) -> FormatDefinition:
    cursor = Cursor(fragment)
    position = cursor.position
    name = (cursor.accept("$") or "") + cursor.take("word", "the name of a format").value.upper()
    checked_name(name, position)
    options = table.read(cursor.group(), owner) if cursor.sees("group") else Options(table)
    entries: list[tuple[list[ValueRange], RangeValue]] = []
    while not cursor.at_end:
        if entries and _at_last_run(cursor):
            return FormatDefinition(name, options, entries, position, cursor.position)
        entries.append((_ranges(cursor), _label(cursor)))
        cursor.accept(",")
    return FormatDefinition(name, options, entries, position)


def checked_name(name: str, position: Position) -> str:
    if not re.fullmatch(r"\$?[A-Z_](\w*[A-Z_])?", name, re.ASCII) or len(name) > 32:
        raise SasError(
            f"The name {name} is not valid: it has at most 32 letters, digits or underscores, "
            "and ends in neither a digit nor a period.",
            position,
        )
    return name


def _at_last_run(cursor: Cursor) -> bool:
    return cursor.sees("word", "run") and cursor.peek(1) is None


def _ranges(cursor: Cursor) -> list[ValueRange]:
    ranges = [_range(cursor)]
    while cursor.accept(","):
        ranges.append(_range(cursor))
    cursor.expect("=")
    return ranges


def _range(cursor: Cursor) -> ValueRange:
    first = cursor.index
    low = high = _value(cursor)
    excludes_low, excludes_high = bool(cursor.accept("<")), False
    if excludes_low and not cursor.sees("symbol", "-"):
        raise cursor.error("'-'")
    if cursor.accept("-"):
        excludes_high = bool(cursor.accept("<"))
        high = _value(cursor)
    return ValueRange(low, high, excludes_low, excludes_high, _typed_since(cursor, first))


def _value(cursor: Cursor) -> RangeValue:
    first, position = cursor.index, cursor.position
    if cursor.sees("text"):
        item = cursor.take()
        return RangeValue("quoted", item.value, position, item.suffix)
    if cursor.sees_number():
        cursor.number()
    elif not cursor.accept("."):
        cursor.take("word", "a value or a range")
    following = cursor.peek()
    if following and cursor.sees("word") and following.start == cursor.items[cursor.index - 1].end:
        cursor.take()  # `.A`, or unquoted text such as `1st`
    return RangeValue("bare", _typed_since(cursor, first).replace(" ", ""), position)


def _label(cursor: Cursor) -> RangeValue:
    first, position = cursor.index, cursor.position
    if cursor.sees("text"):
        return _value(cursor)
    if cursor.accept("["):
        while not cursor.accept("]"):
            cursor.take(expected="']'")
        return RangeValue("nested", _typed_since(cursor, first)[1:-1].strip(), position)
    if cursor.sees("group") and cursor.group().sees("symbol", "|"):
        return RangeValue("nested", _typed_since(cursor, first).strip("(|) "), position)
    cursor.index = first
    if cursor.sees_number():
        _value(cursor)
    else:
        cursor.take(expected="a label")
    while not (cursor.at_end or cursor.sees("symbol", ",", "=") or _starts_entry(cursor)):
        cursor.take()
    return RangeValue("bare", _typed_since(cursor, first), position)


def _starts_entry(cursor: Cursor) -> bool:
    """Whether an unquoted label, which may have several words, ends here."""
    first = cursor.index
    try:
        _ranges(cursor)
    except SasError:
        return False
    finally:
        cursor.index = first
    return cursor.items[first - 1].end < cursor.items[first].start


def _typed_since(cursor: Cursor, first: int) -> str:
    start, end = cursor.items[first].start, cursor.items[cursor.index - 1].end
    return " ".join(cursor.fragment.text[start:end].split())
