"""The words of the live documents, as they were written: what prefixes, fuzzy words and corrections match."""

from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from textlode.analysis import folding
from textlode.core.lazy import on_demand
from textlode.index import bitsets
from textlode.index.postings import Postings
from textlode.index.snapshot import Snapshot
from textlode.search.query.segment_words import SegmentWords
from textlode.search.query.spelling import MAX_EDITS

_VARIANTS_KEPT = 10_000


def _holders(postings: Callable[[], Postings], span: slice, words: list[str]) -> np.ndarray:
    snapshot = postings().snapshot
    postings().mark(snapshot.analyzer.terms(words), bits := bitsets.empty(snapshot.size))
    return bits[span.start >> 3 : (span.stop + 63 >> 6) * 8]


class Vocabulary:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.analyzer = snapshot, snapshot.analyzer
        self._fold: Callable[[str], str] = folding.fold_accents if self.analyzer.fold_accents else str
        self._variants: dict[str, list[str]] = {}

    @on_demand
    def _segments(self) -> list[SegmentWords]:
        postings = cache(partial(Postings, self.snapshot))
        return [SegmentWords(live, partial(_holders, postings, span)) for span, live in self.snapshot.spans()]

    def gather(self, question: Callable[..., list[Any]], *arguments: Any) -> list[Any]:
        """Call ``question`` on every segment's words, and join the lists. A cluster overrides only this method."""
        return [answer for own in self._segments for answer in question(own, *arguments)]

    def starting_with(self, prefix: str) -> list[str]:
        return self.gather(SegmentWords.starting_with, self._fold(prefix))

    def near(self, word: str, edits: int | None = None) -> list[tuple[str, int, int]]:
        """Words within some edits, each with its distance and count; nearest first, then most frequent.

        By default a word of up to two characters takes no edit, one of up to five takes one, and the rest two.
        """
        limit = min(len(word) // 3, MAX_EDITS) if edits is None else edits
        counts: Counter[tuple[int, str]] = Counter()
        for distance, other, count in self.gather(SegmentWords.near, self._fold(word), limit):
            counts[distance, other] += count
        rows = [(other, distance, count) for (distance, other), count in counts.items()]
        return sorted(rows, key=lambda row: (row[1], -row[2], row[0]))

    def are_unambiguous(self, words: list[str], terms: list[str]) -> bool:
        """Whether each word's own term is all that ``accent_variants`` would give."""
        accented = self.gather(SegmentWords.accented, tuple(words))
        return all(
            (word.isascii() and word not in accented) or len(self.accent_variants(word, term)) == 1
            for word, term in zip(words, terms, strict=True)
        )

    def accent_variants(self, word: str, term: str) -> list[str]:
        """The terms of the words that differ from this one only in accents, the likeliest first, and its own.

        A French stemmer cuts université and universite differently, so folding after stemming is not enough.
        """
        if not self.analyzer.stems_see_accents:
            return [term]
        if known := self._variants.get(word):
            return known
        key, counts = self._fold(word), Counter[str]()
        if key == word and not self.gather(SegmentWords.accented, (key,)):
            return [term]
        for other, count in self.gather(SegmentWords.spelled_like, key):
            counts[other] += count
        words = sorted(counts, key=lambda other: (other != word, -counts[other], other))
        if len(self._variants) >= _VARIANTS_KEPT:
            self._variants = {}
        return self._variants.setdefault(word, list(dict.fromkeys([*self.analyzer.terms(words), term])))
