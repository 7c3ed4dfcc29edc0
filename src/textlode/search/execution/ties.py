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
    form_at,
    has_forms,
    occurrences_of,
    open_list,
    segment_at,
)
from textlode.index.forms import LOWER, spelling_code
from textlode.index.layout import BLOCK, CAPITALS_MASK, WIDTH_MASK, form_code
from textlode.index.postings import Postings
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Pointer, Record, address, int64, pointer, record
from textlode.search.execution.ordering import from_keys
from textlode.search.query.tree import Leaf

_MOST_TYPED, _MOST_TERMS = 2000, 200  # characters of a query, and terms
_EXPANDED = frozenset("*?~")  # a leaf with one of these in its label was not typed in any form
_TAB, _LINE_END = b"\t\n"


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
    while pointer(at, np.uint8)[0] == _TAB:
        at, length = at + 1, 0
        while pointer(at, np.uint8)[length] != _TAB and pointer(at, np.uint8)[length] != _LINE_END:
            length += 1
        typed[count] = typed_code(at, length)
        count += 1
        at += length
    return count


@helper
def distance(cursor: Record, slot: int, typed: Pointer, count: int) -> int:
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


@kernel
def _add_distances(segments: int, numbers: np.ndarray, spellings: bytes, docs: np.ndarray, out: np.ndarray) -> None:
    """``numbers`` is as ``Postings.find`` gives it, and ``docs`` ascend."""
    scratch = np.empty(CURSOR_SIZE // 4 + BLOCK + len(spellings), np.int32)
    cursor, batch = record(scratch, CURSOR), pointer(address(scratch) + CURSOR_SIZE, np.int32)
    typed = pointer(address(batch) + 4 * BLOCK, np.int32)
    count, stop = read_spellings(address(spellings), typed), 0
    for number in range(len(numbers)):
        segment, first = segment_at(segments, number), stop
        while stop < len(docs) and docs[stop] < segment.base + segment.docs:
            stop += 1
        for i in range(numbers.shape[1] if first < stop else 0):
            if numbers[number, i] >= 0:
                open_list(cursor, segment, numbers[number, i])
                for place in range(first, stop):
                    batch[0] = int64(docs[place]) - segment.base
                    out[place] += distance(cursor, 0, typed, count) if find(cursor, batch, 1) else 0
    scratch[0] = 0  # keeps the scratch memory alive to here


def distances(postings: Postings, leaves: Iterable[Leaf], text: str, keys: np.ndarray) -> np.ndarray:
    """Each hit's distance from a query, or 0 if it has no score."""
    terms = list(dict.fromkeys(term for leaf in filter(is_typed, leaves) for term in leaf.terms))[:_MOST_TERMS]
    docs, scores = from_keys(keys)
    order, found = np.argsort(docs), np.zeros((2, len(docs)), np.int64)
    line = (spellings_line(text) + "\n").encode(errors="replace")
    _add_distances(postings.address, postings.find(terms).numbers, line, docs[order], found[0])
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
