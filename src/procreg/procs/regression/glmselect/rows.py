"""The role of each row in a selection, and its fold in cross validation."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from procreg.context import Context
from procreg.data.dataset import Dataset, Variable
from procreg.data.functions.streams import MODULUS, Streams, starting_seed
from procreg.engine.least_squares.blocks import Block
from procreg.engine.least_squares.moments import Moments
from procreg.engine.least_squares.sample import Sample
from procreg.engine.selection.holdout import require_room
from procreg.errors import SasError
from procreg.procs.base import Step
from procreg.procs.model.counts import ObservationCounts
from procreg.procs.model.effects.classes import NoRowsError
from procreg.procs.model.rows import ModelRows, RowPiece
from procreg.procs.regression.glmselect.options import PARTITION, Folding
from procreg.procs.regression.glmselect.request import Request
from procreg.procs.shared.levels import find_levels
from procreg.record import record

ROLES = ("train", "validate", "test")
TRAIN, UNUSED = 0, -1
_ROLE_TEXTS = {"TRAIN": 0, "VALIDATE": 1, "VALIDATION": 1, "TEST": 2, "TESTING": 2}


@record
class Split:
    """How rows get their roles, by a `variable` or at random, and how training rows are folded."""

    roles: Sequence[str] = ROLES[:1]  # those that DATA= may hold
    variable: Variable | None = None
    texts: Callable[[str], int] | None = None  # a formatted value's role
    fractions: tuple[float, float] = (0.0, 0.0)  # to validate, and to test
    folding: Folding | None = None
    index: Variable | None = None
    seed: int = 0

    @property
    def names(self) -> list[str]:
        return [variable.name for variable in (self.variable, self.index) if variable]

    @property
    def divides(self) -> bool:
        return self.variable is not None or any(self.fractions)

    @property
    def is_random(self) -> bool:
        return any(self.fractions) or bool(self.folding and self.folding.method == "random")


def read_split(step: Step, request: Request, dataset: Dataset, context: Context) -> Split:
    folding = request.options["cvmethod"] if request.cross_validates else None
    position = request.options.position("cvmethod")
    index = dataset.variable(folding.variable, position) if folding and folding.variable else None
    seed = starting_seed(step.options["seed"])
    split = Split(**_roles(step, dataset), folding=folding, index=index, seed=seed)
    for role, option in (("validate", "valdata"), ("test", "testdata")):
        if role in split.roles and option in step.options and step.last(PARTITION):
            message = f"Give {option.upper()}= or {role.upper()}= in PARTITION, but not both."
            raise SasError(message, step.options.position(option))
    if "validate" in request.criteria and not (
        "validate" in split.roles or step.options["valdata"]
    ):
        message = "The VALIDATE criterion needs VALDATA=, or VALIDATE= in a PARTITION statement."
        raise SasError(message, request.statement.position)
    if split.is_random:
        context.log.note(
            "Rows are assigned to roles or folds at random, and the split may not match SAS's "
            "for this seed. ROLEVAR= and CVMETHOD=SPLIT or INDEX give a fixed one."
        )
    return split


def _roles(step: Step, dataset: Dataset) -> dict:
    statement = step.last(PARTITION)
    if statement is None:
        variable = dataset.find("_ROLE_")
        if not (variable and variable.is_text):
            return {}
        return {"roles": ROLES, "variable": variable, "texts": _usual_role}
    options = statement.options
    if ("fraction" in options) == ("rolevar" in options):
        raise SasError("PARTITION takes either FRACTION(...) or ROLEVAR=.", statement.position)
    if "rolevar" in options:
        name, role_options = options["rolevar"]
        texts = {role_options[role].strip(): ROLES.index(role) for role in role_options}
        other = UNUSED if "train" in role_options else TRAIN
        return {
            "roles": ["train", *(role for role in ROLES[1:] if role in role_options)],
            "variable": dataset.variable(name, statement.position),
            "texts": lambda text: texts.get(text, other),
        }
    shares = options.arguments("fraction")
    if shares["validate"] + shares["test"] >= 1:
        raise SasError("The fractions must leave some rows for training.", statement.position)
    roles = ["train", *(role for role in ROLES[1:] if shares[role])]
    return {"roles": roles, "fractions": (shares["validate"], shares["test"])}


def _usual_role(text: str) -> int:
    return _ROLE_TEXTS.get(text.upper(), TRAIN)


def _uniforms(seed: int) -> Callable[[int], np.ndarray]:
    """RANUNI's stream, so many values at a time."""
    source = Streams(print).start_lehmer(seed)
    return lambda count: np.fromiter(iter(source, None), float, count)


