"""Guesses the classes of documents from their embeddings, and from those of their neighbours.

``graph`` is a ``neighbor_graph`` of the documents: near neighbours mostly share a class, so an average over them
removes much of the noise in each one's own scores.
"""

import numpy as np

from textlode.core.probabilities import softmax
from textlode.encoders.pooling import unit
from textlode.kernels.sparse import SparseRows, inverse
from textlode.vectors.nearest import neighbor_graph

_NEIGHBORS = 2, 10  # the least and the most
_SHARPNESS, _STEPS = 10.0, 2
_NAME_SHARPNESS, _NAME_ROUNDS, _NAME_SHARE = 20.0, 8, 0.4
_CROWD, _CROWD_SHARE = 40, 0.5
_DRIFT_COST = 5.0


def document_graph(vectors: np.ndarray, classes: int) -> SparseRows:
    """Each document with its neighbours, who are at most a quarter as many as an average class has."""
    centred = unit(vectors - vectors.mean(axis=0))
    return neighbor_graph(centred, centred, 1 + int(np.clip(len(vectors) // (4 * classes), *_NEIGHBORS)))


def guess_from_scores(graph: SparseRows, scores: np.ndarray, rows: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Each document's class, given a column of scores for each class, and the known ``classes`` of some ``rows``."""
    scores = scores - scores.mean(axis=1, keepdims=True)
    top = np.sqrt(2 * np.log(scores.shape[1])) * scores.std(keepdims=True)  # about a document's highest score
    chances, known = softmax(_SHARPNESS * scores * inverse(top)), classes[:, None] == np.arange(scores.shape[1])
    chances[rows] = known
    for _ in range(_STEPS):
        chances = graph.dot(chances)
        chances[rows] = known
    return chances.argmax(axis=1)


def guess_from_names(graph: SparseRows, vectors: np.ndarray, names: np.ndarray) -> np.ndarray:
    """Each document's class, given only the vectors of the classes' names.

    A vague name is near to everything, so each loses part of its cosine to its nearest documents (Conneau et al.
    2018). Round after round, most of a class's score then comes from the centre of its surest documents. A class
    with few documents or none would so take over part of another, so it pays if its centre is nearer to another name.
    """
    cosines = vectors @ names.T
    crowd = int(np.clip(len(vectors) // (2 * len(names)), 1, _CROWD))
    scores = cosines = cosines - _CROWD_SHARE * np.sort(cosines, axis=0)[-crowd:].mean(axis=0)
    for _ in range(_NAME_ROUNDS):
        chances = graph.dot(softmax(_NAME_SHARPNESS * scores))
        centres = unit(chances.T**3 @ vectors)
        fits = centres @ names.T
        drift = fits.max(axis=1) - fits.diagonal()
        scores = _NAME_SHARE * cosines + (1 - _NAME_SHARE) * vectors @ centres.T - _DRIFT_COST * drift
    return chances.argmax(axis=1)
