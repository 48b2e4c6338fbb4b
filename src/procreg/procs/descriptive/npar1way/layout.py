"""One variable's values by class, and the forms that the tables of PROC NPAR1WAY share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from procreg.data.dataset import Variable
from procreg.engine.arrays import Floats, Ints
from procreg.output import cells
from procreg.output.listing_table import pad
from procreg.output.tables import Align, Column, Table
from procreg.procs.shared.facts import Fact, ruled
from procreg.record import record

_MOST_DECIMALS = 6


@record
class OneWayLayout:
    """`classes` index `levels`, in order of appearance. `rows` number the values' observations."""

    variable: Variable
    classifier: Variable
    values: Floats
    classes: Ints
    rows: Ints
    levels: Sequence[str]
    level_align: Align

    @property
    def is_two_sample(self) -> bool:
        return len(self.levels) == 2

    @property
    def tie_notes(self) -> list[str]:
        has_ties = len(np.unique(self.values)) < len(self.values)
        return ["Average scores were used for ties."] if has_ties else []

    def class_table(
        self, name: str, subject: str, columns: Sequence[Column], notes: Sequence[str] = ()
    ) -> Table:
        """A row for each class. Columns that have one more value get a row for the total."""
        levels, sizes = list(self.levels), np.bincount(self.classes).tolist()
        if len(columns[0].values) > len(levels):
            levels, sizes = [*levels, "Total"], [*sizes, len(self.values)]
        width = max(map(len, self.levels))
        texts = [pad(level, width, self.level_align) for level in levels]
        keys = [
            Column("Class", self.classifier.name, levels, align="left", cells=texts),
            Column("N", "N", sizes, cells.best(), 4),
        ]
        title = (
            f"{subject} for Variable {self.variable.name}\n"
            f"Classified by Variable {self.classifier.name}"
        )
        return ruled(Table(name, [*keys, *columns], title, notes))


@dataclass
class AnalysisFindings:
    """What one analysis has to show, by ODS name, and its statistics for the OUTPUT statement."""

    tables: dict[str, Callable[[], Table]] = field(default_factory=dict)
    facts: list[Fact] = field(default_factory=list)


def figure_column(
    name: str, head: str, values: Sequence[float] | Floats, width: int = 10
) -> Column:
    """One decimal more than the values need, up to six."""
    present = np.array(values)[np.isfinite(values)]
    needed = next(
        (d for d in range(_MOST_DECIMALS) if np.allclose(present, present.round(d), 0, 1e-9)),
        _MOST_DECIMALS,
    )
    whole = max((len(f"{value:.0f}") for value in present), default=1)
    decimals = max(0, min(needed + 1, _MOST_DECIMALS, width - 1 - whole))
    return Column(name, head, values, cells.fixed(width, decimals), width)
