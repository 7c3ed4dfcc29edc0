"""The vector-space model: the cosine between tf-idf vectors (Salton and McGill 1983)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from textlode.index.text_counts import text_counts
from textlode.kernels.jit import kernel
from textlode.search.execution.collection import Holders
from textlode.search.execution.matching import Matcher
from textlode.search.query.tree import Node, leaf_language, leaves
from textlode.search.rankings.base import Contribution, Ranking


@kernel
def _add_squares(
    docs: np.ndarray, tf: np.ndarray, sizes: np.ndarray, tf_weights: np.ndarray, idf: np.ndarray, squares: np.ndarray
) -> None:
    start = 0
    for term in range(len(sizes)):
        for at in range(start, start + sizes[term]):
            weight = tf_weights[tf[at] - 1] * idf[term]
            squares[docs[at]] += weight * weight
        start += sizes[term]


@dataclass(frozen=True)
class TfIdf(Ranking):
    """cos(q, d) = q · d / (‖q‖ ‖d‖), where a term weighs tf · idf.

    Dividing tf by the document's length, or tf and idf by their largest values in it, scales a whole vector and
    gives the same cosine. idf = ln(1 + N / df), or ln(N / df) with ``smooth=False``. ``sublinear`` takes
    1 + ln tf for tf. A phrase or a prefix is one more dimension of the query, with its own df.
    """

    sublinear: bool = False
    smooth: bool = True

    def _tf(self, counts: np.ndarray) -> np.ndarray:
        return 1 + np.log(counts, dtype=np.float64) if self.sublinear else counts

    def _idf(self, df: np.ndarray | int, documents: np.ndarray | int) -> np.ndarray:
        return np.log(self.smooth + documents / np.maximum(df, 1))

    def _weights(self, tf: np.ndarray, df: np.ndarray | int, documents: np.ndarray | int) -> np.ndarray:
        return self._tf(tf.astype(np.float64)) * self._idf(df, documents)

    def _segment_norms(self, matcher: Matcher, number: int) -> np.ndarray:
        segment, collection = matcher.snapshot.segments[number].segment, matcher.collection
        df = collection.df(segment.terms)
        docs, tf, sizes = text_counts(matcher.postings, number)
        squares, tf_weights = np.zeros(segment.count + 63 & -64), self._tf(np.arange(1.0, tf.max(initial=1) + 1))
        _add_squares(docs, tf, sizes, tf_weights, self._idf(df, collection.documents_of(segment.terms)), squares)
        return np.sqrt(np.where(squares > 0, squares, 1))

    def _document_norms(self, matcher: Matcher) -> np.ndarray:
        """They depend on every term's df, so each commit needs one pass over all postings."""
        snapshot = matcher.snapshot
        numbers = range(len(snapshot.segments))
        return np.concatenate([snapshot.derived((self, n), partial(self._segment_norms, matcher, n)) for n in numbers])

    def contributions(self, matcher: Matcher, query: Node) -> Iterator[Contribution]:
        words = [(Holders.of(leaf), leaf) for leaf in leaves(query)]
        df = matcher.collection.totals(matcher, [key for key, _ in words])
        counts: dict[Holders, float] = {}
        for key, leaf in words:
            if df[key]:
                counts[key] = counts.get(key, 0) + leaf.weight
        if not counts:
            return
        norms, labelled = matcher.snapshot.derived(self, partial(self._document_norms, matcher)), dict(words)
        languages = np.array([leaf_language(key.leaf) for key in counts])
        documents = matcher.collection.sizes.documents[languages]
        vector = self._weights(np.array(list(counts.values())), np.array([df[key] for key in counts]), documents)
        lengths = np.sqrt(np.bincount(languages, vector * vector))[languages]  # each language has its own query
        vector /= np.where(lengths > 0, lengths, 1)
        for key, weight, size in zip(counts, vector.tolist(), documents.tolist(), strict=True):
            docs, tf = matcher.frequencies(key.leaf)
            own = self._weights(tf, df[key], size) / norms[docs]
            details = {"tf": tf, "df": df[key], "query_weight": weight, "document_weight": own}
            yield Contribution(labelled[key].label, docs, weight * own, details)
