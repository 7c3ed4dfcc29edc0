"""Gives a sheet's rows their workbook's date, and the words of the sheet that are in none of them."""

from collections.abc import Iterator

import pyarrow as pa

from textlode.documents.columns import constant
from textlode.documents.names import SHEET_TEXT, WORKBOOK_DATED
from textlode.documents.sparse import field_names
from textlode.reading.formats.items import Table
from textlode.reading.tables.rows import TableReader

_MADE = {"made": "yes"}


def sheet_rows(reader: TableReader, source: Table, date: str) -> Iterator[pa.Table]:
    """The words go to the first row, and those of a row of totals to the first of the last batch.

    A row of its own would be a document to count, label and export. Only a sheet with no rows gets one.
    """
    beside = [source.beside]
    is_empty = True
    for table in reader.read(source.format, source.path, source.sheet):
        text = "\n".join(filter(None, [*reader.left_out, *beside]))
        reader.left_out.clear()
        beside, is_empty = [], False
        if text and SHEET_TEXT not in field_names(table):
            table = table.append_column(SHEET_TEXT, pa.chunked_array([[text], pa.nulls(len(table) - 1, pa.string())]))
            reader.metadata[SHEET_TEXT] = _MADE
        yield _dated(table, reader, date)
    if is_empty and not reader.options.own_cells and (text := "\n".join(filter(None, [*reader.left_out, *beside]))):
        reader.metadata |= {"id": _MADE, "text": _MADE}
        yield _dated(pa.table({"id": [reader.name], "text": [text], "sheet": [source.sheet]}), reader, date)


def _dated(table: pa.Table, reader: TableReader, date: str) -> pa.Table:
    if not date or "date" in table.column_names:
        return table
    reader.metadata["date"] = _MADE
    return table.append_column("date", constant(date, len(table))).append_column(
        WORKBOOK_DATED, constant("1", len(table))
    )
