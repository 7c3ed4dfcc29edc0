"""Any values to the few Arrow types that the rest of the package handles.

These are strings, integers, floats, booleans, dates, timestamps, lists of strings and ``CELLS``. Anything else, and
a column of mixed types, becomes ``pa.json_()`` with each value as JSON text, so that nothing is lost.
"""

import datetime
import decimal
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain, repeat
from operator import itemgetter, methodcaller
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from textlode.core.errors import InputError
from textlode.core.values import Written, from_iso, value_of
from textlode.documents.exact_values import from_bytes, from_decimal
from textlode.documents.names import distinct_names

Column: TypeAlias = pa.Array | pa.ChunkedArray

MAX_FIELDS = 10_000
STRINGS = pa.list_(pa.string())
# Numbers, dates and flags that no type of Arrow's holds as they are: those with a spelling of their own, times with
# offsets, integers among floats. ``kind`` is a place in ``KINDS``, and ``value`` is JSON or ISO 8601. A ``Written`` has
# all three members, a bare value has no ``written``, and a string has only that. See ``documents.written``.
CELLS = pa.struct({"written": pa.string(), "kind": pa.int8(), "value": pa.string()})
KINDS = ("number", "date", "flag", "blank")
HOLDS = b"holds"  # in the metadata of a column that stands for one of ``CELLS``: the kind of its values
_SPARSE = 8  # records are sparse if they fill under one cell in so many
_FEW = 10_000  # values, for ``string_array``
_NONE = type(None)
_PLAIN = {str, Written, int, bool, dict, datetime.date, datetime.datetime}  # values that need no conversion
_KIND = {int: 0, float: 0, datetime.date: 1, datetime.datetime: 1, bool: 2, _NONE: 3}  # places in KINDS
_SIMPLE = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_(), datetime.date: pa.date32()}
_ENCODER = json.JSONEncoder(
    ensure_ascii=False, default=lambda item: item.isoformat() if isinstance(item, datetime.date) else _plain(item)
)


def is_string(column: Column) -> bool:
    return column.type in (pa.string(), pa.large_string())


def is_json(column: Column) -> bool:
    return isinstance(column.type, pa.JsonType)


def whole(column: Column) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def to_values(column: Column) -> list[Any]:
    """A column's Python values, with JSON text parsed."""
    if column.type == CELLS:
        chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
        return [cell for chunk in chunks for cell in map(_from_cell, *(own.to_pylist() for own in chunk.flatten()))]
    values = column.to_pylist()
    return [None if value is None else json.loads(value) for value in values] if is_json(column) else values


def _from_cell(written: str | None, kind: int | None, text: str) -> Any:
    if kind is None:
        return written
    if KINDS[kind] == "number":
        value: Any = int(text) if text.lstrip("-").isdigit() else float(text)
    elif KINDS[kind] == "date":
        value = from_iso(text)
    else:
        value = json.loads(text)
    return value if written is None else Written(written, value)


def kinds_and_texts(values: Sequence[Any]) -> list[pa.Array]:
    """The members ``kind`` and ``value`` of a ``CELLS`` column. A string has neither."""
    kinds = list(map(_KIND.get, map(type, values)))
    writers = (repr, methodcaller("isoformat"), json.dumps, json.dumps)
    if len(set(kinds)) == 1 and kinds[0] is not None:
        texts: list[str | None] = list(map(writers[kinds[0]], values))
    else:
        texts = [None if kind is None else writers[kind](value) for kind, value in zip(kinds, values, strict=True)]
    return [pa.array(kinds, pa.int8()), pa.array(texts, pa.string())]


def as_cells(cells: Sequence[Any]) -> pa.Array:
    """A ``CELLS`` column."""
    written = text_array([cell if isinstance(cell, str) else None for cell in cells])
    members = [written, *kinds_and_texts(["" if cell is None else value_of(cell) for cell in cells])]
    return pa.StructArray.from_arrays(
        members, fields=list(CELLS), mask=pa.array([c is None for c in cells], pa.bool_())
    )


def to_records(table: pa.Table) -> list[dict[str, Any]]:
    """One dict a row, without nulls and without the package's own columns."""
    names = [name for name in table.column_names if not name.startswith("_")]
    rows = zip(*(to_values(table[name]) for name in names), strict=True)
    return [{name: value for name, value in zip(names, row, strict=True) if value is not None} for row in rows]


