"""Documents as unit vectors, a byte a dimension."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from textlode.index.array_file import ArrayFile, Contents
from textlode.index.segment import Segment
from textlode.kernels.simd import WIDE
from textlode.kernels.sparse import inverse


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
