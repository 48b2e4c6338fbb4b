"""Covariance structures: each one's parameters, and its formula.

A formula takes rows of parameters, which may be complex, and gives the covariance of each cell.
Derivatives come from the complex step, so a formula must not take absolute values or conjugates.
"""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from procreg.engine.arrays import EngineError, Floats, Ints
from procreg.record import record

MOST_COVARIANCE_PARAMETERS = 1_000
ParameterKind = Literal["variance", "covariance", "correlation", "range", "root", "loading"]


class CovarianceParameter(NamedTuple):
    name: str
    kind: ParameterKind


class MatrixCells(NamedTuple):
    """Places in a structure's matrix. `distance` is the lag, unless the structure is spatial."""

    row: Ints
    column: Ints
    distance: np.ndarray


Formula = Callable[[np.ndarray, MatrixCells], np.ndarray]


@record
class Structure:
    """If `has_scale`, the first parameter can serve as the model's residual variance."""

    name: str
    size: int
    parameters: Sequence[CovarianceParameter]
    formula: Formula
    is_linear: bool = False
    has_scale: bool = False
    coordinates: Floats | None = None  # a row for each place, if it is spatial

    def cells(self, row: Ints, column: Ints) -> MatrixCells:
        if self.coordinates is None:
            return MatrixCells(row, column, np.abs(row - column))
        apart = self.coordinates[row] - self.coordinates[column]
        return MatrixCells(row, column, np.linalg.norm(apart, axis=1))


_VARIANCE = CovarianceParameter("Variance", "variance")


def require_few_parameters(count: int) -> None:
    if count > MOST_COVARIANCE_PARAMETERS:
        raise EngineError(
            f"The model has more than {MOST_COVARIANCE_PARAMETERS:,} covariance parameters."
        )


def _numbered(name: str, numbers: range, kind: ParameterKind) -> list[CovarianceParameter]:
    require_few_parameters(len(numbers))
    return [CovarianceParameter(f"{name}({number})", kind) for number in numbers]


def _variances(size: int) -> list[CovarianceParameter]:
    return _numbered("Var", range(1, size + 1), "variance")


def _picked(theta: np.ndarray, places: Ints, otherwise: float = 0.0) -> np.ndarray:
    """The parameters at these places, and `otherwise` where there is none."""
    extended = np.column_stack([theta, np.full(len(theta), otherwise)])
    return extended[:, np.where((places >= 0) & (places < theta.shape[1]), places, -1)]


def _powers(rho: np.ndarray, lags: Ints) -> np.ndarray:
    """By multiplication: a complex power of a negative number would lose the derivative."""
    factors = np.repeat(rho, lags.max(initial=0) + 1, axis=1)
    factors[:, 0] = 1
    return np.cumprod(factors, axis=1)[:, lags]


def _heterogeneous(
    name: str, size: int, correlations: Sequence[CovarianceParameter], correlation: Formula
) -> Structure:
    def formula(theta: np.ndarray, cells: MatrixCells) -> np.ndarray:
        deviations = np.sqrt(theta[:, :size])
        products = deviations[:, cells.row] * deviations[:, cells.column]
        covariances = products * correlation(theta[:, size:], cells)
        return np.where(cells.distance == 0, theta[:, cells.row], covariances)

    return Structure(name, size, [*_variances(size), *correlations], formula)


def _scaled(
    name: str,
    size: int,
    correlations: Sequence[CovarianceParameter],
    correlation: Formula,
    coordinates: Floats | None = None,
) -> Structure:
    def formula(theta: np.ndarray, cells: MatrixCells) -> np.ndarray:
        return theta[:, :1] * np.where(cells.distance == 0, 1.0, correlation(theta[:, 1:], cells))

    parameters = [_VARIANCE, *correlations]
    return Structure(name, size, parameters, formula, has_scale=True, coordinates=coordinates)


def _autoregressive(rho: np.ndarray, cells: MatrixCells) -> np.ndarray:
    return _powers(rho, cells.distance)


def _moving_average(theta: np.ndarray, cells: MatrixCells) -> np.ndarray:
    return theta[:, 1:] * _powers(theta[:, :1], np.maximum(cells.distance - 1, 0))


def _antedependent(rho: np.ndarray, cells: MatrixCells) -> np.ndarray:
    low, high = np.minimum(cells.row, cells.column), np.maximum(cells.row, cells.column)
    products = np.ones((len(rho), len(low)), rho.dtype)
    for step in range(rho.shape[1]):
        products[:, (low <= step) & (step < high)] *= rho[:, [step]]
    return products


