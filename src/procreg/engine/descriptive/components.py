"""Principal components of a covariance or correlation matrix."""

import numpy as np

from procreg.engine.arrays import EPS, Floats
from procreg.record import record


@record
class PrincipalComponents:
    """`vectors` has a column for each eigenvalue, the largest first."""

    eigenvalues: Floats
    vectors: Floats

    @classmethod
    def of(cls, matrix: Floats) -> "PrincipalComponents":
        """As in SAS, a vector's sum is positive; if that is 0, its first element is."""
        values, vectors = np.linalg.eigh(matrix)
        values, vectors = values[::-1], vectors[:, ::-1]
        sums = vectors.sum(0)
        firsts = vectors[(np.abs(vectors) > 1e-10).argmax(0), np.arange(len(values))]
        signs = np.sign(np.where(np.abs(sums) > 1e-10, sums, firsts))
        # Rounding leaves a null eigenvalue of about this size, in the variables that it involves.
        noise = 4 * len(values) * EPS * (np.abs(vectors).T @ np.sqrt(matrix.diagonal())) ** 2
        return cls(np.where(values > noise, values, 0.0), vectors * signs)
