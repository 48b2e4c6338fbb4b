"""What MANOVA and REPEATED share: hypotheses about combinations of the dependent variables."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from procreg.engine.arrays import EngineError, over, ratio, root, squares, unit_diagonal
from procreg.engine.inference.multivariate import MultivariateTest, multivariate_test, residual_root
from procreg.engine.probability import t_tails
from procreg.errors import SasError
from procreg.output.cells import fixed, pvalue
from procreg.output.delivery import Delivery
from procreg.output.tables import Span, Table
from procreg.procs.model.effects.terms import Effect
from procreg.procs.model.linear.cells import (
    aligned,
    constant_column,
    matrix_columns,
    number_column,
    source_column,
    variance_columns,
)
from procreg.procs.model.linear.multivariate_tables import multivariate_table
from procreg.procs.regression.glm.contrasts import WrittenFunction
from procreg.procs.regression.glm.model import TYPE_NAMES, LinearAnalysis
from procreg.procs.shared.emitting import emit
from procreg.record import record
from procreg.syntax.statements import Statement

ERROR = "E = Error SSCP Matrix"


@record
class Hypothesis:
    """`kind` names its sums of squares: "Type III", or "Contrast"."""

    name: str
    kind: str
    basis: np.ndarray


def model_hypotheses(
    analysis: LinearAnalysis, effects: Sequence[Effect], statement: Statement
) -> list[Hypothesis]:
    kind = statement.options["htype"] or analysis.model.types[-1]
    return [Hypothesis(e.name, TYPE_NAMES[kind], analysis.hypothesis(e, kind)) for e in effects]


def contrast_hypotheses(
    analysis: LinearAnalysis, contrasts: Sequence[Statement]
) -> list[Hypothesis]:
    functions = (WrittenFunction.of(analysis, statement) for statement in contrasts)
    return [
        Hypothesis(function.label, "Contrast", analysis.estimator.hypothesis(function.rows))
        for function in functions
        if function.estimable
    ]


def require_same_rows(analysis: LinearAnalysis, statement: Statement) -> None:
    if len(analysis.responses) < len(analysis.model.responses):
        raise SasError(
            f"The dependent variables are missing in different rows. Put {statement.name.upper()} "
            "before the first RUN, or add the MANOVA option to the PROC statement.",
            statement.position,
        )


class Variates:
    """Combinations of the responses, one for each row of `mix`."""

    def __init__(self, analysis: LinearAnalysis, mix: np.ndarray, names: Sequence[str]) -> None:
        self.analysis, self.mix, self.names = analysis, mix, list(names)
        self._fits = [response.fit for response in analysis.responses]
        self.error_df = float(self._fits[0].error_df)

    @classmethod
    def plain(cls, analysis: LinearAnalysis) -> "Variates":
        names = [response.name for response in analysis.responses]
        return cls(analysis, np.eye(len(names)), names)

    @cached_property
    def error(self) -> np.ndarray:
        residual = residual_root(self.analysis.sample, self._fits) @ self.mix.T
        return residual.T @ residual

    def sums_of_squares(self, hypothesis: Hypothesis) -> np.ndarray:
        effects = np.array([np.where(fit.aliased, 0.0, fit.effects) for fit in self._fits])
        return squares(self.mix @ effects @ hypothesis.basis.T)

    def variance_table(
        self, name: str, hypotheses: Sequence[Hypothesis], error: str, dependent: str = ""
    ) -> Table:
        """All the variates pooled. Contrasts, like those of MODEL, get no row for the error."""
        size, kind = len(self.mix), hypotheses[0].kind
        names = [h.name for h in hypotheses]
        df = [float(size * len(h.basis)) for h in hypotheses]
        ss = [self.sums_of_squares(h).sum() for h in hypotheses]
        error_ss, error_df = self.error.trace(), size * self.error_df
        if with_error := kind != "Contrast":
            names, df, ss = [*names, error], [*df, error_df], [*ss, error_ss]
        error_ms = over(error_ss, error_df)
        columns = [
            constant_column("Dependent", dependent, len(df)),
            source_column(names, "Source" if with_error else kind),
            *variance_columns(df, ss, error_ms, error_df, f"{kind} SS", int(with_error)),
        ]
        return Table(name if with_error else "Contrasts", columns)

    def one(self, index: int) -> "Variates":
        return Variates(self.analysis, self.mix[[index]], [self.names[index]])

    def matrix_table(self, title: str) -> Table:
        heads = [response.name for response in self.analysis.responses]
        return Table("TransformMatrix", matrix_columns(self.mix, self.names, heads), title)

    def error_table(self, remark: str = "") -> Table:
        title = f"{ERROR}\n \n{remark}" if remark else ERROR
        return Table("ErrorSSCP", matrix_columns(self.error, self.names, self.names), title)

    def partial_table(self, transformed: bool = False) -> Table:
        r, df = unit_diagonal(self.error), self.error_df
        p = t_tails(ratio(r * root(df - 1), root(1 - r**2)), df - 1)
        first, *columns = matrix_columns(r, self.names, self.names)
        for j, column in enumerate(columns):
            cells = [
                f"{fixed(9, 6)(r[i, j])}\n" + ("" if i == j else pvalue(p[i, j]))
                for i in range(len(r))
            ]
            columns[j] = replace(column, cells=cells)
        which = " of the Variables Defined by the Specified Transformation" if transformed else ""
        title = f"Partial Correlation Coefficients from the Error SSCP Matrix{which} / Prob > |r|"
        title = _folded(title, self.analysis.model.context.output.style.linesize)
        return Table("PartialCorr", [replace(first, head=f"DF = {df:g}"), *columns], title)

    def show_test(
        self, hypothesis: Hypothesis, statement: Statement, denial: str, roots: bool
    ) -> None:
        """`denial` goes before the effect's name in the title: "no", or "No Overall"."""
        context, name = self.analysis.model.context, hypothesis.name
        functions = hypothesis.basis @ self.analysis.estimator.design
        try:
            test = multivariate_test(self.analysis.sample, self._fits, functions, None, self.mix)
        except EngineError as error:
            context.log.warning(f"No multivariate test of {name}: {error}", statement.position)
            return
        matrix = f"H = {hypothesis.kind} SSCP Matrix for {name}"
        keys = {"Hypothesis": name, "Error": "Error SSCP Matrix"}
        if statement.options["printh"] and context.output.wants("HypothesisSSCP"):
            columns = matrix_columns(test.hypothesis, self.names, self.names)
            context.output.table(Table("HypothesisSSCP", columns, matrix), keys)
        if roots:
            emit(
                context.output,
                "CharStruct",
                partial(_roots_table, test, self.names, matrix),
                **keys,
            )
        if not context.output.wants("MultStat"):
            return
        table = multivariate_table(test, statement.options["mstat"] == "exact")
        first, _, shape = table.title.partition("\n")
        first = first.replace("Multivariate Statistics", "MANOVA Test Criteria")
        title = f"{first} for the Hypothesis of {denial} {name} Effect"
        title = _folded(title, context.output.style.linesize)
        context.output.table(replace(table, title=f"{title}\n{matrix}\n{ERROR}\n{shape}"), keys)


