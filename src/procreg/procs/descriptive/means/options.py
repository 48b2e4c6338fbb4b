"""The options and statements of PROC MEANS and PROC SUMMARY."""

from dataclasses import replace
from itertools import product

from procreg import limits
from procreg.errors import SasError
from procreg.procs.shared.common import BY, DATA, FREQ, ID, INPUT_STATEMENTS, VAR, WEIGHT
from procreg.procs.shared.levels import ORDER
from procreg.procs.shared.statistics import EXCLNPWGT, PERCENTILE_DEFINITION, STATISTICS, VARDEF
from procreg.record import record
from procreg.syntax.datasets import OUTPUT_DATASET
from procreg.syntax.items import Cursor
from procreg.syntax.kinds import ALPHA, Choice, Number, Reader, read_numbers
from procreg.syntax.options import Option, Options, OptionTable, Setting, flags
from procreg.syntax.source import Fragment
from procreg.syntax.statements import Statement, StatementSpec
from procreg.syntax.variables import Name, VariableList, parse_variables, read_name

LIMITS = ("lclm", "uclm")
_KEYWORDS = {name: statistic.aliases for name, statistic in STATISTICS.items()}
_KEYWORDS |= dict.fromkeys(LIMITS, ())
_DEFAULT_STATISTICS = ("n", "mean", "std", "min", "max")
_MOST_EXTREMES = 100


@record
class IdGroup:
    """Each of `keys` is a list of variables, and whether their highest values rank first."""

    keys: list[tuple[VariableList, bool]]
    flags: list[str]
    count: int
    sources: VariableList
    names: VariableList


def _variables(cursor: Cursor) -> VariableList:
    return parse_variables(cursor.rest())


def _new_names(cursor: Cursor) -> VariableList:
    """They reach to the next `name=`, or to IDGROUP, which has no equals sign."""
    items = []
    while not (cursor.at_end or cursor.sees_assignment() or cursor.sees("group", ahead=1)):
        items.append(cursor.take())
    return parse_variables(cursor.fragment.slice(items[0].start, items[-1].end)) if items else ()


def _id_group(cursor: Cursor) -> IdGroup:
    keys, written, count = [], [], 1
    while word := cursor.accept("min", "max", "missing", "miss", "obs", "last"):
        if word in ("min", "max"):
            keys.append((_variables(cursor.group()), word == "max"))
        else:
            written.append("missing" if word == "miss" else word)
    cursor.expect("out")
    if cursor.accept("[", "{"):
        count = int(Number(1, _MOST_EXTREMES, whole=True).read(cursor, "OUT[n]"))
        if not cursor.accept("]", "}"):
            raise cursor.error("']'")
    sources = _variables(cursor.group())
    cursor.expect("=")
    return IdGroup(keys, written, count, sources, _variables(cursor))


def _id_lists(cursor: Cursor) -> list[tuple[Name, VariableList]]:
    """`x(a b) y(c)`: each variable, and those to keep from the row where it is extreme."""
    id_lists = []
    while not cursor.at_end:
        key = read_name(cursor)
        id_lists.append((key, _variables(cursor.group()) if cursor.sees("group") else ()))
    return id_lists


_SOME_VARIABLES = Reader("variables", _variables)
_NAMES = Reader("names", _new_names)

OPTIONS = OptionTable(
    DATA,
    *(Option(name, aliases=aliases) for name, aliases in _KEYWORDS.items()),
    Option("clm"),
    Option("alpha", ALPHA, 0.05),
    Option("maxdec", Number(0, 15, whole=True)),
    Option("fw", Number(2, 32, whole=True), 12),
    Option("order", ORDER, "internal"),
    Option("qntldef", PERCENTILE_DEFINITION, 5, aliases=("pctldef",)),
    Option("qmethod", Choice("os", "p2 hist")),
    VARDEF,
    EXCLNPWGT,
    *flags("print noprint nway missing nonobs nolabels|nolabel chartype idmin threads nothreads"),
    *flags("printalltypes|printall descendtypes|descending|descend stackodsoutput|stackods"),
    cosmetic="sumsize notrap",
    unsupported="classdata completetypes exclusive printidvars printids qmarkers incas",
)

_CLASS = OptionTable(
    Option("order", ORDER),
    *flags("missing ascending|ascend descending|descend groupinternal"),
    unsupported="mlf preloadfmt exclusive",
)
_OUTPUT = OptionTable(
    Option("out", OUTPUT_DATASET),
    *(
        Option(name, _NAMES, aliases=aliases, bare=(), arguments=_SOME_VARIABLES)
        for name, aliases in _KEYWORDS.items()
    ),
    Option("idgroup", aliases=("idgrp",), arguments=Reader("request", _id_group)),
    *(Option(name, _NAMES, arguments=Reader("lists", _id_lists)) for name in ("maxid", "minid")),
)
_OUTPUT_OPTIONS = OptionTable(
    *flags("autoname autolabel noinherit ways"), unsupported="levels keeplen"
)


def requested_statistics(options: Options) -> list[str]:
    names = [n for name in options for n in (LIMITS if name == "clm" else [name])]
    return list(dict.fromkeys(n for n in names if n in _KEYWORDS)) or [*_DEFAULT_STATISTICS]


def statistic_settings(statement: Statement) -> list[Setting]:
    return [setting for setting in statement.body.settings if setting.option.name in _KEYWORDS]


def _parse_types(fragment: Fragment) -> list[tuple[Name, ...]]:
    return _types(Cursor(fragment))


def _types(cursor: Cursor) -> list[tuple[Name, ...]]:
    """`a*(b c) ()` is a*b, a*c, and the total."""
    types: list[tuple[Name, ...]] = []
    while not cursor.at_end:
        crossed = _factor(cursor)
        while cursor.accept("*"):
            position, factor = cursor.position, _factor(cursor)
            if len(crossed) * len(factor) > limits.LIST_LENGTH:
                raise SasError("The TYPES statement asks for too many types.", position)
            crossed = [left + right for left, right in product(crossed, factor)]
        types += crossed
    return types


def _factor(cursor: Cursor) -> list[tuple[Name, ...]]:
    if cursor.sees("group"):
        inside = cursor.group()
        if any(item.kind == "group" for item in inside.items):
            raise inside.error("names without further parentheses")
        return _types(inside) or [()]
    return [(read_name(cursor),)]


def _parse_ways(fragment: Fragment) -> list[float]:
    cursor = Cursor(fragment)
    ways = read_numbers(cursor)
    cursor.finish()
    return ways


CLASS = StatementSpec("class", parse_variables, _CLASS, aliases=("classes",))
OUTPUT = StatementSpec("output", _OUTPUT, _OUTPUT_OPTIONS)
TYPES = StatementSpec("types", _parse_types)
WAYS = StatementSpec("ways", _parse_ways)
STATEMENTS = (
    replace(VAR, options=OptionTable(unsupported="weight")),
    CLASS,
    OUTPUT,
    TYPES,
    WAYS,
    BY,
    ID,
    WEIGHT,
    FREQ,
    *INPUT_STATEMENTS,
)
