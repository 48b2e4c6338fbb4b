"""Statistics across a function's arguments, which pass over missing values.

Each is written in operators and `where`, so that one text serves floats and arrays.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from procreg.data.functions.base import Function, by_name, numeric, where
from procreg.data.missing import MISSING


def _total(values: Sequence[Any]) -> tuple[Any, Any]:
    """The sum and the number of the values that are present."""
    total = count = 0.0
    for value in values:
        present = value == value
        total = total + (value if present is True else where(present, value, 0.0))
        count = count + present
    return total, count


def _positive(count: Any) -> Any:
    return where(count > 0, count)


def _sum(*values: Any) -> Any:
    total, count = _total(values)
    return where(count > 0, total)


def _mean(*values: Any) -> Any:
    total, count = _total(values)
    return total / _positive(count)


def _n(*values: Any) -> Any:
    count = 0.0
    for value in values:
        count = count + (value == value)
    return count


def _uss(*values: Any) -> Any:
    return _sum(*[value * value for value in values])


def _css(*values: Any) -> Any:
    mean = _mean(*values)
    return _uss(*[value - mean for value in values])


def _var(*values: Any) -> Any:
    return _css(*values) / _positive(_n(*values) - 1)


def _std(*values: Any) -> Any:
    return _var(*values) ** 0.5


def _cv(*values: Any) -> Any:
    mean = _mean(*values)
    return 100 * _std(*values) / where(mean != 0, mean)


def _standard_moment(power: int, values: Sequence[Any]) -> Any:
    mean, spread = _mean(*values), _positive(_std(*values))
    return _sum(*[((value - mean) / spread) ** power for value in values])


def _skewness(*values: Any) -> Any:
    n = _n(*values)
    return _standard_moment(3, values) * n / _positive((n - 1) * (n - 2))


def _kurtosis(*values: Any) -> Any:
    n = _n(*values)
    scaled = _standard_moment(4, values) * n * (n + 1) / _positive(n - 1) - 3 * (n - 1) ** 2
    return scaled / _positive((n - 2) * (n - 3))


def _min(least: Any, *values: Any) -> Any:
    for value in values:
        least = where((value < least) | (least != least), value, least)
    return least


def _max(most: Any, *values: Any) -> Any:
    for value in values:
        most = where((value > most) | (most != most), value, most)
    return most


def _extreme_in_columns(quick: np.ufunc, exact: Callable[..., Any], *values: Any) -> Any:
    """`quick` may lose the letter of a missing value, and take either of 0 and -0."""
    result = reduce(quick, values)
    has_negative_zero = any((np.asarray(v, float).view(np.uint64) == 1 << 63).any() for v in values)
    return exact(*values) if has_negative_zero or np.isnan(result).any() else result


def _ordered(values: Sequence[Any]) -> tuple[Callable[[Any], Any], Any]:
    """A way to pick the kth smallest, missing if there is none, and the number present."""
    count = _n(*values)
    table: Any
    if isinstance(count, np.ndarray):
        table = np.sort(np.column_stack(np.broadcast_arrays(*values, MISSING)), axis=1)
    else:
        table = [*sorted(value for value in values if value == value), MISSING]

    def pick(k: Any) -> Any:
        index = where((k >= 1) & (k <= count), k - 1, -1)
        if isinstance(count, np.ndarray):
            return table[np.arange(len(table)), index.astype(int)]
        return np.take(table, index.astype(int)) if type(k) is np.ndarray else table[int(index)]

    return pick, count


def _percentile(percent: Any, *values: Any) -> Any:
    """SAS's definition 5: the empirical distribution, averaged at its steps."""
    pick, count = _ordered(values)
    place = where((percent >= 0) & (percent <= 100), percent) * count / 100
    below, above = -(-(place - 1e-9) // 1), (place + 1e-9) // 1 + 1
    return (pick(where(below < 1, 1.0, below)) + pick(where(above > count, count, above))) / 2


_median = partial(_percentile, 50.0)


def _mad(*values: Any) -> Any:
    middle = _median(*values)
    return _median(*[abs(value - middle) for value in values])


def _largest(k: Any, *values: Any) -> Any:
    pick, count = _ordered(values)
    return pick(count + 1 - k // 1)


def _ordinal(k: float, *values: float) -> float:
    if not 1 <= k <= len(values):
        raise ValueError("no such place")
    return _ordered(values)[0](k // 1 - (len(values) - _n(*values)))


def _transformed_mean(forth: Any, back: Any, *values: float) -> float:
    """A geometric or harmonic mean."""
    if any(value < 0 for value in values):
        raise ValueError("a negative value")
    return 0.0 if 0 in values else back(_mean(*map(forth, values)))


def _coalesce(first: Any, *values: Any) -> Any:
    for value in values:
        first = where(first == first, first, value)
    return first


def _blanks(*values: float | str) -> float:
    return float(sum(not v.strip(" ") if isinstance(v, str) else v != v for v in values))


def _nmiss(*values: Any) -> Any:
    return len(values) - _n(*values)


def _blanks_in_columns(*values: Any) -> Any:
    numbers = all(not isinstance(value, str) and value.dtype.kind == "f" for value in values)
    return _nmiss(*values) if numbers else NotImplemented


def _statistic(name: str, compute: Callable[..., Any], signature: str = "n*") -> Function:
    return Function(name, signature, compute, compute)


FUNCTIONS = by_name(
    _statistic("SUM", _sum),
    _statistic("SUMABS", lambda *values: _sum(*map(abs, values))),
    _statistic("MEAN", _mean),
    _statistic("N", _n),
    _statistic("NMISS", _nmiss),
    Function("MIN", "n*", _min, partial(_extreme_in_columns, np.fmin, _min)),
    Function("MAX", "n*", _max, partial(_extreme_in_columns, np.fmax, _max)),
    _statistic("RANGE", lambda *values: _max(*values) - _min(*values)),
    _statistic("USS", _uss),
    _statistic("CSS", _css),
    _statistic("VAR", _var),
    _statistic("STD", _std),
    _statistic("STDERR", lambda *values: (_var(*values) / _positive(_n(*values))) ** 0.5),
    _statistic("CV", _cv),
    _statistic("RMS", lambda *values: _mean(*[value * value for value in values]) ** 0.5),
    _statistic("EUCLID", lambda *values: _uss(*values) ** 0.5),
    _statistic("SKEWNESS", _skewness),
    _statistic("KURTOSIS", _kurtosis),
    _statistic("MEDIAN", _median),
    _statistic("PCTL", _percentile, "nn*"),
    _statistic("PCTL5", _percentile, "nn*"),
    _statistic("IQR", lambda *values: _percentile(75.0, *values) - _percentile(25.0, *values)),
    _statistic("MAD", _mad),
    _statistic("LARGEST", _largest, "nn*"),
    _statistic("SMALLEST", lambda k, *values: _ordered(values)[0](k // 1), "nn*"),
    _statistic("COALESCE", _coalesce),
    numeric("ORDINAL", "nn*", _ordinal),
    Function("GEOMEAN", "n*", partial(_transformed_mean, math.log, math.exp)),
    Function("HARMEAN", "n*", partial(_transformed_mean, lambda x: 1 / x, lambda x: 1 / x)),
    Function("CMISS", "a*", _blanks, _blanks_in_columns),
    Function("MISSING", "a", _blanks, _blanks_in_columns),
)
