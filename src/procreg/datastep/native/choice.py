"""Compiles a step with numba if that costs less time than it saves."""

import ast
from collections.abc import Callable, Hashable, Iterable

from procreg.context import Context
from procreg.data.functions.base import Environment
from procreg.datastep.diagnostics import Diagnostics
from procreg.datastep.native.functions import reached_from
from procreg.datastep.native.repeats import seconds_at_stake
from procreg.datastep.native.saving import seconds_saved
from procreg.datastep.tree import Program

# Seconds, on the machine of those in `saving.py`.
_WORTH_WEIGHING = 0.02  # to build a kernel takes a few milliseconds
_LOADING = 0.8  # numba and its compiler
_EACH_KERNEL, _EACH_NODE, _EACH_FUNCTION = 0.1, 0.0005, 0.07
_MOST_NODES = 10_000  # beyond this the time to compile grows faster than the code

_compiled: dict[Hashable, Callable[[int, int], None] | None] = {}


def run_natively(
    program: Program, environment: Environment, diagnostics: Diagnostics, context: Context
) -> bool:
    """Whether it ran the step."""
    saving = seconds_saved(program)
    if saving < _WORTH_WEIGHING:
        return False
    from procreg.datastep.native.kernel import StepKernel
    from procreg.datastep.native.values import NotNumeric

    try:
        kernel = StepKernel(program, environment, diagnostics)
    except NotNumeric:
        return False
    code = ast.Module(kernel.body, [])
    size = sum(1 for _ in ast.walk(code))
    if size > _MOST_NODES:
        return False
    key = ast.dump(code), *kernel.names.values()
    if key not in _compiled:
        if seconds_at_stake(key, saving, context) < _compiling_time(size, kernel.names.values()):
            return False
        from procreg.datastep.native.machine import compile_kernel

        _compiled[key] = compile_kernel(kernel)
    if compiled := _compiled[key]:
        kernel.run(compiled)
    return compiled is not None


def _compiling_time(size: int, calls: Iterable[object]) -> float:
    functions = len(reached_from(calls))
    loading = 0.0 if _compiled else _LOADING
    return loading + _EACH_KERNEL + _EACH_NODE * size + _EACH_FUNCTION * functions
