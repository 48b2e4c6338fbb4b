"""Two data sets laid side by side: their variables, their rows, and what &SYSINFO says of them."""

from collections.abc import Sequence
from enum import IntFlag
from functools import cached_property

import numpy as np
import pandas as pd

from procreg.data.dataset import Dataset, Variable
from procreg.procs.management.compare.equality import EqualityRule, ValueComparison, VariablePair
from procreg.procs.management.compare.pairing import ABSENT, RowPairs
from procreg.record import record


class SysInfo(IntFlag):
    DATASET_LABEL = 1
    DATASET_TYPE = 2
    INFORMAT = 4
    FORMAT = 8
    LENGTH = 16
    LABEL = 32
    BASE_ROW = 64
    COMPARE_ROW = 128
    BASE_GROUP = 256
    COMPARE_GROUP = 512
    BASE_VARIABLE = 1024
    COMPARE_VARIABLE = 2048
    VALUE = 4096
    TYPE = 8192
    BY_VARIABLE = 16384
    FAILURE = 32768


@record
class ComparedData:
    """One side, with the rows of the variables that are needed."""

    dataset: Dataset
    frame: pd.DataFrame
    by: Sequence[Variable]
    id: Sequence[Variable]

    def number(self, place: int) -> int:
        """The row's number in the stored data set."""
        return int(self.frame.index[place]) + 1


@record
class VariableMatch:
    common: Sequence[VariablePair]  # by name
    only_base: Sequence[Variable]
    only_compare: Sequence[Variable]
    chosen: Sequence[VariablePair]  # by VAR and WITH; or those in common, less BY and ID
    described: Sequence[VariablePair]  # whose attributes count

    @property
    def conflicts(self) -> list[VariablePair]:
        return [pair for pair in self.described if pair.base.is_text != pair.compare.is_text]

    @property
    def differing(self) -> list[VariablePair]:
        alike = [pair for pair in self.described if pair.base.is_text == pair.compare.is_text]
        return [pair for pair in alike if pair.differing_attributes]

    @property
    def compared(self) -> list[VariablePair]:
        return [pair for pair in self.chosen if pair.base.is_text == pair.compare.is_text]

    def findings(self) -> SysInfo:
        bits = SysInfo(0)
        for variables, bit in (
            (self.only_base, SysInfo.BASE_VARIABLE),
            (self.only_compare, SysInfo.COMPARE_VARIABLE),
            (self.conflicts, SysInfo.TYPE),
        ):
            if variables:
                bits |= bit
        for pair in self.differing:
            for name in pair.differing_attributes:
                bits |= SysInfo[name.upper()]
        return bits


@record
class GroupComparison:
    """The rows of one BY group, or all of them."""

    base: ComparedData
    compare: ComparedData
    rows: RowPairs
    variables: Sequence[VariablePair]
    rule: EqualityRule

    @cached_property
    def values(self) -> list[ValueComparison]:
        first, second = self.rows.base[self.rows.matched], self.rows.compare[self.rows.matched]
        return [
            ValueComparison(
                pair,
                self.base.frame[pair.base.name].take(first),
                self.compare.frame[pair.compare.name].take(second),
                self.rule,
            )
            for pair in self.variables
        ]

    @cached_property
    def unequal_rows(self) -> np.ndarray:
        """The places among the pairs of those with some unequal value."""
        unequal = np.zeros(len(self.rows.matched), bool)
        for values in self.values:
            unequal |= values.unequal
        return self.rows.matched[unequal]

    @property
    def only_base(self) -> np.ndarray:
        return np.flatnonzero(self.rows.compare == ABSENT)

    @property
    def only_compare(self) -> np.ndarray:
        return np.flatnonzero(self.rows.base == ABSENT)

    def source(self, pair: int) -> tuple[ComparedData, int]:
        """A side that has the pair's BY and ID values, and its row there."""
        if self.rows.base[pair] != ABSENT:
            return self.base, int(self.rows.base[pair])
        return self.compare, int(self.rows.compare[pair])

    def findings(self) -> SysInfo:
        bits = SysInfo.VALUE if len(self.unequal_rows) else SysInfo(0)
        is_lone_group = bool(self.base.by) and not len(self.rows.matched)
        if len(self.only_base):
            is_lone = is_lone_group and not len(self.only_compare)
            bits |= SysInfo.BASE_GROUP if is_lone else SysInfo.BASE_ROW
        if len(self.only_compare):
            is_lone = is_lone_group and not len(self.only_base)
            bits |= SysInfo.COMPARE_GROUP if is_lone else SysInfo.COMPARE_ROW
        return bits
