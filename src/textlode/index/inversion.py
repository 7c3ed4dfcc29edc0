"""Turns documents' tokens into terms' occurrences, by a counting sort.

A document's text fields share one run of positions, with a hole after each so that no phrase spans two.
A field of weight w is laid down w times, so its words count w times in both tf and length, as in BM25F
(Robertson, Zaragoza and Taylor 2004).
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from textlode.analysis.stream import count_words
from textlode.analysis.tokenizer import Splitter
from textlode.core.threads import parallel_map
from textlode.index.cells import spellings
from textlode.index.filled import ADDRESS, FIELD, LENGTH, Filled, by_document
from textlode.index.joined_text import beyond_text, indexed_cells
from textlode.index.rows import Rows
from textlode.index.visible import visible_cells
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import address, int64, pointer, prefetch
from textlode.kernels.strings import Strings


class TextCells(NamedTuple):
    """The cells of a run of documents that are split into words, by kind."""

    documents: int
    size: int  # in bytes
    kinds: list[tuple[int, Filled]]

    @classmethod
    def of(cls, rows: Rows, numbers: Mapping[str, int], visible: Collection[str]) -> "TextCells":
        """``numbers`` numbers the text fields and then the ``visible`` ones."""
        kinds = indexed_cells(rows, {name: number for name, number in numbers.items() if name not in visible})
        others = beyond_text(rows, visible_cells(rows, [name for name in visible if name in rows.columns]))
        return cls(len(rows), rows.size, kinds + [(2 * numbers[name], column) for name, column in others.items()])


@kernel
def _scatter(
    firsts: np.ndarray,
    extents: np.ndarray,
    copies: np.ndarray,
    first_doc: int,
    term_of_word: np.ndarray,
    cursors: np.ndarray,
    out: np.ndarray,
) -> None:
    """``firsts`` and ``extents`` are ``by_document`` of the documents' word numbers."""
    terms, places, target = pointer(term_of_word, np.int32), pointer(cursors, np.int32), pointer(out, np.int64)
    for doc in range(len(firsts) - 1):
        occurrence = (first_doc + doc) << 32
        for extent in range(firsts[doc], firsts[doc + 1]):
            words, length = pointer(extents[extent, ADDRESS], np.int32), extents[extent, LENGTH]
            for _ in range(copies[extents[extent, FIELD]]):
                for token in range(length):
                    term = terms[words[token]]
                    place = int64(places[term])
                    places[term] = place + 1
                    target[place] = occurrence + token
                    prefetch(address(target) + 8 * place + 64)
                occurrence += length + 1


class TokenRun:
    """The tokens of a run of documents, with words numbered by the one thread that split them."""

    def __init__(self, pieces: Sequence[TextCells], copies: np.ndarray) -> None:
        """``copies`` says, in int32, how often each kind is laid down."""
        splitter = Splitter(sum(piece.size for piece in pieces), addresses=True)

        def split(column: Filled) -> Filled:
            words, starts = splitter.split(spellings(column.cells))
            return Filled(column.docs, Strings(words.copy(), starts))  # they were given room for the worst case

        self.words, self.copies = splitter.words, copies
        self.sizes = [piece.documents for piece in pieces]
        self.tokens = [[(kind, split(column)) for kind, column in piece.kinds] for piece in pieces]
        self.counts = np.zeros(len(self.words), np.int64)
        for kinds in self.tokens:
            for kind, column in kinds:
                count_words(column.cells.data, copies.item(kind), self.counts)

    def scatter(self, first_doc: int, term_of_word: np.ndarray, cursors: np.ndarray, out: np.ndarray) -> None:
        for size, kinds in zip(self.sizes, self.tokens, strict=True):
            _scatter(*by_document(size, kinds), self.copies, first_doc, term_of_word, cursors, out)
            first_doc += size


def invert(
    runs: Sequence[TokenRun], terms_of_words: Sequence[np.ndarray], terms: int, threads: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Every occurrence as document << 32 | position, sorted by term, and where each term's start."""
    counts = [np.bincount(own, run.counts, terms) for run, own in zip(runs, terms_of_words, strict=True)]
    before = np.cumulative_sum(np.array(counts, np.int64), axis=0, include_initial=True)
    starts = np.cumulative_sum(before[-1], include_initial=True)
    first_docs = np.cumsum([0] + [sum(run.sizes) for run in runs]).tolist()
    occurrences = np.empty(starts[-1], np.int64)

    def scatter(number: int) -> None:
        cursors = (starts[:-1] + before[number]).astype(np.int32)
        runs[number].scatter(first_docs[number], terms_of_words[number], cursors, occurrences)

    parallel_map(scatter, range(len(runs)), threads)
    return occurrences, starts
