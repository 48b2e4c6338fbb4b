"""Pieces of Python's syntax tree. Every name in them is ours; a script supplies only constants."""

import ast
from collections.abc import Sequence
from typing import Any

Code = list[ast.stmt]
_FIRST_LINE = {"lineno": 1, "col_offset": 0}
_HOLDERS = (ast.expr, ast.arguments)


def load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def stored(place: Any) -> ast.expr:
    """A name, subscript or tuple as the target of an assignment."""
    if isinstance(place, ast.Tuple):
        return ast.Tuple([stored(part) for part in place.elts], ast.Store())
    if isinstance(place, ast.Name):
        return ast.Name(place.id, ast.Store())
    return ast.Subscript(place.value, place.slice, ast.Store())


def assign(place: ast.expr, value: ast.expr) -> ast.stmt:
    return ast.Assign([stored(place)], value)


def call(function: ast.expr | str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(load(function) if isinstance(function, str) else function, list(arguments), [])


def several(values: Sequence[ast.expr]) -> ast.expr:
    return ast.Tuple(list(values), ast.Load())


def subscript(sequence: ast.expr, key: ast.expr) -> ast.expr:
    return ast.Subscript(sequence, key, ast.Load())


def compare(left: ast.expr, relation: type[ast.cmpop], right: ast.expr) -> ast.expr:
    return ast.Compare(left, [relation()], [right])


def is_present(number: ast.expr) -> ast.expr:
    return compare(number, ast.Eq, number)


def negated(test: ast.expr) -> ast.expr:
    return ast.UnaryOp(ast.Not(), test)


def when(test: ast.expr, body: Code, otherwise: Code | None = None) -> ast.stmt:
    return ast.If(test, body or [ast.Pass()], otherwise or [])


def attempt(body: Code, errors: ast.expr, handler: Code, name: str | None = None) -> ast.stmt:
    return ast.Try(body or [ast.Pass()], [ast.ExceptHandler(errors, name, handler)], [], [])


def _located(module: ast.Module) -> ast.Module:
    """With every node on line 1, in a third of the time of `ast.fix_missing_locations`."""
    nodes: list[Any] = [*module.body]
    for node in nodes:
        fields = node.__dict__
        for field in fields.values():
            if type(field) is list:
                nodes += field
            elif isinstance(field, _HOLDERS):
                nodes.append(field)
        fields |= _FIRST_LINE
    return module


def function_from(body: Code, names: dict[str, Any], parameters: Sequence[str] = ()) -> Any:
    """A function whose globals are `names`, and no builtins."""
    module = ast.parse("def step(): pass")
    module.body[0].args.args = [ast.arg(name) for name in parameters]  # type: ignore[attr-defined]
    module.body[0].body = body  # type: ignore[attr-defined]
    namespace = {**names, "__builtins__": {}}
    exec(compile(_located(module), "<DATA step>", "exec"), namespace)
    return namespace["step"]
