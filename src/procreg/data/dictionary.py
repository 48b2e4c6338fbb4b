"""DICTIONARY.TABLES, COLUMNS and MEMBERS: data sets that describe the others."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from procreg.data.dataset import Dataset, Variable
from procreg.record import record

SASHELP_VIEWS = {"VTABLE": "TABLES", "VCOLUMN": "COLUMNS", "VMEMBER": "MEMBERS"}
Row = Mapping[str, float | str]


class LibraryMember(NamedTuple):
    library: str
    name: str
    kind: str  # "DATA" or "VIEW"
    open: Callable[[], Dataset | None]  # None if it cannot be read


class DictionaryTable(NamedTuple):
    variables: tuple[Variable, ...]
    rows: Callable[[LibraryMember], Iterable[Row]]

    def dataset(self, members: Callable[[], Iterable[LibraryMember]]) -> Dataset:
        return Dataset(self.variables, DictionaryReader(self, members))


@record
class DictionaryReader:
    """No member is opened until rows are read, so a query may first narrow the `members`."""

    table: DictionaryTable
    members: Callable[[], Iterable[LibraryMember]]

    def __call__(self, names: Sequence[str]) -> Iterable[pd.DataFrame]:
        return self._described.read(names)

    @cached_property
    def _described(self) -> Dataset:
        rows = [
            {"libname": member.library, "memname": member.name, "memtype": member.kind, **row}
            for member in self.members()
            for row in self.table.rows(member)
        ]
        return Dataset.from_columns(
            (v, [row[v.name] for row in rows]) for v in self.table.variables
        )


def _table_rows(member: LibraryMember) -> Iterator[Row]:
    if dataset := member.open():
        count = dataset.count_rows() if member.kind == "DATA" else float("nan")
        texts = sum(variable.is_text for variable in dataset.variables)
        yield {
            "memlabel": dataset.label,
            "typemem": dataset.type or member.kind,
            "nobs": count,
            "nvar": len(dataset.variables),
            "nlobs": count,
            "num_character": texts,
            "num_numeric": len(dataset.variables) - texts,
        }


def _column_rows(member: LibraryMember) -> Iterator[Row]:
    dataset = member.open()
    for number, variable in enumerate(dataset.variables if dataset else (), 1):
        yield {
            "name": variable.name,
            "type": "char" if variable.is_text else "num",
            "length": variable.length,
            "varnum": number,
            "label": variable.label,
            "format": variable.format,
            "informat": variable.informat,
        }


_MEMBER = (
    Variable("libname", True, 8, "Library Name"),
    Variable("memname", True, 32, "Member Name"),
    Variable("memtype", True, 8, "Member Type"),
)
_TABLE = (
    Variable("memlabel", True, 256, "Data Set Label"),
    Variable("typemem", True, 8, "Data Set Type"),
    Variable("nobs", label="Number of Physical Observations"),
    Variable("nvar", label="Number of Variables"),
    Variable("nlobs", label="Number of Logical Observations"),
    Variable("num_character", label="Number of Character Variables"),
    Variable("num_numeric", label="Number of Numeric Variables"),
)
_COLUMN = (
    Variable("name", True, 32, "Column Name"),
    Variable("type", True, 4, "Column Type"),
    Variable("length", label="Column Length"),
    Variable("varnum", label="Column Number in Table"),
    Variable("label", True, 256, "Column Label"),
    Variable("format", True, 49, "Column Format"),
    Variable("informat", True, 49, "Column Informat"),
)
DICTIONARY_TABLES = {
    "MEMBERS": DictionaryTable(_MEMBER, lambda member: [{}]),
    "TABLES": DictionaryTable(_MEMBER + _TABLE, _table_rows),
    "COLUMNS": DictionaryTable(_MEMBER + _COLUMN, _column_rows),
}
# SAS's other columns in those tables, most of which describe its own files, and its other views.
LACKING_COLUMNS = frozenset(
    """
    NPOS IDXUSAGE SORTEDBY XTYPE NOTNULL PRECISION SCALE TRANSCODE DIAGNOSTIC DBMS_MEMTYPE CRDATE
    MODATE OBSLEN PROTECT COMPRESS ENCRYPT NPAGE FILESIZE PCOMPRESS REUSE BUFSIZE DELOBS MAXVAR
    MAXLABEL MAXGEN GEN ATTR INDXTYPE DATAREP SORTNAME SORTTYPE SORTCHAR ENCODING ENGINE INDEX PATH
    """.split()  # noqa: SIM905
)
LACKING_SASHELP_VIEWS = frozenset(
    """
    VCATALG VDCTNRY VEXTFL VFORMAT VFUNC VINDEX VLIBNAM VMACRO VOPTION VSLIB VSTABLE VSTABVW VSTYLE
    VSVIEW VTITLE VVIEW
    """.split()  # noqa: SIM905
)
