"""Latent Dirichlet allocation (Blei, Ng and Jordan 2003), fitted by collapsed Gibbs sampling.

Smoothed EM would overfit short texts.
"""

from itertools import pairwise
from typing import Any, Self

import numpy as np

from textlode.core.errors import InputError, check_number
from textlode.core.progress import progress
from textlode.core.threads import parallel_map
from textlode.kernels.simd import padded, padded_zeros
from textlode.kernels.sparse import SparseRows, column_totals
from textlode.topics.base import MOST_TOPICS, MixedMembership
from textlode.topics.gibbs import LONGEST, NOISE, recount, resample
from textlode.topics.start import spectral_groups
from textlode.vectors.estimator import Matrix

_MOST_TOKENS = 1 << 31
_TOKENS_PER_SPAN = 1 << 16
_TOPICS_PER_BACKGROUND = 16
_TOPICS_TO_SPARE = 32  # with fewer, each is needed for a subject
_AVERAGED = 0.3  # the share of the sweeps, at the end, whose counts make the topics
_SWEEPS_PER_ALPHA = 5


class LDA(MixedMembership):
    """Topics and documents' mixtures with Dirichlet priors, for a documents × terms matrix of counts.

    Counts are rounded up to whole numbers. The topics are the mean of the last sweeps' counts.

    Args:
        n_components: the number of topics.
        alpha: the prior on each topic in a document. Default: learnt for each topic (Minka 2000).
        eta: the prior on each term in a topic.
        n_iter: sweeps over the tokens. Default: 60, and up to 400 for a small collection.

    Attributes:
        term_vectors_: p(term | topic), terms × topics. ``components_`` is its transpose.
        prior_: alpha for each topic.
    """

    def __init__(
        self,
        n_components: int = 20,
        *,
        alpha: float | None = None,
        eta: float = 0.02,
        n_iter: int | None = None,
        random_state: int | None = 0,
        threads: int | None = None,
    ) -> None:
        self.n_components, self.alpha, self.eta = n_components, alpha, eta
        self.n_iter, self.random_state, self.threads = n_iter, random_state, threads

    def fit(self, X: Matrix, y: Any = None) -> Self:
        check_number("n_components", self.n_components, whole=True, most=MOST_TOPICS)
        for name, value in ("alpha", self.alpha), ("eta", self.eta), ("n_iter", self.n_iter):
            check_number(name, 1 if value is None else value, whole=name == "n_iter")
        rows = self._training_rows(X)
        chain = _Chain(rows.with_data(np.ceil(rows.data)), self)
        self.n_iter_ = self.n_iter or int(np.clip(4e7 / len(chain.words), 60, 400))
        averaged = max(1, round(_AVERAGED * self.n_iter_))
        summed = padded_zeros(rows.n_columns, self.n_components)
        with progress("Fitting topics", self.n_iter_) as advance:
            for sweep in range(self.n_iter_):
                histogram = chain.sweep()
                if self.alpha is None and sweep > _SWEEPS_PER_ALPHA and sweep % _SWEEPS_PER_ALPHA == 0:
                    chain.learn_alpha(histogram)
                if sweep >= self.n_iter_ - averaged:
                    summed += chain.word_counts
                advance(1)
        self.prior_ = chain.alpha
        self._set_topics(summed, self.eta * averaged)
        return self


class _Chain:
    """The sampler's state: a topic for each token."""

    def __init__(self, counts: SparseRows, model: LDA) -> None:
        self.model, self.random, self.n_terms = model, np.random.default_rng(model.random_state), counts.n_columns
        if counts.data.sum(dtype=np.float64) > _MOST_TOKENS:
            raise InputError(f"LDA takes up to {_MOST_TOKENS:,} words in all. Use a sample, or PLSA.")
        self.lengths = counts.row_sums().astype(np.int64)
        self.starts = np.append(0, self.lengths.cumsum())
        self.words = np.repeat(counts.indices, counts.data.astype(np.int64))
        cuts = np.searchsorted(self.starts, np.arange(0, len(self.words), _TOKENS_PER_SPAN))
        self.spans = list(pairwise(sorted({*cuts.tolist(), len(counts)})))
        self.alpha = np.full(model.n_components, model.alpha or 0.1, np.float32)
        self._start(counts)

    def _start(self, counts: SparseRows) -> None:
        """Give each token its document's group. Words no more frequent there than elsewhere go to a few background
        topics, or they would head every topic."""
        count = self.model.n_components
        backgrounds = count // _TOPICS_PER_BACKGROUND if count >= _TOPICS_TO_SPARE else 0
        groups = count - backgrounds
        group_of = spectral_groups(counts, groups, self.model.random_state, self.model.threads)
        self.topics = np.repeat(group_of.astype(np.int16), self.lengths)
        self._recount()
        if backgrounds:
            sizes = self.word_counts.sum(axis=0)
            expected = np.outer(self.word_counts.sum(axis=1), sizes / sizes.sum())
            lift = (self.word_counts / np.maximum(expected, 1e-20))[self.words, self.topics]
            background = (groups + self.random.integers(backgrounds, size=len(counts))).astype(np.int16)
            ordinary = self.random.random(len(lift), np.float32) * lift < 1
            self.topics = np.where(ordinary, np.repeat(background, self.lengths), self.topics)
            self._recount()

    def _recount(self) -> None:
        def count(half: tuple[int, int]) -> np.ndarray:
            counts = padded_zeros(self.n_terms, self.model.n_components)
            recount(self.words, self.topics, counts, *half)
            return counts

        halves = pairwise([0, len(self.words) // 2, len(self.words)])
        self.word_counts, rest = parallel_map(count, halves, self._threads)
        self.word_counts += rest

    @property
    def _threads(self) -> int | None:
        return self.model.threads if len(self.spans) > 1 else 1

    def sweep(self) -> np.ndarray:
        totals = column_totals(self.word_counts, threads=self._threads) + self.n_terms * self.model.eta
        inverse_totals = (1 / totals).astype(np.float32)
        inverse_totals[self.model.n_components :] = 0
        priors = padded(self.alpha[None])[0], np.float32(self.model.eta)

        def run(job: tuple[tuple[int, int], int]) -> np.ndarray:
            span, seed = job
            noise = 1 / (np.random.default_rng(seed).standard_exponential(NOISE + len(totals), np.float32) + 1e-9)
            tokens = self.starts, self.words, self.topics
            return resample(*tokens, self.word_counts, inverse_totals, *priors, noise, seed, *span)

        seeds = self.random.integers(1 << 62, size=len(self.spans)).tolist()
        histograms = parallel_map(run, zip(self.spans, seeds, strict=True), self._threads)
        self._recount()
        return np.add.reduce(histograms)

    def learn_alpha(self, histogram: np.ndarray) -> None:
        """Minka's fixed point, with ψ(n + α) − ψ(α) written as Σ 1 / (α + i) over i < n (Wallach 2008)."""
        more_than = histogram[::-1].cumsum(axis=0)[::-1][1:, : len(self.alpha)]
        longer_than = np.bincount(np.minimum(self.lengths, 16 * LONGEST))[::-1].cumsum()[::-1][1:]
        for _ in range(5):
            by_topic = (more_than / (self.alpha + np.arange(LONGEST)[:, None])).sum(axis=0)
            in_all = (longer_than / (self.alpha.sum() + np.arange(len(longer_than)))).sum()
            self.alpha = np.clip(self.alpha * by_topic / in_all, 1e-4, 10).astype(np.float32)
