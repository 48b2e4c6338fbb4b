"""A model that columns enter and leave, which knows what every next move would do."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from math import isfinite

import numpy as np

from procreg.engine.arrays import EngineError, Floats, Ints, Number, outer, over, squares
from procreg.engine.least_squares import solve, triangle
from procreg.engine.least_squares.sample import Problem
from procreg.engine.probability import f_tail, log_f_tail
from procreg.engine.selection.factors import CholeskyFactor, OrthogonalFactor
from procreg.engine.selection.tableau import SweptMatrix, Tableau
from procreg.record import record

_DROPS_BETWEEN_REBUILDS = 64  # reverse sweeps let rounding errors build up
TIE = 1e-9  # relative differences below this are rounding


@record
class Moves:
    """What entering, or removing, each of some effects would do. Arrays run over `effects`."""

    entering: bool
    effects: Ints
    df: Ints  # the change in rank; 0 for an effect that is dependent on the rest
    ss: Floats  # the change in SSE, never negative
    sse: Floats  # after the move
    tolerance: Floats  # of an entering effect, the least among its columns; else NaN
    sse_before: float
    error_df_before: float

    @cached_property
    def error_df(self) -> Number:
        """Of the larger model, against which F is tested."""
        return self.error_df_before - (self.df if self.entering else np.zeros_like(self.df))

    @cached_property
    @np.errstate(divide="ignore", invalid="ignore", over="ignore")
    def f_value(self) -> Floats:
        """0 for a term that a perfect fit does not need; NaN without degrees of freedom."""
        df, error_df = self.df, self.error_df
        f = (self.ss / df) / ((self.sse if self.entering else self.sse_before) / error_df)
        f[self.ss == 0] = 0.0
        f[(df <= 0) | (error_df <= 0)] = np.nan
        return f

    @property
    def probability(self) -> Floats:
        return f_tail(self.f_value, self.df, self.error_df)

    @property
    def log_probability(self) -> Floats:
        return log_f_tail(self.f_value, self.df, self.error_df)

    def best(self) -> int | None:
        """The index of the most significant entry, or least significant removal, if any has a test.

        Ties go to the earliest.
        """
        df, f = self.df, self.f_value
        usable = ((df > 0) & (self.error_df > 0)).nonzero()[0]
        if not len(usable):
            return None
        alike = np.count_nonzero(df == df[usable[0]]) == np.count_nonzero(df)
        score = (f if alike else -self.log_probability)[usable]
        return int(usable[first_best(score if self.entering else -score)])


def first_best(score: Floats) -> int:
    """The first index whose score is the largest but for rounding."""
    top = float(score[score.argmax()])
    return int((score >= (top - TIE * abs(top) if isfinite(top) else top)).argmax())


class Sweep:
    """The swept crossproducts of a problem, as effects are added and dropped.

    An effect is a group of candidates (positions in `problem.x`) that move together; by default
    each candidate is one. A column that depends on the model is held out while it does. When the
    model becomes ill-conditioned, the work goes over to the problem's QR factor.
    """

    def __init__(self, problem: Problem, effects: Sequence[Sequence[int]] | None = None) -> None:
        if not problem.n > 0:
            raise EngineError("No valid observations are found.")
        self.problem = problem
        self._y = count = len(problem.x)
        groups = [[i] for i in range(count)] if effects is None else effects
        self.effects = [np.array(group, dtype=np.intp) for group in groups]
        self.inside = np.zeros(len(groups), dtype=bool)  # by effect
        self._first = np.array([group[0] for group in groups], dtype=np.intp)
        self._several = np.array([len(group) > 1 for group in groups], dtype=bool)
        self._member = np.zeros(count + 1, dtype=bool)
        # Everything is kept scaled to unit diagonal, so pivots are tolerances.
        self._scale = over(1.0, np.sqrt(np.maximum(problem.spread, 0.0)), 0.0)
        self._tableau: Tableau = (
            CholeskyFactor(problem, self._scale)
            if problem.moments.is_wide
            else SweptMatrix(problem.gram * outer(self._scale, self._scale))
        )
        self._levels: Floats | None = None  # the squared means, once the QR factor is in use
        self._singular = max(problem.singular, triangle.GRAM_FLOOR)
        self._total_df, self._sst = problem.n - problem.intercept, problem.sst
        self._restart(np.zeros(0, np.intp))
        self._measure()
        if problem.singular < solve.LEAST_GRAM_SINGULAR:
            self._sharpen()

    @property
    def columns(self) -> tuple[int, ...]:
        """The candidates in the model that add to its rank, in their given order."""
        return tuple(self._tableau.swept.nonzero()[0].tolist())

    @property
    def error_df(self) -> float:
        return self._total_df - self.rank

    @property
    def sse(self) -> float:
        share = self._tableau.response[self._y]
        return float(share * self._sst) if share > self._noise and self.error_df else 0.0

    def add(self, *effects: int) -> None:
        self.move(add=effects)

    def drop(self, *effects: int) -> None:
        self.move(drop=effects)

    def move(self, add: Iterable[int] = (), drop: Iterable[int] = ()) -> None:
        for effect in drop:
            self.inside[effect] = self._member[self.effects[effect]] = False
        for effect in add:
            self.inside[effect] = self._member[self.effects[effect]] = True
        leaving = (self._tableau.swept & ~self._member).nonzero()[0]
        self._drops += len(leaving)
        if self._drops > _DROPS_BETWEEN_REBUILDS:
            self._restart(np.flatnonzero(self._tableau.swept & self._member))
        else:
            for column in leaving.tolist():
                self._tableau.pivot(column)
            self.rank -= len(leaving)
        self._admit()
        inflation = -(self._tableau.diagonal @ self._tableau.swept)
        if inflation > solve.AMPLIFICATION_LIMIT or self._cancels(self._tableau.response[self._y]):
            self._sharpen()

    def entries(self, effects: Sequence[int] | Ints | None = None) -> Moves:
        """The result of adding each of these effects; by default, each one outside."""
        chosen = (~self.inside).nonzero()[0] if effects is None else np.array(effects, np.intp)
        columns = self._first[chosen]
        tolerance = np.maximum(self._tableau.diagonal[columns], 0.0)
        product = self._tableau.response[columns]
        free = (tolerance > self._singular) & (self.error_df > 0)
        slope = product / np.where(free, tolerance, np.inf)
        change, df = slope * product, free.astype(np.intp)
        after = self._tableau.left_after(columns, slope, change)
        for i in self._several[chosen].nonzero()[0]:
            df[i], change[i], after[i], tolerance[i] = self._joint_entry(self.effects[chosen[i]])
        testable = df < self.error_df
        if self._cancels(after.min(where=testable, initial=1.0)) and self._sharpen():
            return self.entries(effects)
        return self._moves(True, chosen, df, change, after * testable, tolerance)

    def removals(self, effects: Sequence[int] | Ints | None = None) -> Moves:
        """The result of dropping each of these effects; by default, each one inside."""
        chosen = self.inside.nonzero()[0] if effects is None else np.array(effects, np.intp)
        columns = self._first[chosen]
        tableau = self._tableau
        swept = tableau.swept[columns]
        variance = np.where(swept, -tableau.diagonal[columns], np.inf)
        change = tableau.response[columns] ** 2 / variance
        df = swept.astype(np.intp)
        waiting = (self._member & ~self._tableau.swept).nonzero()[0]
        for i in (self._several[chosen] | (swept & bool(len(waiting)))).nonzero()[0]:
            df[i], change[i] = self._joint_removal(self.effects[chosen[i]], waiting)
        after = self._tableau.response[self._y] + change
        return self._moves(False, chosen, df, change, after, np.full(len(chosen), np.nan))

    def swap_gains(self, leaving: Ints, entering: Ints) -> Floats:
        """The fall in SSE from each exchange of one-column effects; 0 where there is none."""
        old, new = self._first[leaving], self._first[entering]
        variance, estimate = -self._tableau.diagonal[old, None], self._tableau.response[old, None]
        slopes = self._tableau.rows(old)[:, new]
        tolerance = self._tableau.diagonal[new] + slopes**2 / variance
        product = self._tableau.response[new] + slopes * estimate / variance
        loss = estimate**2 / variance
        gain = product**2 / np.where(tolerance > self._singular, tolerance, np.inf) - loss
        real = gain > TIE * loss + 1e-3 * TIE * self._tableau.response[self._y] + self._noise
        return np.where(real, gain * self._sst, 0.0)

    def _moves(
        self, entering: bool, effects: Ints, df: Ints, change: Floats, after: Floats, tol: Floats
    ) -> Moves:
        sst = self._sst
        change = np.where(change > self._least_change, change * sst, 0.0)
        after = np.where(after > self._noise, after * sst, 0.0)
        return Moves(entering, effects, df, change, after, tol, self.sse, self.error_df)

    def _joint_entry(self, columns: Ints) -> tuple[int, float, float, float]:
        rows, after = self._tableau.joint_entry(np.append(columns, self._y), self._singular)
        pivots = rows.diagonal() ** 2
        return int(np.count_nonzero(pivots)), squares(rows[:, -1]), after, pivots.min()

    def _joint_removal(self, columns: Ints, waiting: Ints) -> tuple[int, float]:
        """Columns held out of other effects may take the place of those that leave."""
        leaving = columns[self._tableau.swept[columns]]
        others = np.append(waiting[~np.isin(waiting, columns)], self._y)
        rows, upper = self._tableau.rows(leaving), self._tableau.inverse_factor(leaving)
        freed = triangle.inverse(upper).T @ rows[:, others]
        back, rest = triangle.from_root(freed, len(others) - 1, self._singular, unit=True)
        return len(leaving) - int(np.count_nonzero(back.diagonal())), squares(rest[:, 0])

    def _restart(self, columns: Ints) -> None:
        self._tableau.restart(columns)
        self.rank = int(np.count_nonzero(self._tableau.swept))  # not counting the intercept
        self._drops = 0

    def _admit(self) -> None:
        """Sweep in, in order, the model's columns that are out and add to its rank."""
        tableau = self._tableau
        for column in (self._member & ~tableau.swept).nonzero()[0].tolist():
            if tableau.diagonal[column] > self._singular and self.error_df > 0:
                tableau.pivot(column)
                self.rank += 1
        self._measure()

    def _measure(self) -> None:
        """Note how large a share of the SST could be rounding alone."""
        terms = self._tableau.response**2 * self._tableau.swept
        self._terms = 1 + terms.sum()
        self._noise, self._least_change = solve.GRAM_NOISE * self._terms, 1e-24
        if self._levels is not None:
            level = self._levels[self._y] + terms @ self._levels
            self._noise = self._least_change = solve.data_noise(self._terms + level, 1.0)

    def _cancels(self, share: float) -> bool:
        unsure = share * solve.AMPLIFICATION_LIMIT < self._terms
        return unsure and self.error_df > 0 and self._sst > 0

    def _sharpen(self) -> bool:
        """Go over to the QR factor, if that is possible and not yet done."""
        problem = self.problem
        if self._levels is not None or not problem.sample.has_rows:
            return False
        swept = np.flatnonzero(self._tableau.swept)
        self._tableau = OrthogonalFactor(problem.root() * self._scale)
        self._singular = max(problem.singular, triangle.ROOT_FLOOR)
        self._levels = problem.moments.weight_sum * (problem.moments.mean * self._scale) ** 2
        self._restart(swept)
        self._admit()
        return True
