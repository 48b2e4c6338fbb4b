"""The model of a GLM step, and its fit to the rows of one BY group."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from procreg.context import Context
from procreg.data.dataset import Variable
from procreg.engine.arrays import over
from procreg.engine.inference.estimable import Estimator, sum_of_squares
from procreg.engine.least_squares.fit import LeastSquaresFit
from procreg.errors import Position, SasError, unsupported
from procreg.procs.base import Step
from procreg.procs.model.effects.model_terms import find_effects
from procreg.procs.model.effects.terms import INTERCEPT, Effect
from procreg.procs.model.linear.functions import effect_hypothesis
from procreg.procs.model.rows import ModelRows
from procreg.procs.model.spec import resolve_spec
from procreg.procs.regression.glm.absorption import Absorption
from procreg.procs.regression.glm.options import ABSORB, MANOVA, MODEL_OPTIONS, REPEATED
from procreg.procs.shared import common
from procreg.record import record
from procreg.syntax.effects import Effects
from procreg.syntax.options import Options
from procreg.syntax.statements import Statement

ANOVA_SS = 0  # the "type" of PROC ANOVA's sums of squares
TYPE_NAMES = ("Anova", "Type I", "Type II", "Type III", "Type IV")


class LinearModel:
    """What the statements up to MODEL say."""

    def __init__(self, step: Step, statement: Statement, context: Context) -> None:
        self.step, self.context = step, context
        self.is_anova = step.name.lower() == "anova"
        self.heading = f"The {step.name.upper()} Procedure"
        self.dataset = dataset = common.open_input(step, context)
        self.options = Options(MODEL_OPTIONS, statement.options.settings)
        self.absorbed = common.listed_variables(step, ABSORB, dataset)
        self.intercept = not (self.options["noint"] or self.absorbed)
        self.spec = spec = resolve_spec(
            step,
            dataset,
            common.numeric_variables(statement.body.responses, dataset),
            statement.body.effects,
            intercept=self.intercept,
            order=step.options["order"],
        )
        self.responses, self.effects = list(spec.responses), list(spec.effects)
        self.class_names, self.covariates = spec.class_names, spec.covariates
        self.alpha: float = self.options["alpha"] or step.options["alpha"]
        chosen = [kind for kind in (1, 2, 3, 4) if {f"ss{kind}", f"e{kind}"} & {*self.options}]
        self.types = [ANOVA_SS] if self.is_anova else chosen or [1, 3]
        self._check(statement.position)

    def _check(self, position: Position) -> None:
        if self.is_anova and self.covariates:
            raise SasError(
                f"Only CLASS variables are allowed in this model, and {self.covariates[0]} is not "
                "one. Name it in the CLASS statement, or use PROC GLM.",
                position,
            )
        classes = {name for effect in self.effects for name in effect.classes}
        if both := [response.name for response in self.responses if response.name in classes]:
            raise SasError(f"The dependent variable {both[0]} is also a CLASS effect.", position)
        taken = {*self.class_names, *self.covariates, *(y.name for y in self.responses)}
        if both := [variable.name for variable in self.absorbed if variable.name in taken]:
            raise SasError(f"The ABSORB variable {both[0]} is also in CLASS or MODEL.", position)
        if self.options["clm"] and self.options["cli"]:
            self.context.log.warning("CLI is ignored, since CLM is given too.", position)

    def find(self, written: Effects, position: Position) -> list[Effect]:
        """The model's effects that a later statement names."""
        effects = [INTERCEPT, *self.effects] if self.intercept else self.effects
        return find_effects(written, effects, self.dataset, self.class_names, position)

    def alike(self, rows: ModelRows) -> list[ModelRows]:
        """A BY group under each set of responses that are missing in the same rows."""
        jointly = self.step.options["manova"] or self.step.all(MANOVA, REPEATED)
        if len(self.responses) == 1 or jointly:
            return [rows]
        usages = [replace(self.spec, responses=[response]).usage for response in self.responses]
        digests = [hashlib.sha256() for _ in usages]
        for chunk in rows.dataset.chunks(self.spec.names):
            for usage, digest in zip(usages, digests, strict=True):
                digest.update(np.packbits(usage(chunk) > 0).tobytes())
        sets: dict[bytes, list[Variable]] = {}
        for response, digest in zip(self.responses, digests, strict=True):
            sets.setdefault(digest.digest(), []).append(response)
        return [rows.under(replace(self.spec, responses=responses)) for responses in sets.values()]


@record
class VarianceSource:
    """A line of an analysis of variance."""

    name: str
    df: float
    ss: float

    @property
    def ms(self) -> float:
        return float(over(self.ss, self.df))


