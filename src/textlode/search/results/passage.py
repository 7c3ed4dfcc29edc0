"""Kernels that mark a query's matches in one field's tokens, and choose the passage that shows them best."""

import numpy as np

from textlode.analysis.tokenizer import character_spans
from textlode.index.postings import WIDTH_SHIFT
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import pointer

ANY = -1  # in a pattern, in place of a slop: each of the leaf's terms matches by itself
HEADER = 3
_WORD, _WHOLE, _WIDTH = range(3)  # what is known of each position: a term, a term that covers more, and how many


@helper(forceinline=True)
def _width(terms: np.ndarray, at: int, term: int) -> int:
    """How many words a term covers from one on, or 0 if it is not there."""
    return 1 if terms[at, _WORD] == term else terms[at, _WIDTH] if terms[at, _WHOLE] == term else 0


@helper
def _holds_all(terms: np.ndarray, first: int, stop: int, pattern: np.ndarray, begin: int, end: int) -> bool:
    """Whether words ``first:stop`` have each term of ``pattern[begin:end]`` as often as it is named there."""
    for i in range(begin, end):
        lacking = 0
        for j in range(begin, end):
            lacking += pattern[j] == pattern[i]
        at = first
        while lacking and at < stop:
            lacking -= _width(terms, at, pattern[i]) > 0
            at += 1
        if lacking:
            return False
    return True


@helper
def _mark_leaves(terms: np.ndarray, pattern: np.ndarray, leaves: np.ndarray, ends: np.ndarray, work: np.ndarray) -> int:
    """Where a match starts, set ``leaves`` to its leaf and ``ends`` to its last word. Returns the number of leaves.

    ``pattern`` holds, for each leaf, its number of terms, its slop or ANY, and its terms. ``work`` has a place for each
    term, and one for none.
    """
    begin = leaf = 0
    while begin < len(pattern):
        size, slop, begin, leaf = pattern[begin], pattern[begin + 1], begin + 2, leaf + 1
        for i in range(begin, begin + size):
            work[pattern[i]] = leaf
        covered = 0  # for a loose phrase, the end of the last window that held it
        for at in range(len(terms)):
            has_whole = work[terms[at, _WHOLE]] == leaf
            if work[terms[at, _WORD]] != leaf and not has_whole:
                continue
            last, stop = at + terms[at, _WIDTH] - 1 if has_whole else at, min(at + size + slop, len(terms))
            if slop == 0:
                matched, stop = 0, at
                while matched < size and stop < len(terms) and _width(terms, stop, pattern[begin + matched]):
                    matched, stop = matched + 1, stop + _width(terms, stop, pattern[begin + matched])
                last = stop - 1 if matched == size else -1
            elif slop > 0:
                covered = (
                    stop if covered < stop and _holds_all(terms, at, stop, pattern, begin, begin + size) else covered
                )
                last = last if at < covered else -1
            if last > ends[at]:
                leaves[at], ends[at] = leaf, min(last, len(terms) - 1)
        begin += size
    return leaf


@helper
def _best_stretch(
    leaves: np.ndarray, ends: np.ndarray, spans: np.ndarray, length: int, inside: np.ndarray
) -> tuple[int, int, int]:
    """The earliest stretch of at most ``length`` with the most different leaves: their number, its start and stop."""
    best = start = stop = first = different = 0
    for at in range(len(ends)):
        if ends[at] < 0:
            continue
        different += inside[leaves[at]] == 0
        inside[leaves[at]] += 1
        while first < at and (ends[first] < 0 or spans[ends[at], 1] - spans[first, 0] > length):
            if ends[first] >= 0:
                inside[leaves[first]] -= 1
                different -= inside[leaves[first]] == 0
            first += 1
        if different > best:
            best, start, stop = different, spans[first, 0], spans[ends[at], 1]
    return best, start, stop


@helper
def _widen(start: int, stop: int, spans: np.ndarray, size: int, length: int) -> tuple[int, int]:
    """Grow a stretch to about ``length``, a third of the room before it and the rest after, ending between words."""
    wanted = max(0, min(start - max(length - (stop - start), 0) // 3, size - length))
    first, last = start if wanted else 0, size if wanted + length >= size else stop
    for word in range(len(spans)):
        if wanted <= spans[word, 0] < first:
            first = spans[word, 0]
        if last < spans[word, 1] <= wanted + length:
            last = spans[word, 1]
    return first, last if last > first else min(first + length, size)


@kernel
def find_passage(
    keys: np.ndarray,
    base: int,
    pattern: np.ndarray,
    vocabulary: int,
    marks: np.ndarray,
    text: bytes,
    spans: np.ndarray,
    tables: int,
    size: int,
    length: int,
    out: np.ndarray,
) -> int:
    """Write how many leaves the best passage shows, its start and stop, then each match's start and stop within it.

    Returns how many numbers those are. ``keys`` are those of ``Postings.positions``, with terms below ``vocabulary``.
    ``marks`` are matches that are known already: rows of a first and a last position, and a number for the leaf. The
    field's first word is at position ``base``, and ``size`` is its length in characters. Its words are those of
    ``text`` or, if that is empty, at the characters that ``spans`` gives.
    """
    if len(text):
        spans, wholes = character_spans(text, size, True, pointer(tables, np.uint8))
        spans = spans[: len(spans) - len(wholes)]
    terms, leaves, ends = (
        np.empty((len(spans), 3), np.int64),
        np.empty(len(spans), np.int64),
        np.empty(len(spans), np.int64),
    )
    for at in range(len(spans)):
        terms[at, _WORD] = terms[at, _WHOLE] = vocabulary
        terms[at, _WIDTH], ends[at] = 0, -1
    for key in keys:
        at, width, term = (key >> 32) - base, (key & 0xFFFFFFFF) >> WIDTH_SHIFT, key & ((1 << WIDTH_SHIFT) - 1)
        if 0 <= at < len(terms) and width == 1:
            terms[at, _WORD] = term
        elif 0 <= at < len(terms) and width > terms[at, _WIDTH]:
            terms[at, _WHOLE], terms[at, _WIDTH] = term, width
    count = known = _mark_leaves(terms, pattern, leaves, ends, np.zeros(vocabulary + 1, np.int64))
    for row in range(len(marks)):
        at, last = marks[row, 0] - base, marks[row, 1] - base
        if 0 <= at <= last < len(terms) and last > ends[at]:
            leaves[at], ends[at] = known + 1 + marks[row, 2], last
            count = max(count, leaves[at])
    shown, start, stop = _best_stretch(leaves, ends, spans, length, np.zeros(count + 1, np.int64))
    start, stop = _widen(start, stop, spans, size, length)
    count = HEADER
    out[0], out[1], out[2] = shown, start, stop
    for at in range(len(ends)):
        if ends[at] >= 0 and start <= spans[at, 0] and spans[ends[at], 1] <= stop:
            out[count], out[count + 1] = spans[at, 0] - start, spans[ends[at], 1] - start
            count += 2
    return count
