"""Linear hypotheses L b = c about one fit: testing them, and imposing them.

`left` is L, a row for each equation over the fit's parameters (intercept first); `right` is c.
"""

from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np
from scipy import special

from procreg.engine.arrays import EPS, EngineError, Flags, Floats, each, over, ratio, root, squares
from procreg.engine.least_squares import triangle
from procreg.engine.least_squares.fit import LeastSquaresFit
from procreg.engine.probability import chi_square_tail, f_tail
from procreg.record import record

_CANCELLED = 1e-10  # a result this small beside the terms that made it is 0


class Precision(Protocol):
    """What a test needs of a `LeastSquaresFit`."""

    @property
    def inverse_root(self) -> Floats: ...
    @property
    def aliased(self) -> Flags: ...
    @property
    def dependencies(self) -> Floats: ...


@record
class Contrasts:
    """The independent part of some equations, in combinations that have unit covariance."""

    gap: Floats  # Lb - c, with a column for each response
    product: Floats  # L (X'X)^- L'
    whiten: Floats  # the combinations
    rows: Floats  # `whiten` times L, without the loss of digits in that product
    scores: Floats  # `whiten` times `gap`, likewise
    df: int
    estimable: bool  # if not, the result depends on which columns were set to 0

    @property
    def inverse(self) -> Floats:
        return self.whiten.T @ self.whiten


@record
class LinearTest:
    contrasts: Contrasts
    df: int
    ss: float
    ms: float
    error_df: float
    mse: float
    f_value: float
    probability: float


@record
class ChiSquareTest:
    df: int
    chi_square: float
    probability: float


@record
class Restriction:
    """A restricted fit, and for each equation its Lagrange multiplier."""

    fit: LeastSquaresFit
    applied: Flags  # DF -1; an equation that the earlier ones imply or contradict has DF 0
    inconsistent: Flags  # contradicts the earlier ones
    estimate: Floats
    stderr: Floats
    t_value: Floats
    probability: Floats  # from the beta distribution


def contrasts(fit: Precision, left: Floats, right: Floats, estimates: Floats) -> Contrasts:
    """`estimates` and `right` have a column for each response fitted on the regressors of `fit`."""
    reduced = _eliminated(fit, left, right)
    gap, size = _gap(reduced.left, estimates, reduced.right)
    rows = _product(reduced.left, fit.inverse_root)
    upper = triangle.from_root(rows.T, len(rows), _CANCELLED**2)[0]
    inverse = triangle.inverse(upper)
    idle = upper.diagonal() == 0
    implied = (inverse @ upper[:, idle]).T
    allowed = 1e2 * _CANCELLED * (size[idle] + np.abs(implied) @ size)
    if (np.abs(gap[idle] - implied @ gap) > allowed).any():
        raise EngineError("The equations contradict each other or the model.")
    written = _product(left, fit.inverse_root)
    return Contrasts(
        gap=_gap(left, estimates, right)[0],
        product=written @ written.T,
        whiten=inverse.T @ reduced.combinations,
        rows=inverse.T @ reduced.left,
        scores=inverse.T @ gap,
        df=int((~idle).sum()),
        estimable=not _product(left, _null_space(fit)).any(),
    )


class _Elimination(NamedTuple):
    """Equations from each of which those before it have been eliminated."""

    left: Floats
    right: Floats
    combinations: Floats  # of the original equations; lower triangular
    pivots: list[int | None]  # each one's leading parameter; None if nothing is left of it


