"""The OUTEST= and OUTSSCP= data sets, built by column."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from procreg.data.dataset import TEXT, ColumnArrays, Dataset, Variable, as_array
from procreg.engine.least_squares.criteria import Criteria
from procreg.engine.least_squares.fit import LeastSquaresFit
from procreg.errors import SasError
from procreg.procs.reg.analysis import RegressionAnalysis, ResponseFit
from procreg.procs.reg.inputs import INTERCEPT, RegressionData
from procreg.procs.reg.model import RegressionModel
from procreg.procs.reg.options import CRITERIA, SUBSET_METHODS
from procreg.record import record
from procreg.syntax.options import Options

if TYPE_CHECKING:
    from procreg.engine.diagnostics.collinearity import ShrunkenFit

_MODEL = Variable("_MODEL_", True, 32, "Label of model")
_TYPE = Variable("_TYPE_", True, 8, "Type of statistics")
_NAME = Variable("_NAME_", True, 32, "Name of variable")
_DEPVAR = Variable("_DEPVAR_", True, 32, "Dependent variable")
_LEADING = {
    "ridge": "Ridge regression control value",
    "pcomit": "Number of principal components dropped",
    "rmse": "Root mean squared error",
    "press": "Predicted residual sum of squares",
}
_TRAILING = {
    "in": "Number of regressors in model",
    "p": "Number of parameters in model",
    "edf": "Error degrees of freedom",
    "sse": "Error sum of squares",
    "mse": "Mean squared error",
    "rsq": "R-squared",
    "adjrsq": "Adjusted r-squared",
    "cp": "Mallows C(p)",
    "sp": "Hocking S(p)",
    "jp": "Final prediction error",
    "pc": "Amemiya's prediction criterion",
    "gmsep": "Estimated MSE of prediction",
    "aic": "Akaike's information criterion",
    "aicc": "Corrected Akaike's information criterion",
    "bic": "Sawa's Bayesian information criterion",
    "sbc": "Schwarz's Bayesian criterion",
}


@record
class _Rows:
    """Rows of one _TYPE_ for one model and response, from one BY group or from many."""

    model: RegressionModel
    response: Variable
    parameters: Sequence[Variable]
    groups: np.ndarray  # of each row
    values: np.ndarray  # rows by parameters
    statistics: Mapping[str, Any] = field(default_factory=dict)
    type: str = "PARMS"
    mark: float = -1.0  # in the response's own column
    names: Sequence[str] = ()


def estimates_dataset(
    analyses: Sequence[RegressionAnalysis], data: RegressionData, options: Options
) -> Dataset:
    blocks = [rows for analysis in analyses for rows in _model_rows(analysis, options)]
    sizes = [len(rows.groups) for rows in blocks]
    groups = np.concatenate([np.empty(0, np.intp), *(rows.groups for rows in blocks)])
    order: Any = slice(None) if data.grouping is None else np.argsort(groups, kind="stable")
    owner = np.repeat(np.arange(len(blocks)), sizes)[order]

    def text(variable: Variable, values: list[str]) -> tuple[Variable, Any]:
        length = max([variable.length, *map(len, values)])  # a quoted label may be long
        fitting = variable if length == variable.length else replace(variable, length=length)
        return fitting, np.array(values, object)[owner]

    texts = [
        text(_MODEL, [rows.model.label for rows in blocks]),
        text(_TYPE, [rows.type for rows in blocks]),
        text(_DEPVAR, [rows.response.name for rows in blocks]),
    ]
    if options["covout"]:
        names = [name for rows in blocks for name in rows.names or [""] * len(rows.groups)]
        texts.insert(2, (_NAME, np.array(names, object)[order]))
    variables, matrix = _numbers(blocks, data)
    columns = [*_by_columns(data, groups[order]), *texts]
    label = "Parameter Estimates and Statistics"
    return _dataset(columns, variables, matrix[:, order].T, type="EST", label=label)


def _numbers(blocks: Sequence[_Rows], data: RegressionData) -> tuple[list[Variable], np.ndarray]:
    """The numeric variables, and a row of the matrix for each."""
    statistic_names = {"rmse"}.union(*(rows.statistics for rows in blocks))
    leading, trailing = (
        [
            Variable(f"_{name.upper()}_", label=label)
            for name, label in kind.items()
            if name in statistic_names
        ]
        for kind in (_LEADING, _TRAILING)
    )
    terms = [Variable(v.name, label=v.label) for v in data.variables]
    if any(rows.parameters and rows.parameters[0] is INTERCEPT for rows in blocks):
        terms = [INTERCEPT, *(v for v in terms if v.name.upper() != "INTERCEPT")]
    variables = [*leading, *terms, *trailing]
    place = {variable.name.upper(): index for index, variable in enumerate(variables)}
    matrix = np.full((len(variables), sum(len(rows.groups) for rows in blocks)), np.nan)
    start = 0
    for rows in blocks:
        part = matrix[:, start : start + len(rows.groups)]
        # Backwards, so that a regressor that is named twice keeps its first estimate.
        sources = {place[p.name.upper()]: at for at, p in reversed([*enumerate(rows.parameters)])}
        part[list(sources)] = rows.values.T[list(sources.values())]
        part[place[rows.response.name.upper()]] = rows.mark
        for name, values in rows.statistics.items():
            part[place[f"_{name.upper()}_"]] = values
        start += len(rows.groups)
    matrix[np.isinf(matrix)] = np.nan
    return variables, matrix


def _model_rows(analysis: RegressionAnalysis, options: Options) -> Iterator[_Rows]:
    model = analysis.model
    one_by_one = any(name in model.options for name in ("press", "ridge", "pcomit")) or (
        options["covout"] and model.method != "none"
    )
    batches = [] if one_by_one else analysis.batches
    for batch in batches:
        statistics = _statistics(model, batch.fit.criteria(batch.full_mse))
        values = np.where(batch.present, batch.fit.estimate, np.nan)
        rows = _Rows(model, batch.response, batch.parameters, batch.groups, values, statistics)
        yield rows
        yield from _precision_rows(rows, batch.fit, options)
    for outcome in analysis.outside(batches[0].groups) if batches else analysis:
        yield from _outcome_rows(outcome, options)


def _outcome_rows(outcome: ResponseFit, options: Options) -> Iterator[_Rows]:
    model, group = outcome.model, np.array([outcome.rows.index])
    if outcome.subsets is not None:
        parameters = model.parameters()
        groups = group.repeat(len(outcome.subsets))
        statistics = _statistics(model, outcome.subset_criteria)
        values = outcome.subset_estimates
        yield _Rows(model, outcome.response, parameters, groups, values, statistics)
    else:
        fit = outcome.fit
        # Only these two need the fit of the full model, which doubles the cost of a selection.
        needs_full = model.options["cp"] or model.options["bic"] or model.method == "none"
        statistics = _statistics(model, outcome.criteria if needs_full else fit.criteria())
        if model.options["press"]:
            from procreg.engine.diagnostics.residuals import residual_summary

            statistics["press"] = residual_summary(outcome.rows.sample, fit).press
        values = fit.estimate[None]
        rows = _Rows(model, outcome.response, outcome.parameters, group, values, statistics)
        yield rows
        yield from _precision_rows(rows, fit, options)
    if "ridge" in model.options or "pcomit" in model.options:
        yield from _shrunken_rows(outcome)


def _statistics(model: RegressionModel, criteria: Criteria) -> dict[str, Any]:
    asked = {name for name in CRITERIA if model.options[name] or name == model.method} - {"rmse"}
    statistics = {name: getattr(criteria, name) for name in (*asked, "rmse")}
    if model.method == "aicc":
        statistics["aicc"] = criteria.textbook_aicc
    if asked or model.options["edf"] or model.method in SUBSET_METHODS:
        sizes = {"in": criteria.model_df, "p": criteria.p, "edf": criteria.error_df}
        statistics |= sizes | {"rsq": criteria.rsquare}
    return statistics


def _precision_rows(parms: _Rows, fit: LeastSquaresFit, options: Options) -> Iterator[_Rows]:
    """The rows of TABLEOUT, OUTSEB and COVOUT. `fit` may be a batch."""
    model, count = parms.model, len(parms.parameters)

    def rows(kind: str, values: np.ndarray, mark: float = np.nan) -> _Rows:
        values = values.reshape(len(parms.groups), count)
        return replace(parms, type=kind, values=values, mark=mark, statistics={"rmse": fit.rmse})

    if options["tableout"]:
        alpha = model.options["alpha"]
        level = int(100 * (1 - alpha) + 0.5 + 1e-9)
        kinds = ("STDERR", "T", "PVALUE", f"L{level}B", f"U{level}B")
        values = (fit.stderr, fit.t_value, fit.t_probability, *fit.limits(alpha))
        yield from map(rows, kinds, values)
    if model.options["outseb"]:
        yield rows("SEB", fit.stderr, -1.0)
    if options["covout"]:
        covariance = fit.covariance
        for index, parameter in enumerate(parms.parameters):
            names = [parameter.name] * len(parms.groups)
            yield replace(rows("COV", covariance[..., index, :]), names=names)


def shrunken_fits(outcome: ResponseFit, option: str) -> list[tuple[float, "ShrunkenFit"]]:
    """The fit for each number of RIDGE= or PCOMIT=."""
    from procreg.engine.diagnostics.collinearity import Shrinkage

    values = outcome.model.options[option] or []
    if not values:
        return []
    shrinkage = Shrinkage(outcome.rows.sample, outcome.free_fit)
    if option == "ridge":
        return [(value, shrinkage.ridge(value)) for value in values]
    return [(value, shrinkage.omit_components(int(value))) for value in values]


def _shrunken_rows(outcome: ResponseFit) -> Iterator[_Rows]:
    model, group = outcome.model, np.array([outcome.rows.index])
    arguments = model, outcome.response, [INTERCEPT, *outcome.regressors], group
    for option, prefix in (("ridge", "RIDGE"), ("pcomit", "IPC")):
        for value, fit in shrunken_fits(outcome, option):
            control = {"ridge": np.nan, "pcomit": np.nan, option: value}
            kinds = [
                ("VIF", fit.vif, model.options["outvif"]),
                ("", fit.estimate, True),
                ("SEB", fit.stderr, model.options["outseb"]),
                ("STB", fit.standardized, model.options["outstb"]),
            ]
            for suffix, values, wanted in kinds:
                if wanted:
                    statistics = control | {"rmse": np.nan if suffix == "VIF" else fit.rmse}
                    yield _Rows(*arguments, values[None], statistics, prefix + suffix)


def crossproducts_dataset(data: RegressionData) -> Dataset:
    """OUTSSCP=: for each BY group, the raw crossproducts and a row of counts."""
    variables = [INTERCEPT, *(Variable(v.name, label=v.label) for v in data.variables)]
    groups = np.flatnonzero(data.used > 0)
    moments = [data[group].moments for group in groups.tolist()]
    matrix = np.vstack([np.vstack([m.sscp(), np.full(len(variables), m.n)]) for m in moments])
    columns = [
        *_by_columns(data, groups.repeat(len(variables) + 1)),
        (replace(_TYPE, label=""), (["SSCP"] * len(variables) + ["N"]) * len(groups)),
        (replace(_NAME, label=""), [*(v.name for v in variables), ""] * len(groups)),
    ]
    return _dataset(columns, variables, matrix, type="SSCP")


def _by_columns(data: RegressionData, groups: np.ndarray) -> list[tuple[Variable, Any]]:
    if data.grouping is None:
        return []
    return [(variable, values[groups]) for variable, values in data.grouping.values]


def _dataset(
    columns: Sequence[tuple[Variable, Any]],
    numeric: Sequence[Variable],
    matrix: np.ndarray,
    **attributes: Any,
) -> Dataset:
    """Some leading columns, then the `numeric` variables, which stay one block of the frame."""
    variables, seen = [*(variable for variable, _ in columns), *numeric], set()
    for variable in variables:
        if variable.name.upper() in seen:
            raise SasError(
                f"The TYPE={attributes['type']} data set would have two variables named "
                f"{variable.name}. Give the input variable another name, or a single role."
            )
        seen.add(variable.name.upper())
    names = [variable.name for variable in numeric]
    leading = ColumnArrays({v.name: as_array(v, values) for v, values in columns})

    def frame() -> pd.DataFrame:
        block = pd.DataFrame(matrix, columns=pd.Index(names, dtype=TEXT), copy=False)
        return pd.concat([leading.frame, block], axis=1)

    reader = ColumnArrays(leading.arrays | dict(zip(names, matrix.T, strict=True)), frame)
    return Dataset(tuple(variables), reader, len(matrix), **attributes)
