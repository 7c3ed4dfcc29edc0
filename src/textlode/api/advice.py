"""Tells when embeddings would clearly help: word counts do badly on short texts, and with few labels."""

import numpy as np

from textlode.documents.table_partitions import rows_of
from textlode.evaluate.classification import ClassificationReport
from textlode.models.classifier.classifier import Classifier
from textlode.models.documents import Documents, Fields, read_texts

_SHORT = 200  # bytes, or about 35 words
_SAMPLE, _FEWEST_TEXTS = 500, 100
_FEW_LABELS = 30  # a class
_GOOD_ENOUGH = 0.95


def advice_on_themes(table: Documents, fields: Fields) -> str | None:
    """A line for one who clusters these documents, or finds their topics, by words alone."""
    if len(table) >= _FEWEST_TEXTS and _are_short(table, fields):
        return "These texts are short, so few share words. --embeddings groups them by meaning, and usually far better."
    return None


def advice_on_training(model: Classifier, table: Documents, report: ClassificationReport | None) -> str | None:
    """A line for one who has trained the default method without embeddings, and got this held-out ``report``."""
    if model.embeddings or model.method != "auto" or not report or report.summary["micro_f1"] >= _GOOD_ENOUGH:
        return None
    if _are_short(table, model.fields):
        return "These texts are short. --embeddings also learns from their meaning, and is usually more accurate."
    if model.examples_ < _FEW_LABELS * len(model.classes_):
        return "There are few labels a class. --embeddings also learns from meaning, and is usually more accurate."
    return None


def _are_short(table: Documents, fields: Fields) -> bool:
    sizes = read_texts(rows_of(table, np.arange(0, len(table), 1 + len(table) // _SAMPLE)), fields).sizes
    return bool(sizes.any() and np.median(sizes[sizes > 0]) < _SHORT)
