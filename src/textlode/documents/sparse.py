"""Tables with many fields that few rows have, at a cost that follows their values.

An Arrow column takes memory for each of its nulls. So the *rare* fields of a batch are packed into a few columns, one
for each type, in which a row has a list of names and values. Those columns stay with their rows through any slicing,
filtering or taking.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from textlode.documents import columns
from textlode.documents.columns import Column, whole
from textlode.documents.names import distinct_names, field_name

_RARE = 8  # a field is rare if under one row in so many has it
MANY_FIELDS = 32  # with no more than these, empty cells cost too little to matter
_MEMBERS = ["_field", "_value"]
# The package reads or adds these by name, so they always have their own columns.
_KNOWN = re.compile(
    r"(id|text|title|labels?|url|path|html|date|source|links|headings|th|margins|anchors|folder|filetype|sheet"
    r"|parent|start|end|pages?)(_\d)?"
)


class Field(NamedTuple):
    """A field's values, and the ascending rows that have them. ``rows`` is None if there is a value for each."""

    name: str
    rows: np.ndarray | None
    values: Any


def rare_names(counts: Mapping[Any, int], rows: int) -> list[Any]:
    """The fields to pack, given how many rows have each. There are none unless there are many."""
    rare = [key for key, count in counts.items() if count * _RARE < rows and not _KNOWN.fullmatch(field_name(str(key)))]
    return rare if len(rare) > MANY_FIELDS else []


def from_records(records: Sequence[dict[Any, Any]], clean: Callable[[str], str] = str) -> pa.Table:
    """``columns.from_records``, with rare fields packed. If there are any, names go through ``distinct_names``."""
    if records and len(records[0]) <= MANY_FIELDS and (table := columns.from_alike(records)) is not None:
        return table
    if len(set().union(*records)) <= MANY_FIELDS:
        return columns.from_records(records)
    counts = Counter(chain.from_iterable(records))
    rare: dict[Any, tuple[list[int], list[Any]]] = {key: ([], []) for key in rare_names(counts, len(records))}
    if not rare or len(counts) > columns.MAX_FIELDS:
        return columns.from_records(records)
    for row, record in enumerate(records):
        for key, value in record.items():
            if own := rare.get(key):
                own[0].append(row)
                own[1].append(value)
    named = [key for key in counts if key != "_source"]
    names = dict(zip(named, distinct_names(clean(str(key)) for key in named), strict=True))
    common = {
        names.get(key, key): columns.from_values([record.get(key) for record in records])
        for key in counts
        if key not in rare
    }
    packed = [Field(names[key], np.array(rows), columns.from_values(values)) for key, (rows, values) in rare.items()]
    return pa.table(common | _packed(packed, len(records)))


def _packed(rare: Sequence[Field], count: int) -> dict[str, pa.Array]:
    by_type: dict[pa.DataType, list[Field]] = {}
    for field in rare:
        by_type.setdefault(field.values.type, []).append(field)
    packed = {}
    for number, fields in enumerate(by_type.values()):
        names, each, values = zip(*fields, strict=True)
        rows = np.concatenate(each)
        order = np.argsort(rows, kind="stable")
        owners = np.repeat(np.arange(len(fields)), list(map(len, each)))[order]
        members = [
            pa.array(names, pa.string()).take(owners),
            pa.concat_arrays(list(map(whole, values))).take(order),
        ]
        offsets = np.searchsorted(rows[order], np.arange(count + 1))
        packed[f"_rare{number}"] = pa.LargeListArray.from_arrays(offsets, pa.StructArray.from_arrays(members, _MEMBERS))
    return packed


def pack(table: pa.Table, rare: Sequence[Field]) -> pa.Table:
    """The table with some rare fields as well."""
    for name, column in _packed(rare, len(table)).items():
        table = table.append_column(name, column)
    return table


def is_packed(column: Column | pa.Field) -> bool:
    kind = column.type
    return pa.types.is_large_list(kind) and pa.types.is_struct(kind.value_type) and kind.value_type.names == _MEMBERS


