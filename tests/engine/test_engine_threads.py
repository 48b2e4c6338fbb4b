import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

import procreg
from procreg.engine import threads
from procreg.engine.least_squares.blocks import Block, gathered
from procreg.engine.least_squares.moments import Moments


def blas_threads():
    return {library.num_threads for library in threads._blas()}


def test_blas_gets_its_threads_back_after_an_error():
    if not blas_threads():
        pytest.skip("this BLAS cannot be controlled")
    with threadpool_limits(2):
        with pytest.raises(KeyError), threads.one_blas_thread(), threads.one_blas_thread() as ours:
            assert (ours, blas_threads()) == (2, {1})
            raise KeyError
        assert blas_threads() == {2}


def test_a_selection_never_wakes_the_threads_of_blas(monkeypatch):
    """Once woken they spin for a while, and take a core from the next pass over the rows."""
    seen, cholesky = set(), np.linalg.cholesky

    def watched(matrix):
        seen.update(blas_threads())
        return cholesky(matrix)

    if not blas_threads():
        pytest.skip("this BLAS cannot be controlled")
    monkeypatch.setattr(np.linalg, "cholesky", watched)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 4)), columns=list("abcy"))
    with threadpool_limits(2):
        procreg.reg(frame, "y = a b c", selection="forward", slentry=0.99)
    assert seen == {1}


@given(st.sampled_from("CF"), st.sets(st.integers(0, 29), max_size=4), st.integers(1, 3))
def test_gathered_columns_are_the_same_columns(order, dropped, step):
    whole = np.random.default_rng(1).normal(size=(9, 30)).copy(order)
    whole[4, 6] = np.nan
    columns = [whole[:, j] for j in range(0, 30, step) if j not in dropped]
    columns = [whole[:, 29], *columns, np.arange(9.0), columns[0]]
    block, expected = Block(gathered(columns)), np.array(columns)
    np.testing.assert_array_equal(block.shifted(np.ones(len(columns))), expected - 1)
    np.testing.assert_array_equal([block.column(j) for j in range(block.width)], expected)
    np.testing.assert_array_equal(block.complete(), ~np.isnan(expected).any(axis=0))


def test_long_moments_do_not_depend_on_threads():
    whole = np.random.default_rng(2).normal(1e6, 1, size=(60_000, 20))
    one, many = (Moments.of(Block(whole), count) for count in (1, None))
    np.testing.assert_array_equal(one.css, many.css)
    np.testing.assert_allclose(one.covariance, np.cov(whole.T), atol=1e-12)


def test_released_threads_are_withheld_again():
    if not blas_threads():
        pytest.skip("this BLAS cannot be controlled")
    with threadpool_limits(2), threads.one_blas_thread():
        with threads.released_blas_threads(None):
            assert blas_threads() == {2}
            with threads.one_blas_thread():
                assert blas_threads() == {1}
        with threads.released_blas_threads(1):
            assert blas_threads() == {1}
        assert blas_threads() == {1}
