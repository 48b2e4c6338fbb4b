"""PROC GLM, PROC TRANSREG, PROC PLM and PROC PRINCOMP on frames in memory, small and large."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import procreg
from benchmarks.designs import names, problem
from benchmarks.harness import Bench, Result, clock, compare, installed, row


def _trial(rows: int) -> pd.DataFrame:
    """Two factors, of five and three levels, in cells of unequal size, and a covariate."""
    random = np.random.default_rng(6)
    a, b, x = random.integers(5, size=rows), random.integers(3, size=rows), random.normal(size=rows)
    y = 0.2 * a + 0.1 * a * b + x + random.normal(size=rows)
    return pd.DataFrame({"a": a, "b": b, "x": x, "y": y}, dtype=float)


@row("glm", "GLM's sums of squares, two factors and a covariate", {"statsmodels": 2, "R lm": 2})
def analysis_of_variance(bench: Bench) -> Iterator[Result]:
    def ours(frame: pd.DataFrame) -> pd.Series:
        fit = procreg.glm(frame, "y = a b x a*b", classes="a b", ss1=True)
        return fit.tables["ModelANOVA"]["SS"]

    def theirs(frame: pd.DataFrame) -> pd.Series:
        from statsmodels.api import formula, stats

        table = stats.anova_lm(formula.ols("y ~ C(a) + C(b) + x + C(a):C(b)", frame).fit())
        return table["sum_sq"].iloc[:2]  # it moves the covariate after the interaction

    for rows in (120, bench.size(500_000, 5_000)):
        frame, case = _trial(rows), f"{rows:,} rows"
        mine = clock(partial(ours, frame))
        if installed("statsmodels"):
            first = mine._replace(answer=mine.answer[:2])
            yield compare(case, "statsmodels", first, clock(partial(theirs, frame)))
        if installed("R lm"):
            fit = "anova(lm(y ~ factor(a) * factor(b) + x, d))"
            yield compare(case, "R lm", mine, bench.r("R lm", frame, fit, "result[1:4, 2]"))


@row("transreg", "Box and Cox's power among 25, with five regressors", {"MASS": 2})
def box_cox(bench: Bench) -> Iterator[Result]:
    def ours(frame: pd.DataFrame) -> pd.Series:
        fit = procreg.transreg(frame, "boxcox(y) = identity(x1-x5)")
        likelihood = fit.tables["BoxCox"]["LogLike"]
        return likelihood - likelihood.max()  # each side leaves out its own constant

    for rows in (100, bench.size(200_000, 5_000)):
        frame = problem("independent", "dense", rows, 5)
        frame["y"] = np.exp(frame["y"] / 3)
        profile = "boxcox(y ~ ., data = d, lambda = seq(-3, 3, 0.25), plotit = FALSE)"
        theirs = bench.r("MASS", frame, profile, "result$y - max(result$y)")
        yield compare(f"{rows:,} rows", "MASS", clock(partial(ours, frame)), theirs)


@row("plm", "PLM's predictions and their limits, from a stored GLM", {"statsmodels": 2})
def scores(bench: Bench) -> Iterator[Result]:
    from statsmodels.formula.api import ols

    fitted = _trial(200)
    peer = ols("y ~ C(a) * C(b) + x", fitted).fit()
    with procreg.Session() as session:
        session.df2sd(fitted, "d")
        session.run("proc glm data=d noprint; class a b; model y = a|b x; store fit; quit;")

        def ours(frame: pd.DataFrame) -> pd.DataFrame:
            session.df2sd(frame, "new")
            session.run("proc plm restore=fit; score data=new out=o predicted lclm uclm; run;")
            return session.sd2df("o")[["LCLM", "UCLM"]]

        for rows in (100, bench.size(1_000_000, 5_000)):
            frame = _trial(rows)
            theirs = clock(lambda new=frame: peer.get_prediction(new).conf_int())
            yield compare(f"{rows:,} rows", "statsmodels", clock(partial(ours, frame)), theirs)


@row("princomp", "PRINCOMP of a covariance matrix", {"scikit-learn": 1})
def components(bench: Bench) -> Iterator[Result]:
    from sklearn.decomposition import PCA

    def eigenvalues(frame: pd.DataFrame) -> pd.Series:
        return procreg.princomp(frame, cov=True).tables["Eigenvalues"]["Eigenvalue"]

    def first_scores(frame: pd.DataFrame) -> pd.Series:
        return procreg.princomp(frame, cov=True, out="o").datasets["o"]["Prin1"][:9].abs()

    for rows, count in ((100, 8), (bench.size(1_000_000, 5_000), 30)):
        frame, case = problem("factors", "no", rows, count)[names(count)], f"{rows:,} by {count}"
        theirs = clock(lambda d=frame: PCA().fit(d).explained_variance_)
        yield compare(case, "scikit-learn", clock(partial(eigenvalues, frame)), theirs)
        theirs = clock(lambda d=frame: abs(PCA().fit_transform(d)[:9, 0]))
        yield compare(
            f"scores, {case}", "scikit-learn", clock(partial(first_scores, frame)), theirs
        )
