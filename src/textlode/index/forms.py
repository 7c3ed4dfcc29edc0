"""Kernels on words as they were spelt: their letters alone, and the codes by which a posting list tells them apart.

An occurrence's code takes about two bits. A second term for each form would take a third more space.
"""

import numpy as np

from textlode.analysis.characters import PLAIN_BYTE, SEPARATOR, TABLES, character
from textlode.analysis.tokenizer import ADDRESS_OPEN, MARK_BYTES, MARKED
from textlode.index.layout import FORM_SHIFT, MAX_FORM, WIDTH_MASK
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Pointer, int64, pointer, shift_right
from textlode.kernels.strings import PADDING, Strings

_CASED = 0x2000  # code points
LOWER = np.array([ord(chr(code).lower()[0]) for code in range(_CASED)], np.uint16)
STEP_SHIFT = 32
HAS_ALIAS = 2 << STEP_SHIFT
_FIRST_CAPITAL, _ALL_CAPITALS, _SOME_CAPITALS = 0x40, 0x80, 0xC0
_APOSTROPHE, _RIGHT_QUOTE = map(ord, "'’")
_PART_OF_WORD = (_APOSTROPHE, _RIGHT_QUOTE, ord("+"), ord("#"))
_MIX = 0x2545F4914F6CDD1D


@helper
def spelling_code(text: Pointer, at: int, stop: int, lower: Pointer) -> int:
    """A form's code, without its width."""
    state = capitals = letters = 0
    while at < stop:
        code, length = character(text, at, stop)
        small = int64(lower[code]) if code < _CASED else _APOSTROPHE if code == _RIGHT_QUOTE else code
        capitals |= int64(small != code and code < _CASED) << min(letters, 62)
        state = (shift_right(state, 29) ^ state ^ small) * _MIX
        at, letters = at + length, letters + 1
    kind = _FIRST_CAPITAL if capitals == 1 else _ALL_CAPITALS if capitals & (capitals + 1) == 0 else _SOME_CAPITALS
    return shift_right(state, 48) << 8 | (kind if capitals else 0)


@kernel
def _unmark(
    data: np.ndarray, offsets: np.ndarray, lower: np.ndarray, cuts: np.ndarray, languages: np.ndarray, codes: np.ndarray
) -> None:
    text = pointer(data, np.uint8)
    for word in range(len(codes)):
        start, stop, width, languages[word] = offsets[word], offsets[word + 1], 1, 0
        if text[start] == MARKED:
            languages[word], width, start = text[start + 1], int64(text[start + 2]), start + MARK_BYTES
        cuts[2 * word], cuts[2 * word + 1] = start, stop
        codes[word] = spelling_code(text, start, stop, pointer(lower, np.uint16)) | width


def unmarked(tokens: Strings) -> tuple[Strings, np.ndarray, np.ndarray]:
    """For the tokens that ``Splitter.split_for_index`` has numbered: each one's spelling, language and code."""
    cuts = np.full(2 * len(tokens) + 1, tokens.offsets[-1])
    languages, codes = np.empty(len(tokens), np.uint8), np.empty(len(tokens), np.int32)
    _unmark(tokens.data, tokens.offsets, LOWER, cuts, languages, codes)
    return Strings(tokens.data, cuts).take(np.arange(0, 2 * len(tokens), 2)), languages, codes


@kernel
def _joined(data: np.ndarray, offsets: np.ndarray, tables: np.ndarray, out: np.ndarray, ends: np.ndarray) -> None:
    text, size = pointer(data, np.uint8), 0
    for word in range(len(offsets) - 1):
        at, stop = offsets[word], offsets[word + 1]
        is_address = text[at] == ADDRESS_OPEN
        while at < stop:
            if tables[PLAIN_BYTE + text[at]]:
                out[size] = tables[PLAIN_BYTE + text[at]]
                at, size = at + 1, size + 1
                continue
            code, length = character(text, at, stop)
            for i in range(length if is_address or tables[code] != SEPARATOR or code in _PART_OF_WORD else 0):
                out[size] = text[at + i]
                size += 1
            at += length
        ends[word + 1] = size


def joined(spellings: Strings) -> Strings:
    """Words with ASCII in lower case, and without the punctuation that parts them. An address keeps its own."""
    out = np.zeros(spellings.offsets[-1] - spellings.offsets[0] + PADDING, np.uint8)
    ends = np.zeros(len(spellings) + 1, np.int64)
    _joined(spellings.data, spellings.offsets, TABLES, out, ends)
    return Strings(out, ends)


@kernel
def number_forms(
    words: np.ndarray, terms: np.ndarray, codes: np.ndarray, firsts: np.ndarray, order: np.ndarray, out: np.ndarray
) -> None:
    """Sort the ``words`` by their ``terms`` into ``order``, where ``firsts`` has each term's first place.

    ``out`` gets each spelling's form << FORM_SHIFT | whether it takes a position of its own << STEP_SHIFT | its term.
    """
    counts = np.zeros(len(firsts), np.int32)
    for word in words:
        term = int64(terms[word])
        form = int64(counts[term])
        counts[term], order[firsts[term] + form] = form + 1, word
        out[word] = min(form, MAX_FORM) << FORM_SHIFT | int64(codes[word] & WIDTH_MASK == 1) << STEP_SHIFT | term
