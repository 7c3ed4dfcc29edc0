"""Keeps the best k hits of a run: by score, then by their distance (see ``ties``), then in the order of adding.

A heap of the best k scores gives the floor. Each hit that reaches it is appended to a list, ties and all, so distances
are measured only at the end, and only for hits that tie. In the list a hit is one int64: its score's float32 bits, and
under them the inverted bits of its distance and of its document. The distance has the bits that no document needs.
"""

import numpy as np

from textlode.index.cursors import next_slot
from textlode.index.layout import BLOCK
from textlode.kernels.jit import helper
from textlode.kernels.pointers import Pointer, Record, bit_length, int64, pointer, shift_right, trailing_zeros
from textlode.search.execution.ordering import LAST_DOC
from textlode.search.execution.plan import word_at
from textlode.search.execution.plan_reader import TAB
from textlode.search.execution.ties import DISTANCE_ROOM, add_distances, read_spellings, typed_code

MARGIN = 1 - 2e-5  # bounds are compared with this much of the k-th score, which covers their rounding
_FEW = 40  # keys, which are sorted by insertion
_MIX = 0x2545F4914F6CDD1D


@helper(forceinline=True)
def _capacity(k: int) -> int:
    return 3 * k + 4 * BLOCK


@helper(forceinline=True)
def collector_bytes(k: int) -> int:
    """The heap; the hits, room to sort them, and their distances; a table of counts; and ``DISTANCE_ROOM``."""
    return 8 * k + 32 * _capacity(k) + 1024 + DISTANCE_ROOM


@helper(forceinline=True)
def start_collecting(search: Record, memory: int) -> None:
    search.heap = memory
    search.hits = memory + 8 * search.k
    search.heap_size = search.size = search.measured = search.least = 0
    search.floor = 0.0


@helper(forceinline=True)
def _raise_floor(search: Record, score: int) -> None:
    """Put a score's bits in the min-heap, in place of the least if it is full."""
    heap, size = pointer(search.heap, np.int32), search.heap_size
    if size < search.k:
        hole = size
        search.heap_size = size = size + 1
        while hole and heap[(hole - 1) >> 1] > score:
            heap[hole] = heap[(hole - 1) >> 1]
            hole = (hole - 1) >> 1
    elif score > heap[0]:
        hole, child = 0, 1
        while child < size:
            child += heap[min(child + 1, size - 1)] < heap[child]
            if heap[child] >= score:
                break
            heap[hole] = heap[child]
            hole, child = child, 2 * child + 1
    else:
        return
    heap[hole] = score
    if size == search.k:
        search.floor = MARGIN * pointer(heap, np.float32)[0]
        search.least = max(search.least, int64(heap[0]) << 32)


@helper
def _sort(keys: Pointer, count: int, low: int, high: int, spare: int) -> None:
    """Sort keys from the greatest, by their bits ``low:high``, and keep the order of equal ones."""
    mask = ((1 << high) - 1) >> low << low
    if count <= _FEW:
        for i in range(1, count):
            moving, hole = keys[i], i
            while hole and keys[hole - 1] & mask < moving & mask:
                keys[hole] = keys[hole - 1]
                hole -= 1
            keys[hole] = moving
        return
    source, target, places, varied = keys, pointer(spare + 1024, np.int64), pointer(spare, np.int32), 0
    for i in range(count):
        varied |= (keys[i] ^ keys[0]) & mask
    while varied:  # a byte at a time, from the lowest bit that differs
        shift = trailing_zeros(varied)
        digit = (mask >> shift) & 255
        varied &= ~(255 << shift)
        for value in range(256):
            places[value] = 0
        for i in range(count):
            places[source[i] >> shift & digit] += 1
        before = 0
        for value in range(255, -1, -1):
            places[value], before = before, before + places[value]
        for i in range(count):
            value = source[i] >> shift & digit
            target[places[value]] = source[i]
            places[value] += 1
        source, target = target, source
    for i in range(count):
        keys[i] = source[i]


