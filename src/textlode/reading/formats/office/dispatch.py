"""Hands an office file to the reader for what it holds, whatever its name says."""

import re

from textlode.core.errors import NOT_A_DOCUMENT, UnreadableError
from textlode.reading.formats import read_item
from textlode.reading.formats.items import Item, Pieces, file_type, not_supported
from textlode.reading.formats.office.docx import read_docx, read_flat_word
from textlode.reading.formats.office.epub import read_epub
from textlode.reading.formats.office.extraction import Extraction
from textlode.reading.formats.office.ole_objects import COMPOUND_FILE
from textlode.reading.formats.office.opendocument import read_flat_opendocument, read_opendocument
from textlode.reading.formats.office.package import Package, details_of
from textlode.reading.formats.office.pptx import read_pptx
from textlode.reading.formats.unsupported import name_of_binary, name_of_package

_DOCUMENT_STREAMS = {"worddocument", "workbook", "powerpoint document"}
_MAIN_PARTS = ("word/document.xml", "ppt/presentation.xml", "xl/workbook.xml", "xl/workbook.bin")


def read_office(item: Item) -> Pieces:
    extraction = Extraction(item)
    data = item.content()
    other = None  # the format of what proves to be a workbook or a message
    if data.startswith(b"PK"):
        other = _read_package(Package.of(extraction, data))
    elif data.startswith(COMPOUND_FILE):
        other = _read_compound(extraction, data)
    elif re.match(rb"(\xef\xbb\xbf)?\s*\{\\rt", data):
        from textlode.reading.formats.office.rtf import read_rtf

        read_rtf(extraction, data)
    elif b"<office:document" in data[:2000]:
        read_flat_opendocument(extraction, data)
    elif b"<?mso-application" in data[:200]:
        read_flat_word(extraction, data)
    elif data.startswith((b"\xdb\xa5", b"\x9b\xa5", b"\xfe\x37", b"\x31\xbe")):
        raise not_supported("Word before version 6")
    else:
        raise _unknown(name_of_binary(data, file_type(item.file_name)))
    yield from read_item(item, other) if other else extraction.pieces()


def _unknown(format_name: str | None) -> UnreadableError:
    return not_supported(format_name) if format_name else UnreadableError(NOT_A_DOCUMENT)


def _read_package(package: Package) -> str | None:
    """Returns the format of a file that is for another reader."""
    members = package.members
    if "content.xml" in members or "encrypted-package" in members:
        if "mimetype" in members and b"opendocument.spreadsheet" in package.read("mimetype"):
            return "excel"
        read_opendocument(package)
        return None
    if "meta-inf/container.xml" in members:
        read_epub(package)
        return None
    main = next((name for name in _MAIN_PARTS if name in members), "")
    main = main or next(iter(package.linked("", "officeDocument")), "")
    if main.startswith("xl/"):
        return "excel"
    if main.startswith("ppt/"):
        read_pptx(package, main)
    elif main.startswith("word/") or "<w:document" in package.optional_xml(main):
        read_docx(package, main)
    elif package.extraction.problems:
        raise UnreadableError(package.extraction.problems[0][1])
    else:
        raise _unknown(
            name_of_package([member.name for member in members.values()], file_type(package.extraction.item.file_name))
        )
    package.extraction.details = details_of(package.optional_xml("docprops/core.xml"))
    return None


def _read_compound(extraction: Extraction, data: bytes) -> str | None:
    """As ``_read_package``."""
    from textlode.reading.formats.office.compound import read_compound
    from textlode.reading.formats.office.storage import Storage

    storage = Storage.of(data)
    if "__properties_version1.0" in storage.entries and not storage.entries.keys() & _DOCUMENT_STREAMS:
        return "msg"
    if {"workbook", "book"} & storage.entries.keys() and "worddocument" not in storage.entries:
        return "excel"
    read_compound(storage, extraction)
    extraction.details = storage.details()
    return None
