"""Exact top-k BM25 for flat queries, with pruning in the manner of MaxScore (Turtle and Flood 1995).

Lists lead in turn, rarest first, and each lead's documents are scored in full by looking them up in the later
lists. That raises the k-th score early; the work stops once the lists still to lead cannot reach it together.
A lead skips the blocks whose bound is too low. Dense lists never lead one by one: their bounds for each range
of 16 documents are summed, and only the ranges that can reach the k-th score are visited, best first.
"""

import math

import numpy as np

from textlode.index.cursors import (
    CURSOR,
    allowed_slots,
    cursor_at,
    first_slots,
    read_docs,
    read_frequencies,
    segment_at,
)
from textlode.index.layout import BLOCK, BLOCK_BITS, MAX_IMPACT, RANGE_BITS, bit_words
from textlode.index.simd import lanes_at_least
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Record, address, int64, pointer, record, trailing_zeros
from textlode.search.execution.candidates import SEARCH, evaluate, hopeful, sift_down, term_score
from textlode.search.execution.partial_scores import follow_narrow, follow_partial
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
from textlode.search.execution.ties import settle_ties

_SEARCH_SIZE = SEARCH.itemsize
_NEWLINE = 10
_RANGE = 1 << RANGE_BITS
_LOOKUP_COST = 5  # looking a document up in a sparse list costs about as much as marking so many postings
_PASS_STEPS = (0.94, 0.86, 0.74, 0.0)  # each pass visits the ranges with at least this share of the best bound


@helper(forceinline=True)
def smooth_idf(df: float, documents: float) -> float:
    return math.log1p((documents - df + 0.5) / (df + 0.5))


@helper(forceinline=True)
def _range_count(docs: int) -> int:
    return bit_words(docs) * (64 >> RANGE_BITS)


@helper(forceinline=True)
def _ceiling_bytes(docs: int) -> int:
    return 4 * (_range_count(docs) + 64)


@helper
def _build_ceiling(search: Record, plan: Record, segment: Record, memory: int) -> None:
    """For each range, bound what the dense terms add: the sum of their bounds or, in a phrase, the least."""
    order, ceiling, count = pointer(plan.order, np.int64), pointer(memory, np.float32), _range_count(segment.docs)
    fresh = True
    for term in range(plan.excluded, plan.opened):
        cursor = record(order[term], CURSOR)
        ranges, step = pointer(cursor.ranges, np.uint8), np.float32(cursor.weight * search.unit)
        if not cursor.bits:
            continue
        if fresh:
            for i in range(count):
                ceiling[i] = step * np.float32(ranges[i])
        elif cursor.role == PHRASE:
            for i in range(count):
                ceiling[i] = min(ceiling[i], step * np.float32(ranges[i]))
        else:
            for i in range(count):
                ceiling[i] += step * np.float32(ranges[i])
        fresh = False
    for i in range(count, count + 64):
        ceiling[i] = -1
    search.ceiling = memory


@helper
def _find_shared(search: Record, plan: Record, segment: Record, first: int, memory: int) -> None:
    """Mark the documents that two sparse lists from ``first`` on have in common. The rest need no look-ups there."""
    order, docs, words = pointer(plan.order, np.int64), pointer(search.docs, np.int32), bit_words(segment.docs)
    shared, seen = pointer(memory, np.int64), pointer(memory + 8 * words, np.int64)
    for word in range(2 * words):
        shared[word] = 0
    for term in range(first, plan.opened):
        cursor = record(order[term], CURSOR)
        for block in range(0 if cursor.bits else cursor.blocks):
            for slot in range(read_docs(cursor, block, docs)):
                word, bit = int64(docs[slot]) >> 6, 1 << (docs[slot] & 63)
                shared[word] |= seen[word] & bit
                seen[word] |= bit
    search.shared = memory


