"""MODELAVERAGE: the selection is repeated on resampled rows, and its estimates are averaged."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from procreg import limits
from procreg.context import Context
from procreg.data.dataset import Dataset
from procreg.engine.arrays import Flags, Floats
from procreg.engine.least_squares.fit import LeastSquaresFit
from procreg.errors import SasError, unsupported
from procreg.procs.model.rows import ModelRows
from procreg.procs.regression.glmselect.model import SelectionModel
from procreg.procs.regression.glmselect.options import MODELAVERAGE
from procreg.procs.regression.glmselect.selection import EffectSelection
from procreg.record import record
from procreg.syntax.options import Options

_USUAL_PERCENT = {"urs": 100.0, "srs": 75.0}


def averaging_options(model: SelectionModel) -> Options:
    statement = model.step.last(MODELAVERAGE)
    assert statement
    return statement.options


def sampling_of(options: Options) -> tuple[str, float]:
    """The method, and the size of a sample as a percentage of the rows."""
    requested = options["sampling"]
    method = "srs" if requested and "srs" in requested else "urs"
    percent = requested.arguments(method)["percent"] if requested else None
    return method, percent or _USUAL_PERCENT[method]


def check_averaging(model: SelectionModel, context: Context) -> None:
    options = averaging_options(model)
    position = options.position("sampling") or model.request.statement.position
    if model.split.divides or model.held_out or model.spec.freq:
        raise unsupported("MODELAVERAGE with FREQ, or with rows to validate or test,", position)
    context.log.note("MODELAVERAGE draws its samples at random, and they may not match SAS's.")
    if "plots" in model.step.options:
        context.log.note("With MODELAVERAGE there is no single path of selection to plot.")


@record
class SampleFits:
    """A row for each sample."""

    inside: Flags  # by candidate
    estimates: Floats  # the intercept, or 0 if there is none, and then the design's columns

    @cached_property
    def percentages(self) -> Floats:
        """How often each candidate was selected."""
        return 100 * self.inside.mean(axis=0)


class AveragedSelection(EffectSelection):
    """Its `fit` has the mean estimates: those of `refits` under REFIT, or else of `samples`."""

    def __init__(self, model: SelectionModel, rows: ModelRows) -> None:
        super().__init__(model, rows)
        self.options = averaging_options(model)
        self._frame = rows.dataset.frame([*rows.layout.names, *model.split.names])[rows.held.used]
        self._generator = np.random.default_rng(model.split.seed)
        self.samples = self._fit_samples(self.options["nsamples"])
        self.refits: SampleFits | None = None
        if self.options["refit"]:
            settings = self.options.arguments("refit")
            count = settings["nsamples"] or self.options["nsamples"]
            self.refits = self._fit_samples(count, self._refitted(settings))
        self._averaged = self.refits or self.samples
        self._members = np.asarray(self._averaged.inside.any(axis=0))
        self.selected = self.names_of(self._members)

    def names_of(self, inside: Flags) -> list[str]:
        return [self.candidates[place].name for place in np.flatnonzero(inside).tolist()]

    def _refitted(self, settings: Options) -> Flags:
        percentages = self.samples.percentages
        if settings["best"] is None:
            return percentages >= settings["minpct"]
        ranks = np.argsort(np.argsort(-percentages, kind="stable"))
        return (ranks < settings["best"]) & (percentages > 0)

    def _fit_samples(self, count: int, fixed: Flags | None = None) -> SampleFits:
        """With `fixed` effects, by least squares and without selection."""
        if count * (self.design.width + 1) > limits.AVERAGED_ESTIMATES:
            most = f"{limits.AVERAGED_ESTIMATES:,}"
            raise SasError(f"MODELAVERAGE may keep at most {most} estimates. Lower NSAMPLES=.")
        inside = np.zeros((count, len(self.candidates)), bool)
        estimates = np.zeros((count, self.design.width + 1))
        with self.rows.context.progress("Averaging models", count) as show:
            for sample in range(count):
                selection = self._resampled()
                if fixed is None:
                    inside[sample], fit = selection.path.inside[selection.chosen], selection.fit
                else:
                    inside[sample], fit = fixed, selection.scores.fit(fixed)
                estimates[sample, _places(fit.x, fit.intercept)] = fit.estimate
                show(sample)
        return SampleFits(inside, estimates)

    def _resampled(self) -> EffectSelection:
        (method, percent), count = sampling_of(self.options), len(self._frame)
        size = max(1, round(count * percent / 100))
        picks = np.sort(self._generator.choice(count, size, replace=method == "urs"))
        spec, frame = self.rows.spec, self._frame.take(picks).reset_index(drop=True)
        sample = Dataset.from_frame(frame, map(spec.dataset.variable, frame.columns))
        return EffectSelection(self.model, self.rows.for_other_data(replace(spec, dataset=sample)))

    @cached_property
    def fit(self) -> LeastSquaresFit:
        fit = self.scores.fit(self._members)
        mean = self._averaged.estimates.mean(axis=0)
        estimate = mean[_places(fit.x, fit.intercept)]
        centred = estimate.copy()
        if fit.intercept:
            centred[0] += fit.centre[1:] @ estimate[1:]
        spec, frame = self.rows.spec, self._frame
        predicted = mean[0] + self.design(frame) @ mean[1:]
        squares = (frame[self.model.response.name].to_numpy() - predicted) ** 2
        sse = squares @ frame[spec.weight.name].to_numpy() if spec.weight else squares.sum()
        aliased = np.zeros_like(fit.aliased)
        return replace(fit, sse=sse, estimate=estimate, centred_estimate=centred, aliased=aliased)


def _places(columns: Sequence[int], intercept: bool) -> list[int]:
    """Of a fit's estimates, in a row of `SampleFits.estimates`."""
    places = [column + 1 for column in columns]
    return [0, *places] if intercept else places
