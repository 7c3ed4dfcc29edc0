"""Word and character n-grams. A kind of feature names each of its occurrences with a string of bytes, its key."""

from typing import NamedTuple

import numpy as np

from textlode.core.saveable import Saveable, require, require_array, require_text
from textlode.kernels.jit import kernel
from textlode.kernels.strings import PADDING, Strings
from textlode.vectors.batch import AnalyzedTexts
from textlode.vectors.text_analysis import TextAnalysis

NO_UNITS, NO_SPANS = np.empty(0, np.int32), np.empty(0, np.int64)
_ID_BYTES = 4


class Occurrences(NamedTuple):
    """Where features occur. Text ``t`` has the positions ``starts[t]`` to ``starts[t + 1]``.

    Position ``p`` holds the unit ``units[p]``, and unit ``u`` has the keys ``spans[u]`` to ``spans[u + 1]``, so that
    what a word yields is worked out once. An empty ``units`` or ``spans`` stands for the identity.
    """

    keys: Strings
    starts: np.ndarray
    units: np.ndarray = NO_UNITS
    spans: np.ndarray = NO_SPANS


class Features(Saveable):
    """A kind of feature."""

    def occurrences(self, batch: AnalyzedTexts, analysis: TextAnalysis) -> Occurrences:
        raise NotImplementedError

    def names(self, keys: Strings, words: list[str]) -> list[str]:
        """What to show a person for each key, given the word to show for each term."""
        return keys.tolist()

    def verify_keys(self, keys: Strings, terms: int) -> None:
        """Refuse a model file whose keys ``names`` could not read."""
        require_text(keys)

    def contexts(self, keys: Strings) -> Strings:
        """For each key, what its probability is conditional on."""
        return Strings.of([""] * len(keys))

    def sources(self, batch: AnalyzedTexts, found: Occurrences) -> np.ndarray | None:
        """The terms that each key came from, one row a key, if it came from terms."""
        return None


class WordGrams(Features):
    """Runs of ``size`` terms inside one field. The key is the terms' numbers."""

    def __init__(self, size: int) -> None:
        self.size = size

    def occurrences(self, batch: AnalyzedTexts, analysis: TextAnalysis) -> Occurrences:
        if self.size == 1:
            return Occurrences(packed(batch.term_of_word, len(batch.term_of_word), 1), batch.starts, batch.word_ids)
        data, starts = _windows(batch.word_ids, batch.term_of_word, batch.starts, self.size)
        return Occurrences(Strings(data.view(np.uint8), _offsets(starts[-1], self.size)), starts)

    def terms(self, keys: Strings) -> np.ndarray:
        """The term numbers in each key, one row a key."""
        return keys.data[: keys.offsets[-1]].view(np.int32).reshape(-1, self.size)

    def names(self, keys: Strings, words: list[str]) -> list[str]:
        columns = [map(words.__getitem__, column) for column in self.terms(keys).T.tolist()]
        return list(map(" ".join, zip(*columns, strict=True)))

    def contexts(self, keys: Strings) -> Strings:
        if self.size == 1:
            return super().contexts(keys)
        return packed(self.terms(keys)[:, :-1].ravel(), len(keys), self.size - 1)

    def sources(self, batch: AnalyzedTexts, found: Occurrences) -> np.ndarray:
        return self.terms(found.keys)

    def _verify(self) -> None:
        require(isinstance(self.size, int) and 1 <= self.size <= 9)

    def verify_keys(self, keys: Strings, terms: int) -> None:
        require_array(self.terms(keys), np.int32, len(keys), self.size, within=range(terms))


class CharacterGrams(Features):
    """Runs of ``size`` characters inside a word that has a space added at each end. A shorter word is one run.

    One character of Chinese, Japanese or Korean says as much as several letters. It stands for runs of three or more.
    """

    def __init__(self, size: int) -> None:
        self.size = size

    def occurrences(self, batch: AnalyzedTexts, analysis: TextAnalysis) -> Occurrences:
        spaced = bytearray("  ".join(["", *batch.stream.words, ""]), "utf-8")
        singly = analysis.whole_words and self.size > 2
        data, offsets, spans = _character_runs(
            np.frombuffer(spaced, np.uint8), len(batch.stream.words), self.size, singly
        )
        return Occurrences(Strings(data, offsets), batch.starts, batch.word_ids, spans)

    def names(self, keys: Strings, words: list[str]) -> list[str]:
        return [f"[{run}]" for run in keys.tolist()]

    def contexts(self, keys: Strings) -> Strings:
        return Strings.of([run[:-1] for run in keys.tolist()])

    def sources(self, batch: AnalyzedTexts, found: Occurrences) -> np.ndarray:
        return np.repeat(batch.term_of_word, np.diff(found.spans))[:, None]

    def _verify(self) -> None:
        require(isinstance(self.size, int) and 1 <= self.size <= 9)


def _offsets(count: int, size: int) -> np.ndarray:
    return np.arange(0, _ID_BYTES * size * int(count) + 1, _ID_BYTES * size, dtype=np.int64)


def packed(terms: np.ndarray, count: int, size: int) -> Strings:
    """``count`` keys, each of ``size`` numbers."""
    data = np.zeros(len(terms) + PADDING // _ID_BYTES, np.int32)
    data[: len(terms)] = terms
    return Strings(data.view(np.uint8), _offsets(count, size))


@kernel
def _windows(
    word_ids: np.ndarray, term_of_word: np.ndarray, starts: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    data = np.empty(len(word_ids) * size + PADDING // _ID_BYTES, np.int32)
    window_starts = np.empty(len(starts), np.int64)
    count = window_starts[0] = 0
    for text in range(len(starts) - 1):
        for first in range(starts[text], starts[text + 1] - size + 1):
            for i in range(size):
                data[count * size + i] = term_of_word[word_ids[first + i]]
            count += 1
        window_starts[text + 1] = count
    return data, window_starts


@kernel
def _character_runs(
    spaced: np.ndarray, words: int, longest: int, singly: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cut up words that have two spaces before, between and after them. A word may hold single spaces."""
    data = np.empty(len(spaced) * longest + PADDING, np.uint8)
    offsets, spans = np.empty(len(spaced) + 1, np.int64), np.empty(words + 1, np.int64)
    count = used = offsets[0] = spans[0] = 0
    start = 1
    for word in range(words):
        stop = start + 2
        while stop < len(spaced) - 1 and not (spaced[stop - 1] == 32 and spaced[stop] == 32):
            stop += 1
        size, following = longest, stop
        if singly and 0xE3 <= spaced[start + 1] <= 0xED:  # the first bytes of kana, Han and Hangul
            size, start, stop = 1, start + 1, stop - 1
        at = start
        while at < stop:
            at, characters = start, 0
            while at < stop and (characters < size or spaced[at] & 0xC0 == 0x80):
                characters += spaced[at] & 0xC0 != 0x80
                data[used] = spaced[at]
                used += 1
                at += 1
            count += 1
            offsets[count] = used
            start += 1
            while start < stop and spaced[start] & 0xC0 == 0x80:
                start += 1
        spans[word + 1], start = count, following
    return data, offsets[: count + 1], spans
