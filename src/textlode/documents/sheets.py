"""Gives people their own table back, with a model's answers beside it."""

from collections.abc import Iterable, Mapping
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from textlode.documents.names import distinct_names

OWN_CELLS = "_own_"  # starts the name of each copy that the option own_cells asks for
_ORIGINS = ("path", "folder", "sheet")


def sheet_columns(tables: Iterable[pa.Table]) -> list[str]:
    """The fields of a table, given in batches, that stand for the columns of its file.

    If every row has the copies that ``read`` makes for ``own_cells``, those stand in for the fields.
    """
    copied, sheets = True, set()
    for table in tables:
        copies = [name for name in table.column_names if name.startswith(OWN_CELLS)]
        copied = copied and bool(copies) and pc.all(reduce(pc.or_, (table[name].is_valid() for name in copies))).as_py()
        sheets |= set(table["sheet"].unique().to_pylist() if copied and "sheet" in table.column_names else ())
    if not copied:
        return [name for name in table.column_names if name[0] != "_" and b"made" not in _metadata(table, name)]
    origins = [name for name in _ORIGINS if name in table.column_names and OWN_CELLS + name not in copies]
    return copies + [name for name in origins if name != "sheet" or len(sheets) > 1]


def as_sheet(table: pa.Table, added: Mapping[str, pa.Array], names: list[str] | None = None) -> pa.Table:
    """The columns that the documents' file had, under their own headings, and then those ``added``.

    ``names`` are the ``sheet_columns`` of the whole, if this is one batch. A table from a file with semicolons says so
    in its metadata, and is saved with them.
    """
    names = sheet_columns([table]) if names is None else names
    headings = [_metadata(table, name).get(b"heading", b"").decode() or name.removeprefix(OWN_CELLS) for name in names]
    sheet = pa.table([*(table[name] for name in names), *added.values()], distinct_names([*headings, *added]))
    separators = {_metadata(table, name).get(b"separator") for name in names} - {None}
    return sheet.replace_schema_metadata({"separator": ";"}) if separators == {b";"} else sheet


def _metadata(table: pa.Table, name: str) -> dict[bytes, bytes]:
    return table.field(name).metadata or {}
