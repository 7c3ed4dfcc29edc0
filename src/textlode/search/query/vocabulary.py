"""The words of the live documents, as they were written: what wildcards, fuzzy words and corrections match."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from textlode.analysis import folding
from textlode.index.languages import Language, language_of
from textlode.index.snapshot import Snapshot
from textlode.search.query.live_words import Known, LiveWords
from textlode.search.query.spelling import MAX_EDITS

_VARIANTS_KEPT = 10_000


class Vocabulary:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.fold: Callable[[str], str] = folding.fold_accents if snapshot.analyzer.fold_accents else str
        self._variants: dict[tuple[str, str], list[str]] = {}
        self._last_matches: tuple[object, list[tuple[str, str]]] = None, []
        self._words = LiveWords(snapshot)

    def gather(self, question: Callable[..., list[Any]], *arguments: Any) -> list[Any]:
        """Ask a method of ``LiveWords``. A cluster overrides only this, and joins its shards' answers."""
        return question(self._words, *arguments)

    def matching(self, pattern: str, in_phrase: bool = False, spelled: bool = False) -> list[tuple[str, str]]:
        """``LiveWords.matching``, in order. The last answer is kept, since each language of a query asks in turn."""
        key, last = (self.fold(pattern), in_phrase, spelled), self._last_matches
        if last[0] != key:
            last = self._last_matches = key, sorted(set(self.gather(LiveWords.matching, *key)))
        return last[1]

    def containing(self, letters: str, language: int, more: int) -> set[tuple[str, str]]:
        """The key and the term of each word of a language that has some letters in a row, and ``more`` beside them."""
        return set(self.gather(LiveWords.containing, letters, language, more))

    def present(self, terms: list[str]) -> set[str]:
        """Those of some terms that live documents have."""
        return set(self.gather(LiveWords.present, tuple(terms))) if terms else set()

    def within(self, word: str, edits: int | None = None) -> list[tuple[int, Known]]:
        """Words within some edits, each after its distance.

        By default a word of up to two characters takes no edit, one of up to five takes one, and the rest two.
        """
        limit = min(len(word) // 3, MAX_EDITS) if edits is None else edits
        return self.gather(LiveWords.near, self.fold(word), limit)

    def near(self, word: str, edits: int | None = None) -> list[tuple[str, int, int]]:
        """The words ``within`` some edits, each with its distance and count; nearest first, then most frequent."""
        counts: Counter[tuple[int, str]] = Counter()
        for distance, found in self.within(word, edits):
            counts[distance, found.word] += found.count
        rows = [(other, distance, count) for (distance, other), count in counts.items()]
        return sorted(rows, key=lambda row: (row[1], -row[2], row[0]))

    def accented_keys(self) -> frozenset[str]:
        """The keys of the words that are spelt otherwise outside ASCII."""
        return frozenset(self.gather(LiveWords.accented_keys))

    def has_spelling(self, spelling: str, term: str) -> bool:
        """Whether some document has a term spelt just so."""
        return any(found.spelling == spelling for found in self.gather(LiveWords.forms_of, term))

    def are_unambiguous(self, words: list[str], terms: list[str]) -> bool:
        """Whether each word's own term is all that ``accent_variants`` would give."""
        known = list(map(self._variants.get, zip(words, terms, strict=True)))
        if all(known):
            return not any(own and own[1:] for own in known)
        accented = self.gather(LiveWords.accented, tuple(words))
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
        if key == word and not self.gather(LiveWords.accented, (key,)):
            return [term]
        others = set(self.gather(LiveWords.accented_terms, key)) - {term}
        plain = Language(self.snapshot.analyzer, language).terms([key])[0]  # that of any word that is spelt as its key
        if plain != term and any(self.fold(own.word) == key for own in self.gather(LiveWords.forms_of, plain)):
            others.add(plain)
        if len(self._variants) >= _VARIANTS_KEPT:
            self._variants = {}
        variants = [term, *sorted(other for other in others if language_of(other) == language)]
        return self._variants.setdefault((word, term), variants)
