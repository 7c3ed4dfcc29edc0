"""Finds a word inside longer ones: in the compounds of German and its like, and after Hebrew or Arabic prefixes.

The index holds whole words, and its vocabulary says at query time where they divide. So nothing depends on which
documents were indexed together.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from textlode.analysis import folding
from textlode.core.lazy import on_demand
from textlode.index.languages import Language
from textlode.search.query.vocabulary import Vocabulary

# What may stand between the parts of a compound.
_LINKS = {
    "afrikaans": "s e",
    "danish": "s e",
    "dutch": "s e en",
    "estonian": "e i u",
    "finnish": "n",
    "german": "s es n en e er",
    "icelandic": "s a ar u",
    "norwegian": "s e",
    "swedish": "s e o u",
}
# Common parts of compounds, without accents, that are too short to be told from chance unless they are known.
_SHORT_WORDS = {
    "danish": "el bil bog bus dag dor gas hus job lan lon tid tog vej",
    "dutch": "bad bus dag gas ijs weg wet zee zon",
    "finnish": "maa puu tie tyo",
    "german": "ol amt bad bau bus eis gas hof not ort rad see tag tee tur typ uhr weg zug",
    "norwegian": "el bil bok dag dor hus lan tid tog vei",
    "swedish": "el bil bok dag gas hem hus lan lon tag tid vag",
}
# Conjunctions, prepositions and articles that are written as part of the next word.
_PREFIXES = {
    "arabic": "ال و ب ل ف ك وب ول",
    "hebrew": "ה ו ב ל מ כ ש וה וב ול ומ וכ וש מה שה שב של שמ כש כשה ומה",
}
WORDS_KEPT = 10_000
_SHORTEST_PART, _LONGEST_WORD = 3, 64
_SURE_PART = 5  # so many letters are seldom part of another word by chance
_VOWELS = "aeiouy"
_ONSET = re.compile("(?:s?[bcdfgkpt]?h?[jlnrvw]?|sch[lmnrw]?|pf[lr]?|[hjlmnqrvwxz]|[hz][jvw]|sm|ps)[aeiouy]").match
_CLUSTER = re.compile("[bcdfgkpt][lr]|[cps]h|s[cklmnpt]|hw|zw|kn|pf").fullmatch  # starts words, so is no sure seam
_AFFIX = re.compile(
    "(?:schaft|[hk]eit|lich|chen|lein|haft|sam|bar|tum|los|heid|hed|lijk|scha?p|baar|ska[bp]|het|n?ing|lig|dom|ung|end|ande)"
    "(?:e?[mnrst]?|[ae]r?n[ae]|.?[kp]?en)|ver|ent|zer|miss|ont|her|for|inter|kon|pro|pra|sub"
).fullmatch


def _is_latin_word(word: str) -> bool:
    return word.isalpha() and word < "\u0250" and len(word) <= _LONGEST_WORD


class WordParts:
    """One language's longer and shorter words. It remembers its latest answers."""

    def __init__(self, language: Language, vocabulary: Vocabulary) -> None:
        self.language, self.vocabulary = language, vocabulary
        self.wholes, self.parts = lru_cache(WORDS_KEPT)(self._wholes), lru_cache(WORDS_KEPT)(self._parts)

    def _wholes(self, word: str) -> list[str]:
        """The terms that the index has for longer words, or other prefixed forms, of a word."""
        raise NotImplementedError

    def _parts(self, word: str) -> list[str]:
        """The words, known to the index, that a compound is made of. Empty if there are none."""
        return []

    def prefixed(self, word: str) -> list[str]:
        """The terms of a word's prefixed forms, which may start a phrase in its place."""
        return []

    def known(self, words: Iterable[str]) -> set[str]:
        """Those of some words whose terms the index has."""
        listed = list(words)
        terms = self.language.terms(listed)
        present = self.vocabulary.present(terms)
        return {word for word, term in zip(listed, terms, strict=True) if term in present}


class Prefixes(WordParts):
    def _wholes(self, word: str) -> list[str]:
        if not "\u0590" < word < "\u0780":  # another script
            return []
        word, prefixes = folding.fold_accents(word), self._prefixes
        shorter = [word[len(own) :] for own in prefixes if word.startswith(own) and len(word) - len(own) > 2]
        # What is left may be no word, as the first letter may be the word's own.
        known = self.known(shorter)
        bases = [word, *(base for base in shorter if base in known or len(base) >= _SURE_PART)]
        forms = [prefix + base for base in bases if len(base) > 2 for prefix in ("", *prefixes)]
        forms += [self._prefixes[0] + word]  # the article, even before two letters
        return sorted(self.vocabulary.present(self.language.terms(forms)))

    def prefixed(self, word: str) -> list[str]:
        forms = [prefix + word for prefix in self._prefixes]  # the next word tells a short one from chance
        return sorted(self.vocabulary.present(self.language.terms(forms)).union(self.wholes(word)))

    @on_demand
    def _prefixes(self) -> list[str]:
        return folding.fold_accents(_PREFIXES[self.language.analyzer.language]).split()


