"""Sentence embeddings: a model run by ONNX Runtime, and the passages that it is given."""

from textlode.encoders.model import DEFAULT_MODEL, SentenceModel

__all__ = ["DEFAULT_MODEL", "SentenceModel"]
