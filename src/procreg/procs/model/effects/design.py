"""The design matrix of some effects, chunk by chunk."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property
from itertools import accumulate, chain, pairwise, product, starmap
from typing import NamedTuple

import numpy as np
import pandas as pd

from procreg.engine.smoothing.splines import SplineBasis
from procreg.errors import SasError
from procreg.lazy import LazyList
from procreg.procs.model.effects.classes import Classification, Factor
from procreg.procs.model.effects.terms import Covariates, Effect, effect_variables
from procreg.record import record

MOST_PARAMETERS = 10_000
_SLICE_CELLS = 1 << 22
_NO_CELLS = np.zeros((1, 0), np.intp)


@record
class Parameter:
    effect: Effect
    levels: tuple[str, ...] = ()  # one for each of `effect.classes`
    pieces: tuple[str, ...] = ()  # its column in each spline of the effect

    @property
    def class_levels(self) -> dict[str, str]:
        return dict(zip(self.effect.classes, self.levels, strict=True))

    @property
    def qualifiers(self) -> tuple[str, ...]:
        """What tells it from the effect's other parameters."""
        return self.pieces + self.levels

    @property
    def name(self) -> str:
        return " ".join((self.effect.name, *self.qualifiers))


@record
class DesignTerm:
    """An effect's columns. Row j of `cells` gives column j's place in each of `effect.classes`:
    a level, or for a crossed variable with a coding matrix, a column of that. If the effect has
    splines, row j of `pieces` gives its column in each.
    """

    effect: Effect
    cells: np.ndarray
    pieces: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.cells)

    def only(self, keep: np.ndarray) -> "DesignTerm":
        pieces = None if self.pieces is None else self.pieces[keep]
        return DesignTerm(self.effect, self.cells[keep], pieces)


class _CovariateTerms(LazyList[DesignTerm]):
    def __init__(self, effects: Covariates) -> None:
        self.effects = effects

    def __len__(self) -> int:
        return len(self.effects)

    def item(self, index: int) -> DesignTerm:
        return DesignTerm(self.effects[index], _NO_CELLS)


class _SingleColumns(LazyList[range]):
    def __init__(self, count: int) -> None:
        self._count = count

    def __len__(self) -> int:
        return self._count

    def item(self, index: int) -> range:
        return range(index, index + 1)


@record
class Spline:
    """The bases of some variables, side by side."""

    bases: Mapping[str, SplineBasis]

    @cached_property
    def labels(self) -> list[str]:
        return [
            f"{name}:{number}" if len(self.bases) > 1 else str(number)
            for name, basis in self.bases.items()
            for number in range(1, len(basis) + 1)
        ]

    def __call__(self, chunk: pd.DataFrame) -> np.ndarray:
        """Columns by rows."""
        return np.vstack([basis(chunk[n].to_numpy(np.float64)) for n, basis in self.bases.items()])


class Scaling(NamedTuple):
    """A standardized variable: its `source` less `centre`, over `scale`."""

    source: str
    centre: float
    scale: float


