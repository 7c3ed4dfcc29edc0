"""Anything that stands for documents, as Arrow tables with one row a document."""

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, groupby, islice
from types import SimpleNamespace
from typing import Any

import numpy as np
import pyarrow as pa
import xxhash

from textlode.core.errors import InputError
from textlode.core.protocols import ArrowArrayLike, DocumentSource, TableLike
from textlode.documents import sparse
from textlode.documents.arrow_types import from_arrow
from textlode.documents.columns import CELLS, HOLDS, concatenate, from_values, is_string, repeated, to_values
from textlode.documents.ids import fresh_ids, with_ids
from textlode.documents.names import FILE_NAME, TABLE_NAME, WORKBOOK_DATED, distinct_names
from textlode.documents.origin import located
from textlode.documents.pages import with_pages
from textlode.documents.partitions import Partitions
from textlode.documents.threads import THREAD_KEYS

BATCH_BYTES = 16 << 20
JOINED = "_joined"  # a column of nulls, which says that ``text`` was made from other columns
PART = "_part"  # the member or sheet that a row came from, where its id does not say
_FEW_ROWS = 100
_SAMPLE = 32  # Python values are weighed by one in so many


@dataclass
class Batch:
    """Some documents. ``table`` has the column types of ``documents.columns``, and always two string columns:

    ``id``, never null, and ``_source``, the real absolute path of the row's file ("" for Python values), which may
    be dictionary-encoded. Names that start with ``_`` are the package's own, and rare fields may be packed
    (see ``documents.sparse``). ``types`` suggests a field type
    (text, keyword, number, date or stored) for columns whose Arrow type would suggest another. ``metadata``
    has, for a column of a table's file, its "heading" as it was written and the file's "separator", and "made" for an
    id or text that it lacked.
    """

    table: pa.Table
    types: dict[str, str] = field(default_factory=dict)
    metadata: dict[str, dict[str, str]] = field(default_factory=dict)

    @property
    def is_table(self) -> bool:
        """Whether the documents are rows of tables, which the reader shows by a dictionary-encoded ``_source``."""
        return pa.types.is_dictionary(self.table.schema.field("_source").type)

    @property
    def ordered(self) -> dict[str, str]:
        """The columns that hold dates or numbers: "date" or "number" for each."""
        found = dict(zip(self.table.column_names, map(_kind_of, self.table.columns), strict=True))
        return {name: kind for name, kind in found.items() if kind in ("date", "number")}


def _kind_of(column: pa.ChunkedArray) -> Any:
    if column.type == CELLS:
        from textlode.documents.written import kind_of_cells

        return kind_of_cells(column)
    return "date" if pa.types.is_temporal(column.type) else column.type in (pa.int64(), pa.float64()) and "number"


class BatchSource(ABC):
    """Documents that come as batches already, such as the result of ``read``."""

    @abstractmethod
    def batches(self) -> Iterator[Batch]: ...


def to_batches(docs: Any) -> Iterator[Batch]:
    """Batches of about ``BATCH_BYTES``, made as they are asked for.

    ``docs`` is the result of ``read``, an index, hits, a string, a dict, an iterable of strings or dicts, or a table
    or column of Arrow, pandas, polars or NumPy. A string is a document's ``text``. Missing ids are made.
    """
    if isinstance(docs, BatchSource):
        yield from docs.batches()
        return
    for table in _tables(docs):
        if len(table):
            yield Batch(with_ids(table, fresh_ids).append_column("_source", repeated("", len(table))))


def to_table(docs: Any) -> pa.Table:
    """All the documents in one table, in order. No ids are made, and each column carries its ``Batch.metadata``."""
    return stack(to_tables(docs))


def to_tables(docs: Any) -> Iterator[pa.Table]:
    """The rows of ``to_table`` in batches, made as they are asked for."""
    if not isinstance(docs, BatchSource):
        yield from (located(sparse.widened(table), table) for table in _tables(docs))
        return
    for batch in docs.batches():
        hidden = ("_source", JOINED, PART, THREAD_KEYS, FILE_NAME, TABLE_NAME, WORKBOOK_DATED)
        own = [name for name in hidden if name in batch.table.column_names]
        yield _described(sparse.widened(batch.table.drop_columns(own)), batch.metadata)


def stack(tables: Iterable[pa.Table]) -> pa.Table:
    """``concatenate``, keeping metadata. A column counts as made only if it was in every table."""
    tables = list(tables)
    if len(tables) == 1:
        return tables[0]
    each = [{column.name: column.metadata for column in table.schema if column.metadata} for table in tables]
    metadata = {name: dict(own) for columns in each for name, own in columns.items()}
    for name, own in metadata.items():
        if b"made" in own and not all(b"made" in columns.get(name, ()) for columns in each):
            del own[b"made"]
    stacked = _described(concatenate(tables), metadata)
    return located(stacked, tables[0]) if tables else stacked


def _described(table: pa.Table, metadata: Mapping[str, dict]) -> pa.Table:
    if not metadata:
        return table
    columns = [column.with_metadata(metadata.get(column.name, {})) for column in table.schema]
    return pa.Table.from_arrays(table.columns, schema=pa.schema(columns, table.schema.metadata))


