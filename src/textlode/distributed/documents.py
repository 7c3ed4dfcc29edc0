"""An index's documents as partitions, a table for each segment."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from textlode.distributed.cluster import Cluster
from textlode.distributed.executors import Stored
from textlode.distributed.shards import Shard, each_segment
from textlode.documents.table_partitions import TablePartitions
from textlode.index.snapshot import Snapshot
from textlode.search.query.tree import EVERYTHING, Boolean
from textlode.search.searcher import Searcher

if TYPE_CHECKING:
    import pyarrow as pa


def tables(cluster: Cluster, snapshot: Snapshot, where: Boolean, names: Sequence[str]) -> TablePartitions:
    """The fields ``names`` of the documents that match. Nothing is read until the partitions are used."""
    shards = each_segment(snapshot)
    if where == EVERYTHING:
        sizes = [reader.live_count for reader in snapshot.segments]
    else:
        sizes = list(cluster.map(_count, shards, where))
    filled = [shard for shard, size in zip(shards, sizes, strict=True) if size] or [Shard.of(snapshot, 0, 0)]
    readers = TablePartitions(Stored(cluster, filled), list(filter(None, sizes)) or [0], names).map(
        _table, where, names
    )
    readers.analyzer = snapshot.analyzer
    return readers


def _matches(snapshot: Snapshot, where: Boolean) -> np.ndarray:
    return np.flatnonzero(snapshot.live if where == EVERYTHING else Searcher(snapshot).filter(where).mask)


def _count(shard: Shard, where: Boolean) -> int:
    return len(_matches(shard.open(), where))


def _table(shard: Shard, where: Boolean, names: Sequence[str]) -> "pa.Table":
    snapshot = shard.open()
    return snapshot.table(_matches(snapshot, where), names)
