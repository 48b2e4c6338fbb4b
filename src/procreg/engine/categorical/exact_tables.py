"""Fisher's exact test, which sums over every table with the margins of the one observed."""

import numpy as np
from scipy import special

from procreg.engine.arrays import EngineError, Floats, Ints
from procreg.record import record

_TIE = 1e-7  # tables whose probabilities differ by less than this share are equally probable
_MOST_HELD = 4_000_000
_MOST_EXTENDED = 100_000_000
_MOST_VISITED = 300_000_000
_PIECE = 200_000
_COST_OF_A_STATE = 2_000  # in tables visited


@record
class FisherExactTest:
    table: float
    two_sided: float
    left: float = np.nan
    right: float = np.nan


def _log_factorial(values: Floats | Ints) -> Floats:
    return special.gammaln(values + 1)


def fisher(counts: Floats) -> FisherExactTest:
    """`counts` are whole numbers. The one-sided probabilities are for 2x2 tables only."""
    table = counts.astype(np.intp)
    if table.shape == (2, 2):
        return _two_by_two(table)
    table = table if len(table) <= table.shape[1] else table.T
    rows, columns = table.sum(1), np.sort(table.sum(0))
    constant = _log_factorial(np.r_[rows, columns]).sum() - _log_factorial(rows.sum())
    observed = _log_factorial(table).sum()
    tail = _Network(rows, constant, observed - _TIE).tail(columns)
    return FisherExactTest(np.exp(constant - observed), min(1.0, tail))


def _two_by_two(table: Ints) -> FisherExactTest:
    first, row, column, n = table[0, 0], table[0].sum(), table[:, 0].sum(), table.sum()
    # Beyond this many deviations from its mean, the first cell's probability underflows.
    mean, reach = row / n * column, 40 * np.sqrt(min(row, column, n - row, n - column)) + 400
    low, high = max(0, row + column - n, int(mean - reach)), min(row, column, int(mean + reach))
    _require_small(high - low, _MOST_HELD)
    values = np.union1d(np.arange(low, high + 1), [first])
    cells = np.array([values, row - values, column - values, n - row - column + values])
    logs = -_log_factorial(cells).sum(0)
    chances = np.exp(logs - special.logsumexp(logs))
    at = values.searchsorted(first)
    as_rare = chances[logs <= logs[at] + _TIE].sum()
    tails = (min(1.0, tail) for tail in (as_rare, chances[: at + 1].sum(), chances[at:].sum()))
    return FisherExactTest(chances[at], *tails)


def _require_small(size: float, limit: int) -> None:
    if size > limit:
        raise EngineError("The table is too large for Fisher's exact test. Use CHISQ.")


def _fill_column(left: Ints, total: int) -> tuple[Ints, Ints]:
    """Every way to take `total` from each row of `left`: that row's number, and what is taken."""
    sources, need = np.arange(len(left)), np.full(len(left), total)
    later = left.sum(1, keepdims=True) - np.cumsum(left, 1)
    taken: list[Ints] = []
    for row in range(left.shape[1] - 1):
        low = np.maximum(need - later[sources, row], 0)
        ways = np.minimum(need, left[sources, row]) - low + 1
        _require_small(ways.sum(), _MOST_HELD)
        parents = np.repeat(np.arange(len(ways)), ways)
        cell = np.arange(len(parents)) - (np.cumsum(ways) - ways - low)[parents]
        taken = [*(earlier[parents] for earlier in taken), cell]
        sources, need = sources[parents], need[parents] - cell
    return sources, np.column_stack([*taken, need])


def _starts(keys: np.ndarray) -> Ints:
    return np.flatnonzero(np.r_[True, (keys[1:] != keys[:-1]).any(1)])


