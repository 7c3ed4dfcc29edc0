"""Kernels that mark a query's matches in one field's tokens, and choose the passage that shows them best."""

import numpy as np

from textlode.kernels.jit import helper, kernel

ANY = -1  # in a pattern, in place of a slop: each of the leaf's terms matches by itself
_HEADER = 3


@helper
def _holds_all(terms: np.ndarray, first: int, stop: int, pattern: np.ndarray, begin: int, end: int) -> bool:
    """Whether tokens ``first:stop`` have each term of ``pattern[begin:end]`` as often as it is named there."""
    for i in range(begin, end):
        lacking = 0
        for j in range(begin, end):
            lacking += pattern[j] == pattern[i]
        at = first
        while lacking and at < stop:
            lacking -= terms[at] == pattern[i]
            at += 1
        if lacking:
            return False
    return True


@helper
def _mark_leaves(
    terms: np.ndarray, pattern: np.ndarray, leaves: np.ndarray, ends: np.ndarray, work: np.ndarray
) -> None:
    """Where a match starts, set ``leaves`` to its leaf and ``ends`` to its last token. ``work`` has a place a term.

    ``pattern`` holds, for each leaf, its number of terms, its slop or ANY, and its terms.
    """
    begin = leaf = 0
    while begin < len(pattern):
        size, slop, begin, leaf = pattern[begin], pattern[begin + 1], begin + 2, leaf + 1
        for i in range(begin, begin + size):
            work[pattern[i]] = leaf
        covered = 0  # for a loose phrase, the end of the last window that held it
        for at in range(len(terms)):
            if terms[at] < 0 or work[terms[at]] != leaf:
                continue
            last, stop = at, min(at + size + slop, len(terms))
            if slop == 0:
                matched = 0
                while at + matched < stop and terms[at + matched] == pattern[begin + matched]:
                    matched += 1
                last = stop - 1 if matched == size else -1
            elif slop > 0:
                covered = (
                    stop if covered < stop and _holds_all(terms, at, stop, pattern, begin, begin + size) else covered
                )
                last = at if at < covered else -1
            if last > ends[at]:
                leaves[at], ends[at] = leaf, last
        begin += size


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
        while first < at and (
            ends[first] < 0 or not 0 <= spans[ends[at], 1] - spans[first, 0] <= length or spans[at, 0] < spans[first, 0]
        ):
            if ends[first] >= 0:
                inside[leaves[first]] -= 1
                different -= inside[leaves[first]] == 0
            first += 1
        if different > best:
            best, start, stop = different, spans[first, 0], spans[ends[at], 1]
    return best, start, stop


@helper
def _widen(start: int, stop: int, spans: np.ndarray, words: int, size: int, length: int) -> tuple[int, int]:
    """Grow a stretch to about ``length``, a third of the room before it and the rest after, ending between words."""
    wanted = max(0, min(start - max(length - (stop - start), 0) // 3, size - length))
    first, last = start if wanted else 0, size if wanted + length >= size else stop
    for word in range(words):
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
    spans: np.ndarray,
    words: int,
    size: int,
    length: int,
) -> np.ndarray:
    """Return how many leaves the best passage shows, its start and stop, then each match's start and stop within it.

    ``keys`` are position << 32 | term, with terms below ``vocabulary``. The field's first token is at
    position ``base``. ``spans`` are its tokens' characters, whole addresses after the ``words``,
    and ``size`` is its length in characters.
    """
    terms, leaves, ends = np.empty(len(spans), np.int64), np.empty(len(spans), np.int64), np.empty(len(spans), np.int64)
    for at in range(len(spans)):
        terms[at] = ends[at] = -1
    for key in keys:
        if 0 <= (key >> 32) - base < len(terms):
            terms[(key >> 32) - base] = key & 0xFFFFFFFF
    _mark_leaves(terms, pattern, leaves, ends, np.zeros(vocabulary, np.int64))
    shown, start, stop = _best_stretch(leaves, ends, spans, length, np.zeros(len(pattern), np.int64))
    start, stop = _widen(start, stop, spans, words, size, length)
    out, count = np.empty(_HEADER + 2 * len(keys), np.int64), _HEADER
    out[0], out[1], out[2] = shown, start, stop
    for at in range(len(ends)):
        if ends[at] >= 0 and start <= spans[at, 0] and spans[ends[at], 1] <= stop:
            out[count], out[count + 1] = spans[at, 0] - start, spans[ends[at], 1] - start
            count += 2
    return out[:count]
