"""The distributions of CDF, SDF, PDF and QUANTILE, with SAS's parameters, for arrays.

Each is written in its standard form. `Family.standard` takes SAS's parameters and gives whether
they are valid, the location, the scale, and the shapes that the other members take.
"""

import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from scipy import special as sp

from procreg.data.functions.base import where
from procreg.record import record

Formula = Callable[..., Any]
_LOG_ROOT_2PI = 0.5 * np.log(2 * np.pi)


@record
class DistributionFamily:
    """`lower` and `upper` invert `cdf` and `sdf`; a discrete family has neither."""

    standard: Formula
    cdf: Formula
    sdf: Formula
    log_density: Formula
    lower: Formula | None = None
    upper: Formula | None = None
    support: Callable[..., tuple[Any, Any]] = lambda *shapes: (0.0, np.inf)


def _located(location: Any = 0.0, scale: Any = 1.0) -> Any:
    return scale > 0, location, scale, ()


def _shaped(shape: Any, scale: Any = 1.0) -> Any:
    return (shape > 0) & (scale > 0), 0.0, scale, (shape,)


def _everywhere(*shapes: Any) -> tuple[float, float]:
    return -np.inf, np.inf


def _symmetric(cdf: Formula, log_density: Formula, lower: Formula) -> DistributionFamily:
    return DistributionFamily(
        _located, cdf, lambda x: cdf(-x), log_density, lower, lambda p: -lower(p), _everywhere
    )


def _stats(name: str, method: str) -> Formula:
    """For the rare cases that scipy.special lacks; scipy.stats is slow to import."""

    def formula(*arguments: Any) -> Any:
        from scipy import stats

        with warnings.catch_warnings(record=True) as failures:
            warnings.simplefilter("always", RuntimeWarning)
            # scipy raises SystemError where it warns after an overflow.
            with suppress(OverflowError, SystemError):
                result = getattr(getattr(stats, name), method)(*arguments)
                if not failures:
                    return result
        # A search that did not converge only warns, and does not say for which row.
        return np.vectorize(formula)(*arguments) if any(map(np.ndim, arguments)) else np.nan

    return formula


def _either(central: Formula, noncentral: Formula) -> Formula:
    """A formula whose last argument is a noncentrality, most often zero."""

    def formula(*arguments: Any) -> Any:
        is_central = arguments[-1] == 0
        if is_central.all() if type(is_central) is np.ndarray else is_central:
            return central(*arguments[:-1])
        return where(is_central, central(*arguments[:-1]), noncentral(*arguments))

    return formula


def _noncentral(valid: Any, most: float, nc: Any, *dfs: Any) -> Any:
    """The series take minutes for vast parameters, so those are made missing before they start."""
    for df in dfs:
        valid = valid & (df > 0) & ((nc == 0) | ((df >= 1e-9) & (df <= 1e9)))
    valid = valid & (abs(nc) <= most)
    return valid, 0.0, 1.0, (*dfs, where(valid, nc, 0.0))


def _urn(total: Any, marked: Any, drawn: Any) -> Any:
    valid = total < 1e7
    return valid, 0.0, 1.0, (where(valid, total), marked, drawn)


def _log_gamma_density(x: Any, a: Any) -> Any:
    return sp.xlogy(a - 1, x) - x - sp.gammaln(a)


def _log_t_density(x: Any, df: Any) -> Any:
    return -sp.betaln(df / 2, 0.5) - np.log(df) / 2 - (df + 1) / 2 * np.log1p(x * x / df)


def _log_f_density(x: Any, m: Any, n: Any) -> Any:
    body = sp.xlogy(m / 2 - 1, x) - (m + n) / 2 * np.log1p(m * x / n)
    return body + m / 2 * np.log(m / n) - sp.betaln(m / 2, n / 2)


def _log_choose(n: Any, k: Any) -> Any:
    return -np.log1p(n) - sp.betaln(n - k + 1, k + 1)


