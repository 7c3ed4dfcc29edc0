"""PDF, by PDFium. Pages with no usable text layer go to OCR."""

import re
from contextlib import closing
from typing import Any

import pypdfium2 as pdfium

from textlode.core.errors import UnreadableError
from textlode.reading.formats.glyphs import page_text
from textlode.reading.formats.items import NO_TEXT, SKIPPED, Item, Pieces
from textlode.reading.formats.ocr import recognize
from textlode.reading.formats.page_text import join_pages

_DPI, _MAX_PIXELS = 300, 25e6
_STAMP = 100  # A scan may carry this many characters of real text, such as a date or a page number.
_UNMAPPED = re.compile("[\x01\x03-\x08\x0b\x0c\x0e-\x1f\ue000-\uf8ff\ufffd]")
_NOT_A_TITLE = re.compile(
    r"(?i)untitled.*|microsoft \w+ - .*|.*\.(pdf|docx?|dvi|ps|tex|indd|odt|rtf|pptx?|xlsx?|jpe?g|png|tiff?)|"
)


def read_pdf(item: Item) -> Pieces:
    yield from read_pages(item, item.content())


def read_pages(item: Item, data: bytes, converted: bool = False) -> Pieces:
    """``converted`` says that the PDF was just made from PostScript."""
    try:
        pdf = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
            raise UnreadableError("it needs a password") from error
        raise
    pages, unread = [], []
    with closing(pdf):
        for number in range(len(pdf)):
            item.reading.alive()
            pages.append("")
            try:
                with closing(pdf[number]) as page:
                    pages[-1] = page_text(page, respace=converted)
                    if _is_picture(page, pages[-1]) and 2 * len(seen := _scan(page, item)) > len(pages[-1]):
                        pages[-1] = seen
            except (UnreadableError, pdfium.PdfiumError) as error:
                unread.append(error if isinstance(error, UnreadableError) else UnreadableError("a page is damaged"))
        details = {key: pdf.get_metadata_value(key).strip() for key in ("Title", "Author", "CreationDate")}
    text, margins = join_pages(pages)
    if not (text + margins).strip():
        raise unread[0] if unread else UnreadableError(NO_TEXT)
    day = re.match(r"(?:D:)?(\d{4})(0[1-9]|1[012])([0-2]\d|3[01])", details["CreationDate"]) if not converted else None
    title = "" if _NOT_A_TITLE.fullmatch(details["Title"]) else details["Title"]
    date = day and "-".join(day.groups())
    yield item.document(text, title=title, author=details["Author"], date=date, pages=len(pages), margins=margins)
    if unread:
        yield SKIPPED, item.name, (f"some of its pages: {unread[0]}", unread[0].retry)


def _is_picture(page: Any, text: str) -> bool:
    """Whether a page is a scan, is drawn as outlines, or has fonts that do not say which letters they show."""
    length = len(text.strip())
    if not length:
        return pdfium.raw.FPDFPage_CountObjects(page) > 0
    if length > _STAMP:
        return len(_UNMAPPED.findall(text)) > 0.2 * length
    width, height = page.get_size()
    bounds = (image.get_bounds() for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
    return any((right - left) * (top - bottom) > width * height / 2 for left, bottom, right, top in bounds)


def _scan(page: Any, item: Item) -> str:
    width, height = page.get_size()
    scale = min(_DPI / 72, (_MAX_PIXELS / max(width * height, 1)) ** 0.5)
    bitmap = page.render(scale=scale, grayscale=True)
    pixels = bytes(bitmap.buffer)
    if not pixels.strip(b"\xff"):
        return ""
    rows = (pixels[start : start + bitmap.width] for start in range(0, len(pixels), bitmap.stride))
    image = b"P5 %d %d 255\n" % (bitmap.width, bitmap.height) + b"".join(rows)
    return recognize(image, item.reading, dpi=max(70, round(72 * scale)))
