"""The subset search against brute force, and against problems whose answer is known."""

from itertools import combinations, islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import hadamard

from procreg.engine.subsets import schedule, walk
from procreg.engine.subsets.search import Resources, best_subsets, most_listed

KINDS = ["independent", "factors", "duplicates", "dummies", "polynomial", "wide", "orthogonal"]
LEAST_ERROR_DF = {"adjrsq": 1, "aic": 1, "sbc": 1, "aicc": 3}


@pytest.fixture(params=["plain", "compiled", "seeded and refitted by numba"], scope="module")
def kernel(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(schedule, "_worth_trying_plain", lambda table: request.param == "plain")
        if request.param == "seeded and refitted by numba":
            patch.setattr(schedule, "_is_small", lambda table: False)
            patch.setattr(schedule, "_SEEDED_CANDIDATES", range(400))
            patch.setattr(schedule, "_FEW_LEFT_OUT", 0)
            patch.setattr(schedule, "has_entangled_estimates", lambda problem: False)
        patch.setattr(schedule, "_PLAIN_SECONDS", np.inf)
        yield


def centred(x, y):
    z = np.column_stack([x, y]).astype(float)
    return z - z.mean(axis=0)


def search(z, **options):
    return best_subsets(z.T @ z, df=len(z) - 1, **options)


def members(found):
    return [tuple(np.flatnonzero(mask).tolist()) for mask in found.masks]


def make(kind, count, noise, rng):
    n = {"wide": max(3, count - 2), "orthogonal": 16}.get(kind, 40)
    x = rng.normal(size=(n, count))
    if kind == "factors":
        x = 0.1 * x + rng.normal(size=(n, 2)) @ rng.normal(size=(2, count))
    elif kind == "duplicates":
        a, b, c, d = rng.integers(count, size=4)
        x[:, a], x[:, c] = 2 * x[:, b], 0.0
        x[:, d] = x[:, a] - x[:, 0]
    elif kind == "dummies":
        x = np.hstack([rng.integers(3, size=(n, 1)) == np.arange(3) for _ in range(4)])[:, :count]
    elif kind == "polynomial":
        x = rng.uniform(1, 3, size=(n, 1)) ** np.arange(1, count + 1)
    elif kind == "orthogonal":
        x = hadamard(16)[:, 1 : count + 1]
    error = hadamard(16)[:, -1] if kind == "orthogonal" else rng.normal(size=n)
    x = x / np.maximum(np.abs(x).max(axis=0), 1e-9)
    return centred(x, x @ rng.integers(-1, 2, size=count) + noise * error)


def fit(z, columns):
    """Gram-Schmidt in the regressors' order: the columns that pass the tolerance, and the SSE."""
    basis, kept = np.empty((len(z), 0)), []
    for column in [*columns, -1]:
        left = z[:, column]
        for _ in range(2):
            left = left - basis @ (basis.T @ left)
        if column >= 0 and left @ left > 1e-7 * (z[:, column] @ z[:, column]):
            basis = np.column_stack([basis, left / np.linalg.norm(left)])
            kept.append(column)
    return kept, left @ left


def score_of(rank_by, sse, size, df, n, variance):
    """The criterion, or for those with a logarithm a rising function of it."""
    p = n - df + size
    if rank_by in ("aic", "aicc", "sbc"):
        aicc = n * (n + p) / max(n - p - 2, 1)
        return sse * np.exp({"aic": 2 * p, "aicc": aicc, "sbc": p * np.log(n)}[rank_by] / n)
    if rank_by == "adjrsq":
        return sse / (df - size)
    return sse + 2 * size * variance if rank_by == "cp" else sse


def brute_force(z, best, rank_by, forced, start, stop, variance):
    rank = len(fit(z, range(forced))[0])
    total, df, pools = z[:, -1] @ z[:, -1], len(z) - 1 - rank, {}
    for size in range(start, min(stop, df - LEAST_ERROR_DF.get(rank_by, 0)) + 1):
        for subset in combinations(range(forced, z.shape[1] - 1), size):
            columns = (*range(forced), *subset)
            kept, sse = fit(z, columns)
            if len(kept) == rank + size:
                sse = sse if sse > 1e-24 * total else 0.0
                score = score_of(rank_by, sse, size, df, len(z), variance)
                entry = (float(f"{score:.7e}"), size, columns, sse)
                pools.setdefault(size if rank_by == "rsquare" else 0, []).append(entry)
    return [entry[2:] for pool in pools.values() for entry in sorted(pool)[:best]]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    kind=st.sampled_from(KINDS),
    count=st.integers(3, 9),
    noise=st.sampled_from([0.0, 0.01, 1.0]),
    best=st.sampled_from([1, 2, 5, 300]),
    rank_by=st.sampled_from(["rsquare", "rsquare", "cp", *LEAST_ERROR_DF]),
    forced=st.sampled_from([0, 0, 1, 3]),
    start=st.sampled_from([0, 1, 1, 3]),
    stop=st.sampled_from([1, 2, 3, 5, 20, 20]),
    seed=st.integers(0, 10**6),
)
def test_equals_brute_force(kernel, kind, count, noise, seed, **options):
    z = make(kind, count, noise, np.random.default_rng(seed))
    expected = brute_force(z, variance=0.37, **options)
    found = best_subsets(z, is_factor=True, df=len(z) - 1, variance=0.37, **options)
    assert members(found) == [columns for columns, _ in expected]
    assert found.sse == pytest.approx([sse for _, sse in expected], rel=1e-7)
    if kind != "polynomial":
        assert members(search(z, variance=0.37, **options)) == members(found)


