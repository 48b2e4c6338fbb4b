"""What compiling and running need from their surroundings."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from procreg import limits
from procreg.context import Context
from procreg.data.functions.base import Environment
from procreg.datastep.data_access import RunDataAccess

_LIMIT_LOCK = threading.Lock()
_FRAMES = 12 * (limits.EXPRESSION_DEPTH + limits.BLOCK_DEPTH)


def environment_for(context: Context) -> Environment:
    return Environment(
        context.formats, context.macros.get, context.log.note, RunDataAccess(context)
    )


@contextmanager
def deep_recursion() -> Iterator[None]:
    """Room to walk a tree as deep as our limits allow, which Python's default does not give."""
    _add_frames(_FRAMES)
    try:
        yield
    finally:
        _add_frames(-_FRAMES)


def _add_frames(count: int) -> None:
    """The limit is the process's, and threads need not leave in the order in which they came."""
    with _LIMIT_LOCK:
        sys.setrecursionlimit(sys.getrecursionlimit() + count)
