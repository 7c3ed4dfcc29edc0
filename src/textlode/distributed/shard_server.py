"""The actor that searches one shard, and the questions that it answers.

Scores need sums over the whole collection, most of which come with the query. A shard that lacks some stops, and
replies with its subtotal of each. The driver adds up the subtotals and asks again. Shards keep the sums.

The first hits' snippets go with the answer. The driver could read them from the shared files, but each page that it
lacked would be a round trip to the storage.
"""

import pickle
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from textlode.core.errors import TextlodeError
from textlode.distributed.cluster import one_core
from textlode.distributed.shards import Shard
from textlode.index.languages import Sizes
from textlode.index.postings import Postings
from textlode.index.snapshot import Snapshot
from textlode.kernels.strings import Strings
from textlode.search.execution import ordering
from textlode.search.execution.collection import CollectionStatistics, FrequencySource, Total
from textlode.search.execution.matching import Matcher
from textlode.search.execution.ties import distances
from textlode.search.query.tree import Query, leaves
from textlode.search.rankings.base import Ranking, Strategy
from textlode.search.results.hits import Hit, Hits
from textlode.search.searcher import Searcher

SHOWN = ("id", "cells", "fields", "snippet")  # the attributes of a hit that its shard gives
_COMMITS_KEPT = 3
_SUMS_KEPT = 200_000
_FEW_TERMS = 1000  # more are asked for as one block, and not kept
_SHOWN_AT_ONCE = 20  # of a shard's hits, whose snippets go with the answer to a search
_BYTES_AT_ONCE = 1 << 18  # of those hits' cells


class Opening(NamedTuple):
    """What a shard must know of a commit."""

    shard: Shard
    sizes: Sizes


class Unopened:
    """The reply of an actor that has not been given the commit, as after a restart."""


class Lacking(Exception):
    """Raised in a shard and sent as its reply: ``args[0]`` has the shard's own subtotal of each sum that it needs."""


@dataclass(frozen=True)
class _Terms:
    """The df of many terms."""

    data: bytes
    offsets: bytes

    def measure(self, matcher: Matcher) -> np.ndarray:
        terms = Strings(np.frombuffer(bytearray(self.data), np.uint8), np.frombuffer(bytearray(self.offsets), np.int64))
        return matcher.postings.find(terms).df


class _ToldStatistics(CollectionStatistics):
    is_whole = False

    def __init__(self, postings: Postings, opening: Opening) -> None:
        self.postings, self.own = postings, CollectionStatistics(postings)
        self.sizes = opening.sizes
        self.sums: dict[Any, Any] = {}

    def df(self, terms: Sequence[str] | Strings) -> np.ndarray:
        matcher = Matcher(self.postings, self)
        if isinstance(terms, Strings) and len(terms) > _FEW_TERMS:
            block: Any = _Terms(terms.data.tobytes(), terms.offsets.tobytes())
            self.totals(matcher, [block])
            return self.sums.pop(block)
        listed = terms.tolist() if isinstance(terms, Strings) else terms
        return np.array(list(map(self.totals(matcher, listed).__getitem__, listed)), np.int64)

    def totals(self, matcher: FrequencySource, wanted: Sequence[Total]) -> dict[Total, Any]:
        if unknown := [total for total in wanted if total not in self.sums]:
            raise Lacking(self.own.totals(matcher, unknown))
        return self.sums


class ShardSearcher(Searcher):
    def __init__(self, snapshot: Snapshot, opening: Opening) -> None:
        super().__init__(snapshot)
        self.opening = opening

    @cached_property
    def collection(self) -> _ToldStatistics:
        return _ToldStatistics(self.postings, self.opening)

    def settle(self, strategy: Strategy, query: Query) -> Ranking:
        assert isinstance(strategy, Ranking)  # the driver has settled it
        return strategy


