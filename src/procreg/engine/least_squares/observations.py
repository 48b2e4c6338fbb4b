"""Rows as a fit by iteration takes them."""

from collections.abc import Mapping

from procreg.engine.arrays import Floats
from procreg.record import record


@record
class Observations:
    """Some rows of a model. The arrays are shared between passes: never write into one."""

    x: Floats  # rows by parameters, in column order; the first is 1 if there is an intercept
    y: Floats  # the first response: its value, its number of events, or its level from 0
    weight: Floats  # 1 without WEIGHT
    freq: Floats  # whole numbers; 1 without FREQ
    extra: Mapping[str, Floats]  # by role, such as "offset" or "trials"

    def __len__(self) -> int:
        return len(self.y)
