"""The query language, matching, rankings, snippets and facets."""

from typing import TYPE_CHECKING

from textlode.core.lazy import lazy_exports

if TYPE_CHECKING:
    from textlode.search.rankings.bir import BIR as BIR
    from textlode.search.rankings.bm25 import BM25 as BM25
    from textlode.search.rankings.feedback import RM3 as RM3
    from textlode.search.rankings.feedback import Rocchio as Rocchio
    from textlode.search.rankings.meaning.blend import Blend as Blend
    from textlode.search.rankings.meaning.hybrid import Hybrid as Hybrid
    from textlode.search.rankings.meaning.latent import LSI as LSI
    from textlode.search.rankings.meaning.latent import PLSA as PLSA
    from textlode.search.rankings.tfidf import TfIdf as TfIdf
    from textlode.search.results.hits import Hit as Hit
    from textlode.search.results.hits import Hits as Hits

_EXPORTS = {
    "BIR": ".rankings.bir",
    "BM25": ".rankings.bm25",
    "Hit": ".results.hits",
    "Hits": ".results.hits",
    "TfIdf": ".rankings.tfidf",
    "RM3": ".rankings.feedback",
    "Rocchio": ".rankings.feedback",
    "Blend": ".rankings.meaning.blend",
    "Hybrid": ".rankings.meaning.hybrid",
    "LSI": ".rankings.meaning.latent",
    "PLSA": ".rankings.meaning.latent",
}
__all__ = list(_EXPORTS)
__getattr__ = lazy_exports(__name__, _EXPORTS)
