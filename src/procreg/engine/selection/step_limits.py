"""The levels and limits of a selection by steps, with their defaults."""

import numpy as np

from procreg.record import record

ENTRY_LEVELS = {"forward": 0.5, "stepwise": 0.15}
STAY_LEVELS = {"backward": 0.1, "stepwise": 0.15}


@record
class StepLimits:
    """Where a selection starts and what stops it. A method may have no such level: None."""

    entry: float | None
    stay: float | None
    include: int
    start: int
    steps: float

    @classmethod
    def of(
        cls,
        method: str,
        candidates: int,
        effects: int,
        *,
        slentry: float | None = None,
        slstay: float | None = None,
        include: int = 0,
        start: int = 0,
        maxstep: int | None = None,
    ) -> "StepLimits":
        """None takes the method's default."""
        entry, stay = (
            level if level is not None and method in usual else usual.get(method)
            for level, usual in ((slentry, ENTRY_LEVELS), (slstay, STAY_LEVELS))
        )
        most = {"forward": effects, "backward": effects, "stepwise": 3 * effects}
        steps = most.get(method, np.inf) if maxstep is None else maxstep
        first = candidates if method == "backward" else max(include, start)
        return cls(entry, stay, include, first, steps)
