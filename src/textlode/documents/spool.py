"""A table of any length that is worked on a batch at a time."""

import tempfile
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, Any

import pyarrow as pa

from textlode.core.errors import StorageError
from textlode.core.values import json_line
from textlode.documents.batches import BATCH_BYTES, stack
from textlode.documents.columns import CELLS, STRINGS, as_cells, json_array, to_values

_IN_MEMORY = 2 * BATCH_BYTES
_SCALARS = {pa.int64(), pa.float64(), pa.date32()}
_STRINGS = {pa.string(), pa.large_string()}


class Spool:
    """Takes in some tables, and gives them back in order as often as is asked, all with the same columns and types.

    What does not fit in a few megabytes waits in a temporary file. The last table may bring a new column, which is
    why none is handed on before all have come.
    """

    def __init__(self, tables: Iterable[pa.Table]) -> None:
        self._held: list[pa.Table] = []
        self._places: list[tuple[int, int]] = []  # of the others in the file
        kinds: defaultdict[str, set[Any]] = defaultdict(set)
        self._length, schemas = 0, []
        for table in tables:
            self._length += len(table)
            schemas.append(pa.Table.from_batches([], table.schema))
            for name, column in zip(table.column_names, table.columns, strict=True):
                kinds[name] |= {column.type} if column.null_count < len(column) else set()
            if self._places or (self._held and sum(held.nbytes for held in self._held) + table.nbytes > _IN_MEMORY):
                self._store(table)
            else:
                self._held.append(table)
        schema = stack(schemas).schema
        fields = [field.with_type(_common_type(kinds[field.name] or {field.type})) for field in schema]
        self.schema, self.column_names = pa.schema(fields, schema.metadata), schema.names

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[pa.Table]:
        yield pa.concat_tables(map(self._conformed, self._held))
        for start, size in self._places:
            self._file.seek(start)
            yield self._conformed(pa.ipc.open_stream(self._file.read(size)).read_all())

    def _conformed(self, table: pa.Table) -> pa.Table:
        own = dict(zip(table.column_names, table.columns, strict=True))
        columns = [_converted(own.get(field.name), field.type, len(table)) for field in self.schema]
        return pa.Table.from_arrays(columns, schema=self.schema)

    def _store(self, table: pa.Table) -> None:
        try:
            if not self._places:
                self._file = file = tempfile.TemporaryFile(prefix="textlode-")  # noqa: SIM115
                weakref.finalize(self, _close, file)
            start = self._file.tell()
            with pa.ipc.new_stream(self._file, table.schema) as writer:
                writer.write_table(table)
            self._file.flush()
            self._places.append((start, self._file.tell() - start))
        except OSError as error:
            raise StorageError(
                f"Cannot write a temporary file in {tempfile.gettempdir()}: {error.strerror or error}. "
                "Free some space, or name another folder in TMPDIR."
            ) from error


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # what a full disk did not take is no longer wanted
        file.close()


def _common_type(kinds: set[pa.DataType]) -> pa.DataType:
    if len(kinds) == 1:
        return next(iter(kinds))
    if kinds == _STRINGS:
        return pa.large_string()
    is_scalar = all(kind in _SCALARS or pa.types.is_timestamp(kind) for kind in kinds)
    return CELLS if is_scalar or (CELLS in kinds and not kinds & {pa.json_(), STRINGS}) else pa.json_()


def _converted(column: pa.ChunkedArray | None, kind: pa.DataType, length: int) -> Any:
    if column is not None and column.type == kind:
        return column
    if column is None or column.null_count == length:
        return pa.nulls(length, kind)
    if kind == pa.json_():
        return json_array([None if value is None else json_line(value) for value in to_values(column)])
    return as_cells(to_values(column)) if kind == CELLS else column.cast(kind)
