"""One BY group's generalized linear model: between the model layer and the engine."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from procreg.engine.arrays import Floats
from procreg.engine.generalized.families import Family
from procreg.engine.generalized.fit import GeneralizedFit
from procreg.engine.generalized.level_fits import LevelTotals
from procreg.engine.generalized.likelihood import ALIASED, INTERCEPT, SCALE, Likelihood
from procreg.engine.generalized.multinomial import Categorical, Cumulative, GeneralizedLogit
from procreg.engine.generalized.passes import RowLayout, ShiftedRows, ShiftedSample
from procreg.engine.least_squares.blocks import Block
from procreg.engine.least_squares.fit import LeastSquaresFit
from procreg.procs.model.effects import terms
from procreg.procs.model.effects.design import Design, Parameter
from procreg.procs.model.fitted import Equations, FittedModel
from procreg.procs.model.generalized.responses import ResponseLevels
from procreg.procs.model.rows import ModelRows, RowPiece
from procreg.record import record

_LONGEST_NAME = 32
_EQUATIONS: dict[type, Equations] = {Cumulative: "cumulative", GeneralizedLogit: "generalized"}


@record
class ParameterName:
    parameter: Parameter
    response: str = ""  # the level of its linear predictor, unless it is common to them all

    @property
    def effect(self) -> terms.Effect:
        return self.parameter.effect

    @property
    def identifier(self) -> str:
        """As data sets and the TEST statement have it: `Intercept_2`, `TreatmentASexF`."""
        levels = map(_level_in_name, self.parameter.levels)
        classes = (name + level for name, level in zip(self.effect.classes, levels, strict=True))
        stem = "".join([*self.effect.continuous, *self.parameter.pieces, *classes]) or "Intercept"
        return variable_name(f"{stem}_{_level_in_name(self.response)}" if self.response else stem)


def _level_in_name(level: str) -> str:
    is_number = re.fullmatch(r"-?\d*\.?\d+", level)
    return level.replace("-", "N").replace(".", "D") if is_number else level


def variable_name(text: str) -> str:
    return re.sub(r"\W", "_", text)[:_LONGEST_NAME]


def distinct_names(names: Sequence[str]) -> list[str]:
    """A name that is repeated, in any letter case, ends in the number of its occurrence."""
    seen, distinct = Counter[str](), []
    for name in names:
        seen[name.upper()] += 1
        ending = str(seen[name.upper()]) if seen[name.upper()] > 1 else ""
        distinct.append(name[: _LONGEST_NAME - len(ending)] + ending)
    return distinct


def _trials(column: int, block: Block) -> float:
    trials, counts = np.fmax(block.column(column), 0.0), block.counts()
    return float(trials.sum() if counts is None else trials @ np.fmax(counts, 0.0))


class GeneralizedModel:
    def __init__(self, rows: ModelRows, family: Family, levels: ResponseLevels | None) -> None:
        self.rows, self.family, self.levels = rows, family, levels
        extra, width = rows.spec.extra, rows.design.width
        recoded = levels.recoded if levels else ()
        layout = RowLayout(width, "trials" in extra, "offset" in extra, recoded)
        sample = ShiftedSample(rows.kept_sample, layout)
        self.likelihood = Likelihood(sample, family, tuple(range(width)), rows.spec.intercept)

    @property
    def equations(self) -> Equations:
        return _EQUATIONS.get(type(self.family), "single")

    @cached_property
    def totals(self) -> LevelTotals:
        assert isinstance(self.family, Categorical)
        return LevelTotals.of(self.likelihood.sample, self.family)

    @property
    def trials_read(self) -> float:
        """In the rows that were used and in the others."""
        return sum(self.rows.kept_sample.map(partial(_trials, self.rows.design.width + 1)))

    @cached_property
    def effect_columns(self) -> dict[terms.Effect, range]:
        design = self.rows.design
        return dict(zip(design.effects, design.columns, strict=True))

    def effects(self, likelihood: Likelihood) -> list[terms.Effect]:
        """Those that a likelihood has, in the model's order."""
        inside = set(likelihood.columns)
        if len(inside) == self.rows.design.width:
            return list(self.effect_columns)
        return [effect for effect, span in self.effect_columns.items() if inside & set(span)]

    def design(self, likelihood: Likelihood) -> Design:
        design = self.rows.design
        return (
            design if len(likelihood.columns) == design.width else design.only(likelihood.columns)
        )

    def names(self, likelihood: Likelihood) -> list[ParameterName]:
        """Of the parameters but the scale."""
        parameters = dict(enumerate(self.rows.design.parameters))
        parameters[INTERCEPT] = Parameter(terms.INTERCEPT)
        levels = self.levels.modeled if self.levels else ()
        return [
            ParameterName(parameters[column], "" if predictor is None else levels[predictor])
            for column, predictor in likelihood.parameters
            if column != SCALE
        ]

    def identifiers(self, likelihood: Likelihood) -> list[str]:
        every = self.names(likelihood.on(self.likelihood.columns))
        identifier_of = dict(
            zip(every, distinct_names([name.identifier for name in every]), strict=True)
        )
        return [identifier_of[name] for name in self.names(likelihood)]

    def shifted_rows(self, piece: RowPiece, likelihood: Likelihood) -> ShiftedRows:
        """All of the piece's rows, used or not."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return likelihood.sample.layout.rows(piece.block, likelihood.columns, likelihood.shift)

    def least_squares(self, likelihood: Likelihood) -> LeastSquaresFit:
        """For what follows from the design alone, such as which functions are estimable."""
        rows = self.rows
        return rows.sample.fit(likelihood.columns, rows.design.width, likelihood.intercept, ALIASED)

    def fitted_model(self, fit: GeneralizedFit, described: bool = False) -> FittedModel:
        """A `described` one serves LS-means and plots too, which takes further passes."""
        likelihood = fit.likelihood
        kept = likelihood.parameter_columns != SCALE
        estimate: Floats = np.where(fit.free, fit.estimates, 0.0)[kept]
        covariance = fit.covariance[np.ix_(kept, kept)]
        has_zero_intercept = self.equations == "cumulative" and not likelihood.intercept
        if has_zero_intercept:
            estimate, covariance = np.pad(estimate, (1, 0)), np.pad(covariance, (1, 0))
        model = FittedModel.of(self.rows, estimate, covariance, self.design(likelihood))
        has_levels = self.levels is not None and self.levels.factor is not None
        model = replace(
            model,
            design=replace(model.design, constant=likelihood.intercept or has_zero_intercept),
            link=self.family.link,
            equations=self.equations,
            levels=self.levels.modeled if self.levels and has_levels else (),
            statistics={"n": likelihood.sample.count, "-2 Log Likelihood": -2 * fit.log_likelihood},
        )
        if not described:
            return model
        linear = self.least_squares(likelihood)
        means = self.rows.moments.mean[list(likelihood.columns)]
        dependencies = np.pad(linear.dependencies, (int(has_zero_intercept), 0))
        ranges = self.rows.covariate_ranges
        return replace(
            model,
            dependencies=dependencies if linear.aliased.any() else None,
            column_means=np.r_[1.0, means] if model.design.constant else means,
            covariates={name: ranges[name] for name in model.design.inputs if name in ranges},
        )
