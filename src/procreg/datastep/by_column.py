"""Runs a step that keeps no state between rows, a block of columns at a time."""

import math
from collections import defaultdict
from itertools import groupby
from typing import Any

import numpy as np

from procreg.data.functions.base import Environment, Function
from procreg.datastep.blocks import StepBlock, as_values, joined
from procreg.datastep.column_values import ColumnEvaluator, Rows, is_column, item, spread, within
from procreg.datastep.diagnostics import Diagnostics
from procreg.datastep.outputs import OutputBuffer
from procreg.datastep.slots import Slot
from procreg.datastep.texts import Texts
from procreg.datastep.tree import (
    Add,
    Assign,
    Branch,
    Element,
    Emit,
    Exit,
    Fail,
    Fetch,
    Goto,
    Loop,
    Perform,
    Place,
    Program,
    Stateful,
    Step,
    Steps,
)
from procreg.errors import SasError
from procreg.syntax.expressions import walk

_NO_ROWS = np.zeros(0, dtype=np.intp)
_MOST_PASSES = 10_001
# A loop with OUTPUT takes a block in parts, so that what it writes stays within bounds.
_CELLS_AT_ONCE, _LEAST_PART = 1 << 22, 1000


def keeps_no_state(program: Program) -> bool:
    source = program.source
    if source is None or source.sticky or program.closing:
        return False
    renewed = {*source.slots, program.counter}
    if any(slot.retained and slot.assigned and slot not in renewed for slot in program.slots):
        return False
    return not any(map(_needs_rows, walk(program.body))) and _part_rows(program) >= _LEAST_PART


def _part_rows(program: Program) -> float:
    cells = sum(_cells_written([node]) for node in walk(program.body) if isinstance(node, Loop))
    return _CELLS_AT_ONCE / cells if cells else math.inf


def _cells_written(steps: Steps) -> float:
    """At most, for one row."""
    cells = 0.0
    for step in steps:
        match step:
            case Emit(outputs):
                cells += sum(len(output.slots) + 1 for output in outputs)
            case Loop(body=body, most_passes=passes):
                cells += passes * _cells_written(body)
            case Branch(cases, otherwise):
                cells += max(map(_cells_written, [otherwise, *(way for _, way in cases)]))
    return cells


def _needs_rows(node: Any) -> bool:
    match node:
        case Function():
            return node.stateful
        case Exit():
            return node.kind != "delete"
        case Loop():
            return node.most_passes > _MOST_PASSES
        case Assign(target=Element(array)) if not array.slots:
            return True
        case Add():
            return node.skips_missing
    return isinstance(node, Stateful | Perform | Fetch | Goto)


