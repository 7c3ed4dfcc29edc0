"""Looks up the words of one segment's live documents."""

import re
from collections.abc import Callable, Sequence
from fnmatch import translate
from functools import lru_cache
from itertools import compress, repeat
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from textlode.analysis.lines import line_bytes
from textlode.analysis.tokenizer import is_unspaced
from textlode.core.lazy import on_demand
from textlode.index import forms
from textlode.index.cells import first_bytes
from textlode.index.languages import languages_of
from textlode.index.layout import MAX_FORM
from textlode.index.patterns import occurrences
from textlode.index.postings import Postings
from textlode.index.segment import Segment, SegmentReader
from textlode.index.words import StoredWords, normalized
from textlode.kernels.strings import Strings
from textlode.search.query.spelling import WordList

_PARTS = re.compile(r"(?:[^\W_]|['’+#\u0300-\u036f])+").findall
_THREE_BYTES = 0xE0  # the least first byte of any script without spaces


class Known(NamedTuple):
    """One spelling that a segment has."""

    word: str  # normalised and joined
    spelling: str
    term: str
    count: int  # type: ignore[assignment]


class _Keys:
    """What every commit that has a segment can share."""

    def __init__(self, words: StoredWords) -> None:
        self._words = words
        self._by_language: dict[int, tuple[np.ndarray, np.ndarray, bytes]] = {}

    @on_demand
    def all(self) -> WordList:
        return WordList(self._words.keys())

    @on_demand
    def is_address(self) -> np.ndarray:
        return first_bytes(self.all.words) == ord("<")

    @on_demand
    def may_be_whole(self) -> np.ndarray:
        """A mask of the words that have more bytes than their keys, or that are of a script without spaces."""
        keys, spellings = self.all.words, self._words.spellings
        return (np.diff(spellings.offsets) > np.diff(keys.offsets)) | (first_bytes(keys) >= _THREE_BYTES)

    @on_demand
    def without_clitics(self) -> tuple[np.ndarray, WordList]:
        """The numbers of the keys that have an apostrophe, and the longest part of each."""
        keys = self.all.words
        marks = np.flatnonzero(keys.data[: keys.offsets[-1]] == ord("'"))
        owners = np.unique(np.searchsorted(keys.offsets, marks, "right") - 1)
        return owners, WordList(Strings.of([max(key.split("'"), key=len) for key in keys.take(owners).tolist()]))

    def of_language(self, language: int, terms: Strings) -> tuple[np.ndarray, np.ndarray, bytes]:
        """The numbers of one language's keys, where the line of each ends, and those lines."""
        if language not in self._by_language:
            numbers = np.flatnonzero(np.repeat(languages_of(terms) == language, np.diff(self._words.firsts)))
            keys = self.all.words.take(numbers)
            ends = keys.offsets[1:] + np.arange(len(keys))
            self._by_language[language] = numbers, ends, line_bytes(keys).tobytes()
        return self._by_language[language]

    @on_demand
    def unusual(self) -> frozenset[str]:
        return frozenset(self._words.folded.tolist())


_loaded: WeakKeyDictionary[Segment, _Keys] = WeakKeyDictionary()


