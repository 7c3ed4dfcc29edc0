"""The rankings by name. Each is imported when it is first used."""

from importlib import import_module
from typing import Any

from textlode.core.errors import check_choice

# Each name's module in this package, and its class there.
RANKINGS = {
    "bm25": ("bm25", "BM25"),
    "tfidf": ("tfidf", "TfIdf"),
    "bir": ("bir", "BIR"),
    "rm3": ("feedback", "RM3"),
    "lsi": ("meaning.latent", "LSI"),
    "plsa": ("meaning.latent", "PLSA"),
    "blend": ("meaning.blend", "Blend"),
    "hybrid": ("meaning.hybrid", "Hybrid"),
    "embedding": ("meaning.nearest", "Embedding"),
}


def ranking_class(name: str) -> Any:
    check_choice("ranking", name, RANKINGS)
    module, own = RANKINGS[name]
    return getattr(import_module(f".{module}", __package__), own)
