"""What the MODEL statement asks for, checked as far as that needs no data."""

import numpy as np

from procreg.engine.selection.path import SHRINKING, Rules
from procreg.errors import SasError
from procreg.log import Log
from procreg.procs.base import Step
from procreg.procs.regression.glmselect.options import MODEL, SUBOPTIONS
from procreg.record import record
from procreg.syntax.options import Options
from procreg.syntax.statements import Statement

_STEPPING = ("forward", "backward", "stepwise")
_METHODS = {  # for each suboption that not every method has
    "select": _STEPPING,
    "sle": ("forward", "stepwise"),
    "sls": ("backward", "stepwise"),
    "include": _STEPPING,
    "drop": ("stepwise",),
    "adaptive": ("lasso",),
    "lscoeffs": ("lar", "lasso"),
} | dict.fromkeys(("enscale", "l2", "l2low", "l2high", "l2steps", "l2search"), ("elasticnet",))
_LEAST_RIDGE_SHARE = 1e-8
_NEED_LEAST_SQUARES = {"press", "fvalue", "sl"}


@record
class Request:
    statement: Statement
    rules: Rules

    @property
    def options(self) -> Options:
        return self.statement.options

    @property
    def intercept(self) -> bool:
        return not self.options["noint"]

    @property
    def shrunken(self) -> bool:
        return self.rules.method in SHRINKING and not self.rules.least_squares

    @property
    def criteria(self) -> list[str]:
        """Those that select, stop and choose, as far as the method uses them."""
        rules = self.rules
        if rules.method == "none":
            return []
        used = (rules.method in _STEPPING and rules.select, rules.stopping, rules.choose)
        return [name for name in used if isinstance(name, str) and name != "none"]

    @property
    def cross_validates(self) -> bool:
        return "cv" in self.criteria or "cvex" in self.criteria

    @property
    def statistics(self) -> set[str]:
        """What the summary shows of each step, but for errors on held-out rows."""
        stats = self.options["stats"]
        shown = set(stats.table.options if "all" in stats else stats) - {"all"}
        shown |= {*self.criteria, *(["fvalue"] if "sl" in self.criteria else [])}
        if self.rules.method in SHRINKING:
            shown -= _NEED_LEAST_SQUARES if self.shrunken else {"fvalue", "sl"}
        return shown | {"sbc"} if self.rules.method == "none" else shown


def read_request(step: Step, log: Log) -> Request:
    models = step.all(MODEL)
    if len(models) != 1:
        position = models[1].position if models else step.position
        raise SasError("PROC GLMSELECT needs one MODEL statement, and takes only one.", position)
    statement = models[0]
    method, inner = statement.options["selection"] or ("stepwise", Options(SUBOPTIONS))
    outer = [s for s in statement.options.settings if s.option.name in SUBOPTIONS.options]
    settings = []
    for setting in (*inner.settings, *outer):
        if method in _METHODS.get(setting.option.name, _STEPPING + SHRINKING):
            settings.append(setting)
        else:
            name = setting.option.name.upper()
            log.warning(f"{name} has no effect with SELECTION={method.upper()}.", setting.position)
    suboptions = Options(SUBOPTIONS, settings)
    request = Request(statement, _rules(method, suboptions, statement.options["fuzz"]))
    _check(request)
    _note_idle_options(request, suboptions, log)
    return request


def _rules(method: str, suboptions: Options, fuzz: float) -> Rules:
    select = suboptions["select"] or "sbc"
    levels = {"sle": 0.5 if method == "forward" else 0.15}
    levels["sls"] = 0.1 if method == "backward" else 0.15
    levels |= {name: suboptions[name] for name in levels if name in suboptions}
    return Rules(
        method,
        select,
        suboptions["stop"] or select,
        None if suboptions["choose"] == "none" else suboptions["choose"],
        sle=levels["sle"],
        sls=levels["sls"],
        include=suboptions["include"],
        competitive=suboptions["drop"] == "competitive",
        steps=suboptions["steps"],
        maxstep=suboptions["maxstep"],
        fuzz=fuzz,
        least_squares=suboptions["lscoeffs"],
        gamma=suboptions.arguments("adaptive")["gamma"] if suboptions["adaptive"] else None,
        ridges=_ridges(suboptions) if method == "elasticnet" else (0.0,),
        rescale=suboptions["enscale"],
    )


def _ridges(suboptions: Options) -> list[float]:
    if "l2" in suboptions:
        return [suboptions["l2"]]
    low, high, count = suboptions["l2low"], suboptions["l2high"], suboptions["l2steps"]
    if low >= high:
        raise SasError("L2LOW= must be below L2HIGH=.", suboptions.position("l2low"))
    grid = np.geomspace(low or high * _LEAST_RIDGE_SHARE, high, count - (low == 0))
    return [0.0, *grid.tolist()] if low == 0 else grid.tolist()


def _check(request: Request) -> None:
    rules, position = request.rules, request.statement.position
    criteria, shrinking = request.criteria, rules.method in SHRINKING
    faults = {
        "DROP=COMPETITIVE needs a SELECT= criterion other than SL.": (
            rules.competitive and rules.select == "sl"
        ),
        "CVEX needs SELECTION=LAR, LASSO or ELASTICNET, without LSCOEFFS.": (
            "cvex" in criteria and not request.shrunken
        ),
        "PRESS needs least-squares estimates, which LAR and LASSO give under LSCOEFFS.": (
            "press" in criteria and request.shrunken
        ),
        f"STOP=SL does not apply to SELECTION={rules.method.upper()}.": (
            "sl" in criteria and shrinking
        ),
    }
    for message, is_fault in faults.items():
        if is_fault:
            raise SasError(message, position)


def _note_idle_options(request: Request, suboptions: Options, log: Log) -> None:
    rules, position = request.rules, request.statement.position
    criteria, shrinking = request.criteria, rules.method in SHRINKING
    if shrinking and request.options["hierarchy"] != "none":
        log.warning(f"HIERARCHY= has no effect with SELECTION={rules.method.upper()}.", position)
    if "sl" not in criteria and ("sle" in suboptions or "sls" in suboptions):
        log.note_no_effect(
            "SLE= and SLS= apply only with SELECT=SL or STOP=SL, so they have no effect."
        )
    overruled = [
        (not request.cross_validates, "cvmethod cvdetails", "a CV or CVEX criterion is not used"),
        ("l2" in suboptions, "l2low l2high l2steps l2search", "L2= is given"),
        ("steps" in suboptions, "stop maxstep", "STEPS= is given"),
        (request.shrunken, "showpvalues", "the estimates are shrunken"),
    ]
    for applies, names, reason in overruled:
        for name in names.split() if applies else ():
            if name in suboptions or name in request.options:
                log.note_no_effect(f"{name.upper()} has no effect, because {reason}.")
    for name in sorted(set(request.options["stats"]) - request.statistics - {"all"}):
        log.note_no_effect(
            f"STATS={name.upper()} has no effect with SELECTION={rules.method.upper()}."
        )