class SegmentWords:
    """A *key* is a word that is normalised, joined and without accents."""

    def __init__(self, live: SegmentReader, number: int, postings: Callable[[], Postings]) -> None:
        self._live, self._number, self._postings, self._words = live, number, postings, live.segment.words
        self._keys = _loaded.get(live.segment) or _loaded.setdefault(live.segment, _Keys(self._words))
        self._live_counts: dict[int, np.ndarray] = {}  # of a term's forms

    def _counts(self, numbers: np.ndarray, terms: list[str]) -> list[int]:
        """How often the live documents have some words. If any document is deleted, their lists are read."""
        if not self._live.deletions:
            return list(self._words.counts[numbers].tolist())
        self._postings().find(terms)  # checks their pages
        places = list(zip(*(own.tolist() for own in self._words.locate(numbers)), strict=True))
        for term, _ in places:
            if term not in self._live_counts:
                found = occurrences(self._postings(), self._number, np.array([term]))
                size = min(self._words.firsts[term + 1] - self._words.firsts[term], MAX_FORM + 1)
                self._live_counts[term] = np.bincount(found[:, 2], minlength=size)
        return [self._live_counts[term].item(form) for term, form in places]

    def _listed(self, numbers: np.ndarray) -> list[tuple[int, Known]]:
        """The live ones of some words, without addresses. Each comes after its place in ``numbers``."""
        if not len(numbers):
            return []
        spellings = self._words.spellings.take(numbers)
        terms = self._live.segment.terms.take(self._words.locate(numbers)[0]).tolist()
        rows = map(Known, normalized(forms.joined(spellings)), spellings.tolist(), terms, self._counts(numbers, terms))
        return [(place, row) for place, row in enumerate(rows) if row.count and row.word[0] != "<"]

    def matching(self, pattern: str, in_phrase: bool, spelled: bool) -> list[tuple[str, str]]:
        """The term of each live word that fits a wildcard, with or without its l' or 's, and if asked its spelling.

        Outside a phrase, a whole that one of its parts finds would count twice.
        """
        owners, cores = self._keys.without_clitics
        numbers = np.concatenate([self._keys.all.matching(pattern), owners[cores.matching(pattern)]])
        numbers = numbers[~self._keys.is_address[numbers]]
        if not in_phrase and (wholes := self._keys.may_be_whole[numbers]).any():
            fits, spellings = _compiled(pattern), self._words.spellings.take(numbers[wholes]).tolist()
            wholes[wholes] = [any(map(fits, _parts(spelling))) for spelling in spellings]
            numbers = numbers[~wholes]
        terms = self._words.locate(numbers)[0]
        if self._live.deletions:
            is_live = np.array(self._counts(numbers, self._live.segment.terms.take(terms).tolist())) > 0
            numbers, terms = numbers[is_live], terms[is_live]
        texts = self._live.segment.terms.take(terms if spelled else np.unique(terms)).tolist()
        return list(zip(texts, self._words.spellings.take(numbers).tolist() if spelled else repeat(""), strict=False))

    def containing(self, letters: str, language: int, more: int) -> list[tuple[str, str]]:
        """The key and the term of each word of a language that has some letters in a row, and ``more`` beside them."""
        numbers, ends, lines = self._keys.of_language(language, self._live.segment.terms)
        wanted, places, at = letters.encode(), [], 0
        while at := lines.find(wanted, at) + 1:
            places.append(at)
        if not places:
            return []
        numbers, offsets = numbers[np.unique(ends.searchsorted(places))], self._keys.all.words.offsets
        numbers = numbers[offsets[numbers + 1] - offsets[numbers] >= len(wanted) + more]
        keys = self._keys.all.words.take(numbers).tolist()
        return [(keys[place], row.term) for place, row in self._listed(numbers) if row.spelling.isalpha()]

    def present(self, terms: Sequence[str]) -> list[str]:
        """Those of some terms that live documents have. The first segment answers for all."""
        return [] if self._number else list(compress(terms, self._postings().find(terms).df.tolist()))

    def near(self, key: str, limit: int) -> list[tuple[int, Known]]:
        """Each word within ``limit`` edits, after its distance."""
        numbers, distances = self._keys.all.near(key, limit)
        return [(distances.item(place), row) for place, row in self._listed(numbers)]

    def spelled_like(self, key: str) -> list[Known]:
        return [row for _, row in self._listed(self._keys.all.equal_to(key))]

    def has_spelling(self, spelling: str, term: str) -> list[bool]:
        number = self._postings().find([term]).numbers.item(self._number)
        if number < 0 or spelling not in (spellings := self._words.forms_of(number)):
            return []
        return [self._counts(self._words.firsts[[number]] + spellings.index(spelling), [term])[0] > 0]

    def accented(self, keys: Sequence[str]) -> list[str]:
        """Those of some keys that belong to a non-ASCII word, even a deleted one."""
        return list(self._keys.unusual.intersection(keys))


@lru_cache(16)
def _compiled(wildcard: str) -> Callable[[str], object]:
    return re.compile(translate(wildcard)).match


def _parts(spelling: str) -> Sequence[str]:
    """The words of a whole, and none for any other."""
    if is_unspaced(spelling):
        return spelling if sum(map(is_unspaced, spelling)) > 1 else ()
    parts = _PARTS(spelling.lower())
    return parts if parts[1:] and not "".join(parts).isdigit() else ()
