"""A step's model as its statements describe it, with every name found in the data set."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from functools import cached_property, partial

import numpy as np
import pandas as pd

from procreg.data.dataset import Dataset, Variable
from procreg.engine.least_squares.blocks import Block
from procreg.errors import SasError
from procreg.procs.base import Step
from procreg.procs.model.effects.classes import ClassVariable, Usage, class_variables
from procreg.procs.model.effects.polynomials import Polynomials
from procreg.procs.model.effects.splines import Splines
from procreg.procs.model.effects.terms import Effect, effect_variables, resolve_effects
from procreg.procs.model.layout import ResponseCheck
from procreg.procs.shared.common import FREQ, ID, WEIGHT, listed_variables, single_variable
from procreg.record import record
from procreg.syntax.effects import Effects


@record
class ModelSpec:
    """A row is used if it has every variable named here but the `ids`, and a positive weight.

    `extra` are further numeric variables by role. "offset" is added to the linear predictor, and
    with "trials" the response counts events. A model with no effects, such as a nonlinear one,
    may list its variables there under their own names.
    """

    dataset: Dataset
    responses: Sequence[Variable]
    effects: Sequence[Effect] = ()
    classes: Sequence[ClassVariable] = ()
    intercept: bool = True
    weight: Variable | None = None
    freq: Variable | None = None
    ids: Sequence[Variable] = ()
    extra: Mapping[str, Variable] = field(default_factory=dict)
    response_class: ClassVariable | None = None  # how the one response's levels are ordered
    valid: ResponseCheck | None = None
    polynomials: Polynomials = field(default_factory=Polynomials)
    splines: Splines = field(default_factory=Splines)

    @cached_property
    def class_names(self) -> list[str]:
        return [spec.name for spec in self.classes]

    @cached_property
    def covariates(self) -> list[str]:
        """The continuous variables that the effects are made of."""
        names = effect_variables(self.effects)
        if self.polynomials.requests or self.splines.requests:
            plain = map(self.polynomials.source, names)
            names = list(dict.fromkeys(x for name in plain for x in self.splines.sources(name)))
        return [name for name in names if name not in self.class_names] if self.classes else names

    @property
    def classified(self) -> list[ClassVariable]:
        """The CLASS variables, and the response if it has levels."""
        return [*self.classes, *filter(None, [self.response_class])]

    @cached_property
    def numbers(self) -> list[str]:
        """The variables that a row needs, but for those whose levels count."""
        responses = () if self.response_class else self.responses
        others = [*responses, *self.extra.values(), *filter(None, (self.weight, self.freq))]
        return list(dict.fromkeys([*self.covariates, *(variable.name for variable in others)]))

    @cached_property
    def names(self) -> list[str]:
        """The variables that a fit reads."""
        responses = (variable.name for variable in self.responses)
        return list(dict.fromkeys([*self.class_names, *self.numbers, *responses]))

    @cached_property
    def response_check(self) -> ResponseCheck | None:
        if "trials" not in self.extra:
            return self.valid
        return partial(_possible_events, self.responses[0].name, self.extra["trials"].name)

    @cached_property
    def usage(self) -> Usage:
        """It holds no data set, so that it can go to a cluster's workers."""
        weight, freq = (
            variable.name if variable else None for variable in (self.weight, self.freq)
        )
        return partial(_usage, self.numbers, weight, freq, self.response_check)


def resolve_spec(
    step: Step,
    dataset: Dataset,
    responses: Sequence[Variable],
    effects: Effects = (),
    *,
    intercept: bool = True,
    order: str = "formatted",
    param: str = "glm",
    extra: Mapping[str, Variable] | None = None,
    response_class: ClassVariable | None = None,
    valid: ResponseCheck | None = None,
) -> ModelSpec:
    """Reads CLASS, EFFECT, WEIGHT, FREQ and ID. `order` and `param` are the defaults of CLASS."""
    classes = class_variables(step, dataset, order, param)
    if response_class is not None:  # programs often name it there too
        classes = [spec for spec in classes if spec.name != response_class.name]
    polynomials, splines = Polynomials.of(step, dataset), Splines.of(step, dataset)
    for request in splines.requests.values():
        if both := [spec.name for spec in classes if spec.name in request.sources]:
            raise SasError(f"{both[0]} is in CLASS, and cannot be in a spline.", request.position)
    schema = splines.schema(polynomials.schema(dataset))
    written = splines.expand(resolve_effects(effects, schema, [c.name for c in classes]))
    return ModelSpec(
        dataset,
        list(dict.fromkeys(responses)),
        polynomials.expand(written),
        classes,
        intercept,
        single_variable(step, WEIGHT, dataset),
        single_variable(step, FREQ, dataset),
        listed_variables(step, ID, dataset),
        extra or {},
        response_class,
        valid,
        polynomials,
        splines,
    )


def _possible_events(events: str, trials: str, chunk: pd.DataFrame) -> np.ndarray:
    count, total = chunk[events].to_numpy(), chunk[trials].to_numpy()
    return (count >= 0) & (count <= total) & (total > 0)


def _usage(
    numbers: Sequence[str],
    weight: str | None,
    freq: str | None,
    valid: ResponseCheck | None,
    chunk: pd.DataFrame,
) -> np.ndarray:
    columns = [chunk[name].to_numpy() for name in numbers] or [np.zeros(len(chunk))]
    block = Block(columns, *(chunk[name].to_numpy() if name else None for name in (weight, freq)))
    usable = block.usable() & valid(chunk) if valid else block.usable()
    counts = block.counts()
    return usable if counts is None else np.where(usable, counts, 0.0)
