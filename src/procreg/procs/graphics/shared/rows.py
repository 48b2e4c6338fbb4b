"""The rows that one picture shows: those of a BY group, read a column at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from procreg.context import Context
from procreg.data.dataset import Dataset, Variable
from procreg.datastep.variable_lists import resolve
from procreg.errors import SasError
from procreg.output.delivery import ByValues
from procreg.output.plots.model import Plot
from procreg.procs.base import Step
from procreg.procs.shared.common import note_rows_read, numeric_variables, open_input
from procreg.procs.shared.groups import by_groups
from procreg.procs.shared.levels import Levels, find_levels
from procreg.record import record
from procreg.syntax.options import Options
from procreg.syntax.statements import Statement
from procreg.syntax.variables import Name, Selector

MOST_GROUPS = 1_000  # as in SAS
_MOST_REPEATS = 50_000_000


@record
class GroupRows:
    """The rows of one level of a group variable."""

    text: str
    rows: np.ndarray | slice


WHOLE = GroupRows("", slice(None))


@record
class PlotRows:
    dataset: Dataset
    frame: pd.DataFrame
    by: ByValues | None
    context: Context

    def __len__(self) -> int:
        return len(self.frame)

    def variable(self, name: Name) -> Variable:
        return self.dataset.variable(name.text, name.position)

    def label(self, name: Name) -> str:
        return self.variable(name).caption

    def numbers(self, name: Name) -> np.ndarray:
        (variable,) = numeric_variables((name,), self.dataset)
        return self.frame[variable.name].to_numpy()

    def weights(self, name: Name | None) -> np.ndarray:
        return np.nan_to_num(self.numbers(name)).clip(0) if name else np.ones(len(self))

    def levels(self, name: Name, order: str = "internal", missing: bool = False) -> Levels:
        variable = self.variable(name)
        column = self.frame[variable.name]
        return find_levels(column, variable, self.context.formats, order, missing)

    def texts(self, name: Name) -> np.ndarray:
        """Each row's value in its format; "" where it is missing."""
        levels = self.levels(name)
        return np.array([*levels.texts, ""], dtype=object)[levels.codes]

    def parts(
        self, name: Name | None, order: str = "data", missing: bool = True
    ) -> list[GroupRows]:
        if name is None:
            return [WHOLE]
        levels = self.levels(name, order, missing)
        if len(levels) > MOST_GROUPS:
            text = f"{name.text} has more than {MOST_GROUPS:,} values, so it forms no groups."
            self.context.log.warning(text, name.position)
            return [WHOLE]
        pairs = zip(levels.texts, rows_of(levels.codes, len(levels)), strict=True)
        return [GroupRows(text or "(missing)", rows) for text, rows in pairs]

    def repeated(self, frequency: Name | None) -> "PlotRows":
        if frequency is None:
            return self
        counts = np.floor(self.weights(frequency))
        if counts.sum() > _MOST_REPEATS:
            raise SasError(f"FREQ= may sum to at most {_MOST_REPEATS:,} here.", frequency.position)
        return replace(self, frame=self.frame.iloc[np.repeat(range(len(self)), counts.astype(int))])

    def data(self) -> Dataset:
        variables = [self.dataset.variable(name) for name in self.frame.columns]
        kept = [v for v in variables if not self.by or all(v != key for key, _ in self.by.values)]
        return Dataset.from_frame(self.frame[[v.name for v in kept]], kept)

    def show(self, plot: Plot) -> None:
        """Deliver a plot, with the program's titles and the BY line inside it."""
        style, by = self.context.output.style, self.by
        titles, footnotes = (
            [str(line) for line in style.lines(lines, by) if line]
            for lines in (style.titles, style.footnotes)
        )
        lines = [*titles, plot.title, by.line if by and style.by_lines else ""]
        title, *rest = [line for line in lines if line] or [""]
        foot = "\n".join([plot.footnote, *footnotes]).lstrip("\n")
        titled = replace(plot, title=title, subtitle="\n".join(rest), footnote=foot)
        own_titles = plot.title, plot.subtitle, plot.footnote
        self.context.output.plot(replace(titled, own_titles=own_titles))


def rows_of(codes: np.ndarray, count: int) -> list[np.ndarray]:
    """The rows that have each code from 0 to `count` - 1."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.searchsorted(codes[order], np.arange(count + 1)))[1:-1]


def labels_of(texts: np.ndarray | None, rows: np.ndarray | slice) -> dict[int, str]:
    return {} if texts is None else {i: text for i, text in enumerate(texts[rows]) if text}


def pictures(
    step: Step, context: Context, heading: Sequence[str] = (), also: Sequence[str] = ()
) -> Iterator[PlotRows]:
    """Starts a page for each BY group, and gives its rows of the variables that the step names.

    `also` are further variables, which are read if the data set has them.
    """
    dataset = open_input(step, context)
    named = _mentioned(s for statement in step.statements for s in _contents(statement))
    names = [variable.name for variable in resolve(tuple(named), dataset)] or dataset.names[:1]
    names += filter(dataset.find, also)
    count = 0
    for group in by_groups(step, dataset, context, names):
        rows = PlotRows(dataset, group.data.frame(names), group.by, context)
        if count := count + len(rows):
            context.output.page(heading, group.by)
            yield rows
    if not count:
        context.log.note(f"No observations in data set {dataset.name}, so nothing is drawn.")
    note_rows_read(count, dataset, context)


def _contents(statement: Statement) -> tuple[Any, ...]:
    shared = statement.name in ("by", "where", "label", "format", "attrib")
    return () if shared else (statement.body, statement.options)


def _mentioned(values: Iterable[Any]) -> Iterator[Name | Selector]:
    for value in values:
        if isinstance(value, Name | Selector):
            yield value
        elif isinstance(value, Options):
            yield from _mentioned(setting.value for setting in value.settings)
        elif isinstance(value, tuple | list):
            yield from _mentioned(value)


class RunGroups:
    """An open procedure whose BY, WHERE, LABEL and FORMAT hold for its later run groups."""

    def __init__(self, draw: Callable[[Step, Context], None], context: Context) -> None:
        self._draw, self._context = draw, context
        self._lasting: list[Statement] = []

    def resume(self, step: Step) -> None:
        statements = [*self._lasting, *step.statements]
        self._lasting = [statement for statement in statements if not _contents(statement)]
        if len(statements) > len(self._lasting):
            self._draw(replace(step, statements=statements), self._context)

    def close(self) -> None:
        pass


def interactively(draw: Callable[[Step, Context], None]) -> Callable[[Step, Context], RunGroups]:
    def run(step: Step, context: Context) -> RunGroups:
        groups = RunGroups(draw, context)
        groups.resume(step)
        return groups

    return run
