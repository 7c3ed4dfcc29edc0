"""Exact top-k BM25, with pruning in the manner of MaxScore (Turtle and Flood 1995).

Leaves lead in turn, rarest first, and each lead's documents are scored in full by looking them up in the later ones.
That raises the k-th score early; the work stops once the leaves still to lead cannot reach it together, or cannot
satisfy the tree. A lead skips the blocks whose bound is too low. Dense leaves never lead one by one: their bounds for
each range of 16 documents are summed, and only the ranges that can reach the k-th score are visited, best first.
"""

import numpy as np

from textlode.index.cursors import CURSOR, first_slots, read_docs
from textlode.index.layout import BLOCK, BLOCK_BITS, RANGE_BITS, bit_words, range_count
from textlode.index.simd import lanes_at_least
from textlode.kernels.jit import helper
from textlode.kernels.pointers import Record, int64, pointer, popcount, record, trailing_zeros
from textlode.search.execution.candidates import evaluate
from textlode.search.execution.leading import (
    ANY_LANGUAGE,
    begin_turn,
    clear_scores,
    evaluate_marked,
    follow_lead,
    read_listed,
)
from textlode.search.execution.plan import LISTED, leaf_in

_RANGE = 1 << RANGE_BITS
_LOOKUP_COST = 5  # looking a document up in a sparse list costs about as much as marking so many postings
_PASS_STEPS = (0.94, 0.86, 0.74, 0.0)  # each pass visits the ranges with at least this share of the best bound
_NARROW = 128  # a filter is narrow if it allows under one document in so many


@helper(forceinline=True)
def _ceiling_bytes(docs: int) -> int:
    return 4 * (range_count(docs) + 64)


@helper
def _build_ceiling(search: Record, plan: Record, segment: Record, memory: int) -> None:
    """For each range, bound what the dense leaves add."""
    ceiling, count = pointer(memory, np.float32), range_count(segment.docs)
    for i in range(count + 64):
        ceiling[i] = 0
    for place in range(plan.lead_count):
        leaf = leaf_in(plan.leads, place)
        if leaf.dense:
            one = pointer(record(leaf.rarest, CURSOR).ranges, np.uint8)
            other = pointer(record(leaf.second, CURSOR).ranges, np.uint8)
            step, lift = np.float32(leaf.step), np.float32(leaf.lift)
            for i in range(count):
                least = np.float32(min(one[i], other[i]))
                ceiling[i] += step * least + (lift if least else np.float32(0))
    search.ceiling = memory


@helper
def _find_shared(search: Record, plan: Record, segment: Record, memory: int) -> None:
    """Mark the documents that two sparse leaves still to lead may have in common. The rest need no look-ups there."""
    docs, words = pointer(search.docs, np.int32), bit_words(segment.docs)
    shared, seen = pointer(memory, np.int64), pointer(memory + 8 * words, np.int64)
    for word in range(2 * words):
        shared[word] = 0
    for place in range(search.led, plan.lead_count):
        leaf = leaf_in(plan.leads, place)
        for block in range(0 if leaf.dense else (leaf.df + BLOCK - 1) >> BLOCK_BITS):
            if leaf.kind == LISTED:
                size = read_listed(leaf, segment, block, docs)
            else:
                size = read_docs(record(leaf.rarest, CURSOR), block, docs)
            for slot in range(size):
                word, bit = int64(docs[slot]) >> 6, 1 << (docs[slot] & 63)
                shared[word] |= seen[word] & bit
                seen[word] |= bit
    search.shared = memory


@helper(forceinline=True)
def _range_candidates(search: Record, plan: Record, number: int) -> int:
    """The documents of a range that might reach the top, a bit each: they need a leaf beyond those that fall short."""
    needed, essential, reach = -1, 0, 0.0
    for place in range(plan.live_count - 1, -1, -1):
        leaf = leaf_in(plan.live, place)
        rarest, word = record(leaf.rarest, CURSOR), 1
        bits = int64(pointer(rarest.bits, np.uint16)[number])
        while word < leaf.words:
            bits &= pointer(record(pointer(leaf.order, np.int64)[word], CURSOR).bits, np.uint16)[number]
            word += 1
        reach += leaf.step * pointer(rarest.ranges, np.uint8)[number] + leaf.lift if bits else 0.0
        essential |= bits if reach >= search.floor else 0
        needed &= bits if leaf.required else -1
    return needed & essential


