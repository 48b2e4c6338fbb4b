"""PROC FREQ: one-way, two-way and stratified tables of counts, and their statistics."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from math import prod

import numpy as np
import pandas as pd

from procreg import limits
from procreg.context import Context
from procreg.data.dataset import Dataset, Variable
from procreg.datastep.variable_lists import resolve
from procreg.engine.arrays import Floats, Ints
from procreg.errors import SasError, unsupported
from procreg.output.group_reports import GroupedOutput
from procreg.output.tables import Table, Text
from procreg.procs.base import Procedure, Step
from procreg.procs.descriptive.freq import graphs, lists, many_groups, one_way, saving, two_way
from procreg.procs.descriptive.freq.counting import Crosstab, Tally
from procreg.procs.descriptive.freq.crosstab import crosstab_table
from procreg.procs.descriptive.freq.layout import count_text
from procreg.procs.descriptive.freq.many_groups import GroupTallies, OneWayRequest
from procreg.procs.descriptive.freq.options import (
    EXACT,
    OPTIONS,
    OUTPUT,
    STATEMENTS,
    TABLES,
    TABLES_OPTIONS,
    TEST,
    WEIGHT_WITH_ZEROS,
    goodness_targets,
)
from procreg.procs.shared.common import note_rows_read, open_input, single_variable
from procreg.procs.shared.facts import alignment
from procreg.procs.shared.groups import Grouping, by_keys, read_by_rows
from procreg.procs.shared.levels import Levels, find_levels
from procreg.record import record
from procreg.syntax.options import Options

_MUCH_MISSING = 0.1


@record(eq=False)
class _TableRequest:
    """`is_saved`: it is the last table of a statement with OUT=."""

    variables: Sequence[Variable]
    options: Options
    is_saved: bool = False


def check(step: Step, context: Context) -> None:
    for statement in step.all(TABLES):
        goodness_targets(statement.options)
    for output in step.all(OUTPUT):
        if not set(output.options) - {"out"}:
            raise SasError("The OUTPUT statement names no statistic.", output.position)
    for test in step.all(TEST):
        if not any(tables.options["agree"] for tables in step.all(TABLES)):
            raise SasError("A test of kappa needs AGREE in a TABLES statement.", test.position)


def run(step: Step, context: Context) -> None:
    check(step, context)
    dataset = open_input(step, context)
    weight = single_variable(step, WEIGHT_WITH_ZEROS, dataset)
    requests = list(_requests(step, dataset, weight))
    variables = list(dict.fromkeys(v for request in requests for v in request.variables))
    groups = read_by_rows(step, dataset, context, variables + ([weight] if weight else []))
    if not len(groups.frame):
        context.log.note(f"No observations in data set {dataset.name}.")
    if _is_plain(requests, groups, step, context) and _ran_at_once(
        requests, groups, weight, dataset, step, context
    ):
        return
    saved: dict[_TableRequest, list[lists.Columns]] = {r: [] for r in requests if r.is_saved}
    output, findings = step.last(OUTPUT), list[list[saving.TableStatistics]]()
    for group in range(max(len(groups), 1)):
        frame, weights = _weighted(
            groups.rows(group) if len(groups) else groups.frame, step, weight
        )
        levels = _level_finder(frame, weights, step, context)
        printing = len(frame) > 0 and not step.options["noprint"]
        if printing:
            context.output.page(["The FREQ Procedure"], groups.by(group))
            if step.options["nlevels"] and context.output.wants("NLevels"):
                context.output.table(lists.levels_table([levels(v) for v in variables]))
        for request in requests:
            tally = Tally.of([*map(levels, request.variables)], weights, request.options["missing"])
            report = _FreqReport(tally, request.options, step, context, printing)
            if is_last := output and request is requests[-1]:
                findings.append(report.findings)
            if printing or (is_last and len(frame)):
                report.deliver()
            if request.is_saved:
                saved[request].append(lists.output_columns(tally, request.options))
    note_rows_read(len(groups.frame), dataset, context)
    for request, parts in saved.items():
        context.save(request.options["out"], _joined(parts, groups, context))
    if output and requests:
        strata = requests[-1].variables[:-2]
        parts = saving.statistics_columns(findings, strata, output.options, context)
        context.save(output.options["out"], _joined(parts, groups, context))


def _requests(step: Step, dataset: Dataset, weight: Variable | None) -> Iterator[_TableRequest]:
    taken = {weight, *(key.variable for key in by_keys(step, dataset))}
    every = [variable for variable in dataset.variables if variable not in taken]
    if not step.all(TABLES):
        yield from (_TableRequest([variable], Options(TABLES_OPTIONS)) for variable in every)
    for statement in step.all(TABLES):
        crossings = [[resolve(f, dataset) for f in factors] for factors in statement.body]
        crossings = crossings or [[every]]
        if sum(prod(map(len, factors)) for factors in crossings) > limits.LIST_LENGTH:
            raise SasError("The TABLES statement asks for too many tables.", statement.position)
        tables = [variables for factors in crossings for variables in product(*factors)]
        for number, variables in enumerate(tables, 1):
            is_saved = "out" in statement.options and number == len(tables)
            yield _TableRequest(variables, statement.options, is_saved)


def _weighted(
    frame: pd.DataFrame, step: Step, weight: Variable | None
) -> tuple[pd.DataFrame, Floats | None]:
    """The rows that count, and their weights."""
    if not (weight and (statement := step.last(WEIGHT_WITH_ZEROS))):
        return frame, None
    weights = frame[weight.name].to_numpy()
    if (weights < 0).any():
        raise unsupported(f"A negative weight in {weight.name}", statement.position)
    kept = weights >= 0 if statement.options["zeros"] else weights > 0
    return (frame, weights) if kept.all() else (frame[kept], weights[kept])


def _level_finder(
    frame: pd.DataFrame, weights: Floats | None, step: Step, context: Context
) -> Callable[[Variable], Levels]:
    order = step.options["order"]
    return cache(
        lambda v: find_levels(frame[v.name], v, context.formats, order, True, False, weights)
    )


def _is_plain(
    requests: Sequence[_TableRequest], groups: Grouping, step: Step, context: Context
) -> bool:
    """Whether many BY groups want no more than one-way tables and the usual OUT=."""
    if len(groups) < 2 or step.options["order"] != "internal" or step.all(OUTPUT):
        return False
    if step.options["noprint"]:
        extras = ("sparse", "outexpect", "outpct")
        return not any(r.options[extra] for r in requests if r.is_saved for extra in extras)
    return not (step.options["nlevels"] or step.all(EXACT)) and all(
        set(r.options) <= many_groups.PLAIN_OPTIONS
        and (len(r.variables) == 1 or r.options["noprint"])
        and not graphs.draws_plain_counts(r.options, context)
        for r in requests
    )


def _ran_at_once(
    requests: Sequence[_TableRequest],
    groups: Grouping,
    weight: Variable | None,
    dataset: Dataset,
    step: Step,
    context: Context,
) -> bool:
    """It does unless the groups would differ in the values of their levels."""
    frame, weights = _weighted(groups.frame.reset_index(drop=True), step, weight)
    levels = _level_finder(frame, weights, step, context)
    shown = [r for r in requests if not (step.options["noprint"] or r.options["noprint"])]
    used = [r for r in requests if r.is_saved or r in shown]
    variables = {variable for request in used for variable in request.variables}
    if not len(frame) or any(many_groups.merges_values(levels(v), frame) for v in variables):
        return False
    owners = groups.codes[frame.index]
    tallies = {
        r: GroupTallies.of_groups(
            owners, [*map(levels, r.variables)], weights, r.options["missing"]
        )
        for r in used
    }
    if shown:
        tables = [
            OneWayRequest(tallies[r], r.options, alignment(r.variables[0], context.formats))
            for r in shown
        ]
        report = many_groups.one_way_report(tables, groups)
        GroupedOutput([report], groups.settled_values()).deliver(context.output)
    note_rows_read(len(groups.frame), dataset, context)
    for request, tally in tallies.items():
        if request.is_saved:
            columns = lists.output_columns(tally, request.options)
            counts = _with_by_values(tally.owners, columns, groups, context)
            context.save(request.options["out"], counts)
    return True


def _joined(parts: Sequence[lists.Columns], groups: Grouping, context: Context) -> Dataset:
    sizes = [len(part[0][1]) if part else 0 for part in parts][: len(groups)]
    columns = [
        (pieces[0][0], np.concatenate([values for _, values in pieces]))
        for pieces in zip(*parts, strict=True)
    ]
    return _with_by_values(np.repeat(np.arange(len(sizes)), sizes), columns, groups, context)


def _with_by_values(
    owners: Ints, columns: lists.Columns, groups: Grouping, context: Context
) -> Dataset:
    """`owners` has each row's BY group."""
    distinct: dict[str, tuple[Variable, np.ndarray]] = {}
    for variable, values in [*((v, keys[owners]) for v, keys in groups.values), *columns]:
        if distinct.setdefault(variable.name.upper(), (variable, values))[0] != variable:
            context.log.warning(f"Variable {variable.name} already exists on the output data set.")
    return Dataset.from_columns(distinct.values())


