"""The cosines between a query and a snapshot's documents: by a full scan, or estimated first and exact where needed."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from textlode.core.lazy import on_demand
from textlode.core.threads import parallel_map
from textlode.index.snapshot import Snapshot
from textlode.index.vector_store.lanes import load_codes
from textlode.index.vector_store.quantized import QuantizedVectors, unit
from textlode.index.vector_store.sketch import Sketch
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import pointer, prefetch
from textlode.kernels.simd import WIDE, load_wide, spread_wide, total

NO_VECTOR = -2.0  # a floor below every cosine
FEWEST_SKETCHED = 20_000  # rows of a segment; fewer are scanned in well under a millisecond
_NARROWEST_SKETCHED = 256  # dimensions; the signs of fewer tell too little
_READ_AHEAD = 2048  # bytes
_DOCUMENTS_AHEAD = 8
_BYTES_A_JOB = 4 << 20


@dataclass
class VectorIndex:
    """The vectors of all of a snapshot's segments."""

    snapshot: Snapshot
    segments: list[QuantizedVectors]
    _sketches: dict[int, tuple[QuantizedVectors, Sketch]] = field(default_factory=dict)

    def cosines(self, vector: np.ndarray, floor: float = 0) -> np.ndarray:
        """For each document, the cosine of its nearest vector with this one, or ``floor`` if that is more (float32).

        A document that is deleted or has no vector gets ``floor``, as all do if the vector is zero.
        """
        return self._scan(unit(vector), floor, {})

    def estimates(self, vector: np.ndarray, floor: float = 0) -> "Cosines":
        """``cosines``, put off in the large segments until it is known which are needed."""
        sketches = {}
        for number, own in enumerate(self.segments):
            if len(own.codes) >= FEWEST_SKETCHED and own.codes.shape[1] >= _NARROWEST_SKETCHED and vector.any():
                if self._sketches.get(number, [None])[0] is not own:
                    self._sketches[number] = own, Sketch(own)
                sketches[number] = self._sketches[number][1]
        rough = self._scan(unit(vector), floor, sketches)
        return _Estimates(rough, self, vector, floor) if sketches else Cosines(rough)

    def _scan(self, direction: np.ndarray, floor: float, sketches: dict[int, Sketch]) -> np.ndarray:
        out, jobs = np.full(self.snapshot.size, floor, np.float32), []
        for number, (base, own) in enumerate(zip(self.snapshot.bases, self.segments, strict=True)):
            if len(own.codes) and direction.any():
                query = _widened(direction, own)
                if number in sketches:
                    sketches[number].estimate(query, floor, out[base:])
                    continue
                step = _BYTES_A_JOB * len(own) // own.codes.size + 1
                rows = own.codes.ctypes.data, own.scales.ctypes.data, query
                jobs += [(own.starts[at : at + step + 1], *rows, out[base + at :]) for at in range(0, len(own), step)]
        is_long = sum(own.codes.size for own in self.segments) > _BYTES_A_JOB
        parallel_map(lambda job: _scan(*job), jobs, None if is_long else 1)
        for span, live in self.snapshot.spans():
            if live.deletions:
                out[span][~live.live] = floor
        return out

    def cosines_of(self, docs: np.ndarray, vector: np.ndarray, floor: float) -> np.ndarray:
        """``cosines`` of some ascending live documents."""
        out, direction, bases = np.full(len(docs), floor, np.float32), unit(vector), self.snapshot.bases
        cuts = [*np.searchsorted(docs, bases).tolist(), len(docs)]
        for own, base, start, stop in zip(self.segments, bases, cuts, cuts[1:], strict=False):
            if len(own.codes) and start < stop:
                rows = own.codes.ctypes.data, own.scales.ctypes.data, _widened(direction, own)
                _look_up(docs[start:stop] - base, own.starts, *rows, out[start:stop])
        return out

    def centre(self, docs: np.ndarray, weights: np.ndarray, dimensions: int) -> np.ndarray:
        """The weighted sum of some documents' unit vectors. That of a document in passages is along their mean."""
        centre = np.zeros(dimensions, np.float32)
        for doc, weight in zip(docs.tolist(), weights.tolist(), strict=True):
            number, local = self.snapshot.locate(doc)
            if len(vectors := self.segments[number].vectors(local)):
                centre += weight * unit(vectors.sum(axis=0)[:dimensions])
        return centre


class Cosines:
    """Each document's cosine with one vector. ``rough`` has them all, but is only an estimate unless ``is_exact``."""

    is_exact = True

    def __init__(self, rough: np.ndarray) -> None:
        self.rough = rough

    def of(self, docs: np.ndarray) -> np.ndarray:
        """The exact cosines of some ascending live documents."""
        return self.rough[docs]

    @on_demand
    def exact(self) -> np.ndarray:
        return self.rough


class _Estimates(Cosines):
    is_exact = False

    def __init__(self, rough: np.ndarray, index: VectorIndex, vector: np.ndarray, floor: float) -> None:
        super().__init__(rough)
        self._index, self._vector, self._floor = index, vector, floor

    def of(self, docs: np.ndarray) -> np.ndarray:
        return self._index.cosines_of(docs, self._vector, self._floor)

    @on_demand
    def exact(self) -> np.ndarray:
        return self._index.cosines(self._vector, self._floor)


def _widened(direction: np.ndarray, vectors: QuantizedVectors) -> np.ndarray:
    query = np.zeros(vectors.codes.shape[1], np.float32)
    query[: len(direction)] = direction
    return query


@helper(forceinline=True)
def _nearest(start: int, stop: int, codes: int, scales: int, query: np.ndarray, best: Any, ahead: int) -> Any:
    """The greatest of ``best`` and the cosines of some rows. The codes ``ahead`` bytes on are fetched meanwhile."""
    width = len(query)
    for row in range(start, stop):
        products = spread_wide(0)
        for first in range(0, width, WIDE):
            prefetch(codes + row * width + first + ahead)
            products += load_codes(codes + row * width + first) * load_wide(query, first)
        best = max(best, min(total(products) * pointer(scales, np.float32)[row], np.float32(1)))
    return best


@kernel
def _scan(starts: np.ndarray, codes: int, scales: int, query: np.ndarray, out: np.ndarray) -> None:
    for doc in range(len(starts) - 1):
        out[doc] = _nearest(starts[doc], starts[doc + 1], codes, scales, query, out[doc], _READ_AHEAD)


@kernel
def _look_up(docs: np.ndarray, starts: np.ndarray, codes: int, scales: int, query: np.ndarray, out: np.ndarray) -> None:
    for at in range(len(docs)):
        start, later = starts[docs[at]], starts[docs[min(at + _DOCUMENTS_AHEAD, len(docs) - 1)]]
        out[at] = _nearest(start, starts[docs[at] + 1], codes, scales, query, out[at], (later - start) * len(query))
