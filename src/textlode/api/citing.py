"""Where a hit stands, as a citation needs it, and the text around it, whether or not the index holds passages."""

from bisect import bisect_right
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from textlode.api.browsing import is_links, title_of
from textlode.core.display import Record
from textlode.core.errors import InputError
from textlode.core.values import PAGE_BREAK, cell_text
from textlode.documents.outline import HEADING_SPANS
from textlode.documents.passages import WHOLE_DOCUMENT_FIELDS, document_headings, sections
from textlode.index import bitsets, cells
from textlode.index.fields import TEXT
from textlode.index.snapshot import Snapshot
from textlode.search.context import SearchContext
from textlode.search.results.page_numbers import pages

# The fields that say how a document is laid out or linked, and nothing about it.
LAYOUT_FIELDS = frozenset((*WHOLE_DOCUMENT_FIELDS, "anchors"))
PASSAGE_FIELDS = frozenset(("parent", "start", "end", "page", "section", "section_path", "anchor"))
_LONG = 50_000  # characters: the sections of a longer text are kept


class Part(NamedTuple):
    """A section or a passage. ``doc`` holds its text."""

    start: int
    end: int
    doc: int
    section: str | None = None
    anchor: str | None = None


def is_passage(fields: Mapping[str, Any]) -> bool:
    return type(fields.get("start")) is int and fields["id"].rpartition("#p")[0] == fields.get("parent")


def layout_fields(fields: Mapping[str, Any]) -> frozenset[str]:
    return LAYOUT_FIELDS if is_links("links", fields.get("links")) else LAYOUT_FIELDS - {"links"}


def body_field(fields: Mapping[str, Any], types: Mapping[str, str]) -> str | None:
    """The field ``text`` or, if a document has none, its longest text field."""
    if "text" in fields:
        return "text"
    texts = [name for name in fields if types.get(name) == TEXT and name not in LAYOUT_FIELDS]
    return max(texts, key=lambda name: len(cell_text(fields[name])), default=None)


def _sections(snapshot: Snapshot, doc: int, fields: Mapping[str, Any]) -> list[Part]:
    """The sections of a document that is not in passages."""
    text = cell_text(fields.get("text"))

    def find() -> list[Part]:
        headings = document_headings(text, fields.get(HEADING_SPANS), fields.get("filetype"))
        found = sections(text, headings) if headings else []
        return [Part(own.start, own.end, doc, own.path, own.anchor) for own in found]

    return snapshot.derived(("sections", doc), find) if len(text) > _LONG else find()


def citation(
    snapshot: Snapshot, doc: int, row: dict[str, bytes], fields: Mapping[str, Any], offset: int | None
) -> Record:
    """Whichever a document has of a title, path and URL, and the page and section at an ``offset`` in its ``text``."""
    section, anchor = fields.get("section"), None
    if is_passage(fields):
        section, anchor = fields.get("section_path") or section, fields.get("anchor")
    elif offset is not None:
        parts = _sections(snapshot, doc, fields)
        if place := bisect_right(parts, offset, key=lambda part: part.start):
            section, anchor = parts[place - 1].section or section, parts[place - 1].anchor
    page = fields.get("page") if offset is None else next(pages(row, "text", [offset]))
    path, url = fields.get("path"), fields.get("url")
    if path and str(url).startswith("file:"):  # It says no more than the path.
        url = None
    elif url and anchor:
        url, anchor = f"{url}#{anchor}", None
    found = {"title": title_of(row), "path": path, "url": url, "anchor": anchor, "page": page, "section": section}
    return {name: value for name, value in found.items() if value not in (None, "")}


class DocumentText:
    """The whole text that an id leads to: a document's own, or that of all the passages that it was cut into.

    Attributes:
        fields: those of the document, or of the passage that was named, or of the first.
        parts: its sections or passages, in order.
        length: its number of characters.
    """

    def __init__(self, searcher: SearchContext, id: str, field: str | None = None) -> None:
        snapshot = self.snapshot = searcher.snapshot
        self.doc = snapshot.find_one(id)
        if self.doc < 0 and (first := snapshot.find_one(f"{id}#p1")) >= 0:
            self.doc = first
        elif self.doc < 0:
            raise InputError(f"No document has the id {id!r}. Give an id as a search showed it, or search again.")
        self.fields = snapshot.document(self.doc)
        self.field = field or body_field(self.fields, snapshot.fields)
        if field and field not in self.fields:
            raise InputError(f"This document has no field {field!r}. It has: {', '.join(self.fields)}.")
        self.in_passages = self.field == "text" and is_passage(self.fields)
        if self.in_passages:
            docs = bitsets.members(searcher.filter({"parent": self.fields["parent"]}).bits)
            starts, ends = (self._values(docs, name) for name in ("start", "end"))
            self.parts = sorted(map(Part, starts, ends, docs.tolist()))
            self.length = self.parts[-1].end
        else:
            self._text = cell_text(self.fields.get(self.field or ""))
            self.parts = _sections(snapshot, self.doc, self.fields) if self.field == "text" else []
            self.length = len(self._text)

    def _values(self, docs: np.ndarray, name: str) -> list[Any]:
        return list(map(cells.decode, cells.split(self.snapshot.cells(docs, [name])[name])))

    def text(self, start: int, end: int) -> str:
        """Some of the text. The white space between passages is not stored, so it comes back as line breaks."""
        if not self.in_passages:
            return self._text[start:end]
        text, last_page = "", None if start else 1
        for part in self.parts:
            if part.end > start and part.start < end:
                fields = self.snapshot.document(part.doc)
                own, page = cell_text(fields.get("text")), fields.get("page")
                gap = part.start - start - len(text)
                breaks = PAGE_BREAK * (page - last_page if page and last_page else 0)
                text += breaks.ljust(gap, "\n")[:gap] + own if gap >= 0 else own[-gap:]
                last_page = page and page + own.count(PAGE_BREAK)
        return text[: end - start].ljust(end - start, "\n")

    def page_start(self, page: int) -> int:
        """The offset at which a page starts."""
        if "pages" not in self.fields or self.field != "text":
            raise InputError("This text has no pages. Give start instead.")
        texts = self.text(0, self.length).split(PAGE_BREAK)
        if page > len(texts):
            raise InputError(f"This document's text ends on page {len(texts):,}.")
        return sum(len(own) + 1 for own in texts[: page - 1])

    def citation(self, offset: int) -> Record:
        """``citation`` of the text at an offset."""
        doc = self.doc
        if self.in_passages:
            part = next((part for part in self.parts if part.end > offset), self.parts[-1])
            doc, offset = part.doc, max(offset - part.start, 0)
        row = self.snapshot.row(doc)
        return citation(
            self.snapshot, doc, row, self.snapshot.document(doc, row), offset if self.field == "text" else None
        )

    def outline(self) -> list[tuple[str, int]]:
        """Each section's headings, and the offset at which it starts."""
        names = [part.section for part in self.parts]
        if self.in_passages:
            field = "section_path" if "section_path" in self.fields else "section"
            names = self._values(np.array([part.doc for part in self.parts]), field)
        steps = zip(self.parts, names, [None, *names], strict=False)
        return [(name, part.start) for part, name, before in steps if name and name != before]
