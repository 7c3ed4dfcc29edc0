"""Overviews of a selection: word statistics, topics, clusters and a map. A large selection is sampled."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from textlode.analysis import Analyzer
from textlode.api.browsing import date_field, facet_fields
from textlode.api.corpus_statistics import statistics_charts, statistics_tables
from textlode.api.mining import Collection, Findings
from textlode.api.selection import Selection
from textlode.cluster.layout import plane_layout
from textlode.core.display import Record
from textlode.core.progress import progress
from textlode.documents.export import Results
from textlode.models.base import Embeddings
from textlode.models.documents import read_texts
from textlode.models.themes.word_counts import count_words, readability
from textlode.search.query.restrictions import resolve_field
from textlode.topics.start import damped_weights
from textlode.topics.svd import truncated_svd
from textlode.vectors.statistics import CorpusStatistics
from textlode.vectors.text_analysis import TextAnalysis

# The most documents, and the most words, in a sample.
COUNTED = 30_000, 2_000_000
MODELLED = 5_000, 800_000
_ROWS = 50
_MAP_DIMENSIONS = 50
_THEMES, _FEW_DOCUMENTS = 12, 300  # for few documents the model chooses how many themes; for more, that takes long


@dataclass
class Report:
    """``view`` is what to show, as plain values. ``tables`` can be saved: each is a table, or a function for one."""

    view: Record
    tables: dict[str, Results] = field(default_factory=dict)


def word_report(selection: Selection) -> Report:
    """Sizes, Zipf's and Heaps's laws, frequent words and phrases, and the words that set the selection apart."""
    docs, index_analyzer = selection.docs(), selection.snapshot.analyzer
    analyzer = Analyzer(index_analyzer.language, stem=False, stop_words=index_analyzer.settings["stop_words"])
    sample = selection.sample(docs, *COUNTED)
    others = selection.sample(np.flatnonzero(selection.snapshot.live & ~selection.mask()), *COUNTED)
    with progress("Counting words", 3) as advance:
        texts = read_texts(selection.table(np.append(sample, others), selection.language_fields), selection.text_fields)
        advance(1)
        own = CorpusStatistics(texts.take(np.arange(len(sample))), analyzer)
        whole = CorpusStatistics(texts, analyzer) if len(others) else None
        advance(1)
        names = ["words", "collocations", *(["keywords"] if whole else [])]
        found = statistics_tables(own, whole, names, k=4 * _ROWS, stop_words=False)
    tables = {name: [row for row in rows if _is_wordy(row, own.analysis)][:_ROWS] for name, rows in found.items()}
    charts = [
        {"title": chart.title, "x": chart.x, "y": chart.y}
        | {"lines": {name: np.column_stack(line).tolist() for name, line in chart.lines.items()}}
        for chart in statistics_charts(own)
    ]
    view = {"selected": len(docs), "sampled": len(sample), "summary": own.summary(), "charts": charts}
    return Report(view | tables, dict(tables))


def _is_wordy(row: Record, analysis: TextAnalysis) -> bool:
    """Numbers, lone letters and vague words would crowd the top of every list."""
    return bool(readability(np.array((row.get("word") or row["words"]).split(), object), analysis).min() == 1)


def theme_report(
    selection: Selection, kind: str, count: int | None = None, trend: str | None = None, embeddings: Embeddings = False
) -> Report:
    """``topics`` or ``clusters``, each document's place in them, and their shares by a field (by default, the date).

    With the ``kind`` ``map``, the documents are clustered and also have coordinates. ``embeddings`` is as for
    ``Clusterer``.
    """
    snapshot, docs = selection.snapshot, selection.docs()
    trend = resolve_field(trend, snapshot.fields) if trend else date_field(snapshot)
    extra = facet_fields(snapshot) if kind == "map" else [trend] if trend else []
    sample = selection.sample(docs, *MODELLED)
    with progress("Reading the documents"):
        table = selection.table(sample, [*extra, *selection.language_fields])
        collection = Collection(table, snapshot.analyzer, selection.text_fields)
    count = count or (_THEMES if len(sample) > _FEW_DOCUMENTS else None)
    findings = (collection.topics if kind == "topics" else collection.clusters)(count, embeddings=embeddings)
    documents = _documents(findings)
    themes = [
        {"name": theme.name, "words": theme.words, "size": theme.size, "share": theme.share}
        for theme in findings.model.themes_
    ]
    view: Record = {"selected": len(docs), "sampled": len(sample), "themes": themes, "documents": documents}
    tables = {"summary": findings.summary(), "documents": findings.documents()}
    if kind == "map":
        documents["x"], documents["y"] = document_map(collection, embeddings).round(4).T.tolist()
        view["fields"] = {name: collection.values(name) for name in extra}
        for axis in "xy":
            tables["documents"] = tables["documents"].append_column(axis, [documents[axis]])
    elif trend:
        view["trend"] = {"field": trend, "values": list(map(vars, findings.model.trends(collection.values(trend))))}
        tables["trends"] = findings.trends(trend)
    return Report(view, tables)


def _documents(findings: Findings) -> dict[str, Sequence[Any]]:
    """Columns: each document's id, title, theme (-1 for none), and how well it fits that theme."""
    collection = findings.collection
    return {
        "id": collection.values("id"),
        "title": collection.captions(list(range(len(collection.table)))),
        "theme": findings.model.labels_.tolist(),
        "score": findings.documents()["score"].to_pylist(),
    }


def document_map(collection: Collection, embeddings: Embeddings = False) -> np.ndarray:
    """An (x, y) from 0 to 1 for each document, with documents that share many words near each other.

    With ``embeddings``, as for ``Clusterer``, those of like meaning are. Neighbours are found among all pairs, so time
    grows with the square of the number of documents.
    """
    vectorizer, counts = count_words(collection.table, collection.language, collection.fields)
    if embeddings:
        from textlode.models.embedder import DocumentEmbedder

        embedder = DocumentEmbedder(embeddings, collection.table, collection.fields, vectorizer.space_.analysis)
        vectors = embedder(collection.table)
        return plane_layout(vectors - vectors.mean(axis=0))
    weights = damped_weights(counts.whole(), vectorizer.document_frequencies_, len(counts))
    _, terms = truncated_svd(weights, min(_MAP_DIMENSIONS, max(len(counts) // 4, 2)), rounds=2)
    return plane_layout(weights.to_scipy() @ terms)
