"""Bytes to text, for every reader."""

from functools import lru_cache


@lru_cache(256)
def codec_named(label: str) -> str | None:
    """The Python codec for an encoding's name, or None. As in browsers, ISO-8859-1 stands for Windows-1252."""
    from chardet.registry import REGISTRY, lookup_encoding

    name = lookup_encoding(label.strip("\"' "))
    return name and (REGISTRY[name].superset or name)
