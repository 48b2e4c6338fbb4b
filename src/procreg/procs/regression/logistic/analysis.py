"""One BY group's fit, after any selection of effects."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from procreg.engine.arrays import over
from procreg.engine.generalized.families import Binomial
from procreg.engine.generalized.fit import GeneralizedFit
from procreg.engine.generalized.level_fits import LevelFit, fit_levels, fit_null
from procreg.engine.generalized.likelihood import Likelihood
from procreg.engine.generalized.links import link_named
from procreg.engine.generalized.mean_fits import Discrepancy
from procreg.engine.generalized.multinomial import (
    AdjacentLogit,
    Categorical,
    Cumulative,
    GeneralizedLogit,
)
from procreg.engine.generalized.ranking import Ranked
from procreg.engine.generalized.selection import EffectStepper, Halt, SelectionPlan, SelectionStage
from procreg.errors import SasError, unsupported
from procreg.procs.model.effects.terms import Effect
from procreg.procs.model.fitted import FittedModel
from procreg.procs.model.generalized.model import GeneralizedModel
from procreg.procs.model.generalized.responses import (
    EVENTS_AND_TRIALS,
    ResponseLevels,
    response_levels,
)
from procreg.procs.model.generalized.subpopulations import subpopulation_discrepancy
from procreg.procs.model.rows import ModelRows
from procreg.procs.regression.logistic.messages import log_ending, log_response
from procreg.procs.regression.logistic.request import LogisticRequest

_PREDICTING = {
    "output",
    "score",
    "store",
    "code",
    "effectplot",
    "estimate",
    "lsmeans",
    "lsmestimate",
    "slice",
}


class OneLevelError(SasError):
    """A BY group's responses are all alike."""


