"""From moments and a triangular factor to a fit."""

from dataclasses import replace

import numpy as np

from procreg.engine.arrays import EPS, Floats, Number, apply, diagonal, each, over, squares
from procreg.engine.least_squares import triangle
from procreg.engine.least_squares.fit import LeastSquaresFit
from procreg.engine.least_squares.moments import Moments

# Crossproducts are trusted while a fit magnifies their rounding errors less than this,
# which leaves about ten digits.
AMPLIFICATION_LIMIT = 1e6
# With a smaller SINGULAR, crossproducts cannot tell which side of it a pivot lies on.
LEAST_GRAM_SINGULAR = 1e-10
GRAM_NOISE = 16 * EPS


def fit_moments(
    moments: Moments, x: tuple[int, ...], y: int, intercept: bool, singular: float
) -> LeastSquaresFit:
    """The fit from crossproducts alone; `moments` may be a batch."""
    selected = moments.select([*x, y])
    gram = selected.gram(intercept)
    rows, residual = triangle.from_gram(gram, len(x), singular)
    fit = assemble(selected, x, y, intercept, rows, residual[..., 0, 0], diagonal(gram))
    return without_noise(fit, GRAM_NOISE * fit.term_ss)


def fit_root(
    moments: Moments, root: Floats, x: tuple[int, ...], y: int, intercept: bool, singular: float
) -> LeastSquaresFit:
    """The fit from a square root of the crossproducts of x, then y."""
    selected = moments.select([*x, y])
    rows, residual = triangle.from_root(root, len(x), singular)
    sse = squares(residual[:, 0])
    fit = assemble(selected, x, y, intercept, rows, sse, diagonal(selected.gram(intercept)))
    return without_data_noise(fit)


def data_noise(raw_term_ss: float, sst: float) -> float:
    """The SSE that rounding the data to doubles could cause in an exact relation."""
    return min((16 * EPS) ** 2 * raw_term_ss, 1e-18 * sst)


def without_data_noise(fit: LeastSquaresFit) -> LeastSquaresFit:
    level = fit.y_mean**2 + squares(fit.estimate * fit.centre)
    return without_noise(fit, data_noise(fit.term_ss + fit.weight_sum * level, fit.sst))


def without_noise(fit: LeastSquaresFit, noise: Number) -> LeastSquaresFit:
    """Make a fit that is perfect but for rounding exactly so, and its idle terms exactly 0."""
    perfect = (fit.sse <= noise) | (fit.error_df <= 0)
    if not perfect.any():
        return fit
    idle = each(perfect) & (fit.type2_ss <= each(np.minimum(noise, 1e-24 * fit.sst)))
    centred = np.where(idle, 0.0, fit.centred_estimate)
    centred[..., : fit.intercept] = fit.centred_estimate[..., : fit.intercept]
    return replace(
        fit,
        sse=np.where(perfect, 0.0, fit.sse)[()],
        estimate=np.where(idle, 0.0, fit.estimate),
        centred_estimate=centred,
    )


def assemble(
    selected: Moments,
    x: tuple[int, ...],
    y: int,
    intercept: bool,
    rows: Floats,
    sse: Number,
    spread: Floats,
) -> LeastSquaresFit:
    """`own`, `spread` and the factor's `rows` all run over x, then y."""
    sst = spread[..., -1][()]
    sse = np.minimum(np.maximum(sse, 0.0), sst)
    upper = _with_intercept(selected, rows) if intercept else rows
    square, effects = upper[..., :-1], upper[..., -1]
    aliased = diagonal(square) == 0
    root = triangle.inverse(square)
    centred = apply(root, effects)
    centre, padded_spread = np.zeros(centred.shape), np.zeros(centred.shape)
    padded_spread[..., intercept:] = spread[..., :-1]
    estimate, inverse_root = centred.copy(), root.copy()
    if intercept:
        centre[..., 1:] = selected.mean[..., :-1]
        estimate[..., 0] -= (centre * centred).sum(axis=-1)
        inverse_root[..., 0, :] -= apply(root.mT, centre)
    aliases = root @ (square * aliased[..., None, :]) if aliased.any() else np.zeros(root.shape)
    return LeastSquaresFit(
        x=x,
        y=y,
        intercept=intercept,
        n=selected.n,
        weight_sum=selected.weight_sum,
        y_mean=over(selected.mean[..., -1], np.sign(selected.n)),
        sst=sst,
        sse=np.where(aliased[..., intercept:].all(axis=-1), sst, sse)[()],
        rank=(~aliased).sum(axis=-1),
        estimate=estimate,
        inverse_root=inverse_root,
        aliased=aliased,
        spread=padded_spread,
        effects=effects.copy(),
        centre=centre,
        centred_estimate=centred,
        centred_root=root,
        centred_aliases=aliases,
    )


def _with_intercept(selected: Moments, rows: Floats) -> Floats:
    """The factor of a column of ones, the regressors less their rounded means, and y."""
    size = selected.width
    upper = np.zeros((*rows.shape[:-2], size, size + 1))
    upper[..., 1:, 1:] = rows
    upper[..., 0, 0] = 1.0
    upper[..., 0, 1:] = selected.mean_error
    upper[..., 0, -1] = selected.mean[..., -1]
    upper[..., 0, :] *= each(np.sqrt(selected.weight_sum))
    return upper
