"""How well predictions order the responses: concordance, ROC curves and Hosmer-Lemeshow groups.

These sort the predictions, so they hold a few numbers for each distinct one.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from procreg.engine.arrays import Floats, over
from procreg.engine.generalized.fit import ChiSquare, GeneralizedFit, linear_predictors
from procreg.engine.generalized.influence import FittedMean, RowInfluence
from procreg.engine.generalized.level_fits import categorical_family
from procreg.engine.generalized.multinomial import Categorical
from procreg.engine.generalized.passes import ShiftedRows
from procreg.record import record


class Concordance(NamedTuple):
    """Pairs of observations with different responses."""

    concordant: float
    discordant: float
    tied: float
    observations: float

    @property
    def pairs(self) -> float:
        return self.concordant + self.discordant + self.tied

    @property
    def somers_d(self) -> float:
        return over(self.concordant - self.discordant, self.pairs)

    @property
    def gamma(self) -> float:
        return over(self.concordant - self.discordant, self.concordant + self.discordant)

    @property
    def tau_a(self) -> float:
        every_pair = self.observations * (self.observations - 1) / 2
        return over(self.concordant - self.discordant, every_pair)

    @property
    def area(self) -> float:
        return (self.somers_d + 1) / 2


@record
class Ranked:
    """Distinct predictions, ascending, and the observations of each level at each one.

    A high prediction speaks for an early level. For two levels it is the first's probability.
    """

    values: Floats
    counts: Floats  # levels by predictions

    @classmethod
    def tally(cls, values: Floats, counts: Floats) -> "Ranked":
        distinct, places = np.unique(values, return_inverse=True)
        return cls(distinct, np.array([np.bincount(places, level) for level in counts]))

    @classmethod
    def merged(cls, parts: Sequence["Ranked"]) -> "Ranked":
        values = np.concatenate([part.values for part in parts])
        return cls.tally(values, np.concatenate([part.counts for part in parts], axis=1))

    @classmethod
    def of(cls, fit: GeneralizedFit) -> "Ranked":
        likelihood = fit.likelihood
        arguments = (categorical_family(likelihood), likelihood.coefficients(fit.point))
        return cls.merged(likelihood.total(partial(_ranked, *arguments)))

    @classmethod
    def cross_validated(cls, fit: GeneralizedFit) -> "Ranked":
        """Each trial of a binomial by its probability under a fit without it."""
        return cls.merged(fit.likelihood.total(partial(_cross_validated, FittedMean.of(fit))))

    def binned(self, width: float) -> "Ranked":
        return Ranked.tally(np.floor(self.values * np.ceil(1 / width - 1e-9)), self.counts)

    def concordance(self) -> Concordance:
        earlier = self.counts[:-1].cumsum(axis=0)  # at the levels before each later one
        later = self.counts[1:]
        up_to = earlier.cumsum(axis=1)
        tied = (later * earlier).sum()
        concordant = (later * (up_to[:, -1:] - up_to)).sum()
        return Concordance(concordant, (later * up_to).sum() - tied, tied, self.counts.sum())

    def at_least(self, cutpoints: Floats) -> Floats:
        """Levels by cutpoints: the observations whose prediction reaches each."""
        from_top = np.pad(self.counts[:, ::-1].cumsum(axis=1)[:, ::-1], ((0, 0), (0, 1)))
        return from_top[:, np.searchsorted(self.values, cutpoints)]

    def placements(self, values: Floats) -> Floats:
        """For an event at each value, the share of the others that it outranks; and in a second
        row, for one of the others, the share of the events that outrank it. A tie counts half.
        """
        below = (self.counts.cumsum(axis=1) - self.counts / 2) / self.counts.sum(axis=1)[:, None]
        return np.array([below[1], 1 - below[0]])[:, np.searchsorted(self.values, values)]


def prediction(family: Categorical, eta: Floats) -> Floats:
    """The mean of the cumulative probabilities, which orders rows as their mean level does."""
    return family.probabilities(eta)[:-1].cumsum(axis=0).mean(axis=0)


def _ranked(family: Categorical, coefficients: Floats, rows: ShiftedRows) -> list[Ranked]:
    values = prediction(family, linear_predictors(coefficients, rows))
    return [Ranked.tally(values, level_counts(family, rows))]


def level_counts(family: Categorical, rows: ShiftedRows) -> Floats:
    """Rounded, as a share times its trials need not give the events back exactly."""
    return np.round(family.shares(rows) * rows.count, 7)


def _cross_validated(fitted: FittedMean, rows: ShiftedRows) -> list[Ranked]:
    influence = RowInfluence(fitted, rows)
    assert isinstance(fitted.family, Categorical)
    counts = level_counts(fitted.family, rows)
    parts = []
    for level, is_event in enumerate((True, False)):
        present = counts[level] > 0
        at_level = np.eye(2)[:, [level]] * counts[level, present]
        parts.append(Ranked.tally(influence.mean_without_trial(is_event)[present], at_level))
    return parts


def area_covariance(values: Floats, counts: Floats) -> Floats:
    """DeLong's covariance of the areas under several ROC curves.

    `values` is curves by rows, and `counts` holds the rows' events and then their other trials.
    """
    placements = np.array([Ranked.tally(each, counts).placements(each) for each in values])
    covariance = np.zeros((len(values), len(values)))
    for level, weights in enumerate(counts):
        total = weights.sum()
        deviations = placements[:, level] - (placements[:, level] @ weights / total)[:, None]
        covariance += over(deviations * weights @ deviations.T, total * (total - 1))
    return covariance


@record
class RiskGroups:
    """Hosmer and Lemeshow's groups, by rising probability of the event."""

    observed: Floats  # the event and then the other level, by groups
    expected: Floats

    @classmethod
    def of(cls, ranked: Ranked, groups: int = 10) -> "RiskGroups":
        sizes = ranked.counts.sum(axis=0)
        starts = _group_starts(sizes, groups)
        expected = sizes * np.array([ranked.values, 1 - ranked.values])
        return cls(*(np.add.reduceat(each, starts, axis=1) for each in (ranked.counts, expected)))

    def test(self, lost_df: int = 2) -> ChiSquare:
        value = over((self.observed - self.expected) ** 2, self.expected, 0.0).sum()
        return ChiSquare(float(value), max(self.observed.shape[1] - lost_df, 0))


def _group_starts(sizes: Floats, groups: int) -> list[int]:
    """Equal predictions stay together, and join a group unless half of them overfill it."""
    after = sizes.cumsum()
    before, total = after - sizes, after[-1]
    target = np.floor(total / groups + 0.5)
    halfway = before + np.floor(sizes / 2)
    starts = [0]
    while len(starts) < groups:
        full = before[starts[-1]] + target
        first_left_out = min(np.searchsorted(before, full), np.searchsorted(halfway, full, "right"))
        start = max(int(first_left_out), starts[-1] + 1)
        if start >= len(sizes):
            break
        starts.append(start)
    if len(starts) > 1 and total - before[starts[-1]] <= np.floor(total / groups / 2):
        starts.pop()
    return starts
