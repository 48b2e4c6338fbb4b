"""Compiles the kernel, once. Importing this module imports numba."""

import inspect
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.dispatcher import Dispatcher
from numba.extending import register_jitable

from procreg.compiling import announcing_compilation, compile_cached
from procreg.engine.subsets import (
    branching,
    diagonal,
    kernel,
    local_search,
    proposals,
    refit,
    relaxation,
    shares,
    slopes,
    state,
)

_OPTIONS: dict[str, Any] = {
    "fastmath": {"contract", "reassoc", "nsz", "arcp"},  # not "ninf": bounds start infinite
    "error_model": "numpy",
    "_nrt": False,  # the kernel allocates nothing, and counting references to rows is costly
}
_NOT_INLINED = (relaxation.relax, slopes.relaxed_floor)


def _dispatcher(function: Callable[..., None], *modules: ModuleType) -> Dispatcher:
    """Compile `function`, which calls the other functions of these modules."""
    for module in modules:
        for _, helper in inspect.getmembers(module, inspect.isfunction):
            if helper.__module__ == module.__name__ and helper is not function:
                register_jitable(**_OPTIONS, forceinline=helper not in _NOT_INLINED)(helper)
    return compile_cached(function, modules, **_OPTIONS, nogil=True)


descend = _dispatcher(
    kernel.descend, kernel, branching, proposals, relaxation, diagonal, slopes, shares, state
)
fit_each = _dispatcher(refit.fit_each, refit)
climb = _dispatcher(local_search.climb, local_search)


def load(arguments: tuple[Any, ...], on_compile: Callable[[], None] | None) -> None:
    """Make `descend` ready for such arguments, and `climb`, from the cache if they are there."""
    with announcing_compilation(on_compile or (lambda: None)):
        descend.compile(tuple(numba.typeof(argument) for argument in arguments))
        rules = local_search.MoveRules(np.ones(1), np.zeros(1), 0, 0.0)
        climb(np.eye(2), np.zeros(1, bool), rules, np.zeros((1, 1)))
