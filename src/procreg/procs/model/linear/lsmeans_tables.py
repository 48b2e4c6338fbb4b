"""The LSMEANS statement as PLM, LOGISTIC and GENMOD have it, on any fitted model."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from procreg.data.dataset import Dataset
from procreg.engine.arrays import Floats, ratio
from procreg.engine.inference.comparisons import ComparisonFamily
from procreg.engine.inference.estimable import ESTIMABLE
from procreg.engine.probability import t_critical, t_tails
from procreg.errors import SasError, unsupported
from procreg.output.cells import BLANK, aligned_decimals, best, odds_ratio
from procreg.output.delivery import Delivery
from procreg.output.plots.model import Axis, ErrorBars, Panel, Plot, Points
from procreg.output.tables import Column, Table
from procreg.procs.model.effects.tables import level_columns
from procreg.procs.model.effects.terms import Effect
from procreg.procs.model.fitted import FittedModel
from procreg.procs.model.linear.functions import lsmeans_functions
from procreg.procs.model.linear.inference import LinearInference
from procreg.procs.model.linear.lsmeans import Differences, LeastSquaresMeans, covariate_values
from procreg.procs.model.linear.lsmeans_options import LSMEANS_OPTIONS, LsmeansTable
from procreg.procs.shared.columns import (
    Values,
    p_column,
    ratio_column,
    text_column,
)
from procreg.procs.shared.emitting import emit
from procreg.record import record
from procreg.syntax.effects import Effects, parse_effects
from procreg.syntax.kinds import ALPHA, Number
from procreg.syntax.options import Option, flags
from procreg.syntax.statements import Statement, StatementSpec

LSMEANS = StatementSpec(
    "lsmeans",
    parse_effects,
    LsmeansTable(
        *LSMEANS_OPTIONS,
        Option("alpha", ALPHA),
        Option("singular", Number(0, 1), ESTIMABLE),
        *flags("cl corr cov e exp ilink means oddsratio|or"),
        cosmetic="plots plot seed",
        unsupported="adjdfe bylevel df lines linestable obsmargins om slice stepdown",
    ),
    ("lsmean",),
)


def least_squares_means(
    inference: LinearInference, statement: Statement, effects: Effects, dataset: Dataset
) -> list[LeastSquaresMeans]:
    """For each of the statement's effects, under GLM coding."""
    model, options, position = inference.model, statement.options, statement.position
    terms, keyword = model.terms, statement.name.upper()
    if model.equations != "single":
        raise unsupported(f"{keyword} for a response with more than two levels", position)
    design = model.design
    if any(effect.classes for effect in design.partial.intersection(design.effects)):
        raise unsupported(f"{keyword} after a selection of single CLASS levels", position)
    if design.splines and "at" not in options:
        raise unsupported(f"{keyword} of a model with a spline, without AT,", position)
    lacks_means = "at" in options and set(design.inputs) - {*model.covariates, *design.factors}
    if model.column_means is None or lacks_means:
        raise unsupported(f"{keyword} on a store without the means of its covariates", position)
    at = None
    if "at" in options:
        at = covariate_values(
            options, {name: mean for name, (_, mean, _) in model.covariates.items()}
        )
    results = []
    for effect in terms.find(effects, dataset, position):
        if effect.continuous or not effect.classes:
            raise SasError(f"Only CLASS variables may stand in {keyword}: {effect.name}.", position)
        functions = lsmeans_functions(terms, effect, model.column_means, at)
        levels = terms.levels(effect)
        results.append(inference.estimated(effect, levels, statement, functions, effect))
    return results


_finite_text = aligned_decimals(8, 4)


def _estimate_text(value: float) -> str:
    return {np.inf: "Infty ", -np.inf: "-Infty "}.get(value) or _finite_text(value)


def _number(name: str, head: str, values: Values, **layout: Any) -> Column:
    return Column(name, head, values, _estimate_text, 8, **layout)


def _ends(estimate: Floats, margin: Floats, side: int) -> tuple[Floats, Floats]:
    """A side of 1 tests for a larger value, and has only a lower limit; -1 the reverse."""
    return estimate - (np.inf if side < 0 else margin), estimate + (np.inf if side > 0 else margin)


