"""Opens PDF files, also those that were cut short, and finds the damage that PDFium passes over in silence."""

import re
import zlib
from contextlib import suppress

import pypdfium2 as pdfium

from textlode.core.errors import UnreadableError

_CATALOG = re.compile(rb"/Type\s*/Catalog")
_OBJECT = re.compile(rb"(?s).*(?<!\d)(\d{1,9} \d{1,5}) obj")
_DEFLATED = re.compile(rb"/Filter\s{0,9}\[?\s{0,9}/FlateDecode(?>(?!stream|endobj).){0,300}+stream\r?\n", re.DOTALL)
_CHUNK, _NEAR = 1 << 12, 4000  # bytes


def open_pdf(data: bytes) -> tuple[pdfium.PdfDocument, bool]:
    """The document, and whether it lacks its end, which says where its catalogue is."""
    try:
        return pdfium.PdfDocument(data), False
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
            raise UnreadableError("it needs a password") from error
        catalog = _CATALOG.search(data)
        if root := catalog and _OBJECT.match(data[max(0, catalog.start() - _NEAR) : catalog.start()]):
            with suppress(pdfium.PdfiumError):
                return pdfium.PdfDocument(data + b"\nendstream\nendobj\ntrailer<</Root %b R>>" % root[1]), True
        raise


def has_broken_stream(data: bytes) -> bool:
    """Whether some compressed part does not unpack. A page with such contents looks blank to PDFium."""
    if b"/Encrypt" in data:
        return False
    at = 0
    while stream := _DEFLATED.search(data, at):
        inflater, at = zlib.decompressobj(), stream.end()
        if data[at : at + 12].lstrip().startswith(b"endstream"):
            continue
        try:
            while not inflater.eof and at < len(data):
                inflater.decompress(data[at : at + _CHUNK])
                at += _CHUNK
        except zlib.error:
            return True
        at = min(at, len(data)) - len(inflater.unused_data)
    return False
