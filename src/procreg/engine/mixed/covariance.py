"""From the covariance parameters to the distinct entries of G and R, with their derivatives."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from procreg.engine.arrays import EngineError, Floats, Ints
from procreg.engine.mixed.structures import (
    CovarianceParameter,
    MatrixCells,
    Structure,
    require_few_parameters,
    structure_named,
)
from procreg.record import record

COMPLEX_STEP = 1e-30
MOST_CORRELATED = 4_000  # the order of any dense matrix in a fit
MOST_CELLS = 100_000_000  # in any one array
_DIFFERENCE_STEP = 1e-5
_SCALE_POWERS = {"variance": 1.0, "covariance": 1.0, "root": 0.5, "loading": 0.5}


@record
class CovarianceTerm:
    """Random effects, or the residuals. Arrays run over them.

    Those of different subjects are independent. Each group has its own parameters, and a subject
    lies in one group. `place` is a row of the structure's matrix.
    """

    structure: Structure
    subject: Ints
    place: Ints
    group: Ints
    groups: int = 1

    def __len__(self) -> int:
        return len(self.subject)


class Component(NamedTuple):
    """One term in one group: where its parameters and its entries are."""

    term: int
    group: int
    structure: Structure
    parameters: Ints
    entries: slice
    cells: MatrixCells


def members_by_size(labels: Ints) -> Iterator[Ints]:
    """For each size of class, a matrix with a row of members for each class of that size."""
    order, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
    starts = np.cumsum(sizes) - sizes
    for size in np.unique(sizes[sizes > 0]):
        yield order[starts[sizes == size, None] + np.arange(size)]


def require_room(order: int, cells: float) -> None:
    if order > MOST_CORRELATED or cells > MOST_CELLS:
        raise EngineError(
            f"The model is too large: it needs matrices of order {order:,} with {cells:,.0f} "
            f"elements in all, and the limits are {MOST_CORRELATED:,} and {MOST_CELLS:,}."
        )


class CovarianceModel:
    """The variates are the columns of Z, term by term, and then the residual of each row.

    Entry 0 is always 0. `nugget` adds a common variance to the diagonal of R.
    """

    def __init__(
        self, random: Sequence[CovarianceTerm], residual: CovarianceTerm, nugget: bool = False
    ) -> None:
        self.terms = [*random, residual]
        self.starts = np.cumsum([0, *map(len, self.terms)])
        self.effect_count = int(self.starts[-2])
        self.components: list[Component] = []
        self.parameters: list[CovarianceParameter] = []
        subjects, row_keys, keys = [], [], [np.array([-1])]
        next_subject = next_key = 0
        for number, term in enumerate(self.terms):
            size = term.structure.size
            require_few_parameters(term.groups * len(term.structure.parameters))
            subjects.append(term.subject + next_subject)
            row_keys.append(next_key + (term.group * size + term.place) * size)
            used = _cells_in_use(term)
            for group, cells in enumerate(_split(used, size**2, term.groups)):
                self._add(number, group, term.structure, *np.divmod(cells, size))
            keys.append(used + next_key)
            next_subject += int(term.subject.max()) + 1
            next_key += term.groups * size**2
        self.subject, self._row_key = np.concatenate(subjects), np.concatenate(row_keys)
        self._place = np.concatenate([term.place for term in self.terms])
        self._keys = np.concatenate(keys)
        self.nugget_entry = len(self._keys) if nugget else 0
        if nugget:
            self._add(len(self.terms), 0, structure_named("vc", 1), *np.zeros((2, 1), np.intp))
        require_few_parameters(len(self.parameters))
        self.entry_count = self.components[-1].entries.stop
        self.scale: int | None = None  # the parameter that is the residual variance
        if nugget or (residual.structure.has_scale and residual.groups == 1):
            self._put_scale_last()

    def _add(self, term: int, group: int, structure: Structure, row: Ints, column: Ints) -> None:
        first = self.components[-1].entries.stop if self.components else 1
        places = len(self.parameters) + np.arange(len(structure.parameters))
        entries, cells = slice(first, first + len(row)), structure.cells(row, column)
        self.components.append(Component(term, group, structure, places, entries, cells))
        self.parameters += structure.parameters

    def _put_scale_last(self) -> None:
        last = self.components[-1]
        self.parameters.append(self.parameters.pop(last.parameters[0]))
        self.components[-1] = last._replace(parameters=np.roll(last.parameters, 1))
        self.scale = len(self.parameters) - 1

    @cached_property
    def kinds(self) -> np.ndarray:
        return np.array([parameter.kind for parameter in self.parameters])

    @cached_property
    def scale_powers(self) -> Floats:
        """Multiplying V by s multiplies each parameter by this power of s."""
        return np.array([_SCALE_POWERS.get(kind, 0.0) for kind in self.kinds])

    @property
    def is_linear(self) -> bool:
        return all(component.structure.is_linear for component in self.components)

    @cached_property
    def has_diagonal_r(self) -> bool:
        return int(np.bincount(self.terms[-1].subject).max()) == 1

    def entry_of(self, first: Ints, second: Ints) -> Ints:
        """Which entry is the covariance of these variates, the nugget aside. They broadcast."""
        together = self.subject[first] == self.subject[second]
        return np.searchsorted(
            self._keys, np.where(together, self._row_key[first] + self._place[second], -1)
        )

    def matrix_entries(self, variates: Ints) -> Ints:
        """The same for the covariance matrix of each row of variates."""
        return self.entry_of(variates[..., :, None], variates[..., None, :])

    def residual_matrices(self, entries: np.ndarray, places: Ints) -> np.ndarray:
        """Blocks of R, from the `matrix_entries` of their residuals."""
        return entries[places] + entries[self.nugget_entry] * np.eye(places.shape[-1])

    @np.errstate(all="ignore")
    def entries(self, theta: Floats) -> Floats:
        values = [
            c.structure.formula(theta[None, c.parameters], c.cells)[0] for c in self.components
        ]
        return np.concatenate([[0.0], *values])

    def jacobian(self, theta: Floats) -> Floats:
        """Parameters by entries."""
        require_room(0, len(theta) * self.entry_count)
        slopes = np.zeros((len(theta), self.entry_count))
        for c in self.components:
            slopes[c.parameters, c.entries] = _slopes(c, theta[c.parameters])
        return slopes

    def jacobian_changes(
        self, theta: Floats, wanted: Ints
    ) -> Iterator[tuple[int, Component, Floats]]:
        """Second derivatives: that of its component's Jacobian, by each wanted parameter."""
        for c in self.components:
            if c.structure.is_linear:
                continue
            point = theta[c.parameters]
            for place in np.flatnonzero(np.isin(c.parameters, wanted)):
                step = np.zeros(len(point))
                step[place] = _DIFFERENCE_STEP * (abs(point[place]) or 1.0)
                change = _slopes(c, point + step) - _slopes(c, point - step)
                yield int(c.parameters[place]), c, change / (2 * step[place])

    @cached_property
    def identity_entries(self) -> Floats:
        """Those of least squares: G is 0, and R the identity."""
        entries = np.zeros(self.entry_count)
        last = self.components[-1].term
        for c in self.components:
            if c.term == last:
                entries[c.entries] = c.cells.row == c.cells.column
        return entries

    def is_g_positive_definite(self, theta: Floats) -> bool:
        for c in self.components:
            if c.term < len(self.terms) - 1 and len(c.cells.row):
                matrix = np.zeros((c.structure.size,) * 2)
                values = c.structure.formula(theta[None, c.parameters], c.cells)[0]
                matrix[c.cells.row, c.cells.column] = values
                if not (matrix.diagonal() > 0).all():
                    return False
                deviations = np.sqrt(matrix.diagonal())
                if np.linalg.eigvalsh(matrix / np.outer(deviations, deviations))[0] < 1e-10:
                    return False
        return True


@np.errstate(all="ignore")
def _slopes(component: Component, point: Floats) -> Floats:
    steps = COMPLEX_STEP * np.where(point, np.abs(point), 1.0)
    values = component.structure.formula(point + 1j * np.diag(steps), component.cells)
    return np.nan_to_num(values.imag / steps[:, None])


def _cells_in_use(term: CovarianceTerm) -> Ints:
    """Sorted keys of (group, row, column), for the pairs that occur within a subject."""
    size, keys = term.structure.size, []
    counts = np.bincount(term.subject).astype(float)
    require_room(int(counts.max()), counts @ counts)
    for members in members_by_size(term.subject):
        rows = (term.group[members] * size + term.place[members]) * size
        keys.append(np.unique(rows[:, :, None] + term.place[members][:, None, :]))
    return np.unique(np.concatenate(keys))


def _split(keys: Ints, span: int, groups: int) -> list[Ints]:
    return np.split(keys % span, np.searchsorted(keys, span * np.arange(1, groups)))
