"""The principal components of one BY group, their scores, and their OUTSTAT= rows."""

from collections.abc import Sequence

import numpy as np

from procreg.data.dataset import Dataset, Variable
from procreg.engine.arrays import Floats, over, root
from procreg.engine.descriptive.components import PrincipalComponents
from procreg.engine.descriptive.statistics import variance_divisor
from procreg.engine.least_squares.blocks import Block
from procreg.engine.least_squares.moments import Moments
from procreg.engine.threads import side_by_side
from procreg.syntax.options import Options


class ComponentAnalysis:
    def __init__(self, variables: Sequence[Variable], moments: Moments, options: Options) -> None:
        self.variables, self.n, self.mean = variables, moments.n, moments.mean
        self.uses_covariance, self._unit_scores = options["covariance"], options["standard"]
        divisor = variance_divisor(options["vardef"], moments.n, moments.weight_sum)
        covariance = moments.gram() / divisor
        self.std = root(covariance.diagonal())
        self.matrix = covariance if self.uses_covariance else np.nan_to_num(moments.correlation)
        components = PrincipalComponents.of(self.matrix)
        self.names = component_names(len(variables), options)
        self.eigenvalues = components.eigenvalues[: len(self.names)]
        self.vectors = components.vectors[:, : len(self.names)]
        self.proportions = over(self.eigenvalues, self.matrix.trace())

    @property
    def coefficients(self) -> Floats:
        return (
            over(self.vectors, root(self.eigenvalues), 0.0) if self._unit_scores else self.vectors
        )

    @property
    def pattern(self) -> Floats:
        """The correlations of the variables with the components."""
        return over(self.vectors * root(self.eigenvalues), root(self.matrix.diagonal())[:, None])

    def scores(self, block: Block) -> Floats:
        """Rows by components."""
        weights = self.coefficients.T
        if not self.uses_covariance:
            weights = weights * over(1.0, self.std, 0.0)
        scores = np.empty((len(weights), len(block)))

        def fill(span: slice) -> None:
            centred = block.take(span).shifted(self.mean)
            np.matmul(weights, centred, out=scores[:, span])
            scores[:, span][:, np.isnan(centred).any(axis=0)] = np.nan

        side_by_side(fill, list(block.spans()), None)
        return scores.T

    def statistics(self) -> Dataset:
        """Under COV there is no STD row, so that PROC SCORE centres but does not scale."""
        rows = [("MEAN", "", self.mean)]
        if not self.uses_covariance:
            rows.append(("STD", "", self.std))
        rows.append(("N", "", np.full(len(self.mean), self.n)))
        kind = "COV" if self.uses_covariance else "CORR"
        rows += [(kind, v.name, row) for v, row in zip(self.variables, self.matrix, strict=True)]
        unused = np.full(len(self.mean) - len(self.names), np.nan)
        rows.append(("EIGENVAL", "", np.r_[self.eigenvalues, unused]))
        rows += [("SCORE", *pair) for pair in zip(self.names, self.coefficients.T, strict=True)]
        types, names, values = zip(*rows, strict=True)
        columns = zip(self.variables, np.array(values).T, strict=True)
        return Dataset.from_columns(
            [
                (Variable("_TYPE_", True), types),
                (Variable("_NAME_", True, max(8, *map(len, names))), names),
                *((Variable(v.name, label=v.label), column) for v, column in columns),
            ]
        )


def component_names(variables: int, options: Options) -> list[str]:
    count = variables if options["n"] is None else min(options["n"], variables)
    return [f"{options['prefix']}{number}" for number in range(1, count + 1)]
