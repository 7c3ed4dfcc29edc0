"""Tells what a compound file holds by the names of its streams, and reads it with its embedded objects."""

import io
from functools import partial

from textlode.core.errors import NOT_A_DOCUMENT, UnreadableError
from textlode.documents.number_formats import number_text
from textlode.reading.formats.items import not_supported
from textlode.reading.formats.office.doc import read_doc
from textlode.reading.formats.office.extraction import PASSWORD, Extraction
from textlode.reading.formats.office.ole_objects import embed_packaged
from textlode.reading.formats.office.ppt import read_ppt
from textlode.reading.formats.office.storage import Storage
from textlode.reading.formats.office.xls import workbook_stream, write_xls_sheet, xls_sheets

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
        _read_embedded_workbook(extraction, workbook)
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


def _read_embedded_workbook(extraction: Extraction, workbook: bytes) -> None:
    """calamine needs a file of its own, but xlrd takes the bare stream. A chart of Microsoft Graph has no cells."""
    import xlrd

    sheets = xls_sheets(workbook)
    if not any(name == "" for name in sheets):
        for sheet in xlrd.open_workbook(file_contents=workbook, logfile=io.StringIO(), ragged_rows=True).sheets():
            for row in range(sheet.nrows):
                cells = (number_text(cell) if type(cell) is float else str(cell) for cell in sheet.row_values(row))
                extraction.flow.write("\t".join(cells))
                extraction.flow.end_row()
    for sheet in sheets.values():
        write_xls_sheet(extraction.flow, sheet)
