"""PROC ROBUSTREG: regression that resists outliers."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from procreg.context import Context
from procreg.data.dataset import Dataset, Variable
from procreg.data.stacking import stack, with_leading
from procreg.engine.arrays import Floats
from procreg.errors import SasError
from procreg.output.delivery import Delivery
from procreg.procs.base import Procedure, Step
from procreg.procs.model.counts import counts_table
from procreg.procs.model.effects.splines import show_spline_details
from procreg.procs.model.effects.statement import EFFECT
from procreg.procs.model.generalized.responses import only_model
from procreg.procs.model.groups import ModelGroups
from procreg.procs.model.output import requested_columns, write_output
from procreg.procs.model.plots.requests import PlotRequests
from procreg.procs.model.results import ModelResult
from procreg.procs.model.rows import ModelRows, RowPiece
from procreg.procs.model.spec import resolve_spec
from procreg.procs.regression.robustreg import assessment_tables, options, plots, tables
from procreg.procs.regression.robustreg.analysis import RobustAnalysis, RobustTest
from procreg.procs.regression.robustreg.methods import RobustMethod
from procreg.procs.shared import common
from procreg.procs.shared.emitting import emit
from procreg.procs.shared.new_names import unused_name

_LEVERAGE_WARNING = (
    "The data set contains one or more high leverage points, for which M estimation is not robust. "
    "It is recommended that you use METHOD=LTS or METHOD=MM for this data set."
)


def check(step: Step, context: Context) -> None:
    only_model(step, options.MODEL)
    method = RobustMethod.of(step.options)
    if (test := step.last(options.TEST)) and method.name in ("lts", "s"):
        raise SasError("The TEST statement needs METHOD=M or METHOD=MM.", test.position)


def run(step: Step, context: Context) -> None:
    check(step, context)
    model, dataset = only_model(step, options.MODEL), common.open_input(step, context)
    responses = common.numeric_variables(model.body.responses, dataset)
    if len(responses) != 1:
        raise SasError("PROC ROBUSTREG takes one dependent variable.", model.position)
    intercept, order = not model.options["noint"], step.options["order"]
    spec = resolve_spec(
        step, dataset, responses, model.body.effects, intercept=intercept, order=order
    )
    groups = ModelGroups(spec, step, context)
    analyses = groups.fit_each(partial(_analyse, step))

    def statistics(piece: RowPiece, keywords: Collection[str], response: int) -> dict[str, Floats]:
        return analyses[piece.rows.index].statistics(piece, keywords)

    for statement in step.all(options.OUTPUT):
        columns = requested_columns(statement.options, options.OUTPUT_LABELS, responses)
        write_output(statement.options["out"], groups, analyses, columns, statistics)
    if step.options["outest"]:
        parts = [_estimates(each, step.options["covout"]) for each in analyses.values()]
        context.save(step.options["outest"], stack(parts, type="EST"))
    result = ModelResult(
        groups,
        analyses,
        lambda index: [analyses[index].fitted_model],
        statistics,
        [name for name in options.OUTPUT_LABELS if name not in options.DISTANCE_KEYWORDS],
        model.options["alpha"],
    )
    if RobustMethod.of(step.options).name == "lts":
        result.without_limits = "An LTS estimate has no standard errors, and so no limits."
    result.publish()


def _analyse(step: Step, rows: ModelRows) -> RobustAnalysis:
    model, log, output = only_model(step, options.MODEL), rows.context.log, rows.context.output
    analysis = RobustAnalysis(rows, RobustMethod.of(step.options), model)
    requests, method = PlotRequests.of(step.options), analysis.method.name
    if analysis.reweighted:
        (log.note if analysis.converged else log.warning)(_ending(analysis.converged, method))
    if not analysis.fit.scale:
        log.warning("The scale is 0: the fit passes through most of the observations.")
    with_leverage = bool(model.options["leverage"]) or (
        analysis.regressor_count > 0 and plots.wants_distances(output, requests)
    )
    outputs = (statement.options for statement in step.all(options.OUTPUT))
    if with_leverage or any(name in each for each in outputs for name in options.DISTANCE_KEYWORDS):
        has_far_rows = analysis.leverage_points.any()
        log.note("The MCD estimators for covariates have been successfully computed.")
        if has_far_rows and method == "m":
            log.warning(_LEVERAGE_WARNING)
    tests = [analysis.test(statement) for statement in step.all(options.TEST)]
    for test in tests:
        ending = _ending(test.converged, method).removesuffix(".")
        name = f"Test {test.label}".strip()
        (log.note if test.converged else log.warning)(f"{name}: {ending} in the reduced model.")

    def report() -> None:
        output.page(["The ROBUSTREG Procedure"], rows.by)
        _show_model(output, analysis)
        _show_fit(output, analysis, step.options["itprint"] or model.options["itprint"])
        _show_assessment(output, analysis, with_leverage, step.options["fwls"])
        _show_tests(output, analysis, tests)
        plots.show_plots(output, analysis, requests)

    output.later(report)
    return analysis


def _ending(converged: bool, method: str) -> str:
    verb = "converged" if converged else "did not converge"
    return f"Algorithm {verb} for the {method.upper()} estimates."


def _show_model(output: Delivery, analysis: RobustAnalysis) -> None:
    rows, method = analysis.rows, analysis.method
    emit(output, "ModelInfo", partial(tables.information, analysis))
    emit(output, "NObs", lambda: counts_table(rows.counts, False))
    if rows.spec.classes:
        emit(output, "ClassLevels", partial(tables.class_levels, analysis))
    show_spline_details(output, rows.spec.splines, rows.design.splines)
    emit(output, "ParmInfo", partial(tables.parameter_information, analysis))
    emit(output, "SummaryStatistics", partial(tables.summary_statistics, analysis))
    prefix = "Init" if method.name == "mm" else ""
    if method.starts_from_lts:
        name = f"{prefix}LTSProfile"
        emit(output, name, partial(tables.lts_profile, analysis, name))
    elif method.name != "m":
        name = f"{prefix}SProfile"
        emit(output, name, partial(tables.s_profile, analysis, name))
    if method.name == "mm":
        emit(output, "MMProfile", partial(tables.mm_profile, analysis))


def _show_fit(output: Delivery, analysis: RobustAnalysis, with_history: bool) -> None:
    if analysis.trimmed:
        emit(output, "LTSEstimates", partial(tables.lts_estimates, analysis, analysis.trimmed))
    if not (fit := analysis.reweighted):
        return
    if with_history:
        emit(output, "IterHistory", partial(tables.iteration_history, analysis, fit))
    if not fit.converged:
        output.table(tables.convergence_failure(_ending(False, analysis.method.name)))
    name, scale_df = "ParameterEstimates", analysis.method.scale_is_estimated_with_the_fit
    if output.wants(name):
        title = "Parameter Estimates"
        output.table(tables.estimates_table(analysis, analysis.estimates, name, title, scale_df))
    for name in ("CovB", "CorrB"):
        if analysis.options[name.lower()]:
            emit(output, name, partial(tables.estimate_matrix, analysis, name))


def _show_assessment(
    output: Delivery, analysis: RobustAnalysis, with_leverage: bool, with_final_fit: bool
) -> None:
    wants_rows = analysis.options["diagnostics"] and output.wants("Diagnostics")
    if wants_rows and (table := assessment_tables.diagnostics(analysis, with_leverage)):
        output.table(table)
    emit(
        output,
        "DiagSummary",
        partial(assessment_tables.diagnostics_summary, analysis, with_leverage),
    )
    if analysis.reweighted and not analysis.options["nogoodfit"]:
        emit(
            output,
            "GoodFit",
            partial(assessment_tables.goodness_of_fit, analysis, analysis.reweighted),
        )
    if analysis.trimmed and not analysis.options["nogoodfit"]:
        emit(output, "RSquare", partial(assessment_tables.lts_rsquare, analysis.trimmed))
    if with_final_fit and output.wants(name := "ParameterEstimatesF"):
        title = "Parameter Estimates for Final Weighted Least Squares Fit"
        output.table(tables.estimates_table(analysis, analysis.final_estimates, name, title))


def _show_tests(output: Delivery, analysis: RobustAnalysis, tests: Sequence[RobustTest]) -> None:
    for test in tests:
        name, title = (
            "ParameterEstimatesR",
            f"Reduced Model Parameter Estimates for Test {test.label}",
        )
        emit(
            output,
            name,
            partial(tables.estimates_table, analysis, test.reduced, name, title.strip()),
        )
        if not test.converged:
            output.table(tables.convergence_failure(_ending(False, analysis.method.name)))
        emit(output, "Test", partial(assessment_tables.test_table, test))


def _estimates(analysis: RobustAnalysis, with_covariance: bool) -> Dataset:
    """One BY group's rows of OUTEST=."""
    estimates, names = analysis.estimates, tables.parameter_names(analysis)
    response = analysis.rows.spec.responses[0].name
    count = 1 + len(names) if with_covariance and analysis.reweighted else 1
    values = np.vstack([estimates.estimate, estimates.covariance])[:count]
    texts = {
        "_MODEL_": [analysis.model.label] * count,
        "_NAME_": [response, *names][:count],
        "_TYPE_": ["PARMS", *["COV"] * (count - 1)],
        "_METHOD_": [analysis.method.name.upper()] * count,
        "_STATUS_": ["0 Converged" if analysis.converged else "1 Warning"] * count,
    }
    columns: list[tuple[Variable, object]] = [
        (Variable(name, True, max(8, *map(len, each))), each) for name, each in texts.items()
    ]
    numbers = [*zip(names, values.T, strict=True), (response, np.full(count, -1.0))]
    for name, column in [*numbers, ("_SCALE_", np.full(count, estimates.scale))]:
        taken = [variable.name for variable, _ in columns]
        columns.append((Variable(unused_name(name, taken, analysis.rows.context)), column))
    return with_leading(Dataset.from_columns(columns), analysis.rows.by_columns)


PROCEDURE = Procedure(
    "robustreg",
    options.OPTIONS,
    (
        options.CLASS,
        EFFECT,
        options.MODEL,
        options.OUTPUT,
        options.TEST,
        common.BY,
        common.ID,
        common.WEIGHT,
        *common.INPUT_STATEMENTS,
    ),
    run,
    cosmetic="performance",
    postpones_output=True,
    check=check,
)
