"""Lowers the forms of DO to one kind of loop."""

import math
from collections.abc import Callable, Sequence

from procreg.datastep.actions import Actions
from procreg.datastep.binding import Binder
from procreg.datastep.pdv import slots_of
from procreg.datastep.slots import Slot
from procreg.datastep.tree import (
    Add,
    Assign,
    Branch,
    Compare,
    Const,
    Exit,
    Fail,
    Logic,
    Loop,
    Not,
    Place,
    Steps,
    Value,
    is_text,
)
from procreg.errors import SasError
from procreg.syntax.datastep.nodes import Do, DoOver, Guard, LoopRange
from procreg.syntax.expressions import Expression, walk

_ZERO, _ONE = Const(0.0), Const(1.0)
_INVALID = (
    "Invalid DO loop control information, either the INITIAL or TO expression is missing or the "
    "BY expression is missing, zero, or invalid."
)


class Loops:
    """`body` binds a loop's statements. It is called after the DO statement's own variables."""

    def __init__(self, binder: Binder, actions: Actions) -> None:
        self._binder = binder
        self._actions = actions

    def do(self, statement: Do, body: Callable[[], Steps]) -> Steps:
        if statement.index_variable is None:
            tests, ends = self._guard(statement.guard)
            return [Loop(_all(tests), body(), _when(ends, [Exit("leave")]))]
        index = self._actions.target(statement.index_variable)
        series = statement.series
        if len(series) > 1 or not (series[0].stop or series[0].step):
            return self._listed(index, series, body)
        start, tests, step, passes = self._counted(index, series[0])
        more, ends = self._guard(series[0].guard)
        steps = body()
        moved = changes(steps, index)
        most = math.inf if more or moved else passes
        after = [*_when(ends, [Exit("leave")]), Add(index, step)]
        return [*start, Loop(_all(tests + more), steps, after, most)]

    def over(self, statement: DoOver, body: Callable[[], Steps]) -> Steps:
        name = statement.array
        array = self._binder.pdv.array(name.text, name.position)
        if not (index := array.index_variable):
            raise SasError("DO OVER needs an array of one dimension.", name.position)
        ((low, high),) = array.bounds
        start = self._actions.assign(index, Const(float(low)), name.position)
        test = Compare("<=", self._binder.read(index), Const(float(high)), plain=True)
        steps = body()
        moved = changes(steps, index)
        return [start, Loop(test, steps, [Add(index, _ONE)], math.inf if moved else high - low + 1)]

    def _guard(self, guard: Guard | None) -> tuple[list[Value], list[Value]]:
        """The tests to pass before the body, and those that end the loop after it."""
        if guard is None:
            return [], []
        test = self._binder.test(guard.condition)
        return ([], [test]) if guard.until else ([test], [])

    def _counted(self, index: Place, series: LoopRange) -> tuple[Steps, list[Value], Value, float]:
        """For `a TO b BY c`: its start, the tests to go on, its step, and its passes."""
        position = series.start.position
        start: Steps = []
        faults: list[Value] = []

        def fixed(node: Expression) -> Value:
            value = self._binder.number(node)
            if not (isinstance(value, Const) and value.value == value.value):
                start.append(Assign(slot := self._binder.pdv.hidden(), value))
                faults.append(Not(Compare("=", value := slot, slot, plain=True)))
            return value

        first = fixed(series.start)
        stop = fixed(series.stop) if series.stop else None
        step = fixed(series.step) if series.step else _ONE
        if not isinstance(step, Const) or not step.value:
            faults.append(Compare("=", step, _ZERO))
        start += _when(faults, [Fail(SasError(_INVALID, position))])
        start.append(self._actions.assign(index, first, position))
        if is_text(self._binder.read(index)):
            raise SasError("A DO loop with TO or BY needs a numeric index variable.", position)
        if stop is None:
            return start, [], step, math.inf
        rising, falling = (Compare(relation, index, stop, plain=True) for relation in ("<=", ">="))
        if not isinstance(step, Const):
            up, down = Compare(">", step, _ZERO), Compare("<", step, _ZERO)
            test = Logic(False, (Logic(True, (up, rising)), Logic(True, (down, falling))))
            return start, [test], step, math.inf
        passes = math.inf
        if isinstance(first, Const) and isinstance(stop, Const) and step.value:
            passes = max((stop.value - first.value) / step.value + 1, 0)
        return start, [rising if step.value > 0 else falling], step, passes

    def _listed(self, index: Place, items: Sequence[LoopRange], body: Callable[[], Steps]) -> Steps:
        """`item` counts through the list, and `fresh` tells that its next item is to begin."""
        item, fresh, going = (self._binder.pdv.hidden() for _ in range(3))
        advance: Steps = [Assign(fresh, _ONE)]
        starts: list[tuple[Value, Steps]] = []
        checks: list[tuple[Value, Steps]] = []
        afters: list[tuple[Value, Steps]] = []
        most = 0.0
        for number, series in enumerate(items, 1):
            is_current: Value = Compare("=", item, Const(float(number)))
            tests: list[Value] = []
            after = advance
            if series.stop or series.step:
                start, tests, step, passes = self._counted(index, series)
                after, most = [Add(index, step)], most + passes
            else:
                most += 1
                value = self._binder.value(series.start)
                start = [self._actions.assign(index, value, series.start.position)]
            more, ends = self._guard(series.guard)
            starts.append((is_current, start))
            if tests or more:
                checks.append((is_current, [Assign(going, _all(tests + more))]))
            if after is not advance:
                afters.append(
                    (is_current, [Branch([(ends[0], advance)], after)] if ends else after)
                )
        self._binder.read(index)
        steps = body()
        most = math.inf if changes(steps, index) else most
        begin: Steps = [Add(item, _ONE), Assign(fresh, _ZERO), Branch(starts, [])]
        last = Const(float(len(items)))
        opening: Steps = [*_when([fresh], begin), Assign(going, _ONE), Branch(checks, [])]
        unfinished = Logic(False, (Not(fresh), Compare("<", item, last)))
        closing = Branch([(going, [Branch(afters, advance)])], advance)
        loop = Loop(unfinished, [*opening, *_when([going], steps)], [closing], most)
        return [Assign(item, _ZERO), *advance, loop]


def _all(tests: Sequence[Value]) -> Value:
    return Logic(True, tuple(tests)) if len(tests) > 1 else tests[0] if tests else _ONE


def _when(tests: Sequence[Value], steps: Steps) -> Steps:
    """`steps` if any of the tests holds."""
    if not tests:
        return []
    return [Branch([(Logic(False, tuple(tests)) if len(tests) > 1 else tests[0], steps)], [])]


def changes(steps: Steps, index: Place) -> bool:
    """Whether the steps may assign to the index variable, by name or through an array."""
    targets = (step.target for step in walk(steps) if isinstance(step, Assign | Add))
    return not isinstance(index, Slot) or any(index in slots_of(target) for target in targets)
