"""The models that an index gets by default, and how a model tells nonsense."""

import os
import random
import string
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from textlode.core.protocols import StrPath
from textlode.encoders import DEFAULT_MODEL, Encoder, load_encoder
from textlode.index.snapshot import Snapshot
from textlode.index.vector_store.quantized import unit

MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
MULTILINGUAL_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
_FOREIGN_SHARE = 0.1  # of the documents or of the words; below it, the better English models serve more people
_ENGLISH = ("english", "porter", "none")
_NONSENSE_TEXTS = 24


def _is_english(snapshot: Snapshot) -> bool:
    if snapshot.analyzer.language != "auto":
        return snapshot.analyzer.language in _ENGLISH
    return all(sizes[1:].sum() <= _FOREIGN_SHARE * sizes.sum() for sizes in snapshot.sizes)


def default_model(snapshot: Snapshot) -> str:
    return DEFAULT_MODEL if _is_english(snapshot) else MULTILINGUAL_MODEL


def model_for(languages: Mapping[str, int]) -> str:
    """The default for documents that are in no index, given how many have each language."""
    foreign = sum(count for name, count in languages.items() if name not in _ENGLISH)
    return MULTILINGUAL_MODEL if foreign > _FOREIGN_SHARE * sum(languages.values()) else DEFAULT_MODEL


def default_reranker(snapshot: Snapshot, embedded_by: str | None = None) -> str:
    """An English index that was given the multilingual model is asked in other languages."""
    return RERANKER if _is_english(snapshot) and embedded_by != MULTILINGUAL_MODEL else MULTILINGUAL_RERANKER


def load(model: StrPath) -> Encoder:
    return load_encoder(os.fspath(model))


@lru_cache(maxsize=2)
def nonsense(encoder: Encoder) -> np.ndarray:
    """Where a model puts queries of random letters, as a unit vector.

    Models' cosines have no common scale, so this is the yardstick: a query that is much nearer to it than to any
    document means nothing here.
    """
    chance = random.Random(0)

    def word() -> str:
        return "".join(chance.choices(string.ascii_lowercase, k=chance.randint(4, 9)))

    texts = [" ".join(word() for _ in range(1 + number % 3)) for number in range(_NONSENSE_TEXTS)]
    return unit(encoder.queries(texts).sum(axis=0))
