"""Applies a saved classifier, topic model or clusterer to a table of documents."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from textlode.api.classification import as_trained, label_columns, laid_out, named
from textlode.api.sources import map_documents
from textlode.core.errors import InputError
from textlode.core.protocols import StrPath
from textlode.documents.batches import stack
from textlode.documents.sheets import as_sheet, sheet_columns
from textlode.documents.spool import Spool
from textlode.documents.table_partitions import TablePartitions
from textlode.models.classifier.classifier import Classifier
from textlode.models.paths import load_named, not_a_classifier
from textlode.models.themes.clusterer import Clusterer
from textlode.models.themes.topic_model import TopicModel

Predictor = Classifier | TopicModel | Clusterer


def load_predictor(path: StrPath) -> Predictor:
    model = load_named(path)
    if not isinstance(model, Predictor):
        raise not_a_classifier(path, model)
    return model


def predict_partitions(
    model: Predictor, docs: Spool | TablePartitions, *, text: Sequence[str] = (), words: int = 0, layout: str = "sheet"
) -> Spool:
    """The documents with their labels, topics or clusters. The options are those of ``predict_labels``."""
    if words and not isinstance(model, Classifier):
        raise InputError(f"Only a classifier explains its answers, and this model has {model.kind}s. Drop --explain.")
    together = model.scorer_.reads_links if isinstance(model, Classifier) else model.method == "phits"
    names = sheet_columns([docs.heading] if isinstance(docs, TablePartitions) else docs) if layout == "sheet" else None
    answer = partial(_answer, model, bool(text), words, layout, names)
    return Spool([answer(stack(docs))]) if together else map_documents(docs, answer)


def _answer(
    model: Predictor, own_text: bool, words: int, layout: str, names: list[str] | None, table: pa.Table
) -> pa.Table:
    if isinstance(model, Classifier):
        added = label_columns(model, read := table if own_text else as_trained(model, table), words)
    else:
        added = _theme_answers(model, read := table, layout != "brief")
    return laid_out(table, read, model.fields, added, layout) if names is None else as_sheet(table, added, names)


def _theme_answers(model: TopicModel | Clusterer, table: pa.Table, in_full: bool) -> dict[str, pa.Array]:
    scores = model.scores(table)
    if isinstance(model, TopicModel):
        added = theme_columns(model, model.main_topics(scores), scores.max(axis=1))
        return added | (mixture_columns(scores) if in_full else {})
    labels = model.predict(table)
    return theme_columns(model, labels, scores[np.arange(len(table)), labels])


def theme_columns(model: TopicModel | Clusterer, labels: np.ndarray, scores: np.ndarray) -> dict[str, pa.Array]:
    """Each document's cluster or main topic, its name and its score. The label -1 gives blanks."""
    return {
        model.kind: named(labels, list(range(len(model.names_)))),
        f"{model.kind}_name": named(labels, model.names_),
        "score": pa.array(scores.astype(float).round(4), from_pandas=True),
    }


def mixture_columns(mixtures: np.ndarray) -> dict[str, pa.Array]:
    return {
        f"topic_{number}": pa.array(shares.astype(float).round(4), from_pandas=True)
        for number, shares in enumerate(mixtures.T)
    }
