"""A fit's rows as its graphs need them. It serves any linear model, not only PROC REG's."""

from collections.abc import Sequence
from dataclasses import field
from functools import cached_property
from typing import Any

import numpy as np

from procreg.data.dataset import Dataset, Variable, describe
from procreg.data.formats.numbers import best
from procreg.engine.least_squares.blocks import Block
from procreg.engine.least_squares.criteria import Criteria
from procreg.engine.least_squares.fit import LeastSquaresFit
from procreg.engine.least_squares.rows import row_statistics
from procreg.output.plots.model import Inset
from procreg.record import record

DEFAULT_STATISTICS = ("nobs", "nparm", "edf", "mse", "rsquare", "adjrsq")
# What an inset can show: the keyword of STATS=, its label, and its property of Criteria or Fit.
INSET_STATISTICS = {
    "nobs": ("Observations", "n"),
    "nparm": ("Parameters", "p"),
    "edf": ("Error DF", "error_df"),
    "mse": ("MSE", "mse"),
    "rsquare": ("R-Square", "rsquare"),
    "adjrsq": ("Adj R-Square", "adjrsq"),
    "depmean": ("Dependent Mean", "y_mean"),
    "coeffvar": ("Coeff Var", "coefficient_of_variation"),
    **{name: (name.upper(), name) for name in ("aic", "bic", "sbc", "sse", "gmsep", "pc")},
    **{name: (f"{name[0].upper()}(p)", name) for name in ("cp", "jp", "sp")},
}


def number_text(value: float) -> str:
    return best(value, 12 if value % 1 == 0 else 6 + (value < 0))


@record
class FitView:
    """`block` has all the rows that were read; the graphs show those that the fit used.

    `ids` are the ID variables with their values in those rows. The first labels points.
    """

    fit: LeastSquaresFit
    block: Block
    response: Variable
    alpha: float = 0.05
    ids: Sequence[tuple[Variable, np.ndarray]] = ()
    criteria: Criteria | None = None  # if Cp and BIC are to compare the fit with a larger one
    _computed: dict[str, np.ndarray] = field(default_factory=dict, repr=False)

    @cached_property
    def rows(self) -> np.ndarray:
        return np.flatnonzero(self.block.usable())

    @cached_property
    def used(self) -> Block:
        return self.block.only(self.block.usable())

    @property
    def observation(self) -> np.ndarray:
        return self.rows + 1.0

    @property
    def observed(self) -> np.ndarray:
        return self.used.column(self.fit.y)

    def __getitem__(self, statistic: str) -> np.ndarray:
        self.compute(statistic)
        return self._computed[statistic]

    def compute(self, *statistics: str) -> None:
        """Several statistics in one pass."""
        if new := [name for name in statistics if name not in self._computed]:
            self._computed.update(row_statistics(self.fit, self.used, new, self.alpha))

    @cached_property
    def _identities(self) -> np.ndarray:
        return self.ids[0][1][self.rows] if self.ids else self.observation

    def labels(self, marked: np.ndarray) -> dict[int, str]:
        rows = np.flatnonzero(marked)
        pairs = zip(rows.tolist(), self._identities[rows].tolist(), strict=True)
        return {row: value if isinstance(value, str) else best(value) for row, value in pairs}

    def label_column(self, marked: np.ndarray) -> np.ndarray:
        """For ODS OUTPUT: the labels of the marked rows, and missing values elsewhere."""
        identities = self._identities
        return np.where(marked, identities, "" if identities.dtype == object else np.nan)

    def dataset(self, **columns: Any) -> Dataset:
        """A graph's data: these columns, the observation numbers and the ID variables."""
        ids = {f"id{i}": values[self.rows] for i, (_, values) in enumerate(self.ids, 1)}
        every = columns | {"Observation": self.observation} | ids
        return Dataset.from_columns((describe(n, values), values) for n, values in every.items())

    def inset(self, statistics: Sequence[str] = DEFAULT_STATISTICS, **placing: Any) -> Inset:
        criteria = self.criteria or self.fit.criteria()
        rows = []
        for label, name in (INSET_STATISTICS[statistic] for statistic in statistics):
            value = getattr(criteria if hasattr(criteria, name) else self.fit, name)
            rows.append((label, number_text(float(value))))
        return Inset(rows, **placing)
