"""Analysed texts, as flat arrays."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from textlode.analysis.tokenizer import number_words
from textlode.core.errors import InputError
from textlode.core.lazy import on_demand
from textlode.core.threads import parallel_map, thread_count
from textlode.kernels.jit import kernel
from textlode.kernels.strings import Strings, StringTable

MAX_TEXT_BYTES = 1 << 29
_BYTES_PER_THREAD = 1 << 18

Words = tuple[np.ndarray, np.ndarray, Strings]  # each token's word number, each text's first token, and the words


@dataclass
class TokenStream:
    """The tokens of many texts, in order. Words and terms are numbered by first appearance.

    A *word* is a token as written, with case and compatibility forms folded; a *term* is what is left after
    stemming and accent folding. Text ``i`` has the tokens ``starts[i]`` to ``starts[i + 1]``.
    """

    word_ids: np.ndarray  # int32, one a token
    starts: np.ndarray  # int64, one a text and the total
    words: list[str]  # spellings that differ only outside ASCII (É, é) are listed once each, and so is each language's
    term_of_word: np.ndarray  # int32, one a word
    terms: StringTable
    stop_words: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return len(self.starts) - 1

    @on_demand
    def term_ids(self) -> np.ndarray:
        """Each token's term (int32)."""
        return self.term_of_word.take(self.word_ids)

    @on_demand
    def is_stop(self) -> np.ndarray:
        """For each word, whether it is a stop word."""
        return np.fromiter(map(self.stop_words.__contains__, self.words), np.bool_, len(self.words))

    def display_words(self) -> list[str]:
        """For each term, its most frequent word: what to show a person in place of the stem."""
        return list(map(self.words.__getitem__, self.display_numbers().tolist()))

    def display_numbers(self) -> np.ndarray:
        return most_frequent_words(self.term_of_word, self.word_counts(), len(self.terms))

    def word_counts(self) -> np.ndarray:
        counts = np.zeros(len(self.words), np.int64)
        count_words(self.word_ids, 1, counts)
        return counts


def most_frequent_words(term_of_word: np.ndarray, word_counts: np.ndarray, terms: int) -> np.ndarray:
    """For each term, the number of its most frequent word, or of the first of those."""
    best = np.zeros(terms, np.int64)
    capped = np.minimum(word_counts, (1 << 31) - 1)
    np.maximum.at(best, term_of_word, capped << 32 | ~np.arange(len(word_counts), dtype=np.uint32))
    return ~best.astype(np.uint32)


@kernel
def count_words(word_ids: np.ndarray, weight: int, counts: np.ndarray) -> None:
    for i in range(len(word_ids)):
        counts[word_ids[i]] += weight


def plain_words(texts: Strings) -> Words:
    """The words that the tokenizer gives."""
    word_ids, starts, table = number_words(texts)
    return word_ids, starts, table.strings


def split_texts(texts: Strings, number: Callable[[Strings], Words] = plain_words, threads: int | None = None) -> Words:
    """Split texts into words on all cores. ``number`` does so for one run of them."""
    first, size = int(texts.offsets[0]), int(texts.offsets[-1] - texts.offsets[0])
    if size > MAX_TEXT_BYTES and np.diff(texts.offsets).max() > MAX_TEXT_BYTES:
        raise InputError(f"One text is longer than {MAX_TEXT_BYTES >> 20} MB. Split it into parts.")

    def split(bounds: tuple[int, int]) -> Words:
        return number(texts.slice(*bounds))

    if size < 2 * _BYTES_PER_THREAD:
        return number(texts)
    shares = min(thread_count(threads), size // _BYTES_PER_THREAD)
    cuts = np.searchsorted(texts.offsets, first + size * np.arange(1, shares) // shares).tolist()
    results = parallel_map(split, pairwise([0, *cuts, len(texts)]), threads)
    bases = np.cumsum([0] + [len(ids) for ids, _, _ in results])
    word_ids, words = np.empty(bases[-1], np.int32), StringTable()
    words.reserve(sum(len(own) for _, _, own in results), sum(int(own.offsets[-1]) for _, _, own in results))
    renumbered = [words.add(own) for _, _, own in results]
    parallel_map(lambda n: _renumber(results[n][0], renumbered[n], word_ids[bases[n] :]), range(shares), threads)
    starts = np.concatenate([*(own[1][:-1] + base for own, base in zip(results, bases, strict=False)), bases[-1:]])
    return word_ids, starts, words.strings


@kernel
def _renumber(old: np.ndarray, new_of_old: np.ndarray, new: np.ndarray) -> None:
    for i in range(len(old)):
        new[i] = new_of_old[old[i]]
