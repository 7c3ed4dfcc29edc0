"""One embedding for each document that a model reads.

Stored and remembered vectors are found by their passage's text, so a changed table never gets stale ones.
"""

from collections.abc import Mapping
from os import PathLike
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import xxhash

from textlode.core.errors import InputError
from textlode.core.progress import progress
from textlode.core.protocols import Embedder
from textlode.core.saveable import Saveable, require
from textlode.core.threads import chunks
from textlode.documents.names import field_name
from textlode.encoders import Encoder, recorded_encoder
from textlode.encoders.passages import document_passages
from textlode.encoders.pooling import unit
from textlode.models.base import Embeddings
from textlode.models.documents import Documents, Fields, field_weights, held, read_texts
from textlode.models.stored_vectors import stored_vectors
from textlode.search.rankings.meaning.embeddings import MAX_DIMENSIONS, as_function, as_vectors
from textlode.search.rankings.meaning.models import model_for
from textlode.vectors.text_analysis import TextAnalysis

_PASSAGES = 3  # of a document, from its start
_CHARACTERS = 8000  # of a field, which is enough for those
_DOCUMENTS_PER_STEP = 256
_MOST_REMEMBERED = 1 << 26  # numbers for each function: 256 MB
_SAME_MODEL = 0.97  # the least cosine between the vectors that two builds of one model give a text
# The vectors that each function has made, by the hashes of their passages. Folds and refits ask for them again.
_REMEMBERED: WeakKeyDictionary[Embedder, dict[int, np.ndarray]] = WeakKeyDictionary()


class DocumentEmbedder(Saveable):
    """Gives each document the mean of its first passages' vectors, at unit length, or zeros if it has no text.

    Args:
        embeddings: as the models take it. True is the model of the index that ``docs`` are from, or else the default
            for the languages that ``analysis`` met.

    Attributes:
        identity: the encoder's name, revision and checksum, or None for a user's function.
    """

    _function: Embedder | None = None

    def __init__(self, embeddings: Embeddings, docs: Documents, fields: Fields, analysis: TextAnalysis) -> None:
        if isinstance(embeddings, bool | np.bool_):
            stored = stored_vectors(held(docs))
            embeddings = (stored and stored.model) or _default_model(analysis)
        function: Any = as_function(embeddings) if isinstance(embeddings, str | PathLike) else embeddings
        self._function = function
        self.identity = tuple(function.identity) if isinstance(function, Encoder) else None
        self.fields = list(field_weights(fields))
        self.dimensions = function.dimensions if isinstance(function, Encoder) else 0

    @property
    def function(self) -> Embedder:
        """What makes the vectors. A loaded model fetches its encoder when it first needs it."""
        if self._function is None:
            if self.identity is None:
                raise InputError(
                    "This model was trained with your own embedding function, which a file cannot hold. "
                    "Give it again: model.set_params(embeddings=function)."
                )
            self._function = recorded_encoder(self.identity)
        return self._function

    def restore(self, function: Embedder) -> None:
        """Give a loaded model the user's function again, or its own encoder from another place."""
        if self._function is None and self.identity is None:
            self._function = function
        elif self.identity and isinstance(function, Encoder) and function.identity.checksum == self.identity[2]:
            self._function, self.identity = function, tuple(function.identity)

    def __call__(self, docs: Documents) -> np.ndarray:
        table = held(docs)
        stored, parts = stored_vectors(table), []
        if stored and not self._made(stored.sample()):
            stored = None
        with progress("Embedding", len(table)) as advance:
            for start, stop in chunks(len(table), _DOCUMENTS_PER_STEP):
                some = table[start:stop]
                pieces = self._passages(some)
                vectors = self._vectors([text for own in pieces for text in own], stored.of(some) if stored else {})
                parts += [sum(vectors[text] for text in own) if own else None for own in pieces]
                advance(stop - start)
        if not self.dimensions:
            raise InputError("The documents have no text to embed: check which field holds it.")
        blank = np.zeros(self.dimensions, np.float32)
        return unit(np.array([blank if part is None else part for part in parts]).reshape(-1, self.dimensions))

    def _passages(self, docs: Documents) -> list[list[str]]:
        names = ["text"]
        if not isinstance(docs, list):
            present = set(map(field_name, docs.column_names))
            names = [name for name in self.fields if field_name(name) in present] or self.fields
        columns = [read_texts(docs, name).strings.tolist() for name in names]
        return [
            document_passages({name: cell[:_CHARACTERS] for name, cell in zip(names, row, strict=True)})[:_PASSAGES]
            for row in zip(*columns, strict=True)
        ]

    def _vectors(self, texts: list[str], stored: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Each text's vector: a stored one, a remembered one, or a new one."""
        vectors = {text: stored[text] for text in texts if text in stored}
        keys = {text: xxhash.xxh3_128_intdigest(text.encode(errors="replace")) for text in texts if text not in stored}
        if not keys:
            return vectors
        try:
            memory = _REMEMBERED.setdefault(self.function, {})
        except TypeError:  # it cannot be hashed, or have a weak reference
            memory = {}
        vectors |= {text: known for text, key in keys.items() if (known := memory.get(key)) is not None}
        if new := [text for text in keys if text not in vectors]:
            vectors |= zip(new, unit(as_vectors(self.function(new), len(new), "The embeddings")), strict=True)
        length = len(vectors[next(iter(keys))])
        self.dimensions = self.dimensions or length
        if any(len(vector) != self.dimensions for vector in vectors.values()):
            raise InputError(f"The embeddings must all have {self.dimensions:,} numbers. Use the same function.")
        if len(memory) * length > _MOST_REMEMBERED:
            memory.clear()
        memory.update({keys[text]: vectors[text] for text in new})
        return vectors

    def _made(self, stored: Mapping[str, np.ndarray]) -> bool:
        """Whether the function gives a passage the vector that an index has for it."""
        own = self._vectors(list(stored), {})
        return any(
            len(own[text]) == len(vector) and own[text] @ vector > _SAME_MODEL for text, vector in stored.items()
        )

    def _verify(self) -> None:
        require(isinstance(self.dimensions, int) and 0 < self.dimensions <= MAX_DIMENSIONS)
        require(all(isinstance(name, str) for name in self.fields))
        require(self.identity is None or (len(self.identity) == 3 and isinstance(self.identity[0], str)))

    def __getstate__(self) -> dict[str, Any]:
        """Another process loads an encoder itself."""
        return self._state() if self.identity else vars(self)


def _default_model(analysis: TextAnalysis) -> str:
    return model_for({analysis.analyzer.in_language(name).language: size for name, size in analysis.languages.items()})
