"""Keeps the ``anchors`` field of an index's pages equal to what the other pages' links call them."""

from typing import TYPE_CHECKING
from weakref import proxy

import numpy as np

from textlode.index import cells
from textlode.index.columns import Column
from textlode.index.fields import ID
from textlode.index.lexicon import id_keys as digests
from textlode.index.rows import Rows, joined
from textlode.index.side_columns import SideColumn
from textlode.index.writer import Writer, WriterHook
from textlode.ingest.link_fields import ATTACHMENT, LINKS, URL, choose_cells, link_fields, page_cells
from textlode.kernels.strings import Strings

if TYPE_CHECKING:
    from textlode.ingest.page_table import PageTable

ANCHORS, DISPLACED = "anchors", "anchors_2"


class AnchorKeeper(WriterHook):
    """Follows a writer. It does nothing until a document has links with anchor text.

    New pages get their anchors before they are first indexed. Older ones whose anchors have changed are indexed again
    at the commit.
    """

    def __init__(self, writer: Writer) -> None:
        self.writer: Writer = proxy(writer)  # a cycle would keep the files of old commits open
        self.seen = writer.draft.manifest.segments
        self.pages: PageTable | None = None
        self.updates: list[tuple[str, SideColumn]] = []  # values that the draft does not show before the commit

    def updating(self, name: str, ids: Strings, values: Strings) -> None:
        if not link_fields([name]):
            return
        self.updates.append((name, SideColumn.empty().updated(ids, Column.of(values, None))))
        draft = self.writer.draft
        docs = np.unique(draft.find(ids))
        ids, urls, links = self._current(draft.cells(docs[docs >= 0], [ID, *link_fields(draft.fields)]))
        if pages := self._table(start=_has_anchors(links)):
            pages.relink(draft, ids, urls, links)

    def reads(self) -> list[str]:
        names = link_fields(self.writer.draft.fields)
        return [*names, ANCHORS, DISPLACED] if LINKS in map(str.lower, names) else []

    def arriving(self, pieces: list[Rows]) -> None:
        if not (names := link_fields(self.reads())):
            return
        ids, urls, links = self._current({name: joined(pieces, name) for name in (ID, *names)})
        if not (pages := self._table(start=_has_anchors(links))):
            return
        before = pages.digests_of(ids)
        pages.drop(self.writer.draft, ids)
        anchors, first = pages.add(ids, urls, links), 0
        for piece in pieces:
            self._put(piece, anchors.slice(first, first + len(piece)), before[first : first + len(piece)])
            first += len(piece)

    def committing(self, is_checkpoint: bool) -> None:
        changed = self.updates or self.writer.draft.manifest.segments != self.seen
        if not changed or not (pages := self._table()):
            return
        pages.drop(self.writer.draft)
        ids, anchors, before = pages.outdated()
        docs = self.writer.draft.find(ids)
        self.writer.rewrite(docs, lambda rows, places: self._put(rows, anchors.take(places), before[places]))
        if pages.altered:
            self.writer.attach(ATTACHMENT, pages.contents())
        self.seen = self.writer.draft.manifest.segments

    def _current(self, found: dict[str, Strings]) -> tuple[Strings, Strings, Strings]:
        """``page_cells``, with the values from ``update`` in place of the documents' own."""
        side = self.writer.draft.side
        for name, layer in [*((name, side[name].content) for name in side.keys() & found), *self.updates]:
            found[name] = layer.apply(found[ID], found[name])
        return page_cells(found)

    def _table(self, start: bool = False) -> "PageTable | None":
        if self.pages is None and (start or ATTACHMENT in self.writer.draft.attachments):
            from textlode.ingest.page_table import PageTable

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
            rows.columns[DISPLACED] = choose_cells(moved, held, rows[DISPLACED])
        if ANCHORS in rows.columns or np.any(cells.first_bytes(anchors) != null):
            rows.columns[ANCHORS] = choose_cells(own & ~moved, held, anchors)
        vars(rows).pop("ends", None)  # the sizes have changed


def _has_anchors(links: Strings) -> bool:
    """Whether any cell is JSON, or text that opens as JSON does. Other cells hold bare targets."""
    return bool(np.isin(cells.first_bytes(links), [cells.JSON[0], *b"[{"]).any())
