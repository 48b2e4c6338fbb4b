"""A step's model resolved against its data."""

from collections.abc import Sequence
from dataclasses import replace

from procreg.context import Context
from procreg.data.dataset import Dataset, Variable
from procreg.errors import SasError
from procreg.procs.base import Step
from procreg.procs.model.effects.terms import Effect, without_covariate
from procreg.procs.model.spec import ModelSpec, resolve_spec
from procreg.procs.regression.glmselect.options import MODELAVERAGE
from procreg.procs.regression.glmselect.request import Request
from procreg.procs.regression.glmselect.rows import Split, read_split
from procreg.procs.shared.common import numeric_variables
from procreg.record import record

_HELD_OUT = {"validate": "valdata", "test": "testdata"}


@record
class SelectionModel:
    step: Step
    request: Request
    spec: ModelSpec
    split: Split
    held_out: dict[str, Dataset]  # VALDATA= and TESTDATA=, by role

    @property
    def dataset(self) -> Dataset:
        return self.spec.dataset

    @property
    def response(self) -> Variable:
        return self.spec.responses[0]

    @property
    def is_averaged(self) -> bool:
        return self.step.last(MODELAVERAGE) is not None

    @property
    def has_standard_errors(self) -> bool:
        return not (self.request.shrunken or self.is_averaged)

    @property
    def effects(self) -> Sequence[Effect]:
        return self.spec.effects


def resolve_model(
    step: Step, request: Request, dataset: Dataset, context: Context
) -> SelectionModel:
    formula, position = request.statement.body, request.statement.position
    responses = numeric_variables(formula.responses, dataset)
    spec = resolve_spec(step, dataset, responses, formula.effects, intercept=request.intercept)
    if len(responses) != 1 or responses[0].name in spec.class_names:
        message = "The MODEL statement takes one dependent variable, which is not in CLASS."
        raise SasError(message, position)
    effects = without_covariate(spec.effects, responses[0].name)
    if len(effects) < len(spec.effects):
        context.log.warning(f"{responses[0].name} is the dependent variable, so it is no effect.")
    if request.rules.include > len(effects):
        raise SasError(f"INCLUDE= exceeds the number of effects, {len(effects)}.", position)
    if not (effects or request.intercept):
        raise SasError("A model without an intercept needs an effect.", position)
    held_out = {r: context.open(step.options[o]) for r, o in _HELD_OUT.items() if step.options[o]}
    split = read_split(step, request, dataset, context)
    return SelectionModel(step, request, replace(spec, effects=effects), split, held_out)
