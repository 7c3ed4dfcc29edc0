"""Looks up the words of a commit's live documents, in all its segments at once.

A *key* is a word that is normalised, joined and without accents. Words are numbered a segment after another.
"""

from collections.abc import Sequence
from itertools import accumulate, compress
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from textlode.analysis.characters import TABLES
from textlode.analysis.lines import normalized, to_lines
from textlode.core.lazy import on_demand
from textlode.index import bitsets, forms
from textlode.index.languages import languages_of
from textlode.index.postings import Postings
from textlode.index.segment import Segment
from textlode.index.snapshot import Snapshot
from textlode.index.string_lists import StringList, StringLists
from textlode.index.words import StoredWords
from textlode.kernels.strings import Strings
from textlode.search.query.spelling import WordList, WordLists
from textlode.search.query.word_kernels import APOSTROPHE, UNCHECKED, WORDS, find_cores, live_terms, words_of

_THREE_BYTES = 0xE0  # the least first byte of any script without spaces
_CHARACTERS = TABLES.ctypes.data, forms.LOWER.ctypes.data, len(forms.LOWER)
_NO_PARTS = 0, 0, *_CHARACTERS, 0


class Known(NamedTuple):
    """One spelling that a segment has."""

    word: str  # normalised and joined
    spelling: str
    term: str
    count: int  # type: ignore[assignment]


class _SegmentWords:
    """What every commit that has a segment can share."""

    def __init__(self, segment: Segment) -> None:
        self._words: StoredWords = segment.words
        self._file = segment.file
        self._by_language: dict[int, WordList] = {}

    @on_demand
    def count(self) -> int:
        return self._words.firsts.item(-1)

    @on_demand
    def terms(self) -> np.ndarray:
        firsts = self._words.firsts
        return np.repeat(np.arange(len(firsts) - 1, dtype=np.int32), np.diff(firsts))

    @on_demand
    def addresses(self) -> tuple[int, int, int]:
        """Its part of a ``WORDS`` record."""
        for name in ("terms.entries", "terms.text"):
            self._file.array(name)  # checks their pages
        return self.terms.ctypes.data, self._words.firsts.ctypes.data, self._words.counts.ctypes.data

    @on_demand
    def spellings(self) -> StringList:
        return StringList(self._words.spellings)

    @on_demand
    def keys(self) -> WordList:
        return WordList(self._words.keys())

    def keys_in(self, language: int, segment: Segment) -> WordList:
        """The keys of one language's words, which may be a handful among millions."""
        if language not in self._by_language:
            own = np.flatnonzero(languages_of(segment.terms)[self.terms] == language)
            is_all = len(own) == self.count
            self._by_language.setdefault(language, self.keys if is_all else WordList(self.keys.strings.take(own), own))
        return self._by_language[language]

    @on_demand
    def may_be_whole(self) -> np.ndarray:
        """The bit set of the words that have more bytes than their keys, or that are of a script without spaces."""
        keys, spellings = self.keys.strings, self._words.spellings
        mask = (np.diff(spellings.offsets - keys.offsets) > 0) | (keys.data.take(keys.offsets[:-1]) >= _THREE_BYTES)
        return bitsets.from_mask(np.append(mask, np.zeros(64, np.bool_)))

    @on_demand
    def without_clitics(self) -> WordList:
        """The longest part of each key that has an apostrophe."""
        keys = self.keys.strings
        marks = np.flatnonzero(keys.data[: keys.offsets[-1]] == APOSTROPHE)
        owners = np.searchsorted(keys.offsets, marks, "right") - 1
        owners = owners[np.diff(owners, prepend=-1) > 0]
        find_cores(keys.data, keys.offsets, owners, cuts := np.full(2 * len(owners) + 1, keys.offsets[-1]))
        return WordList(Strings(keys.data, cuts).take(np.arange(0, 2 * len(owners), 2)), owners)

    @on_demand
    def unusual(self) -> StringList:
        """The keys of the words that are spelt otherwise outside ASCII."""
        return StringList(self._words.folded, self._file.array("words.unusual").astype(np.int64))


_loaded: WeakKeyDictionary[Segment, _SegmentWords] = WeakKeyDictionary()


