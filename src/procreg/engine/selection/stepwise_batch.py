"""Forward, backward and stepwise selection in many groups at once.

Only a group whose every decision is clear takes this way. One that is ill-conditioned, or meets a
tie or a test at its very level, is left to `stepwise.select`, which alone has the rules for those.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from procreg.engine.arrays import Flags, Floats, Ints, diagonal, each, outer, squares
from procreg.engine.least_squares import solve
from procreg.engine.least_squares.criteria import Criteria
from procreg.engine.least_squares.fit import LeastSquaresFit
from procreg.engine.least_squares.moments import Moments
from procreg.engine.least_squares.sample import Problem, doubtful, polishing_limit
from procreg.engine.probability import f_tail
from procreg.engine.selection.step_limits import StepLimits
from procreg.engine.selection.stepwise import Ending, MoveSummary, SelectionStep, StepwisePath
from procreg.record import record

# With fewer groups or more candidates, one group at a time is as quick.
_LEAST_GROUPS, _MOST_CANDIDATES = 4, 64
_CLEAR = 1e-6  # a relative difference that no rounding reaches
_LEAST_CHANGE = 1e-12  # as a share of the SST
_TIED_SHARE = 1e-9  # of the SSE: a criterion may not tell changes so near each other apart
_AMPLIFICATION_LIMIT = solve.AMPLIFICATION_LIMIT / 10


@record
class PathBatch:
    """Each group's selection; it means nothing where not `regular`.

    The arrays of moves are groups by steps, of which a group has the first `taken`.
    """

    moments: Moments  # of the candidates, then the response
    full: LeastSquaresFit
    regular: Flags
    endings: np.ndarray
    start: int  # the first model has so many of the candidates
    start_sse: Floats
    inside: Flags  # groups by candidates: the final model
    taken: Ints
    entered: Ints  # -1 for none
    removed: Ints
    sse: Floats
    ss: Floats
    f_value: Floats
    error_df: Floats
    probability: Floats

    def path(self, group: int, problem: Problem) -> StepwisePath:
        """One group's, without the candidates that were weighed."""
        columns = set(range(self.start))
        first = SelectionStep(
            problem, 0, None, None, tuple(range(self.start)), self.start_sse[group]
        )
        steps = [first] if self.start else []
        arrays = self.entered, self.removed, self.sse, self.ss, self.f_value, self.error_df
        moves = zip(*(array[group, : self.taken[group]].tolist() for array in arrays), strict=True)
        for number, (entered, removed, sse, ss, f_value, error_df) in enumerate(moves, 1):
            columns ^= {max(entered, removed)}
            into, out = (entered, None) if removed < 0 else (None, removed)
            model = tuple(sorted(columns))
            steps.append(
                SelectionStep(problem, number, into, out, model, sse, ss, 1, f_value, error_df)
            )
        return StepwisePath(problem, tuple(steps), self.endings[group], None, None)

    def summary(self, groups: Ints) -> MoveSummary:
        full, entered, removed = self.full, self.entered[groups], self.removed[groups]
        sizes = self.start + np.cumsum(np.where(entered < 0, -1, 1), axis=1)
        n, sst, mse = (each(values[groups]) for values in (full.n, full.sst, full.mse))
        criteria = Criteria(self.sse[groups], sizes + full.intercept, n, sst, full.intercept, mse)
        tests = self.ss[groups] / sst, self.f_value[groups], self.probability[groups]
        return MoveSummary(np.arange(entered.shape[1]) + 1, entered, removed, *tests, criteria)

    @cached_property
    def has_fit(self) -> Flags:
        """The regular groups whose final `fit` needs no refinement on the rows."""
        return self.regular & ~doubtful(self.fit, 0.0, polishing_limit(self.moments))

    @cached_property
    def fit(self) -> LeastSquaresFit:
        """The final models, from crossproducts alone. A candidate that is out is aliased."""
        return self._fit(self.moments, self.inside)

    def step_fits(self, groups: Ints) -> tuple[Ints, Ints, LeastSquaresFit]:
        """Every step of these groups: its group, its number, and its model in the form of `fit`."""
        candidates = np.arange(self.inside.shape[1])
        moved = np.maximum(self.entered[groups], self.removed[groups])
        first = np.broadcast_to(candidates < self.start, (len(groups), 1, len(candidates)))
        changes = np.concatenate([first, each(moved) == candidates], axis=1)
        inside = np.logical_xor.accumulate(changes, axis=1)
        has_step_0 = np.full(len(groups), self.start > 0)
        places, numbers = np.column_stack([has_step_0, moved >= 0]).nonzero()
        moments = self.moments.group(groups[places])
        return groups[places], numbers, self._fit(moments, inside[places, numbers])

    def _fit(self, moments: Moments, inside: Flags) -> LeastSquaresFit:
        kept, count = np.column_stack([inside, np.ones(len(inside), bool)]), inside.shape[1]
        means = {"mean": moments.mean * kept, "mean_error": moments.mean_error * kept}
        masked = replace(moments, css=moments.css * outer(kept, kept), **means)
        return solve.fit_moments(masked, tuple(range(count)), count, self.full.intercept, 0.0)


