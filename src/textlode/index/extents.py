"""Where in a document's run of positions each of its text fields stands, and where the items of a list part.

An *extent* is one text field of one document that has words. No phrase spans two extents, two copies of a weighted
one, or two items.
"""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np

from textlode.analysis.tokenizer import Splitter
from textlode.index import cells
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Record, int64, pointer, record
from textlode.kernels.strings import Strings

# ``kind`` is as in ``joined_text.indexed_cells``. The positions are those of the first copy, with the hole after it.
EXTENT = np.dtype([("kind", np.int32), ("start", np.int32), ("stop", np.int32)])
# The extents of some fields. Each document's first, which may be empty, is in the place of its number, so that most
# postings cost one load. ``next`` is the place of another, or 0.
CHOSEN = np.dtype([("start", np.int32), ("stop", np.int32), ("weight", np.float32), ("next", np.int32)])
# A segment's extents, as kernels know them.
EXTENTS = np.dtype(
    [
        ("firsts", np.int64),  # the address of an int32 a document: its first extent
        ("extents", np.int64),  # 0 if all positions are of one extent
        ("chosen", np.int64),  # the address of the ``CHOSEN`` to search, or 0 to search all positions
    ]
)
SECTIONS = ("extents.counts", "extents.gaps", "extents.lengths")  # of a segment: what ``by_kind`` returns
EXTENT_SIZE, CHOSEN_SIZE = EXTENT.itemsize, CHOSEN.itemsize


@helper(forceinline=True)
def stored_item(numbers: tuple[int, int], place: int) -> int:
    """``numbers`` has the address of unsigned integers and their size, so that one kernel reads any that are stored."""
    at, size = numbers
    if size == 1:
        return int64(pointer(at, np.uint8)[place])
    return int64(pointer(at, np.uint16)[place]) if size == 2 else int64(pointer(at + size * place, np.uint32)[0])


@kernel
def _lay_out(
    counts: np.ndarray,
    gaps: tuple[int, int],
    lengths: tuple[int, int],
    copies: np.ndarray,
    firsts: np.ndarray,
    table: np.ndarray,
) -> None:
    """Sort extents by document, and give them their positions. ``firsts`` has one spare place."""
    positions = np.zeros(len(firsts), np.int32)
    for placing in range(2):
        first = 0
        for kind in range(len(counts)):
            doc = 0
            for number in range(first, first + counts[kind]):
                doc += stored_item(gaps, number)
                if placing:
                    extent, size = table[firsts[doc + 1]], stored_item(lengths, number) + 1
                    extent.kind, extent.start, extent.stop = kind, positions[doc], positions[doc] + size
                    positions[doc] += size * copies[kind]
                firsts[doc + 2 - placing] += 1
            first += counts[kind]
        for doc in range(0 if placing else len(firsts) - 1):
            firsts[doc + 1] += firsts[doc]


@kernel
def _weighted_lengths(firsts: np.ndarray, table: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    for doc in range(len(out)):
        total = 0.0
        for number in range(firsts[doc], firsts[doc + 1]):
            extent = table[number]
            total += np.float64(weights[extent.kind]) * (extent.stop - extent.start - 1)
        out[doc] = total


@kernel
def _choose(firsts: np.ndarray, table: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    used = len(firsts) - 1
    for doc in range(len(firsts) - 1):
        chosen = out[doc]
        for number in range(firsts[doc], firsts[doc + 1]):
            extent = table[number]
            if weights[extent.kind]:
                if chosen.weight:
                    chosen.next = used
                    chosen = out[used]
                    used += 1
                chosen.start, chosen.stop, chosen.weight = extent.start, extent.stop, weights[extent.kind]


def by_kind(runs: Sequence[tuple[int, int, np.ndarray, np.ndarray]], kinds: int) -> list[np.ndarray]:
    """Extents as they are stored. Each run has a kind, a first document, some documents from there, and their lengths.

    The arrays are the number of extents of each kind and then, a kind at a time, the gaps between their documents and
    their lengths. They compress to nearly nothing for a field that all documents have, or that few have.
    """
    none = np.zeros(0, np.uint8)
    counts, all_gaps, all_lengths = np.zeros(kinds, np.int64), [none], [none]
    for kind, own in groupby(sorted(runs, key=itemgetter(0)), itemgetter(0)):
        parts = [(docs + first, lengths) for _, first, docs, lengths in own]
        docs, lengths = map(np.concatenate, zip(*parts, strict=True))
        if not (lengths.all() and np.all(docs[:-1] <= docs[1:])):
            order = np.argsort(docs, kind="stable")
            order = order[lengths[order] > 0]
            docs, lengths = docs[order], lengths[order]
        counts[kind] = len(docs)
        all_gaps.append(narrowed(np.diff(docs, prepend=0)))
        all_lengths.append(narrowed(lengths))
    return [counts, np.concatenate(all_gaps), np.concatenate(all_lengths)]


def narrowed(numbers: np.ndarray) -> np.ndarray:
    """In the smallest type that holds them."""
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))


