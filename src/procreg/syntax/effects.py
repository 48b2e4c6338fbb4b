"""The effects of a linear model as typed, and the CLASS statement."""

from typing import Any

from procreg.errors import SasError, unsupported
from procreg.record import record
from procreg.syntax.grammar import Grammar
from procreg.syntax.items import Cursor
from procreg.syntax.options import Options, OptionTable
from procreg.syntax.source import Fragment
from procreg.syntax.variables import (
    Name,
    NameList,
    VariableBuilder,
    VariableList,
    numbered_names,
    parse_variables,
    split_long_model,
)


@record(slots=True)
class Crossing:
    """`a*b(c d)`"""

    crossed: tuple[Name, ...]
    nested: tuple[Name, ...] = ()


@record(slots=True)
class BarredEffects:
    """`a|b|c@2`. A lone effect has one part."""

    parts: tuple[Crossing, ...]
    most: int | None = None


# Each variable of a list is an effect.
Effects = tuple[BarredEffects | VariableList | NameList, ...]


@record(slots=True)
class LinearFormula:
    responses: VariableList
    effects: Effects


@record(slots=True)
class ClassEntry:
    variables: VariableList
    options: Options  # those in parentheses after the variables


class _EffectsBuilder(VariableBuilder):
    def linear_model(self, children: list[Any]) -> LinearFormula:
        return LinearFormula(*children)

    def responses(self, children: list[VariableList]) -> VariableList:
        return self.variables(children)

    def effects(self, children: list[Any]) -> Effects:
        return tuple(children)

    def numbered_range(self, children: list[Name]) -> Any:
        return numbered_names(*children)

    def listed(self, children: list[VariableList]) -> VariableList:
        return children[0]

    def bars(self, children: list[Any]) -> BarredEffects | VariableList:
        *parts, most = children
        if most is not None and not (most.isdigit() and int(most) > 0):
            raise SasError("A whole number above 0 must follow @.", self.at(most))
        if len(parts) == len(parts[0].crossed) == 1 and not parts[0].nested:
            alone = self.single(list(parts[0].crossed))
            if not isinstance(alone[0], Name):  # _numeric_
                return alone
        return BarredEffects(tuple(parts), most and int(most))

    def crossing(self, children: list[Any]) -> Crossing:
        return Crossing(tuple(children[:-1]), children[-1] or ())

    def nest(self, children: list[Any]) -> tuple[Name, ...]:
        return (*children[:-1], *(children[-1] or ()))


_GRAMMAR = Grammar(
    "variables", "effects", starts=["linear_model", "effects"], builder=_EffectsBuilder
)


def parse_linear_model(fragment: Fragment) -> LinearFormula:
    if parts := split_long_model(fragment):
        return LinearFormula(_GRAMMAR.parse("linear_model", parts[0]).responses, (parts[1],))
    return _GRAMMAR.parse("linear_model", fragment)


def parse_effects(fragment: Fragment) -> Effects:
    return _GRAMMAR.parse("effects", fragment)


def parse_class(fragment: Fragment, table: OptionTable) -> tuple[ClassEntry, ...]:
    """`a b(ref='x') c1-c3(desc)`: parentheses belong to the name or list just before them."""
    cursor, entries, start = Cursor(fragment), [], 0
    while not cursor.at_end:
        if not cursor.sees("group"):
            cursor.take()
            continue
        position, group = cursor.position, cursor.items[cursor.index]
        before = cursor.items[: cursor.index]
        if not before or before[-1].start < start:
            raise SasError("Syntax error, expecting a name before '('.", position)
        first = len(before) - 1
        while first and "symbol" in (before[first].kind, before[first - 1].kind):
            first -= 1
        split = max(before[first].start, start)
        entries.append(ClassEntry(parse_variables(fragment.slice(start, split)), Options(table)))
        variables = parse_variables(fragment.slice(split, group.start))
        entries.append(ClassEntry(variables, table.read(cursor.group(), "a CLASS variable")))
        start = group.end
    entries.append(ClassEntry(parse_variables(fragment.slice(start)), Options(table)))
    return tuple(entry for entry in entries if entry.variables)


