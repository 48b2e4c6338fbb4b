"""Summaries and tests that take one more pass over the residuals.

A weighted fit is treated as an ordinary one of the rows times the root of their weights, and a
frequency as that many copies of a row.
"""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from procreg.engine.arrays import EngineError, Floats, outer, over, ratio, root
from procreg.engine.inference.hypotheses import ChiSquareTest
from procreg.engine.least_squares.blocks import Block
from procreg.engine.least_squares.fit import LeastSquaresFit
from procreg.engine.least_squares.moments import Moments
from procreg.engine.least_squares.rows import RowStatistics
from procreg.engine.least_squares.sample import Sample
from procreg.engine.probability import chi_square_tail, f_tail, t_tails
from procreg.record import record

_MOST_PRODUCTS = 5151  # those of 100 regressors; the test needs a matrix of this order


def used_rows(fit: LeastSquaresFit, block: Block) -> Iterator[RowStatistics]:
    return (RowStatistics(fit, piece) for piece in block.usable_pieces())


def _total(sample: Sample, fit: LeastSquaresFit, term: Callable[[RowStatistics], tuple]) -> tuple:
    """The sums, over all the rows used, of each of the things that `term` returns."""
    parts = sample.map(partial(_block_total, fit, term))
    return reduce(_plus, parts)


def _block_total(
    fit: LeastSquaresFit, term: Callable[[RowStatistics], tuple], block: Block
) -> tuple:
    return reduce(_plus, map(term, used_rows(fit, block)), ())


def _plus(left: tuple, right: tuple) -> tuple:
    return tuple(map(add, left, right)) if left and right else left or right


@record
class ResidualSummary:
    """Weighted sums."""

    residual_sum: float
    sse: float
    press: float  # over the rows that have a PRESS residual
    unpredictable: int  # rows of leverage 1, which have none


def residual_summary(sample: Sample, fit: LeastSquaresFit) -> ResidualSummary:
    total, size, press, alone = _total(sample, fit, _summary_terms)
    total = 0.0 if abs(total) <= 1e-13 * size else total
    press = np.nan if fit.error_df <= 0 else press if fit.sse > 0 else 0.0
    return ResidualSummary(total, fit.sse, press, int(alone))


def _summary_terms(rows: RowStatistics) -> tuple:
    mass, press = rows.weight * rows.count, rows.press
    size = mass @ np.abs(rows.predicted)
    return mass @ rows.residual, size, np.nansum(mass * press**2), np.isnan(press).sum()


@record
class RobustErrors:
    """For limits, pass `stderr` to `Fit.limits`."""

    covariance: Floats
    stderr: Floats
    t_value: Floats
    t_probability: Floats


def robust_errors(sample: Sample, fit: LeastSquaresFit, method: int = 0) -> RobustErrors:
    """White's covariance (method 0), or MacKinnon and White's HC1, HC2 or HC3."""
    (middle,) = _total(sample, fit, partial(_sandwich_terms, max(method - 1, 0)))
    factor = over(fit.n, fit.error_df) if method == 1 else 1.0
    factor = np.nan if fit.error_df <= 0 else factor if fit.sse > 0 else 0.0
    covariance = factor * fit.inverse_root @ middle @ fit.inverse_root.T
    stderr = np.where(fit.aliased, np.nan, root(np.maximum(covariance.diagonal(), 0.0)))
    t = ratio(fit.estimate, stderr)
    return RobustErrors(covariance, stderr, t, t_tails(t, fit.error_df))


def _sandwich_terms(power: int, rows: RowStatistics) -> tuple:
    size = rows.weight * rows.residual * np.sqrt(rows.count)
    if power:
        size = np.nan_to_num(size / rows.complement ** (power / 2))
    scaled = rows.whitened * size[:, None]
    return (scaled.T @ scaled,)


@record
class SpecificationTest(ChiSquareTest):
    singular: bool  # some products of the regressors were redundant, and cost no DF


def specification_test(sample: Sample, fit: LeastSquaresFit) -> SpecificationTest:
    """White's (1980, Theorem 2) test that the errors' variance is free of the regressors."""
    size = int(fit.centred_root.any(axis=0).sum())
    products = size * (size + 1) // 2
    if products > _MOST_PRODUCTS:
        raise EngineError("The specification test is limited to 100 regressors.")
    if fit.sse == 0 or size == 0:
        return SpecificationTest(0, np.nan, np.nan, False)
    sums, score, spread = _total(sample, fit, _specification_terms)
    gap = spread.mean - sums / fit.n
    values, vectors = np.linalg.eigh(spread.css + spread.weight_sum * outer(gap, gap))
    keep = values > 1e-11 * max(values.max(), spread.weight_sum)
    df = int(keep.sum())
    value = ((score @ vectors[:, keep]) ** 2 / values[keep]).sum() if df else np.nan
    return SpecificationTest(df, value, chi_square_tail(value, df), df < products - fit.intercept)


def _specification_terms(rows: RowStatistics) -> tuple:
    # The test is the same in any basis of the regressors, and this one is well scaled.
    fit = rows.fit
    basis = rows.whitened * np.sqrt(rows.weight * fit.n)[:, None]
    basis = basis[:, fit.centred_root.any(axis=0)]
    a, b = np.triu_indices(basis.shape[1])
    products = basis[:, a] * basis[:, b]
    excess = rows.weighted_residual**2 * (fit.n / fit.sse) - 1
    spread = Moments.of(Block(products, weight=rows.count * excess**2))
    return rows.count @ products, (rows.count * excess) @ products, spread


@record
class LackOfFit:
    df: float
    ss: float
    ms: float
    pure_df: float
    pure_ss: float
    pure_ms: float
    f_value: float
    probability: float


def lack_of_fit(sample: Sample, fit: LeastSquaresFit) -> LackOfFit:
    """Split the error by the rows that have the same regressors. Memory: the distinct rows."""
    cells = [cell for cell in sample.map(partial(_block_cells, fit)) if len(cell[0])]
    keys, _, _, pure_ss = _pooled(cells)
    df, pure_df = len(keys) - fit.rank, fit.n - len(keys)
    pure_ss = min(pure_ss, fit.sse) if df else fit.sse
    ms, pure_ms = over(fit.sse - pure_ss, df), over(pure_ss, pure_df)
    f = ratio(ms, pure_ms)
    return LackOfFit(
        df, fit.sse - pure_ss, ms, pure_df, pure_ss, pure_ms, f, f_tail(f, df, pure_df)
    )


def _block_cells(fit: LeastSquaresFit, block: Block) -> tuple[Any, ...]:
    block = block.only(block.usable())
    values = block.shifted(np.zeros(len(fit.x)), fit.x, lead=1).T + 0.0  # no negative zeros
    keys = np.ascontiguousarray(values).view(f"V{8 * values.shape[1]}")[:, 0]
    mass = block.mass()
    return _pooled([(keys, np.ones(len(keys)) if mass is None else mass, block.column(fit.y), 0.0)])


def _pooled(cells: list[tuple[Any, ...]]) -> tuple[Any, ...]:
    """Merge cells (key, weight, mean) with equal keys; the last item is the SS within cells."""
    keys, mass, means = (np.concatenate([cell[i] for cell in cells]) for i in range(3))
    keys, first, code = np.unique(keys, return_index=True, return_inverse=True)
    total, gaps = np.bincount(code, mass), means - means[first][code]
    offset = np.bincount(code, mass * gaps) / total
    within = mass @ (gaps - offset[code]) ** 2 + sum(cell[3] for cell in cells)
    return keys, total, means[first] + offset, within
