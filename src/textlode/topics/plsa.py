"""Probabilistic latent semantic analysis, fitted by EM or tempered EM (Hofmann 1999, 2001)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from textlode.core.estimator import Matrix, check_number
from textlode.core.lanes import padded_zeros
from textlode.core.progress import Advance, progress
from textlode.core.sparse import SparseRows
from textlode.topics.base import MOST_TOPICS, MixedMembership
from textlode.topics.mixtures import TINY, expect, log_likelihood, proportions, split_counts
from textlode.topics.start import spectral_topics

_COOLING = 0.9
_PATIENCE = 4  # times that β may fall in vain
_STEPS_PER_CHECK = 3
_FINAL_STEPS = 6


@dataclass
class TopicShard:
    """Some documents' counts, and their current weight for each topic (padded)."""

    counts: SparseRows
    mixtures: np.ndarray


class PLSA(MixedMembership):
    """The aspect model p(w | d) = Σₖ p(w | k) p(k | d), for a documents × terms matrix of counts.

    Tempered EM takes p(k | d, w) ∝ (p(w | k) p(k | d))^β. It lowers β from 1 each time that the likelihood of
    held-out words stops rising, and ends when that no longer helps.

    Args:
        n_components: the number of topics.
        tempered: False keeps β at 1, which is plain EM.
        held_out: the share of word occurrences set aside to decide when to stop. They join the last steps.
            With 0, plain EM runs until the likelihood of the training words stops rising.
        max_iter: the most EM steps.
        tol: the least gain in log-likelihood for each word and step that counts as rising.

    Attributes:
        term_vectors_: p(term | topic), terms × topics. ``components_`` is its transpose.
        beta_, n_iter_: the last β, and the steps taken.
        log_likelihood_: Σ n(d, w) ln p(w | d) over the training documents.
    """

    def __init__(
        self,
        n_components: int = 20,
        *,
        tempered: bool = True,
        held_out: float = 0.1,
        max_iter: int = 150,
        tol: float = 2e-4,
        random_state: int | None = 0,
        threads: int | None = None,
    ) -> None:
        self.n_components, self.tempered, self.held_out = n_components, tempered, held_out
        self.max_iter, self.tol, self.random_state, self.threads = max_iter, tol, random_state, threads

    def fit(self, X: Matrix, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Matrix, y: Any = None) -> np.ndarray:
        """Fit, and return p(topic | document) for the training documents."""
        check_number("n_components", self.n_components, whole=True, most=MOST_TOPICS)
        check_number("held_out", self.held_out, zero=True, most=0.5)
        check_number("max_iter", self.max_iter, whole=True)
        check_number("tol", self.tol, zero=True)
        counts = kept = judged = self._training_rows(X)
        if self.held_out:
            rest, held = split_counts(counts, self.held_out, self.random_state)
            held = held.keep(rest.column_sums()[held.indices] > 0)
            if len(held.data):
                kept, judged = rest, held
        self.start(kept)
        shard = self.shard(kept)
        with progress("Fitting topics") as advance:
            self._climb(shard, judged, advance)
            if kept is not counts:
                shard.counts = counts
                for _ in range(_FINAL_STEPS):
                    self.update(self.accumulate(shard))
        mixtures = self._mixtures(shard)
        self.log_likelihood_ = log_likelihood(counts, mixtures, self._padded, self.threads)
        return mixtures

    def start(self, counts: SparseRows) -> None:
        """Choose the first topics from some or all of the documents."""
        self.n_features_in_, self.beta_, self.n_iter_ = counts.n_columns, 1.0, 0
        self._set_topics(spectral_topics(counts, self.n_components, self.random_state, self.threads), TINY)

    def shard(self, counts: SparseRows) -> TopicShard:
        mixtures = padded_zeros(len(counts), self.n_components)
        mixtures[:, : self.n_components] = 1
        return TopicShard(counts, mixtures)

    def accumulate(self, shard: TopicShard) -> np.ndarray:
        """Improve the shard's mixtures, and return its expected terms × topics counts. Those of shards add up."""

        def temper(weights: np.ndarray) -> np.ndarray:
            return weights if self.beta_ == 1 else np.power(weights, np.float32(self.beta_))

        words, term_counts = temper(self._padded), padded_zeros(*self._padded.shape)
        before, shard.mixtures = temper(shard.mixtures), padded_zeros(*shard.mixtures.shape)
        expect(shard.counts, before, words, shard.mixtures, threads=self.threads)
        expect(shard.counts.transposed, words, temper(shard.mixtures), term_counts, threads=self.threads)
        return term_counts

    def update(self, term_counts: np.ndarray) -> None:
        """Set the topics from the sum of what ``accumulate`` gave."""
        self._set_topics(term_counts, TINY)
        self.n_iter_ += 1

    def _climb(self, shard: TopicShard, judged: SparseRows, advance: Advance) -> None:
        """Run EM while the likelihood of ``judged`` rises, and leave the model and the shard at their best."""
        best = last = -np.inf
        kept, idle = (self._padded, shard.mixtures, self.beta_), 0
        while self.n_iter_ < self.max_iter:
            for _ in range(min(_STEPS_PER_CHECK, self.max_iter - self.n_iter_)):
                self.update(self.accumulate(shard))
                advance(1)
            score = log_likelihood(judged, self._mixtures(shard), self._padded, self.threads) / judged.data.sum()
            if score > best + self.tol * _STEPS_PER_CHECK:
                idle = 0
            if score > best:
                best, kept = score, (self._padded, shard.mixtures, self.beta_)
            if score <= last + self.tol * _STEPS_PER_CHECK:
                if idle == _PATIENCE or not self.tempered or judged is shard.counts:
                    break
                self._padded, shard.mixtures, _ = kept
                self.beta_, idle, score = self.beta_ * _COOLING, idle + 1, -np.inf
            last = score
        words, shard.mixtures, self.beta_ = kept
        self._set_topics(words, 0)

    def _mixtures(self, shard: TopicShard) -> np.ndarray:
        return proportions(shard.mixtures[:, : self.n_components])
