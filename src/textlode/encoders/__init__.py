"""Pretrained transformers, run on ONNX Runtime, and the passages that they are given."""

from textlode.encoders.encoder import DEFAULT_MODEL, Encoder, load_encoder, recorded_encoder
from textlode.encoders.sources import Identity
from textlode.encoders.tagging import TaggedSpan

__all__ = ["DEFAULT_MODEL", "Encoder", "Identity", "TaggedSpan", "load_encoder", "recorded_encoder"]