def slices(table: pa.Table) -> Iterator[pa.Table]:
    """A table in slices of about ``BATCH_BYTES``, which share its memory."""
    count = max(1, round(table.nbytes / BATCH_BYTES))
    rows = max(1, -(-len(table) // count))
    for start in range(0, max(len(table), 1), rows):
        yield table.slice(start, rows)


def joined(batches: Iterable[Batch]) -> Iterator[Batch]:
    """The batches, with each run of alike ones as one, since a batch costs time however few its rows."""
    for (_, types), run in groupby(batches, lambda batch: (batch.table.schema, batch.types)):
        table = pa.concat_tables(batch.table for batch in run)
        yield Batch(table.combine_chunks() if len(table) < _FEW_ROWS * table["id"].num_chunks else table, types)


def digest_of(table: pa.Table) -> str:
    """Tables with the same digest are equal. Equal ones that were read in the same way have the same digest."""
    digest = xxhash.xxh3_128()
    sink = SimpleNamespace(write=digest.update, closed=False)
    with pa.ipc.new_stream(pa.PythonFile(sink, "w"), table.schema) as stream:
        stream.write_table(table)
    return digest.hexdigest()


def _tables(docs: Any) -> Iterator[pa.Table]:
    for table in _tables_as_named(docs):
        names = [name for name in table.column_names if name != "_source"]
        kept = table.drop_columns("_source") if len(names) < table.num_columns else table
        yield located(with_pages(kept.rename_columns(distinct_names(names))), table)


def _tables_as_named(docs: Any) -> Iterator[pa.Table]:
    if isinstance(docs, str | Mapping):
        docs = [docs]
    if isinstance(docs, Partitions):
        yield from chain.from_iterable(map(_tables_as_named, docs))
        return
    if isinstance(docs, DocumentSource):
        docs = docs.packed_table()
    if sys.modules.get("pandas"):  # whoever has a frame has imported it
        import pandas  # waits, if pyarrow is importing it on another thread

        if isinstance(docs, pandas.DataFrame):
            yield from slices(_from_pandas(docs))
            return
        if isinstance(docs, pandas.Series | pandas.Index | pandas.api.extensions.ExtensionArray):
            docs = _from_series(docs)
    if isinstance(docs, pa.Table):
        yield from slices(located(_from_arrow(docs), docs))
    elif isinstance(docs, TableLike | ArrowArrayLike):
        yield from slices(_from_arrow(docs))
    elif isinstance(docs, Iterable) and not isinstance(docs, bytes | bytearray):
        yield from map(_from_items, _groups(docs.tolist() if isinstance(docs, np.ndarray) else docs))
    else:
        raise _not_documents(docs)


def _from_pandas(frame: Any) -> pa.Table:
    if frame.index.name is not None and frame.index.name not in frame.columns:
        frame = frame.reset_index()
    return pa.table([_from_series(series) for _, series in frame.items()], list(map(str, frame.columns)))


def _from_series(series: Any) -> pa.Array | pa.ChunkedArray:
    return from_values(series.tolist()) if series.dtype == object else from_arrow(pa.array(series))


def _from_arrow(source: Any) -> pa.Table:
    if not isinstance(source, pa.Table):
        column = pa.chunked_array(source if isinstance(source, TableLike) else [pa.array(source)])
        if not pa.types.is_struct(column.type):
            column = from_arrow(column)
            if not is_string(column):
                return _from_items(to_values(column))
            return pa.table({"text": column})
        source = pa.table(column.flatten(), list(column.type.names))
    if any(HOLDS in (own.metadata or ()) for own in source.schema):
        from textlode.documents.cells import restored

        source = restored(source)
    columns = [column if sparse.is_packed(column) else from_arrow(column) for column in source.columns]
    return pa.table(columns, source.column_names)


def _groups(items: Iterable[Any]) -> Iterator[list[Any]]:
    """Lists of about ``BATCH_BYTES``."""
    items, group, size, step = iter(items), [], 0, _SAMPLE
    while some := list(islice(items, step)):
        group += some
        values = some[0].values() if isinstance(some[0], dict) else some[:1]
        size += step * (32 + sum([len(value) if isinstance(value, str) else 8 for value in values]))
        step = max(_SAMPLE, min(len(group) // _SAMPLE, 8 * _SAMPLE))  # many so far means that they are small
        if size >= BATCH_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _from_items(items: list[Any]) -> pa.Table:
    kinds = set(map(type, items))
    if kinds == {str}:
        return pa.table({"text": from_values(items)})
    return sparse.from_records(items if kinds == {dict} else list(map(_as_record, items)))


def _as_record(item: Any) -> dict[Any, Any]:
    if isinstance(item, Mapping):
        return dict(item)
    if isinstance(item, str):
        return {"text": item}
    if item is None or (isinstance(item, float) and item != item):
        return {"text": None}
    raise _not_documents(item)


def _not_documents(value: Any) -> InputError:
    advice = "To read files, pass textlode.read(path)." if isinstance(value, os.PathLike | BatchSource) else ""
    return InputError(f"A document is a string or a dict, not {type(value).__name__}. {advice}".strip())
