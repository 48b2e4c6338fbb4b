"""The typed tree, which runs either by column or by row.

Text in a variable has no trailing blanks; the tree pads it wherever they would matter.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from procreg.data.functions.base import Function
from procreg.datastep.blocks import SourceRows
from procreg.datastep.outputs import OutputBuffer
from procreg.datastep.slots import Slot
from procreg.errors import Position, SasError


@dataclass(eq=False)
class Array:
    """Its elements are `slots`, or else temporary `values`."""

    name: str
    bounds: Sequence[tuple[int, int]]
    is_text: bool
    length: int
    slots: Sequence[Slot] = ()
    values: list[Any] = field(default_factory=list)
    index_variable: Slot | None = None  # for a reference without a subscript

    def offset(self, subscripts: Sequence[float], position: Position) -> int:
        offset = 0
        for subscript, (low, high) in zip(subscripts, self.bounds, strict=True):
            if not low <= subscript < high + 1:
                shown = "missing" if subscript != subscript else f"{subscript:g}"
                raise SasError(
                    f"Array subscript out of range at line {position.line} column "
                    f"{position.column}. It is {shown}, and {self.name} runs from {low} to {high}.",
                    position,
                )
            offset = offset * (high - low + 1) + int(subscript // 1) - low
        return offset


class Const(NamedTuple):
    value: Any  # None is an argument left out


class Element(NamedTuple):
    array: Array
    subscripts: tuple["Value", ...]
    position: Position


class Operation(NamedTuple):
    function: Function
    arity: int
    position: Position


class Arithmetic(NamedTuple):
    """Operations that all give missing for a missing operand, after their operands (postfix)."""

    program: tuple["Value | Operation", ...]


class Apply(NamedTuple):
    function: Function
    arguments: tuple["Value", ...]
    position: Position
    length: int = 8


class LagQueue(NamedTuple):
    depth: int
    subtracts: bool  # DIF, not LAG


class Invoke(NamedTuple):
    """A call on something that lasts through the step, such as a file or a queue of lags.

    `queue` says what `action` does, if it is a single such queue.
    """

    action: Callable[..., Any]
    arguments: tuple["Value", ...] = ()
    is_text: bool = False
    length: int = 8
    queue: LagQueue | None = None


class Previous(NamedTuple):
    """LAG of one: what `value` was the last time here, kept in `memory`."""

    value: "Value"
    memory: Slot


class Compare(NamedTuple):
    relation: str
    left: "Value"
    right: "Value"
    plain: bool = False  # neither side can be a missing number


class Member(NamedTuple):
    """Whether the operand is one of `values`, none of which is a missing number."""

    operand: "Value"
    values: frozenset[float | str]


class Logic(NamedTuple):
    every: bool  # AND, not OR
    operands: tuple["Value", ...]


class Not(NamedTuple):
    operand: "Value"


Test = Compare | Member | Logic | Not
Place = Slot | Element
Stateful = Invoke | Previous
Value = Const | Place | Arithmetic | Apply | Stateful | Test


def is_text(value: Value) -> bool:
    match value:
        case Slot() | Invoke():
            return bool(value.is_text)
        case Const():
            return isinstance(value.value, str)
        case Element():
            return value.array.is_text
        case Apply():
            return value.function.is_text
        case Previous():
            return is_text(value.memory)
    return False


def length_of(value: Value) -> int:
    """A number has all 8 bytes, whatever it was read or copied from."""
    if not is_text(value):
        return 8
    match value:
        case Slot() | Invoke() | Apply():
            return value.length
        case Const(str(text)):
            return max(len(text), 1)
        case Element():
            return value.array.length
        case Previous():
            return value.memory.length
    return 8


class Assign(NamedTuple):
    target: Place
    value: Value


class Add(NamedTuple):
    """With `skips_missing` it is the sum statement; without, a loop's step."""

    target: Place
    value: Value
    skips_missing: bool = False


class Perform(NamedTuple):
    """A call whose results, if it has any, go to `targets`."""

    call: Apply | Invoke
    targets: tuple[Place, ...] = ()


class Branch(NamedTuple):
    cases: list[tuple[Value, "Steps"]]
    otherwise: "Steps"


class Loop(NamedTuple):
    """CONTINUE goes on at `after`."""

    test: Value
    body: "Steps"
    after: "Steps"
    most_passes: float = float("inf")


class Exit(NamedTuple):
    kind: str  # "delete", "stop", "leave" or "continue"


class Fail(NamedTuple):
    error: SasError


class Goto(NamedTuple):
    label: str


class Mark(NamedTuple):
    label: str


class Emit(NamedTuple):
    outputs: list[OutputBuffer]


class Fetch(NamedTuple):
    source: SourceRows


Step = Assign | Add | Perform | Branch | Loop | Exit | Fail | Goto | Mark | Emit | Fetch
Steps = list[Step]


class Program(NamedTuple):
    """`body` runs for each row of `source`, or else once, or until it stops if it `repeats`.

    `closing` ends each pass, however the body ended.
    """

    slots: Sequence[Slot]
    counter: Slot  # _N_
    source: SourceRows | None
    body: Steps
    closing: Steps
    repeats: bool
    outputs: Sequence[OutputBuffer]


class EndOfStep(Exception):
    """The data ran out, or STOP ran."""
