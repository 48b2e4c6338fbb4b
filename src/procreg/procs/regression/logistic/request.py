"""What a PROC LOGISTIC step asks for, checked against its data set."""

from functools import cached_property

from procreg.context import Context
from procreg.engine.generalized.level_fits import separation
from procreg.engine.generalized.newton import StoppingRule
from procreg.errors import SasError, unsupported
from procreg.procs.base import Step
from procreg.procs.model.generalized.responses import ModelStatement, generalized_spec, only_model
from procreg.procs.model.generalized.subpopulations import aggregate_variables
from procreg.procs.model.plots.requests import PlotRequests
from procreg.procs.model.spec import ModelSpec
from procreg.procs.regression.logistic.options import MODEL
from procreg.procs.regression.logistic.statements import ROC
from procreg.procs.shared.common import numeric_variables, open_input
from procreg.record import record
from procreg.syntax.options import Options

_CRITERIA = {
    "absfconv": "absolute_gain",
    "fconv": "relative_gain",
    "gconv": "gradient",
    "xconv": "last_step",
}
_USUAL_GCONV = 1e-8
_STEPPING = {"forward", "backward", "stepwise"}
# The methods of selection to which each option applies.
_SELECTION_OPTIONS = {
    "best": {"score"},
    "fast": {"backward", "stepwise"},
    "include": {*_STEPPING, "score"},
    "maxstep": {"stepwise"},
    "sequential": _STEPPING,
    "slentry": {"forward", "stepwise"},
    "slstay": {"backward", "stepwise"},
    "start": {*_STEPPING, "score"},
    "stop": {"forward", "backward", "score"},
    "stopres": {"forward", "backward"},
}


def check_model(step: Step) -> ModelStatement:
    model = only_model(step, MODEL)
    options = model.options
    if options["firth"] and (options["selection"] != "none" or options["link"] != "logit"):
        what = "FIRTH with SELECTION=, or with a link other than the logit,"
        raise unsupported(what, options.position("firth"))
    for name in ("pprob", "pevent"):
        if not all(0 <= value <= 1 for value in options[name] or ()):
            raise SasError(f"{name.upper()}= takes numbers from 0 to 1.", options.position(name))
    return model


@record
class LogisticRequest:
    step: Step
    model: ModelStatement
    spec: ModelSpec
    context: Context

    @classmethod
    def of(cls, step: Step, context: Context) -> "LogisticRequest":
        model, dataset = check_model(step), open_input(step, context)
        order = step.options["order"]
        spec = generalized_spec(step, model, dataset, response_order=order, param="effect")
        request = cls(step, model, spec, context)
        request._note_idle_options()
        return request

    @property
    def options(self) -> Options:
        return self.model.options

    @property
    def alpha(self) -> float:
        return float(self.options["alpha"] or self.step.options["alpha"])

    @property
    def selection(self) -> str:
        return "none" if self.options["nofit"] else str(self.options["selection"])

    @cached_property
    def plots(self) -> PlotRequests:
        return PlotRequests.of(self.step.options)

    @cached_property
    def criteria(self) -> dict[str, float]:
        """Of convergence, by their options' names."""
        criteria = {name: self.options[name] for name in _CRITERIA if name in self.options}
        return criteria or {"gconv": _USUAL_GCONV}

    @cached_property
    def rule(self) -> StoppingRule:
        options = self.options
        return StoppingRule(
            options["maxiter"],
            ridging=options["ridging"],
            takes_last_step=False,
            check=None if options["nocheck"] or options["firth"] else separation,
            **{_CRITERIA[name]: value for name, value in self.criteria.items()},
        )

    @cached_property
    def aggregate(self) -> list[str] | None:
        return aggregate_variables(self.options, self.spec, self.spec.dataset)

    @property
    def has_trials(self) -> bool:
        return "trials" in self.spec.extra

    @property
    def scale(self) -> str | float | None:
        """SCALE=. Single trials have no deviance to judge by until they are aggregated."""
        scale = self.options["scale"]
        is_judged = self.has_trials or self.aggregate is not None or isinstance(scale, float)
        return scale if is_judged else None

    @cached_property
    def other_names(self) -> list[str]:
        """The variables that the step reads beside the model's."""
        predicted = [s.body.predicted for s in self.step.all(ROC) if s.body.predicted]
        variables = numeric_variables(tuple(predicted), self.spec.dataset)
        return [*(self.aggregate or ()), *(variable.name for variable in variables)]

    def limit_kinds(self, option: str, profile_flag: str, wald_flag: str) -> list[str]:
        """Of "pl" and "wald", those that CLPARM= or CLODDS=, or their older flags, ask for."""
        options = self.options
        flagged = {"pl": options[profile_flag], "wald": options[wald_flag]}
        return [kind for kind, flag in flagged.items() if flag or options[option] in (kind, "both")]

    def _note_idle_options(self) -> None:
        options, log = self.options, self.context.log
        idle = {
            name: f"with SELECTION={self.selection.upper()}"
            for name, methods in _SELECTION_OPTIONS.items()
            if self.selection not in methods
        }
        if self.scale is None:
            idle["scale"] = "for single trials without AGGREGATE"
        if "scale" not in options:
            idle["aggregate"] = "without SCALE="
        if not options["ctable"]:
            idle |= dict.fromkeys(("pprob", "pevent"), "without CTABLE")
        for name in filter(idle.__contains__, options):
            text = f"Option {name.upper()} has no effect {idle[name]}."
            log.note_no_effect(text, options.position(name))