class LiveWords:
    """Each question loads only the lists that it needs. Its answer is a list, so that shards' answers can be joined."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._by_language: dict[int, WordLists] = {}

    @on_demand
    def _postings(self) -> Postings:
        return Postings(self._snapshot)

    @on_demand
    def _segments(self) -> list[_SegmentWords]:
        segments = (reader.segment for reader in self._snapshot.segments)
        return [_loaded.get(own) or _loaded.setdefault(own, _SegmentWords(own)) for own in segments]

    @on_demand
    def _bases(self) -> list[int]:
        return list(accumulate((own.count for own in self._segments), initial=0))[:-1]

    @on_demand
    def _table(self) -> np.ndarray:
        live = (reader.live_counts.ctypes.data if reader.deletions else 0 for reader in self._snapshot.segments)
        rows = zip(self._bases, self._segments, live, strict=True)
        return np.array([(base, own.count, *own.addresses, counts) for base, own, counts in rows], WORDS)

    @on_demand
    def _arguments(self) -> tuple[int, int, int]:
        return self._postings.address, self._table.ctypes.data, len(self._table)

    @on_demand
    def _spellings(self) -> StringLists:
        return StringLists([own.spellings for own in self._segments], self._bases)

    @on_demand
    def _keys(self) -> WordLists:
        return WordLists([own.keys for own in self._segments], self._bases)

    def _keys_in(self, language: int) -> WordLists:
        if language not in self._by_language:
            pairs = zip(self._segments, self._snapshot.segments, strict=True)
            lists = [own.keys_in(language, reader.segment) for own, reader in pairs]
            self._by_language.setdefault(language, WordLists(lists, self._bases))
        return self._by_language[language]

    @on_demand
    def _keys_and_cores(self) -> WordLists:
        return WordLists([*self._keys.lists, *(own.without_clitics for own in self._segments)], 2 * self._bases)

    @on_demand
    def _may_be_whole(self) -> np.ndarray:
        return np.array([own.may_be_whole.ctypes.data for own in self._segments], np.int64)

    @on_demand
    def _parts(self) -> tuple[int, ...]:
        """What ``_has_fitting_part`` takes."""
        self._spellings.load("offsets", "data")
        self._keys.load("offsets", "data")
        return self._spellings.arguments[0], self._keys.arguments[0], *_CHARACTERS, self._may_be_whole.ctypes.data

    @on_demand
    def _unusual(self) -> StringLists:
        """Its numbers have a segment's place above that of the word, since ``_bases`` would take more reading."""
        return StringLists([own.unusual for own in self._segments], [n << 32 for n in range(len(self._segments))])

    def _terms(self, numbers: np.ndarray, pattern: str = "", repeats: bool = True) -> tuple[list[str], np.ndarray]:
        """The lines and the counts of ``live_terms``."""
        if not len(numbers):
            return [], numbers
        given = numbers, pattern.encode(errors="replace"), self._parts if pattern else _NO_PARTS, repeats
        while True:
            lines = live_terms(*self._arguments, *given, counts := np.zeros(len(numbers) + 1, np.int64))
            if counts.item(-1) != UNCHECKED:
                return str(lines, "utf-8").split("\n")[:-1], counts[:-1]
            self._postings.check_wanted()

    def _listed(self, numbers: np.ndarray) -> tuple[np.ndarray, list[Known]]:
        """The places in ``numbers`` of the words that are live and no addresses, and those words."""
        terms, counts = self._terms(numbers)
        if not len(places := counts.nonzero()[0]):
            return places, []
        spellings = self._spellings.take(numbers[places])
        words = normalized(forms.joined(spellings))
        return places, list(map(Known, words, spellings.tolist(), terms, counts[places].tolist()))

    def matching(self, pattern: str, in_phrase: bool, spelled: bool) -> list[tuple[str, str]]:
        """The term of each live word that fits a wildcard, with or without its l' or 's, and if asked its spelling.

        Outside a phrase, a whole that one of its parts finds would count twice.
        """
        numbers = self._keys_and_cores.matching(pattern)
        terms, counts = self._terms(numbers, "" if in_phrase else pattern, spelled)
        if not spelled:
            return [(term, "") for term in terms]
        return list(zip(terms, self._spellings.take(numbers[counts > 0]).tolist(), strict=True))

    def containing(self, letters: str, language: int, more: int) -> list[tuple[str, str]]:
        """The key and the term of each word of a language that has some letters in a row, and ``more`` beside them."""
        if not len(numbers := self._keys_in(language).matching(f"*{letters}*")):
            return []
        terms, counts = self._terms(numbers)
        keys, spellings = (lists.take(numbers[counts > 0]).tolist() for lists in (self._keys, self._spellings))
        shortest = len(letters.encode()) + more
        return [
            (key, term)
            for key, spelling, term in zip(keys, spellings, terms, strict=True)
            if spelling.isalpha() and len(key.encode()) >= shortest
        ]

    def present(self, terms: Sequence[str]) -> list[str]:
        """Those of some terms that live documents have."""
        return list(compress(terms, self._postings.find(terms).df.tolist()))

    def near(self, key: str, limit: int) -> list[tuple[int, Known]]:
        """Each word within ``limit`` edits, after its distance."""
        numbers, distances = self._keys.near(key, limit).T
        places, found = self._listed(numbers.copy())
        return list(zip(distances[places].tolist(), found, strict=True))

    def forms_of(self, term: str) -> list[Known]:
        """The live spellings of a term."""
        terms = self._postings.find([term]).numbers
        if terms.max(initial=-1) < 0:
            return []
        return self._listed(self._words_of(terms)[1])[1]

    def _words_of(self, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sizes = np.empty_like(terms)
        return sizes, self._spellings.collect(words_of, (64,), self._arguments[1], terms, sizes)

    def spellings_of(self, terms: np.ndarray) -> tuple[np.ndarray, Strings]:
        """For terms as ``Postings.find`` numbers them: how many spellings each has in each segment, and those."""
        sizes, numbers = self._words_of(terms)
        return sizes, self._spellings.take(numbers)

    def accented(self, keys: Sequence[str]) -> list[str]:
        """Those of some keys that belong to a word that is spelt otherwise outside ASCII, even a deleted one."""
        found = self._unusual.find(Strings.of(keys))
        return [keys[place] for place in set(found[:, 0].tolist())] if len(found) else []

    def accented_keys(self) -> list[str]:
        """All the keys that ``accented`` would give."""
        return [key for own in self._segments for key in to_lines(own.unusual.strings)]

    def accented_terms(self, key: str) -> list[str]:
        """The terms of the live ones of a key's ``accented`` words."""
        found = self._unusual.find(Strings.of([key]))[:, 1]
        return self._terms(self._table["base"][found >> 32] + (found & 0xFFFFFFFF))[0] if len(found) else []
