"""Probabilistic latent semantic analysis, fitted by EM or tempered EM (Hofmann 1999, 2001)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from textlode.core.errors import check_number
from textlode.core.progress import Advance, progress
from textlode.documents.partitions import ByPartition, Partitions
from textlode.documents.row_partitions import RowPartitions, total
from textlode.kernels.simd import padded_zeros
from textlode.kernels.sparse import SparseRows
from textlode.topics.base import MOST_TOPICS, MixedMembership
from textlode.topics.mixtures import TINY, expect, log_likelihood, proportions, split_counts, tempered
from textlode.topics.start import MOST_DOCUMENTS, spectral_topics
from textlode.vectors.estimator import Matrix

_COOLING = 0.9
_PATIENCE = 4  # times that β may fall in vain
_STEPS_PER_CHECK = 3
_FINAL_STEPS = 6


@dataclass
class TopicShard:
    """Some documents' counts, and their current weight for each topic (padded)."""

    counts: SparseRows  # those that are learnt from now
    mixtures: np.ndarray
    whole: SparseRows
    judged: SparseRows  # those whose likelihood decides when to stop
    best: np.ndarray  # the mixtures at which that was highest

    def hold_out(self, share: float, seed: int, skipped: int) -> np.ndarray:
        """Set some words aside, and return how often each term is left."""
        self.counts, self.judged = split_counts(self.whole, share, seed, skipped)
        return self.counts.column_sums()

    def judge_only(self, terms: np.ndarray) -> float:
        self.judged = self.judged.keep(terms[self.judged.indices])
        return total(self.judged)

    def use_all(self) -> float:
        self.counts = self.judged = self.whole
        return total(self.whole)

    def remember(self) -> None:
        self.best = self.mixtures

    def go_back(self) -> None:
        self.mixtures = self.best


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
        self._fit(X)
        return self

    def fit_transform(self, X: Matrix, y: Any = None) -> np.ndarray:
        """Fit, and return p(topic | document) for the training documents."""
        return self._as_output(self._fit(X).joined(self._mixtures), X)

    def _fit(self, X: Matrix) -> Partitions:
        check_number("n_components", self.n_components, whole=True, most=MOST_TOPICS)
        check_number("held_out", self.held_out, zero=True, most=0.5)
        check_number("max_iter", self.max_iter, whole=True)
        check_number("tol", self.tol, zero=True)
        rows = self._training_partitions(X)
        shards = rows.map(self.shard).keep()
        held = self._hold_out(shards, rows.entries) if self.held_out else 0
        words = held or shards.sum(TopicShard.use_all)
        self.start(
            RowPartitions.cast(shards.map(getattr, "counts"), rows.n_columns).sample(MOST_DOCUMENTS, self.random_state)
        )
        with progress("Fitting topics") as advance:
            self._climb(shards, words, bool(held and self.tempered), advance)
            if held:
                shards.apply(TopicShard.use_all)
                for _ in range(_FINAL_STEPS):
                    self.update(shards.sum(self.accumulate))
        self.log_likelihood_ = shards.sum(self._likelihood)
        return shards

    def _hold_out(self, shards: Partitions, entries: list[int]) -> float:
        """Set words aside in each shard. Returns how many of them can judge the model: those of terms that it sees."""
        seed = int(np.random.default_rng(self.random_state).integers(1 << 62))
        left = shards.sum(TopicShard.hold_out, self.held_out, seed, ByPartition(np.cumsum([0, *entries[:-1]]).tolist()))
        return shards.sum(TopicShard.judge_only, left > 0)

    def start(self, counts: SparseRows) -> None:
        """Choose the first topics from some or all of the documents."""
        self.n_features_in_, self.beta_, self.n_iter_ = counts.n_columns, 1.0, 0
        self._set_topics(spectral_topics(counts, self.n_components, self.random_state, self.threads), TINY)

    def shard(self, counts: SparseRows) -> TopicShard:
        mixtures = padded_zeros(len(counts), self.n_components)
        mixtures[:, : self.n_components] = 1
        return TopicShard(counts, mixtures, counts, counts, mixtures)

    def accumulate(self, shard: TopicShard) -> np.ndarray:
        """Improve the shard's mixtures, and return its expected terms × topics counts. Those of shards add up."""
        words, term_counts = tempered(self._padded, self.beta_), padded_zeros(*self._padded.shape)
        before, shard.mixtures = tempered(shard.mixtures, self.beta_), padded_zeros(*shard.mixtures.shape)
        expect(shard.counts, before, words, shard.mixtures, threads=self.threads)
        expect(shard.counts.transposed, words, tempered(shard.mixtures, self.beta_), term_counts, threads=self.threads)
        return term_counts

    def update(self, term_counts: np.ndarray) -> None:
        """Set the topics from the sum of what ``accumulate`` gave."""
        self._set_topics(term_counts, TINY)
        self.n_iter_ += 1

    def _climb(self, shards: Partitions, words: float, cool: bool, advance: Advance) -> None:
        """Run EM while the likelihood of the judged ``words`` rises, and leave the model and shards at their best."""
        best = last = -np.inf
        kept, idle = (self._padded, self.beta_), 0
        while self.n_iter_ < self.max_iter:
            for _ in range(min(_STEPS_PER_CHECK, self.max_iter - self.n_iter_)):
                self.update(shards.sum(self.accumulate))
                advance(1)
            score = shards.sum(self._likelihood) / words
            if score > best + self.tol * _STEPS_PER_CHECK:
                idle = 0
            if score > best:
                best, kept = score, (self._padded, self.beta_)
                shards.apply(TopicShard.remember)
            if score <= last + self.tol * _STEPS_PER_CHECK:
                if idle == _PATIENCE or not cool:
                    break
                shards.apply(TopicShard.go_back)
                self._padded, self.beta_, idle, score = kept[0], self.beta_ * _COOLING, idle + 1, -np.inf
            last = score
        shards.apply(TopicShard.go_back)
        topics, self.beta_ = kept
        self._set_topics(topics, 0)

    def _likelihood(self, shard: TopicShard) -> float:
        return log_likelihood(shard.judged, self._mixtures(shard), self._padded, self.threads)

    def _mixtures(self, shard: TopicShard) -> np.ndarray:
        return proportions(shard.mixtures[:, : self.n_components])
