"""What a PDF shows or holds besides its pages' text: the values of its form, notes, and embedded files."""

import html
import re
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from ctypes import byref, c_ulong, create_string_buffer
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from textlode.core.values import PAGE_BREAK

_CHOICES = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_BOXES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
# These draw words that are not their value, such as "Signed by Kim" or "Paid".
_DRAWN_FIELDS = (raw.FPDF_FORMFIELD_SIGNATURE, raw.FPDF_FORMFIELD_PUSHBUTTON, raw.FPDF_FORMFIELD_LISTBOX)
_STAMPS = (raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_WATERMARK)
_ONLY_A_TICK = re.compile(r"(?i)yes|on|off|true|x|(choice)?\d*")
_XML_TEXT = re.compile(r">([^<>]+)<")
_LONGEST_XFA_VALUE = 20_000  # Longer ones are pictures.
_UP_TO_LAST_SENTENCE = re.compile(r"""(?s).*[.!?。！？]["'”’)]*[ \t]*(?=\n|\Z)""")


def page_notes(pdf: Any, page: Any, place: int, files: list[Any]) -> Iterator[str]:
    """The text of a page's annotations and form fields. The files that are pinned to it go to the list."""
    drawn = set()
    for number in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        if not (note := raw.FPDFPage_GetAnnot(page.raw, number)):
            continue
        kind = raw.FPDFAnnot_GetSubtype(note)
        if kind == raw.FPDF_ANNOT_FILEATTACHMENT and (file := raw.FPDFAnnot_GetFileAttachment(note)):
            files.append(pdfium.PdfAttachment(file, pdf))
        if kind != raw.FPDF_ANNOT_LINK and not raw.FPDFAnnot_GetFlags(note) & raw.FPDF_ANNOT_FLAG_HIDDEN:
            if kind == raw.FPDF_ANNOT_WIDGET:
                text = _field_value(pdf.formenv, note)
                is_drawn = (
                    raw.FPDFAnnot_GetFormFieldType(pdf.formenv, note) in _DRAWN_FIELDS if pdf.formenv else not text
                )
            else:
                text = _entry(note, b"Contents") or html.unescape(" ".join(_XML_TEXT.findall(_entry(note, b"RC"))))
                is_drawn = kind in _STAMPS or (kind == raw.FPDF_ANNOT_FREETEXT and not text)
            yield text
            if is_drawn and raw.FPDFAnnot_HasKey(note, b"AP"):
                drawn.add(number)
        raw.FPDFPage_CloseAnnot(note)
    if drawn:
        with suppress(pdfium.PdfiumError):
            yield _drawn_text(pdf, place, drawn)


def _drawn_text(pdf: Any, place: int, notes: set[int]) -> str:
    """The words that some annotations of a page draw. PDFium gives them once they are made a part of a copy of it."""
    with closing(pdfium.PdfDocument.new()) as copy:
        copy.import_pages(pdf, [place])
        with closing(copy[0]) as page:
            for number in reversed(range(raw.FPDFPage_GetAnnotCount(page.raw))):
                if number not in notes:
                    raw.FPDFPage_RemoveAnnot(page.raw, number)
            count = raw.FPDFPage_CountObjects(page.raw)
            raw.FPDFPage_Flatten(page.raw, raw.FLAT_NORMALDISPLAY)
        with closing(copy[0]) as page:
            for _ in range(count):
                if raw.FPDFPage_RemoveObject(page.raw, own := raw.FPDFPage_GetObject(page.raw, 0)):
                    raw.FPDFPageObj_Destroy(own)
            return str(page.get_textpage().get_text_range()).replace("\ufffe", "-")


def _field_value(form: Any, widget: Any) -> str:
    """What a field shows: its text, the labels of its chosen options, or the name of a ticked choice."""
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget) if form else -1
    if kind < 0:  # The document does not list it among its fields.
        return "" if _ONLY_A_TICK.fullmatch(value := _entry(widget, b"V")) and _entry(widget, b"AS") else value
    if kind in _BOXES:
        is_ticked = raw.FPDFAnnot_IsChecked(form, widget)
        name = _string(raw.FPDFAnnot_GetFormFieldExportValue, form, widget) if is_ticked else ""
        return "" if _ONLY_A_TICK.fullmatch(name) else name
    if kind in _CHOICES:
        options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
        if chosen := [option for option in options if raw.FPDFAnnot_IsOptionSelected(form, widget, option)]:
            return "\n".join(_string(raw.FPDFAnnot_GetOptionLabel, form, widget, option) for option in chosen)
    elif raw.FPDFAnnot_GetFormFieldFlags(form, widget) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    return _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)


def xfa_values(pdf: Any) -> Iterator[str]:
    """The values of a form that is laid out in XML, whose pages may hold only a request for another viewer."""
    for number in range(raw.FPDF_GetXFAPacketCount(pdf)):
        name, size = create_string_buffer(64), c_ulong()
        raw.FPDF_GetXFAPacketName(pdf, number, name, len(name))
        if name.value in (b"datasets", b"") and raw.FPDF_GetXFAPacketContent(pdf, number, None, 0, byref(size)):
            content = create_string_buffer(size.value)
            raw.FPDF_GetXFAPacketContent(pdf, number, content, size, byref(size))
            data = content.raw.partition(b"<xfa:data")[2].partition(b"</xfa:data")[0].decode(errors="replace")
            yield from (html.unescape(value) for value in _XML_TEXT.findall(data) if len(value) < _LONGEST_XFA_VALUE)


def embedded_files(pdf: Any, pinned: list[Any]) -> Iterator[tuple[str, bytes]]:
    """Names and contents. A file that is only referred to has no content, and is left out."""
    for file in (*map(pdf.get_attachment, range(pdf.count_attachments())), *pinned):
        with suppress(pdfium.PdfiumError):
            name = re.split(r"[/\\]", file.get_name())[-1] or "attachment"
            if not name.endswith(".joboptions"):  # the settings of Distiller
                yield name, bytes(file.get_data())


def with_notes(text: str, notes: list[list[str]]) -> str:
    """The text with each page's notes as paragraphs, after its last whole sentence or else at the text's end."""
    if not any(notes):
        return text
    pages = text.split(PAGE_BREAK)
    waiting: list[str] = []
    for number, own in enumerate(notes):
        paragraphs = list(dict.fromkeys(filter(None, map(_tidied, own))))
        page = pages[number]
        if number == len(pages) - 1:
            pages[number] = "\n\n".join(filter(None, [page, *paragraphs, *waiting]))
        elif paragraphs and (sentences := _UP_TO_LAST_SENTENCE.match(page)):
            pages[number] = "\n\n".join([sentences[0], *paragraphs, page[sentences.end() :].lstrip()])
        elif paragraphs and not page:
            pages[number] = "\n\n".join(["", *paragraphs, ""])
        else:
            waiting += paragraphs
    return PAGE_BREAK.join(pages)


def _tidied(note: str) -> str:
    return "\n".join(note.replace("\0", "").splitlines()).strip()


def _entry(note: Any, key: bytes) -> str:
    return _string(raw.FPDFAnnot_GetStringValue, note, key)


def _string(function: Callable[..., int], *arguments: Any) -> str:
    """Call one of PDFium's functions that fill a buffer with UTF-16."""
    size = function(*arguments, None, 0)
    buffer = (raw.FPDF_WCHAR * (size // 2))()
    function(*arguments, buffer, size)
    return bytes(buffer)[:-2].decode("utf-16-le", "replace")
