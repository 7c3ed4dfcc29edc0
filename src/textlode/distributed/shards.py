"""How an index is cut into shards, and how a worker opens one."""

from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from textlode.core.errors import ClusterError, DamagedFileError
from textlode.index.directory import Folder
from textlode.index.manifest import Manifest
from textlode.index.snapshot import Snapshot


@dataclass(frozen=True)
class Shard:
    """A run of one commit's segments. Its documents are numbered from 0, and in the index from ``base``."""

    path: Path
    manifest: Manifest  # of these segments alone
    base: int = 0

    @classmethod
    def of(cls, snapshot: Snapshot, start: int, stop: int) -> "Shard":
        assert snapshot.directory.path
        manifest = replace(snapshot.manifest, segments=snapshot.manifest.segments[start:stop], attachments={})
        return cls(snapshot.directory.path, manifest, snapshot.bases[start] if start < stop else 0)

    def open(self, *earlier: Snapshot) -> Snapshot:
        folder = Folder(self.path)
        try:
            snapshot = Snapshot(folder, self.manifest, *earlier)
        except DamagedFileError:
            if folder.read_manifest().generation == self.manifest.generation:
                raise
            raise ClusterError(
                f"{self.path} changed while the cluster was reading it. Refresh, and try again."
            ) from None
        if snapshot.analyzer.fingerprint != self.manifest.fingerprint:
            raise ClusterError("A node stems words differently. Install the same textlode and PyStemmer on all nodes.")
        return snapshot


def cut(snapshot: Snapshot, most: int) -> list[Shard]:
    """Up to ``most`` shards with about as many bytes each."""
    sizes = np.array([entry.file.size for entry in snapshot.manifest.segments], np.int64)
    middles = np.cumsum(sizes) - sizes / 2
    cuts = np.searchsorted(middles, sizes.sum() * np.arange(most) / most)
    return [Shard.of(snapshot, *run) for run in pairwise(sorted({*cuts.tolist(), len(sizes)}))]


def each_segment(snapshot: Snapshot) -> list[Shard]:
    return [Shard.of(snapshot, number, number + 1) for number in range(len(snapshot.segments))]
