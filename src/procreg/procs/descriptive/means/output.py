"""The data sets of the OUTPUT statement of PROC MEANS."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from procreg.context import Context
from procreg.data.dataset import Dataset, Variable
from procreg.procs.descriptive.means import extremes
from procreg.procs.descriptive.means.analysis import ClassCells, MeansAnalysis, suffix
from procreg.procs.descriptive.means.options import statistic_settings
from procreg.procs.shared.common import numeric_variables
from procreg.procs.shared.statistics import STATISTICS
from procreg.record import record
from procreg.syntax.options import Setting
from procreg.syntax.statements import Statement
from procreg.syntax.variables import plain_names

_DEFAULT_ROWS = ("n", "min", "max", "mean", "std")
_NAME_LENGTH = 32

Columns = list[tuple[Variable, Any]]


@record
class _StatisticRequest:
    statistic: str
    source: Variable
    target: Variable


def write(
    statement: Statement, analysis: MeansAnalysis, dataset: Dataset, context: Context
) -> None:
    requests = _requests(statement, analysis, dataset, context)
    ranked = extremes.requests(statement, dataset, analysis.variables, analysis.ids)
    parts, groups = [], []
    for kind in analysis.types(every=True):
        cells = analysis.cells(kind)
        columns = _keys(statement, analysis, cells)
        repeats = 1 if requests or ranked or not analysis.variables else len(_DEFAULT_ROWS)
        columns = [(variable, np.repeat(values, repeats)) for variable, values in columns]
        columns += _named(requests, cells) if repeats == 1 else _default(analysis, cells)
        columns += [column for request in ranked for column in cells.extremes(request)]
        parts.append(columns)
        groups.append(np.repeat(cells.by, repeats))
    order = np.argsort(np.concatenate(groups), kind="stable")
    joined: dict[str, tuple[Variable, Any]] = {}
    for pieces in zip(*parts, strict=True):
        variable = pieces[0][0]
        values = np.concatenate([values for _, values in pieces])[order]
        if joined.setdefault(variable.name.upper(), (variable, values))[1] is not values:
            context.log.warning(
                f"Variable {variable.name} already exists on the output data set.",
                statement.position,
            )
    context.save(statement.body["out"], Dataset.from_columns(joined.values()))


def _requests(
    statement: Statement, analysis: MeansAnalysis, dataset: Dataset, context: Context
) -> list[_StatisticRequest]:
    requests = []
    for setting in statistic_settings(statement):
        sources = numeric_variables(setting.arguments or (), dataset) or analysis.variables
        names = [name.text for name in plain_names(setting.value)]
        if len(names) > len(sources):
            context.log.warning(
                f"{setting.option.name.upper()}= has more names than there are analysis "
                "variables. The extra names are not used.",
                setting.position,
            )
        if names and not statement.options["autoname"]:
            sources = sources[: len(names)]
        for source, name in zip(sources, names + [""] * len(sources), strict=False):
            target = _target(statement, setting, source, name)
            requests.append(_StatisticRequest(setting.option.name, source, target))
    return requests


def _target(statement: Statement, setting: Setting, source: Variable, name: str) -> Variable:
    statistic, options = setting.option.name, statement.options
    ending = f"_{suffix(statistic)}"
    automatic = source.name[: _NAME_LENGTH - len(ending)] + ending
    target = Variable(name or (automatic if options["autoname"] else source.name))
    if not options["noinherit"]:
        in_units = statistic not in STATISTICS or STATISTICS[statistic].in_units
        target = replace(target, label=source.label, format=source.format if in_units else "")
    if options["autolabel"]:
        target = replace(target, label=source.caption + ending)
    return target


def _keys(statement: Statement, analysis: MeansAnalysis, cells: ClassCells) -> Columns:
    grouping = analysis.grouping
    columns: Columns = [
        (v, values[cells.by]) for v, values in (grouping.values if grouping else ())
    ]
    active = {levels.variable.name: levels.values[codes] for levels, codes in cells.class_values()}
    for variable in analysis.classes:
        blank = np.full(len(cells), "", object) if variable.is_text else np.full(len(cells), np.nan)
        columns.append((variable, active.get(variable.name, blank)))
    if analysis.ids:
        keys = [(variable, not analysis.options["idmin"]) for variable in analysis.ids]
        columns += cells.extremes(extremes.Extremes(keys, analysis.ids, missing=True))
    if statement.options["ways"]:
        columns.append((Variable("_WAY_"), np.full(len(cells), cells.type.bit_count())))
    if analysis.options["chartype"]:
        bits = f"{cells.type:0{len(analysis.classes)}b}"
        columns.append((Variable("_TYPE_", True, len(bits)), np.full(len(cells), bits, object)))
    else:
        columns.append((Variable("_TYPE_"), np.full(len(cells), float(cells.type))))
    return [*columns, (Variable("_FREQ_"), cells.count)]


def _named(requests: Sequence[_StatisticRequest], cells: ClassCells) -> Columns:
    names = {request.statistic for request in requests}
    return [(r.target, cells.statistic(r.source, r.statistic, names)) for r in requests]


def _default(analysis: MeansAnalysis, cells: ClassCells) -> Columns:
    labels = np.array([name.upper() for name in _DEFAULT_ROWS] * len(cells), object)
    columns: Columns = [(Variable("_STAT_", True), labels)]
    for variable in analysis.variables:
        rows = [cells.statistic(variable, name, ()) for name in _DEFAULT_ROWS]
        columns.append((variable, np.column_stack(rows).ravel()))
    return columns