@helper
def _follow_sparse(search: Record, plan: Record, segment: Record, first: int, lead: int, memory: int) -> None:
    """Score the documents of one sparse list."""
    order, sparse, dense, dense_count, others = pointer(plan.order, np.int64), 0.0, 0.0, 0, 0
    cursor = record(order[lead], CURSOR)
    for term in range(first, plan.opened if cursor.role != PHRASE else 0):
        other = record(order[term], CURSOR)
        dense_count += other.bits != 0
        others += 0 if other.bits or term == lead else other.df
        dense += other.bound if other.bits else 0.0
        sparse += 0.0 if other.bits or term == lead else other.bound
    if not search.ceiling and dense_count > 1 and not plan.required and cursor.df * 256 > segment.docs:
        _build_ceiling(search, plan, segment, memory)
    lookups = cursor.df * (plan.opened - first - dense_count - 1)
    if not search.shared and not plan.required and _LOOKUP_COST * lookups > others + (segment.docs >> 8):
        _find_shared(search, plan, segment, first, memory + _ceiling_bytes(segment.docs))
    docs, tfs = pointer(search.docs, np.int32), pointer(search.frequencies, np.int32)
    norms, reach = pointer(search.norms, np.float32), pointer(search.reach, np.float32)
    scores, ordinals = pointer(search.scores, np.float64), pointer(cursor.ordinals, np.int32)
    codes, norm_of = pointer(segment.length_codes, np.uint16), pointer(segment.norms, np.float32)
    weight, ceiling = np.float32(cursor.weight), pointer(search.ceiling, np.float32)
    unbounded = np.float32(0.0 if search.ceiling else dense)
    for block in range(cursor.blocks):
        if cursor.weight * search.unit * pointer(cursor.impacts, np.uint8)[block] + dense + sparse < search.floor:
            continue
        size = read_docs(cursor, block, docs)
        read_frequencies(cursor, block, tfs)
        for slot in range(size):
            norms[slot] = norm_of[codes[docs[slot]]]
        for slot in range(BLOCK):
            reach[slot] = term_score(weight, np.float32(tfs[slot]), norms[slot])
        for slot in range(BLOCK):
            scores[slot], ordinals[slot] = reach[slot], (block << BLOCK_BITS) + slot
            reach[slot] += unbounded
        for slot in range(size if search.ceiling else 0):
            reach[slot] += ceiling[docs[slot] >> RANGE_BITS]
        slots = first_slots(size) & hopeful(search, sparse)
        search.contested = allowed_slots(search.shared, docs, slots)
        slots &= search.contested | hopeful(search, 0.0)
        if slots:
            evaluate(search, plan, segment, first, lead, slots)


@helper
def _range_candidates(search: Record, plan: Record, first: int, number: int) -> int:
    """The documents of a range that might reach the top, a bit each."""
    order = pointer(plan.order, np.int64)
    if plan.required:
        bits = (1 << _RANGE) - 1
        for term in range(first, plan.opened):
            if record(order[term], CURSOR).role != OPTIONAL:
                bits &= pointer(record(order[term], CURSOR).bits, np.uint16)[number]
        return bits
    bits, reach = 0, 0.0
    for term in range(plan.opened - 1, first - 1, -1):  # a document needs a term beyond those that fall short together
        cursor = record(order[term], CURSOR)
        reach += cursor.weight * search.unit * pointer(cursor.ranges, np.uint8)[number]
        bits |= int64(pointer(cursor.bits, np.uint16)[number]) if reach >= search.floor else 0
    return bits


@helper
def _follow_dense(search: Record, plan: Record, segment: Record, first: int, memory: int) -> None:
    """Score the documents of the dense lists, range by range."""
    if not search.ceiling:
        _build_ceiling(search, plan, segment, memory)
    order, ranges, sparse, best = pointer(plan.order, np.int64), _range_count(segment.docs), 0.0, np.int32(0)
    for term in range(first, plan.opened):
        sparse += 0.0 if record(order[term], CURSOR).bits else record(order[term], CURSOR).bound
    for i in range(ranges):
        best = max(best, pointer(memory, np.int32)[i])  # floats from 0 up are ordered as their bits are
    search.contested = -1
    docs, done = pointer(search.docs, np.int32), np.float32(np.inf)
    for step in _PASS_STEPS:
        cut, count = np.float32(step * np.int32(best).view(np.float32)), 0
        for group in range(0, ranges, 64):
            least = np.float32(max(cut, search.floor - sparse, 1e-30))
            chosen = lanes_at_least(memory + 4 * group, least)
            if chosen:
                chosen &= ~lanes_at_least(memory + 4 * group, done)
            while chosen:
                number = group + trailing_zeros(chosen)
                chosen &= chosen - 1
                bits = _range_candidates(search, plan, first, number)
                while bits:
                    docs[count] = number << RANGE_BITS | trailing_zeros(bits)
                    bits &= bits - 1
                    count += 1
                if count > BLOCK - _RANGE:
                    evaluate(search, plan, segment, first, -1, first_slots(count))
                    count = 0
        evaluate(search, plan, segment, first, -1, first_slots(count))
        done = cut
        if cut <= search.floor - sparse:
            return


@helper
def _bound_terms(search: Record, plan: Record, slack: float) -> float:
    """Start on a segment. Returns the most that its lists add together."""
    order, total = pointer(plan.order, np.int64), 0.0
    search.ceiling, search.shared, search.unit = 0, 0, slack / MAX_IMPACT
    for term in range(plan.excluded, plan.opened):
        cursor = record(order[term], CURSOR)
        cursor.bound = cursor.weight * min(cursor.top * search.unit, 1.0)
        total += cursor.bound
    return total