@record
class Design:
    """Call it on a chunk that holds `inputs` for a matrix of rows by parameters. It pickles.

    A row with a missing value, or a level or cell that the design lacks, is all NaN. The first
    column is 1 if `constant`; `parameters` and `columns` never count that one.
    """

    terms: Sequence[DesignTerm]
    factors: Mapping[str, Factor]
    constant: bool = False
    partial: frozenset[Effect] = frozenset()  # whose rows of zeros are no sign of an unknown cell
    scalings: Mapping[str, Scaling] = field(default_factory=dict)  # by their names in the effects
    splines: Mapping[str, Spline] = field(default_factory=dict)  # likewise

    @classmethod
    def of(
        cls,
        effects: Sequence[Effect],
        classification: Classification,
        splines: Mapping[str, Spline] | None = None,
    ) -> "Design":
        """Every factor takes part in deciding which rows are valid, even one in no effect."""
        if not (classification.factors or splines):
            _require_room(len(effects))
            if isinstance(effects, Covariates):
                return cls(_CovariateTerms(effects), {})
            return cls([DesignTerm(effect, _NO_CELLS) for effect in effects], {})
        terms, width = [], 0
        for effect in effects:
            term = _term(effect, classification)
            terms.append(_with_pieces(term, splines) if splines else term)
            _require_room(width := width + len(terms[-1]))
        return cls(terms, classification.factors, splines=splines or {})

    @property
    def effects(self) -> Sequence[Effect]:
        if isinstance(self.terms, _CovariateTerms):
            return self.terms.effects
        return [term.effect for term in self.terms]

    @cached_property
    def inputs(self) -> list[str]:
        names = effect_variables(self.effects)
        if self.splines or self.scalings:
            names = list(chain.from_iterable(map(self._sources, names)))
        elif not self.factors:
            return names
        return list(dict.fromkeys([*names, *self.factors]))

    def _sources(self, name: str) -> Iterable[str]:
        if name in self.splines:
            return self.splines[name].bases
        return [self.scalings[name].source if name in self.scalings else name]

    def splines_in(self, effect: Effect) -> list[str]:
        return [name for name in effect.continuous if name in self.splines]

    @cached_property
    def is_uncoded(self) -> bool:
        """Whether each column is a variable as it stands, but for the constant: one of `inputs`."""
        if self.factors or self.scalings or self.splines:
            return False
        effects = self.effects
        is_simple = isinstance(effects, Covariates) or all(len(x.continuous) == 1 for x in effects)
        return is_simple and len(self.inputs) == len(effects)

    @cached_property
    def columns(self) -> Sequence[range]:
        """The parameters of each term."""
        if self.is_uncoded:
            return _SingleColumns(len(self.terms))
        return list(starmap(range, pairwise(accumulate(map(len, self.terms), initial=0))))

    @cached_property
    def width(self) -> int:
        return self.columns[-1].stop if self.terms else 0

    @cached_property
    def parameters(self) -> list[Parameter]:
        return [parameter for term in self.terms for parameter in self._parameters(term)]

    def _parameters(self, term: DesignTerm) -> list[Parameter]:
        levels = _texts(self._labels(term.effect), term.cells)
        if term.pieces is None:
            return [Parameter(term.effect, each) for each in levels]
        pieces = _texts([self.splines[n].labels for n in self.splines_in(term.effect)], term.pieces)
        return [Parameter(term.effect, *pair) for pair in zip(levels, pieces, strict=True)]

    def only(self, parameters: Sequence[int], constant: bool = False) -> "Design":
        """Just these parameters, in the design's order, and the inputs that they need."""
        if self.is_uncoded:
            terms = [self.terms[place] for place in sorted(set(parameters))]
            return replace(self, terms=terms, constant=constant)
        keep = np.zeros(self.width, bool)
        keep[list(parameters)] = True
        pairs = zip(self.terms, self.columns, strict=True)
        terms = [term.only(keep[span]) for term, span in pairs if keep[span].any()]
        cut = (
            e for e, span in zip(self.effects, self.columns, strict=True) if not keep[span].all()
        )
        return replace(self, terms=terms, partial=self.partial.union(cut)).for_scoring(constant)

    def for_scoring(self, constant: bool) -> "Design":
        """Every parameter, and only the inputs that they need."""
        needed = effect_variables(self.effects)
        factors = {name: factor for name, factor in self.factors.items() if name in needed}
        splines = {name: spline for name, spline in self.splines.items() if name in needed}
        return replace(self, factors=factors, splines=splines, constant=constant)

    def slices(self, chunk: pd.DataFrame) -> Iterator[pd.DataFrame]:
        """The chunk in pieces whose design matrices are small; at least one piece."""
        rows = max(_SLICE_CELLS // (self.width + 1), 1024)
        for start in range(0, max(len(chunk), 1), rows):
            yield chunk if len(chunk) <= rows else chunk.iloc[start : start + rows]

    def codes(self, chunk: pd.DataFrame) -> dict[str, np.ndarray]:
        return {name: factor.codes(chunk[name]) for name, factor in self.factors.items()}

    def __call__(self, chunk: pd.DataFrame) -> np.ndarray:
        """The matrix is in column order, so `list(matrix.T)` costs nothing."""
        codes = self.codes(chunk)
        names = [name for name in effect_variables(self.effects) if name not in codes]
        return self.matrix(len(chunk), codes, {name: self._values(chunk, name) for name in names})

    def _values(self, chunk: pd.DataFrame, name: str) -> np.ndarray:
        if name in self.splines:
            return self.splines[name](chunk)
        if name not in self.scalings:
            return chunk[name].to_numpy(np.float64)
        source, centre, scale = self.scalings[name]
        return (chunk[source].to_numpy(np.float64) - centre) / scale

    def matrix(
        self, rows: int, codes: Mapping[str, np.ndarray], numbers: Mapping[str, np.ndarray]
    ) -> np.ndarray:
        """The same from level numbers and the values of the continuous variables."""
        out = np.ones((self.constant + self.width, rows))
        invalid = np.zeros(rows, bool)
        for levels in codes.values():
            invalid |= levels < 0
        for values in numbers.values():
            invalid |= np.isnan(values) if values.ndim == 1 else np.isnan(values).any(axis=0)
        for term, span in zip(self.terms, self.columns, strict=True):
            block = out[self.constant + span.start : self.constant + span.stop]
            self._fill(block, term, codes)
            invalid |= self._in_no_cell(term, block)
            _multiply(block, term, numbers)
        if invalid.any():
            out[:, invalid] = np.nan
        return out.T

    def continuous_part(self, term: DesignTerm, point: Mapping[str, float]) -> np.ndarray:
        """Each column's product of continuous variables, at these values of the inputs."""
        chunk, block = pd.DataFrame(point, index=[0]), np.ones((len(term), 1))
        _multiply(block, term, {name: self._values(chunk, name) for name in term.effect.continuous})
        return block[:, 0]

    def _fill(self, block: np.ndarray, term: DesignTerm, codes: Mapping[str, np.ndarray]) -> None:
        for name, places in zip(term.effect.classes, term.cells.T, strict=True):
            matrix = self.factors[name].coding.matrix
            if matrix is None or name in term.effect.nested:
                block *= places[:, None] == codes[name]
            else:
                block *= matrix.T[places][:, codes[name]]

    def _in_no_cell(self, term: DesignTerm, block: np.ndarray) -> np.ndarray | bool:
        coded = any(self.factors[name].coding.matrix is not None for name in term.effect.crossed)
        is_whole = not (coded or term.effect in self.partial)
        return len(term.effect.classes) > 1 and is_whole and np.asarray(~block.any(axis=0))

    def _labels(self, effect: Effect) -> list[Sequence[str]]:
        crossed = [self.factors[name].coding.labels for name in effect.crossed]
        return crossed + [self.factors[name].texts for name in effect.nested]


def _texts(labels: Sequence[Sequence[str]], places: np.ndarray) -> list[tuple[str, ...]]:
    return [tuple(each[i] for each, i in zip(labels, row, strict=True)) for row in places.tolist()]


def _multiply(block: np.ndarray, term: DesignTerm, numbers: Mapping[str, np.ndarray]) -> None:
    """By the term's continuous variables. A spline's numbers are columns by rows."""
    pieces = iter(() if term.pieces is None else term.pieces.T)
    for name in term.effect.continuous:
        block *= numbers[name] if numbers[name].ndim == 1 else numbers[name][next(pieces)]


def _with_pieces(term: DesignTerm, splines: Mapping[str, Spline]) -> DesignTerm:
    """Its cells, once for each column of its splines."""
    sizes = [len(splines[name].labels) for name in term.effect.continuous if name in splines]
    if not sizes:
        return term
    _require_room(len(term) * math.prod(sizes))
    pieces = np.indices(sizes).reshape(len(sizes), -1).T
    cells = np.tile(term.cells, (len(pieces), 1))
    return DesignTerm(term.effect, cells, pieces.repeat(len(term), axis=0))


def _term(effect: Effect, classification: Classification) -> DesignTerm:
    """Nested variables vary slowest. Indicators of cells that never occur are left out."""
    if not effect.classes:
        return DesignTerm(effect, _NO_CELLS)
    factors = classification.factors
    coded = [name for name in effect.crossed if factors[name].coding.matrix is not None]
    plain = [name for name in effect.nested + effect.crossed if name not in coded]
    occurring = classification.occurring(plain)
    sizes = [len(factors[name].coding.labels) for name in coded]
    _require_room(len(occurring) * math.prod(sizes))
    rows = [(*cell, *more) for cell in occurring.tolist() for more in product(*map(range, sizes))]
    names = plain + coded
    rows.sort(key=lambda row: [row[names.index(n)] for n in effect.nested + effect.crossed])
    cells = np.array(rows, np.intp).reshape(len(rows), len(names))
    return DesignTerm(effect, cells[:, [names.index(name) for name in effect.classes]])


def _require_room(parameters: int) -> None:
    if parameters > MOST_PARAMETERS:
        raise SasError(
            f"The model has more than {MOST_PARAMETERS:,} parameters. "
            "Is a continuous variable named in the CLASS statement?"
        )
