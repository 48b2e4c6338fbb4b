"""The `procreg` command."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from procreg.cli.arguments import build_parser

_INTERRUPTED, _CLOSED_PIPE = 130, 141  # as shells report these two signals


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    arguments = parser.parse_args(argv)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # tidy up as after Ctrl-C
    try:
        command = _load(arguments.command)
        from procreg.engine.threads import one_blas_thread

        with one_blas_thread():
            status = command.main(arguments, parser)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("\nERROR: Interrupted. The finished steps' output was kept.", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python flushes again
        return _CLOSED_PIPE
    return int(status)


def _load(command: str) -> ModuleType:
    """Imports make no garbage, yet searching them for it costs a short run a fifth of its time."""
    atexit.register(gc.freeze)  # nor need what is left be searched when the process ends
    gc.disable()
    try:
        return import_module(f"procreg.cli.{command}")
    finally:
        gc.freeze()
        gc.enable()
