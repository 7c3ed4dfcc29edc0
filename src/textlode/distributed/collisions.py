"""Finds the documents that share an id, among any number of segments.

Tasks sort the ids' hashes into buckets, and other tasks find the equal ones in each. Only those reach the driver.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from textlode.core.threads import chunks
from textlode.distributed.cluster import Cluster
from textlode.distributed.shards import Shard
from textlode.index.fields import ID, SOURCE
from textlode.index.lexicon import DOC_BITS, MAX_DOCS, id_keys
from textlode.kernels.strings import Strings, StringTable

BUCKET_IDS = 8_000_000  # a task takes about 70 bytes for each
_SEGMENTS_A_TASK = 32


class Candidates(NamedTuple):
    """One segment's live documents."""

    shard: Shard
    documents: int  # about how many
    is_old: bool  # whether the index had it before this build


class Collisions(NamedTuple):
    """Documents whose id another has too: those of one id together, and in the order of their segments.

    One stands alone if its id is the path of another outdated source, or if only its hash comes again.
    """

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
    """``outdated`` has the sources that are being read again."""
    buckets = max(1, -(-sum(own.documents for own in segments) // BUCKET_IDS))
    runs = chunks(len(segments), max(1, min(_SEGMENTS_A_TASK, len(segments) // cluster.cores)))
    jobs = [(start, segments[start:stop], buckets) for start, stop in runs if start < stop]
    jobs.append((0, [], buckets))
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
    return Collisions(groups[order], numbers[order], docs[order], *(own.take(order) for own in (ids, sources, rows)))


def _hashes(job: tuple[int, Sequence[Candidates], int], outdated: list[str]) -> list[np.ndarray]:
    """For each bucket, a row of the ids' hashes, one of places (segment << DOC_BITS | document) and one of owners.

    An owner is the hash of a source, plus 1 if the source only has a claim on the id: it is the id of one of its
    outdated documents, or its own path. A job without segments gives those paths, at the place -1.
    """
    first, segments, buckets = job
    found, without = [], StringTable(outdated)
    if not segments:
        paths = id_keys(Strings.of(outdated))
        found.append(np.stack([paths, np.full(len(paths), -1), paths + 1]))
    for number, (shard, _, is_old) in enumerate(segments, first):
        reader = shard.open().segments[0]
        sources, docs = reader.segment.column(SOURCE), np.flatnonzero(reader.live)
        owners = id_keys(sources.values) + ((without.find(sources.values) >= 0) & is_old)
        found.append(
            np.stack([id_keys(reader.segment.ids)[docs], number << DOC_BITS | docs, owners[sources.codes[docs]]])
        )
    rows = np.concatenate(found, axis=1)
    bucket = (rows[0] >> DOC_BITS) % buckets
    order = np.argsort(bucket.astype(np.min_scalar_type(buckets)), kind="stable")
    return np.split(rows[:, order], np.cumsum(np.bincount(bucket, minlength=buckets))[:-1], axis=1)


def _repeated(*parts: np.ndarray) -> np.ndarray:
    """The places of the documents whose hash comes again, other than as a claim of their own source."""
    rows = np.concatenate(parts, axis=1)
    ordered = np.sort(rows[0])
    rows = rows[:, np.isin(rows[0], ordered[1:][ordered[1:] == ordered[:-1]])]
    hashes, places, owners = rows[:, np.lexsort((rows[2], rows[0]))]
    is_own_claim = owners[1:] == owners[:-1] | 1
    repeated = hashes[1:][(hashes[1:] == hashes[:-1]) & ~is_own_claim]
    return places[np.isin(hashes, repeated) & (places >= 0)]


def _cells(job: tuple[Shard, np.ndarray], names: list[str]) -> dict[str, Strings]:
    shard, docs = job
    return shard.open().segments[0].segment.cells(np.array(docs), list(dict.fromkeys(names)))
