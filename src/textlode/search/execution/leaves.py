"""What a leaf of a plan says of a batch of documents: which may have it, which do, and what it adds to a score.

A leaf adds weight · tf / (tf + norm) in float32. Sums are taken in float64, where they are exact in any order, so equal
documents tie whichever way they were reached.
"""

import numpy as np

from textlode.index.cursors import CURSOR, allowed_slots, find, frequency, next_slot
from textlode.kernels.jit import helper
from textlode.kernels.pointers import Pointer, Record, int64, pointer, record
from textlode.search.execution.plan import BITS, WORDS


@helper(forceinline=True)
def term_score(weight: np.float32, tf: np.float32, norm: np.float32) -> np.float32:
    return weight * (tf / (tf + norm))


@helper(forceinline=True)
def leaf_score(leaf: Record, tf: np.float32, doc: int) -> np.float32:
    norm = pointer(leaf.norms, np.float32)[pointer(leaf.codes, np.uint16)[doc]]
    return term_score(np.float32(leaf.weight), tf, norm)


@helper
def place_of(docs: int, low: int, high: int, doc: int) -> int:
    """The first place from ``low`` on where some int64 documents are not under one. It gallops, then halves."""
    listed, step = pointer(docs, np.int64), 1
    while low + step < high and listed[low + step] < doc:
        low += step
        step *= 2
    high = min(high, low + step)
    while low < high:
        middle = (low + high) >> 1
        if listed[middle] < doc:
            low = middle + 1
        else:
            high = middle
    return low


@helper
def find_leaf(leaf: Record, segment: Record, docs: Pointer, slots: int, known: int) -> int:
    """Set ``maybe`` and ``sure`` for some slots, and return the former. The cursor at ``known`` has them all."""
    if leaf.kind == WORDS:
        for place in range(leaf.words):
            cursor = pointer(leaf.order, np.int64)[place]
            if slots and cursor != known:
                slots = find(record(cursor, CURSOR), docs, slots)
    elif leaf.kind == BITS:
        slots = allowed_slots(leaf.data + (segment.base >> 3), docs, slots)
    else:
        left, slots, place, stop = slots, 0, leaf.start, leaf.start + leaf.df
        while left:
            slot, left = next_slot(left)
            place = place_of(leaf.data, place, stop, segment.base + docs[slot])
            if place < stop and pointer(leaf.data, np.int64)[place] == segment.base + docs[slot]:
                pointer(leaf.tfs, np.float32)[slot] = pointer(leaf.frequencies, np.float32)[place]
                slots |= 1 << slot
    leaf.maybe = slots
    leaf.sure = 0 if leaf.unsure else slots
    return slots


@helper(forceinline=True)
def read_tfs(leaf: Record, slots: int) -> None:
    """Set ``tfs`` where a leaf was found: its frequency or, if it is unsure, the most that its words' allow.

    A phrase is no more frequent than any of its words. With slop, a match starts at one of them and needs the others
    after it, and an occurrence is in no more windows than they are wide.
    """
    tfs, order, words, slop = pointer(leaf.tfs, np.float32), pointer(leaf.order, np.int64), leaf.words, leaf.slop
    while slots and words:
        slot, slots = next_slot(slots)
        cursor = record(order[0], CURSOR)
        least = total = frequency(cursor, int64(pointer(cursor.ordinals, np.int32)[slot]))
        place = 1
        while place < words:
            cursor = record(order[place], CURSOR)
            tf = frequency(cursor, int64(pointer(cursor.ordinals, np.int32)[slot]))
            least = min(least, tf)
            total += tf - 1
            place += 1
        tfs[slot] = min(total, least * (words + slop)) if slop else least
