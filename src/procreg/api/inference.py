"""What follows from one model's estimates and covariance, under the names of statsmodels."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from procreg.api import spelling
from procreg.data.dataset import Variable
from procreg.engine.arrays import EngineError, Flags, Floats, over, ratio, root, squares
from procreg.engine.least_squares.criteria import Criteria
from procreg.engine.probability import chi_square_tail, f_tail, t_critical, t_tails
from procreg.errors import SasError
from procreg.procs.model.fitted import DF_BY_EFFECT, FittedModel
from procreg.record import record
from procreg.syntax.source import PYTHON_CALL, Fragment

_LEAST_SQUARES = ("REG", "RSQUARE", "STEPWISE", "GLM", "ANOVA", "GLMSELECT", "NLIN", "TRANSREG")
NO_PARAMETERS = "This model has no parameters."
_REDUNDANT = 1e-12  # an eigenvalue of the estimates' correlations


@lru_cache(maxsize=32)
def _index(names: tuple[str, ...]) -> pd.Index:
    """Making one takes a tenth of a small fit's time."""
    return pd.Index(list(names))


def by_parameter(names: Sequence[str], values: Floats) -> pd.Series:
    """Of a name that is repeated, the first."""
    series = pd.Series(values, _index(tuple(names)).view(), copy=True)
    return series if len(set(names)) == len(names) else series[~series.index.duplicated()]


def _require_parameters(model: FittedModel) -> None:
    if len(model.estimate) != len(model.parameters):
        raise AttributeError(NO_PARAMETERS)


def _parameter_df(model: FittedModel) -> Floats | float:
    return model.df if model.parameter_df is None else model.parameter_df


def t_values(model: FittedModel) -> Floats:
    return ratio(model.estimate, model.stderr)


def p_values(model: FittedModel) -> Floats:
    return t_tails(t_values(model), _parameter_df(model))


def limits(model: FittedModel, alpha: float) -> pd.DataFrame:
    _require_parameters(model)
    margin = t_critical(alpha, _parameter_df(model)) * model.stderr
    ends = np.column_stack([model.estimate - margin, model.estimate + margin])
    return pd.DataFrame(ends, model.parameters)


def covariance(model: FittedModel) -> pd.DataFrame:
    _require_parameters(model)
    return pd.DataFrame(model.covariance, model.parameters, model.parameters, copy=True)


def error_df(model: FittedModel) -> float:
    _require_parameters(model)
    if "error_df" in model.statistics:
        return model.statistics["error_df"]
    return model.df if np.isfinite(model.df) else model.statistics["n"] - (~model.aliased).sum()


def criteria(model: FittedModel, procedure: str) -> Criteria:
    statistics = model.statistics
    if procedure not in _LEAST_SQUARES:
        raise AttributeError(
            "Only a fit by ordinary least squares has this statistic. See fit.tables."
        )
    is_corrected = bool(statistics.get("corrected", model.design.constant))
    parameters = statistics["n"] - error_df(model)
    return Criteria(statistics["sse"], parameters, statistics["n"], statistics["sst"], is_corrected)


def explained_variance(model: FittedModel, procedure: str) -> Criteria:
    """For R-square, which PROC GLM corrects under NOINT if indicators stand for the intercept."""
    usual, reported = criteria(model, procedure), model.statistics
    if "corrected_sst" not in reported:
        return usual
    parameters = reported["n"] - error_df(model)
    return Criteria(reported["sse"], parameters, reported["n"], reported["corrected_sst"], True)


def information_criterion(model: FittedModel, procedure: str, name: str) -> float:
    """AIC or SBC, as the procedure prints it."""
    statistics = model.statistics
    if procedure == "MIXED":
        return statistics[name]
    if "-2 Log Likelihood" in statistics and procedure == "LOGISTIC":
        cost = 2 if name == "aic" else np.log(statistics.get("trials", statistics["n"]))
        return statistics["-2 Log Likelihood"] + cost * (~model.aliased).sum()
    return getattr(
        criteria(model, procedure),
        "full_aic" if (procedure, name) == ("GLMSELECT", "aic") else name,
    )


@record
class _UnitVarianceModel:
    """A model as the engine's tests need it, with an error variance of 1."""

    inverse_root: Floats
    aliased: Flags
    dependencies: Floats


def _precision(model: FittedModel) -> _UnitVarianceModel:
    if not np.isfinite(model.covariance).all():
        raise ValueError("The estimates have no covariance, so there is no test.")
    if (form := model.centred) is not None:
        factor = form.root.copy()
        if model.design.constant:
            factor[0] -= form.centre[1:] @ form.root[1:]
    else:
        errors = root(model.covariance.diagonal())
        values, vectors = np.linalg.eigh(over(model.covariance, np.outer(errors, errors), 0.0))
        factor = errors[:, None] * vectors * np.sqrt(np.where(values > _REDUNDANT, values, 0.0))
    dependencies = np.zeros_like(factor) if model.dependencies is None else model.dependencies
    return _UnitVarianceModel(factor, model.aliased, dependencies)


def wald_test(model: FittedModel, hypothesis: str) -> dict[str, float]:
    """`hypothesis` is the text of a TEST statement."""
    from procreg.engine.inference.hypotheses import contrasts
    from procreg.procs.model.linear.equations import matrices
    from procreg.syntax.regression import parse_equations

    _require_parameters(model)
    if DF_BY_EFFECT in model.statistics:
        raise ValueError("Each effect of a mixed model has its own DF. Pass contrast= for a test.")
    text = spelling.with_literals(hypothesis, model.parameters, may_be_ambiguous=False)
    if not (equations := parse_equations(Fragment.of(text, PYTHON_CALL))):
        raise ValueError('test() needs an equation, such as "a = b".')
    left, right = matrices(equations, [Variable(name) for name in model.parameters])
    try:
        parts = contrasts(_precision(model), left, right[:, None], model.estimate[:, None])
    except EngineError as error:
        raise SasError(str(error)) from None
    if not parts.estimable:
        raise SasError(
            "The hypothesis is not estimable: its test would depend on which of the redundant "
            "parameters were set to 0."
        )
    chi_square = float(squares(parts.scores[:, 0]))
    f_value = float(over(chi_square, parts.df))
    test = {"NumDF": parts.df, "DenDF": model.df, "FValue": f_value}
    if np.isinf(model.df):
        return test | {"ProbF": float(chi_square_tail(chi_square, parts.df)), "ChiSq": chi_square}
    return test | {"ProbF": float(f_tail(f_value, parts.df, model.df))}
