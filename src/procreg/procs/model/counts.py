"""How many observations a model read and used, and the NObs table that shows it."""

import operator
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from procreg.engine.least_squares.blocks import Block
from procreg.output.tables import Column, Table
from procreg.procs.shared.columns import count_column, text_column


class ObservationCounts(NamedTuple):
    """Numbers of rows, and the sums of their frequencies."""

    read: float = 0.0
    used: float = 0.0
    missing: float = 0.0
    freq_read: float = 0.0
    freq_used: float = 0.0
    freq_missing: float = 0.0

    @classmethod
    def unweighted(cls, read: float, used: float) -> "ObservationCounts":
        return cls(read, used, read - used, read, used, read - used)

    @classmethod
    def of(cls, block: Block, n: float) -> "ObservationCounts":
        """`n` is that of the block's moments, which spares a search for missing values."""
        if block.weight is None and block.freq is None:
            return cls.unweighted(float(len(block)), float(n))
        missing = ~block.complete()
        for values in (block.weight, block.freq):
            if values is not None:
                missing |= np.isnan(values)
        kinds = np.array([np.ones(len(block), bool), block.usable(), missing], float)
        copies = block.counts()
        copies = np.ones(len(block)) if copies is None else np.fmax(copies, 0.0)
        return cls(*kinds.sum(axis=1).tolist(), *(kinds @ copies).tolist())

    def plus(self, other: "ObservationCounts") -> "ObservationCounts":
        return ObservationCounts(*map(operator.add, self, other))


class CountLine(NamedTuple):
    """A line of the NObs table. ODS OUTPUT has it as the column `name`, even if not `shown`."""

    name: str
    label: str
    value: float
    shown: bool = True


def counts_table(
    counts: ObservationCounts,
    has_freq: bool,
    title: str = "",
    *,
    missing: bool = False,
    more: Sequence[CountLine] = (),
    sums_in_output: bool = False,
) -> Table:
    """`missing` adds the rows with missing values, if any; `more` follow the numbers of rows.

    With `sums_in_output`, ODS OUTPUT has the sums of frequencies even without FREQ.
    """

    def lines_of(prefix: str, noun: str, values: Sequence[float], shown: bool) -> list[CountLine]:
        read, used, incomplete = values
        lines = [
            CountLine(f"{prefix}Read", f"{noun} Read", read, shown),
            CountLine(f"{prefix}Used", f"{noun} Used", used, shown),
        ]
        if missing:
            label = f"{noun} with Missing Values"
            lines.append(CountLine(f"{prefix}Miss", label, incomplete, shown and incomplete > 0))
        return lines

    rows = counts.read, counts.used, counts.missing
    lines = [*lines_of("NObs", "Number of Observations", rows, True), *more]
    if has_freq or sums_in_output:
        sums = counts.freq_read, counts.freq_used, counts.freq_missing
        lines += lines_of("SumFreqs", "Sum of Frequencies", sums, has_freq)
    listed = [line for line in lines if line.shown]
    columns = [
        text_column("Label", "", [line.label for line in listed]),
        count_column("N", "", [float(line.value) for line in listed], 8),
        *(Column(x.name, None, [float(x.value)] * len(listed), label=x.label) for x in lines),
    ]
    return Table("NObs", columns, title)
