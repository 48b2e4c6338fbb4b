"""The variables of a Parquet file that another program wrote."""

from collections.abc import Callable
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from procreg.data.dataset import Variable
from procreg.data.files import arrow_columns
from procreg.data.files.identifiers import EXACT_INTEGERS
from procreg.data.files.names import variable_names
from procreg.data.files.options import Reading
from procreg.record import record


@record(slots=True)
class ParquetColumn:
    """Where a variable is read from and, if it is text, how its values are spelled."""

    name: str
    spell: Callable[[pa.Array], pa.Array] = arrow_columns.to_text
    index: range | None = None  # its values, if only the file's description holds them

    def values_in(self, batch: pa.RecordBatch, start: int) -> pa.Array:
        """`start` is the place of the batch's first row in the file."""
        if self.index is None:
            return batch.column(self.name)
        return pa.array(self.index[start : start + len(batch)], pa.int64())


def range_index(file: pq.ParquetFile) -> tuple[str, range] | None:
    """pandas keeps an index of evenly spaced integers, such as years, in no column."""
    with suppress(ValueError, LookupError, TypeError):
        (index,) = (file.schema_arrow.pandas_metadata or {})["index_columns"]
        values = range(index["start"], index["stop"], index["step"])
        if len(values) == file.metadata.num_rows:
            return str(index["name"] or ""), values
    return None


def foreign_variables(
    file: pq.ParquetFile, groups: range, file_name: str, reading: Reading
) -> tuple[list[Variable], dict[str, ParquetColumn]]:
    """The variables, and the column of each by its name."""
    schema, kept = file.schema_arrow, []
    for field in schema:
        is_nested = pa.types.is_nested(arrow_columns.plain_type(field.type))
        if is_nested or len(schema.get_all_field_indices(field.name)) > 1:
            reading.log.warning(f"{file_name}: the nested or repeated {field.name} is left out.")
        elif not field.name.startswith(("__index_level_", "__null_dask_index")):
            kept.append(field)
    places = {file.schema.column(at).path: at for at in range(file.metadata.num_columns)}
    index_name, index = range_index(file) or ("", None)
    headings = [*(field.name for field in kept), *filter(None, [index_name])]
    names = variable_names(headings, reading.any_name, suffix_repeats=True)
    variables, columns = [], {}
    for name, field in zip(names, kept, strict=False):
        columns[name] = ParquetColumn(field.name)
        if arrow_columns.is_text(field.type):
            columns[name] = _text_column(file, field, places[field.name])
        elif _has_long_integers(file, field, places[field.name]):
            reading.log.warning(
                f"{file_name}: {name} is read as text, since a number cannot hold all its digits."
            )
        else:
            variables.append(Variable(name, format=arrow_columns.format_of(field.type)))
            continue
        variables.append(Variable(name, True, _longest(file, groups, columns[name])))
    if index_name:
        variables.append(Variable(names[-1]))
        columns[names[-1]] = ParquetColumn(index_name, index=index)
    return variables, columns


def _text_column(file: pq.ParquetFile, field: pa.Field, place: int) -> ParquetColumn:
    is_uuid = getattr(field.type, "extension_name", "") == "arrow.uuid"
    if is_uuid or file.schema.column(place).logical_type.type == "UUID":
        return ParquetColumn(field.name, arrow_columns.to_uuids)
    if "binary" in str(arrow_columns.plain_type(field.type)):
        batches = file.iter_batches(columns=[field.name])
        if not all(arrow_columns.is_utf8(batch[field.name]) for batch in batches):
            return ParquetColumn(field.name, arrow_columns.to_hexadecimal)
    return ParquetColumn(field.name)


def _has_long_integers(file: pq.ParquetFile, field: pa.Field, place: int) -> bool:
    type = field.type
    is_whole_decimal = pa.types.is_decimal(type) and type.scale == 0 and type.precision > 15
    if not (is_whole_decimal or type in (pa.int64(), pa.uint64())):
        return False
    for group in range(file.num_row_groups):
        recorded = file.metadata.row_group(group).column(place).statistics
        if recorded and recorded.has_min_max and not is_whole_decimal:
            extremes = [recorded.min, recorded.max]
        else:
            values = file.read_row_group(group, [field.name])[field.name]
            extremes = list(pc.min_max(values).as_py().values())
        if any(abs(value or 0) > EXACT_INTEGERS for value in extremes):
            return True
    return False


def _longest(file: pq.ParquetFile, groups: range, column: ParquetColumn) -> int:
    batches = file.iter_batches(row_groups=groups, columns=[column.name])
    lengths = (pc.max(pc.utf8_length(column.spell(batch[column.name]))) for batch in batches)
    return max((length.as_py() or 1 for length in lengths), default=1)
