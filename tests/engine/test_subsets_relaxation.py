"""The strong bound and the seeds: against brute force, and against a search without them."""

from itertools import combinations, islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import hadamard

from procreg.engine.subsets import kernel, lanes, relaxation, schedule, walk
from procreg.engine.subsets.compiler import climb
from procreg.engine.subsets.local_search import MoveRules
from procreg.engine.subsets.problem import prepare
from procreg.engine.subsets.search import Resources, best_subsets
from procreg.engine.subsets.state import DIAGONAL

CRITERIA = ["rsquare", "adjrsq", "cp", "aic", "aicc", "sbc"]


@pytest.fixture(autouse=True, scope="module")
def seed_every_search():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(schedule, "_SEEDED_CANDIDATES", range(400))
        patch.setattr(schedule, "_FEW_LEFT_OUT", 0)
        yield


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


def sse_of_each(matrix, members):
    """By the normal equations, for a row of members each."""
    cross = matrix[members, -1][:, :, None]
    slopes = np.linalg.solve(matrix[members[:, :, None], members[:, None]], cross)
    return matrix[-1, -1] - (cross * slopes).sum(axis=(1, 2))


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


@pytest.mark.parametrize("correlation", [0.0, 0.95, -0.95])
def test_each_diagonal_in_use_is_positive_and_leaves_a_semidefinite_rest(monkeypatch, correlation):
    relax_everywhere(monkeypatch)
    least, relaxed_floor = [], relaxation.relaxed_floor

    def checked(stack, bounds, setting, scratch, space, level):
        m = stack.free[level]
        cov, d = stack.cov[stack.slot[level], :m, :m], space.solution[DIAGONAL, :m]
        least.append(min(d.min(), np.linalg.eigvalsh(cov - np.diag(d))[0] + 1e-14))
        return relaxed_floor(stack, bounds, setting, scratch, space, level)

    monkeypatch.setattr(relaxation, "relaxed_floor", checked)
    search(cross_products(3, 40, 14, correlation, 0.3), 40, best=8, rank_by="cp")
    assert min(least) > 0


@pytest.mark.parametrize("rank_by", ["rsquare", "adjrsq", "cp", "sbc"])
@pytest.mark.parametrize(("correlation", "signal"), [(0.0, 0.0), (0.8, 0.3)])
def test_the_compiled_strong_bound_equals_brute_force(monkeypatch, rank_by, correlation, signal):
    matrix = cross_products(len(rank_by), 40, 17, correlation, signal)
    monkeypatch.setattr(schedule, "_is_small", lambda table: False)
    monkeypatch.setattr(walk, "_PATIENCE", 0)
    members = [np.array([*combinations(range(17), size)]) for size in range(1, 18)]
    sse = np.concatenate([sse_of_each(matrix, chosen) for chosen in members])
    sizes = np.concatenate([np.full(*chosen.shape) for chosen in members])
    scores = {
        "rsquare": sse,
        "adjrsq": sse / (40 - sizes),
        "cp": sse + 2 * sizes,
        "sbc": 40 * np.log(sse) + np.log(40) * sizes,
    }[rank_by]
    pools = sizes * (rank_by == "rsquare")
    order = np.lexsort([scores, pools])
    places = np.arange(len(order)) - np.searchsorted(pools, pools)
    for best in (1, 6):
        winners = search(matrix, 40, best=best, rank_by=rank_by)
        assert winners.sse == pytest.approx(sse[order[places < best]], rel=1e-9)


@pytest.mark.parametrize("rank_by", ["rsquare", "cp"])
def test_what_fresh_memory_holds_does_not_matter(monkeypatch, rank_by):
    matrix = cross_products(2, 200, 43, 0.7, 0.1)
    monkeypatch.setattr(walk, "_PATIENCE", 0)
    expected = search(matrix, 200, best=3, rank_by=rank_by)
    monkeypatch.setattr(walk, "empty_rows", lambda *shape: lanes.zero_rows(*shape) + np.nan)
    assert np.array_equal(search(matrix, 200, best=3, rank_by=rank_by).masks, expected.masks)


@pytest.mark.parametrize(("seed", "start"), [(0, 0), (1, 0), (2, 9), (3, 2)])
def test_no_move_of_one_or_two_variables_improves_on_a_climb(seed, start):
    matrix, count, stop = cross_products(seed, 40, 14, 0.8, 0.5), 14, 10
    swept, is_in = lanes.zero_rows(*matrix.shape), np.zeros(count, bool)
    swept[:, : count + 1] = matrix
    rules = MoveRules(np.ones(stop + 1), 2.0 * np.arange(stop + 1), start, 1e-9)
    climb(swept, is_in, rules, np.full((count + 1, count), np.inf))

    def score(members):
        chosen = np.array([sorted(members)], int)
        is_allowed = start <= len(members) <= stop
        return sse_of_each(matrix, chosen)[0] + 2 * len(members) if is_allowed else np.inf

    found = set(np.flatnonzero(is_in))
    assert score(found) < min(score(found ^ {j, k}) for j in range(count) for k in range(j + 1))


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
        patch.setattr(schedule, "_SEEDED_CANDIDATES", ())
        quick = search(matrix, rows, **options)
    assert np.array_equal(strong.masks, quick.masks)
    assert np.array_equal(strong.sse, quick.sse)


@pytest.mark.parametrize(("count", "correlation"), [(150, 0.0), (200, 0.0), (90, 0.7)])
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


@pytest.mark.parametrize(
    ("rows", "correlation", "expected"),
    [(53, 0.0, True), (500, 0.0, False), (500, 0.8, False), (1000, 0.95, False)],
)
def test_few_rows_and_not_correlation_put_off_the_strong_bound(
    monkeypatch, rows, correlation, expected
):
    """With many rows, autocorrelated slopes have a tridiagonal correlation: eigenvalues below 2."""
    verdicts, judge = [], schedule.has_entangled_estimates
    monkeypatch.setattr(
        schedule, "has_entangled_estimates", lambda problem: verdicts.append(judge(problem))
    )
    search(cross_products(1, rows, 50, correlation, 1.0), rows, rank_by="sbc", best=1)
    assert verdicts == [expected]


def test_raw_powers_are_entangled_however_many_the_rows():
    rng = np.random.default_rng(0)
    powers = (rng.uniform(0, 2, (1000, 10, 1)) ** [1, 2, 3]).reshape(1000, -1)
    data = np.column_stack([powers - powers.mean(axis=0), rng.normal(size=1000)])
    assert schedule.has_entangled_estimates(prepare(data.T @ data, False, 999, 0, 1e-7))