class Compounds(WordParts):
    def __init__(self, language: Language, vocabulary: Vocabulary) -> None:
        super().__init__(language, vocabulary)
        self._unlinked = lru_cache(WORDS_KEPT)(self._without_link)

    @on_demand
    def _links(self) -> list[str]:
        return ["", *_LINKS[self.language.analyzer.language].split()]

    @on_demand
    def _short_words(self) -> list[str]:
        return _SHORT_WORDS.get(self.language.analyzer.language, "").split()

    @on_demand
    def _stop_words(self) -> frozenset[str]:
        return frozenset(map(self.vocabulary.fold, self.language.analyzer.stop_words))

    def _is_part(self, letters: str) -> bool:
        return len(letters) >= _SHORTEST_PART and letters not in self._stop_words and not _AFFIX(letters)

    def _without_link(self, first: str) -> list[str]:
        """The words that the first part of a compound may stand for."""
        return [own for link in self._links if first.endswith(link) and self._is_part(own := first.removesuffix(link))]

    def _linked(self, word: str, stem: str) -> list[str]:
        """The forms that a word may have as the first part of a compound."""
        forms = [word, stem] if len(stem) >= _SURE_PART - 1 else [word]
        return list({own + link for own in forms for link in self._links[: 1 if len(own) == _SHORTEST_PART else None]})

    def _cuts(self, whole: str, word: str, linked: list[str], start: int) -> Iterator[tuple[str, str, str]]:
        """The ways in which a longer word may hold a word at ``start``: what is before it, its form, and the rest."""
        before, rest = whole[:start], whole[start:]
        if before and len(rest) <= len(word) + 4:
            yield before, rest, ""
        if _AFFIX(after := rest.removeprefix(word)) and after.removeprefix("s") not in self._short_words:
            return
        for form in filter(rest.startswith, linked):
            if self._is_part(rest[len(form) :]):
                yield before, word, rest[len(form) :]

    def _wholes(self, word: str) -> list[str]:
        key, stem = self.vocabulary.fold(word), self.language.stems([word])[0]
        if not (self._is_part(key) and _is_latin_word(key)):
            return []
        # A stemmer may respell a word (huizen, huis), and some only shorten it.
        needles = (
            {stem} if key.startswith(stem) and self._is_part(stem) else {key, stem if self._is_part(stem) else key}
        )
        linked = self._linked(key, stem)
        cuts = [
            (term, *cut)
            for needle in map(re.compile, needles)
            for whole, term in self.vocabulary.containing(needle.pattern, self.language.number, _SHORTEST_PART - 1)
            if len(whole) <= _LONGEST_WORD
            for found in needle.finditer(whole)
            if not (before := whole[: found.start()]) or self._is_part(before) or before in self._short_words
            for cut in self._cuts(whole, key, linked, found.start())
        ]
        forms = list({form for _, _, form, _ in cuts})
        same = {form for form, own in zip(forms, self.language.stems(forms), strict=True) if own == stem} | {key}
        if len(stem) < _SURE_PART - 1:  # so short a stem is that of other words too
            same = {form for form in same if form.startswith(key)}
        cuts = [cut for cut in cuts if cut[2] in same]
        firsts = {own for _, before, _, _ in cuts for own in (before, before[:-1], before[:-2])}
        others = {own for first in firsts for own in self._unlinked(first)} | {after for *_, after in cuts if after}
        shifted = {before[-more:] + form for _, before, form, _ in cuts for more in (1, 2) if before}
        known = self.known(others | shifted)
        return sorted(
            {
                term
                for term, before, form, after in cuts
                if self._may_precede(before, form, known) and self._may_follow(form, after, known)
            }
        )

    def _may_precede(self, before: str, form: str, known: set[str]) -> bool:
        """Whether a word starts after these letters: Strom|rechnung, but not Stromp|reis or Fehlst|art."""
        if not before:
            return True
        rivals = [before[:-more] for more in (1, 2) if before[:-more] and before[-more:] + form in known]
        if len(form) <= _SURE_PART and any(len(own) < 4 or known.intersection(self._unlinked(own)) for own in rivals):
            return False
        if any(own in known and len(own) + len(form) > 2 * _SHORTEST_PART for own in self._unlinked(before)):
            return True
        if len(before) <= _SHORTEST_PART or rivals:
            return not rivals and before in self._short_words and len(before + form) > 2 * _SHORTEST_PART
        is_seam = form[0] not in _VOWELS and (before[-1] == "s" or not _CLUSTER(before[-1] + form[0]))
        return len(form) > _SURE_PART or (len(form) > _SHORTEST_PART and is_seam)

    def _may_follow(self, form: str, after: str, known: set[str]) -> bool:
        """Whether a word ends before these letters: Strom|rechnung, but not Eis|enbahn."""
        if not after:
            return True
        if after in known and (len(after) > _SHORTEST_PART or len(form) >= _SURE_PART):
            return True
        if after in self._short_words and len(form) > _SHORTEST_PART:
            return True
        shortest = 2 * _SURE_PART - 2 if after[0] in "ei" else _SURE_PART - 1
        return len(form) > _SHORTEST_PART and len(after) >= shortest and bool(_ONSET(after))

    def _parts(self, word: str) -> list[str]:
        if not _is_latin_word(word):
            return []
        shortest = _SHORTEST_PART + 1
        cuts = [
            (first, word[place:])
            for place in range(shortest, len(word) - shortest + 1)
            if self._is_part(word[place:])
            for first in self._unlinked(word[:place])
        ]
        known = self.known({part for cut in cuts for part in cut})
        whole = [cut for cut in cuts if known.issuperset(cut)]
        if whole:
            return list(max(whole, key=lambda cut: min(map(len, cut))))
        longest = max((part for part in sorted(known) if len(part) >= _SURE_PART), key=len, default="")
        return [longest] if longest else []


def word_parts(language: Language, vocabulary: Vocabulary) -> WordParts | None:
    """What finds the parts of a language's words, if they have any and the index stems them."""
    name = language.analyzer.language if language.analyzer.stem else ""
    kind = Compounds if name in _LINKS else Prefixes if name in _PREFIXES else None
    return kind(language, vocabulary) if kind else None
