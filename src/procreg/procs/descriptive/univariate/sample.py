"""One variable's values in one BY group and CLASS cell."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from procreg.data.dataset import Variable
from procreg.engine.arrays import Floats
from procreg.engine.descriptive import families, one_sample, robust_scale
from procreg.engine.descriptive.capability import Specification
from procreg.engine.descriptive.one_sample import SampleTest
from procreg.engine.descriptive.row_groups import RowGroups
from procreg.engine.descriptive.statistics import Description
from procreg.output.by_values import ByValues
from procreg.output.delivery import Delivery
from procreg.procs.shared.statistics import STATISTICS, Weighting, repeated
from procreg.record import record
from procreg.syntax.options import Options

# For each keyword, the attribute of a sample that holds its test, and the part of that test.
TESTS = {
    "msign": ("sign", "statistic"),
    "probm": ("sign", "p"),
    "signrank": ("rank", "statistic"),
    "probs": ("rank", "p"),
    "normal": ("normal", "statistic"),
    "probn": ("normal", "p"),
}
SCALES = {name: (name, "value") for name in ("gini", "mad", "sn", "qn")} | {
    f"std_{name}": (name, "sigma") for name in ("gini", "mad", "sn", "qn", "qrange")
}


def described_statistic(
    described: Description, groups: RowGroups, statistic: str | float, mu0: float
) -> Floats:
    """Each group's percentile, or its statistic by any keyword but those of TESTS and SCALES."""
    if not isinstance(statistic, str):
        return described.percentile(statistic)
    if statistic in ("t", "probt"):
        return getattr(described, statistic)(mu0)
    return groups.count if statistic == "nobs" else STATISTICS[statistic].compute(described)


@record
class ClassCell:
    """The rows that share their CLASS values. Each variable comes with its value and text."""

    classes: Sequence[tuple[Variable, Any, str]]
    frame: pd.DataFrame


class UnivariateSample:
    """`sample["mean"]` is a statistic by its keyword in the OUTPUT statement."""

    def __init__(
        self,
        variable: Variable,
        cell: ClassCell,
        weighting: Weighting,
        options: Options,
        mu0: float,
        specification: Specification | None = None,
    ) -> None:
        self.variable, self.cell, self.weighting = variable, cell, weighting
        self.options, self.mu0, self.specification = options, mu0, specification
        self.groups = RowGroups.single(len(cell.frame), *weighting.arrays(cell.frame))
        values = cell.frame[variable.name].to_numpy()
        self.values = values[self.groups.rows]  # with those that are missing
        described = Description(values, self.groups, options["vardef"], options["pctldef"])
        self.described = described.zero_tiny_mean()
        self.n = int(described.n[0])
        self.weighted = weighting.weight is not None

    def __getitem__(self, keyword: str) -> float:
        if keyword in SCALES:
            measure, part = SCALES[keyword]
            return getattr(self.scales.get(measure, robust_scale.RobustScale()), part)
        if keyword not in TESTS:
            return float(described_statistic(self.described, self.groups, keyword, self.mu0)[0])
        test, part = TESTS[keyword]
        return getattr(SampleTest() if self.weighted else getattr(self, test), part)

    def percentiles(self, percents: Sequence[float]) -> Floats:
        return np.concatenate([self.described.percentile(percent) for percent in percents])

    @cached_property
    def ordered(self) -> Floats:
        """The values in order, each as often as its frequency says."""
        _, values, counts = self.described.runs
        return (
            repeated(values, counts)
            if self.weighting.freq
            else values.repeat(counts.astype(np.intp))
        )

    @cached_property
    def scales(self) -> dict[str, robust_scale.RobustScale]:
        """The robust measures, which take no weights."""
        if self.weighted or self.n < 2:
            return {}
        ordered, qrange = self.ordered, self["qrange"]
        return {
            "qrange": robust_scale.RobustScale(qrange, qrange / robust_scale.NORMAL_QRANGE),
            "gini": robust_scale.gini(ordered),
            "mad": robust_scale.mad(ordered),
            "sn": robust_scale.sn(ordered),
            "qn": robust_scale.qn(ordered),
        }

    @cached_property
    def sign(self) -> SampleTest:
        _, values, counts = self.described.runs
        return one_sample.sign_test(values - self.mu0, counts)

    @cached_property
    def rank(self) -> SampleTest:
        _, values, counts = self.described.runs
        return one_sample.signed_rank_test(values - self.mu0, counts)

    @cached_property
    def normal(self) -> SampleTest:
        if self.n <= one_sample.MOST_FOR_SHAPIRO_WILK:
            return one_sample.shapiro_wilk(self.ordered)
        return self.distances[0]

    @cached_property
    def distances(self) -> list[SampleTest]:
        if not self["range"] > 0:
            return [SampleTest()] * 3
        return families.fit("normal", self.ordered).tests(self.ordered)


def procedure_heading(output: Delivery) -> str:
    return f"The {output.procedure} Procedure"


def start_page(
    sample: UnivariateSample, by: ByValues | None, output: Delivery, subject: str = ""
) -> None:
    """`subject` stands in place of the line that names the variable."""
    variable, weighting, classes = sample.variable, sample.weighting, sample.cell.classes
    label = f"  ({variable.label})" if variable.label else ""
    heading = [procedure_heading(output), subject or f"Variable:  {variable.name}{label}"]
    heading += [f"{classifier.name} = {text}" for classifier, _, text in classes]
    for word, role_variable in (("Freq", weighting.freq), ("Weight", weighting.weight)):
        heading += ["", f"{word}:  {role_variable.name}"] if role_variable else []
    keys = {"VarName": variable.name} | {classifier.name: text for classifier, _, text in classes}
    output.page(heading, by, keys)