def from_records(records: Sequence[dict[Any, Any]]) -> pa.Table:
    """One column for each key that any of the records has."""
    if (table := from_alike(records)) is not None:
        return table
    keys = dict.fromkeys(chain.from_iterable(records))
    if len(keys) > MAX_FIELDS:
        raise InputError(f"The documents have over {MAX_FIELDS:,} different fields. Nest the rare ones under one key.")
    if not keys:
        return pa.table({"text": pa.nulls(len(records), pa.string())})
    if sum(map(len, records)) * _SPARSE < len(records) * len(keys):
        return pa.table(_sparse_columns(records, keys), list(map(str, keys)))
    return pa.table([from_values(list(map(dict.get, records, repeat(key)))) for key in keys], list(map(str, keys)))


def from_alike(records: Sequence[dict[Any, Any]]) -> pa.Table | None:
    """``from_records`` if all the records have the same keys, as most do, or else None."""
    first = records[0] if records else {}
    if not 0 < len(first) <= MAX_FIELDS or sum(map(len, records)) != len(records) * len(first):
        return None
    found = _string_columns(records, [key for key, value in first.items() if type(value) is str])
    with suppress(KeyError):
        return pa.table({str(key): found.get(key) or from_values(list(map(itemgetter(key), records))) for key in first})
    return None


def _string_columns(records: Sequence[dict[Any, Any]], keys: list[Any]) -> dict[Any, pa.Array]:
    """The columns of those keys for which many records all have a plain string."""
    if len(records) <= _FEW or not keys:
        return {}
    from textlode.kernels.objects import string_columns  # This loads Numba, which a few records can do without.

    return {
        key: _from_buffers(pa.string(), len(own), own.offsets.astype(np.int32), own.data)
        for key, own in zip(keys, string_columns(records, keys), strict=True)
        if own and len(own.data) < 1 << 31
    }


def _sparse_columns(records: Sequence[dict[Any, Any]], keys: Iterable[Any]) -> list[pa.Array]:
    """Columns that are mostly empty, in time that grows with their values and not with their gaps."""
    filled: dict[Any, tuple[list[int], list[Any]]] = {key: ([], []) for key in keys}
    for row, record in enumerate(records):
        for key, value in record.items():
            rows, values = filled[key]
            rows.append(row)
            values.append(value)
    columns = []
    for rows, values in filled.values():
        places = np.full(len(records), -1)
        places[rows] = np.arange(len(rows))
        columns.append(from_values(values).take(pa.array(places, mask=places < 0)))
    return columns


def _from_buffers(kind: pa.DataType, count: int, *buffers: np.ndarray | bytes) -> pa.Array:
    return pa.Array.from_buffers(kind, count, [None, *map(pa.py_buffer, buffers)])


def string_array(values: Sequence[Any]) -> Column:
    """Strings and nulls. A few are built without ``pa.array``, whose first call takes 0.25 s to import pandas."""
    if len(values) > _FEW or None in values or sum(map(len, values)) > 1 << 24:
        return pa.array(values, pa.string())
    encoded = [value.encode() for value in values]
    return _from_buffers(
        pa.string(), len(values), np.cumsum([0, *map(len, encoded)], dtype=np.int32), b"".join(encoded)
    )


def text_array(values: Sequence[Any], kind: pa.DataType | None = None) -> pa.Array:
    """An array of strings, or of a ``kind`` that holds them. Arrow would cut one of over 2 GB into chunks."""
    column = pa.array(values, kind or pa.string())
    if isinstance(column, pa.ChunkedArray):
        raise InputError("A few of these documents take over 2 GB together. Split them into parts.")
    return column


def json_array(texts: Sequence[str | None]) -> pa.Array:
    return pa.ExtensionArray.from_storage(pa.json_(), text_array(texts))


def from_values(values: Sequence[Any]) -> pa.Array:
    """A column from Python values."""
    kinds = set(map(type, values)) - {_NONE}
    if kinds == {str}:
        with suppress(UnicodeEncodeError, pa.ArrowException):
            return string_array(values)
    if kinds == {int} and len(values) <= _FEW and None not in values:
        with suppress(OverflowError):
            return _from_buffers(pa.int64(), len(values), np.array(values, np.int64))
    if not (kinds <= _PLAIN or _are_string_lists(values, kinds)):
        try:
            values = list(map(_plain, values))
        except RecursionError as error:
            raise _unstorable(error) from error
        kinds = set(map(type, values)) - {_NONE}
    try:
        if not kinds:
            return pa.nulls(len(values), pa.string())
        if _are_string_lists(values, kinds):
            return text_array(values, STRINGS)
        if len(kinds) == 1 and (kind := next(iter(kinds))) in _SIMPLE:
            with suppress(OverflowError):  # An integer that 64 bits cannot hold.
                return pa.array(values, _SIMPLE[kind])
        if kinds == {datetime.datetime} and not any(value and value.tzinfo for value in values):
            return pa.array(values, pa.timestamp("us"))
        is_one_kind = kinds <= {int, float} or kinds <= {datetime.datetime, datetime.date}
        if is_one_kind or (Written in kinds and kinds <= {str, Written, *_KIND}):
            return as_cells(values)
    except UnicodeEncodeError:
        return from_values(json.loads(_json_text(values)))
    return json_column(values)


