"""Scores a batch of candidate documents for the top-k kernel, dropping each as soon as it cannot enter the top.

A term adds weight · tf / (tf + norm) in float32. The sum is taken in float64, where it is exact in any order,
so equal documents tie whichever way they were reached.
"""

import numpy as np

from textlode.index.cursors import CURSOR, NO_MORE, allowed_slots, find, frequency, has_bit, next_slot
from textlode.index.layout import BLOCK, RANGE_BITS
from textlode.index.proximity import count_phrase
from textlode.index.simd import lanes_at_least
from textlode.kernels.jit import helper
from textlode.kernels.pointers import Pointer, Record, address, int64, pointer, record
from textlode.search.execution.program import OPTIONAL, PHRASE

MARGIN = 1 - 2e-5  # bounds are compared with this much of the k-th score, which covers their rounding
LAST_DOC = 0xFFFFFFFF

# One query's progress. A batch is up to 64 documents in slots, of which a set is still in the running.
SEARCH = np.dtype(
    [
        ("heap", np.int64),  # int64 keys, least first: the score's float32 bits << 32 | LAST_DOC - document
        ("k", np.int64),
        ("size", np.int64),
        ("floor", np.float64),  # a document whose bound is under this is out; 0 until the heap is full
        ("allowed", np.int64),  # a bit for each of the segment's documents, or 0 for all
        ("ceiling", np.int64),  # float32 for each range of documents: the most that dense terms add; or 0
        ("shared", np.int64),  # a bit for each document that is in several sparse lists; or 0 if not known
        ("contested", np.int64),  # the slots that other sparse lists than the lead may have
        ("unit", np.float64),  # the saturation that one step of a stored bound stands for
        ("docs", np.int32, BLOCK),
        ("frequencies", np.int32, BLOCK),
        ("norms", np.float32, BLOCK),
        ("reach", np.float32, BLOCK),  # the score so far, plus the most that the dense terms to come can add
        ("scores", np.float64, BLOCK),
    ]
)


@helper(forceinline=True)
def term_score(weight: np.float32, tf: np.float32, norm: np.float32) -> np.float32:
    return weight * (tf / (tf + norm))


@helper
def sift_down(heap: Pointer, size: int, key: int) -> None:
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


@helper(forceinline=True)
def hopeful(search: Record, rest: float) -> int:
    """The slots that could still enter the top k if ``rest`` were added to their upper bounds (``reach``)."""
    return lanes_at_least(address(search.reach), np.float32(search.floor - rest))


@helper
def _reach_by_presence(search: Record, order: Pointer, first: int, stop: int, slots: int) -> None:
    """Bound what the dense terms ``order[first:stop]`` add: their ranges' bounds, where the document has them."""
    docs, reach = pointer(search.docs, np.int32), pointer(search.reach, np.float32)
    for slot in range(BLOCK):
        reach[slot] = pointer(search.scores, np.float64)[slot]
    for term in range(first, stop):
        cursor, left = record(order[term], CURSOR), slots
        bits, ranges, step = cursor.bits, pointer(cursor.ranges, np.uint8), np.float32(cursor.weight * search.unit)
        while left:
            slot, left = next_slot(left)
            doc = int64(docs[slot])
            reach[slot] += step * np.float32(np.int32(int64(ranges[doc >> RANGE_BITS]) << 8 * has_bit(bits, doc) >> 8))


@helper
def _add_term(search: Record, cursor: Record, slots: int) -> None:
    docs, ordinals = pointer(search.docs, np.int32), pointer(cursor.ordinals, np.int32)
    norms, reach = pointer(search.norms, np.float32), pointer(search.reach, np.float32)
    weight, step = np.float32(cursor.weight), np.float32(cursor.weight * search.unit)
    if cursor.role == OPTIONAL:
        slots = find(cursor, docs, slots if cursor.bits else slots & search.contested)
    while slots:
        slot, slots = next_slot(slots)
        score = term_score(weight, np.float32(frequency(cursor, int64(ordinals[slot]))), norms[slot])
        pointer(search.scores, np.float64)[slot] += score
        if cursor.bits:
            score -= step * np.float32(pointer(cursor.ranges, np.uint8)[docs[slot] >> RANGE_BITS])
        reach[slot] += score


