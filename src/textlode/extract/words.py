"""The distinct words of a batch of tokens, and what their spelling says. Each trait is a 64-bit hash."""

import numpy as np

from textlode.extract.keys import KeyTable, mix
from textlode.extract.text import DIGIT, SINGLE, UPPER
from textlode.extract.tokens import Tokens
from textlode.kernels.jit import kernel

# BARE is the word in lower case, without the signs at its ends and with its digits made alike. The SHAPE of
# "McGraw-07" is XxXx-0, and its LONG_SHAPE XxXxxx-00. CAPITAL is 0 or 1.
EXACT, BARE, SHAPE, LONG_SHAPE, FIRST_SIGN, LAST_SIGN, CAPITAL, CHARACTERS, LENGTH, ENDING = range(10)
FAMILIARITY, CLASS, TRAITS = 10, 11, 12  # a model fills in these two
_AFFIX = 4
_LETTERS = 24  # how much of a long word gives trigrams
_ZERO = ord("0")


class Words:
    """Token ``t`` is word ``ids[t]``, a row of ``traits``. The last word is the empty one, which pads sequences.

    ``parts`` has a row of prefixes, suffixes and trigrams for each word, filled out with zeros.
    """

    def __init__(self, tokens: Tokens) -> None:
        table = KeyTable()
        self.ids = table.add(_hash_tokens(tokens.text.symbols, tokens.begins, tokens.ends))
        spans = np.zeros((2, len(table) + 1), np.int64)
        spans[0, self.ids], spans[1, self.ids] = tokens.begins, tokens.ends
        codes = tokens.text.code_points()
        self.traits = np.zeros((len(table) + 1, TRAITS), np.int64)
        self.parts = np.zeros((len(table) + 1, 2 * _AFFIX + _LETTERS), np.int64)
        _describe(*tokens.text.arrays, codes, spans, self.traits, self.parts)


@kernel
def _hash_tokens(symbols: np.ndarray, begins: np.ndarray, ends: np.ndarray) -> np.ndarray:
    keys = np.zeros(len(begins), np.int64)
    for t in range(len(begins)):
        for at in range(begins[t], ends[t]):
            keys[t] = mix(keys[t], symbols[at])
    return keys


@kernel
def _describe(
    symbols: np.ndarray,
    kinds: np.ndarray,
    folded: np.ndarray,
    codes: np.ndarray,
    spans: np.ndarray,
    traits: np.ndarray,
    parts: np.ndarray,
) -> None:
    for w in range(len(traits)):
        first, stop = spans[0, w], spans[1, w]
        left, right, previous, run = stop, first, 0, 0
        for at in range(first, stop):
            kind = kinds[symbols[at]]
            look = kind if kind >= SINGLE else 16 + folded[symbols[at]]
            run, previous = run + 1 if look == previous else 0, look
            traits[w, EXACT] = mix(traits[w, EXACT], codes[symbols[at]])
            traits[w, CHARACTERS] |= 1 << (look if look < 16 else 10 + look % 53)
            if run == 0:
                traits[w, SHAPE] = mix(traits[w, SHAPE], look)
            if run < 4:
                traits[w, LONG_SHAPE] = mix(traits[w, LONG_SHAPE], look)
            if kind >= SINGLE:
                left, right = min(left, at), at + 1
        if left >= right:
            left, right = first, stop
        suffix = older = old = 0
        for k in range(right - left):
            letter = _ZERO if kinds[symbols[left + k]] == DIGIT else folded[symbols[left + k]]
            traits[w, BARE] = mix(traits[w, BARE], letter)
            if k < _AFFIX:
                suffix = mix(suffix, folded[symbols[right - 1 - k]])
                parts[w, 2 * k], parts[w, 2 * k + 1] = mix(traits[w, BARE], -2), mix(suffix, -3)
            if k < 3:
                traits[w, ENDING] = suffix
            elif k < min(right - left - 1, _LETTERS):
                parts[w, 2 * _AFFIX + k] = mix(older << 42 | old << 21 | letter, -4)
            older, old = old, letter
        traits[w, FIRST_SIGN] = folded[symbols[first]] if left > first else 0
        traits[w, LAST_SIGN] = folded[symbols[stop - 1]] if right < stop else 0
        traits[w, CAPITAL], traits[w, LENGTH] = kinds[symbols[left]] == UPPER, min(right - left, 12)
