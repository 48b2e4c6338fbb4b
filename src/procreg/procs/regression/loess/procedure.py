"""PROC LOESS: local regression."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from procreg.context import Context
from procreg.data.dataset import Variable
from procreg.datastep.variable_lists import resolve
from procreg.engine.arrays import Floats
from procreg.errors import SasError
from procreg.procs.base import Procedure, Step
from procreg.procs.model.generalized.responses import only_model
from procreg.procs.model.groups import ModelGroups
from procreg.procs.model.output import ScoredChunk, write_rows
from procreg.procs.model.plots.requests import PlotRequests
from procreg.procs.model.results import ModelResult
from procreg.procs.model.rows import ModelRows, RowPiece
from procreg.procs.model.spec import resolve_spec
from procreg.procs.model.store import require_variables, spelled_as
from procreg.procs.regression.loess import options, tables
from procreg.procs.regression.loess.analysis import (
    INFERENCE,
    LoessAnalysis,
    LoessModel,
    ResponseFits,
    check_smoothing,
    selection,
)
from procreg.procs.regression.loess.plots import LoessPlots
from procreg.procs.shared import common
from procreg.procs.shared.columns import level_text
from procreg.procs.shared.emitting import emit, emit_optional
from procreg.procs.shared.groups import GroupFinder
from procreg.syntax.options import Options
from procreg.syntax.statements import Statement

_HEADING = "The LOESS Procedure"


class ScoreRequest(NamedTuple):
    """A SCORE statement's rows for one BY group, under the model's spellings."""

    source: str
    chunk: pd.DataFrame
    ids: Sequence[Variable]
    switches: Options


def check(step: Step, context: Context) -> None:
    check_smoothing(only_model(step, options.MODEL).options)


def run(step: Step, context: Context) -> None:
    check(step, context)
    model, dataset = only_model(step, options.MODEL), common.open_input(step, context)
    responses = common.numeric_variables(model.body.responses, dataset)
    spec = resolve_spec(step, dataset, responses, model.body.effects, intercept=False)
    if not spec.effects or any(len(effect.variables) > 1 for effect in spec.effects):
        raise SasError("The MODEL statement needs regressors, as plain variables.", model.position)
    if _needs_inference(step) and model.options["dfmethod"] != "exact":
        context.log.note(
            "The DFMETHOD=EXACT option is implicitly selected when the STD, CLM, or T option "
            "is used."
        )
    groups = ModelGroups(spec, step, context)
    analyses = groups.fit_each(partial(_analyse, step, groups))
    alpha = model.options["alpha"]
    for statement in step.all(options.OUTPUT):
        _write_output(statement, groups, analyses, alpha)

    def models(index: int) -> list[LoessModel]:
        return [fits.final for fits in analyses[index].fits]

    def statistics(piece: RowPiece, keywords: Collection[str], response: int) -> dict[str, Floats]:
        return models(piece.rows.index)[response].predict(piece.chunk, keywords, alpha)

    ModelResult(groups, analyses, models, statistics, options.OUTPUT_VARIABLES, alpha).publish()


def _output_keywords(statement: Statement[Options]) -> list[str]:
    every = list(options.OUTPUT_VARIABLES)
    return every if statement.options["all"] else [k for k in every if k in statement.body]


def _needs_inference(step: Step) -> bool:
    settings = only_model(step, options.MODEL).options
    return (
        any(settings[name] for name in ("all", "clm", "std", "t"))
        or any(statement.options["clm"] for statement in step.all(options.SCORE))
        or any(INFERENCE.intersection(_output_keywords(s)) for s in step.all(options.OUTPUT))
    )


def _analyse(step: Step, groups: ModelGroups, rows: ModelRows) -> LoessAnalysis:
    settings, output = only_model(step, options.MODEL).options, rows.context.output
    analysis = LoessAnalysis(rows, settings)
    exact = settings["dfmethod"] == "exact" or selection(settings)[0] == "aicc1"
    with_inference = exact or _needs_inference(step)
    for surface in (model.surface for fits in analysis.fits for model in fits.models):
        if with_inference and not surface.freedom.delta1:
            rows.context.log.warning(
                f"At smoothing parameter {surface.smooth:.5g}, the fit passes through every "
                "observation, and has no standard errors."
            )
        if surface.fits.singular:
            rows.context.log.warning(
                f"At smoothing parameter {surface.smooth:.5g}, the local SSCP matrix for "
                f"{surface.fits.singular} fit point(s) is numerically singular. The fitted value "
                "and standard errors at those points are not uniquely defined."
            )
    scores = [_score_request(statement, groups, analysis) for statement in step.all(options.SCORE)]

    def report() -> None:
        plots = LoessPlots(output, PlotRequests.of(step.options), analysis)
        output.page([_HEADING], rows.by)
        emit(output, "ScaleDetails", partial(tables.scaling_table, analysis))
        for fits in analysis.fits:
            _show_search(analysis, fits, plots)
            for model in fits.models:
                _show_model(analysis, fits, model, with_inference)
                plots.show_fit(model)
                for request in scores:
                    _show_scores(analysis, model, request)
                    plots.show_scores(model, request.chunk)
            plots.show_comparison(fits)

    output.later(report)
    return analysis


def _is_shown(analysis: LoessAnalysis, name: str) -> bool:
    """Whether DETAILS asks for a table. ODS OUTPUT can have it even if not."""
    named = analysis.options.arguments("details")
    return analysis.options["details"] and (name.lower() in named or not named.settings)


def _show_search(analysis: LoessAnalysis, fits: ResponseFits, plots: LoessPlots) -> None:
    if not fits.search:
        return
    output = analysis.rows.context.output
    output.page([_HEADING, f"Dependent Variable: {fits.response.name}"], analysis.rows.by)
    make = partial(tables.search_table, fits.search)
    emit_optional(output, "ModelSummary", make, _is_shown(analysis, "ModelSummary"))
    plots.show_search(fits)
    emit(output, "SmoothingCriterion", partial(tables.criterion_table, fits.search))


def _keys(analysis: LoessAnalysis, model: LoessModel) -> dict[str, float | str]:
    keys: dict[str, float | str] = {"SmoothingParameter": float(model.surface.smooth)}
    return {"Dependent": model.response.name} | keys if len(analysis.fits) > 1 else keys


def _show_model(
    analysis: LoessAnalysis, fits: ResponseFits, model: LoessModel, with_inference: bool
) -> None:
    context, smooth, keys = analysis.rows.context, model.surface.smooth, _keys(analysis, model)
    if fits.is_selected(model):
        line = f"Selected Smoothing Parameter: {round(smooth, 3):g}"
    else:
        line = f"Smoothing Parameter: {round(smooth, 3):g}"
    heading = [_HEADING, line, f"Dependent Variable: {model.response.name}"]
    optional = {"OutputStatistics": partial(tables.output_statistics, analysis, model)}
    if model.surface.grid:
        optional = {
            "PredAtVertices": partial(tables.vertex_table, model, context.formats)
        } | optional
    for name, make in optional.items():
        context.output.page(heading, analysis.rows.by)
        emit_optional(context.output, name, make, _is_shown(analysis, name), **keys)
    context.output.page(heading, analysis.rows.by)
    with_trace = bool(fits.search or analysis.options["tracel"])
    make = partial(tables.fit_summary, model, with_trace, with_inference)
    emit(context.output, "FitSummary", make, **keys)


def _score_request(
    statement: Statement[Options], groups: ModelGroups, analysis: LoessAnalysis
) -> ScoreRequest:
    """Without the BY variables, every row is scored in each group."""
    rows = analysis.rows
    data = (
        rows.context.open(statement.body["data"]) if statement.body["data"] else rows.spec.dataset
    )
    by = groups.by if all(data.find(variable.name) for variable in groups.by) else []
    observed = [y for y in rows.spec.responses if (x := data.find(y.name)) and not x.is_text]
    ids = resolve(statement.body["id"], data)
    try:
        require_variables(data, analysis.regressors)
        needed = list(dict.fromkeys([*analysis.regressors, *observed, *by]))
        ids = [rows.spec.dataset.variable(v.name) if _among(v, needed) else v for v in ids]
        variables = list(dict.fromkeys([*needed, *ids]))
        chunk = spelled_as(variables, data.frame([v.name for v in variables]), data)
    except SasError as error:
        raise error.at(statement.position) from None
    if by and len(chunk):
        chunk = chunk[GroupFinder([rows.by_columns], rows.context.formats).find(chunk) == 0]
    return ScoreRequest(data.name, chunk, ids, statement.options)


def _among(variable: Variable, variables: Sequence[Variable]) -> bool:
    return any(variable.name.upper() == other.name.upper() for other in variables)


def _show_scores(analysis: LoessAnalysis, model: LoessModel, request: ScoreRequest) -> None:
    source, chunk, ids, switches = request
    make = partial(tables.score_table, analysis, model, chunk, ids, switches, source)
    output = analysis.rows.context.output
    emit_optional(output, "ScoreResults", make, switches["print"], **_keys(analysis, model))


def _write_output(
    statement: Statement[Options],
    groups: ModelGroups,
    analyses: Mapping[int, LoessAnalysis],
    alpha: float,
) -> None:
    """Each BY group's rows, once for each response and smoothing parameter."""
    dataset, responses = groups.spec.dataset, groups.spec.responses
    keywords = _output_keywords(statement) or ["predicted"]
    words = {"response": responses[0].name if len(responses) == 1 else "Value"}
    new = [
        Variable("SmoothingParameter", label="Smoothing Parameter"),
        Variable("DepVar", label=responses[0].name if len(responses) == 1 else ""),
        Variable("Obs"),
    ]
    for keyword in keywords:
        name, label = options.OUTPUT_VARIABLES[keyword]
        label = label.format(level=level_text(alpha), **words)
        new.append(Variable(statement.body[keyword] or name, label=label))
    if len(responses) > 1:
        new.append(Variable("Dependent", True, max(len(y.name) for y in responses)))

    def values_of(
        piece: RowPiece, response: Variable, model: LoessModel | None
    ) -> list[np.ndarray]:
        size = len(piece.chunk)
        computed = model.predict(piece.chunk, keywords, alpha) if model else {}
        return [
            np.full(size, model.surface.smooth if model else np.nan),
            piece.chunk[response.name].to_numpy(),
            np.arange(piece.span.start, piece.span.stop) + 1.0,
            *(computed.get(keyword, np.full(size, np.nan)) for keyword in keywords),
            np.full(size, response.name, object),
        ][: len(new)]

    def chunks() -> Iterator[ScoredChunk]:
        every = (piece for _, pieces in groups.pieces(dataset.names) for piece in pieces)
        for index, run_of_pieces in groupby(every, lambda piece: piece.rows.index):
            pieces = list(run_of_pieces)
            for place, response in enumerate(responses):
                for model in analyses[index].fits[place].models if index in analyses else [None]:
                    yield from ((p.chunk, values_of(p, response, model)) for p in pieces)

    write_rows(statement.body["out"], dataset, new, chunks(), groups.context)


PROCEDURE = Procedure(
    "loess",
    options.OPTIONS,
    (
        options.MODEL,
        options.OUTPUT,
        options.SCORE,
        common.BY,
        common.ID,
        common.WEIGHT,
        *common.INPUT_STATEMENTS,
    ),
    run,
    postpones_output=True,
    check=check,
)