@helper
def _follow_lists(search: Record, plan: Record, segment: Record, rest: float, memory: int) -> None:
    order = pointer(plan.order, np.int64)
    for lead in range(plan.excluded, plan.opened):
        cursor = record(order[lead], CURSOR)
        if rest < search.floor:
            return
        if plan.required and cursor.role == OPTIONAL:
            continue
        first = plan.excluded if plan.required else lead
        if cursor.bits:
            _follow_dense(search, plan, segment, first, memory)
            return
        _follow_sparse(search, plan, segment, first, lead, memory)
        if plan.required:
            return
        rest -= cursor.bound


@helper
def _weigh(plan: Record, counts: int, boosts: np.ndarray, documents: float, scale: float) -> None:
    """Give each term its idf, or each word of a phrase the sum of them all."""
    df, total = pointer(counts, np.int64), 0.0
    for i in range(plan.terms):
        idf = smooth_idf(np.float64(df[i]), documents)
        cursor_at(plan.cursors, i).weight = scale * idf * (boosts[i] if len(boosts) else 1.0)
        total += idf
    for i in range(plan.terms if pointer(plan.roles, np.uint8)[0] == PHRASE else 0):
        cursor_at(plan.cursors, i).weight = scale * total


@kernel
def top_k(
    program: bytes,
    segments: int,
    segment_count: int,
    statistics: int,
    scale: float,
    tables: tuple[int, int],
    typed: bytes,
    k: int,
    allowed: int,
    df: int,
    boosts: np.ndarray,
    partial_docs: np.ndarray,
    partial_scores: np.ndarray,
    out: np.ndarray,
) -> bool:
    """Run each query of a program whose row of ``out`` starts with NOT_RUN.

    The row becomes the number of hits, then their keys, best first. Returns whether every query has run.
    ``typed`` has each query's text and a line feed, unless ``k`` is 0. Ties are then settled, and the hits are cut to
    ``k`` if those are sure to be the best.
    ``statistics`` is the address of a float64 row for each language: its number of documents and, for each segment,
    what turns a stored bound into a bound on this ranking's saturation.
    ``df`` is 0 if the segments are the whole collection, or else the address of its df (int64) for each term in turn.

    The other arrays are empty unless the program is one line of optional terms. ``boosts`` multiply their weights.
    ``partial_docs`` ascend, and have ``partial_scores`` before the terms are added. They are cleared in ``allowed``.
    """
    widest = 0
    for number in range(segment_count):
        widest = max(widest, segment_at(segments, number).docs)
    scratch = np.empty(_SEARCH_SIZE + _ceiling_bytes(widest) + 16 * bit_words(widest), np.uint8)
    search, memory = record(scratch, SEARCH), address(scratch) + _SEARCH_SIZE
    scratch[:_SEARCH_SIZE] = 0
    following, finished, seen, text_stop = address(program), True, 0, -1
    for row in range(len(out)):
        first_line, text_start = following, text_stop + 1
        text_stop = text_start
        while k and typed[text_stop] != _NEWLINE:
            text_stop += 1
        search.heap, search.k = address(out) + 8 * (row * out.shape[1] + 1), out.shape[1] - 1
        search.size, search.floor, ready, is_last = 0, 0.0, True, False
        while not is_last:
            line = following
            terms, following = measure_line(line)
            seen, is_last = seen + terms, ends_query(following)
            if out[row, 0] != NOT_RUN:
                continue
            space = np.empty(plan_bytes(terms, segment_count), np.uint8)
            plan, followed = record(space, PLAN), 0
            ready &= read_line(plan, line, terms, segments, segment_count)
            own = pointer(statistics + 8 * plan.language * (segment_count + 1), np.float64)
            _weigh(plan, df + 8 * (seen - terms) if df else plan.df, boosts, own[0], scale)
            for number in range(segment_count if ready else 0):
                segment = segment_at(segments, number)
                search.allowed = allowed + (segment.base >> 3) if allowed else 0
                if not open_segment(plan, segment, number):
                    continue
                most = _bound_terms(search, plan, own[1 + number])
                if followed < len(partial_docs):
                    followed = follow_partial(search, plan, segment, partial_docs, partial_scores, followed)
                if most > 0 and most >= search.floor and not (allowed and follow_narrow(search, plan, segment)):
                    _follow_lists(search, plan, segment, most, memory)
            space[0] = 0  # keeps the plan alive to here
        finished &= ready
        if out[row, 0] != NOT_RUN or not ready:
            continue
        heap = pointer(search.heap, np.int64)
        for last in range(search.size - 1, 0, -1):
            key, heap[last] = heap[last], heap[0]
            sift_down(heap, last, key)
        out[row, 0], keys, text = search.size, out[row, 1 : 1 + search.size], address(typed) + text_start
        if k and not settle_ties(first_line, text, text_stop - text_start, segments, segment_count, tables, keys, k)[0]:
            out[row, 0] = min(search.size, k)
    scratch[0] = 0
    return finished
