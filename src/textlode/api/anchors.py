"""Keeps the ``anchors`` field of an index's pages equal to what the other pages' links call them."""

from typing import TYPE_CHECKING

import numpy as np

from textlode.core.strings import Strings
from textlode.index import cells
from textlode.index.fields import ID
from textlode.index.lexicon import id_keys as digests
from textlode.index.rows import Rows

if TYPE_CHECKING:
    from textlode.api.page_table import PageTable
    from textlode.index.writer import Writer

ANCHORS, DISPLACED, LINKS, URL = "anchors", "anchors_2", "links", "url"
ATTACHMENT = "links"


class AnchorKeeper:
    """Follows a writer. It does nothing until a document has links with anchor text.

    New pages get their anchors before they are first indexed. Older ones whose anchors have changed are indexed again
    at the commit.
    """

    def __init__(self, writer: "Writer") -> None:
        self.writer, self.seen = writer, writer.draft.manifest.segments
        self.pages: PageTable | None = None

    def arriving(self, pieces: list[Rows]) -> None:
        given = (cells.first_bytes(piece[LINKS]) for piece in pieces if LINKS in piece.columns)
        if not (pages := self._table(start=any(cells.JSON[0] in tags for tags in given))):
            return
        fields = {name: Strings.concatenate(piece[name] for piece in pieces) for name in (ID, URL, LINKS)}
        before = pages.digests_of(fields[ID])
        pages.drop(self.writer.draft, fields[ID])
        anchors, first = pages.add(fields[ID], fields[URL], fields[LINKS]), 0
        for piece in pieces:
            self._put(piece, anchors.slice(first, first + len(piece)), before[first : first + len(piece)])
            first += len(piece)

    def committing(self) -> None:
        if self.writer.draft.manifest.segments == self.seen or not (pages := self._table()):
            return
        pages.drop(self.writer.draft)
        ids, anchors, before = pages.outdated()
        docs = self.writer.draft.find(ids)
        self.writer.rewrite(docs, lambda rows, places: self._put(rows, anchors.take(places), before[places]))
        if pages.altered:
            self.writer.attach(ATTACHMENT, pages.contents())
        self.seen = self.writer.draft.manifest.segments

    def _table(self, start: bool = False) -> "PageTable | None":
        if self.pages is None and (start or ATTACHMENT in self.writer.draft.attachments):
            from textlode.api.page_table import PageTable

            self.pages = PageTable.of(self.writer.draft)
        return self.pages

    def _put(self, rows: Rows, anchors: Strings, before: np.ndarray) -> None:
        """Set the field. A value that is the document's own, and not one that was derived before, is not lost."""
        held, null = Strings.concatenate([rows[ANCHORS]]), cells.NULL[0]
        own = (cells.first_bytes(held) != null) & (digests(held) != before) & ~held.equals(anchors)
        moved = own & ((cells.first_bytes(anchors) != null) | (cells.first_bytes(rows[URL]) != null))
        if moved.any():
            if DISPLACED not in self.writer.draft.fields:
                self.writer.note(
                    f"{ANCHORS} holds the text of the links to a page, so their own is kept as {DISPLACED}."
                )
            rows.columns[DISPLACED] = _choose(moved, held, rows[DISPLACED])
        if ANCHORS in rows.columns or np.any(cells.first_bytes(anchors) != null):
            rows.columns[ANCHORS] = _choose(own & ~moved, held, anchors)
        vars(rows).pop("ends", None)  # the sizes have changed


def _choose(first: np.ndarray, one: Strings, other: Strings) -> Strings:
    return Strings.concatenate([one, other]).take(np.arange(len(one)) + len(one) * ~first)
