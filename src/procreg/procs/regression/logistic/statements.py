"""The statements of PROC LOGISTIC that have a syntax of their own: ODDSRATIO, UNITS and ROC."""

from procreg.procs.model.held_values import AT
from procreg.procs.regression.logistic.options import LIMITS, POSITIVE
from procreg.record import record
from procreg.syntax.effects import Effects, parse_effects
from procreg.syntax.items import Cursor
from procreg.syntax.kinds import (
    TEXT,
    Choice,
    Reader,
)
from procreg.syntax.options import Option, OptionTable, flags
from procreg.syntax.source import Fragment
from procreg.syntax.statements import StatementSpec
from procreg.syntax.variables import Name, VariableList, parse_variables, read_name


@record
class Labelled:
    label: str
    rest: Fragment


def _labelled(fragment: Fragment) -> Labelled:
    cursor = Cursor(fragment)
    label = cursor.text() if cursor.sees("text") else ""
    return Labelled(label, cursor.rest())


@record
class RatioVariable:
    label: str
    variable: Name


def _parse_ratio(fragment: Fragment) -> RatioVariable:
    written = _labelled(fragment)
    cursor = Cursor(written.rest)
    variable = read_name(cursor)
    cursor.finish()
    return RatioVariable(written.label, variable)


ODDSRATIO = StatementSpec(
    "oddsratio",
    _parse_ratio,
    OptionTable(
        AT,
        Option("cl", LIMITS, "wald"),
        Option("diff", Choice("all ref"), "all"),
        Option("plconv", POSITIVE, 1e-4),
        unsupported="plmaxiter plsingular",
    ),
)


@record
class Unit:
    size: float
    in_deviations: bool = False  # a multiple of the variable's standard deviation


@record
class UnitList:
    variables: VariableList
    units: list[Unit]


def _read_units(cursor: Cursor) -> list[Unit]:
    units: list[Unit] = []
    while (
        not units or cursor.sees_number() or cursor.sees("word", "sd") or cursor.sees("symbol", "-")
    ):
        if cursor.sees_number():
            size = cursor.number()
            if in_deviations := bool(cursor.accept("*")):
                cursor.expect("sd")
            units.append(Unit(size, in_deviations))
        else:
            units.append(Unit(-1.0 if cursor.accept("-") else 1.0, True))
            cursor.expect("sd")
        cursor.accept(",")
    return units


def _parse_units(fragment: Fragment) -> list[UnitList]:
    cursor, lists = Cursor(fragment), []
    while not cursor.at_end:
        variables = parse_variables(cursor.source(cursor.take("word", "a variable")))
        cursor.expect("=")
        lists.append(UnitList(variables, _read_units(cursor)))
    return lists


UNITS = StatementSpec(
    "units", _parse_units, OptionTable(Option("default", Reader("units", _read_units))), ("unit",)
)


@record
class RocSpecification:
    label: str
    effects: Effects = ()
    predicted: Name | None = None


def _parse_roc(fragment: Fragment) -> RocSpecification:
    written = _labelled(fragment)
    cursor = Cursor(written.rest)
    if not (cursor.sees("word", "pred") and cursor.sees_assignment()):
        return RocSpecification(written.label, parse_effects(written.rest))
    cursor.index += 2
    variable = read_name(cursor)
    cursor.finish()
    return RocSpecification(written.label, predicted=variable)


ROC = StatementSpec("roc", _parse_roc, OptionTable(*flags("nooffset"), unsupported="link"))


@record
class RocComparison:
    """Against a reference curve (None for the first), of neighbours, or by written rows."""

    label: str
    reference: str | None = None
    adjacent: bool = False
    rows: tuple[tuple[float, ...], ...] = ()


def _parse_comparison(fragment: Fragment) -> RocComparison:
    written = _labelled(fragment)
    cursor, reference, rows = Cursor(written.rest), None, []
    adjacent = bool(cursor.accept("adjacentpairs"))
    if not adjacent and cursor.accept("reference", "ref") and cursor.sees("group"):
        reference = str(TEXT.read(cursor.group(), "REFERENCE"))
    while cursor.sees_number():
        row = []
        while cursor.sees_number():
            row.append(cursor.number())
        rows.append(tuple(row))
        cursor.accept(",")
    cursor.finish()
    return RocComparison(written.label, reference, adjacent, tuple(rows))


ROCCONTRAST = StatementSpec(
    "roccontrast",
    _parse_comparison,
    OptionTable(Option("estimate", Choice("rows allpairs"), bare="rows"), *flags("cov e")),
)
