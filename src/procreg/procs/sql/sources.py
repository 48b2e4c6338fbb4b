"""The FROM clause as it runs: tables, in-line views and joins, each filtered as early as can be."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from procreg.context import Context
from procreg.data.dataset import Dataset
from procreg.data.dictionary import DICTIONARY_TABLES, DictionaryReader
from procreg.datastep.slots import Slot
from procreg.datastep.tree import Compare, Logic, Value
from procreg.errors import Position, SasError
from procreg.procs.sql.derived import QueryPlan, inputs
from procreg.procs.sql.evaluation import StatementRun
from procreg.procs.sql.joining import JoinCondition, join
from procreg.procs.sql.relations import QueryResult, Relation, slot_for
from procreg.record import record
from procreg.syntax.datasets import DATASET_OPTIONS, DatasetRef
from procreg.syntax.options import Options, Setting

_CARTESIAN = (
    "The execution of this query involves performing one or more Cartesian product joins that can "
    "not be optimized."
)


class RowTest(NamedTuple):
    """One of the conditions that AND joins, and the columns that it reads."""

    value: Value
    reads: set[Slot]
    sides: tuple[set[Slot], set[Slot]] | None  # what each side reads, if it is an equality

    def keys(self, left: set[Slot], right: set[Slot]) -> tuple[Value, Value] | None:
        """Its sides in that order, if it equates something of `left` with something of `right`."""
        if not (self.sides and all(self.sides) and isinstance(self.value, Compare)):
            return None
        first, second = self.sides
        if first <= left and second <= right:
            return self.value.left, self.value.right
        return (self.value.right, self.value.left) if second <= left and first <= right else None


def row_tests(condition: Value, outer: Sequence[Slot] = ()) -> list[RowTest]:
    if isinstance(condition, Logic) and condition.every:
        return [test for operand in condition.operands for test in row_tests(operand, outer)]
    sides = None
    if isinstance(condition, Compare) and condition.relation == "=":
        sides = inputs(condition.left, outer), inputs(condition.right, outer)
    return [RowTest(condition, inputs(condition, outer), sides)]


class RowSource(Protocol):
    @property
    def slots(self) -> Sequence[Slot]: ...

    def rows(self, tests: Sequence[RowTest], run: StatementRun) -> Relation:
        """The rows that pass the tests, which read only its own slots."""


class TableScan:
    """As in SAS, FIRSTOBS= and OBS= count the rows that pass the query's WHERE."""

    def __init__(self, ref: DatasetRef, context: Context, most_rows: int | None) -> None:
        dataset_options = {name: ref.options[name] for name in ref.options}
        self._first = dataset_options.get("firstobs", context.settings.firstobs)
        last = dataset_options.get("obs", context.settings.obs)
        if last and self._first > last:
            raise SasError("FIRSTOBS= is greater than OBS=.", ref.position)
        self._last, self._most_rows = last, most_rows
        self.dataset = open_all_rows(ref, context)
        self.slots = [slot_for(variable) for variable in self.dataset.variables]

    def rows(self, tests: Sequence[RowTest], run: StatementRun) -> Relation:
        used = [slot for slot in self.slots if slot.used]
        table = QueryResult.of(self._narrowed(tests, run), [slot.variable for slot in used])
        whole = Relation.of(table.size, dict(zip(used, table.columns, strict=True)))
        relation = _passing(tests, whole, run)
        if self._first == 1 and self._last is None and self._most_rows is None:
            return relation
        rows = np.arange(relation.count)[self._first - 1 : self._last]
        if self._most_rows is not None and len(rows) > self._most_rows:
            run.context.log.warning(
                f"Only {self._most_rows} records were read from {self.dataset.name} due to "
                "INOBS= option."
            )
        return relation.take(rows[: self._most_rows])

    def _narrowed(self, tests: Sequence[RowTest], run: StatementRun) -> Dataset:
        """A dictionary table need not open the members that the tests rule out by name."""
        reader = self.dataset.read
        if not isinstance(reader, DictionaryReader):
            return self.dataset
        members = list(reader.members())
        listed = DICTIONARY_TABLES["MEMBERS"].dataset(lambda: members)
        names = QueryResult.of(listed, listed.variables)
        columns = dict(zip(self.slots, names.columns, strict=False))
        by_name = [test.value for test in _split(tests, set(columns))[0]]
        rows = run.passing(by_name, Relation.of(names.size, columns))
        return reader.table.dataset(lambda: [members[row] for row in rows])


