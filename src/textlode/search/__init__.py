"""The query language, matching, rankings, snippets and facets."""

from typing import TYPE_CHECKING

from textlode.core.lazy import lazy_exports

if TYPE_CHECKING:
    from textlode.search.bir import BIR as BIR
    from textlode.search.bm25 import BM25 as BM25
    from textlode.search.hits import Hit as Hit
    from textlode.search.hits import Hits as Hits
    from textlode.search.tfidf import TfIdf as TfIdf

_EXPORTS = {"BIR": ".bir", "BM25": ".bm25", "Hit": ".hits", "Hits": ".hits", "TfIdf": ".tfidf"}
__all__ = list(_EXPORTS)
__getattr__ = lazy_exports(__name__, _EXPORTS)
