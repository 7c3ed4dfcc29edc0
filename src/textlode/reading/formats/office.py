"""Word, PowerPoint, OpenDocument, RTF and EPUB, by anydoc.

The text comes from its document model, which has no markup to remove and no way to its hosted OCR.
"""

import html
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import anydoc

from textlode.core.errors import NOT_A_DOCUMENT, UnreadableError
from textlode.reading.formats import read_item
from textlode.reading.formats.items import NO_TEXT, Item, Pieces

_DETAILS = {"title": "dc:title", "author": "dc:creator", "date": "dcterms:created|meta:creation-date|dc:date"}


def read_office(item: Item) -> Pieces:
    data = item.content()
    kind = anydoc.format_from_bytes(data)
    if kind in ("xlsx", "ods"):
        yield from read_item(item, "excel")
        return
    try:
        document = anydoc.to_document(data, kind or anydoc.format_from_path(item.file_name))
    except anydoc.EncryptedError as error:
        raise UnreadableError("it needs a password") from error
    except anydoc.UnsupportedError as error:
        raise UnreadableError(NOT_A_DOCUMENT) from error
    except anydoc.ResourceLimitError as error:
        raise UnreadableError(f"too large or too deeply nested to parse ({error.limit})") from error
    blocks = document.blocks
    text = "\n\n".join(_paragraphs([*blocks, *(block for note in document.notes for block in note.blocks)]))
    if not text:
        raise UnreadableError(NO_TEXT)
    headings = [_inline_text(block.content) for block in blocks if block.kind == "heading"]
    yield item.document(text, headings=list(filter(None, headings)), **_details(item))


def _paragraphs(blocks: Iterable[Any]) -> Iterator[str]:
    for block in blocks:
        if block.kind == "table":
            rows = ((" ".join(_paragraphs(slot.cell.blocks)) for slot in row if slot.cell) for row in block.table.grid)
            text = "\n".join("\t".join(cells) for cells in rows)
        elif block.kind == "list":
            text = "\n".join(paragraph for entry in block.list.items for paragraph in _paragraphs(entry.blocks))
        elif block.kind == "block_quote":
            text = "\n\n".join(_paragraphs(block.blocks))
        else:
            text = block.text or _inline_text(block.content)
        if text.strip():
            yield text


def _inline_text(inlines: Iterable[Any] | None) -> str:
    texts = []
    for inline in inlines or ():
        if inline.kind == "image":
            texts.append(f" {inline.alt or ''} ")
        else:
            texts.append("\n" if inline.kind == "line_break" else inline.text or _inline_text(inline.content))
    return "".join(texts).replace("\xad", "")


def _details(item: Item) -> dict[str, str]:
    """Title, author and date, from the Dublin Core elements that all the zipped formats have."""
    details = {}
    with suppress(zipfile.BadZipFile, StopIteration), zipfile.ZipFile(item.stream) as package:
        part = next(n for n in package.namelist() if n in ("docProps/core.xml", "meta.xml") or n.endswith(".opf"))
        xml = package.open(part).read(1 << 16).decode(errors="replace")
        for name, elements in _DETAILS.items():
            if found := re.search(rf"<(?:{elements})\b[^<>]*(?<!/)>([^<]+)", xml):
                details[name] = html.unescape(found[1]).strip()
    day = re.match(r"\d{4}-\d\d-\d\d", details.get("date", ""))
    if re.fullmatch(r"Slide \d+|PowerPoint Presentation|Word Document", details.get("title", "")):
        del details["title"]
    return details | {"date": day[0] if day else ""}
