"""Sentence embeddings: a model run by ONNX Runtime, and the passages that it is given."""

from textlode.embed.model import DEFAULT_MODEL, SentenceModel

__all__ = ["DEFAULT_MODEL", "SentenceModel"]