def _eliminated(fit: Precision, left: Floats, right: Floats) -> _Elimination:
    """Gaussian elimination, led by the term of each equation that has the largest standard error.

    Otherwise a + c and a - c look like one equation, where a's error is far larger than c's.
    """
    size, count = left.shape[1], len(left)
    equations = np.column_stack([left, right]).astype(float)
    terms, combinations = np.abs(equations), np.eye(count)
    errors = np.maximum(root(squares(fit.inverse_root)), 1e-150)
    pivots: list[int | None] = []
    for i, equation in enumerate(equations):
        equation[:size][np.abs(equation[:size]) <= _CANCELLED * terms[i, :size]] = 0.0
        is_empty = not equation[:size].any()
        noise = 1e2 * _CANCELLED if is_empty else 16 * EPS
        equation[size:][np.abs(equation[size:]) <= noise * terms[i, size:]] = 0.0
        if is_empty:
            pivots.append(None)
            continue
        pivots.append(pivot := int((np.abs(equation[:size]) * errors).argmax()))
        factors = equations[i + 1 :, [pivot]] / equation[pivot]
        equations[i + 1 :] -= factors * equation
        terms[i + 1 :] += np.abs(factors * equation)
        combinations[i + 1 :] -= factors * combinations[i]
    reduced_right = equations[:, size:].reshape(np.shape(right))
    return _Elimination(equations[:, :size], reduced_right, combinations, pivots)


def linear_test(fit: LeastSquaresFit, left: Floats, right: Floats) -> LinearTest:
    """The F test. Redundant equations cost no DF; contradictory ones raise `EngineError`."""
    parts = _contrasts(fit, left, right)
    ss = squares(parts.scores[:, 0])
    ms = over(ss, parts.df)
    f = ratio(ms, fit.mse)
    probability = f_tail(f, parts.df, fit.error_df)
    return LinearTest(parts, parts.df, ss, ms, fit.error_df, fit.mse, f, probability)


def wald_test(
    fit: LeastSquaresFit, left: Floats, right: Floats, covariance: Floats
) -> ChiSquareTest:
    """The asymptotic test, given a robust covariance of the estimates."""
    parts = _contrasts(fit, left, right)
    rows = parts.rows
    values, vectors = np.linalg.eigh(rows @ np.nan_to_num(covariance) @ rows.T)
    keep = values > _CANCELLED * values.max()
    scores = vectors[:, keep].T @ parts.scores[:, 0]
    df = int(keep.sum())
    value = (scores**2 / values[keep]).sum() if df else np.nan
    return ChiSquareTest(df, value, chi_square_tail(value, df))


def restrict(fit: LeastSquaresFit, left: Floats, right: Floats) -> Restriction:
    """Impose the equations, in order, on an unrestricted fit.

    One that only settles a dependency among the columns costs no DF and has multiplier 0.
    The restricted fit has no Type I sums of squares.
    """
    left, right = np.atleast_2d(np.asarray(left, float)), np.atleast_1d(right)
    restricted, applied, inconsistent = _imposed(fit, left, right)
    estimate, variance = np.zeros((2, len(left)))
    estimate[applied], variance[applied], added_ss = _multipliers(
        fit, left[applied], right[applied]
    )
    restricted = replace(restricted, sse=fit.sse + added_ss)
    stderr = np.where(variance > 0, root(variance * restricted.mse), np.nan)
    t, df = ratio(estimate, stderr), restricted.error_df
    probability = special.betaincc(0.5, (df - 1) / 2, np.minimum(over(t**2, df), 1.0))
    return Restriction(restricted, applied, inconsistent, estimate, stderr, t, probability)


