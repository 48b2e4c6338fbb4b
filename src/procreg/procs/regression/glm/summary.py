"""What the MODEL statement shows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from procreg.data.values import value_text
from procreg.engine.arrays import over, root
from procreg.engine.diagnostics.serial import durbin_watson
from procreg.engine.inference.multivariate import residual_root
from procreg.engine.least_squares.rows import row_statistics
from procreg.output.cells import fixed
from procreg.output.tables import Column, Table, Text
from procreg.procs.model.counts import counts_table
from procreg.procs.model.effects.classes import classify
from procreg.procs.model.effects.tables import class_levels_table, parameter_labels
from procreg.procs.model.effects.terms import INTERCEPT, Effect
from procreg.procs.model.linear.cells import (
    aligned,
    constant_column,
    limit_columns,
    limits_head,
    matrix_columns,
    number_column,
    source_column,
    t_columns,
    variance_columns,
)
from procreg.procs.model.rows import ModelRows
from procreg.procs.regression.glm.effect_sizes import overall_effect_size, with_effect_sizes
from procreg.procs.regression.glm.model import (
    ANOVA_SS,
    TYPE_NAMES,
    LinearAnalysis,
    Response,
    VarianceSource,
)
from procreg.procs.shared.columns import count_column, text_column
from procreg.procs.shared.emitting import emit

_SINGULAR = (
    "NOTE: The X'X matrix has been found to be singular, and a generalized inverse was used to "
    "solve the normal equations.  Terms whose estimates are followed by the letter 'B' are not "
    "uniquely estimable."
)
_PATTERNS = (
    "NOTE: Variables in each group are consistent with respect to the presence or absence of "
    "missing values."
)


def show_data(analyses: Sequence[LinearAnalysis]) -> None:
    """The levels and the counts of one BY group."""
    first = analyses[0]
    model, output = first.model, first.model.context.output
    first.page(path=("Data",))
    if model.class_names:
        emit(output, "ClassLevels", partial(_levels_table, first.rows))
    for analysis in analyses:
        names = " ".join(variable.name for variable in analysis.variables)
        title = f"Data for Analysis of {names}" if len(analyses) > 1 else ""
        counts, has_freq = analysis.rows.counts, model.spec.freq is not None
        emit(output, "NObs", partial(counts_table, counts, has_freq, title, sums_in_output=True))
    if len(analyses) > 1:
        output.text(Text(_PATTERNS, "note"))


def _levels_table(rows: ModelRows) -> Table:
    factors = rows.design.factors
    if rows.counts.used < rows.counts.read:  # a level is listed even if no row of it is used
        factors = classify(rows.spec.classes, rows.dataset, rows.context).factors
    return class_levels_table((factor.variable, factor.texts) for factor in factors.values())


def show_matrices(analysis: LinearAnalysis) -> None:
    """XPX and INVERSE, bordered by the responses."""
    model, output = analysis.model, analysis.model.context.output
    if not (model.options["xpx"] or model.options["inverse"]):
        return
    moments, fits = analysis.sample.moments, [response.fit for response in analysis.responses]
    names = [*parameter_labels(analysis.terms.parameters), *(v.name for v in analysis.variables)]
    heads = [" ".join(name.split()) for name in names]
    means = np.r_[1.0, moments.mean]
    products = np.pad(moments.css, (1, 0)) + moments.weight_sum * np.outer(means, means)
    products = products[1 - model.intercept :, 1 - model.intercept :]
    products[np.abs(products) < 1e-13 * root(np.outer(*[products.diagonal()] * 2))] = 0
    analysis.page()
    if model.options["xpx"] and output.wants("XPX"):
        output.table(Table("XPX", matrix_columns(products, names, heads), "The X'X Matrix"))
    if model.options["inverse"] and output.wants("InvXPX"):
        estimates = np.column_stack([fit.estimate for fit in fits])
        errors = residual_root(analysis.sample, fits)
        swept = np.block([[fits[0].inverse, estimates], [estimates.T, errors.T @ errors]])
        title = "X'X Generalized Inverse (g2)" if fits[0].aliased.any() else "X'X Inverse Matrix"
        output.table(Table("InvXPX", matrix_columns(swept, names, heads), title))


def show_variance(response: Response) -> None:
    model, output = response.model, response.model.context.output
    emit(output, "OverallANOVA", partial(_overall_table, response))
    emit(output, "FitStatistics", partial(_fit_table, response))
    if model.options["effectsize"]:
        for name in ("OverallNoncentrality", "OverallEffectSize"):
            emit(output, name, partial(overall_effect_size, response, name))
    effects = model.effects
    if model.options["intercept"] and model.intercept:
        effects = [INTERCEPT, *effects]
    for kind in model.types:
        if effects or (kind == 1 and response.absorbed):
            emit(output, "ModelANOVA", partial(_effects_table, response, effects, kind))


def _effects_table(response: Response, effects: Sequence[Effect], kind: int) -> Table:
    sources = [response.source(effect, kind) for effect in effects]
    sources = [*response.absorbed, *sources] if kind == 1 else sources
    table = sources_table("ModelANOVA", response, sources, kind, response.error)
    return with_effect_sizes(table, response, sources)


def sources_table(
    name: str,
    response: Response,
    sources: Sequence[VarianceSource],
    kind: int,
    error: VarianceSource,
) -> Table:
    df, ss = [source.df for source in sources], [source.ss for source in sources]
    columns = [
        constant_column("Dependent", response.name, len(df)),
        constant_column("HypothesisType", 1.0 if kind == ANOVA_SS else float(kind), len(df)),
        source_column([source.name for source in sources]),
        *variance_columns(df, ss, error.ms, error.df, f"{TYPE_NAMES[kind]} SS"),
    ]
    return Table(name, columns)


def _overall_table(response: Response) -> Table:
    fit, error = response.fit, response.error
    name, df, total = response.total.name, response.total.df, response.total.ss
    if fit.intercept and response.model.options["intercept"]:
        name, df, total = "Uncorrected Total", fit.n, total + fit.weight_sum * fit.y_mean**2
    dfs, sums = [df - error.df, error.df, df], [max(total - error.ss, 0), error.ss, total]
    columns = [
        constant_column("Dependent", response.name, 3),
        source_column(["Model", "Error", name]),
        *variance_columns(dfs, sums, error.ms, error.df, "Sum of\nSquares", untested=2),
    ]
    return Table("OverallANOVA", columns, blanks_before=frozenset({1, 2}))


def _fit_table(response: Response) -> Table:
    fit, error = response.fit, response.error
    corrected = response.has_constant
    total = response.analysis.rows.moments.css[fit.y, fit.y] if corrected else fit.sst
    rmse = root(error.ms)
    statistics = [
        ("CV", "Coeff Var", over(100 * rmse * np.sign(fit.y_mean), abs(fit.y_mean))),
        ("RootMSE", "Root MSE", rmse),
        ("DepMean", f"{response.name} Mean", fit.y_mean),
    ]
    columns = [
        constant_column("Dependent", response.name, 1),
        Column("RSquare", "R-Square", [max(1 - over(error.ss, total, 1), 0)], fixed(8, 6), 8),
        *(
            Column(name, head, [value], aligned([value], digits=7, most=6, width=10), 10)
            for name, head, value in statistics
        ),
    ]
    note = "NOTE: No intercept term is used: R-square is not corrected for the mean."
    return Table("FitStatistics", columns, notes=[] if corrected else [note])


def solution_table(response: Response) -> Table:
    fit, model = response.fit, response.model
    limits = fit.limits(model.alpha) if model.options["clparm"] else ()
    shown = aligned(fit.estimate, *limits, most=10)
    biased = fit.biased | fit.aliased
    flags = np.where(biased, "B", "").tolist()
    columns = [
        constant_column("Dependent", response.name, len(flags)),
        text_column(
            "Parameter", "Parameter", parameter_labels(response.analysis.terms.parameters), key=True
        ),
        number_column("Estimate", "Estimate", fit.estimate, shown, width=13),
        Column(
            "Biased",
            "" if biased.any() else None,
            np.where(biased, "1", "0").tolist(),
            cells=flags,
            gap=1,
        ),
        number_column("StdErr", "Standard\nError", fit.stderr, aligned(fit.stderr)),
        *t_columns(fit.t_value, fit.t_probability),
        *(limit_columns(limits[0], limits[1], shown, limits_head(model.alpha)) if limits else ()),
    ]
    return Table("ParameterEstimates", columns, notes=[_SINGULAR] if biased.any() else [])


def show_predictions(response: Response) -> None:
    """P, CLM and CLI."""
    analysis, model, fit = response.analysis, response.model, response.fit
    if not any(map(model.context.output.wants, ("PredictedValues", "PredictedInfo"))):
        return
    limits = (
        ["lclm", "uclm"] if model.options["clm"] else ["lcl", "ucl"] if model.options["cli"] else []
    )
    frame = analysis.rows.held.chunk
    wanted = ["predicted", "residual", "used", "weight", "count", "press", *limits]
    statistics = row_statistics(fit, analysis.rows.held.block, wanted, model.alpha)
    values = {"Observed": frame[response.name].to_numpy()}
    values |= {"Predicted": statistics["predicted"], "Residual": statistics["residual"]}
    shown = aligned(*values.values(), *(statistics[name] for name in limits), digits=13, width=15)
    formats = model.context.formats
    columns = [
        count_column("Observation", "Observation", np.arange(1.0, len(frame) + 1), key=True),
        text_column("Unused", "", np.where(statistics["used"], "", "*").tolist(), 1, gap=1),
        *(
            text_column(v.name, v.name, [value_text(x, v, formats) for x in frame[v.name].tolist()])
            for v in model.spec.ids
        ),
        *(number_column(name, name, column, shown, width=15) for name, column in values.items()),
    ]
    if limits:
        kind = "Mean" if model.options["clm"] else "Individual"
        head = f"{limits_head(model.alpha)} for\n{kind} Predicted Value"
        columns += limit_columns(statistics[limits[0]], statistics[limits[1]], shown, head, 15)
    table = Table("PredictedValues", columns)
    unused = [] if statistics["used"].all() else ["* Observation was not used in this analysis"]
    analysis.page(path=("ANOVA", response.name))
    model.context.output.table(replace(table, notes=unused), {"Dependent": response.name})
    emit(
        model.context.output,
        "PredictedInfo",
        partial(_residual_table, response, statistics, bool(limits)),
    )


def _residual_table(response: Response, statistics: dict[str, np.ndarray], press: bool) -> Table:
    used = statistics["used"]
    mass, residual = (
        (statistics["weight"] * statistics["count"])[used],
        statistics["residual"][used],
    )
    serial = durbin_watson(response.analysis.sample, response.fit)
    rows = {
        "Sum of Residuals": mass @ residual,
        "Sum of Squared Residuals": mass @ residual**2,
        "Sum of Squared Residuals - Error SS": mass @ residual**2 - response.fit.sse,
        **({"PRESS Statistic": np.nansum(mass * statistics["press"][used] ** 2)} if press else {}),
        "First Order Autocorrelation": serial.autocorrelation,
        "Durbin-Watson D": serial.d,
    }
    values = list(rows.values())
    columns = [
        text_column("Label1", "", list(rows)),
        number_column("nValue1", "", values, aligned(values)),
    ]
    return Table("PredictedInfo", columns)
