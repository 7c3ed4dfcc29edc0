"""Second tries at a workbook that calamine refuses. It does not say why, and gives up at any fault in any part."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from contextlib import suppress

from python_calamine import CalamineError

from textlode.core.errors import UnreadableError
from textlode.reading.formats.excel import read_tables
from textlode.reading.formats.items import TABLE, Piece
from textlode.reading.formats.office.compound import read_bare_workbook, read_compound
from textlode.reading.formats.office.extraction import Extraction
from textlode.reading.formats.office.ole_objects import COMPOUND_FILE
from textlode.reading.formats.office.opendocument import read_opendocument
from textlode.reading.formats.office.package import Package
from textlode.reading.formats.office.storage import Storage
from textlode.reading.formats.office.xlsx import with_usual_sheet_records, write_strings

_EXCEL_2_TO_4 = (b"\x09\0", b"\x09\2", b"\x09\4")
_MACRO_SHEET = re.compile(rb'<sheet [^<>]*r:id=""[^<>]*/>')  # from Excel 95; it has no part


def mended_tables(extraction: Extraction) -> list[Piece] | None:
    """The tables of a zipped workbook whose sound parts make one. Otherwise its words go to the extraction's flow."""
    data = extraction.item.content()
    if data.startswith(COMPOUND_FILE):
        read_compound(storage := Storage.of(data), extraction)
        extraction.details = storage.details()
    elif data.startswith(_EXCEL_2_TO_4):
        read_bare_workbook(extraction, data)
    elif data.startswith(b"PK"):
        package = Package.of(extraction, data)
        with suppress(CalamineError):
            pieces = list(read_tables(extraction.item._replace(stream=package.repacked(_sound_parts(package)))))
            if any(kind == TABLE for kind, *_ in pieces):
                return pieces
        extraction.problems.append(("its rows", "damaged: they cannot be told apart", False))
        (read_opendocument if "content.xml" in package.members else write_strings)(package)
    else:
        raise UnreadableError("damaged: it does not start as a workbook does")
    return None


def _sound_parts(package: Package) -> dict[str, bytes]:
    parts, problems = {}, package.extraction.problems
    for name in package.members:
        with package.extraction.guard(name):
            known = len(problems)
            data = package.read(name)
            if name.endswith(".xml") and "sheet" not in name:
                package.xml(name)  # This notes a part that is cut short.
            if len(problems) == known:
                parts[name] = _as_usual(name, data)
    return parts


def _as_usual(name: str, data: bytes) -> bytes:
    if name == "xl/workbook.bin":
        return with_usual_sheet_records(data)
    if name == "meta-inf/manifest.xml":  # A library of macros may have a password that the cells do not.
        return data.replace(b"encryption-data", b"other-data")
    if name.endswith((".xml", ".rels")) and data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        data = re.sub(r"\A<\?xml[^<>]*>", "", data.decode("utf-16", "replace")).encode()
    return _MACRO_SHEET.sub(b"", data) if name == "xl/workbook.xml" else data
