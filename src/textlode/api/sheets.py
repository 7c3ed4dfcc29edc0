"""Gives people their own table back, with a model's answers beside it."""

from collections.abc import Mapping

import pyarrow as pa

from textlode.reading.names import distinct_names


def as_sheet(table: pa.Table, added: Mapping[str, pa.Array]) -> pa.Table:
    """The columns that the documents' file had, under their own headings, and then those ``added``."""
    own = [column for column in table.schema if column.name[0] != "_" and b"made" not in (column.metadata or {})]
    headings = [(column.metadata or {}).get(b"heading", b"").decode() or column.name for column in own]
    return pa.table([*(table[column.name] for column in own), *added.values()], distinct_names([*headings, *added]))
