"""The variables of a PROC CORR step, and the matrices of one BY group."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from procreg.data.dataset import Dataset, Variable
from procreg.engine.arrays import Floats, Ints, Number, over, unit_diagonal
from procreg.engine.descriptive import correlation
from procreg.engine.descriptive.correlation import Pairs
from procreg.engine.descriptive.row_groups import RowGroups
from procreg.engine.descriptive.statistics import Description, Pooled, variance_divisor
from procreg.procs.base import Step
from procreg.procs.descriptive.corr.options import PARTIAL, WITH
from procreg.procs.shared.common import ID, listed_variables
from procreg.procs.shared.statistics import Weighting, analysis_variables, repeated
from procreg.record import record
from procreg.syntax.options import Options

OUTPUTS = {"pearson": "outp", "spearman": "outs", "kendall": "outk"}


@record
class Roles:
    """VAR variables run across a matrix and WITH variables down it; without WITH, VAR does both."""

    across: Sequence[Variable]
    with_: Sequence[Variable]
    partial: Sequence[Variable]
    weighting: Weighting

    @classmethod
    def of(cls, step: Step, dataset: Dataset) -> "Roles":
        with_, partial = (
            list(dict.fromkeys(listed_variables(step, kind, dataset, numeric=True)))
            for kind in (WITH, PARTIAL)
        )
        weighting = Weighting.of(step, dataset)
        others = [*with_, *partial, *listed_variables(step, ID, dataset), *weighting.variables]
        return cls(analysis_variables(step, dataset, others), with_, partial, weighting)

    @property
    def down(self) -> Sequence[Variable]:
        return self.with_ or self.across

    @cached_property
    def every(self) -> list[Variable]:
        return list(dict.fromkeys([*self.partial, *self.with_, *self.across]))

    def places(self, variables: Sequence[Variable]) -> list[int]:
        places = {variable: place for place, variable in enumerate(self.every)}
        return [places[variable] for variable in variables]

    def block(self, matrix: Floats) -> Floats:
        """The part of a matrix over every variable that is reported."""
        return matrix[..., self.places(self.down), :][..., self.places(self.across)]


@record
class Correlations:
    r: Floats
    p: Floats | None


def methods(options: Options) -> list[str]:
    chosen = [name for name, out in OUTPUTS.items() if options[name] or options[out]]
    implied = any(options[name] for name in ("alpha", "cov", "sscp", "csscp")) or not chosen
    return list(dict.fromkeys(["pearson", *chosen] if implied else chosen))


class CorrelationAnalysis:
    """With `codes`, the BY group of each row, it is a batch: of Pearson's, without PARTIAL."""

    def __init__(
        self, roles: Roles, frame: pd.DataFrame, options: Options, codes: Ints | None = None
    ) -> None:
        self.roles, self.options, self.is_batch = roles, options, codes is not None
        columns = [frame[variable.name].to_numpy() for variable in roles.every]
        count = 1 if codes is None else codes[-1] + 1
        codes = np.zeros(len(frame), np.intp) if codes is None else codes.copy()
        if options["nomiss"] or roles.partial:
            for column in columns:
                codes[np.isnan(column)] = -1
        chosen = RowGroups(codes, count, *roles.weighting.arrays(frame))
        self.columns = [column[chosen.rows] for column in columns]
        self._groups = RowGroups(chosen.codes, count, chosen.weight, chosen.freq)
        self._coefficients: dict[str, Correlations] = {}

    def absorb(self, later: "CorrelationAnalysis") -> None:
        """Take in more rows. Only Pearson's correlations and the simple statistics remain."""
        self.raw = self.raw.joined(later.raw)
        if not (self.options["nosimple"] or self.options["noprint"]):
            both, divisor = RowGroups.single(2), self.options["vardef"]
            self.described = [
                Pooled(np.hstack([description.parts, other.parts]), both, divisor).zero_tiny_mean()
                for description, other in zip(self.described, later.described, strict=True)
            ]
        self.columns = []

    @cached_property
    def described(self) -> list[Description]:
        divisor = self.options["vardef"]
        return [Description(c, self._groups, divisor).zero_tiny_mean() for c in self.columns]

    @cached_property
    def raw(self) -> Pairs:
        weights = self._groups.weight, self._groups.freq
        if self.is_batch:
            return correlation.pearson_by_group(self.columns, self._groups.bounds, *weights)
        return correlation.pearson(self.columns, *weights)

    @cached_property
    def _partialled(self) -> tuple[Pairs, int]:
        if not self.roles.partial:
            return self.raw, 0
        return self.raw.partial(len(self.roles.partial), self.options["singular"])

    @property
    def pairs(self) -> Pairs:
        """The crossproducts, less what the PARTIAL variables explain."""
        return self._partialled[0]

    @property
    def n(self) -> Floats:
        """The rows of each pair, less one for each PARTIAL variable."""
        return self.raw.n - self._partialled[1]

    @property
    def divisor(self) -> Floats:
        pairs, rank = self._partialled
        return variance_divisor(self.options["vardef"], pairs.n, pairs.weight_sum, rank)

    @property
    def covariance(self) -> Floats:
        return over(self.pairs.csscp, self.divisor)

    @property
    def has_common_n(self) -> Number:
        """Whether every reported pair has the same number of rows."""
        counts = self.roles.block(self.raw.n)
        return (counts == counts[..., :1, :1]).all(axis=(-2, -1))

    @cached_property
    def common_n(self) -> float | None:
        return float(self.roles.block(self.raw.n)[0, 0]) if self.has_common_n else None

    def coefficients(self, method: str) -> Correlations:
        if method not in self._coefficients:
            self._coefficients[method] = self._compute(method)
        return self._coefficients[method]

    def plotted(self, variable: Variable) -> Floats:
        """The variable's values, or under PARTIAL their residuals."""
        at, count = self.roles.every.index(variable), len(self.roles.partial)
        if not (count and self.raw.n[at, at]):
            return self.columns[at]
        csscp, means = self.raw.csscp, self.raw.mean.diagonal()
        slopes = np.linalg.lstsq(csscp[:count, :count], csscp[:count, at])[0]
        return (
            self.columns[at]
            - means[at]
            - (np.transpose(self.columns[:count]) - means[:count]) @ slopes
        )

    def _compute(self, method: str) -> Correlations:
        if method == "kendall":
            tau, p = correlation.kendall(self._repeated())
            return Correlations(self._partial(tau), None if self.roles.partial else p)
        if method == "spearman":
            r = self._partial(correlation.spearman(self._repeated()))
        else:
            r = self.pairs.correlation
        return Correlations(r, correlation.correlation_p(r, self.n - 2))

    def _repeated(self) -> list[Floats]:
        freq = self._groups.freq
        return self.columns if freq is None else [repeated(c, freq) for c in self.columns]

    def _partial(self, r: Floats) -> Floats:
        if not self.roles.partial:
            return r
        left, _ = correlation.partial_out(r, len(self.roles.partial), self.options["singular"])
        return np.clip(unit_diagonal(left), -1, 1)
