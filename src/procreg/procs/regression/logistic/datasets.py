"""OUTPUT, OUTEST= and OUTROC=, and the starting values of INEST=."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from procreg.data.dataset import Dataset, Variable
from procreg.data.stacking import stack, with_leading
from procreg.engine.generalized.fit import FitEnding, GeneralizedFit
from procreg.engine.generalized.ranking import Ranked
from procreg.errors import SasError
from procreg.procs.model.generalized.model import distinct_names, variable_name
from procreg.procs.model.generalized.predictions import (
    change_columns,
    level_column,
    level_values,
    predicted_statistics,
)
from procreg.procs.model.groups import ModelGroups
from procreg.procs.model.output import OutputColumn, requested_columns, write_output
from procreg.procs.model.rows import ModelRows, RowPiece
from procreg.procs.regression.logistic.analysis import LogisticAnalysis
from procreg.procs.regression.logistic.diagnostics import (
    DIAGNOSTIC_KEYWORDS,
    diagnostics,
    row_influence,
)
from procreg.procs.regression.logistic.estimates import estimate_type
from procreg.procs.regression.logistic.options import OUTPUT_LABELS
from procreg.procs.regression.logistic.roc import RocAnalysis, roc_points
from procreg.procs.shared.groups import ByColumns
from procreg.syntax.options import Options
from procreg.syntax.statements import Statement

if TYPE_CHECKING:
    from procreg.engine.generalized.binary_groups import GroupFits
    from procreg.procs.regression.logistic.batch import LogisticBatch

Analyses = Mapping[int, LogisticAnalysis]

# PREDPROBS=: the prefix of each kind's variables, and the start of their labels.
_PROBABILITIES = {
    "individual": ("IP", "Individual Probability"),
    "cumulative": ("CP", "Cumulative Probability"),
    "crossvalidate": ("XP", "Cross Validation Probability"),
}


def row_statistics(
    analyses: Analyses, alpha: float, piece: RowPiece, keywords: Collection[str], response: int = 0
) -> dict[str, np.ndarray]:
    """Beside OUTPUT's keywords: level, from, into, and ones such as `IP:yes` and `dfbetas:Age`."""
    analysis = analyses[piece.rows.index]
    values = predicted_statistics(analysis.fitted_model, piece.chunk, keywords, alpha)
    if "level" in keywords:
        values["level"] = level_values(analysis.levels, analysis.fitted_model, len(piece.chunk))
    kinds = {keyword.partition(":")[0] for keyword in keywords}
    if kinds & {"from", "into", "IP", "CP", "XP"}:
        values |= _level_probabilities(analysis, piece, "XP" in kinds)
    if analysis.is_binary and kinds & set(DIAGNOSTIC_KEYWORDS):
        values |= diagnostics(analysis, piece, kinds)
    if "dfbetas" in values:
        names = analysis.model.identifiers(analysis.fit.likelihood)
        values |= {
            f"dfbetas:{name}": each for name, each in zip(names, values.pop("dfbetas"), strict=True)
        }
    return values


def _level_probabilities(
    analysis: LogisticAnalysis, piece: RowPiece, cross_validated: bool
) -> dict[str, np.ndarray]:
    levels = analysis.levels
    shares = analysis.fitted_model.predict(piece.chunk, ["probabilities"])["probabilities"]
    ordered, texts = shares[:, levels.places], np.array([*levels.texts, ""], object)
    values = {"into": texts[np.where(np.isnan(ordered[:, 0]), -1, ordered.argmax(axis=1))]}
    if levels.factor is not None:
        values["from"] = texts[levels.factor.codes(piece.chunk[levels.factor.variable.name])]
    kinds = {"IP": ordered, "CP": ordered.cumsum(axis=1)}
    if cross_validated and analysis.is_binary:
        influence = row_influence(analysis, piece, as_one=False)
        with np.errstate(all="ignore"):
            without = np.where(
                influence.rows.y == 1, *map(influence.mean_without_trial, (True, False))
            )
        event = np.where(piece.used, without, np.nan)
        kinds["XP"] = np.column_stack([event, 1 - event])[:, levels.places]
    for prefix, matrix in kinds.items():
        values |= {
            f"{prefix}:{text}": each for text, each in zip(levels.texts, matrix.T, strict=True)
        }
    return values


