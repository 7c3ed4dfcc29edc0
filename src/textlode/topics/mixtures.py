"""Documents as mixtures of topics: the E step that PLSA and LDA share, and folding in. Needs no scikit-learn.

A word w in document d is drawn with probability p(w | d) = Σₖ θ[d, k] φ[w, k]. Of its count n(d, w), topic k is
expected to have produced n(d, w) θ[d, k] φ[w, k] / p(w | d). Summed over words, that is a pass over the rows of
the counts; summed over documents, it is the same pass over their transpose with θ and φ exchanged.
"""

from typing import Any

import numpy as np

from textlode.core.threads import chunks, parallel_map
from textlode.kernels.jit import kernel
from textlode.kernels.simd import LANES, at_least, load, padded, padded_zeros, spread, store, total
from textlode.kernels.sparse import SparseRows, inverse

TINY = 1e-12  # a floor under every probability: products of two stay clear of float32's slow subnormal range
_FOLDING_ROUNDS = 40
_ENTRIES_AT_ONCE = 1 << 16
_LARGEST_DRAWN = 500  # of a larger count, exactly the share is set aside


def fold_in(
    counts: Any, words: np.ndarray, prior: float | np.ndarray = 0.0, beta: float = 1.0, threads: int | None = None
) -> np.ndarray:
    """p(topic | document) for new documents or queries, by EM with the topics held fixed.

    Args:
        counts: documents × terms.
        words: p(term | topic), terms × topics.
        prior: the count that each topic has in a document before its words are seen.
        beta: the exponent of tempered EM.

    A document with no known word gets the prior's proportions, or equal ones.
    """
    rows, n_topics = SparseRows.of(counts, len(words), non_negative=True), words.shape[1]
    if len(rows.indices) < len(words):  # a query: leave the other terms' probabilities untouched
        used, indices = np.unique(rows.indices, return_inverse=True)
        rows, words = SparseRows(rows.indptr, indices.astype(np.int32), rows.data, len(used)), words[used]
    weights, mixtures = padded(tempered(words, beta)), padded_zeros(len(rows), n_topics)
    mixtures[:, :n_topics] = 1
    for _ in range(1 if beta == 1 else _FOLDING_ROUNDS):
        mixtures = tempered(mixtures, beta)
        expect(rows, mixtures, weights, mixtures, prior, _FOLDING_ROUNDS if beta == 1 else 1, threads)
    return proportions(mixtures[:, :n_topics])


def tempered(weights: np.ndarray, beta: float) -> np.ndarray:
    """``weights ** beta``. NumPy vectorises logarithms and exponentials on more processors than it does powers."""
    if beta == 1:
        return weights
    with np.errstate(divide="ignore"):
        powers = np.log(weights)
    powers *= np.float32(beta)
    return np.exp(powers, out=powers)


def proportions(weights: np.ndarray) -> np.ndarray:
    """Each row divided by its sum."""
    return weights * inverse(weights.sum(axis=1, keepdims=True))


def expect(
    rows: SparseRows,
    own: np.ndarray,
    other: np.ndarray,
    out: np.ndarray,
    prior: float | np.ndarray = 0.0,
    rounds: int = 1,
    threads: int | None = None,
) -> None:
    """Write each row's expected count for each topic, plus ``prior``, to ``out``, which may be ``own``.

    ``own`` has the weights of the rows and ``other`` those of the columns; all three matrices are padded.
    With several ``rounds``, each round's result is the next round's weights.
    """
    added = np.zeros(own.shape[1], np.float32)
    added[: np.size(prior) if np.ndim(prior) else None] = prior
    parallel_map(lambda span: _expect(*rows.arrays, own, other, added, rounds, out, *span), rows.spans, threads)


def log_likelihood(counts: SparseRows, mixtures: np.ndarray, words: np.ndarray, threads: int | None = None) -> float:
    """Σ n(d, w) ln p(w | d), for mixtures whose rows sum to one."""
    theta, phi = padded(mixtures), padded(words)
    return sum(parallel_map(lambda span: _log_likelihood(*counts.arrays, theta, phi, *span), counts.spans, threads))


