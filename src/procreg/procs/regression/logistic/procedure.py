"""PROC LOGISTIC: logistic regression for binary, ordinal and nominal responses."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from procreg.context import Context
from procreg.errors import SasError
from procreg.output.delivery import Delivery
from procreg.output.group_reports import GroupedOutput, GroupReport
from procreg.procs.base import Procedure, Step, declared_dataflow
from procreg.procs.model.code import CODE
from procreg.procs.model.generalized.responses import CLASS
from procreg.procs.model.groups import ModelGroups
from procreg.procs.model.item_stores import STORE
from procreg.procs.model.linear.estimates import ESTIMATE
from procreg.procs.model.linear.statements import OF_MEANS
from procreg.procs.model.plots.effectplot import EFFECTPLOT
from procreg.procs.model.plots.requests import PlotRequests
from procreg.procs.model.results import ModelResult
from procreg.procs.model.rows import ModelRows
from procreg.procs.model.store import ModelStore
from procreg.procs.regression.logistic import datasets, options, scoring, statements, stored_models
from procreg.procs.regression.logistic.analysis import LogisticAnalysis, OneLevelError
from procreg.procs.regression.logistic.report import LogisticReport
from procreg.procs.regression.logistic.request import LogisticRequest, check_model
from procreg.procs.shared import common
from procreg.syntax.dataflow import LATEST, Dataflow

if TYPE_CHECKING:
    from procreg.procs.regression.logistic.batch import LogisticBatch

# The statements that need a final model.
_OF_THE_FIT = (
    "code",
    "contrast",
    "effectplot",
    "estimate",
    "lsmeans",
    "lsmestimate",
    "oddsratio",
    "output",
    "score",
    "slice",
    "store",
    "test",
    "units",
)


def check(step: Step, context: Context) -> None:
    if not step.options["inmodel"]:
        check_model(step)
    elif others := [each for each in step.statements if each.name not in ("score", "by")]:
        raise SasError("With INMODEL= only SCORE and BY statements may follow.", others[0].position)


def run(step: Step, context: Context) -> None:
    if step.options["inmodel"]:
        check(step, context)
        _score(step, context, stored_models.read_model(context.open(step.options["inmodel"])), None)
        return
    request = LogisticRequest.of(step, context)
    groups = ModelGroups(request.spec, step, context, request.other_names)
    batch = _batch(request, groups)
    analyses, reports = _analyse(request, groups, batch)
    if batch and not step.options["noprint"]:
        context.output.later(partial(_show_batch, batch, analyses, reports))
    elif not step.options["noprint"]:
        for report in reports.values():
            context.output.later(partial(report.show, context.output))
    curves = [each.roc for each in reports.values() if each.analysis.is_binary and each.roc.models]
    if request.options["outroc"] and curves:
        context.save(request.options["outroc"], datasets.roc_dataset(curves))
    if request.options["nofit"] or request.selection == "score":
        _warn_of_no_model(step, context)
        return
    if step.options["outest"]:
        estimates = datasets.estimates_dataset(analyses, step.options["covout"], batch)
        context.save(step.options["outest"], estimates)
    _save(request, groups, analyses)


def _batch(request: LogisticRequest, groups: ModelGroups) -> "LogisticBatch | None":
    if not groups.by:
        return None
    from procreg.procs.regression.logistic.batch import LogisticBatch

    return LogisticBatch.of(request, groups)


def _analyse(
    request: LogisticRequest, groups: ModelGroups, batch: "LogisticBatch | None"
) -> tuple[datasets.Analyses, dict[int, LogisticReport]]:
    """Of the groups that have a fit. Those that the batch has settled get their reports later."""
    context, source = request.context, request.step.options["inest"]
    initial, reports = context.open(source) if source else None, {}

    def analyse(rows: ModelRows) -> LogisticAnalysis | OneLevelError:
        if batch and batch.fits.settled[rows.index]:
            return batch.analyse(rows)
        try:
            analysis = LogisticAnalysis(request, rows, datasets.starting_values(initial, rows))
        except OneLevelError as error:
            return error
        reports[rows.index] = LogisticReport(analysis)
        return analysis

    outcomes = groups.fit_each(analyse)
    analyses = {i: each for i, each in outcomes.items() if isinstance(each, LogisticAnalysis)}
    for error in (each for each in outcomes.values() if isinstance(each, OneLevelError)):
        if not analyses:
            raise error
        context.log.warning(error.message, error.position)
    return analyses, reports


def _show_batch(
    batch: "LogisticBatch", analyses: datasets.Analyses, reports: Mapping[int, LogisticReport]
) -> None:
    def show(output: Delivery, index: int) -> None:
        if index in analyses:
            (reports.get(index) or LogisticReport(analyses[index])).show(output)

    grouped = GroupedOutput([GroupReport(show, batch.tables())], batch.grouping.settled_values())
    grouped.deliver(batch.request.context.output)


def _save(request: LogisticRequest, groups: ModelGroups, analyses: datasets.Analyses) -> None:
    step, context, fitted = request.step, request.context, list(analyses.values())
    for statement in step.all(options.OUTPUT):
        datasets.write_statistics(statement, groups, analyses)
    is_stored = bool(step.all(STORE))
    result = ModelResult(
        groups,
        analyses,
        lambda index: [
            analyses[index].described_model if is_stored else analyses[index].fitted_model
        ],
        partial(datasets.row_statistics, analyses, request.alpha),
        options.OUTPUT_LABELS if all(each.is_binary for each in fitted) else (),
        request.alpha,
    )
    result.publish()
    if step.options["outmodel"] or step.all(options.SCORE):
        store = stored_models.with_scoring_facts(result.store, fitted)
        if step.options["outmodel"]:
            context.save(step.options["outmodel"], stored_models.model_dataset(store))
        _score(step, context, store, request)


def _score(
    step: Step, context: Context, store: ModelStore, request: LogisticRequest | None
) -> None:
    plots = None if step.options["noprint"] else PlotRequests.of(step.options)
    for statement in step.all(options.SCORE):
        source = statement.options["data"] or step.options["data"]
        data = (
            request.spec.dataset
            if request and not statement.options["data"]
            else context.open(source)
        )
        alpha = request.alpha if request else step.options["alpha"]
        scoring.Scorer(statement, store, data, alpha, context).run(plots)


def _warn_of_no_model(step: Step, context: Context) -> None:
    idle = [statement.name.upper() for statement in step.named(*_OF_THE_FIT)]
    idle += [f"{name.upper()}=" for name in ("outest", "outmodel") if name in step.options]
    for name in dict.fromkeys(idle):
        text = f"{name} has no effect, as NOFIT and SELECTION=SCORE fit no model."
        context.log.warning(text, step.position)


def _dataflow(step: Step) -> Dataflow:
    """With INMODEL= the latest data set is not read."""
    flow = declared_dataflow(step)
    if not step.options["inmodel"]:
        return flow
    return Dataflow(
        [ref for ref in flow.reads if getattr(ref, "member", "") != LATEST], flow.writes
    )


PROCEDURE = Procedure(
    "logistic",
    options.OPTIONS,
    (
        CLASS,
        options.MODEL,
        options.CONTRAST,
        statements.ODDSRATIO,
        options.OUTPUT,
        statements.ROC,
        statements.ROCCONTRAST,
        options.SCORE,
        options.TEST,
        statements.UNITS,
        EFFECTPLOT,
        ESTIMATE,
        *OF_MEANS,
        CODE,
        STORE,
        common.BY,
        common.FREQ,
        common.ID,
        common.WEIGHT,
        *common.INPUT_STATEMENTS,
    ),
    run,
    unsupported="effect exact exactoptions nloptions strata",
    postpones_output=True,
    check=check,
    dataflow=_dataflow,
)
