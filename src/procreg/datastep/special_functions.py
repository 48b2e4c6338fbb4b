"""Functions that need more than their arguments' values: a format, an array, or a memory."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

from procreg import limits
from procreg.data.formats.base import Format
from procreg.data.formats.catalog import FormatCatalog
from procreg.data.functions.base import Function
from procreg.data.missing import MISSING, plain
from procreg.datastep.pdv import Pdv
from procreg.datastep.slots import Slot
from procreg.datastep.tree import (
    Apply,
    Const,
    Element,
    Invoke,
    LagQueue,
    Place,
    Previous,
    Value,
    is_text,
    length_of,
)
from procreg.errors import Position, SasError
from procreg.syntax.expressions import Argument, Call, Chain, FormatName, NumberLiteral
from procreg.syntax.variables import Name


class ArgumentBinder(Protocol):
    """What these functions need of the binder that calls them."""

    pdv: Pdv
    formats: FormatCatalog

    def place(self, node: Name | Call, text: bool = False) -> Place: ...

    def arguments(
        self, function: Function, passed: Sequence[Argument | Place], call: Call, exact: bool
    ) -> tuple[Value, ...]: ...


Special = Callable[[ArgumentBinder, Call, bool], Value]
_LAG = re.compile(r"(LAG|DIF)(\d{0,9})")
_BOUND = re.compile(r"(DIM|LBOUND|HBOUND)(\d{0,2})")
_ATTRIBUTES: dict[str, Callable[[Slot], float | str]] = {
    "VNAME": lambda slot: slot.name,
    "VLABEL": lambda slot: slot.label or slot.name,
    "VTYPE": lambda slot: "C" if slot.is_text else "N",
    "VLENGTH": lambda slot: float(slot.length),
    "VFORMAT": lambda slot: slot.format or (f"${slot.length}." if slot.is_text else "BEST12."),
}


def find(name: str) -> Special | None:
    name = name.upper()
    if _LAG.fullmatch(name):
        return _lag
    if _BOUND.fullmatch(name):
        return _bound
    return _described if name in _ATTRIBUTES else {"PUT": _put, "INPUT": _input}.get(name)


@contextmanager
def located(position: Position) -> Iterator[None]:
    """Point an error that has no place at this one."""
    try:
        yield
    except SasError as error:
        raise error.at(position) from None


def attribute(place: Place, get: Callable[[Slot], Any], of_temporary: float | str) -> Value:
    """Something about the variable that `place` stands for, which must not change later."""
    if isinstance(place, Slot):
        return Const(get(place))
    answers = {get(slot) for slot in place.array.slots} or {float(of_temporary)}
    return Const(answers.pop()) if len(answers) == 1 else _looked_up(place, get, False)


def _looked_up(place: Place, get: Callable[[Slot], Any], text: bool) -> Value:
    length = 200
    if isinstance(place, Slot):
        function = Function("attribute", "", lambda: get(place), is_text=text)
        return Apply(function, (), Position("", 0), length)
    array, subscripts, position = place

    def look_up(*numbers: float) -> Any:
        return get(array.slots[array.offset(numbers, position)])

    # Stateful, so that it never meets a subscript that no row has.
    function = Function("attribute", "n*", look_up, is_text=text, stateful=True)
    return Apply(function, subscripts, position, length)


def _described(binder: ArgumentBinder, call: Call, exact: bool) -> Value:
    name = call.name.upper()
    node = call.arguments[0] if len(call.arguments) == 1 else None
    place = binder.place(node) if isinstance(node, Name | Call) else None
    if place is None or (isinstance(place, Element) and not place.array.slots):
        raise SasError(f"{name} takes one variable, or an element of an array.", call.position)
    return _looked_up(place, _ATTRIBUTES[name], name != "VLENGTH")


def _bound(binder: ArgumentBinder, call: Call, exact: bool) -> Value:
    match = _BOUND.fullmatch(call.name.upper())
    assert match
    name, *more = call.arguments or (None,)
    if not isinstance(name, Name) or name.text.upper() not in binder.pdv.arrays or len(more) > 1:
        text = "The DIM, LBOUND, and HBOUND functions require an array name for the first argument."
        raise SasError(text, call.position)
    bounds = binder.pdv.arrays[name.text.upper()].bounds

    def bound(dimension: float) -> float:
        if not 1 <= dimension <= len(bounds):
            raise SasError(f"The array {name.text} has no such dimension.", call.position)
        low, high = bounds[int(dimension) - 1]
        return float({"DIM": high - low + 1, "LBOUND": low, "HBOUND": high}[match[1]])

    function = Function(match[1], "n", bound)
    (which,) = (
        binder.arguments(function, more, call, False) if more else [Const(int(match[2] or 1))]
    )
    if isinstance(which, Const):
        return Const(bound(which.value))
    return Apply(function, (which,), call.position)


def _lag(binder: ArgumentBinder, call: Call, exact: bool) -> Value:
    match = _LAG.fullmatch(call.name.upper())
    assert match
    kind, depth = match[1], int(match[2] or 1)
    if depth > limits.ARRAY_LENGTH:
        raise SasError(f"A lag may be at most {limits.ARRAY_LENGTH:,}.", call.position)
    function = Function(match[0], "a" if kind == "LAG" else "n", str)
    (value,) = binder.arguments(function, call.arguments, call, exact)
    text, length = is_text(value), length_of(value)
    padding = " " * length if exact else ""
    blank = padding if text else MISSING
    if not (isinstance(value, Element) and value.array.slots):
        if kind == "DIF" or depth != 1:
            queue = LagQueue(depth, kind == "DIF")
            return Invoke(_queue(kind, depth, blank), (value,), text, length, queue)
        memory = binder.pdv.hidden(text, length)
        memory.initial = blank
        return Previous(value, memory)
    queues: dict[tuple[float, ...], Callable[[Any], Any]] = {}  # each element has its own

    def shift_element(new: Any, *subscripts: float) -> Any:
        if subscripts not in queues:
            queues[subscripts] = _queue(kind, depth, blank)
        return queues[subscripts](new)

    return Invoke(shift_element, (value, *value.subscripts), text, length)


def _queue(kind: str, depth: int, blank: Any) -> Callable[[Any], Any]:
    queue = deque([blank] * depth)
    push, pop = queue.append, queue.popleft

    def lag(value: Any) -> Any:
        push(value)
        return pop()

    return lag if kind == "LAG" else lambda value: plain(value - lag(value))


def format_argument(call: Call) -> FormatName:
    """The second argument of PUT or INPUT. The parser reads `8.2` and `8. -L` as arithmetic."""
    node: Argument = call.arguments[1] if len(call.arguments) == 2 else None
    alignment = ""
    if isinstance(node, Chain) and [operator.symbol for operator in node.operators] == ["-"]:
        node, side = node.operands
        alignment = side.text.upper() if isinstance(side, Name) else "?"
    if (
        isinstance(node, NumberLiteral)
        and "." in node.spelling
        and alignment in ("", "L", "R", "C")
    ):
        return FormatName(node.spelling, node.position, 0, alignment)
    if isinstance(node, FormatName):
        return node
    text = f"The {call.name.upper()} function takes a value and a format, such as 8.2 or $10."
    raise SasError(text, call.position)


def fitting_format(binder: ArgumentBinder, spelling: str, text: bool, position: Position) -> Format:
    """As in SAS, text takes the format of the same name with a `$`."""
    if text and not spelling.startswith("$"):
        spelling = f"${spelling}"
    with located(position):
        named_format = binder.formats.get(spelling)
    if named_format.is_text and not text:
        raise SasError(f"The character format {spelling} cannot write a number.", position)
    return named_format


def aligned(format: Format, alignment: str) -> Callable[[Any], str]:
    justify = {"L": str.ljust, "R": str.rjust, "C": str.center}.get(alignment)
    return (lambda value: justify(format(value).strip(" "), format.width)) if justify else format


def _put(binder: ArgumentBinder, call: Call, exact: bool) -> Value:
    name = format_argument(call)
    kind = Function("PUT", "c" if name.spelling.startswith("$") else "a", str)
    (value,) = binder.arguments(kind, call.arguments[:1], call, exact)
    format = fitting_format(binder, name.spelling, is_text(value), name.position)
    write, plain = aligned(format, name.alignment), None if name.alignment else format
    function = Function("PUT", "a", write, is_text=True, format=plain)
    return Apply(
        function, (value,), call.position, format.width if format.sized else length_of(value)
    )


def _input(binder: ArgumentBinder, call: Call, exact: bool) -> Value:
    name = format_argument(call)
    (value,) = binder.arguments(Function("INPUT", "c", str), call.arguments[:1], call, False)
    with located(name.position):
        informat = binder.formats.get_informat(name.spelling)
    room = informat.width if informat.sized else limits.TEXT_LENGTH
    length = informat.width if informat.sized else length_of(value)

    def read(text: str) -> Any:
        try:
            result = informat(text[:room])
        except ValueError:
            if not name.quiet:
                raise
            return "" if informat.is_text else MISSING
        return result.ljust(length) if informat.is_text else result

    function = Function("INPUT", "c", read, is_text=informat.is_text, format=informat)
    return Apply(function, (value,), call.position, length)
