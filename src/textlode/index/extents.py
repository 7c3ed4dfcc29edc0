"""Where in a document's run of positions each of its text fields stands, and where the items of a list part.

An *extent* is one text field of one document that has words. No phrase spans two extents, two copies of a weighted
one, or two items.
"""

from collections.abc import Sequence

import numpy as np

from textlode.analysis.tokenizer import number_words
from textlode.core.jit import helper, kernel
from textlode.core.pointers import Record, int64, pointer, record
from textlode.core.strings import Strings
from textlode.index import cells

# ``kind`` is as in ``joined_text.indexed_cells``. The positions are those of the first copy, with the hole after it.
EXTENT = np.dtype([("kind", np.int32), ("start", np.int32), ("stop", np.int32)])
# A segment's extents, as kernels know them.
EXTENTS = np.dtype(
    [
        ("firsts", np.int64),  # the address of an int32 a document: its first extent
        ("extents", np.int64),  # 0 if the segment has none of the fields that are searched
        ("weights", np.int64),  # the address of a float32 a kind, or 0 to search all positions
    ]
)
SECTIONS = ("extents.counts", "extents.kinds", "extents.lengths")  # of a segment: the arguments of ``Extents``
EXTENT_SIZE, EXTENTS_SIZE = EXTENT.itemsize, EXTENTS.itemsize


@kernel
def _lay_out(firsts: np.ndarray, copies: np.ndarray, table: np.ndarray) -> None:
    """Turn each extent's length, which is in its ``stop``, into its positions."""
    for doc in range(len(firsts) - 1):
        position = 0
        for number in range(firsts[doc], firsts[doc + 1]):
            extent = table[number]
            size = extent.stop + 1
            extent.start, extent.stop = position, position + size
            position += size * copies[extent.kind]


@kernel
def _weighted_lengths(firsts: np.ndarray, table: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    for doc in range(len(out)):
        total = 0.0
        for number in range(firsts[doc], firsts[doc + 1]):
            extent = table[number]
            total += np.float64(weights[extent.kind]) * (extent.stop - extent.start - 1)
        out[doc] = total


class Extents:
    """Those of a run of documents."""

    def __init__(self, counts: np.ndarray, kinds: np.ndarray, lengths: np.ndarray, copies: np.ndarray) -> None:
        """``counts`` has each document's number of extents, and ``copies`` how often each kind is laid down."""
        self.copies = copies.astype(np.int32)
        self.firsts = np.cumulative_sum(counts, dtype=np.int32, include_initial=True)
        self.table = np.empty(len(kinds), EXTENT)
        self.table["kind"], self.table["stop"] = kinds, lengths
        _lay_out(self.firsts, self.copies, self.table)

    def lengths(self, weights: np.ndarray) -> np.ndarray:
        """Each document's tokens, given a float32 weight for each kind."""
        lengths = np.empty(len(self.firsts) - 1)
        _weighted_lengths(self.firsts, self.table, weights, lengths)
        return lengths

    def kinds(self, doc: int) -> list[int]:
        return list(self.table["kind"][self.firsts[doc] : self.firsts[doc + 1]].tolist())

    def record(self, weights: np.ndarray | None) -> tuple[int, int, int]:
        """The ``EXTENTS`` record for searching kinds by some weights, which the caller keeps alive, or all."""
        return self.firsts.ctypes.data, self.table.ctypes.data, 0 if weights is None else weights.ctypes.data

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
    words, firsts = number_words(Strings(lists.data, cuts))[1], np.searchsorted(cuts, lists.offsets)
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
