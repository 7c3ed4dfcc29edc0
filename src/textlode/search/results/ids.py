"""Documents' ids from whatever stands for them: ids, hits, records, columns and tables."""

import os
from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal
from numbers import Real
from typing import Any, Protocol, TypeAlias, runtime_checkable
from uuid import UUID

import numpy as np

from textlode.core.errors import InputError
from textlode.core.protocols import TableLike
from textlode.index.columns import spelled
from textlode.index.fields import ID
from textlode.search.results.concordance import Line
from textlode.search.results.hits import Hit, Hits

Id: TypeAlias = str | int | os.PathLike[str] | UUID | date | Hit | Line | Mapping[str, Any]
IdsLike: TypeAlias = Id | Iterable[object] | TableLike


@runtime_checkable
class _Table(Protocol):
    """A table of Arrow, pandas or polars."""

    columns: Any


@runtime_checkable
class _Scalar(Protocol):
    """One value of an Arrow column."""

    def as_py(self) -> Any: ...


def ids_of(given: object) -> Any:
    """One id as a string, or many as a list or an Arrow column of strings. Anything that is no id is an error."""
    if isinstance(given, Hits):
        return given.ids
    if isinstance(given, str | bytes | bytearray | int | Mapping | Hit | Line):
        return _one_id(given)
    if isinstance(given, list | tuple):
        return [str(item) if type(item) in (str, int) else _one_id(item) for item in given]
    return _ids_in_column(given)


def _ids_in_column(given: Any) -> Any:
    import pyarrow as pa

    from textlode.documents.batches import BatchSource, to_table
    from textlode.documents.columns import to_values
    from textlode.documents.table_partitions import TablePartitions

    if isinstance(given, TablePartitions | BatchSource | _Table):
        table = given if isinstance(given, pa.Table | TablePartitions) else to_table(given)
        if ID not in table.column_names:
            raise InputError("The table has no column named id. Select that field too, or pass the column of the ids.")
        given = table[ID]
    if isinstance(given, pa.Array | pa.ChunkedArray):
        if given.type in (pa.string(), pa.large_string()) and not given.null_count:
            return given
        given = to_values(given)
    return ids_of(list(given)) if isinstance(given, Iterable) else _one_id(given)


def _one_id(item: Any) -> str:
    if isinstance(item, Hit | Line):
        return item.id
    value = item.get(ID, item) if isinstance(item, Mapping) else item
    value = value.as_py() if isinstance(value, _Scalar) else value.item() if isinstance(value, np.generic) else value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, str | Real | Decimal | UUID | date) and not isinstance(value, bool) and value == value:
        return spelled(value)
    advice = "A filter goes in where=." if isinstance(item, Mapping) else "Pass ids, hits, or a table with ids."
    raise InputError(f"{repr(item)[:100]} is not a document's id. {advice}")
