"""Compiles the kernel, once. Importing this module imports numba."""

import inspect
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import overload

from procreg.compiling import announcing_compilation, compile_cached
from procreg.engine.subsets import (
    branching,
    diagonal,
    kernel,
    lanes,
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
    "no_cfunc_wrapper": True,
    "no_rewrites": True,
    "_nrt": False,  # the kernel allocates nothing, and counting references to rows is costly
}
_NOT_INLINED = (relaxation.relax, slopes.relaxed_floor)
_MODULES = (
    branching,
    diagonal,
    kernel,
    lanes,
    local_search,
    proposals,
    refit,
    relaxation,
    shares,
    slopes,
    state,
)


def _register_functions() -> None:
    """Let compiled code call the functions of these modules."""
    for module in _MODULES:
        for _, function in inspect.getmembers(module, inspect.isfunction):
            if function.__module__ == module.__name__:
                body = lanes.whole_lanes if function is lanes.padded else function
                options: Any = _OPTIONS | {"forceinline": function not in _NOT_INLINED}
                overload(function, jit_options=options, strict=False)(lambda *_, body=body: body)


_register_functions()
descend, fit_each, climb = (
    compile_cached(function, _MODULES, **_OPTIONS, nogil=True)
    for function in (kernel.descend, refit.fit_each, local_search.climb)
)


def load(arguments: tuple[Any, ...], on_compile: Callable[[], None] | None) -> None:
    """Make `descend` ready for such arguments, and `climb`, from the cache if they are there."""
    with announcing_compilation(on_compile or (lambda: None)):
        descend.compile(tuple(numba.typeof(argument) for argument in arguments))
        rules = local_search.MoveRules(np.ones(1), np.zeros(1), 0, 0.0)
        climb(np.eye(2, lanes.LANES), np.zeros(1, bool), rules, np.zeros((2, 1)))
