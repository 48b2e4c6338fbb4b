"""The REPEATED statement: the dependent variables as levels of factors within each subject."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from math import prod

import numpy as np

from procreg.data.formats.numbers import best
from procreg.engine.inference import repeated
from procreg.engine.probability import chi_square_tail, f_tail
from procreg.errors import SasError
from procreg.output import cells
from procreg.output.tables import Column, Span, Table, Text
from procreg.procs.model.effects.terms import INTERCEPT
from procreg.procs.regression.glm import multivariate
from procreg.procs.regression.glm.model import LinearAnalysis
from procreg.procs.regression.glm.multivariate import Hypothesis, Variates
from procreg.procs.shared.columns import count_column, fixed_column, p_column, text_column
from procreg.procs.shared.emitting import emit
from procreg.record import record
from procreg.syntax.measures import WithinFactor
from procreg.syntax.statements import Statement

_HEADING = "Repeated Measures Analysis of Variance"
_MEANINGS = {
    "contrast": "contrast between the nth level of {0} and {1}",
    "helmert": "contrast between the nth level of {0} and the mean of subsequent levels",
    "identity": "nth level of {0}",
    "mean": "contrast between the nth level of {0} and the mean of the others",
    "polynomial": "nth degree polynomial contrast for {0}",
    "profile": "nth successive difference in {0}",
}
_EPSILONS = {"hf": ("H - F", "Huynh-Feldt"), "hfl": ("H-F-L", "Huynh-Feldt-Lecoutre")}


@record
class _Within:
    """An effect within subjects. `orthonormal` spans the same space as `variates`."""

    name: str
    variates: Variates
    orthonormal: Variates
    meaning: str

    def crossed(self, between: Hypothesis) -> Hypothesis:
        is_mean = between.name == INTERCEPT.name
        return replace(between, name=self.name if is_mean else f"{self.name}*{between.name}")


def show_repeated(
    analysis: LinearAnalysis, statement: Statement, contrasts: Sequence[Statement]
) -> None:
    """`contrasts` are the CONTRAST statements before it, which it tests too."""
    multivariate.require_same_rows(analysis, statement)
    model, options, output = analysis.model, statement.options, analysis.model.context.output
    factors = _factors(statement, len(analysis.responses))
    effects = list(_within_effects(analysis, factors))
    between = multivariate.model_hypotheses(analysis, list(analysis.terms.by_effect), statement)
    between += multivariate.contrast_hypotheses(analysis, contrasts)
    analysis.page(_HEADING, path=("Repeated",))
    emit(output, "RepeatedLevelInfo", partial(_levels_table, analysis, factors))
    if options["printe"]:
        emit(output, "PartialCorr", Variates.plain(analysis).partial_table)
    for effect in effects:
        _show_multivariate(effect, between, statement)
    if not options["nou"]:
        _show_between(analysis, between[model.intercept :])
        analysis.page(_HEADING, "Univariate Tests of Hypotheses for Within Subject Effects")
        for effect in effects:
            _show_within(effect, between, options["uepsdef"])
    for effect in effects if options["summary"] else ():
        _show_summary(effect, between)


def _factors(statement: Statement, responses: int) -> list[WithinFactor]:
    """With what was left out filled in."""
    factors = [replace(factor, size=factor.size or responses) for factor in statement.body]
    if (cells := prod(factor.size for factor in factors)) != responses:
        message = f"REPEATED has {cells} levels in all, but there are {responses} dependents."
        raise SasError(message, statement.position)
    for index, factor in enumerate(factors):
        values = factor.values or tuple(range(1, factor.size + 1))
        if len(set(values)) != factor.size or len(values) != factor.size or factor.size < 2:
            message = f"{factor.name} needs two levels or more, and a different value for each."
            raise SasError(message, statement.position)
        if factor.reference > factor.size:
            raise SasError(f"{factor.name} has no level {factor.reference}.", statement.position)
        factors[index] = replace(factor, values=values, reference=factor.reference or factor.size)
    return factors


def _within_effects(analysis: LinearAnalysis, factors: Sequence[WithinFactor]) -> Iterator[_Within]:
    """In the order of `a|b|c`. The last factor varies fastest over the dependent variables."""
    for pattern in range(1, 1 << len(factors)):
        crossed = [factor for place, factor in enumerate(factors) if pattern >> place & 1]
        blocks = [
            repeated.transformation(f.kind, f.values, f.reference - 1)
            if pattern >> place & 1
            else np.ones((1, f.size))
            for place, f in enumerate(factors)
        ]
        mix: np.ndarray = np.ones((1, 1))
        for block in blocks:
            mix = np.kron(mix, block)
        names = list(map("*".join, product(*map(_variates, crossed))))
        yield _Within(
            "*".join(factor.name for factor in crossed),
            Variates(analysis, mix, names),
            Variates(analysis, repeated.orthonormal(mix), names),
            "\n".join(map(_meaning, crossed)),
        )


def _variates(factor: WithinFactor) -> list[str]:
    left_out = {"contrast": factor.reference, "mean": factor.reference, "identity": 0}
    skipped = left_out.get(factor.kind, factor.size)
    return [f"{factor.name}_{n}" for n in range(1, factor.size + 1) if n != skipped]


def _meaning(factor: WithinFactor) -> str:
    ends = {1: "the 1st", factor.size: "the last"}
    reference = ends.get(factor.reference, f"level {factor.reference}")
    return f"{factor.name}_N represents the {_MEANINGS[factor.kind].format(factor.name, reference)}"


def _levels_table(analysis: LinearAnalysis, factors: Sequence[WithinFactor]) -> Table:
    labels = [f"Level of {factor.name}" for factor in factors]
    columns = [Column("Label", "Dependent Variable", labels, key=True)]
    levels = product(*(factor.values for factor in factors))
    for response, values in zip(analysis.responses, levels, strict=True):
        gap, texts = 1 if columns[1:] else None, [best(value, 8) for value in values]
        columns.append(Column(response.name, response.name, texts, width=8, gap=gap))
    return Table("RepeatedLevelInfo", columns, "Repeated Measures Level Information")


def _show_multivariate(
    effect: _Within, between: Sequence[Hypothesis], statement: Statement
) -> None:
    options, variates = statement.options, effect.variates
    output = variates.analysis.model.context.output
    if options["printm"]:
        title = f"{effect.meaning}\n \nM Matrix Describing Transformed Variables"
        emit(output, "TransformMatrix", partial(variates.matrix_table, title))
    if options["printe"]:
        emit(output, "ErrorSSCP", partial(variates.error_table, effect.meaning))
    if options["printe"] and len(variates.mix) > 1:
        emit(output, "PartialCorr", partial(variates.partial_table, transformed=True))
        emit(output, "Sphericity", partial(_sphericity_table, effect), Effect=effect.name)
    for hypothesis in () if options["nom"] else between:
        variates.show_test(effect.crossed(hypothesis), statement, "no", options["printrv"])


def _sphericity_table(effect: _Within) -> Table:
    sets = {"Transformed Variates": effect.variates, "Orthogonal Components": effect.orthonormal}
    tests = [
        repeated.mauchly(variate_set.error, variate_set.error_df) for variate_set in sets.values()
    ]
    df, criterion, chi_square = np.array(tests).T
    columns = [
        text_column("Variables", "Variables", list(sets)),
        count_column("DF", "DF", df),
        Column("Mauchly", "Mauchly's\nCriterion", criterion, cells.best(9), 9),
        Column("ChiSq", "Chi-Square", chi_square, cells.best(9), 9),
        p_column("ProbChiSq", "Pr > ChiSq", chi_square_tail(chi_square, df)),
    ]
    return Table("Sphericity", columns, "Sphericity Tests")


def _show_between(analysis: LinearAnalysis, between: Sequence[Hypothesis]) -> None:
    size = len(analysis.responses)
    total = Variates(analysis, np.full((1, size), size**-0.5), [""])
    if between:
        analysis.page(_HEADING, "Tests of Hypotheses for Between Subjects Effects")
    for of_kind in multivariate.by_kind(between, analysis.model.context.output):
        table = total.variance_table("ModelANOVA", of_kind, "Error", "BetweenSubjects")
        analysis.model.context.output.table(table)


def _show_within(effect: _Within, between: Sequence[Hypothesis], definition: str) -> None:
    pooled, (head, author) = effect.orthonormal, _EPSILONS[definition]
    df, output = pooled.error_df, pooled.analysis.model.context.output
    subjects = df + 1 if definition == "hfl" else pooled.analysis.responses[0].fit.n
    epsilons = [
        repeated.greenhouse_geisser(pooled.error),
        repeated.huynh_feldt(pooled.error, df, subjects),
    ]
    for of_kind in multivariate.by_kind(
        [effect.crossed(hypothesis) for hypothesis in between], output
    ):
        table = pooled.variance_table(
            "ModelANOVA", of_kind, f"Error({effect.name})", "WithinSubject"
        )
        if len(pooled.mix) == 1:
            output.table(table)
            continue
        output.table(_adjusted(table, epsilons, len(pooled.mix) * df, head))
        if table.name == "ModelANOVA":
            labels = ["Greenhouse-Geisser Epsilon", f"{author} Epsilon"]
            values = fixed_column("nValue1", "", epsilons, 6, 4)
            output.table(Table("Epsilons", [text_column("Label1", "", labels), values]))


def _adjusted(table: Table, epsilons: Sequence[float], error_df: float, head: str) -> Table:
    """With the probabilities for DF shrunk by each epsilon."""
    values = {column.name: np.asarray(column.values) for column in table.columns}
    f, span, columns = values["FValue"], Span("Adj Pr > F"), list(table.columns)
    for name, text, epsilon in zip(("ProbFGG", "ProbFHF"), ("G - G", head), epsilons, strict=True):
        share = np.minimum(epsilon, 1)
        p = f_tail(f, share * values["DF"], share * error_df)
        columns.append(p_column(name, text, np.where(np.isnan(f), f, p), span=span))
    return replace(table, columns=columns)


def _show_summary(effect: _Within, between: Sequence[Hypothesis]) -> None:
    analysis = effect.variates.analysis
    output = analysis.model.context.output
    named = [replace(h, name="Mean") if h.name == INTERCEPT.name else h for h in between]
    analysis.page(_HEADING, "Analysis of Variance of Contrast Variables", "", effect.meaning)
    for index, name in enumerate(effect.variates.names):
        output.text(Text(f"Contrast Variable: {name}", "left", space_before=2))
        for of_kind in multivariate.by_kind(named, output):
            table = effect.variates.one(index).variance_table("ModelANOVA", of_kind, "Error", name)
            output.table(replace(table, space_before=1))
