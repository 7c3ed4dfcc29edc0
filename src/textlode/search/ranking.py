"""What a ranking is, and the rankings by name."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from textlode.core.display import Section, Shown
from textlode.core.errors import InputError, check_choice
from textlode.index import bitsets
from textlode.index.snapshot import Ids, Snapshot
from textlode.search import ordering
from textlode.search.matching import Matcher
from textlode.search.query import Node, Query

if TYPE_CHECKING:
    from textlode.search.searcher import Searcher

# Each name's module in this package, and its class there.
RANKINGS = {
    "bm25": ("bm25", "BM25"),
    "tfidf": ("tfidf", "TfIdf"),
    "bir": ("bir", "BIR"),
    "rm3": ("feedback", "RM3"),
    "lsi": ("meaning.latent", "LSI"),
    "plsa": ("meaning.latent", "PLSA"),
    "blend": ("meaning.blend", "Blend"),
    "hybrid": ("meaning.hybrid", "Hybrid"),
}

Selector = Callable[[np.ndarray, int], np.ndarray]  # the keys of the best k, from 1 up, of a bit set of documents


class Contribution(NamedTuple):
    """What one part of a query adds to the scores of some documents, which are in ascending order."""

    label: str
    docs: np.ndarray
    scores: np.ndarray
    details: dict[str, Any]  # for ``explain``: numbers, or arrays with one value for each of ``docs``


@dataclass
class Explanation(Shown):
    """Why a document has its score: the parts add up to it."""

    id: str
    matches: bool
    score: float
    parts: list[dict[str, Any]] = field(default_factory=list)

    def __str__(self) -> str:
        def line(part: dict[str, Any]) -> str:
            details = ", ".join(
                f"{name} {value:.4g}" for name, value in part.items() if name not in ("clause", "score")
            )
            return f"{part['score']:10.4f}  {part['clause']}  ({details})"

        return "\n".join([self._verdict(), *map(line, self.parts)])

    def sections(self) -> Iterator[Section]:
        yield self._verdict(), self.parts

    def _verdict(self) -> str:
        return f"{self.id} scores {self.score:.4f}" if self.matches else f"{self.id} does not match"


class Strategy(ABC):
    """What ``search(ranking=...)`` takes. It may look at a query, and at its first hits, to settle how to score."""

    @property
    def by_shard(self) -> bool:
        """Whether shards can score their own documents: it learns of the others from ``matcher.collection`` alone."""
        return False

    @abstractmethod
    def for_query(self, searcher: "Searcher", query: Query) -> "Ranking": ...

    @abstractmethod
    def with_relevant(self, ids: Ids) -> "Strategy":
        """This strategy, having learnt from documents that are known to be relevant."""

    def like(self, id: str) -> "Strategy":
        """This strategy, for a query that is made of one document's words."""
        return self

    def with_options(self, **options: Any) -> "Strategy":
        """This strategy with those of a search's options that only some strategies have, where they are not None."""
        given = {name: value for name, value in options.items() if value is not None}
        own: Any = self if "not_relevant" not in given or hasattr(self, "not_relevant") else self.with_relevant(())
        for name in given.keys() - vars(own):
            raise InputError(f"{type(self).__name__} has no use for {name}. Choose the ranking 'hybrid'.")
        return replace(own, **given)


class Ranking(Strategy):
    """Scores the documents that match a query, as a sum of contributions."""

    @abstractmethod
    def contributions(self, matcher: Matcher, query: Node) -> Iterator[Contribution]: ...

    def for_query(self, searcher: "Searcher", query: Query) -> "Ranking":
        return self

    def with_relevant(self, ids: Ids) -> Strategy:
        from textlode.search.feedback import Rocchio

        return Rocchio(base=self).with_relevant(ids)

    def matches(self, matcher: Matcher, query: Node) -> np.ndarray:
        """The bit set of the documents to rank."""
        return matcher.bits(query)

    def selector(self, searcher: "Searcher", matcher: Matcher, query: Node) -> Selector:
        scores = self.scores(matcher, query)

        def select(allowed: np.ndarray, k: int) -> np.ndarray:
            docs = bitsets.members(allowed)
            return ordering.best(docs, scores.take(docs), k)

        return select

    def scores(self, matcher: Matcher, query: Node) -> np.ndarray:
        """Every document's score, in float64."""
        total = np.zeros(matcher.snapshot.size)
        for part in self.contributions(matcher, query):
            np.add.at(total, part.docs, part.scores.astype(np.float64))
        return total

    def explain(self, matcher: Matcher, query: Node, doc: int) -> list[dict[str, Any]]:
        parts = []
        for label, docs, scores, details in self.contributions(matcher, query):
            place = int(np.searchsorted(docs, doc))
            if place < len(docs) and docs[place] == doc:
                own = {name: value[place].item() if np.ndim(value) else value for name, value in details.items()}
                parts.append({"clause": label, "score": float(scores[place]), **own})
        return sorted(parts, key=lambda part: -part["score"])


def marked_documents(snapshot: Snapshot, relevant: Ids, not_relevant: Ids) -> tuple[np.ndarray, np.ndarray]:
    """The distinct documents of each kind. An unknown id, or one of both kinds, is an error."""
    good, bad = (np.unique(snapshot.require(ids)) for ids in (relevant, not_relevant))
    if len(both := np.intersect1d(good, bad, assume_unique=True)):
        raise InputError(f"{snapshot.id(both[0])!r} is marked both as relevant and as not relevant. Choose one.")
    return good, bad


def ranking_class(name: str) -> Any:
    check_choice("ranking", name, RANKINGS)
    module, own = RANKINGS[name]
    return getattr(import_module(f"textlode.search.{module}"), own)
