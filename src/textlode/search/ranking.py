"""What a ranking is, and the rankings by name."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from textlode.core.errors import InputError, check_choice
from textlode.index.snapshot import Ids
from textlode.search.matching import Matcher
from textlode.search.query import Node

# Each name's module in this package, and its class there.
RANKINGS = {"bm25": ("bm25", "BM25"), "tfidf": ("tfidf", "TfIdf"), "bir": ("bir", "BIR")}


class Contribution(NamedTuple):
    """What one part of a query adds to the scores of some documents, which are in ascending order."""

    label: str
    docs: np.ndarray
    scores: np.ndarray
    details: dict[str, Any]  # for ``explain``: numbers, or arrays with one value for each of ``docs``


@dataclass
class Explanation:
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

        verdict = f"{self.id} scores {self.score:.4f}" if self.matches else f"{self.id} does not match"
        return "\n".join([verdict, *map(line, self.parts)])


class Ranking(ABC):
    """Scores the documents that match a query, as a sum of contributions."""

    @abstractmethod
    def contributions(self, matcher: Matcher, query: Node) -> Iterator[Contribution]: ...

    def with_relevant(self, ids: Ids) -> "Ranking":
        """This ranking, having learnt from documents that are known to be relevant."""
        raise InputError(f"{type(self).__name__} cannot use relevant documents. Choose the ranking 'bir'.")

    def matches(self, matcher: Matcher, query: Node) -> np.ndarray:
        """The mask of the documents to rank."""
        return matcher.mask(query)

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


def ranking_class(name: str) -> Any:
    check_choice("ranking", name, RANKINGS)
    module, own = RANKINGS[name]
    return getattr(import_module(f"textlode.search.{module}"), own)
