"""The base classes of rankings."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

from textlode.core.errors import InputError
from textlode.core.threads import Mutex
from textlode.index import bitsets
from textlode.index.directory import Directory
from textlode.index.postings import Postings
from textlode.index.snapshot import Derived, Ids, Snapshot
from textlode.search.execution import ordering
from textlode.search.execution.collection import CollectionStatistics
from textlode.search.execution.matching import Matcher
from textlode.search.execution.ordering import Selector
from textlode.search.execution.ranker import Ranker
from textlode.search.query.tree import Node, Query


class Contribution(NamedTuple):
    """What one clause of a query adds to the scores of some documents, which are in ascending order."""

    label: str
    docs: np.ndarray
    scores: np.ndarray
    details: dict[str, Any]  # for ``explain``: numbers, or arrays with one value for each of ``docs``


class RankingContext(Protocol):
    """What a ranking may use of the searcher that runs it. ``SearchContext`` describes each member."""

    snapshot: Snapshot
    directory: Directory
    building: Mutex

    @property
    def postings(self) -> Postings: ...
    @property
    def collection(self) -> CollectionStatistics: ...
    def vectors(self, key: Hashable, build: Callable[[], Derived]) -> Derived: ...
    def ranking(self, ranking: "Strategy", relevant: None) -> "tuple[Strategy, Ranker | None]": ...
    def settle(self, strategy: "Strategy", query: Query) -> "Ranking": ...
    def open_embeddings(self) -> Any: ...
    def best(self, ranking: "Ranking", query: Query, k: int) -> np.ndarray: ...


class Strategy(ABC):
    """What ``search(ranking=...)`` takes. It may look at a query, and at its first hits, to settle how to score."""

    @abstractmethod
    def for_query(self, searcher: RankingContext, query: Query) -> "Ranking": ...

    def like(self, id: str) -> "Strategy":
        """This strategy, for a query that is made of one document's words."""
        return self


class TakesFeedback(Strategy):
    """A strategy that learns from marked documents itself. Any other is wrapped in ``Rocchio`` for that."""

    @abstractmethod
    def with_relevant(self, ids: Ids) -> Strategy:
        """This strategy, having learnt from documents that are known to be relevant."""


class Ranking(Strategy):
    """Scores the documents that match a query, as a sum of contributions."""

    @abstractmethod
    def contributions(self, matcher: Matcher, query: Node) -> Iterator[Contribution]: ...

    def for_query(self, searcher: RankingContext, query: Query) -> "Ranking":
        return self

    def matches(self, matcher: Matcher, query: Node) -> np.ndarray:
        """The bit set of the documents to rank."""
        return matcher.bits(query)

    def contenders(self, matcher: Matcher, query: Node) -> np.ndarray:
        """``matches``, or a larger set that is quicker to find, if ``selector`` passes over the rest of it."""
        return self.matches(matcher, query)

    def selector(self, searcher: RankingContext, matcher: Matcher, query: Node) -> Selector:
        """A function that picks the best k of a bit set of documents."""
        scores = self.scores(matcher, query)

        def select(allowed: np.ndarray, k: int) -> np.ndarray:
            docs = bitsets.members(allowed)
            return ordering.best(docs, scores.take(docs), k)

        return select

    def scores(self, matcher: Matcher, query: Node) -> np.ndarray:
        """Every document's score, in float64."""
        total = np.zeros(matcher.snapshot.size)
        for own in self.contributions(matcher, query):
            np.add.at(total, own.docs, own.scores.astype(np.float64))
        return total

    def explain(self, matcher: Matcher, query: Node, doc: int) -> list[dict[str, Any]]:
        clauses = []
        for label, docs, scores, details in self.contributions(matcher, query):
            place = int(np.searchsorted(docs, doc))
            if place < len(docs) and docs[place] == doc:
                own = {name: value[place].item() if np.ndim(value) else value for name, value in details.items()}
                clauses.append({"clause": label, "score": float(scores[place]), **own})
        return sorted(clauses, key=lambda clause: -clause["score"])


def marked_documents(snapshot: Snapshot, relevant: Ids, not_relevant: Ids) -> tuple[np.ndarray, np.ndarray]:
    """The distinct documents of each kind. An unknown id, or one of both kinds, is an error."""
    good, bad = (np.unique(snapshot.require(ids)) for ids in (relevant, not_relevant))
    if len(both := np.intersect1d(good, bad, assume_unique=True)):
        raise InputError(f"{snapshot.id(both[0])!r} is marked both as relevant and as not relevant. Choose one.")
    return good, bad
