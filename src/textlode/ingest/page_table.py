"""An index's link graph. It is stored with each commit, so that no page is parsed twice."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from textlode.index import cells
from textlode.index.array_file import Contents
from textlode.index.fields import ID
from textlode.index.lexicon import id_keys as digests
from textlode.index.snapshot import Snapshot
from textlode.ingest.link_fields import ATTACHMENT, URL, link_fields, page_cells
from textlode.kernels.strings import PADDING, Strings, StringTable
from textlode.links.graph import LinkGraph
from textlode.links.parsing import as_json, parse, replaced

_TABLES, _ARRAYS = ("addresses", "texts"), ("homes", "starts", "leads", "wording")


@dataclass
class PageTable:
    """Every document is a page of ``graph``. ``indexed`` has a digest of the anchors that each was indexed with."""

    ids: Strings
    graph: LinkGraph
    indexed: np.ndarray
    doubtful: np.ndarray  # whether a link to the page has come or gone since then
    altered: bool = False

    @classmethod
    def of(cls, snapshot: Snapshot) -> "PageTable":
        """The stored table or, if there is none, one made from the documents."""
        if file := snapshot.attachments.get(ATTACHMENT):
            with file.parsing():
                addresses, texts = (StringTable(file.strings(name)) for name in _TABLES)
                graph = LinkGraph(addresses, texts, *map(file.array, _ARRAYS))
                graph._verify()
            ids, indexed = file.strings("ids"), file.array("indexed")
            file.require(len(ids) == len(indexed) == len(graph))
            return cls(ids, graph, indexed, np.zeros(len(graph), bool))
        ids, urls, links = _stored(snapshot, np.flatnonzero(snapshot.live))
        return cls(ids, _graph(ids, urls, links), digests(cells.nulls(len(ids))), np.ones(len(ids), bool), True)

    def contents(self) -> Contents:
        self.graph, self.altered, contents = self.graph.compact(), False, Contents()
        contents.put_strings("ids", self.ids)
        contents.put("indexed", self.indexed, compress=True)
        for name in _TABLES:
            contents.put_strings(name, getattr(self.graph, name).strings)
        for name in _ARRAYS:
            contents.put(name, getattr(self.graph, name), compress=True)
        return contents

    def digests_of(self, ids: Strings) -> np.ndarray:
        return np.append(self.indexed, digests(cells.nulls(1)))[StringTable(self.ids).find(ids)]

    def drop(self, snapshot: Snapshot, arriving: Strings | None = None) -> None:
        """Forget the pages that the index no longer has, and those that are about to be replaced."""
        gone = snapshot.find(self.ids) < 0
        if arriving is not None and len(gone):
            gone |= StringTable(arriving).find(self.ids) >= 0
        if gone.any():
            self._doubt(self.graph.take(np.flatnonzero(gone)).leads)
            kept = np.flatnonzero(~gone)
            self.ids, self.graph = self.ids.take(kept), self.graph.take(kept)
            self.indexed, self.doubtful = self.indexed[kept], self.doubtful[kept]

    def add(self, ids: Strings, urls: Strings, links: Strings) -> Strings:
        """Add pages, given their cells, and return the cells of their anchors."""
        old, new = len(self.ids), _graph(ids, urls, links)
        self.ids, self.graph = Strings.concatenate([self.ids, ids]), self.graph.joined(new) if old else new
        self._doubt(self.graph.leads[self.graph.starts[old] :])
        anchors = self._anchors(np.arange(old, len(self.ids)))
        self.indexed = np.append(self.indexed, digests(anchors))
        self.doubtful = np.append(self.doubtful, np.zeros(len(ids), bool))
        return anchors

    def relink(self, snapshot: Snapshot, ids: Strings, urls: Strings, links: Strings) -> None:
        """Give pages other URLs or links while they stay in the index as they are."""
        before = self.digests_of(ids)
        self.drop(snapshot, ids)
        first = len(self.ids)
        self.add(ids, urls, links)
        self.indexed[first:], self.doubtful[first:] = before, True

    def outdated(self) -> tuple[Strings, Strings, np.ndarray]:
        """The ids and new anchors of the pages that must be indexed again, and the digests of their old anchors."""
        pages = np.flatnonzero(self.doubtful)
        anchors, before = self._anchors(pages), self.indexed[pages]
        self.indexed[pages], self.doubtful[pages] = digests(anchors), False
        changed = np.flatnonzero(self.indexed[pages] != before)
        return self.ids.take(pages[changed]), anchors.take(changed), before[changed]

    def _doubt(self, leads: np.ndarray) -> None:
        reached = np.zeros(len(self.graph.addresses) + 1, bool)
        reached[leads] = self.altered = True
        self.doubtful |= reached[self.graph.homes[: len(self.doubtful)]]

    def _anchors(self, pages: np.ndarray) -> Strings:
        """As cells: a list, or null."""
        texts = self.graph.anchor_texts(pages)
        lengths, data = np.diff(texts.offsets), texts.data[: texts.offsets[-1] + PADDING]
        data[data == ord("\n")] = cells.ITEM_END[0]
        tags = np.where(lengths, cells.LIST[0], cells.NULL[0])
        return Strings.from_lengths(np.insert(data, texts.offsets[:-1], tags), lengths + 1)


def _stored(snapshot: Snapshot, docs: np.ndarray) -> tuple[Strings, Strings, Strings]:
    return page_cells(snapshot.cells(docs, [ID, *link_fields(snapshot.fields)]))


def _json(links: Strings) -> Strings:
    """Cells of links as JSON texts. The tag of JSON or of null becomes a space."""
    tags, links = cells.first_bytes(links), Strings.concatenate([links])
    ready = (tags == cells.JSON[0]) | (tags == cells.NULL[0])
    links.data[links.offsets[:-1][ready]] = ord(" ")
    others = np.flatnonzero(~ready)
    return replaced(links, others, [as_json(cells.decode(cell)) for cell in cells.split(links.take(others))])


def _graph(ids: Strings, urls: Strings, links: Strings) -> LinkGraph:
    places = [
        url if url.strip() and url < cells.LIST else id
        for url, id in zip(cells.split(urls), cells.split(ids), strict=True)
    ]
    return LinkGraph.parse([place.decode() for place in places], _json(links))


def page_links(snapshot: Snapshot, id: str | int) -> dict[str, list[dict[str, Any]]]:
    """The links to a page and from it. Each has its ``anchor`` text and the other page's ``id``, ``title`` and ``url``.

    A link that leaves the index has only a ``url``.
    """
    doc = snapshot.require([id])
    pages = snapshot.derived("pages", lambda: PageTable.of(snapshot))
    own, _, own_links = _stored(snapshot, doc)
    graph, page = pages.graph, int(snapshot.derived("page numbers", lambda: StringTable(pages.ids)).find([own[0]])[0])

    def described(links: np.ndarray, others: np.ndarray, urls: list[Any]) -> list[dict[str, Any]]:
        anchors = graph.texts.strings.take(graph.wording[links]).tolist()
        records = [
            {"id": None, "title": None, "url": url, "anchor": text} for url, text in zip(urls, anchors, strict=True)
        ]
        inside = np.flatnonzero(others >= 0)
        docs = snapshot.find(pages.ids.take(others[inside]))
        for name, column in (snapshot.cells(docs, [ID, "title"]) | {URL: _stored(snapshot, docs)[1]}).items():
            for place, cell in zip(inside.tolist(), cells.split(column), strict=True):
                records[place][name] = cells.decode(cell)
        return records

    outgoing = np.arange(graph.starts[page], graph.starts[page + 1])
    written = parse(_json(own_links))
    urls = written.targets.strings.take(written.spelling).tolist()
    incoming = np.flatnonzero((graph.leads == graph.homes[page]) & (graph.homes[graph.owners] != graph.homes[page]))
    return {
        "in": described(incoming, graph.owners[incoming], [None] * len(incoming)),
        "out": described(outgoing, graph.residents[graph.leads[outgoing]], urls),
    }
