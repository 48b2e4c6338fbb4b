"""What MEANS, UNIVARIATE and CORR share: statistic keywords, their options and their rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from procreg.data.dataset import Dataset, Variable
from procreg.data.formats import numbers
from procreg.engine.arrays import Floats
from procreg.engine.descriptive.statistics import Description
from procreg.errors import SasError
from procreg.output.cells import missing_cell
from procreg.procs.base import Step
from procreg.procs.shared.common import FREQ, VAR, WEIGHT, listed_variables, single_variable
from procreg.procs.shared.groups import by_keys
from procreg.record import record
from procreg.syntax.items import Cursor
from procreg.syntax.kinds import Choice, Number, Reader, read_numbers
from procreg.syntax.options import Option

VARDEF = Option("vardef", Choice("df n wdf weight|wgt"), "df")
EXCLNPWGT = Option("exclnpwgt", aliases=("exclnpwgts",))
PERCENTILE_DEFINITION = Number(1, 5, whole=True)
_MOST_REPEATED = 50_000_000


def numbers_between(low: float, high: float) -> Reader:
    def read(cursor: Cursor) -> list[float]:
        position, values = cursor.position, read_numbers(cursor)
        if not all(low < value < high for value in values):
            raise SasError(f"These numbers must be between {low} and {high}.", position)
        return values

    return Reader(f"numbers between {low} and {high}", read)


@record
class Statistic:
    """`suffix` names it in data sets, `head` in a listing, and `phrase` in a variable's label."""

    compute: Callable[[Description], Floats]
    suffix: str
    head: str
    phrase: str
    aliases: Sequence[str] = ()
    in_units: bool = True  # of the variable, whose format it then takes


def ordinal(number: float) -> str:
    endings: dict[float, str] = {1: "st", 2: "nd", 3: "rd"}
    return f"{number:g}{'th' if 10 < number < 14 else endings.get(number % 10, 'th')}"


def _percentile(percent: int, suffix: str = "", head: str = "", phrase: str = "") -> Statistic:
    return Statistic(
        lambda d: d.percentile(percent),
        suffix or f"P{percent}",
        head or f"{ordinal(percent)} Pctl",
        phrase or f"the {ordinal(percent)} percentile",
    )


STATISTICS = {
    "n": Statistic(lambda d: d.n, "N", "N", "number of nonmissing values", (), False),
    "nmiss": Statistic(
        lambda d: d.nmiss, "NMiss", "N\nMiss", "number of missing values", (), False
    ),
    "sumwgt": Statistic(lambda d: d.sumwgt, "SumWgt", "Sum Wgts", "sum of the weights", (), False),
    "sum": Statistic(lambda d: d.sum, "Sum", "Sum", "the sum"),
    "mean": Statistic(lambda d: d.mean, "Mean", "Mean", "the mean"),
    "std": Statistic(lambda d: d.std, "StdDev", "Std Dev", "the standard deviation", ("stddev",)),
    "stderr": Statistic(
        lambda d: d.stderr, "StdErr", "Std Error", "the standard error of the mean", ("stdmean",)
    ),
    "var": Statistic(lambda d: d.var, "Var", "Variance", "the variance", (), False),
    "cv": Statistic(
        lambda d: d.cv, "CV", "Coeff of\nVariation", "the coefficient of variation", (), False
    ),
    "uss": Statistic(lambda d: d.uss, "USS", "USS", "the uncorrected sum of squares", (), False),
    "css": Statistic(
        lambda d: d.css, "CSS", "Corrected SS", "the corrected sum of squares", (), False
    ),
    "skewness": Statistic(lambda d: d.skewness, "Skew", "Skewness", "skewness", ("skew",), False),
    "kurtosis": Statistic(lambda d: d.kurtosis, "Kurt", "Kurtosis", "kurtosis", ("kurt",), False),
    "min": Statistic(lambda d: d.min, "Min", "Minimum", "the smallest value", ("minimum",)),
    "max": Statistic(lambda d: d.max, "Max", "Maximum", "the largest value", ("maximum",)),
    "range": Statistic(lambda d: d.range, "Range", "Range", "the range"),
    "mode": Statistic(lambda d: d.mode, "Mode", "Mode", "the most frequent value"),
    "qrange": Statistic(lambda d: d.qrange, "QRange", "Quartile\nRange", "the interquartile range"),
    "median": _percentile(50, "Median", "Median", "the median"),
    "q1": _percentile(25, "Q1", "Lower\nQuartile", "the lower quartile"),
    "q3": _percentile(75, "Q3", "Upper\nQuartile", "the upper quartile"),
    **{f"p{p}": _percentile(p) for p in (1, 5, 10, 20, 25, 30, 40, 50, 60, 70, 75, 80, 90, 95, 99)},
    "t": Statistic(Description.t, "t", "t Value", "the t statistic", (), False),
    "probt": Statistic(
        Description.probt, "Probt", "Pr > |t|", "p-value of t statistic", ("prt",), False
    ),
}


@record
class Weighting:
    """The WEIGHT and FREQ variables of a step."""

    weight: Variable | None
    freq: Variable | None
    positive_only: bool

    @classmethod
    def of(cls, step: Step, dataset: Dataset) -> "Weighting":
        weight, freq = (single_variable(step, kind, dataset) for kind in (WEIGHT, FREQ))
        return cls(weight, freq, "exclnpwgt" in step.options)

    @property
    def variables(self) -> list[Variable]:
        return [variable for variable in (self.weight, self.freq) if variable]

    def arrays(self, frame: pd.DataFrame) -> tuple[Floats | None, Floats | None]:
        weight, freq = (frame[v.name].to_numpy() if v else None for v in (self.weight, self.freq))
        if weight is not None and self.positive_only:
            weight = np.where(weight > 0, weight, np.nan)
        return weight, freq


def analysis_variables(
    step: Step, dataset: Dataset, others: Iterable[Variable], required: bool = True
) -> list[Variable]:
    """Those of VAR, or else every numeric variable that neither BY nor `others` holds."""
    variables = listed_variables(step, VAR, dataset, numeric=True)
    if not variables:
        taken = {*others, *(key.variable for key in by_keys(step, dataset))}
        variables = [v for v in dataset.variables if not v.is_text and v not in taken]
    if required and not variables:
        raise SasError(f"No numeric variables to analyze in {dataset.name}.", step.position)
    return list(dict.fromkeys(variables))


def repeated(values: np.ndarray, freq: Floats) -> np.ndarray:
    """Each value as often as FREQ says, for methods that need every observation by itself."""
    if freq.sum() > _MOST_REPEATED:
        raise SasError(
            f"The frequencies add up to {freq.sum():,.0f}. Rank correlations, tests of normality "
            f"and plots can take at most {_MOST_REPEATED:,}."
        )
    return values.repeat(freq.astype(np.intp))


def uniquely_named(columns: Iterable[tuple[Variable, Any]]) -> Dataset:
    """A table's data set. A name that is taken, as Price is beside P and rice, gains a 2."""
    named: dict[str, tuple[Variable, Any]] = {}
    for variable, values in columns:
        while variable.name.upper() in named:
            variable = replace(variable, name=f"{variable.name}2")
        named[variable.name.upper()] = (variable, values)
    return Dataset.from_columns(named.values())


def banded(value: float) -> str:
    """Ten wide, with decimals that jump by band so that most points line up."""
    size = abs(value)
    if value != value:
        return missing_cell(value)
    if not 1e-5 <= size < 1e9:
        return numbers.best(value, 10)
    return numbers.fixed(value, 10, 7 if size < 1e-3 else 5 if size < 1000 else 0)
