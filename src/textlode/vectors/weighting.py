"""Turns counts into weights. With n the count, |d| the document's length and N the number of documents:

=========== ==========================================================
boolean     1
count       n
tf          n / |d|
tfidf       n / |d| · idf
tfidf-max   n / max n · idf / max idf, both maxima over the document
sublinear   (1 + ln n) · idf
bm25        n (k₁ + 1) / (n + k₁ (1 − b + b |d| / mean |d|)) · idf
conditional P(last word or character | those before it), in the document
=========== ==========================================================
"""

import math

import numpy as np

from textlode.core.errors import check_choice
from textlode.core.saveable import Saveable
from textlode.kernels.jit import kernel

SCHEMES = ("boolean", "count", "tf", "tfidf", "tfidf-max", "sublinear", "bm25", "conditional")
_BOOLEAN, _COUNT, _TF, _TFIDF, _TFIDF_MAX, _SUBLINEAR, _BM25, _CONDITIONAL = range(len(SCHEMES))
_K1, _B = 1.2, 0.75

IDFS = {
    "smooth": lambda documents, df: 1 + np.log((1 + documents) / (1 + df)),
    "log": lambda documents, df: np.log(documents / df),
    "ratio": lambda documents, df: documents / df,
    "bm25": lambda documents, df: np.log1p((documents - df + 0.5) / (df + 0.5)),
    "none": lambda documents, df: np.ones(len(df)),
}


class Weighting(Saveable):
    """A scheme, its inverse document frequency, and whether rows get unit length. None takes the scheme's usual."""

    def __init__(self, scheme: str, idf: str | None = None, unit_length: bool | None = None) -> None:
        check_choice("weighting", scheme, SCHEMES)
        usual_idf = {"tfidf": "smooth", "tfidf-max": "log", "sublinear": "smooth", "bm25": "bm25"}.get(scheme, "none")
        self.scheme, self.code, self.idf = scheme, SCHEMES.index(scheme), idf or usual_idf
        self.unit_length = scheme in ("tfidf", "sublinear") if unit_length is None else bool(unit_length)
        check_choice("idf", self.idf, IDFS)

    def inverse_frequencies(self, documents: int, frequencies: np.ndarray) -> np.ndarray:
        return IDFS[self.idf](documents, frequencies).astype(np.float32)


@kernel(fastmath={"reassoc", "contract"})
def weigh(
    indptr: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    lengths: np.ndarray,
    idf: np.ndarray,
    mean_length: float,
    scheme: int,
    unit_length: bool,
    scale: float,
    first_column: int,
    cursors: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
) -> None:
    """Write one block's weights into each row of a matrix at that row's cursor, which moves on."""
    for row in range(len(lengths)):
        start, stop = indptr[row], indptr[row + 1]
        shift, squares = cursors[row] - start, 0.0
        damping = _K1 * (1 - _B + _B * lengths[row] / mean_length)
        for i in range(start, stop):
            n = counts[i]
            if scheme == _BOOLEAN:
                n = np.float32(1)
            elif scheme == _SUBLINEAR and n > 1:
                n = np.float32(1) + math.log(n)
            elif scheme == _BM25:
                n = np.float32(n * (_K1 + 1) / (n + damping))
            n *= idf[columns[i]]
            indices[shift + i], data[shift + i] = first_column + columns[i], n
            squares += n * n
        divisor = 1.0
        if unit_length:
            divisor = math.sqrt(squares)
        elif scheme in (_TF, _TFIDF):
            divisor = lengths[row]
        elif scheme == _TFIDF_MAX:
            top_count = top_idf = 0.0
            for i in range(start, stop):
                top_count, top_idf = max(top_count, counts[i]), max(top_idf, idf[columns[i]])
            divisor = top_count * top_idf
        if divisor > 0:
            for i in range(shift + start, shift + stop):
                data[i] *= scale / divisor
        cursors[row] += stop - start


@kernel(fastmath={"reassoc", "contract"})
def to_unit_length(indptr: np.ndarray, data: np.ndarray) -> None:
    for row in range(len(indptr) - 1):
        values, squares = data[indptr[row] : indptr[row + 1]], 0.0
        for i in range(len(values)):
            squares += values[i] * values[i]
        factor = np.float32(1 / math.sqrt(squares) if squares else 1)
        for i in range(len(values)):
            values[i] *= factor
