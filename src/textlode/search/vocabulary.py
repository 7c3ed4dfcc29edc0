"""The words of the live documents, as they were written: what prefixes, fuzzy words and corrections match."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cached_property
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

    def count(self, word: str) -> int:
        number = self.table.find([word])[0]
        return int(self.counts[number]) if number >= 0 else 0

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


_loaded: WeakKeyDictionary[LiveSegment, _SegmentWords] = WeakKeyDictionary()


class Vocabulary:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.analyzer = snapshot, snapshot.analyzer
        self._fold: Callable[[str], str] = folding.fold_accents if self.analyzer.fold_accents else str

    @cached_property
    def _segments(self) -> list[_SegmentWords]:
        return [_loaded.get(part) or _loaded.setdefault(part, _SegmentWords(part)) for part in self.snapshot.parts]

    def starting_with(self, prefix: str) -> list[str]:
        found = (own.listed(np.flatnonzero(with_prefix(own.keys, self._fold(prefix)))) for own in self._segments)
        return [word for words in found for word, _, _ in words]

    def near(self, word: str, edits: int | None = None) -> list[tuple[str, int, int]]:
        """Words within some edits, each with its distance and count; nearest first, then most frequent.

        By default a word of up to two characters takes no edit, one of up to five takes one, and the rest two.
        """
        if len(word) > _LONGEST_FUZZY:
            return []
        limit = min(len(word) // 3, MAX_EDITS) if edits is None else edits
        counts: Counter[tuple[int, str]] = Counter()
        for own in self._segments:
            distance = distances(own.keys, self._fold(word), limit)
            for other, number, count in own.listed(np.flatnonzero(distance <= limit)):
                counts[int(distance[number]), other] += count
        rows = [(other, distance, count) for (distance, other), count in counts.items()]
        return sorted(rows, key=lambda row: (row[1], -row[2], row[0]))

    def has_accented(self, words: list[str]) -> bool:
        """Whether any of some plain ASCII words also stands in the index with accents."""
        return any(not own.accented.keys().isdisjoint(words) for own in self._segments)

    def accent_variants(self, token: Token) -> list[str]:
        """The terms of the words that differ from this one only in accents, the likeliest first.

        A French stemmer cuts université and universite differently, so folding after stemming is not enough.
        """
        if not self.analyzer.stems_see_accents:
            return [token.term]
        key = self._fold(token.word)
        counts: Counter[str] = Counter()
        for own in self._segments:
            for word, count in own.accented.get(key, ()):
                counts[word] += count
        if not counts and key == token.word:
            return [token.term]
        counts[key] += sum(own.count(key) for own in self._segments)
        words = sorted(+counts, key=lambda word: (word != token.word, -counts[word], word))
        return list(dict.fromkeys([*self.analyzer.terms(words), token.term]))
