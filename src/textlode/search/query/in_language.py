"""Turns the words of a query into one language's terms and phrases."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice, pairwise, product
from typing import NamedTuple

from textlode.analysis import folding
from textlode.analysis.tokenizer import is_unspaced
from textlode.core.lazy import on_demand
from textlode.index.languages import Language, language_of
from textlode.search.query.tree import AnyTerm, Boolean, Node, Pattern, Slot, Word, Words, scaled
from textlode.search.query.vocabulary import Vocabulary
from textlode.search.query.word_parts import WORDS_KEPT, word_parts
from textlode.search.query.words import address_at, is_wildcard, joined_words, runs, split_query

is_prefix = re.compile(r"[^*?]*\*+").fullmatch
_ALONE = 0.3  # the share of a word's weight that its compounds and prefixed forms do not get
_JOINED = 0.25  # the weight of bare words joined. A document that parts them as typed has scored for each already.
_DATE_DIGITS = 8
_MAX_VARIANTS = 32  # of one phrase, by accents, by punctuation or by synonyms


class Bare(NamedTuple):
    """A clause that stands beside others with no sign."""

    node: Node
    word: str = ""  # if it is one word, which may be a stop word
    language: int | None = None  # None if it is for all


def any_of(nodes: Sequence[Node]) -> Node:
    return Boolean(should=tuple(nodes)) if nodes[1:] else nodes[0]


def _is_read_by_its_parts(words: Sequence[Word]) -> bool:
    """Whether digits are a date, a version or an IP address, which is another if they are parted elsewhere."""
    parts = [word.word for word in words]
    if len(parts) < 3 or not all(map(str.isdecimal, parts)) or all(len(part) == 3 for part in parts[1:]):
        return False
    gaps = {word.gap for word in words[1:]}
    return gaps in ({"."}, {"/"}, {":"}) or (gaps == {"-"} and sum(map(len, parts)) <= _DATE_DIGITS)


class LanguageBuilder:
    def __init__(self, language: Language, vocabulary: Vocabulary) -> None:
        self.language, self.analyzer, self.vocabulary = language, language.analyzer, vocabulary
        self._word_parts = word_parts(language, vocabulary)

    @on_demand
    def _word(self) -> Callable[[str, str | None], Node]:
        return lru_cache(WORDS_KEPT)(self._new_word)

    @on_demand
    def forms(self) -> Callable[[str], tuple[str, ...]]:
        return lru_cache(WORDS_KEPT)(self._forms)

    @on_demand
    def long_synonyms(self) -> list[list[Words]]:
        """The groups of synonyms that have an entry of several words. The analyser has merged the rest."""
        groups = [
            list({terms: Words(terms, entry) for entry in group if (terms := self._terms(split_query(entry)))}.values())
            for group in self.analyzer.synonyms
        ]
        return [group for group in groups if len(group) > 1]

    def _terms(self, words: Sequence[Word]) -> tuple[str, ...]:
        return tuple(self.language.terms([word.word for word in words]))

    def _swaps(self, terms: tuple[str, ...]) -> Iterator[tuple[int, int, Words]]:
        """Each run of ``terms`` that has a synonym: its start, its stop, and that synonym."""
        for group in self.long_synonyms:
            for entry, start in product(group, range(len(terms))):
                if terms[start : (stop := start + len(entry.terms))] == entry.terms:
                    yield from ((start, stop, other) for other in group if other is not entry)

    def synonyms(self, words: Sequence[Word], field: str | None) -> list[Bare]:
        """The other ways to say any run of some bare words."""
        others = dict.fromkeys(replace(other, field=field) for _, _, other in self._swaps(self._terms(words)))
        return [Bare(node, language=self.language.number) for node in others]

    @property
    def has_word_parts(self) -> bool:
        return self._word_parts is not None

    def is_simple(self, words: list[str]) -> bool:
        """Whether each of some words stands for its own term alone, so that the query needs no tree."""
        if not (self._word_parts or self.analyzer.stems_see_accents):
            return True
        terms = self.language.terms(words)
        if self._word_parts and any(map(self._has_other_forms, words, terms)):
            return False
        return not self.analyzer.stems_see_accents or self.vocabulary.are_unambiguous(words, terms)

    def _has_other_forms(self, word: str, term: str) -> bool:
        return self.forms(word) != (term,) or bool(self._stand_ins(word))

    def _forms(self, word: str) -> tuple[str, ...]:
        """A word's term, then those of its other spellings, its compounds and its prefixed forms."""
        own = self.choices(word, self.language.terms([word])[0])
        return tuple(dict.fromkeys([*own, *self._word_parts.wholes(word)]) if self._word_parts else own)

    def parts(self, word: str) -> list[str]:
        """The parts of a compound that the index has as words."""
        return self._word_parts.parts(word) if self._word_parts else []

    def _stand_ins(self, word: str) -> list[str]:
        """The two parts of a compound that the index lacks."""
        parts = self.parts(word)
        return parts if parts[1:] and not self.vocabulary.present(self.language.terms([word])) else []

    def _new_word(self, word: str, field: str | None) -> Node:
        """A word, alone or inside another. Alone it scores twice, and so ranks higher."""
        nodes, forms = [self._phrase([word], word, field)], self.forms(word)
        if self._word_parts and len(forms) > len(self.choices(word, forms[0])):
            nodes = [scaled(nodes[0], _ALONE), AnyTerm(forms, f"*{word}*", field, 1 - _ALONE)]
        if parts := self._stand_ins(word):
            nodes.append(Boolean(must=tuple(AnyTerm(self.forms(part), part, field, _ALONE) for part in parts)))
        return any_of(nodes)

    def choices(self, word: str, term: str) -> list[str]:
        """The terms that a word stands for. One typed without its accents finds the words that have them."""
        return self.vocabulary.accent_variants(word, term) if self.analyzer.stems_see_accents else [term]

    def _phrase(self, words: list[str], label: str, field: str | None, slop: int = 0) -> Node:
        terms, slop = self.language.terms(words), slop if len(words) > 1 else 0
        prefixed = self._word_parts.prefixed(words[0]) if self._word_parts and words[1:] else []
        if not (self.analyzer.stems_see_accents or prefixed):
            return Words(tuple(terms), label, field, slop)
        choices = list(map(self.choices, words, terms))
        choices[0] = list(dict.fromkeys([*choices[0], *prefixed]))
        if len(words) == 1 and len(choices[0]) > 1:
            return AnyTerm(tuple(choices[0]), label, field)
        return any_of([Words(own, label, field, slop) for own in islice(product(*choices), _MAX_VARIANTS)])

    def _slot(self, word: Word, term: str, exact: bool, in_phrase: bool) -> Slot:
        if is_wildcard(word):
            spelled = exact or not is_prefix(word.word)  # A prefix takes its words' other forms too.
            matching = self.vocabulary.matching(word.word, in_phrase, spelled)
            found = [own for own in matching if language_of(own[0]) == self.language.number]
            terms = tuple(dict.fromkeys(term for term, _ in found))
            return Slot(terms, forms=tuple(spelling for _, spelling in found) if spelled else ())
        if not exact:
            return Slot(tuple(self.choices(word.word, term)))
        if self.is_acronym(word):
            return Slot((term,), word.typed, True)
        return Slot((term,), folding.normalize(word.typed))

    def _pattern(self, words: Sequence[Word], field: str | None, slop: int, exact: bool) -> AnyTerm | Pattern:
        pairs = zip(words, self._terms(words), strict=True)
        slots = tuple(self._slot(word, term, exact, len(words) > 1) for word, term in pairs)
        label = " ".join(word.word for word in words)
        if len(slots) == 1 and not (slots[0].spelling or slots[0].forms):
            return AnyTerm(slots[0].terms, label, field)
        return Pattern(slots, f'"{label}"' if exact else label, field, slop if slots[1:] else 0)

    def is_acronym(self, word: Word) -> bool:
        """Whether capitals spell a stop word, and some document has them so."""
        if not (word.typed.isupper() and word.word in self.analyzer.stop_words):
            return False
        return self.vocabulary.has_spelling(word.typed, self.language.terms([word.word])[0])

    def acronym(self, word: Word, field: str | None) -> Node:
        """Finds the capitals alone. The word in any case adds to the score, as it would in a phrase."""
        own = self._phrase([word.word], word.word, field)
        if not self.is_acronym(word):
            return own
        return Boolean(should=(replace(self._pattern([word], field, 0, True), label=word.typed),), optional=(own,))

    def together(self, words: Sequence[Word], field: str | None, slop: int = 0, exact: bool = False) -> Node:
        """Words as one clause: an address if they are one, or else a phrase and its other spellings and synonyms."""
        said = [word.word for word in words]
        if (address := address_at(words[0])) and address[1] == len(words) and not any(map(is_wildcard, words)):
            return self._phrase([address[0]], address[0][1:-1], field)
        if exact or any(map(is_wildcard, words)):
            return self._pattern(words, field, slop, exact)
        if len(words) == 2 and words[0].wholes and is_unspaced(said[0]) and not slop:
            return self._phrase([words[0].wholes[0][0]], "".join(said), field)
        spellings = [said]
        for start, stop, whole in sorted(joined_words(words), key=lambda own: -own[0]):
            spellings += [[*own[:start], whole, *own[stop:]] for own in spellings if own[:stop] == said[:stop]]
            del spellings[_MAX_VARIANTS:]
        nodes = [
            self._phrase(own, " ".join(own), field, slop) if own[1:] else self._word(own[0], field) for own in spellings
        ]
        if spellings[1:] and _is_read_by_its_parts(words):
            whole = "".join(said)
            nodes[1:] = [Pattern((Slot(tuple(self.language.terms([whole])), whole),), whole, field)]
        terms = self._terms(words) if self.long_synonyms else ()
        for start, stop, other in islice(self._swaps(terms), _MAX_VARIANTS):
            swapped = (*terms[:start], *other.terms, *terms[stop:])
            nodes.append(Words(swapped, other.label, field, slop if swapped[1:] else 0))
        return any_of(nodes)

    def apart(self, words: Sequence[Word], field: str | None, plain: bool, exact: bool) -> list[Bare]:
        """Bare words as separate clauses.

        Text with no spaces (Chinese, Japanese, Thai) becomes its overlapping pairs of characters. Unless the query
        is ``plain``, names and numbers stay whole, and an address stands for itself and not for its parts.
        """
        clauses: list[tuple[Node, str]] = []
        hidden: set[Word] = set()
        for start, word in enumerate(words):
            if address := address_at(word):
                clauses.append((self._phrase([address[0]], address[0][1:-1], field), ""))
                hidden.update(() if plain else words[start : start + address[1]])
        run_of: dict[Word, Word] = {}
        for run in runs([word for word in words if word not in hidden], plain):
            run_of |= dict.fromkeys(run, run[0])
            clauses += self._run(run, field, exact)
        for start, stop, whole in () if exact else joined_words(words):
            if run_of.get(words[start]) != run_of.get(words[stop - 1]):
                clauses.append((scaled(self._word(whole, field), _JOINED), whole))
        return [Bare(node, word, self.language.number) for node, word in clauses]

    def _run(self, run: Sequence[Word], field: str | None, exact: bool) -> list[tuple[Node, str]]:
        """The clauses for words that belong together, each with its word if it has just one."""
        if len(run) > 2 and is_unspaced(run[0].word) and not exact:
            return [(self.together(pair, field), "") for pair in pairwise(run)]
        if run[1:] or exact or is_wildcard(run[0]):
            return [(self.together(run, field, exact=exact), "" if run[1:] else run[0].word)]
        return [(self._word(run[0].word, field), run[0].word)]

    def fuzzy(self, word: Word, near: Sequence[str], field: str | None) -> Node:
        """The terms of the words ``near`` one. The word itself scores once more, so it ranks above its neighbours."""
        own = tuple(term for term in near if language_of(term) == self.language.number)
        return Boolean(should=(AnyTerm(own, f"{word.word}~", field), self._phrase([word.word], word.word, field)))
