"""Tells what a compound file holds by the names of its streams, and reads it with its embedded objects."""

import io
from contextlib import suppress
from functools import partial
from typing import Any

from textlode.core.errors import NOT_A_DOCUMENT, UnreadableError
from textlode.documents.number_formats import number_text
from textlode.reading.formats.items import not_supported
from textlode.reading.formats.office.doc import read_doc
from textlode.reading.formats.office.extraction import PASSWORD, Extraction
from textlode.reading.formats.office.ole_objects import embed_packaged
from textlode.reading.formats.office.ppt import read_ppt
from textlode.reading.formats.office.storage import Storage
from textlode.reading.formats.office.xls import XlsSheet, is_encrypted, workbook_stream, write_xls_sheet, xls_sheets

_GRAPH = b"\x80\6"  # the version of a chart of Microsoft Graph, which has no cells
_WHOLE_FILES = ("package", "package_stream", "embeddedodf")  # streams that hold a file as it would be on disk
_NO_READER = {
    "visiodocument": "Microsoft Visio",
    "quill": "Microsoft Publisher",
    "matost": "Microsoft Works",
    "wkssworkbook": "Microsoft Works",
    "perfectoffice_main": "WordPerfect",
    "starwriterdocument": "StarOffice",
    "starcalcdocument": "StarOffice",
    "stardrawdocument3": "StarOffice",
    "bodytext": "Hangul Word Processor",
    "pp40": "PowerPoint 4",
    "__properties_version1.0": "an Outlook message within an old Office file",
}


def read_compound(storage: Storage, extraction: Extraction) -> None:
    names = storage.entries
    if "encryptedpackage" in names:
        raise UnreadableError(PASSWORD)
    if "worddocument" in names:
        read_doc(extraction, storage)
    elif "powerpoint document" in names:
        read_ppt(extraction, storage)
    elif workbook := workbook_stream(storage):
        read_bare_workbook(extraction, workbook)
    elif "\x01ole10native" in names:
        embed_packaged(extraction, storage.read("\x01ole10native")[4:])
    elif file := next(filter(None, map(storage.read, _WHOLE_FILES)), b""):
        extraction.embed("package", file)
    elif known := next((_NO_READER[name] for name in names if name in _NO_READER), ""):
        raise not_supported(known)
    elif "contents" in names and not names["contents"].kids and (file := storage.read("contents")).startswith(b"%PDF"):
        extraction.embed("contents.pdf", file)
    else:
        raise UnreadableError(NOT_A_DOCUMENT)
    read_objects(storage, extraction)


def read_objects(storage: Storage, extraction: Extraction) -> None:
    """Word keeps its embedded objects in a folder, and Excel beside the workbook."""
    folders = storage.folders()
    objects = {name: folder for name, folder in folders.items() if name.startswith("mbd")}
    objects |= folders["objectpool"].folders() if "objectpool" in folders else {}
    for name, folder in objects.items():
        extraction.nest(name, partial(read_compound, folder))


def read_bare_workbook(extraction: Extraction, workbook: bytes) -> None:
    """Write a workbook's cells as text. calamine needs a file of Excel 5 or later, but xlrd takes a bare stream."""
    import xlrd

    if is_encrypted(workbook):
        raise UnreadableError(PASSWORD)
    if workbook[4:6] == _GRAPH:
        write_xls_sheet(extraction.flow, XlsSheet(workbook, workbook.find(workbook[:6], 1) % len(workbook), None))
        return
    with extraction.guard("its cells"):
        book = xlrd.open_workbook(file_contents=workbook, logfile=io.StringIO(), ragged_rows=True)
        for sheet in book.sheets():
            for row in sheet.get_rows():
                extraction.flow.write("\t".join(filter(None, (_cell_text(cell, book.datemode) for cell in row))))
                extraction.flow.end_row()
    for own in xls_sheets(workbook).values():
        write_xls_sheet(extraction.flow, own)


def _cell_text(cell: Any, date_mode: int) -> str:
    import xlrd

    if cell.ctype == xlrd.XL_CELL_DATE:
        with suppress(ValueError, OverflowError):
            return str(xlrd.xldate_as_datetime(cell.value, date_mode)).removesuffix(" 00:00:00")
    return number_text(cell.value) if type(cell.value) is float else cell.value if type(cell.value) is str else ""