def _unpacked(column: Column) -> Iterator[Field]:
    lists = whole(column)
    names, values = lists.flatten().flatten()
    coded = names.dictionary_encode()
    codes = coded.indices.to_numpy()
    order = np.argsort(codes, kind="stable")
    rows = np.repeat(np.arange(len(lists)), np.diff(lists.offsets.to_numpy()))[order]
    values, start = values.take(order), 0
    for name, stop in zip(coded.dictionary.to_pylist(), np.bincount(codes).cumsum().tolist(), strict=True):
        yield Field(name, rows[start:stop], values[start:stop])
        start = stop


def _rare_fields(packed: Iterable[Column]) -> list[Field]:
    """In the order in which the rows first have them."""
    return sorted(chain.from_iterable(map(_unpacked, packed)), key=lambda field: np.asarray(field.rows)[0])


def unpack(table: pa.Table) -> tuple[pa.Table, list[Field]]:
    """A table without its rare fields, and those."""
    packed = [column.name for column in table.schema if is_packed(column)]
    if not packed:
        return table, []
    return table.drop_columns(packed), _rare_fields(map(table.column, packed))


def filled_columns(table: pa.Table | pa.RecordBatch) -> Iterator[Field]:
    """Every field. A column that is nearly all nulls comes without them."""
    for name, column in zip(table.schema.names, table.columns, strict=True):
        if is_packed(column):
            continue
        if (len(column) - column.null_count) * _RARE < len(column):
            yield Field(name, np.flatnonzero(column.is_valid().to_numpy(zero_copy_only=False)), column.drop_null())
        else:
            yield Field(name, None, column)
    yield from _rare_fields(filter(is_packed, table.columns))


def field_names(table: pa.Table) -> list[str]:
    """``column_names``, with the rare fields in place of the columns that they are packed in."""
    names = [column.name for column in table.schema if not is_packed(column)]
    for column in table.schema:
        if is_packed(column):
            names += whole(table[column.name]).flatten().field(0).unique().to_pylist()
    return names


def spread(field: Field, count: int) -> Any:
    """A field's column, with a null for each of ``count`` rows that lacks it."""
    if field.rows is None:
        return field.values
    places = np.full(count, -1)
    places[field.rows] = np.arange(len(field.rows))
    return field.values.take(pa.array(places, mask=places < 0))


def widened(table: pa.Table, is_wanted: Callable[[str], object] = bool) -> pa.Table:
    """The table with a column for each rare field, or for those whose names pass a test."""
    table, rare = unpack(table)
    if wide := [field for field in rare if is_wanted(field.name)]:
        names = [*table.column_names, *(field.name for field in wide)]
        table = pa.table([*table.columns, *(spread(field, len(table)) for field in wide)], names)
    return pack(table, [field for field in rare if not is_wanted(field.name)])


def with_rare_converted(table: pa.Table, convert: Callable[[pa.Table], pa.Table]) -> pa.Table:
    """The table after each rare field's values, as a table of one column, have gone through a function."""
    table, rare = unpack(table)
    return pack(table, [Field(name, rows, convert(pa.table({name: values}))[name]) for name, rows, values in rare])


def by_row(fields: Sequence[Field], count: int) -> Iterable[Sequence[Any]]:
    """Each row's values, in the order of the fields, whose values are lists here."""
    if fields and all(field.rows is None for field in fields):
        return zip(*(field.values for field in fields), strict=True)
    found: list[list[Any]] = [[] for _ in range(count)]
    for _, rows, values in fields:
        for row, value in zip(range(count) if rows is None else rows.tolist(), values, strict=True):
            found[row].append(value)
    return found


def to_records(table: pa.Table) -> list[dict[str, Any]]:
    """``columns.to_records``, with the rare fields."""
    common, rare = unpack(table)
    return with_rare_values(columns.to_records(common), rare)


def with_rare_values(records: list[dict[str, Any]], rare: Iterable[Field]) -> list[dict[str, Any]]:
    """The records of a table's rows, each with the rare fields that it has."""
    for name, rows, values in rare:
        for row, value in zip(np.asarray(rows).tolist(), columns.to_values(values), strict=True):
            if value is not None:
                records[row][name] = value
    return records
