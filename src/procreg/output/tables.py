"""Tables as data. A procedure makes each one once; every writer and ODS OUTPUT read it."""

from collections.abc import Callable, Sequence
from dataclasses import field
from typing import Any, Literal

import numpy as np

from procreg.data.dataset import Dataset, Variable, describe
from procreg.output.by_values import ByValues
from procreg.output.styled import Align, StyledLine
from procreg.record import record

CellFormat = Callable[[Any], str]


@record
class Span:
    """A head over neighbouring columns that share it; they move between panels together."""

    text: str
    fill: str = " "  # "-" pads it with dashes in the listing
    gap: int | None = None  # blanks between its columns, if not the table's gap


@record
class Column:
    """One column: raw `values` under the ODS `name`, and how they are shown.

    `format` turns one value into its text, missing values included. `cells` gives the texts
    where a column is formatted as a whole. A column without a name is shown but not in ODS OUTPUT;
    one whose `head` is None is in ODS OUTPUT only.
    """

    name: str
    head: str | None  # "\n" breaks its lines
    values: Sequence[Any] | np.ndarray
    format: CellFormat = str
    width: int = 0  # the least width of the cells; text that is longer widens them
    align: Align = "right"
    head_align: Align | None = None  # default: as the cells
    centre_cells: bool = False  # centre the block of cells under a wider head, as PROC PRINT does
    span: Span | None = None
    key: bool = False  # repeated in each panel of a table that wraps
    gap: int | None = None  # blanks before it, if not the table's gap
    flow: bool = False  # may narrow and wrap at blanks, before the table breaks into panels
    cells: Sequence[str] | None = None  # "\n" stacks several lines in a cell
    label: str = ""  # for ODS OUTPUT; default: the head
    sas_format: str = ""  # for ODS OUTPUT, such as "PVALUE6.4"

    def texts(self) -> Sequence[str]:
        if self.cells is not None:
            return self.cells
        values = self.values.tolist() if isinstance(self.values, np.ndarray) else self.values
        return [self.format(value) for value in values]

    def variable(self) -> Variable:
        label = self.label or " ".join((self.head or "").split())
        label = "" if label == self.name else label
        return describe(self.name, self.values, label=label, format=self.sas_format)


@record
class Table:
    """`name` is the ODS name. A table with none is shown, but cannot be selected or captured."""

    name: str
    columns: Sequence[Column]
    title: str = ""  # "\n" breaks its lines
    notes: Sequence[str] = ()  # under the table
    gaps: Sequence[int] = (4, 3, 2)  # the first that fits is used; failing all, the table wraps
    ruled: bool = False  # a rule under the heads and another under the last row, as PROC MEANS
    rules_before: frozenset[int] = frozenset()  # rows with a dashed rule above them
    blanks_before: frozenset[int] = frozenset()  # rows with an empty line above them
    space_before: int = 2  # empty lines between it and the output above
    # Replaces the listing's own layout where no grid of columns gives SAS's: line size to lines.
    draw: Callable[[int], Sequence[str]] | None = field(default=None, repr=False)
    # Replaces the columns in ODS OUTPUT where that has another shape than the display.
    data: Callable[[], Dataset] | None = field(default=None, repr=False)

    @property
    def shown(self) -> list[Column]:
        return [column for column in self.columns if column.head is not None]

    def dataset(self) -> Dataset:
        if self.data:
            return self.data()
        return Dataset.from_columns((c.variable(), c.values) for c in self.columns if c.name)


@record
class Text:
    """Lines between tables: a step's heading, a note on the model. `name` is its ODS name, if any.

    A "heading" or "note" is centred line by line, and a note wraps at the line size. A "block" is
    centred as a whole and keeps its spacing. "left" starts in column 1. A "rule" has no text.
    "body" is the user's prose, which wraps and starts at the left.
    """

    text: str
    style: Literal["heading", "note", "block", "left", "rule", "body"] = "heading"
    name: str = ""
    space_before: int = 1
    styled: StyledLine | None = None  # "body" text with its looks


@record
class Page:
    """The start of a page: what stands above the tables and plots that follow."""

    procedure: str  # "REG"
    heading: Sequence[str] = ()  # "The REG Procedure", "Model: MODEL1", ...
    by_line: str = ""
    titles: Sequence[str | StyledLine] = ()
    footnotes: Sequence[str | StyledLine] = ()
    linesize: int = 96
    centred: bool = True
    escape: str = ""  # ODS ESCAPECHAR, for the texts of its tables
    step: int = 0  # the same for all the pages of one PROC step
    by: ByValues | None = field(default=None, compare=False)
