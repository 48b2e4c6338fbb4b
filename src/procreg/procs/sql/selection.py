"""One SELECT as it runs: WHERE, grouping or remerging, HAVING, DISTINCT and ORDER BY."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from procreg.data.dataset import Variable
from procreg.datastep.slots import Slot
from procreg.datastep.tree import Value
from procreg.procs.sql.derived import SummaryRule, inputs, is_volatile, parts, summaries_in
from procreg.procs.sql.evaluation import StatementRun
from procreg.procs.sql.ranks import ValueRanks, combined, ranks_of
from procreg.procs.sql.relations import QueryResult, Relation, Values
from procreg.procs.sql.sources import GivenRows, InnerJoin, RowTest
from procreg.procs.sql.summaries import summarize
from procreg.record import record


class OrderingSlot(NamedTuple):
    slot: Slot
    descending: bool


@record(eq=False)
class SelectPlan:
    statement: StatementRun
    variables: Sequence[Variable]
    outputs: Sequence[Slot]
    source: InnerJoin
    where: Sequence[RowTest]
    group_by: Sequence[OrderingSlot]
    having: Sequence[Value]
    distinct: bool
    order_by: Sequence[OrderingSlot]
    outer: Sequence[Slot]  # the columns of enclosing queries that it reads

    @cached_property
    def summaries(self) -> Mapping[Slot, SummaryRule]:
        return summaries_in([self.outputs, self.having, self.order_by], self.outer)

    @cached_property
    def remerges(self) -> bool:
        """Whether a column outside the summaries can differ within a group."""
        constant = {*self.summaries, *(key.slot for key in self.group_by), *self.outer}
        varying = inputs([self.outputs, self.having, self.order_by], constant) - constant
        return bool(self.summaries and varying)

    @property
    def summary_columns(self) -> list[int]:
        return [place for place, slot in enumerate(self.outputs) if slot in self.summaries]

    @property
    def compares_all_pairs(self) -> bool:
        outer, inner = set(self.outer), set(self.source.slots)
        tests = [*self.source.tests, *self.where]
        keys = [pair[0] for test in tests if (pair := test.keys(outer, inner))]
        return inputs(keys, outer) != outer

    def run(self, outer: Relation | None = None) -> QueryResult:
        """Under `outer`, each of its rows leads the keys by which rows are grouped and sorted."""
        source, owners = self.source, []
        if outer is not None:
            owners = [Slot(0, "", False)]
            outer = outer.with_columns({owners[0]: np.arange(outer.count, dtype=np.float64)})
            source = replace(source, sources=[GivenRows(outer, self.outer), *source.sources])
        relation = self._selected(source)
        if self.summaries:
            relation = self._summarized(relation, outer, owners)
        relation = self.statement.filtered(self.having, relation)
        sorting = [key.slot for key in self.order_by]
        columns = self.statement.columns([*owners, *self.outputs, *sorting], relation)
        result = QueryResult((), columns, relation.count)
        if self.distinct:
            rows = combined(map(ranks_of, columns), result.size).dense().first_rows()
            result = result.take(rows)
        shown = len(owners) + len(self.outputs)
        columns, keys = list(result.columns[:shown]), result.columns[shown:]
        result = QueryResult(self.variables, columns[len(owners) :], result.size)
        if owners:
            result = result._replace(owners=np.asarray(columns[0]).astype(np.intp))
        if self.order_by:
            return result.take(combined(_directed(keys, self.order_by), result.size).order())
        return result

    def _selected(self, source: InnerJoin) -> Relation:
        """Random numbers and row numbers are computed once, on whole rows, and then carried."""
        early = [test for test in self.where if not is_volatile(test.value, self.outer)]
        late = [test.value for test in self.where if is_volatile(test.value, self.outer)]
        relation = source.rows(early, self.statement)
        volatile = [
            slot
            for slot in dict.fromkeys([*self.outputs, *(key.slot for key in self.group_by)])
            if is_volatile(slot, self.outer) and not summaries_in(slot, self.outer)
        ]
        tested = {part for part in parts(late) if isinstance(part, Slot)}
        relation = self._holding([slot for slot in volatile if slot in tested], relation)
        relation = self.statement.filtered(late, relation)
        if self.summaries and not self.remerges:  # the others are computed once for each group
            needed = [self.group_by, list(self.summaries)]
            read = {part for part in parts(needed) if isinstance(part, Slot)}
            volatile = [slot for slot in volatile if slot in read]
        return self._holding([slot for slot in volatile if slot not in relation], relation)

    def _holding(self, slots: Sequence[Slot], relation: Relation) -> Relation:
        columns = self.statement.columns(slots, relation)
        return relation.with_columns(dict(zip(slots, columns, strict=True)))

    def _summarized(
        self, relation: Relation, outer: Relation | None, owners: list[Slot]
    ) -> Relation:
        """A row for each group; or, to remerge, every row in order of the groups."""
        keys = [*(OrderingSlot(slot, False) for slot in owners), *self.group_by]
        arguments = {s: r.argument for s, r in self.summaries.items() if r.argument is not None}
        columns = self.statement.columns([*(k.slot for k in keys), *arguments.values()], relation)
        values = dict(zip(arguments, columns[len(keys) :], strict=True))
        if self.group_by:
            groups = combined(_directed(columns[: len(keys)], keys), relation.count).dense()
        elif outer is not None:  # each outer row has its group, even an empty one
            groups = ValueRanks(np.asarray(columns[0]).astype(np.intp), outer.count)
        else:
            groups = combined([], relation.count)
        totals = {s: summarize(rule, values.get(s), groups) for s, rule in self.summaries.items()}
        if self.remerges:
            spread = Relation.of(groups.size, totals).take(groups.codes)
            return relation.beside(spread).take(groups.order()) if keys else relation.beside(spread)
        if self.group_by:
            return relation.take(groups.first_rows()).with_columns(totals)
        return (outer or Relation(1)).with_columns(totals)


def _directed(columns: Sequence[Values], keys: Sequence[OrderingSlot]) -> list[ValueRanks]:
    ranks = zip(map(ranks_of, columns), keys, strict=True)
    return [rank.reversed() if key.descending else rank for rank, key in ranks]
