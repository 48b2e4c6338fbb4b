"""When two values count as equal, and how the values of two variables differ."""

import sys
from functools import cached_property

import numpy as np
import pandas as pd

from procreg.data.dataset import Variable
from procreg.data.missing import compare_arrays, plain
from procreg.record import record
from procreg.syntax.options import Options


@record
class EqualityRule:
    method: str
    criterion: float
    delta: float  # added to the denominator of a relative difference
    ignores_missing_base: bool
    ignores_missing_compare: bool

    @classmethod
    def of(cls, options: Options) -> "EqualityRule":
        criterion = options["criterion"]
        if criterion < 0:
            criterion *= -sys.float_info.epsilon
        method, delta = options["method"] or ("exact", 0.0)
        if "method" not in options and "criterion" in options:
            method, delta = "relative", sys.float_info.epsilon / criterion if criterion else 0.0
        base, compare = (options["nomissing"] or options[n] for n in ("nomissbase", "nomisscomp"))
        return cls(method, 0.0 if method == "exact" else criterion, delta, base, compare)

    def distance(self, base: np.ndarray, compare: np.ndarray) -> np.ndarray:
        """What is held against the criterion."""
        gap = np.abs(compare - base)
        if self.method in ("exact", "absolute"):
            return gap
        if self.method == "percent":
            return np.where(gap == 0, 0, 100 * gap / np.abs(base))
        return np.where(gap == 0, 0, gap / ((np.abs(base) + np.abs(compare)) / 2 + self.delta))


@record
class VariablePair:
    base: Variable
    compare: Variable

    @property
    def differing_attributes(self) -> list[str]:
        names = ("informat", "format", "length", "label")
        return [name for name in names if getattr(self.base, name) != getattr(self.compare, name)]


class ValueComparison:
    """A pair of variables over the matched rows."""

    def __init__(
        self, pair: VariablePair, base: pd.Series, compare: pd.Series, rule: EqualityRule
    ) -> None:
        self.pair = pair
        self.is_text = pair.base.is_text
        self.base, self.compare = base.array, compare.array
        self.largest_distance = 0.0
        if self.is_text:
            lacks_base, lacks_compare = np.asarray(self.base == ""), np.asarray(self.compare == "")
            self.inexact = beyond = np.asarray(self.base != self.compare)
        else:
            first, second = base.to_numpy(), compare.to_numpy()
            lacks_base, lacks_compare = np.isnan(first), np.isnan(second)
            self.inexact = compare_arrays("^=", first, second)
            with np.errstate(all="ignore"):
                distance = rule.distance(first[self.inexact], second[self.inexact])
            beyond = self.inexact.copy()
            beyond[self.inexact] = ~(distance <= rule.criterion)
            self.largest_distance = _largest(distance)
        ignored = lacks_base & rule.ignores_missing_base
        ignored |= lacks_compare & rule.ignores_missing_compare
        self.inexact = self.inexact & ~ignored
        self.unequal = beyond & ~ignored
        self.unequal_count = int(self.unequal.sum())
        self.missing_differences = int((self.unequal & (lacks_base | lacks_compare)).sum())

    @cached_property
    def difference(self) -> np.ndarray:
        with np.errstate(all="ignore"):
            return _finite(np.asarray(self.compare) - np.asarray(self.base))

    @cached_property
    def percent(self) -> np.ndarray:
        with np.errstate(all="ignore"):
            return _finite(self.difference / np.asarray(self.base) * 100)

    @property
    def largest_difference(self) -> float:
        return 0.0 if self.is_text else _largest(np.abs(self.difference))


def _finite(values: np.ndarray) -> np.ndarray:
    return plain(np.where(np.isinf(values), np.nan, values))


def _largest(values: np.ndarray) -> float:
    return float(values.max(initial=0, where=np.isfinite(values)))
