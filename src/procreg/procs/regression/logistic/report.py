"""The order of a BY group's tables and plots."""

from functools import partial

from procreg.engine.generalized.fit import ScoreTests
from procreg.output.cells import best, fixed
from procreg.output.delivery import Delivery
from procreg.procs.model.generalized.postfit import PostFit
from procreg.procs.model.generalized.tables import matrix_table
from procreg.procs.model.linear.estimates import ESTIMATE
from procreg.procs.model.linear.statements import OF_MEANS
from procreg.procs.regression.logistic import hypotheses, odds_ratios, plots, ratio_tables
from procreg.procs.regression.logistic.analysis import LogisticAnalysis
from procreg.procs.regression.logistic.classification import classification_table, show_lack_of_fit
from procreg.procs.regression.logistic.diagnostics import influence_table
from procreg.procs.regression.logistic.estimates import limits_table
from procreg.procs.regression.logistic.fit_tables import FitReport, chi_square_table
from procreg.procs.regression.logistic.roc import RocAnalysis
from procreg.procs.regression.logistic.selection_tables import (
    SelectionReport,
    best_subsets_table,
    check_subsets,
)
from procreg.procs.regression.logistic.setup_tables import show_setup
from procreg.procs.regression.logistic.statements import ODDSRATIO
from procreg.procs.shared.emitting import emit

HEADING = ["The LOGISTIC Procedure"]


class LogisticReport:
    """The statements are checked when it is made, since the tables may be made much later."""

    def __init__(self, analysis: LogisticAnalysis) -> None:
        self.analysis, self.request = analysis, analysis.request
        self.roc = RocAnalysis(analysis)
        if self.request.selection == "score":
            check_subsets(analysis)
        if analysis.fitted is None:
            return
        step, alpha = self.request.step, self.request.alpha
        self.contrasts = hypotheses.contrasts(analysis)
        self.tests = hypotheses.equation_tests(analysis)
        self.units = odds_ratios.requested_units(analysis)
        self.requested = [
            (
                statement.options,
                odds_ratios.requested_comparisons(analysis, statement, self.units or {}),
            )
            for statement in step.all(ODDSRATIO)
        ]
        self.post_fit = PostFit(
            step,
            step.all(ESTIMATE, *OF_MEANS),
            analysis.rows,
            lambda: analysis.described_model,
            alpha,
        )

    def show(self, output: Delivery) -> None:
        analysis = self.analysis
        output.page(HEADING, analysis.rows.by)
        show_setup(output, analysis)
        if self.request.selection == "score":
            emit(output, "BestSubsets", partial(best_subsets_table, analysis))
        elif analysis.fitted is None:
            null, title = analysis.null, "Score Test for Global Null Hypothesis"
            test = ScoreTests(null, null.likelihood, null.derivatives).of_all()
            emit(output, "GlobalScore", partial(chi_square_table, "GlobalScore", title, test))
        else:
            self._show_model(FitReport(output, analysis, analysis.fitted, {}))
        if analysis.is_binary:
            self.roc.show(output)
            plots.show_roc_curves(output, self.roc)

    def _show_model(self, report: FitReport) -> None:
        output, analysis, options = report.output, self.analysis, self.request.options
        if analysis.stages:
            SelectionReport(output, analysis).show()
        else:
            report.show_fit()
        ratio_limits = self.request.limit_kinds("clodds", "plrl", "waldrl")
        if not (analysis.stages and options["details"]):
            report.show_estimates(with_ratios=not ratio_limits)
            report.show_association()
        for kind in self.request.limit_kinds("clparm", "plcl", "waldcl"):
            emit(
                output,
                ratio_tables.limits_name("CLparm", kind),
                partial(limits_table, analysis, kind),
            )
        self._show_ratios(output, ratio_limits)
        hypotheses.show_contrasts(output, analysis, self.contrasts)
        names = partial(analysis.model.identifiers, analysis.fit.likelihood)
        for name, shown in (("CovB", best(8)), ("CorrB", fixed(8, 4))):
            if options[name.lower()] and output.wants(name):
                output.table(
                    matrix_table(name, analysis.fit.covariance, names(), "Parameter", shown, 8)
                )
        hypotheses.show_tests(output, analysis, self.tests)
        if options["lackfit"]:
            show_lack_of_fit(output, analysis)
        if analysis.is_binary and options["ctable"]:
            emit(output, "Classification", partial(classification_table, analysis))
        self.post_fit.show_means(output)
        if analysis.is_binary and options["influence"]:
            output.page(HEADING, analysis.rows.by)
            emit(output, "Influence", partial(influence_table, analysis))
        plots.show_model_plots(output, analysis)
        self.post_fit.show_plots(output)

    def _show_ratios(self, output: Delivery, kinds: list[str]) -> None:
        analysis, fit = self.analysis, self.analysis.fit
        is_asked = bool(kinds or any(comparisons for _, comparisons in self.requested))
        wants_plot = self.request.plots.wanted(output, "ORPlot", "oddsratio", by_default=is_asked)
        for kind in ("wald", "pl"):
            name = ratio_tables.limits_name("OddsRatios", kind)
            parts = [
                odds_ratios.evaluate(
                    analysis, fit, comparisons, options["plconv"] if kind == "pl" else None
                )
                for options, comparisons in self.requested
                if comparisons
                and options["cl"] in (kind, "both")
                and (wants_plot or output.wants(name))
            ]
            if parts:
                emit(output, name, partial(ratio_tables.requested_table, parts, analysis, kind))
                if wants_plot:
                    output.plot(
                        plots.odds_ratio_plot(
                            ratio_tables.joined_ratios(parts), kind, self.request.alpha
                        )
                    )
        if not (kinds or self.units is not None or (wants_plot and not is_asked)):
            return
        comparisons = odds_ratios.main_comparisons(analysis, fit, self.units)
        for kind in kinds or ["wald"]:
            name = ratio_tables.limits_name("CLodds", kind)
            if comparisons and (wants_plot or output.wants(name)):
                tolerance = self.request.options["plconv"] if kind == "pl" else None
                ratios = odds_ratios.evaluate(analysis, fit, comparisons, tolerance)
                if kinds or (self.units is not None and not self.requested):
                    emit(
                        output,
                        name,
                        partial(
                            ratio_tables.units_table, ratios, analysis, kind if kinds else None
                        ),
                    )
                if wants_plot and (kinds or not is_asked):
                    output.plot(plots.odds_ratio_plot(ratios, kind, self.request.alpha))
