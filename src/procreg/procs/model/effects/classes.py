"""The CLASS statement, and the levels that its variables take in the data."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from procreg.context import Context
from procreg.data.dataset import Dataset, Variable
from procreg.data.distributed import each_chunk
from procreg.data.formats.catalog import FormatCatalog
from procreg.data.formats.user import Nested
from procreg.datastep.variable_lists import resolve
from procreg.errors import Position, SasError
from procreg.procs.base import Step
from procreg.procs.model.effects.codings import CODINGS, Coding, coding
from procreg.procs.shared.columns import shortened
from procreg.procs.shared.levels import (
    ORDER,
    Levels,
    cross_codes,
    distinct_values,
    find_levels,
    level_texts,
)
from procreg.record import record
from procreg.syntax.effects import parse_class
from procreg.syntax.items import Cursor
from procreg.syntax.kinds import Reader
from procreg.syntax.options import Option, OptionTable, flags
from procreg.syntax.statements import StatementSpec

# How many observations each row of a chunk stands for; 0 (or False) where it is not used.
Usage = Callable[[pd.DataFrame], np.ndarray]


class NoRowsError(SasError):
    """A BY group has nothing to fit."""

    def __init__(
        self, message: str = "No valid observations are found.", position: Position | None = None
    ) -> None:
        super().__init__(message, position)


def _read_reference(cursor: Cursor) -> str | int:
    if word := cursor.accept("first", "last"):
        return 0 if word == "first" else -1
    return str(cursor.take("text", "FIRST, LAST or a quoted level").value).strip()


REFERENCE = Option("ref", Reader("FIRST, LAST or level", _read_reference), aliases=("reference",))
_OPTIONS = (
    REFERENCE,
    Option("order", ORDER),
    Option("param", CODINGS),
    *flags("descending|desc missing split"),
)


def class_statement(individual: OptionTable, shared: OptionTable) -> StatementSpec:
    """`individual` are the options in parentheses, and `shared` those after the slash."""
    return StatementSpec("class", partial(parse_class, table=individual), shared, ("classes",))


CLASS = class_statement(
    OptionTable(*_OPTIONS, unsupported="cprefix lprefix"),
    OptionTable(*_OPTIONS, *flags("showcoding|show"), unsupported="cprefix lprefix delimiter"),
)


@record
class ClassVariable:
    """A variable of the CLASS statement, with the options that apply to it."""

    variable: Variable
    order: str = "formatted"
    descending: bool = False
    missing: bool = False
    param: str = "glm"
    ref: str | int = -1
    split: bool = False
    position: Position | None = None
    level_order: tuple[object, ...] = ()  # every value, in an order that overrides `order`

    @property
    def name(self) -> str:
        return self.variable.name


@record
class Factor:
    """A CLASS variable with its levels: their `texts`, and the lowest raw value of each."""

    spec: ClassVariable
    texts: Sequence[str]
    values: np.ndarray
    coding: Coding
    formats: FormatCatalog  # as they stood at the fit
    counts: np.ndarray | None = None  # the observations at each level, where the rows were counted

    @property
    def variable(self) -> Variable:
        return self.spec.variable

    def __len__(self) -> int:
        return len(self.texts)

    def codes(self, column: pd.Series) -> np.ndarray:
        """Each row's level, from 0; -1 for a value that is none of them."""
        seen, distinct = distinct_values(column, self.variable)
        places = {text: place for place, text in enumerate(self.texts)}
        texts = level_texts(distinct, self.variable, self.formats)
        return np.array([places.get(text, -1) for text in texts], np.intp)[seen]


@record
class Classification:
    """The factors by name, in CLASS order, and the combinations of their levels that occur."""

    factors: dict[str, Factor]
    cells: dict[str, np.ndarray]  # each factor's level in each combination

    def occurring(self, names: Sequence[str]) -> np.ndarray:
        """A row of level numbers for each combination of these; the last varies fastest."""
        if not names:
            return np.zeros((1, 0), np.intp)
        sizes = [len(self.factors[name]) for name in names]
        return cross_codes([self.cells[name] for name in names], sizes)[1]


