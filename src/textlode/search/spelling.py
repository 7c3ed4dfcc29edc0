"""Kernels that scan a list of words for a prefix, or for those a few edits away."""

import numpy as np

from textlode.core.jit import helper, kernel
from textlode.core.pointers import Pointer, int64, pointer
from textlode.core.strings import Strings, same_bytes

MAX_EDITS = 2


@kernel
def _with_prefix(data: int, offsets: np.ndarray, prefix: int, length: int, found: np.ndarray) -> None:
    for i in range(len(found)):
        found[i] = offsets[i + 1] - offsets[i] >= length and same_bytes(data + offsets[i], prefix, length)


def with_prefix(words: Strings, prefix: str) -> np.ndarray:
    """A mask of the words that start with a prefix."""
    start, found = Strings.of([prefix]), np.empty(len(words), np.bool_)
    _with_prefix(words.data.ctypes.data, words.offsets, start.data.ctypes.data, int(start.offsets[1]), found)
    return found


@helper
def _characters(text: Pointer, size: int, out: np.ndarray) -> int:
    """Write each character as its UTF-8 bytes in one integer. Stops counting when ``out`` is full."""
    count = 0
    for i in range(size):
        if text[i] & 0xC0 == 0x80:
            out[count - 1] = out[count - 1] << 8 | text[i]
        elif count == len(out):
            break
        else:
            out[count] = text[i]
            count += 1
    return count


@helper
def _distance(left: np.ndarray, m: int, right: np.ndarray, n: int, limit: int, rows: np.ndarray) -> int:
    """Insertions, deletions, substitutions and swaps of neighbours (Damerau 1964); limit + 1 if there are more."""
    for j in range(n + 1):
        rows[0, j] = j
    for i in range(1, m + 1):
        now, last, before = i & 3, (i - 1) & 3, (i - 2) & 3
        rows[now, 0] = least = i
        for j in range(1, n + 1):
            cost = min(rows[last, j] + 1, rows[now, j - 1] + 1, rows[last, j - 1] + int64(left[i - 1] != right[j - 1]))
            if i > 1 and j > 1 and left[i - 1] == right[j - 2] and left[i - 2] == right[j - 1]:
                cost = min(cost, rows[before, j - 2] + 1)
            rows[now, j], least = cost, min(least, cost)
        if least > limit:
            return limit + 1
    return min(rows[m & 3, n], limit + 1)


@kernel
def _distances(data: int, offsets: np.ndarray, word: int, size: int, limit: int, out: np.ndarray) -> None:
    target, other = np.empty(size, np.int64), np.empty(size + limit + 1, np.int64)
    m, letters = _characters(pointer(word, np.uint8), size, target), 0
    rows = np.empty((4, len(other) + 1), np.int64)
    for j in range(m):
        letters |= 1 << (target[j] & 63)
    for i in range(len(out)):
        out[i], length, foreign = limit + 1, offsets[i + 1] - offsets[i], 0
        if m - limit <= length <= size + 4 * limit:
            n = _characters(pointer(data + offsets[i], np.uint8), length, other)
            for j in range(n):  # each character that the word lacks takes an edit
                foreign += ~letters >> (other[j] & 63) & 1
            if abs(n - m) <= limit and foreign <= limit:
                out[i] = _distance(target, m, other, n, limit, rows)


def distances(words: Strings, word: str, limit: int) -> np.ndarray:
    """Each word's edit distance from ``word``, or ``limit + 1`` if that is more than the limit."""
    target, out = Strings.of([word]), np.empty(len(words), np.int8)
    _distances(words.data.ctypes.data, words.offsets, target.data.ctypes.data, int(target.offsets[1]), limit, out)
    return out
