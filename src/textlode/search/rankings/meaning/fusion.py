"""One query's scores, as a weighted sum of BM25 and cosines."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import filterfalse

import numpy as np

from textlode.index import bitsets
from textlode.index.vector_store.vector_index import Cosines
from textlode.kernels.jit import kernel
from textlode.search.execution import ordering
from textlode.search.execution.leaves import term_score
from textlode.search.execution.matching import Matcher
from textlode.search.execution.ordering import Selector
from textlode.search.query.tree import Boolean, Leaf, Node, Query, is_plain, leaf_language
from textlode.search.rankings.base import Contribution, Ranking, RankingContext
from textlode.search.rankings.bm25 import BM25
from textlode.search.rankings.feedback import Feedback, close_or_found, idf, loosened
from textlode.search.rankings.meaning.scores import Scores

_LEAST_SHARE = 0.2  # of the best score, for a document that has none of the query's words


class Fusion(Ranking):
    """Matches what the query matches, and any document with a high enough score that meets its restrictions."""

    def __init__(self, matcher: Matcher, query: Query) -> None:
        snapshot = matcher.snapshot
        self._total = Scores(np.zeros(snapshot.size, np.float32))
        self._matcher, self._bm25 = matcher, BM25()
        self._words: list[Leaf] = []
        self._cosines: list[tuple[str, Cosines, float]] = []
        self.found = matcher.bits(query.root)
        self.allowed = matcher.bits(loosened(query))
        self._eligible = self.allowed | self.found
        self.scale = 1.0  # of the weights of what is added

    def exclude(self, examples: Feedback) -> None:
        if len(examples.rejected):
            others = ~bitsets.of(examples.rejected, self._matcher.snapshot.size)
            self.found &= others
            self._eligible &= others

    def _best(self, scores: np.ndarray) -> float:
        return Scores(scores).greatest(self.allowed)

    def scaled(self, scores: np.ndarray) -> np.ndarray:
        """Scores, divided by the best that the query's rules allow."""
        return scores * np.float32(1 / (self._best(scores) or 1))

    def word_scores(self, words: Sequence[Leaf], scores: np.ndarray | None = None) -> np.ndarray:
        """BM25 (float32), added to ``scores`` if given. Feedback brings dozens of single terms: they take one pass."""
        snapshot, postings = self._matcher.snapshot, self._matcher.postings
        plain = [leaf for leaf in words if is_plain(leaf) and not self._matcher.replaced.have(leaf)]
        others = tuple(filterfalse(set(plain).__contains__, words))
        scores = np.zeros(snapshot.size, np.float32) if scores is None else scores
        for own in self._bm25.contributions(self._matcher, Boolean(should=others)):
            scores[own.docs] += own.scores
        if plain:
            terms = [leaf.terms[0] for leaf in plain]
            df = postings.find(terms).df
            documents = snapshot.sizes.populations[list(map(leaf_language, plain))]
            means = snapshot.sizes.mean_lengths
            weights = (self._bm25.k1 + 1) * idf(df, documents) * [leaf.weight for leaf in plain]
            norms = snapshot.derived(
                "norms", lambda: self._bm25.norms(snapshot.lengths(), means[snapshot.doc_languages])
            )
            _add_lists(*postings.of_terms(terms), df, weights.astype(np.float32), norms, scores)
        return scores

    def add_words(self, words: Sequence[Leaf], weight: float, scores: np.ndarray | None = None) -> None:
        """Add BM25, scaled so that the best document gets ``weight``. Pass the words' ``scores`` if they are known."""
        scores = self.word_scores(words) if scores is None else scores
        if best := self._best(scores):
            _add_scaled(self._total.known, scores, factor := self.scale * weight / best)
            self._words += [replace(leaf, weight=leaf.weight * factor) for leaf in words]

    def add_cosines(self, label: str, cosines: Cosines, weight: float, scaled: bool = True) -> None:
        """Add cosines times ``weight`` or, if ``scaled``, so that the best document gets ``weight``.

        Only one call may bring estimates.
        """
        if best := Scores.of(cosines).greatest(self.allowed) if scaled else 1:
            self._cosines.append((label, cosines, factor := self.scale * weight / best))
            if cosines.is_exact:
                _add_scaled(self._total.known, cosines.exact, float(factor))
            else:
                self._total = Scores(self._total.known, cosines, factor)

    def _best_matches(self, scores: Scores, among: np.ndarray, k: int) -> np.ndarray:
        """The keys of the best k of a bit set, of those that the query would find with these scores."""
        keys, is_whole = scores.best(among, k), np.array_equal(among, self.allowed)
        best = float(ordering.from_keys(keys)[1].max(initial=0)) if is_whole else scores.greatest(self.allowed)
        return close_or_found(keys, _LEAST_SHARE * best, scores.best, among & self.found, k)

    def leaders(self, scores: Scores, k: int) -> np.ndarray:
        """The keys of the best k documents that the query would find with these scores."""
        return self._best_matches(scores, self._eligible, k) if k else np.zeros(0, np.int64)

    def contenders(self, matcher: Matcher, query: Node) -> np.ndarray:
        return self._eligible

    def selector(self, searcher: RankingContext, matcher: Matcher, query: Node) -> Selector:
        return partial(self._best_matches, self._total)

    def matches(self, matcher: Matcher, query: Node) -> np.ndarray:
        scores = self._total.exact()
        return bitsets.from_mask(scores > _LEAST_SHARE * self._best(scores)) & self._eligible | self.found

    def scores(self, matcher: Matcher, query: Node) -> np.ndarray:
        return self._total.exact()

    def contributions(self, matcher: Matcher, query: Node) -> Iterator[Contribution]:
        yield from self._bm25.contributions(self._matcher, Boolean(should=tuple(self._words)))
        for label, cosines, weight in self._cosines:
            docs = np.flatnonzero(cosines.exact > 0)
            own = cosines.exact[docs]
            yield Contribution(label, docs, weight * own, {"cosine": own, "weight": weight})


@kernel
def _add_scaled(total: np.ndarray, scores: np.ndarray, factor: float) -> None:
    """``total += factor * scores`` without a temporary array, which would cost more than the sum."""
    for doc in range(len(total)):
        total[doc] += np.float32(factor) * scores[doc]


@kernel
def _add_lists(
    docs: np.ndarray, tf: np.ndarray, sizes: np.ndarray, weights: np.ndarray, norms: np.ndarray, scores: np.ndarray
) -> None:
    start = 0
    for term in range(len(sizes)):
        for at in range(start, start + sizes[term]):
            scores[docs[at]] += term_score(weights[term], tf[at], norms[docs[at]])
        start += sizes[term]
