"""The vector-space model: the cosine between tf-idf vectors (Salton and McGill 1983)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from textlode.index.postings import Postings
from textlode.search.matching import Matcher
from textlode.search.query import Leaf, Node, leaves
from textlode.search.ranking import Contribution, Ranking


@dataclass(frozen=True)
class TfIdf(Ranking):
    """cos(q, d) = q · d / (‖q‖ ‖d‖), where a term weighs tf · idf.

    Dividing tf by the document's length, or tf and idf by their largest values in it, scales a whole vector and
    gives the same cosine. idf = ln(1 + N / df), or ln(N / df) with ``smooth=False``. ``sublinear`` takes
    1 + ln tf for tf. A phrase or a prefix is one more dimension of the query, with its own df.
    """

    sublinear: bool = False
    smooth: bool = True

    def _weights(self, tf: np.ndarray, df: np.ndarray | int, documents: int) -> np.ndarray:
        counts = tf.astype(np.float64)
        return (1 + np.log(counts) if self.sublinear else counts) * np.log(self.smooth + documents / np.maximum(df, 1))

    def _document_norms(self, postings: Postings) -> np.ndarray:
        """They depend on every term's df, so each commit needs one pass over all postings."""
        snapshot = postings.snapshot
        squares = np.zeros(snapshot.size)
        for number, (span, part) in enumerate(snapshot.spans()):
            docs, tf, sizes = postings.of_segment(number)
            weights = self._weights(tf, np.repeat(postings.find(part.segment.terms).df, sizes), snapshot.count)
            squares[span] = np.bincount(docs, weights * weights, part.segment.count)
        return np.sqrt(np.where(squares > 0, squares, 1))

    def contributions(self, matcher: Matcher, query: Node) -> Iterator[Contribution]:
        counts: dict[Leaf, float] = {}
        labels = {}
        for leaf in leaves(query):
            if len(matcher.frequencies(leaf)[0]):
                key = replace(leaf, label="", weight=1.0)
                counts[key] = counts.get(key, 0) + leaf.weight
                labels[key] = leaf.label
        if not counts:
            return
        snapshot = matcher.snapshot
        norms = snapshot.derived(self, lambda: self._document_norms(matcher.postings))
        df = np.array([len(matcher.frequencies(leaf)[0]) for leaf in counts])
        vector = self._weights(np.array(list(counts.values())), df, snapshot.count)
        vector /= np.linalg.norm(vector) or 1
        for leaf, weight in zip(counts, vector.tolist(), strict=True):
            docs, tf = matcher.frequencies(leaf)
            own = self._weights(tf, len(docs), snapshot.count) / norms[docs]
            details = {"tf": tf, "df": len(docs), "query_weight": weight, "document_weight": own}
            yield Contribution(labels[leaf], docs, weight * own, details)
