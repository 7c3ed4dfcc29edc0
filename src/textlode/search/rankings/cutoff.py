"""Any ranking, without the documents that score too little."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np

from textlode.core.errors import InputError
from textlode.index import bitsets
from textlode.search.execution import ordering
from textlode.search.execution.matching import Matcher
from textlode.search.execution.ordering import Selector
from textlode.search.query.tree import Node, Query
from textlode.search.rankings.base import Contribution, Ranking, RankingContext

_ROUNDING = 2e-7  # of a score: a kernel sums in float32, and ``scores`` may sum in float64
_LARGEST = float(np.finfo(np.float32).max)


@dataclass(frozen=True, eq=False)
class Cutoff(Ranking):
    """``base`` is any strategy, and a ranking once ``for_query`` has settled it."""

    base: Any
    min_score: float

    def __post_init__(self) -> None:
        if isinstance(self.min_score, bool) or not isinstance(self.min_score, Real) or math.isnan(self.min_score):
            raise InputError(f"min_score must be a number, not {self.min_score!r}.")

    def for_query(self, searcher: RankingContext, query: Query) -> Self:
        return replace(self, base=searcher.settle(self.base, query))

    def like(self, id: str) -> Self:
        return replace(self, base=self.base.like(id))

    def contenders(self, matcher: Matcher, query: Node) -> np.ndarray:
        return self.base.contenders(matcher, query)

    def _reached(self, scores: np.ndarray) -> np.ndarray:
        least = min(max(float(self.min_score), -_LARGEST / 2), _LARGEST)
        return scores.astype(np.float32, copy=False) >= least - _ROUNDING * abs(least)

    def matches(self, matcher: Matcher, query: Node) -> np.ndarray:
        return self.base.matches(matcher, query) & bitsets.from_mask(self._reached(self.scores(matcher, query)))

    def selector(self, searcher: RankingContext, matcher: Matcher, query: Node) -> Selector:
        best = self.base.selector(searcher, matcher, query)

        def select(allowed: np.ndarray, k: int) -> np.ndarray:
            keys = best(allowed, k)
            return keys[self._reached(ordering.from_keys(keys)[1])]

        return select

    def scores(self, matcher: Matcher, query: Node) -> np.ndarray:
        return self.base.scores(matcher, query)

    def contributions(self, matcher: Matcher, query: Node) -> Iterator[Contribution]:
        return self.base.contributions(matcher, query)
