"""An index's embeddings on a cluster: tasks make them by segment, and each shard scans its own."""

import pickle
from collections.abc import Generator, Sequence
from typing import TypeAlias

import numpy as np

from textlode.distributed.shard_client import Shards
from textlode.distributed.shard_server import ShardSearcher
from textlode.distributed.shards import Shard, each_segment
from textlode.index.snapshot import Snapshot
from textlode.index.vector_store.vector_index import Cosines
from textlode.search.rankings.meaning.embeddings import Batch, Embedded, Embeddings, Function, embed_documents

State: TypeAlias = tuple[tuple[str | None, int], ...]  # each segment's token and number of vectors

_DOCUMENTS_A_TASK = 512


class ClusterEmbeddings(Embeddings):
    """The driver alone writes vectors, as it would without a cluster, and shards read them from the shared files."""

    def __init__(self, snapshot: Snapshot, shards: Shards) -> None:
        super().__init__(snapshot, snapshot.directory)
        self._shards = shards

    def _batch_size(self, function: Function) -> int:
        return _DOCUMENTS_A_TASK

    def _embed_batches(self, function: Function, batches: Sequence[Batch]) -> Generator[Embedded, None, None]:
        cluster, segments = self._shards.cluster, each_segment(self.snapshot)
        try:
            cluster.pack(function)
        except (TypeError, pickle.PicklingError):  # It holds something of this process, such as a connection.
            yield from super()._embed_batches(function, batches)
        else:
            yield from cluster.map(_embed, ((segments[number], docs) for number, docs in batches), function)

    def cosines(self, vector: np.ndarray, floor: float = 0) -> Cosines:
        """The driver scans only if the shards have other vectors, as when it could not write those that it made."""
        state = _state(self)
        answers = self._shards.ask_all(_cosines, state, vector, floor)
        if tuple(segment for own, _ in answers for segment in own) != state:
            return super().cosines(vector, floor)
        return Cosines(np.concatenate([cosines for _, cosines in answers]))


def _state(embeddings: Embeddings) -> State:
    return tuple((embeddings.info.get("token"), len(own.codes)) for own in embeddings.vector_index.segments)


def _embed(job: tuple[Shard, np.ndarray], function: Function) -> Embedded:
    shard, docs = job
    return embed_documents(function, shard.open().segments[0].segment, docs)


def _cosines(searcher: ShardSearcher, state: State, vector: np.ndarray, floor: float) -> tuple[State, np.ndarray]:
    """The shard reads its vectors again whenever the driver's ``state`` is new."""
    embeddings = searcher.vectors(state, lambda: Embeddings(searcher.snapshot, searcher.snapshot.directory))
    if embeddings.info.get("token") != state[0][0]:  # They may have other dimensions.
        return (), np.zeros(0, np.float32)
    return _state(embeddings), embeddings.vector_index.cosines(vector, floor)
