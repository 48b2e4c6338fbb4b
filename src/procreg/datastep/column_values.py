"""Evaluates the typed tree on whole columns.

A value is one number or string for all rows, a float array, or Texts. `rows` is the numbers of the
rows in question, or None for all.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from procreg.data.functions.base import Environment, Function
from procreg.data.missing import MISSING, OPERATORS, compare_arrays, plain
from procreg.datastep.diagnostics import MOST_REPORTS, Diagnostics, complaint
from procreg.datastep.slots import Slot
from procreg.datastep.texts import Texts
from procreg.datastep.tree import (
    Apply,
    Arithmetic,
    Compare,
    Const,
    Element,
    Logic,
    Member,
    Not,
    Operation,
    Value,
)
from procreg.errors import Position
from procreg.syntax.expressions import walk

Rows = np.ndarray | None
_IN_CACHE = 1 << 16  # rows whose intermediate results stay in the processor's cache
_LONG_TEXTS = 1000  # rows
_MIRRORED = {"=": "=", "^=": "^=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


class ColumnEvaluator:
    def __init__(self, count: int, environment: Environment, diagnostics: Diagnostics) -> None:
        self.count = count
        self.faults: list[tuple[int, str]] = []  # rows that set _ERROR_, and why
        self._environment = environment
        self._diagnostics = diagnostics
        self._values: dict[Slot, Any] = {}
        self._unshared: set[Slot] = set()

    def size(self, rows: Rows) -> int:
        return self.count if rows is None else len(rows)

    def load(self, slot: Slot, column: Any) -> None:
        self._values[slot] = Texts(column) if slot.is_text else column

    def get(self, slot: Slot, rows: Rows) -> Any:
        value = self._values.get(slot, slot.start)
        if rows is None:
            self._unshared.discard(slot)
        return value[rows] if rows is not None and is_column(value) else value

    def put(self, slot: Slot, value: Any, rows: Rows) -> None:
        old = self._values.get(slot, slot.start)
        if rows is None:
            self._values[slot] = value
            self._unshared.discard(slot)
        elif slot.is_text:
            self._values[slot] = spread(old, self.count).with_rows(rows, value)
        else:
            if slot not in self._unshared:
                self._values[slot] = np.full(self.count, old)
                self._unshared.add(slot)
            self._values[slot][rows] = value

    def value(self, node: Value, rows: Rows) -> Any:
        match node:
            case Slot():
                return self.get(node, rows)
            case Const():
                return node.value
            case Arithmetic():
                return self._arithmetic(node, rows)
            case Apply():
                return self._apply(node, rows)
            case Element():
                return self._element(node, rows)
        return self.test(node, rows).astype(np.float64)

    def test(self, node: Value, rows: Rows) -> np.ndarray:
        """Booleans, one for each row."""
        match node:
            case Compare():
                sides = self.value(node.left, rows), self.value(node.right, rows)
                result = _compare(node.relation, *sides)
            case Member():
                result = _member(self.value(node.operand, rows), list(node.values))
            case Logic():
                result = self._logic(node, rows)
            case Not():
                result = ~self.test(node.operand, rows)
            case _:
                result = np.abs(self.value(node, rows)) > 0
        return np.broadcast_to(result, self.size(rows))

    def offsets(self, node: Element, rows: Rows) -> Iterator[tuple[int, Rows]]:
        """Each element that the subscripts name, and for which of `rows`."""
        subscripts = [self.value(subscript, rows) for subscript in node.subscripts]
        if all(np.ndim(s) == 0 or (s == s[0]).all() for s in subscripts):
            yield node.array.offset([item(s, 0) for s in subscripts], node.position), None
            return
        table = pd.DataFrame(dict(enumerate(subscripts)))
        for places in table.groupby(list(table), dropna=False, sort=False).indices.values():
            yield node.array.offset([item(s, places[0]) for s in subscripts], node.position), places

    def _element(self, node: Element, rows: Rows) -> Any:
        array = node.array
        result = np.empty(self.size(rows), dtype=object if array.is_text else np.float64)
        for offset, places in self.offsets(node, rows):
            chosen = within(rows, places)
            part = self.get(array.slots[offset], chosen) if array.slots else array.values[offset]
            if places is None:
                return part
            result[places] = _bare(part)
        return Texts(result) if array.is_text else result

    def _logic(self, node: Logic, rows: Rows) -> np.ndarray:
        result = self.test(node.operands[0], rows).copy()
        for operand in node.operands[1:]:
            if not any(isinstance(part, Arithmetic | Apply | Element) for part in walk(operand)):
                join = np.logical_and if node.every else np.logical_or
                join(result, self.test(operand, rows), out=result)
            elif len(undecided := np.flatnonzero(result == node.every)):
                result[undecided] = self.test(operand, within(rows, undecided))
        return result

    def _arithmetic(self, node: Arithmetic, rows: Rows) -> Any:
        inputs = [self.value(e, rows) for e in node.program if not isinstance(e, Operation)]
        size = self.size(rows)
        with np.errstate(all="ignore"):
            if size <= _IN_CACHE or not any(isinstance(value, np.ndarray) for value in inputs):
                return self._calculate(node, inputs, rows)
            inputs = [_bare(value) for value in inputs]
            numbers: Any = range(size) if rows is None else rows
            result = np.empty(size)
            for start in range(0, size, _IN_CACHE):
                part = slice(start, start + _IN_CACHE)
                pieces = [value[part] if is_column(value) else value for value in inputs]
                result[part] = self._calculate(node, pieces, numbers[part])
        return result

    def _calculate(self, node: Arithmetic, inputs: list[Any], rows: Rows) -> Any:
        stack: list[Any] = []
        waiting = iter(inputs)
        has_missing = False
        for entry in node.program:
            if isinstance(entry, Operation):
                result, has_missing = self._operate(entry, stack[-entry.arity :], rows)
                stack[-entry.arity :] = [result]
            else:
                stack.append(next(waiting))
        return plain(stack[0]) if has_missing else stack[0]

    def _operate(self, operation: Operation, operands: list[Any], rows: Rows) -> tuple[Any, bool]:
        """The result, and whether it is missing anywhere."""
        function, _, position = operation
        if function.vector and set(function.signature) <= set("n|"):
            arrays = (np.float64(o) if np.ndim(o) == 0 else o for o in operands)
            result = np.asarray(function.vector(*arrays), dtype=np.float64)[()]
        else:
            result, _ = self._call(function, operands, rows)
        finite = np.isfinite(result)
        if finite.all():
            return result, False
        absent = ~np.broadcast_to(finite, self.size(rows))
        invalid = absent.copy()
        for operand in operands:
            if isinstance(operand, np.ndarray):
                invalid &= operand == operand
            elif operand != operand:
                invalid[:] = False
        count = int(np.count_nonzero(invalid))
        self._diagnostics.tally(position)[0] += int(np.count_nonzero(absent)) - count
        if count:
            self._complain(function, operands, position, invalid, rows)
            result = np.where(finite, result, MISSING)[()]
        return result, True

    def _apply(self, node: Apply, rows: Rows) -> Any:
        arguments = [self.value(argument, rows) for argument in node.arguments]
        result, invalid = self._call(node.function, arguments, rows)
        if invalid is not None and invalid.any():
            invalid = np.broadcast_to(invalid, self.size(rows))
            self._complain(node.function, arguments, node.position, invalid, rows)
        return result

    def _call(self, function: Function, arguments: list[Any], rows: Rows) -> tuple[Any, Rows]:
        columns = [argument for argument in arguments if is_column(argument)]
        if not columns and not function.stateful:
            result, invalid = function.on_columns(self._environment, arguments, 1)
            return result.item(0), invalid
        texts = [column for column in columns if isinstance(column, Texts)]
        alone = texts[0] if texts and len(columns) == 1 and not function.stateful else None
        size = self.size(rows)
        is_long = size >= _LONG_TEXTS and (texts or function.is_text)
        if is_long and not (alone and alone.repeats_much):
            from procreg.datastep.long_texts.calls import call

            if outcome := call(function, arguments, self._environment):
                return outcome
        if alone:
            codes, values = alone.coding()
            arguments = [values if argument is alone else argument for argument in arguments]
            result, invalid = function.on_columns(self._environment, arguments, len(values))
            expanded = Texts(coding=(codes, result)) if function.is_text else result[codes]
            return expanded, None if invalid is None else invalid[codes]
        arguments = [_bare(argument) for argument in arguments]
        if function.is_text and not function.vector:
            codes, values, invalid = function.on_distinct(self._environment, arguments, size)
            return Texts(coding=(codes, values)), invalid
        result, invalid = function.on_columns(self._environment, arguments, size)
        return Texts(result) if function.is_text else result, invalid

    def _complain(
        self,
        function: Function,
        arguments: Sequence[Any],
        position: Position,
        invalid: np.ndarray,
        rows: Rows,
    ) -> None:
        places = np.flatnonzero(invalid)
        self._diagnostics.count_invalid(function, position, len(places))
        for place in places[:MOST_REPORTS].tolist():
            note = complaint(function, [item(argument, place) for argument in arguments], position)
            self.faults.append((place if rows is None else int(rows[place]), note))


def is_column(value: Any) -> bool:
    return isinstance(value, np.ndarray | Texts)


def item(value: Any, row: int) -> Any:
    return value.item(row) if is_column(value) else value


def spread(value: Any, count: int) -> Any:
    if is_column(value):
        return value
    return Texts.filled(value, count) if isinstance(value, str) else np.full(count, value)


def within(rows: Rows, places: Rows) -> Rows:
    return places if rows is None else rows if places is None else rows[places]


def _bare(value: Any) -> Any:
    return value.objects() if isinstance(value, Texts) else value


def _compare(relation: str, left: Any, right: Any) -> Any:
    if not is_column(left) and is_column(right):
        relation, left, right = _MIRRORED[relation], right, left
    test = OPERATORS[relation]
    if isinstance(left, Texts):
        if isinstance(right, Texts):
            return test(left.column(), right.column())
        if not left.is_coded:
            return test(left.stored, right)
        codes, values = left.coding()
        return test(values, right)[codes]
    if isinstance(left, str):
        return test(left, right)
    if is_column(right) or right != right:
        return compare_arrays(relation, left, right)
    # A missing value is below every number, where a NaN is neither above nor below.
    if relation in ("<", "<="):
        return np.logical_not(left >= right if relation == "<" else left > right)
    return test(left, right)


def _member(value: Any, choices: list[Any]) -> Any:
    if not isinstance(value, Texts):
        return np.isin(value, choices) if is_column(value) else value in choices
    if not value.is_coded:
        return pd.Series(value.stored, copy=False).isin(choices).to_numpy()
    codes, values = value.coding()
    return pd.Series(values).isin(choices).to_numpy()[codes]
