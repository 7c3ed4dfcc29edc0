"""Any ranking, with its best hits read again beside the query by a cross-encoder (Nogueira and Cho 2019).

Its verdict is added to the first score, since alone it is worse than ``hybrid`` outside the kind of text that it was
trained on.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from textlode.core.errors import InputError
from textlode.core.lazy import on_demand
from textlode.core.protocols import Reranker, StrPath
from textlode.encoders import Encoder
from textlode.index.vector_store.merge import text_cells
from textlode.search.execution import ordering
from textlode.search.execution.matching import Matcher
from textlode.search.execution.ordering import Selector
from textlode.search.query.tree import Leaf, Node, Query, leaves
from textlode.search.rankings.base import Contribution, Ranking, RankingContext, Strategy
from textlode.search.rankings.meaning.embeddings import Embeddings, passages_of
from textlode.search.rankings.meaning.models import default_reranker, load
from textlode.search.rankings.meaning.query_vectors import query_text

DEPTH = 30  # the hits that are read again, however many are asked for, so that pages agree
_PASSAGES = 2  # of each
_WEIGHT = 0.5


@dataclass(frozen=True, eq=False)
class Rerank(Strategy):
    """``model`` is as ``search``'s ``rerank``, and ``allowed`` is the bit set of the search's filter."""

    base: Strategy
    model: bool | StrPath | Reranker
    allowed: np.ndarray

    def __post_init__(self) -> None:
        if not (isinstance(self.model, bool | str | os.PathLike) or callable(self.model)):
            raise InputError(
                "rerank takes True, a cross-encoder's name or folder, or a function that scores (query, passage) "
                f"pairs, not {self.model!r}."
            )

    def like(self, id: str) -> Self:
        return replace(self, base=self.base.like(id))

    def for_query(self, searcher: RankingContext, query: Query) -> Ranking:
        base, matcher = searcher.settle(self.base, query), Matcher(searcher.postings, searcher.collection)
        if not (text := query_text(query)):
            return base
        select = base.selector(searcher, matcher, query.root)
        first = select(base.contenders(matcher, query.root) & self.allowed, DEPTH)
        return _Reranked(base, first, _Reader(searcher, self.model, text, leaves(query.root)))


@dataclass(frozen=True)
class _Reader:
    """Gives documents the model's score of their best passage, among those with most of the query's words."""

    searcher: RankingContext
    model: Any
    text: str
    words: Sequence[Leaf]

    def _function(self) -> Callable[[list[tuple[str, str]]], Any]:
        if callable(self.model):
            return self.model.score_pairs if isinstance(self.model, Encoder) else self.model
        return load(self._default() if self.model is True else self.model).score_pairs

    def _default(self) -> str:
        with self.searcher.building:
            embeddings: Embeddings = self.searcher.vectors(Embeddings, self.searcher.open_embeddings)
        return default_reranker(self.searcher.snapshot, embeddings.info.get("model"))

    def _passages(self, doc: int, stems: set[str]) -> list[str]:
        number, local = self.searcher.snapshot.locate(doc)
        passages = passages_of(text_cells(self.searcher.snapshot.segments[number].segment, np.array([local]))[0])
        passages.sort(key=lambda passage: -sum(map(passage.casefold().__contains__, stems)))
        return passages[:_PASSAGES] or [""]

    def __call__(self, docs: np.ndarray) -> np.ndarray:
        stems = {term.rpartition(":")[2] for leaf in self.words for term in leaf.terms[:1]}
        passages = [self._passages(doc, stems) for doc in docs.tolist()]
        pairs = [(self.text, passage) for own in passages for passage in own]
        given = self._function()(pairs)
        try:
            scores = np.asarray(given, np.float64).reshape(len(pairs))
        except (TypeError, ValueError):
            scores = np.full(1, np.nan)
        if not np.isfinite(scores).all():
            raise InputError(f"The reranking function must give one finite number for each of its {len(pairs)} pairs.")
        return np.maximum.reduceat(scores, np.cumsum([0, *map(len, passages[:-1])]))


@dataclass(eq=False)
class _Reranked(Ranking):
    """The ``first`` hits gain from 0, for the one that the model likes least, up to half of the best first score.

    So they stay ahead of the rest, and what the first ranking knows still counts.
    """

    base: Ranking
    first: np.ndarray
    read: _Reader

    @on_demand
    def _gains(self) -> Contribution:
        docs, scores = ordering.from_keys(self.first)
        docs = np.sort(docs)
        judged = self.read(docs) if len(docs) else np.zeros(0)
        shares = (judged - judged.min()) / (np.ptp(judged) or 1) if len(docs) else judged
        gains = shares * _WEIGHT * (np.abs(scores).max(initial=0) or 1)
        return Contribution("[rerank]", docs, gains.astype(np.float32), {"model_score": judged})

    def contenders(self, matcher: Matcher, query: Node) -> np.ndarray:
        return self.base.contenders(matcher, query)

    def matches(self, matcher: Matcher, query: Node) -> np.ndarray:
        return self.base.matches(matcher, query)

    def selector(self, searcher: RankingContext, matcher: Matcher, query: Node) -> Selector:
        best = self.base.selector(searcher, matcher, query)

        def select(allowed: np.ndarray, k: int) -> np.ndarray:
            docs, scores = ordering.from_keys(best(allowed, max(k, DEPTH)))
            order = np.argsort(docs)
            docs, scores = docs[order], scores[order]
            _, places, own = np.intersect1d(docs, self._gains.docs, assume_unique=True, return_indices=True)
            scores[places] += self._gains.scores[own]
            return ordering.best(docs, scores, k)

        return select

    def contributions(self, matcher: Matcher, query: Node) -> Iterator[Contribution]:
        yield from self.base.contributions(matcher, query)
        yield self._gains
