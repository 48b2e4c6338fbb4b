"""The one writer of OUTPUT and SCORE: the input's rows, with new variables beside them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from procreg.context import Context
from procreg.data.dataset import Dataset, Variable, as_column, columns_of
from procreg.data.missing import plain
from procreg.errors import SasError
from procreg.procs.model.effects.classes import NoRowsError
from procreg.procs.model.groups import ModelGroups
from procreg.procs.model.rows import RowPiece
from procreg.procs.shared.columns import level_text
from procreg.procs.shared.new_names import unused_name
from procreg.record import record
from procreg.syntax.datasets import DatasetRef
from procreg.syntax.options import Options
from procreg.syntax.variables import plain_names

# A piece's statistics for one response, by keyword. A statistic that is absent is missing.
PieceStatistics = Callable[[RowPiece, Collection[str], int], Mapping[str, np.ndarray]]
# A chunk, and the values of each new variable. Rows by k values make k rows of each.
ScoredChunk = tuple[pd.DataFrame, Sequence[np.ndarray]]


@record
class OutputColumn:
    statistic: str
    variable: Variable
    response: int = 0

    def missing(self, rows: int) -> np.ndarray:
        return np.full(rows, "", object) if self.variable.is_text else np.full(rows, np.nan)


def requested_columns(
    options: Options,
    labels: Mapping[str, str],
    responses: Sequence[Variable],
    alpha: float = 0.05,
    as_written: bool = False,
) -> list[OutputColumn]:
    """What `keyword=names` options ask for: a name for each response that is to have one.

    `labels` has each keyword, in the order of the variables unless they come `as_written`. A label
    may hold {response} and {level}.
    """
    settings = [setting for setting in options.settings if setting.option.name in labels]
    if not as_written:
        settings.sort(key=lambda setting: list(labels).index(setting.option.name))
    columns = []
    for setting in settings:
        keyword, value = setting.option.name, setting.value
        names = [value] if isinstance(value, str) else [name.text for name in plain_names(value)]
        if not 1 <= len(names) <= len(responses):
            raise SasError(
                f"{keyword.upper()}= takes a name for each dependent variable that it is to "
                f"describe: at least one, and here at most {len(responses)}.",
                setting.position,
            )
        for index, name in enumerate(names):
            label = labels[keyword].format(response=responses[index].name, level=level_text(alpha))
            columns.append(OutputColumn(keyword, Variable(name, label=label), index))
    return columns


def write_output(
    ref: DatasetRef | None,
    groups: ModelGroups,
    fitted: Collection[int],
    columns: Sequence[OutputColumn],
    statistics: PieceStatistics,
) -> Dataset:
    """Every row of the input is kept. `statistics` is asked only of the `fitted` BY groups."""
    dataset = groups.spec.dataset
    chunks = statistics_by_chunk(groups, fitted, columns, statistics, dataset.names)
    return write_rows(
        ref,
        dataset,
        [column.variable for column in columns],
        chunks,
        groups.context,
        sorted_by=dataset.sorted_by,
    )


def statistics_by_chunk(
    groups: ModelGroups,
    fitted: Collection[int],
    columns: Sequence[OutputColumn],
    statistics: PieceStatistics,
    names: Sequence[str] = (),
) -> Iterator[ScoredChunk]:
    """One pass, with chunks that hold `names` too."""
    wanted = statistics_by_response(columns)

    def values_of(piece: RowPiece) -> list[np.ndarray]:
        computed = {y: statistics(piece, keywords, y) for y, keywords in wanted.items()}
        size = len(piece.chunk)
        return [
            computed[c.response][c.statistic]
            if c.statistic in computed[c.response]
            else c.missing(size)
            for c in columns
        ]

    for chunk, pieces in groups.pieces(names):
        parts = []
        for piece in pieces:
            if piece.rows.index in fitted:
                parts += [(len(part.chunk), values_of(part)) for part in _slices(piece)]
            else:
                parts.append((len(piece.chunk), [c.missing(len(piece.chunk)) for c in columns]))
        yield joined(chunk, parts)


def statistics_by_response(columns: Sequence[OutputColumn]) -> dict[int, set[str]]:
    wanted: dict[int, set[str]] = {}
    for column in columns:
        wanted.setdefault(column.response, set()).add(column.statistic)
    return wanted


def _slices(piece: RowPiece) -> Iterator[RowPiece]:
    try:
        chunks = piece.rows.layout.slices(piece.chunk)
    except NoRowsError:  # no row has all of several responses, which were fitted apart
        chunks = iter([piece.chunk])
    start = piece.span.start
    for chunk in chunks:
        yield RowPiece(piece.rows, chunk, slice(start, start + len(chunk)))
        start += len(chunk)


def joined(chunk: pd.DataFrame, parts: Sequence[tuple[int, Sequence[np.ndarray]]]) -> ScoredChunk:
    """From each run of the chunk's rows, as its size and its values, to one value in each row."""
    copies = [max((v.shape[1] for v in values if v.ndim == 2), default=1) for _, values in parts]
    flat = [
        [v.ravel() if v.ndim == 2 else v if count == 1 else v.repeat(count) for v in values]
        for count, (_, values) in zip(copies, parts, strict=True)
    ]
    if max(copies) > 1:
        repeats = np.repeat(copies, [size for size, _ in parts])
        chunk = chunk.take(np.arange(len(chunk)).repeat(repeats))
    return chunk, flat[0] if len(flat) == 1 else list(map(np.concatenate, zip(*flat, strict=True)))


def write_rows(
    ref: DatasetRef | None,
    dataset: Dataset,
    new: Sequence[Variable],
    chunks: Iterable[ScoredChunk],
    context: Context,
    order: Sequence[str | int] | None = None,
    sorted_by: tuple[str, ...] = (),
) -> Dataset:
    """The variables of `dataset`, then the `new` ones, none of which replaces one that exists.

    `order` names other variables to write: those of the data set by name, and new ones by place.
    `sorted_by` is for chunks that keep the order of the rows.
    """
    if order is None:
        order = [*dataset.names, *range(len(new))]
    kept = [name for name in order if isinstance(name, str)]
    renamed: list[Variable] = []
    for variable in new:
        taken = [*kept, *(other.name for other in renamed)]
        renamed.append(replace(variable, name=unused_name(variable.name, taken, context)))
    variables = [dataset.variable(x) if isinstance(x, str) else renamed[x] for x in order]
    names = [variable.name for variable in variables]
    sink = context.create(ref, variables, sorted_by=sorted_by)
    for chunk, values in chunks:
        # Arithmetic carries .A along, where SAS gives an ordinary missing value.
        columns = {
            variable.name: as_column(variable, column if variable.is_text else plain(column))
            for variable, column in zip(renamed, values, strict=True)
        }
        added = pd.DataFrame(columns, chunk.index, copy=False)
        whole = pd.concat([columns_of(chunk, kept), added], axis=1)
        sink.append(columns_of(whole, names))
    return sink.commit()
