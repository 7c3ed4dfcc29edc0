"""Lists the documents that are most worth labelling next."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from textlode.analysis import Analyzer
from textlode.api.classification import Layout, as_trained, laid_out, predict_labels, train_classifier
from textlode.core.errors import InputError, check_number
from textlode.core.progress import notice
from textlode.core.protocols import DocumentsLike, LabelsLike
from textlode.documents.batches import to_table
from textlode.models.base import Embeddings, check_embeddings
from textlode.models.classifier.classifier import Classifier
from textlode.models.classifier.label_columns import label_field, split_labels
from textlode.models.classifier.labels import read_labels
from textlode.models.classifier.learning import Scorer
from textlode.models.classifier.suggestions import candidate_count, doubts, most_useful
from textlode.models.documents import Documents, Fields, language_of, read_texts
from textlode.models.vectorizer import Vectorizer
from textlode.vectors.estimator import check_seed

MOST_SUGGESTIONS = 1000
_MOST_SCORED = 10_000  # of more unlabelled documents, a random sample is looked at
_MOST_COMPARED = 2000  # labelled documents


def suggest(
    docs: DocumentsLike,
    labels: LabelsLike | None = None,
    k: int = 10,
    *,
    model: Classifier | None = None,
    language: str | Analyzer | None = None,
    fields: Fields = None,
    embeddings: Embeddings = False,
    random_state: int = 0,
) -> list[int]:
    """The places of the ``k`` unlabelled documents that are most worth labelling, best first.

    ``labels`` has one for each document, null or blank where there is none yet. ``model`` is a trained classifier;
    without one, one is trained here. Until two classes have labels, the most typical documents are chosen.
    ``fields`` and ``embeddings`` are as for ``Classifier``. A model with embeddings compares documents by its own.
    """
    check_number("k", k, whole=True, most=MOST_SUGGESTIONS)
    check_seed(random_state)
    check_embeddings(embeddings)
    table, language = to_table(docs), language_of(docs, language)
    known = read_labels([None] * len(table) if labels is None else labels)
    if known.total != len(table):
        raise InputError(
            f"There are {len(table):,} documents but {known.total:,} labels. Give None where there is none."
        )
    random = np.random.default_rng(random_state)
    rest = random.permutation(np.delete(np.arange(len(table)), known.rows))[:_MOST_SCORED]
    if not len(rest):
        return []
    if model is None and labels is not None and known.targets.has_enough_classes:
        model = Classifier(language=language, fields=fields, embeddings=embeddings, random_state=random_state)
        model.fit(table, labels)
    weights, count = np.ones(len(rest)), candidate_count(MOST_SUGGESTIONS if model is None else k)
    texts = read_texts(table, fields if model is None else model.fields)
    written = texts.sizes[rest] > 0
    if model is not None:
        together = model.scorer_.reads_links
        chances = model.predict_proba(table)[rest] if together else model.predict_proba(table.take(rest))
        weights = doubts(chances, model.multilabel_)
    best = np.argsort(-weights * written, kind="stable")[:count]
    compared = np.append(rest[best], random.permutation(known.rows)[:_MOST_COMPARED])
    if model is not None and isinstance(model.scorer_, Scorer):  # A pretrained model has no analyser.
        language = model.scorer_.vectorizer.language
    words = Vectorizer("sublinear", language=language)
    rows = words.fit_rows(texts.take(compared)).to_scipy()
    embedder = model and model._embedder
    if embeddings and not embedder:
        from textlode.models.embedder import DocumentEmbedder

        embedder = DocumentEmbedder(embeddings, table, fields if model is None else model.fields, words.space_.analysis)
    if embedder:
        rows = embedder(table.take(compared))
    chosen = most_useful(rows[: len(best)], weights[best], rows[len(best) :], k)
    return compared[chosen].tolist()


def suggest_records(
    docs: Documents,
    label: str | None = None,
    k: int = 10,
    *,
    model: Classifier | None = None,
    text: Sequence[str] = (),
    separator: str | None = None,
    layout: Layout = "records",
    **options: Any,
) -> pa.Table:
    """The suggested records, as ``predict_labels`` gives them. ``label`` names the field of the labels so far.

    With no model and fewer than two classes there are no predictions. ``options`` are those of ``suggest``.
    """
    table, labels = docs if isinstance(docs, pa.Table) else to_table(docs), None
    try:
        label = label_field(table, label or getattr(model, "columns_", {}).get("label"))
    except InputError:
        if label:
            raise
        notice("There is no field of labels, so all documents count as unlabelled. If there is one, give --label.")
    else:
        labels, separator = split_labels(table, label, separator)
    if model is None and labels is not None and read_labels(labels).targets.has_enough_classes:
        model, _ = train_classifier(table, label, text=text, separator=separator, folds=0, **options)
    read = table if text or model is None else as_trained(model, table)
    rows = np.array(suggest(read, labels, k, model=model, **options), np.int64)
    if not len(rows):
        raise InputError(
            "There is nothing to suggest: every document has a label, has no words, or is a copy of one that has."
        )
    if model is None:
        return laid_out(table.take(rows), table.take(rows), options.get("fields"), {}, layout)
    if model.scorer_.reads_links:
        return predict_labels(model, table, text=text, layout=layout).take(rows)
    return predict_labels(model, table.take(rows), text=text, layout=layout)
