"""The words of the live documents, as they were written: what wildcards, fuzzy words and corrections match."""

from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from textlode.analysis import folding
from textlode.core.lazy import on_demand
from textlode.index.languages import language_of
from textlode.index.postings import Postings
from textlode.index.snapshot import Snapshot
from textlode.search.query.segment_words import Known, SegmentWords
from textlode.search.query.spelling import MAX_EDITS

_VARIANTS_KEPT = 10_000
_WILDCARDS_KEPT = 4


class Vocabulary:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.fold: Callable[[str], str] = folding.fold_accents if snapshot.analyzer.fold_accents else str
        self._variants: dict[tuple[str, str], list[str]] = {}
        self._matches: dict[tuple[str, bool, bool], list[tuple[str, str]]] = {}

    @on_demand
    def _segments(self) -> list[SegmentWords]:
        postings = cache(partial(Postings, self.snapshot))
        return [SegmentWords(live, number, postings) for number, live in enumerate(self.snapshot.segments)]

    def gather(self, question: Callable[..., list[Any]], *arguments: Any) -> list[Any]:
        """Call ``question`` on every segment's words, and join the lists. A cluster overrides only this method."""
        return [answer for own in self._segments for answer in question(own, *arguments)]

    def matching(self, pattern: str, in_phrase: bool = False, spelled: bool = False) -> list[tuple[str, str]]:
        """``SegmentWords.matching`` for all segments and languages, each of which asks in turn."""
        if (found := self._matches.get(key := (self.fold(pattern), in_phrase, spelled))) is None:
            found = sorted(set(self.gather(SegmentWords.matching, *key)))
            self._matches = dict([*self._matches.items(), (key, found)][-_WILDCARDS_KEPT:])
        return found

    def containing(self, letters: str, language: int, more: int) -> set[tuple[str, str]]:
        """The key and the term of each word of a language that has some letters in a row, and ``more`` beside them."""
        return set(self.gather(SegmentWords.containing, letters, language, more))

    def present(self, terms: list[str]) -> set[str]:
        """Those of some terms that live documents have."""
        return set(self.gather(SegmentWords.present, tuple(terms))) if terms else set()

    def within(self, word: str, edits: int | None = None) -> list[tuple[int, Known]]:
        """Words within some edits, each after its distance.

        By default a word of up to two characters takes no edit, one of up to five takes one, and the rest two.
        """
        limit = min(len(word) // 3, MAX_EDITS) if edits is None else edits
        return self.gather(SegmentWords.near, self.fold(word), limit)

    def near(self, word: str, edits: int | None = None) -> list[tuple[str, int, int]]:
        """The words ``within`` some edits, each with its distance and count; nearest first, then most frequent."""
        counts: Counter[tuple[int, str]] = Counter()
        for distance, found in self.within(word, edits):
            counts[distance, found.word] += found.count
        rows = [(other, distance, count) for (distance, other), count in counts.items()]
        return sorted(rows, key=lambda row: (row[1], -row[2], row[0]))

    def has_accented(self, keys: list[str]) -> bool:
        """Whether any of some keys belongs to a word that is spelt otherwise outside ASCII."""
        return bool(self.gather(SegmentWords.accented, tuple(keys)))

    def has_spelling(self, spelling: str, term: str) -> bool:
        """Whether some document has a term spelt just so."""
        return any(self.gather(SegmentWords.has_spelling, spelling, term))

    def are_unambiguous(self, words: list[str], terms: list[str]) -> bool:
        """Whether each word's own term is all that ``accent_variants`` would give."""
        accented = self.gather(SegmentWords.accented, tuple(words))
        return all(
            (word.isascii() and word not in accented) or len(self.accent_variants(word, term)) == 1
            for word, term in zip(words, terms, strict=True)
        )

    def accent_variants(self, word: str, term: str) -> list[str]:
        """The terms, in its own term's language, of the words that differ from one only in accents, and that term.

        A French stemmer cuts université and universite differently, so folding after stemming is not enough.
        """
        if known := self._variants.get((word, term)):
            return known
        key, language = self.fold(word), language_of(term)
        if key == word and not self.gather(SegmentWords.accented, (key,)):
            return [term]
        others = {found.term for found in self.gather(SegmentWords.spelled_like, key)} - {term}
        if len(self._variants) >= _VARIANTS_KEPT:
            self._variants = {}
        variants = [term, *sorted(other for other in others if language_of(other) == language)]
        return self._variants.setdefault((word, term), variants)
