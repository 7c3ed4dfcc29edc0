"""Adds to a workbook's tables its date, and what its sheets show outside their cells.

That is their headers, footers, comments, text boxes, charts and embedded files.
"""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from python_calamine import CalamineError

from textlode.reading.formats.detection import HEAD, is_spreadsheet_xml
from textlode.reading.formats.excel import read_tables
from textlode.reading.formats.items import TABLE, Item, Piece, Pieces, Table
from textlode.reading.formats.office.extraction import Extraction
from textlode.reading.formats.office.package import END_BYTES, Package, details_of
from textlode.reading.formats.office.xlsx import with_raised_text_spaced, xlsx_sheets

Sheets = dict[str, Callable[[], object]]  # by name, what writes each sheet's text to the extraction's flow


def read_workbook(item: Item) -> Pieces:
    """A sheet that has text and no cells, such as a chart, gives an empty table."""
    extraction = Extraction(item)
    data = item.stream.read()
    if is_spreadsheet_xml(data[:HEAD]):
        from textlode.reading.formats.office.spreadsheet_xml import read_spreadsheet_xml

        yield from read_spreadsheet_xml(item)
        return
    package = Package.of(extraction, data) if data.startswith(b"PK") else None
    with ThreadPoolExecutor(1) as helper:
        # Headers and footers are at the end of a sheet. A large one is inflated while its cells are read.
        ends = {name: helper.submit(package.end_of, name) for name in _large_sheets(package)} if package else {}
        pieces = _tables(extraction, package)
    if pieces is None:
        yield from extraction.pieces()
        return
    texts: dict[str, str] = {}
    with extraction.guard("its comments, headers and drawings"):
        sheets = _zipped_sheets(package, ends) if package else _xls_sheets(extraction, data)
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


def _large_sheets(package: Package) -> list[str]:
    """One that says that it is past the limits is left for ``read_tables`` to refuse."""
    sizes = {name: member.size or 0 for name, member in package.members.items() if name.startswith("xl/worksheets/")}
    is_allowed = sum(sizes.values()) <= package.reading.may_unpack
    return [name for name, size in sizes.items() if size > END_BYTES and is_allowed]


def _tables(extraction: Extraction, package: Package | None) -> list[Piece] | None:
    item = extraction.item
    with extraction.guard("its strings"):
        if spaced := package and with_raised_text_spaced(package):
            item = item._replace(stream=spaced)
    with suppress(CalamineError):
        pieces = list(read_tables(item))
        if not pieces or item.reading.sheet is not None or any(kind == TABLE for kind, *_ in pieces):
            return pieces
    from textlode.reading.formats.office.mending import mended_tables

    return mended_tables(extraction)


def _zipped_sheets(package: Package, ends: dict[str, Future[bytes]]) -> Sheets:
    if "content.xml" in package.members:
        from textlode.reading.formats.office.opendocument import ods_sheets

        package.extraction.details = details_of(package.optional_xml("meta.xml"))
        return ods_sheets(package)
    package.extraction.details = details_of(package.optional_xml("docprops/core.xml"))
    return xlsx_sheets(package, lambda name: ends[name].result() if name in ends else package.end_of(name))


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
