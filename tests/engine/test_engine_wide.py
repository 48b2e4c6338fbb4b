"""Wide data hold their rows in place of their crossproducts. Both routes must agree."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from sklearn.linear_model import lars_path

from procreg.engine.arrays import EngineError
from procreg.engine.least_squares.blocks import Block
from procreg.engine.least_squares.moments import Moments
from procreg.engine.least_squares.sample import Sample
from procreg.engine.selection.path import Rules
from procreg.engine.selection.scores import Scores
from procreg.engine.selection.shrinking import shrink
from procreg.engine.selection.stepping import step_through
from procreg.engine.selection.sweep import Sweep

seeded = settings(max_examples=12, deadline=None, derandomize=True)
seeds = st.integers(0, 10**6)
COUNT = 220


def awkward(seed, rows=60):
    """Correlated columns, among them a twin, a constant and a sum; then the response."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, COUNT)) + rng.normal(size=(rows, 1)) + 3
    x[:, 7], x[:, 8], x[:, 9] = -2 * x[:, 1], 0.1, x[:, 2] + x[:, 3] + x[:, 100]
    return np.column_stack([x, x[:, :5] @ [3, 2, -2, 1, 1] + rng.normal(size=rows)])


def multiplied(moments):
    return Moments(moments.n, moments.weight_sum, moments.mean, moments.mean_error, moments.css)


def both_routes(data, intercept=True):
    wide = Sample.of(Block(data))
    dense = Sample(wide.blocks, multiplied(Moments.of(Block(data))))
    assert wide.moments.is_wide
    assert not dense.moments.is_wide
    effects = [[column] for column in range(COUNT)]
    return [Scores(s.problem(range(COUNT), COUNT, intercept), effects) for s in (wide, dense)]


@seeded
@given(seeds, st.sampled_from([2, 60, 400]), st.sampled_from([1, 2, 7]), st.booleans())
def test_moments_are_those_of_the_usable_rows(sample_of, seed, rows, chunks, weighted):
    rng, data = np.random.default_rng(seed), awkward(seed, rows + 1)
    data[:, 0] = np.round(data[:, 0] * 1024) / 1024
    weight = rng.uniform(0.1, 9, rows + 1) if weighted else None
    freq = rng.integers(1, 4, rows + 1).astype(float) if weighted else None
    mass = (weight * freq if weighted else np.ones(rows + 1))[1:]
    expected = np.cov(data[1:].T, aweights=mass, ddof=0) * mass.sum()
    data[0, 5], data[:, 0] = np.nan, data[:, 0] + 1e9
    moments = sample_of(data, weight=weight, freq=freq, chunks=chunks).moments
    moments = pickle.loads(pickle.dumps(moments))
    assert moments.n == (freq[1:].sum() if weighted else rows)
    assert_allclose(moments.mean, np.average(data[1:], axis=0, weights=mass))
    assert_allclose(moments.css, expected, atol=1e-12 * expected.max())
    assert moments.constant.nonzero()[0].tolist() == [8]
    some = np.array([8, 200, 3])
    for intercept in (True, False):
        gram = multiplied(moments).gram(intercept)
        assert_allclose(moments.gram(intercept, some), gram[some], atol=1e-9)
        assert_allclose(moments.select(some).gram(intercept), gram[np.ix_(some, some)], atol=1e-9)
        assert_allclose(moments.spread(intercept), gram.diagonal())


@seeded
@given(seeds, st.sampled_from([0, 3, 6, 50, 1e6]), st.sampled_from("CF"), st.integers(1, 2))
def test_moments_are_accurate_at_any_distance_from_the_origin(seed, distance, order, parts):
    deviations = np.round(np.random.default_rng(seed).normal(size=(64, COUNT)) * 1024) / 1024
    data = np.asarray(deviations + distance, order=order)
    moments = Moments.merged(Moments.of(Block(rows)) for rows in np.split(data, parts))
    expected, some = 63 * np.cov(deviations.T), np.array([8, 200, 3])
    assert_allclose(moments.mean, deviations.mean(axis=0) + distance, rtol=1e-14, atol=1e-15)
    assert_allclose(moments.spread(), expected.diagonal(), rtol=1e-13)
    assert_allclose(moments.gram(columns=some), expected[some], atol=1e-12)
    assert_allclose(moments.select(some).gram(), expected[np.ix_(some, some)], atol=1e-12)
    assert_allclose(pickle.loads(pickle.dumps(moments)).css, expected, atol=1e-12)


def test_moments_are_accurate_where_the_first_row_is_an_outlier():
    data = np.random.default_rng(0).normal(size=(2000, 2001))
    data[0] += 1e3
    assert_allclose(Moments.of(Block(data)).spread(), 2000 * data.var(axis=0), rtol=4e-13)


