"""What one run of tables in PROC TTEST is about, and the samples behind it."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from procreg.data.dataset import Dataset, Variable
from procreg.engine.arrays import Floats, Ints
from procreg.engine.descriptive.row_groups import RowGroups
from procreg.engine.descriptive.statistics import Description
from procreg.engine.descriptive.t_tests import Summary
from procreg.errors import SasError
from procreg.procs.base import Step
from procreg.procs.descriptive.ttest.options import PAIRED
from procreg.procs.shared.common import numeric_variables
from procreg.procs.shared.statistics import analysis_variables
from procreg.record import record


@record
class Target:
    """One variable, or a pair. A lognormal one is analysed by its logarithms."""

    variables: Sequence[Variable]
    lognormal: bool

    @property
    def is_pair(self) -> bool:
        return len(self.variables) == 2

    @property
    def kind(self) -> str:
        return ("Ratio" if self.lognormal else "Difference") if self.is_pair else "Variable"

    @property
    def name(self) -> str:
        return (" / " if self.lognormal else " - ").join(v.name for v in self.variables)

    def values(self, frame: pd.DataFrame) -> Floats:
        columns = [frame[variable.name].to_numpy() for variable in self.variables]
        if self.lognormal:
            if any((column <= 0).any() for column in columns):
                raise SasError(f"A lognormal analysis needs values above 0 in {self.name}.")
            columns = [np.log(column) for column in columns]
        return columns[0] - columns[1] if self.is_pair else columns[0]


@record
class TTestAnalysis:
    """One summary, or one for each of two `levels`. `described` is None for summary input."""

    target: Target
    summaries: Sequence[Summary]
    classifier: Variable | None
    levels: Sequence[str]
    frame: pd.DataFrame
    described: Description | None


def targets(
    step: Step, dataset: Dataset, others: Sequence[Variable], lognormal: bool
) -> list[Target]:
    if not step.all(PAIRED):
        return [Target([v], lognormal) for v in analysis_variables(step, dataset, others)]
    analysed = []
    for pairing in (pairing for statement in step.all(PAIRED) for pairing in statement.body):
        left, right = (numeric_variables(side, dataset) for side in (pairing.left, pairing.right))
        if not pairing.crossed and len(left) != len(right):
            raise SasError("The lists on each side of ':' differ in length.", pairing.position)
        pairs = product(left, right) if pairing.crossed else zip(left, right, strict=True)
        analysed += [Target(pair, lognormal) for pair in pairs if pair[0] != pair[1]]
    if not analysed:
        raise SasError("The PAIRED statement names no two different variables.", step.position)
    return analysed


def describe(values: Floats, groups: RowGroups) -> tuple[Summary, Description]:
    """The summary has a figure for each of the groups."""
    description = Description(values, groups).zero_tiny_mean()
    summary = Summary(
        description.n,
        description.sumwgt,
        description.mean,
        description.std,
        description.min,
        description.max,
    )
    return summary, description


def read_summaries(values: Floats, kinds: pd.Series, codes: Ints, count: int) -> list[Summary]:
    """From the rows of PROC MEANS's default output, which `kinds`, its _STAT_, tells apart."""
    names = kinds.str.upper().str.strip().to_numpy()

    def statistic(level: int, name: str) -> float:
        matching = values[(codes == level) & (names == name)]
        if len(matching) > 1 or not (len(matching) or name in ("MIN", "MAX")):
            raise SasError(f"Summary statistics need one row with _STAT_={name} for each sample.")
        return matching[0] if len(matching) else np.nan

    return [
        Summary(*(statistic(level, name) for name in ("N", "N", "MEAN", "STD", "MIN", "MAX")))
        for level in range(count)
    ]