def _triangle(size: int, bands: int, diagonal: bool) -> tuple[list[tuple[int, int]], Ints]:
    """The lower triangle's cells by row, counted from 1, and each cell's place among them."""
    require_few_parameters(size * bands // 2)
    pairs = [(i, j) for i in range(size) for j in range(max(i - bands + 1, 0), i + diagonal)]
    places = np.full((size, size), -1)
    for place, (i, j) in enumerate(pairs):
        places[i, j] = places[j, i] = place
    return [(i + 1, j + 1) for i, j in pairs], places


def _unstructured(size: int, bands: int) -> Structure:
    pairs, places = _triangle(size, bands, diagonal=True)
    parameters = [
        CovarianceParameter(f"UN({i},{j})", "variance" if i == j else "covariance")
        for i, j in pairs
    ]
    return Structure(
        "un", size, parameters, lambda theta, c: _picked(theta, places[c.row, c.column]), True
    )


def _unstructured_correlations(size: int, bands: int) -> Structure:
    pairs, places = _triangle(size, bands, diagonal=False)
    parameters = [CovarianceParameter(f"Corr({i},{j})", "correlation") for i, j in pairs]
    return _heterogeneous(
        "unr", size, parameters, lambda rho, c: _picked(rho, places[c.row, c.column])
    )


def _factor_analytic(size: int, factors: int) -> Structure:
    require_few_parameters(size * factors // 2)
    pairs = [(i, j) for i in range(size) for j in range(min(i + 1, factors))]
    parameters = [
        CovarianceParameter(f"FA({i + 1},{j + 1})", "root" if i == j else "loading")
        for i, j in pairs
    ]
    rows, columns = np.transpose(pairs)

    def formula(theta: np.ndarray, cells: MatrixCells) -> np.ndarray:
        loadings = np.zeros((len(theta), size, factors), theta.dtype)
        loadings[:, rows, columns] = theta
        return (loadings @ loadings.mT)[:, cells.row, cells.column]

    return Structure("fa0", size, parameters, formula)


def _compound_symmetry(theta: np.ndarray, cells: MatrixCells) -> np.ndarray:
    return np.where(cells.distance == 0, theta[:, :1], 0.0) + theta[:, 1:]


def _huynh_feldt(theta: np.ndarray, cells: MatrixCells) -> np.ndarray:
    mean = (theta[:, cells.row] + theta[:, cells.column]) / 2
    return mean - np.where(cells.distance == 0, 0.0, theta[:, -1:])


def _toeplitz(theta: np.ndarray, cells: MatrixCells) -> np.ndarray:
    return _picked(theta, cells.distance)


def structure_named(name: str, size: int, order: int | None = None) -> Structure:
    """`order` is the number of bands, or of factors."""
    order = min(order or size, size)

    def correlation(label: str) -> list[CovarianceParameter]:
        return [CovarianceParameter(label, "correlation")]

    match name:
        case "vc":
            return Structure(name, size, [_VARIANCE], _toeplitz, True, True)
        case "cs":
            parameters = [_VARIANCE, CovarianceParameter("CS", "covariance")]
            return Structure(name, size, parameters, _compound_symmetry, True, True)
        case "toep":
            parameters = [_VARIANCE, *_numbered("TOEP", range(2, order + 1), "covariance")]
            return Structure(name, size, parameters, _toeplitz, True, True)
        case "hf":
            parameters = [*_variances(size), CovarianceParameter("HF", "variance")]
            return Structure(name, size, parameters, _huynh_feldt, True)
        case "ar":
            return _scaled(name, size, correlation("AR(1)"), _autoregressive)
        case "arma":
            return _scaled(name, size, correlation("Rho") + correlation("Gamma"), _moving_average)
        case "arh":
            return _heterogeneous(name, size, correlation("ARH(1)"), _autoregressive)
        case "csh":
            return _heterogeneous(name, size, correlation("CSH"), lambda rho, cells: rho)
        case "ante":
            parameters = _numbered("Rho", range(1, size), "correlation")
            return _heterogeneous(name, size, parameters, _antedependent)
        case "toeph":
            parameters = _numbered("TOEPH", range(1, order), "correlation")
            return _heterogeneous(name, size, parameters, lambda r, c: _picked(r, c.distance - 1))
    builders = {"un": _unstructured, "unr": _unstructured_correlations, "fa0": _factor_analytic}
    return builders[name](size, order)


def _spatial_power(rho: np.ndarray, cells: MatrixCells) -> np.ndarray:
    is_negative = rho.real < 0
    signs = np.where(is_negative, np.cos(np.pi * cells.distance), 1.0)
    return signs * np.where(is_negative, -rho, rho) ** cells.distance


def _spherical(reach: np.ndarray, cells: MatrixCells) -> np.ndarray:
    share = cells.distance / reach
    return np.where(share.real < 1, 1 - 1.5 * share + 0.5 * share**3, 0.0)


_SPATIAL: dict[str, Formula] = {
    "pow": _spatial_power,
    "exp": lambda reach, cells: np.exp(-cells.distance / reach),
    "gau": lambda reach, cells: np.exp(-((cells.distance / reach) ** 2)),
    "sph": _spherical,
}


def spatial_structure(name: str, coordinates: Floats) -> Structure:
    kind: ParameterKind = "correlation" if name == "pow" else "range"
    parameters = [CovarianceParameter(f"SP({name.upper()})", kind)]
    return _scaled(name, len(coordinates), parameters, _SPATIAL[name], coordinates)
