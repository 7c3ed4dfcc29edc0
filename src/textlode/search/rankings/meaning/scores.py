"""Scores that include a cosine, and the best of them. Estimates choose the finalists, whose exact cosines decide."""

from typing import NamedTuple

import numpy as np

from textlode.index.vector_store.lanes import positive
from textlode.index.vector_store.vector_index import Cosines
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import pointer, trailing_zeros
from textlode.kernels.simd import WIDE, load_wide
from textlode.search.execution import ordering
from textlode.search.execution.ordering import sift_down

_FINALISTS, _FINALISTS_A_HIT = 200, 50
_WORTH_ESTIMATING = 8  # documents for each finalist; with fewer, a full scan costs no more


class Scores(NamedTuple):
    """``known + weight * cosines`` for each document (float32). ``known`` may be empty, for zeros."""

    known: np.ndarray
    cosines: Cosines | None = None
    weight: float = 1.0

    @classmethod
    def of(cls, cosines: Cosines) -> "Scores":
        return cls(np.zeros(0, np.float32), cosines)

    def _sums(self, docs: np.ndarray | slice, cosines: np.ndarray) -> np.ndarray:
        weighted = np.float32(self.weight) * cosines
        return self.known[docs] + weighted if len(self.known) else weighted

    def exact(self) -> np.ndarray:
        return self._sums(slice(None), self.cosines.exact) if self.cosines else self.known

    def best(self, allowed: np.ndarray, k: int) -> np.ndarray:
        """The keys of the best k, from 1 up, of a bit set of live documents. Their scores are exact."""
        finalists, cosines = _FINALISTS + _FINALISTS_A_HIT * k, self.cosines
        if cosines and not cosines.is_exact and finalists * _WORTH_ESTIMATING < len(cosines.rough):
            docs = _leaders(self.known, cosines.rough, self.weight, allowed, finalists)
            return ordering.best(docs, self._sums(docs, cosines.of(docs)), k)
        scores = self.exact()
        docs = _leaders(scores[:0], scores, 1.0, allowed, min(k, len(scores)))
        return ordering.best(docs, scores[docs], k)

    def greatest(self, allowed: np.ndarray) -> float:
        """The best score in a bit set, or 0 if that is more."""
        return float(ordering.from_keys(self.best(allowed, 1))[1].max(initial=0))


def _leaders(known: np.ndarray, values: np.ndarray, weight: float, allowed: np.ndarray, count: int) -> np.ndarray:
    """The ``count`` allowed documents with the greatest ``known + weight * values``, and some ties, ascending."""
    docs, heap = np.empty(len(values), np.int64), np.full(max(count, 1), np.inf, np.float32)
    return docs[: _list_leaders(known, values, np.float32(weight), allowed, heap, docs)]


@kernel
def _list_leaders(
    known: np.ndarray, values: np.ndarray, weight: float, allowed: np.ndarray, heap: np.ndarray, docs: np.ndarray
) -> int:
    """``heap`` holds the negated scores of the best so far. Returns how many ``docs`` there are."""
    size, kept, has_known = 0, 0, len(known) > 0
    for first in range(0, len(values), WIDE):
        lanes = load_wide(values, first) * weight
        if has_known:
            lanes += load_wide(known, first)
        above = positive(lanes + heap[0]) & pointer(allowed, np.uint32)[first // WIDE]
        while above:
            docs[size], above = first + trailing_zeros(above), above & (above - 1)
            score = weight * values[docs[size]] + (known[docs[size]] if has_known else np.float32(0))
            if -score < heap[0]:
                sift_down(heap, -score)
                size += 1
    for at in range(size):
        docs[kept] = docs[at]
        kept += -(weight * values[docs[at]] + (known[docs[at]] if has_known else np.float32(0))) <= heap[0]
    return kept
