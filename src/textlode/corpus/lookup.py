"""From a dictionary's entries, as people type them, to the terms of one corpus."""

import re
from bisect import bisect_left
from collections import defaultdict
from fnmatch import translate
from itertools import pairwise

import numpy as np

from textlode.analysis.folding import normalize
from textlode.core.errors import InputError
from textlode.core.lazy import on_demand
from textlode.core.progress import notice
from textlode.corpus.dictionary import Dictionary
from textlode.corpus.patterns import Matcher
from textlode.corpus.statistics import CorpusStatistics
from textlode.kernels.strings import Strings
from textlode.vectors.batch import Texts

# Wildcards pass through the tokenizer as two letters that have no case: the signs for clicks.
_AS_LETTERS, _AS_WILDCARDS = str.maketrans("*?", "ǂǁ"), str.maketrans("ǂǁ", "*?")
_WILDCARD = re.compile("[*?]")
_SIGN = re.compile(r"(?<!\w)[#@$€£](?=[\w*?])")  # as in #tag and @name
_NAMED = 5  # entries, in a message


class Lookup:
    def __init__(self, statistics: CorpusStatistics) -> None:
        self.analysis, self.vocabulary = statistics.analysis, statistics.vocabulary
        self._terms_of_words = statistics._terms_of_words

    def matcher(self, dictionary: Dictionary) -> Matcher:
        typed = list(dict.fromkeys(entry for own in dictionary.values() for entry in own))
        patterns = dict(zip(typed, self._split(typed), strict=True))
        if lost := [entry for entry in typed if not patterns[entry]]:
            listed = ", ".join(map(repr, lost[:_NAMED])) + (f" and {len(lost) - _NAMED:,} more" * (len(lost) > _NAMED))
            if len(lost) == len(typed):
                raise InputError(f"Only words are counted, and not the punctuation or signs of {listed}.")
            notice(f"These entries match nothing, since only words are counted, and no punctuation or signs: {listed}.")
        entries: dict[tuple[str, ...], set[int]] = defaultdict(set)
        for number, own in enumerate(dictionary.values()):
            for entry in filter(patterns.get, own):
                entries[patterns[entry]].add(number)
        return Matcher(entries, self._terms, len(dictionary), len(self.vocabulary.terms))

    def single_terms(self, dictionary: Dictionary) -> np.ndarray:
        """The terms that fit any of the entries, in ascending order. None of those may be a phrase."""
        entries = [entry for own in dictionary.values() for entry in own]
        patterns = self._split(entries)
        for entry, own in zip(entries, patterns, strict=True):
            if len(own) != 1:
                raise InputError(f"Co-occurrence is of single words, and {entry!r} is not one. Ask for its collocates.")
        return np.unique(np.concatenate(self._terms([own[0] for own in patterns])))

    def _split(self, entries: list[str]) -> list[tuple[str, ...]]:
        """Each entry's patterns, or none if it needs its signs. Split as the text was, ``well-being`` is a phrase."""
        stream = self.analysis.stream(Texts(Strings.of([entry.translate(_AS_LETTERS) for entry in entries])))
        words = [stream.words[number].translate(_AS_WILDCARDS) for number in stream.word_ids.tolist()]
        spans = pairwise(stream.starts.tolist())
        split = (_rejoined(words[start:stop], entry) for entry, (start, stop) in zip(entries, spans, strict=True))
        return [() if _needs_signs(own, entry) else own for own, entry in zip(split, entries, strict=True)]

    def _terms(self, patterns: list[str]) -> list[np.ndarray]:
        words = [pattern for pattern in patterns if not _WILDCARD.search(pattern)]
        plain = dict(zip(words, self._terms_of_words(words), strict=True))
        return [
            np.unique(own[own >= 0]) if (own := plain.get(each)) is not None else self._like(each) for each in patterns
        ]

    def _like(self, pattern: str) -> np.ndarray:
        """The terms of the words that fit a pattern with wildcards."""
        pieces = _WILDCARD.split(pattern)
        found = self._starting_with(pieces[0]) if pieces[0] else self._holding(max(pieces, key=len))
        if pattern != pieces[0] + "*":
            fits, words = re.compile(translate(pattern)).match, self.vocabulary.words
            found = found[[place for place, number in enumerate(found.tolist()) if fits(words[number])]]
        return np.unique(self.vocabulary.term_of_word[found])

    def _starting_with(self, opening: str) -> np.ndarray:
        numbers, words = self._in_order
        return numbers[bisect_left(words, opening) : bisect_left(words, opening + "\U0010ffff")]

    def _holding(self, piece: str) -> np.ndarray:
        text, ends = self._lines
        places = [found.start() for found in re.finditer(re.escape(piece), text)] if piece else ends - 1
        return np.searchsorted(ends, places, "right")

    @on_demand
    def _lines(self) -> tuple[str, np.ndarray]:
        """All the words in one string, and where each line ends."""
        words = self.vocabulary.words
        return "\n".join(words), (np.fromiter(map(len, words), np.int64, len(words)) + 1).cumsum()

    @on_demand
    def _in_order(self) -> tuple[np.ndarray, list[str]]:
        words = self.vocabulary.words
        numbers = sorted(range(len(words)), key=words.__getitem__)
        return np.array(numbers), list(map(words.__getitem__, numbers))


def _needs_signs(patterns: tuple[str, ...], entry: str) -> bool:
    """Whether an entry would match far more without its punctuation, as ``war-*`` and ``#tag`` would."""
    if any(not pattern.strip("*?") and pattern not in entry.split() for pattern in patterns):
        return True
    return any(sign not in "".join(patterns) for sign in _SIGN.findall(entry))


def _rejoined(words: list[str], entry: str) -> tuple[str, ...]:
    """In scripts without spaces, the tokenizer parts a wildcard from the word that it was typed against."""
    if entry.isascii():
        return tuple(words)
    joined, typed = words[:1], normalize(entry)
    for word in words[1:]:
        if _WILDCARD.search(joined[-1][-1] + word[0]) and joined[-1] + word in typed:
            joined[-1] += word
        else:
            joined.append(word)
    return tuple(joined)
