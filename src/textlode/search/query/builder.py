"""Turns the words of a query into clauses, once for each language that the index has."""

import re
from collections.abc import Collection, Iterable, Sequence

from textlode.analysis.detection import guess_language
from textlode.analysis.stemming import has_own_script
from textlode.analysis.stop_words import stop_list
from textlode.core.lazy import on_demand
from textlode.index.languages import Language, language_of
from textlode.search.query.hints import NO_RELATIVES, hints, word_hints
from textlode.search.query.in_language import Bare, LanguageBuilder, is_prefix
from textlode.search.query.tree import AnyTerm, EachLanguage, Hints, Node, Word, scaled
from textlode.search.query.vocabulary import Vocabulary

_SENTENCE_START = re.compile(r"(?:^|[.!?:])\W*$").search
_CAPITALISED_BEFORE = re.compile(r"\w\W+[A-Z]\w*\s+$").search
OTHER_LANGUAGE = 0.6  # what a word weighs outside the language of the sentence that it was typed in
_NEARLY_ALL = 0.9
_SHOUTED_WORDS = 3  # with so many words and no small letter, capitals mean nothing


def each_language(nodes: Iterable[Node]) -> Node:
    listed = tuple(nodes)
    return EachLanguage(should=listed) if listed[1:] else listed[0]


