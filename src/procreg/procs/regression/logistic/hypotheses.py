"""The CONTRAST and TEST statements."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from procreg.data.dataset import Variable
from procreg.engine.arrays import Floats, over
from procreg.engine.generalized.fit import ChiSquare
from procreg.engine.generalized.likelihood import ALIASED, generalized_inverse
from procreg.engine.generalized.links import IDENTITY, LOG
from procreg.engine.probability import chi_square_tail, t_critical
from procreg.output.cells import best
from procreg.output.delivery import Delivery
from procreg.output.tables import Column, Table
from procreg.procs.model.generalized.hypotheses import (
    contrast_functions,
    estimable,
    estimate_functions,
)
from procreg.procs.model.generalized.tables import (
    chi_square_columns,
    estimate_column,
    limit_columns,
)
from procreg.procs.model.linear.equations import matrices
from procreg.procs.regression.logistic.analysis import LogisticAnalysis
from procreg.procs.regression.logistic.options import CONTRAST, TEST
from procreg.procs.shared.columns import count_column, fixed_column, p_column, text_column
from procreg.procs.shared.emitting import emit
from procreg.record import record
from procreg.syntax.options import Options
from procreg.syntax.statements import Statement

_SCALES = {"both": ("PARM", "EXP"), "all": ("PARM", "EXP", "PROB")}


@record
class WrittenTest:
    """That linear functions of the final model's parameters have these values."""

    label: str
    functions: Floats
    values: Floats
    options: Options


def contrasts(analysis: LogisticAnalysis) -> list[WrittenTest]:
    tests = []
    for statement in analysis.request.step.all(CONTRAST):
        functions = contrast_functions(analysis.model, analysis.full, statement)
        tests += _testable(
            analysis, statement, statement.body.label, functions, np.zeros(len(functions))
        )
    return tests


def equation_tests(analysis: LogisticAnalysis) -> list[WrittenTest]:
    tests = []
    for number, statement in enumerate(analysis.request.step.all(TEST), 1):
        parameters = [Variable(name) for name in analysis.model.identifiers(analysis.full)]
        functions, values = matrices(statement.body, parameters)
        tests += _testable(
            analysis, statement, statement.label or f"Test {number}", functions, values
        )
    return tests


def _testable(
    analysis: LogisticAnalysis, statement: Statement, label: str, written: Floats, values: Floats
) -> list[WrittenTest]:
    """The test, or none and a warning. TEST takes an aliased parameter for 0."""
    functions, cause = analysis.in_final_model(written), "has an effect that was not selected"
    if functions is not None:
        tolerance = statement.options["singular"] if statement.name == "contrast" else np.inf
        if estimable(analysis.model, analysis.fit, functions, tolerance).all():
            return [WrittenTest(label, functions, values, statement.options)]
        cause = "is not estimable"
    text = f"The {statement.name.upper()} '{label}' {cause}, so it is left out."
    analysis.request.context.log.warning(text, statement.position)
    return []


def show_contrasts(
    output: Delivery, analysis: LogisticAnalysis, tests: Sequence[WrittenTest]
) -> None:
    for test in tests:
        if test.options["e"]:
            emit(output, "ContrastCoeff", partial(_contrast_coefficients, analysis, test))
    if tests:
        emit(output, "ContrastTest", partial(_contrast_tests, analysis, tests))
    if estimated := [test for test in tests if test.options["estimate"]]:
        emit(output, "ContrastEstimate", partial(_contrast_estimates, analysis, estimated))


def show_tests(output: Delivery, analysis: LogisticAnalysis, tests: Sequence[WrittenTest]) -> None:
    for test in tests:
        if test.options["print"]:
            emit(output, "TestPrint1", partial(_intermediate, analysis, test, inverted=False))
            emit(output, "TestPrint2", partial(_intermediate, analysis, test, inverted=True))
    if tests:
        emit(output, "TestStmts", partial(_equation_tests, analysis, tests))


def _wald_columns(
    analysis: LogisticAnalysis, tests: Sequence[WrittenTest]
) -> tuple[Column, Column, Column]:
    results: list[ChiSquare] = [analysis.fit.wald(test.functions, test.values) for test in tests]
    return chi_square_columns(results, "WaldChiSq", "Wald\nChi-Square")


