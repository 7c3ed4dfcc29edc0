"""Which pages link to which, and with what words."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from textlode.core.saveable import Saveable, require_array, require_offsets, require_text
from textlode.kernels.sparse import SparseRows
from textlode.kernels.strings import Strings, StringTable
from textlode.links.addresses import address, is_relative, resolve
from textlode.links.parsing import as_json, parse

MAX_ANCHORS = 1000  # different anchor texts that one page is given: the most used ones


class LinkGraph(Saveable):
    """Pages, numbered from 0, and all their links in order, those that leave the collection too.

    Page ``p`` lives at ``addresses[homes[p]]`` and has the links ``starts[p]`` to ``starts[p + 1]``. Link ``l`` leads
    to ``addresses[leads[l]]`` and reads ``texts[wording[l]]``. Of pages that share an address, links reach the first.
    """

    def __init__(
        self,
        addresses: StringTable,
        texts: StringTable,
        homes: np.ndarray,
        starts: np.ndarray,
        leads: np.ndarray,
        wording: np.ndarray,
    ) -> None:
        self.addresses, self.texts = addresses, texts
        self.homes, self.starts, self.leads, self.wording = homes, starts, leads, wording

    @classmethod
    def of(cls, docs: Any) -> "LinkGraph":
        """From records with ``links``, and a ``url`` or else an ``id``. HTML pages from ``read`` have both."""
        from textlode.documents.batches import to_table
        from textlode.documents.columns import is_json, to_values
        from textlode.documents.ids import as_ids

        table = to_table(docs)
        named = {name.casefold(): table[name] for name in reversed(table.column_names)}
        urls = to_values(named["url"]) if "url" in named else [None] * len(table)
        ids = as_ids(named["id"]).to_pylist() if "id" in named else [None] * len(table)
        places = [str(url or "").strip() or id or "" for url, id in zip(urls, ids, strict=True)]
        if "links" not in named:
            return cls.parse(places, Strings.of([""] * len(table)))
        values = named["links"].to_pylist()
        texts = [(text or "").encode() for text in values] if is_json(named["links"]) else list(map(as_json, values))
        return cls.parse(places, Strings.from_bytes(texts))

    @classmethod
    def parse(cls, urls: Sequence[str], links: Strings) -> "LinkGraph":
        """From each page's URL or id, and its links as JSON."""
        found, addresses = parse(links), StringTable()
        homes, spelling = addresses.add([address(url) for url in urls]), found.spelling
        targets = found.targets.strings.tolist()
        leads = addresses.add([address(target) for target in targets])[spelling]
        relative = np.flatnonzero(np.fromiter(map(is_relative, targets), bool, len(targets))[spelling])
        pages = np.searchsorted(found.starts, relative, "right") - 1
        pairs = zip(pages.tolist(), spelling[relative].tolist(), strict=True)
        leads[relative] = addresses.add([address(resolve(urls[page], targets[target])) for page, target in pairs])
        homes[homes == addresses.find([""])[0]] = -1
        return cls(addresses, found.texts, homes, found.starts, leads, found.wording)

    def __len__(self) -> int:
        return len(self.homes)

    def _state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("addresses", "texts", "homes", "starts", "leads", "wording")}

    def take(self, pages: np.ndarray) -> "LinkGraph":
        """Only these pages, in this order."""
        starts, links = runs(self.starts, pages)
        return LinkGraph(self.addresses, self.texts, self.homes[pages], starts, self.leads[links], self.wording[links])

    def joined(self, other: "LinkGraph") -> "LinkGraph":
        """These pages, then the other's. Addresses and texts that this one has keep their numbers."""
        addresses, texts = StringTable(self.addresses.strings), StringTable(self.texts.strings)
        places, words = np.append(addresses.add(other.addresses.strings), np.int32(-1)), texts.add(other.texts.strings)
        return LinkGraph(
            addresses,
            texts,
            np.append(self.homes, places[other.homes]),
            np.append(self.starts, self.starts[-1] + other.starts[1:]),
            np.append(self.leads, places[other.leads]),
            np.append(self.wording, words[other.wording]),
        )

    def compact(self) -> "LinkGraph":
        """The same graph without the addresses and texts that only former pages used."""
        addresses, places = _used(self.addresses, self.homes, self.leads)
        texts, words = _used(self.texts, self.wording)
        return LinkGraph(addresses, texts, places[self.homes], self.starts, places[self.leads], words[self.wording])

    def find(self, other: "LinkGraph") -> np.ndarray:
        """For each of the other's pages, the page here that has its address, or -1."""
        return self.residents[np.append(self.addresses.find(other.addresses.strings), -1)[other.homes]]

    def places(self, pages: np.ndarray) -> list[str]:
        """The pages' addresses, with "" for one that has none."""
        return Strings.concatenate([self.addresses.strings, Strings.of([""])]).take(self.homes[pages]).tolist()

    @cached_property
    def residents(self) -> np.ndarray:
        """The first page at each address, or -1. One more entry at the end answers for the address -1."""
        pages = np.full(len(self.addresses) + 1, -1, np.int32)
        pages[self.homes[::-1]] = np.arange(len(self))[::-1]
        pages[-1] = -1
        return pages

    @cached_property
    def owners(self) -> np.ndarray:
        """The page that each link is on."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.starts))

    @cached_property
    def inner(self) -> np.ndarray:
        """The links from one page to another of the collection. ``sources``, ``targets`` and ``anchors`` are theirs."""
        return np.flatnonzero((self.residents[self.leads] >= 0) & (self.leads != self.homes[self.owners]))

    @cached_property
    def sources(self) -> np.ndarray:
        return self.owners[self.inner]

    @cached_property
    def targets(self) -> np.ndarray:
        return self.residents[self.leads[self.inner]]

    @cached_property
    def anchors(self) -> Strings:
        return self.texts.strings.take(self.wording[self.inner])

    @cached_property
    def matrix(self) -> SparseRows:
        """A one in row i and column j if page i links to page j. Each row is in the order of the page's links."""
        _, first = np.unique(self.sources.astype(np.int64) * len(self) + self.targets, return_index=True)
        first.sort()
        indptr = np.searchsorted(self.sources[first], np.arange(len(self) + 1))
        return SparseRows(indptr, self.targets[first], np.ones(len(first), np.float32), len(self))

    def anchor_texts(self, pages: np.ndarray | None = None) -> Strings:
        """What other pages call each of these: an anchor text a line, the most used first.

        A text that n links use is there 1 + ⌊log₂ n⌋ times, so that a menu on every page does not drown the rest.
        The result does not depend on the order of the pages.
        """
        homes = self.homes if pages is None else self.homes[pages]
        wanted = np.zeros(len(self.addresses) + 1, bool)
        wanted[homes] = True
        texts = self.texts.strings
        links = np.flatnonzero(wanted[self.leads])
        links = links[
            (self.leads[links] != self.homes[self.owners[links]]) & (np.diff(texts.offsets) > 0)[self.wording[links]]
        ]
        pairs, counts = np.unique(self.leads[links].astype(np.int64) << 32 | self.wording[links], return_counts=True)
        places, (words, wording) = pairs >> 32, np.unique(pairs & 0xFFFFFFFF, return_inverse=True)
        lines = [f"{text}\n" for text in texts.take(words).tolist()]
        ranks = np.empty(len(lines), np.int64)
        ranks[sorted(range(len(lines)), key=lines.__getitem__)] = np.arange(len(lines))
        repeats = np.log2(counts).astype(np.int64) + 1
        order = np.lexsort((ranks[wording], -repeats, places))
        order = order[np.arange(len(order)) - np.searchsorted(places, places) < MAX_ANCHORS]
        order = np.repeat(order, repeats[order])
        written = Strings.of(lines).take(wording[order])
        bounds = written.offsets[np.searchsorted(places[order], np.arange(len(wanted) + 1))]
        return Strings(written.data, bounds).take(homes)

    def _verify(self) -> None:
        require_array(self.homes, np.int32, len(self.starts) - 1, within=range(-1, len(self.addresses)))
        require_array(self.leads, np.int32, None, within=range(len(self.addresses)))
        require_array(self.wording, np.int32, len(self.leads), within=range(len(self.texts)))
        require_offsets(self.starts, len(self.leads))
        require_text(self.addresses.strings)
        require_text(self.texts.strings)


def runs(starts: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The chosen runs ``starts[i]`` to ``starts[i + 1]`` laid end to end: their new starts, and their members."""
    lengths = starts[1:][chosen] - starts[:-1][chosen]
    bounds = np.append(0, lengths.cumsum())
    return bounds, np.repeat(starts[:-1][chosen] - bounds[:-1], lengths) + np.arange(bounds[-1])


def _used(table: StringTable, *uses: np.ndarray) -> tuple[StringTable, np.ndarray]:
    """The strings that are used, and each one's new number. -1 stays so."""
    used = np.zeros(len(table) + 1, bool)
    for numbers in uses:
        used[numbers] = True
    numbers = np.append(used[:-1].cumsum() - 1, -1).astype(np.int32)
    return table if used[:-1].all() else StringTable(table.strings.take(np.flatnonzero(used[:-1]))), numbers
