"""PROC SCORE: applies the coefficients of one data set, such as OUTEST=, to another."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, pairwise

import numpy as np

from procreg.context import Context
from procreg.data.dataset import Dataset, Variable, columns_of
from procreg.errors import SasError
from procreg.procs.base import Procedure, Step, always_writing
from procreg.procs.model.output import ScoredChunk, write_rows
from procreg.procs.model.store import require_variables
from procreg.procs.shared import common
from procreg.procs.shared.groups import GroupFinder, Grouping, by_keys, group_rows, read_by_rows
from procreg.syntax.datasets import INPUT_DATASET, OUTPUT_DATASET
from procreg.syntax.kinds import TEXT
from procreg.syntax.options import Option, Options, OptionTable, flags

OPTIONS = OptionTable(
    common.DATA,
    Option("score", INPUT_DATASET),
    Option("out", OUTPUT_DATASET),
    Option("type", TEXT, "SCORE"),
    *flags("nostd predict residual"),
)


class _ScoringRows:
    """The columns of SCORE= that count."""

    def __init__(self, groups: Grouping, scores: Dataset, variables: Sequence[Variable]) -> None:
        frame, label = groups.frame, scores.find("_MODEL_") or scores.variable("_NAME_")
        for variable in (scores.variable("_TYPE_"), label):
            if not variable.is_text:
                raise SasError(f"Variable {variable.name} of {scores.name} must be text.")
        self.kinds = [kind.upper() for kind in frame[scores.variable("_TYPE_").name].tolist()]
        self.names = frame[label.name].tolist()
        spelled = [scores.variable(variable.name).name for variable in variables]
        self.values = columns_of(frame, spelled).to_numpy(float)
        intercept = scores.find("Intercept") or scores.find("INTERCEP")
        self.intercepts = np.zeros(len(frame))
        if intercept and intercept.name not in spelled:
            self.intercepts = np.nan_to_num(frame[intercept.name].to_numpy(float))
        self.slopes = np.nan_to_num(self.values)


class Coefficients:
    """The scoring rows of one BY group. Each is known by its name and how often that has come."""

    def __init__(self, table: _ScoringRows, start: int, stop: int, options: Options) -> None:
        kinds = table.kinds[start:stop]
        rows = [row for row, kind in enumerate(kinds, start) if kind == options["type"].upper()]
        seen = defaultdict[str, Iterator[int]](count)
        self.keys = [(name, next(seen[name])) for name in (table.names[r] or "SCORE" for r in rows)]
        self._slopes, self._intercepts = table.slopes[rows], table.intercepts[rows]
        if options["predict"]:
            self._slopes[self._slopes == -1] = 0
        self._sign = -1 if options["residual"] else 1
        self._mean, self._std = (
            table.values[start + kinds.index(kind)]
            if kind in kinds and not options["nostd"]
            else None
            for kind in ("MEAN", "STD")
        )

    def score(self, values: np.ndarray) -> np.ndarray:
        """Rows by scores. A missing value does no harm where its coefficient is 0."""
        with np.errstate(all="ignore"):
            values = values if self._mean is None else values - self._mean
            values = values if self._std is None else values / self._std
            scores = values @ self._slopes.T
        if not np.isfinite(scores).all():
            rows = np.flatnonzero(~np.isfinite(scores).all(axis=1))
            missing = ~np.isfinite(values[rows])
            rest = np.where(missing, 0, values[rows]) @ self._slopes.T
            scores[rows] = np.where(missing @ (self._slopes != 0).T, np.nan, rest)
        scores += self._intercepts
        scores *= self._sign
        return scores


def _variables(step: Step, data: Dataset, scores: Dataset, by: Sequence[str]) -> list[Variable]:
    if listed := common.listed_variables(step, common.VAR, data, numeric=True):
        for variable in listed:
            spelled = scores.find(variable.name)
            if spelled is None or spelled.is_text:
                raise SasError(f"{scores.name} has no coefficient for {variable.name}.")
        return list(dict.fromkeys(listed))
    names = [v.name for v in scores.variables if not v.is_text and v.name[0] + v.name[-1] != "__"]
    variables = [data.variable(name) for name in names if not name.upper().startswith("INTERCEP")]
    if texts := [v.name for v in variables if v.is_text]:
        raise SasError(f"Variable {texts[0]} is text, and a number is needed.")
    return [variable for variable in variables if variable.name not in by]


def _matches(
    rows: Grouping,
    groups: Grouping,
    sets: Sequence[Coefficients],
    scores: Dataset,
    context: Context,
) -> Iterator[Coefficients | None]:
    """For each BY group of the data, the coefficients of that among the `groups` of SCORE=."""
    known = [[(v, column[at]) for v, column in groups.values] for at in range(len(groups))]
    finder = GroupFinder(known, context.formats)
    for group in range(len(rows)):
        place = finder.place(column[group] for _, column in rows.values)
        if place < 0 and (by := rows.by(group)):
            context.log.warning(f"{scores.name} has no coefficients for {by.line}.")
        yield sets[place] if place >= 0 else None


def run(step: Step, context: Context) -> None:
    data, scores = common.open_input(step, context), context.open(step.options["score"])
    by = [key.variable.name for key in by_keys(step, data)]
    variables = _variables(step, data, scores, by)
    grouped = any(scores.find(name) for name in by)
    if grouped:
        require_variables(scores, list(map(data.variable, by)))
        if unlike := [n for n in by if scores.variable(n).is_text != data.variable(n).is_text]:
            raise SasError(f"The BY variable {unlike[0]} has another type in {scores.name}.")
    groups = read_by_rows(step if grouped else replace(step, statements=()), scores, context)
    table = _ScoringRows(groups, scores, variables)
    sets = [Coefficients(table, *span, step.options) for span in pairwise(groups.bounds.tolist())]
    keys = list(dict.fromkeys(key for coefficients in sets for key in coefficients.keys))
    if not keys:
        raise SasError(
            f"No observation of {scores.name} has _TYPE_='{step.options['type'].upper()}'. "
            "For the OUTEST= of PROC REG, give TYPE=PARMS."
        )
    ids = [variable.name for variable in common.listed_variables(step, common.ID, data)]
    kept = list(dict.fromkeys([*by, *ids])) if ids else data.names
    names = [variable.name for variable in variables]

    def scored(values: np.ndarray, coefficients: Coefficients | None) -> np.ndarray:
        if coefficients and coefficients.keys == keys:
            return coefficients.score(values)
        new = np.full((len(values), len(keys)), np.nan)
        if coefficients and coefficients.keys:
            new[:, list(map(keys.index, coefficients.keys))] = coefficients.score(values)
        return new

    def scored_chunks() -> Iterator[ScoredChunk]:
        if (rows := group_rows(step, data, context)) is None:
            for chunk in data.chunks():
                yield chunk, list(scored(columns_of(chunk, names).to_numpy(float), sets[0]).T)
        elif len(rows):
            values = columns_of(rows.frame, names).to_numpy(float)
            matches = _matches(rows, groups, sets, scores, context) if grouped else sets * len(rows)
            parts = map(scored, np.split(values, rows.bounds[1:-1]), matches)
            yield rows.frame, list(np.concatenate(list(parts)).T)

    new, order = [Variable(name) for name, _ in keys], [*kept, *range(len(keys))]
    write_rows(step.options["out"], data, new, scored_chunks(), context, order)


PROCEDURE = Procedure(
    "score",
    OPTIONS,
    (common.VAR, common.ID, common.BY, *common.INPUT_STATEMENTS),
    run,
    dataflow=always_writing,
)
