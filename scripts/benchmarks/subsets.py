"""Exact searches for the best subsets. The answer compared is the SSE of each."""

from collections.abc import Iterator
from functools import cache

import pandas as pd

import procreg
from benchmarks.designs import model, problem
from benchmarks.harness import Bench, Result, Timed, clock, compare, row

_ROWS = 1000
# Sizes at which lmSubsets takes seconds, not minutes.
_CASES = [
    ("independent", _ROWS, {"strong": 55, "weak": 50, "no": 55}),
    ("autocorrelated", _ROWS, {"strong": 50, "weak": 45, "no": 50}),
    ("factors", _ROWS, {"strong": 55, "weak": 45, "no": 50, "dense": 40}),
    ("dummies", _ROWS, {"strong": 50, "weak": 50, "no": 45, "dense": 40}),
    ("polynomial", _ROWS, {"strong": 40, "weak": 40, "no": 40}),
    ("independent", _ROWS, {"strong": 40, "no": 40}),
    ("autocorrelated", _ROWS, {"strong": 40}),
    ("factors", _ROWS, {"weak": 40}),
    ("independent", 60, {"no": 40}),
    ("autocorrelated", 60, {"strong": 40}),
    ("independent", 200, {"strong": 40}),
    ("dummies", 200, {"strong": 45}),
    ("factors", 5000, {"sparse": 45}),
]
# These played no part in choosing the search's constants. Keep it so.
_HELD_OUT_CASES = [
    ("independent", 800, {"strong": 60, "sparse": 54, "weak": 48}),
    ("autocorrelated", 600, {"strong": 52, "sparse": 47, "no": 43}),
    ("factors", 1500, {"strong": 58, "sparse": 51, "no": 44}),
    ("dummies", 900, {"strong": 53, "sparse": 49, "weak": 42}),
    ("blocks", 400, {"strong": 50, "weak": 44}),
    ("equicorrelated", 150, {"sparse": 48, "no": 42}),
]
_POOLED_CASES = [
    ("independent", "cp", 85),
    ("independent", "adjrsq", 100),
    ("independent", "cp", 150),
    ("independent", "cp", 200),
    ("autocorrelated", "cp", 80),
    ("autocorrelated", "adjrsq", 100),
]
_INFORMATION_CASES = [
    ("independent", "sparse", "sbc"),
    ("independent", "strong", "aic"),
    ("autocorrelated", "sparse", "aic"),
    ("factors", "strong", "sbc"),
    ("dummies", "weak", "aic"),
    ("blocks", "sparse", "sbc"),
]


@row("lmsubsets", "Best 4 of every size, 40 to 55 candidates", {"lmSubsets": 30}, least=8)
def against_lmsubsets(bench: Bench) -> Iterator[Result]:
    return _each_size(bench, _CASES)


@row("heldout", "Best 4 of every size, 42 to 60 candidates, untuned", {"lmSubsets": 30}, least=8)
def on_held_out_designs(bench: Bench) -> Iterator[Result]:
    return _each_size(bench, _HELD_OUT_CASES)


@row("cp", "Best by CP or ADJRSQ, 80 to 200 candidates", {"lmSubsets": 20})
def by_cp_and_adjrsq(bench: Bench) -> Iterator[Result]:
    """lmSubsets must find the best of each size, and is stopped early: the ratio is a floor."""
    sse = "c(na.omit(result$submodel)$RSS)"
    losses = {
        "cp": "s / s[ncol(x)] * (nrow(x) - ncol(x) - 1) + 2 * seq(s)",
        "adjrsq": "s / (nrow(x) - seq(s) - 1)",
    }
    for kind, method, count in _POOLED_CASES[:: bench.size(1, 4)]:
        frame = problem(kind, "sparse", _ROWS, bench.size(count, 35))
        best_sse = f"{{s <- {sse}; s[which.min({losses[method]})]}}"
        theirs = bench.r("lmSubsets", frame, "lmSubsets(x, y)", best_sse, limit=10)
        ours = _ours(frame, method, best=1)
        yield compare(f"{method}, {_label(kind, 'sparse', frame)}", "lmSubsets", ours, theirs)


@row("sbc", "Best 5 by AIC or SBC, 70 candidates", {"lmSubsets": 100})
def by_information_criteria(bench: Bench) -> Iterator[Result]:
    for kind, signal, method in _INFORMATION_CASES[:: bench.size(1, 3)]:
        frame = problem(kind, signal, _ROWS, bench.size(70, 35))
        penalty = {"aic": "AIC", "sbc": "BIC"}[method]
        search = f'lmSelect(x, y, penalty = "{penalty}", nbest = 5)'
        theirs = bench.r("lmSubsets", frame, search, "deviance(result, best = 1:5)", limit=25)
        ours = _ours(frame, method, best=5)
        yield compare(f"{method}, {_label(kind, signal, frame)}", "lmSubsets", ours, theirs)


def _each_size(bench: Bench, designs: list[tuple[str, int, dict[str, int]]]) -> Iterator[Result]:
    cases = [(kind, rows, *case) for kind, rows, sizes in designs for case in sizes.items()]
    for kind, rows, signal, count in cases[:: bench.size(1, 5)]:
        frame = problem(kind, signal, rows, bench.size(count, 35))
        theirs = bench.r(
            "lmSubsets",
            frame,
            "lmSubsets(x, y, nbest = 4)",
            "with(na.omit(result$submodel), RSS[order(SIZE, RSS)])",
            limit=25,
        )
        yield compare(_label(kind, signal, frame), "lmSubsets", _ours(frame), theirs)


@row("threads", "A long subset search on every core", {"one thread": 1})
def on_every_core(bench: Bench) -> Iterator[Result]:
    _load_kernel()
    for kind, signal, count in [("polynomial", "weak", 45), ("autocorrelated", "dense", 36)]:
        frame = problem(kind, signal, _ROWS, bench.size(count, 33))
        alone = _ours(frame, threads=1)
        yield compare(_label(kind, signal, frame), "one thread", _ours(frame), alone)


@row("leaps", "Best 4 of every size, 40 candidates", {"leaps": 1000})
def against_leaps(bench: Bench) -> Iterator[Result]:
    for kind, signal in [("autocorrelated", "weak"), ("factors", "strong")]:
        frame = problem(kind, signal, _ROWS, bench.size(40, 25))
        yield compare(_label(kind, signal, frame), "leaps", _ours(frame), _leaps(bench, frame))


def _label(kind: str, signal: str, frame: pd.DataFrame) -> str:
    return f"{kind}, {signal} signal, {len(frame)} by {frame.shape[1] - 1}"


@cache
def _load_kernel() -> None:
    frame = problem("independent", "no", _ROWS, 40)
    procreg.reg(frame, model(frame), selection="rsquare", best=4)


def _ours(
    frame: pd.DataFrame, method: str = "rsquare", best: int = 4, threads: int | None = None
) -> Timed:
    def search() -> pd.DataFrame:
        return procreg.reg(frame, model(frame), selection=method, best=best, threads=threads).outest

    _load_kernel()
    seconds, outest = clock(search, warm_up=False)
    return Timed(seconds, outest["_RMSE_"] ** 2 * outest["_EDF_"])


def _leaps(bench: Bench, frame: pd.DataFrame) -> Timed:
    search = "regsubsets(x, y, nbest = 4, nvmax = ncol(x), really.big = TRUE)"
    return bench.r("leaps", frame, search, "summary(result)$rss", limit=60)
