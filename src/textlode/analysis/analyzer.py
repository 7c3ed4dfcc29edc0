"""The analyser: splits text into words, then normalises, stems and folds each distinct word once."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from textlode.analysis import folding, snowball
from textlode.analysis.detection import guess_language, guess_languages
from textlode.analysis.languages import NAMES, named
from textlode.analysis.lines import changed, normalized
from textlode.analysis.mixed import stream_by_language
from textlode.analysis.stemming import FirstRules, WordRules
from textlode.analysis.stream import TokenStream, Words, split_texts
from textlode.analysis.tokenizer import word_spans
from textlode.core.errors import InputError, check_choice
from textlode.core.lazy import on_demand
from textlode.core.saveable import Saveable
from textlode.core.threads import chunks, parallel_map
from textlode.kernels.strings import Strings, StringTable

if TYPE_CHECKING:
    import pyarrow as pa

RULES_VERSION = 2  # raise it with any change that gives some text other terms: stored indexes are then rebuilt
LANGUAGES = ("auto", *sorted({*NAMES, *snowball.ALGORITHMS}), "none")
_WORDS_A_JOB = 1 << 14
_FEW_WORDS = 500  # take less time than it takes to sort them out

Synonyms = Iterable[Iterable[str]] | Mapping[str, str | Iterable[str]]


class Token(NamedTuple):
    """One token of a text: ``text[start:stop]`` is how it was written."""

    term: str
    word: str
    start: int
    stop: int


class Analyzer(Saveable):
    """Turns text into terms.

    Args:
        language: a language's name or code, ``"auto"`` to tell each text's own, ``"porter"`` for Porter's 1980
            stemmer, or ``"none"``.
        stem: False keeps words whole, with the language's stop words still in force.
        stop_words: words to use in place of the language's list.
        synonyms: groups of words that mean the same, or a mapping from a word to its synonyms. The single words
            of a group share one term. Entries of several words are matched when a query is read.
        fold_accents: False keeps é apart from e.

    Example:
        >>> [token.term for token in tl.Analyzer().tokens("Baking loaves")]
        ['bake', 'loav']
    """

    def __init__(
        self,
        language: str = "english",
        *,
        stem: bool = True,
        stop_words: Iterable[str] | None = None,
        synonyms: Synonyms | None = None,
        fold_accents: bool = True,
    ) -> None:
        self.language = named(str(language)) or str(language).strip().lower()
        check_choice("language", self.language, LANGUAGES)
        self.stem, self.fold_accents = stem, fold_accents
        own = None if stop_words is None else sorted({folding.normalize(word) for word in _listed(stop_words)})
        self._by_language: dict[str, Analyzer] = {}
        self.synonyms = _groups(synonyms or [])
        self.settings: dict[str, Any] = {
            "language": self.language,
            "stem": stem,
            "stop_words": own,
            "synonyms": self.synonyms,
            "fold_accents": fold_accents,
        }
        self._follow(WordRules)

    def _follow(self, kind: type[WordRules]) -> None:
        language = "english" if self.language == "auto" else self.language  # for words that come without a text
        self._rules = kind(language, self.stem, self.fold_accents)
        own = self.settings["stop_words"]
        self.stop_words = self._rules.stop_words if own is None else frozenset(own)
        self._same: dict[str, str] = {}
        self._same = self.in_language("english")._same if self.language == "auto" else self._join_synonyms()

    def in_language(self, name: str) -> "Analyzer":
        """The analyser, with the same settings, for texts in the language ``name``. Only "auto" has others."""
        if self.language != "auto":
            return self
        if name not in self._by_language:
            settings: dict[str, Any] = self.settings | {"language": name}
            self._by_language[name] = Analyzer(**settings) if name != "auto" else self
        return self._by_language[name]

    def _join_synonyms(self) -> dict[str, str]:
        """Map each one-word synonym's term to a single term for its group. Groups that overlap become one."""
        members: dict[str, list[str]] = {}
        for group in self.synonyms:
            terms = [tokens[0].term for tokens in map(self.tokens, group) if len(tokens) == 1]
            joined = list(dict.fromkeys(other for term in terms for other in members.get(term, [term])))
            members |= dict.fromkeys(joined, joined)
        return {term: joined[0] for term, joined in members.items()}

    @property
    def fingerprint(self) -> str:
        """Changes whenever the same settings might give other terms: new word rules, or a new stemmer release."""
        stems = self.stem and self.language != "none"
        return f"rules {RULES_VERSION}" + (f", {snowball.RELEASE}" if stems else "")

    @on_demand
    def stems_see_accents(self) -> bool:
        """Whether a word typed without its accents may get another term than the word itself."""
        return self._rules.sees_accents

    @property
    def ascii_algorithm(self) -> str | None:
        """Snowball's algorithm that alone makes terms of ASCII words, "" if they stay as they are, or else None."""
        return None if self._same else self._rules.ascii_algorithm

    def terms(self, words: list[str]) -> list[str]:
        """The term of each of some normalised ``words``."""
        if isinstance(words, str):
            raise InputError("Analyzer.terms takes a list of words. For a text, use tokens.")
        terms = self._rules.terms(words)
        return list(map(self._same.get, terms, terms)) if self._same else terms

    def tokens(self, text: str) -> list[Token]:
        """The tokens of one ``text``. Use ``analyze`` for many or long texts."""
        if self.language == "auto":
            return self.in_language(guess_language(text)).tokens(text)
        spans = word_spans(text).tolist()
        words = [folding.normalize(text[start:stop]) for start, stop in spans]
        rows = zip(self.terms(words), words, spans, strict=True)
        return [Token(term, word, start, stop) for term, word, (start, stop) in rows]

    def analyze(
        self, texts: "Strings | Sequence[str] | pa.Array | pa.ChunkedArray", threads: int | None = None
    ) -> TokenStream:
        """The tokens of many ``texts``, as arrays. The result is the same at any thread count."""
        strings = Strings.of(texts)
        languages = guess_languages(strings, threads=threads) if self.language == "auto" else None

        def stream_in(words: Words, language: str) -> TokenStream:
            return self.in_language(language).stream(*words, threads)

        return stream_by_language(split_texts(strings, threads=threads), languages, stream_in, threads=threads)

    def vocabulary(self, spellings: Strings, threads: int | None = None) -> tuple[list[str], StringTable, np.ndarray]:
        """The normalised words, their distinct terms, and each word's term."""
        terms = StringTable()
        if len(spellings) <= _WORDS_A_JOB:
            words, found = self._words_and_terms(spellings)
            return words, terms, terms.add(found)
        runs = [spellings.slice(*span) for span in chunks(len(spellings), _WORDS_A_JOB)]
        lists, parts = zip(*parallel_map(self._words_and_terms, runs, threads), strict=True)
        return list(chain.from_iterable(lists)), terms, terms.add(Strings.concatenate(parts))

    def _words_and_terms(self, spellings: Strings) -> tuple[list[str], Strings]:
        words, (plain, places) = normalized(spellings), self.plain_terms(spellings)
        if len(places) == len(words):
            return words, changed(words, self.terms)
        return words, plain.replacing(places, changed(list(map(words.__getitem__, places.tolist())), self.terms))

    def plain_terms(self, spellings: Strings) -> tuple[Strings, np.ndarray]:
        """The terms of many words as the tokenizer gave them, and the numbers of those that still need ``terms``."""
        if self._same or len(spellings) < _FEW_WORDS:
            return spellings, np.arange(len(spellings))
        return self._rules.plain_terms(spellings)

    def stream(
        self, word_ids: np.ndarray, starts: np.ndarray, spellings: Strings, threads: int | None = None
    ) -> TokenStream:
        """Find the terms for what ``split_texts`` gave."""
        words, terms, term_of_word = self.vocabulary(spellings, threads)
        return TokenStream(word_ids, starts, words, term_of_word, terms, self.stop_words)

    def _state(self) -> dict[str, Any]:
        return self.settings | {"rules": self._rules.VERSION}

    def _restore(self, state: dict[str, Any]) -> None:
        Analyzer.__init__(self, **{key: value for key, value in state.items() if key != "rules"})
        if state.get("rules", FirstRules.VERSION) == FirstRules.VERSION:
            self._follow(FirstRules)

    __getstate__, __setstate__ = _state, _restore  # stemmers cannot be copied, so a copy starts from the settings

    def __repr__(self) -> str:
        return f"Analyzer({self.language!r})"


def _listed(words: Iterable[str]) -> list[str]:
    listed = list(words)
    if isinstance(words, str) or not all(isinstance(word, str) for word in listed):
        raise InputError(f"Expected a list of words, such as ['car', 'automobile'], not {words!r}.")
    return [word.strip() for word in listed if word.strip()]


def _groups(synonyms: Synonyms) -> list[list[str]]:
    if isinstance(synonyms, Mapping):
        synonyms = [[word, *([others] if isinstance(others, str) else others)] for word, others in synonyms.items()]
    return [_listed(group) for group in synonyms]
