"""Long searches: threads, executors, progress, interruption and compilation."""

import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from procreg.engine.subsets import forecast, schedule
from procreg.engine.subsets.search import Resources, best_subsets


def cross(count, twins=0):
    """Equal effects of equally correlated candidates: the hardest design for our bounds."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, count)) + rng.normal(size=(300, 1))
    x[:, :twins] = x[:, count - twins :]
    z = np.column_stack([x, x.sum(axis=1) + 3 * rng.normal(size=300)])
    return z.T @ z


def search(matrix, **resources):
    return best_subsets(matrix, df=300, best=4, resources=Resources(**resources))


@pytest.fixture
def short_slices(monkeypatch):
    for name in ("_SHORT_SLICE", "_REMOTE_AFTER", "_PLAIN_SECONDS"):
        monkeypatch.setattr(schedule, name, 0.0)


@pytest.mark.parametrize("threads", [2, 7])
def test_the_answer_does_not_depend_on_threads(short_slices, threads):
    matrix = cross(25, twins=2)  # twins tie
    alone, together = search(matrix, threads=1), search(matrix, threads=threads)
    assert np.array_equal(alone.masks, together.masks)
    assert np.array_equal(alone.sse, together.sse)


class PicklingExecutor(ThreadPoolExecutor):
    calls = 0

    def submit(self, function, *arguments):
        self.calls += 1
        function, arguments = pickle.loads(pickle.dumps((function, arguments)))
        return super().submit(lambda: pickle.loads(pickle.dumps(function(*arguments))))


def test_slices_travel_through_an_executor(short_slices):
    matrix = cross(26)
    with PicklingExecutor(3) as executor:
        remote = search(matrix, threads=3, executor=executor)
    assert executor.calls > 3
    assert np.array_equal(remote.masks, search(matrix, threads=1).masks)


@pytest.mark.parametrize("threads", [1, 3])
def test_progress_is_reported_and_an_interrupt_ends_the_search(short_slices, threads):
    reports, before = [], threading.active_count()

    def on_progress(share, nodes):
        reports.append((share, nodes))
        if len(reports) == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        search(cross(70), threads=threads, on_progress=on_progress)
    assert reports == sorted(reports)
    assert 0 <= reports[0][0] <= reports[-1][0] < 1
    assert reports[0][1] < reports[-1][1]
    assert threading.active_count() == before


def run_fresh(count, **environment):
    program = f"""
import sys
import numpy as np
from procreg.engine.subsets.search import Resources, best_subsets
z = np.random.default_rng(0).normal(size=(100, {count} + 1))
resources = Resources(on_compile=lambda: print("compiling"))
print(len(best_subsets(z.T @ z, df=100, best=2, resources=resources)), "numba" in sys.modules)
"""
    command = [sys.executable, "-c", program]
    return subprocess.check_output(command, env=os.environ | environment, text=True).split()


def test_a_small_search_does_not_import_numba():
    assert run_fresh(18) == ["35", "False"]


def test_compilation_is_announced_once(tmp_path):
    assert run_fresh(40, NUMBA_CACHE_DIR=str(tmp_path)) == ["compiling", "79", "True"]
    assert run_fresh(40, NUMBA_CACHE_DIR=str(tmp_path)) == ["79", "True"]


class Hopeless(Exception):
    pass


def give_up():
    raise Hopeless


@pytest.mark.parametrize(("rows", "count"), [(300, 90), (20, 200)])
def test_a_hopeless_search_says_so(monkeypatch, rows, count):
    monkeypatch.setattr(schedule, "_FORECAST_AFTER", 0.05)
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, count)) + rng.normal(size=(rows, 1))
    z = np.column_stack([x, x.sum(axis=1) + 3 * rng.normal(size=rows)])
    with pytest.raises(Hopeless):
        best_subsets(z.T @ z, df=rows, best=4, resources=Resources(on_hopeless=give_up))


def test_a_hopeless_search_by_cp_says_so(monkeypatch):
    monkeypatch.setattr(schedule, "_FORECAST_AFTER", 0.05)
    monkeypatch.setattr(schedule, "_HOPELESS", 600.0)
    z = np.random.default_rng(0).normal(size=(400, 201))
    z[:, 1:-1] += 0.9 * z[:, :-2]
    resources = Resources(threads=1, on_hopeless=give_up)
    with pytest.raises(Hopeless):
        best_subsets(z.T @ z, df=400, best=4, rank_by="cp", variance=1.0, resources=resources)


def test_the_forecast_is_near_the_true_count_of_nodes(monkeypatch):
    estimates = []

    def estimate(seconds, job, root, cuts, node_rate):
        estimates.append(forecast.estimate_nodes(job, root, cuts, np.inf))
        return True

    monkeypatch.setattr(schedule, "will_outlast", estimate)
    monkeypatch.setattr(schedule, "_FORECAST_AFTER", 0.0)
    monkeypatch.setattr(schedule, "_LONG_SLICE", 0.002)
    monkeypatch.setattr(forecast, "_SAMPLE_SECONDS", -1.0)  # so that no clock decides the sample
    monkeypatch.setattr(forecast, "_LEAST_UNFINISHED", 8)
    z = np.random.default_rng(1).normal(size=(400, 61))
    z[:, 1:-1] += 0.9 * z[:, :-2]
    resources = Resources(threads=1, on_hopeless=lambda: None)
    found = best_subsets(z.T @ z, df=400, best=1, rank_by="cp", variance=1.0, resources=resources)
    assert found.nodes / 10 < estimates[0] < found.nodes * 10


def test_a_search_that_will_end_is_not_called_hopeless(monkeypatch):
    monkeypatch.setattr(schedule, "_FORECAST_AFTER", 0.0)
    monkeypatch.setattr(schedule, "_LONG_SLICE", 0.002)
    assert len(search(cross(34), threads=1, on_hopeless=give_up)) == 4 * 33 + 1
