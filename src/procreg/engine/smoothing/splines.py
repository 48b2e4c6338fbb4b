"""The bases of regression splines."""

import numpy as np

from procreg.engine.arrays import Floats
from procreg.record import record


@record
class SplineBasis:
    """`kind` is "bspline", "tpf" (truncated powers) or "natural" (cubic, and linear at the ends).

    The `knots` of a B-spline include `degree` boundary knots at each end, and at least one at the
    right. The other kinds start with the powers of x from `least_power` up.
    """

    kind: str
    degree: int
    knots: tuple[float, ...]
    least_power: int = 0

    @property
    def powers(self) -> range:
        return range(self.least_power, (1 if self.kind == "natural" else self.degree) + 1)

    def __len__(self) -> int:
        if self.kind == "bspline":
            return len(self.knots) + 1 - max(self.degree, 1)
        return len(self.powers) + len(self.knots) - (2 if self.kind == "natural" else 0)

    def __call__(self, x: Floats) -> Floats:
        """Columns by rows, with NaN where x is. Beyond the knots, the end pieces go on."""
        columns = self._b_splines(x) if self.kind == "bspline" else self._truncated_powers(x)
        columns[:, np.isnan(x)] = np.nan
        return columns

    def _b_splines(self, x: Floats) -> Floats:
        if not self.degree:
            piece = np.searchsorted(self.knots[:-1], x, "right")
            return (piece == np.arange(len(self))[:, None]).astype(float)
        from scipy.interpolate import BSpline

        padded = (self.knots[0], *self.knots, self.knots[-1])  # these two have no influence
        return BSpline(padded, np.eye(len(self)), self.degree)(x).T

    def _truncated_powers(self, x: Floats) -> Floats:
        knots = np.array(self.knots)[:, None]
        pieces = np.where(x > knots, (x - knots) ** self.degree, 0.0)
        if self.kind == "natural":
            slopes = (pieces[:-1] - pieces[-1]) / (knots[-1] - knots[:-1])
            pieces = slopes[:-1] - slopes[-1]
        return np.vstack([*(x**power for power in self.powers), pieces])
