"""Tokens for tagging. Unlike search terms they keep their case, and punctuation marks are tokens too."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from textlode.core.errors import InputError
from textlode.core.saveable import Saveable, require_array
from textlode.extract.text import EDGE, LOWER, MARK, NEWLINE, SIGN, SINGLE, UPPER, Text, inside_word
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Pointer, pointer

TOUCHING, SPACED, NEW_LINE, NEW_PARAGRAPH = range(4)  # what lies before a token
_LEADING, _INNER, _TRAILING, _CLITIC = 1, 2, 4, 8  # where a sign stays with its word; the last splits off 's
_APOSTROPHE, _S, _DOT, _QUESTION, _EXCLAMATION, _FULL_STOP = map(ord, "'s.?!。")
_MANY_WORDS = 20  # fewer words that end in a sign are taken for abbreviations
_SHORT_LINE = 50  # characters; a longer line may have been wrapped in mid-sentence


@dataclass
class Tokens:
    """Token ``t`` is ``text.string[begins[t]:ends[t]]``. Sequence ``i`` is tokens ``starts[i]:starts[i + 1]``."""

    text: Text
    begins: np.ndarray
    ends: np.ndarray
    gaps: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, token_lists: Sequence[Sequence[str]]) -> Self:
        """Take tokens as the user split them."""
        try:
            text = Text(list(map(" ".join, token_lists)))
        except TypeError as error:
            raise InputError(f"Each sequence must be a list of tokens, and each token a string ({error}).") from error
        counts = np.fromiter(map(len, token_lists), np.int64, len(token_lists))
        starts = np.concatenate([[0], np.cumsum(counts)])
        lengths = np.fromiter(map(len, chain.from_iterable(token_lists)), np.int64, starts[-1])
        ends = np.cumsum(lengths + 1) + np.repeat(np.cumsum(counts == 0), counts)
        return cls(text, ends - lengths, ends, np.full(len(ends), SPACED, np.uint8), starts)

    def __len__(self) -> int:
        return len(self.begins)

    def slice(self, first: int, stop: int) -> "Tokens":
        """Some tokens, with only their own text."""
        if stop - first == len(self):
            return self
        begins, ends = self.begins[first:stop], self.ends[first:stop]
        inner = self.starts[np.searchsorted(self.starts, first, "right") : np.searchsorted(self.starts, stop)]
        starts, shift = np.concatenate([[first], inner, [stop]]) - first, begins[0] - 1
        return Tokens(self.text.slice(begins[0], ends[-1]), begins - shift, ends - shift, self.gaps[first:stop], starts)

    def words(self) -> list[str]:
        return [self.text.string[a:b] for a, b in zip(self.begins.tolist(), self.ends.tolist(), strict=True)]

    def sentence_starts(self) -> np.ndarray:
        """The first token of each sentence, with the total last."""
        first = np.zeros(len(self) + 1, np.bool_)
        _mark_sentences(*self.text.arrays, self.begins, self.ends, self.gaps, first)
        first[self.starts] = True
        return np.flatnonzero(first)


class Tokenizer(Saveable):
    """Splits raw text into words and single signs, or, once it has seen a model's examples, the way that they were."""

    def __init__(self) -> None:
        self.glue = np.zeros(128, np.uint8)
        self.by_sentence = False
        self.keeps_lines = True

    def imitate(self, examples: Tokens) -> Self:
        """Learn which signs stay with their words, whether sequences are sentences, and whether lines count."""
        seen: Counter[tuple[str, int]] = Counter()
        words: Counter[tuple[str, int]] = Counter()
        for word, count in Counter(examples.words()).items():
            if word.isalnum():
                continue
            letters = [at for at, character in enumerate(word) if character.isalnum()]
            for at, character in enumerate(word):
                if not character.isalnum():
                    place = letters and (_LEADING if at < letters[0] else _TRAILING if at > letters[-1] else _INNER)
                    seen[character, place or 0] += count
                    words[character, place or 0] += 1
            seen["'", _CLITIC] += count * (word in ("'s", "’s"))
        for (sign, place), count in seen.items():
            usual = count > seen[sign, 0] and words[sign, place] >= (_MANY_WORDS if place == _TRAILING else 1)
            if sign.isascii() and (usual if place in (_LEADING, _TRAILING) else count):
                self.glue[ord(sign)] |= place
        sequences = int(np.count_nonzero(np.diff(examples.starts)))
        self.by_sentence = len(examples.sentence_starts()) - 1 < 1.5 * sequences
        self.keeps_lines = bool((examples.gaps != SPACED).any())
        return self

    def split(self, texts: Sequence[str]) -> Tokens:
        text = Text(texts)
        begins, ends = np.empty((2, len(text.symbols)), np.int64)  # pages that are never written cost nothing
        gaps = np.empty(len(text.symbols), np.uint8)
        count = _split(*text.arrays, self.glue, begins, ends, gaps)
        tokens = Tokens(text, begins[:count], ends[:count], gaps[:count], np.searchsorted(begins[:count], text.starts))
        if self.by_sentence:
            tokens.starts = tokens.sentence_starts()
        if not self.keeps_lines:
            tokens.gaps[:] = SPACED
        return tokens

    def _verify(self) -> None:
        require_array(self.glue, np.uint8, 128)


