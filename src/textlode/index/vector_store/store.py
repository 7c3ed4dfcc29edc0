"""Finds a space's vectors among the committed and the cached files, and moves them from the cache into a commit."""

from collections.abc import Mapping

from textlode.index.array_file import Contents
from textlode.index.commit import Change, commit
from textlode.index.directory import Directory
from textlode.index.snapshot import Snapshot
from textlode.index.vector_store.cache import VectorCache
from textlode.index.vector_store.garbage import live_files
from textlode.index.vector_store.merge import layered
from textlode.index.vector_store.names import EMBEDDINGS, PREFIX, in_space, segment_files, vectors_name
from textlode.index.vector_store.quantized import QuantizedVectors


class VectorStore:
    """One space's ``header`` and the files of its ``segments``, as the reader of a snapshot finds them."""

    def __init__(self, directory: Directory, snapshot: Snapshot, space: str) -> None:
        self.directory, self._space = directory, space
        cached = VectorCache(directory).read(space)  # first, since a writer moves files from there into a commit
        self._latest = Snapshot.latest(directory, snapshot)
        self.is_current = snapshot.manifest.segments == self._latest.manifest.segments
        committed = self._latest.attachments if self.is_current else snapshot.attachments | self._latest.attachments
        files = layered(in_space(committed, space), cached)
        self.header = files.get(space)
        self.segments = segment_files(files, space)
        self._tokens = [own[space].info["token"] for own in (committed, cached) if space in own]

    def attachments(self, vectors: Mapping[str, QuantizedVectors], header: Contents | None) -> dict[str, Contents]:
        """The files that store some segments' vectors. A new ``header`` replaces those that this store has seen."""
        current = header or self.header
        assert current
        named = {vectors_name(self._space, current, segment): own.contents() for segment, own in vectors.items()}
        if header:
            self._tokens.append(header.info["token"])
            named[self._space] = Contents(header.info | {"replaces": self._tokens}, header.sections)
        return named

    def cache(self, vectors: Mapping[str, QuantizedVectors], header: Contents | None, strict: bool = False) -> None:
        """Put ``attachments`` in the cache. ``strict`` is as for ``VectorCache.update``."""
        files = {name: contents.in_memory() for name, contents in self.attachments(vectors, header).items()}
        VectorCache(self.directory).update(self._latest, files, strict)
        self.header = files.get(self._space, self.header)


def has_cached_embeddings(directory: Directory) -> bool:
    return bool(VectorCache(directory).read(EMBEDDINGS))


def commit_vectors(directory: Directory, known: Snapshot) -> Snapshot:
    """Commit the cached embeddings, move embeddings to their documents' new segments, and collect garbage.

    Needs the writer's lock. Returns the newest commit.
    """
    cache = VectorCache(directory)
    cached = cache.read(EMBEDDINGS)
    latest = Snapshot.latest(directory, known)
    committed = in_space(latest.attachments, PREFIX)
    files = live_files(latest, layered(committed, cached))
    changes: dict[str, Contents | None] = dict.fromkeys(committed.keys() - files.keys())
    changes |= {name: file.contents() for name, file in files.items() if file is not committed.get(name)}
    if changes:
        latest = commit(directory, Change(attachments=changes), latest)
    cache.update(latest, {})
    return latest
