"""Makes a function of a macro whose calls all gave the same Python, and a loop of its %DO."""

import ast
import re
from collections.abc import Sequence
from dataclasses import field
from itertools import groupby, pairwise
from typing import Any

from procreg.errors import Position
from procreg.porting.draft import python_value
from procreg.porting.scope import PortNames
from procreg.porting.steps import PortedStep
from procreg.porting.trace import Invocation, WrittenStatement
from procreg.porting.tree import (
    call,
    code,
    comment,
    literal,
    loop,
    names_in,
    renamed,
    source_of,
    statement,
    with_a_statement,
)
from procreg.record import record
from procreg.syntax.macros.nodes import MacroDo, MacroIf, MacroReference
from procreg.syntax.spans import SourceSpan


@record
class PortBlock:
    """The Python for a step or a statement, and the macro variables to set before it."""

    body: list[ast.stmt]
    cited: Position
    written: WrittenStatement | None = None
    bindings: dict[str, str] = field(default_factory=dict)
    ported: PortedStep | None = None
    variables: dict[str, str] = field(default_factory=dict)  # those that were set before it

    @property
    def invocation(self) -> Invocation | None:
        return self.written.invocation if self.written else None


@record
class _MacroInvocation:
    body: list[ast.stmt]
    arguments: dict[str, Any]  # by parameter
    results: dict[str, str]  # the caller's name for each frame that is returned

    @property
    def shape(self) -> tuple:
        return source_of(self.body), list(self.arguments), list(self.results)


class MacroFolder:
    def __init__(self, blocks: Sequence[PortBlock], names: PortNames) -> None:
        self._names = names
        calls: dict[int, dict[Invocation, _MacroInvocation | None]] = {}
        members: dict[Invocation, list[PortBlock]] = {}
        for block in blocks:
            if block.invocation:
                members.setdefault(block.invocation, []).append(block)
        for invocation, run in members.items():
            of_macro = calls.setdefault(id(invocation.macro), {})
            of_macro[invocation] = self._as_function(invocation, run)
        self._calls = {
            invocation: each
            for of_macro in calls.values()
            for invocation, each in of_macro.items()
            if each and all(other and other.shape == each.shape for other in of_macro.values())
        }
        self._defined: set[int] = set()

    def definitions_due(self, blocks: Sequence[PortBlock]) -> list[ast.stmt]:
        definitions: list[ast.stmt] = []
        for invocation in (block.invocation for block in blocks):
            if invocation in self._calls and id(invocation.macro) not in self._defined:
                self._defined.add(id(invocation.macro))
                definitions.append(self._definition(invocation))
        return definitions

    def body_of(self, blocks: Sequence[PortBlock]) -> list[ast.stmt]:
        body: list[ast.stmt] = []
        for invocation, run in groupby(blocks, lambda block: block.invocation):
            if invocation in self._calls:
                body.append(self._call(invocation))
                continue
            if invocation:
                body += comment(f"%{invocation.macro.name.lower()}, expanded")
            body += self._sequence(list(run), {}, invocation, {})
        return body

    def _definition(self, invocation: Invocation) -> ast.stmt:
        macro, example = invocation.macro, self._calls[invocation]
        definition = statement(f"def {self._names.function(macro.name)}(): pass")
        assert isinstance(definition, ast.FunctionDef)
        definition.args.args = [ast.arg(name) for name in example.arguments]
        origin = f"The macro %{macro.name.lower()}, from line {macro.span.position().line}."
        definition.body = [ast.Expr(literal(origin)), *with_a_statement(example.body)]
        if example.results:
            definition.body.append(ast.Return(_one_or_tuple(list(example.results))))
        return definition

    def _call(self, invocation: Invocation) -> ast.stmt:
        each = self._calls[invocation]
        value = call(ast.Name(self._names.function(invocation.macro.name)), **each.arguments)
        if not each.results:
            return ast.Expr(value)
        return statement("_0 = _1", _one_or_tuple(list(each.results.values())), value)

    def _as_function(
        self, invocation: Invocation, blocks: list[PortBlock]
    ) -> _MacroInvocation | None:
        steps = [block.ported.draft.step for block in blocks if block.ported]
        sets_variables = any(s.macro_variables.keys() & self._names.used_variables for s in steps)
        is_odd = any(s.deletes or not all(k.startswith("WORK.") for k in s.writes) for s in steps)
        if (
            sets_variables
            or is_odd
            or _decides(invocation.macro.body)
            or not (steps and invocation.is_whole)
        ):
            return None
        reads: dict[str, str] = {}
        writes: dict[str, str] = {}
        for step in steps:
            reads |= {k: self._names.frame(k) for k in step.reads if k not in writes}
            writes |= {key: self._names.frame(key) for key in step.writes}
        values_by_variable = {
            self._names.variable(n): value for n, value in invocation.arguments.items()
        }
        body = self._sequence(blocks, dict(invocation.arguments), invocation, values_by_variable)
        used, stored = names_in(body), _stored_names(body)
        inside: dict[str, str] = {}
        arguments: dict[str, Any] = {}
        for parameter, value in values_by_variable.items():
            if parameter in used:
                arguments[parameter] = self._argument(value, invocation, blocks[0])
            key = value.upper() if "." in value else f"WORK.{value.upper()}"
            if (frame := reads.get(key) or writes.get(key)) and frame not in inside:
                inside[frame] = f"{parameter}_frame" if parameter in used else parameter
        for key, frame in reads.items():
            if frame in stored and key not in writes:  # it is first read from a file in here
                return None
            if frame in inside or frame in stored:
                arguments = {inside.get(frame, frame): ast.Name(frame), **arguments}
        if stored & {"report", "formats"}:
            return None
        results = {inside.get(frame, frame): frame for frame in writes.values()}
        return _MacroInvocation(renamed(body, inside), arguments, results)

    def _argument(self, value: str, invocation: Invocation, first: PortBlock) -> Any:
        """The variable that the call passes, or else the value."""
        typed = invocation.position.text[invocation.position.column :]
        names = (name.upper() for name in re.findall(r"&(\w+)", typed))
        name = next((name for name in names if first.variables.get(name) == value), None)
        return ast.Name(self._names.variable(name)) if name else python_value(value)

    def _sequence(
        self,
        blocks: list[PortBlock],
        bound: dict[str, str],
        invocation: Invocation | None,
        parameters: dict[str, str],
    ) -> list[ast.stmt]:
        """The blocks in order, with each run of repeats as a loop."""
        body: list[ast.stmt] = []
        while blocks:
            passes = _passes(blocks)
            settings = [_bindings(each) for each in passes]
            varying = [n for n in settings[0] if len({each[n] for each in settings}) > 1]
            for name, value in settings[0].items():
                if name not in varying and bound.get(name) != value:
                    variable = ast.Name(self._names.variable(name))
                    body.append(statement("_0 = _1", variable, python_value(value)))
            bound |= settings[-1]
            once = [line for block in passes[0] for line in block.body]
            if len(passes) == 1:
                body += once
            else:
                rows = [[python_value(each[name]) for name in varying] for each in settings]
                target = _one_or_tuple([self._names.variable(name) for name in varying] or ["_"])
                body.append(loop(target, self._values(rows, invocation, parameters), once))
            blocks = blocks[sum(map(len, passes)) :]
        return body

    def _values(
        self, rows: list[list[Any]], invocation: Invocation | None, parameters: dict[str, str]
    ) -> ast.expr:
        if len(rows[0]) > 1:
            return literal([tuple(row) for row in rows])
        values = [row[0] for row in rows] if rows[0] else list(range(1, len(rows) + 1))
        for parameter, text in parameters.items():
            if text.split() == values:
                return code("_0.split()", ast.Name(parameter))
        if not all(type(v) is int for v in values) or any(b - a != 1 for a, b in pairwise(values)):
            return literal(values)
        for name in _loop_limits(invocation.macro.body) if invocation else ():
            if parameters.get(limit := self._names.variable(name)) == str(values[-1]):
                return code("range(_0, _1 + 1)", values[0], ast.Name(limit))
        return code("range(_0, _1)", values[0], values[-1] + 1)


