"""The columns that `procreg.reg` adds to a frame: PROC REG has no CLASS, and no products.

The model layer's `Design` computes them, for the fit as for later predictions.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from procreg.api import spelling
from procreg.api.inputs import CallerFrame
from procreg.data.dataset import Dataset, Variable, as_column
from procreg.data.distributed import Stage, each_chunk, staged
from procreg.data.formats.catalog import FormatCatalog
from procreg.data.values import value_text
from procreg.errors import Position, SasError
from procreg.procs.model.effects.classes import ClassVariable, Factor
from procreg.procs.model.effects.codings import Coding
from procreg.procs.model.effects.design import Design, DesignTerm
from procreg.procs.model.effects.terms import Effect
from procreg.record import record
from procreg.spelling import suggestion

_MOST_LEVELS = 1000
_LEVEL = r"\[[^\]]*\](?:#\d+)?"
Levels = tuple[tuple[str, int], ...]  # categorical variables, each with the place of one level


@record
class DerivedColumn:
    """The product of some numbers and of the indicators of some levels."""

    continuous: tuple[str, ...]
    levels: Levels = ()

    @property
    def term(self) -> DesignTerm:
        effect = Effect(self.continuous, tuple(name for name, _ in self.levels))
        return DesignTerm(effect, np.array([[place for _, place in self.levels]], np.intp))


def name_patterns(frame: CallerFrame) -> dict[str, str]:
    """What counts as one name in each statement: `g[b]`, and in an equation also `x*g[b]`."""
    levels = [re.escape(name) + _LEVEL for name in frame.categorical]
    level = f"(?i:{'|'.join(levels)})" if levels else ""
    part = f"(?:{'|'.join(filter(None, [level, spelling.PLAIN_NAME.pattern]))})"
    parameter = "|".join(filter(None, [rf"{part}(?:\*{part})+", level]))
    return {"model": level, **dict.fromkeys(("test", "mtest", "restrict"), parameter)}


class DerivedRegressors:
    """`rows` are those that the fit may use, and `inputs` the variables that they must have."""

    def __init__(self, frame: CallerFrame, rows: Dataset, inputs: Sequence[str]) -> None:
        self.factors: dict[str, Factor] = {}
        self.derived: dict[str, DerivedColumn] = {}
        self.indicators: dict[str, list[str]] = {}  # a name for each level of each factor
        self._taken = {name.upper() for name in rows.names}
        for name in (name for name in inputs if name in frame.categorical):
            self.factors[name] = factor = _factor(name, rows, inputs, frame.levels(name))
            self.indicators[name] = [self._new_name(f"{name}[{text}]") for text in factor.texts]
        self._levels = {
            indicator: (name, place)
            for name, indicators in self.indicators.items()
            for place, indicator in enumerate(indicators)
        }

    def _new_name(self, wanted: str) -> str:
        """To SAS, `g[east]` is `g[East]`, so the later of the two becomes `g[east]#2`."""
        name, count = wanted, 1
        while name.upper() in self._taken:
            name = f"{wanted}#{(count := count + 1)}"
        self._taken.add(name.upper())
        return name

    def indicator(self, name: str, position: Position) -> str:
        """The name of one level's indicator, in its proper spelling."""
        if name in self._levels:
            return name
        matches = [x for x in self._levels if re.sub(r"#\d+$", "", x).upper() == name.upper()]
        if len(matches) > 1:
            raise SasError(f"The level {name} may be {' or '.join(matches)}.", position)
        if not matches:
            hint = suggestion(name, list(self._levels))
            raise SasError(f"No row that is used has the level {name}.{hint}", position)
        return matches[0]

    def columns(self, effect: Effect, every_level: bool = False) -> list[str]:
        """An effect's columns. Those of a first level are left out, unless `every_level`."""
        continuous = tuple(name for name in effect.continuous if name not in self._levels)
        named = [self._levels[name] for name in effect.continuous if name in self._levels]
        first = 0 if every_level else 1
        choices = [[(n, at) for at in range(first, len(self.factors[n]))] for n in effect.crossed]
        return [self._column(DerivedColumn(continuous, (*named, *x))) for x in product(*choices)]

    def _column(self, column: DerivedColumn) -> str:
        parts = [*column.continuous, *(self.indicators[n][place] for n, place in column.levels)]
        if len(parts) == 1 and not column.levels:
            return parts[0]
        same_column = next((name for name, other in self.derived.items() if other == column), None)
        name = same_column or (parts[0] if len(parts) == 1 else self._new_name("*".join(parts)))
        self.derived[name] = column
        return name

    def design(self, names: Sequence[str], constant: bool = False) -> Design:
        """These columns, derived or not, in terms of the frame's own."""
        terms = [self.derived.get(name, DerivedColumn((name,))).term for name in names]
        return Design(terms, self.factors).for_scoring(constant)

    def added_to(self, dataset: Dataset) -> Dataset:
        by_effect: dict[Effect, list[str]] = {}
        for name, column in self.derived.items():
            by_effect.setdefault(column.term.effect, []).append(name)
        designs = {tuple(names): self.design(names) for names in by_effect.values()}
        inputs = {name: design.inputs for names, design in designs.items() for name in names}
        stage = Stage(
            lambda names: (source for name in names for source in inputs.get(name, [name])),
            partial(_with_columns, designs),
        )
        variables = (*dataset.variables, *map(Variable, self.derived))
        return replace(dataset, variables=variables, read=staged(dataset.read, stage))

    def in_group(self, design: Design, means: Mapping[str, float]) -> Design:
        """Without the levels that a BY group lacks, going by the means of its indicators."""
        factors = {}
        for name, factor in design.factors.items():
            shares = np.array([means.get(indicator, np.nan) for indicator in self.indicators[name]])
            is_present = np.where(np.isnan(shares), 1 - np.nansum(shares) > 1e-12, shares > 1e-15)
            factors[name] = _coded(factor.variable, factor.texts, factor.values, is_present)
        return replace(design, factors=factors)


