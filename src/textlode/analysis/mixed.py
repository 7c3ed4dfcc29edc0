"""The tokens of texts in several languages, as one stream."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from textlode.analysis.languages import NAMES
from textlode.analysis.stream import TokenStream, Words
from textlode.core.lazy import on_demand
from textlode.core.threads import parallel_map
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import address, int64, pointer
from textlode.kernels.strings import Strings, StringTable

_WORDS_FOR_THREADS = 20_000


def stream_by_language(
    split: Words,
    languages: np.ndarray | None,
    stream_in: Callable[[Words, str], TokenStream],
    usual: str = NAMES[0],
    threads: int | None = None,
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
    counts = np.bincount(languages)
    spelling_of, language_of = _number_pairs(word_ids, starts, languages, int(counts.argmax()), len(spellings))
    members = {number: np.flatnonzero(language_of == number) for number in np.flatnonzero(counts).tolist()}

    def analyze(number: int) -> TokenStream:
        return stream_in((word_ids[:0], starts[:1], spellings.take(spelling_of[members[number]])), NAMES[number])

    parts = parallel_map(analyze, members, threads if len(spelling_of) > _WORDS_FOR_THREADS else 1)
    places = np.empty(len(spelling_of), np.int64)  # of each word among those of all the parts
    places[np.concatenate(list(members.values()))] = np.arange(len(places))
    words = np.fromiter(chain.from_iterable(part.words for part in parts), object, len(places))[places].tolist()
    terms = StringTable()
    own_terms = Strings.concatenate(part.terms.strings.take(part.term_of_word) for part in parts)
    return _MixedStream(word_ids, starts, words, terms.add(own_terms.take(places)), terms, parts=parts, places=places)


@dataclass(kw_only=True)
class _MixedStream(TokenStream):
    parts: list[TokenStream]  # each language's words
    places: np.ndarray

    @on_demand
    def is_stop(self) -> np.ndarray:
        return np.concatenate([part.is_stop for part in self.parts])[self.places]


@kernel
def _number_pairs(
    word_ids: np.ndarray, starts: np.ndarray, languages: np.ndarray, commonest: int, words: int
) -> tuple[np.ndarray, np.ndarray]:
    """Number the pairs of a word and a language by first appearance, in place. Returns each pair's two parts."""
    spelling_of, language_of = np.empty(len(word_ids), np.int32), np.empty(len(word_ids), np.int8)
    # Each word has a list of its pairs, plus one. The commonest language has a list apart, which needs no search.
    latest, earlier = np.zeros(2 * words + 1, np.int32), np.empty(len(word_ids), np.int32)
    tokens, language_at = pointer(word_ids, np.int32), pointer(language_of, np.int8)
    count = 0
    for text in range(len(languages)):
        language, is_rare = languages[text], languages[text] != commonest
        heads = pointer(address(latest) + 4 * words * is_rare, np.int32)
        for token in range(starts[text], starts[text + 1]):
            word = int64(tokens[token])
            pair = int64(heads[word]) - 1
            while is_rare and pair >= 0 and language_at[pair] != language:
                pair = int64(earlier[pair]) - 1
            if pair < 0:
                pair = count
                spelling_of[pair], language_of[pair], earlier[pair] = word, language, heads[word]
                count += 1
                heads[word] = count
            tokens[token] = pair
    latest[0] = 0  # keeps the lists alive to here
    return spelling_of[:count], language_of[:count]
