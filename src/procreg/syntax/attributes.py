"""LABEL, FORMAT, INFORMAT, ATTRIB and BY, which DATA steps and procedures share."""

from procreg import limits
from procreg.errors import SasError, unsupported
from procreg.record import record
from procreg.syntax.items import Cursor
from procreg.syntax.kinds import FORMAT, TEXT, Reader, read_format
from procreg.syntax.options import Option, OptionTable
from procreg.syntax.source import Fragment
from procreg.syntax.variables import Name, VariableList, parse_variables, read_name


@record
class Attribute:
    """Sets `field` of each variable: "label", "format", "informat", or "length" as `$8` or `8`."""

    variables: VariableList
    field: str
    value: str


@record
class ByList:
    """Each key is some variables, and whether they are in descending order."""

    keys: tuple[tuple[VariableList, bool], ...]
    notsorted: bool = False


def parse_labels(fragment: Fragment) -> list[Attribute]:
    cursor = Cursor(fragment)
    labels = []
    while not cursor.at_end:
        name = read_name(cursor)
        cursor.expect("=")
        text = cursor.text() if cursor.sees("text") else cursor.until_assignment().text
        labels.append(Attribute((name,), "label", text.rstrip()))
        cursor.accept(",")
    return labels


def parse_formats(fragment: Fragment, field: str = "format") -> list[Attribute]:
    """Variables that no format follows lose theirs."""
    cursor = Cursor(fragment)
    attributes = []
    start = 0
    while item := cursor.peek():
        if cursor.sees("word", "default") and cursor.sees_assignment():
            raise unsupported(f"DEFAULT= of the {field.upper()} statement", cursor.position)
        is_format = not item.suffix and "." in cursor.source(item).text
        if not is_format:
            cursor.take()
            continue
        names = fragment.text[start : item.start].rstrip()
        dollar = "$" if names.endswith("$") else ""  # `$ 8.` may be typed apart
        variables = parse_variables(fragment.slice(start, start + len(names) - len(dollar)))
        if not variables:
            raise cursor.error("a name")
        attributes.append(Attribute(variables, field, dollar + read_format(cursor)))
        start = item.end
    if rest := parse_variables(fragment.slice(start)):
        attributes.append(Attribute(rest, field, ""))
    return attributes


def _length(cursor: Cursor) -> str:
    position = cursor.position
    if cursor.sees("word") and cursor.source(cursor.items[cursor.index]).text.startswith("$"):
        dollar, digits = "$", cursor.word().strip("$.")
    else:
        dollar, digits = cursor.accept("$") or "", f"{cursor.number():.0f}"
    if not (digits.isdecimal() and 1 <= int(digits) <= limits.TEXT_LENGTH):
        raise SasError(f"A length must be from 1 to {limits.TEXT_LENGTH}.", position)
    return dollar + digits


_ATTRIB = OptionTable(
    Option("label", TEXT),
    Option("format", FORMAT),
    Option("informat", FORMAT),
    Option("length", Reader("length", _length)),
    unsupported="transcode",
)


def parse_attrib(fragment: Fragment) -> list[Attribute]:
    cursor = Cursor(fragment)
    attributes = []
    while not cursor.at_end:
        if not (variables := parse_variables(cursor.until_assignment())):
            raise cursor.error("a name")
        while cursor.sees_assignment():
            setting = _ATTRIB.read_one(cursor, "the ATTRIB statement")
            if setting:
                attributes.append(Attribute(variables, setting.option.name, setting.value))
    return attributes


def parse_by(fragment: Fragment) -> ByList:
    keys: list[tuple[VariableList, bool]] = []
    notsorted = descending = False
    for entry in parse_variables(fragment):
        word = entry.text.lower() if isinstance(entry, Name) else ""
        if word == "descending" and not descending:
            descending = True
        elif word == "notsorted":
            notsorted = True
        else:
            keys.append(((entry,), descending))
            descending = False
    if descending:
        raise SasError("Syntax error, expecting a name after DESCENDING.", fragment.position())
    return ByList(tuple(keys), notsorted)
