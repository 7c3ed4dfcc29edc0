"""An index's sentence embeddings: made by a model or a function when first needed, or given by the user."""

import math
import os
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from textlode.core.display import counted
from textlode.core.errors import InputError
from textlode.core.progress import notice, progress
from textlode.core.threads import chunks, thread_count
from textlode.encoders import Encoder, load_encoder
from textlode.index import cells
from textlode.index.array_file import Contents
from textlode.index.directory import Directory
from textlode.index.joined_text import without_parts
from textlode.index.segment import Segment
from textlode.index.snapshot import Snapshot
from textlode.index.vector_store.merge import merged, missing, text_cells, text_keys
from textlode.index.vector_store.names import EMBEDDINGS, new_header, segment_name
from textlode.index.vector_store.quantized import QuantizedVectors, unit
from textlode.index.vector_store.store import VectorStore
from textlode.index.vector_store.vector_index import Cosines, VectorIndex
from textlode.search.rankings.meaning.models import default_model, load

Function: TypeAlias = Callable[[list[str]], Any]
Model: TypeAlias = str | os.PathLike[str] | Function
Batch: TypeAlias = tuple[int, np.ndarray]  # a segment's number, and some of its documents

MAX_DIMENSIONS = 65_536
_BATCH = 64  # documents read for each thread, and passages given to a user's function, at a time
_SAVE_SECONDS = 60
_SAME_MODEL = 0.25  # the furthest that two builds of one model put a text's unit vectors apart
_MANY = 500
# The function that each open index last accepted, and the token of the vectors that it goes with.
_ACCEPTED: WeakKeyDictionary[Directory, tuple[str, Function]] = WeakKeyDictionary()


def as_function(model: Model) -> Function:
    if isinstance(model, str | os.PathLike):
        return load(model)
    if not callable(model):
        raise InputError("A model is a name on Hugging Face, a folder, or a function from a list of texts to vectors.")
    return model


def as_vectors(given: Any, count: int | None, what: str) -> np.ndarray:
    """Check that some vectors are ``count`` rows of numbers. None asks for one vector, bare or as a row."""
    try:
        vectors = np.asarray(given, np.float32)
    except (TypeError, ValueError):
        raise InputError(f"{what} must be numbers, and as many in each vector.") from None
    if count is None:
        vectors, count = np.atleast_2d(vectors), 1
    if vectors.ndim != 2 or len(vectors) != count or not 0 < vectors.shape[1] <= MAX_DIMENSIONS:
        raise InputError(f"{what} must have {count:,} rows of 1 to {MAX_DIMENSIONS:,} numbers, not {vectors.shape}.")
    if not np.isfinite(vectors).all():
        raise InputError(f"{what} must not hold NaN or infinity. Replace those values first.")
    return vectors


class Embedded(NamedTuple):
    vectors: QuantizedVectors
    dimensions: int  # 0 if the documents have no text


