"""A search's options, checked once and then applied to any number of queries."""

import sys
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np

from textlode.core.errors import check_number
from textlode.core.lazy import on_demand
from textlode.core.threads import chunks, parallel_map
from textlode.index import bitsets
from textlode.search.context import Filter, SearchContext, Where
from textlode.search.execution import ordering
from textlode.search.execution.executor import Executor
from textlode.search.execution.matching import Matcher
from textlode.search.execution.ranker import fits_a_plan
from textlode.search.execution.ties import settle_ties
from textlode.search.execution.tree_plans import TreePlan
from textlode.search.query.restrictions import resolve_field
from textlode.search.query.tree import EVERYTHING, NOTHING, Leaf, Query, leaf_language, leaves
from textlode.search.rankings.base import Strategy
from textlode.search.rankings.feedback import with_options
from textlode.search.results.concordance import Line, concordance, sorted_lines
from textlode.search.results.explanation import Explanation
from textlode.search.results.facets import Facet, value_counts
from textlode.search.results.hits import Hits

_QUERIES_A_JOB = 64
_KEY = np.dtype(np.int64)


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
        min_score: float | None = None,
        rerank: Any = None,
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
        self.ranking, self.ranker = searcher.ranking(ranking, relevant)
        if not_relevant is not None or embed is not None or vector is not None:
            self.ranking = with_options(self.ranking, not_relevant=not_relevant, embed=embed, vector=vector)
            self.ranker = None
        if min_score is not None or rerank:
            self.ranking, self.ranker = searcher.refined(self.ranking, min_score, rerank, where), None
        self.sort: Sequence[str] = [sort] if isinstance(sort, str) else sort
        group = collapse if isinstance(collapse, str) else collapse and "parent" in self.snapshot.fields and "parent"
        self.collapse = resolve_field(group, self.snapshot.fields) if group else None
        self._text_ranker = self.ranker if not (sort or group or exact) else None
        if where is None:
            self.filter = searcher.unfiltered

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

    def _program(self, query: str | Query, held: list[object]) -> bytes | None:
        """The lines of a query that may be its own plan. ``held`` gains what they point to."""
        if type(query) is not str or self.exact or not self.ranker:
            return None
        return self.ranker.plain_plans.program(query, self.plain, self.keep_stop_words, self.ranker, held)

    def leaves(self, query: str | Query, language: int) -> Iterable[Leaf]:
        """A query's words that score in one language. Hits have a string only if it was its own plan."""
        program = self._program(query, [])
        if program and self.ranker and (found := self.ranker.plain_plans.leaves(str(query), program, language)):
            return found
        return [leaf for leaf in leaves(self.parse(query).root) if leaf_language(leaf) == language]

    def search(self, query: str | Query) -> Hits:
        if (ranker := self._text_ranker) and type(query) is str:
            held: list[object] = []
            if program := ranker.plain_plans.program(query, self.plain, self.keep_stop_words, ranker, held):
                keys = np.empty(self.depth + 1, _KEY)
                if (size := self.depth and ranker.run(program, self.depth, self.filter.address, keys)) >= 0:
                    return Hits(self, query, keys[self.offset : size])
        return self._search_tree(self.parse(query))

    def _search_tree(self, query: Query) -> Hits:
        keys = self._best(query, depth := self.depth)
        if self.collapse:
            while (
                len(kept := self._first_of_each(self.collapse, keys)) < self.depth
                and len(keys) == depth < self.snapshot.count
            ):
                keys = self._best(query, depth := min(8 * depth, self.snapshot.count))
            keys = kept[: self.depth]
        return Hits(self, query, keys[self.offset :] if self.offset else keys)

    def _first_of_each(self, field: str, keys: np.ndarray) -> np.ndarray:
        return keys[ordering.first_of_each(self.snapshot.values(field).of(ordering.from_keys(keys)[0]))]

    def search_many(self, queries: Sequence[str], threads: int | None) -> list[Hits]:
        def run(span: tuple[int, int]) -> list[Hits]:
            own, depth = queries[span[0] : span[1]], self.depth
            held: list[object] = []
            found: dict[int, Hits] = {}
            if depth and (ranker := self._text_ranker):
                programs = {row: lines for row, query in enumerate(own) if (lines := self._program(query, held))}
                keys = np.empty((len(programs), depth + 1), np.int64)
                ranker.run(b"".join(programs.values()), depth, self.filter.address, keys.ravel())
                rows = zip(programs, keys, keys[:, -1].tolist(), strict=True)
                found = {row: Hits(self, own[row], hits[self.offset : size]) for row, hits, size in rows if size >= 0}
            return [found[row] if row in found else self._search_tree(self.parse(own[row])) for row in range(len(own))]

        return [hits for batch in parallel_map(run, chunks(len(queries), _QUERIES_A_JOB), threads) for hits in batch]

    def _best(self, query: Query, depth: int) -> np.ndarray:
        """The keys of the best ``depth`` hits, with ties settled."""
        matcher, ranking = self.searcher.matcher(), self.searcher.settle(self.ranking, query)
        ranks = [ordering.sort_ranks(self.snapshot, key) for key in self.sort or ()]
        if not depth:
            return np.zeros(0, np.int64)
        if self.ranker and not ranks and fits_a_plan(leaves(query.root, hints=True)):
            return self.ranker.best(matcher, query.root, query.text, self.filter.only, depth)
        allowed = (ranking.matches if ranks else ranking.contenders)(matcher, query.root) & self.filter.bits
        select = ranking.selector(self.searcher, matcher, query.root)
        if ranks:
            return ordering.sorted_best(select, allowed, depth, ranks)
        asked = depth + 2 + (depth >> 4)  # a few more show whether the last one's ties go on
        while True:
            keys = select(allowed, asked := min(asked, self.snapshot.count + 1))
            if not settle_ties(matcher.postings, leaves(query.root), query.text, keys, depth) or len(keys) < asked:
                return keys[:depth]
            asked *= 8

    def _matching(self, query: str | Query, matcher: Matcher | None = None) -> np.ndarray:
        held: list[object] = []
        program = self._program(query, held)
        if program and self.ranker and (bits := self.ranker.bits(program, self.filter.address)) is not None:
            return bits
        query = self.parse(query)
        ranking = self.searcher.settle(self.ranking, query)
        return ranking.matches(matcher or self.searcher.matcher(), query.root) & self.filter.bits

    def matches(self, query: Query, matcher: Matcher | None = None) -> np.ndarray:
        """The mask of all the documents that the query finds."""
        return bitsets.to_mask(self._matching(query, matcher))

    def count(self, query: str | Query) -> int:
        held: list[object] = []
        program = self._program(query, held)
        if program and self.ranker and (count := self.ranker.count(program, self.filter.address)) >= 0:
            return count
        query = self.parse(query)
        if not self.ranker:
            return bitsets.count(self._matching(query))
        executor = Executor(self.searcher.postings)
        plan = TreePlan(query.root, self.searcher.matcher(), executor)
        return executor.count(plan.program, self.filter.address)

    def facets(self, query: str | Query, facets: Sequence[Facet]) -> list[dict[Any, int]]:
        bits = self._matching(query)
        return [value_counts(self.snapshot, bits, facet) for facet in facets]

    def concordance(self, query: str | Query, limit: int | None, width: int) -> list[Line]:
        """The first matches by ``sort``, or else in the order in which their documents were added."""
        if self.sort:
            return sorted_lines(self.lines(query, None, width), self.sort, self.snapshot)[:limit]
        return self.lines(query, limit, width)

    def lines(self, query: str | Query, limit: int | None, width: int) -> list[Line]:
        parsed = self.parse(query)
        most = limit and min(limit, sys.maxsize)
        return list(islice(concordance(self.searcher.postings, parsed.root, self.matches(parsed), width), most))

    def explain(self, query: Query, doc: int) -> Explanation:
        matcher = self.searcher.matcher()
        parts = self.searcher.settle(self.ranking, query).explain(matcher, query.root, doc)
        matches = bool(self.matches(query, matcher)[doc])
        score = float(np.float32(sum(part["score"] for part in parts))) if matches else 0.0
        return Explanation(self.snapshot.id(doc), matches, score, parts)
