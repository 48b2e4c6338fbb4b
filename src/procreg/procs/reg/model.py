"""A MODEL statement with its names resolved and its options checked."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from procreg import limits
from procreg.context import Context
from procreg.data.dataset import Dataset, Variable
from procreg.errors import Position, SasError
from procreg.procs.reg.inputs import INTERCEPT
from procreg.procs.reg.options import (
    ALL_OPTIONS,
    CRITERIA,
    DISPLAY_OPTIONS,
    MODEL_OPTIONS,
    ROW_OPTIONS,
    STEPPING_METHODS,
    SUBSET_METHODS,
)
from procreg.procs.shared.common import numeric_variables
from procreg.procs.shared.summaries import SUMMARY_TYPES
from procreg.record import record
from procreg.syntax.options import Options
from procreg.syntax.regression import Equation
from procreg.syntax.statements import Statement

_TESTED = ("forward", "backward", "stepwise")
_SHRINKING = ("ridge", "pcomit")

# The selection methods on which each option has an effect.
_APPLIES_TO = {
    "slentry": ("forward", "stepwise"),
    "slstay": ("backward", "stepwise"),
    "include": STEPPING_METHODS + SUBSET_METHODS,
    "start": ("stepwise", "maxr", "minr", *SUBSET_METHODS),
    "stop": ("maxr", "minr", *SUBSET_METHODS),
    "maxstep": STEPPING_METHODS,
    "details": STEPPING_METHODS,
    "groupnames": _TESTED,
    **dict.fromkeys(("best", "sigma", "b"), SUBSET_METHODS),
    **dict.fromkeys(("outseb", "press"), ("none", *STEPPING_METHODS)),
}
_NEEDS_ONE_OF = {
    "outvif": _SHRINKING,
    "outstb": _SHRINKING,
    "hccmethod": ("hcc", "acov", "spec", "all"),
}


@record
class RegressionModel:
    """`options` holds the PROC statement's too, where the MODEL statement could have had them."""

    label: str
    responses: Sequence[Variable]
    regressors: Sequence[Variable]
    options: Options
    position: Position
    groups: Sequence[Sequence[int]] | None = None  # of positions among the regressors
    restrictions: Sequence[Equation] = ()

    @property
    def method(self) -> str:
        return self.options["selection"]

    @property
    def intercept(self) -> bool:
        return not self.options["noint"]

    def parameters(self, regressors: Sequence[Variable] | None = None) -> list[Variable]:
        """The intercept, if any, then these regressors; by default, all."""
        regressors = self.regressors if regressors is None else regressors
        return [INTERCEPT, *regressors] if self.intercept else list(regressors)

    @cached_property
    def unit_names(self) -> list[str]:
        """The names of what enters and leaves a selection: groups, or else regressors."""
        if self.groups is None:
            return [variable.name for variable in self.regressors]
        group_names = self.options["groupnames"] or []
        return [*group_names, *(f"GROUP{i + 1}" for i in range(len(group_names), len(self.groups)))]

    def settled(self, regressors: Sequence[Variable]) -> "RegressionModel":
        """This model with these regressors, and no selection among them."""
        ignored = {"selection", *_APPLIES_TO} - {"outseb", "press"}
        kept = [s for s in self.options.settings if s.option.name not in ignored]
        options = Options(MODEL_OPTIONS, kept)
        return replace(self, regressors=regressors, options=options, groups=None)


def resolve_model(
    statement: Statement, label: str, shared: Options, dataset: Dataset
) -> RegressionModel:
    formula = statement.body
    regressors: list[Variable] = []
    groups: list[Sequence[int]] = []
    for entry in formula.regressors:
        variables = numeric_variables(entry.variables, dataset)
        places = range(len(regressors), len(regressors) + len(variables))
        groups += [places] if entry.braced and variables else [[place] for place in places]
        regressors += variables
        if len(regressors) > limits.LIST_LENGTH:
            message = f"A model may have at most {limits.LIST_LENGTH:,} regressors."
            raise SasError(message, statement.position)
    responses = list(dict.fromkeys(numeric_variables(formula.responses, dataset)))
    if not responses:
        raise SasError("The model has no dependent variable.", statement.position)
    options = _merged(shared, statement.options)
    if dataset.type in SUMMARY_TYPES:
        kept = [setting for setting in options.settings if setting.option.name not in ROW_OPTIONS]
        options = Options(MODEL_OPTIONS, kept)
    grouped = "groupnames" in options or any(entry.braced for entry in formula.regressors)
    used = groups if grouped and options["selection"] in _TESTED else None
    model = RegressionModel(label, responses, regressors, options, statement.position, used)
    _check_sizes(model)
    if len(groups) < len(regressors) and model.method not in ("none", *_TESTED):
        message = "Groups in braces need SELECTION=FORWARD, BACKWARD or STEPWISE."
        raise SasError(message, statement.position)
    return model