class Embeddings:
    """The vectors of one snapshot's documents. Hold ``searcher.building`` to change them.

    ``info`` has their ``dimensions``, the ``model`` with its ``revision`` and ``fingerprint`` unless that was a
    function, and whether any are the user's ``own``. It is empty until there are vectors.
    """

    def __init__(self, snapshot: Snapshot, directory: Directory) -> None:
        self.snapshot = snapshot
        self._store = VectorStore(directory, snapshot, EMBEDDINGS)
        self.info: dict[str, Any] = self._store.header.info if self._store.header else {}
        self._header: Contents | None = None  # a new one, until it is saved
        self._names = list(map(segment_name, snapshot.segments))
        self._changed = merged(snapshot, self._store.segments)
        vectors = [
            self._changed.get(name) or QuantizedVectors.stored(self._store.segments, live.segment)
            for name, live in zip(self._names, snapshot.segments, strict=True)
        ]
        self.vector_index = VectorIndex(snapshot, vectors)
        self.complete = False
        self._told = False

    def function(self, model: Model | None) -> Function | None:
        """The embedding function: ``model``, if it agrees with the stored vectors, or by default their own model."""
        if not self._store.header:  # forget a model that failed before it made anything
            self.info = {}
        token, accepted = _ACCEPTED.get(self._store.directory, ("", None))
        accepted = accepted if token == self.info.get("token") else None
        if model is None and (accepted or (self.info and not self.info["model"])):
            return accepted
        function = self.own_model() if model is None else as_function(model)
        if function != accepted:
            if not any(own.scales.any() for own in self.vector_index.segments) and not self._made_by(function):
                self.restart(function)
            elif not self._made_by(function):
                self._reconcile(function)
            self.accept(function)
        return function

    def _reconcile(self, function: Function) -> None:
        """Refuse a function that did not make the vectors. Those that 0.1.0 made otherwise are made again."""
        name = self.info["model"]
        same_name = name and name == describe(function)["model"] and not self.info["own"]
        recorded = "revision" in self.info  # 0.1.0 recorded none, and had checksums of another kind.
        advice = "or start again: index.embed(model, replace=True), or 'textlode embed --replace'."
        if same_name and recorded and not self.info["revision"]:
            raise InputError(f"The model {name} has changed since it made the index's vectors. Restore it, {advice}")
        if self._suits(function):
            return
        if recorded or not same_name:
            raise InputError(
                f"The index's vectors were made by {name or 'another model'}, and this one gives others. "
                f"Use that model, {advice}"
            )
        notice(f"{name} now gives other vectors than an earlier textlode stored, so they are being made again.")
        self.restart(function)

    def own_model(self) -> Encoder:
        """The model that made the vectors, as it was then, or else the default for the index's languages."""
        if name := self.info.get("model"):
            return load_encoder(name, revision) if (revision := self.info.get("revision")) else load(name)
        return load(default_model(self.snapshot))

    def accept(self, function: Function) -> None:
        """Use a function for as long as the index is open, without being given it again."""
        _ACCEPTED[self._store.directory] = self.info["token"], function

    def restart(self, function: Function | None, own: bool = False) -> None:
        """Drop all the vectors, to make way for another model's. The stored ones go when the first are saved."""
        self._header = new_header(**describe(function), own=own)
        self.info, self._changed, self.complete = self._header.info, {}, False
        self.vector_index.segments = [QuantizedVectors.blank(len(own)) for own in self.vector_index.segments]

    def _made_by(self, function: Function) -> bool:
        return isinstance(function, Encoder) and function.identity.checksum == self.info.get("fingerprint")

    def _suits(self, function: Function) -> bool:
        """Whether a function made the stored vectors. It is tried on one passage, unless they are the user's own."""
        if self.info["own"]:
            return describe(function)["dimensions"] in (0, self.info["dimensions"])
        live, quantized = next(
            pair
            for pair in zip(self.snapshot.segments, self.vector_index.segments, strict=True)
            if pair[1].scales.any()
        )
        row = int(np.argmax(quantized.scales > 0))
        docs = np.searchsorted(quantized.starts, [row], "right") - 1
        place = row - int(quantized.starts[docs[0]])
        fields = text_cells(live.segment, docs)[0]
        # A vector that came from an index of format 1 was made from a joined text and its parts as well.
        texts = [text for own in (without_parts(fields), fields) for text in _passages(own)[place : place + 1]]
        stored = quantized.vectors(docs[0])[place, : self.info["dimensions"]]
        vectors = _run(function, list(dict.fromkeys(texts)))
        return any(len(own) == len(stored) and np.linalg.norm(unit(own) - stored) < _SAME_MODEL for own in vectors)

    def check(self, vectors: np.ndarray) -> np.ndarray:
        """Refuse vectors of another length than the index's."""
        self._check_dimensions(vectors.shape[1])
        return vectors

    def _check_dimensions(self, dimensions: int) -> None:
        if not self.info["dimensions"]:
            self.revise(dimensions=dimensions)
        if dimensions != self.info["dimensions"]:
            raise InputError(
                f"The index's vectors have {self.info['dimensions']:,} numbers each, and these have "
                f"{dimensions:,}. Make both with the same model."
            )

    def embed_query(self, function: Function, text: str) -> np.ndarray:
        return self.check(_run(function.queries if isinstance(function, Encoder) else function, [text]))[0]

    def cosines(self, vector: np.ndarray, floor: float = 0) -> Cosines:
        return self.vector_index.estimates(vector, floor)

    def fill(self, function: Function | None, strict: bool = False) -> int:
        """Embed the documents that have no vectors, and return how many. The work is saved as it goes."""
        if self.complete or (self._told and not function):
            return 0
        waiting = [missing(*pair) for pair in zip(self.snapshot.segments, self.vector_index.segments, strict=True)]
        count = sum(map(len, waiting))
        if count and not function:
            notice(f"{count:,} documents have no vector, so only their words rank them. Give vectors with index.embed.")
            self._told = True
        elif function:
            if count >= _MANY:
                notice(f"Embedding {count:,} documents. This happens once, and goes on from where it was if stopped.")
            size = self._batch_size(function)
            batches = [
                (number, docs[slice(*span)]) for number, docs in enumerate(waiting) for span in chunks(len(docs), size)
            ]
            self._fill(function, batches, count, strict)
        self.save(strict)
        self.complete = bool(function) or not count
        return count if function else 0

    def _batch_size(self, function: Function) -> int:
        return _BATCH * thread_count() if isinstance(function, Encoder) else _BATCH

    def _embed_batches(self, function: Function, batches: Sequence[Batch]) -> Generator[Embedded, None, None]:
        return (embed_documents(function, self.snapshot.segments[number].segment, docs) for number, docs in batches)

    def _fill(self, function: Function, batches: Sequence[Batch], count: int, strict: bool) -> None:
        """Embed ``count`` documents, and save them every minute. Each tenth that is saved is reported."""
        unsaved: dict[int, list[tuple[np.ndarray, QuantizedVectors]]] = {}

        def save() -> None:
            while unsaved:
                number, made = unsaved.popitem()
                docs, vectors = zip(*made, strict=True)
                self.put(number, np.concatenate(docs), QuantizedVectors.concatenate(vectors))
            self.save(strict)

        started = saved = time.monotonic()
        done = told = 0
        try:
            with progress("Embedding", count) as advance, closing(self._embed_batches(function, batches)) as results:
                for (number, docs), (vectors, dimensions) in zip(batches, results, strict=True):
                    if dimensions:
                        self._check_dimensions(dimensions)
                    unsaved.setdefault(number, []).append((docs, vectors))
                    advance(len(docs))
                    done += len(docs)
                    if time.monotonic() - saved > _SAVE_SECONDS:
                        save()
                        saved = time.monotonic()
                        if told + count / 10 <= done < count:
                            minutes = math.ceil((saved - started) * (count - done) / done / 60)
                            notice(f"Embedded {done:,} of {count:,}. About {counted(minutes, 'minute')} to go.")
                            told = done
        finally:
            if unsaved:
                save()

    def put(self, number: int, docs: np.ndarray, quantized: QuantizedVectors) -> None:
        """Set the vectors of some documents of a segment."""
        segments = self.vector_index.segments
        segments[number] = self._changed[self._names[number]] = segments[number].replaced(docs, quantized)

    def disown(self, keys: np.ndarray) -> None:
        """Drop the vectors that deleted copies of some documents have, so that those are never carried forward."""
        for number, (live, quantized) in enumerate(
            zip(self.snapshot.segments, self.vector_index.segments, strict=True)
        ):
            if len(docs := np.flatnonzero(~live.live & np.isin(quantized.keys, keys))):
                self.put(number, docs, QuantizedVectors.blank(len(docs)))

    def save(self, strict: bool) -> None:
        """Cache what is new. Unless ``strict``, an index that cannot be written keeps it in memory."""
        if self._changed or (self._header and strict):
            self._store.cache(self._changed, self._header, strict)
            self._changed, self._header = {}, None

    def attachments(self) -> dict[str, Contents]:
        """What is new, as files for a writer to commit."""
        return self._store.attachments(self._changed, self._header)

    def revise(self, **info: Any) -> None:
        """Change ``info``, and keep the vectors."""
        self._header = Contents(self.info | info)
        self.info = self._header.info


