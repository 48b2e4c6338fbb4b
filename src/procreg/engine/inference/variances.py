"""One-way tests that the variances of groups are equal, and of their means if they are not."""

import numpy as np

from procreg.engine.arrays import Floats, over, ratio
from procreg.engine.descriptive.row_groups import RowGroups
from procreg.engine.descriptive.statistics import Description
from procreg.record import record


@record
class OneWay:
    """Between groups, then within them."""

    df: tuple[float, float]
    ss: tuple[float, float]


def dispersion_anova(
    values: Floats, codes: np.ndarray, freq: Floats | None, method: str, share: float = 0.5
) -> OneWay:
    """The analysis of "square" or "abs" deviations (Levene), "bf" or "obrien".

    As in SAS, groups of two or fewer are left out: their deviations cannot vary.
    """
    size = int(codes.max()) + 1
    description = Description(values, RowGroups(codes, size, freq=freq))
    deviations = (
        values - (description.percentile(50) if method == "bf" else description.mean)[codes]
    )
    spread = np.abs(deviations) if method in ("abs", "bf") else deviations**2
    if method == "obrien":
        n = description.n[codes]
        spread = over(
            (share + n - 2) * n * spread - share * description.css[codes], (n - 1) * (n - 2)
        )
    kept = description.n > 2
    groups = Description(spread, RowGroups(np.where(kept[codes], codes, -1), size, freq=freq))
    n, means = groups.n[kept], groups.mean[kept]
    between = n @ (means - over(n @ means, n.sum())) ** 2
    return OneWay((max(len(n) - 1, 0), n.sum() - len(n)), (between, groups.css[kept].sum()))


def bartlett(n: Floats, variance: Floats) -> tuple[float, float]:
    """The chi-square and its DF, from the groups that have a variance."""
    df, variance = n[variance > 0] - 1, variance[variance > 0]
    if len(df) < 2:
        return np.nan, 0
    statistic = df.sum() * np.log(df @ variance / df.sum()) - df @ np.log(variance)
    return statistic / (1 + ((1 / df).sum() - 1 / df.sum()) / (3 * len(df) - 3)), len(df) - 1


def welch(n: Floats, mean: Floats, variance: Floats) -> tuple[float, float, float]:
    """F and its two DF, from the groups that have a variance."""
    kept = variance > 0
    n, mean, weights, k = n[kept], mean[kept], n[kept] / variance[kept], int(kept.sum())
    if k < 2:
        return np.nan, 0, np.nan
    shares = weights / weights.sum()
    spread = ((1 - shares) ** 2 / (n - 1)).sum() / (k * k - 1)
    between = weights @ (mean - shares @ mean) ** 2 / (k - 1)
    return between / (1 + 2 * (k - 2) * spread), k - 1, ratio(1, 3 * spread)