def _imposed(
    fit: LeastSquaresFit, left: Floats, right: Floats
) -> tuple[LeastSquaresFit, Flags, Flags]:
    size, aliased, rank = len(fit.estimate), fit.aliased.copy(), fit.rank
    # Columns: the estimates, the root of their covariance, and the directions still unsettled.
    # Rows: the parameters, then the centred parameters.
    null = np.diag(aliased) - fit.centred_aliases
    state = np.block(
        [
            [fit.estimate[:, None], fit.inverse_root, _null_space(fit)],
            [fit.centred_estimate[:, None], fit.centred_root, null],
        ]
    )
    spread, unsettled = slice(1, size + 1), slice(size + 1, None)
    applied, inconsistent = np.zeros((2, len(left)), dtype=bool)
    left, right, _, pivots = _eliminated(fit, left, right)
    for i, equation in enumerate(left):
        gap, terms = _gap(equation, state[:size, 0], right[i])
        parts = (_product(equation, state[:size, part]) for part in (spread, unsettled))
        row = np.concatenate([[gap], *parts])
        if row[unsettled].any():
            j = np.flatnonzero(row[unsettled])[0]
            direction = state[:, unsettled][:, j] / row[unsettled][j]
            aliased[j] = False
        elif row[spread].any():
            direction = state[:, spread] @ row[spread] / squares(row[spread])
            rank = rank - 1
        else:
            inconsistent[i] = abs(gap) > 1e2 * _CANCELLED * terms
            continue
        applied[i] = True
        after = state - np.outer(direction, row)
        # A parameter that is now fixed has a standard error of exactly 0.
        for part, level in ((slice(0, 1), 1e-14), (spread, 1e-12), (unsettled, 1e-12)):
            after[squares(after[:, part]) <= level**2 * squares(state[:, part]), part] = 0.0
        state = after
    # A leading parameter has lost its digits to cancellation, but follows from the others.
    for i in np.flatnonzero(applied)[::-1]:
        pivot = pivots[i]
        assert pivot is not None
        others = np.where(np.arange(size) == pivot, 0.0, left[i])
        gap, _ = _gap(others, state[:size, 0], right[i])
        parts = (_product(others, state[:size, part]) for part in (spread, unsettled))
        state[pivot] = 0.0 - np.concatenate([[gap], *parts]) / left[i, pivot]
        if pivot >= fit.intercept:
            state[size + pivot] = state[pivot]
    result = replace(
        fit,
        rank=rank,
        aliased=aliased,
        estimate=state[:size, 0],
        inverse_root=state[:size, spread],
        effects=np.full(size, np.nan),
        centred_estimate=state[size:, 0],
        centred_root=state[size:, spread],
        centred_aliases=(np.diag(aliased) - state[size:, unsettled]) * aliased,
    )
    return result, applied, inconsistent


def _multipliers(fit: LeastSquaresFit, left: Floats, right: Floats) -> tuple[Floats, Floats, float]:
    """Multipliers, their variances over the MSE, and the rise in SSE, for independent equations."""
    left, right, combinations, _ = _eliminated(fit, left, right)
    # Only the combinations of the equations that are estimable bind the fit.
    upper = triangle.from_root(_product(left, _null_space(fit)).T, len(left), _CANCELLED**2)[0]
    mixes = (np.eye(len(left)) - triangle.inverse(upper) @ upper)[:, upper.diagonal() == 0]
    rows = mixes.T @ left @ fit.inverse_root
    spread = mixes @ triangle.inverse(triangle.from_root(rows.T, len(rows), 0.0)[0])
    scores = spread.T @ _gap(left, fit.estimate, right)[0]
    spread = combinations.T @ spread
    return spread @ scores, squares(spread), squares(scores)


def _contrasts(fit: LeastSquaresFit, left: Floats, right: Floats) -> Contrasts:
    left = np.atleast_2d(np.asarray(left, float))
    return contrasts(fit, left, np.atleast_1d(right)[:, None], fit.estimate[:, None])


def _gap(left: Floats, estimates: Floats, right: Floats) -> tuple[Floats, Floats]:
    """Lb - c, exactly 0 where it is only rounding, and the size of its terms."""
    gap, size = left @ estimates - right, np.abs(left) @ np.abs(estimates) + np.abs(right)
    return np.where(np.abs(gap) <= 16 * EPS * size, 0.0, gap), size


def _null_space(fit: Precision) -> Floats:
    """Columns along which the estimates can move without changing the fit."""
    return np.diag(fit.aliased) - fit.dependencies.T


def _product(left: Floats, matrix: Floats) -> Floats:
    """A matrix product whose rows are exactly 0 where they cancel."""
    product = left @ matrix
    noise = _CANCELLED**2 * squares(np.abs(left) @ np.abs(matrix))
    return np.where(each(squares(product) > noise), product, 0.0)
