"""Overviews of a selection: word statistics, topics, clusters and a map.

Each covers every selected document. A ``first_view`` of a large selection comes sooner, from a sample, and its
``whole()`` covers the rest.
"""

from textlode.api.overview import Overview
from textlode.api.selection import Selection
from textlode.api.theme_overview import first_themes
from textlode.api.word_overviews import WordStatistics
from textlode.core.errors import check_choice
from textlode.models.base import Embeddings


def word_report(selection: Selection, *, clean: bool = False, first_view: bool = False) -> Overview:
    """Sizes, Zipf's and Heaps's laws, frequent words and phrases, and the words that set the selection apart.

    ``clean`` is as for ``Corpus``.
    """
    return WordStatistics(selection, clean, first_view)


def theme_report(
    selection: Selection,
    kind: str,
    count: int | None = None,
    trend: str | None = None,
    embeddings: Embeddings = False,
    *,
    first_view: bool = False,
) -> Overview:
    """``topics`` or ``clusters``, each document's place in them, and their shares by a field (by default, the date).

    With the ``kind`` ``map``, the documents are clustered and also have coordinates. ``embeddings`` is as for
    ``Clusterer``. A first view has neither the documents nor the shares.
    """
    check_choice("kind", kind, ("topics", "clusters", "map"))
    overview = first_themes(selection, kind, count, embeddings)
    if first_view:
        return overview
    overview = overview.whole()
    overview.view["documents"] = overview.documents()
    if kind != "map" and (shares := overview.breakdown(trend)):
        overview.view["trend"] = shares
        overview.tables["trends"] = lambda: overview.breakdown_table(trend)
    return overview
