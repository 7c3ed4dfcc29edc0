"""Among hits with the same score, puts first those that spell the query's words as they were typed.

A hit's *distance* adds, for each term of the query that it has, 0 if it has a word of the query letter for letter,
1 if but for capitals, and 2 if only another form. The plan's kernel measures its own hits. Other rankings' are
measured here, afterwards.
"""

from collections.abc import Iterable

import numpy as np

from textlode.analysis.tokenizer import index_spans
from textlode.index.cursors import (
    CURSOR,
    CURSOR_SIZE,
    find,
    first_slots,
    form_at,
    has_forms,
    next_slot,
    occurrences_of,
    open_list,
    segment_at,
)
from textlode.index.forms import LOWER, spelling_code
from textlode.index.layout import BLOCK, CAPITALS_MASK, WIDTH_MASK, form_code
from textlode.index.postings import Postings
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Pointer, Record, address, pointer, record
from textlode.search.execution.ordering import from_keys
from textlode.search.execution.plan_reader import LINE_END, TAB
from textlode.search.query.tree import Leaf

_MOST_TYPED, _MOST_TERMS = 2000, 200  # characters of a query, and terms
_EXPANDED = frozenset("*?~")  # a leaf with one of these in its label was not typed in any form
DISTANCE_ROOM = CURSOR_SIZE + 4 * BLOCK


def is_typed(leaf: Leaf) -> bool:
    return _EXPANDED.isdisjoint(leaf.label)


def spellings_line(text: str) -> str:
    """The words of a query's text as they were typed, each after a tab."""
    text = text[:_MOST_TYPED].replace("\t", " ").replace("\n", " ")
    if text.isascii() and text.replace(" ", "").isalpha():
        return "\t" + text.replace(" ", "\t")
    return "".join(f"\t{text[start:stop]}" for start, stop in index_spans(text)[0].tolist())


@helper(forceinline=True)
def typed_code(at: int, length: int) -> int:
    return spelling_code(pointer(at, np.uint8), 0, length, pointer(LOWER, np.uint16))


@helper
def read_spellings(at: int, typed: Pointer) -> int:
    """Write the code of each word of a ``spellings_line``, and return how many there are."""
    count = 0
    while pointer(at, np.uint8)[0] == TAB:
        at, length = at + 1, 0
        while pointer(at, np.uint8)[length] != TAB and pointer(at, np.uint8)[length] != LINE_END:
            length += 1
        typed[count] = typed_code(at, length)
        count += 1
        at += length
    return count


@helper
def _distance(cursor: Record, slot: int, typed: Pointer, count: int) -> int:
    """That of one term, in the posting that was found for a slot."""
    varied, least, before = has_forms(cursor, slot), 2, -1
    first, stop = occurrences_of(cursor, slot) if varied else (0, 1)
    for index in range(first, stop):
        form = form_at(cursor, index) if varied else 0
        code = form_code(cursor.end, form) & ~WIDTH_MASK
        for word in range(count if form != before else 0):
            if typed[word] == code:
                return 0
            least = 1 if (typed[word] ^ code) & ~CAPITALS_MASK == 0 else least
        before = form
    return least


@helper
def add_distances(
    terms: tuple[int, int, int, int],
    typed: Pointer,
    typed_count: int,
    docs: Pointer,
    count: int,
    out: Pointer,
    room: int,
) -> None:
    """Write the distances of some ascending documents. ``room`` is the address of ``DISTANCE_ROOM`` bytes.

    ``terms`` is the segments and their count, then the address and the count of rows: a term's number in each segment.
    """
    segments, segment_count, numbers, term_count = terms[0], terms[1], pointer(terms[2], np.int64), terms[3]
    cursor, batch, stop = record(room, CURSOR), pointer(room + CURSOR_SIZE, np.int32), 0
    for number in range(segment_count):
        segment, first = segment_at(segments, number), stop
        while stop < count and docs[stop] < segment.base + segment.docs:
            out[stop] = 0
            stop += 1
        for row in range(term_count if first < stop else 0):
            term = numbers[row * segment_count + number]
            for earlier in range(row):  # a term counts once, however often it was typed
                term = -1 if numbers[earlier * segment_count + number] == term else term
            if term >= 0:
                open_list(cursor, segment, term)
            for start in range(first, stop if term >= 0 else 0, BLOCK):
                for slot in range(min(stop - start, BLOCK)):
                    batch[slot] = docs[start + slot] - segment.base
                slots = find(cursor, batch, first_slots(min(stop - start, BLOCK)))
                while slots:
                    slot, slots = next_slot(slots)
                    out[start + slot] += _distance(cursor, slot, typed, typed_count)


@kernel
def _measure(segments: int, numbers: np.ndarray, spellings: bytes, docs: np.ndarray, out: np.ndarray) -> None:
    room = np.empty(DISTANCE_ROOM + 4 * len(spellings), np.uint8)
    typed = pointer(address(room) + DISTANCE_ROOM, np.int32)
    terms, count = (
        (segments, numbers.shape[1], address(numbers), len(numbers)),
        read_spellings(address(spellings), typed),
    )
    add_distances(terms, typed, count, pointer(docs, np.int64), len(docs), pointer(out, np.int64), address(room))
    room[0] = 0  # keeps it alive to here


def distances(postings: Postings, leaves: Iterable[Leaf], text: str, keys: np.ndarray) -> np.ndarray:
    """Each hit's distance from a query, or 0 if it has no score."""
    terms = list(dict.fromkeys(term for leaf in filter(is_typed, leaves) for term in leaf.terms))[:_MOST_TERMS]
    docs, scores = from_keys(keys)
    order, found = np.argsort(docs), np.zeros((2, len(docs)), np.int64)
    line = (spellings_line(text) + "\n").encode(errors="replace")
    _measure(postings.address, postings.find(terms).numbers.T.copy(), line, docs[order], found[0])
    found[1, order] = found[0]
    return found[1] * (scores > 0)


def settle_ties(postings: Postings, leaves: Iterable[Leaf], text: str, keys: np.ndarray, k: int) -> bool:
    """Reorder ``keys``, which are the best first. Returns whether a hit beyond them could be among the first ``k``."""
    scores = keys >> 32
    if not (is_new := np.diff(scores, prepend=-1) != 0)[: k + 1].all():
        found = distances(postings, leaves, text, keys)
        order = np.lexsort([found, np.cumsum(is_new)])
        keys[:] = keys[order]
        return bool(k < len(keys) and scores[k - 1] == scores[-1] and found[order[k - 1]])
    return False
