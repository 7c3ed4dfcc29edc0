"""Turns documents' tokens into terms' occurrences, by a counting sort.

A document's text fields share one run of positions, with a hole after each so that no phrase spans two.
A field of weight w is laid down w times, so its words count w times in both tf and length, as in BM25F
(Robertson, Zaragoza and Taylor 2004).
"""

from collections.abc import Mapping, Sequence

import numpy as np

from textlode.analysis.stream import count_words
from textlode.analysis.tokenizer import Splitter
from textlode.core.jit import kernel
from textlode.core.pointers import address, int64, pointer, prefetch
from textlode.core.strings import Strings
from textlode.core.threads import parallel_map
from textlode.index.rows import Rows


@kernel
def _scatter(
    fields: np.ndarray, first_doc: int, docs: int, term_of_word: np.ndarray, cursors: np.ndarray, out: np.ndarray
) -> None:
    """``fields`` holds, for each, the addresses of its word numbers and its documents' starts, and its weight."""
    terms, places, target = pointer(term_of_word, np.int32), pointer(cursors, np.int32), pointer(out, np.int64)
    for doc in range(docs):
        occurrence = (first_doc + doc) << 32
        for field in range(len(fields)):
            words, starts = pointer(fields[field, 0], np.int32), pointer(fields[field, 1], np.int64)
            start, stop = starts[doc], starts[doc + 1]
            for _ in range(fields[field, 2] if start < stop else 0):
                for token in range(start, stop):
                    term = terms[words[token]]
                    place = int64(places[term])
                    places[term] = place + 1
                    target[place] = occurrence + token - start
                    prefetch(address(target) + 8 * place + 64)
                occurrence += stop - start + 1


class Share:
    """The tokens of a run of documents, with words numbered by the one thread that split them."""

    def __init__(self, pieces: Sequence[Rows], weights: Mapping[str, int]) -> None:
        splitter = Splitter(sum(piece.size for piece in pieces), addresses=True)

        def split(texts: Strings) -> tuple[np.ndarray, np.ndarray]:
            words, starts = splitter.split(texts)
            return words.copy(), starts  # they were given room for the worst case

        self.words, self.weights = splitter.words, list(weights.values())
        self.sizes = [len(piece) for piece in pieces]
        self.tokens = [[split(piece[name]) for name in weights] for piece in pieces]
        self.counts = np.zeros(len(self.words), np.int64)
        for fields in self.tokens:
            for (words, _), weight in zip(fields, self.weights, strict=True):
                count_words(words, weight, self.counts)

    def field_lengths(self, field: int) -> np.ndarray:
        return np.concatenate([np.diff(fields[field][1]) for fields in self.tokens])

    def scatter(self, first_doc: int, term_of_word: np.ndarray, cursors: np.ndarray, out: np.ndarray) -> None:
        for fields, size in zip(self.tokens, self.sizes, strict=True):
            table = [
                (words.ctypes.data, starts.ctypes.data, weight)
                for (words, starts), weight in zip(fields, self.weights, strict=True)
            ]
            _scatter(np.array(table, np.int64).reshape(-1, 3), first_doc, size, term_of_word, cursors, out)
            first_doc += size


def invert(
    shares: Sequence[Share], terms_of_words: Sequence[np.ndarray], terms: int, threads: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Every occurrence as document << 32 | position, sorted by term, and where each term's start."""
    counts = [np.bincount(own, share.counts, terms) for share, own in zip(shares, terms_of_words, strict=True)]
    before = np.cumulative_sum(np.array(counts, np.int64), axis=0, include_initial=True)
    starts = np.cumulative_sum(before[-1], include_initial=True)
    first_docs = np.cumsum([0] + [sum(share.sizes) for share in shares]).tolist()
    occurrences = np.empty(starts[-1], np.int64)

    def scatter(number: int) -> None:
        cursors = (starts[:-1] + before[number]).astype(np.int32)
        shares[number].scatter(first_docs[number], terms_of_words[number], cursors, occurrences)

    parallel_map(scatter, range(len(shares)), threads)
    return occurrences, starts