@helper
def _stays(symbols: Pointer, kinds: Pointer, folded: Pointer, glue: Pointer, at: int, place: int) -> bool:
    return kinds[symbols[at]] == SIGN and folded[symbols[at]] < 128 and glue[folded[symbols[at]]] & place != 0


@kernel
def _split(
    text: np.ndarray,
    kind_of: np.ndarray,
    folded_of: np.ndarray,
    glue_of: np.ndarray,
    begins: np.ndarray,
    ends: np.ndarray,
    gaps: np.ndarray,
) -> int:
    symbols, kinds = pointer(text, np.int32), pointer(kind_of, np.uint8)
    folded, glue = pointer(folded_of, np.int32), pointer(glue_of, np.uint8)
    count, at, gap = 0, 1, SPACED
    while at < len(text):
        kind = kinds[symbols[at]]
        if kind < SIGN:
            gap = SPACED if kind == EDGE else min(max(gap, SPACED) + (kind == NEWLINE), NEW_PARAGRAPH)
            at += 1
            continue
        begins[count], gaps[count], gap = at, gap, TOUCHING
        first = at
        while _stays(symbols, kinds, folded, glue, at, _LEADING):
            at += 1
        if at == first and folded[symbols[at]] == _APOSTROPHE and glue[_APOSTROPHE] & _CLITIC:
            at += folded[symbols[at + 1]] == _S and kinds[symbols[at + 2]] < MARK
        if at == first or kinds[symbols[at]] >= MARK:
            at += 1
        while kinds[symbols[at - 1]] >= SINGLE or inside_word(symbols, kinds, at):
            while inside_word(symbols, kinds, at):
                at += 1
            after = at
            while _stays(symbols, kinds, folded, glue, after, _INNER):
                after += 1
            if after == at or kinds[symbols[after]] < MARK or kinds[symbols[at - 1]] == SINGLE:
                while _stays(symbols, kinds, folded, glue, at, _TRAILING):
                    at += 1
                break
            possessive = folded[symbols[at]] == _APOSTROPHE and folded[symbols[after]] == _S
            if possessive and glue[_APOSTROPHE] & _CLITIC and kinds[symbols[after + 1]] < MARK:
                break
            at = after + 1
        ends[count] = at
        count += 1
    return count


@kernel
def _mark_sentences(
    symbols: np.ndarray,
    kinds: np.ndarray,
    folded: np.ndarray,
    begins: np.ndarray,
    ends: np.ndarray,
    gaps: np.ndarray,
    first: np.ndarray,
) -> None:
    line = 0
    for t in range(2, len(begins)):
        last = folded[symbols[ends[t - 1] - 1]]
        word = t - 2 if ends[t - 1] - begins[t - 1] == 1 else t - 1
        abbreviated = last == _DOT and ends[t - 1] - begins[word] <= 4 and kinds[symbols[begins[word]]] == UPPER
        stop = last in (_DOT, _QUESTION, _EXCLAMATION) and gaps[t] != TOUCHING and not abbreviated
        if gaps[t] >= NEW_LINE:
            stop |= ends[t - 1] - line < _SHORT_LINE
            line = begins[t]
        first[t] = (stop and kinds[symbols[begins[t]]] != LOWER) or last == _FULL_STOP or gaps[t] == NEW_PARAGRAPH
