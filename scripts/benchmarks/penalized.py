"""CP and ADJRSQ against a specialized search with the perspective bound, each on one thread.

The peer is not part of this project. PROCREG_PENALIZED_SKETCH names a Python file with:

    lowest_cp(x, y, count)      the `count` lowest Cp, rising; the empty model is a candidate
    diagonal(G)                 the diagonal with which its search starts
    search(G, c, base, b, d, settled, penalty, best)
                                fills `best` with the lowest values of SSE + penalty * size
"""

import sys
from collections.abc import Iterator
from functools import partial
from importlib.util import module_from_spec, spec_from_file_location
from types import ModuleType

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import procreg
from benchmarks.designs import model, problem
from benchmarks.harness import Bench, Result, Timed, clock, compare, peer_file, row

_PEER = "penalized sketch"
# Design, signal, candidates, method and BEST=. These played no part in tuning the search.
_CASES = [
    ("independent", "ten", 85, "cp", 1),
    ("independent", "no", 95, "cp", 1),
    ("independent", "ten", 100, "cp", 100),
    ("independent", "weak", 110, "cp", 5),
    ("independent", "strong", 125, "cp", 1),
    ("independent", "ten", 150, "cp", 1),
    ("independent", "sparse", 140, "cp", 140),
    ("independent", "ten", 90, "adjrsq", 1),
    ("independent", "strong", 105, "adjrsq", 105),
    ("independent", "sparse", 150, "adjrsq", 1),
    ("autocorrelated", "ten", 80, "cp", 1),
    ("autocorrelated", "strong", 90, "cp", 10),
    ("autocorrelated", "ten", 100, "adjrsq", 1),
    ("blocks", "ten", 100, "cp", 1),
    ("equicorrelated", "sparse", 95, "cp", 95),
    ("factors", "ten", 85, "adjrsq", 5),
]


@row("sketch", "CP or ADJRSQ, 80 to 150 candidates, one thread", {_PEER: 2}, least=2)
def against_the_sketch(bench: Bench) -> Iterator[Result]:
    sketch = _load_sketch()
    compare_on = partial(compare_searches, sketch)
    compare_on(problem("independent", "ten", 1000, 40), "cp", 1, "")  # compiles both
    for kind, signal, count, method, best in _CASES[:: bench.size(1, 5)]:
        frame = problem(kind, signal, 1000, bench.size(count, 40))
        case = f"{method}, best {best} of {frame.shape[1] - 1}, {kind}, {signal}"
        yield compare_on(frame, method, best, case)


def compare_searches(
    sketch: ModuleType, frame: pd.DataFrame, method: str, best: int, case: str
) -> Result:
    options = {"selection": method, "best": best, "start": 0, "threads": 1}
    x, y = frame.to_numpy()[:, :-1], frame["y"].to_numpy()
    with threadpool_limits(1):
        timed = partial(clock, warm_up=False, patience=0.5)
        seconds, outest = timed(lambda: procreg.reg(frame, model(frame), **options).outest)
        if method == "cp":
            scores, theirs = outest["_CP_"], timed(lambda: sketch.lowest_cp(x, y, best))
        else:
            # The sketch has no ADJRSQ, so it is told the MSE of our last subset. Those that beat
            # it are just those that do so on SSE + MSE * size, which takes it one search.
            mse = outest["_RMSE_"] ** 2
            scores = np.sort(mse * outest["_EDF_"] / mse.max() + outest["_IN_"])
            theirs = timed(lambda: _lowest_penalized(sketch, x, y / mse.max() ** 0.5, best))
    return compare(case, _PEER, Timed(seconds, scores), theirs)


def _lowest_penalized(sketch: ModuleType, x: np.ndarray, y: np.ndarray, count: int) -> np.ndarray:
    """The lowest values of SSE + size."""
    x, y = x - x.mean(axis=0), y - y.mean()
    x /= np.linalg.norm(x, axis=0)
    gram, lowest = x.T @ x, np.full(count, 1e300)
    slopes = np.zeros(len(gram))
    sketch.search(gram, x.T @ y, y @ y, slopes, sketch.diagonal(gram), 0, 1.0, lowest)
    return np.sort(lowest)


def _load_sketch() -> ModuleType:
    spec = spec_from_file_location("sketch", peer_file(_PEER))
    sketch = sys.modules[spec.name] = module_from_spec(spec)  # numba resolves recursion there
    spec.loader.exec_module(sketch)
    return sketch