def by_kind(hypotheses: Sequence[Hypothesis], output: Delivery) -> Iterator[list[Hypothesis]]:
    """Those of the model, then the contrasts; each only if its `variance_table` is wanted."""
    for kind in dict.fromkeys(hypothesis.kind for hypothesis in hypotheses):
        names = ["Contrasts"] if kind == "Contrast" else ["ModelANOVA", "Epsilons"]
        if any(map(output.wants, names)):
            yield [hypothesis for hypothesis in hypotheses if hypothesis.kind == kind]


def _folded(title: str, linesize: int) -> str:
    """In as few lines as fit, of lengths as even as can be."""
    count = len(textwrap.wrap(title, linesize))
    tries = (textwrap.wrap(title, width) for width in range(len(title) // count, linesize + 1))
    return "\n".join(next(lines for lines in tries if len(lines) == count))


def _all_vectors(test: MultivariateTest) -> np.ndarray:
    """With V'EV = 1. Those of the roots that are 0 complete the others."""
    vectors = test.eigenvectors * np.sqrt(1 + test.eigenvalues)[:, None]
    scale = root(test.error.diagonal())
    sizes, axes = np.linalg.eigh(np.nan_to_num(unit_diagonal(test.error)))
    if np.isfinite(vectors).all() and sizes[0] > 1e-10:
        whitening = (axes / np.sqrt(sizes)).T / scale
        transformed = whitening @ test.error @ vectors.T
        rest = np.linalg.qr(transformed, mode="complete")[0][:, len(vectors) :]
        others = rest.T @ whitening
        return np.vstack([vectors, others * np.where(others[:, :1] < 0, -1, 1)])
    return vectors


def _roots_table(test: MultivariateTest, names: list[str], matrix: str) -> Table:
    vectors = _all_vectors(test)
    roots = np.pad(test.eigenvalues, (0, len(vectors) - test.s))
    span, shown = Span("Characteristic Vector  V'EV=1"), aligned(vectors.ravel())
    columns = [
        number_column("Root", "Characteristic\nRoot", roots, aligned(roots, digits=9), key=True),
        number_column("Percent", "Percent", over(100 * roots, roots.sum()), fixed(7, 2), width=7),
        *(number_column(n, n, v, shown, span=span) for n, v in zip(names, vectors.T, strict=True)),
    ]
    title = f"Characteristic Roots and Vectors of: E Inverse * H, where\n{matrix}\n{ERROR}"
    return Table("CharStruct", columns, title)
