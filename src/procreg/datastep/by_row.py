"""Runs any step, by compiling it into a Python function that loops over the rows."""

import ast
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from procreg.data.functions.base import Environment
from procreg.datastep import python_code as py
from procreg.datastep.diagnostics import Diagnostics
from procreg.datastep.flattening import flattened
from procreg.datastep.outputs import OutputBuffer
from procreg.datastep.python_code import Code
from procreg.datastep.row_streams import CELLS_AT_ONCE, RowBuffer, RowStream, untouched_slots
from procreg.datastep.row_values import RowValues
from procreg.datastep.slots import Slot
from procreg.datastep.tree import (
    Apply,
    Assign,
    Const,
    EndOfStep,
    Fetch,
    Place,
    Program,
    Value,
)
from procreg.syntax.expressions import walk

_ROW = py.load("row")


class _NextRow(Exception):
    pass


def run_by_row(program: Program, environment: Environment, diagnostics: Diagnostics) -> None:
    if _draws_only_normals(program):
        environment.streams.draws_only_normals = True
    compiler = _Compiler(program, environment, diagnostics)
    try:
        py.function_from(compiler.function_body(), compiler.names)()
    finally:
        for stream in compiler.streams:
            stream.close()
    for buffer in compiler.buffers.values():
        buffer.flush()


def _draws_only_normals(program: Program) -> bool:
    """Whether it calls RAND, and for no other distribution."""
    nodes = walk([program.body, program.closing])
    names = [n.arguments[0] for n in nodes if isinstance(n, Apply) and n.function.name == "RAND"]
    return bool(names) and all(
        isinstance(name, Const) and name.value.strip().upper().startswith("NORM") for name in names
    )


class _Compiler(RowValues):
    def __init__(
        self, program: Program, environment: Environment, diagnostics: Diagnostics
    ) -> None:
        super().__init__(program, environment, diagnostics)
        self._leader: RowStream | None = None
        self._left_behind = untouched_slots(program)  # these are never unpacked
        if source := program.source:
            unpacked = [slot for slot in source.slots if slot not in self._left_behind]
            self._leader = RowStream(source, unpacked, diagnostics)
        self.streams = [self._leader] if self._leader else []
        self.buffers = {o: RowBuffer(o, self._leader, program) for o in program.outputs}
        self._check = py.when(
            self.share(diagnostics.failed),
            [ast.Expr(py.call(self.share(self._report), py.call(self.share(locals))))],
        )
        self._closing = [self._check, *self.steps(program.closing)]

    def function_body(self) -> Code:
        program = self._program
        slots = [slot for slot in program.slots if slot not in self._left_behind]
        opening = self._reset()
        if program.counter.used:
            number = ast.BinOp(_ROW, ast.Add(), ast.Constant(1.0))
            opening.append(py.assign(self.value(program.counter), number))
        body = self.steps(program.body)
        if self._flat:
            body = flattened(body)
        body = [py.attempt(body, self.share(_NextRow), [ast.Pass()])]
        target: ast.expr = _ROW
        rows: Any = count() if program.repeats else range(1)
        if self._leader and program.source:
            target, copies = self._unpacking(self._leader, program.source.sticky, _ROW)
            rows, opening = self._leader.rows, copies + opening
        loop = ast.For(py.stored(target), self.share(rows), opening + body + self._closing, [])
        start = [
            py.assign(_ROW, ast.Constant(0)),
            *self.steps([Assign(s, Const(s.start)) for s in slots]),
        ]
        return [*start, py.attempt([loop], self.share(EndOfStep), [self._check])]

    def _report(self, names: dict[str, Any]) -> None:
        self._diagnostics.report(self._shown(names), names["row"])

    def _shown(self, names: dict[str, Any]) -> Iterator[tuple[Slot, Any]]:
        for slot in self._program.slots:
            if self._leader and slot in self._left_behind:
                yield slot, self._leader.value_at(slot, names["row"] - self._leader.first)
            elif slot.name and slot is not self._program.counter:
                yield (
                    slot,
                    self.vector[slot.number] if slot in self.indexed else names[f"v{slot.number}"],
                )

    def _unpacking(
        self, stream: RowStream, sticky: Sequence[Slot], number: ast.expr
    ) -> tuple[ast.expr, Code]:
        """The target for one of a stream's rows, and the code that then sets sticky variables."""
        held = {slot: (self.temporary(), self.temporary()) for slot in sticky}
        values = [held[slot][0] if slot in held else self.value(slot) for slot in stream.slots]
        copies = [
            py.when(fresh, [py.assign(self.value(s), new)]) for s, (new, fresh) in held.items()
        ]
        return py.several([number, *values, *(fresh for _, fresh in held.values())]), copies

    def _perform(self, call: Value, targets: Sequence[Place]) -> Code:
        results = self.value(call)
        if not targets:
            return []
        code, places = self.apart(lambda: [self.value(target) for target in targets])
        # After an invalid argument, a routine's result is one missing value, and nothing changes.
        gave_values = py.call(self.share(isinstance), results, self.share(list | tuple))
        return [py.when(gave_values, [*code, py.assign(py.several(places), results)])]

    def _raise(self, error: Exception | type[Exception]) -> Code:
        return [ast.Raise(self.share(error))]

    def _skip_row(self) -> Code:
        if self._flat or self._afters:
            return [ast.Raise(self.share(_NextRow))]
        return [*self._closing, ast.Continue()]

    def _emit(self, output: OutputBuffer) -> Code:
        buffer = self.buffers[output]
        values = [self.value(slot) for slot in buffer.slots]
        if buffer.numbered:
            values.insert(0, _ROW)
        extend = ast.Expr(py.call(self.share(buffer.cells.extend), py.several(values)))
        if self._leader and not (self._afters or self._flat):
            return [extend]  # the leader empties the buffer between its batches
        size = py.call(self.share(len), self.share(buffer.cells))
        is_full = py.compare(size, ast.Gt, ast.Constant(CELLS_AT_ONCE))
        return [extend, py.when(is_full, [ast.Expr(py.call(self.share(buffer.flush)))])]

    def _fetch(self, step: Fetch) -> Code:
        stream = RowStream(step.source, step.source.slots, self._diagnostics)
        self.streams.append(stream)
        target, copies = self._unpacking(stream, step.source.sticky, self.temporary())
        fetch = py.assign(target, py.call(self.share(next), self.share(stream.rows)))
        return [py.attempt([fetch], self.share(StopIteration), self._exit("stop")), *copies]
