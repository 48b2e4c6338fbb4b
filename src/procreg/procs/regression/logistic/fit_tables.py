"""The tables of one fitted model: the final one, a step of a selection, or a ROC statement's."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from procreg.data.formats import numbers
from procreg.engine.arrays import over
from procreg.engine.generalized.fit import ChiSquare, GeneralizedFit
from procreg.engine.generalized.level_fits import LevelFit
from procreg.engine.generalized.mean_fits import Discrepancy
from procreg.engine.generalized.multinomial import Cumulative, GeneralizedLogit
from procreg.engine.generalized.ranking import Ranked
from procreg.engine.probability import chi_square_tail
from procreg.output.cells import best, fixed
from procreg.output.delivery import Delivery
from procreg.output.tables import Column, Span, Table
from procreg.procs.model.convergence import convergence_table
from procreg.procs.model.generalized.hypotheses import effect_hypothesis, has_joint_tests
from procreg.procs.model.generalized.tables import (
    JOINT_TESTS_NOTE,
    WIDE_GAPS,
    chi_square_columns,
    name_in_use,
)
from procreg.procs.regression.logistic.analysis import LogisticAnalysis
from procreg.procs.regression.logistic.estimates import dependencies_table, estimates_table
from procreg.procs.regression.logistic.messages import CONTINUES, convergence, failure
from procreg.procs.regression.logistic.odds_ratios import default_ratios
from procreg.procs.regression.logistic.ratio_tables import ratios_table
from procreg.procs.regression.logistic.request import LogisticRequest
from procreg.procs.shared.columns import count_column, fixed_column, p_column, text_column
from procreg.procs.shared.emitting import emit
from procreg.record import record

_BINNED_WIDTH = 0.002  # of the predictions, in the concordance of more than two levels
_FACTORS = {"deviance": "Deviance / DF", "pearson": "Pearson Chi-Square / DF"}


def chi_square_table(name: str, title: str, test: ChiSquare) -> Table:
    return Table(name, chi_square_columns([test]), title, gaps=WIDE_GAPS)


def status_table(request: LogisticRequest, fit: GeneralizedFit) -> Table:
    failed = failure(request, fit)
    reason = failed.reason if failed else convergence(request)
    notes = [f"WARNING: {failed.warning}", f"WARNING: {CONTINUES}"] if failed else []
    return convergence_table(
        reason, bool(failed), "Model Convergence Status", notes, align="center", width=64
    )


def _pairs_table(name: str, title: str, *halves: Sequence[tuple[str, str, float]]) -> Table:
    """Labels and values side by side. Each value comes as its text and its number."""
    columns = []
    for number, half in enumerate(halves, 1):
        labels, texts, values = zip(*half, strict=True)
        columns.append(text_column(f"Label{number}", "", labels))
        columns.append(Column(f"cValue{number}", "", texts, width=5))
        numbers = [float(value) for value in values]
        columns.append(Column(f"nValue{number}", None, numbers, sas_format="D12.3"))
    return Table(name, columns, title)


@record
class FitReport:
    output: Delivery
    analysis: LogisticAnalysis
    fitted: LevelFit
    keys: dict[str, float | str]  # that lead its tables in ODS OUTPUT

    @property
    def fit(self) -> GeneralizedFit:
        return self.fitted.fit

    @property
    def has_slopes(self) -> bool:
        return bool(self.fit.likelihood.columns)

    def emit(self, name: str, make: Callable[[], Table]) -> None:
        emit(self.output, name, make, **self.keys)

    def show_fit(self) -> None:
        request = self.analysis.request
        if request.options["itprint"]:
            self.emit("IterHistory", self._history)
            self.emit("LastGradient", self._gradient)
        self.emit("ConvergenceStatus", lambda: status_table(request, self.fit))
        is_cumulative = isinstance(self.analysis.family, Cumulative)
        if is_cumulative and self.has_slopes and not self._has_slopes_by_level:
            self.emit("CumulativeModelTest", self._equal_slopes)
        if request.scale is not None:
            self.emit("GoodnessOfFit", self._goodness)
        self.emit("FitStatistics", self._statistics if self.has_slopes else self._likelihood_alone)
        if self.has_slopes:
            if request.options["rsquare"]:
                self.emit("RSquare", self._r_square)
            self.emit("GlobalTests", self._global_tests)

    def show_estimates(self, with_ratios: bool = True) -> None:
        analysis, fit = self.analysis, self.fit
        has_classes = any(effect.classes for effect in analysis.model.effects(fit.likelihood))
        if has_classes or (self.has_slopes and self._has_slopes_by_level):
            name = name_in_use(self.output, "ModelANOVA", "Type3")
            self.emit(name, lambda: replace(self._effect_tests(), name=name))
        coded = analysis.rows.design.factors.values()
        if not fit.free.all() and all(factor.coding.matrix is not None for factor in coded):
            self.emit("LinDep", lambda: dependencies_table(analysis, fit))
        self.emit("ParameterEstimates", lambda: estimates_table(analysis, fit))
        is_wanted = with_ratios and not analysis.request.options["nooddsratio"]
        if (
            is_wanted
            and self.output.wants("OddsRatios")
            and (ratios := default_ratios(analysis, fit))
        ):
            self.emit("OddsRatios", lambda: ratios_table(ratios, analysis))

    def show_association(self) -> None:
        has_offset = "offset" in self.analysis.rows.spec.extra
        is_ranked = not isinstance(self.analysis.family, GeneralizedLogit)
        if (self.has_slopes or has_offset) and is_ranked:
            self.emit("Association", self._association)

    @property
    def _has_slopes_by_level(self) -> bool:
        return self.fit.likelihood.has_slopes_by_level

    def _history(self) -> Table:
        fit, history = self.fit, self.fit.history
        estimates = fit.likelihood.unshift(np.transpose([iterate.point for iterate in history]))
        names = self.analysis.model.identifiers(fit.likelihood)
        columns = [
            count_column("Iteration", "Iter", np.arange(float(len(history))), 4, key=True),
            Column("Ridge", "Ridge", [iterate.ridge for iterate in history], best(8), 8),
            fixed_column("M2LogLike", "-2 Log L", [-2 * i.log_likelihood for i in history], 12, 6),
            *(
                fixed_column(n, n, values, 12, 6)
                for n, values in zip(names, estimates, strict=True)
            ),
        ]
        return Table("IterHistory", columns, "Maximum Likelihood Iteration History")

    def _gradient(self) -> Table:
        likelihood = self.fit.likelihood
        gradient = self.fit.derivatives.gradient @ likelihood.unshift(
            np.eye(len(self.fit.point)), -1
        )
        pairs = zip(self.analysis.model.identifiers(likelihood), gradient, strict=True)
        columns = [Column(name, name, [value], best(12), 12) for name, value in pairs]
        return Table("LastGradient", columns, "Last Evaluation of Gradient")

    def _equal_slopes(self) -> Table:
        is_logit = self.analysis.family.link.name == "logit"
        title = (
            f"Score Test for the {'Proportional Odds' if is_logit else 'Equal Slopes'} Assumption"
        )
        return chi_square_table("CumulativeModelTest", title, self.fitted.equal_slopes)

    def _goodness(self) -> Table:
        request = self.analysis.request
        discrepancy, df = self.analysis.goodness_of_fit(self.fit)
        values = np.array([discrepancy.deviance, discrepancy.pearson])
        columns = [
            text_column("Criterion", "Criterion", ["Deviance", "Pearson"]),
            fixed_column("ChiSq", "Value", values, 10, 4),
            count_column("DF", "DF", [df, df], 4),
            fixed_column("ChiSqDivDF", "Value/DF", over(values, df), 8, 4),
            p_column("ProbChiSq", "Pr > ChiSq", chi_square_tail(values, df)),
        ]
        unit = "events/trials observations" if request.aggregate is None else "unique profiles"
        notes = [f"Number of {unit}: {discrepancy.count:.0f}"]
        if (dispersion := self.fit.likelihood.dispersion) != 1:
            source = _FACTORS.get(str(request.scale), f"square of SCALE={request.scale}")
            notes.append(
                "NOTE: The covariance matrix has been multiplied by the heterogeneity factor "
                f"({source}) {numbers.best(dispersion, 7)}."
            )
        title = "Deviance and Pearson Goodness-of-Fit Statistics"
        return Table("GoodnessOfFit", columns, title, notes, WIDE_GAPS)

    @cached_property
    def _constant(self) -> float:
        """What the binomial coefficients add to the log likelihood."""
        if not self.analysis.request.has_trials:
            return 0.0
        likelihood = self.fit.likelihood
        return Discrepancy.at(likelihood, self.fit.point).constant / likelihood.dispersion

    def _criteria(self, fit: GeneralizedFit, constant: float = 0.0) -> list[float]:
        deviance = -2 * (fit.log_likelihood + constant)
        return [deviance + k * fit.rank for k in (2, np.log(self.analysis.observations), 0)]

    def _statistics(self) -> Table:
        fit, has_intercept = self.fit, self.fit.likelihood.intercept
        null_head = "Intercept\nOnly" if has_intercept else "Without\nCovariates"
        head = "Intercept\nand\nCovariates" if has_intercept else "With\nCovariates"

        def column(name: str, head: str, values: list[float], span: Span | None = None) -> Column:
            return fixed_column(name.title().replace("\n", ""), head, values, 9, 3, span=span)

        columns = [
            text_column("Criterion", "Criterion", ["AIC", "SC", "-2 Log L"]),
            column(null_head, null_head, self._criteria(self.fitted.null)),
        ]
        if not self.analysis.request.has_trials:
            columns.append(column(head, head, self._criteria(fit)))
        else:
            span = Span(head.replace("\n", " "))
            full = self._criteria(fit, self._constant)
            columns.append(column(head, "Log\nLikelihood", self._criteria(fit), span))
            columns.append(column(f"Full\n{head}", "Full Log\nLikelihood", full, span))
        return Table("FitStatistics", columns, "Model Fit Statistics", gaps=WIDE_GAPS)

    def _likelihood_alone(self) -> Table:
        columns = [
            text_column("Criterion", "", ["-2 Log L"]),
            text_column("Equals", "", ["="]),
            Column("InterceptOnly", "", [-2 * self.fit.log_likelihood], fixed(12, 3)),
        ]
        return Table("FitStatistics", columns, gaps=(1,))

    def _r_square(self) -> Table:
        count, null = self.analysis.observations, self.fitted.null.log_likelihood
        plain = -np.expm1(2 * (null - self.fit.log_likelihood) / count)
        greatest = -np.expm1(2 * (null + self._constant) / count)
        values = {"R-Square": plain, "Max-rescaled R-Square": plain / greatest}
        return _pairs_table("RSquare", "", *([(n, fixed(6, 4)(v), v)] for n, v in values.items()))

    def _global_tests(self) -> Table:
        fitted = self.fitted
        columns = [
            text_column("Test", "Test", ["Likelihood Ratio", "Score", "Wald"]),
            *chi_square_columns([fitted.likelihood_ratio, fitted.score, fitted.wald]),
        ]
        return Table(
            "GlobalTests", columns, "Testing Global Null Hypothesis: BETA=0", gaps=WIDE_GAPS
        )

    @cached_property
    def effect_width(self) -> int:
        return max((len(effect.name) for effect in self.analysis.model.effect_columns), default=0)

    def _effect_tests(self) -> Table:
        model, fit = self.analysis.model, self.fit
        effects = model.effects(fit.likelihood)
        tests = [fit.wald(effect_hypothesis(model, fit, effect)) for effect in effects]
        value, df, probability = chi_square_columns(tests, "WaldChiSq", "Wald\nChi-Square")
        names = text_column("Effect", "Effect", [e.name for e in effects], self.effect_width)
        columns = [names, df, value, probability]
        if has_joint_tests(model, fit.likelihood):
            return Table("ModelANOVA", columns, "Joint Tests", [JOINT_TESTS_NOTE])
        return Table("ModelANOVA", columns, "Type 3 Analysis of Effects")

    def _association(self) -> Table:
        analysis = self.analysis
        ranked = analysis.ranked if self.fitted is analysis.fitted else Ranked.of(self.fit)
        width = analysis.request.options["binwidth"]
        if width is None and not analysis.is_binary:
            width = _BINNED_WIDTH
        pairs = (ranked.binned(width) if width else ranked).concordance()
        shares = {
            "Concordant": pairs.concordant,
            "Discordant": pairs.discordant,
            "Tied": pairs.tied,
        }
        percents = {f"Percent {kind}": 100 * over(n, pairs.pairs) for kind, n in shares.items()}
        indices = {
            "Somers' D": pairs.somers_d,
            "Gamma": pairs.gamma,
            "Tau-a": pairs.tau_a,
            "c": pairs.area,
        }
        return _pairs_table(
            "Association",
            "Association of Predicted Probabilities and Observed Responses",
            [
                *((label, fixed(5, 1)(value), value) for label, value in percents.items()),
                ("Pairs", best(12)(pairs.pairs), pairs.pairs),
            ],
            [(label, fixed(5, 3)(value), value) for label, value in indices.items()],
        )
