"""UNION, OUTER UNION, EXCEPT and INTERSECT."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from procreg.data.dataset import Variable
from procreg.errors import SasError
from procreg.log import Log
from procreg.procs.sql.derived import QueryPlan
from procreg.procs.sql.ranks import ValueRanks, combined, ranks_of
from procreg.procs.sql.relations import (
    MemoryGuard,
    QueryResult,
    Relation,
    Values,
    blanks,
    concatenated,
    row_bytes,
)
from procreg.record import record
from procreg.syntax.sql.nodes import SetOperation


class ColumnPair(NamedTuple):
    """Which column of each table gives a column of the result. None gives missing values."""

    left: int | None
    right: int | None


class SetStep(NamedTuple):
    operation: SetOperation
    plan: QueryPlan
    pairs: Sequence[ColumnPair]
    variables: Sequence[Variable]


@record(eq=False)
class CompoundPlan:
    first: QueryPlan
    steps: Sequence[SetStep]
    summary_columns: Sequence[int] = ()
    compares_all_pairs: bool = False

    @property
    def variables(self) -> Sequence[Variable]:
        return self.steps[-1].variables

    def run(self, outer: Relation | None = None) -> QueryResult:
        result = self.first.run()
        for step in self.steps:
            result = _applied(step, result, step.plan.run())
        return result


def plan_step(
    left: Sequence[Variable], operation: SetOperation, plan: QueryPlan, log: Log
) -> SetStep:
    right, name = plan.variables, operation.operator.upper()
    pairs = _pairs(left, right, operation)
    if not pairs:
        text = f"The tables of this {name} CORRESPONDING have no column name in common."
        raise SasError(text, operation.position)
    if name != "OUTER UNION" and not operation.by_name and len(left) != len(right):
        text = f"A table has been extended with null columns to perform the {name} set operation."
        log.warning(text, operation.position)
    variables = []
    for number, pair in reversed(list(enumerate(pairs, 1))):  # SAS names the last misfit
        matched_columns = [
            side[at] for side, at in zip((left, right), pair, strict=True) if at is not None
        ]
        first, second = matched_columns[0], matched_columns[-1]
        if first.is_text != second.is_text:
            raise SasError(
                f"Column {number} from the first contributor of {name} is not the same type as "
                "its counterpart from the second.",
                operation.position,
            )
        variables.append(
            replace(
                first,
                name=first.name or second.name,
                length=max(first.length, second.length),
                label=first.label or second.label,
                format=first.format or second.format,
            )
        )
    return SetStep(operation, plan, pairs, variables[::-1])


def _pairs(
    left: Sequence[Variable], right: Sequence[Variable], operation: SetOperation
) -> list[ColumnPair]:
    is_outer = operation.operator == "outer union"
    if not (is_outer or operation.by_name):
        return [ColumnPair(*pair) for pair in zip_longest(range(len(left)), range(len(right)))]
    places: dict[str, int] = {}
    if operation.by_name:
        places = {v.name.upper(): at for at, v in reversed(list(enumerate(right))) if v.name}
    pairs = [ColumnPair(at, places.pop(v.name.upper(), None)) for at, v in enumerate(left)]
    if not is_outer:
        return [pair for pair in pairs if pair.right is not None]
    paired = {pair.right for pair in pairs}
    return pairs + [ColumnPair(None, at) for at in range(len(right)) if at not in paired]


def _applied(step: SetStep, left: QueryResult, right: QueryResult) -> QueryResult:
    operator, keeps_duplicates = step.operation.operator, step.operation.keeps_duplicates
    size = left.size + right.size
    MemoryGuard(operator.upper(), row_bytes(step.variables)).require(size)
    columns = [
        concatenated([_column(left, pair.left, variable), _column(right, pair.right, variable)])
        for pair, variable in zip(step.pairs, step.variables, strict=True)
    ]
    both = QueryResult(step.variables, columns, size)
    if operator == "outer union" or (operator == "union" and keeps_duplicates):
        return both
    ranks = combined(map(ranks_of, columns), size).dense()
    in_left, in_right = map(ValueRanks.counts, ranks.split(left.size))
    if not keeps_duplicates:
        in_left, in_right = np.minimum(in_left, 1), np.minimum(in_right, 1)
    if operator == "except":
        copies = np.maximum(in_left - in_right, 0)
    else:
        copies = (np.maximum if operator == "union" else np.minimum)(in_left, in_right)
    return both.take(np.repeat(ranks.first_rows(), copies))


def _column(result: QueryResult, place: int | None, variable: Variable) -> Values:
    return blanks(variable, result.size) if place is None else result.columns[place]