@helper
def _score_terms(search: Record, plan: Record, first: int, lead: int, slots: int) -> int:
    order, rest, bounded = pointer(plan.order, np.int64), 0.0, False
    for term in range(first, plan.opened):
        cursor = record(order[term], CURSOR)
        rest += 0.0 if term == lead or cursor.bits else cursor.bound
    for term in range(first, plan.opened):
        cursor = record(order[term], CURSOR)
        if term == lead or not slots:
            continue
        if not cursor.bits:
            rest -= cursor.bound
            if not slots & search.contested:
                continue
        elif not bounded:  # the order is by length, so all the lists from here on are dense
            _reach_by_presence(search, order, term, plan.opened, slots)
            slots, bounded = slots & hopeful(search, 0.0), True
        _add_term(search, cursor, slots)
        slots &= hopeful(search, rest)
    return slots


@helper
def _score_phrase(search: Record, plan: Record, segment: Record, lead: int, slots: int) -> int:
    """A phrase is no more frequent than any of its words, so positions are read only where all are frequent enough."""
    order, norms = pointer(plan.order, np.int64), pointer(search.norms, np.float32)
    weight, floor = np.float32(record(order[0], CURSOR).weight), search.floor
    for term in range(lead + 1, plan.opened if floor else 0):
        cursor, left, slots = record(order[term], CURSOR), slots, 0
        while left:
            slot, left = next_slot(left)
            tf = frequency(cursor, int64(pointer(cursor.ordinals, np.int32)[slot]))
            slots |= int64(term_score(weight, np.float32(tf), norms[slot]) >= floor) << slot
    found = 0
    while slots:
        slot, slots = next_slot(slots)
        tf = count_phrase(
            order, plan.opened, slot, 0, NO_MORE >> 1, segment, int64(pointer(search.docs, np.int32)[slot])
        )
        pointer(search.scores, np.float64)[slot] = term_score(weight, np.float32(tf), norms[slot])
        found |= int64(tf > 0) << slot
    return found


@helper
def evaluate(search: Record, plan: Record, segment: Record, first: int, lead: int, slots: int) -> None:
    """Finish a batch, and offer what is left of it to the heap.

    The lists before ``first`` in the plan's order rule a document out. ``lead`` is the list that the batch came
    from and has been scored by, or ``plan.opened`` if it came from none. With -1, the batch has only its documents.
    """
    order, docs = pointer(plan.order, np.int64), pointer(search.docs, np.int32)
    scores, codes = pointer(search.scores, np.float64), pointer(segment.length_codes, np.uint16)
    slots = allowed_slots(search.allowed, docs, slots)
    for term in range(first, plan.opened if plan.required else 0):
        if term != lead and record(order[term], CURSOR).role != OPTIONAL:
            slots = find(record(order[term], CURSOR), docs, slots)
    if not slots:
        return
    left = slots if lead < 0 else 0
    while left:
        slot, left = next_slot(left)
        scores[slot] = 0
        pointer(search.norms, np.float32)[slot] = pointer(segment.norms, np.float32)[codes[docs[slot]]]
        pointer(search.reach, np.float32)[slot] = pointer(search.ceiling, np.float32)[docs[slot] >> RANGE_BITS]
    if plan.required and record(order[first], CURSOR).role == PHRASE:
        slots = _score_phrase(search, plan, segment, lead, slots)
    else:
        slots = _score_terms(search, plan, first, lead, slots)
    for term in range(first if slots else 0):
        slots &= ~find(record(order[term], CURSOR), docs, slots)
    while slots:
        slot, slots = next_slot(slots)
        if scores[slot] >= search.floor and scores[slot] > 0:
            _offer(search, segment.base + docs[slot], scores[slot])
