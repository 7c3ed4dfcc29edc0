"""Finds what the tokenizer passes over or cuts up, but models need: emoticons, other marks, and unspaced text."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from textlode.analysis.characters import MARK, SINGLE, TABLES, character
from textlode.analysis.scanning import byte_finder
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Pointer, address, int64, pointer, shift_right, trailing_zeros
from textlode.kernels.strings import Strings, StringTable

UNSPACED = -1  # in place of a mark's number: a run of characters of a script that is written without spaces

# What may stand beside a mark is a sum of these. A text starts with a space, and ends with a space and an end.
_SPACE, _DIGIT, _LETTER, _OTHER, _END = 1, 2, 4, 8, 16
_NO_WORD, _ANY = _SPACE | _OTHER, 15
# Emoji that the tokenizer's ranges leave out, such as stars, clocks and the letters of flags.
_EMOJI = (0x203C, 0x203C), (0x2049, 0x2049), (0x231A, 0x231B), (0x23E9, 0x23FA), (0x2B05, 0x2B55), (0x1F000, 0x1F2FF)
_SYMBOLS = (0xA2, 0xA5), (0x20A0, 0x20C0), (0x2190, 0x21FF), (0x25B2, 0x25C7)  # currencies, arrows and triangles
# Each mark has one of these among its first three bytes.
_rare_bytes = byte_finder(
    b"!!", b"$%", b"++", b"--", b":=", b"??", b"\\\\", b"^_", b"\xc2\xc2", b"\xd8\xd8", b"\xe0\xff"
)
_BYTES_A_SPAN = 64  # a first guess
_STEP = 62  # of 64 bytes that are looked at, a mark may start at so many


class _Mark(NamedTuple):
    spelling: str
    word: str
    before: int = _ANY
    after: int = _ANY


def _characters(ranges: tuple[tuple[int, int], ...]) -> Iterator[_Mark]:
    return (_Mark(chr(code), chr(code)) for low, high in ranges for code in range(low, high + 1))


def _emoticons() -> Iterator[_Mark]:
    """One word stands for a face with and without its nose. The less it looks like one, the more room it needs."""
    for eyes, nose, mouth in product(":;=", ("", "-", "^", "'", "'-"), ")(DPpOoSs][}{/\\|*3@$<"):
        plain = eyes != "=" and (mouth in ")(DPp" or nose == "-")
        word = eyes.replace("=", ":") + "'" * ("'" in nose) + mouth.upper()
        if plain or eyes == ":" or mouth in ")(DP][/":
            yield _Mark(eyes + nose + mouth, word, _ANY if plain else _SPACE, _NO_WORD if plain else _SPACE)
    for face, word in {"(:": ":)", "(-:": ":)", "(;": ";)", "):": ":(", ")-:": ":(", "^^": "^_^"}.items():
        yield _Mark(face, word, _SPACE | _LETTER * (face == "^^"), _SPACE)
    for face in ["^_^", "^.^", "^-^", "^o^", "-_-", ">_<", ">.<", ";_;", "*_*", "._.", "@_@", "=_=", "\\o/"]:
        yield _Mark(face, face, _NO_WORD | _LETTER, _NO_WORD)
    for face in ["T_T", "o_O", "O_o", "O_O", "o_o", "x_x", "X_X"]:
        yield _Mark(face, face.lower(), _NO_WORD, _NO_WORD)
    for heart, word in {"<3": "<3", "<33": "<3", "<333": "<3", "</3": "</3"}.items():
        yield _Mark(heart, word, _NO_WORD | _LETTER, _NO_WORD)
    yield from _characters(_EMOJI)


def _punctuation() -> Iterator[_Mark]:
    """Marks that change what a text says, unlike commas, brackets and hyphens."""
    for spelling, word in zip("?!？！؟", "?!?!?", strict=True):
        yield _Mark(spelling, word, after=_END)  # inside a text they would part more pairs of words than they are worth
    for spelling, word in zip("$%％", "$%%", strict=True):
        yield _Mark(spelling, word)
    for spelling, word in zip("+-−", "+--", strict=True):
        yield _Mark(spelling, word, _SPACE, _DIGIT)
    for grade in map("".join, product("ABCDO", "+-")):
        yield _Mark(grade, grade.lower(), _SPACE, _SPACE)
    yield from _characters(_SYMBOLS)


class MarkFinder:
    """A trie of marks. A cell, one for each state and byte, has the next state and the mark that ends there.

    It is entered only near a rare byte, and only at a pair of bytes that something starts with.
    """

    def __init__(self, marks: list[_Mark]) -> None:
        table = StringTable()
        numbers = table.add([mark.word for mark in marks]).tolist()
        self.words = table.strings
        states, following, endings = {b"": 0}, {}, {}
        for mark, number in zip(marks, numbers, strict=True):
            spelling = mark.spelling.encode()
            for length in range(1, len(spelling)):
                state = states.setdefault(spelling[:length], len(states))
                following[256 * states[spelling[: length - 1]] + spelling[length - 1]] = state
            endings[256 * states[spelling[:-1]] + spelling[-1]] = number << 16 | mark.before << 8 | mark.after
        self._cells = np.zeros((256 * len(states), 2), np.int32)
        self._cells[list(following), 0] = list(following.values())
        self._cells[list(endings), 1] = list(endings.values())
        first = self._cells[:256]
        self._openings = (first[:, 1:] > 0) | (
            (first[:, :1] > 0) & self._cells.any(axis=1).reshape(-1, 256)[first[:, 0]]
        )
        self._openings[0xE0, 0xB8:] = self._openings[0xE1] = self._openings[0xE3:0xF4] = True  # unspaced scripts

    def find(self, texts: Strings) -> tuple[np.ndarray, int]:
        """The first byte, the end and the word's number of each mark or unspaced run, and how many are such runs."""
        room, count = 0, 16 + len(texts.data) // _BYTES_A_SPAN
        while count > room:
            room, found = count, np.empty((count, 3), np.int64)
            count, runs = _find(texts.data, texts.offsets, self._cells, self._openings, TABLES, found)
        return found[:count], runs


