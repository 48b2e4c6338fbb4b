"""What the log and the listing say of the response, and of how a fit ended."""

from typing import NamedTuple

from procreg.data.formats.numbers import best
from procreg.engine.generalized.fit import FitEnding, GeneralizedFit
from procreg.engine.generalized.multinomial import AdjacentLogit, Categorical, Cumulative
from procreg.output.delivery import ByValues
from procreg.procs.model.generalized.responses import ResponseLevels
from procreg.procs.model.generalized.tables import DIVERGENCE
from procreg.procs.regression.logistic.request import LogisticRequest

CONTINUES = (
    "The LOGISTIC procedure continues in spite of the above warning. Results shown are based on "
    "the last maximum likelihood iteration. Validity of the model fit is questionable."
)


class Failure(NamedTuple):
    reason: str  # in the ConvergenceStatus table
    warning: str  # under it
    cause: str = ""  # before the warning, in the log


_FAILURES = {
    FitEnding.COMPLETE_SEPARATION: Failure(
        "Complete separation of data points detected.",
        "The maximum likelihood estimate does not exist.",
        "There is a complete separation of data points. ",
    ),
    FitEnding.QUASI_SEPARATION: Failure(
        "Quasi-complete separation of data points detected.",
        "The maximum likelihood estimate may not exist.",
        "There is possibly a quasi-complete separation of data points. ",
    ),
    FitEnding.ITERATION_LIMIT: Failure(
        "Iteration limit reached without convergence.",
        "Convergence was not attained in {} iterations. You may want to increase the maximum "
        "number of iterations (MAXITER= option) or change the convergence criteria (ABSFCONV=, "
        "FCONV=, GCONV=, XCONV= options) in the MODEL statement.",
    ),
    FitEnding.STALLED: Failure(
        "Ridging has failed to improve the likelihood function.",
        "Ridging has failed to improve the loglikelihood. You may want to use a different ridging "
        "technique (RIDGING= option), or specify a new set of initial estimates (INEST= option).",
    ),
}


def failure(request: LogisticRequest, fit: GeneralizedFit) -> Failure | None:
    if not (failed := _FAILURES.get(fit.ending)):
        return None
    return failed._replace(warning=failed.warning.format(request.rule.iterations))


def convergence(request: LogisticRequest) -> str:
    limits = (f"{name.upper()}={best(value, 8)}" for name, value in request.criteria.items())
    return f"Convergence criterion ({' or '.join(limits)}) satisfied."


def _where(by: ByValues | None) -> str:
    return f" (BY group: {by.line})" if by else ""


def log_convergence(request: LogisticRequest, by: ByValues | None) -> None:
    request.context.log.note(convergence(request) + _where(by))


def log_ending(request: LogisticRequest, fit: GeneralizedFit, by: ByValues | None) -> None:
    log = request.context.log
    if failed := failure(request, fit):
        log.warning(failed.cause + failed.warning + _where(by), request.model.position)
        log.warning(CONTINUES)
        return
    log_convergence(request, by)
    if not fit.likelihood.firth and fit.is_diverging:
        log.warning(DIVERGENCE + _where(by), request.model.position)


def modeled(levels: ResponseLevels, family: Categorical) -> str:
    """The line under the response profile."""
    if len(levels) == 2:
        return f"Probability modeled is {levels.quoted(levels.modeled[0])}."
    if isinstance(family, Cumulative):
        return "Probabilities modeled are cumulated over the lower Ordered Values."
    if isinstance(family, AdjacentLogit):
        return (
            "Logits modeled use the response level with the next higher Ordered Value as the "
            "reference category."
        )
    return f"Logits modeled use {levels.quoted(levels.modeled[-1])} as the reference category."


def log_response(request: LogisticRequest, levels: ResponseLevels, family: Categorical) -> None:
    log, options = request.context.log, request.model.body.response_options
    if levels.factor is None:
        return
    if len(levels) == 2:
        text = f"PROC LOGISTIC is modeling the probability that {levels.quoted(levels.modeled[0])}."
        if list(levels.modeled) == ["0", "1"] and not {"event", "ref"} & set(options):
            text += (
                f" One way to change this to model the probability that {levels.quoted('1')} is "
                "to specify the response variable option EVENT='1'."
            )
        log.note(text)
        return
    kinds: dict[type, str] = {Cumulative: "a cumulative", AdjacentLogit: "an adjacent-category"}
    kind, is_ordinal = kinds.get(type(family), "a generalized"), type(family) in kinds
    log.note(f"PROC LOGISTIC is fitting {kind} model. {modeled(levels, family)}")
    idle = [(options, name) for name in (("event", "ref") if is_ordinal else ("event",))]
    idle += [
        (request.options, name) for name in ("ctable", "influence", "iplots", "outroc", "rocci")
    ]
    for is_requested, name in idle:
        if name in is_requested:
            text = f"Option {name.upper()} has no effect, as the response has {len(levels)} levels."
            log.warning(text, is_requested.position(name))
