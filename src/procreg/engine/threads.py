"""Our own threads in place of those of BLAS, which stall tenfold or more when cores are busy."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

S = TypeVar("S")
T = TypeVar("T")

_withheld = 0  # the threads that BLAS had, while it is held to one


@contextmanager
def one_blas_thread() -> Iterator[int]:
    """Hold BLAS to one thread, and give the number that are ours to use instead."""
    global _withheld
    # The limit holds for the whole process, so only one thread may set and restore it.
    if threading.current_thread() is not threading.main_thread():
        yield 1
    elif _withheld:
        yield _withheld
    else:
        counts = {library: library.num_threads or 1 for library in _blas()}
        try:
            _withheld = max(counts.values(), default=1)
            for library in counts:
                library.set_num_threads(1)
            yield _withheld
        finally:
            _withheld = 0
            for library, count in counts.items():
                library.set_num_threads(count)


@contextmanager
def released_blas_threads(most: int | None) -> Iterator[None]:
    """Give BLAS its threads back, for matrix work that we cannot divide among our own."""
    global _withheld
    if not _withheld or threading.current_thread() is not threading.main_thread():
        yield
        return
    withheld = _withheld
    try:
        _withheld = 0
        for library in _blas():
            library.set_num_threads(min(withheld, most or withheld))
        yield
    finally:
        _withheld = withheld
        for library in _blas():
            library.set_num_threads(1)


def side_by_side(function: Callable[[S], T], items: Sequence[S], most: int | None) -> list[T]:
    """Each item's result, on as many threads as BLAS would have used, and at `most` that many."""
    if _withheld and len(items) < 2:
        return list(map(function, items))
    with one_blas_thread() as allowed:
        threads = min(allowed, most or allowed, len(items))
        if threads < 2:
            return list(map(function, items))
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(function, items))


@cache
def _blas() -> list[Any]:
    import numpy  # noqa: F401  (its BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers
