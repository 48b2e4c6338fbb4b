"""The response of a generalized linear model: its options, and the order of its levels."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from procreg.data.dataset import Dataset, Variable
from procreg.errors import SasError
from procreg.procs.base import Step
from procreg.procs.model.effects.classes import REFERENCE, ClassVariable, Factor, class_statement
from procreg.procs.model.effects.codings import CODINGS
from procreg.procs.model.layout import ResponseCheck
from procreg.procs.model.spec import ModelSpec, resolve_spec
from procreg.procs.shared.common import numeric_variables
from procreg.procs.shared.levels import ORDER
from procreg.record import record
from procreg.syntax.options import Option, OptionTable, flags
from procreg.syntax.responses import ResponseFormula, parse_response_formula
from procreg.syntax.statements import Body, Statement, StatementSpec
from procreg.syntax.variables import Name

_RESPONSE_OPTIONS = OptionTable(
    replace(REFERENCE, name="event", aliases=()),
    REFERENCE,
    Option("order", ORDER),
    *flags("descending|desc"),
)

_CLASS_OPTIONS = OptionTable(
    REFERENCE,
    Option("order", ORDER),
    Option("param", CODINGS),
    *flags("descending|desc missing"),
    cosmetic="lprefix",
    unsupported="cprefix truncate",
)
CLASS = class_statement(_CLASS_OPTIONS, _CLASS_OPTIONS)

ModelStatement = Statement[ResponseFormula]


def model_statement(options: OptionTable) -> StatementSpec[ResponseFormula]:
    return StatementSpec("model", partial(parse_response_formula, _RESPONSE_OPTIONS), options)


def only_model(step: Step, kind: StatementSpec[Body]) -> Statement[Body]:
    models = step.all(kind)
    if len(models) != 1:
        position = models[1].position if models else step.position
        raise SasError(f"PROC {step.name.upper()} takes one MODEL statement.", position)
    return models[0]


def generalized_spec(
    step: Step,
    model: ModelStatement,
    dataset: Dataset,
    *,
    response_order: str | None,
    class_order: str = "formatted",
    param: str = "glm",
    valid: ResponseCheck | None = None,
) -> ModelSpec:
    """`response_order` is the default order of the response's levels; None if it is a number."""
    formula, extra, levels = model.body, dict[str, Variable](), None
    response = dataset.variable(formula.response.text, formula.response.position)
    if formula.trials:
        extra["trials"] = _numeric(formula.trials, dataset)
    if model.options["offset"]:
        extra["offset"] = _numeric(model.options["offset"], dataset)
    if formula.trials or response_order is None:
        _numeric(formula.response, dataset)
        if name := next(iter(formula.response_options), None):
            text = f"{name.upper()} is for a response with levels, and {response.name} is a number."
            raise SasError(text, formula.response_options.position(name))
    else:
        options = formula.response_options
        descending = options["descending"] or step.options["descending"]
        order = options["order"] or response_order
        levels = ClassVariable(response, order, descending, level_order=formula.level_order)
    spec = resolve_spec(
        step,
        dataset,
        [response],
        formula.effects,
        intercept=not model.options["noint"],
        order=class_order,
        param=param,
        extra=extra,
        response_class=levels,
        valid=valid,
    )
    if any(response.name in effect.variables for effect in spec.effects):
        text = f"The response {response.name} is also among the effects of the model."
        raise SasError(text, formula.response.position)
    return spec


def _numeric(name: Name, dataset: Dataset) -> Variable:
    return numeric_variables((name,), dataset)[0]


@record
class ResponseLevels:
    """`texts` are in the order of the Ordered Values, and `modeled` in the engine's: a binary
    response's event is first, and a reference level is last.
    """

    texts: Sequence[str]
    modeled: Sequence[str]
    factor: Factor | None = None  # None for events/trials

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def places(self) -> list[int]:
        """Where each ordered level is among the modeled ones."""
        return [self.modeled.index(text) for text in self.texts]

    @property
    def recoded(self) -> list[float]:
        """The engine's response for each ordered level."""
        if self.factor is None:
            return []
        return [1.0 - place if len(self) == 2 else float(place) for place in self.places]

    def quoted(self, text: str) -> str:
        """`y=1`, or `y='yes'` for a level that is a text or a formatted number."""
        assert self.factor is not None
        variable = self.factor.variable
        shown = f"'{text}'" if variable.is_text or variable.format else text
        return f"{variable.name}={shown}"


EVENTS_AND_TRIALS = ResponseLevels(("Event", "Nonevent"), ("Event", "Nonevent"))


def response_levels(factor: Factor, model: ModelStatement, is_ordinal: bool) -> ResponseLevels:
    """EVENT= counts only for two levels, and REF= not for more if they are ordinal."""
    texts, options = list(factor.texts), model.body.response_options

    def named(option: str) -> str:
        level = options[option]
        if isinstance(level, int):
            return texts[level]
        if level not in texts:
            shown = ", ".join(texts if len(texts) <= 20 else [*texts[:20], "..."])
            raise SasError(
                f"The {option.upper()}= level '{level}' is not a level of the response "
                f"{factor.variable.name}. Its levels are {shown}.",
                options.position(option),
            )
        return str(level)

    modeled = texts
    if len(texts) == 2 and "event" in options:
        modeled = sorted(texts, key=named("event").__ne__)
    elif "ref" in options and (len(texts) == 2 or not is_ordinal):
        modeled = sorted(texts, key=named("ref").__eq__)
    return ResponseLevels(texts, modeled, factor)
