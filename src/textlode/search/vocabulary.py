"""The words of the live documents, as they were written: what prefixes, fuzzy words and corrections match."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from textlode.analysis import Token, folding
from textlode.core.strings import Strings, StringTable
from textlode.index.inversion import Share
from textlode.index.segment import LiveSegment
from textlode.index.snapshot import Snapshot
from textlode.search.spelling import MAX_EDITS, distances, with_prefix

_LONGEST_FUZZY = 64  # characters; a longer word matches only itself


class _SegmentWords:
    def __init__(self, part: LiveSegment) -> None:
        segment = part.segment
        self.spellings, self.counts = segment.file.strings("words"), segment.file.array("words.counts")
        self.unusual = segment.file.array("words.unusual")  # those that are not ASCII
        self._folded = segment.file.strings("words.folded")
        if part.deletions:
            gone = Share([segment.rows(np.flatnonzero(~part.live))], segment.weights)
            places = gone.words.find(self.spellings)
            self.counts[places >= 0] -= gone.counts[places[places >= 0]]

    @cached_property
    def keys(self) -> Strings:
        """Each word with its case and accents folded."""
        choice = np.arange(len(self.spellings))
        choice[self.unusual] = len(self.spellings) + np.arange(len(self.unusual))
        return Strings.concatenate([self.spellings, self._folded]).take(choice) if len(self.unusual) else self.spellings

    @cached_property
    def table(self) -> StringTable:
        return StringTable(self.spellings)

    def listed(self, numbers: np.ndarray) -> list[tuple[str, int, int]]:
        """The live ones of some words: each normalised, with its number and its count."""
        numbers = numbers[self.counts[numbers] > 0]
        words = map(folding.normalize, self.spellings.take(numbers).tolist())
        rows = zip(words, numbers.tolist(), self.counts[numbers].tolist(), strict=True)
        return [row for row in rows if row[0][0] != "<"]

    @cached_property
    def accented(self) -> dict[str, list[tuple[str, int]]]:
        """For a word without its accents, the words that have them, with their counts."""
        changed = np.flatnonzero(~self.spellings.take(self.unusual).equals(self._folded))
        keys = dict(zip(self.unusual[changed].tolist(), self._folded.take(changed).tolist(), strict=True))
        words = defaultdict(list)
        for word, number, count in self.listed(self.unusual[changed]):
            words[keys[number]].append((word, count))
        return dict(words)

    def starting_with(self, key: str) -> list[str]:
        return [word for word, _, _ in self.listed(np.flatnonzero(with_prefix(self.keys, key)))]

    def near(self, key: str, limit: int) -> list[tuple[int, str, int]]:
        """The distance, spelling and count of each word within ``limit`` edits."""
        distance = distances(self.keys, key, limit)
        return [(int(distance[n]), word, count) for word, n, count in self.listed(np.flatnonzero(distance <= limit))]

    def with_accents(self, keys: tuple[str, ...]) -> list[tuple[str, int]]:
        return [pair for key in keys for pair in self.accented.get(key, ())]

    def counted(self, word: str) -> list[int]:
        number = self.table.find([word])[0]
        return [int(self.counts[number])] if number >= 0 else []


_loaded: WeakKeyDictionary[LiveSegment, _SegmentWords] = WeakKeyDictionary()


class Vocabulary:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.analyzer = snapshot, snapshot.analyzer
        self._fold: Callable[[str], str] = folding.fold_accents if self.analyzer.fold_accents else str

    @cached_property
    def _segments(self) -> list[_SegmentWords]:
        return [_loaded.get(part) or _loaded.setdefault(part, _SegmentWords(part)) for part in self.snapshot.parts]

    def gather(self, question: Callable[..., list[Any]], *arguments: Any) -> list[Any]:
        """Every segment's answers, one after another. All that is learnt of the index passes through here."""
        return [answer for own in self._segments for answer in question(own, *arguments)]

    def starting_with(self, prefix: str) -> list[str]:
        return self.gather(_SegmentWords.starting_with, self._fold(prefix))

    def near(self, word: str, edits: int | None = None) -> list[tuple[str, int, int]]:
        """Words within some edits, each with its distance and count; nearest first, then most frequent.

        By default a word of up to two characters takes no edit, one of up to five takes one, and the rest two.
        """
        if len(word) > _LONGEST_FUZZY:
            return []
        limit = min(len(word) // 3, MAX_EDITS) if edits is None else edits
        counts: Counter[tuple[int, str]] = Counter()
        for distance, other, count in self.gather(_SegmentWords.near, self._fold(word), limit):
            counts[distance, other] += count
        rows = [(other, distance, count) for (distance, other), count in counts.items()]
        return sorted(rows, key=lambda row: (row[1], -row[2], row[0]))

    def has_accented(self, words: list[str]) -> bool:
        """Whether any of some plain ASCII words also stands in the index with accents."""
        return bool(self.gather(_SegmentWords.with_accents, tuple(words)))

    def accent_variants(self, token: Token) -> list[str]:
        """The terms of the words that differ from this one only in accents, the likeliest first.

        A French stemmer cuts université and universite differently, so folding after stemming is not enough.
        """
        if not self.analyzer.stems_see_accents:
            return [token.term]
        key = self._fold(token.word)
        counts: Counter[str] = Counter()
        for word, count in self.gather(_SegmentWords.with_accents, (key,)):
            counts[word] += count
        if not counts and key == token.word:
            return [token.term]
        counts[key] += sum(self.gather(_SegmentWords.counted, key))
        words = sorted(+counts, key=lambda word: (word != token.word, -counts[word], word))
        return list(dict.fromkeys([*self.analyzer.terms(words), token.term]))
