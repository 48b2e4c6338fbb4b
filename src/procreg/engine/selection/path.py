"""What a selection is asked to do, and the models that it passes through."""

from collections.abc import Sequence
from dataclasses import field, replace
from typing import Any, Literal

import numpy as np

from procreg.engine.arrays import Flags, Floats, Ints
from procreg.engine.selection.sweep import Moves
from procreg.record import record

MAXIMIZED = ("rsquare", "adjrsq")
SHRINKING = ("lar", "lasso", "elasticnet")

Ending = Literal[
    "criterion", "all", "empty", "dependent", "perfect", "saturated", "cycle", "steps", "maxstep",
    "effects", "none",
]  # fmt: skip


@record
class Rules:
    """Criteria go by SAS's names. `stop` may also be "none", or a number of effects."""

    method: str = "stepwise"
    select: str = "sbc"
    stop: str | int = "sbc"
    choose: str | None = None
    sle: float = 0.15
    sls: float = 0.15
    include: int = 0  # the first effects, which never leave
    competitive: bool = False
    steps: int | None = None  # overrides `stop` and `maxstep`
    maxstep: int | None = None
    fuzz: float = 0.0  # a criterion must improve by more than this share of itself
    contains: Flags | None = None  # [i, j]: effect i may be in only while effect j is
    least_squares: bool = False  # refit each model of a least angle path
    gamma: float | None = None  # the power of the adaptive LASSO's weights
    ridges: Sequence[float] = (0.0,)  # the elastic net takes the best of these
    rescale: bool = False  # the elastic net's estimates times 1 + ridge

    def step_limit(self, effects: int) -> tuple[int, Ending]:
        if self.steps is not None:
            return self.steps, "steps"
        usual = effects if self.method in ("forward", "backward", "lar") else 3 * effects
        return usual if self.maxstep is None else self.maxstep, "maxstep"

    @property
    def stopping(self) -> str | int:
        return self.stop if self.steps is None else "none"


@record
class Ranking:
    """Some possible moves, with each one's SELECT criterion; under SL, its log probability."""

    moves: Moves
    values: Floats
    losses: Floats  # the least is the best

    @property
    def order(self) -> Ints:
        return np.argsort(self.losses, kind="stable")


@record
class Refusal:
    """A move that was not made, with its STOP criterion and what that was compared with."""

    entering: bool
    effect: int
    value: float
    compare: float


@record
class SelectionPath:
    """Arrays run over the steps, from step 0."""

    moved: Ints  # the effect that entered or left; -1 at step 0
    inside: Flags  # steps by effects
    sse: Floats
    rank: Ints  # without the intercept
    ending: Ending
    refusals: Sequence[Refusal] = ()
    f_value: Floats | None = None
    probability: Floats | None = None
    rankings: Sequence[Sequence[Ranking]] = ()
    slopes: Floats | None = None  # steps by columns, where they are not those of least squares
    penalty: Floats | None = None  # the L1 parameter, as a share of that at step 0
    ridge: float = 0.0
    criterion_values: dict[str, Floats] = field(
        default_factory=dict, repr=False
    )  # criteria, once computed

    def __len__(self) -> int:
        return len(self.moved)

    @property
    def entering(self) -> Flags:
        if not self.inside.size:
            return np.zeros(len(self), bool)
        return self.inside[np.arange(len(self)), self.moved] & (self.moved >= 0)

    def until(self, last: int, ending: Ending, refusals: Sequence[Refusal] = ()) -> "SelectionPath":
        kept = slice(last + 1)
        arrays: dict[str, Any] = {
            name: v[kept] for name, v in vars(self).items() if isinstance(v, np.ndarray)
        }
        kept_criteria = {name: values[kept] for name, values in self.criterion_values.items()}
        return replace(
            self, **arrays, ending=ending, refusals=refusals, criterion_values=kept_criteria
        )


def losses(criterion: str, values: Floats) -> Floats:
    """Values turned so that less is better. One that does not exist is the worst."""
    return np.where(np.isnan(values), np.inf, -values if criterion in MAXIMIZED else values)
