"""Latent spaces of an index: fitted when first needed, cached, and fitted again when it has changed enough."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

import numpy as np

from textlode.core.progress import notice
from textlode.index.array_file import ArrayFile, Contents
from textlode.index.snapshot import Snapshot
from textlode.index.vector_store.names import PREFIX, new_header, segment_name
from textlode.index.vector_store.quantized import QuantizedVectors
from textlode.index.vector_store.store import VectorStore
from textlode.index.vector_store.vector_index import VectorIndex
from textlode.kernels.sparse import SparseRows
from textlode.kernels.strings import StringTable
from textlode.search.query.tree import AnyTerm, Leaf
from textlode.search.rankings.base import RankingContext
from textlode.search.rankings.feedback import idf
from textlode.search.rankings.meaning.term_counts import segment_counts, training_counts

_SMALL_DOCUMENTS, _SMALL_TOKENS = 2000, 1_000_000  # up to both, a fit is so quick that every change gets one
_DRIFT = 0.2  # the share of a larger index that may be added or deleted between fits
_MINOR = 0.05  # the smallest segments, up to this share, are only folded in: they are the ones that merge often
_NOISE = 1e-4  # a term whose vector is shorter than this lies outside the space
SLOW_TOKENS = 5_000_000  # a fit to more than this keeps a person waiting


class Space(ABC):
    """The vectors of terms, and of one snapshot's documents."""

    name: str
    usual_dimensions: int

    def __init__(self, searcher: RankingContext, dimensions: int | None) -> None:
        snapshot, self._postings = searcher.snapshot, searcher.postings
        store = VectorStore(searcher.directory, snapshot, f"{PREFIX}{self.name}{dimensions or ''}")
        fresh = store.header and _still_fits(store.header.info["fitted"], snapshot)
        header = None if fresh else self._fit(snapshot, dimensions)
        if store.header and fresh:
            self._read(store.header)
        stored = store.segments if fresh else {}
        names = list(map(segment_name, snapshot.segments))
        made = {name: self._fold_segment(number) for number, name in enumerate(names) if name not in stored}
        if made and store.is_current:
            store.cache(made, header)
        vectors = [
            made.get(segment_name(live)) or QuantizedVectors.stored(stored, live.segment) for live in snapshot.segments
        ]
        self.vector_index = VectorIndex(snapshot, vectors)

    @classmethod
    def of(cls, searcher: RankingContext, dimensions: int | None = None) -> Self:
        return searcher.vectors((cls, dimensions), lambda: cls(searcher, dimensions))

    @abstractmethod
    def _learn(self, counts: SparseRows, dimensions: int) -> None:
        """Set ``term_vectors``, and ``beta`` if folding in needs it."""

    @abstractmethod
    def _fold(self, counts: SparseRows) -> np.ndarray: ...

    def _fit(self, snapshot: Snapshot, dimensions: int | None) -> Contents:
        if snapshot.count * snapshot.mean_length > SLOW_TOKENS:
            notice(f"Fitting {self.name.upper()} to {snapshot.count:,} documents. Later searches will start at once.")
        numbers = _major_segments(snapshot)
        counts, self.terms = training_counts(self._postings, numbers)
        self.idf = idf(np.bincount(counts.indices, minlength=counts.n_columns), len(counts)).astype(np.float32)
        self.term_vectors, self.beta = np.zeros((0, 1), np.float32), 1.0
        if counts.n_columns:
            # With as many dimensions as documents, a space would relate no word to any other.
            few = max(round(math.sqrt(len(counts))), len(counts) // 10)
            self._learn(counts, dimensions or min(self.usual_dimensions, few))
        fitted = {segment_name(snapshot.segments[number]): snapshot.segments[number].live_count for number in numbers}
        header = new_header(fitted=fitted, shape=self.term_vectors.shape, beta=self.beta)
        header.put_strings("terms", self.terms.strings)
        header.put("idf", self.idf)
        header.put("vectors", self.term_vectors)
        return header

    def _read(self, header: ArrayFile) -> None:
        with header.parsing():
            self.terms, self.idf = StringTable(header.strings("terms")), header.array("idf")
            self.term_vectors = header.array("vectors").reshape(header.info["shape"])
            self.beta = float(header.info["beta"])
            header.require(len(self.terms) == len(self.idf) == len(self.term_vectors) and self.term_vectors.ndim == 2)

    def _fold_segment(self, number: int) -> QuantizedVectors:
        counts = segment_counts(self._postings, number, self.terms)
        counts = counts.keep(self._inside(slice(None))[counts.indices])
        filled = counts.lengths > 0
        vectors = self._fold(counts)[filled] if filled.any() else self.term_vectors[:0]
        return QuantizedVectors.of(vectors, filled)

    def _inside(self, columns: np.ndarray | slice) -> np.ndarray:
        return np.linalg.norm(self.term_vectors[columns], axis=1) > 0

    def locate(self, words: Sequence[Leaf]) -> tuple[np.ndarray, list[Leaf]]:
        """A query's vector, and those of its words that the space does not know."""
        terms = [term for leaf in words for term in leaf.terms]
        owners = np.repeat(np.arange(len(words)), [len(leaf.terms) for leaf in words])
        shares = np.array([leaf.weight / (len(leaf.terms) or 1 if type(leaf) is AnyTerm else 1) for leaf in words])
        columns = self.terms.find(terms)
        known = np.flatnonzero((columns >= 0) & (self._postings.find(terms).df > 0))
        known = known[self._inside(columns[known])]
        used, places = np.unique(columns[known], return_inverse=True)
        counts = np.bincount(places, shares[owners[known]]).astype(np.float32)
        row = SparseRows(np.array([0, len(used)]), used, counts, len(self.terms))
        vector = self._fold(row)[0] if len(used) else np.zeros(self.term_vectors.shape[1], np.float32)
        return vector, [words[place] for place in np.setdiff1d(np.arange(len(words)), owners[known])]


class LsiSpace(Space):
    """The truncated SVD of ln(1 + tf) · idf, in rows of unit length. A text x is folded in as xV."""

    name, usual_dimensions = "lsi", 96

    def _weights(self, counts: SparseRows) -> SparseRows:
        return counts.with_data(np.log1p(counts.data) * self.idf[counts.indices])

    def _learn(self, counts: SparseRows, dimensions: int) -> None:
        from textlode.topics.svd import truncated_svd

        vectors = truncated_svd(self._weights(counts).unit_rows(), dimensions, rounds=3)[1]
        self.term_vectors = vectors * (np.linalg.norm(vectors, axis=1, keepdims=True) > _NOISE)

    def _fold(self, counts: SparseRows) -> np.ndarray:
        weights = self._weights(counts)
        if len(counts) == 1:  # a query reads only its own terms' vectors
            return weights.data[None] @ self.term_vectors[weights.indices]
        return weights.dot(np.require(self.term_vectors, requirements="W"))


class PlsaSpace(Space):
    """The aspect model. A text is √p(topic | text), so a cosine is the Bhattacharyya coefficient of two mixtures."""

    name, usual_dimensions = "plsa", 64

    def _learn(self, counts: SparseRows, dimensions: int) -> None:
        from textlode.topics.plsa import PLSA

        model = PLSA(dimensions).fit(counts.transposed.transposed)  # terms in order, however they were added
        self.term_vectors, self.beta = np.ascontiguousarray(model.term_vectors_), float(model.beta_)

    def _fold(self, counts: SparseRows) -> np.ndarray:
        from textlode.topics.mixtures import fold_in

        return np.sqrt(fold_in(counts, self.term_vectors, beta=self.beta))


def _is_small(snapshot: Snapshot) -> bool:
    return snapshot.count <= _SMALL_DOCUMENTS and snapshot.count * snapshot.mean_length <= _SMALL_TOKENS


def _major_segments(snapshot: Snapshot) -> list[int]:
    counts = np.array([live.live_count for live in snapshot.segments])
    order = np.argsort(counts, kind="stable")
    return sorted(order[counts[order].cumsum() > (0 if _is_small(snapshot) else _MINOR * snapshot.count)].tolist())


def _still_fits(fitted: dict[str, int], snapshot: Snapshot) -> bool:
    """Whether a space needs no new fit. ``fitted`` has the live count of each segment that it was fitted on."""
    live = {segment_name(live): live.live_count for live in snapshot.segments}
    changed = sum(abs(count - fitted.get(name, 0)) for name, count in live.items())
    return fitted.keys() <= live.keys() and changed <= (0 if _is_small(snapshot) else _DRIFT * snapshot.count)
