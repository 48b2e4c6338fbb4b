"""How often a step comes again, and so shares the cost of compiling it."""

from collections import Counter, defaultdict
from collections.abc import Hashable

from procreg.context import Context
from procreg.syntax.macros.symbols import CountedLoop

# Repeats that nothing foretold may end just after we compile. This keeps that loss to a few
# hundredths of their time.
_UNFORETOLD = 0.05

_forgone: dict[Hashable, dict[object, float]] = defaultdict(dict)  # seconds, by step and program


class _LoopRuns(Counter[tuple[Hashable, CountedLoop, int]]):
    """How often each step ran in each pass of a %DO loop."""


def seconds_at_stake(step: Hashable, saving: float, context: Context) -> float:
    """What compiling now is worth, if it saves `saving` in each run. Call it once for each run.

    The runs that lie ahead count, and those of earlier programs: this is then no first run.
    """
    runs, ahead = context.memory.of(_LoopRuns), 0
    for loop in context.macros.loops:
        runs[step, loop, loop.passes_left] += 1
        in_last_pass = runs[step, loop, loop.passes_left + 1]
        if in_last_pass and not loop.may_end_early():
            ahead = max(ahead, in_last_pass * loop.passes_left)
    forgone = _forgone[step]
    in_this_program = forgone.pop(context.memory.submission, 0.0)
    in_others = sum(forgone.values())
    forgone[context.memory.submission] = in_this_program + saving
    return saving * (1 + ahead) + in_others + _UNFORETOLD * in_this_program