@cache
def mark_finder(punctuation: bool) -> MarkFinder:
    """Finds emoticons and, with ``punctuation``, also a last question mark, signs and the like."""
    return MarkFinder([*_emoticons(), *(_punctuation() if punctuation else ())])


@helper
def _kind(byte: int) -> int:
    if byte <= 32:
        return _SPACE
    if 48 <= byte <= 57:
        return _DIGIT
    return _LETTER if 97 <= byte | 32 <= 122 else _OTHER


@helper
def _following(text: Pointer, start: int, stop: int) -> int:
    for at in range(start, stop):
        if text[at] > 32:
            return _kind(int64(text[start]))
    return _SPACE | _END


@helper
def _unspaced_end(text: Pointer, start: int, stop: int, classes: Pointer) -> int:
    """Where a run of letters of unspaced scripts ends, with their combining marks."""
    at = start
    while at < stop:
        code, length = character(text, at, stop)
        emoji = 0x2600 <= code < 0x2800 or 0x1F000 <= code < 0x20000
        if emoji or not (classes[code] == SINGLE or (classes[code] == MARK and at > start)):
            break
        at += length
    return at


@helper
def _longest_mark(text: Pointer, start: int, first: int, stop: int, cells: Pointer) -> tuple[int, int]:
    """The end and the word of the longest mark at ``start`` that has the right neighbours. If none, it is empty."""
    before = _kind(int64(text[start - 1])) if start > first else _SPACE
    end, word, state = start, UNSPACED, 0
    for at in range(start, stop):
        cell = 2 * (256 * state + text[at])
        state, mark = int64(cells[cell]), int64(cells[cell + 1])
        if mark >> 8 & before and mark & _following(text, at + 1, stop):
            end, word = at + 1, mark >> 16
        if not state:
            break
    return end, word


@kernel
def _find(
    data: np.ndarray, offsets: np.ndarray, trie: np.ndarray, pairs: np.ndarray, tables: np.ndarray, found: np.ndarray
) -> tuple[int, int]:
    """Write as many spans as ``found`` has room for. Returns how many there are, and how many are unspaced runs."""
    text, cells, classes = pointer(data, np.uint8), pointer(trie, np.int32), pointer(tables, np.uint8)
    openings, bounds = pointer(pairs, np.uint8), pointer(offsets, np.int64)
    doc = count = runs = 0
    start, last = offsets[0], offsets[-1]
    done = start  # the end of the latest span
    while start < last:
        places = (1 << min(last - start, _STEP)) - 1
        if start + 64 <= last:
            rare = _rare_bytes(address(text) + start)
            places &= rare | shift_right(rare, 1) | shift_right(rare, 2)
        while places:
            at = start + trailing_zeros(places)
            places &= places - 1
            if not openings[256 * int64(text[at]) + text[min(at + 1, last - 1)]] or at < done:
                continue
            while bounds[doc + 1] <= at:
                doc += 1
            end, word = _longest_mark(text, at, bounds[doc], bounds[doc + 1], cells)
            if end == at:
                end = _unspaced_end(text, at, bounds[doc + 1], classes)
            if end > at:
                if count < len(found):
                    found[count, 0], found[count, 1], found[count, 2] = at, end, word
                count += 1
                runs += word == UNSPACED
                done = end
        start = max(start + _STEP, done)
    return count, runs
