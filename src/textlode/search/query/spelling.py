"""Finds, in a list of words, those with a prefix, those that fit a wildcard and those a few edits away.

Each word has a four-byte sketch for each purpose. A scan of the sketches leaves few words to look at.
"""

import re

import numpy as np

from textlode.core.lazy import on_demand
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Pointer, address, int64, load64, pointer, shift_right, trailing_zeros
from textlode.kernels.strings import Strings, load_prefix, same_bytes

MAX_EDITS = 2
LONGEST_FUZZY = 64  # characters
_LETTER_BITS = 26  # a shape has a bit for each character, modulo this, and above those the word's length
_LETTERS, _LONGEST_SHAPE = (1 << _LETTER_BITS) - 1, (1 << 32 - _LETTER_BITS) - 1


@helper(forceinline=True)
def _character(text: Pointer, at: int, stop: int) -> tuple[int, int]:
    """A character's UTF-8 bytes as one integer, and where the next starts."""
    code, at = int64(text[at]), at + 1
    while code >= 0x80 and at < stop and text[at] & 0xC0 == 0x80:
        code, at = code << 8 | text[at], at + 1
    return code, at


@helper
def _shape(text: Pointer, at: int, stop: int) -> int:
    letters = length = 0
    while at < stop:
        code, at = _character(text, at, stop)
        letters, length = letters | 1 << int64(np.uint32(code) % np.uint32(_LETTER_BITS)), length + 1
    return min(length, _LONGEST_SHAPE) << _LETTER_BITS | letters


@kernel
def _sketch(data: np.ndarray, offsets: np.ndarray, shapes: bool, out: np.ndarray) -> None:
    """Write each word's shape, or its first four bytes."""
    text = pointer(data, np.uint8)
    for i in range(len(out)):
        start, stop = offsets[i], offsets[i + 1]
        out[i] = _shape(text, start, stop) if shapes else load_prefix(address(data) + start, stop - start)


@kernel
def _keep_prefixed(data: np.ndarray, offsets: np.ndarray, prefix: bytes, length: int, numbers: np.ndarray) -> int:
    kept = 0
    for number in numbers:
        start, numbers[kept] = offsets[number], number
        kept += offsets[number + 1] - start >= length and same_bytes(address(data) + start, address(prefix), length)
    return kept


def _automaton(pattern: bytes) -> np.ndarray:
    """For each byte, two bit sets of states: those that it leads to from the one before, and those that it stays in.

    State i has read i of the pattern's bytes other than ``*``. A ``?`` reads a character's first byte, and stays for
    the others.
    """
    codes = np.frombuffer(pattern, np.uint8)
    is_star, is_any = codes == ord("*"), codes == ord("?")
    states = np.cumsum(~is_star)
    table = np.zeros((256, 2, (len(codes) - int(is_star.sum()) >> 6) + 1), np.int64)

    def bits(chosen: np.ndarray) -> np.ndarray:
        found = np.zeros(table.shape[2], np.int64)
        np.bitwise_or.at(found, states[chosen] >> 6, 1 << (states[chosen] & 63))
        return found

    table[:, 0], table[:, 1] = bits(is_any), bits(is_star)
    table[0x80:0xC0, 0], table[0x80:0xC0, 1] = 0, bits(is_any | is_star)
    plain = ~(is_star | is_any)
    np.bitwise_or.at(table, (codes[plain], 0, states[plain] >> 6), 1 << (states[plain] & 63))
    return table


@kernel
def _keep_matching(data: np.ndarray, offsets: np.ndarray, table: np.ndarray, last: int, numbers: np.ndarray) -> int:
    """Shift-and (Baeza-Yates and Gonnet 1992): all states of ``_automaton`` move at once, so nothing is read twice."""
    kept, states = 0, np.empty(table.shape[2], np.int64)
    for number in numbers:
        for part in range(len(states)):
            states[part] = part == 0
        for at in range(offsets[number], offsets[number + 1]):
            carry = alive = 0
            for part in range(len(states)):
                before = states[part]
                states[part] = (before << 1 | carry) & table[data[at], 0, part] | before & table[data[at], 1, part]
                carry = shift_right(before, 63)
                alive |= states[part]
            if not alive:
                break
        numbers[kept] = number
        kept += states[last >> 6] >> (last & 63) & 1
    return kept