class QueryBuilder:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary

    @on_demand
    def languages(self) -> list[LanguageBuilder]:
        """The commonest first."""
        snapshot = self.vocabulary.snapshot
        return [LanguageBuilder(Language(snapshot.analyzer, own), self.vocabulary) for own in snapshot.languages]

    @on_demand
    def ascii_readers(self) -> list[tuple[LanguageBuilder, list[Language]]]:
        """The languages, grouped under one that reads ASCII words as they do. Those of other scripts go by English."""
        groups: dict[int, list[Language]] = {}
        for own in self.languages:
            is_borrower = own.language.number and has_own_script(own.analyzer.language)
            groups.setdefault(0 if is_borrower else own.language.number, []).append(own.language)
        analyzer = self.vocabulary.snapshot.analyzer
        return [(LanguageBuilder(Language(analyzer, number), self.vocabulary), own) for number, own in groups.items()]

    @on_demand
    def has_long_synonyms(self) -> bool:
        return any(own.long_synonyms for own in self.languages)

    @on_demand
    def any_stop_words(self) -> frozenset[str]:
        return frozenset().union(*(own.analyzer.stop_words for own in self.languages))

    def together(self, words: Sequence[Word], field: str | None, slop: int = 0, exact: bool = False) -> Node:
        """Words as one clause. With ``exact``, each finds only its own form."""
        if len(words) == 1 and not exact and is_prefix(word := words[0].word):
            terms: dict[int, list[str]] = {own.language.number: [] for own in self.languages}
            for term, _ in self.vocabulary.matching(word):
                terms[language_of(term)].append(term)
            return each_language(
                [AnyTerm(tuple(own), word, field) for own in terms.values() if own] or [AnyTerm((), word, field)]
            )
        return each_language(own.together(words, field, slop, exact) for own in self.languages)

    def one_clause(self, text: str, words: Sequence[Word], field: str | None, exact: bool = False) -> Node:
        """``together``, for what stands between two spaces of a query's ``text``."""
        if len(words) == 1 and self.has_telling_capitals(text, words[0]):
            return each_language(own.acronym(words[0], field) for own in self.languages)
        return self.together(words, field, exact=exact)

    def apart(
        self, text: str, words: Sequence[Word], field: str | None, plain: bool, exact: bool = False
    ) -> list[Bare]:
        """Bare words of a query's ``text`` as separate clauses."""
        clauses = [clause for own in self.languages for clause in own.apart(words, field, plain, exact)]
        telling = {word.word: word for word in words if self.has_telling_capitals(text, word)}
        by_number = {own.language.number: own for own in self.languages} if telling else {}
        return [
            Bare(by_number[clause.language or 0].acronym(telling[clause.word], field), "", clause.language)
            if clause.word in telling
            else clause
            for clause in clauses
        ]

    def has_telling_capitals(self, text: str, word: Word) -> bool:
        """Whether a stop word was typed in capitals to mean something else: IT budget, vitamin A, World War I."""
        if not (word.typed.isupper() and word.word in self.any_stop_words) or word.typed in ("AND", "OR", "NOT"):
            return False
        if text.isupper() and len(text.split(maxsplit=_SHOUTED_WORDS)) >= _SHOUTED_WORDS:
            return False
        before, after = text[max(word.start - 40, 0) : word.start], text[word.stop : word.stop + 10]
        if len(word.word) > 1 or not any(map(str.isalnum, after)):
            return True
        return bool(_CAPITALISED_BEFORE(before)) if word.typed == "I" else not _SENTENCE_START(before)

    def stop_words(self, words: Collection[str], languages: Sequence[LanguageBuilder]) -> list[frozenset[str]]:
        """For each of some languages, the words to leave out of a query that has some.

        Two function words of another language show that the query is in that one, so its others mean nothing either.
        """
        said = self.any_stop_words.intersection(words)
        lists = [own.analyzer.stop_words & said for own in languages]
        if len(said) < 2 or len(lists) == 1:
            return lists
        most = max(lists, key=len)
        return [own | most if len(most - own) > 1 else own for own in lists]

    def without_stop_words(self, clauses: list[Bare], required: bool) -> list[Bare]:
        """A language keeps its stop words if it has nothing else, and no other clause is ``required``."""
        stops = self.stop_words([clause.word for clause in clauses], self.languages)
        stop = {own.language.number: words for own, words in zip(self.languages, stops, strict=True)}
        is_stop = [clause.language is not None and clause.word in stop[clause.language] for clause in clauses]
        served = {clause.language for clause, dropped in zip(clauses, is_stop, strict=True) if not dropped}
        return [
            clause
            for clause, dropped in zip(clauses, is_stop, strict=True)
            if not (dropped and (required or None in served or clause.language in served))
        ]

    @on_demand
    def _is_mixed(self) -> bool:
        """Whether many documents are in other languages than the commonest."""
        snapshot = self.vocabulary.snapshot
        return bool(snapshot.sizes.documents.max() < _NEARLY_ALL * snapshot.count)

    def speaker(self, text: str) -> LanguageBuilder:
        """The builder of the language that a query seems to be in, or else of the commonest."""
        usual = self.languages[0]
        if len(self.languages) == 1 or (text.isascii() and not self._is_mixed):
            return usual
        name = guess_language(text, usual.analyzer.language)
        return next((own for own in self.languages if own.analyzer.language == name), usual)

    def is_favoured(self, speaker: LanguageBuilder, words: Iterable[str]) -> bool:
        """Whether a query is a sentence in one language, and the index has many documents in others."""
        is_among_others = self._is_mixed or speaker is not self.languages[0]
        return is_among_others and not stop_list(speaker.analyzer.language).isdisjoint(words)

    @on_demand
    def reads_ascii_as_typed(self) -> bool:
        """Whether ASCII words get no hints and no compounds, as in an index that is nearly all English or Chinese."""
        return (
            self.languages[0].analyzer.language in NO_RELATIVES
            and not self._is_mixed
            and not any(own.has_word_parts for own, _ in self.ascii_readers)
        )

    @on_demand
    def ascii_sees_accents(self) -> bool:
        return any(own.analyzer.stems_see_accents for own, _ in self.ascii_readers)

    def needs_refining(self, words: list[str]) -> bool:
        """Whether ``refined`` would change anything for some words of a script with spaces."""
        if len(words) < 2:
            return False
        speaker = self.speaker(" ".join(words))
        return bool(word_hints(speaker, words)) or self.is_favoured(speaker, words)

    def refined(
        self, clauses: list[Bare], words: Sequence[Word], field: str | None
    ) -> tuple[list[Bare], tuple[Node, ...]]:
        """The clauses of some bare words as the query's language weighs them, and optional ones with its hints.

        A name is as rare in one language as in another, so it would not tell a document from its translation.
        """
        if len(words) < 2:
            return clauses, ()
        said = [word.word for word in words]
        speaker = self.speaker(" ".join(said))
        if self.is_favoured(speaker, said):
            kept = (None, speaker.language.number)
            clauses = [
                own if own.language in kept else own._replace(node=scaled(own.node, OTHER_LANGUAGE)) for own in clauses
            ]
        found = tuple(hints(speaker, words, field))
        return clauses, (Hints(optional=found),) if found else ()

    def synonyms(self, words: Sequence[Word], field: str | None) -> list[Bare]:
        """The other ways to say any run of some bare words."""
        return [clause for own in self.languages for clause in own.synonyms(words, field)]

    def fuzzy(self, word: Word, edits: int | None, field: str | None) -> Node:
        """Words within some edits of this one."""
        near = sorted({found.term for _, found in self.vocabulary.within(word.word, edits)})
        return each_language(own.fuzzy(word, near, field) for own in self.languages)

    def terms(self, word: str) -> list[str]:
        """The terms that a word stands for, in all languages."""
        return [term for own in self.languages for term in own.forms(word)]