def _merged(shared: Options, of_model: Options) -> Options:
    method = of_model["selection"]
    settings = [s for s in shared.settings if s.option.name in MODEL_OPTIONS.options]
    settings += [
        s for s in of_model.settings if method == "none" or s.option.name not in _SHRINKING
    ]
    kept = [s for s in settings if method in _APPLIES_TO.get(s.option.name, (method,))]
    return Options(MODEL_OPTIONS, kept)


def _check_sizes(model: RegressionModel) -> None:
    options, count = model.options, len(model.regressors)
    for name in ("include", "start"):
        if (options[name] or 0) > count:
            message = f"{name.upper()}={options[name]} is more than the {count} regressors."
            raise SasError(message, options.position(name))
    limits_subsets = model.method in SUBSET_METHODS and "stop" in options
    if limits_subsets and options["stop"] < options["include"]:
        raise SasError("STOP= is less than INCLUDE=, which it counts.", options.position("stop"))
    if "stop" in options and options["stop"] < (options["start"] or 0):
        raise SasError("STOP= is less than START=.", options.position("stop"))
    if model.groups is not None and len(options["groupnames"] or ()) > len(model.groups):
        message = f"GROUPNAMES= has more names than the model's {len(model.groups)} groups."
        raise SasError(message, options.position("groupnames"))
    if any(value < 0 for value in options["ridge"] or ()):
        raise SasError("RIDGE= takes no negative number.", options.position("ridge"))
    if any(not 0 <= value <= count or value % 1 for value in options["pcomit"] or ()):
        message = f"PCOMIT= takes whole numbers from 0 to the {count} regressors."
        raise SasError(message, options.position("pcomit"))


def note_idle_options(of_model: Options, shared: Options, context: Context) -> None:
    """Say which options change nothing here. SAS passes over them too."""
    method, merged, log = of_model["selection"], _merged(shared, of_model), context.log
    for options in (of_model, shared):
        for name in options:
            idle = name in MODEL_OPTIONS.options and name not in merged
            if idle or (name in ("covout", "tableout") and method in SUBSET_METHODS):
                text = f"{name.upper()} has no effect with SELECTION={method.upper()}."
                log.note_no_effect(f"Option {text}", options.position(name))
    for name, needed in _NEEDS_ONE_OF.items():
        if name in merged and not any(other in merged for other in needed):
            text = " or ".join(other.upper() for other in needed)
            log.note_no_effect(
                f"Option {name.upper()} has no effect without {text}.", merged.position(name)
            )
    if "outest" in shared or context.keeps_results:  # a Python caller always has OUTEST=
        return
    shown = CRITERIA if method in SUBSET_METHODS else ()
    stored = (*CRITERIA, *_SHRINKING, "press", "outseb", "covout", "tableout")
    if idle_names := [n.upper() for n in stored if n not in shown and (n in merged or n in shared)]:
        log.note(f"Without OUTEST=, there is no output for {', '.join(idle_names)}.")


@record
class Display:
    """What a MODEL or PRINT statement asks to see: `shown` has the names, with those implied."""

    shown: frozenset[str]
    options: Options


def display_options(options: Options, dataset: Dataset) -> frozenset[str]:
    """The tables and columns that a MODEL or PRINT statement asks for, with those implied."""
    names = {name for name in options if name in DISPLAY_OPTIONS or name == "modeldata"}
    if options["all"]:
        names |= ALL_OPTIONS
    if dataset.type in SUMMARY_TYPES:
        names -= ROW_OPTIONS
    implied = {"acov": "hcc", "dwprob": "dw", "r": "p", "clm": "p", "cli": "p"}
    return frozenset(names | {implied[name] for name in names & implied.keys()})
