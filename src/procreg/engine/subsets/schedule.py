"""Runs a search in slices: uncompiled while it is small, then compiled, then on every core."""

import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import cached_property

import numpy as np

from procreg.engine.subsets.forecast import will_outlast
from procreg.engine.subsets.seeds import find_seeds, has_entangled_estimates
from procreg.engine.subsets.slices import SliceResult, Work, as_subtrees, run_slice
from procreg.engine.subsets.table import WinnerTable
from procreg.engine.subsets.walk import Job, Subtree, Walk, load_kernel
from procreg.record import record

# Loading the compiled kernel takes about half a second. Once a process has spent as long without
# it, on one search or on many, loading it is the better bet.
_PLAIN_SECONDS = 0.5
_PLAIN_CANDIDATES = 32
_plain_spent = 0.0
_REFIT_CANDIDATES = 400  # with more, LAPACK fits subsets as fast as our compiled loop

_SHORT_SLICE, _LONG_SLICE, _REMOTE_SLICE = 0.004, 0.1, 1.0
# With fewer, the quick bounds finish sooner. The local search costs up to their cube.
_SEEDED_CANDIDATES = range(45, 401)
_FEW_LEFT_OUT = 10  # if the best subset leaves out fewer, the quick bounds are tight
_FORECAST_AFTER, _HOPELESS = 5.0, 4 * 3600.0
# A search that ends sooner is not worth dividing, or sending away.
_THREADS_AFTER, _REMOTE_AFTER = 0.02, 1.0


@record(slots=True)
class Resources:
    """Where a long search runs and whom it tells. Callbacks run on the caller's thread."""

    threads: int | None = None  # slices at once; by default `executor.slots`, or one a core
    executor: Executor | None = None  # runs the slices of a long search in place of our threads
    on_progress: Callable[[float, int], None] | None = None  # rough share done, nodes visited
    on_compile: Callable[[], None] | None = None  # before the kernel's first compilation
    on_hopeless: Callable[[], None] | None = None  # once, if the search looks set to take hours


def explore(table: WinnerTable, resources: Resources) -> int:
    """Fill the table and return the number of nodes visited. An exception abandons the search."""
    search = _Scheduler(table, resources)
    if _worth_trying_plain(table):
        search.run_plain()
    if search.waiting:
        search.compile()
        if table.ranking.is_pooled and table.problem.count in _SEEDED_CANDIDATES:
            search.seed()
        threads = resources.threads or getattr(resources.executor, "slots", 0) or _cores()
        if resources.executor is not None:
            search.run_alone(_REMOTE_AFTER)
            search.run_on(resources.executor, threads, remote=True)
        else:
            search.run_alone(_THREADS_AFTER if threads > 1 else np.inf)
            if search.waiting:
                with ThreadPoolExecutor(threads) as pool:
                    search.run_on(pool, threads, remote=False)
    return search.nodes


def _is_small(table: WinnerTable) -> bool:
    count, stop = table.problem.count, table.ranking.stop
    return count <= _PLAIN_CANDIDATES or count ** min(stop, 4) <= 100_000


def _worth_trying_plain(table: WinnerTable) -> bool:
    loaded = "procreg.engine.subsets.compiler" in sys.modules
    return _is_small(table) and not loaded and _plain_spent < _PLAIN_SECONDS


def _cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


