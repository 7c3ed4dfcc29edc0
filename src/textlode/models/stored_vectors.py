"""The embeddings that an index has for the documents of a table that was taken from it."""

from typing import Any

import numpy as np

from textlode.core.errors import StorageError
from textlode.documents.origin import index_directory, index_folder
from textlode.index.directory import Directory, Folder
from textlode.index.snapshot import Snapshot, id_strings
from textlode.index.vector_store.merge import text_cells
from textlode.search.rankings.meaning.embeddings import Embeddings, passages_of


class StoredVectors:
    """Vectors by the passages that they were made from, so a table that was changed since never gets wrong ones."""

    def __init__(self, directory: Directory) -> None:
        self._snapshot = Snapshot.latest(directory)
        embeddings = Embeddings(self._snapshot, directory)
        self.info, self._segments = embeddings.info, embeddings.vector_index.segments

    @property
    def model(self) -> str | None:
        """The name of the model that made them, unless that was a user's function."""
        return self.info["model"]

    def of(self, table: Any) -> dict[str, np.ndarray]:
        """Those of the documents that have the ids of a table's rows."""
        docs = self._snapshot.find(id_strings([str(id) for id in table["id"].to_pylist()]))
        return self._of(np.unique(docs[docs >= 0]))

    def sample(self) -> dict[str, np.ndarray]:
        """That of one passage, on which a function can be tried."""
        for (span, _), own in zip(self._snapshot.spans(), self._segments, strict=True):
            for pair in self._of(span.start + np.flatnonzero(np.diff(own.starts))[:1]).items():
                return dict([pair])
        return {}

    def _of(self, docs: np.ndarray) -> dict[str, np.ndarray]:
        found: dict[str, np.ndarray] = {}
        for (span, reader), quantized in zip(self._snapshot.spans(), self._segments, strict=True):
            own = docs[(docs >= span.start) & (docs < span.stop)] - span.start
            for doc, fields in zip(own.tolist(), text_cells(reader.segment, own) if len(own) else [], strict=True):
                passages = passages_of(fields)
                if len(passages) == len(vectors := quantized.vectors(doc)):
                    found.update(zip(passages, vectors[:, : self.info["dimensions"]], strict=True))
        return found


def stored_vectors(docs: Any) -> StoredVectors | None:
    """For what ``held`` gave: its index's vectors, if that has any that a model or a function made."""
    if isinstance(docs, list) or "id" not in docs.column_names:
        return None
    try:
        folder = index_folder(docs.schema)
        directory = Folder(folder) if folder else index_directory(docs.schema)
        stored = None if directory is None else StoredVectors(directory)
    except StorageError:  # the table has outlived its index
        return None
    return stored if stored and stored.info and not stored.info["own"] else None
