"""A command's SOURCE arguments as documents: files, folders, tables, standard input and indexes."""

import os
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import pyarrow as pa

from textlode.core.errors import InputError
from textlode.index.directory import is_index
from textlode.reading.batches import to_table
from textlode.reading.columns import concatenate
from textlode.reading.options import OWN_CELLS, ReadOptions
from textlode.reading.reader import read


def load_documents(sources: Sequence[str | os.PathLike[str]], where: str | None = None, **reading: Any) -> pa.Table:
    """The documents that match ``where``, in one table with an ``id`` column. Finding none is an error.

    ``reading`` holds the options of ``read``. Of these, only ``text`` and ``passages`` apply to an index.
    """
    tables = []
    for indexes, group in groupby(sources, is_index):
        if indexes:
            tables += [_from_index(path, where, ReadOptions(**reading)) for path in group]
        else:
            table = to_table(read(*group, **reading))
            tables.append(matching(table, where) if where and len(table) else table)
    table = concatenate(tables)
    if not len(table):
        names = ", ".join(map(str, sources[:3])) + (" and the others" if len(sources) > 3 else "")
        raise InputError(f"No document in {names} matches {where!r}." if where else f"Found no documents in {names}.")
    return table


def _from_index(path: str | os.PathLike[str], where: str | None, options: ReadOptions) -> pa.Table:
    from textlode.api.index import Index

    table = Index.open(path).select(where)
    if options.text or options.passages:
        from textlode.reading.names import find_field
        from textlode.reading.passages import split_passages
        from textlode.reading.tables.roles import with_text

        table = with_text(table, [find_field(table.column_names, name) for name in options.text])
        table = split_passages(table, options.passages) if options.passages else table
    return table


def matching(table: pa.Table, where: str) -> pa.Table:
    """Filter files as an index would, by way of one in memory. Its ids are row numbers, since files may share ids."""
    from textlode.api.index import Index
    from textlode.reading.columns import array, with_column

    index = Index.create()
    fields = table.select([name for name in table.column_names if not name.startswith(OWN_CELLS)])
    index.add(with_column(fields, "id", array(range(len(table)), pa.int64())))
    return table.take(index.select(where)["id"].cast(pa.int64()))
