"""The descriptive and utility procedures beside pandas and scipy, on large and small data."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

import procreg
from benchmarks.harness import Bench, Result, Timed, clock, compare, row

Frame = pd.DataFrame
_X = ["x1", "x2", "x3", "x4"]
_PEER = "pandas, scipy"


class Case(NamedTuple):
    """`program` makes the data set OUT, in whose `columns` stands what `by_hand` gives."""

    program: str
    columns: list[str]
    by_hand: Callable[[Frame], Any]
    setup: str = ""  # not timed
    answer: Callable[[Any], Any] = lambda result: result  # of either side, not timed


def _sample(rows: int) -> Frame:
    """`g` is sorted, in groups of 100 rows, and `k` counts within them."""
    random = np.random.default_rng(2)
    g, k = np.divmod(np.arange(float(rows)), 100)
    return Frame(random.normal(size=(rows, 4)), columns=_X).assign(
        g=g,
        k=k,
        a=random.integers(0, 5, rows).astype(float),
        b=random.integers(0, 2, rows).astype(float),
        t=random.choice([f"kind {n:02}" for n in range(40)], rows),
    )


def _side_by_side(cases: dict[str, Case], rows: int) -> Iterator[Result]:
    d = _sample(rows)
    with procreg.Session() as session:
        session.df2sd(d, "d")
        for name, case in cases.items():
            session.run(f"ods select none; {case.setup}")
            program = f"{case.program} run;"
            seconds = clock(lambda text=program: session.run(text).status, patience=1).seconds
            ours = Timed(seconds, case.answer(session.sd2df("out")[case.columns]))
            seconds, result = clock(lambda work=case.by_hand: work(d), patience=1)
            yield compare(name, _PEER, ours, Timed(seconds, case.answer(result)))


def _first_row(result: Any) -> Any:
    return np.atleast_2d(result)[0]


def _halves(d: Frame) -> list[np.ndarray]:
    return [d.x1.to_numpy()[d.b.to_numpy() == level] for level in (0, 1)]


def _t_tests_by_group(d: Frame) -> Any:
    summary = d.groupby(["g", "b"]).x1.agg(["mean", "std", "count"]).to_numpy()
    tests = (
        stats.ttest_ind_from_stats(*summary[::2].T, *summary[1::2].T, equal_var=equal).pvalue
        for equal in (True, False)
    )
    return np.column_stack(list(tests))


def _components(d: Frame) -> Frame:
    x = d[_X]
    vectors = np.linalg.eigh(np.corrcoef(x, rowvar=False)).eigenvectors[:, ::-1]
    return ((x - x.mean()) / x.std()) @ vectors


def _description(d: Frame) -> float:
    x = d.x1
    x.agg(["mean", "std", "skew", "kurt"]), x.mode(), x.nsmallest(5), x.nlargest(5)
    x.quantile([0, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 1])
    stats.wilcoxon(x)
    return stats.ttest_1samp(x, 0).pvalue


_DESCRIBING = {
    "FREQ, one way": Case(
        "ods output OneWayFreqs=out; proc freq data=d; tables t;",
        ["Frequency"],
        lambda d: d.t.value_counts().sort_index(),
    ),
    "FREQ, CHISQ": Case(
        "ods output ChiSq=out; proc freq data=d; tables a * b / chisq;",
        ["Value"],
        lambda d: stats.chi2_contingency(d.groupby(["a", "b"]).size().unstack()).statistic,
        answer=_first_row,
    ),
    "FREQ, BY and OUT=": Case(
        "proc freq data=d noprint; by g; tables a / out=out;",
        ["COUNT"],
        lambda d: d.groupby(["g", "a"]).size(),
    ),
    "FREQ, BY and ODS OUTPUT": Case(
        "ods output OneWayFreqs=out; proc freq data=d; by g; tables a;",
        ["Percent"],
        lambda d: 100 * d.groupby("g").a.value_counts(normalize=True).sort_index(),
    ),
    "FREQ, a format of ranges": Case(
        "proc freq data=d noprint; tables x1 / out=out; format x1 band.;",
        ["COUNT"],
        lambda d: pd.cut(d.x1, [-np.inf, 0, 1, np.inf]).value_counts(sort=False),
        "proc format; value band low-0='low' 0<-1='middle' 1<-high='high'; run;",
    ),
    "TTEST": Case(
        "ods output TTests=out; proc ttest data=d; class b; var x1;",
        ["Probt"],
        lambda d: [stats.ttest_ind(*_halves(d), equal_var=e).pvalue for e in (True, False)],
    ),
    "TTEST, BY": Case(
        "ods output TTests=out; proc ttest data=d; by g; class b; var x1;",
        ["Probt"],
        _t_tests_by_group,
    ),
    "NPAR1WAY": Case(
        "proc npar1way data=d wilcoxon; class a; var x1; output out=out wilcoxon;",
        ["_KW_"],
        lambda d: stats.kruskal(*(x for _, x in d.groupby("a").x1)).statistic,
    ),
    "UNIVARIATE": Case(
        "ods output TestsForLocation=out Quantiles=q Moments=m BasicMeasures=b ExtremeObs=e;"
        "proc univariate data=d; var x1;",
        ["pValue"],
        _description,
        answer=_first_row,
    ),
    "UNIVARIATE, CLASS": Case(
        "proc univariate data=d noprint; class g; var x1; output out=out mean=m std=s median=h;",
        ["m", "s", "h"],
        lambda d: d.groupby("g").x1.agg(["mean", "std", "median"]),
    ),
    "MEANS, BY and ODS OUTPUT": Case(
        "ods output Summary=out; proc means data=d mean std median; by g; var x1;",
        ["x1_Mean", "x1_StdDev", "x1_Median"],
        lambda d: d.groupby("g").x1.agg(["mean", "std", "median"]),
    ),
    "CORR, SPEARMAN": Case(
        "proc corr data=d noprint outs=out(where=(_type_='CORR')); var x1-x4;",
        _X,
        lambda d: stats.spearmanr(d[_X]).statistic,
    ),
    "CORR, KENDALL": Case(
        "proc corr data=d noprint outk=out(where=(_type_='CORR')); var x1; with x2;",
        ["x1"],
        lambda d: stats.kendalltau(d.x1, d.x2).statistic,
    ),
    "PRINCOMP": Case(
        "proc princomp data=d noprint out=out; var x1-x4;",
        [f"Prin{n}" for n in range(1, 5)],
        _components,
        answer=np.abs,
    ),
}


@row("describing", "FREQ, TTEST and their kin, 1,000,000 rows", {_PEER: 1})
def describing(bench: Bench) -> Iterator[Result]:
    return _side_by_side(_DESCRIBING, bench.size(1_000_000, 5000))


def _standardized_by_group(d: Frame) -> Frame:
    groups = d.groupby("g")[_X]
    return (d[_X] - groups.transform("mean")) / groups.transform("std")


def _robustly_scaled(d: Frame) -> Frame:
    centred = d[_X] - d[_X].median()
    return centred / centred.abs().median()


def _scored(d: Frame) -> Any:
    return d.assign(score=d[_X] @ [1, 2, 3, 4] + 5).score


_ARRANGING = {
    "RANK": Case("proc rank data=d out=out; var x1;", ["x1"], lambda d: d.x1.rank()),
    "RANK, BY": Case(
        "proc rank data=d out=out; by g; var x1;", ["x1"], lambda d: d.groupby("g").x1.rank()
    ),
    "STANDARD": Case(
        "proc standard data=d out=out mean=0 std=1; var x1-x4;",
        _X,
        lambda d: (d[_X] - d[_X].mean()) / d[_X].std(),
    ),
    "STANDARD, BY": Case(
        "proc standard data=d out=out mean=0 std=1; by g; var x1-x4;", _X, _standardized_by_group
    ),
    "STDIZE, MAD": Case("proc stdize data=d out=out method=mad; var x1-x4;", _X, _robustly_scaled),
    "STDIZE, BY": Case("proc stdize data=d out=out; by g; var x1-x4;", _X, _standardized_by_group),
    "TRANSPOSE, to wide": Case(
        "proc transpose data=d out=out prefix=k; by g; id k; var x1;",
        [f"k{n}" for n in range(100)],
        lambda d: d.pivot(index="g", columns="k", values="x1"),
    ),
    "TRANSPOSE, to long": Case(
        "proc transpose data=d out=out; by g k; var x1-x4;",
        ["COL1"],
        lambda d: d.set_index(["g", "k"])[_X].stack().reset_index()[0],
    ),
    "a DO loop, to long": Case(
        "data out(keep=g k j v); set d; array x[4]; do j = 1 to 4; v = x[j]; output; end;",
        ["v"],
        lambda d: d.set_index(["g", "k"])[_X].stack().reset_index()[0],
    ),
    "SCORE": Case(
        "proc score data=d score=e type=parms out=out; var x1-x4;",
        ["m"],
        _scored,
        "data e; _type_ = 'PARMS'; _model_ = 'm'; array x[4] (1:4); intercept = 5; run;",
    ),
    "SORT, two keys": Case(
        "proc sort data=d out=out; by t descending x1;",
        ["x2"],
        lambda d: d.sort_values(["t", "x1"], ascending=[True, False]).x2,
    ),
    "SORT, NODUPKEY": Case(
        "proc sort data=d out=out nodupkey; by a t;",
        ["x1"],
        lambda d: d.drop_duplicates(["a", "t"]).sort_values(["a", "t"]).x1,
    ),
    "COMPARE": Case(
        "proc compare base=d compare=e out=out outnoequal noprint;",
        ["x1"],
        lambda d: d.compare(d.assign(x1=d.x1.mask(d.k == 7, 0))),
        "data e; set d; if k = 7 then x1 = 0; run;",
        len,
    ),
    # The streams differ, so only the sizes of the samples can agree.
    "SURVEYSELECT": Case(
        "proc surveyselect data=d out=out noprint seed=1 rate=0.3;",
        ["g"],
        lambda d: d.sample(frac=0.3, random_state=1),
        answer=len,
    ),
    "SURVEYSELECT, strata": Case(
        "proc surveyselect data=d out=out noprint seed=1 n=10; strata g;",
        ["g"],
        lambda d: d.groupby("g").sample(10, random_state=1),
        answer=len,
    ),
    "SURVEYSELECT, bootstrap": Case(
        "proc surveyselect data=d(obs=200) out=out noprint seed=1 method=urs n=200 outhits"
        " reps=&reps;",
        ["g"],
        lambda d: d[:200].sample(len(d), replace=True, random_state=1, ignore_index=True),
        "data _null_; set d nobs=n; call symputx('reps', n / 200); stop; run;",
        len,
    ),
}


@row("arranging", "RANK, TRANSPOSE and their kin, 1,000,000 rows", {_PEER: 1})
def arranging(bench: Bench) -> Iterator[Result]:
    return _side_by_side(_ARRANGING, bench.size(1_000_000, 5000))


@row("small-steps", "The steps of describing and arranging, on 200 rows", {_PEER: 0.5})
def small_steps(bench: Bench) -> Iterator[Result]:
    return _side_by_side(_DESCRIBING | _ARRANGING, 200)
