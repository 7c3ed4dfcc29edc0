"""Finds, in lists of words, those with a prefix, those that fit a wildcard and those a few edits away.

A word's *head* is its first four bytes, and a list keeps those in order. Its *shape* says in four bytes which letters
it has and how many, so a scan of the shapes leaves few words to look at.

Both are made on first use, since storing them would cost every index time and space.
"""

import re

import numpy as np

from textlode.core.lazy import on_demand
from textlode.index.string_lists import (
    NUMBER_BITS,
    NUMBER_MASK,
    StringList,
    StringLists,
    list_at,
    lower_bound,
    number_of,
    string_at,
)
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Pointer, address, int64, load64, pointer, shift_right, store64, trailing_zeros
from textlode.kernels.strings import PADDING, same_bytes

MAX_EDITS = 2
LONGEST_FUZZY = 64  # characters
_STAR, _ANY = b"*?"
_WILDCARD = re.compile(rb"[*?]|\Z").search
_STEP = 4096  # shapes
_ROOM, _ROOM_A_LIST = 2048, 64  # for the words that a search finds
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


@helper(forceinline=True)
def _head(at: int, length: int, filler: int) -> int:
    """The first four bytes as a number in their order, with ``filler`` for those that a short word lacks."""
    head = 0
    for i in range(4):
        head = head << 8 | (int64(pointer(at, np.uint8)[i]) if i < length else filler)
    return head << NUMBER_BITS


@kernel
def _sketch(data: np.ndarray, offsets: np.ndarray, shapes: bool, out: np.ndarray) -> None:
    """Write each word's shape, or its head above its number."""
    text = pointer(data, np.uint8)
    for i in range(len(out)):
        start, stop = offsets[i], offsets[i + 1]
        out[i] = _shape(text, start, stop) if shapes else _head(address(data) + start, stop - start, 0) | i


@helper
def automaton(pattern: int, length: int) -> tuple[np.ndarray, int]:
    """A table for ``fits``, and its last state.

    Each byte has two bit sets of states: those that it leads to from the one before, and those that it stays in. State
    i has read i of the pattern's bytes other than ``*``. A ``?`` reads a character's first byte, and stays for the
    others. One more row holds the current states.
    """
    table, state = np.zeros((257, 2, (length >> 6) + 1), np.int64), 0
    for i in range(length):
        code = int64(pointer(pattern, np.uint8)[i])
        is_star, is_any = code == _STAR, code == _ANY
        state += not is_star
        first, stop = (0, 256) if is_star or is_any else (code, code + 1)
        for byte in range(first, stop):
            table[byte, int64(is_star or (is_any and byte & 0xC0 == 0x80)), state >> 6] |= 1 << (state & 63)
    return table, state


@helper
def fits(table: np.ndarray, last: int, at: int, length: int) -> int:
    """Shift-and (Baeza-Yates and Gonnet 1992): an ``automaton``'s states move at once, so no byte is read twice."""
    for part in range(table.shape[2]):
        table[256, 0, part] = part == 0
    for i in range(length):
        byte, carry, alive = pointer(at, np.uint8)[i], 0, 0
        for part in range(table.shape[2]):
            before = table[256, 0, part]
            table[256, 0, part] = (before << 1 | carry) & table[byte, 0, part] | before & table[byte, 1, part]
            carry = shift_right(before, 63)
            alive |= table[256, 0, part]
        if not alive:
            return 0
    return table[256, 0, last >> 6] >> (last & 63) & 1