def write_statistics(
    statement: Statement[Options], groups: ModelGroups, analyses: Analyses
) -> None:
    options, first = statement.body, next(iter(analyses.values()))
    alpha = statement.options["alpha"] or options["alpha"] or first.request.alpha
    columns = requested_columns(
        options, OUTPUT_LABELS, groups.spec.responses, alpha, as_written=True
    )
    if first.levels.factor is not None and any(
        c.statistic not in DIAGNOSTIC_KEYWORDS for c in columns
    ):
        columns.insert(0, level_column(groups.spec.responses[0]))
    changed = analyses.values() if "dfbetas" in options else ()
    parameters = [name for each in changed for name in each.model.identifiers(each.full)]
    columns = [
        *_probability_columns(options, analyses),
        *columns,
        *change_columns(options, "dfbetas", "DFBETA_", parameters),
    ]
    if not first.is_binary and (
        binary := [name for name in DIAGNOSTIC_KEYWORDS if name in options]
    ):
        text = f"{binary[0].upper()}= needs a response with two levels, so its values are missing."
        groups.context.log.warning(text, statement.position)
    write_output(
        options["out"], groups, analyses, columns, partial(row_statistics, analyses, alpha)
    )


def _probability_columns(options: Options, analyses: Analyses) -> list[OutputColumn]:
    if "predprobs" not in options:
        return []
    first = next(iter(analyses.values()))
    if "crossvalidate" in options["predprobs"] and (
        first.request.has_trials or not first.is_binary
    ):
        text = "PREDPROBS=CROSSVALIDATE needs single trials of a response with two levels."
        raise SasError(text, options.position("predprobs"))
    texts = list(dict.fromkeys(text for each in analyses.values() for text in each.levels.texts))
    length, response = max(map(len, texts)), first.rows.spec.responses[0].name
    columns = [
        OutputColumn(
            role,
            Variable(f"_{role.upper()}_", True, length, f"Formatted Value of the {kind} Response"),
        )
        for role, kind in (("from", "Observed"), ("into", "Predicted"))
        if not first.request.has_trials
    ]
    for kind, (prefix, label) in _PROBABILITIES.items():
        if kind in options["predprobs"]:
            names = distinct_names([variable_name(f"{prefix}_{text}") for text in texts])
            columns += [
                OutputColumn(
                    f"{prefix}:{text}", Variable(name, label=f"{label}: {response}={text}")
                )
                for text, name in zip(texts, names, strict=True)
            ]
    return columns


def _under_by(
    dataset: Dataset, rows: ModelRows, keys: Mapping[str, object] | None = None
) -> Dataset:
    return with_leading(dataset, rows.by.values if rows.by else (), keys or {})


def estimates_dataset(
    analyses: Analyses, with_covariance: bool, batch: "LogisticBatch | None"
) -> Dataset:
    parts = []
    for is_settled, run in groupby(analyses, lambda index: batch and batch.fits.settled[index]):
        if batch and is_settled:
            groups = np.array([*run])
            by = [(variable, values[groups]) for variable, values in batch.grouping.values]
            parts.append(_estimates(batch.pattern, with_covariance, batch.fits.take(groups), by))
        else:
            alone = map(analyses.__getitem__, run)
            parts += [_estimates(a, with_covariance, a.fit, a.rows.by_columns) for a in alone]
    return stack(parts, type="EST")


