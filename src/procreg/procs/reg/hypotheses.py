"""Carries out TEST and MTEST."""

from collections.abc import Sequence

import numpy as np

from procreg.engine.inference.hypotheses import LinearTest, linear_test
from procreg.engine.inference.multivariate import MultivariateTest, multivariate_test
from procreg.errors import SasError
from procreg.log import Log
from procreg.procs.model.linear.equations import matrices, names_in, require_known, unknown_name
from procreg.procs.reg.analysis import RegressionAnalysis, ResponseFit
from procreg.record import record
from procreg.syntax.regression import Equation
from procreg.syntax.statements import Statement

_NOT_ESTIMABLE = (
    "The hypothesis is not estimable, since the model is not of full rank. The test depends on "
    "which parameters were set to 0."
)


@record
class TestResult:
    outcome: ResponseFit
    left: np.ndarray
    right: np.ndarray
    test: LinearTest


@record
class MultivariateResult:
    outcome: ResponseFit  # of the first response
    left: np.ndarray | None
    transform: np.ndarray | None
    test: MultivariateTest


def run_tests(
    statement: Statement, analysis: RegressionAnalysis, log: Log
) -> dict[int, list[TestResult]]:
    """Each BY group's tests, one for each response whose final model has the variables."""
    model, equations = analysis.model, statement.body
    if not equations:
        raise SasError("The TEST statement needs an equation.", statement.position)
    require_known(equations, model.parameters())
    results: dict[int, list[TestResult]] = {}
    for outcome in analysis:
        if _was_selected(equations, outcome, log):
            left, right = matrices(equations, outcome.parameters)
            test = linear_test(outcome.fit, left, right)
            if not test.contrasts.estimable:
                log.warning(_NOT_ESTIMABLE, statement.position)
            result = TestResult(outcome, left, right, test)
            results.setdefault(outcome.rows.index, []).append(result)
    return results


def _was_selected(equations: Sequence[Equation], outcome: ResponseFit, log: Log) -> bool:
    if name := unknown_name(equations, outcome.parameters):
        log.warning(
            f"The test is not done: {name.text} is not in the model that was selected for "
            f"{outcome.response.name}.",
            name.position,
        )
    return name is None


def run_multivariate_tests(
    statement: Statement, analysis: RegressionAnalysis, log: Log
) -> dict[int, MultivariateResult]:
    model = analysis.model
    on_responses, on_parameters = _sides(statement.body, analysis)
    transform = matrices(on_responses, model.responses)[0] if on_responses else None
    results = {}
    for group in analysis.fitted.tolist():
        first, *others = outcomes = analysis.outcomes(group)
        if any(other.regressors != first.regressors for other in others):
            message = (
                "MTEST needs the same regressors for all responses, but the selections differ."
            )
            raise SasError(message, statement.position)
        if not _was_selected(on_parameters, first, log):
            continue
        left, right = matrices(on_parameters, first.parameters) if on_parameters else (None, None)
        fits, singular = [outcome.fit for outcome in outcomes], model.options["singular"]
        test = multivariate_test(first.rows.sample, fits, left, right, transform, singular)
        if not test.contrasts.estimable:
            log.warning(_NOT_ESTIMABLE, statement.position)
        results[group] = MultivariateResult(first, left, transform, test)
    return results


def _sides(
    equations: Sequence[Equation], analysis: RegressionAnalysis
) -> tuple[list[Equation], list[Equation]]:
    """The equations among the responses, and those among the parameters."""
    model = analysis.model
    parameters = model.parameters()
    require_known(equations, [*model.responses, *parameters])
    on_responses, on_parameters = [], []
    for equation in equations:
        if unknown_name([equation], parameters) is None:
            on_parameters.append(equation)
        elif unknown_name([equation], model.responses) or any(
            term.factor and not term.name for term in equation
        ):
            raise SasError(
                "An equation among dependent variables may hold no regressor and no constant.",
                next(names_in([equation])).position,
            )
        else:
            on_responses.append(equation)
    return on_responses, on_parameters
