"""Finds fields in text, by rules and by learned models."""

from textlode.core.lazy import lazy_exports

__all__, __getattr__ = lazy_exports(__name__, __file__)
