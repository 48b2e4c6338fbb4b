"""Responses with several levels, and a linear predictor for each level but the last."""

from collections.abc import Callable, Iterable
from itertools import combinations_with_replacement

import numpy as np
from scipy import special

from procreg.engine.arrays import Floats
from procreg.engine.generalized.families import (
    TINY,
    Binomial,
    Derivatives,
    Family,
    crossproducts,
)
from procreg.engine.generalized.passes import ShiftedRows
from procreg.record import record


@record
class Multinomial(Family):
    levels: int

    @property
    def predictors(self) -> int:
        return self.levels - 1

    def shares(self, rows: ShiftedRows) -> Floats:
        """Levels by rows: 1 at each row's level."""
        return (np.arange(self.levels)[:, None] == rows.y).astype(float)

    def probabilities(self, eta: Floats) -> Floats:
        """Levels by rows, from predictors by rows."""
        raise NotImplementedError

    def jacobian(self, eta: Floats, level: int) -> Floats:
        """Predictors by rows: the derivatives of one level's probability."""
        raise NotImplementedError

    def intercepts(self, totals: Floats) -> Floats:
        """Those of the model without regressors, given the total of each level."""
        raise NotImplementedError

    def _assembled(
        self,
        rows: ShiftedRows,
        probabilities: Floats,
        scores: Floats,
        information: Callable[[int, int], Floats],
        pairs: Iterable[tuple[int, int]] | None = None,
    ) -> Derivatives:
        """`information` is each row's for two predictors, and is 0 but for `pairs`."""
        count, width = self.predictors, len(rows.x)
        blocks = np.zeros((count, width, count, width))
        for j, k in pairs or combinations_with_replacement(range(count), 2):
            block = crossproducts(rows.x, information(j, k) * rows.mass)
            blocks[j, :, k], blocks[k, :, j] = block, block
        observed = probabilities[rows.y.astype(np.intp), np.arange(len(rows))]
        return Derivatives(
            rows.total(rows.weight * np.log(observed)),
            ((scores * rows.mass) @ rows.x.T).ravel(),
            blocks.reshape(count * width, count * width),
        )


class Cumulative(Multinomial):
    """Predictor j is the link of the probability of the levels up to j."""

    def probabilities(self, eta: Floats) -> Floats:
        edge = np.zeros((1, eta.shape[1]))
        below = np.concatenate([edge, self.link.inverse(eta), edge + 1])
        above = np.concatenate([edge + 1, self.link.complement(eta), edge])
        return np.where(below[:-1] < 0.5, np.diff(below, axis=0), -np.diff(above, axis=0))

    def jacobian(self, eta: Floats, level: int) -> Floats:
        signs = np.eye(self.levels)[level]
        return (signs[:-1] - signs[1:])[:, None] * self.link.derivative(eta)

    def intercepts(self, totals: Floats) -> Floats:
        return self.link(totals.cumsum()[:-1] / totals.sum())

    def derivatives(
        self, rows: ShiftedRows, eta: Floats, scale: float, observed: bool
    ) -> Derivatives:
        p = self.probabilities(eta)
        p = np.where(p < 0, np.nan, np.maximum(p, TINY))  # the intercepts must stay in order
        shares, density = self.shares(rows), self.link.derivative(eta)
        upper, lower = density / p[:-1], density / p[1:]  # as each cut bounds a level
        masses = shares if observed else p
        diagonal = masses[:-1] * upper * upper + masses[1:] * lower * lower
        if observed:
            diagonal += self.link.second_derivative(eta) * np.diff(shares / p, axis=0)

        def information(j: int, k: int) -> Floats:
            return diagonal[j] if j == k else -masses[k] * lower[j] * upper[k]

        count = self.predictors
        neighbours = [(j, k) for j in range(count) for k in range(j, min(j + 2, count))]
        scores = shares[:-1] * upper - shares[1:] * lower
        return self._assembled(rows, p, scores, information, neighbours)


class GeneralizedLogit(Multinomial):
    """Predictor j is the log odds of level j against the last."""

    def probabilities(self, eta: Floats) -> Floats:
        return special.softmax(np.pad(eta, ((0, 1), (0, 0))), axis=0)

    def jacobian(self, eta: Floats, level: int) -> Floats:
        p = self.probabilities(eta)
        return p[level] * (np.eye(self.levels)[level, :-1, None] - p[:-1])

    def intercepts(self, totals: Floats) -> Floats:
        return np.log(totals[:-1] / totals[-1])

    def derivatives(
        self, rows: ShiftedRows, eta: Floats, scale: float, observed: bool
    ) -> Derivatives:
        p = self.probabilities(eta)

        def information(j: int, k: int) -> Floats:
            return p[j] * (1 - p[j]) if j == k else -p[j] * p[k]

        return self._assembled(rows, p, (self.shares(rows) - p)[:-1], information)


class AdjacentLogit(Multinomial):
    """Predictor j is the log odds of level j against the next."""

    def probabilities(self, eta: Floats) -> Floats:
        against_last = eta[::-1].cumsum(axis=0)[::-1]
        return special.softmax(np.pad(against_last, ((0, 1), (0, 0))), axis=0)

    def jacobian(self, eta: Floats, level: int) -> Floats:
        p = self.probabilities(eta)
        return p[level] * ((np.arange(self.predictors) >= level)[:, None] - p[:-1].cumsum(axis=0))

    def intercepts(self, totals: Floats) -> Floats:
        return np.log(totals[:-1] / totals[1:])

    def derivatives(
        self, rows: ShiftedRows, eta: Floats, scale: float, observed: bool
    ) -> Derivatives:
        p = self.probabilities(eta)
        up_to = p[:-1].cumsum(axis=0)
        scores = self.shares(rows)[:-1].cumsum(axis=0) - up_to
        return self._assembled(rows, p, scores, lambda j, k: up_to[j] * (1 - up_to[k]))


Categorical = Binomial | Multinomial
