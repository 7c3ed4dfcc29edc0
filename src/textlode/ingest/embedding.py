"""Gives an index its vectors ahead of a search: from a model, a function, or the user."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from textlode.core.errors import InputError, LockedError
from textlode.index import cells
from textlode.index.directory import WRITER, Directory
from textlode.index.snapshot import Ids, Snapshot
from textlode.index.vector_store.merge import text_keys
from textlode.index.vector_store.names import EMBEDDINGS
from textlode.index.vector_store.quantized import QuantizedVectors
from textlode.index.vector_store.store import VectorStore, commit_vectors, has_cached_embeddings
from textlode.index.writer import Writing
from textlode.search.query.restrictions import resolve_field
from textlode.search.rankings.meaning.embeddings import Embeddings, Model, as_function, as_vectors, describe
from textlode.search.rankings.meaning.models import default_model


def store_vectors(
    shown: Snapshot, writing: Writing, model: Model | None, vectors: Any, ids: Ids | None, replace: bool
) -> int:
    """Commit the user's own vectors for documents of ``shown``, and return how many documents got them."""
    function = None if model is None else as_function(model)
    docs, rows = _own_vectors(shown, vectors, ids)
    owners = shown.cells(docs, ["id"])["id"]
    with writing() as writer:
        embeddings = Embeddings(writer.draft, writer.directory)
        count = _supply(embeddings, writer.draft.require(owners), rows, function, replace)
        for name, contents in embeddings.attachments().items():
            writer.attach(name, contents)
    return count


def make_vectors(directory: Directory, embeddings: Embeddings, model: Model | None, replace: bool) -> int:
    """Embed the documents that have no vector, or with ``replace`` all, and return how many they were."""
    if replace:
        function = as_function(model or embeddings.info.get("model") or default_model(embeddings.snapshot))
        embeddings.restart(function)
        embeddings.accept(function)
    elif not (accepted := embeddings.function(model)):
        raise InputError("The index's vectors came from you. Give the model or function too, or more vectors.")
    elif (known := describe(function := accepted))["model"] not in (None, embeddings.info["model"]):
        embeddings.revise(**known)
    count = embeddings.fill(function, strict=True)
    # The slow work went to the cache and kept no writer waiting. If one is at work, it commits that work.
    if has_cached_embeddings(directory):
        with suppress(LockedError), directory.lock(WRITER):
            commit_vectors(directory, embeddings.snapshot)
    return count


def top_up_vectors(directory: Directory, snapshot: Snapshot) -> int:
    """Embed the documents that have no vector, if others have some and what made those is at hand."""
    if not VectorStore(directory, snapshot, EMBEDDINGS).header:
        return 0
    embeddings = Embeddings(snapshot, directory)
    return make_vectors(directory, embeddings, None, replace=False) if embeddings.function(None) else 0


def _own_vectors(snapshot: Snapshot, vectors: Any, ids: Ids | None) -> tuple[np.ndarray, np.ndarray]:
    """Each vector's document, and the vectors."""
    docs = np.flatnonzero(snapshot.live) if ids is None else snapshot.require(ids)
    if isinstance(vectors, os.PathLike) or (isinstance(vectors, str) and vectors.lower().endswith(".npy")):
        try:
            vectors = np.load(Path(vectors).expanduser(), allow_pickle=False)
        except (OSError, ValueError, EOFError) as error:
            reason = getattr(error, "strerror", None) or "it is not a matrix written by numpy.save"
            raise InputError(f"Cannot read {vectors}: {reason}.") from error
    elif isinstance(vectors, str):
        name = resolve_field(vectors, dict.fromkeys(snapshot.names, "") | snapshot.fields, stored_too=True)
        values = list(map(cells.decode, cells.split(snapshot.cells(docs, [name])[name])))
        docs, vectors = docs[np.array(list(map(bool, values)), bool)], list(filter(None, values))
    elif isinstance(vectors, Mapping):
        docs, vectors = snapshot.require(list(vectors)), list(vectors.values())
    return docs, as_vectors(vectors, len(docs), "The vectors")


def _supply(embeddings: Embeddings, docs: np.ndarray, vectors: np.ndarray, function: Any, replace: bool) -> int:
    if replace or not embeddings.info:
        embeddings.restart(function, own=True)
    elif not embeddings.info["own"]:
        raise InputError(
            "The index has vectors from a model. To put yours in their place, use replace=True (--replace)."
        )
    embeddings.check(vectors)
    for number, (span, reader) in enumerate(embeddings.snapshot.spans()):
        rows = np.flatnonzero((docs >= span.start) & (docs < span.stop))
        if len(rows):
            rows = rows[np.argsort(docs[rows], kind="stable")]
            own, counts = np.unique(docs[rows] - span.start, return_counts=True)
            embeddings.disown(keys := text_keys(reader.segment, own))
            embeddings.put(number, own, QuantizedVectors.of(vectors[rows], counts, keys))
    return len(np.unique(docs))
