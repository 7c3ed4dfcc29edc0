"""Applies a saved classifier, topic model or clusterer to a table of documents."""

import os
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from textlode.api.classification import laid_out, not_a_classifier, predict_labels
from textlode.core.errors import InputError
from textlode.core.model_file import load
from textlode.models.classifier import Classifier
from textlode.models.clusterer import Clusterer
from textlode.models.topic_model import TopicModel
from textlode.reading.columns import from_values

Predictor = Classifier | TopicModel | Clusterer


def load_predictor(path: str | os.PathLike[str]) -> Predictor:
    model = load(path)
    if not isinstance(model, Predictor):
        raise not_a_classifier(path, model)
    return model


def predict_table(
    model: Predictor, table: pa.Table, *, text: Sequence[str] = (), words: int = 0, layout: str = "sheet"
) -> pa.Table:
    """The documents with their labels, topics or clusters. The options are those of ``predict_labels``."""
    if isinstance(model, Classifier):
        return predict_labels(model, table, text=text, words=words, layout=layout)
    if words:
        raise InputError(f"Only a classifier explains its answers, and this model has {model.kind}s. Drop --explain.")
    if isinstance(model, TopicModel):
        mixtures = model.transform(table)
        added = theme_columns(model, model.main_topics(mixtures), mixtures.max(axis=1))
        added |= {} if layout == "brief" else mixture_columns(mixtures)
    else:
        labels = model.predict(table)
        added = theme_columns(model, labels, model.transform(table)[np.arange(len(table)), labels])
    return laid_out(table, table, model.fields, added, layout)


def theme_columns(model: TopicModel | Clusterer, labels: np.ndarray, scores: np.ndarray) -> dict[str, pa.Array]:
    """Each document's cluster or main topic, its name and its score. The label -1 gives blanks."""
    names = [*model.names_, None]
    return {
        model.kind: from_values([label if label >= 0 else None for label in labels.tolist()]),
        f"{model.kind}_name": from_values([names[label] for label in labels.tolist()]),
        "score": pa.array(scores.astype(float).round(4)),
    }


def mixture_columns(mixtures: np.ndarray) -> dict[str, pa.Array]:
    return {f"topic_{number}": pa.array(shares.astype(float).round(4)) for number, shares in enumerate(mixtures.T)}