@pytest.mark.parametrize("kind", KINDS)
def test_pruned_search_agrees_with_the_full_list(kernel, kind):
    z = make(kind, 12, 0.5, np.random.default_rng(1))
    everything, found = search(z, best=None), search(z, best=3)
    places = np.arange(len(everything)) - np.searchsorted(everything.sizes, everything.sizes)
    assert np.array_equal(found.masks, everything.masks[places < 3])


def test_coefficients_equal_least_squares():
    rng = np.random.default_rng(2)
    x = rng.normal(size=(30, 7)) * 10.0 ** np.arange(-3, 4)
    z = centred(x, rng.normal(size=30))
    found = search(z, best=2, forced=2, start=0)
    assert len(found) == 10
    for mask, slopes in zip(found.masks, found.coefficients, strict=True):
        assert slopes[mask] == pytest.approx(np.linalg.lstsq(z[:, :-1][:, mask], z[:, -1])[0])
        assert np.isnan(slopes[~mask]).all()


def test_a_redundant_forced_variable_gets_slope_zero():
    rng = np.random.default_rng(3)
    x = rng.normal(size=(20, 5))
    x[:, 1] = 3 * x[:, 0]
    found = search(centred(x, rng.normal(size=20)), best=1, forced=2)
    assert found.forced_rank == 1
    assert found.coefficients[:, 1].tolist() == [0, 0, 0]


def test_units_do_not_matter():
    z = make("factors", 12, 1.0, np.random.default_rng(4))
    rescaled = z * 10.0 ** np.linspace(-60, 60, 13)
    assert members(search(rescaled, best=3)) == members(search(z, best=3))


def test_thirty_orthogonal_candidates(kernel):
    columns = hadamard(64)
    z = centred(columns[:, 1:31], columns[:, 1:31] @ np.arange(1, 31) + 10 * columns[:, 63])
    found = search(z, best=2)
    assert len(found) == 59
    assert members(found)[:4] == [(29,), (28,), (28, 29), (27, 29)]
    explained = found.masks @ np.arange(1, 31) ** 2
    assert found.sse == pytest.approx(64 * (9555 - explained))
    assert found.nodes < 5000


@pytest.mark.parametrize(
    "case", ["equal effects", "no effects", "perfect fit", "constant response"]
)
def test_billions_of_ties_go_to_the_earliest_variables(case):
    x, error = hadamard(64)[:, 1:41], hadamard(64)[:, 63]
    y = {"equal effects": x.sum(axis=1) + error, "no effects": error}.get(case, 0 * error)
    if case == "perfect fit":
        x = np.random.default_rng(5).normal(size=(64, 40))
        y = x[:, 0]
    found = search(centred(x, y), best=3, start=2)
    expected = [s for size in range(2, 41) for s in islice(combinations(range(40), size), 3)]
    assert members(found) == expected


def test_a_factor_tells_nearly_perfect_fits_apart():
    rng = np.random.default_rng(6)
    x = rng.normal(size=(40, 9))
    z = centred(x, x[:, 3] + x[:, 5] + 1e-9 * rng.normal(size=40))
    found = best_subsets(z, is_factor=True, df=39, best=2)
    assert members(found) == [columns for columns, _ in brute_force(z, 2, "rsquare", 0, 1, 9, 0)]


@pytest.mark.parametrize("rows", [60, 400])
def test_pairs_among_hundreds_of_candidates(rows):
    rng = np.random.default_rng(7)
    x = rng.normal(size=(rows, 300))
    x[:, 250] = x[:, 70] + 0.01 * rng.normal(size=rows)
    y = 100 * (x[:, 250] - x[:, 70]) + 0.1 * rng.normal(size=rows)  # neither is any use alone
    found = search(centred(x, y), best=5, stop=2)
    assert found.sizes.tolist() == [1] * 5 + [2] * 5
    assert members(found)[5] == (70, 250)


def test_a_stack_too_shallow_for_the_search_changes_nothing(monkeypatch):
    z = make("factors", 14, 1.0, np.random.default_rng(8))
    expected = members(search(z, best=2))
    monkeypatch.setattr(walk, "_STACK_CELLS", 0)
    assert members(search(z, best=2, resources=Resources(threads=1))) == expected


@pytest.mark.parametrize("options", [{"start": 9}, {"stop": 0}, {"forced": 4}, {"best": 0}])
def test_nothing_to_list(options):
    found = search(make("independent", 4, 1.0, np.random.default_rng(9)), **{"best": 1, **options})
    assert found.coefficients.shape == (0, 4)


def test_most_listed():
    assert most_listed(10, None, "rsquare") == 1023
    assert most_listed(30, 2, "rsquare") == 59
    assert most_listed(1000, 1000, "cp", stop=2) == 1000
