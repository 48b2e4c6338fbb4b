"""Rows, peers and clocks."""

import os
import pkgutil
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

_R_PACKAGES = {
    "lmSubsets": ["lmSubsets"],
    "leaps": ["leaps"],
    "lme4": ["lme4"],
    "data.table": ["data.table"],
    "fread + leaps": ["data.table", "leaps"],
    "fread on its default threads + leaps": ["data.table", "leaps"],
    "R step": ["stats"],
    "R loess": ["stats"],
    "R lm": ["stats"],
    "MASS": ["MASS"],
    "robustbase": ["robustbase"],
}
_MODULES = {"scikit-learn": "sklearn", "statsmodels": "statsmodels"}
_FILE_VARIABLES = {"penalized sketch": "PROCREG_PENALIZED_SKETCH"}
# The fastest run counts. Each side runs three times, unless that takes over _LONG seconds, since
# first runs pay for fresh memory; then up to _REPEATS times, until it has used _PATIENCE seconds.
_REPEATS, _PATIENCE, _LONG = 15, 2.0, 12.0


class Timed(NamedTuple):
    seconds: float
    answer: Any  # None if the run was stopped at its time limit


class Result(NamedTuple):
    case: str
    peer: str
    ours: float
    theirs: Timed
    agree: bool | None  # None if the peer gave no answer

    @property
    def ratio(self) -> float:
        return self.theirs.seconds / self.ours


@dataclass(frozen=True)
class Bench:
    quick: bool
    folder: Path  # the working directory: empty, and removed after the row

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    def r(self, peer: str, frame: pd.DataFrame, timed: str, answer: str, limit: int = 120) -> Timed:
        """Time R code on the data frame `d`, its last column `y` and the matrix `x` of the rest.

        `answer` is a vector of numbers made from `result`, the value of `timed`.
        """
        frame.to_numpy(float).T.tofile(self.folder / "frame.bin")
        names = ", ".join(f'"{name}"' for name in frame.columns)
        program = f"""
            z <- matrix(readBin("frame.bin", "double", {frame.size}), ncol = {frame.shape[1]})
            colnames(z) <- c({names})
            d <- as.data.frame(z); x <- z[, -ncol(z)]; y <- z[, ncol(z)]
            times <- c()
            while (length(times) < {_REPEATS} &&
                   sum(times) < if (length(times) < 3) {_LONG} else {_PATIENCE}) {{
                began <- Sys.time()
                result <- {timed}
                times <- c(times, as.numeric(Sys.time() - began, units = "secs"))
            }}
            cat(sprintf("%.17g", c(min(times), {answer})))
        """
        try:
            # The margin covers R's start and a few quick runs, so that `limit` is a lower bound.
            printed = self.command(*self.r_command(peer, program), timeout=limit + _LONG + 1)
        except subprocess.TimeoutExpired:
            return Timed(limit, None)
        seconds, *numbers = map(float, printed.split())
        return Timed(seconds, np.array(numbers))

    def r_command(self, peer: str, program: str) -> list[str]:
        loads = "".join(f"suppressMessages(library({name}))\n" for name in _R_PACKAGES[peer])
        (self.folder / "peer.R").write_text(loads + program, encoding="utf-8")
        return ["Rscript", "peer.R"]

    def command(self, *words: str, timeout: float | None = None) -> str:
        done = subprocess.run(
            words, cwd=self.folder, capture_output=True, encoding="utf-8", timeout=timeout
        )
        if done.returncode:
            raise RuntimeError(f"{' '.join(words)} failed:\n{done.stderr[-2000:]}")
        return done.stdout


RowFunction = Callable[[Bench], Iterator[Result]]


class Row(NamedTuple):
    title: str
    goals: dict[str, float]  # for each peer, its time over ours, as a geometric mean of the cases
    least: float  # the goal for every single case
    function: RowFunction


_ROWS: dict[str, Row] = {}


def row(
    name: str, title: str, goals: dict[str, float], least: float = 0.0
) -> Callable[[RowFunction], RowFunction]:
    """Register a row. It runs if any of its peers is installed."""

    def register(function: RowFunction) -> RowFunction:
        _ROWS[name] = Row(title, goals, least, function)
        return function

    return register


def find_rows() -> dict[str, Row]:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        import_module(f"{__package__}.{module.name}")
    return _ROWS


@cache
def peer_file(peer: str) -> Path:
    """The file that the caller named. `installed` resolves it before a row changes folder."""
    return Path(os.environ.get(_FILE_VARIABLES[peer], "")).resolve()


@cache
def installed(peer: str) -> bool:
    """A peer that is in none of the tables needs only what procreg itself does."""
    if peer in _FILE_VARIABLES:
        return peer_file(peer).is_file()
    if peer not in _R_PACKAGES:
        return peer not in _MODULES or find_spec(_MODULES[peer]) is not None
    command = ["Rscript", "-e", ";".join(f"library({name})" for name in _R_PACKAGES[peer])]
    return (
        bool(shutil.which("Rscript"))
        and not subprocess.run(command, capture_output=True).returncode
    )


def clock(work: Callable[[], Any], warm_up: bool = True, patience: float = _PATIENCE) -> Timed:
    """The fastest of a few runs, by the wall clock. The warm-up pays for imports and caches."""
    if warm_up:
        work()
    times: list[float] = []
    while len(times) < _REPEATS and sum(times) < (_LONG if len(times) < 3 else patience):
        began = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - began)
    return Timed(min(times), answer)


def compare(case: str, peer: str, ours: Timed, theirs: Timed) -> Result:
    """Set two runs side by side. Their answers are numbers, which must agree to seven digits."""
    agree = None
    if theirs.answer is not None:
        mine, other = np.ravel(ours.answer), np.ravel(theirs.answer)
        agree = len(mine) == len(other) > 0 and np.allclose(mine, other, rtol=1e-7, atol=1e-10)
    return Result(case, peer, ours.seconds, theirs, agree)