def repays_batch(groups: int, candidates: int) -> bool:
    return groups >= _LEAST_GROUPS and 0 < candidates <= _MOST_CANDIDATES


def select_batch(
    moments: Moments, intercept: bool, singular: float, limits: StepLimits, criterion: str = ""
) -> PathBatch:
    """`moments` are a batch, of one candidate or more and then the response.

    With a `criterion`, a property of `Criteria` that rises with the SSE, a move must lower that
    and need not meet a level.
    """
    count = moments.width - 1
    full = solve.fit_moments(moments, tuple(range(count)), count, intercept, singular)
    # No part of the full model has a smaller tolerance or SSE than the whole.
    regular = ~full.aliased.any(axis=1) & (full.error_df > 0) & (full.sse > 0)
    regular &= full.amplification < min(_AMPLIFICATION_LIMIT, 0.5 / max(singular, 1e-300))
    regular &= singular >= solve.LEAST_GRAM_SINGULAR
    search = _BatchSearch(moments.gram(intercept), full, regular, limits, criterion)
    start_sse = search.sse()
    while len(search.active):
        search.step()
    shape = len(search.rounds), len(regular)
    entered, removed = np.full((2, *shape), -1)
    numbers = np.full((5, *shape), np.nan)
    for step, (groups, column, entering, *values) in enumerate(search.rounds):
        entered[step, groups] = np.where(entering, column, -1)
        removed[step, groups] = np.where(entering, -1, column)
        numbers[:, step, groups] = values
    taken = (np.maximum(entered, removed) >= 0).sum(axis=0)
    outcome = regular, search.endings, limits.start, start_sse, search.inside, taken
    return PathBatch(moments, full, *outcome, entered.T, removed.T, *numbers.mT)


