"""Gives an index its vectors ahead of a search: from a model, a function, or the user."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from textlode.core.errors import InputError, LockedError
from textlode.embed import DEFAULT_MODEL
from textlode.index import cells
from textlode.index.directory import WRITER
from textlode.index.snapshot import Ids, Snapshot
from textlode.index.vector_store.merge import text_keys
from textlode.index.vector_store.quantized import QuantizedVectors
from textlode.index.vector_store.store import commit_vectors, has_cached_embeddings
from textlode.search.query.restrictions import resolve_field
from textlode.search.rankings.meaning.embeddings import Embeddings, Model, as_function, as_vectors, describe

if TYPE_CHECKING:
    from textlode.api.index import Index


def embed(index: "Index", model: Model | None, vectors: Any, ids: Ids | None, replace: bool) -> int:
    """See ``Index.embed``."""
    if ids is not None and (vectors is None or isinstance(vectors, str | Mapping)):
        raise InputError("ids name the rows of a matrix of vectors. Give that too, or leave them out.")
    function = None if model is None else as_function(model)
    count = 0
    if vectors is not None:
        docs, rows = _own_vectors(index.snapshot, vectors, ids)
        owners = index.snapshot.cells(docs, ["id"])["id"]
        with index.writing() as writer:
            embeddings = Embeddings(writer.draft, index.directory)
            count = _supply(embeddings, writer.draft.require(owners), rows, function, replace)
            for name, contents in embeddings.attachments().items():
                writer.attach(name, contents)
    index.refresh()
    try:
        if vectors is None or function:
            embeddings = Embeddings(index.snapshot, index.directory)
            if vectors is None and replace:
                function = function or as_function(embeddings.info.get("model") or DEFAULT_MODEL)
                embeddings.restart(function)
                embeddings.accept(function)
            elif not (function := embeddings.function(function)):
                raise InputError("The index's vectors came from you. Give the model or function too, or more vectors.")
            elif (known := describe(function))["model"] not in (None, embeddings.info["model"]):
                embeddings.revise(**known)
            count += embeddings.fill(function, strict=True)
            # The slow work went to the cache and kept no writer waiting. If one is at work, it commits that work.
            if has_cached_embeddings(index.directory):
                with suppress(LockedError), index.directory.lock(WRITER):
                    commit_vectors(index.directory, index.snapshot)
    finally:
        index.refresh()
    return count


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
    for number, (span, part) in enumerate(embeddings.snapshot.spans()):
        rows = np.flatnonzero((docs >= span.start) & (docs < span.stop))
        if len(rows):
            rows = rows[np.argsort(docs[rows], kind="stable")]
            own, counts = np.unique(docs[rows] - span.start, return_counts=True)
            embeddings.disown(keys := text_keys(part.segment, own))
            embeddings.put(number, own, QuantizedVectors.of(vectors[rows], counts, keys))
    return len(np.unique(docs))