class Extents:
    """Those of a run of documents."""

    def __init__(self, documents: int, sections: Sequence[np.ndarray], copies: np.ndarray) -> None:
        """``sections`` are those of ``by_kind``. ``copies`` says how often each kind is laid down."""
        counts = sections[0].astype(np.int64)
        gaps, lengths = ((section.ctypes.data, section.itemsize) for section in sections[1:])
        self.copies, self.table = copies.astype(np.int32), np.empty(counts.sum(), EXTENT)
        firsts = np.zeros(documents + 2, np.int32)
        _lay_out(counts, gaps, lengths, self.copies, firsts, self.table)
        self.firsts, self._counts = firsts[:-1], counts

    def lengths(self, weights: np.ndarray) -> np.ndarray:
        """Each document's tokens, given a float32 weight for each kind."""
        lengths = np.empty(len(self.firsts) - 1)
        _weighted_lengths(self.firsts, self.table, weights, lengths)
        return lengths

    def kinds(self, doc: int) -> list[int]:
        return list(self.table["kind"][self.firsts[doc] : self.firsts[doc + 1]].tolist())

    def chosen(self, weights: np.ndarray) -> np.ndarray:
        """The ``CHOSEN`` extents: those whose kinds have a float32 weight other than 0."""
        chosen = np.zeros(len(self.firsts) + self._counts[weights > 0].sum(), CHOSEN)  # pages never used cost nothing
        _choose(self.firsts, self.table, weights, chosen)
        return chosen

    def record(self, chosen: np.ndarray | None = None) -> tuple[int, int, int]:
        """The ``EXTENTS`` record for searching all extents, or some that the caller keeps alive."""
        return self.firsts.ctypes.data, self.table.ctypes.data, 0 if chosen is None else chosen.ctypes.data

    def breaks(self, ends: Sequence[tuple[int, np.ndarray, np.ndarray]]) -> np.ndarray:
        """The positions at which new items start, from kinds with the documents and words of their ``item_ends``.

        They are in order, after a table of where in this same array each document's positions start.
        """
        count, keys = len(self.firsts), []
        known = np.repeat(np.arange(count - 1), np.diff(self.firsts)) << 32 | self.table["kind"]
        known = np.append(known, count << 32)
        for kind, docs, words in ends:
            places = np.searchsorted(known, docs << 32 | kind)
            has_words = known[places] == docs << 32 | kind
            own, docs, words = self.table[places[has_words]], docs[has_words], words[has_words]
            stride = own["stop"] - own["start"]
            keys += [docs << 32 | (own["start"] + words + copy * stride) for copy in range(self.copies[kind])]
        ordered = np.sort(np.concatenate(keys))
        table = np.searchsorted(ordered, np.arange(count) << 32) + count
        return np.concatenate([table, ordered & 0xFFFFFFFF]).astype(np.int32)


def item_ends(column: Strings) -> tuple[np.ndarray, np.ndarray]:
    """For each item of a list but its last: its cell's number, and how many words the cell has up to there."""
    numbers = np.flatnonzero(cells.first_bytes(column) == cells.LIST[0])
    if not len(numbers):
        return numbers, numbers
    lists = column.take(numbers)
    is_cut = np.concatenate([[False], lists.data[: lists.offsets[-1]] == cells.ITEM_END[0]])
    is_cut[lists.offsets] = True
    cuts = np.flatnonzero(is_cut)
    lengths = Splitter(len(is_cut)).split_for_index(Strings(lists.data, cuts), np.zeros(len(cuts) - 1, np.uint8))[2]
    words, firsts = np.cumulative_sum(lengths, include_initial=True), np.searchsorted(cuts, lists.offsets)
    owners = np.repeat(np.arange(len(lists)), np.diff(firsts) - 1)
    return numbers[owners], np.delete(words, firsts) - words[firsts[owners]]


@helper
def in_one_item(breaks: int, doc: int, first: int, last: int) -> bool:
    """Whether no new item starts after the position ``first`` and by ``last``. ``breaks`` is not 0."""
    values = pointer(breaks, np.int32)
    low, high = int64(values[doc]), int64(values[doc + 1])
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if values[middle] <= first else (low, middle)
    return low == values[doc + 1] or values[low] > last


@helper(forceinline=True)
def extents_of(extents: Record, doc: int) -> tuple[int, int]:
    """The numbers (first, stop) of a document's extents."""
    firsts = pointer(extents.firsts, np.int32)
    return int64(firsts[doc]), int64(firsts[doc + 1])


@helper(forceinline=True)
def extent_number(extents: Record, number: int) -> Record:
    return record(extents.extents + EXTENT_SIZE * number, EXTENT)


@helper(forceinline=True)
def chosen_at(extents: Record, place: int) -> Record:
    return record(extents.chosen + CHOSEN_SIZE * place, CHOSEN)


@helper
def number_at(extents: Record, doc: int, position: int) -> int:
    """The number of the extent that one of a document's positions is in."""
    low, high = extents_of(extents, doc)
    while low + 1 < high:
        middle = (low + high) >> 1
        low, high = (middle, high) if extent_number(extents, middle).start <= position else (low, middle)
    return low


@helper
def in_one_copy(extents: Record, doc: int, first: int, last: int) -> bool:
    """Whether two positions are in the same copy of the same extent."""
    extent = extent_number(extents, number_at(extents, doc, first))
    start, size = int64(extent.start), int64(extent.stop - extent.start)
    return (first - start) // size == (last - start) // size