class _BatchSearch:
    """The swept matrices of the groups that are still `active`, in the form that `Sweep` has."""

    def __init__(
        self,
        gram: Floats,
        full: LeastSquaresFit,
        regular: Flags,
        limits: StepLimits,
        criterion: str,
    ) -> None:
        self.full, self.regular, self.limits, self.criterion = full, regular, limits, criterion
        self.active = np.flatnonzero(regular)
        scale = 1 / np.sqrt(diagonal(gram)[self.active])
        self.matrix = gram[self.active] * outer(scale, scale)
        self.inside = np.zeros((len(gram), len(full.x)), bool)
        self.endings = np.full(len(gram), None, object)
        self.just_removed = np.full(len(gram), -1)
        self.rounds: list[tuple] = []
        for column in range(limits.start):
            self._pivot(np.full(len(self.active), column))

    def sse(self) -> Floats:
        sse = np.full(len(self.inside), np.nan)
        sse[self.active] = self.matrix[:, -1, -1] * self.full.sst[self.active]
        return sse

    def step(self) -> None:
        """Each active group moves, or ends."""
        limits, active, inside = self.limits, self.active, self.inside[self.active]
        products, share = self.matrix[:, -1, :-1], self.matrix[:, -1, -1]
        changes = products**2 / np.abs(diagonal(self.matrix)[:, :-1])
        error_df = self.full.total_df[active] - inside.sum(axis=1)
        least_share = self.full.sse[active] / self.full.sst[active]
        unclear = least_share * solve.AMPLIFICATION_LIMIT < 1 + squares(products * inside)
        self.regular[active[unclear]] = False
        column, entering = np.full(len(active), -1), np.zeros(len(active), bool)
        tests = np.empty((4, len(active)))

        def weigh(allowed: Flags, enters: bool, level: float) -> None:
            rows = np.flatnonzero(allowed.any(axis=1) & (column < 0))
            scores = np.where(allowed, changes if enters else -changes, -np.inf)[rows]
            best, top = scores.argmax(axis=1), scores.max(axis=1)
            change = np.abs(top)
            df, rest = error_df[rows], share[rows]
            if enters:
                df, rest = df - 1, rest - change
            f_value = change / (rest / df)
            probability = f_tail(f_value, 1, df)
            ss = change * self.full.sst[active[rows]]
            tests[:, rows] = ss, f_value, df, probability
            if self.criterion:
                before, after = self._criteria(rows, ss, enters)
                due, clear = after < before, np.abs(after - before) > _CLEAR + 1e-10 * abs(before)
            else:
                due = probability <= level if enters else probability > level
                clear = np.abs(probability - level) > _CLEAR * level
            rivals = scores >= each(top - _CLEAR * change - _TIED_SHARE * rest)
            clear &= (rivals.sum(axis=1) == 1) & (change > _LEAST_CHANGE)
            self.regular[active[rows[~clear]]] = False
            column[rows[due]], entering[rows[due]] = best[due], enters

        if limits.stay is not None:
            weigh(inside & (np.arange(inside.shape[1]) >= limits.include), False, limits.stay)
        if limits.entry is not None:
            weigh(~inside, True, limits.entry)
        moving = self._end(inside, column, entering) & self.regular[active]
        if not moving.all():
            self.active, self.matrix = active[moving], self.matrix[moving]
        column, entering = column[moving], entering[moving]
        self._pivot(column)
        self.just_removed[self.active] = np.where(entering, -1, column)
        sse = self.sse()[self.active]
        self.rounds.append((self.active, column, entering, sse, *tests[:, moving]))

    def _criteria(self, rows: Ints, ss: Floats, enters: bool) -> tuple[Floats, Floats]:
        """The criterion before and after a move, in some of the active groups."""
        full, groups, sign = self.full, self.active[rows], 1 if enters else -1
        sse, size = self.sse()[groups], self.inside[groups].sum(axis=1) + full.intercept
        before = Criteria(sse, size, full.n[groups], full.sst[groups], full.intercept)
        after = replace(before, sse=sse - sign * ss, p=size + sign)
        return getattr(before, self.criterion), getattr(after, self.criterion)

    def _end(self, inside: Flags, column: Ints, entering: Flags) -> Flags:
        """Note why some groups end here, and return which go on."""
        if self.limits.entry is None:
            endings = {Ending.ALL_REMOVED: ~inside.any(axis=1), Ending.ALL_STAY: column < 0}
        else:
            endings = {
                Ending.ALL_ENTERED: (column < 0) & inside.all(axis=1),
                Ending.NONE_ENTERS: column < 0,
                Ending.JUST_REMOVED: entering & (column == self.just_removed[self.active]),
            }
        endings[Ending.MAX_STEPS] = np.full(len(column), len(self.rounds) >= self.limits.steps)
        moving = np.ones(len(column), bool)
        for ending, holds in endings.items():
            self.endings[self.active[holds & moving]] = ending
            moving &= ~holds
        return moving

    def _pivot(self, column: Ints) -> None:
        matrix, rows = self.matrix, np.arange(len(column))
        row, pivot = matrix[rows, column], matrix[rows, column, column]
        scaled = row / each(pivot)
        matrix -= np.einsum("gi,gj->gij", scaled, row)
        scaled *= each(np.sign(pivot))  # negative for a column that leaves
        scaled[rows, column] = -1 / pivot
        matrix[rows, column] = matrix[rows, :, column] = scaled
        self.inside[self.active, column] ^= True
