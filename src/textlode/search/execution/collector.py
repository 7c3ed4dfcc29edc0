"""Keeps the best k hits in a heap: by score, then by their distance (see ``ties``), then in the order of adding.

A hit is one int64: its score's float32 bits, and under them the inverted bits of its distance and of its document. The
distance has the bits that no document needs.
"""

import numpy as np

from textlode.index.cursors import cursor_at, find, next_slot
from textlode.kernels.jit import helper
from textlode.kernels.pointers import Pointer, Record, int64, pointer, record
from textlode.search.execution.ordering import LAST_DOC
from textlode.search.execution.plan import NODE, word_at
from textlode.search.execution.ties import distance, read_spellings, typed_code

MARGIN = 1 - 2e-5  # bounds are compared with this much of the k-th score, which covers their rounding


@helper
def _sift_down(heap: Pointer, size: int, key: int) -> None:
    """Replace the least key of a min-heap."""
    hole, child = 0, 1
    while child < size:
        child += heap[min(child + 1, size - 1)] < heap[child]
        if heap[child] >= key:
            break
        heap[hole] = heap[child]
        hole, child = child, 2 * child + 1
    heap[hole] = key


@helper
def _offer(search: Record, key: int) -> None:
    heap = pointer(search.heap, np.int64)
    if search.size < search.k:
        hole = search.size
        while hole and heap[(hole - 1) >> 1] > key:
            heap[hole] = heap[(hole - 1) >> 1]
            hole = (hole - 1) >> 1
        heap[hole] = key
        search.size += 1
    elif key > heap[0]:
        _sift_down(heap, search.k, key)
    if search.size == search.k:
        search.floor = MARGIN * pointer(search.heap, np.float32)[1]


@helper
def _find_typed(search: Record, plan: Record, slots: int) -> None:
    """Set each word's ``found``. A term counts once, however often it was typed."""
    typed = pointer(search.typed, np.int32)
    if search.typed_count < 0 and plan.written:
        search.typed_count = read_spellings(search.spellings, typed)
    elif search.typed_count < 0:
        search.typed_count = plan.word_count
        for number in range(plan.word_count):
            typed[number] = typed_code(word_at(plan, number).start, word_at(plan, number).length)
    for number in range(plan.word_count):
        word, cursor = word_at(plan, number), cursor_at(plan.cursors, number)
        leaf = record(word.leaf, NODE)
        if not search.typed_count or not leaf.scores or leaf.untyped or leaf.dropped or not cursor.df:
            word.found = 0
        elif leaf.df and leaf.weight > 0 and not leaf.field and (leaf.words == 1 or not slots & ~leaf.maybe):
            word.found = slots & leaf.maybe
        else:
            word.found = find(cursor, pointer(search.docs, np.int32), slots)
        for earlier in range(number if word.found else 0):
            if word_at(plan, earlier).found and cursor_at(plan.cursors, earlier).term == cursor.term:
                word.found = 0


@helper
def collect(search: Record, plan: Record, segment: Record, slots: int) -> None:
    """Offer some slots, which match and have their whole scores."""
    is_prepared, farthest = False, LAST_DOC >> search.doc_bits
    while slots:
        slot, later = next_slot(slots)
        score = np.float32(pointer(search.scores, np.float64)[slot])
        key = int64(score.view(np.int32)) << 32 | (LAST_DOC - segment.base - pointer(search.docs, np.int32)[slot])
        if score > 0 and (search.size < search.k or key > pointer(search.heap, np.int64)[0]):
            if not is_prepared:
                _find_typed(search, plan, slots)
                is_prepared = True
            away = 0
            for number in range(plan.word_count):
                if word_at(plan, number).found >> slot & 1:
                    cursor = cursor_at(plan.cursors, number)
                    away += distance(cursor, slot, pointer(search.typed, np.int32), search.typed_count)
            _offer(search, key - (min(away, farthest) << search.doc_bits))
        slots = later


@helper
def sort_hits(search: Record) -> None:
    """Turn the heap into the hits' keys, best first."""
    heap = pointer(search.heap, np.int64)
    for last in range(search.size - 1, -1, -1):
        key, heap[last] = heap[last], heap[0] | LAST_DOC >> search.doc_bits << search.doc_bits
        if last:
            _sift_down(heap, last, key)
