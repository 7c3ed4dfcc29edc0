"""Among hits with the same score, puts first those that spell the query's words as they were typed.

A hit's *distance* adds, for each term of the query that it has, 0 if it has a word of the query letter for letter,
1 if but for capitals, and 2 if only another form.
"""

import numpy as np

from textlode.analysis.characters import TABLES
from textlode.analysis.tokenizer import split_text
from textlode.index.cursors import cursor_at, find, form_at, open_list, open_positions, segment_at
from textlode.index.forms import LOWER, spelling_code
from textlode.index.layout import BLOCK, CAPITALS_MASK, WIDTH_MASK, form_code
from textlode.index.postings import Postings
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Pointer, Record, address, int64, pointer, record
from textlode.search.execution.candidates import LAST_DOC
from textlode.search.execution.program import (
    END,
    EXCLUDED,
    NOT_RUN,
    PLAN,
    ends_query,
    measure_line,
    plan_bytes,
    read_line,
)

SPELLING_TABLES = TABLES.ctypes.data, LOWER.ctypes.data
MOST_TYPED = 2000  # characters of a query
_UNTIED = -1


def with_spare(k: int) -> int:
    """A few more hits than are wanted show whether the last one's ties go on."""
    return k + 2 + (k >> 4)


@helper
def _distance(cursor: Record, typed: Pointer, count: int) -> int:
    """Of the posting that was found for the first slot."""
    open_positions(cursor, 0)
    least, before = 2, -1
    for index in range(cursor.next_position - 1, cursor.last_position):
        form = form_at(cursor, index)
        code = form_code(cursor.end, form) & ~WIDTH_MASK
        for word in range(count if form != before else 0):
            if typed[word] == code:
                return 0
            least = 1 if (typed[word] ^ code) & ~CAPITALS_MASK == 0 else least
        before = form
    return least


@helper
def _add_distances(
    plan: Record, segment: Record, number: int, typed: Pointer, count: int, keys: np.ndarray, out: np.ndarray
) -> None:
    scratch = np.zeros(BLOCK, np.int32)
    docs, terms = pointer(scratch, np.int32), pointer(plan.numbers + 8 * number * plan.terms, np.int64)
    for i in range(plan.terms):
        if terms[i] < 0 or pointer(plan.roles, np.uint8)[i] == EXCLUDED:
            continue
        cursor = cursor_at(plan.cursors, i)
        open_list(cursor, segment, terms[i])
        for place in range(len(keys)):
            doc = LAST_DOC - (keys[place] & LAST_DOC) - segment.base
            if out[place] != _UNTIED and 0 <= doc < segment.docs:
                docs[0] = doc
                out[place] += _distance(cursor, typed, count) if find(cursor, docs, 1) else 0
    scratch[0] = 0  # keeps the scratch memory alive to here


@helper
def _sort_ties(keys: np.ndarray, distances: np.ndarray) -> None:
    """A stable sort of each run of equal scores. There are few distances, so each takes one pass."""
    given, start = np.empty((2, len(keys)), np.int64), 0
    while start < len(keys):
        stop, least = start, distances[start]
        while stop < len(keys) and keys[stop] >> 32 == keys[start] >> 32:
            given[0, stop], given[1, stop], least = keys[stop], distances[stop], min(least, distances[stop])
            stop += 1
        done = start
        while done < stop:
            following = 1 << 62
            for place in range(start, stop):
                if given[1, place] == least:
                    keys[done], distances[done] = given[0, place], least
                    done += 1
                elif given[1, place] > least:
                    following = min(following, given[1, place])
            least = following
        start = stop


@helper
def settle_ties(
    line: int,
    text: int,
    size: int,
    segments: int,
    segment_count: int,
    tables: tuple[int, int],
    keys: np.ndarray,
    k: int,
) -> tuple[int, np.ndarray]:
    """Reorder ``keys``, which are the best first. With ``k`` 0, measure them all and not only the tied ones.

    ``line`` is the address of a query's lines, and ``text`` that of what was typed. ``tables`` is ``SPELLING_TABLES``.
    Returns whether a hit beyond the keys could belong among the first ``k``, or NOT_RUN, and their distances.
    """
    distances, tied = np.empty(len(keys), np.int64), 0
    for place in range(len(keys)):
        score = keys[place] >> 32
        equal = (place > 0 and keys[place - 1] >> 32 == score) or (
            place + 1 < len(keys) and keys[place + 1] >> 32 == score
        )
        distances[place] = (
            0 if score > 0 and (not k or (equal and score >= keys[min(k, len(keys)) - 1] >> 32)) else _UNTIED
        )
        tied += distances[place] == 0
    if not tied:
        return 0, distances
    spans = split_text(text, size, True, pointer(tables[0], np.uint8))[0]
    typed = pointer(spans, np.int32)
    for word in range(len(spans) >> 1):
        start, stop = int64(spans[2 * word]), int64(spans[2 * word + 1])
        typed[word] = spelling_code(pointer(text, np.uint8), start, stop, pointer(tables[1], np.uint16))
    while True:
        terms, following = measure_line(line)
        space = np.empty(plan_bytes(terms, segment_count), np.uint8)
        plan = record(space, PLAN)
        if not read_line(plan, line, terms, segments, segment_count):
            return NOT_RUN, distances
        for number in range(segment_count):
            _add_distances(plan, segment_at(segments, number), number, typed, len(spans) >> 1, keys, distances)
        space[0], line = 0, following  # keeps the plan alive to here
        if ends_query(following):
            break
    _sort_ties(keys, distances)
    return int64(0 < k < len(keys) and keys[k - 1] >> 32 == keys[-1] >> 32 and distances[k - 1] > 0), distances


@kernel
def _order_ties(
    program: bytes, text: bytes, segments: int, segment_count: int, tables: tuple[int, int], keys: np.ndarray, k: int
) -> tuple[int, np.ndarray]:
    return settle_ties(address(program), address(text), len(text), segments, segment_count, tables, keys, k)


def order_ties(postings: Postings, line: str, text: str, keys: np.ndarray, k: int) -> tuple[int, np.ndarray]:
    """``settle_ties``, for the terms of a query's line and the ``text`` that was typed."""
    given = (line + END).encode(errors="replace"), text[:MOST_TYPED].encode(errors="replace")
    while (found := _order_ties(*given, postings.address, len(postings.table), SPELLING_TABLES, keys, k))[0] < 0:
        postings.check_wanted()
    return found
