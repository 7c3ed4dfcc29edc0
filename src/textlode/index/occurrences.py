"""Kernels that read where terms and phrases occur, in the live documents of all segments.

``numbers`` has a row a segment and a column a term, as ``Postings.find`` gives it. ``fields`` is the address of a
``FIELD`` record for each segment, or 0 where fields do not matter. ``scratch`` has ``scratch_bytes``.
"""

import numpy as np

from textlode.index.codecs import GROUP, GROUP_BITS, group_width, seek_group, unpack_gaps
from textlode.index.cursors import (
    CURSOR,
    CURSOR_SIZE,
    allowed_slots,
    cursor_at,
    find,
    first_slots,
    has_bit,
    next_slot,
    open_list,
    read_docs,
    read_frequencies,
    read_lead,
    segment_at,
    sum_frequencies,
)
from textlode.index.extents import EXTENTS, chosen_at
from textlode.index.field_lists import LACKING, PART, field_at
from textlode.index.layout import BLOCK, bit_words
from textlode.index.proximity import ALL, weighted_count
from textlode.index.simd import lanes_at_most
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import (
    Pointer,
    Record,
    address,
    int64,
    pointer,
    popcount,
    prefetch,
    record,
    trailing_zeros,
)

SPARE = 4  # places that the arrays of a kernel need beyond what it finds


def scratch_bytes(cursors: int) -> int:
    return (CURSOR_SIZE + 8) * cursors + 8 * BLOCK


@helper
def sort_by_df(order: Pointer, count: int) -> None:
    """Sort cursors' addresses by their lists' lengths, and then by term. Phrases are short, so by insertion."""
    for i in range(1, count):
        moving, j = record(order[i], CURSOR), i
        while j:
            other = record(order[j - 1], CURSOR)
            if other.df << 32 | other.term <= moving.df << 32 | moving.term:
                break
            order[j] = order[j - 1]
            j -= 1
        order[j] = address(moving)


@helper
def mark_list(cursor: Record, bits: Pointer, words: int, docs: Pointer) -> None:
    """Set the bits of a list's documents."""
    if cursor.bits:
        own = pointer(cursor.bits, np.int64)
        for word in range(words):
            bits[word] |= own[word]
        return
    for block in range(cursor.blocks):
        for i in range(read_docs(cursor, block, docs)):
            bits[docs[i] >> 6] |= 1 << (docs[i] & 63)


@kernel
def mark_terms(segments: int, numbers: np.ndarray, scratch: np.ndarray, bits: np.ndarray) -> None:
    """Set the bits of the documents that have any of the terms, deleted ones too."""
    cursor, docs = record(scratch, CURSOR), pointer(address(scratch) + CURSOR_SIZE, np.int32)
    for number in range(len(numbers)):
        segment = segment_at(segments, number)
        for i in range(numbers.shape[1]):
            if numbers[number, i] >= 0:
                open_list(cursor, segment, numbers[number, i])
                mark_list(cursor, pointer(address(bits) + (segment.base >> 3), np.int64), bit_words(segment.docs), docs)


@helper
def _count_in_fields(cursor: Record, extents: Record, docs: Pointer, size: int, sums: Pointer, out: Pointer) -> None:
    """Each posting's weighted frequency, for the block last summed. ``sums`` has room for its positions and 65."""
    for slot in range(size):
        prefetch(address(chosen_at(extents, int64(docs[slot]))))
    ends = pointer(cursor.sums, np.int32)
    total, at = int64(ends[size - 1]), address(sums) + 4
    source, bits = seek_group(cursor.widths, cursor.widest, total, 0)
    sums[0] = 0
    for group in range((total + GROUP - 1) >> GROUP_BITS):  # running sums of gaps, over all the block's documents
        unpack_gaps(source, bits, GROUP, int64(sums[GROUP * group]), pointer(at + 4 * GROUP * group, np.int32))
        source, bits = source + bits, group_width(cursor.widths, cursor.widest, group + 1)
    first = 0
    for slot in range(size):
        before, frequency, chosen = int64(sums[first]), np.float32(0), chosen_at(extents, int64(docs[slot]))
        while True:
            start, stop, found = before + chosen.start, before + chosen.stop, 0
            for lane in range(first, ends[slot], BLOCK):
                inside = lanes_at_most(at + 4 * lane, stop) & ~lanes_at_most(at + 4 * lane, start)
                found += popcount(inside & first_slots(min(ends[slot] - lane, BLOCK)))
            frequency += chosen.weight * np.float32(found)
            if not chosen.next:
                break
            chosen = chosen_at(extents, int64(chosen.next))
        out[slot], first = frequency, int64(ends[slot])


@helper(forceinline=True)
def _read_block(
    cursor: Record, block: int, extents: int, docs: Pointer, tfs: Pointer, sums: np.ndarray
) -> tuple[int, np.ndarray]:
    """Decode a block's documents and float32 frequencies. Returns their count, and ``sums``, grown if need be."""
    size = read_docs(cursor, block, docs)
    if extents:
        sum_frequencies(cursor, block)
        room = int64(pointer(cursor.sums, np.int32)[size - 1]) + 2 * BLOCK
        if room > len(sums):
            sums = np.empty(2 * room, np.int32)
        _count_in_fields(cursor, record(extents, EXTENTS), docs, size, pointer(sums, np.int32), tfs)
    else:
        whole = pointer(cursor.ordinals, np.int32)
        read_frequencies(cursor, block, whole)
        for slot in range(BLOCK):
            tfs[slot] = whole[slot]
    return size, sums


