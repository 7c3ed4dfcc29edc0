"""Counts the matches of a flat query without scoring them."""

import numpy as np

from textlode.index.cursors import CURSOR, NO_MORE, allowed_slots, find, next_slot, segment_at
from textlode.index.layout import BLOCK, bit_words
from textlode.index.occurrences import intersect_block, mark_list
from textlode.index.proximity import count_phrase
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Record, address, int64, pointer, popcount, record
from textlode.search.execution.program import (
    NOT_RUN,
    OPTIONAL,
    PHRASE,
    PLAN,
    ends_query,
    measure_line,
    open_segment,
    plan_bytes,
    read_line,
)


@helper
def _count_intersection(plan: Record, segment: Record, allowed: int, work: int) -> int:
    order, lists = pointer(plan.order, np.int64), pointer(plan.order + 8 * plan.excluded, np.int64)
    docs, total = pointer(work, np.int32), 0
    phrase = record(lists[0], CURSOR).role == PHRASE
    for block in range(record(lists[0], CURSOR).blocks):
        slots = allowed_slots(allowed, docs, intersect_block(lists, plan.required, block, docs))
        for term in range(plan.excluded):
            slots &= ~find(record(order[term], CURSOR), docs, slots)
        while phrase and slots:
            slot, slots = next_slot(slots)
            total += count_phrase(lists, plan.required, slot, 0, NO_MORE >> 1, segment, int64(docs[slot])) > 0
        total += popcount(slots)
    return total


@helper
def _count_bits(plan: Record, words: int, allowed: int, work: int) -> int:
    """Count a union, or an intersection of dense lists, in a bit set."""
    order, docs = pointer(plan.order, np.int64), pointer(work, np.int32)
    wanted, barred = pointer(work + 4 * BLOCK, np.int64), pointer(work + 4 * BLOCK + 8 * words, np.int64)
    for word in range(words):
        wanted[word] = -1 if plan.required else 0
        barred[word] = ~pointer(allowed, np.int64)[word] if allowed else 0
    for term in range(plan.excluded + plan.required if plan.required else plan.opened):
        cursor = record(order[term], CURSOR)
        if term < plan.excluded or not plan.required:
            mark_list(cursor, barred if term < plan.excluded else wanted, words, docs)
        else:
            own = pointer(cursor.bits, np.int64)
            for word in range(words):
                wanted[word] &= own[word]
    total = 0
    for word in range(words):
        total += popcount(wanted[word] & ~barred[word])
    return total


@helper
def _count_segment(plan: Record, segment: Record, allowed: int, work: int) -> int:
    order, kept = pointer(plan.order, np.int64), plan.excluded
    for term in range(plan.excluded, plan.opened if plan.required else 0):  # optional terms then decide nothing
        order[kept] = order[term]
        kept += record(order[term], CURSOR).role != OPTIONAL
    lead, own = record(order[plan.excluded], CURSOR), allowed + (segment.base >> 3) if allowed else 0
    if plan.required and (lead.role == PHRASE or not lead.bits):
        return _count_intersection(plan, segment, own, work)
    return _count_bits(plan, bit_words(segment.docs), own, work)


@kernel
def count_matches(program: bytes, segments: int, segment_count: int, allowed: int) -> int:
    """The number of documents that match a program's one query, or NOT_RUN if pages must be checked first."""
    line, total, widest = address(program), 0, 0
    for number in range(segment_count):
        widest = max(widest, segment_at(segments, number).docs)
    while True:
        terms, following = measure_line(line)
        scratch = np.empty(plan_bytes(terms, segment_count) + 4 * BLOCK + 16 * bit_words(widest), np.uint8)
        plan, work = record(scratch, PLAN), address(scratch) + plan_bytes(terms, segment_count)
        if not read_line(plan, line, terms, segments, segment_count):
            return NOT_RUN
        for number in range(segment_count):
            segment = segment_at(segments, number)
            if open_segment(plan, segment, number) and plan.opened > plan.excluded:
                total += _count_segment(plan, segment, allowed, work)
        scratch[0], line = 0, following  # keeps the scratch memory alive to here
        if ends_query(following):
            return total
