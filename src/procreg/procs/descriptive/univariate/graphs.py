"""Which plots a PROC UNIVARIATE step asks for, and their delivery with the tables of a fit."""

from collections.abc import Sequence
from dataclasses import field
from functools import cache
from itertools import product

from procreg.context import Context
from procreg.data.dataset import Dataset, Variable
from procreg.engine.arrays import EngineError
from procreg.errors import SasError
from procreg.output.by_values import ByValues
from procreg.output.plots.model import Plot
from procreg.output.tables import Text
from procreg.procs.base import Step
from procreg.procs.descriptive.univariate import curves, panels, text_plots
from procreg.procs.descriptive.univariate.plot_options import (
    CDFPLOT,
    PLOT_STATEMENTS,
    QUANTILE_PLOTS,
)
from procreg.procs.descriptive.univariate.sample import (
    UnivariateSample,
    procedure_heading,
    start_page,
)
from procreg.procs.shared.common import WEIGHT, numeric_variables
from procreg.record import record
from procreg.syntax.statements import Statement

# Each statement's ODS name and title.
_KINDS = {
    "histogram": ("Histogram", "Distribution of"),
    "qqplot": ("QQPlot", "Q-Q Plot for"),
    "probplot": ("ProbPlot", "Probability Plot for"),
    "cdfplot": ("CDFPlot", "Cumulative Distribution Function for"),
}
_PANELS_IN_A_PLOT = 4


@record
class GraphRequest:
    statement: Statement
    variables: Sequence[Variable]
    insets: list[Statement] = field(default_factory=list)


def check(step: Step) -> None:
    drawing = step.all(*PLOT_STATEMENTS)
    if drawing and drawing[0].name == "inset":
        raise SasError("An INSET statement must follow a plot statement.", drawing[0].position)
    if drawing and step.all(WEIGHT):
        message = f"The {drawing[0].name.upper()} statement cannot be used with WEIGHT."
        raise SasError(message, drawing[0].position)
    for statement in step.all(*QUANTILE_PLOTS, CDFPLOT):
        if len(curves.requests(statement)) > 1:
            message = f"The {statement.name.upper()} statement takes one distribution."
            raise SasError(message, statement.position)


def requests(step: Step, dataset: Dataset, analysed: Sequence[Variable]) -> list[GraphRequest]:
    plot_requests: list[GraphRequest] = []
    for statement in step.all(*PLOT_STATEMENTS):
        if statement.name == "inset":
            plot_requests[-1].insets.append(statement)
            continue
        variables = numeric_variables(statement.body, dataset) or analysed
        if stray := next((variable for variable in variables if variable not in analysed), None):
            message = f"Variable {stray.name} must also be in the VAR statement."
            raise SasError(message, statement.position)
        plot_requests.append(GraphRequest(statement, variables))
    return plot_requests


def deliver(
    wanted: Sequence[GraphRequest],
    samples: Sequence[UnivariateSample],
    by: ByValues | None,
    context: Context,
) -> None:
    """`samples` are one variable's, in each CLASS cell."""
    variable = samples[0].variable
    samples = [sample for sample in samples if sample.n]
    for request in (request for request in wanted if variable in request.variables):
        statement, options = request.statement, request.statement.options
        if not samples:
            context.log.note(f"Variable {variable.name} has no values to plot.")
            continue
        drawings = _drawings(statement, samples, context)
        name, _ = _KINDS[statement.name]
        if "noplot" not in options and context.output.wants_plot(name, requested=True):
            context.output.page([procedure_heading(context.output)], by, {"VarName": variable.name})
            for plot in _plots(request, drawings, context):
                context.output.plot(plot)
        for drawing in drawings if statement.name == "histogram" else ():
            _deliver_tables(statement, drawing, by, context)


def _drawings(
    statement: Statement, samples: Sequence[UnivariateSample], context: Context
) -> list[panels.Drawing]:
    bins = cache(lambda: panels.bins(statement, samples, context))
    drawings = [panels.Drawing(sample, bins, []) for sample in samples]
    for drawing, request in product(drawings, curves.requests(statement)):
        try:
            drawing.fits.append((curves.fit(request, drawing.sample), curves.options_of(request)))
        except EngineError as reason:
            name, family = drawing.sample.variable.name, request.option.name
            text = f"The {family} curve cannot be fitted to {name}: {reason}."
            context.log.warning(text, request.position)
    return drawings


def _plots(
    request: GraphRequest, drawings: Sequence[panels.Drawing], context: Context
) -> list[Plot]:
    statement = request.statement
    name, lead = _KINDS[statement.name]
    title = statement.options["odstitle"] or f"{lead} {drawings[0].sample.variable.name}"
    drawn = panels.draw(statement, request.insets, drawings, context)
    pages = [drawn[at : at + _PANELS_IN_A_PLOT] for at in range(0, len(drawn), _PANELS_IN_A_PLOT)]
    if statement.name == "histogram":
        return [Plot(name, title, page, share_x=True) for page in pages]
    return [Plot(name, title, page, min(2, len(page)), share_y=len(page) > 1) for page in pages]


def _deliver_tables(
    statement: Statement, drawing: panels.Drawing, by: ByValues | None, context: Context
) -> None:
    sample, variable = drawing.sample, drawing.sample.variable
    if statement.options["midpercents"]:
        start_page(sample, by, context.output)
        if context.output.wants("HistogramBins"):
            context.output.table(curves.bin_table(sample, drawing.bins()))
    label = f" ({variable.label})" if variable.label else ""
    for curve, options in drawing.fits:
        if options["noprint"]:
            continue
        if not curve.has_p_values:
            context.log.warning(
                f"procreg has no table of p-values for the tests of this {curve.family} curve. "
                "They are left missing.",
                statement.position,
            )
        subject = f"Fitted {curve.family.title()} Distribution for {variable.name}{label}"
        start_page(sample, by, context.output, subject)
        curves.show_tables(curve, options, sample, drawing.bins(), context.output)


def deliver_overview(sample: UnivariateSample, context: Context) -> None:
    """The PLOT option: a picture where graphics are on, and otherwise characters."""
    output = context.output
    if output.wants_plot("Plots"):
        title = f"Distribution and Probability Plot for {sample.variable.name}"
        output.plot(Plot("Plots", title, panels.overview(sample), 3, share_y=True))
    elif output.wants("Plots"):
        for block in text_plots.draw(sample):
            output.text(Text(block, "block", "Plots", space_before=2))
