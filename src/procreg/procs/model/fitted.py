"""A fitted model without its rows: what OUTPUT, SCORE, STORE, PLM, CODE and Python work from."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np
import pandas as pd
from scipy import special

from procreg.data.dataset import Variable
from procreg.engine.arrays import Flags, Floats, root, squares
from procreg.engine.generalized.links import Link, link_named
from procreg.engine.least_squares.blocks import Block
from procreg.engine.least_squares.fit import LeastSquaresFit
from procreg.engine.least_squares.predictions import Predictions
from procreg.procs.model.effects.design import Design
from procreg.procs.model.effects.model_terms import ModelTerms
from procreg.procs.model.rows import ModelRows
from procreg.procs.shared.groups import ByColumns
from procreg.record import record

IDENTITY = link_named("identity")
# Keys of `statistics` that mark a model whose `df` is not that of every test, or of every row.
DF_BY_EFFECT, DF_BY_ROW = "df_by_effect", "df_by_row"
Equations = Literal["single", "cumulative", "generalized"]


@record
class CentredForm:
    """A fit in terms of its columns less `centre`, which keeps the digits of distant columns."""

    centre: Floats
    estimate: Floats
    root: Floats  # R, with RR' the covariance of `estimate`


@record
class FittedModel:
    """One response in one BY group. Vectors run over the parameters.

    A "single" equation has a parameter for each column of `design`. With k + 1 response `levels`,
    "cumulative" has k intercepts and then the common slopes. "generalized" sets each of the first k
    levels against the last, and has k parameters in a row for each column.
    """

    response: Variable
    design: Design  # with its constant, if the model has an intercept
    inputs: Sequence[Variable]  # of the design
    estimate: Floats  # 0 where aliased
    covariance: Floats
    aliased: Flags
    link: Link = IDENTITY
    df: float = np.inf  # of t limits; infinite for normal ones
    mse: float = np.nan  # the variance of an observation of weight 1; NaN if it has no limits
    equations: Equations = "single"
    levels: Sequence[str] = ()  # of a categorical response; a binary one's event comes first
    weight: Variable | None = None
    offset: Variable | None = None
    by: ByColumns = ()
    labels: Sequence[str] = ()  # of the design's columns, where not the usual ones
    selected: Sequence[str] | None = None  # the names of the effects, where not the usual ones
    dependencies: Floats | None = None  # as `Fit.dependencies`, for judging what is estimable
    column_means: Floats | None = None  # of the design's columns, for LS-means
    covariates: Mapping[str, tuple[float, float, float]] = field(default_factory=dict)  # ranges
    statistics: Mapping[str, float] = field(default_factory=dict)  # of the fit, such as "n"
    centred: CentredForm | None = None
    parameter_df: Floats | None = None  # where each estimate has its own

    unstorable: ClassVar[str] = ""  # why a subclass cannot be written to a file

    @classmethod
    def of(
        cls,
        rows: ModelRows,
        estimate: Floats,
        covariance: Floats,
        design: Design | None = None,
        response: Variable | None = None,
    ) -> "FittedModel":
        """`design` is by default that of the rows; after a selection, pass `rows.design.only(...)`.

        Set the link and the like with `dataclasses.replace`.
        """
        spec, levels = rows.spec, rows.response_levels
        design = (rows.design if design is None else design).for_scoring(spec.intercept)
        return cls(
            response or spec.responses[0],
            design,
            [spec.dataset.variable(name) for name in design.inputs],
            estimate,
            covariance,
            (estimate == 0) & ~(covariance.diagonal() > 0),
            levels=() if levels is None else levels.texts,
            weight=spec.weight,
            offset=spec.extra.get("offset"),
            by=rows.by_columns,
        )

    @classmethod
    def of_least_squares(
        cls,
        rows: ModelRows,
        fit: LeastSquaresFit,
        design: Design | None = None,
        response: Variable | None = None,
        means: Floats | None = None,
    ) -> "FittedModel":
        """`means` are those of a block's columns, if the fit did not use all the usable rows."""
        model = cls.of(rows, fit.estimate, fit.covariance, design, response)
        means = (rows.moments.mean if means is None else means)[list(fit.x)]
        return replace(
            model,
            design=replace(model.design, constant=fit.intercept),
            aliased=fit.aliased,
            df=float(fit.error_df),
            mse=float(fit.mse),
            dependencies=fit.dependencies if fit.aliased.any() else None,
            column_means=np.r_[1.0, means] if fit.intercept else means,
            statistics={"n": float(fit.n), "sse": float(fit.sse), "sst": float(fit.sst)},
            centred=CentredForm(fit.centre, fit.centred_estimate, fit.centred_root * fit.rmse),
        )

    @cached_property
    def terms(self) -> ModelTerms:
        return ModelTerms(self.design, self.design.constant)

    @property
    def effects(self) -> list[str]:
        """Their names, without the intercept."""
        if self.selected is not None:
            return list(self.selected)
        return [effect.name for effect in self.design.effects]

    @cached_property
    def parameters(self) -> list[str]:
        """Their names as shown: "Intercept", "x", "group A"."""
        names = list(self.labels) or [parameter.name for parameter in self.terms.parameters]
        if self.equations == "cumulative":
            return [f"{names[0]} {level}" for level in self.levels[:-1]] + names[1:]
        if self.equations == "generalized":
            return [f"{name} {level}" for name in names for level in self.levels[:-1]]
        return names

    @property
    def stderr(self) -> Floats:
        return np.where(self.aliased, np.nan, root(self.covariance.diagonal()))

    def predict(
        self,
        chunk: pd.DataFrame,
        statistics: Collection[str] = ("predicted",),
        alpha: float = 0.05,
        linear: bool = False,
    ) -> dict[str, Floats]:
        """Some of predicted, stdp, stdi, lclm, uclm, lcl, ucl, residual, xbeta and stdxbeta.

        They are on the scale of the mean, unless `linear`. With several equations each is rows by
        equations, and "probabilities" is rows by levels. The chunk holds the `inputs` and offset.
        Its response, if any, gives the residual, and its weight enters an individual's limits.
        """
        if self.centred is not None and self.design.is_uncoded:
            return self._predict(chunk, statistics, alpha, linear)
        parts = self.design.slices(chunk)
        pieces = [self._predict(piece, statistics, alpha, linear) for piece in parts]
        return {name: np.concatenate([piece[name] for piece in pieces]) for name in statistics}

    def _predict(
        self, chunk: pd.DataFrame, statistics: Collection[str], alpha: float, linear: bool
    ) -> dict[str, Floats]:
        with_errors = bool(set(statistics) - {"predicted", "residual", "xbeta", "probabilities"})
        eta, variance = self._linear_predictor(chunk, with_errors)
        weight = _column(chunk, self.weight, 1.0)
        if self.offset is not None:
            eta = (eta.T + chunk[self.offset.name].to_numpy()).T
        predictor = Predictions(eta, variance, self.mse, np.maximum(weight, 0), self.df, alpha)
        computed = {"xbeta": eta, "stdxbeta": predictor.stdp}
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            if linear or self.link.name == "identity":
                scale = predictor
            elif self.equations == "generalized":
                scale = self._generalized(self.design(chunk), predictor, with_errors)
            else:
                scale = self._through_link(predictor)
                ends = self.link.inverse(predictor.lclm), self.link.inverse(predictor.uclm)
                computed |= {"lclm": np.minimum(*ends), "uclm": np.maximum(*ends)}
        if "probabilities" in statistics:
            computed["probabilities"] = self._probabilities(eta)
        if "residual" in statistics:
            observed = np.nan if self.levels else _column(chunk, self.response, np.nan)
            computed["residual"] = observed - scale.predicted
        return {
            name: computed[name] if name in computed else getattr(scale, name)
            for name in statistics
        }

    def _centred_columns(self, chunk: pd.DataFrame, centre: Floats) -> Iterator[Floats]:
        """The design matrix less `centre`, in runs of rows."""
        design = self.design
        if not (design.is_uncoded and design.width and len(chunk)):
            yield design(chunk) - centre
            return
        block = Block([chunk[e.continuous[0]].to_numpy(np.float64) for e in design.effects])
        lead = int(design.constant)
        for span in block.spans():
            yield block.take(span).shifted(centre[lead:], lead=lead).T

    def _linear_predictor(self, chunk: pd.DataFrame, with_errors: bool) -> tuple[Floats, Floats]:
        if (form := self.centred) is not None:
            values, variances = [], []
            for x in self._centred_columns(chunk, form.centre):
                values.append(x @ form.estimate)
                variances.append(squares(x @ form.root) if with_errors else np.full(len(x), np.nan))
            return np.concatenate(values), np.concatenate(variances)
        x = self.design(chunk)
        eta = np.column_stack([x @ self.estimate[places] for places in self._equations])
        variance = np.full(eta.shape, np.nan)
        for j, places in enumerate(self._equations if with_errors else ()):
            variance[:, j] = _quadratic_forms(x, self.covariance[np.ix_(places, places)])
        return (eta[:, 0], variance[:, 0]) if self.equations == "single" else (eta, variance)

    @cached_property
    def _equations(self) -> list[np.ndarray]:
        """For each equation, the parameter of each of the design's columns."""
        every, count = np.arange(len(self.estimate)), len(self.levels) - 1
        if self.equations == "cumulative":
            return [np.r_[j, every[count:]] for j in range(count)]
        if self.equations == "generalized":
            return [every[j::count] for j in range(count)]
        return [every]

    def _through_link(self, predictor: Predictions) -> Predictions:
        """By the delta method."""
        eta = predictor.predicted
        variance = self.link.derivative(eta) ** 2 * predictor.variance
        return replace(predictor, predicted=self.link.inverse(eta), variance=variance)

    def _generalized(self, x: Floats, predictor: Predictions, with_errors: bool) -> Predictions:
        """By the delta method, in which each probability depends on every equation."""
        shares = self._probabilities(predictor.predicted)[:, :-1]
        variance, count = np.full(shares.shape, np.nan), shares.shape[1]
        for j in range(count if with_errors else 0):
            by_equation = shares[:, [j]] * (np.eye(count)[j] - shares)
            gradient = (x[:, :, None] * by_equation[:, None, :]).reshape(len(x), x.shape[1] * count)
            variance[:, j] = _quadratic_forms(gradient, self.covariance)
        return replace(predictor, predicted=shares, variance=variance)

    def _probabilities(self, eta: Floats) -> Floats:
        eta = eta[:, None] if eta.ndim == 1 else eta
        if self.equations == "generalized":
            return special.softmax(np.column_stack([eta, np.zeros(len(eta))]), axis=1)
        return np.diff(self.link.inverse(eta), prepend=0.0, append=1.0)


def _column(chunk: pd.DataFrame, variable: Variable | None, default: float) -> Floats | float:
    return chunk[variable.name].to_numpy() if variable and variable.name in chunk else default


def _quadratic_forms(rows: Floats, matrix: Floats) -> Floats:
    return np.maximum(((rows @ matrix) * rows).sum(axis=1), 0.0)
