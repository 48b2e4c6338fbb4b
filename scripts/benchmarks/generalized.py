"""PROC LOGISTIC and PROC GENMOD on frames in memory."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

import procreg
from benchmarks.designs import names
from benchmarks.harness import Bench, Result, Timed, clock, installed, row

_REGRESSORS, _FEW = names(30), names(4)
# Each side stops by its own rule, which leaves the slopes this close.
_AGREEMENT = 1e-4


def _design(rows: int) -> tuple[np.ndarray, np.ndarray, np.random.Generator]:
    generator = np.random.default_rng(3)
    x = generator.normal(size=(rows, len(_REGRESSORS)))
    return x, x @ generator.normal(0, 0.15, len(_REGRESSORS)), generator


def _slopes(fit: Callable[[pd.DataFrame], procreg.Fit], x: np.ndarray, y: np.ndarray) -> Timed:
    frame = pd.DataFrame(x, columns=_REGRESSORS).assign(y=y)

    def estimates() -> pd.Series:
        fitted = fit(frame)
        assert fitted.bse[_REGRESSORS].gt(0).all()
        return fitted.params[_REGRESSORS]

    return clock(estimates)


def _result(
    peer: str, ours: Timed, theirs: Timed, case: str = "slopes", tolerance: float = _AGREEMENT
) -> Result:
    agree = np.allclose(np.ravel(ours.answer), np.ravel(theirs.answer), atol=tolerance)
    return Result(case, peer, ours.seconds, theirs, bool(agree))


@row("logistic", "LOGISTIC, 1,000,000 rows by 30", {"scikit-learn": 2, "statsmodels": 8})
def logistic(bench: Bench) -> Iterator[Result]:
    x, predictor, generator = _design(bench.size(1_000_000, 20_000))
    y = (predictor + generator.logistic(size=len(x)) > 0).astype(float)
    ours = _slopes(lambda frame: procreg.logistic(frame, "y(event='1') = x1-x30"), x, y)
    if installed("scikit-learn"):
        from sklearn.linear_model import LogisticRegression

        peer = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-6)
        yield _result("scikit-learn", ours, clock(lambda: peer.fit(x, y).coef_, warm_up=False))
    if installed("statsmodels"):
        from statsmodels.api import Logit, add_constant

        theirs = clock(lambda: Logit(y, add_constant(x)).fit(disp=False).params[1:], warm_up=False)
        yield _result("statsmodels", ours, theirs)


@row("genmod", "Poisson GENMOD, 1,000,000 rows by 30", {"statsmodels": 8})
def poisson(bench: Bench) -> Iterator[Result]:
    from statsmodels.api import Poisson, add_constant

    x, predictor, generator = _design(bench.size(1_000_000, 20_000))
    y = generator.poisson(np.exp(predictor)).astype(float)
    ours = _slopes(lambda frame: procreg.genmod(frame, "y = x1-x30", dist="poisson"), x, y)
    theirs = clock(lambda: Poisson(y, add_constant(x)).fit(disp=False).params[1:], warm_up=False)
    yield _result("statsmodels", ours, theirs)


@row("negbin", "Negative binomial GENMOD, 200,000 rows by 30", {"statsmodels": 8})
def negative_binomial(bench: Bench) -> Iterator[Result]:
    from statsmodels.api import NegativeBinomial, add_constant

    x, predictor, generator = _design(bench.size(200_000, 5_000))
    y = generator.poisson(np.exp(predictor) * generator.gamma(2, 0.5, len(x))).astype(float)
    ours = _slopes(lambda frame: procreg.genmod(frame, "y = x1-x30", dist="negbin"), x, y)
    theirs = clock(
        lambda: NegativeBinomial(y, add_constant(x)).fit(disp=False).params[1:-1], warm_up=False
    )
    yield _result("statsmodels", ours, theirs)


def _small(rows: int) -> pd.DataFrame:
    """Four regressors, with a binary response `y` and a count `k`."""
    generator = np.random.default_rng(5)
    x = generator.normal(size=(rows, 4))
    predictor = x @ [0.8, -0.5, 0.3, 0.0]
    y, k = predictor + generator.logistic(size=rows) > 0, generator.poisson(np.exp(predictor))
    return pd.DataFrame(x, columns=_FEW).assign(k=k, y=y).astype(float)


@row("small-generalized", "LOGISTIC and GENMOD, 200 rows by 4", {"statsmodels": 1})
def small_fits(bench: Bench) -> Iterator[Result]:
    from statsmodels.api import Logit, Poisson, add_constant

    frame = _small(200)
    fits = {
        "LOGISTIC": (lambda: procreg.logistic(frame, "y(event='1') = x1-x4"), Logit, "y"),
        "GENMOD": (lambda: procreg.genmod(frame, "k = x1-x4", dist="poisson"), Poisson, "k"),
    }
    for case, (fit, peer, y) in fits.items():
        ours = clock(lambda fit=fit: fit().bse)
        theirs = clock(lambda f=peer, y=y: f(frame[y], add_constant(frame[_FEW])).fit(disp=0).bse)
        yield _result("statsmodels", ours, theirs, case)


@row("by-logistic", "LOGISTIC in 2,000 BY groups of 100 rows", {"statsmodels": 2, "data.table": 1})
def logistic_by_group(bench: Bench) -> Iterator[Result]:
    groups = bench.size(2000, 50)
    frame = _small(100 * groups)
    frame.insert(0, "g", np.arange(float(groups)).repeat(100))
    model = "by g; model y(event='1') = x1-x4; run;"

    def from_outest() -> pd.DataFrame:
        program = f"proc logistic data=d noprint outest=out; {model}"
        return procreg.run(program, {"d": frame}).datasets["out"][["Intercept", *_FEW]]

    def from_table() -> pd.Series:
        program = f"ods select none; ods output ParameterEstimates=out; proc logistic; {model}"
        return procreg.run(program, {"d": frame}).datasets["out"]["Estimate"]

    peers = {}
    if installed("statsmodels"):
        from statsmodels.api import Logit, add_constant

        def estimates(group: pd.DataFrame) -> pd.Series:
            return Logit(group["y"], add_constant(group[_FEW])).fit(disp=False).params

        peers["statsmodels"] = clock(lambda: frame.groupby("g").apply(estimates), warm_up=False)
    if installed("data.table"):
        fit = "glm.fit(cbind(1, x1, x2, x3, x4), y, family = binomial())$coefficients"
        peers["data.table"] = bench.r("data.table", frame, f"setDT(d)[, {fit}, g]", "result$V1")
    for case, work in {"OUTEST=": from_outest, "ParameterEstimates": from_table}.items():
        ours = clock(work, warm_up=False)
        for peer, theirs in peers.items():
            yield _result(peer, ours, theirs, case, 1e-3)