def _estimates(
    analysis: LogisticAnalysis,
    with_covariance: bool,
    numbers: "GeneralizedFit | GroupFits",
    by: ByColumns,
) -> Dataset:
    """Of one group, or of several that are like it. A parameter not selected is missing."""
    fit, spec, family = analysis.fit, analysis.rows.spec, analysis.family
    every, inside = analysis.model.identifiers(analysis.full), analysis.final_places
    groups, count = np.size(numbers.log_likelihood), 1 + len(every) * with_covariance
    values = np.full((groups, count, len(every)), np.nan)
    values[:, 0, inside] = np.where(fit.free, numbers.estimates, 0.0)
    if with_covariance:
        values[:, inside[:, None] + 1, inside] = numbers.covariance
    links = {"single": family.link.name, "cumulative": f"cum{family.link.name}"}
    link = links.get(analysis.model.equations, "glogit")
    if analysis.request.options["link"] == "alogit" and not analysis.is_binary:
        link = "alogit"
    status = "0 Converged" if fit.ending == FitEnding.CONVERGED else "1 Warning"
    texts = {
        ("_LINK_", "Link function"): [link.upper()] * count,
        ("_TYPE_", "Type of Statistics"): ["PARMS", *["COV"] * len(every)][:count],
        ("_STATUS_", "Convergence Status"): [status] * count,
        ("_NAME_", "Row Names for Parameter Estimates and Covariance Matrix"): [
            spec.responses[0].name,
            *every,
        ][:count],
    }
    columns: list[tuple[Variable, object]] = [
        (Variable(name, True, max(8, *map(len, each)), label), each * groups)
        for (name, label), each in texts.items()
    ]
    columns += [(Variable(name), values[..., place].ravel()) for place, name in enumerate(every)]
    if (offset := spec.extra.get("offset")) and offset.name not in every:
        columns.append((Variable(offset.name), np.r_[1.0, np.zeros(count - 1)]))
    likelihoods, types = np.repeat(numbers.log_likelihood, count), [estimate_type(fit)] * count
    columns.append((Variable("_LNLIKE_", label="Model Log Likelihood"), likelihoods))
    columns.append((Variable("_ESTTYPE_", True, 4, "Estimation Type"), types * groups))
    by = [
        (variable, np.repeat(value, count) if np.ndim(value) else value) for variable, value in by
    ]
    return with_leading(Dataset.from_columns(columns), by)


def roc_dataset(analyses: Sequence[RocAnalysis]) -> Dataset:
    """With ROC statements each curve is named, and with a selection each step has one."""
    parts = []
    for roc in analyses:
        rows, stages = roc.analysis.rows, roc.analysis.stages
        if roc.written:
            pairs = zip(roc.labels, roc.curves, strict=True)
            parts += [
                _under_by(roc_points(curve), rows, {"_SOURCE_": label}) for label, curve in pairs
            ]
        elif stages:
            steps = [
                (n, stage) for n, stage in enumerate(stages) if stage.effects or len(stages) == 1
            ]
            parts += [
                _under_by(roc_points(Ranked.of(s.fitted.fit)), rows, {"_STEP_": float(n)})
                for n, s in steps
            ]
        else:
            parts.append(_under_by(roc_points(roc.curves[0]), rows))
    return stack(parts)


def starting_values(dataset: Dataset | None, rows: ModelRows) -> dict[str, float]:
    """From the first row of estimates that has the group's BY values, where it has those at all."""
    if dataset is None:
        return {}
    frame = dataset.frame()
    if kind := dataset.find("_TYPE_"):
        frame = frame[frame[kind.name].isin(["PARMS", ""])]
    for variable, value in rows.by.values if rows.by else ():
        if theirs := dataset.find(variable.name):
            frame = frame[frame[theirs.name] == value]
    numbers = [variable.name for variable in dataset.variables if not variable.is_text]
    first = frame[numbers].iloc[0].dropna() if len(frame) else {}
    return {str(name).upper(): float(value) for name, value in first.items()}
