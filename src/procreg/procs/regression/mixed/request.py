"""What a PROC MIXED step asks for, checked against its data set."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from procreg.context import Context
from procreg.data.dataset import Dataset
from procreg.engine.mixed.newton import MixedStopping
from procreg.errors import SasError, unsupported
from procreg.procs.base import Step
from procreg.procs.model.effects.classes import class_variables
from procreg.procs.model.effects.model_terms import is_intercept
from procreg.procs.model.effects.terms import INTERCEPT, Effect, effect_variables, resolve_effects
from procreg.procs.model.spec import ModelSpec, resolve_spec
from procreg.procs.regression.mixed.options import MODEL, PARMS, RANDOM, REPEATED
from procreg.procs.regression.mixed.statements import CovarianceType
from procreg.procs.shared.common import numeric_variables, open_input
from procreg.record import record
from procreg.syntax.effects import Effects, LinearFormula
from procreg.syntax.options import Options
from procreg.syntax.statements import Statement

ANOVA_METHODS = ("type1", "type2", "type3")
SMALL_SAMPLE_METHODS = ("satterthwaite", "kr", "kr1", "kr2")
_LINEAR_TYPES = ("vc", "cs", "toep", "un", "hf")


def mixed_effects(written: Effects, dataset: Dataset, classes: Sequence[str]) -> list[Effect]:
    """As a RANDOM statement has them, where INTERCEPT is one."""
    effects = (
        [INTERCEPT] if is_intercept(entry) else resolve_effects((entry,), dataset, classes)
        for entry in written
    )
    return list(dict.fromkeys(effect for some in effects for effect in some))


@record
class CovarianceRequest:
    """A RANDOM or REPEATED statement."""

    statement: Statement[Effects]
    effects: list[Effect]
    subject: Effect | None
    group: Effect | None
    coordinates: list[str]

    @classmethod
    def of(
        cls, statement: Statement[Effects], dataset: Dataset, classes: Sequence[str]
    ) -> "CovarianceRequest":
        options = statement.options
        subject, group = (
            mixed_effects(options[name], dataset, classes)[0] if name in options else None
            for name in ("subject", "group")
        )
        coordinates = [v.name for v in numeric_variables(options["type"].coordinates, dataset)]
        effects = mixed_effects(statement.body, dataset, classes)
        return cls(statement, effects, subject, group, coordinates)

    @property
    def options(self) -> Options:
        return self.statement.options

    @property
    def type(self) -> CovarianceType:
        return self.options["type"]

    @property
    def variables(self) -> list[str]:
        effects = [*self.effects, *filter(None, (self.subject, self.group))]
        return [*effect_variables(effects), *self.coordinates]


def check_step(step: Step) -> Statement[LinearFormula]:
    """What can be found wrong without the data. It returns the MODEL statement."""
    for kind in (MODEL, REPEATED, PARMS):
        if len(statements := step.all(kind)) > 1:
            message = f"Only one {kind.name.upper()} statement is allowed."
            raise SasError(message, statements[1].position)
    model, covariances = step.last(MODEL), step.all(RANDOM, REPEATED)
    if model is None:
        raise SasError("A MODEL statement must be given.", step.position)
    if set(model.options["htype"] or ()) - {1, 2, 3}:
        raise SasError("HTYPE= takes 1, 2 and 3.", model.options.position("htype"))
    for statement in step.all(RANDOM):
        if not statement.body:
            raise SasError("A RANDOM statement needs an effect.", statement.position)
        if statement.options["type"].coordinates:
            raise unsupported("A spatial structure in the RANDOM statement", statement.position)
    is_linear = all(s.options["type"].name in _LINEAR_TYPES for s in covariances)
    if model.options["ddfm"] == "kr2" and not is_linear:
        what = "DDFM=KENWARDROGER2 with a covariance structure that is not linear"
        raise unsupported(what, model.options.position("ddfm"))
    if step.options["empirical"] and model.options["ddfm"] in SMALL_SAMPLE_METHODS:
        message = "The EMPIRICAL option cannot be used with DDFM=SATTERTH or DDFM=KENWARDROGER."
        raise SasError(message, model.options.position("ddfm"))
    if (method := step.options["method"]) in ANOVA_METHODS:
        _check_components_only(step, method)
    return model


def _check_components_only(step: Step, method: str) -> None:
    for statement in step.all(RANDOM, REPEATED):
        options = statement.options
        is_plain = options["type"].name == "vc" and not {"subject", "group"} & set(options)
        if statement.name == "repeated" or not is_plain or any(map(is_intercept, statement.body)):
            raise SasError(
                f"METHOD={method.upper()} applies only to variance component models with no "
                "SUBJECT= effects and no REPEATED statement.",
                statement.position,
            )
    if parms := step.last(PARMS):
        raise unsupported(f"The PARMS statement with METHOD={method.upper()}", parms.position)


@record
class MixedRequest:
    step: Step
    context: Context
    model: Statement[LinearFormula]
    spec: ModelSpec
    random: list[CovarianceRequest]
    repeated: CovarianceRequest | None

    @classmethod
    def of(cls, step: Step, context: Context) -> "MixedRequest":
        model, dataset = check_step(step), open_input(step, context)
        responses = numeric_variables(model.body.responses, dataset)
        if len(responses) != 1:
            raise SasError("PROC MIXED takes one dependent variable.", model.position)
        classes = [spec.name for spec in class_variables(step, dataset)]
        if responses[0].name in classes:
            raise SasError("The dependent variable must not be a CLASS variable.", model.position)
        random = [CovarianceRequest.of(s, dataset, classes) for s in step.all(RANDOM)]
        repeated = [CovarianceRequest.of(s, dataset, classes) for s in step.all(REPEATED)]
        for request in repeated:
            if len(request.effects) > 1 or any(effect.continuous for effect in request.effects):
                message = "Only one effect, of CLASS variables, is allowed in REPEATED."
                raise SasError(message, request.statement.position)
        names = [name for request in (*random, *repeated) for name in request.variables]
        spec = resolve_spec(
            step,
            dataset,
            responses,
            tuple(entry for entry in model.body.effects if not _is_constant(entry, dataset)),
            intercept=not model.options["noint"],
            order=step.options["order"],
            extra={f"_{name}": dataset.variable(name) for name in names if name not in classes},
        )
        return cls(step, context, model, spec, random, repeated[0] if repeated else None)

    @property
    def method(self) -> str:
        return str(self.step.options["method"])

    @property
    def covariances(self) -> list[CovarianceRequest]:
        return [*self.random, *filter(None, [self.repeated])]

    @property
    def ddfm(self) -> str:
        usual = "contain" if self.random else "bw" if self.repeated else "residual"
        return str(self.model.options["ddfm"] or usual)

    def has_switch(self, name: str) -> bool:
        """One that the PROC statement and PARMS both have."""
        parms = self.step.last(PARMS)
        return bool(self.step.options[name] or (parms and parms.options[name]))

    @cached_property
    def stopping(self) -> MixedStopping:
        options = self.step.options
        letter: Literal["f", "g", "h"] = (
            "f" if "convf" in options else "g" if "convg" in options else "h"
        )
        return MixedStopping(
            letter,
            options[f"conv{letter}"] or 1e-8,
            options["absolute"],
            options["maxiter"],
            options["maxfunc"],
            options["scoring"],
        )

    @cached_property
    def common_subject(self) -> Effect | None:
        """What every SUBJECT= shares: the blocks of V that SAS counts as subjects."""
        subjects = [request.subject for request in self.random]
        if self.repeated and (self.repeated.subject or not subjects):
            subjects.append(self.repeated.subject)
        if not subjects or None in subjects:
            return None
        effects = list(filter(None, subjects))
        shared = set.intersection(*(set(effect.variables) for effect in effects))
        exact = (effect for effect in effects if set(effect.variables) == shared)
        continuous, classes = (
            tuple(name for name in names if name in shared)
            for names in (effects[0].continuous, effects[0].classes)
        )
        return next(exact, Effect(continuous, classes)) if shared else None


def _is_constant(entry: object, dataset: Dataset) -> bool:
    """Whether it is the word INTERCEPT, which a model has anyway, and not such a variable."""
    return is_intercept(entry) and not (dataset.find("intercept") or dataset.find("int"))
