"""Gives people their own table back, with a model's answers beside it."""

from collections.abc import Mapping
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from textlode.reading.names import distinct_names
from textlode.reading.options import OWN_CELLS

_ORIGINS = ("path", "folder", "sheet")


def as_sheet(table: pa.Table, added: Mapping[str, pa.Array]) -> pa.Table:
    """The columns that the documents' file had, under their own headings, and then those ``added``.

    If every row has the copies that ``read`` makes for ``own_cells``, those stand in for the fields. A table from
    a file with semicolons says so in its metadata, and is saved with them.
    """
    copies = [name for name in table.column_names if name.startswith(OWN_CELLS)]
    if copies and pc.all(reduce(pc.or_, (table[name].is_valid() for name in copies))).as_py():
        origins = [name for name in _ORIGINS if name in table.column_names and OWN_CELLS + name not in copies]
        names = copies + [name for name in origins if name != "sheet" or len(table[name].unique()) > 1]
    else:
        names = [name for name in table.column_names if name[0] != "_" and b"made" not in _metadata(table, name)]
    headings = [_metadata(table, name).get(b"heading", b"").decode() or name.removeprefix(OWN_CELLS) for name in names]
    sheet = pa.table([*(table[name] for name in names), *added.values()], distinct_names([*headings, *added]))
    separators = {_metadata(table, name).get(b"separator") for name in names} - {None}
    return sheet.replace_schema_metadata({"separator": ";"}) if separators == {b";"} else sheet


def _metadata(table: pa.Table, name: str) -> dict[bytes, bytes]:
    return table.field(name).metadata or {}
