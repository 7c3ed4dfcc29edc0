"""Scores a batch of candidate documents for the top-k kernel, dropping each as soon as it cannot enter the top.

A term adds weight · tf / (tf + norm) in float32. The sum is taken in float64, where it is exact in any order,
so equal documents tie whichever way they were reached.
"""

import numpy as np

from textlode.core.jit import helper
from textlode.core.pointers import Pointer, Record, int64, pointer, record
from textlode.index.cursors import CURSOR, NO_MORE, find, frequency, has_bit
from textlode.index.layout import BLOCK, RANGE_BITS
from textlode.index.proximity import count_phrase
from textlode.search.program import OPTIONAL, PHRASE

MARGIN = 1 - 2e-5  # bounds are compared with this much of the k-th score, which covers their rounding
LAST_DOC = 0xFFFFFFFF

# One query's progress. A batch is up to 64 documents in slots; ``slots`` lists those that are still in the running.
SEARCH = np.dtype(
    [
        ("heap", np.int64),  # int64 keys, least first: the score's float32 bits << 32 | LAST_DOC - document
        ("k", np.int64),
        ("size", np.int64),
        ("floor", np.float64),  # a document whose bound is under this is out; 0 until the heap is full
        ("allowed", np.int64),  # a bit for each of the segment's documents, or 0 for all
        ("ceiling", np.int64),  # float32 for each range of documents: the most that dense terms add; or 0
        ("unit", np.float64),  # the saturation that one step of a stored bound stands for
        ("docs", np.int32, BLOCK),
        ("slots", np.int32, BLOCK),
        ("found", np.int32, BLOCK),
        ("work", np.int32, BLOCK),
        ("norms", np.float32, BLOCK),
        ("hopes", np.float32, BLOCK),  # the most that the dense terms not yet scored can add
        ("scores", np.float64, BLOCK),
    ]
)


@helper(forceinline=True)
def term_score(weight: np.float32, tf: np.float32, norm: np.float32) -> np.float32:
    return weight * (tf / (tf + norm))


@helper
def sift_down(heap: Pointer, size: int, key: int) -> None:
    """Put a key in place of the least."""
    hole, child = 0, 1
    while child < size:
        child += heap[min(child + 1, size - 1)] < heap[child]
        if heap[child] >= key:
            break
        heap[hole] = heap[child]
        hole, child = child, 2 * child + 1
    heap[hole] = key


@helper
def _offer(search: Record, doc: int, score: float) -> None:
    heap = pointer(search.heap, np.int64)
    key = int64(np.float32(score).view(np.int32)) << 32 | (LAST_DOC - doc)
    if search.size < search.k:
        hole = search.size
        while hole and heap[(hole - 1) >> 1] > key:
            heap[hole] = heap[(hole - 1) >> 1]
            hole = (hole - 1) >> 1
        heap[hole] = key
        search.size += 1
    elif key > heap[0]:
        sift_down(heap, search.k, key)
    if search.size == search.k:
        search.floor = MARGIN * pointer(search.heap, np.float32)[1]


@helper
def _keep_hopeful(search: Record, count: int, rest: float) -> int:
    slots, scores, hopes = (
        pointer(search.slots, np.int32),
        pointer(search.scores, np.float64),
        pointer(search.hopes, np.float32),
    )
    left, needed = 0, search.floor - rest
    for i in range(count):
        slot = slots[i]
        slots[left] = slot
        left += scores[slot] + hopes[slot] >= needed
    return left


@helper
def _hope_by_presence(search: Record, order: Pointer, first: int, stop: int, count: int) -> None:
    """Bound what the dense terms ``order[first:stop]`` add: their ranges' bounds, where the document has them."""
    docs, slots, hopes = (
        pointer(search.docs, np.int32),
        pointer(search.slots, np.int32),
        pointer(search.hopes, np.float32),
    )
    for i in range(count):
        hopes[slots[i]] = 0
    for term in range(first, stop):
        cursor = record(order[term], CURSOR)
        bits, ranges, step = cursor.bits, pointer(cursor.ranges, np.uint8), np.float32(cursor.weight * search.unit)
        for i in range(count):
            doc = int64(docs[slots[i]])
            hopes[slots[i]] += step * np.float32(np.int32(ranges[doc >> RANGE_BITS] * has_bit(bits, doc)))