class LogisticAnalysis:
    """`fitted` is None under NOFIT and SELECTION=SCORE, which end without a model."""

    def __init__(
        self, request: LogisticRequest, rows: ModelRows, initial: Mapping[str, float]
    ) -> None:
        """`initial` has starting values, by the parameters' names in upper case."""
        self.request, self.rows, self._initial = request, rows, initial
        self.levels = levels_of(request, rows)
        self.family = family_of(request, len(self.levels))
        self.model = GeneralizedModel(rows, self.family, self.levels)
        if len(self.levels) < 2 or not self.model.totals.counts.all():
            where = f" for {rows.by.line}" if rows.by else ""
            text = f"All observations{where} have the same response. No statistics are computed."
            raise OneLevelError(text, request.model.position)
        options = request.options
        is_observed = self.uses_newton and not options["firth"]
        self.full = replace(self.model.likelihood, observed=is_observed, firth=options["firth"])
        if self.is_partial_or_adjacent:
            self._require_supported()
            self.full = replace(self.full, unequal_slopes=self._unequal_columns())
        log_response(request, self.levels, self.family)
        self.stages: Sequence[SelectionStage] = []
        self.halt: Halt | None = None
        self.fitted: LevelFit | None = None
        if request.selection in ("forward", "backward", "stepwise"):
            stepper = EffectStepper(self._plan(), self.full, self.fit_of)
            self.stages, self.halt = list(stepper), stepper.halt
            self.fitted = self.stages[-1].fitted
        elif request.selection == "none" and not options["nofit"]:
            self.fitted = self.fit_of(self.full)

    @property
    def is_binary(self) -> bool:
        return len(self.levels) == 2

    @property
    def is_partial_or_adjacent(self) -> bool:
        """An ordinal model other than the cumulative one with common slopes."""
        if isinstance(self.family, Cumulative):
            return "unequalslopes" in self.request.options
        return isinstance(self.family, AdjacentLogit)

    @property
    def uses_newton(self) -> bool:
        has_no_choice = self.is_partial_or_adjacent or isinstance(self.family, GeneralizedLogit)
        return has_no_choice or self.request.options["technique"] == "newton"

    def _require_supported(self) -> None:
        """Such a model has tables, but makes no predictions."""
        step, options = self.request.step, self.request.options
        asked = [s.name for s in step.statements if s.name in _PREDICTING]
        asked += ["outmodel"] if "outmodel" in step.options else []
        asked += ["noint"] if options["noint"] else []
        asked += ["selection"] if self.request.selection != "none" else []
        if asked:
            what = f"{asked[0].upper()} with UNEQUALSLOPES or LINK=ALOGIT"
            raise unsupported(what, self.request.model.position)

    def _unequal_columns(self) -> frozenset[int]:
        options, columns = self.request.options, self.model.effect_columns
        if "unequalslopes" not in options:
            return frozenset()
        position = options.position("unequalslopes") or self.request.model.position
        named = self.rows.terms.find(options["unequalslopes"], self.rows.spec.dataset, position)
        return frozenset(c for effect in named or columns for c in columns.get(effect, ()))

    @property
    def fit(self) -> GeneralizedFit:
        assert self.fitted is not None
        return self.fitted.fit

    @property
    def observations(self) -> float:
        """The sum of the frequencies, or of the trials."""
        return float(self.model.totals.counts.sum())

    @cached_property
    def null(self) -> GeneralizedFit:
        return fit_null(self.full, self.model.totals, self.request.rule)

    def fit_of(self, likelihood: Likelihood) -> LevelFit:
        names = enumerate(
            map(str.upper, self.model.identifiers(likelihood)) if self._initial else ()
        )
        initial = {place: self._initial[name] for place, name in names if name in self._initial}
        rule = replace(self.request.rule, takes_last_step=self.is_partial_or_adjacent)
        fitted = fit_levels(likelihood, self.model.totals, rule, initial)
        log_ending(self.request, fitted.fit, self.rows.by)
        dispersion = self._dispersion(fitted.fit)
        return fitted if dispersion == 1 else fitted.with_dispersion(dispersion)

    def goodness_of_fit(self, fit: GeneralizedFit) -> tuple[Discrepancy, float]:
        """Over the subpopulations, with its degrees of freedom."""
        discrepancy = subpopulation_discrepancy(self.model, fit, self.request.aggregate)
        return discrepancy, discrepancy.count * self.family.predictors - fit.rank

    def _dispersion(self, fit: GeneralizedFit) -> float:
        scale = self.request.scale
        if not isinstance(scale, str):
            return 1.0 if scale is None else scale**2
        if scale == "none":
            return 1.0
        discrepancy, df = self.goodness_of_fit(fit)
        dispersion = over(discrepancy.deviance if scale == "deviance" else discrepancy.pearson, df)
        if dispersion > 0:
            return float(dispersion)
        text = "The model is saturated, so SCALE= cannot estimate a dispersion. It stays 1."
        self.request.context.log.warning(text, self.request.options.position("scale"))
        return 1.0

    def _plan(self) -> SelectionPlan:
        options, columns = self.request.options, self.model.effect_columns
        effects, hierarchy = list(columns), options["hierarchy"]

        def needs(effect: Effect) -> frozenset[int]:
            if hierarchy == "none" or len(effect.variables) == 1:
                return frozenset()
            holds = effect.builds_on if hierarchy == "single" else effect.contains
            return frozenset(place for place, other in enumerate(effects) if holds(other))

        return SelectionPlan(
            self.request.selection,
            list(columns.values()),
            list(map(needs, effects)),
            options["slentry"],
            options["slstay"],
            options["include"],
            options["start"],
            options["stop"],
            options["maxstep"],
            options["sequential"],
            options["fast"],
            options["stopres"],
        )

    @cached_property
    def ranked(self) -> Ranked:
        return Ranked.of(self.fit)

    @cached_property
    def described_model(self) -> FittedModel:
        return self._predicting_model(described=True)

    @cached_property
    def fitted_model(self) -> FittedModel:
        return self._predicting_model(described=False)

    def _predicting_model(self, described: bool) -> FittedModel:
        """With the number of trials: Schwarz's criterion counts them, and not the rows."""
        if self.is_partial_or_adjacent:
            raise unsupported("A prediction under UNEQUALSLOPES or LINK=ALOGIT")
        model = self.model.fitted_model(self.fit, described)
        return replace(model, statistics={**model.statistics, "trials": self.observations})

    @property
    def final_places(self) -> np.ndarray:
        """Where the final model's parameters are among those of every candidate."""
        final = set(self.fit.likelihood.parameters)
        return np.flatnonzero([parameter in final for parameter in self.full.parameters])

    def in_final_model(self, functions: np.ndarray) -> np.ndarray | None:
        """Rows over every candidate parameter, cut to the final model's; None if they need more."""
        inside = self.final_places
        return None if np.delete(functions, inside, axis=1).any() else functions[:, inside]


def levels_of(request: LogisticRequest, rows: ModelRows) -> ResponseLevels:
    factor, options = rows.response_levels, request.options
    if factor is None:
        return EVENTS_AND_TRIALS
    if len(factor) > (most := request.step.options["maxresponselevels"]):
        raise SasError(
            f"The response {factor.variable.name} has {len(factor)} levels, and "
            f"MAXRESPONSELEVELS= allows {most}. Is it a continuous variable?",
            request.model.position,
        )
    if len(factor) > 2:
        for name in filter(options.__getitem__, ("firth", "lackfit")):
            what = f"{name.upper()} for a response with more than two levels"
            raise unsupported(what, options.position(name))
    if len(factor) < 2:
        return ResponseLevels(factor.texts, factor.texts, factor)
    return response_levels(factor, request.model, is_ordinal=options["link"] != "glogit")


def family_of(request: LogisticRequest, levels: int) -> Categorical:
    name = request.options["link"]
    link = link_named("logit" if name in ("glogit", "alogit") else name)
    if levels <= 2:
        return Binomial(link)
    if name == "glogit" and request.options["unequalslopes"]:
        what = "UNEQUALSLOPES= for only some effects of a generalized logit"
        raise unsupported(what, request.options.position("unequalslopes"))
    return {"glogit": GeneralizedLogit, "alogit": AdjacentLogit}.get(name, Cumulative)(link, levels)
