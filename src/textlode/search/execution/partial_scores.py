"""Scores the top-k kernel's candidates that come from no posting list: partly scored ones, and a narrow filter's.

A query that is not flat has its phrases, fields, prefixes and fuzzy words scored in full. The kernel adds the plain
words to those partial scores.
"""

import numpy as np

from textlode.index.cursors import CURSOR, first_slots
from textlode.index.layout import BLOCK, bit_words
from textlode.kernels.jit import helper
from textlode.kernels.pointers import Record, int64, pointer, popcount, record, trailing_zeros
from textlode.search.execution.candidates import evaluate
from textlode.search.execution.program import OPTIONAL

_NARROW = 128  # a filter is narrow if it allows under one document in so many,
_LOOKUP_COST = 4  # and looking them all up costs less than reading the lists, at so many postings each


@helper
def _dense_bound(plan: Record) -> tuple[float, float]:
    """The most that the dense lists add to a score, and the most that all do."""
    dense = total = 0.0
    for term in range(plan.excluded, plan.opened):
        cursor = record(pointer(plan.order, np.int64)[term], CURSOR)
        dense, total = dense + (cursor.bound if cursor.bits else 0.0), total + cursor.bound
    return dense, total


@helper
def _score_batch(search: Record, plan: Record, segment: Record, count: int) -> None:
    docs, scores, dense = pointer(search.docs, np.int32), pointer(search.scores, np.float64), _dense_bound(plan)[0]
    codes, norms = pointer(segment.length_codes, np.uint16), pointer(segment.norms, np.float32)
    for slot in range(count):
        pointer(search.norms, np.float32)[slot] = norms[codes[docs[slot]]]
        pointer(search.reach, np.float32)[slot] = scores[slot] + dense
    search.contested = -1
    evaluate(search, plan, segment, plan.excluded, plan.opened, first_slots(count))


@helper
def follow_partial(
    search: Record, plan: Record, segment: Record, scored: np.ndarray, partial_scores: np.ndarray, first: int
) -> int:
    """Finish the segment's documents in ``scored[first:]``, and clear them in ``allowed``. Returns where they end."""
    docs, scores = pointer(search.docs, np.int32), pointer(search.scores, np.float64)
    allowed, most, stop, count = pointer(search.allowed, np.uint8), _dense_bound(plan)[1], first, 0
    while stop < len(scored) and scored[stop] < segment.base + segment.docs:
        docs[count], scores[count] = scored[stop] - segment.base, partial_scores[stop]
        count, stop = count + (partial_scores[stop] + most >= search.floor), stop + 1
        if count == BLOCK:
            _score_batch(search, plan, segment, count)
            count = 0
    _score_batch(search, plan, segment, count)
    for i in range(first, stop):
        allowed[(scored[i] - segment.base) >> 3] &= ~(1 << (scored[i] & 7))
    return stop


@helper
def follow_narrow(search: Record, plan: Record, segment: Record) -> bool:
    """If few documents are allowed, score them all. Returns whether they were few."""
    allowed, words, postings, least = pointer(search.allowed, np.int64), bit_words(segment.docs), 0, segment.docs
    for term in range(plan.excluded, plan.opened):
        cursor = record(pointer(plan.order, np.int64)[term], CURSOR)
        postings, least = postings + cursor.df, least if cursor.role == OPTIONAL else min(least, int64(cursor.df))
    room = min(segment.docs // _NARROW, least, postings // (_LOOKUP_COST * max(plan.opened - plan.excluded, 1)))
    for word in range(words):
        room -= popcount(allowed[word])
        if room < 0:
            return False
    docs, scores, count = pointer(search.docs, np.int32), pointer(search.scores, np.float64), 0
    for word in range(words):
        bits = allowed[word]
        while bits:
            docs[count], scores[count] = word << 6 | trailing_zeros(bits), 0.0
            bits, count = bits & (bits - 1), count + 1
            if count == BLOCK:
                _score_batch(search, plan, segment, count)
                count = 0
    _score_batch(search, plan, segment, count)
    return True
