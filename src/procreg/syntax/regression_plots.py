"""The requests of PROC REG's PLOT statement: `y*x='*' r.*(p. x1-x3)`."""

from procreg import limits
from procreg.errors import SasError
from procreg.record import record
from procreg.syntax.items import Cursor
from procreg.syntax.source import Fragment
from procreg.syntax.variables import Name, numbered_names, read_name


@record(slots=True)
class PlotPair:
    """A name that ends in a dot is a statistic. `symbol` is text, or a variable that gives it."""

    y: Name
    x: Name
    symbol: str | Name | None = None


def parse_plot_pairs(fragment: Fragment) -> tuple[PlotPair, ...]:
    cursor, pairs = Cursor(fragment), list[PlotPair]()
    while not cursor.at_end:
        vertical = _side(cursor)
        cursor.expect("*")
        horizontal = _side(cursor)
        symbol = _symbol(cursor) if cursor.accept("=") else None
        if len(pairs) + len(vertical) * len(horizontal) > limits.LIST_LENGTH:
            message = f"A PLOT statement may ask for at most {limits.LIST_LENGTH:,} plots."
            raise SasError(message, cursor.position)
        pairs += [PlotPair(y, x, symbol) for y in vertical for x in horizontal]
    return tuple(pairs)


def _side(cursor: Cursor) -> list[Name]:
    if not cursor.sees("group"):
        return [read_name(cursor)]
    inside, names = cursor.group(), list[Name]()
    while not (names and inside.at_end):
        first = read_name(inside)
        names += numbered_names(first, read_name(inside)) if inside.accept("-") else [first]
    return names


def _symbol(cursor: Cursor) -> str | Name | None:
    if cursor.sees("number"):  # of a SYMBOL statement, which only sets looks
        cursor.take()
        return None
    return cursor.text() if cursor.sees("text") else read_name(cursor)
