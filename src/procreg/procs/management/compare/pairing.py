"""Which row of the comparison data set goes with which row of the base data set."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from procreg.data.values import order_key
from procreg.procs.shared.groups import ByKey
from procreg.record import record

ABSENT = -1


@record
class RowPairs:
    """Places in the two frames, in merged order; ABSENT where a row has no partner."""

    base: np.ndarray
    compare: np.ndarray
    keys: np.ndarray  # equal for pairs with the same BY and ID values

    def __len__(self) -> int:
        return len(self.base)

    @cached_property
    def matched(self) -> np.ndarray:
        """The places among the pairs of those that have both rows."""
        return np.flatnonzero((self.base != ABSENT) & (self.compare != ABSENT))

    def split(self, groups: np.ndarray) -> Iterator["RowPairs"]:
        """The runs of pairs that have the same number in `groups`."""
        starts = np.flatnonzero(np.diff(groups)) + 1
        for part in np.split(np.arange(len(self)), starts):
            yield RowPairs(self.base[part], self.compare[part], self.keys[part])


def key_ranks(
    base: pd.DataFrame, compare: pd.DataFrame, keys: Sequence[tuple[ByKey, ByKey]]
) -> tuple[np.ndarray, np.ndarray]:
    """For the rows of each frame, numbers that order them as the keys do."""
    ranks = np.zeros(len(base) + len(compare), np.int64)
    for first, second in keys:
        values = pd.concat([base[first.variable.name], compare[second.variable.name]])
        levels, codes = np.unique(order_key(values, first.variable), return_inverse=True)
        codes = len(levels) - 1 - codes if first.descending else codes
        ranks = np.unique(ranks * len(levels) + codes, return_inverse=True)[1]
    return ranks[: len(base)], ranks[len(base) :]


def is_ascending(ranks: np.ndarray) -> bool:
    return bool((np.diff(ranks) >= 0).all())


def pair_rows(base: np.ndarray, compare: np.ndarray) -> RowPairs:
    """Merge two ascending runs of ranks. Rows that share a rank pair off in order."""
    size = max(base.max(initial=-1), compare.max(initial=-1)) + 1
    counts = [np.bincount(ranks, minlength=size) for ranks in (base, compare)]
    pairs = np.maximum(*counts)
    keys = np.repeat(np.arange(size), pairs)
    turn = np.arange(len(keys)) - (np.cumsum(pairs) - pairs)[keys]
    first, second = (
        np.where(turn < count[keys], (np.cumsum(count) - count)[keys] + turn, ABSENT)
        for count in counts
    )
    return RowPairs(first, second, keys)
