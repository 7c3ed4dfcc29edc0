"""PDF, by PDFium. Pages with no usable text layer go to OCR."""

import re
from contextlib import closing
from typing import TYPE_CHECKING, Any

import pypdfium2 as pdfium

from textlode.core.errors import UnreadableError
from textlode.documents.outline import heading_fields
from textlode.reading.formats import read_item
from textlode.reading.formats.glyphs import page_text
from textlode.reading.formats.items import NO_TEXT, Item, Pieces
from textlode.reading.formats.nonsense import is_nonsense
from textlode.reading.formats.page_text import PageProblems, join_pages
from textlode.reading.formats.pdf_bookmarks import as_headings, bookmarks
from textlode.reading.formats.pdf_damage import has_broken_stream, open_pdf
from textlode.reading.formats.pdf_notes import embedded_files, page_notes, with_notes, xfa_values

if TYPE_CHECKING:
    from textlode.reading.formats.ocr import Ocr

_DPI, _MAX_PIXELS = 300, 25e6
_STAMP = 100  # A scan may carry this many characters of real text, such as a date or a page number.
_AGREEMENT = 0.4  # the share of the words seen that a text layer must have, to be right however odd it looks
_NOT_A_TITLE = re.compile(
    r"(?i)untitled.*|microsoft \w+ - .*|.*\.(pdf|docx?|dvi|ps|tex|indd|odt|rtf|pptx?|xlsx?|jpe?g|png|tiff?)|"
)


def read_pdf(item: Item) -> Pieces:
    yield from read_pages(item, item.content())


def read_pages(item: Item, data: bytes, converted: bool = False) -> Pieces:
    """``converted`` says that the PDF was just made from PostScript. Embedded files are documents of their own."""
    pdf, is_cut = open_pdf(data)
    with closing(pdf):
        details = {key: pdf.get_metadata_value(key).strip() for key in ("Title", "Author", "CreationDate", "Producer")}
        pages = _Pages(item, pdf, converted, "Ghostscript" in details["Producer"])
        if pages.blank and (is_cut or has_broken_stream(data)):
            for number in pages.blank:
                pages.problems.add(number, "damaged")
        text, margins = join_pages(pages.texts)
        text = with_notes(text, pages.notes)
        has_text = bool((text + margins).strip())
        if has_text:
            headings = heading_fields(as_headings(text, list(bookmarks(pdf))))
            yield item.document(text, **_fields(details, converted), pages=len(pdf), margins=margins, **headings)
        for name, content in embedded_files(pdf, pages.files):
            has_text = True
            item.reading.unpacked(len(content))
            yield from read_item(item.inner(f"{item.name}/{name}", name, content))
    if not has_text:
        raise pages.problems.first() or UnreadableError(NO_TEXT)
    yield from pages.problems.report()
    if is_cut and not pages.problems.first():
        yield item.read_in_part("damaged: its end is missing")


def _fields(details: dict[str, str], converted: bool) -> dict[str, Any]:
    day = re.match(r"(?:D:)?(\d{4})(0[1-9]|1[012])([0-2]\d|3[01])", details["CreationDate"]) if not converted else None
    title = "" if _NOT_A_TITLE.fullmatch(details["Title"]) else details["Title"]
    return {"title": title, "author": details["Author"], "date": day and "-".join(day.groups())}


class _Pages:
    """The text and the notes of each page, the files pinned to them, and the numbers of those that hold nothing."""

    def __init__(self, item: Item, pdf: Any, converted: bool, by_ghostscript: bool) -> None:
        self.item, self.problems = item, PageProblems(item)
        self.texts = [""] * len(pdf)
        self.notes: list[list[str]] = [[] for _ in self.texts]
        self.files: list[Any] = []
        self.blank: list[int] = []
        self._ocr: Ocr | None = None
        pdf.init_forms()
        for number in range(len(pdf)):
            item.reading.alive()
            try:
                with closing(pdf[number]) as page:
                    self.notes[number] += page_notes(pdf, page, number, self.files)
                    self.texts[number] = page_text(page, converted, by_ghostscript)
                    self._look(page, number)
            except pdfium.PdfiumError:
                self.problems.add(number + 1, "damaged")
        if self.notes and pdf.formenv:
            shown = {note for own in self.notes for note in own}
            self.notes[-1] += (value for value in xfa_values(pdf) if value not in shown)

    def _look(self, page: Any, number: int) -> None:
        """Read a page by OCR if it is a scan, is drawn as outlines, or has a text layer that is nonsense."""
        layer = self.texts[number].strip()
        if not (layer or pdfium.raw.FPDFPage_CountObjects(page)):
            self.blank.append(number + 1)
            return
        is_suspect = is_nonsense(layer)
        if not is_suspect and layer and (len(layer) > _STAMP or not _is_scan(page)):
            return
        cause = "its text is nonsense, and " if is_suspect else ""
        try:
            seen, problem = self._recognize(page)
        except UnreadableError as error:
            self.problems.add(number + 1, f"{cause}{error}", error.retry)
            return
        words = set(seen.split())
        if is_suspect and len(words.intersection(layer.split())) > _AGREEMENT * len(words):
            return
        if 2 * len(seen) > len(layer) or (is_suspect and seen and not problem):
            self.texts[number] = seen
        elif is_suspect:
            problem = cause + (problem or "OCR found none")
        self.problems.add(number + 1, problem)

    def _recognize(self, page: Any) -> tuple[str, str]:
        from textlode.reading.formats.ocr import Ocr

        width, height = page.get_size()
        scale = min(_DPI / 72, (_MAX_PIXELS / max(width * height, 1)) ** 0.5)
        image = page.render(scale=scale, grayscale=True, draw_annots=False, may_draw_forms=False).to_pil()
        if image.getextrema()[0] == 255:
            return "", ""
        self._ocr = self._ocr or Ocr(self.item.reading)
        return self._ocr.read(image, max(70, round(72 * scale)))


def _is_scan(page: Any) -> bool:
    width, height = page.get_size()
    bounds = (image.get_bounds() for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
    return any((right - left) * (top - bottom) > width * height / 2 for left, bottom, right, top in bounds)
