"""Adds to a workbook's tables its date, and what its sheets show outside their cells.

That is their headers, footers, comments, text boxes, charts and embedded files.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from python_calamine import CalamineError

from textlode.reading.formats.excel import read_tables
from textlode.reading.formats.items import TABLE, Item, Pieces, Table
from textlode.reading.formats.office.extraction import Extraction
from textlode.reading.formats.office.ole_objects import COMPOUND_FILE
from textlode.reading.formats.office.package import Package, details_of

Sheets = dict[str, Callable[[], object]]  # by name, what writes each sheet's text to the extraction's flow


def read_workbook(item: Item) -> Pieces:
    """A sheet that has text and no cells, such as a chart, gives an empty table."""
    extraction = Extraction(item)
    try:
        pieces = list(read_tables(item))
    except CalamineError:
        from textlode.reading.formats.office.mending import mended_tables

        if (mended := mended_tables(extraction)) is None:
            yield from extraction.pieces()
            return
        pieces = mended
    texts: dict[str, str] = {}
    with extraction.guard("its comments, headers and drawings"):
        sheets = _sheets(extraction)
        with_cells = [Table(*content).sheet for kind, _, content in pieces if kind == TABLE]
        for name in (name for name in sheets if item.reading.sheet is None or name in with_cells):
            item.reading.alive()
            with extraction.guard(f"sheet {name}"):
                sheets[name]()
            texts[name] = extraction.flow.text()
            extraction.flow.clear()
    date = extraction.details.get("date", "")
    for kind, name, content in pieces:
        if kind == TABLE:
            table = Table(*content)
            content = tuple(table._replace(date=date, beside=texts.pop(table.sheet or "", "")))
        yield kind, name, content
    for sheet, text in texts.items():
        if text:
            Path(path := item.reading.scratch_path()).touch()
            kind, name, content = item.table("csv", path, sheet)
            yield kind, name, tuple(Table(*content)._replace(date=date, beside=text))
    yield from extraction.report()


def _sheets(extraction: Extraction) -> Sheets:
    extraction.item.stream.seek(0)
    data = extraction.item.stream.read()
    if data.startswith(COMPOUND_FILE):
        return _xls_sheets(extraction, data)
    package = Package.of(extraction, data)
    if "content.xml" in package.members:
        from textlode.reading.formats.office.opendocument import ods_sheets

        extraction.details = details_of(package.optional_xml("meta.xml"))
        return ods_sheets(package)
    from textlode.reading.formats.office.xlsx import xlsx_sheets

    extraction.details = details_of(package.optional_xml("docprops/core.xml"))
    return xlsx_sheets(package)


def _xls_sheets(extraction: Extraction, data: bytes) -> Sheets:
    """The embedded objects are counted to the first sheet."""
    from textlode.reading.formats.office.compound import read_objects
    from textlode.reading.formats.office.storage import Storage
    from textlode.reading.formats.office.xls import workbook_stream, write_xls_sheet, xls_sheets

    storage = Storage.of(data)
    extraction.details = storage.details()
    if extraction.item.reading.sheet is None:
        read_objects(storage, extraction)
    sheets = xls_sheets(workbook_stream(storage))
    return {name: partial(write_xls_sheet, extraction.flow, sheet) for name, sheet in sheets.items()}