class _FreqReport:
    """What one table request shows for one BY group. `findings` are kept even if not `printing`."""

    def __init__(
        self, tally: Tally, options: Options, step: Step, context: Context, printing: bool
    ) -> None:
        self.tally, self.options, self.context, self.printing = tally, options, context, printing
        self._aligns = [alignment(margin.variable, context.formats) for margin in tally.margins]
        self.findings: list[saving.TableStatistics] = []
        self.tests = {name for statement in step.all(TEST) for name in statement.options}
        self.is_kept = bool(step.all(OUTPUT))
        self.exact = {name for statement in step.all(EXACT) for name in statement.body}

    def deliver(self) -> None:
        if len(self.tally.margins) == 1:
            self._one_way()
        else:
            self._many_ways()

    def _shows(self, name: str) -> bool:
        return self.printing and not self.options["noprint"] and self.context.output.wants(name)

    def _table(self, table: Table, stratum: Crosstab | None = None) -> None:
        name = f"Table {self.tally.name}"
        if stratum and stratum.number:
            name = stratum.title.replace(" by ", " * ")
        self.context.output.table(table, {"Table": name})

    def _one_way(self) -> None:
        tally, options, context = self.tally, self.options, self.context
        tested = one_way.expectation(tally, options)
        if self._shows("OneWayFreqs"):
            self._table(lists.frequency_table(tally, options, self._aligns, tested))
        if tally.total > 0:
            counted = tally.take(tally.counted)
            tables = one_way.statistics(counted, options, self.exact, tested)
            self._statistics([], tables, tally.total, tally.missing)
            if self.printing:
                graphs.one_way(counted, tested[1] if tested else None, options, context)

    def _many_ways(self) -> None:
        tally, options, context = self.tally, self.options, self.context
        if options["list"] and self._shows("List"):
            self._table(lists.frequency_table(tally, options, self._aligns, None))
        boxed = not options["list"] and self._shows("CrossTabFreqs")
        tested, pooled = two_way.is_requested(options, self.exact), two_way.summary_count(options)
        if not (boxed or tested or pooled or self.is_kept or "plots" in options):
            return
        strata = list(tally.crosstabs(options["missprint"]))
        for table in strata:
            if boxed and table.counts.size:
                self._table(crosstab_table(table, tally.total, options, context.formats))
            elif boxed:
                text = f"For {table.subject}\nall data are missing."
                context.output.text(Text(text, space_before=2))
            if self.printing and table.valid.counts.any():
                graphs.two_way(table.valid, options, context)
            if tested:
                self._two_way(table.valid)
            elif not pooled:
                self._statistics([], [], table.valid.counts.sum(), table.missing, table)
        if pooled and strata:
            self._pooled([table.valid for table in strata])

    def _reduced(self, tables: Sequence[Crosstab]) -> list[Crosstab]:
        """Without the rows and columns that are empty throughout; none if too few are left."""
        counts = np.sum([table.counts for table in tables], axis=0)
        rows, columns = counts.any(1), counts.any(0)
        if min(rows.sum(), columns.sum()) >= 2:
            return [table.take(rows, columns) for table in tables]
        subject = " ".join([tables[0].subject, *tables[0].controlling])
        self.context.log.note(
            f"No statistics are computed for {subject}"
            " because a variable has fewer than 2 nonmissing levels."
        )
        return []

    def _two_way(self, whole: Crosstab) -> None:
        for table in self._reduced([whole]):
            heading = [f"Statistics for {table.title}", *table.controlling]
            if table.counts.shape != whole.counts.shape:
                heading.append("(Rows and Columns with Zero Totals Excluded)")
            tables = two_way.statistics(
                table, self.options, self.exact, self.tests, self.context.log
            )
            self._statistics(heading, tables, table.counts.sum(), table.missing, table)

    def _pooled(self, strata: Sequence[Crosstab]) -> None:
        if reduced := self._reduced(strata):
            names = [margin.variable.name for margin in self.tally.margins[:-2]]
            heading = [f"Summary Statistics for {strata[0].subject}"]
            if names:
                heading.append(f"Controlling for {' and '.join(names)}")
            tables = two_way.summaries(reduced, self.options)
            self._statistics(heading, tables, self.tally.total, self.tally.missing, size="Total ")

    def _statistics(
        self,
        heading: Sequence[str],
        tables: Iterable[Table],
        total: float,
        missing: float,
        stratum: Crosstab | None = None,
        size: str = "",
    ) -> None:
        output, results = self.context.output, list(tables)
        if self.is_kept:
            controls = stratum.controls if stratum else ()
            self.findings.append(saving.TableStatistics(tuple(results), total, missing, controls))
        if not (results and self.printing):
            return
        if heading:
            output.text(Text("\n".join(heading), space_before=2))
            results[0] = replace(results[0], space_before=1)
        for table in results:
            self._table(table, stratum)
        lines = [f"{'Effective ' if missing else size}Sample Size = {count_text(total)}"]
        if missing:
            lines.append(f"Frequency Missing = {count_text(missing)}")
        if (share := missing / (total + missing)) > _MUCH_MISSING:
            lines += ["", f"WARNING: {share:.0%} of the data are missing."]
        output.text(Text("\n".join(lines)))


PROCEDURE = Procedure("freq", OPTIONS, STATEMENTS, run, check=check)
