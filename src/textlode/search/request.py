"""A search's options, checked once and then applied to any number of queries."""

import sys
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from textlode.core.errors import check_number
from textlode.core.lazy import on_demand
from textlode.core.threads import chunks, parallel_map
from textlode.index import bitsets
from textlode.search.context import Filter, SearchContext, Where
from textlode.search.execution import ordering
from textlode.search.execution.counting import count_matches
from textlode.search.execution.flat import line_leaves, simple_line, tree_line, typed_line
from textlode.search.execution.matching import Matcher
from textlode.search.execution.program import END, NOT_RUN
from textlode.search.execution.ties import order_ties, with_spare
from textlode.search.query.restrictions import resolve_field
from textlode.search.query.tree import EVERYTHING, NOTHING, Leaf, Query, leaves
from textlode.search.rankings.base import Strategy
from textlode.search.rankings.feedback import with_options
from textlode.search.results.concordance import Line, concordance
from textlode.search.results.explanation import Explanation
from textlode.search.results.facets import Facet, value_counts
from textlode.search.results.hits import Hits

_QUERIES_A_JOB = 64

# A query's program line and the documents that it may find or, if it is not flat, its tree.
QueryPlan: TypeAlias = tuple[str, Filter] | Query


class Request:
    def __init__(
        self,
        searcher: SearchContext,
        k: int = 10,
        where: Where = None,
        ranking: str | Strategy = "bm25",
        plain: bool = False,
        keep_stop_words: bool = False,
        offset: int = 0,
        sort: str | Sequence[str] = (),
        collapse: str | bool = False,
        relevant: Iterable[str] | None = None,
        not_relevant: Iterable[str] | None = None,
        embed: Any = None,
        vector: Any = None,
        exact: bool = False,
    ) -> None:
        self.searcher, self.snapshot = searcher, searcher.snapshot
        if not (type(k) is type(offset) is int and k | offset >= 0):  # as they nearly always are
            check_number("k", k, zero=True, whole=True)
            check_number("offset", offset, zero=True, whole=True)
            k, offset = int(k), int(offset)
        self.offset, self.depth = offset, min(k + offset, self.snapshot.count)
        self.plain, self.keep_stop_words, self.where = plain, keep_stop_words, where
        self.exact = exact
        self.filtered = where is not None and relevant is None
        self.ranking, self.pruned = searcher.ranking(ranking, relevant)
        if not_relevant is not None or embed is not None or vector is not None:
            self.ranking = with_options(self.ranking, not_relevant=not_relevant, embed=embed, vector=vector)
            self.pruned = None
        self._simple_lines: dict[object, str] = {}  # kept for the hits' snippets
        self.sort: Sequence[str] = [sort] if isinstance(sort, str) else sort
        self._takes_lines = bool(self.pruned and self.depth and not self.sort)
        group = collapse if isinstance(collapse, str) else collapse and "parent" in self.snapshot.fields and "parent"
        self.collapse = resolve_field(group, self.snapshot.fields) if group else None

    @on_demand
    def filter(self) -> Filter:
        return self.searcher.filter(self.where)

    def parse(self, query: str | Query) -> Query:
        if isinstance(query, Query):
            return query
        parsed = self.searcher.parse(query, self.plain, self.keep_stop_words, exact=self.exact)
        if parsed.root is NOTHING and self.filtered and not query.strip():  # an empty search box beside a filter
            parsed.root = EVERYTHING
        return parsed

    def leaves(self, query: str | Query) -> Iterable[Leaf]:
        """The words of a query that score."""
        line = isinstance(query, str) and self._simple_lines.get(query)
        return line_leaves(line) if line else leaves(self.parse(query).root)

    def _flatten(self, query: str | Query) -> QueryPlan:
        if (
            isinstance(query, str)
            and not self.exact
            and (line := simple_line(query, self.searcher.builder, self.plain, self.keep_stop_words))
        ):
            self._simple_lines[query] = line
            return line, self.filter
        parsed = self.parse(query)
        if not (flat := tree_line(parsed.root)):
            return parsed
        line, restriction = flat
        return line, self.filter if restriction == EVERYTHING else self.searcher.narrow(self.filter, restriction)

    def search(self, query: str | Query) -> Hits:
        return self._hits(query, self._flatten(query) if self._takes_lines else self.parse(query))

    def _hits(self, query: str | Query, plan: QueryPlan, best: np.ndarray | None = None) -> Hits:
        keys = self._ranked(query, plan, depth := self.depth, best)
        if self.collapse:
            while (
                len(kept := self._first_of_each(self.collapse, keys)) < self.depth
                and len(keys) == depth < self.snapshot.count
            ):
                keys = self._ranked(query, plan, depth := min(8 * depth, self.snapshot.count))
            keys = kept[: self.depth]
        return Hits(self, plan if type(plan) is Query else query, keys[self.offset :] if self.offset else keys)

    def _ranked(self, query: str | Query, plan: QueryPlan, depth: int, keys: np.ndarray | None = None) -> np.ndarray:
        """The best ``depth`` hits, with ties settled. Pass what ``best_as_typed`` gives, if that is known."""
        if self.sort or not depth:
            return self._best(plan, depth)
        text, asked = query if isinstance(query, str) else query.text, with_spare(depth)
        if isinstance(plan, tuple) and self.pruned:
            keys = self.pruned.best_as_typed(plan[0], text, plan[1].address, depth) if keys is None else keys
            if len(keys) <= depth:
                return keys
            asked *= 8
        line = plan[0] if isinstance(plan, tuple) else typed_line(leaves(plan.root))
        while True:
            keys = self._best(plan, asked := min(asked, self.snapshot.count + 1))
            if not order_ties(self.searcher.postings, line, text, keys, depth)[0] or len(keys) < asked:
                return keys[:depth]
            asked *= 8

    def _first_of_each(self, field: str, keys: np.ndarray) -> np.ndarray:
        return keys[ordering.first_of_each(self.snapshot.values(field).of(ordering.from_keys(keys)[0]))]

    def search_many(self, queries: Sequence[str], threads: int | None) -> list[Hits]:
        def run(span: tuple[int, int]) -> list[Hits]:
            own = queries[span[0] : span[1]]
            plans = list(map(self._flatten if self._takes_lines else self.parse, own))
            lines = {row: plan[0] for row, plan in enumerate(plans) if type(plan) is tuple and plan[1] is self.filter}
            found = {}
            if lines and self.pruned and not self.collapse:
                texts = [own[row] for row in lines]
                best = self.pruned.best_of_each(list(lines.values()), texts, self.filter.address, self.depth)
                found = dict(zip(lines, best, strict=True))
            return [self._hits(query, plans[row], found.get(row)) for row, query in enumerate(own)]

        return [hits for batch in parallel_map(run, chunks(len(queries), _QUERIES_A_JOB), threads) for hits in batch]

    def _best(self, plan: QueryPlan, depth: int) -> np.ndarray:
        if type(plan) is tuple and self.pruned:
            return self.pruned.best(plan[0], plan[1].address, depth)
        assert isinstance(plan, Query)
        matcher, ranking = self.searcher.matcher(), self.searcher.settle(self.ranking, plan)
        ranks = [ordering.sort_ranks(self.snapshot, key) for key in self.sort or ()]
        if not depth:
            return np.zeros(0, np.int64)
        allowed = ranking.matches(matcher, plan.root) & self.filter.bits
        select = ranking.selector(self.searcher, matcher, plan.root)
        return ordering.sorted_best(select, allowed, depth, ranks) if ranks else select(allowed, depth)

    def _matching(self, query: Query, matcher: Matcher | None = None) -> np.ndarray:
        ranking = self.searcher.settle(self.ranking, query)
        return ranking.matches(matcher or self.searcher.matcher(), query.root) & self.filter.bits

    def matches(self, query: Query, matcher: Matcher | None = None) -> np.ndarray:
        """The mask of all the documents that the query finds."""
        return bitsets.to_mask(self._matching(query, matcher))

    def count(self, query: str | Query) -> int:
        plan = self._flatten(query) if self.pruned else self.parse(query)
        if isinstance(plan, Query):
            return bitsets.count(self._matching(plan))
        postings, program = self.searcher.postings, (plan[0] + END).encode(errors="replace")
        while (count := count_matches(program, postings.address, len(postings.table), plan[1].address)) == NOT_RUN:
            postings.check_wanted()
        return int(count)

    def facets(self, query: str | Query, facets: Sequence[Facet]) -> list[dict[Any, int]]:
        bits = self._matching(self.parse(query))
        return [value_counts(self.snapshot, bits, facet) for facet in facets]

    def concordance(self, query: str | Query, limit: int | None, width: int) -> list[Line]:
        """The first matches, in the order in which their documents were added."""
        parsed = self.parse(query)
        most = limit and min(limit, sys.maxsize)
        return list(islice(concordance(self.searcher.postings, parsed.root, self.matches(parsed), width), most))

    def explain(self, query: Query, doc: int) -> Explanation:
        matcher = self.searcher.matcher()
        parts = self.searcher.settle(self.ranking, query).explain(matcher, query.root, doc)
        matches = bool(self.matches(query, matcher)[doc])
        score = float(np.float32(sum(part["score"] for part in parts))) if matches else 0.0
        return Explanation(self.snapshot.id(doc), matches, score, parts)
