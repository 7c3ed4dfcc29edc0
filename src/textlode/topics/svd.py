"""Truncated singular value decomposition of a sparse matrix. Needs neither scikit-learn nor scipy.

Randomised subspace iteration (Halko, Martinsson and Tropp 2011) on A = XᵀX or XXᵀ, whichever is smaller. A is
applied to a panel of columns at a time in one pass over X, so the tall product of X and the basis is never
stored. Each round multiplies by A − sI, with shifts s at the Chebyshev nodes of the unwanted part of the spectrum.
"""

from typing import Any

import numpy as np

from textlode.core.progress import progress
from textlode.core.threads import parallel_map
from textlode.kernels.jit import kernel
from textlode.kernels.simd import WIDE, load_wide, padded_zeros, spread_wide, store
from textlode.kernels.sparse import SparseRows, inverse

_SPARE_COLUMNS = 12
_NOISE = 1e-7  # an eigenvalue of A below this share of the largest is rounding error


def truncated_svd(
    matrix: Any, rank: int, rounds: int = 5, seed: int | None = 0, threads: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The largest singular values of a documents × terms matrix X ≈ U Σ Vᵀ, and V (terms × rank, float32).

    A document or a query is folded in as ``x @ V``, which gives the rows of UΣ for the documents of X.
    ``rank`` is lowered to the smaller side of X. Dimensions that X lacks have a singular value and a vector of zero.
    """
    rows = SparseRows.of(matrix)
    by_documents = len(rows) < rows.n_columns
    tall = rows.transposed if by_documents else rows
    size = tall.n_columns
    rank = min(rank, size)
    width = -(-(rank + _SPARE_COLUMNS) // WIDE) * WIDE
    if size <= 2 * width:
        basis = np.eye(size, dtype=np.float32)
    else:
        basis = _leading_subspace(tall, width, rounds, seed, threads)
    squares, rotation = np.linalg.eigh((basis.T @ _apply(tall, basis, 0.0, threads)).astype(np.float64))
    squares, rotation = squares[::-1][:rank], rotation[:, ::-1][:, :rank]
    values = np.sqrt(np.where(squares > _NOISE * squares.max(initial=0), squares, 0))
    vectors = basis @ rotation.astype(np.float32)
    # The sign of a singular vector is arbitrary: make its longer tail the positive one.
    signs = np.where(vectors.max(axis=0, initial=0) < -vectors.min(axis=0, initial=0), -1, 1)
    vectors *= (signs * (inverse(values) if by_documents else values > 0)).astype(np.float32)
    return values, tall.dot(vectors, threads) if by_documents else vectors


def _leading_subspace(tall: SparseRows, width: int, rounds: int, seed: int | None, threads: int | None) -> np.ndarray:
    basis = np.random.default_rng(seed).random((tall.n_columns, width), np.float32) - np.float32(0.5)
    nodes = (1 - np.cos(np.pi * (np.arange(rounds) + 0.5) / rounds)) / 2
    edge = 0.0  # a lower bound on the smallest eigenvalue that the basis should hold
    with progress("Finding the latent space", rounds) as advance:
        for number, node in enumerate(nodes):
            shift = float(node * edge)
            product = _apply(tall, basis, shift, threads)
            if number:
                edge = max(edge, np.linalg.eigvalsh((basis.T @ product).astype(np.float64))[0] + shift)
            basis = _orthonormal(product)
            advance(1)
    return basis


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    """Cholesky QR, which is all matrix products; Householder QR if the columns are too near to dependent for it."""
    gram = (columns.T @ columns).astype(np.float64)
    lengths = np.sqrt(gram.diagonal())
    if np.isfinite(lengths).all() and lengths.all():
        cosines = gram / np.outer(lengths, lengths)
        if np.linalg.eigvalsh(cosines)[0] > 1e-3:
            return columns @ (np.linalg.inv(np.linalg.cholesky(cosines)) / lengths).T.astype(np.float32)
    return np.linalg.qr(columns)[0]


def _apply(tall: SparseRows, basis: np.ndarray, shift: float, threads: int | None) -> np.ndarray:
    """(tallᵀ tall − shift · I) basis."""
    result = np.empty_like(basis, order="C")

    def panel(first: int) -> None:
        given = basis[:, first : first + WIDE]
        source, target = padded_zeros(len(basis), WIDE), padded_zeros(len(basis), WIDE)
        source[:, : given.shape[1]] = given
        np.multiply(source, -shift, out=target)
        _add_gram_product(*tall.arrays, source, target)
        result[:, first : first + WIDE] = target[:, : given.shape[1]]

    parallel_map(panel, range(0, basis.shape[1], WIDE), threads)
    return result


@kernel
def _add_gram_product(
    indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, source: np.ndarray, target: np.ndarray
) -> None:
    """target += Σ x (xᵀ source), over the rows x."""
    for row in range(len(indptr) - 1):
        projected = spread_wide(0)
        for entry in range(indptr[row], indptr[row + 1]):
            projected += data[entry] * load_wide(source, indices[entry] * WIDE)
        for entry in range(indptr[row], indptr[row + 1]):
            at = indices[entry] * WIDE
            store(target, at, load_wide(target, at) + data[entry] * projected)
