"""Ranking by embeddings alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from textlode.index import bitsets
from textlode.index.vector_store.vector_index import NO_VECTOR, Cosines
from textlode.search.execution import ordering
from textlode.search.execution.matching import Matcher
from textlode.search.execution.ordering import Selector
from textlode.search.query.tree import Node, Query
from textlode.search.rankings.base import Contribution, Ranking, RankingContext
from textlode.search.rankings.feedback import loosened
from textlode.search.rankings.meaning.fusion import Fusion
from textlode.search.rankings.meaning.latent import moved
from textlode.search.rankings.meaning.query_vectors import UsesEmbeddings, query_text
from textlode.search.rankings.meaning.scores import Scores


@dataclass(frozen=True, eq=False)
class Embedding(UsesEmbeddings):
    """The cosine between the query and a document's nearest passage, from −1 to 1.

    Every document that has a vector and meets the query's rules matches, so give ``min_score`` to count or to export.
    Marked documents move the query's vector three quarters of the way to theirs. ``embed`` and ``vector`` are as for
    ``Hybrid``.
    """

    def for_query(self, searcher: RankingContext, query: Query) -> Ranking:
        matcher, text, examples = Matcher(searcher.postings), query_text(query), self.marked(searcher.snapshot)
        if not self._has_vector(searcher, text):  # restrictions alone list their documents
            fusion = Fusion(matcher, query)
            fusion.exclude(examples)
            return fusion
        embeddings, _, vector = self._embedded(searcher, text)
        if len(examples.docs):
            vector = moved(vector, embeddings.vector_index.centre(*examples, len(vector)))
        allowed = matcher.bits(loosened(query)) & ~bitsets.of(examples.rejected, searcher.snapshot.size)
        return _Nearest(embeddings.cosines(vector, NO_VECTOR), allowed)


@dataclass(eq=False)
class _Nearest(Ranking):
    cosines: Cosines
    allowed: np.ndarray

    def contenders(self, matcher: Matcher, query: Node) -> np.ndarray:
        return self.allowed

    def matches(self, matcher: Matcher, query: Node) -> np.ndarray:
        return self.allowed & bitsets.from_mask(self.cosines.rough > NO_VECTOR)

    def selector(self, searcher: RankingContext, matcher: Matcher, query: Node) -> Selector:
        def select(allowed: np.ndarray, k: int) -> np.ndarray:
            keys = Scores.of(self.cosines).best(allowed, k)
            return keys[ordering.from_keys(keys)[1] > NO_VECTOR]

        return select

    def scores(self, matcher: Matcher, query: Node) -> np.ndarray:
        return self.cosines.exact

    def contributions(self, matcher: Matcher, query: Node) -> Iterator[Contribution]:
        docs = np.flatnonzero(self.cosines.exact > NO_VECTOR)
        yield Contribution("[embedding]", docs, self.cosines.exact[docs], {"cosine": self.cosines.exact[docs]})