@helper
def _distance(places: np.ndarray, target: np.ndarray, m: int, text: Pointer, at: int, stop: int) -> int:
    """Insertions, deletions, substitutions and swaps of neighbours (Damerau 1964), a column at a time (Hyyrö 2003).

    ``places`` has, for each ASCII character, a bit for each of its places in ``target``, which has ``m`` characters.
    """
    up, down, same, before, distance = -1, 0, 0, 0, m
    while at < stop:
        code, at = _character(text, at, stop)
        equal = places[code] if code < 0x80 else 0
        for i in range(m if code >= 0x80 else 0):
            equal |= int64(target[i] == code) << i
        same = (((equal & up) + up) ^ up) | equal | down | ((~same & equal) << 1 & before)
        more, less = down | ~(same | up), same & up
        distance += (more >> m - 1 & 1) - (less >> m - 1 & 1)
        more = more << 1 | 1
        up, down, before = less << 1 | ~(same | more), more & same, equal
    return distance


@helper(forceinline=True)
def _within(bits: int, limit: int) -> bool:
    """Whether at most ``limit`` bits are set, which is up to two."""
    rest = np.uint32(bits & np.uint32(bits - (limit > 0)))
    return np.uint32(rest & np.uint32(rest - (limit > 1))) == 0


@kernel
def _near(data: np.ndarray, offsets: np.ndarray, shapes: np.ndarray, word: bytes, limit: int, out: np.ndarray) -> None:
    """Set ``out``, zeros padded to a multiple of eight, to one more than each distance that is within the limit."""
    target, places, text = np.empty(len(word), np.int64), np.zeros(0x80, np.int64), pointer(address(word), np.uint8)
    m = at = 0
    while at < len(word):
        target[m], at = _character(text, at, len(word))
        places[target[m] & 0x7F] |= int64(target[m] < 0x80) << m
        m += 1
    shape = _shape(text, 0, len(word))
    letters, shortest = np.uint32(shape & _LETTERS), np.uint32((shape >> _LETTER_BITS) - limit)
    for i in range(len(shapes)):  # an edit brings in at most one new character, and takes out at most one
        fits = np.uint32(np.uint32(shapes[i] >> _LETTER_BITS) - shortest) <= np.uint32(2 * limit)
        out[i] = fits & _within(shapes[i] & ~letters & _LETTERS, limit) & _within(letters & ~shapes[i], limit)
    for first in range(0, len(out), 8):
        hopeful = load64(address(out) + first)
        while hopeful:
            i, hopeful = first + (trailing_zeros(hopeful) >> 3), hopeful & (hopeful - 1)
            distance = _distance(places, target, m, pointer(data, np.uint8), offsets[i], offsets[i + 1])
            out[i] = distance + 1 if distance <= limit else 0


class WordList:
    def __init__(self, words: Strings) -> None:
        self.words = words

    def _sketches(self, shapes: bool) -> np.ndarray:
        _sketch(self.words.data, self.words.offsets, shapes, out := np.empty(len(self.words), np.uint32))
        return out

    @on_demand
    def _heads(self) -> np.ndarray:
        return self._sketches(shapes=False)

    @on_demand
    def _shapes(self) -> np.ndarray:
        return self._sketches(shapes=True)

    def starting_with(self, prefix: str) -> np.ndarray:
        """The numbers of the words that start with a prefix."""
        start = prefix.encode(errors="replace")
        heads = self._heads if len(start) >= 4 else self._heads & (1 << 8 * len(start)) - 1
        numbers = np.flatnonzero(heads == int.from_bytes(start[:4], "little"))
        return numbers[: _keep_prefixed(self.words.data, self.words.offsets, start + bytes(8), len(start), numbers)]

    def matching(self, pattern: str) -> np.ndarray:
        """The numbers of the words that fit a pattern, in which ``*`` is any characters or none, and ``?`` is one."""
        prefix = re.split(r"[*?]", pattern, maxsplit=1)[0]
        numbers = self.starting_with(prefix) if prefix else np.arange(len(self.words))
        if pattern == f"{prefix}*":
            return numbers
        text, offsets = pattern.encode(errors="replace"), self.words.offsets
        shortest = len(text) - text.count(b"*")
        numbers = numbers[offsets[numbers + 1] - offsets[numbers] >= shortest]
        if not len(numbers):
            return numbers
        return numbers[: _keep_matching(self.words.data, offsets, _automaton(text), shortest, numbers)]

    def equal_to(self, word: str) -> np.ndarray:
        numbers, offsets = self.starting_with(word), self.words.offsets
        return numbers[offsets[numbers + 1] - offsets[numbers] == len(word.encode(errors="replace"))]

    def near(self, word: str, limit: int) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of the words within ``limit`` edits, up to ``MAX_EDITS``, and their distances."""
        out = np.zeros(len(self.words) + 7 & -8, np.uint8)
        if 0 < len(word) <= LONGEST_FUZZY:
            _near(self.words.data, self.words.offsets, self._shapes, word.encode(errors="replace"), limit, out)
        numbers = np.flatnonzero(out > 0)
        return numbers, out[numbers] - 1
