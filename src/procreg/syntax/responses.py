"""The MODEL statement of a generalized linear model: `y(event='1') = ...` or `r/n = ...`."""

from procreg.record import record
from procreg.syntax.effects import Effects, parse_effects
from procreg.syntax.items import Cursor
from procreg.syntax.options import Options, OptionTable
from procreg.syntax.source import Fragment
from procreg.syntax.variables import Name, read_name


@record
class ResponseFormula:
    response: Name
    trials: Name | None
    response_options: Options
    effects: Effects
    level_order: tuple[object, ...] = ()  # the categories of a Python caller's response


def parse_response_formula(table: OptionTable, fragment: Fragment) -> ResponseFormula:
    cursor = Cursor(fragment)
    response = read_name(cursor)
    options = table.read(cursor.group(), "the response") if cursor.sees("group") else Options(table)
    trials = read_name(cursor) if cursor.accept("/") else None
    cursor.expect("=")
    return ResponseFormula(response, trials, options, parse_effects(cursor.rest()))