@helper
def _drop_beaten(search: Record) -> None:
    hits, kept, measured, least = pointer(search.hits, np.int64), 0, 0, search.least
    for i in range(search.size):
        hits[kept] = key = hits[i]
        kept += key >= least
        measured = kept if i < search.measured else measured
    search.size = kept
    search.measured = measured


@helper
def _find_tied(search: Record, wanted: Pointer, seen: Pointer, is_last: bool) -> int:
    """List the hits to measure, each as its inverted document << 32 | its place. A few that do not tie may be too."""
    hits, count, bits = pointer(search.hits, np.int64), 0, bit_length(search.size) + 3
    for cell in range(1 << bits):
        seen[cell] = 0 if is_last else 2
    for i in range(search.size):
        cell = shift_right((hits[i] >> 32) * _MIX, 64 - bits)
        seen[cell] = min(seen[cell] + 1, 2)
    for i in range(search.measured, search.size):
        wanted[count] = (hits[i] & ((1 << search.doc_bits) - 1)) << 32 | i
        count += seen[shift_right((hits[i] >> 32) * _MIX, 64 - bits)] >> 1
    return count


@helper
def settle(search: Record, plan: Record, is_last: bool) -> None:
    """Put the hits in order and keep the best k. Unless this ``is_last``, any of them may yet tie with another."""
    _drop_beaten(search)
    hits, capacity, size = pointer(search.hits, np.int64), _capacity(search.k), search.size
    wanted, spare = pointer(search.hits + 8 * capacity, np.int64), search.hits + 16 * capacity
    count = _find_tied(search, wanted, pointer(spare, np.uint8), is_last) if size > 1 or not is_last else 0
    low = 0 if count or search.measured else 32
    if count and (not plan.written or pointer(search.spellings, np.uint8)[0] == TAB):
        typed, typed_count = pointer(search.typed, np.int32), plan.word_count
        if plan.written:
            typed_count = read_spellings(search.spellings, typed)
        for number in range(0 if plan.written else typed_count):
            typed[number] = typed_code(word_at(plan, number).start, word_at(plan, number).length)
        _sort(wanted, count, 32, 32 + search.doc_bits, spare)
        docs, found = pointer(spare, np.int64), pointer(spare + 8 * count, np.int64)
        for i in range(count):
            docs[i] = (1 << search.doc_bits) - 1 - (wanted[i] >> 32)
        given = search.segments, search.segment_count, search.terms, search.term_count
        add_distances(given, typed, typed_count, docs, count, found, spare + 16 * capacity + 1024)
        for i in range(count):
            hits[wanted[i] & LAST_DOC] -= min(found[i], LAST_DOC >> search.doc_bits) << search.doc_bits
    _sort(hits, size, low, 63, spare)
    search.size = search.measured = min(size, search.k)
    if size >= search.k:
        search.least = hits[search.k - 1]


@helper
def collect(search: Record, plan: Record, segment: Record, slots: int) -> None:
    """Offer some slots, which match and have their whole scores."""
    hits, last = pointer(search.hits, np.int64), LAST_DOC - segment.base
    while slots:
        slot, slots = next_slot(slots)
        score = int64(np.float32(pointer(search.scores, np.float64)[slot]).view(np.int32))
        key = score << 32 | (last - pointer(search.docs, np.int32)[slot])
        if score > 0 and key >= search.least:
            hits[search.size] = key
            search.size += 1
            _raise_floor(search, score)
    if search.size > _capacity(search.k) - BLOCK:
        _drop_beaten(search)
        if search.size > 2 * search.k + BLOCK:
            settle(search, plan, False)


@helper(forceinline=True)
def write_hits(search: Record, plan: Record, out: Pointer) -> None:
    """Write the hits' keys, best first."""
    if search.size:
        settle(search, plan, True)
    for i in range(search.size):
        out[i] = pointer(search.hits, np.int64)[i] | LAST_DOC >> search.doc_bits << search.doc_bits
