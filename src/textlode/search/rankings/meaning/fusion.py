"""One query's scores, as a weighted sum of BM25 and cosines."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import filterfalse

import numpy as np

from textlode.index import bitsets
from textlode.kernels.jit import kernel
from textlode.search.execution.leaves import term_score
from textlode.search.execution.matching import Matcher
from textlode.search.query.tree import EVERYTHING, Boolean, Leaf, Node, Query, is_plain, leaf_language
from textlode.search.rankings.base import Contribution, Ranking
from textlode.search.rankings.bm25 import BM25
from textlode.search.rankings.feedback import Feedback, idf, loosened

_LEAST_SHARE = 0.2  # of the best score, for a document that has none of the query's words


class Fusion(Ranking):
    """Matches what the query matches, and any document with a high enough score that meets its restrictions."""

    def __init__(self, matcher: Matcher, query: Query) -> None:
        self.total = np.zeros(matcher.snapshot.size, np.float32)
        self._matcher, self._bm25 = matcher, BM25()
        self._words: list[Leaf] = []
        self._cosines: list[tuple[str, np.ndarray, float]] = []
        self.found = matcher.mask(query.root)
        self._allowed = None if (rules := loosened(query)) == EVERYTHING else matcher.mask(rules)
        self._excluded = np.zeros(0, np.int64)

    def exclude(self, examples: Feedback) -> None:
        self._excluded = examples.rejected
        self.found[self._excluded] = False

    def _best(self, scores: np.ndarray) -> float:
        return float((scores if self._allowed is None else scores * self._allowed).max(initial=0))

    def scaled(self, scores: np.ndarray) -> np.ndarray:
        """Scores, divided by the best that the query's rules allow."""
        return scores * np.float32(1 / (self._best(scores) or 1))

    def word_scores(self, words: Sequence[Leaf], scores: np.ndarray | None = None) -> np.ndarray:
        """BM25 (float32), added to ``scores`` if given. Feedback brings dozens of single terms: they take one pass."""
        snapshot, postings = self._matcher.snapshot, self._matcher.postings
        plain, others = list(filter(is_plain, words)), tuple(filterfalse(is_plain, words))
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
            _add_scaled(self.total, scores, weight / best)
            self._words += [replace(leaf, weight=leaf.weight * weight / best) for leaf in words]

    def add_cosines(self, label: str, cosines: np.ndarray, weight: float, scaled: bool = True) -> None:
        """Add cosines times ``weight`` or, if ``scaled``, so that the best document gets ``weight``."""
        if best := self._best(cosines) if scaled else 1:
            _add_scaled(self.total, cosines, float(weight / best))
            self._cosines.append((label, cosines, weight / best))

    def candidates(self, scores: np.ndarray) -> np.ndarray:
        """The mask of the documents that the query would find with these scores."""
        near = scores > _LEAST_SHARE * self._best(scores)
        if self._allowed is not None:
            near &= self._allowed
        near[self._excluded] = False
        return np.logical_or(near, self.found, out=near)

    def matches(self, matcher: Matcher, query: Node) -> np.ndarray:
        return bitsets.from_mask(self.candidates(self.total))

    def scores(self, matcher: Matcher, query: Node) -> np.ndarray:
        return self.total

    def contributions(self, matcher: Matcher, query: Node) -> Iterator[Contribution]:
        yield from self._bm25.contributions(self._matcher, Boolean(should=tuple(self._words)))
        for label, cosines, weight in self._cosines:
            docs = np.flatnonzero(cosines > 0)
            yield Contribution(label, docs, weight * cosines[docs], {"cosine": cosines[docs], "weight": weight})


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