class LinearAnalysis:
    """The fits of responses that use the same rows. Vectors count the intercept, if any."""

    def __init__(self, model: LinearModel, rows: ModelRows) -> None:
        self.model, self.rows, self.variables = model, rows, rows.spec.responses
        self.design, self.terms, self.sample = rows.design, rows.terms, rows.sample
        self.absorption = Absorption(rows, model.absorbed) if model.absorbed else None
        if self.absorption:
            self.sample = self.absorption.sample
        fit = self.absorption.fit if self.absorption else rows.least_squares
        self.responses = [
            Response(self, variable, fit(index, model.options["singular"]))
            for index, variable in enumerate(self.variables)
        ]
        self.estimator = Estimator(self.responses[0].fit)
        self._hypotheses: dict[tuple[Effect, int], np.ndarray] = {}

    @cached_property
    def used(self) -> pd.DataFrame:
        """The rows that the fit used, with level numbers in place of CLASS values."""
        frame, responses = self.rows.held.chunk, [y.name for y in self.model.responses]
        # A CLASS statement may name a response needlessly.
        codes = {n: levels for n, levels in self.design.codes(frame).items() if n not in responses}
        columns = {name: codes.get(name, frame[name]) for name in self.rows.layout.names}
        return pd.DataFrame(columns)[self.rows.held.used]

    def hypothesis(self, effect: Effect, kind: int) -> np.ndarray:
        if (effect, kind) not in self._hypotheses:
            self._hypotheses[effect, kind] = self._hypothesis(effect, kind)
        return self._hypotheses[effect, kind]

    def _hypothesis(self, effect: Effect, kind: int) -> np.ndarray:
        columns = self.terms.columns[effect]
        if kind == ANOVA_SS and effect == INTERCEPT:
            return self.estimator.type1(columns)
        if kind == ANOVA_SS:
            return self.estimator.adjusted(
                columns, self.terms.joined(filter(effect.contains, self.terms.by_effect))
            )
        above = [other for other in self.terms.by_effect if other.contains(effect)]
        if kind == 4 and len(self.model.effects) > 2 and not all(map(self._is_full, above)):
            raise unsupported("A Type IV sum of squares for a design with empty cells")
        return effect_hypothesis(self.estimator, self.terms, effect, kind)

    def _is_full(self, effect: Effect) -> bool:
        sizes = [len(self.design.factors[name]) for name in effect.classes]
        return bool(len(self.terms.by_effect[effect]) == np.prod(sizes))

    def page(self, *heading: str, path: Sequence[str] = ()) -> None:
        self.model.context.output.page([self.model.heading, *heading], self.rows.by, path=path)


class Response:
    """One dependent variable's fit."""

    def __init__(self, analysis: LinearAnalysis, variable: Variable, fit: LeastSquaresFit) -> None:
        self.analysis, self.variable, self.fit = analysis, variable, fit
        self.model, self.name = analysis.model, variable.name

    def source(self, effect: Effect, kind: int | None = None) -> VarianceSource:
        """By default of the highest type that the MODEL statement computes."""
        kind = self.model.types[-1] if kind is None else kind
        if kind == ANOVA_SS and effect != INTERCEPT:
            return self._balanced[effect]
        return self.tested(effect.name, self.analysis.hypothesis(effect, kind))

    @property
    def absorbed(self) -> list[VarianceSource]:
        absorption = self.analysis.absorption
        return (
            [VarianceSource(*each) for each in absorption.sources(self.fit)] if absorption else []
        )

    @property
    def total(self) -> VarianceSource:
        fit, moments = self.fit, self.analysis.rows.moments
        if self.analysis.absorption:
            return VarianceSource("Corrected Total", moments.n - 1, moments.css[fit.y, fit.y])
        name = "Corrected Total" if fit.intercept else "Uncorrected Total"
        return VarianceSource(name, fit.total_df, fit.sst)

    @property
    def has_constant(self) -> bool:
        """Without an intercept, the indicators of any CLASS effect still add up to one."""
        has_levels = any(not effect.continuous for effect in self.model.effects)
        return bool(self.fit.intercept or self.model.absorbed or has_levels)

    def tested(self, name: str, hypothesis: np.ndarray) -> VarianceSource:
        return VarianceSource(name, len(hypothesis), sum_of_squares(hypothesis, self.fit))

    @cached_property
    def _balanced(self) -> dict[Effect, VarianceSource]:
        """PROC ANOVA's way: the variation between an effect's cells, less the effects in it."""
        sources: dict[Effect, VarianceSource] = {}
        for effect in sorted(self.model.effects, key=lambda effect: len(effect.classes)):
            cells = self.analysis.estimator.adjusted(self.analysis.terms.columns[effect], [0])
            whole = self.tested(effect.name, cells)
            parts = [source for other, source in sources.items() if effect.contains(other)]
            df, ss = whole.df - sum(p.df for p in parts), whole.ss - sum(p.ss for p in parts)
            sources[effect] = VarianceSource(
                effect.name, max(df, 0), ss if ss > 1e-14 * whole.ss else 0.0
            )
        return sources

    @cached_property
    def is_unbalanced(self) -> bool:
        """Whether PROC ANOVA's sums of squares fail to add up to the model's."""
        total = sum(source.ss for source in self._balanced.values())
        return bool(abs(total - self.fit.model_ss) > 1e-9 * self.fit.sst)

    @cached_property
    def error(self) -> VarianceSource:
        if not (self.model.is_anova and self.is_unbalanced):
            return VarianceSource("Error", float(self.fit.error_df), float(self.fit.sse))
        parts = self._balanced.values()
        df, ss = (
            self.fit.total_df - sum(p.df for p in parts),
            self.fit.sst - sum(p.ss for p in parts),
        )
        return VarianceSource("Error", max(df, 0), max(ss, 0))

    def error_term(
        self, written: Effects | bool | None, statement: Statement
    ) -> tuple[VarianceSource, str]:
        """The source that E= names, or else the residual; and words for it, if it is named."""
        if not isinstance(written, tuple):
            return self.error, ""
        kind = statement.options["etype"] or self.model.types[-1]
        source = self.source(self.model.find(written, statement.position)[0], kind)
        return source, f"the {TYPE_NAMES[kind]} MS for {source.name} as an Error Term"

    def page(self, *heading: str) -> None:
        label = f"   {self.variable.label}" if self.variable.label else ""
        lines = [*heading, "", f"Dependent Variable: {self.name}{label}"]
        for role, variable in (
            ("Weight", self.model.spec.weight),
            ("Frequency", self.model.spec.freq),
        ):
            if variable:
                lines += ["", f"{role}: {variable.name}"]
        self.analysis.page(*lines, path=("ANOVA", self.name))
