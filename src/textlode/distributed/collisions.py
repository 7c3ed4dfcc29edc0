"""Finds the documents that share an id, among any number of segments.

Tasks sort the ids' hashes into buckets, and other tasks find the equal ones in each. Only those reach the driver.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from textlode.core.strings import Strings, StringTable
from textlode.core.threads import chunks
from textlode.distributed.cluster import Cluster
from textlode.distributed.shards import Shard
from textlode.index.fields import ID, SOURCE
from textlode.index.lexicon import DOC_BITS, MAX_DOCS, id_keys

BUCKET_IDS = 8_000_000  # a task takes about 50 bytes for each
_SEGMENTS_A_TASK = 32


class Candidates(NamedTuple):
    """One segment's live documents."""

    shard: Shard
    documents: int  # about how many
    is_old: bool  # so that its documents of outdated sources do not count


class Collisions(NamedTuple):
    """Documents whose id another has too: those of one id together, and in the order of their segments."""

    groups: np.ndarray
    segments: np.ndarray
    docs: np.ndarray  # in the segment's own numbering
    ids: Strings
    sources: Strings
    rows: Strings  # the id of the table's row, which a passage keeps as its parent

    @property
    def later(self) -> np.ndarray:
        """The places of those that are not the first with their id."""
        return np.flatnonzero(self.groups[1:] == self.groups[:-1]) + 1


def find_collisions(
    cluster: Cluster, segments: Sequence[Candidates], outdated: Collection[str], row_field: str
) -> Collisions:
    buckets = max(1, -(-sum(own.documents for own in segments) // BUCKET_IDS))
    runs = chunks(len(segments), max(1, min(_SEGMENTS_A_TASK, len(segments) // cluster.cores)))
    jobs = [(start, segments[start:stop], buckets) for start, stop in runs]
    places = np.sort(
        np.concatenate([np.zeros(0, np.int64), *cluster.shuffle(_hashes, jobs, buckets, _repeated, list(outdated))])
    )
    numbers, docs = places >> DOC_BITS, places & (MAX_DOCS - 1)
    held, firsts = np.unique(numbers, return_index=True)
    asked = zip((segments[number].shard for number in held.tolist()), np.split(docs, firsts[1:]), strict=False)
    cells = list(cluster.map(_cells, asked, names := [ID, SOURCE, row_field]))
    ids, sources, rows = (Strings.concatenate(own[name] for own in cells) for name in names)
    groups = StringTable().add(ids)
    order = np.argsort(groups, kind="stable")
    order = order[np.bincount(groups)[groups[order]] > 1]  # The others share only a hash.
    return Collisions(groups[order], numbers[order], docs[order], *(own.take(order) for own in (ids, sources, rows)))


def _hashes(job: tuple[int, Sequence[Candidates], int], outdated: list[str]) -> list[np.ndarray]:
    """For each bucket, a row of hashes and a row of places: segment << DOC_BITS | document."""
    first, segments, buckets = job
    found, without = [], StringTable(outdated)
    for number, (shard, _, is_old) in enumerate(segments, first):
        part = shard.open().parts[0]
        sources = part.segment.column(SOURCE)
        barred = sources.having(np.flatnonzero((without.find(sources.values) >= 0) & is_old))
        docs = np.flatnonzero(part.live & ~barred)
        found.append(np.stack([id_keys(part.segment.ids)[docs], number << DOC_BITS | docs]))
    pairs = np.concatenate(found, axis=1)
    bucket = (pairs[0] >> DOC_BITS) % buckets
    order = np.argsort(bucket.astype(np.min_scalar_type(buckets)), kind="stable")
    return np.split(pairs[:, order], np.cumsum(np.bincount(bucket, minlength=buckets))[:-1], axis=1)


def _repeated(*parts: np.ndarray) -> np.ndarray:
    hashes, places = np.concatenate(parts, axis=1)
    ordered = np.sort(hashes)
    return places[np.isin(hashes, ordered[1:][ordered[1:] == ordered[:-1]])]


def _cells(job: tuple[Shard, np.ndarray], names: list[str]) -> dict[str, Strings]:
    shard, docs = job
    return shard.open().parts[0].segment.cells(np.array(docs), list(dict.fromkeys(names)))
