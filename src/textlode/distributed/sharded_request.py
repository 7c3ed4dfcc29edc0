"""A search's options, applied on every shard, and the shards' answers merged."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from textlode.core.lazy import on_demand
from textlode.core.threads import chunks
from textlode.distributed import shard_server
from textlode.distributed.shard_client import Shards
from textlode.distributed.shard_server import SHOWN, ShardAnswer
from textlode.distributed.sums import sums_for
from textlode.index.columns import Column
from textlode.kernels.strings import Strings
from textlode.search.execution import ordering
from textlode.search.execution.collection import Total
from textlode.search.query.tree import Query
from textlode.search.request import Request
from textlode.search.results.concordance import Line
from textlode.search.results.explanation import Explanation
from textlode.search.results.facets import Facet, in_order
from textlode.search.results.hits import Hit, Hits
from textlode.search.searcher import Searcher

_HITS_A_ROUND = 50_000  # from each shard, for a batch of queries
_SHOWN_TOGETHER = 100  # hits


class ShardedRequest(Request):
    def __init__(self, searcher: Searcher, shards: Shards, k: int, *in_order: Any, **options: Any) -> None:
        super().__init__(searcher, k, *in_order, **options)
        self._shards = shards
        self.ids: dict[int, str] = {}  # of the hits so far

    @on_demand
    def _options(self) -> dict[str, Any]:
        return {"where": None if self.where is None else self.searcher.restriction(self.where)}

    def search(self, query: str | Query) -> Hits:
        return self._search([query], in_full=True)[0]

    def search_many(self, queries: Sequence[str], threads: int | None) -> list[Hits]:
        spans = chunks(len(queries), max(1, min(1000, _HITS_A_ROUND // (self.depth or 1))))
        return [hits for start, stop in spans for hits in self._search(queries[start:stop])]

    def _search(self, queries: Sequence[str | Query], in_full: bool = False) -> list[Hits]:
        parsed = list(map(self.parse, queries))
        asked = [(Query(query.root, query.text), self.searcher.settle(self.ranking, query)) for query in parsed]
        options = self._options | {"k": self.depth, "sort": self.sort, "collapse": self.collapse or False}
        fields = [ordering.sort_field(self.snapshot, key) for key in self.sort or ()]
        fields += filter(None, [self.collapse])
        sums: dict[Total, Any] = {}
        for query, ranking in asked if self.depth else ():
            sums |= sums_for(self.searcher.matcher(), ranking, query.root)
        answers = self._shards.ask_all(shard_server.best, options, asked, fields, sums, in_full)
        return list(map(self._merged_hits, parsed, zip(*answers, strict=True)))

    def _merged_hits(self, query: Query, found: Sequence[ShardAnswer]) -> Hits:
        hits = ShardedHits(self, query, self._merge(found))
        if totals := [own.total for own in found if own.total is not None]:
            hits.total = sum(totals)
        for own, base in zip(found, self._shards.bases, strict=True):
            docs = ordering.listed_keys(np.frombuffer(own.ranked, np.int64)[: len(own.shown)] - base)[0]
            hits.known.update(zip(docs, own.shown, strict=True))
        return hits

    def _merge(self, found: Sequence[ShardAnswer]) -> np.ndarray:
        """A hit that is among the best of all is among the best of its shard, when collapsed too."""
        ranked = np.concatenate(
            [np.frombuffer(own.ranked, np.int64) - base for own, base in zip(found, self._shards.bases, strict=True)]
        )
        docs, scores = ordering.from_keys(ranked)
        self.ids.update(zip(docs.tolist(), (id for own in found for id in own.ids), strict=True))
        if not len(ranked):
            return ranked

        def column(name: str) -> Column:
            return Column.of(
                Strings.concatenate(own.cells[name] for own in found if own.ids), self.snapshot.fields[name]
            )

        ranks = []
        for key in self.sort or ():
            values = column(name := ordering.sort_field(self.snapshot, key))
            ranks.append(ordering.directed(ordering.value_ranks(values, self.snapshot.fields[name])[values.codes], key))
        distances = np.frombuffer(b"".join(own.distances for own in found), np.int64)
        order = np.lexsort([docs, distances, -scores, *ranks[::-1]])
        if self.collapse:
            order = order[ordering.first_of_each(column(self.collapse), order)]
        return ranked[order[self.offset : self.depth]]

    def _arguments(self, method: str, query: str | Query, *more: Any) -> tuple[Any, ...]:
        parsed = self.parse(query)
        options = self._options | {"ranking": self.searcher.settle(self.ranking, parsed)}
        return options, method, Query(parsed.root), *more

    def _on_all(self, method: str, query: str | Query, *more: Any) -> list[Any]:
        return self._shards.ask_all(shard_server.request_method, *self._arguments(method, query, *more))

    def count(self, query: str | Query) -> int:
        return sum(self._on_all("count", query))

    def facets(self, query: str | Query, facets: Sequence[Facet]) -> list[dict[Any, int]]:
        answers = self._on_all("facets", query, [facet._replace(top=None) for facet in facets])
        totals: list[Counter[Any]] = [Counter() for _ in facets]
        for answer in answers:
            for total, own in zip(totals, answer, strict=True):
                total.update(own)
        return [in_order(total, facet) for total, facet in zip(totals, facets, strict=True)]

    def lines(self, query: str | Query, limit: int | None, width: int) -> list[Line]:
        return [line for own in self._on_all("lines", query, limit, width) for line in own][:limit]

    def explain(self, query: Query, doc: int) -> Explanation:
        number, own = self._shards.locate(doc)
        asked = {number: self._arguments("explain", query, own)}
        return self._shards.ask(shard_server.request_method, asked)[number]

    def hit_attributes(self, query: Query, docs: Sequence[int], names: Sequence[str]) -> dict[int, dict[str, Any]]:
        """Some attributes of documents as hits, from the shards that hold them."""
        shards, places = self._shards, defaultdict(list)
        for number, own in map(shards.locate, docs):
            places[number].append(own)
        asked = {number: (Query(query.root), names, own) for number, own in places.items()}
        answers = shards.ask(shard_server.hit_attributes, asked)
        return {
            shards.bases[number] + own: attributes
            for number, answer in answers.items()
            for own, attributes in zip(places[number], answer, strict=True)
        }


class ShardedHit(Hit):
    _hits: "ShardedHits"

    @property
    def id(self) -> str:
        return self._hits.request.ids.get(self.doc) or self._hits.shown(self.doc, "id")

    @on_demand
    def cells(self) -> Any:
        return self._hits.shown(self.doc, "cells")

    @on_demand
    def fields(self) -> Any:
        return self._hits.shown(self.doc, "fields")

    @on_demand
    def snippet(self) -> Any:
        return self._hits.shown(self.doc, "snippet")

    @property
    def highlights(self) -> dict[str, list[tuple[int, int]]]:
        return self._hits.request.hit_attributes(self._hits.query, [self.doc], ["highlights"])[self.doc]["highlights"]


class ShardedHits(Hits):
    hit_type = ShardedHit
    request: ShardedRequest

    @on_demand
    def known(self) -> dict[int, dict[str, Any]]:
        """The attributes of hits that the shards have sent last."""
        return {}

    def _only(self, keys: np.ndarray) -> Hits:
        part = super()._only(keys)
        vars(part).update({name: value for name, value in vars(self).items() if name in ("known", "total")})
        return part

    @property
    def ids(self) -> list[str]:
        return [self.request.ids[doc] for doc in ordering.listed_keys(self.ranked)[0]]

    def shown(self, doc: int, name: str) -> Any:
        """One of a hit's attributes. If it has to be asked for, those of the hits after it come in the same round."""
        if name not in (known := self.known).get(doc, ()):
            docs = ordering.listed_keys(self.ranked)[0]
            following = docs[docs.index(doc) :][:_SHOWN_TOGETHER] if doc in docs else [doc]
            known = self.known = self.request.hit_attributes(self.query, following, SHOWN)
        return known[doc][name]
