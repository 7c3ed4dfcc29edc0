"""Finds what the tokenizer passes over or cuts up, but models need: emoticons, other marks, and unspaced text."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from textlode.analysis.tokenizer import MARK, SINGLE, TABLES
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Pointer, address, copy_bytes, int64, pointer
from textlode.kernels.strings import Strings, StringTable

UNSPACED = -1  # in place of a mark's number: a run of characters of a script that is written without spaces

# What may stand beside a mark is a sum of these. A text starts with a space, and ends with a space and an end.
_SPACE, _DIGIT, _LETTER, _OTHER, _END = 1, 2, 4, 8, 16
_NO_WORD, _ANY = _SPACE | _OTHER, 15
# Emoji that the tokenizer's ranges leave out, such as stars, clocks and the letters of flags.
_EMOJI = (0x203C, 0x203C), (0x2049, 0x2049), (0x231A, 0x231B), (0x23E9, 0x23FA), (0x2B05, 0x2B55), (0x1F000, 0x1F2FF)
_SYMBOLS = (0xA2, 0xA5), (0x20A0, 0x20C0), (0x2190, 0x21FF), (0x25B2, 0x25C7)  # currencies, arrows and triangles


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
    for face in ["^_^", "^.^", "^-^", "^o^", "-_-", "-.-", ">_<", ">.<", ";_;", "*_*", "._.", "@_@", "=_=", "\\o/"]:
        yield _Mark(face, face, _NO_WORD | _LETTER, _NO_WORD)
    for face in ["T_T", "T.T", "o_O", "O_o", "O_O", "o_o", "x_x", "X_X"]:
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
    """A trie of marks. A cell, one for each state and byte, has the next state and the mark that ends there."""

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
        self._firsts = self._cells[:256].max(axis=1) > 0
        self._firsts[0xE0:0xF5] = True

    def find(self, texts: Strings) -> tuple[np.ndarray, int]:
        """The first byte, the end and the word's number of each mark or unspaced run, and how many are such runs."""
        return _find(texts.data.ctypes.data, texts.offsets, self._cells, self._firsts, TABLES)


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
    """Where a run of letters of unspaced scripts ends, with their combining marks. Each has three or four bytes."""
    at = start
    while at + 3 <= stop and 0xE0 <= text[at] <= 0xF3:
        length = 3 + int64(text[at] >= 0xF0)
        code = int64(text[at] & 0x0F)
        for i in range(at + 1, min(at + length, stop)):
            code = code << 6 | (text[i] & 0x3F)
        emoji = 0x2600 <= code < 0x2800 or 0x1F000 <= code < 0x20000
        if at + length > stop or emoji or not (classes[code] == SINGLE or (classes[code] == MARK and at > start)):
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


@helper
def _doubled(rows: np.ndarray) -> np.ndarray:
    more = np.empty((2 * len(rows), 3), np.int64)
    copy_bytes(address(more), address(rows), 24 * len(rows))
    return more


@kernel
def _find(
    source: int, offsets: np.ndarray, trie: np.ndarray, firsts: np.ndarray, tables: np.ndarray
) -> tuple[np.ndarray, int]:
    text, cells, classes = pointer(source, np.uint8), pointer(trie, np.int32), pointer(tables, np.uint8)
    may_start = pointer(firsts, np.uint8)
    found = np.empty((16, 3), np.int64)
    count = runs = 0
    for doc in range(len(offsets) - 1):
        at, stop = offsets[doc], offsets[doc + 1]
        while at < stop:
            if not may_start[text[at]]:
                at += 1
                continue
            end, word = _longest_mark(text, at, offsets[doc], stop, cells)
            if end == at:
                end = _unspaced_end(text, at, stop, classes)
            if end > at:
                if count == len(found):
                    found = _doubled(found)
                runs += word == UNSPACED
                found[count, 0], found[count, 1], found[count, 2] = at, end, word
                count += 1
            at = max(end, at + 1)
    return found[:count], runs
