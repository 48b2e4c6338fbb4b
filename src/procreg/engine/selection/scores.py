"""Every criterion by its name, for the moves that a model could make or the steps of a path."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import accumulate, chain, pairwise

import numpy as np

from procreg.engine.arrays import Flags, Floats, Ints, Number, over
from procreg.engine.least_squares.blocks import Block
from procreg.engine.least_squares.criteria import Criteria
from procreg.engine.least_squares.fit import LeastSquaresFit
from procreg.engine.least_squares.moments import Moments
from procreg.engine.least_squares.rows import RowStatistics
from procreg.engine.least_squares.sample import Problem
from procreg.engine.selection.holdout import Refits, complements, path_errors
from procreg.engine.selection.path import SelectionPath, losses
from procreg.engine.selection.sweep import Moves
from procreg.record import record

_HELD_OUT = ("validate", "test", "cv")
_LOGARITHMIC = ("aic", "aicc", "sbc", "bic")


@record
class Scores:
    """A problem whose columns form `effects`, with the rows that are held out of it."""

    problem: Problem
    effects: Sequence[Sequence[int]]
    validation: Moments | None = None
    test: Moments | None = None
    folds: Sequence[Moments] = ()

    @cached_property
    def owners(self) -> Ints:
        """Each column's effect."""
        owners = np.empty(len(self.problem.x), np.intp)
        columns = [column for effect in self.effects for column in effect]
        owners[columns] = np.repeat(range(len(self.effects)), [len(e) for e in self.effects])
        return owners

    def fit(self, inside: Flags, polish: bool = False) -> LeastSquaresFit:
        return self.problem.fit(np.flatnonzero(inside[self.owners]).tolist(), polish=polish)

    def criteria(self, sse: Number, rank: Number, with_variance: bool = True) -> Criteria:
        return self.problem.criteria(sse, rank, None if with_variance else np.nan)

    def of_model(self, name: str, inside: Flags, sse: float, rank: int) -> float:
        """A criterion of the least-squares fit on these effects."""
        if name in _HELD_OUT:
            return float(self.refits(name).errors(inside[self.owners]).sum() / self._divisor(name))
        if name == "press":
            return float(self._press([inside])[0])
        return float(self._formula(name, sse, rank))

    def of_moves(self, name: str, inside: Flags, rank: int, moves: Moves) -> Floats:
        if name in _HELD_OUT:
            changes = [np.array(self.effects[effect]) for effect in moves.effects]
            return self.refits(name).trials(inside[self.owners], changes) / self._divisor(name)
        if name == "press":
            return self._press([inside ^ (np.arange(len(inside)) == e) for e in moves.effects])
        return self._formula(name, moves.sse, rank + (moves.df if moves.entering else -moves.df))

    def of_path(self, name: str, path: SelectionPath) -> Floats:
        if name not in path.criterion_values:
            path.criterion_values[name] = self._along(name, path)
        return path.criterion_values[name]

    def best_step(self, name: str, path: SelectionPath) -> int:
        return int(self.losses(name, self.of_path(name, path), path.sse, path.rank).argmin())

    def losses(self, name: str, values: Number, sse: Number, rank: Number) -> Number:
        """Less is better. A perfect fit has no logarithm, and is the best."""
        perfect = (sse == 0) & (rank + self.problem.intercept < self.problem.n)
        return np.where(perfect & (name in _LOGARITHMIC), -np.inf, losses(name, values))

    def slopes(self, path: SelectionPath) -> Floats:
        """Steps by columns."""
        if path.slopes is not None:
            return path.slopes
        slopes = np.zeros((len(path), len(self.owners)))
        for row, inside in zip(slopes, path.inside, strict=True):
            row[inside[self.owners]] = self.fit(inside).estimate[self.problem.intercept :]
        return slopes

    def refits(self, name: str) -> Refits:
        if name not in self._refits:
            held = self.folds if name == "cv" else [self._held(name)]
            train = complements(held) if name == "cv" else [self.problem.sample.moments]
            self._refits[name] = Refits(self.problem, train, held)
        return self._refits[name]

    @cached_property
    def _refits(self) -> dict[str, Refits]:
        return {}

    def _held(self, name: str) -> Moments:
        held = self.validation if name == "validate" else self.test
        return held or Moments.empty(self.problem.sample.moments.width)

    def _divisor(self, name: str) -> float:
        return 1.0 if name == "cv" else float(self._held(name).n) or np.nan

    def _along(self, name: str, path: SelectionPath) -> Floats:
        problem = self.problem
        if name in ("validate", "test") and path.slopes is not None:
            held = self._held(name).select([*problem.x, problem.y])
            return over(path_errors(held, problem.moments, problem.intercept, path.slopes), held.n)
        if name in _HELD_OUT and problem.moments.is_wide:
            entered = np.flatnonzero(path.inside.any(axis=0))
            scores = self._among(entered)
            return np.array([scores._held_out(name, row) for row in path.inside[:, entered]])
        if name in _HELD_OUT:
            return np.array([self._held_out(name, inside) for inside in path.inside])
        if name == "press":
            return self._press(list(path.inside))
        return self._formula(name, path.sse, path.rank)

    def _among(self, effects: Ints) -> "Scores":
        """The same problem with only these effects."""
        columns = [self.effects[effect] for effect in effects]
        ends = pairwise(accumulate(map(len, columns), initial=0))
        x = tuple(self.problem.x[column] for column in chain.from_iterable(columns))
        return replace(self, problem=replace(self.problem, x=x), effects=[range(*e) for e in ends])

    def _held_out(self, name: str, inside: Flags) -> float:
        """The elastic net's paths for neighbouring ridge parameters share most of their models."""
        key = (name, np.packbits(inside).tobytes())
        if key not in self._errors:
            self._errors[key] = self.of_model(name, inside, np.nan, 0)
        return self._errors[key]

    @cached_property
    def _errors(self) -> dict[tuple[str, bytes], float]:
        return {}

    def _formula(self, name: str, sse: Number, rank: Number) -> Number:
        criteria = self.criteria(sse, rank, name in ("cp", "bic"))
        return getattr(criteria, "full_aic" if name == "aic" else name)

    def _press(self, models: Sequence[Flags]) -> Floats:
        fits = [self.fit(inside) for inside in models]
        return sum(self.problem.sample.map(partial(_press_sums, fits)), np.zeros(len(fits)))


def _press_sums(fits: Sequence[LeastSquaresFit], block: Block) -> Floats:
    sums = np.zeros(len(fits))
    for piece in block.usable_pieces():
        for index, fit in enumerate(fits):
            rows = RowStatistics(fit, piece)
            sums[index] += np.nansum(rows.count * rows.weight * rows.press**2)
    return sums
