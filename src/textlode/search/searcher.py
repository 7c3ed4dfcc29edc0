"""The entry point for searching one commit."""

from typing import Any

import numpy as np

from textlode.search.context import SearchContext
from textlode.search.query.tree import Query
from textlode.search.rankings.base import Ranking
from textlode.search.request import Request


class Searcher(SearchContext):
    def request(self, k: int = 10, *in_order: Any, **options: Any) -> Request:
        return Request(self, k, *in_order, **options)

    def best(self, ranking: Ranking, query: Query, k: int) -> np.ndarray:
        return self.request(k, ranking=ranking).search(query).ranked
