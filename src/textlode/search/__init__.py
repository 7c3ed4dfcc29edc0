"""The query language, matching, rankings, snippets and facets."""

from typing import TYPE_CHECKING

from textlode.core.lazy import lazy_exports

if TYPE_CHECKING:
    from textlode.search.bir import BIR as BIR
    from textlode.search.bm25 import BM25 as BM25
    from textlode.search.feedback import RM3 as RM3
    from textlode.search.feedback import Rocchio as Rocchio
    from textlode.search.hits import Hit as Hit
    from textlode.search.hits import Hits as Hits
    from textlode.search.meaning.blend import Blend as Blend
    from textlode.search.meaning.hybrid import Hybrid as Hybrid
    from textlode.search.meaning.latent import LSI as LSI
    from textlode.search.meaning.latent import PLSA as PLSA
    from textlode.search.tfidf import TfIdf as TfIdf

_EXPORTS = {
    "BIR": ".bir",
    "BM25": ".bm25",
    "Hit": ".hits",
    "Hits": ".hits",
    "TfIdf": ".tfidf",
    "RM3": ".feedback",
    "Rocchio": ".feedback",
    "Blend": ".meaning.blend",
    "Hybrid": ".meaning.hybrid",
    "LSI": ".meaning.latent",
    "PLSA": ".meaning.latent",
}
__all__ = list(_EXPORTS)
__getattr__ = lazy_exports(__name__, _EXPORTS)
