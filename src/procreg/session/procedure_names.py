"""Finds the procedure that a PROC statement names."""

from procreg.errors import SasError, unsupported
from procreg.log import Log
from procreg.procs import registry
from procreg.procs.base import Procedure
from procreg.spelling import one_slip_from, suggestion
from procreg.syntax.items import Cursor
from procreg.syntax.options import Options, keyword
from procreg.syntax.source import Fragment
from procreg.syntax.statements import Head

# What beginners call them, too far from the real names for a spelling to be suggested.
_LONG_NAMES = {"REGRESSION": "REG", "LM": "REG", "FREQUENCY": "FREQ"}


def find_procedure(named: Head, log: Log) -> Procedure:
    """`named` is what follows the word PROC."""
    name = named.keyword.lower()
    if not name:
        raise Cursor(named.rest).error("the name of a procedure")
    if name not in registry.PROCEDURES:
        name = _respelled(named, log)
    return registry.load(name)


def read_options(procedure: Procedure, text: Fragment, log: Log) -> Options:
    return procedure.options.read(Cursor(text, log), f"PROC {procedure.name.upper()}")


def _respelled(named: Head, log: Log) -> str:
    shown = named.keyword.upper()
    if shown in _LONG_NAMES:
        text = f"Procedure {shown} not found. It is called {_LONG_NAMES[shown]}."
        raise SasError(text, named.position)
    candidates = [*registry.PROCEDURES, *registry.OTHER_SAS_PROCEDURES]
    close = one_slip_from(shown, candidates)
    if shown.lower() in candidates or not close:
        hint = "" if shown.lower() in candidates else suggestion(shown, map(str.upper, candidates))
        error = unsupported(f"PROC {shown}", named.position)
        raise SasError(f"Procedure {shown} not found.{hint}", named.position) if hint else error
    name = keyword(shown, {n: n for n in candidates}, "procedure", named.position, log)
    if name not in registry.PROCEDURES:
        raise unsupported(f"PROC {name.upper()}", named.position)
    return name
