"""Documents as unit vectors, a byte a dimension, and their cosines with a query."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from textlode.index.array_file import ArrayFile, Contents
from textlode.index.segment import Segment
from textlode.index.snapshot import Snapshot
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import pointer, prefetch
from textlode.kernels.simd import WIDE, Lanes, load_wide, spread_wide, total
from textlode.kernels.sparse import inverse

_READ_AHEAD = 2048  # bytes


def unit(vectors: np.ndarray) -> np.ndarray:
    """A vector, or each row, scaled to length one. Zeros stay so."""
    return vectors * inverse(np.linalg.norm(vectors, axis=-1, keepdims=True))


@dataclass
class QuantizedVectors:
    """Some documents' vectors: none, one, or one a passage. Row ``i`` stands for ``codes[i] * scales[i]``."""

    starts: np.ndarray  # int64: each document's first row, and the number of rows
    codes: np.ndarray  # int8, with zero columns up to a multiple of WIDE
    scales: np.ndarray  # float32
    keys: np.ndarray  # uint64 a document: a hash of what was embedded, or 0

    @classmethod
    def of(cls, vectors: np.ndarray, counts: np.ndarray, keys: np.ndarray | None = None) -> "QuantizedVectors":
        """Quantize the rows of ``vectors``. Document ``i`` owns the next ``counts[i]`` of them."""
        steps = np.rint(vectors * (127 * inverse(np.abs(vectors).max(axis=1, keepdims=True, initial=0))))
        codes = np.pad(steps.astype(np.int8), [(0, 0), (0, -vectors.shape[1] % WIDE)])
        starts = np.append(0, np.cumsum(counts, dtype=np.int64))
        scales = inverse(np.linalg.norm(steps, axis=1)).astype(np.float32)
        return cls(starts, codes, scales, np.zeros(len(counts), np.uint64) if keys is None else keys)

    @classmethod
    def blank(cls, count: int) -> "QuantizedVectors":
        return cls.of(np.zeros((0, 0), np.float32), np.zeros(count, np.int64))

    @classmethod
    def concatenate(cls, pieces: Sequence["QuantizedVectors"]) -> "QuantizedVectors":
        return cls(
            np.append(0, np.cumsum(np.concatenate([np.diff(piece.starts) for piece in pieces]))),
            np.concatenate([piece.codes for piece in pieces if len(piece.codes)] or [pieces[0].codes]),
            np.concatenate([piece.scales for piece in pieces]),
            np.concatenate([piece.keys for piece in pieces]),
        )

    def __len__(self) -> int:
        return len(self.keys)

    def take(self, docs: np.ndarray) -> "QuantizedVectors":
        counts = self.starts[docs + 1] - self.starts[docs]
        starts = np.append(0, counts.cumsum())
        rows = np.repeat(self.starts[docs] - starts[:-1], counts) + np.arange(starts[-1])
        return QuantizedVectors(starts, self.codes[rows], self.scales[rows], self.keys[docs])

    def replaced(self, docs: np.ndarray, others: "QuantizedVectors") -> "QuantizedVectors":
        """These vectors, with ``others`` in the places of ``docs``."""
        sources = np.arange(len(self))
        sources[docs] = len(self) + np.arange(len(docs))
        return QuantizedVectors.concatenate([self, others]).take(sources)

    def vectors(self, doc: int) -> np.ndarray:
        rows = slice(self.starts[doc], self.starts[doc + 1])
        return self.codes[rows] * self.scales[rows, None]

    def contents(self) -> Contents:
        contents = Contents({"shape": self.codes.shape})
        contents.put("counts", np.diff(self.starts).astype(np.int32), compress=True)
        contents.put("keys", self.keys, compress=True)
        contents.put("codes", self.codes)
        contents.put("scales", self.scales)
        return contents

    @classmethod
    def read(cls, file: ArrayFile, count: int | None = None) -> "QuantizedVectors":
        """Read and check a file. ``count`` is the number of documents that it must have, if that is known."""
        with file.parsing():
            counts, scales, keys = map(file.array, ("counts", "scales", "keys"))
            starts, codes = np.append(0, counts.cumsum(dtype=np.int64)), file.array("codes").reshape(file.info["shape"])
            file.require((counts.dtype, codes.dtype, scales.dtype, keys.dtype) == ("i4", "i1", "f4", "u8"))
            file.require(counts.min() >= 0 and len(counts) == len(keys) == (count or len(keys)))
            file.require(codes.shape[1] % WIDE == 0 and starts[-1] == len(codes) == len(scales))
        return cls(starts, codes, scales, keys)

    @classmethod
    def stored(cls, files: Mapping[str, ArrayFile], segment: Segment) -> "QuantizedVectors":
        """A segment's vectors, from files by segment name. Blank if it has no file."""
        file = files.get(segment.file.reference.name)
        return cls.read(file, segment.count) if file else cls.blank(segment.count)


@dataclass
class VectorIndex:
    """The vectors of all of a snapshot's segments, searched by a full scan."""

    snapshot: Snapshot
    segments: list[QuantizedVectors]

    def cosines(self, vector: np.ndarray) -> np.ndarray:
        """For each live document, the cosine of its nearest vector with this one, or 0 if that is more (float32)."""
        out, direction = np.zeros(self.snapshot.size, np.float32), unit(vector)
        for (span, live), vectors in zip(self.snapshot.spans(), self.segments, strict=True):
            if len(vectors.codes) and direction.any():
                query = np.zeros(vectors.codes.shape[1], np.float32)
                query[: len(direction)] = direction
                _nearest(vectors.starts, vectors.codes.ctypes.data, vectors.scales.ctypes.data, query, out[span])
                if live.deletions:
                    out[span] *= live.live
        return out

    def centre(self, docs: np.ndarray, weights: np.ndarray, dimensions: int) -> np.ndarray:
        """The weighted sum of some documents' unit vectors. That of a document in passages is along their mean."""
        centre = np.zeros(dimensions, np.float32)
        for doc, weight in zip(docs.tolist(), weights.tolist(), strict=True):
            number, local = self.snapshot.locate(doc)
            if len(vectors := self.segments[number].vectors(local)):
                centre += weight * unit(vectors.sum(axis=0)[:dimensions])
        return centre


@intrinsic
def _load_codes(typing: Any, at: Any) -> Any:
    """The WIDE signed bytes at an address, as lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        codes = builder.load(builder.inttoptr(args[0], ir.VectorType(ir.IntType(8), WIDE).as_pointer()), align=1)
        return builder.sitofp(codes, context.get_value_type(signature.return_type))

    return Lanes(WIDE)(types.int64), generate


@kernel
def _nearest(starts: np.ndarray, codes: int, scales: int, query: np.ndarray, out: np.ndarray) -> None:
    width = len(query)
    for doc in range(len(out)):
        best = np.float32(0)
        for row in range(starts[doc], starts[doc + 1]):
            products = spread_wide(0)
            for first in range(0, width, WIDE):
                prefetch(codes + row * width + first + _READ_AHEAD)
                products += _load_codes(codes + row * width + first) * load_wide(query, first)
            best = max(best, total(products) * pointer(scales, np.float32)[row])
        out[doc] = best
