"""Finds fields in text, by rules and by learned models."""

from textlode.core.lazy import lazy_exports

__getattr__ = lazy_exports(
    __name__,
    {
        "Rules": ".rules",
        "Span": ".spans",
        "read_examples": ".training_files",
    },
)