def json_column(values: Sequence[Any]) -> pa.Array:
    return json_array([None if value is None else _json_text(value) for value in values])


def _are_string_lists(values: Sequence[Any], kinds: set[type]) -> bool:
    return kinds == {list} and set(map(type, chain.from_iterable(filter(None, values)))) <= {str}


def _plain(value: Any) -> Any:
    """The built-in value that stands for a NumPy, pandas or other one. NaN and its like are None."""
    if value is None or type(value) in (str, Written, int, bool, dict):
        return value
    if isinstance(value, np.datetime64):
        return value.astype("datetime64[us]").item()
    if isinstance(value, np.float32 | np.float16):  # the shortest decimal that gives it: 19.99, not 19.9899997
        return _plain(float(str(value)))
    if isinstance(value, np.generic | np.ndarray):
        return _plain(value.tolist())
    if isinstance(value, decimal.Decimal):
        return from_decimal(value)
    if isinstance(value, float):
        return float(value) if value == value else None
    if isinstance(value, list | tuple):
        return [str(item) if type(item) is Written else _plain(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=str)
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, datetime.datetime):
        return datetime.datetime.combine(value.date(), value.timetz())
    if isinstance(value, datetime.date):
        return value
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, bytes | bytearray):
        return from_bytes(bytes(value))
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return int(value)
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def _json_text(value: Any) -> str:
    try:
        return _ENCODER.encode(value).encode(errors="replace").decode()
    except (TypeError, ValueError, RecursionError) as error:
        raise _unstorable(error) from error


def _unstorable(cause: Exception) -> InputError:
    return InputError(f"A field holds a value that cannot be stored ({cause}). Give it as a string.")


def concatenate(tables: Iterable[pa.Table]) -> pa.Table:
    """Stack tables whose columns may differ, in name and in type."""
    tables = list(tables)
    if not tables:
        return pa.table({"text": pa.nulls(0, pa.string())})
    if all(table.schema == tables[0].schema for table in tables):
        return pa.concat_tables(tables)
    names = dict.fromkeys(chain.from_iterable(table.column_names for table in tables))
    return pa.table({name: _stack(name, tables) for name in names})


def _stack(name: str, tables: list[pa.Table]) -> Column:
    columns = [table[name] if name in table.schema.names else pa.nulls(len(table)) for table in tables]
    kinds = {column.type for column in columns if column.null_count < len(column)} or {pa.string()}
    if kinds == {pa.string(), pa.large_string()}:
        kinds = {pa.large_string()}
    if len(kinds) > 1:
        return from_values([value for column in columns for value in to_values(column)])
    kind = kinds.pop()
    cast = [column.cast(kind) if column.null_count < len(column) else pa.nulls(len(column), kind) for column in columns]
    return pa.chunked_array([chunk for column in cast for chunk in getattr(column, "chunks", [column])], kind)


def constant(value: str, count: int) -> pa.Array:
    """A string column with one value throughout."""
    return pa.repeat(string_array([value])[0], count)


def repeated(value: str, count: int) -> pa.Array:
    """A ``constant`` that holds its value once."""
    codes = _from_buffers(pa.int32(), count, np.zeros(count, np.int32))
    return pa.DictionaryArray.from_arrays(codes, constant(value, 1), safe=False)


def with_column(table: pa.Table, name: str, column: Column) -> pa.Table:
    """Replace a column, or add it at the end."""
    place = table.schema.get_field_index(name)
    return table.append_column(name, column) if place < 0 else table.set_column(place, name, column)


def displace(table: pa.Table, name: str) -> pa.Table:
    """Free a name. A column that had it is numbered: ``text`` becomes ``text_2``."""
    names = table.column_names
    return table.rename_columns([distinct_names([*names, name])[-1] if old == name else old for old in names])