def _contrast_tests(analysis: LogisticAnalysis, tests: Sequence[WrittenTest]) -> Table:
    value, df, probability = _wald_columns(analysis, tests)
    labels = text_column("Contrast", "Contrast", [test.label for test in tests])
    return Table("ContrastTest", [labels, df, value, probability], "Contrast Test Results")


def _equation_tests(analysis: LogisticAnalysis, tests: Sequence[WrittenTest]) -> Table:
    labels = text_column("Label", "Label", [test.label for test in tests], 8)
    columns = [labels, *_wald_columns(analysis, tests)]
    return Table("TestStmts", columns, "Linear Hypotheses Testing Results")


def _rows_columns(matrix: Floats) -> list[Column]:
    return [Column(f"Row{j}", f"Row{j}", row, best(10), 10) for j, row in enumerate(matrix, 1)]


def _contrast_coefficients(analysis: LogisticAnalysis, test: WrittenTest) -> Table:
    names = analysis.model.identifiers(analysis.fit.likelihood)
    columns = [
        text_column("Parameter", "Parameter", names, key=True),
        *_rows_columns(test.functions),
    ]
    return Table("ContrastCoeff", columns, f"Coefficients of Contrast {test.label}")


def _intermediate(analysis: LogisticAnalysis, test: WrittenTest, inverted: bool) -> Table:
    fit, matrix_name, vector_name = analysis.fit, "L[Cov(b)]L'", "Lb-c"
    matrix = test.functions @ fit.covariance @ test.functions.T
    vector = test.functions @ fit.estimates - test.values
    if inverted:
        matrix, matrix_name = generalized_inverse(matrix, singular=ALIASED), f"Ginv({matrix_name})"
        vector, vector_name = matrix @ vector, f"{matrix_name}({vector_name})"
    columns = [*_rows_columns(matrix), Column("Vector", vector_name, vector, best(10), 10)]
    return Table(
        f"TestPrint{1 + inverted}", columns, f"{test.label}: {matrix_name} and {vector_name}"
    )


class _RowEstimate(NamedTuple):
    label: str
    scale: str
    number: float
    value: float
    stderr: float
    alpha: float
    lower: float
    upper: float
    wald: float


@np.errstate(over="ignore")
def _row_estimates(analysis: LogisticAnalysis, test: WrittenTest) -> Iterator[_RowEstimate]:
    links = {"PARM": IDENTITY, "EXP": LOG, "PROB": analysis.family.link}
    alpha, kind = test.options["alpha"] or analysis.request.alpha, test.options["estimate"]
    estimates, errors = estimate_functions(analysis.fit, test.functions)
    for number, (estimate, error) in enumerate(zip(estimates, errors, strict=True), 1):
        ends = estimate + np.array([0, -1, 1]) * t_critical(alpha, np.inf) * error
        for scale in _SCALES.get(kind, (kind.upper(),)):
            value, lower, upper = links[scale].inverse(ends)
            stderr, wald = links[scale].derivative(ends)[0] * error, over(estimate, error) ** 2
            yield _RowEstimate(
                test.label, scale, float(number), value, stderr, alpha, lower, upper, wald
            )


def _contrast_estimates(analysis: LogisticAnalysis, tests: Sequence[WrittenTest]) -> Table:
    rows = [row for test in tests for row in _row_estimates(analysis, test)]
    labels, types, numbers, values, errors, alphas, lower, upper, wald = zip(*rows, strict=True)
    columns = [
        text_column("Contrast", "Contrast", labels, key=True),
        text_column("Type", "Type", types, key=True),
        count_column("Row", "Row", numbers, 8, key=True),
        estimate_column("Estimate", "Estimate", values),
        estimate_column("StdErr", "Standard\nError", errors),
        Column("Alpha", "Alpha", alphas, best(6), 6),
        *limit_columns("Confidence Limits", lower, upper, names=("LowerLimit", "UpperLimit")),
        fixed_column("WaldChiSq", "Wald\nChi-Square", wald, 10, 4),
        p_column("ProbChiSq", "Pr > ChiSq", chi_square_tail(wald, 1)),
    ]
    return Table("ContrastEstimate", columns, "Contrast Estimation and Testing Results by Row")