def read_effect(cursor: Cursor) -> Effects:
    """One effect among options or coefficients: `a`, `a*b`, `b(a)`."""
    first = last = cursor.take("word", "an effect")
    while cursor.accept("*"):
        last = cursor.take("word", "a name")
    if cursor.sees("group"):
        last = cursor.take()
    return parse_effects(cursor.fragment.slice(first.start, last.end))


@record(slots=True)
class LinearFunctions:
    """The body of CONTRAST or ESTIMATE. Each row pairs effects with their coefficients."""

    label: str
    rows: tuple[tuple[tuple[Effects, tuple[float, ...]], ...], ...]


def read_effects(cursor: Cursor) -> Effects:
    """One effect, or several in parentheses."""
    return parse_effects(cursor.group().rest()) if cursor.sees("group") else read_effect(cursor)


def parse_functions(fragment: Fragment) -> LinearFunctions:
    cursor = Cursor(fragment)
    label = cursor.text()
    rows = [read_coefficients(cursor)]
    while cursor.accept(",") and not cursor.at_end:
        rows.append(read_coefficients(cursor))
    cursor.finish()
    return LinearFunctions(label, tuple(rows))


def read_coefficients(cursor: Cursor) -> tuple[tuple[Effects, tuple[float, ...]], ...]:
    parts: list[tuple[Effects, tuple[float, ...]]] = []
    while not parts or cursor.sees("word"):
        parts.append((read_effect(cursor), _numbers(cursor)))
    return tuple(parts)


@record(slots=True)
class LabelledFunctions:
    """As `LinearFunctions`, but each row may have its own label and `(divisor=n)`."""

    labels: tuple[str, ...]
    rows: tuple[tuple[tuple[Effects, tuple[float, ...]], ...], ...]
    divisors: tuple[float, ...]


def parse_labelled_functions(fragment: Fragment) -> LabelledFunctions:
    cursor, labels, rows, divisors = Cursor(fragment), list[str](), [], []
    if bracket := next((i for i in cursor.items if i.kind == "symbol" and i.value == "["), None):
        raise unsupported("A coefficient in brackets", fragment.position(bracket.start))
    while not labels or (cursor.accept(",") and not cursor.at_end):
        labels.append(cursor.text() if cursor.sees("text") else f"Row {len(labels) + 1}")
        rows.append(read_coefficients(cursor))
        divisors.append(_row_divisor(cursor))
    cursor.finish()
    return LabelledFunctions(tuple(labels), tuple(rows), tuple(divisors))


PlacedCoefficient = tuple[float, tuple[float, ...]]  # `[-1, 2 3]`: a value, and levels' numbers


@record(slots=True)
class MeansCombinations:
    """The body of LSMESTIMATE. A row has coefficients in the cells' order, or placed ones."""

    effect: Effects
    labels: tuple[str, ...]
    rows: tuple[tuple[tuple[float, ...], tuple[PlacedCoefficient, ...]], ...]
    divisors: tuple[float, ...]


def parse_means_combinations(fragment: Fragment) -> MeansCombinations:
    cursor, labels, rows, divisors = Cursor(fragment), list[str](), [], []
    effect = read_effect(cursor)
    while not labels or (cursor.accept(",") and not cursor.at_end):
        labels.append(cursor.text() if cursor.sees("text") else f"Row {len(labels) + 1}")
        placed = []
        while cursor.accept("["):
            value = cursor.number()
            cursor.accept(",")
            placed.append((value, _numbers(cursor)))
            cursor.expect("]")
        rows.append((() if placed else _numbers(cursor), tuple(placed)))
        divisors.append(_row_divisor(cursor))
    cursor.finish()
    return MeansCombinations(effect, tuple(labels), tuple(rows), tuple(divisors))


def _numbers(cursor: Cursor) -> tuple[float, ...]:
    numbers = [cursor.number()]
    while cursor.sees_number():
        numbers.append(cursor.number())
    return tuple(numbers)


def _row_divisor(cursor: Cursor) -> float:
    if not (cursor.sees("group") or cursor.sees("word", "divisor")):
        return 1.0
    with cursor.optional_group() as source:
        source.expect("divisor")
        source.expect("=")
        return source.number()
