"""Embeddings as counts: where a short walk over the graph of nearest neighbours ends (Tishby and Slonim 2000).

Two texts of one subject can be far apart and still have many neighbours in common. The methods for counts then find
groups of any shape, where k-means on the vectors finds only round ones.
"""

import numpy as np

from textlode.core.saveable import Saveable, require, require_array
from textlode.core.threads import chunks
from textlode.documents.row_partitions import stacked
from textlode.encoders.pooling import unit
from textlode.kernels.sparse import SparseRows, inverse
from textlode.vectors.nearest import neighbor_graph

_LANDMARKS, _LANDMARKS_A_GROUP = (2000, 10_000), 100  # among more, a walk stays with a document's near copies
_WORDS = 30  # a neighbourhood is as much evidence as so many words
_NEIGHBORS = 2, 20  # the least and the most
_ENDS_OF_A_LANDMARK, _ENDS = 30, 100  # the likeliest ends of a walk that are kept
_ROWS_PER_STEP = 4096


class Neighborhoods(Saveable):
    """A sample of some vectors as landmarks, and the walks of two steps between those.

    ``groups`` is about how many groups are sought. A neighbourhood is at most half the size of an average group.
    """

    def __init__(self, vectors: np.ndarray, groups: int, seed: int | None) -> None:
        from scipy.sparse import diags

        most = np.clip(_LANDMARKS_A_GROUP * groups, *_LANDMARKS)
        written = np.flatnonzero(vectors.any(axis=1))
        sample = np.unique(vectors[np.random.default_rng(seed).permutation(written)[:most]], axis=0)
        self.centre = sample.mean(axis=0) * (len(sample) > 1)
        landmarks = self._centred(sample)
        self.landmarks = landmarks.astype(np.float16)
        self.neighbors = 1 + int(np.clip(len(sample) // (2 * groups), *_NEIGHBORS))
        graph = neighbor_graph(landmarks, landmarks, self.neighbors).to_scipy()
        graph += graph.T
        step = diags(inverse(np.asarray(graph.sum(axis=1)).ravel())) @ graph
        self.walks = SparseRows.of(step @ step).strongest(_ENDS_OF_A_LANDMARK).to_scipy()

    def counts(self, vectors: np.ndarray, most: int = _ENDS) -> SparseRows:
        """Vectors × landmarks: how often walks from each reach their ``most`` likeliest ends. Zeros get none."""
        spans = chunks(len(vectors), _ROWS_PER_STEP) or [(0, 0)]
        ends = (self._first_step(vectors[start:stop]).to_scipy() @ self.walks for start, stop in spans)
        return stacked(*(SparseRows.of(_WORDS * part).strongest(most) for part in ends))

    def points(self, vectors: np.ndarray) -> np.ndarray:
        """Each vector as the mean of its nearest landmarks, of unit length."""
        return unit(self._first_step(vectors).dot(self.landmarks.astype(np.float32)))

    def _first_step(self, vectors: np.ndarray) -> SparseRows:
        graph = neighbor_graph(self._centred(vectors), self.landmarks, self.neighbors)
        return graph.keep(np.repeat(vectors.any(axis=1), graph.lengths))

    def _centred(self, vectors: np.ndarray) -> np.ndarray:
        return unit(vectors - self.centre)

    def _verify(self) -> None:
        require_array(self.landmarks, np.floating, None, len(self.centre))
        require(self.walks.shape == (len(self.landmarks),) * 2 and 0 < self.neighbors <= 1 + _NEIGHBORS[1])
