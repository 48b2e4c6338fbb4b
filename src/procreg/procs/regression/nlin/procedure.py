"""PROC NLIN: nonlinear least squares."""

from functools import partial

from procreg.context import Context
from procreg.procs.base import Procedure, Step
from procreg.procs.model.nonlinear.fitting import BOUNDS, equation_groups, publish
from procreg.procs.model.rows import ModelRows
from procreg.procs.regression.nlin import datasets, options
from procreg.procs.regression.nlin.analysis import NlinAnalysis
from procreg.procs.regression.nlin.request import NlinRequest, WrittenModel
from procreg.procs.regression.nlin.tables import show_tables
from procreg.procs.shared import common
from procreg.syntax.model_programs import is_programming


def run(step: Step, context: Context) -> None:
    request = NlinRequest.of(step, context)
    equation = request.equation
    if step.options["method"] == "dud":
        context.log.note("METHOD=DUD is no longer supported. METHOD=GAUSS is used instead.")
    for k, name in enumerate(equation.names):
        if (k,) not in equation.written:
            context.log.note(
                f"DER.{name} not initialized or missing. It will be computed automatically."
            )
    groups = equation_groups(equation, request.dataset, request.response, step, context)
    analyses = groups.fit_each(partial(_analyse, request, step))
    equation.program.finish_printing()
    for statement in step.all(options.OUTPUT):
        datasets.write_statistics(statement, request, groups, analyses)
    if "outest" in step.options:
        context.save(step.options["outest"], datasets.estimates_dataset(analyses.values()))
    publish(groups, {index: each.group for index, each in analyses.items()}, step.options["alpha"])


def _analyse(request: NlinRequest, step: Step, rows: ModelRows) -> NlinAnalysis:
    analysis, output = NlinAnalysis.of(request, step.options, rows), rows.context.output
    analysis.write_log()

    def report() -> None:
        show_tables(output, analysis, step.options)
        if "plots" in step.options:
            from procreg.procs.regression.nlin.graphs import show_graphs

            show_graphs(output, analysis.group, step.options)

    if not step.options["noprint"]:
        output.later(report)
    return analysis


PROCEDURE = Procedure(
    "nlin",
    options.OPTIONS,
    (
        options.PARMS,
        options.MODEL,
        options.CONTROL,
        options.OUTPUT,
        BOUNDS,
        common.BY,
        common.ID,
        *common.INPUT_STATEMENTS,
    ),
    run,
    unsupported="bootstrap profile",
    postpones_output=True,
    check=WrittenModel.of,
    is_programming=is_programming,
)
