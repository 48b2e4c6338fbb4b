"""PROC PRINCOMP: its options, the pass over each BY group, and its data sets."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from procreg.context import Context
from procreg.data.dataset import Dataset, Variable
from procreg.data.stacking import stack, with_leading
from procreg.data.values import value_text
from procreg.engine.arrays import Floats
from procreg.engine.descriptive.statistics import variance_divisor
from procreg.engine.least_squares.blocks import Block, gathered
from procreg.engine.least_squares.moments import Moments
from procreg.errors import SasError
from procreg.procs.base import Procedure, Step
from procreg.procs.descriptive.princomp import graphs
from procreg.procs.descriptive.princomp.analysis import ComponentAnalysis, component_names
from procreg.procs.descriptive.princomp.tables import tables
from procreg.procs.shared.common import (
    BY,
    DATA,
    FREQ,
    ID,
    INPUT_STATEMENTS,
    VAR,
    WEIGHT,
    listed_variables,
    note_rows_read,
    open_input,
)
from procreg.procs.shared.groups import by_groups
from procreg.procs.shared.new_names import unused_name
from procreg.procs.shared.statistics import VARDEF, Weighting, analysis_variables
from procreg.procs.shared.summaries import SUMMARY_TYPES, read_summary
from procreg.syntax.datasets import OUTPUT_DATASET
from procreg.syntax.kinds import COUNT, TEXT
from procreg.syntax.options import Option, OptionTable, flags

_MOST_LABELS = 200

OPTIONS = OptionTable(
    DATA,
    Option("out", OUTPUT_DATASET),
    Option("outstat", OUTPUT_DATASET),
    Option("n", COUNT),
    Option("prefix", TEXT, "Prin"),
    VARDEF,
    graphs.PLOTS,
    *flags("covariance|cov standard|std noprint"),
    unsupported="noint parprefix pprefix rprefix singular sing",
)


def run(step: Step, context: Context) -> None:
    options, dataset = step.options, open_input(step, context)
    has_rows = dataset.type not in SUMMARY_TYPES
    weighting, ids = Weighting.of(step, dataset), listed_variables(step, ID, dataset)
    variables = analysis_variables(step, dataset, [*weighting.variables, *ids])
    if options["out"] and not has_rows:
        message = f"OUT= needs observations, and {dataset.name} is a TYPE={dataset.type} data set."
        raise SasError(message, options.position("out"))
    names = component_names(len(variables), options) if options["out"] else []
    added = [Variable(unused_name(name, dataset.names, context)) for name in names]
    sink = context.create(options["out"], [*dataset.variables, *added]) if options["out"] else None
    statistics, rows = [], 0
    for group in by_groups(step, dataset, context):
        if has_rows:
            moments, count = _moments(group.data, variables, weighting)
        else:
            frame = group.data.frame()
            moments, count = read_summary(frame, dataset, variables, context.log), len(frame)
        rows += count
        analysis = None
        if variance_divisor(options["vardef"], moments.n, moments.weight_sum) > 0:
            analysis = ComponentAnalysis(variables, moments, options)
            if options["outstat"]:
                statistics.append(with_leading(analysis.statistics(), group.columns))
        elif group.by:
            context.log.warning(f"Too few complete observations for {group.by.line}.")
        else:
            raise SasError(f"{dataset.name} has too few complete observations.", step.position)
        if analysis and not options["noprint"]:
            context.output.page(["The PRINCOMP Procedure"], group.by)
            for name, make in tables(analysis, has_rows).items():
                if context.output.wants(name):
                    context.output.table(make())
            plotted = partial(_labelled_scores, analysis, group.data, ids, context)
            graphs.deliver(analysis, plotted if has_rows else None, options, context)
        if sink:
            for chunk in group.data.chunks():
                sink.append(_with_scores(chunk, analysis, added))
    note_rows_read(rows, dataset, context)
    if sink:
        sink.commit()
    if statistics:
        kind = "COV" if options["covariance"] else "CORR"
        context.save(options["outstat"], stack(statistics, type=kind))


def _moments(
    data: Dataset, variables: Sequence[Variable], weighting: Weighting
) -> tuple[Moments, int]:
    """The moments of the complete rows, and the number of rows read."""
    moments, rows = Moments.empty(len(variables)), 0
    for chunk in data.chunks([v.name for v in (*variables, *weighting.variables)]):
        moments += Moments.of(Block(_columns(chunk, variables), *weighting.arrays(chunk)))
        rows += len(chunk)
    return moments.checked(), rows


def _columns(frame: pd.DataFrame, variables: Sequence[Variable]) -> Sequence[Floats] | Floats:
    return gathered([frame[variable.name].to_numpy() for variable in variables])


def _scores(analysis: ComponentAnalysis, frame: pd.DataFrame) -> Floats:
    return analysis.scores(Block(_columns(frame, analysis.variables)))


def _with_scores(
    chunk: pd.DataFrame, analysis: ComponentAnalysis | None, added: Sequence[Variable]
) -> pd.DataFrame:
    scores = _scores(analysis, chunk) if analysis else np.full((len(chunk), len(added)), np.nan)
    names = [variable.name for variable in added]
    return pd.concat([chunk, pd.DataFrame(scores, chunk.index, names, copy=False)], axis=1)


def _labelled_scores(
    analysis: ComponentAnalysis, data: Dataset, ids: Sequence[Variable], context: Context
) -> tuple[Floats, Mapping[int, str]]:
    frame = data.frame([variable.name for variable in (*analysis.variables, *ids)])
    if len(frame) > _MOST_LABELS:
        labels = []
    elif ids:
        labels = [value_text(value, ids[0], context.formats) for value in frame[ids[0].name]]
    else:
        labels = [str(row + 1) for row in range(len(frame))]
    return _scores(analysis, frame), dict(enumerate(labels))


STATEMENTS = (BY, VAR, ID, FREQ, WEIGHT, *INPUT_STATEMENTS)
PROCEDURE = Procedure("princomp", OPTIONS, STATEMENTS, run, unsupported="partial")
