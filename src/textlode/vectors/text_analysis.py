"""How a model reads documents: each in its own language, and in whole words.

Texts are cut around emoticons and ICU's words with no copy, so the tokenizer is the index's own. Words with single
characters classify better than either alone. A trained model picks only among its own languages, which spares one that
knows a single language all guessing.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial

import numpy as np

from textlode.analysis import Analyzer, TokenStream
from textlode.analysis.detection import KnownLanguages, guess_languages
from textlode.analysis.languages import NAMES
from textlode.analysis.mixed import stream_by_language
from textlode.analysis.stop_words import stop_list
from textlode.analysis.stream import Words, split_texts
from textlode.analysis.unspaced import function_words
from textlode.analysis.whole_words import number_whole_words
from textlode.documents.partitions import Partitions
from textlode.kernels.strings import Strings
from textlode.vectors.batch import UNKNOWN, Texts

_STRAY_ONE_IN, _MOST_STRAYS = 2000, 10  # so few make no theme, and would slow every prediction with a guess


class TextAnalysis:
    """An analyser, and what a model adds to it.

    Args:
        languages: for an "auto" analyser, how many training documents have each, the commonest first.
        whole_words: emoticons are words, and unspaced text is split into its words. If not, the tokenizer alone
            splits the text as it was written, as for the models of format 1.
        punctuation: question marks, signs and the like are words too.
    """

    def __init__(
        self,
        analyzer: Analyzer,
        languages: Mapping[str, int] | None = None,
        whole_words: bool = True,
        punctuation: bool = False,
    ) -> None:
        self.analyzer, self.languages = analyzer, languages or {NAMES[0]: 1}
        self._commonest, self._known = next(iter(self.languages)), KnownLanguages(self.languages)
        self.whole_words, self.punctuation = whole_words, punctuation

    def stream(self, texts: Texts) -> TokenStream:
        """The tokens of all the fields."""
        if self.whole_words:
            words = split_texts(texts.strings, partial(number_whole_words, punctuation=self.punctuation))
        else:
            words = split_texts(texts.written)
        languages = self.languages_of(texts)
        if languages is not None and len(texts.weights) > 1:
            languages = np.tile(languages, len(texts.weights))
        return stream_by_language(words, languages, self._stream_in, self._commonest)

    def languages_of(self, texts: Texts) -> np.ndarray | None:
        """Each document's language if the model knows it, or else the commonest. None if there is no choice.

        No document's language depends on the others.
        """
        return self._known.nearest[_named_or(self._guess, texts)] if len(self.languages) > 1 else None

    def _guess(self, texts: Texts) -> np.ndarray:
        return self._known.guess(texts.longest_fields())

    def in_each_language(self, text: str) -> Texts:
        """Copies of a few words that a user typed, one for each of the languages."""
        numbers = np.array([NAMES.index(name) for name in self.languages], np.int8)
        return Texts(Strings.of([text] * len(numbers)), languages=numbers)

    def terms(self, text: str) -> list[list[str]]:
        """The terms of a few words, in each of the languages."""
        stream = self.stream(self.in_each_language(text))
        return np.reshape(stream.terms.strings.take(stream.term_ids).tolist(), (len(stream), -1)).tolist()

    def stop_words(self, language: str) -> frozenset[str]:
        """The words to leave out of text in one of the ``languages``."""
        own = self.analyzer.in_language(language)
        if not self.whole_words or own.language == "none" or own.settings["stop_words"] is not None:
            return own.stop_words
        return _model_stop_words(own.stop_words)

    def _stream_in(self, words: Words, language: str) -> TokenStream:
        stream = self.analyzer.in_language(language).stream(*words)
        stream.stop_words = self.stop_words(language)
        return stream


@cache
def _model_stop_words(listed: frozenset[str]) -> frozenset[str]:
    """Words of other scripts cannot be mistaken for a language's own, and English turns up in text of any."""
    other_script = not any(word.isascii() for word in listed)
    return listed | function_words() | (stop_list("english") if other_script else frozenset())


def with_languages(texts: Partitions, analyzer: Analyzer) -> tuple[Partitions, dict[str, int]]:
    """Documents to learn from, each with its language if the analyser is "auto", and how many have each language.

    The commonest comes first. A document that is too short to tell takes its source's language, or else the commonest.
    A language that only a few documents among thousands have is left out, so that they count as the commonest.
    """
    if analyzer.language != "auto":
        return texts, {}
    told = texts.map(_with_languages).keep()
    counts = told.sum(_language_counts)
    counts[counts < min(counts.sum() // _STRAY_ONE_IN, _MOST_STRAYS)] = 0
    return told, {NAMES[number]: int(counts[number]) for number in np.argsort(-counts, kind="stable") if counts[number]}


def _with_languages(texts: Texts) -> Texts:
    def guess(unnamed: Texts) -> np.ndarray:
        named = _language_counts(texts)
        mostly_named = named.sum() >= len(unnamed)
        return guess_languages(
            unnamed.longest_fields(), unnamed.sources, NAMES[named.argmax()] if mostly_named else None
        )

    return replace(texts, languages=_named_or(guess, texts))


def _named_or(guess: Callable[[Texts], np.ndarray], texts: Texts) -> np.ndarray:
    """The languages that the documents name, and a ``guess`` for the rest."""
    if texts.languages is None:
        return guess(texts)
    languages, rows = texts.languages.copy(), np.flatnonzero(texts.languages == UNKNOWN)
    if len(rows):
        languages[rows] = guess(texts.take(rows))
    return languages


def _language_counts(texts: Texts) -> np.ndarray:
    named = np.empty(0, np.int8) if texts.languages is None else texts.languages
    return np.bincount(named[named != UNKNOWN], minlength=len(NAMES))
