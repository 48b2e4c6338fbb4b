"""PROC AUTOREG: regression with autoregressive errors."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from procreg.context import Context
from procreg.data.dataset import Dataset
from procreg.data.stacking import stack, with_leading
from procreg.engine.arrays import Floats, root
from procreg.errors import SasError
from procreg.procs.base import Procedure, Step
from procreg.procs.model.groups import ModelGroups
from procreg.procs.model.output import requested_columns, write_output
from procreg.procs.model.plots.requests import PlotRequests
from procreg.procs.model.results import ModelResult
from procreg.procs.model.rows import RowPiece
from procreg.procs.model.spec import resolve_spec
from procreg.procs.regression.autoreg.analysis import AutoregAnalysis
from procreg.procs.regression.autoreg.options import (
    MODEL,
    OPTIONS,
    OUTPUT,
    OUTPUT_KEYWORDS,
    OUTPUT_OPTIONS,
)
from procreg.procs.regression.autoreg.report import show_analysis
from procreg.procs.shared import common
from procreg.record import record
from procreg.syntax.effects import LinearFormula
from procreg.syntax.options import Options
from procreg.syntax.statements import Statement


@record
class _FittedStatement:
    """A MODEL statement's fits, by BY group."""

    name: str
    groups: ModelGroups
    analyses: Mapping[int, AutoregAnalysis]

    def _statistics(
        self, options: Options, piece: RowPiece, keywords: Collection[str], _: int
    ) -> Mapping[str, Floats]:
        analysis = self.analyses[piece.rows.index]
        computed = analysis.statistics(keywords, options["alphacli"], options["alphaclm"])
        return {keyword: computed[keyword][piece.span] for keyword in keywords}

    def write_statistics(self, options: Options) -> None:
        labels = dict.fromkeys(OUTPUT_KEYWORDS, "")
        columns = requested_columns(options, labels, self.groups.spec.responses)
        statistics = partial(self._statistics, options)
        write_output(options["out"], self.groups, self.analyses, columns, statistics)

    def publish(self) -> None:
        ModelResult(
            self.groups,
            self.analyses,
            lambda index: [self.analyses[index].model()],
            partial(self._statistics, Options(OUTPUT_OPTIONS)),
            OUTPUT_KEYWORDS,
        ).publish()


def check(step: Step, context: Context) -> None:
    if not step.all(MODEL):
        raise SasError("PROC AUTOREG needs a MODEL statement.", step.position)


def run(step: Step, context: Context) -> None:
    check(step, context)
    dataset, output = common.open_input(step, context), context.output
    models = [
        _fit(statement, statement.label or f"Model{number}", dataset, step, context)
        for number, statement in enumerate(step.all(MODEL), 1)
    ]
    for name, analysis in _by_group(models):
        analysis.write_log()
        if not analysis.options["noprint"]:
            output.later(
                partial(show_analysis, output, analysis, name, PlotRequests.of(step.options))
            )
    seen = 0
    for statement in step.all(MODEL, OUTPUT):
        if statement.name == MODEL.name:
            seen += 1
        else:  # it belongs to the MODEL statement before it
            models[max(seen - 1, 0)].write_statistics(statement.options)
    if "outest" in step.options:
        parts = [_estimates(analysis, step.options["covout"]) for _, analysis in _by_group(models)]
        context.save(step.options["outest"], stack(parts, type="EST"))
    for model in models:
        model.publish()


def _fit(
    statement: Statement[LinearFormula], name: str, dataset: Dataset, step: Step, context: Context
) -> _FittedStatement:
    formula, options = statement.body, statement.options
    responses = common.numeric_variables(formula.responses, dataset)
    if len(responses) != 1:
        raise SasError("A MODEL statement here takes one dependent variable.", statement.position)
    spec = resolve_spec(step, dataset, responses, formula.effects, intercept=not options["noint"])
    if options["lagdep"] and options["lagdep"].upper() not in map(str.upper, spec.covariates):
        raise SasError("LAGDEP= must name a regressor.", options.position("lagdep"))
    groups = ModelGroups(spec, step, context)
    return _FittedStatement(name, groups, groups.fit_each(partial(AutoregAnalysis, statement)))


def _by_group(models: Sequence[_FittedStatement]) -> Iterator[tuple[str, AutoregAnalysis]]:
    for index in range(len(models[0].groups)):
        yield from ((m.name, m.analyses[index]) for m in models if index in m.analyses)


def _estimates(analysis: AutoregAnalysis, with_covariances: bool) -> Dataset:
    fit, response = analysis.final, analysis.rows.spec.responses[0].name
    names = [*analysis.names, *(f"_A_{lag}" for lag in fit.lags)]
    covariance = fit.covariance if with_covariances else np.empty((0, 0))
    values = np.full((1 + len(covariance), len(names)), np.nan)
    values[0], values[1:, : len(covariance)] = np.r_[fit.estimate, fit.coefficients], covariance
    count, blanks = len(values), [np.nan] * len(covariance)
    columns = {
        "_MODEL_": [analysis.statement.label] * count,
        "_TYPE_": ["PARM", *["COV"] * len(covariance)],
        "_STATUS_": ["0 Converged" if fit.has_converged else "3 Error"] * count,
        "_METHOD_": [analysis.method.upper() if fit.lags else "OLS"] * count,
        "_NAME_": ["", *names[: len(covariance)]],
        "_DEPVAR_": [response] * count,
        "_MSE_": [fit.mse] * count,
        "_SSE_": [fit.sse] * count,
        "_STDERR_": [np.nan, *root(covariance.diagonal())],
        **dict(zip(names, values.T, strict=True)),
        response: [-1.0, *blanks],
        "_LIKLHD_": [fit.log_likelihood, *blanks],
    }
    return with_leading(Dataset.from_columns(columns), analysis.rows.by_columns)


PROCEDURE = Procedure(
    "autoreg",
    OPTIONS,
    (MODEL, OUTPUT, common.BY, *common.INPUT_STATEMENTS),
    run,
    unsupported="class hetero nloptions restrict test",
    postpones_output=True,
    check=check,
)
