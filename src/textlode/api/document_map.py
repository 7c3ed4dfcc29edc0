"""A map of documents, on which those that are alike are near each other.

A document that is off the map takes the place of the nearest point in its cluster, which costs a small part of
comparing it with all.
"""

from typing import Any

import numpy as np

from textlode.api.mining import Collection
from textlode.cluster.layout import plane_layout
from textlode.core.progress import progress
from textlode.core.threads import chunks
from textlode.kernels.sparse import inverse
from textlode.models.base import Embeddings
from textlode.models.themes.word_counts import count_words
from textlode.topics.start import damped_weights
from textlode.topics.svd import truncated_svd

_DIMENSIONS = 50
_DOCUMENTS_A_STEP = 20_000


class DocumentMap:
    """``points`` has an (x, y) from 0 to 1 for each document, with documents that share many words near each other.

    With ``embeddings``, as for ``Clusterer``, those of like meaning are. Neighbours are found among all pairs, so time
    grows with the square of the number of documents.
    """

    def __init__(self, collection: Collection, embeddings: Embeddings = False) -> None:
        self._vectorizer, counts = count_words(collection.table, collection.language, collection.fields)
        self._count, self._embedder = len(counts), None
        if embeddings:
            from textlode.models.embedder import DocumentEmbedder

            analysis = self._vectorizer.space_.analysis
            self._embedder = DocumentEmbedder(embeddings, collection.table, collection.fields, analysis)
            vectors = self._embedder(collection.table)
            self._centre = vectors.mean(axis=0)
            vectors = vectors - self._centre
        else:
            weights = damped_weights(counts.whole(), self._vectorizer.document_frequencies_, self._count)
            _, self._terms = truncated_svd(weights, min(_DIMENSIONS, max(self._count // 4, 2)), rounds=2)
            vectors = weights.to_scipy() @ self._terms
        self._vectors = vectors * inverse(np.linalg.norm(vectors, axis=1, keepdims=True))
        self.points = plane_layout(vectors).round(4)

    def places(self, table: Any, drawn: np.ndarray, clusters: np.ndarray) -> np.ndarray:
        """The number of a point for each row of a ``table``, in which the map's own documents are the rows ``drawn``.

        Any other takes the point that is most like it, among those of its cluster if that has any.
        """
        places = np.full(len(table), -1)
        places[drawn] = np.arange(len(drawn))
        others = np.flatnonzero(places < 0)
        with progress("Placing the other documents on the map", len(others)) as advance:
            for start, stop in chunks(len(others), _DOCUMENTS_A_STEP):
                rows = others[start:stop]
                vectors = self._vectors_of(table.take(rows))
                for cluster in np.unique(clusters[rows]):
                    own, is_among = clusters[rows] == cluster, clusters[drawn] == cluster
                    among = np.flatnonzero(is_among | ~is_among.any())
                    places[rows[own]] = among[(vectors[own] @ self._vectors[among].T).argmax(axis=1)]
                advance(stop - start)
        return places

    def _vectors_of(self, table: Any) -> np.ndarray:
        if self._embedder:
            return self._embedder(table) - self._centre
        weights = damped_weights(self._vectorizer.rows(table), self._vectorizer.document_frequencies_, self._count)
        return weights.to_scipy() @ self._terms
