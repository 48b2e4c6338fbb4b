"""Linear mixed models, against lme4."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import procreg
from benchmarks.harness import Bench, Result, clock, compare, row


def _against_lme4(
    bench: Bench, case: str, frame: pd.DataFrame, random: str, formula: str
) -> Result:
    """Both stop short of the optimum, so the figure compared is -2 log L, which is flat there."""
    program = f"proc mixed data=d; class id item; model y = t x / s; {random} run;"

    def fit() -> float:
        result = procreg.run(program, {"d": frame})
        assert "Solution for Fixed Effects" in result.listing  # so that every table is made
        return float(result.tables["FitStatistics"]["Value"].iloc[0])

    theirs = bench.r("lme4", frame, f"lmer(y ~ t + x + {formula}, d)", "REMLcrit(result)")
    return compare(case, "lme4", clock(fit), theirs)


def _growth(subjects: int, visits: int) -> pd.DataFrame:
    """A fifth of the visits are missed."""
    random = np.random.default_rng(14)
    subject = np.repeat(np.arange(subjects), visits)
    t = np.tile(np.arange(visits), subjects) + random.uniform(-0.3, 0.3, len(subject))
    x, item = random.normal(size=len(t)), random.integers(100, size=len(t))
    level, slope = (random.normal(size=(subjects, 2)) @ [[2.0, 0.2], [0.0, 0.4]])[subject].T
    y = 10 + level + (0.5 + slope) * t + x + random.normal(size=100)[item]
    frame = pd.DataFrame({"id": subject, "item": item, "t": t, "x": x, "y": y}, dtype=float)
    frame["y"] += random.normal(size=len(t))
    return frame[random.uniform(size=len(t)) > 0.2].reset_index(drop=True)


@row("mixed", "MIXED, a random intercept and slope for 5,000 subjects", {"lme4": 2}, least=2)
def random_slopes(bench: Bench) -> Iterator[Result]:
    for visits in (5, 12):
        frame = _growth(bench.size(5000, 500), visits)
        random = "random intercept t / subject=id type=un;"
        yield _against_lme4(bench, f"{visits} visits", frame, random, "(t | id)")


@row("crossed", "MIXED, 5,000 subjects crossed with 100 items", {"lme4": 1})
def crossed(bench: Bench) -> Iterator[Result]:
    frame = _growth(bench.size(5000, 500), 12)
    yield _against_lme4(bench, "12 visits", frame, "random id item;", "(1 | id) + (1 | item)")


@row("small-mixed", "MIXED, 30 subjects", {"lme4": 1})
def small(bench: Bench) -> Iterator[Result]:
    frame = _growth(30, 6)
    for case, terms, formula in (("intercept", "intercept", "1"), ("slope too", "int t", "t")):
        random = f"random {terms} / subject=id type=un;"
        yield _against_lme4(bench, case, frame, random, f"({formula} | id)")
