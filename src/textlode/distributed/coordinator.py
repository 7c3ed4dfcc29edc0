"""The searcher of an index on a cluster."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from textlode.distributed import shard_server
from textlode.distributed.shard_client import Servers, Shards
from textlode.distributed.sharded_request import ShardedRequest
from textlode.index.snapshot import Snapshot
from textlode.search.query.builder import QueryBuilder
from textlode.search.query.vocabulary import Vocabulary
from textlode.search.rankings.bir import BIR
from textlode.search.rankings.bm25 import BM25
from textlode.search.rankings.cutoff import Cutoff
from textlode.search.rankings.feedback import RM3, Expanded, Rocchio
from textlode.search.rankings.tfidf import TfIdf
from textlode.search.request import Request
from textlode.search.searcher import Searcher

if TYPE_CHECKING:
    from textlode.search.rankings.meaning.embeddings import Embeddings

MOST_BYTES_SCANNED = 4 << 30  # of an index whose words the driver goes through itself, to save a round
_SCANS = ("matching", "near", "containing")  # the questions that go through all the words


class Coordinator(Searcher):
    """Searches one commit through the shards. What they cannot do, it does itself from the shared files."""

    def __init__(self, snapshot: Snapshot, servers: Servers) -> None:
        super().__init__(snapshot, snapshot.directory)
        self.shards = Shards(snapshot, servers)
        if sum(entry.file.size for entry in snapshot.manifest.segments) > MOST_BYTES_SCANNED:
            self.builder = QueryBuilder(_GatheredVocabulary(snapshot, self.shards))

    def _ranker(self, ranking: BM25) -> None:
        return None

    def request(self, k: int = 10, *in_order: Any, **options: Any) -> Request:
        request = ShardedRequest(self, self.shards, k, *in_order, **options)
        return request if _runs_on_shards(request.ranking) else self._alone.request(k, *in_order, **options)

    @cached_property
    def _alone(self) -> Searcher:
        return _Driver(self.snapshot, self.shards)

    def open_embeddings(self) -> "Embeddings":
        return self._alone.open_embeddings()


class _Driver(Searcher):
    """Searches the shared files itself, but leaves embeddings to the cluster."""

    def __init__(self, snapshot: Snapshot, shards: Shards) -> None:
        super().__init__(snapshot, snapshot.directory)
        self._shards = shards

    def open_embeddings(self) -> "Embeddings":
        from textlode.distributed.embedding import ClusterEmbeddings

        return ClusterEmbeddings(self.snapshot, self._shards)


def _runs_on_shards(ranking: Any) -> bool:
    """Whether a ranking needs only ``matcher.collection`` from other shards. A user's subclass may need more."""
    if type(ranking) in (Rocchio, RM3, Expanded, Cutoff):
        return _runs_on_shards(ranking.base)
    return type(ranking) in (BM25, TfIdf, BIR)


class _GatheredVocabulary(Vocabulary):
    def __init__(self, snapshot: Snapshot, shards: Shards) -> None:
        super().__init__(snapshot)
        self._ask = lru_cache(256)(shards.ask_all)

    def gather(self, question: Callable[..., list[Any]], *arguments: Any) -> list[Any]:
        if question.__name__ not in _SCANS:
            return super().gather(question, *arguments)
        return [answer for own in self._ask(shard_server.words, question, arguments) for answer in own]