class ShardServer:
    """It holds nothing that it cannot be told again, so Ray may restart it at any time."""

    def __init__(self) -> None:
        one_core()
        self._searchers: dict[Hashable, ShardSearcher] = {}

    def answer(self, message: bytes) -> bytes:
        """Messages are pickled here, since Ray passes bytes on quickest."""
        commit, opening, sums, question, arguments = pickle.loads(message)
        if opening and commit not in self._searchers:
            snapshot = opening.shard.open(*(searcher.snapshot for searcher in self._searchers.values()))
            kept = [*self._searchers.items(), (commit, ShardSearcher(snapshot, opening))]
            self._searchers = dict(kept[-_COMMITS_KEPT:])
        if not (searcher := self._searchers.get(commit)):
            return pickle.dumps(Unopened())
        if not sums and len(searcher.collection.sums) > _SUMS_KEPT:
            searcher.collection.sums.clear()
        searcher.collection.sums.update(sums)
        try:
            return pickle.dumps(question(searcher, *arguments))
        except (Lacking, TextlodeError) as error:  # Ray would log a user's mistake with a traceback.
            return pickle.dumps(error)


class ShardAnswer(NamedTuple):
    """A shard's best hits for a query, with the cells that they are sorted and collapsed by."""

    ranked: bytes  # of int64, which is quicker to send than an array
    distances: bytes  # of int64: how far each is from the query's spelling, which settles ties
    ids: list[str]
    cells: dict[str, Strings]
    total: int | None = None
    shown: Sequence[dict[str, Any]] = ()  # attributes of the first hits


def subtotals_of(searcher: ShardSearcher, wanted: Sequence[Total]) -> dict[Total, Any]:
    return searcher.collection.own.totals(searcher.matcher(), wanted)


def words(searcher: ShardSearcher, question: Callable[..., list[Any]], arguments: tuple[Any, ...]) -> list[Any]:
    return searcher.builder.vocabulary.gather(question, *arguments)


def best(
    searcher: ShardSearcher,
    options: Mapping[str, Any],
    queries: Iterable[tuple[Query, Ranking]],
    fields: list[str],
    sums: Mapping[Total, Any],
    in_full: bool,
) -> list[ShardAnswer]:
    """``in_full`` adds what a page of results shows: the total, and the first hits' snippets and cells."""
    searcher.collection.sums.update(sums)
    found, lacking = [], {}
    for query, ranking in queries:
        try:
            hits = searcher.request(ranking=ranking, **options).search(query)
        except Lacking as lack:  # The other queries go on, so that all are served by one more round.
            lacking.update(lack.args[0])
            continue
        cells = searcher.snapshot.cells(ordering.from_keys(hits.ranked)[0], fields) if fields and hits else {}
        away = np.zeros(len(hits), np.int64)
        if not options["sort"]:
            away = distances(searcher.postings, leaves(query.root), query.text, hits.ranked)
        answer = ShardAnswer(hits.ranked.tobytes(), away.tobytes(), hits.ids, cells)
        found.append(answer._replace(total=hits.total, shown=list(_shown(hits))) if in_full else answer)
    if lacking:
        raise Lacking(lacking)
    return found


def _shown(hits: Hits) -> Iterator[dict[str, Any]]:
    size = 0
    for hit in islice(hits, _SHOWN_AT_ONCE):
        size += sum(map(len, hit.cells.values()))
        yield {name: getattr(hit, name) for name in (SHOWN if size <= _BYTES_AT_ONCE else ["snippet"])}


def request_method(searcher: ShardSearcher, options: Mapping[str, Any], name: str, *arguments: Any) -> Any:
    return getattr(searcher.request(**options), name)(*arguments)


def hit_attributes(
    searcher: ShardSearcher, query: Query, names: Sequence[str], docs: list[int]
) -> list[dict[str, Any]]:
    """Some attributes of each of the shard's documents as a hit."""
    hits = Hits(searcher.request(0), query, np.zeros(0, np.int64))
    return [{name: getattr(hit, name) for name in names} for hit in (Hit(hits, doc, 0.0) for doc in docs)]
