"""Forward, backward and stepwise selection by any criterion."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from procreg.engine.arrays import EngineError, Floats, Ints
from procreg.engine.probability import f_tail
from procreg.engine.selection.path import Ending, Ranking, Refusal, Rules, SelectionPath
from procreg.engine.selection.scores import Scores
from procreg.engine.selection.sweep import Moves, Sweep
from procreg.record import record

_ROUNDING = 1e-12


@record
class _Move:
    """The best of a ranking. `moves` holds that one alone."""

    ranking: Ranking
    moves: Moves
    value: float
    loss: float

    @property
    def effect(self) -> int:
        return int(self.moves.effects[0])


def step_through(scores: Scores, rules: Rules) -> SelectionPath:
    return _EffectSearch(scores, rules).run()


def in_model_order(scores: Scores) -> SelectionPath:
    """No selection: each effect enters in its turn."""
    walk = _EffectSearch(scores, Rules("none"))
    for effect in range(len(scores.effects)):
        walk.take(walk.sweep.entries([effect]), [])
    return walk.path("none", [])


class _EffectSearch:
    def __init__(self, scores: Scores, rules: Rules) -> None:
        self.scores, self.rules = scores, rules
        self.sweep = Sweep(scores.problem, scores.effects)
        count = len(scores.effects)
        self.sweep.add(*range(count if rules.method == "backward" else rules.include))
        self._moved, self._tests = [-1], [(np.nan, np.nan, np.nan)]
        self._states = [(self.sweep.inside.copy(), self.sweep.sse, self.sweep.rank)]
        self._rankings: list[list[Ranking]] = [[]]
        self._seen = {self.sweep.inside.tobytes()}

    def run(self) -> SelectionPath:
        rules, sweep = self.rules, self.sweep
        if rules.method == "backward" and sweep.error_df <= 0:
            raise EngineError(
                "Backward selection needs more observations than the full model has parameters."
            )
        limit, at_limit = rules.step_limit(len(self.scores.effects))
        while rules.stopping != sweep.inside.sum() + self.scores.problem.intercept:
            refusals = []
            for move in self._proposals():
                if refusal := self._refusal(rules.stopping, move):
                    refusals.append(refusal)
                    continue
                if len(self._moved) > limit:
                    return self.path(at_limit, [])
                self.take(move.moves, [move.ranking])
                break
            else:
                return self._stuck(refusals)
            if (state := sweep.inside.tobytes()) in self._seen:
                return self.path("cycle", [])
            self._seen.add(state)
        return self.path("effects", [])

    def take(self, moves: Moves, rankings: list[Ranking]) -> None:
        effect, sweep = int(moves.effects[0]), self.sweep
        (sweep.add if moves.entering else sweep.drop)(effect)
        self._moved.append(effect)
        self._tests.append((moves.f_value[0], moves.df[0], moves.error_df[0]))
        self._states.append((sweep.inside.copy(), sweep.sse, sweep.rank))
        self._rankings.append(rankings)

    def path(self, ending: Ending, refusals: list[Refusal]) -> SelectionPath:
        inside, sse, rank = map(np.array, zip(*self._states, strict=True))
        f, df, error_df = np.array(self._tests).T
        moved, probability = np.array(self._moved), f_tail(f, df, error_df)
        return SelectionPath(
            moved, inside, sse, rank, ending, refusals, f, probability, self._rankings
        )

    def _proposals(self) -> Iterator[_Move]:
        """The moves to try, in order. The first that the stop criterion allows is made."""
        rules = self.rules
        removal = None if rules.method == "forward" else self._best(entering=False)
        if rules.method == "backward":
            yield from filter(None, [removal])
            return
        if removal and self._refusal(rules.select, removal):
            removal = None
        if removal and not rules.competitive:
            yield removal
        entry = self._best(entering=True) if self.sweep.sse > 0 else None
        rivals = [move for move in (removal if rules.competitive else None, entry) if move]
        yield from sorted(rivals, key=lambda move: (move.moves.df[0] > 0, move.loss))

    def _stuck(self, refusals: list[Refusal]) -> SelectionPath:
        rules, sweep = self.rules, self.sweep
        if rules.method == "backward":
            return self.path("criterion" if refusals else "empty", refusals)
        entries = [refusal for refusal in refusals if refusal.entering]
        if entries:
            removal = self._best(entering=False) if rules.method == "stepwise" else None
            compared = [self._compared(str(rules.stop), removal)] if removal else []
            return self.path("criterion", entries + compared)
        if sweep.inside.all():
            return self.path("all", [])
        if sweep.sse == 0:
            return self.path("perfect", [])
        return self.path("saturated" if sweep.entries().df.any() else "dependent", [])

    def _movable(self, entering: bool) -> Ints:
        inside, contains = self.sweep.inside, self.rules.contains
        free = inside != entering
        free[: self.rules.include] = False
        if contains is not None:
            free &= ~(contains[:, ~inside].any(1) if entering else contains[inside].any(0))
        return free.nonzero()[0]

    def _best(self, entering: bool) -> _Move | None:
        effects = self._movable(entering)
        if not len(effects):
            return None
        moves = self.sweep.entries(effects) if entering else self.sweep.removals(effects)
        if entering and not (testable := (moves.df > 0) & (moves.error_df > 0)).all():
            if not testable.any():
                return None
            moves = _part(moves, testable.nonzero()[0])
        if self.rules.select == "sl":
            values = moves.log_probability
            ranking, best = Ranking(moves, values, values if entering else -values), moves.best()
        else:
            ranking = Ranking(moves, *self._scored(self.rules.select, moves))
            least = ranking.losses.min()
            slack = _ROUNDING * abs(least) if np.isfinite(least) else 0.0
            best = int((ranking.losses <= least + slack).argmax())
        if not moves.df.all():  # an effect that the others make redundant leaves first
            best = int((moves.df == 0).nonzero()[0][-1])
        if best is None:
            return None
        one = _part(moves, slice(best, best + 1))
        return _Move(ranking, one, ranking.values[best], ranking.losses[best])

    def _scored(self, name: str, moves: Moves) -> tuple[Floats, Floats]:
        rank = self.sweep.rank
        values = self.scores.of_moves(name, self.sweep.inside, rank, moves)
        after = rank + (moves.df if moves.entering else -moves.df)
        return values, self.scores.losses(name, values, moves.sse, after)

    def _compared(self, name: str, move: _Move) -> Refusal:
        rules, sweep, entering = self.rules, self.sweep, move.moves.entering
        if name == "sl":
            level = rules.sle if entering else rules.sls
            return Refusal(entering, move.effect, float(move.moves.probability[0]), level)
        value = move.value if name == rules.select else self._scored(name, move.moves)[0][0]
        current = self.scores.of_model(name, sweep.inside, sweep.sse, sweep.rank)
        return Refusal(entering, move.effect, float(value), current)

    def _refusal(self, name: str | int, move: _Move) -> Refusal | None:
        moves, sweep = move.moves, self.sweep
        if name == "none" or not isinstance(name, str) or not moves.df[0]:
            return None
        comparison = self._compared(name, move)
        if name == "sl":
            passes = (
                comparison.value <= comparison.compare
                if moves.entering
                else comparison.value > comparison.compare
            )
            return None if passes else comparison
        values, sse = (
            np.array([comparison.value, comparison.compare]),
            np.array([moves.sse[0], sweep.sse]),
        )
        new, old = self.scores.losses(name, values, sse, sweep.rank)
        if np.isinf(old):  # leave a model that has no value, and shrink one that is perfect
            return None if (not moves.entering and new <= old) or new < old else comparison
        return None if new < old - self.rules.fuzz * abs(old) else comparison


def _part(moves: Moves, index: Ints | slice) -> Moves:
    names = ("effects", "df", "ss", "sse", "tolerance")
    return replace(moves, **{name: getattr(moves, name)[index] for name in names})
