"""Sets the cells of matrices in SAS's monospace layout."""

from collections.abc import Sequence
from itertools import zip_longest

from procreg.procs.iml.values import Array
from procreg.record import record


@record
class WrittenColumn:
    head: str
    cells: list[str]
    width: int
    is_left: bool
    elements: Array | None = None  # None for row names

    def line(self, text: str) -> str:
        return text.ljust(self.width) if self.is_left else text.rjust(self.width)


@record
class WrittenMatrix:
    title: str
    columns: list[WrittenColumn]  # row names first, if it has any

    @property
    def width(self) -> int:
        return sum(column.width + 1 for column in self.columns) - 1

    @property
    def span(self) -> int:
        return max(self.width, len(self.title))

    @property
    def has_heads(self) -> bool:
        return any(column.head for column in self.columns)

    @property
    def row_names(self) -> list[WrittenColumn]:
        return [column for column in self.columns[:1] if column.elements is None]

    def heads(self) -> str:
        return " ".join(column.line(column.head) for column in self.columns)

    def rows(self) -> list[str]:
        lines = [[column.line(cell) for cell in column.cells] for column in self.columns]
        return [" ".join(cells) for cells in zip(*lines, strict=True)]


def panels_of(matrix: WrittenMatrix, linesize: int) -> list[WrittenMatrix]:
    names = matrix.row_names
    columns = matrix.columns[len(names) :]
    room = linesize - sum(column.width + 1 for column in names)
    across = max(1, room // (columns[0].width + 1))
    starts = range(0, len(columns), across)
    return [
        WrittenMatrix(matrix.title, names + columns[first : first + across]) for first in starts
    ]


def side_by_side(matrices: Sequence[WrittenMatrix], spaces: int) -> list[str]:
    """A lone matrix has its name centred above it; with others, it stands over its first column."""
    if len(matrices) == 1:
        matrix = matrices[0]
        title = " " * ((matrix.width - len(matrix.title) + 1) // 2) + matrix.title
        indent = " " * max(0, (len(matrix.title) - matrix.width) // 2)
        top = [title] if matrix.title else []
        top += [indent + matrix.heads()] if matrix.has_heads else []
        return _spaced(top, [indent + row for row in matrix.rows()])
    gap = " " * spaces

    def line(parts: Sequence[str]) -> str:
        return gap.join(
            part.ljust(matrix.span) if matrix.columns[0].is_left else part.rjust(matrix.span)
            for part, matrix in zip(parts, matrices, strict=True)
        )

    titles = [m.columns[0].line(m.title).ljust(m.width) for m in matrices]
    over = [title if m.has_heads else "" for m, title in zip(matrices, titles, strict=True)]
    under = [m.heads() if m.has_heads else t for m, t in zip(matrices, titles, strict=True)]
    top = [text for text in (line(over), line(under)) if text.strip()]
    rows = zip_longest(*(matrix.rows() for matrix in matrices), fillvalue="")
    return _spaced(top, list(map(line, rows)))


def _spaced(top: list[str], rows: list[str]) -> list[str]:
    return [*top, "", *rows] if top else rows
