"""LAR, the LASSO and the elastic net as selection methods. Each effect is one column."""

from dataclasses import replace

import numpy as np

from procreg.engine.arrays import Floats, Ints, outer, over
from procreg.engine.least_squares import solve
from procreg.engine.least_squares.moments import Moments
from procreg.engine.selection.angles import Knots, Products, least_angle
from procreg.engine.selection.holdout import complements, path_errors, squared_errors
from procreg.engine.selection.path import Ending, Refusal, Rules, SelectionPath
from procreg.engine.selection.scores import Scores

_BATCH = 16  # of wide data, this many rows of crossproducts take about as long as three singly


def shrink(scores: Scores, rules: Rules) -> SelectionPath:
    """The path; of several ridge parameters, that of the one whose best step is best."""
    paths = (_stopped(scores, rules, _whole(scores, rules, ridge)) for ridge in rules.ridges)
    if len(rules.ridges) == 1:
        return next(paths)
    name = ridge_criterion(rules)
    return min(paths, key=lambda path: _losses(scores, name, path).min())


def ridge_criterion(rules: Rules) -> str:
    stop = rules.stopping
    return rules.choose or (stop if isinstance(stop, str) and stop != "none" else "sbc")


def _losses(scores: Scores, name: str, path: SelectionPath) -> Floats:
    return scores.losses(name, scores.of_path(name, path), path.sse, path.rank)


def _knots(scores: Scores, rules: Rules, moments: Moments, ridge: float, steps: int) -> Knots:
    """The path on columns of unit length, with slopes on the data's own scale."""
    problem = scores.problem
    spread = np.maximum(moments.spread(problem.intercept)[:-1], 0.0)
    scale = over(1.0, np.sqrt(spread), 0.0)
    weights = np.ones(len(scale))
    if rules.gamma is not None:
        x = tuple(range(len(scale)))
        fit = solve.fit_moments(moments, x, len(x), problem.intercept, problem.singular)
        weights = np.abs(np.nan_to_num(fit.standardized[problem.intercept :])) ** rules.gamma
    scale *= weights
    diagonal = spread * scale**2 + np.where(scale > 0, ridge, 0.0)

    def rows(columns: Ints) -> Floats:
        scaled = moments.gram(problem.intercept, columns)[:, :-1] * outer(scale[columns], scale)
        scaled[np.arange(len(columns)), columns] = diagonal[columns]
        return scaled

    response = moments.gram(problem.intercept, np.array([len(scale)]))[0, :-1] * scale
    products = Products(rows, diagonal, response, _BATCH if moments.is_wide else len(scale))
    rank = len(scale) if ridge else int(moments.n) - problem.intercept
    lasso = rules.method != "lar"
    knots = least_angle(products, lasso, steps, rank, problem.singular)
    rescaling = 1 + ridge if rules.rescale else 1
    return replace(knots, slopes=knots.slopes * (scale * rescaling))


def _whole(scores: Scores, rules: Rules, ridge: float) -> SelectionPath:
    problem = scores.problem
    count = len(problem.x)
    limit, at_limit = rules.step_limit(count)
    knots = _knots(scores, rules, problem.moments, ridge, limit)
    moved = np.array(knots.moved)
    used = np.unique(moved[1:])
    inside = np.zeros((len(moved), count), bool)
    inside[:, used] = np.logical_xor.accumulate(moved[:, None] == used, axis=0)
    if rules.least_squares:
        sse = np.array([scores.fit(model).sse for model in inside])
    else:
        gram = problem.moments.select([*used.tolist(), count]).gram(problem.intercept)
        slopes = knots.slopes[:, used]
        sse = squared_errors(gram, slopes)
        terms = problem.sst + slopes**2 @ problem.spread[used]
        sse[sse <= solve.GRAM_NOISE * terms] = 0.0
    ending: Ending = "all" if inside[-1].all() else "dependent" if sse[-1] else "perfect"
    path = SelectionPath(
        moved,
        inside,
        sse,
        inside.sum(axis=1),
        ending if knots.complete else at_limit,
        slopes=None if rules.least_squares else knots.slopes,
        penalty=over(knots.penalty, knots.penalty[0], 1.0),
        ridge=ridge,
    )
    if "cvex" in (rules.stopping, rules.choose):
        path.criterion_values["cvex"] = _external_errors(scores, rules, path)
    return path


def _external_errors(scores: Scores, rules: Rules, path: SelectionPath) -> Floats:
    """Each fold's own path, read where its penalty has fallen by as much as each step's.

    SAS gives this one as a mean, and the PRESS of ordinary cross validation as a sum.
    """
    problem = scores.problem
    folds = [fold.select([*problem.x, problem.y]) for fold in scores.folds]
    total = np.zeros(len(path))
    for held, train in zip(folds, complements(folds), strict=True):
        knots = _knots(scores, rules, train, path.ridge, 8 * len(problem.x))
        steps = np.arange(len(knots.moved))
        fallen = -over(knots.penalty, knots.penalty[0], 1.0)
        place = np.interp(-np.asarray(path.penalty), fallen, steps)
        before = place.astype(int)
        low, high = knots.slopes[before], knots.slopes[np.minimum(before + 1, steps[-1])]
        slopes = low + (place - before)[:, None] * (high - low)
        total += path_errors(held, train, problem.intercept, slopes)
    return total / problem.n


def _stopped(scores: Scores, rules: Rules, path: SelectionPath) -> SelectionPath:
    stop = rules.stopping
    if stop == "none":
        return path
    if not isinstance(stop, str):
        reached = np.flatnonzero(path.rank + scores.problem.intercept == stop)
        return path.until(int(reached[0]), "effects") if len(reached) else path
    loss = _losses(scores, stop, path)
    margin = rules.fuzz * np.abs(np.where(np.isfinite(loss), loss, 0.0))
    worse = np.flatnonzero(~(loss[1:] < (loss - margin)[:-1]))
    if not len(worse):
        return path
    last, values = int(worse[0]), scores.of_path(stop, path)
    refusal = Refusal(
        bool(path.entering[last + 1]), int(path.moved[last + 1]), values[last + 1], values[last]
    )
    return path.until(last, "criterion", [refusal])