def class_variables(
    step: Step, dataset: Dataset, order: str = "formatted", param: str = "glm"
) -> list[ClassVariable]:
    """`order` and `param` apply where the statement has no ORDER= or PARAM=."""
    classes: dict[str, ClassVariable] = {}
    for statement in step.all(CLASS):
        for entry in statement.body:
            settings: dict[str, Any] = {
                "order": order,
                "param": param,
                "position": statement.position,
            }
            for options in (statement.options, entry.options):
                written = set(options) & {option.name for option in _OPTIONS}
                settings |= {name: options[name] for name in written}
            for variable in resolve(entry.variables, dataset):
                classes[variable.name] = ClassVariable(variable, **settings)
    return list(classes.values())


def classify(
    classes: Sequence[ClassVariable],
    dataset: Dataset,
    context: Context,
    usage: Usage | None = None,
    names: Sequence[str] = (),
) -> Classification:
    """One pass, over the rows that `usage` admits and whose CLASS values are all present.

    `usage` is given chunks that hold `names` too. It must pickle.
    """
    if not classes:
        return Classification({}, {})
    names = [*(spec.name for spec in classes), *names]
    needed = {dataset.variable(name).name for name in names}
    wanted = [name for name in dataset.names if name in needed]  # in this order they read fastest
    survey = partial(_distinct_rows, classes, usage, context.formats)
    parts = list(each_chunk(dataset.read, survey, wanted))
    if not sum(len(counts) for _, counts in parts):
        raise NoRowsError
    counts = np.concatenate([counts for _, counts in parts])
    factors, cells = {}, {}
    for spec in classes:
        column = np.concatenate([values[spec.name] for values, _ in parts])
        factors[spec.name], cells[spec.name] = factor_of(spec, column, context.formats, counts)
    return Classification(factors, cells)


def factor_of(
    spec: ClassVariable,
    column: pd.Series | np.ndarray,
    formats: FormatCatalog,
    counts: np.ndarray | None = None,
) -> tuple[Factor, np.ndarray]:
    """The factor of these values, and each one's level. `counts` are their observations."""
    options = (spec.order, spec.missing, spec.descending, counts)
    levels = find_levels(column, spec.variable, formats, *options)
    if not len(levels):
        raise NoRowsError
    if spec.level_order:
        places = [spec.level_order.index(value) for value in levels.values]
        levels = levels.arranged(np.argsort(places)[:: -1 if spec.descending else 1])
    reference = _reference(spec, levels)
    if spec.param == "glm":
        levels = levels.arranged([*range(reference), *range(reference + 1, len(levels)), reference])
    matrix, frozen = coding(spec.param, levels, reference), frozen_formats([spec.variable], formats)
    factor = Factor(spec, levels.texts, levels.values, matrix, frozen, levels.counts(counts))
    return factor, levels.codes


def _distinct_rows(
    classes: Sequence[ClassVariable],
    usage: Usage | None,
    formats: FormatCatalog,
    chunk: pd.DataFrame,
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Each combination of levels once, in order of appearance, and its observations."""
    counts = usage(chunk) if usage else np.ones(len(chunk))
    levels = [
        find_levels(chunk[spec.name], spec.variable, formats, missing=spec.missing)
        for spec in classes
    ]
    codes = [np.where(counts > 0, levels[0].codes, -1), *(each.codes for each in levels[1:])]
    cells, table = cross_codes(codes, [len(each) for each in levels])
    order = pd.unique(cells)
    order = order[order >= 0]
    totals = np.bincount(cells + 1, np.where(cells >= 0, counts, 0), len(table) + 1)[1:]
    values = {each.variable.name: each.values[table[order, i]] for i, each in enumerate(levels)}
    return values, totals[order]


def _reference(spec: ClassVariable, levels: Levels) -> int:
    if isinstance(spec.ref, int):
        return spec.ref % len(levels)
    if spec.ref not in levels.texts:
        shown = ", ".join(shortened(levels.texts, 20))
        message = f"Invalid reference value for {spec.name}. Its levels are {shown}."
        raise SasError(message, spec.position)
    return levels.texts.index(spec.ref)


def frozen_formats(variables: Sequence[Variable], formats: FormatCatalog) -> FormatCatalog:
    """The user's formats that these variables need, safe from a later PROC FORMAT."""
    frozen, specs = FormatCatalog(), [variable.format for variable in variables if variable.format]
    while specs:
        name = formats.get(specs.pop()).name
        if name in formats.formats and name not in frozen.formats:
            frozen.define(formats.formats[name])
            specs += [x.spec for x in formats.formats[name].table.labels if isinstance(x, Nested)]
    return frozen