@helper
def _follow_dense(search: Record, plan: Record, segment: Record) -> None:
    """Evaluate the documents of the dense leaves, range by range."""
    ceiling, ranges, best = search.ceiling, range_count(segment.docs), np.int32(0)
    for i in range(ranges):
        best = max(best, pointer(ceiling, np.int32)[i])  # floats from 0 up are ordered as their bits are
    docs, done = pointer(search.docs, np.int32), np.float32(np.inf)
    for step in _PASS_STEPS:
        cut, count = np.float32(step * np.int32(best).view(np.float32)), 0
        if (
            step < _PASS_STEPS[1] and 4 * search.heap_size < search.k
        ):  # Matches are few, so one pass in order is the quickest.
            cut = np.float32(0)
        for group in range(0, ranges, 64):
            chosen = lanes_at_least(ceiling + 4 * group, np.float32(max(cut, search.floor, 1e-30)))
            if chosen:
                chosen &= ~lanes_at_least(ceiling + 4 * group, done)
            while chosen:
                number = group + trailing_zeros(chosen)
                chosen &= chosen - 1
                bits = _range_candidates(search, plan, number)
                while bits:
                    docs[count] = number << RANGE_BITS | trailing_zeros(bits)
                    bits &= bits - 1
                    count += 1
                if count > BLOCK - _RANGE:
                    clear_scores(search)
                    evaluate(search, plan, segment, first_slots(count))
                    count = 0
        clear_scores(search)
        evaluate(search, plan, segment, first_slots(count))
        done = cut
        if cut <= search.floor:
            return


@helper
def _is_narrow(search: Record, plan: Record, segment: Record) -> bool:
    """Whether so few documents are allowed that looking them all up costs less than reading the lists."""
    postings, room = 0, segment.docs // _NARROW
    for place in range(plan.lead_count):
        leaf = leaf_in(plan.leads, place)
        postings += leaf.df
        room = min(room, leaf.df) if leaf.needed else room
    room = min(room, postings // (_LOOKUP_COST * plan.lead_count))
    for word in range(bit_words(segment.docs) if room else 0):
        room -= popcount(pointer(search.allowed, np.int64)[word])
        if room <= 0:
            return False
    return room > 0


@helper
def rank_segment(search: Record, plan: Record, segment: Record) -> None:
    """Offer the collector every document of the open segment that may be among the best."""
    search.ceiling = search.shared = 0
    if search.allowed and plan.lead_count and _is_narrow(search, plan, segment):
        if begin_turn(search, plan, 0, ANY_LANGUAGE):
            evaluate_marked(search, plan, segment, pointer(search.allowed, np.int64))
        return
    for led in range(plan.lead_count):
        lead = leaf_in(plan.leads, led)
        is_possible = begin_turn(search, plan, led, ANY_LANGUAGE if lead.dense else lead.language)
        if not is_possible or search.rest + search.dense < search.floor:
            if plan.written and not lead.dense:  # other languages' leaves may follow
                continue
            return
        dense = sparse = postings = required = 0
        for place in range(1, plan.live_count):
            leaf = leaf_in(plan.live, place)
            required += leaf.required
            dense += leaf.dense
            sparse += not leaf.dense
            postings += 0 if leaf.dense else leaf.df
        may_prepare = search.room and not required
        is_long = may_prepare and lead.df * 256 > segment.docs
        if not search.ceiling and (lead.dense or (is_long and dense > 1)):
            _build_ceiling(search, plan, segment, search.room)
        if lead.dense:
            _follow_dense(search, plan, segment)
            return
        if not search.shared and may_prepare and _LOOKUP_COST * lead.df * sparse > postings + (segment.docs >> 8):
            _find_shared(search, plan, segment, search.room + _ceiling_bytes(segment.docs))
        follow_lead(search, plan, segment, lead, not required)


@helper
def ranking_room(plan: Record, segment: Record) -> int:
    """The bytes that ``rank_segment`` needs at ``room``. Short lists need none, nor does one that leads alone."""
    postings = 0
    for place in range(plan.lead_count):
        leaf = leaf_in(plan.leads, place)
        if leaf.needed and not leaf.dense and not place:
            return 0
        postings += leaf.df
    is_short = _LOOKUP_COST * postings * plan.lead_count <= segment.docs >> 8
    return 0 if is_short else _ceiling_bytes(segment.docs) + 16 * bit_words(segment.docs)
