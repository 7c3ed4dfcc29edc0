"""Where in a document's run of positions each text field stands, and where the items of a list part.

No phrase spans two fields, two copies of a weighted field, or two items.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from textlode.analysis.tokenizer import number_words
from textlode.core.jit import helper
from textlode.core.pointers import Record, int64, pointer
from textlode.core.strings import Strings
from textlode.index import cells

# A segment's fields, as kernels know them.
EXTENTS = np.dtype(
    [
        ("starts", np.int64),  # the address of ``field_starts``
        ("weights", np.int64),  # the address of an int32 for each field
        ("fields", np.int64),
        ("field", np.int64),  # the one to search, ALL, or ABSENT if the segment lacks it
    ]
)
EXTENTS_SIZE = EXTENTS.itemsize
ALL, ABSENT = -1, -2


def field_starts(lengths: Iterable[np.ndarray], weights: Sequence[int], docs: int) -> np.ndarray:
    """Each field's first position in each document (int32): a row a field, and a last row for where they end."""
    starts = np.zeros((len(weights) + 1, docs), np.int32)
    for number, (length, weight) in enumerate(zip(lengths, weights, strict=True)):
        np.add(length, length > 0, out=starts[number + 1], dtype=np.int32)
        starts[number + 1] *= weight
        starts[number + 1] += starts[number]
    return starts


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


def breaks_section(
    ends: Sequence[tuple[np.ndarray, np.ndarray]], starts: np.ndarray, weights: Sequence[int]
) -> np.ndarray:
    """The positions at which new items start, from each field's ``item_ends``.

    They are in order, after a table of where in this same array each document's positions start.
    """
    keys = []
    for field, ((docs, words), weight) in enumerate(zip(ends, weights, strict=True)):
        first, stride = starts[field, docs] + words, (starts[field + 1, docs] - starts[field, docs]) // weight
        keys += [docs << 32 | (first + copy * stride) for copy in range(weight)]
    ordered, count = np.sort(np.concatenate(keys)), starts.shape[1] + 1
    table = np.searchsorted(ordered, np.arange(count) << 32) + count
    return np.concatenate([table, ordered & 0xFFFFFFFF]).astype(np.int32)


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
def first_copy(extents: Record, docs: int, field: int, doc: int) -> tuple[int, int]:
    """The positions (start, stop) of a field's first copy in a document, with the hole after it."""
    starts, weight = pointer(extents.starts, np.uint32), pointer(extents.weights, np.uint32)[field]
    start = starts[field * docs + doc]
    size = np.uint32(starts[(field + 1) * docs + doc] - start)
    return int64(start), int64(start) + int64(size if weight == 1 else np.uint32(size // weight))


@helper
def field_at(extents: Record, docs: int, doc: int, position: int) -> int:
    low, high, starts = 0, extents.fields, pointer(extents.starts, np.int32)
    while low + 1 < high:
        middle = (low + high) >> 1
        low, high = (middle, high) if starts[middle * docs + doc] <= position else (low, middle)
    return low


@helper
def in_one_copy(extents: Record, docs: int, doc: int, first: int, last: int) -> bool:
    """Whether two positions are in the same copy of the same field."""
    start, stop = first_copy(extents, docs, field_at(extents, docs, doc, first), doc)
    return (first - start) // (stop - start) == (last - start) // (stop - start)
