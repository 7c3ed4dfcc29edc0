"""Nearest neighbours among dense vectors of unit length, by an exact scan."""

import numpy as np

from textlode.core.threads import chunks
from textlode.kernels.sparse import SparseRows

_CELLS_PER_STEP = 1 << 22
_FIRST_RANK = 3


def nearest(points: np.ndarray, among: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """For each point, the places of the ``k`` rows of ``among`` that are nearest to it, nearest first, and cosines."""
    k, columns = min(k, len(among)), among.astype(np.float32).T
    places, cosines = np.empty((len(points), k), np.int64), np.empty((len(points), k), np.float32)
    for start, stop in chunks(len(points), 1 + _CELLS_PER_STEP // len(among)):
        products = points[start:stop] @ columns
        best = np.argpartition(products, -k, axis=1)[:, -k:]
        order = np.argsort(-np.take_along_axis(products, best, axis=1), axis=1, kind="stable")
        places[start:stop] = np.take_along_axis(best, order, axis=1)
        cosines[start:stop] = np.take_along_axis(products, places[start:stop], axis=1)
    return places, cosines


def shares_of(places: np.ndarray, weights: np.ndarray, columns: int) -> SparseRows:
    """A sparse row for each row of ``places``, with ``weights`` in those columns, scaled to a sum of one."""
    shares = np.broadcast_to(weights / weights.sum(axis=-1, keepdims=True), places.shape)
    indptr = np.arange(len(places) + 1, dtype=np.int64) * places.shape[1]
    return SparseRows(indptr, places.astype(np.int32).ravel(), shares.astype(np.float32).ravel(), columns)


def neighbor_graph(points: np.ndarray, among: np.ndarray, k: int) -> SparseRows:
    """Points × ``among``: multiplying by it averages over each point's ``k`` nearest, with weights 1/3, 1/4, 1/5..."""
    places = nearest(points, among, k)[0]
    return shares_of(places, 1 / (_FIRST_RANK + np.arange(places.shape[1])), len(among))
