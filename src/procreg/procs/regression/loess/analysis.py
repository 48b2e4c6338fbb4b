"""The LOESS fits of one BY group: for each response, one for each smoothing parameter."""

from collections.abc import Collection, Sequence
from dataclasses import field
from functools import cached_property

import numpy as np
import pandas as pd

from procreg.data.dataset import Variable
from procreg.datastep.variable_lists import resolve
from procreg.engine.arrays import EngineError, Floats, over
from procreg.engine.least_squares.predictions import PREDICTION_ERRORS, Predictions
from procreg.engine.smoothing.local_fits import polynomial_terms
from procreg.engine.smoothing.span_search import SmoothingSearch
from procreg.engine.smoothing.surface import LoessProblem, LoessSurface
from procreg.errors import SasError
from procreg.procs.model.fitted import FittedModel
from procreg.procs.model.rows import ModelRows
from procreg.record import record
from procreg.syntax.options import Options

MOST_BLENDED_REGRESSORS = 8
INFERENCE = frozenset({"std", "stdp", "t", "lclm", "uclm"})


@record
class RegressorScaling:
    """SCALE=SD leaves out the share `trimmed` of each regressor's values at each end."""

    centre: Floats
    spread: Floats
    trimmed: float | None = None

    @classmethod
    def of(cls, x: Floats, choice: Options | None) -> "RegressorScaling":
        if not choice or "sd" not in choice:
            return cls(np.zeros(x.shape[1]), np.ones(x.shape[1]))
        trimmed = choice.arguments("sd") or 0.0
        cut = min(int(len(x) * trimmed + 1e-9), (len(x) - 2) // 2)
        middle = np.sort(x, axis=0)[cut : len(x) - cut]
        spread = middle.std(axis=0)  # SAS divides by the count
        return cls(middle.mean(axis=0), np.where(spread > 0, spread, 1.0), trimmed)

    def __call__(self, x: Floats) -> Floats:
        return x if self.trimmed is None else (x - self.centre) / self.spread


@record(kw_only=True)
class LoessModel(FittedModel):
    """It has no parameters, and predicts from its surface."""

    surface: LoessSurface = field(repr=False)
    scaling: RegressorScaling
    unstorable = "A LOESS fit has no parameters to store."

    def points(self, chunk: pd.DataFrame) -> Floats:
        return self.scaling(np.array([chunk[v.name].to_numpy(float) for v in self.inputs]).T)

    def predict(
        self,
        chunk: pd.DataFrame,
        statistics: Collection[str] = ("predicted",),
        alpha: float = 0.05,
        linear: bool = False,
    ) -> dict[str, Floats]:
        """Also "std" and "t", as PROC LOESS has them."""
        surface, with_errors = self.surface, bool(set(statistics) - {"predicted", "residual"})
        values, errors = surface.predict(self.points(chunk), with_errors)
        name = self.response.name
        residuals = (chunk[name].to_numpy() if name in chunk else np.nan) - values
        is_rounding = abs(residuals) <= 1e-14 * abs(surface.problem.y).max()
        computed = {"predicted": values, "residual": np.where(is_rounding, 0.0, residuals)}
        if with_errors:
            has_weight = self.weight is not None and self.weight.name in chunk
            weight = chunk[self.weight.name].to_numpy() if self.weight and has_weight else 1.0
            mse, df = surface.standard_error**2, surface.freedom.lookup
            predictions = Predictions(values, errors**2, mse, weight, df, alpha)
            computed |= {name: getattr(predictions, name) for name in PREDICTION_ERRORS}
            computed |= {"std": errors, "t": over(values, errors)}
        return {statistic: computed[statistic] for statistic in statistics}


@record
class ResponseFits:
    """After a `search`, `models` has the selected fit alone, unless STEPS keeps the others."""

    response: Variable
    models: Sequence[LoessModel]
    search: SmoothingSearch | None

    def is_selected(self, model: LoessModel) -> bool:
        return self.search is not None and model.surface is self.search.best

    @property
    def final(self) -> LoessModel:
        """The selected fit, or else that of the last smoothing parameter."""
        return next(filter(self.is_selected, self.models), self.models[-1])


class LoessAnalysis:
    def __init__(self, rows: ModelRows, options: Options) -> None:
        self.rows, self.options = rows, options
        self.regressors = [rows.spec.dataset.variable(name) for name in rows.spec.covariates]
        self.x = rows.observations.x
        if len(self.x) < 2:
            raise EngineError("A LOESS fit needs two observations or more.")
        self.scaling = RegressorScaling.of(self.x, options["scale"])
        self.fits = [self._fit(response) for response in rows.spec.responses]

    @cached_property
    def used(self) -> pd.DataFrame:
        return self.rows.held.chunk[self.rows.held.used]

    def _problem(self, response: Variable) -> LoessProblem:
        options, axes = self.options, len(self.regressors)
        unsquared = resolve(options["dropsquare"], self.rows.spec.dataset)
        if outside := [variable.name for variable in unsquared if variable not in self.regressors]:
            message = f"DROPSQUARE= names {outside[0]}, which is not a regressor."
            raise SasError(message, options.position("dropsquare"))
        if axes > MOST_BLENDED_REGRESSORS and not options["direct"]:
            raise EngineError(f"More than {MOST_BLENDED_REGRESSORS} regressors need DIRECT.")
        return LoessProblem.of(
            self.scaling(self.x),
            self.rows.held.chunk[response.name].to_numpy()[self.rows.held.used],
            self.rows.observations.weight,
            polynomial_terms(axes, options["degree"], list(map(self.regressors.index, unsquared))),
            direct=options["direct"],
            cubic=options["interp"] == "cubic" and axes <= 2,
            bucket=options["bucket"],
            iterations=options["iterations"],
        )

    def _fit(self, response: Variable) -> ResponseFits:
        problem, listed = self._problem(response), self.options["smooth"]
        criterion, settings = selection(self.options)
        if listed and not self.options["select"]:
            search, surfaces = None, [LoessSurface(problem, smooth) for smooth in listed]
        else:
            search = SmoothingSearch(problem, criterion)
            low, high = search_range(self.options)
            if listed:
                search.among(smooth for smooth in listed if low <= smooth <= high)
            else:
                method = next(
                    (name for name in ("global", "presearch") if name in settings), "golden"
                )
                search.within(low, min(high, 1.0), method)
            best = search.best
            tried = dict.fromkeys(step.smooth for step in search.steps)
            surfaces = [
                best if smooth == best.smooth else LoessSurface(problem, smooth)
                for smooth in (tried if "steps" in settings else [best.smooth])
            ]
        return ResponseFits(response, [self._model(response, s) for s in surfaces], search)

    def _model(self, response: Variable, surface: LoessSurface) -> LoessModel:
        return LoessModel(
            response,
            self.rows.design.for_scoring(False),
            self.regressors,
            np.empty(0),
            np.empty((0, 0)),
            np.empty(0, bool),
            weight=self.rows.spec.weight,
            by=self.rows.by_columns,
            statistics={"n": float(surface.rows), "sse": surface.residual_squares},
            surface=surface,
            scaling=self.scaling,
        )


def selection(options: Options) -> tuple[str, Options | dict]:
    """The criterion of SELECT=, and its own options."""
    choice = options["select"]
    if not (choice and choice.settings):
        return "aicc", {}
    criterion = choice.settings[-1].option.name
    return criterion, choice.arguments(criterion)


def search_range(options: Options) -> tuple[float, float]:
    settings = selection(options)[1]
    if not isinstance(settings, Options) or "range" not in settings:
        return 0.0, np.inf
    ends = settings.arguments("range") or []
    if len(ends) != 2 or not 0 <= ends[0] <= ends[1]:
        raise SasError("RANGE takes a lower and an upper limit.", settings.position("range"))
    return ends[0], ends[1]


def check_smoothing(options: Options) -> None:
    listed, (low, high) = options["smooth"], search_range(options)
    if listed and min(listed) <= 0:
        raise SasError("Each value of SMOOTH= must be above 0.", options.position("smooth"))
    if listed and not any(low <= smooth <= high for smooth in listed):
        raise SasError("No value of SMOOTH= lies in the RANGE.", options.position("smooth"))