def run_by_column(program: Program, environment: Environment, diagnostics: Diagnostics) -> None:
    assert program.source
    done, most = 0, _part_rows(program)

    def run_part(block: StepBlock, start: int, size: int) -> None:
        run, before = ColumnRun(size, environment, diagnostics), done + start
        run.faults += [] if start else [(0, note) for note in block.notes]
        for slot, column in block.columns.items():
            run.load(slot, as_values(column if size == block.size else column[start:][:size]))
        if program.counter.used:
            run.load(program.counter, np.arange(before + 1.0, before + 1.0 + size))
        try:
            run.steps(program.body, None)
        except SasError:
            if size == 1:
                raise
        else:
            _report(run, program, before, diagnostics)
            run.write()
            return
        # The error must be that of the first row to fail, after the notes of the rows before it.
        run_part(block, start, size // 2)
        run_part(block, start + size // 2, size - size // 2)

    for block in program.source.blocks():
        stride = int(min(most, block.size)) or 1
        for start in range(0, block.size, stride):
            run_part(block, start, min(stride, block.size - start))
        done += block.size
        program.source.used(block, block.size)


def _report(run: ColumnEvaluator, program: Program, done: int, diagnostics: Diagnostics) -> None:
    shown = [slot for slot in program.slots if slot.name and slot is not program.counter]
    for row, faults in groupby(sorted(run.faults, key=lambda fault: fault[0]), lambda f: f[0]):
        for _, note in faults:
            diagnostics.fail(note)
        diagnostics.report(((slot, item(run.get(slot, None), row)) for slot in shown), done + row)


class ColumnRun(ColumnEvaluator):
    """A step takes the rows that reach it, and returns those that go on: the same object if all."""

    def __init__(self, count: int, environment: Environment, diagnostics: Diagnostics) -> None:
        super().__init__(count, environment, diagnostics)
        self._emitted: dict[OutputBuffer, list[tuple[Rows, list[Any]]]] = defaultdict(list)

    def steps(self, steps: Steps, rows: Rows) -> Rows:
        for step in steps:
            if not self.size(rows):
                break
            rows = self._step(step, rows)
        return rows

    def _step(self, step: Step, rows: Rows) -> Rows:
        match step:
            case Assign():
                self._assign(step.target, self.value(step.value, rows), rows)
            case Add(target, amount):
                self._assign(target, self.value(target, rows) + self.value(amount, rows), rows)
            case Branch():
                return self._branch(step, rows)
            case Loop():
                return self._loop(step, rows)
            case Emit():
                for output in step.outputs:
                    values = [self.get(slot, rows) for slot in output.slots]
                    self._emitted[output].append((rows, values))
            case Exit():
                return _NO_ROWS
            case Fail():
                raise step.error
        return rows

    def _assign(self, target: Place, value: Any, rows: Rows) -> None:
        if isinstance(target, Slot):
            self.put(target, value, rows)
            return
        for offset, places in self.offsets(target, rows):
            part = value[places] if places is not None and is_column(value) else value
            self.put(target.array.slots[offset], part, within(rows, places))

    def _split(self, passed: np.ndarray, rows: Rows) -> tuple[Rows, Rows]:
        count = np.count_nonzero(passed)
        if count in (0, len(passed)):
            return (rows, _NO_ROWS) if count else (_NO_ROWS, rows)
        return within(rows, np.flatnonzero(passed)), within(rows, np.flatnonzero(~passed))

    def _branch(self, branch: Branch, rows: Rows) -> Rows:
        survivors = []
        waiting = rows
        for test, steps in branch.cases:
            if self.size(waiting):
                chosen, waiting = self._split(self.test(test, waiting), waiting)
                survivors.append(self.steps(steps, chosen))
        return self._gathered([*survivors, self.steps(branch.otherwise, waiting)], rows)

    def _loop(self, loop: Loop, rows: Rows) -> Rows:
        survivors = []
        going = rows
        while self.size(going):
            going, finished = self._split(self.test(loop.test, going), going)
            survivors.append(finished)
            going = self.steps([*loop.body, *loop.after], going)
        return self._gathered(survivors, rows)

    def _gathered(self, parts: list[Rows], rows: Rows) -> Rows:
        if sum(map(self.size, parts)) == self.size(rows):
            return rows
        some = [part for part in parts if part is not None and len(part)] or [_NO_ROWS]
        return some[0] if len(some) == 1 else np.sort(np.concatenate(some), kind="stable")

    def write(self) -> None:
        for output, pieces in self._emitted.items():
            tables = [[_stored(v, self.size(rows)) for v in values] for rows, values in pieces]
            columns = [joined(parts) for parts in zip(*tables, strict=True)]
            if len(pieces) > 1:
                numbers = [np.arange(self.count) if rows is None else rows for rows, _ in pieces]
                order = np.argsort(np.concatenate(numbers), kind="stable")
                columns = [column.take(order) for column in columns]
            output.append(columns, sum(self.size(rows) for rows, _ in pieces))


def _stored(value: Any, size: int) -> Any:
    column = spread(value, size)
    return column.column() if isinstance(column, Texts) else column
