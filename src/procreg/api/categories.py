"""What a frame's text and categorical columns mean to a procedure that fits a model."""

from collections.abc import Sequence
from dataclasses import replace

from procreg.api.formulas import names_in
from procreg.api.inputs import CallerFrame
from procreg.api.warning import warn
from procreg.errors import SasError
from procreg.procs.base import Step
from procreg.procs.model.results import ModelResult
from procreg.syntax.effects import LinearFormula
from procreg.syntax.responses import ResponseFormula
from procreg.syntax.statements import Statement

_OF_COVARIANCE = ("random", "repeated")
_WITH_COEFFICIENTS = ("contrast", "estimate", "lsmestimate")


def categorical_in_effects(step: Step, frame: CallerFrame) -> list[str]:
    """The text and categorical columns of the fixed and random effects, subjects and groups."""
    if not frame.categorical:
        return []
    formulas = [model.body for model in step.named("model")]
    for statement in step.named(*_OF_COVARIANCE):
        options = statement.options
        parts = [statement.body, *(options[n] for n in ("subject", "group") if n in options)]
        formulas += [LinearFormula((), part) for part in parts if isinstance(part, tuple)]
    used = {name.upper() for formula in formulas for name in names_in(formula)}
    return [name for name in frame.categorical if name.upper() in used]


def require_no_categories(step: Step, frame: CallerFrame) -> None:
    """A procedure without CLASS would take numbered categories for measurements."""
    if names := categorical_in_effects(step, frame):
        raise SasError(
            f"{names[0]} is text or categorical, and {step.name}() takes only numbers. "
            "Use pandas.get_dummies, or astype(float)."
        )


def warn_of_sorted_levels(step: Step, frame: CallerFrame, classes: Sequence[str]) -> None:
    """Coefficients are written level by level, so their order matters."""
    for name in classes if step.named(*_WITH_COEFFICIENTS) else ():
        levels: list = list(frame.levels(name))
        if levels != sorted(levels):
            warn(
                f"Coefficients for {name} follow SAS's order of its levels, which the table of "
                "class levels shows, and not the order of its categories."
            )


def with_response_order(step: Step, frame: CallerFrame, model: Statement) -> Statement:
    """An ordinal model of low, mid and high must not take them in the order of the alphabet."""
    formula, option = model.body, step.options.table.find("rorder")
    if not isinstance(formula, ResponseFormula) or "order" in formula.response_options:
        return model
    response = frame.dataset.find(formula.response.text)
    if response is None or (option and option.name in step.options):
        return model
    return replace(model, body=replace(formula, level_order=tuple(frame.levels(response.name))))


def warn_of_event_zero(models: Sequence[Statement], result: ModelResult) -> None:
    """SAS's default turns the sign of each estimate that statsmodels or R would give."""
    formula = models[-1].body if models else None
    if not isinstance(formula, ResponseFormula) or formula.response_options.settings:
        return
    if list(result.fitted(0, result.groups[0]).levels) == ["0", "1"]:
        name = result.responses[0]
        warn(
            f"As in SAS, this models the probability that {name} is 0. For 1, pass "
            f"descending=True; {name}(event='0') in the model keeps 0 without this warning."
        )
