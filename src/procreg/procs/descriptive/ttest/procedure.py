"""PROC TTEST: one sample, two samples, or pairs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from procreg.context import Context
from procreg.data.dataset import Dataset, Variable
from procreg.engine.arrays import Floats, Ints
from procreg.engine.descriptive.row_groups import RowGroups
from procreg.errors import SasError, unsupported
from procreg.output.delivery import ByValues, Delivery
from procreg.output.group_reports import BatchTable, GroupedOutput, GroupReport
from procreg.output.tables import Table
from procreg.procs.base import Procedure, Step
from procreg.procs.descriptive.ttest import graphs
from procreg.procs.descriptive.ttest.analysis import (
    Target,
    TTestAnalysis,
    describe,
    read_summaries,
    targets,
)
from procreg.procs.descriptive.ttest.options import (
    CLASS,
    OPTIONS,
    PAIRED,
    STATEMENTS,
    check,
    is_lognormal,
)
from procreg.procs.descriptive.ttest.tables import table_makers
from procreg.procs.shared.common import FREQ, WEIGHT, listed_variables, open_input, single_variable
from procreg.procs.shared.emitting import emit
from procreg.procs.shared.groups import Grouping, read_by_rows
from procreg.procs.shared.levels import find_levels
from procreg.syntax.options import Options


class _TTestRoles:
    """The roles of the variables. `kinds` is _STAT_, where the data are summary statistics."""

    def __init__(self, step: Step, dataset: Dataset) -> None:
        self.options = step.options
        classes = listed_variables(step, CLASS, dataset)
        if len(classes) > 1:
            raise SasError("The CLASS statement takes one variable.", step.all(CLASS)[0].position)
        self.classifier = classes[0] if classes else None
        self.weight, self.freq = (single_variable(step, kind, dataset) for kind in (WEIGHT, FREQ))
        kinds = dataset.find("_STAT_")
        self.kinds = kinds if kinds and kinds.is_text else None
        lognormal = is_lognormal(step.options)
        if self.kinds and (lognormal or step.all(PAIRED, WEIGHT, FREQ)):
            raise unsupported("PAIRED, WEIGHT, FREQ or a ratio on summary statistics")
        automatic = map(dataset.find, ("_TYPE_", "_FREQ_") if self.kinds else ())
        roles = [v for v in (*classes, self.weight, self.freq, self.kinds, *automatic) if v]
        self.targets = targets(step, dataset, roles, lognormal)
        self.variables = [*roles, *(v for target in self.targets for v in target.variables)]

    def analyses(self, frame: pd.DataFrame, context: Context) -> Iterator[TTestAnalysis]:
        frame, weight, freq = self._counted(frame)
        codes, levels = self._classes(frame, freq, context)
        groups = RowGroups(codes, len(levels), weight, freq)
        for target in self.targets:
            values, described = target.values(frame), None
            if self.kinds:
                summaries = read_summaries(values, frame[self.kinds.name], codes, len(levels))
            else:
                summary, described = describe(values, groups)
                summaries = [summary.at(level) for level in range(len(levels))]
            yield TTestAnalysis(target, summaries, self.classifier, levels, frame, described)

    def batch(self, rows: Grouping, context: Context) -> list[TTestAnalysis] | None:
        """All the BY groups at once, if they have the same classes and none is in error."""
        if self.kinds or self.options["cochran"] or self.options["order"] in ("data", "freq"):
            return None
        frame, weight, freq = self._counted(rows.frame.reset_index(drop=True))
        try:
            classes, levels = self._classes(frame, freq, context)
            columns = [target.values(frame) for target in self.targets]
        except SasError:
            return None
        count = len(levels)
        codes = np.where(classes < 0, -1, rows.codes[frame.index] * count + classes)
        groups = RowGroups(codes, len(rows) * count, weight, freq)
        if not groups.sizes.all():
            return None
        analyses = []
        for target, values in zip(self.targets, columns, strict=True):
            summary, _ = describe(values, groups)
            summaries = [summary.at(slice(level, None, count)) for level in range(count)]
            analyses.append(TTestAnalysis(target, summaries, self.classifier, levels, frame, None))
        return analyses

    def _counted(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, Floats | None, Floats | None]:
        """The rows that count, with their weights and frequencies."""
        for variable, least in ((self.weight, np.nextafter(0, 1)), (self.freq, 1)):
            frame = frame[frame[variable.name] >= least] if variable else frame
        weight, freq = (frame[v.name].to_numpy() if v else None for v in (self.weight, self.freq))
        return frame, weight, freq

    def _classes(
        self, frame: pd.DataFrame, freq: Floats | None, context: Context
    ) -> tuple[Ints, list[str]]:
        variable, order = self.classifier, self.options["order"]
        if not variable:
            return np.zeros(len(frame), np.intp), [""]
        if order == "mixed":
            order = "formatted" if variable.is_text else "internal"
        levels = find_levels(frame[variable.name], variable, context.formats, order, weights=freq)
        if len(levels) > 2:
            raise SasError("The CLASS variable has more than two levels.")
        if len(levels) < 2:
            raise SasError("The CLASS variable does not have two levels.")
        return levels.codes, levels.texts


def run(step: Step, context: Context) -> None:
    check(step)
    dataset = open_input(step, context)
    design = _TTestRoles(step, dataset)
    rows = read_by_rows(step, dataset, context, design.variables)
    if not len(rows.frame):
        context.log.note(f"No observations in data set {dataset.name}.")
        return
    options, output = step.options, context.output
    draws = any(graphs.wanted_plots(target, options, output) for target in design.targets)
    if len(rows) > 1 and not draws and (batch := design.batch(rows, context)):
        reports = [_group_report(analysis, rows, options) for analysis in batch]
        GroupedOutput(reports, rows.settled_values()).deliver(output)
        return
    for group in range(len(rows)):
        by = rows.by(group)
        try:
            for analysis in design.analyses(rows.rows(group), context):
                _show(analysis, by, options, output)
                graphs.deliver(analysis, options, output)
        except SasError as error:
            if by is None:
                raise
            text = f"{error.message} This is for the BY group {by.line}."
            context.log.error(SasError(text), step.position)


def _group_report(batch: TTestAnalysis, rows: Grouping, options: Options) -> GroupReport:
    def show(output: Delivery, group: int) -> None:
        summaries = [summary.at(group) for summary in batch.summaries]
        _show(replace(batch, summaries=summaries), rows.by(group), options, output)

    def batched(make: Callable[[], Table]) -> list[BatchTable]:
        return [BatchTable(make(), np.arange(len(rows)), _keys(batch.target))]

    makers = table_makers(batch, options)
    return GroupReport(show, {name: partial(batched, make) for name, make in makers.items()})


def _show(analysis: TTestAnalysis, by: ByValues | None, options: Options, output: Delivery) -> None:
    target = analysis.target
    label = "" if target.is_pair else target.variables[0].label
    line = f"{target.kind}:  {target.name}" + (f"  ({label})" if label else "")
    output.page(["The TTEST Procedure", " ", line], by, _keys(target))
    for name, make in table_makers(analysis, options).items():
        emit(output, name, make)


def _keys(target: Target) -> dict[str, str]:
    members: Sequence[Variable] = target.variables if target.is_pair else ()
    keys = {f"Variable{number}": variable.name for number, variable in enumerate(members, 1)}
    return keys | {target.kind: target.name}


PROCEDURE = Procedure("ttest", OPTIONS, STATEMENTS, run, unsupported="bootstrap", check=check)