def _passes(blocks: list[PortBlock]) -> list[list[PortBlock]]:
    """The first blocks, cut into the passes of the loop that they start. Else the first alone."""

    def place(block: PortBlock) -> Position | None:
        return block.written.position if block.written else None

    def text(run: list[PortBlock]) -> list[tuple[str, list[str]]]:
        return [(source_of(block.body), sorted(block.bindings)) for block in run]

    first = place(blocks[0])
    size = next((at for at in range(1, len(blocks)) if first and place(blocks[at]) == first), 0)
    passes, wanted = [blocks[:size]], text(blocks[:size])
    while size and text(following := blocks[size * len(passes) :][:size]) == wanted:
        passes.append(following)
    is_steady = all(
        block.bindings.items() <= _bindings(each).items() for each in passes for block in each
    )
    return passes if len(passes) > 1 and is_steady else [blocks[:1]]


def _bindings(blocks: Sequence[PortBlock]) -> dict[str, str]:
    return {name: value for block in blocks for name, value in block.bindings.items()}


def _decides(body: Sequence[object]) -> bool:
    """With %IF or %WHILE, the calls that ran do not show all that a macro does."""
    loops = [node for node in body if isinstance(node, MacroDo)]
    return any(isinstance(node, MacroIf) for node in body) or any(
        each.clauses.keys() & {"%while", "%until"} or _decides(each.body) for each in loops
    )


def _loop_limits(body: Sequence[object]) -> list[str]:
    """The variables that stand alone after the %TO of a macro's loops."""
    limits = (node.clauses.get("%to", []) for node in body if isinstance(node, MacroDo))
    parts = (
        [n for n in nodes if not isinstance(n, SourceSpan) or n.text.strip()] for nodes in limits
    )
    references = (each[0] for each in parts if len(each) == 1)
    return [r.span.text.strip("&.").upper() for r in references if isinstance(r, MacroReference)]


def _stored_names(body: Sequence[ast.stmt]) -> set[str]:
    nodes = ast.walk(ast.parse(source_of(body)))
    return {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}


def _one_or_tuple(names: list[str]) -> ast.expr:
    return ast.Name(names[0]) if len(names) == 1 else literal(tuple(map(ast.Name, names)))