class PartitionedRows:
    """One BY group's rows. `sample` has those for training, and `held` the others' moments."""

    def __init__(self, rows: ModelRows, split: Split) -> None:
        self.rows, self.split = rows, split
        self._levels: dict[str, int] = {}
        self.used = np.zeros(len(ROLES))  # rows, by role
        self.held: dict[str, Moments] = {}
        if not split.divides:
            self.sample, self.counts = rows.sample, rows.counts
            self.used[TRAIN] = rows.counts.used
            return
        self.counts, totals = ObservationCounts(), [Moments.empty(rows.layout.width)] * len(ROLES)
        for piece, roles in self.with_roles():
            parts = [Moments.of(piece.block.only(roles == role)) for role in range(len(ROLES))]
            totals = [total + part for total, part in zip(totals, parts, strict=True)]
            n = sum(part.n for part in parts)
            self.counts = self.counts.plus(ObservationCounts.of(piece.block, n))
            self.used += np.bincount(roles + 1, minlength=len(ROLES) + 1)[1:]
        if not totals[TRAIN].n:
            raise NoRowsError
        self.sample = Sample(self._training_blocks, totals[TRAIN].checked())
        self.held = {r: m.checked() for r, m in zip(ROLES[1:], totals[1:], strict=True) if m.n}

    def _training_blocks(self) -> Iterator[Block]:
        return (piece.block.only(roles == TRAIN) for piece, roles in self.with_roles())

    def with_roles(self) -> Iterator[tuple[RowPiece, np.ndarray]]:
        """One pass. A row that is not usable is UNUSED; any other takes one random number."""
        split, draw = self.split, _uniforms(self.split.seed)
        for piece in self.rows.pieces(split.names):
            usable = piece.used
            roles = np.where(usable, TRAIN, UNUSED)
            if split.variable and split.texts:
                roles[usable] = self._by_text(piece.chunk, split.variable, split.texts)[usable]
            elif split.divides:
                validate, test = split.fractions
                chance = draw(int(usable.sum()))
                roles[usable] = np.select([chance < test, chance < test + validate], [2, 1], TRAIN)
            yield piece, roles

    @cached_property
    def roles(self) -> np.ndarray:
        """Of every row."""
        return np.concatenate([roles.astype(np.int8) for _, roles in self.with_roles()])

    @cached_property
    def folds(self) -> np.ndarray:
        """Of every row."""
        return np.concatenate([folds.astype(np.int32) for _, folds in self.folded()])

    def folded(self) -> Iterator[tuple[RowPiece, np.ndarray]]:
        """One pass, with each training row's fold, from 0; the other rows have -1."""
        split, folding, start = self.split, self.split.folding, 0
        draw = _uniforms(split.seed * 16807 % MODULUS if any(split.fractions) else split.seed)
        for piece, roles in self.with_roles():
            training, folds = roles == TRAIN, np.full(len(roles), -1)
            places = np.arange(start, start := start + int(training.sum()))
            if folding is None:
                pass
            elif split.index:
                folds[training] = self._by_text(piece.chunk[training], split.index, self._fold_of)
            elif folding.method == "random":
                folds[training] = draw(len(places)) * folding.count
            elif folding.method == "split":
                folds[training] = places % folding.count
            else:
                folds[training] = places * folding.count // self.used[TRAIN]
            yield piece, folds

    def fold_moments(self) -> list[Moments]:
        if self.split.folding is None:
            return []
        moments: dict[int, Moments] = {}
        for piece, folds in self.folded():
            order = np.argsort(folds, kind="stable")
            present, starts = np.unique(folds[order], return_index=True)
            require_room(len({*moments, *present.tolist()}), self.rows.layout.width)
            for fold, members in zip(present.tolist(), np.split(order, starts[1:]), strict=True):
                if fold >= 0:
                    part = Moments.of(piece.block.take(members))
                    moments[fold] = moments[fold] + part if fold in moments else part
        if len(moments) < 2:
            raise SasError("Cross validation needs training rows in at least two folds.")
        return [moments[fold] for fold in sorted(moments)]

    def _fold_of(self, text: str) -> int:
        return self._levels.setdefault(text, len(self._levels))

    def _by_text(
        self, chunk: pd.DataFrame, variable: Variable, number: Callable[[str], int]
    ) -> np.ndarray:
        levels = find_levels(
            chunk[variable.name], variable, self.rows.context.formats, missing=True
        )
        return np.array([number(text) for text in levels.texts], np.intp)[levels.codes]