class _Scheduler:
    def __init__(self, table: WinnerTable, resources: Resources) -> None:
        self.table, self.resources = table, resources
        self.job = Job(table.problem, table.ranking, compiled=False)
        self.root = Subtree(np.empty(0, int), np.arange(table.problem.count), False, 1.0)
        self.waiting: Work = [self.root]
        self.nodes, self.done = 0, 0.0
        self.began, self.forecast_at = time.perf_counter(), _FORECAST_AFTER

    def run_plain(self) -> None:
        global _plain_spent
        # CPU time, so that a busy machine does not send a small search to the compiler.
        while self.waiting and _plain_spent < _PLAIN_SECONDS:
            began = time.thread_time()
            self.run_alone(_LONG_SLICE)
            _plain_spent += time.thread_time() - began

    def compile(self) -> None:
        problem = self.job.problem
        # The problem alone decides this, so that its numbers are the same in every run.
        refit = not _is_small(self.table) and problem.count <= _REFIT_CANDIDATES
        self.job = self.job._replace(problem=replace(problem, compiled=refit), compiled=True)
        self._dissolve()
        load_kernel(self.job, self.table, self.resources.on_compile)
        self.began = time.perf_counter()

    def seed(self) -> None:
        """With good subsets in hand, the strong bound repays its cost from the root on."""
        table, problem = self.table, self.job.problem
        seeds = find_seeds(table)
        if problem.count - seeds[0].sum() >= _FEW_LEFT_OUT:
            table.add(problem.fit(seeds))
            if self._suits_eagerness:
                self.job = self.job._replace(is_long=True, eager=True)

    @cached_property
    def _suits_eagerness(self) -> bool:
        return self.table.ranking.is_pooled and not has_entangled_estimates(self.job.problem)

    def run_alone(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        while self.waiting:
            work, self.waiting = self.waiting, []
            self._absorb(run_slice(self.job, work, self.table.cuts, min(seconds, _LONG_SLICE)))
            self._report()
            if time.perf_counter() >= deadline:
                break

    def run_on(self, executor: Executor, slots: int, remote: bool) -> None:
        """Keep `slots` slices in flight. Each starts from the bounds that all earlier ones left."""
        running: dict[Future[SliceResult], float] = {}
        self.job = self.job._replace(is_long=True, eager=self._suits_eagerness)
        if remote:
            self._dissolve()
        try:
            while self.waiting or running:
                self._divide(2 * slots)
                spare = len(self.waiting) + len(running) > slots
                seconds = self._slice_length(spare, _REMOTE_SLICE if remote else _LONG_SLICE)
                while self.waiting and len(running) < slots:
                    work = self._next_work(slots)
                    share, cuts = _share(work), self.table.cuts
                    running[executor.submit(run_slice, self.job, work, cuts, seconds, remote)] = (
                        share
                    )
                # The timeout lets Ctrl-C through on Windows.
                for future in wait(running, _LONG_SLICE, FIRST_COMPLETED).done:
                    del running[future]
                    self._absorb(future.result())
                self._report(sum(running.values()))
        finally:
            for future in running:
                future.cancel()

    def _slice_length(self, spare_work: bool, longest: float) -> float:
        """Slices grow with the search, but stay short while a core may be waiting for work."""
        shortest = longest * _SHORT_SLICE / _LONG_SLICE
        grown = (time.perf_counter() - self.began) / 16 if spare_work else 0.0
        return min(max(grown, shortest), longest)

    def _next_work(self, slots: int) -> Work:
        cut = len(self.waiting) - max(1, len(self.waiting) // (2 * slots))
        work, self.waiting = self.waiting[cut:], self.waiting[:cut]
        return work

    def _divide(self, wanted: int) -> None:
        for walk in [item for item in self.waiting if isinstance(item, Walk)]:
            if walk.ripe and len(self.waiting) < wanted:
                self.waiting[:0] = walk.give_up(wanted - len(self.waiting))

    def _dissolve(self) -> None:
        self.waiting = [*as_subtrees(self.waiting)]

    def _absorb(self, result: SliceResult) -> None:
        self.table.add(result.fits)
        self.waiting += result.rest
        self.nodes += result.nodes

    def _report(self, running: float = 0.0) -> None:
        if self.resources.on_progress and (self.waiting or running):
            self.done = max(self.done, 1.0 - running - _share(self.waiting))
            self.resources.on_progress(float(self.done), self.nodes)
        if self.job.compiled and (self.waiting or running):
            self._forecast()

    def _forecast(self) -> None:
        """Look ahead at ever longer intervals, until there is bad news."""
        elapsed = time.perf_counter() - self.began
        if self.resources.on_hopeless is None or elapsed < self.forecast_at:
            return
        self.forecast_at = 6 * elapsed
        if will_outlast(_HOPELESS, self.job, self.root, self.table.cuts, self.nodes / elapsed):
            self.forecast_at = np.inf
            self.resources.on_hopeless()


def _share(work: Work) -> float:
    return sum(item.share for item in work)
