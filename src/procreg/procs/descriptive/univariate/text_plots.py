"""The character plots of the PLOT option: stem and leaf or bars, a box, and normal probability."""

import math
from dataclasses import replace
from itertools import count

import numpy as np

from procreg.engine.arrays import Floats
from procreg.output.plots.distributions import normal_scores
from procreg.procs.descriptive.univariate.sample import UnivariateSample
from procreg.record import record

_ROWS = (6, 21)  # the fewest and the most that are aimed at
_WIDEST_BAR = 48
_PROBABILITY_WIDTH = 51  # ten columns for each unit of the normal score
_TICKS = "----+"


@record
class _StemScale:
    """Row i holds values from `(first + i) * step`. A step is 2, 5 or 10 leaves of size `leaf`."""

    leaf: float
    leaves: int
    first: int
    rows: int
    bars: bool = False  # too many values for a leaf each

    @classmethod
    def of(cls, ordered: Floats) -> "_StemScale":
        most = min(max(len(ordered) // 2, _ROWS[0]), _ROWS[1])
        size = np.abs(ordered).max()
        extent = max(np.ptp(ordered) or size, size * 1e-12) or 1.0
        for power in count(math.floor(math.log10(extent / most)) - 1):
            for leaves in (2, 5, 10):
                leaf = 10.0**power
                first, last = _stem_rows(ordered[[0, -1]], leaf, leaves)
                if last - first < most:
                    return cls(leaf, leaves, int(first), int(last - first) + 1)
        raise AssertionError

    @property
    def step(self) -> float:
        return self.leaf * self.leaves

    def row(self, values: Floats | float) -> np.ndarray:
        return (np.floor(np.asarray(values) / self.step + 1e-9) - self.first).astype(int)

    def nearest_row(self, values: Floats | float) -> np.ndarray:
        return np.clip(self.row(values), 0, self.rows - 1)

    def counts(self, values: Floats) -> np.ndarray:
        return np.bincount(self.nearest_row(values), minlength=self.rows)

    def axis(self, plain: str) -> list[str]:
        """Each row's label: its midpoint at both ends and at even steps between."""
        gaps = self.rows - 1
        every = next((gaps // parts for parts in range(2, gaps) if gaps % parts == 0), gaps or 1)
        middles = [f"{(self.first + row + 0.5) * self.step:.8g}+" for row in range(self.rows)]
        labels = [plain if row % every else text for row, text in enumerate(middles)]
        return [label.rjust(max(map(len, labels))) for label in labels]


def _in_leaves(values: Floats, leaf: float) -> np.ndarray:
    """Sizes in whole leaves, with halves rounded up."""
    return (np.abs(values) / leaf + 0.5 + 1e-9).astype(np.int64)


def _stem_rows(values: Floats, leaf: float, leaves: int) -> np.ndarray:
    away = _in_leaves(values, leaf) // leaves
    return np.where(values < 0, -away - 1, away)


def draw(sample: UnivariateSample) -> list[str]:
    """The distribution with its box plot, then the normal probability plot."""
    scale = _StemScale.of(sample.ordered)
    if scale.counts(sample.ordered).max() > _WIDEST_BAR:  # bars hold values unrounded
        low, high = scale.row(sample.ordered[[0, -1]]).tolist()
        scale = replace(scale, first=scale.first + low, rows=high - low + 1, bars=True)
    return ["\n".join(part(sample, scale)) for part in (_distribution, _probability)]


def _distribution(sample: UnivariateSample, scale: _StemScale) -> list[str]:
    if scale.bars:
        counts = scale.counts(sample.ordered)
        each = math.ceil(counts.max() / _WIDEST_BAR)
        stubs, bars = scale.axis("."), ["*" * math.ceil(n / each) for n in counts]
        head, foot = "Histogram", [f"* may represent up to {each} counts"]
    else:
        stubs, bars, counts = _stems(sample.ordered, scale)
        power = round(math.log10(scale.leaf)) + 1
        head, foot = "", [f"Multiply Stem.Leaf by 10**{power:+}"] if power else []
    margin, width = len(stubs[0]), max(20, *map(len, bars))
    digits = max(4, len(str(counts.max())))
    top = " " * margin + head.center(width - 2) if head else "Stem Leaf".rjust(margin + 4)
    body = [
        f"{stub}{bar:{width}}  {n or '':>{digits}}   {box}".rstrip()
        for stub, bar, n, box in zip(stubs, bars, counts, _box(sample, scale), strict=True)
    ]
    ruler = (_TICKS * width)[:width]
    first = f"{top:{margin + width}}  {'#':>{digits}}   Boxplot"
    return [first, *body[::-1], *(" " * margin + line for line in (ruler, *foot))]


def _stems(ordered: Floats, scale: _StemScale) -> tuple[list[str], list[str], np.ndarray]:
    """Each row's stem, leaves and count. Negative stems grow away from zero, as digits do."""
    rows = _stem_rows(ordered, scale.leaf, scale.leaves) - scale.first
    leaves: list[list[str]] = [[] for _ in range(scale.rows)]
    for row, unit in zip(rows.tolist(), _in_leaves(ordered, scale.leaf).tolist(), strict=True):
        leaves[row].append(str(unit % 10))
    stems = []
    for row in range(scale.first, scale.first + scale.rows):
        nearest = (row if row >= 0 else -row - 1) * scale.leaves
        stems.append(f"{'-' if row < 0 else ''}{nearest // 10} ")
    width = max(5, *map(len, stems))
    bars = ["".join(row) for row in leaves]
    return [stem.rjust(width) for stem in stems], bars, np.array([len(bar) for bar in bars])


def _box(sample: UnivariateSample, scale: _StemScale) -> list[str]:
    place = scale.nearest_row
    low, median, high = sample.percentiles((25, 50, 75))
    values = sample.ordered
    beyond = np.maximum(low - values, values - high)
    inside = values[beyond <= 1.5 * (high - low)]
    marks = np.full(scale.rows, " " * 7)
    marks[place(inside[0]) : place(inside[-1]) + 1] = "   |   "
    far = beyond > 3 * (high - low)
    marks[place(values[far])] = "   *   "
    marks[place(values[~far & (beyond > 1.5 * (high - low))])] = "   0   "
    marks[place(low) : place(high)] = "|     |"
    marks[[place(low), place(high)]] = "+-----+"
    marks[place(median)] = "*-----*"
    mean = place(sample["mean"])
    marks[mean] = marks[mean][:3] + "+" + marks[mean][4:]
    return marks.tolist()


def _probability(sample: UnivariateSample, scale: _StemScale) -> list[str]:
    middle = _PROBABILITY_WIDTH // 2
    grid = np.full((scale.rows, _PROBABILITY_WIDTH), " ")
    columns = np.arange(_PROBABILITY_WIDTH)
    line = scale.row(sample["mean"] + np.nan_to_num(sample["std"]) * (columns - middle) / 10)
    shown = (line >= 0) & (line < scale.rows)
    grid[line[shown], columns[shown]] = "+"
    across = np.round(10 * normal_scores(sample.n)).astype(int) + middle
    rows = scale.nearest_row(sample.ordered)
    grid[rows, np.clip(across, 0, _PROBABILITY_WIDTH - 1)] = "*"
    stubs = scale.axis("|")
    body = [(stub + "".join(row)).rstrip() for stub, row in zip(stubs, grid, strict=True)]
    frame = [
        "Normal Probability Plot".center(_PROBABILITY_WIDTH).rstrip(),
        "+" + _TICKS * 10,
        "".join(f"{score:>10}" for score in ("-2", "-1", "0", "+1", "+2"))[4:],
    ]
    title, *bottom = (" " * len(stubs[0]) + text for text in frame)
    return [title, *body[::-1], *bottom]
