"""Parquet files, in batches."""

import json
from collections.abc import Iterator
from itertools import repeat

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from textlode.documents.arrow_types import PERIOD, from_arrow, from_periods, with_nanoseconds
from textlode.documents.batches import BATCH_BYTES
from textlode.documents.cells import restored
from textlode.documents.columns import HOLDS, Column
from textlode.reading.tables.ranges import TableRange

_MOST_ROWS = 1 << 16
_UNNAMED_INDEX = "__index_level_"  # pandas's name for the index of a frame


def read_parquet(path: str, table_range: TableRange | None) -> Iterator[pa.Table]:
    """The rows of a file, or of the row groups in ``table_range``."""
    # Spark's INT96 times count nanoseconds up to any year. Arrow can give the years or the nanoseconds, not both.
    with (
        pyarrow.parquet.ParquetFile(path, coerce_int96_timestamp_unit="us") as file,
        pyarrow.parquet.ParquetFile(path, metadata=file.metadata, coerce_int96_timestamp_unit="ns") as fine,
    ):
        groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
        chosen = range(table_range.start, table_range.stop) if table_range else range(len(groups))
        size = sum(group.total_byte_size for group in groups)
        rows = min(max(1, file.metadata.num_rows * BATCH_BYTES // (size + 1)), _MOST_ROWS)
        int96 = [leaf.name for leaf in file.schema if leaf.physical_type == "INT96" and leaf.path == leaf.name]
        fine_batches = fine.iter_batches(rows, chosen, int96) if int96 else repeat({})
        counters = _named_ranges(file.schema_arrow)
        first = sum(group.num_rows for group in groups[: chosen.start])
        for batch in file.iter_batches(rows, chosen):
            names = list(counters)
            columns = [pa.array(own[first:][: len(batch)], pa.int64()) for own in counters.values()]
            fine_batch = next(fine_batches)
            for field, column in zip(batch.schema, batch.columns, strict=True):
                name = field.name
                if not (name.startswith(_UNNAMED_INDEX) and pa.types.is_integer(column.type)):  # mere row numbers
                    names.append("index" if name.startswith(_UNNAMED_INDEX) else name)
                    columns.append(_int96(column, fine_batch[name]) if name in int96 else _column(column, field))
            first += len(batch)
            yield _as_exported(pa.table(columns, names), batch.schema)


def _column(column: pa.Array, field: pa.Field) -> Column:
    """Unless pandas is loaded, Arrow knows its types only as metadata."""
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") == PERIOD.encode():
        return from_periods(column, json.loads(metadata[b"ARROW:extension:metadata"])["freq"])
    return from_arrow(column)


def _as_exported(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """A file that we wrote says which of its strings stand for numbers or dates."""
    metadata = {field.name: field.metadata for field in schema if HOLDS in (field.metadata or ())}
    if not metadata:
        return table
    fields = [field.with_metadata(metadata.get(field.name, {})) for field in table.schema]
    return restored(pa.Table.from_arrays(table.columns, schema=pa.schema(fields)))


def _int96(coarse: pa.Array, fine: pa.Array) -> Column:
    """``fine`` has wrapped round if its year is far off, but so does the same sum made from ``coarse``."""
    rounded = pc.multiply(coarse.cast(pa.int64()), 1000)
    times = from_arrow(coarse)
    nanoseconds = pc.subtract(fine.cast(pa.int64()), rounded)
    return with_nanoseconds(times, nanoseconds) if times.type == coarse.type else times


def _named_ranges(schema: pa.Schema) -> dict[str, range]:
    """pandas stores an index that counts evenly, such as the ids 1, 2, 3, only in the file's metadata."""
    indexes = (schema.pandas_metadata or {}).get("index_columns", [])
    return {
        index["name"]: range(index["start"], index["stop"], index["step"])
        for index in indexes
        if isinstance(index, dict) and isinstance(index["name"], str) and index["name"] not in schema.names
    }