def open_all_rows(ref: DatasetRef, context: Context) -> Dataset:
    """The data set under its options, but for those that count rows."""
    position = ref.position or Position("", 0)
    unlimited = [
        Setting(DATASET_OPTIONS.options[name], value, None, position)
        for name, value in (("firstobs", 1), ("obs", None))
    ]
    options = Options(DATASET_OPTIONS, [*ref.options.settings, *unlimited])
    return context.open(replace(ref, options=options))


@record
class ViewScan:
    plan: QueryPlan
    slots: Sequence[Slot]

    def rows(self, tests: Sequence[RowTest], run: StatementRun) -> Relation:
        result = self.plan.run()
        pairs = zip(self.slots, result.columns, strict=True)
        used = {slot: values for slot, values in pairs if slot.used}
        return _passing(tests, Relation.of(result.size, used), run)


@record
class GivenRows:
    """The outer rows of a correlated subquery."""

    relation: Relation
    slots: Sequence[Slot]

    def rows(self, tests: Sequence[RowTest], run: StatementRun) -> Relation:
        return _passing(tests, self.relation, run)


@record
class InnerJoin:
    """The next table is the first that an equality ties to those joined so far, if there is one."""

    sources: Sequence[RowSource]
    tests: Sequence[RowTest] = ()

    @property
    def slots(self) -> list[Slot]:
        return [slot for source in self.sources for slot in source.slots]

    def rows(self, tests: Sequence[RowTest], run: StatementRun) -> Relation:
        waiting = [*self.tests, *tests]
        first, *others = self.sources
        joined = set(first.slots)
        tests, waiting = _split(waiting, joined)
        relation = first.rows(tests, run)
        remaining = [(source, set(source.slots)) for source in others]
        while remaining:
            tied = (any(test.keys(joined, slots) for test in waiting) for _, slots in remaining)
            source, slots = remaining.pop(next((n for n, is_tied in enumerate(tied) if is_tied), 0))
            tests, waiting = _split(waiting, slots)
            right = source.rows(tests, run)
            tests, waiting = _split(waiting, joined | slots)
            condition = _join_condition(tests, joined, slots)
            if not (condition.left_keys or isinstance(first, GivenRows)):
                run.note_once(_CARTESIAN)
            relation = join("inner", relation, right, condition, run)
            joined |= slots
        return relation


@record
class OuterJoin:
    kind: str  # "left", "right" or "full"
    left: RowSource
    right: RowSource
    tests: Sequence[RowTest]

    @property
    def slots(self) -> list[Slot]:
        return [*self.left.slots, *self.right.slots]

    def rows(self, tests: Sequence[RowTest], run: StatementRun) -> Relation:
        left_slots, right_slots = set(self.left.slots), set(self.right.slots)
        left_tests: list[RowTest] = []
        right_tests: list[RowTest] = []
        # A test of the side that is kept whole gives the same rows before the join as after.
        if self.kind == "left":
            left_tests, tests = _split(tests, left_slots)
        elif self.kind == "right":
            right_tests, tests = _split(tests, right_slots)
        left, right = self.left.rows(left_tests, run), self.right.rows(right_tests, run)
        condition = _join_condition(self.tests, left_slots, right_slots)
        if not condition.left_keys:
            run.note_once(_CARTESIAN)
        return _passing(tests, join(self.kind, left, right, condition, run), run)


def _passing(tests: Sequence[RowTest], relation: Relation, run: StatementRun) -> Relation:
    return run.filtered([test.value for test in tests], relation)


def _split(tests: Sequence[RowTest], slots: set[Slot]) -> tuple[list[RowTest], list[RowTest]]:
    """The tests that read only these slots, and the others."""
    return [t for t in tests if t.reads <= slots], [t for t in tests if not t.reads <= slots]


def _join_condition(tests: Sequence[RowTest], left: set[Slot], right: set[Slot]) -> JoinCondition:
    keys = [pair for test in tests if (pair := test.keys(left, right))]
    others = [test.value for test in tests if not test.keys(left, right)]
    return JoinCondition([first for first, _ in keys], [second for _, second in keys], others)
