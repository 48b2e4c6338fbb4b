"""Curves through a scatter of points: polynomials and penalized splines."""

import numpy as np

from procreg.engine.probability import t_critical
from procreg.record import record

_CURVE_POINTS = 201
_PENALTIES = 10.0 ** np.arange(-4, 10.1, 0.125)


@record
class Smooth:
    """A curve at rising `x`. `error` is its standard error, on `df` degrees of freedom."""

    x: np.ndarray
    y: np.ndarray
    error: np.ndarray
    variance: float  # of a row about the curve
    df: float
    smooth: float = np.nan  # the smoothing parameter

    def limits(self, alpha: float, individual: bool = False) -> tuple[np.ndarray, np.ndarray]:
        variance = self.error**2 + self.variance if individual else self.error**2
        half = t_critical(alpha, self.df) * np.sqrt(variance)
        return self.y - half, self.y + half


NO_CURVE = Smooth(np.empty(0), np.empty(0), np.empty(0), np.nan, np.nan)


def ordered_rows(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The complete rows of positive weight, in order of x."""
    weights = np.ones(len(x)) if weights is None else weights
    used = np.flatnonzero(np.isfinite(x) & np.isfinite(y) & (weights > 0))
    order = used[np.argsort(x[used], kind="stable")]
    return x[order], y[order], weights[order]


def curve_grid(ordered: np.ndarray) -> np.ndarray:
    return np.linspace(ordered[0], ordered[-1], _CURVE_POINTS)


def aicc(squares: float, n: int, trace: float) -> float:
    """Hurvich, Simonoff and Tsai's criterion for a linear smoother."""
    room = n - trace - 2
    return np.log(max(squares / n, 1e-300)) + 1 + 2 * (trace + 1) / room if room > 0 else np.inf


def polynomial(
    x: np.ndarray,
    y: np.ndarray,
    degree: int = 1,
    weights: np.ndarray | None = None,
    intercept: bool = True,
) -> Smooth:
    """By least squares. Where there are too few distinct x, the degree is lowered to suit."""
    x, y, weights = ordered_rows(x, y, weights)
    degree = min(degree, int(np.count_nonzero(np.diff(x))))
    if not degree:
        return NO_CURVE
    centre, half = (x[0] + x[-1]) / 2, (x[-1] - x[0]) / 2

    def basis(at: np.ndarray) -> np.ndarray:
        terms = np.polynomial.legendre.legvander((at - centre) / half, degree)
        return terms if intercept else terms[:, :-1] * at[:, None]

    root, grid = np.sqrt(weights), curve_grid(x)
    q, r = np.linalg.qr(basis(x) * root[:, None])
    effects = q.T @ (y * root)
    df = len(x) - len(effects)
    variance = float(((y * root - q @ effects) ** 2).sum()) / df if df else np.nan
    operator = basis(grid) @ np.linalg.pinv(r)
    return Smooth(grid, operator @ effects, np.sqrt(variance * (operator**2).sum(1)), variance, df)


def penalized_spline(
    x: np.ndarray,
    y: np.ndarray,
    smooth: float | None = None,
    degree: int = 3,
    weights: np.ndarray | None = None,
    knots: int = 100,
    stiffness: float | None = None,
) -> Smooth:
    """Eilers and Marx's B-splines, with `smooth` times their squared differences as the penalty.

    By default AICC chooses it. `stiffness` sets it instead: 0 follows the points, 1 gives a line.
    """
    from scipy.interpolate import BSpline

    x, y, weights = ordered_rows(x, y, weights)
    distinct = int(np.count_nonzero(np.diff(x))) + 1
    if distinct < 4:
        return polynomial(x, y, 1, weights)
    step = (x[-1] - x[0]) / (knots + 1)
    sequence = x[0] + step * np.arange(-degree, knots + degree + 2)
    grid, level = curve_grid(x), np.average(y, weights=weights)
    design, drawn = (BSpline.design_matrix(at, sequence, degree, True) for at in (x, grid))
    gram = (design.T @ design.multiply(weights[:, None])).toarray()
    differences = np.diff(np.eye(len(gram)), 3 if stiffness is None else 2, axis=0)
    # In this basis both the fit and the penalty are diagonal, so each candidate costs little.
    whiten = np.linalg.inv(np.linalg.cholesky(gram + differences.T @ differences))
    shares, rotation = np.linalg.eigh(whiten @ gram @ whiten.T)
    shares, basis = shares.clip(0, 1), whiten.T @ rotation
    effects = basis.T @ (design.T @ (weights * (y - level)))
    penalties = _PENALTIES if smooth is None else np.array([max(smooth, 1e-8)])
    gains = 1 / (shares + penalties[:, None] * ((differences @ basis) ** 2).sum(axis=0))
    traces = gains @ shares
    explained = (2 * gains - shares * gains**2) @ effects**2
    squares = (weights @ (y - level) ** 2 - explained).clip(0)
    if stiffness is None:
        best = np.argmin([aicc(s, len(x), t) for s, t in zip(squares, traces, strict=True)])
    else:
        best = np.argmin(abs(traces - 2 * (min(distinct, knots) / 2) ** (1 - stiffness)))
    df = max(len(x) - traces[best], 1.0)
    operator, variance = drawn @ basis * gains[best], squares[best] / df
    error = np.sqrt(variance * (operator**2 @ shares))
    return Smooth(grid, level + operator @ effects, error, variance, df, penalties[best])


def spline_through(x: np.ndarray, y: np.ndarray, parametric: bool) -> tuple[np.ndarray, np.ndarray]:
    """A natural cubic spline through the points; in their own order if `parametric`."""
    from scipy.interpolate import CubicSpline

    is_complete = np.isfinite(x) & np.isfinite(y)
    if parametric:
        along, points = np.arange(is_complete.sum(), dtype=float), np.c_[x, y][is_complete]
    else:
        along, tie = np.unique(x[is_complete], return_inverse=True)
        points = np.c_[along, np.bincount(tie, y[is_complete]) / np.bincount(tie)]
    if len(along) > 2:
        at = np.union1d(along, np.linspace(along[0], along[-1], 2 * _CURVE_POINTS))
        points = CubicSpline(along, points, bc_type="natural")(at)
    return points[:, 0], points[:, 1]
