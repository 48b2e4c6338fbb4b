"""TYPE1 and TYPE3, and the CONTRAST and ESTIMATE statements."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise

import numpy as np

from procreg.engine.arrays import Floats, over
from procreg.engine.generalized.fit import ChiSquare
from procreg.engine.probability import chi_square_tail, f_tail, t_critical
from procreg.errors import SasError
from procreg.output.cells import BLANK, best, fixed
from procreg.output.delivery import Delivery
from procreg.output.tables import Column, Table
from procreg.procs.model.generalized.hypotheses import (
    contrast_functions,
    effect_hypothesis,
    estimable,
    estimate_functions,
    has_joint_tests,
)
from procreg.procs.model.generalized.tables import JOINT_TESTS_NOTE, limit_columns, name_in_use
from procreg.procs.regression.genmod.analysis import GenmodAnalysis
from procreg.procs.regression.genmod.estimates import numbered_names
from procreg.procs.regression.genmod.options import CONTRAST, ESTIMATE
from procreg.procs.shared.columns import (
    count_column,
    f_columns,
    fixed_column,
    p_column,
    ratio_column,
    text_column,
)
from procreg.procs.shared.emitting import emit
from procreg.record import record
from procreg.syntax.effects import LinearFunctions
from procreg.syntax.statements import Statement


@record
class WrittenFunctions:
    statement: Statement[LinearFunctions]
    functions: Floats
    is_estimable: bool

    @property
    def label(self) -> str:
        return self.statement.body.label


def written_hypotheses(analysis: GenmodAnalysis) -> list[WrittenFunctions]:
    model, fit, written = analysis.model, analysis.fit, []
    for statement in analysis.request.step.all(CONTRAST, ESTIMATE):
        functions = contrast_functions(model, fit.likelihood, statement)
        if statement.name == "estimate":
            if len(functions) > 1:
                raise SasError("An ESTIMATE statement takes one row.", statement.position)
            functions /= statement.options["divisor"]
        is_estimable = bool(estimable(model, fit, functions, statement.options["singular"]).all())
        if not is_estimable:
            text = f"The {statement.name.upper()} '{statement.body.label}' is not estimable."
            analysis.request.context.log.warning(text, statement.position)
        written.append(WrittenFunctions(statement, functions, is_estimable))
    return written


def show_effect_tests(output: Delivery, analysis: GenmodAnalysis) -> None:
    options = analysis.request.options
    if options["type1"]:
        emit(output, "Type1", partial(_type1, analysis))
    if options["type3"] and analysis.model.effect_columns:
        name = name_in_use(output, "Type3", "ModelANOVA")
        emit(output, name, lambda: replace(_type3(analysis), name=name))


def show_written(
    output: Delivery, analysis: GenmodAnalysis, written: Sequence[WrittenFunctions]
) -> None:
    for each in written:
        if each.statement.options["e"]:
            name = f"{each.statement.name.title()}Coef"
            emit(output, name, partial(_coefficients, analysis, name, each))
    if estimates := [each for each in written if each.statement.name == "estimate"]:
        emit(output, "Estimates", partial(_estimates, analysis, estimates))
    if contrasts := [each for each in written if each.statement.name == "contrast"]:
        emit(output, "Contrasts", partial(_contrasts, analysis, contrasts))


def _test_columns(analysis: GenmodAnalysis, tests: Sequence[ChiSquare | None]) -> list[Column]:
    """With F tests where the dispersion is estimated from the residuals. None is an empty row."""
    is_tested = np.array([test is not None for test in tests])
    values, df = np.array([test or (0.0, 1.0) for test in tests], float).T

    def shown(numbers: Floats | float) -> Floats:
        return np.where(is_tested, numbers, BLANK)

    columns = [count_column("DF", "DF", shown(df))]
    if analysis.request.dispersion_source:
        f, residual_df = over(values, df), analysis.residual_df
        columns = [
            count_column("NumDF", "Num DF", shown(df)),
            count_column("DenDF", "Den DF", shown(residual_df)),
            *f_columns(shown(f), shown(f_tail(f, df, residual_df))),
        ]
    return [
        *columns,
        ratio_column("ChiSq", "Chi-\nSquare", shown(values)),
        p_column("ProbChiSq", "Pr > ChiSq", shown(chi_square_tail(values, df))),
    ]


def _type1(analysis: GenmodAnalysis) -> Table:
    whole, effects = analysis.fit, analysis.model.effect_columns
    ends = list(accumulate(map(len, effects.values()), initial=0))
    fits = [*(analysis.refit(whole.likelihood.on(range(end))) for end in ends[:-1]), whole]
    tests = [
        ChiSquare(
            max(2 * (fit.log_likelihood - before.log_likelihood), 0.0),
            analysis.rank_of(fit) - analysis.rank_of(before),
        )
        for before, fit in pairwise(fits)
    ]
    likelihoods = np.array([2 * fit.log_likelihood for fit in fits])
    criterion = fixed_column("LogLike", "2*LogLikelihood", likelihoods, 11, 4)
    if analysis.has_deviance and not analysis.estimates_scale:
        deviances = (
            analysis.discrepancy.deviance + (likelihoods[-1] - likelihoods) * analysis.dispersion
        )
        criterion = fixed_column("Deviance", "Deviance", deviances, 11, 4)
    first = (
        "Intercepts"
        if analysis.is_multinomial
        else "Intercept"
        if whole.likelihood.intercept
        else "Null"
    )
    columns = [
        text_column("Source", "Source", [first, *(effect.name for effect in effects)], key=True),
        criterion,
        *_test_columns(analysis, [None, *tests]),
    ]
    return Table("Type1", columns, "LR Statistics For Type 1 Analysis")


def _type3(analysis: GenmodAnalysis) -> Table:
    model, fit, by_wald = analysis.model, analysis.fit, analysis.request.options["wald"]
    effects, method = list(model.effect_columns), "Wald" if by_wald else "LR"
    tests = [analysis.test(effect_hypothesis(model, fit, effect), by_wald) for effect in effects]
    columns = [
        text_column("Source", "Source", [effect.name for effect in effects], 9, key=True),
        *_test_columns(analysis, tests),
        Column("Method", None, [method] * len(tests)),
    ]
    if has_joint_tests(model, fit.likelihood):
        return Table("Type3", columns, f"{method} Statistics For Joint Tests", [JOINT_TESTS_NOTE])
    return Table("Type3", columns, f"{method} Statistics For Type 3 Analysis")


def _coefficients(analysis: GenmodAnalysis, name: str, written: WrittenFunctions) -> Table:
    rows = len(written.functions)
    pairs = zip(numbered_names(analysis), written.functions.T, strict=True)
    columns = [
        text_column("Label", "Label", [written.label] * rows, key=True),
        count_column("Row", "Row", np.arange(1.0, rows + 1), 3, key=True),
        *(Column(each, each, values, best(8), 6) for each, values in pairs if each[-1].isdigit()),
    ]
    return Table(name, columns, f"Coefficients for Contrast {written.label}")


def _contrasts(analysis: GenmodAnalysis, contrasts: Sequence[WrittenFunctions]) -> Table:
    by_wald = [each.statement.options["wald"] for each in contrasts]
    tests = [
        analysis.test(each.functions, is_wald) if each.is_estimable else ChiSquare(np.nan, 0)
        for each, is_wald in zip(contrasts, by_wald, strict=True)
    ]
    columns = [
        text_column("Contrast", "Contrast", [each.label for each in contrasts], key=True),
        *_test_columns(analysis, tests),
        text_column("Type", "Type", ["Wald" if is_wald else "LR" for is_wald in by_wald]),
    ]
    return Table("Contrasts", columns, "Contrast Results")


@np.errstate(over="ignore", invalid="ignore")
def _estimates(analysis: GenmodAnalysis, estimates: Sequence[WrittenFunctions]) -> Table:
    labels, rows, link = [], [], analysis.family.link
    for each in estimates:
        options = each.statement.options
        alpha = options["alpha"] or analysis.request.alpha
        (value,), (error,) = (
            estimate_functions(analysis.fit, each.functions)
            if each.is_estimable
            else ([np.nan], [np.nan])
        )
        ends = value + np.array([-1, 1]) * t_critical(alpha, np.inf) * error
        wald = over(value, error) ** 2
        means = (*link.inverse(np.array([value])), *np.sort(link.inverse(ends)))
        labels.append(each.label)
        rows.append((*means, value, error, alpha, *ends, wald, chi_square_tail(wald, 1)))
        if options["exp"]:
            labels.append(f"Exp({each.label})")
            rows.append(
                (
                    BLANK,
                    BLANK,
                    BLANK,
                    np.exp(value),
                    np.exp(value) * error,
                    alpha,
                    *np.exp(ends),
                    BLANK,
                    BLANK,
                )
            )
    (
        mean,
        mean_lower,
        mean_upper,
        values,
        errors,
        alphas,
        lower,
        upper,
        statistics,
        probabilities,
    ) = np.array(rows).T
    shown = fixed(8, 4)
    texts = ["Non-est" if value != value else shown(value) for value in values]
    columns = [
        text_column("Label", "Label", labels, key=True),
        fixed_column("MeanEstimate", "Mean\nEstimate", mean, 8, 4),
        *limit_columns(
            "Mean\nConfidence Limits", mean_lower, mean_upper, shown, ("MeanLowerCL", "MeanUpperCL")
        ),
        fixed_column("LBetaEstimate", "L'Beta\nEstimate", values, 8, 4, cells=texts),
        fixed_column("StdErr", "Standard\nError", errors, 8, 4),
        Column("Alpha", "Alpha", alphas, best(6), 6),
        *limit_columns(
            "L'Beta\nConfidence Limits", lower, upper, shown, ("LBetaLowerCL", "LBetaUpperCL")
        ),
        fixed_column("ChiSq", "Chi-\nSquare", statistics, 6, 2),
        p_column("ProbChiSq", "Pr > ChiSq", probabilities),
    ]
    return Table("Estimates", columns, "Contrast Estimate Results")