@kernel
def _matching(table: int, lists: int, pattern: bytes, literal: int, plain: bytes, out: np.ndarray) -> int:
    """The pattern has its padding, and starts with ``literal`` plain bytes. If not, ``plain`` has all such bytes."""
    start, length, size = address(pattern), len(pattern) - PADDING, 0
    states, last = automaton(start + literal, length - literal)
    letters = np.uint32(_shape(pointer(address(plain), np.uint8), 0, len(plain)) & _LETTERS)
    for place in range(lists):
        own = list_at(table, place)
        low, high = 0, own.count
        if literal:
            low = lower_bound(own.heads, 8, low, high, _head(start, literal, 0))
            high = lower_bound(own.heads, 8, low, high, _head(start, literal, 0xFF) + NUMBER_MASK)
        for slot in range(low, high):
            if not literal and letters & ~pointer(own.shapes, np.uint32)[slot]:
                continue
            word = pointer(own.heads, np.int64)[slot] & NUMBER_MASK if literal else slot
            if literal > 4 or last or length == literal or not (literal and pattern[literal - 1]):
                at, size_of_word = string_at(own, word)
                if size_of_word < literal + last or not same_bytes(at, start, literal):
                    continue
                if (last or length == literal) and not fits(states, last, at + literal, size_of_word - literal):
                    continue
            out[min(size, len(out) - 1)], size = number_of(own, word), size + 1
    return size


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
def _near(table: int, lists: int, word: bytes, limit: int, out: np.ndarray) -> int:
    """Write a row of a number and a distance for each word that is within the limit."""
    target, places, text = np.empty(len(word), np.int64), np.zeros(0x80, np.int64), pointer(address(word), np.uint8)
    m = at = size = 0
    while at < len(word):
        target[m], at = _character(text, at, len(word))
        places[target[m] & 0x7F] |= int64(target[m] < 0x80) << m
        m += 1
    shape, flags = _shape(text, 0, len(word)), np.empty(_STEP + 8, np.uint8)
    letters, shortest = np.uint32(shape & _LETTERS), np.uint32((shape >> _LETTER_BITS) - limit)
    for place in range(lists):
        own = list_at(table, place)
        for start in range(0, own.count, _STEP):
            shapes, count = pointer(own.shapes + 4 * start, np.uint32), min(_STEP, own.count - start)
            for i in range(count):  # an edit brings in at most one new character, and takes out at most one
                is_close = np.uint32(np.uint32(shapes[i] >> _LETTER_BITS) - shortest) <= np.uint32(2 * limit)
                gains, loses = shapes[i] & ~letters & _LETTERS, letters & ~shapes[i]
                flags[i] = is_close & _within(gains, limit) & _within(loses, limit)
            store64(address(flags) + count, 0)
            for first in range(0, count, 8):
                hopeful = load64(address(flags) + first)
                while hopeful:
                    other, hopeful = start + first + (trailing_zeros(hopeful) >> 3), hopeful & (hopeful - 1)
                    at, length = string_at(own, other)
                    distance = _distance(places, target, m, pointer(at, np.uint8), 0, length)
                    if distance <= limit:
                        row = min(size, len(out) - 1)
                        out[row, 0], out[row, 1], size = number_of(own, other), distance, size + 1
    return size


class WordList(StringList):
    def _sketches(self, shapes: bool) -> np.ndarray:
        _sketch(self.strings.data, self.strings.offsets, shapes, out := np.empty(self.count, np.int64))
        return out

    @on_demand
    def heads(self) -> np.ndarray:
        (heads := self._sketches(shapes=False)).sort()
        return heads

    @on_demand
    def shapes(self) -> np.ndarray:
        return self._sketches(shapes=True).astype(np.uint32)


def literal_length(pattern: bytes) -> int:
    """The bytes before a pattern's first wildcard."""
    return _WILDCARD(pattern).start()  # type: ignore[union-attr]


class WordLists(StringLists):
    """Each search gives the numbers of the words that it finds, a list after another."""

    @property
    def _room(self) -> int:
        return _ROOM + _ROOM_A_LIST * len(self.lists)

    def _matching(self, pattern: bytes, literal: int) -> np.ndarray:
        self.load("owners", "offsets", "data", "heads" if literal else "shapes")
        plain = b"" if literal else pattern.translate(None, b"*?")
        return self.collect(_matching, (self._room,), pattern + bytes(PADDING), literal, plain)

    def starting_with(self, prefix: str) -> np.ndarray:
        return self._matching((start := prefix.encode(errors="replace")) + b"*", len(start))

    def matching(self, pattern: str) -> np.ndarray:
        """Those that fit a pattern, in which ``*`` is any characters or none, and ``?`` is one."""
        return self._matching(text := pattern.encode(errors="replace"), literal_length(text))

    def near(self, word: str, limit: int) -> np.ndarray:
        """A row of a number and a distance for each word within ``limit`` edits, up to ``MAX_EDITS``."""
        if not 0 < len(word) <= LONGEST_FUZZY:
            return np.zeros((0, 2), np.int64)
        self.load("owners", "offsets", "data", "shapes")
        return self.collect(_near, (self._room, 2), word.encode(errors="replace"), limit)