def perplexity(counts: Any, words: np.ndarray, prior: float | np.ndarray, threads: int | None = None) -> float:
    """Perplexity by document completion: a random half of each document is folded in, and predicts the rest.

    ``counts`` is documents × terms, ``words`` is p(term | topic) as terms × topics, and ``prior`` is Dirichlet's α.
    """
    seen, unseen = split_counts(SparseRows.of(counts, len(words), non_negative=True), 0.5, 0)
    likelihood = log_likelihood(unseen, fold_in(seen, words, prior, threads=threads), words, threads)
    return float(np.exp(-likelihood / max(unseen.data.sum(dtype=float), 1)))


def split_counts(counts: SparseRows, share: float, seed: int, skipped: int = 0) -> tuple[SparseRows, SparseRows]:
    """Set each word's occurrence aside with probability ``share``: the counts kept, and those set aside.

    Each entry takes two random numbers. So a part of a matrix, after ``skipped`` entries, is split as the whole is.
    """
    aside, generator = np.empty_like(counts.data), np.random.PCG64(seed).advance(2 * skipped)
    for start, stop in chunks(len(aside), _ENTRIES_AT_ONCE):
        draws = np.random.Generator(generator).random((stop - start, 2))
        _draw_binomials(counts.data[start:stop], float(share), draws, aside[start:stop])
    kept, held = counts.with_data(counts.data - aside), counts.with_data(aside)
    return kept.keep(kept.data > 0), held.keep(held.data > 0)


@kernel
def _draw_binomials(counts: np.ndarray, share: float, draws: np.ndarray, out: np.ndarray) -> None:
    """By inverting the distribution function. A count's fraction goes whole or not at all."""
    for i in range(len(counts)):
        whole = np.floor(counts[i])
        if whole > _LARGEST_DRAWN:
            out[i] = share * counts[i]
            continue
        drawn, chance = 0, (1 - share) ** np.int64(whole)
        rest = draws[i, 0] - chance
        while rest > 0 and drawn < whole:
            chance *= (whole - drawn) * share / ((drawn + 1) * (1 - share))
            drawn, rest = drawn + 1, rest - chance
        out[i] = drawn + (counts[i] - whole) * (draws[i, 1] < share)


@kernel
def _expect(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    own: np.ndarray,
    other: np.ndarray,
    prior: np.ndarray,
    rounds: int,
    out: np.ndarray,
    start: int,
    stop: int,
) -> None:
    width = own.shape[1]
    weights, sums = np.empty(width, np.float32), np.zeros(width, np.float32)
    for row in range(start, stop):
        for k in range(0, width, LANES):
            store(weights, k, load(own, row * width + k))
        for _ in range(rounds):
            last = indptr[row + 1] - 1
            for entry in range(indptr[row], last + 1, 2):  # two entries at a time share their loads and stores
                one, two = indices[entry] * width, indices[min(entry + 1, last)] * width
                first = second = spread(TINY * TINY)
                for k in range(0, width, LANES):
                    first += load(weights, k) * load(other, one + k)
                    second += load(weights, k) * load(other, two + k)
                first = spread(data[entry] / total(first))
                second = spread(data[min(entry + 1, last)] * np.float32(entry < last) / total(second))
                for k in range(0, width, LANES):
                    store(sums, k, load(sums, k) + first * load(other, one + k) + second * load(other, two + k))
            for k in range(0, width, LANES):
                store(weights, k, at_least(load(weights, k) * load(sums, k) + load(prior, k), TINY))
                store(sums, k, spread(0))
        for k in range(0, width, LANES):
            store(out, row * width + k, load(weights, k))


@kernel
def _log_likelihood(
    indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, theta: np.ndarray, phi: np.ndarray, start: int, stop: int
) -> float:
    width, result = theta.shape[1], 0.0
    for row in range(start, stop):
        for entry in range(indptr[row], indptr[row + 1]):
            products = spread(0)
            for k in range(0, width, LANES):
                products += load(theta, row * width + k) * load(phi, indices[entry] * width + k)
            result += data[entry] * np.log(max(total(products), np.float32(TINY * TINY)))
    return result
