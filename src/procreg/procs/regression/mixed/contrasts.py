"""The ESTIMATE and CONTRAST statements."""

from functools import partial

import numpy as np

from procreg.engine.arrays import Floats, Ints
from procreg.engine.inference.wald import NO_TEST, WaldTest
from procreg.engine.mixed.covariance import require_room
from procreg.engine.mixed.sparse import SparseRows
from procreg.errors import SasError
from procreg.output.delivery import Delivery
from procreg.output.tables import Column, Table
from procreg.procs.model.effects.terms import Effect
from procreg.procs.model.linear.functions import padded_coefficients, written_functions
from procreg.procs.model.linear.wald_tables import wald_columns
from procreg.procs.regression.mixed import cells
from procreg.procs.regression.mixed.design import RandomColumns
from procreg.procs.regression.mixed.fit import MixedFit
from procreg.procs.regression.mixed.inference import EstimatedFunctions, MixedInference
from procreg.procs.regression.mixed.options import CONTRAST, ESTIMATE
from procreg.procs.regression.mixed.request import mixed_effects
from procreg.procs.regression.mixed.solutions import coefficients_table, wants_limits
from procreg.procs.regression.mixed.statements import Coefficients, MixedLinearFunctions
from procreg.procs.shared.columns import text_column
from procreg.procs.shared.emitting import emit
from procreg.record import record
from procreg.syntax.statements import Statement


@record
class WrittenContrast:
    statement: Statement[MixedLinearFunctions]
    fixed: Floats
    random: SparseRows | None
    effect: Effect | None  # the last fixed one that it names, whose DF it takes

    @classmethod
    def of(cls, statement: Statement[MixedLinearFunctions], fit: MixedFit) -> "WrittenContrast":
        terms, dataset, body = fit.rows.terms, fit.rows.spec.dataset, statement.body
        is_estimate = statement.name == ESTIMATE.name
        if is_estimate and len(body.rows) > 1:
            raise SasError(
                "An ESTIMATE statement takes one row of coefficients.", statement.position
            )
        divisor = statement.options["divisor"] if is_estimate else 1.0
        if not divisor:
            raise SasError("DIVISOR= must not be 0.", statement.options.position("divisor"))
        fixed = written_functions(terms, statement, dataset, fit.request.context.log) / divisor
        named = [written for parts in body.rows for written, _ in parts]
        effect = terms.find(named[-1], dataset, statement.position)[0] if named else None
        random = None
        if any(body.random):
            dense = (
                np.array([_random_row(parts, statement, fit) for parts in body.random]) / divisor
            )
            columns: Ints = np.flatnonzero(dense.any(axis=0))
            require_room(len(columns), len(columns) ** 2)
            if len(columns):
                random = SparseRows(np.tile(columns, (len(dense), 1)), dense[:, columns])
        return cls(statement, fixed, random, effect)

    def is_estimable(self, inference: MixedInference) -> bool:
        return bool(
            inference.estimator.estimable(self.fixed, self.statement.options["singular"]).all()
        )

    @property
    def side(self) -> int:
        options = self.statement.options
        return -1 if options["lower"] else 1 if options["upper"] else 0

    def estimate(self, inference: MixedInference) -> EstimatedFunctions:
        options = self.statement.options
        estimates = inference.estimable(self.fixed, self.effect, self.random, options["singular"])
        return estimates.with_df(options["df"])

    def test(self, inference: MixedInference) -> WaldTest:
        if not self.is_estimable(inference):
            return NO_TEST
        test = inference.test(self.fixed, self.effect, self.random)
        return test._replace(denominator_df=self.statement.options["df"] or test.denominator_df)


def _random_row(parts: Coefficients, statement: Statement, fit: MixedFit) -> Floats:
    """Nothing is filled in for a random effect that is not named."""
    row, spec = np.zeros(fit.model.effect_count), fit.rows.spec
    for written, numbers in parts:
        effect = mixed_effects(written, spec.dataset, spec.class_names)[0]
        matches = [(r, e) for r in fit.design.random for e in r.effects if e.effect.matches(effect)]
        if not matches:
            message = f"Effects after the bar must be in a RANDOM statement: {effect.name}."
            raise SasError(message, statement.position)
        for random, levels in matches:
            values = padded_coefficients(
                numbers, levels.size, effect, statement, fit.request.context.log
            )
            row[random.columns[:, random.span(levels)]] = np.outer(
                _unit_shares(random, statement), values
            )
    return row


def _unit_shares(random: RandomColumns, statement: Statement) -> Floats:
    """The SUBJECT coefficients. Without them, as among groups, the shares are equal."""
    count, written = random.subjects.size, statement.options["subject"]
    shares = np.full(count, 1 / count)
    if written and random.request.subject:
        shares = np.r_[written, np.zeros(count)][:count]
    subject = random.units[:, 0]
    return shares[subject] / np.bincount(subject)[subject]


def written_statements(inference: MixedInference) -> list[WrittenContrast]:
    fit = inference.fit
    every = [WrittenContrast.of(s, fit) for s in fit.request.step.all(ESTIMATE, CONTRAST)]
    for written in every:
        if not written.is_estimable(inference):
            fit.request.context.log.note(f"{written.statement.body.label} is not estimable.")
    return every


def show_written(output: Delivery, inference: MixedInference, every: list[WrittenContrast]) -> None:
    for kind, name, table in (
        (ESTIMATE, "Estimates", _estimates),
        (CONTRAST, "Contrasts", _contrasts),
    ):
        chosen = [written for written in every if written.statement.name == kind.name]
        for written in chosen:
            if written.statement.options["e"]:
                title = f"Coefficients for {written.statement.body.label}"
                emit(
                    output,
                    "Coef",
                    partial(coefficients_table, inference, title, written.fixed, written.random),
                )
        if chosen:
            emit(output, name, partial(table, inference, chosen))


def _label_column(chosen: list[WrittenContrast]) -> Column:
    return text_column(
        "Label", "Label", [written.statement.body.label for written in chosen], key=True
    )


def _estimates(inference: MixedInference, chosen: list[WrittenContrast]) -> Table:
    estimates = EstimatedFunctions.joined([written.estimate(inference) for written in chosen])
    sides, options = np.array([w.side for w in chosen]), [w.statement.options for w in chosen]
    columns = [_label_column(chosen), *cells.estimate_columns(estimates, sides)]
    if any(map(wants_limits, options)):
        alphas = np.array(
            [(each["alpha"] or 0.05) if wants_limits(each) else np.nan for each in options]
        )
        columns += cells.limit_columns(alphas, *estimates.sided_limits(alphas, sides))
    return Table("Estimates", columns, "Estimates")


def _contrasts(inference: MixedInference, chosen: list[WrittenContrast]) -> Table:
    chi_square = any(written.statement.options["chisq"] for written in chosen)
    tests = [written.test(inference) for written in chosen]
    return Table(
        "Contrasts", [_label_column(chosen), *wald_columns(tests, chi_square)], "Contrasts"
    )
