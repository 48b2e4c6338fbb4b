"""The words that start and end steps, and the mending of slips in them."""

from dataclasses import replace

from procreg.log import Log
from procreg.session.global_statements import SPELLINGS, global_name
from procreg.session.steps import PendingData, PendingProcedure, PendingStep
from procreg.spelling import one_slip_from
from procreg.syntax.options import keyword
from procreg.syntax.statements import Head

BOUNDARIES = {name: name for name in ("data", "proc", "run", "quit", "endsas")} | {
    "procedure": "proc"
}
_OUTSIDE_STEPS = BOUNDARIES | SPELLINGS
DATA_LINES = ("datalines", "cards", "lines", "datalines4", "cards4", "lines4")


def respelled(head: Head, step: PendingStep | None, log: Log) -> Head:
    """Mend a slip in a word that starts or ends a step, or in a global statement's."""
    word = head.keyword.lower()
    spellings = _OUTSIDE_STEPS
    if word in BOUNDARIES:
        return head
    if isinstance(step, PendingData):
        spellings = {} if head.rest.text else {name: name for name in ("datalines", "cards")}
    elif isinstance(step, PendingProcedure):
        if step.claims(head) or one_slip_from(word, step.procedure.spellings):
            return head
    elif step:
        return head
    if word in (*spellings, *DATA_LINES) or global_name(head):
        return head
    if len({spellings[close] for close in one_slip_from(word, spellings)}) != 1:
        return head
    return replace(head, keyword=keyword(head.keyword, spellings, "", head.position, log))
