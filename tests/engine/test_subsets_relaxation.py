"""The strong bound and the seeds: against brute force, and against a search without them."""

from itertools import combinations, islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import hadamard

from procreg.engine.subsets import kernel, relaxation, schedule, walk
from procreg.engine.subsets.search import Resources, best_subsets

CRITERIA = ["rsquare", "adjrsq", "cp", "aic", "aicc", "sbc"]


def cross_products(seed, rows, count, correlation, signal):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, count))
    for j in range(1, count):
        x[:, j] = correlation * x[:, j - 1] + (1 - correlation**2) ** 0.5 * x[:, j]
    y = signal * x @ (rng.normal(size=count) * (rng.random(count) < 0.3)) + rng.normal(size=rows)
    z = np.column_stack([x, y])
    return z.T @ z


def search(matrix, rows, **options):
    alone = Resources(threads=1)
    return best_subsets(matrix, df=rows, intercept=False, variance=1.0, resources=alone, **options)


def relax_everywhere(patch):
    """Compiled code keeps its constants, so this runs the same source uncompiled."""
    calls, is_worth = [], kernel._is_worth_relaxing

    def relax(*arguments):
        calls.append(True)
        return relaxation.relax(*arguments)

    patch.setattr(schedule, "_worth_trying_plain", lambda table: False)
    patch.setattr(schedule, "load_kernel", lambda *_: None)
    patch.setattr(walk, "_compiled", lambda: kernel.descend)
    patch.setattr(walk, "_BUDGET_COMPILED", 100)
    patch.setattr(schedule, "_SHORT_SLICE", 0.0)
    patch.setattr(walk, "_PATIENCE", 0)
    patch.setattr(kernel, "_NARROWEST_RELAXED", 0)
    patch.setattr(kernel, "_is_worth_relaxing", lambda *node: is_worth(*node[:-1], np.inf))
    patch.setattr(kernel, "relax", relax)
    return calls


@pytest.mark.parametrize("rank_by", CRITERIA)
@pytest.mark.parametrize(("correlation", "signal"), [(0.0, 0.2), (0.9, 1.0), (-0.5, 0.5)])
def test_relaxing_every_node_equals_brute_force(monkeypatch, rank_by, correlation, signal):
    matrix = cross_products(len(rank_by), 30, 12, correlation, signal)
    everything = search(matrix, 30, best=None, rank_by=rank_by)
    pools = everything.sizes if rank_by == "rsquare" else np.zeros(len(everything))
    places = np.arange(len(everything)) - np.searchsorted(pools, pools)
    calls = relax_everywhere(monkeypatch)
    winners = search(matrix, 30, best=8, rank_by=rank_by)
    assert np.array_equal(winners.masks, everything.masks[places < 8])
    assert calls


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10**6),
    rows=st.sampled_from([50, 200]),
    count=st.integers(33, 38),
    correlation=st.sampled_from([0.0, 0.5, 0.95]),
    signal=st.sampled_from([0.0, 0.1, 1.0, 1e4]),
    rank_by=st.sampled_from(CRITERIA),
    best=st.sampled_from([1, 4, 40]),
    forced=st.sampled_from([0, 2]),
    limits=st.sampled_from([(0, None), (1, None), (1, 7), (20, None)]),
)
def test_the_strong_bound_changes_no_answer(seed, rows, count, correlation, signal, **options):
    matrix = cross_products(seed, rows, count, correlation, signal)
    options["start"], options["stop"] = options.pop("limits")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(walk, "_BUDGET_COMPILED", 20_000)
        patch.setattr(walk, "_PATIENCE", 0)
        strong = search(matrix, rows, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(walk, "_WIDEST_RELAXED", 0)
        patch.setattr(schedule, "_SEEDED_CANDIDATES", 0)
        quick = search(matrix, rows, **options)
    assert np.array_equal(strong.masks, quick.masks)
    assert np.array_equal(strong.sse, quick.sse)


@pytest.mark.parametrize(("count", "correlation"), [(150, 0.0), (90, 0.7)])
def test_many_candidates_take_few_nodes(count, correlation):
    matrix = cross_products(1, 1000, count, correlation, 1.0)
    assert search(matrix, 1000, best=5, rank_by="cp").nodes < 20_000


@pytest.mark.parametrize("rank_by", ["cp", "sbc"])
def test_ties_among_all_sizes_go_to_the_earliest_variables(monkeypatch, rank_by):
    monkeypatch.setattr(walk, "_BUDGET_COMPILED", 5000)
    x = hadamard(128)[:, 1:61]
    z = np.column_stack([x, x.sum(axis=1) + hadamard(128)[:, -1]])
    winners = search(z.T @ z, 128, best=3, rank_by=rank_by, start=30, stop=30)
    expected = islice(combinations(range(60), 30), 3)
    assert [tuple(np.flatnonzero(mask)) for mask in winners.masks] == list(expected)
