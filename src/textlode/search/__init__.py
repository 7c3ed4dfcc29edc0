"""The query language, matching, rankings, snippets and facets."""

from textlode.core.lazy import lazy_exports

__all__, __getattr__ = lazy_exports(__name__, __file__)