@kernel
def read_terms(
    segments: int, numbers: np.ndarray, fields: int, scratch: np.ndarray, found: np.ndarray, counts: np.ndarray
) -> int:
    """Write the terms' documents and frequencies, one term after another. The arrays need one spare place."""
    cursor, docs = record(scratch, CURSOR), pointer(address(scratch) + CURSOR_SIZE, np.int32)
    tfs, sums, written = pointer(address(docs) + 4 * BLOCK, np.float32), np.empty(16 * BLOCK, np.int32), 0
    for i in range(numbers.shape[1]):
        for number in range(len(numbers)):
            segment, field = segment_at(segments, number), field_at(fields, number)
            if numbers[number, i] < 0 or (fields and field.share == LACKING):
                continue
            extents = address(field) if fields and field.share == PART else 0
            open_list(cursor, segment, numbers[number, i])
            base, live = segment.base, segment.live
            for block in range(cursor.blocks):
                size, sums = _read_block(cursor, block, extents, docs, tfs, sums)
                for slot in range(size):
                    found[written], counts[written] = base + docs[slot], tfs[slot]
                    written += int64(tfs[slot] > 0) & (has_bit(live, int64(docs[slot])) if live else 1)
    return written


@kernel
def read_union(
    segments: int, numbers: np.ndarray, fields: int, scratch: np.ndarray, found: np.ndarray, counts: np.ndarray
) -> int:
    """Write the documents that have any of the terms, and the sum of their frequencies. The arrays need room for all
    their postings, deleted documents' too.

    A segment's documents are marked first, so that a frequency's place is its document's rank among the marks.
    """
    cursor, docs = record(scratch, CURSOR), pointer(address(scratch) + CURSOR_SIZE, np.int32)
    tfs, sums, written = pointer(address(docs) + 4 * BLOCK, np.float32), np.empty(16 * BLOCK, np.int32), 0
    for number in range(len(numbers)):
        segment, field, held = segment_at(segments, number), field_at(fields, number), 0
        for i in range(numbers.shape[1]):
            held += numbers[number, i] >= 0
        if not held or (fields and field.share == LACKING):
            continue
        words, extents = bit_words(segment.docs), address(field) if fields and field.share == PART else 0
        memory = np.zeros(2 * words, np.int64)
        bits, ranks, first = pointer(memory, np.int64), pointer(address(memory) + 8 * words, np.int64), written
        for i in range(numbers.shape[1]):
            if numbers[number, i] >= 0:
                open_list(cursor, segment, numbers[number, i])
                mark_list(cursor, bits, words, docs)
        for word in range(words):
            left, ranks[word], doc = bits[word], written, segment.base + (word << 6)
            for ahead in range(SPARE):  # more than most words have, which spares a branch
                found[written + ahead] = doc + trailing_zeros(left)
                left &= left - 1
            for ahead in range(SPARE, popcount(bits[word])):
                found[written + ahead] = doc + trailing_zeros(left)
                left &= left - 1
            written += popcount(bits[word])
        total = pointer(counts, np.float32)
        for place in range(first, written):
            total[place] = 0
        for i in range(numbers.shape[1]):
            if numbers[number, i] >= 0:
                open_list(cursor, segment, numbers[number, i])
            for block in range(cursor.blocks if numbers[number, i] >= 0 else 0):
                size, sums = _read_block(cursor, block, extents, docs, tfs, sums)
                for slot in range(size):
                    doc = int64(docs[slot])
                    total[ranks[doc >> 6] + popcount(bits[doc >> 6] & ((1 << (doc & 63)) - 1))] += tfs[slot]
        if extents or segment.live:
            stop, written = written, first
            for place in range(first, stop):
                found[written], total[written] = found[place], total[place]
                is_live = not segment.live or has_bit(segment.live, found[place] - segment.base)
                written += total[place] > 0 and is_live
        memory[0] = 0  # keeps it alive to here
    return written


@kernel
def read_phrase(
    segments: int,
    numbers: np.ndarray,
    slop: int,
    fields: int,
    scratch: np.ndarray,
    found: np.ndarray,
    counts: np.ndarray,
) -> int:
    """Write a phrase's documents and frequencies. The arrays need one spare place. ``slop`` needs ``fields``."""
    cursors, terms, written = address(scratch), numbers.shape[1], 0
    order = pointer(cursors + CURSOR_SIZE * terms, np.int64)
    docs = pointer(address(order) + 8 * terms, np.int32)
    for number in range(len(numbers)):
        segment, field, opened = segment_at(segments, number), field_at(fields, number), 0
        while opened < terms and numbers[number, opened] >= 0:
            open_list(cursor_at(cursors, opened), segment, numbers[number, opened])
            cursor_at(cursors, opened).place, order[opened] = opened, address(cursor_at(cursors, opened))
            opened += 1
        if opened < terms or (fields and field.share == LACKING):
            continue
        sort_by_df(order, terms)
        lead, extents = record(order[0], CURSOR), address(field) if fields else 0
        for block in range(lead.blocks):
            slots = read_lead(lead, block, docs)
            for i in range(1, terms):
                slots = find(record(order[i], CURSOR), docs, slots)
            slots = allowed_slots(segment.live, docs, slots)
            while slots:
                slot, slots = next_slot(slots)
                times = weighted_count(order, terms, slop, slot, int64(docs[slot]), segment, extents, ALL)
                found[written], counts[written] = segment.base + docs[slot], times
                written += int64(times > 0)
    return written
