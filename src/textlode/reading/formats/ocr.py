"""Text in pictures, by Tesseract."""

import os

from textlode.core.errors import UnreadableError
from textlode.core.values import PAGE_BREAK
from textlode.reading.formats.detection import signature_of
from textlode.reading.formats.items import NO_TEXT, FileReading, Item, Pieces
from textlode.reading.formats.page_text import join_pages
from textlode.reading.formats.programs import TESSERACT, run_program


def recognize(image: bytes, reading: FileReading, dpi: int | None = None) -> str:
    """The text in an image file, with a page break between its frames."""
    arguments = ["stdin", "stdout", "-l", os.environ.get("TEXTLODE_OCR_LANGUAGE", "eng")]
    arguments += ["--dpi", str(dpi)] if dpi else []
    output = run_program(TESSERACT, "it has no text, only pictures; reading those", arguments, image, reading)
    return output.decode(errors="replace").rstrip()


def read_image(item: Item) -> Pieces:
    image = item.content()
    if signature_of(image) != "image":  # Tesseract would take anything else for a list of files and URLs to open.
        raise UnreadableError("damaged: it does not start as an image does")
    pages = recognize(image, item.reading).split(PAGE_BREAK)
    text, margins = join_pages(pages)
    if not text.strip():
        raise UnreadableError(NO_TEXT)
    yield item.document(text, margins=margins, pages=len(pages) > 1 and len(pages))
