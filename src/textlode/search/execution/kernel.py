"""The one kernel that runs every query.

Its *program* has, for each query, the text of a plan on one line, then a line of stems for each language (see
``bind``), then ``END``. A plan that was written from a tree has one line of terms, and then one of spellings.
"""

import numpy as np

from textlode.index.cursors import segment_at
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Record, address, bit_length, copy_bytes, pointer, record
from textlode.search.execution.all_matches import combine_leaves, combining_room, follow_leads
from textlode.search.execution.binding import BOUND, READING, READING_SIZE, STEM_ROOM, bind, open_segment
from textlode.search.execution.candidates import CONTEXT, SEARCH
from textlode.search.execution.collector import collector_bytes, start_collecting, write_hits
from textlode.search.execution.plan import NOT_RUN, PLAN, REFUSED
from textlode.search.execution.plan_reader import LINE_END, measure_plan, plan_bytes, read_plan
from textlode.search.execution.top_k import rank_segment, ranking_room

END = b"\n" * 8  # follows the lines of a query, which are read eight bytes at a time
NO_LINES = b"\n" + END  # follows a plan that needs none
_SEARCH_SIZE, _CONTEXT_SIZE, _END_SIZE = SEARCH.itemsize, CONTEXT.itemsize, len(END)
_FOR_ALL = np.zeros(1, READING).view(np.int64)


@helper
def _skip_lines(at: int, count: int) -> int:
    """The address after so many lines, or that of the empty line if it comes first."""
    while count and pointer(at, np.uint8)[0] != LINE_END:
        while pointer(at, np.uint8)[0] != LINE_END:
            at += 1
        at += 1
        count -= 1
    return at


@helper
def _search_segment(search: Record, plan: Record, segment: Record) -> None:
    if not search.k and follow_leads(search, plan, segment):
        return
    size = ranking_room(plan, segment) if search.k else combining_room(plan, segment)
    room = np.empty(size + 1, np.uint8)
    search.room = address(room) if size else 0
    if search.k:
        rank_segment(search, plan, segment)
    else:
        combine_leaves(search, plan, segment)
    room[0] = 0  # keeps it alive to here


@helper
def _run(search: Record, plan: Record, lines: int, allowed: int) -> None:
    """Run a plan in each language. A document has one, so none is found twice."""
    search.spellings = _skip_lines(lines, 1) if plan.written else 0
    for number in range(1 if plan.written else search.reading_count):
        reading = record(address(_FOR_ALL) if plan.written else search.readings + READING_SIZE * number, READING)
        terms = search.term_count
        status = bind(search, plan, reading, lines)
        lines = _skip_lines(lines, 1)
        search.term_count = search.term_count if status == BOUND else terms
        search.status = NOT_RUN if status == NOT_RUN else search.status
        for place in range(search.segment_count if status == BOUND and not search.status else 0):
            segment = segment_at(search.segments, place)
            search.allowed = allowed + (segment.base >> 3) if allowed else 0
            if open_segment(search, plan, segment, place):
                _search_segment(search, plan, segment)


@kernel
def run_plans(program: bytes, context: int, k: int, allowed: int, bits: int, out: np.ndarray) -> int:
    """Find the best ``k`` hits of each query, or with 0 count its matches and mark them in ``bits``, unless that is 0.

    ``allowed`` is the address of a bit set, or 0 for all documents. ``out`` has k + 1 places for each query: the keys
    of its hits, best first, and last their number, the count, REFUSED or NOT_RUN. Returns the least of those.
    """
    at, least = address(program), 1 << 62
    for first in range(0, len(out), k + 1):
        words, nodes, lines = measure_plan(at)
        stop = _skip_lines(lines, -1)
        shared = record(context, CONTEXT)
        collector_at = _SEARCH_SIZE + plan_bytes(words, nodes, shared.segment_count)
        terms_at = collector_at + (collector_bytes(k) if k else 0)
        typed_at = terms_at + 8 * words * shared.segment_count * max(shared.reading_count, 1)
        scratch = np.empty(typed_at + 6 * (stop - at) + STEM_ROOM * (words + 4), np.uint8)
        search, plan = record(scratch, SEARCH), record(address(scratch) + _SEARCH_SIZE, PLAN)
        copy_bytes(address(search), context, _CONTEXT_SIZE)
        last = segment_at(search.segments, search.segment_count - 1)
        search.doc_bits = bit_length(last.base + last.docs) if search.segment_count else 0
        search.terms = address(scratch) + terms_at
        search.typed = address(scratch) + typed_at
        search.term = search.typed + 4 * (stop - at)
        search.stems = search.term + (stop - at) + 3 * STEM_ROOM - at
        search.k = k
        search.bits = bits
        search.status = search.count = search.term_count = 0
        start_collecting(search, address(scratch) + collector_at)
        if read_plan(plan, at, words, nodes):
            _run(search, plan, lines, allowed)
            write_hits(search, plan, pointer(address(out) + 8 * first, np.int64))
        else:
            search.status = REFUSED
        out[first + k] = search.status or search.size + search.count
        least = min(least, out[first + k])
        scratch[0] = 0  # keeps it alive to here
        at = stop + _END_SIZE
    return least