def _adjusted_limits(lower: Floats, upper: Floats) -> list[Column]:
    return [_number("AdjLower", "Adj\nLower", lower), _number("AdjUpper", "Adj\nUpper", upper)]


@record
class LsmeansReport:
    inference: LinearInference
    means: LeastSquaresMeans
    source: Effect | None = None  # of the model, where the means are combined or sliced

    @property
    def model(self) -> FittedModel:
        return self.inference.model

    @property
    def effect(self) -> Effect:
        return self.source or self.means.effect

    def show(self, output: Delivery) -> None:
        options = self.means.options
        if options["e"]:
            emit(output, "Coef", self.coefficients_table)
        wants_differences = "pdiff" in options or "adjust" in options
        emit(output, "LSMeans", self.means_table)
        if output.wants_plot("MeanPlot"):
            output.plot(self.plot())
        if wants_differences and len(self.means) > 1:
            emit(output, "Diffs", partial(self.differences_table, Differences(self.means, "t")))

    def _level_columns(self, rows: Sequence[int] | np.ndarray, prefix: str = "") -> list[Column]:
        levels = self.means.levels
        return [
            text_column(prefix + name, prefix + name, [levels[row][j] for row in rows], key=True)
            for j, name in enumerate(self.means.effect.classes)
        ]

    def _tested(
        self, functions: Floats, estimate: Floats, stderr: Floats, side: int
    ) -> tuple[list[Column], tuple[Floats, Floats]]:
        """With the limits, which like the tests are not adjusted."""
        df, t = self.inference.row_df(functions, self.effect), ratio(estimate, stderr)
        letter = "z" if np.isposinf(self.means.df) else "t"
        texts = ["Non-est" if value != value else _estimate_text(value) for value in estimate]
        columns = [
            Column("Effect", None, [self.effect.name] * len(t)),
            _number("Estimate", "Estimate", estimate, cells=texts),
            _number("StdErr", "Standard\nError", stderr),
            *([Column("DF", "DF", df, best(5), 5)] if letter == "t" else []),
            ratio_column(f"{letter}Value", f"{letter} Value", t),
        ]
        head, probability = f"Pr > |{letter}|", t_tails(t, df)
        if side:
            tail, sign = ("Upper", ">") if side > 0 else ("Lower", "<")
            head, probability = f"Pr {sign} {letter}", special.stdtr(df, -side * t)
            columns.append(text_column("Tails", "Tails", [tail] * len(t)))
        columns.append(p_column(f"Prob{letter}", head, probability))
        margin = t_critical(self.means.alpha * (2 if side else 1), df) * stderr
        return columns, _ends(estimate, margin, side)

    @property
    def _has_limits(self) -> bool:
        return bool(self.means.options["cl"] or "alpha" in self.means.options)

    def _limits(self, lower: Floats, upper: Floats) -> list[Column]:
        alpha = Column("Alpha", "Alpha", [self.means.alpha] * len(lower), best(6), 6)
        return [alpha, _number("Lower", "Lower", lower), _number("Upper", "Upper", upper)]

    def _exponentiated(self, estimate: Floats, lower: Floats, upper: Floats) -> list[Column]:
        columns = [_number("ExpEstimate", "Exponentiated", np.exp(estimate))]
        if self._has_limits:
            columns.append(_number("LowerExp", "Exponentiated\nLower", np.exp(lower)))
            columns.append(_number("UpperExp", "Exponentiated\nUpper", np.exp(upper)))
        return columns

    @np.errstate(over="ignore")
    def means_table(self, side: int = 0, family: ComparisonFamily | None = None) -> Table:
        """A `family` adjusts the tests and limits."""
        means, options, link = self.means, self.means.options, self.model.link
        tested, (lower, upper) = self._tested(means.functions, means.means, means.stderr, side)
        columns = self._level_columns(range(len(means))) + tested
        if family:
            adjusted = family.probability(ratio(means.means, means.stderr))
            columns.append(p_column("Adjp", "Adj P", adjusted))
        if self._has_limits:
            columns += self._limits(lower, upper)
            if family:
                margin = family.critical(means.alpha) * means.stderr
                columns += _adjusted_limits(*_ends(means.means, margin, side))
        if options["ilink"]:
            errors = np.abs(link.derivative(means.means)) * means.stderr
            columns.append(_number("Mu", "Mean", link.inverse(means.means)))
            columns.append(_number("StdErrMu", "Standard\nError of\nMean", errors))
            if self._has_limits:
                ends = np.sort([link.inverse(lower), link.inverse(upper)], axis=0)
                columns.append(_number("LowerMu", "Lower\nMean", ends[0]))
                columns.append(_number("UpperMu", "Upper\nMean", ends[1]))
        if options["exp"]:
            columns += self._exponentiated(means.means, lower, upper)
        correlations = ratio(means.covariance, np.outer(means.stderr, means.stderr))
        for name, matrix in (("Cov", means.covariance), ("Corr", correlations)):
            if options[name.lower()]:
                columns += [_number(f"{name}{j}", f"{name}{j}", v) for j, v in enumerate(matrix, 1)]
        return Table("LSMeans", columns, f"{self.effect.name} Least Squares Means")

    @np.errstate(over="ignore")
    def differences_table(self, differences: Differences) -> Table:
        means, options, estimate = self.means, self.means.options, differences.estimate
        first, second, is_adjusted = (
            differences.first,
            differences.second,
            differences.method != "t",
        )
        functions = means.functions[first] - means.functions[second]
        tested, ends = self._tested(functions, estimate, differences.stderr, differences.side)
        columns = self._level_columns(first) + self._level_columns(second, "_") + tested
        limits = {"": ends}
        title = f"Differences of {self.effect.name} Least Squares Means"
        if is_adjusted:
            title += f"\nAdjustment for Multiple Comparisons: {differences.adjustment}"
            limits["Adj"] = differences.limits
            columns.append(Column("Adjustment", None, [differences.adjustment] * len(estimate)))
            columns.append(p_column("Adjp", "Adj P", differences.probability))
        if self._has_limits:
            columns += self._limits(*limits[""])
            if is_adjusted:
                columns += _adjusted_limits(*limits["Adj"])
        if options["exp"]:
            columns += self._exponentiated(estimate, *limits[""])
        if options["oddsratio"] and self.model.link.name == "logit":
            columns += _odds_ratio_columns(estimate, limits if self._has_limits else {})
        return Table("Diffs", columns, title)

    def coefficients_table(self) -> Table:
        parameters, factors = self.model.terms.parameters, self.model.design.factors
        labels = [
            " * ".join([*p.effect.continuous, *p.pieces, *map(" ".join, p.class_levels.items())])
            or "Intercept"
            for p in parameters
        ]
        if self.model.levels and self.model.design.constant:
            labels[0] += f": {self.model.response.name}={self.model.levels[0]}"
        columns = [
            text_column("Parameter", "Parameter", labels, key=True),
            *level_columns(parameters, factors),
            *(
                Column(f"Row{j}", f"Row{j}", np.where(row, row, BLANK), best(6), 6)
                for j, row in enumerate(self.means.functions, 1)
            ),
        ]
        return Table("Coef", columns, f"Coefficients for {self.effect.name} Least Squares Means")

    def plot(self) -> Plot:
        means, at = self.means, np.arange(len(self.means))
        values = [means.means, means.means - means.margin, means.means + means.margin]
        if means.options["ilink"]:
            values = [self.model.link.inverse(each) for each in values]
        across = Axis(self.effect.name, categories=[" ".join(cell) for cell in means.levels])
        layers = [ErrorBars(at, *np.sort(values[1:], axis=0)), Points(at, values[0])]
        up = Axis(f"{self.model.response.name} LS-Mean")
        return Plot("MeanPlot", f"LS-Means for {self.effect.name}", [Panel(layers, across, up)])


def _odds_ratio_columns(estimate: Floats, limits: dict[str, tuple[Floats, Floats]]) -> list[Column]:
    columns = [Column("OddsRatio", "Odds\nRatio", np.exp(estimate), odds_ratio, 8)]
    for prefix, ends in limits.items():
        for side, values in zip(("Lower", "Upper"), ends, strict=True):
            head = (
                f"Adj {side}\nOdds Ratio"
                if prefix
                else f"{side}\nConfidence\nLimit for\nOdds Ratio"
            )
            columns.append(Column(f"{prefix}{side}OR", head, np.exp(values), odds_ratio, 8))
    return columns
