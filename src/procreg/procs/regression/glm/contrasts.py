"""TEST, CONTRAST and ESTIMATE."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from procreg.engine.arrays import ratio, root, squares
from procreg.engine.probability import t_critical, t_tails
from procreg.errors import SasError
from procreg.output.tables import Table
from procreg.procs.model.linear.cells import (
    constant_column,
    limit_columns,
    limits_head,
    mean_format,
    number_column,
    source_column,
    t_columns,
    variance_columns,
)
from procreg.procs.model.linear.functions import coefficients_table, written_functions
from procreg.procs.regression.glm.effect_sizes import with_effect_sizes
from procreg.procs.regression.glm.model import LinearAnalysis, Response, VarianceSource
from procreg.procs.regression.glm.summary import sources_table
from procreg.record import record
from procreg.syntax.statements import Statement

STATEMENTS = ("test", "contrast", "estimate")


@record
class WrittenFunction:
    statement: Statement
    rows: np.ndarray
    estimable: bool

    @classmethod
    def of(cls, analysis: LinearAnalysis, statement: Statement) -> "WrittenFunction":
        rows = written_functions(
            analysis.terms, statement, analysis.model.dataset, analysis.model.context.log
        )
        if statement.name == "estimate":
            rows /= statement.options["divisor"]
        estimable = analysis.estimator.estimable(rows, statement.options["singular"]).all()
        return cls(statement, rows, bool(estimable))

    @property
    def label(self) -> str:
        return str(self.statement.body.label)


def check(statement: Statement) -> None:
    if statement.name == "test" and not (statement.body["h"] and statement.body["e"]):
        raise SasError("The TEST statement needs both H= and E=.", statement.position)
    if statement.name == "estimate" and len(statement.body.rows) > 1:
        raise SasError(
            "ESTIMATE takes one row of coefficients, without commas.", statement.position
        )
    if statement.name == "estimate" and not statement.options["divisor"]:
        raise SasError("DIVISOR= cannot be 0.", statement.position)


class Hypotheses:
    """A run of these statements. Their results share tables."""

    def __init__(self, analysis: LinearAnalysis, statements: Sequence[Statement]) -> None:
        self.analysis = analysis
        self._tests = [statement for statement in statements if statement.name == "test"]
        self._functions = [WrittenFunction.of(analysis, s) for s in statements if s.name != "test"]
        for statement in (f.statement for f in self._functions if not f.estimable):
            label = statement.body.label
            name = f"CONTRAST {label}" if statement.name == "contrast" else label
            analysis.model.context.log.note(f"{name} is not estimable.", statement.position)

    def _estimable(self, name: str) -> list[WrittenFunction]:
        return [f for f in self._functions if f.estimable and f.statement.name == name]

    def show_coefficients(self) -> None:
        for function in self._functions:
            kind, output = function.statement.name.title(), self.analysis.model.context.output
            if function.statement.options["e"] is True and output.wants(f"{kind}Coef"):
                title = f"Coefficients for {kind} {function.label}"
                self.analysis.page()
                table = coefficients_table(self.analysis.terms, f"{kind}Coef", title, function.rows)
                output.table(table)

    def contrasts(
        self, response: Response
    ) -> dict[tuple[VarianceSource, str], list[VarianceSource]]:
        """Under each error term and the words for it, the contrasts that it tests."""
        by_error: dict[tuple[VarianceSource, str], list[VarianceSource]] = {}
        for function in self._estimable("contrast"):
            error = response.error_term(function.statement.options["e"], function.statement)
            hypothesis = self.analysis.estimator.hypothesis(function.rows)
            by_error.setdefault(error, []).append(response.tested(function.label, hypothesis))
        return by_error

    def tables(self, response: Response, wanted: Callable[[str], bool]) -> Iterator[Table]:
        for statement in self._tests if wanted("AltErrTests") else ():
            yield _test_table(response, statement)
        for (error, words), sources in self.contrasts(response).items():
            name = "AltErrContrasts" if words else "Contrasts"
            if not wanted(name):
                continue
            df, ss = [source.df for source in sources], [source.ss for source in sources]
            columns = [
                constant_column("Dependent", response.name, len(df)),
                source_column([source.name for source in sources], "Contrast"),
                *variance_columns(df, ss, error.ms, error.df, "Contrast SS"),
            ]
            title = words and f"Tests of Hypotheses Using {words}"
            table = Table(name, columns, title)
            yield table if words else with_effect_sizes(table, response, sources)
        if (estimates := self._estimable("estimate")) and wanted("Estimates"):
            yield _estimates_table(response, estimates)


def _test_table(response: Response, statement: Statement) -> Table:
    kind = statement.options["htype"] or response.model.types[-1]
    effects = response.model.find(statement.body["h"], statement.position)
    error, words = response.error_term(statement.body["e"], statement)
    sources = [response.source(effect, kind) for effect in effects]
    table = sources_table("AltErrTests", response, sources, kind, error)
    return replace(table, title=f"Tests of Hypotheses Using {words}")


def _estimates_table(response: Response, functions: Sequence[WrittenFunction]) -> Table:
    rows, error, alpha = (
        np.vstack([f.rows for f in functions]),
        response.error,
        response.model.alpha,
    )
    estimate = rows @ response.fit.estimate
    stderr = root(squares(response.analysis.estimator.whitened(rows)) * error.ms)
    margin = t_critical(alpha, error.df) * stderr
    limits = (estimate - margin, estimate + margin) if response.model.options["clparm"] else ()
    shown, t = mean_format(estimate), ratio(estimate, stderr)
    columns = [
        constant_column("Dependent", response.name, len(rows)),
        source_column([function.label for function in functions], "Parameter", "Parameter"),
        number_column("Estimate", "Estimate", estimate, shown),
        number_column("StdErr", "Standard\nError", stderr, mean_format(stderr)),
        *t_columns(t, t_tails(t, error.df)),
        *(limit_columns(limits[0], limits[1], shown, limits_head(alpha)) if limits else ()),
    ]
    return Table("Estimates", columns)
