"""Selection among more candidates than there are rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import procreg
from benchmarks.designs import model, names, problem
from benchmarks.harness import Bench, Result, Timed, clock, compare, row

_STEPS = 12


@row("wide-lasso", "12 LASSO steps, 400 rows by 2,500", {"scikit-learn": 1})
def lasso_steps(bench: Bench) -> Iterator[Result]:
    frame = problem("independent", "strong", bench.size(400, 100), bench.size(2500, 500))
    yield _against_lars_path("means near 0", frame)
    yield _against_lars_path("means far from 0", frame + 1000)


def _against_lars_path(case: str, frame: pd.DataFrame) -> Result:
    from sklearn.linear_model import lars_path

    x, y, formula = frame[names(frame.shape[1] - 1)].to_numpy(), frame["y"].to_numpy(), model(frame)

    def active() -> np.ndarray:
        centred = x - x.mean(axis=0)
        centred /= np.linalg.norm(centred, axis=0)
        return np.sort(lars_path(centred, y - y.mean(), method="lasso", max_iter=_STEPS)[1])

    seconds, selected = clock(
        lambda: procreg.glmselect(frame, formula, selection="lasso", steps=_STEPS).selected
    )
    ours = Timed(seconds, [frame.columns.get_loc(name) for name in selected])
    return compare(case, "scikit-learn", ours, clock(active))