@record
class _Partial:
    """Tables filled as far as some column: the row totals `left`, sorted; the `sums` of their
    cells' log factorials; and how many tables each entry stands for."""

    left: Ints
    sums: Floats
    copies: Floats

    @classmethod
    def merged(cls, parts: list[tuple[Ints, Floats, Floats]]) -> "_Partial":
        left, sums, copies = map(np.concatenate, zip(*parts, strict=True))
        if not len(sums):
            return cls(left, sums, copies)
        keys = np.column_stack([left, np.rint(sums * 1e9).astype(np.int64)])
        order = np.lexsort(keys.T[::-1])
        firsts = _starts(keys[order])
        return cls(left[order[firsts]], sums[order[firsts]], np.add.reduceat(copies[order], firsts))


class _Network:
    """Sums the probability of tables whose cells' log factorials add up to `least` or more."""

    def __init__(self, rows: Ints, constant: float, least: float) -> None:
        _require_small(rows.sum(), _MOST_HELD)
        self._logs = _log_factorial(np.arange(rows.sum() + 1))
        self._rows, self._constant, self._least, self._tail = rows, constant, least, 0.0

    def tail(self, columns: Ints) -> float:
        partial = _Partial(self._rows[None], np.zeros(1), np.ones(1))
        for at, total in enumerate(columns[:-2]):
            partial = self._extend(partial, total, columns[at + 1 :])
            if not len(partial.sums):
                return self._tail
        return self._tail + self._finish(partial, columns[-2])

    def _extend(self, partial: _Partial, total: int, later: Ints) -> _Partial:
        """Fill a column. A table that is rare enough however it goes on is counted and dropped."""
        logs, ways, kept = self._logs, _typical_ways(partial.left, total), []
        floors = self._floors(later)
        _require_small(len(partial.sums) * ways, _MOST_EXTENDED)
        step = max(1, int(_PIECE / ways))
        for start in range(0, len(partial.sums), step):
            sources, cells = _fill_column(partial.left[start : start + step], total)
            sources += start
            left, copies = partial.left[sources] - cells, partial.copies[sources]
            sums = partial.sums[sources] + logs[cells].sum(1)
            rare = sums + floors[left].sum(1) >= self._least
            completions = logs[later.sum()] - logs[later].sum() - logs[left[rare]].sum(1)
            self._tail += copies[rare] @ np.exp(self._constant - sums[rare] + completions)
            kept.append((np.sort(left[~rare]), sums[~rare], copies[~rare]))
            _require_small(sum(len(part[1]) for part in kept), _MOST_HELD)
        return _Partial.merged(kept)

    def _floors(self, columns: Ints) -> Floats:
        """By row total: its share of a lower bound on the sum for these columns, by duality."""
        expected = np.outer(np.arange(self._rows.max() + 1), columns) / columns.sum()
        whole = expected.astype(np.intp)
        return (self._logs[whole] + special.xlogy(expected - whole, expected)).sum(1)

    def _finish(self, partial: _Partial, total: int) -> float:
        """The last two columns are filled once for each set of totals left, and then searched."""
        logs, bounds, tail = self._logs, np.r_[_starts(partial.left), len(partial.left)], 0.0
        states = partial.left[bounds[:-1]]
        _require_small(
            len(states) * (_typical_ways(states, total) + _COST_OF_A_STATE), _MOST_VISITED
        )
        for state, start, stop in zip(states, bounds[:-1], bounds[1:], strict=True):
            cells = _fill_column(state[None], total)[1]
            ends = np.sort((logs[cells] + logs[state - cells]).sum(1))
            beyond = np.r_[np.cumsum(np.exp(ends[0] - ends)[::-1])[::-1], 0.0]
            partial_sums, copies = partial.sums[start:stop], partial.copies[start:stop]
            weights = copies * np.exp(self._constant - partial_sums - ends[0])
            tail += weights @ beyond[ends.searchsorted(self._least - partial_sums)]
        return tail


def _typical_ways(left: Ints, total: int) -> float:
    """From a sample, so that a hopeless table is refused before the work is done."""
    sample = left[np.unique(np.linspace(0, len(left) - 1, 7).astype(int))]
    return float(np.mean([len(_fill_column(state[None], total)[0]) for state in sample]))