@seeded
@given(seeds)
def test_a_path_does_not_depend_on_the_origin(seed):
    data = np.delete(np.column_stack([awkward(seed)[:, 50] ** 2, awkward(seed)]), 9, axis=1)
    near, far = (
        shrink(both_routes(data + shift)[0], Rules("lasso", stop="none", steps=30))
        for shift in (0, 100)
    )
    assert_array_equal(near.moved, far.moved)
    assert_allclose(near.slopes, far.slopes, atol=1e-9)


@pytest.mark.parametrize("rows", [1, 5])
def test_an_infinite_value_is_refused(rows):
    data = awkward(0, rows)
    data[-1, 4] = np.inf
    with pytest.raises(EngineError, match="infinite"):
        Moments.of(Block(data))


@seeded
@given(seeds, st.sampled_from(["forward", "stepwise"]), st.booleans())
def test_stepping_to_saturation_takes_the_same_path(seed, method, intercept):
    data = awkward(seed, 40)
    wide, dense = both_routes(data, intercept)
    one, other = (step_through(scores, Rules(method)) for scores in (wide, dense))
    assert_array_equal(one.moved, other.moved)
    # The last SSEs are near rounding, which is a share of the response's length.
    assert_allclose(np.sqrt(one.sse), np.sqrt(other.sse), atol=1e-11 * np.sqrt(one.sse[0]))
    assert "css" not in vars(wide.problem.moments)
    assert wide.problem.full.rank == dense.problem.full.rank == 40


@seeded
@given(seeds, st.sampled_from([1e-7, 1e-20]))
def test_moves_of_groups_are_those_of_refits(seed, singular):
    data, rng = awkward(seed), np.random.default_rng(seed)
    effects = [[0], [1, 2], [3, 100], [7], [8, 9], list(range(10, 50))]
    sweep = Sweep(Sample.of(Block(data)).problem(range(COUNT), COUNT, singular=singular), effects)

    def refit(inside):
        x = np.column_stack([np.ones(60), *(data[:, effects[effect]] for effect in inside)])
        slopes, _, rank, _ = np.linalg.lstsq(x, data[:, -1], rcond=1e-10)
        return np.sum((data[:, -1] - x @ slopes) ** 2), rank - 1

    inside = set()
    for effect in [5, 0, 5, 5, 1, 5, *rng.integers(6, size=8)]:  # enough drops for a fresh start
        (sweep.drop if effect in inside else sweep.add)(effect)
        inside ^= {effect}
        sse, rank = refit(inside)
        assert (sweep.sse, sweep.rank) == approx((sse, rank))
        for moves in (sweep.entries(), sweep.removals()):
            for other, df, after in zip(moves.effects, moves.df, moves.sse, strict=True):
                expected, new_rank = refit(inside ^ {other})
                assert (after, df) == approx((expected, abs(new_rank - rank)))


@seeded
@given(seeds, st.sampled_from(["lar", "lasso", "elasticnet"]), st.booleans())
def test_least_angle_paths_are_the_same(seed, method, intercept):
    rules = Rules(method, steps=50, ridges=(0.2 if method == "elasticnet" else 0.0,))
    wide, dense = both_routes(awkward(seed), intercept)
    one, other = shrink(wide, rules), shrink(dense, rules)
    assert_array_equal(one.moved, other.moved)
    assert_allclose(one.slopes, other.slopes, atol=1e-7)
    assert_allclose(one.sse, other.sse, rtol=1e-6)
    assert "css" not in vars(wide.problem.moments)


@pytest.mark.parametrize("steps", [0, 9])
@pytest.mark.parametrize("method", ["lasso", "forward"])
def test_errors_on_held_rows_are_the_same(method, steps):
    data = awkward(4, 90)
    held = [Moments.of(Block(rows)) for rows in (data[60:], data[:20], data[20:40], data[40:60])]
    errors = []
    for scores, parts in zip(both_routes(data[:60]), (held, map(multiplied, held)), strict=True):
        validation, *folds = parts
        judged = replace(scores, validation=validation, folds=folds)
        path = (shrink if method == "lasso" else step_through)(judged, Rules(method, steps=steps))
        errors.append([judged.of_path(name, path) for name in ("validate", "cv")])
    assert_allclose(*errors, rtol=1e-9)


def test_the_lasso_agrees_with_scikit_learn():
    data = np.random.default_rng(3).normal(size=(50, COUNT + 1))
    centred = data - data.mean(axis=0)
    length = np.linalg.norm(centred[:, :-1], axis=0)
    theirs = lars_path(centred[:, :-1] / length, centred[:, -1], method="lasso", max_iter=40)[2]
    path = shrink(both_routes(data)[0], Rules("lasso", steps=40))
    assert_allclose(path.slopes * length, theirs.T, atol=1e-9)