def _between(low: Any = 0.0, high: Any = 1.0) -> Any:
    return high > low, low, high - low, ()


def _beta(a: Any, b: Any, low: Any = 0.0, high: Any = 1.0) -> Any:
    return (a > 0) & (b > 0) & (high > low), low, high - low, (a, b)


def _trials(p: Any, n: Any) -> Any:
    return (p >= 0) & (p <= 1) & (n >= 0) & (n % 1 == 0), 0.0, 1.0, (p, n)


def _successes(p: Any, n: Any) -> Any:
    return (p > 0) & (p <= 1) & (n > 0), 0.0, 1.0, (p, n)


def _binomial(standard: Formula) -> DistributionFamily:
    return DistributionFamily(
        standard,
        lambda k, p, n: where(k < n, sp.betaincc(k + 1, n - k, p), 1.0),
        lambda k, p, n: where(k < n, sp.betainc(k + 1, n - k, p), 0.0),
        lambda k, p, n: _log_choose(n, k) + sp.xlogy(k, p) + sp.xlog1py(n - k, -p),
        support=lambda p, n: (0.0, n),
    )


def _negative_binomial(standard: Formula) -> DistributionFamily:
    return DistributionFamily(
        standard,
        lambda k, p, n: sp.betainc(n, k + 1, p),
        lambda k, p, n: sp.betaincc(n, k + 1, p),
        lambda k, p, n: n * np.log(p) + sp.xlog1py(k, -p) - sp.betaln(n, k + 1) - np.log(n + k),
    )


def _weibull(standard: Formula) -> DistributionFamily:
    return DistributionFamily(
        standard,
        lambda x, a: -np.expm1(-(x**a)),
        lambda x, a: np.exp(-(x**a)),
        lambda x, a: np.log(a) + sp.xlogy(a - 1, x) - x**a,
        lambda p, a: (-np.log1p(-p)) ** (1 / a),
        lambda p, a: (-np.log(p)) ** (1 / a),
    )


