"""Turns documents' tokens into terms' occurrences, by a counting sort.

A document's text fields share one run of positions, with a hole after each so that no phrase spans two.
A field of weight w is laid down w times, so its words count w times in both tf and length, as in BM25F
(Robertson, Zaragoza and Taylor 2004).
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from textlode.analysis.stream import count_words
from textlode.analysis.tokenizer import Splitter
from textlode.core.threads import parallel_map
from textlode.index.cells import spellings
from textlode.index.extents import item_ends
from textlode.index.filled import ADDRESS, FIELD, LENGTH, Filled, by_document
from textlode.index.forms import HAS_ALIAS, STEP_SHIFT
from textlode.index.joined_text import beyond_text, indexed_cells
from textlode.index.layout import FORM_SHIFT
from textlode.index.rows import Rows
from textlode.index.short_cells import split_columns
from textlode.index.visible import visible_cells
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Pointer, address, int64, pointer, prefetch
from textlode.kernels.strings import Strings

_TERM_MASK = (1 << STEP_SHIFT) - 1


class TextCells(NamedTuple):
    """The cells of a run of documents that are split into words, by kind."""

    documents: int
    texts: list[tuple[int, Filled]]
    visible: list[tuple[int, Filled]]

    @classmethod
    def of(cls, rows: Rows, numbers: Mapping[str, int], visible: Collection[str]) -> "TextCells":
        """``numbers`` numbers the text fields and then the ``visible`` ones."""
        kinds = indexed_cells(rows, {name: number for name, number in numbers.items() if name not in visible})
        others = beyond_text(rows, visible_cells(rows, [name for name in visible if name in rows.columns]))
        return cls(len(rows), kinds, [(2 * numbers[name], column) for name, column in others.items()])


@helper(forceinline=True)
def _place(entry: int, occurrence: int, places: Pointer, target: Pointer) -> None:
    place = int64(places[entry & _TERM_MASK])
    places[entry & _TERM_MASK] = place + 1
    target[place] = occurrence | entry & -(1 << FORM_SHIFT)
    prefetch(address(target) + 8 * place + 64)


@kernel
def _scatter(
    firsts: np.ndarray,
    extents: np.ndarray,
    copies: np.ndarray,
    first_doc: int,
    entries: np.ndarray,
    cursors: np.ndarray,
    out: np.ndarray,
) -> None:
    """``firsts`` and ``extents`` are ``by_document`` of the tokens. ``entries`` are ``NewWords.entries``."""
    known, places, target = pointer(entries, np.int64), pointer(cursors, np.int32), pointer(out, np.int64)
    for doc in range(len(firsts) - 1):
        occurrence = ((first_doc + doc) << 32) - 1
        for extent in range(firsts[doc], firsts[doc + 1]):
            words, length = pointer(extents[extent, ADDRESS], np.int32), extents[extent, LENGTH]
            for _ in range(copies[extents[extent, FIELD]]):
                for token in range(length):
                    prefetch(address(known) + 8 * words[min(token + 16, length - 1)])
                    entry = known[words[token]]
                    occurrence += entry >> STEP_SHIFT & 1
                    _place(entry, occurrence, places, target)
                    if entry & HAS_ALIAS:
                        _place(entries[1, words[token]], occurrence, places, target)
                occurrence += 1


class TokenRun:
    """The tokens of a run of documents, with words numbered by the one thread that split them."""

    def __init__(self, size: int, copies: np.ndarray) -> None:
        """About ``size`` bytes will come. ``copies`` (int32) says how often a kind is laid down."""
        self._splitter, self.copies = Splitter(size), copies
        self.words = self._splitter.words
        self.sizes: list[int] = []  # this and the next three have an item a piece
        self.tokens: list[list[tuple[int, Filled]]] = []
        self.lengths: list[list[tuple[int, np.ndarray, np.ndarray]]] = []  # kind, documents, words
        self.item_ends: list[list[tuple[int, np.ndarray, np.ndarray]]] = []  # likewise, for the items of lists

    def add(self, piece: TextCells, languages: np.ndarray) -> None:
        """Split the next documents, which are in these languages."""
        found = []
        for _, (docs, cells) in piece.texts:
            numbers, starts, lengths = self._splitter.split_for_index(spellings(cells), languages[docs])
            found.append((Strings(numbers, starts), lengths))
        found += split_columns(self._splitter, piece.visible, languages)
        kinds = list(zip(piece.texts + piece.visible, found, strict=True))
        self.sizes.append(piece.documents)
        self.tokens.append([(kind, Filled(docs, tokens)) for (kind, (docs, _)), (tokens, _) in kinds])
        self.lengths.append([(kind, docs, lengths) for (kind, (docs, _)), (_, lengths) in kinds])
        ends = ((kind, docs, *item_ends(cells)) for (kind, (docs, cells)), _ in kinds)
        self.item_ends.append([(kind, docs[places], words) for kind, docs, places, words in ends if len(places)])

    def count(self) -> None:
        """Set ``counts``, how often each word is laid down, once all documents are added."""
        self.counts = np.zeros(len(self.words), np.int64)
        for kinds in self.tokens:
            for kind, (_, tokens) in kinds:
                count_words(tokens.data[tokens.offsets[0] : tokens.offsets[-1]], self.copies.item(kind), self.counts)

    def scatter(self, first_doc: int, entries: np.ndarray, cursors: np.ndarray, out: np.ndarray) -> None:
        for size, kinds in zip(self.sizes, self.tokens, strict=True):
            _scatter(*by_document(size, kinds), self.copies, first_doc, entries, cursors, out)
            first_doc += size


class Inversion:
    """Sorts the tokens of some runs by their terms. ``starts`` has where each term's will start, with the end last."""

    def __init__(self, runs: Sequence[TokenRun], entries: Sequence[np.ndarray], terms: int) -> None:
        """``entries`` has those of each run's own words."""
        counts = np.zeros((len(runs) + 1, terms), np.int32)
        for number, (run, (own, aliases)) in enumerate(zip(runs, entries, strict=True)):
            hosts = np.flatnonzero(own & HAS_ALIAS)
            counts[number + 1] = np.bincount(own & _TERM_MASK, run.counts, terms)
            np.add.at(counts[number + 1], aliases[hosts] & _TERM_MASK, run.counts[hosts].astype(np.int32))
            counts[number + 1] += counts[number]
        self.starts = np.cumulative_sum(counts[-1], dtype=np.int64, include_initial=True)
        first_docs = accumulate((sum(run.sizes) for run in runs), initial=0)
        self._jobs = list(zip(runs, first_docs, entries, counts + self.starts[:-1].astype(np.int32), strict=False))

    def terms_in(self, kinds: np.ndarray) -> np.ndarray:
        """The terms that occur in some kinds of extent, given as a mask."""
        found = np.zeros(len(self.starts), np.bool_)
        for run, _, (own, aliases), _ in self._jobs if kinds.any() else ():
            words = np.zeros(len(own), np.bool_)
            for kind, (_, tokens) in chain.from_iterable(run.tokens):
                words[tokens.data[tokens.offsets[0] : tokens.offsets[-1] if kinds[kind] else 0]] = True
            found[own[words] & _TERM_MASK] = True
            found[aliases[words & (own & HAS_ALIAS != 0)] & _TERM_MASK] = True
        return np.flatnonzero(found)

    def occurrences(self, threads: int | None) -> np.ndarray:
        """Every occurrence with its form, document and position, sorted by term. This frees the runs' tokens."""
        out = np.empty(self.starts[-1], np.int64)
        parallel_map(lambda job: TokenRun.scatter(*job, out), self._jobs, threads)
        self._jobs.clear()
        return out
