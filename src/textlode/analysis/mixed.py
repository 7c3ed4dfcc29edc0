"""The tokens of texts in several languages, as one stream."""

from collections.abc import Callable

import numpy as np

from textlode.analysis.languages import NAMES
from textlode.analysis.stream import TokenStream, Words
from textlode.kernels.jit import kernel
from textlode.kernels.strings import StringTable


def stream_by_language(
    split: Words, languages: np.ndarray | None, stream_in: Callable[[Words, str], TokenStream], usual: str = NAMES[0]
) -> TokenStream:
    """Analyse each text in its language: its place in ``NAMES`` or, with no ``languages``, the ``usual`` one.

    A word is listed once for each language that it occurs in, since its term and its being a stop word depend on
    that. Equal terms are one term. ``stream_in`` analyses words in one language.
    """
    if languages is None or not len(languages):
        return stream_in(split, usual)
    if len(languages) == 1 or languages.min() == languages.max():
        return stream_in(split, NAMES[languages[0]])
    word_ids, starts, spellings = split
    spelling_of, language_of = _number_pairs(word_ids, starts, languages, len(spellings))
    words, is_stop = np.empty(len(spelling_of), object), np.empty(len(spelling_of), np.bool_)
    found, term_of_word = StringTable(), np.empty(len(spelling_of), np.int32)
    for language in np.unique(language_of).tolist():
        own = np.flatnonzero(language_of == language)
        stream = stream_in(
            (word_ids[:0], starts[:1], StringTable(spellings.strings.take(spelling_of[own]))), NAMES[language]
        )
        words[own], is_stop[own] = stream.words, stream.is_stop
        term_of_word[own] = found.add(stream.terms.strings)[stream.term_of_word]
    terms = StringTable()
    mixed = TokenStream(word_ids, starts, words.tolist(), terms.add(found.strings.take(term_of_word)), terms)
    mixed.is_stop = is_stop
    return mixed


@kernel
def _number_pairs(
    word_ids: np.ndarray, starts: np.ndarray, languages: np.ndarray, words: int
) -> tuple[np.ndarray, np.ndarray]:
    """Number the pairs of a word and a language by first appearance, in place. Returns each pair's two parts."""
    spelling_of, language_of = np.empty(len(word_ids), np.int32), np.empty(len(word_ids), np.int8)
    latest, earlier = np.zeros(words, np.int32), np.empty(len(word_ids), np.int32)  # a list of pairs a word, plus one
    count = 0
    for text in range(len(languages)):
        for token in range(starts[text], starts[text + 1]):
            word = word_ids[token]
            pair = latest[word] - 1
            while pair >= 0 and language_of[pair] != languages[text]:
                pair = earlier[pair] - 1
            if pair < 0:
                pair = count
                spelling_of[pair], language_of[pair], earlier[pair] = word, languages[text], latest[word]
                count += 1
                latest[word] = count
            word_ids[token] = pair
    return spelling_of[:count], language_of[:count]