_NORMAL = _symmetric(sp.ndtr, lambda x: -x * x / 2 - _LOG_ROOT_2PI, sp.ndtri)
FAMILIES: dict[str, DistributionFamily] = {
    "NORMAL": _NORMAL,
    "GAUSSIAN": _NORMAL,
    "LOGISTIC": _symmetric(sp.expit, lambda x: sp.log_expit(x) + sp.log_expit(-x), sp.logit),
    "CAUCHY": _symmetric(
        lambda x: np.arctan2(1, -x) / np.pi,
        lambda x: -np.log(np.pi) - np.log1p(x * x),
        lambda p: where(p == 0.5, 0.0, -1 / np.tan(np.pi * p)),
    ),
    "LAPLACE": _symmetric(
        lambda x: where(x < 0, np.exp(x) / 2, 1 - np.exp(-x) / 2),
        lambda x: -abs(x) - np.log(2),
        lambda p: where(p < 0.5, np.log(2 * p), -np.log(2 - 2 * p)),
    ),
    "T": DistributionFamily(
        lambda df, nc=0.0: _noncentral(True, 1e3, nc, df),
        _either(lambda x, df: sp.stdtr(df, x), lambda x, df, nc: sp.nctdtr(df, nc, x)),
        _either(lambda x, df: sp.stdtr(df, -x), lambda x, df, nc: sp.nctdtr(df, -nc, -x)),
        _either(_log_t_density, _stats("nct", "logpdf")),
        _either(lambda p, df: sp.stdtrit(df, p), _stats("nct", "ppf")),
        _either(lambda p, df: -sp.stdtrit(df, p), _stats("nct", "isf")),
        _everywhere,
    ),
    "F": DistributionFamily(
        lambda m, n, nc=0.0: _noncentral(nc >= 0, 1e6, nc, m, n),
        _either(lambda x, m, n: sp.fdtr(m, n, x), _stats("ncf", "cdf")),
        _either(lambda x, m, n: sp.fdtrc(m, n, x), _stats("ncf", "sf")),
        _either(_log_f_density, _stats("ncf", "logpdf")),
        _either(lambda p, m, n: sp.fdtri(m, n, p), _stats("ncf", "ppf")),
        _either(lambda p, m, n: 1 / sp.fdtri(n, m, p), _stats("ncf", "isf")),
    ),
    "CHISQUARE": DistributionFamily(
        lambda df, nc=0.0: _noncentral(nc >= 0, 1e6, nc, df),
        _either(lambda x, df: sp.chdtr(df, x), sp.chndtr),
        _either(lambda x, df: sp.chdtrc(df, x), _stats("ncx2", "sf")),
        _either(
            lambda x, df: _log_gamma_density(x / 2, df / 2) - np.log(2), _stats("ncx2", "logpdf")
        ),
        _either(lambda p, df: 2 * sp.gammaincinv(df / 2, p), _stats("ncx2", "ppf")),
        _either(lambda p, df: sp.chdtri(df, p), _stats("ncx2", "isf")),
    ),
    "GAMMA": DistributionFamily(
        _shaped,
        lambda x, a: sp.gammainc(a, x),
        lambda x, a: sp.gammaincc(a, x),
        _log_gamma_density,
        lambda p, a: sp.gammaincinv(a, p),
        lambda p, a: sp.gammainccinv(a, p),
    ),
    "BETA": DistributionFamily(
        _beta,
        lambda x, a, b: sp.betainc(a, b, x),
        lambda x, a, b: sp.betaincc(a, b, x),
        lambda x, a, b: sp.xlogy(a - 1, x) + sp.xlog1py(b - 1, -x) - sp.betaln(a, b),
        lambda p, a, b: sp.betaincinv(a, b, p),
        lambda p, a, b: sp.betainccinv(a, b, p),
        lambda a, b: (0.0, 1.0),
    ),
    "UNIFORM": DistributionFamily(
        _between,
        lambda x: x,
        lambda x: 1 - x,
        lambda x: x * 0,
        lambda p: p,
        lambda p: 1 - p,
        lambda: (0.0, 1.0),
    ),
    "WEIBULL": _weibull(_shaped),
    "EXPONENTIAL": _weibull(lambda scale=1.0: _shaped(1.0, scale)),
    "LOGNORMAL": DistributionFamily(
        lambda mean=0.0, spread=1.0: _shaped(spread, np.exp(mean)),
        lambda x, s: sp.ndtr(np.log(x) / s),
        lambda x, s: sp.ndtr(-np.log(x) / s),
        lambda x, s: where(x > 0, _NORMAL.log_density(np.log(x) / s) - np.log(s * x), -np.inf),
        lambda p, s: np.exp(s * sp.ndtri(p)),
        lambda p, s: np.exp(-s * sp.ndtri(p)),
    ),
    "PARETO": DistributionFamily(
        _shaped,
        lambda x, a: 1 - x**-a,
        lambda x, a: x**-a,
        lambda x, a: np.log(a) - (a + 1) * np.log(x),
        lambda p, a: (1 - p) ** (-1 / a),
        lambda p, a: p ** (-1 / a),
        lambda a: (1.0, np.inf),
    ),
    "BINOMIAL": _binomial(_trials),
    "BERNOULLI": _binomial(lambda p: _trials(p, 1.0)),
    "NEGBINOMIAL": _negative_binomial(_successes),
    "GEOMETRIC": _negative_binomial(lambda p: _successes(p, 1.0)),
    "POISSON": DistributionFamily(
        lambda mean: (mean >= 0, 0.0, 1.0, (mean,)),
        sp.pdtr,
        sp.pdtrc,
        lambda k, mean: sp.xlogy(k, mean) - mean - sp.gammaln(k + 1),
    ),
    "HYPERGEOMETRIC": DistributionFamily(
        _urn,
        _stats("hypergeom", "cdf"),
        _stats("hypergeom", "sf"),
        _stats("hypergeom", "logpmf"),
    ),
}