def describe(function: Function | None) -> dict[str, Any]:
    """The header's description of a model. A user's function has no name or fingerprint."""
    if isinstance(function, Encoder):
        name, revision, checksum = function.identity
        return {"model": name, "revision": revision, "fingerprint": checksum, "dimensions": function.dimensions}
    return {"model": None, "revision": None, "fingerprint": None, "dimensions": 0}


def embed_documents(function: Function, segment: Segment, docs: np.ndarray) -> Embedded:
    """The vectors of some ascending documents of a segment."""
    texts = text_cells(segment, docs)
    pieces = list(map(passages_of, texts))
    passages = [passage for own in pieces for passage in own]
    size = len(passages) or 1 if isinstance(function, Encoder) else _BATCH
    parts = [_run(function, passages[start:stop]) for start, stop in chunks(len(passages), size)]
    if len({part.shape[1] for part in parts}) > 1:
        raise InputError("What the embedding function returns must be numbers, and as many in each vector.")
    vectors = np.concatenate(parts) if parts else np.zeros((0, 0), np.float32)
    counts = np.array([*map(len, pieces)])
    return Embedded(QuantizedVectors.of(vectors, counts, text_keys(segment, docs, texts)), vectors.shape[1])


def _run(function: Function, texts: list[str]) -> np.ndarray:
    return as_vectors(function(texts), len(texts), "What the embedding function returns")


def passages_of(fields: dict[str, bytes]) -> list[str]:
    """What a model reads of a document's ``text_cells``."""
    return _passages(without_parts(fields))


def _passages(fields: dict[str, bytes]) -> list[str]:
    from textlode.encoders.passages import document_passages

    return document_passages({name: cells.as_text(cell) for name, cell in fields.items()})
