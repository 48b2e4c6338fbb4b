"""ROC curves: those of the model and of ROC statements, their areas, and ROCCONTRAST."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import combinations

import numpy as np

from procreg.data.dataset import Dataset, Variable
from procreg.engine.arrays import Floats, over, root
from procreg.engine.generalized.fit import linear_predictors, quadratic_test
from procreg.engine.generalized.level_fits import LevelFit
from procreg.engine.generalized.ranking import Ranked, area_covariance, level_counts, prediction
from procreg.engine.probability import chi_square_tail, t_critical
from procreg.errors import SasError, unsupported
from procreg.output.cells import best
from procreg.output.delivery import Delivery
from procreg.output.listing_table import lay_out
from procreg.output.tables import Column, Table, Text
from procreg.procs.model.generalized.tables import (
    chi_square_columns,
    estimate_column,
    limit_columns,
)
from procreg.procs.model.rows import RowPiece
from procreg.procs.regression.logistic.analysis import LogisticAnalysis
from procreg.procs.regression.logistic.fit_tables import FitReport
from procreg.procs.regression.logistic.statements import (
    ROC,
    ROCCONTRAST,
    RocComparison,
    RocSpecification,
)
from procreg.procs.shared.columns import fixed_column, level_text, p_column, text_column
from procreg.procs.shared.emitting import emit
from procreg.record import record
from procreg.syntax.statements import Statement

_POINT_LABELS = {
    "_PROB_": "Probability Level",
    "_POS_": "No. of Correctly Predicted Events",
    "_NEG_": "No. of Correctly Predicted Nonevents",
    "_FALPOS_": "No. of Nonevents Predicted as Events",
    "_FALNEG_": "No. of Events Predicted as Nonevents",
    "_SENSIT_": "Sensitivity",
    "_1MSPEC_": "1 - Specificity",
}


def roc_points(ranked: Ranked) -> Dataset:
    """The rows of OUTROC=, from the highest cutpoint down."""
    cutpoints, (events, others) = ranked.values[::-1], ranked.counts.sum(axis=1)
    hits, alarms = ranked.at_least(cutpoints)
    values = [
        cutpoints,
        hits,
        others - alarms,
        alarms,
        events - hits,
        over(hits, events),
        over(alarms, others),
    ]
    variables = (Variable(name, label=label) for name, label in _POINT_LABELS.items())
    return Dataset.from_columns(zip(variables, values, strict=True))


@record
class RocModel:
    label: str
    fitted: LevelFit | None = None
    predicted: str = ""  # the variable that holds the predictions, if no model is fitted


@record
class AreaContrast:
    label: str
    rows: Floats
    statement: Statement[RocComparison]


class RocAnalysis:
    """The final model's curve, if there is such a model, and then those of the ROC statements."""

    def __init__(self, analysis: LogisticAnalysis) -> None:
        self.analysis, step = analysis, analysis.request.step
        statements = step.all(ROC)
        if not analysis.is_binary and (wrong := step.all(ROC, ROCCONTRAST)):
            raise SasError("A ROC curve needs a response with two levels.", wrong[0].position)
        self.written = [self._model(s, number) for number, s in enumerate(statements, 1)]
        final = RocModel(analysis.request.model.label or "Model", analysis.fitted)
        self.models = [final, *self.written] if analysis.fitted else self.written
        self.labels = [model.label for model in self.models]
        self.contrasts = [self._contrast(statement) for statement in step.all(ROCCONTRAST)]

    def _model(self, statement: Statement[RocSpecification], number: int) -> RocModel:
        analysis, written = self.analysis, statement.body
        dataset, label = analysis.rows.spec.dataset, written.label or f"ROC{number}"
        if statement.options["nooffset"] and "offset" in analysis.rows.spec.extra:
            raise unsupported("Option NOOFFSET of the ROC statement", statement.position)
        if written.predicted:
            return RocModel(label, predicted=dataset.variable(written.predicted.text).name)
        effects = analysis.rows.terms.find(written.effects, dataset, statement.position)
        columns = {c for effect in effects for c in analysis.model.effect_columns.get(effect, ())}
        return RocModel(label, analysis.fit_of(analysis.full.on(list(columns))))

    def _contrast(self, statement: Statement[RocComparison]) -> AreaContrast:
        written, count = statement.body, len(self.models)
        if count < 2:
            raise SasError("ROCCONTRAST needs two or more ROC curves.", statement.position)
        if written.rows:
            if any(len(row) > count for row in written.rows):
                text = f"A row of ROCCONTRAST has more coefficients than the {count} curves."
                raise SasError(text, statement.position)
            rows = np.array([np.pad(row, (0, count - len(row))) for row in written.rows])
            return AreaContrast(written.label or "Contrast", rows, statement)
        if written.adjacent:
            rows = -np.diff(np.eye(count), axis=0)
            return AreaContrast(written.label or "Adjacent Pairwise Differences", rows, statement)
        labels = [label.upper() for label in self.labels]
        if (wanted := (written.reference or labels[0]).upper()) not in labels:
            raise SasError(f"No ROC curve has the label '{written.reference}'.", statement.position)
        reference = labels.index(wanted)
        rows = np.delete(np.eye(count), reference, axis=0) - np.eye(count)[reference]
        return AreaContrast(
            written.label or f"Reference = {self.labels[reference]}", rows, statement
        )

    @cached_property
    def _rows(self) -> tuple[Floats, Floats]:
        """Each curve's predictions for the rows that they all have, and those rows' levels."""
        names = [model.predicted for model in self.models if model.predicted]
        parts = [self._piece(piece) for piece in self.analysis.rows.pieces(names)]
        values, counts = (np.hstack(each) for each in zip(*parts, strict=True))
        if not counts.sum(axis=1).all():
            raise SasError(
                "A PRED= variable of a ROC statement is missing for a whole response level."
            )
        return values, counts

    @np.errstate(all="ignore")
    def _piece(self, piece: RowPiece) -> tuple[Floats, Floats]:
        analysis, curves = self.analysis, []
        for model in self.models:
            if model.fitted is None:
                curves.append(piece.chunk[model.predicted].to_numpy())
                continue
            fit = model.fitted.fit
            rows = analysis.model.shifted_rows(piece, fit.likelihood)
            eta = linear_predictors(fit.likelihood.coefficients(fit.point), rows)
            curves.append(prediction(analysis.family, eta))
        used = piece.used & ~np.isnan(curves).any(axis=0)
        counts = level_counts(
            analysis.family, analysis.model.shifted_rows(piece, analysis.full.on(()))
        )
        return np.array(curves)[:, used], counts[:, used]

    @cached_property
    def curves(self) -> list[Ranked]:
        if not self.written:
            return [self.analysis.ranked]
        values, counts = self._rows
        return [Ranked.tally(each, counts) for each in values]

    @cached_property
    def areas(self) -> Floats:
        return np.array([curve.concordance().area for curve in self.curves])

    @cached_property
    def covariance(self) -> Floats:
        return area_covariance(*self._rows)

    def show(self, output: Delivery) -> None:
        settings = self.analysis.request.step.options.arguments("rocoptions")
        for model in self.written:
            if model.fitted and not settings["nodetails"]:
                output.text(Text(f"ROC Model: {model.label}", space_before=2))
                report = FitReport(output, self.analysis, model.fitted, {"ROCModel": model.label})
                report.show_fit()
                report.show_estimates()
        if self.written or (self.analysis.request.options["rocci"] and self.models):
            emit(output, "ROCAssociation", self._association)
        for contrast in self.contrasts:
            options = contrast.statement.options
            if options["cov"]:
                emit(
                    output,
                    "ROCCov",
                    partial(self._matrix, "ROCCov", self.labels, self.covariance, "ROC Covariance"),
                )
            if options["e"]:
                heads = [f"Row{number}" for number in range(1, len(contrast.rows) + 1)]
                title = "ROC Contrast Coefficients"
                emit(
                    output,
                    "ROCContrastCoeff",
                    partial(self._matrix, "ROCContrastCoeff", heads, contrast.rows, title),
                )
            emit(output, "ROCContrastTest", partial(self._test, contrast))
            if options["estimate"]:
                emit(output, "ROCContrastEstimate", partial(self._estimates, contrast))

    def _limits(
        self, estimates: Floats, errors: Floats, names: tuple[str, str], bounds: tuple[float, float]
    ) -> list[Column]:
        alpha = self.analysis.request.alpha
        margin = t_critical(alpha, np.inf) * errors
        lower, upper = np.clip([estimates - margin, estimates + margin], *bounds)
        return limit_columns(
            f"{level_text(alpha)}% Wald\nConfidence Limits", lower, upper, names=names
        )

    def _association(self) -> Table:
        errors, pairs = root(self.covariance.diagonal()), [c.concordance() for c in self.curves]
        columns = [
            text_column("ROCModel", "ROC Model", self.labels, key=True),
            fixed_column("Area", "Area", self.areas, 8, 4),
            estimate_column("StdErr", "Standard\nError", errors),
            *self._limits(self.areas, errors, ("LowerArea", "UpperArea"), (0, 1)),
            estimate_column("SomersD", "Somers' D", [each.somers_d for each in pairs]),
            estimate_column("Gamma", "Gamma", [each.gamma for each in pairs]),
            estimate_column("TauA", "Tau-a", [each.tau_a for each in pairs]),
        ]
        table = Table("ROCAssociation", columns, "ROC Association Statistics")
        return replace(table, draw=partial(_under_outer_head, table))

    def _matrix(self, name: str, heads: Sequence[str], rows: Floats, title: str) -> Table:
        columns = [
            text_column("ROCModel", "ROC Model", self.labels, key=True),
            *(Column(f"Row{j + 1}", head, rows[j], best(10), 10) for j, head in enumerate(heads)),
        ]
        return Table(name, columns, title)

    def _test(self, contrast: AreaContrast) -> Table:
        rows = contrast.rows
        test = quadratic_test(rows @ self.areas, rows @ self.covariance @ rows.T)
        value, df, probability = chi_square_columns([test])
        columns = [text_column("Contrast", "Contrast", [contrast.label]), df, value, probability]
        return Table("ROCContrastTest", columns, "ROC Contrast Test Results")

    def _estimates(self, contrast: AreaContrast) -> Table:
        rows, each = contrast.rows, np.eye(len(self.models))
        if contrast.statement.options["estimate"] == "allpairs":
            rows = np.array([first - second for first, second in combinations(each, 2)])
        labels = [
            f"{self.labels[row.argmax()]} - {self.labels[row.argmin()]}"
            if sorted(row[row != 0]) == [-1, 1]
            else f"Row {number}"
            for number, row in enumerate(rows, 1)
        ]
        estimates, errors = rows @ self.areas, root((rows @ self.covariance * rows).sum(axis=1))
        wald = over(estimates, errors) ** 2
        columns = [
            text_column("Contrast", "Contrast", labels, key=True),
            estimate_column("Estimate", "Estimate", estimates),
            estimate_column("StdErr", "Standard\nError", errors),
            *self._limits(estimates, errors, ("LowerCL", "UpperCL"), (-np.inf, np.inf)),
            fixed_column("ChiSq", "Chi-Square", wald, 10, 4),
            p_column("ProbChiSq", "Pr >\nChiSq", chi_square_tail(wald, 1)),
        ]
        return Table(
            "ROCContrastEstimate", columns, "ROC Contrast Estimation and Testing Results by Row"
        )


def _under_outer_head(table: Table, linesize: int) -> list[str]:
    """The area, its error and its limits share a head above their own."""
    first, *others = lay_out(table, linesize)
    heads = first.lines[1]
    start, stop = heads.index("Area") - 4, first.lines[3].index(" ", heads.index("Limits") + 6)
    outer = " " * start + " Mann-Whitney ".center(stop - start, "-")
    return [outer, *first.lines, *(line for panel in others for line in ("", *panel.lines))]