def _factor(name: str, rows: Dataset, inputs: Sequence[str], order: Sequence[Any]) -> Factor:
    """`order` is a categorical's own. Levels that no usable row has are left out."""
    parts = each_chunk(rows.read, partial(_usable_levels, name), list(inputs))
    present = {value for part in parts for value in part}
    if len(present) > _MOST_LEVELS:
        raise SasError(
            f"{name} is text with {len(present):,} different values; a categorical regressor "
            f"may have {_MOST_LEVELS:,}. For numbers, convert it with pandas.to_numeric."
        )
    levels = list(dict.fromkeys(level for level in order if level in present)) or sorted(present)
    variable = rows.variable(name)
    # Every digit tells levels apart, whatever format the column has.
    variable = replace(variable, format="" if variable.is_text else "BEST32.")
    texts = [value_text(level, variable, FormatCatalog()) for level in levels]
    values = np.asarray(as_column(variable, levels))
    return _coded(variable, texts, values, np.ones(len(levels), bool))


def _coded(
    variable: Variable, texts: Sequence[str], values: np.ndarray, kept: np.ndarray
) -> Factor:
    """A column for each of the levels, of which only those that are `kept` are valid."""
    coding = Coding(list(texts), np.eye(len(texts))[kept])
    valid = [text for text, is_kept in zip(texts, kept, strict=True) if is_kept]
    spec = ClassVariable(variable, param="reference")
    return Factor(spec, valid, values[kept], coding, FormatCatalog())


def _usable_levels(name: str, chunk: pd.DataFrame) -> np.ndarray:
    usable = np.ones(len(chunk), bool)
    for _, column in chunk.items():
        usable &= (column.notna() if column.dtype == np.float64 else column != "").to_numpy()
    return chunk[name][usable].unique()


def _with_columns(
    designs: Mapping[tuple[str, ...], Design], chunk: pd.DataFrame, names: Sequence[str]
) -> pd.DataFrame:
    columns: dict[str, Any] = {}
    for made, design in designs.items():
        if not set(made).isdisjoint(names):
            columns |= zip(made, design(chunk).T, strict=True)
    wanted = {name: columns[name] if name in columns else chunk[name] for name in names}
    return pd.DataFrame(wanted, chunk.index, copy=False)
