"""A batch of texts as one array of characters, so that positions in it are the offsets that users slice by."""

import re
import unicodedata
from collections.abc import Sequence
from copy import copy
from functools import cache
from itertools import pairwise

import numpy as np

from textlode.analysis import tokenizer
from textlode.core.threads import thread_count
from textlode.core.unicode import normalized
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Pointer

# Kinds of character. Those from SIGN up make tokens; those from MARK up run together into words.
EDGE, NEWLINE, SPACE, SIGN, SINGLE, MARK, DIGIT, UPPER, LOWER, CASELESS = range(10)
EDGE_SYMBOL = 128  # stands before, between and after the texts

_JAMO = "\u1161-\u11c2"  # the vowels and finals of Korean syllables, written apart
_PLAIN = str.maketrans("’‘ʼ“”‐‑", "'''\"\"--")


@cache
def describe(character: str) -> tuple[int, int]:
    """A character's kind, and the code of its lower-case, plain form."""
    word_class = tokenizer.TABLES[ord(character)]
    if character.isspace() or character in "\ufeff\u200b":
        kind = NEWLINE if character in "\n\f\x85\u2028\u2029" else SPACE
    elif word_class == tokenizer.LETTER:
        digit, upper, lower = character.isdigit(), character.isupper(), character.islower()
        kind = DIGIT if digit else UPPER if upper else LOWER if lower else CASELESS
    elif word_class == tokenizer.MARK and character != "\ufe0f":  # which follows an emoji, not a letter
        kind = MARK
    else:
        kind = SINGLE if word_class == tokenizer.SINGLE else SIGN
    folded = normalized("NFKC", character.translate(_PLAIN)).casefold()
    return kind, ord(folded if len(folded) == 1 else character.lower()[0])


_ASCII = "".join(map(chr, range(128)))
_ASCII_TABLE = np.array([*map(describe, _ASCII), (EDGE, 0)], np.int32)


class Text:
    """Text ``i`` is ``symbols[starts[i]:starts[i + 1] - 1]``.

    A symbol is a place in ``alphabet``, ``kinds`` and ``folded``, which hold ASCII, the edge, and then
    the other characters that this batch uses.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self.string = "\0".join(["", *texts, ""])
        self.starts = np.ones(len(texts) + 1, np.int64)
        self.starts[1:] += np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
        if self.string.isascii():
            self.symbols, others = np.frombuffer(self.string.encode(), np.uint8).astype(np.int32), ""
        else:
            self.symbols = np.frombuffer(self.string.encode("utf-32-le", "surrogatepass"), np.int32).copy()
            others = "".join(map(chr, _renumber(self.symbols, np.zeros(0x110000, np.int32))))
        self.symbols[self.starts - 1] = EDGE_SYMBOL
        self.alphabet = f"{_ASCII}\0{others}"
        table = np.concatenate([_ASCII_TABLE, [*map(describe, others)]], dtype=np.int32) if others else _ASCII_TABLE
        self.kinds, self.folded = table[:, 0].astype(np.uint8), table[:, 1].copy()

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.symbols, self.kinds, self.folded

    def code_points(self) -> np.ndarray:
        """Of each symbol."""
        return np.frombuffer(self.alphabet.encode("utf-32-le", "surrogatepass"), np.int32)

    def composed(self) -> "tuple[Text, np.ndarray | None]":
        """The texts with each accent joined to its letter (NFC), and where each new position lies in this batch.

        If there is nothing to join, they are this batch itself and None.
        """
        marks = "".join(map(self.alphabet.__getitem__, np.flatnonzero(self.kinds == MARK).tolist()))
        if not (marks or re.search(f"[{_JAMO}]", self.alphabet)) or unicodedata.is_normalized("NFC", self.string):
            return self, None
        dropped: list[int] = []

        def join(found: re.Match[str]) -> str:
            joined = min(normalized("NFC", found[0]), found[0], key=len)
            dropped.extend(range(found.start() + len(joined), found.end()))
            return joined

        string = re.sub(f"[^\0][{marks}{_JAMO}]+", join, self.string)
        starts = (self.starts - np.searchsorted(dropped, self.starts)).tolist()
        texts = [string[start : stop - 1] for start, stop in pairwise(starts)]
        return Text(texts), np.delete(np.arange(len(self.string)), dropped)

    def slice(self, start: int, stop: int) -> "Text":
        """Some characters as one text, with the same alphabet."""
        piece = copy(self)
        piece.string, piece.starts = f"\0{self.string[start:stop]}\0", np.array([1, stop - start + 2])
        piece.symbols = self.symbols[start - 1 : stop + 1].copy()
        piece.symbols[[0, -1]] = EDGE_SYMBOL
        return piece


@kernel
def _renumber(codes: np.ndarray, symbol_of: np.ndarray) -> list[int]:
    """Replace each code point past ASCII by its symbol, and list those code points."""
    others = []
    for i in range(len(codes)):
        code = codes[i]
        if code >= EDGE_SYMBOL:
            if not symbol_of[code]:
                others.append(code)
                symbol_of[code] = EDGE_SYMBOL + len(others)
            codes[i] = symbol_of[code]
    return others


@helper(forceinline=True)
def inside_word(symbols: Pointer, kinds: Pointer, at: int) -> bool:
    """Whether the characters on the two sides of a position belong to one token."""
    before, after = kinds[symbols[at - 1]], kinds[symbols[at]]
    return (after >= MARK) & (before >= MARK) | (after == MARK) & (before >= SIGN)


def batches(sizes: np.ndarray, most: int, threads: int | None) -> list[tuple[int, int]]:
    """Cut items into (start, stop) runs of like size, up to about ``most``, that the threads can share evenly."""
    total, workers = int(sizes.sum()), thread_count(threads)
    count = min(workers * -(-total // (workers * most)), 16 * total // most)
    if count < 2:
        return [(0, len(sizes))]
    group = (np.cumsum(sizes) - sizes) * count // (total + 1)
    cuts = [0, *(np.flatnonzero(group[1:] != group[:-1]) + 1).tolist()]
    return list(zip(cuts, [*cuts[1:], len(sizes)], strict=True))
