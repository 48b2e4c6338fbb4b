"""`procreg.reg`: PROC REG on a frame."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Number
from typing import TYPE_CHECKING, Any, Unpack, overload

from procreg.api.fit import Fit, GroupFits, OneFit
from procreg.api.frames import Frame
from procreg.api.reg_formulas import coded, included_effects, parse_formula
from procreg.api.reg_models import RegressionModels, RegressionOutput
from procreg.api.regressors import name_patterns
from procreg.api.requests import StepRequest, prepared, read_keywords, shared_request
from procreg.api.results import program_errors
from procreg.api.warning import warn
from procreg.engine.threads import one_blas_thread
from procreg.procs.reg.procedure import PROCEDURE
from procreg.syntax.effects import Effects

if TYPE_CHECKING:
    from procreg.api.signatures import RegKeywords

_WITH_PRODUCTS = replace(
    PROCEDURE,
    statements=[
        replace(spec, body=parse_formula) if spec.name == "model" else spec
        for spec in PROCEDURE.statements
    ],
)
Model = str | Sequence[str] | None


@overload
def reg(
    frame: Frame, model: Model = None, *, by: None = None, **keywords: "Unpack[RegKeywords]"
) -> OneFit: ...


@overload
def reg(
    frame: Frame, model: Model = None, *, by: str | Sequence[str], **keywords: "Unpack[RegKeywords]"
) -> GroupFits: ...


def reg(frame: Frame, model: Model = None, **keywords: Any) -> Any:
    """Fit `model`, such as `"y = x1-x5 x1*x1"`, as PROC REG does.

    In its place, give `response` and `regressors` as columns. Keywords are SAS's options and
    statements. The frame need not be sorted for `by`, and `include` may name its terms. A text or
    categorical regressor becomes indicators for all levels but the first.
    """
    with program_errors(), one_blas_thread():
        request = shared_request(_WITH_PRODUCTS, frame, keywords)
        if request.frame is None:
            raise TypeError("reg() needs a frame.")
        included: Effects = ()
        if not isinstance(keywords.get("include"), Number | None):
            included = included_effects(request.frame, keywords.pop("include"))
        request = read_keywords(request, model, keywords, name_patterns(request.frame))
        request, regressors = coded(request, included)
        result = RegressionOutput(prepared(request, gathers_groups=True))
        result.warn()
        if not result.published:  # there were only statements such as VAR
            return result
        models = RegressionModels(result, regressors)
        models.warn_of_collinearity()
        _warn_of_pending_change(request)
    return Fit(models, result)


def _warn_of_pending_change(request: StepRequest) -> None:
    """PROC REG fits a changed model only when a later statement needs it."""
    *_, last = (statement.name for group in request.groups for statement in group.statements)
    if last in ("reweight", "add", "delete"):
        warn(f"{last} has no effect on the fit unless print=True follows it.")
