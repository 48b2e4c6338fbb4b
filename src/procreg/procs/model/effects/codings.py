"""PARAM=: the design columns that stand for a CLASS variable's levels."""

from collections.abc import Sequence

import numpy as np

from procreg.procs.shared.levels import Levels
from procreg.record import record
from procreg.syntax.kinds import Choice

CODINGS = Choice(
    "glm reference|ref effect ordinal|thermometer polynomial|poly ortheffect "
    "orthordinal|orthotherm orthpoly orthref"
)
_ORTHOGONAL = {
    "ortheffect": "effect",
    "orthordinal": "ordinal",
    "orthpoly": "polynomial",
    "orthref": "reference",
}
_PREFIXES = {
    "polynomial": "POLY",
    "ortheffect": "OEFF",
    "orthordinal": "OORD",
    "orthpoly": "OPOLY",
    "orthref": "OREF",
}


@record
class Coding:
    """`matrix` is levels by columns; None stands for one indicator for each level."""

    labels: Sequence[str]
    matrix: np.ndarray | None = None

    def dense(self) -> np.ndarray:
        return np.eye(len(self.labels)) if self.matrix is None else self.matrix


def coding(param: str, levels: Levels, reference: int) -> Coding:
    if param == "glm":
        return Coding(levels.texts)
    plain = _plain(_ORTHOGONAL.get(param, param), levels, reference)
    if param not in _PREFIXES:
        return plain
    labels = [f"{_PREFIXES[param]}{number}" for number in range(1, len(levels))]
    return Coding(labels, _orthogonal(plain.dense()) if param in _ORTHOGONAL else plain.matrix)


def _plain(param: str, levels: Levels, reference: int) -> Coding:
    size = len(levels)
    if param == "ordinal":
        return Coding(levels.texts[1:], np.tri(size)[:, 1:])
    if param == "polynomial":
        scores = np.arange(1.0, size + 1) if levels.variable.is_text else levels.values
        return Coding(levels.texts[1:], scores[:, None] ** np.arange(1, size))
    matrix = np.delete(np.eye(size), reference, axis=1)
    if param == "effect":
        matrix[reference] = -1
    return Coding(levels.texts[:reference] + levels.texts[reference + 1 :], matrix)


def _orthogonal(matrix: np.ndarray) -> np.ndarray:
    """Gram-Schmidt after a constant, to columns whose mean square is 1."""
    q, r = np.linalg.qr(np.column_stack([np.ones(len(matrix)), matrix]))
    return (q * np.sign(r.diagonal()))[:, 1:] * np.sqrt(len(matrix))