@helper
def _add_term(search: Record, cursor: Record, count: int) -> None:
    docs, slots, scores = (
        pointer(search.docs, np.int32),
        pointer(search.slots, np.int32),
        pointer(search.scores, np.float64),
    )
    ordinals, norms, hopes = (
        pointer(cursor.ordinals, np.int32),
        pointer(search.norms, np.float32),
        pointer(search.hopes, np.float32),
    )
    if cursor.role == OPTIONAL:
        count = find(cursor, docs, slots, count, pointer(search.found, np.int32), True)
        slots = pointer(search.found, np.int32)
    weight, step = np.float32(cursor.weight), np.float32(cursor.weight * search.unit)
    for i in range(count):
        slot = slots[i]
        scores[slot] += term_score(weight, np.float32(frequency(cursor, int64(ordinals[slot]))), norms[slot])
        if cursor.bits:
            hopes[slot] -= step * np.float32(pointer(cursor.ranges, np.uint8)[docs[slot] >> RANGE_BITS])


@helper
def _score_terms(search: Record, plan: Record, first: int, lead: int, count: int) -> int:
    order, rest, bounded = pointer(plan.order, np.int64), 0.0, False
    for term in range(first, plan.opened):
        cursor = record(order[term], CURSOR)
        rest += 0.0 if term == lead or cursor.bits else cursor.bound
    for term in range(first, plan.opened):
        cursor = record(order[term], CURSOR)
        if term == lead or not count:
            continue
        if not cursor.bits:
            rest -= cursor.bound
        elif not bounded:  # the order is by length, so all the lists from here on are dense
            _hope_by_presence(search, order, term, plan.opened, count)
            count, bounded = _keep_hopeful(search, count, 0.0), True
        _add_term(search, cursor, count)
        count = _keep_hopeful(search, count, rest)
    return count


@helper
def _score_phrase(search: Record, plan: Record, lead: int, count: int) -> int:
    """A phrase is no more frequent than any of its words, so positions are read only where all are frequent enough."""
    order, slots, norms = (
        pointer(plan.order, np.int64),
        pointer(search.slots, np.int32),
        pointer(search.norms, np.float32),
    )
    weight, floor = np.float32(record(order[0], CURSOR).weight), search.floor
    for term in range(lead + 1, plan.opened if floor else 0):
        cursor, left = record(order[term], CURSOR), 0
        for i in range(count):
            slot = slots[left] = slots[i]
            tf = frequency(cursor, int64(pointer(cursor.ordinals, np.int32)[slot]))
            left += term_score(weight, np.float32(tf), norms[slot]) >= floor
        count = left
    left = 0
    for i in range(count):
        slot = slots[left] = slots[i]
        tf = count_phrase(order, plan.opened, int64(slot), 0, NO_MORE >> 1, pointer(search.work, np.int32))
        pointer(search.scores, np.float64)[slot] = term_score(weight, np.float32(tf), norms[slot])
        left += tf > 0
    return left


@helper
def evaluate(search: Record, plan: Record, segment: Record, first: int, lead: int, count: int) -> None:
    """Finish a batch, and offer what is left of it to the heap.

    The lists before ``first`` in the plan's order rule a document out. ``lead`` is the list that the batch came
    from and has been scored by; with -1, the batch has only its documents.
    """
    order, docs, slots = pointer(plan.order, np.int64), pointer(search.docs, np.int32), pointer(search.slots, np.int32)
    if search.allowed:
        left = 0
        for i in range(count):
            slot = slots[left] = slots[i]
            left += has_bit(search.allowed, int64(docs[slot]))
        count = left
    for term in range(first, plan.opened if plan.required else 0):
        if term != lead and record(order[term], CURSOR).role != OPTIONAL:
            count = find(record(order[term], CURSOR), docs, slots, count, slots, True)
    scores, codes = pointer(search.scores, np.float64), pointer(segment.length_codes, np.uint16)
    for i in range(count if lead < 0 else 0):
        slot = slots[i]
        pointer(search.norms, np.float32)[slot] = pointer(segment.norms, np.float32)[codes[docs[slot]]]
        scores[slot] = 0
        pointer(search.hopes, np.float32)[slot] = pointer(search.ceiling, np.float32)[docs[slot] >> RANGE_BITS]
    if not count:
        return
    if record(order[first], CURSOR).role == PHRASE:
        count = _score_phrase(search, plan, lead, count)
    else:
        count = _score_terms(search, plan, first, lead, count)
    for term in range(first):
        count = find(record(order[term], CURSOR), docs, slots, count, slots, False)
    for i in range(count):
        if scores[slots[i]] >= search.floor:
            _offer(search, segment.base + docs[slots[i]], scores[slots[i]])
