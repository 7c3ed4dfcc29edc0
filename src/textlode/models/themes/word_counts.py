"""The words that topics and clusters are made of, and which of them to show a person."""

import numpy as np

from textlode.analysis import Analyzer
from textlode.core.errors import InputError
from textlode.documents.partitions import Partitions
from textlode.documents.row_partitions import RowPartitions
from textlode.kernels.sparse import inverse
from textlode.models.documents import Documents, Fields, analyzer_of, partitioned_texts
from textlode.models.themes.boilerplate import Boilerplate
from textlode.models.vectorizer import Vectorizer
from textlode.vectors.batch import Texts
from textlode.vectors.text_analysis import with_languages

MOST_TERMS = 60_000
_MOST_LOST = 0.05  # the share of documents that cut-offs may leave with no words


def count_words(docs: Documents, language: str | Analyzer, fields: Fields) -> tuple[Vectorizer, RowPartitions]:
    """The vectorizer and the counts that themes are made from."""
    return count_terms(subject_texts(docs, language, fields)[0], language, fields)


def subject_texts(
    docs: Documents, language: str | Analyzer, fields: Fields
) -> tuple[Partitions, Partitions, Boilerplate]:
    """The texts without what tells nothing of their subjects, the texts as they were, and their boilerplate."""
    texts = with_languages(partitioned_texts(docs, fields).keep(), analyzer_of(docs, language))[0]
    boilerplate = Boilerplate(texts)
    return texts.map(boilerplate.removed_from).keep(), texts, boilerplate


def count_terms(texts: Partitions, language: str | Analyzer, fields: Fields) -> tuple[Vectorizer, RowPartitions]:
    """Count terms, leaving out stop words and, where enough is left, terms in very few documents or in nearly all."""
    vectorizer = Vectorizer("count", language=language, fields=fields, stop_words=True, max_features=MOST_TERMS)
    written = texts.sum(_written)
    least = 3 if len(texts) >= 1000 else 2
    for min_df, max_df in [(least, 0.8), (least, 1.0)] if len(texts) >= 30 else []:
        try:
            counts = vectorizer.set_params(min_df=min_df, max_df=max_df).fit_partitions(texts)
        except InputError:
            continue
        if np.count_nonzero(counts.filled) >= (1 - _MOST_LOST) * written:
            return vectorizer, counts
    return vectorizer, vectorizer.set_params(min_df=1, max_df=1.0).fit_partitions(texts)


def _written(texts: Texts) -> int:
    return int(np.count_nonzero(texts.sizes))


def telling_scores(weights: np.ndarray) -> np.ndarray:
    """How well each term tells each theme from the others, given their terms × themes counts.

    With p = p(term | theme) and q a smoothed p(term | the others), the score is p ln(p / q).
    """
    totals, term_totals = weights.sum(axis=0, dtype=float), weights.sum(axis=1, keepdims=True, dtype=float)
    inside = weights * inverse(totals)
    outside = (1.1 * term_totals - weights + 1) / (1.1 * totals.sum() - totals)
    return inside * np.maximum(np.log((inside + 1e-20) / outside), 0.01)


def top_terms(scores: np.ndarray, count: int, weights: np.ndarray | None = None) -> np.ndarray:
    """The terms with the highest scores above zero, best first, once the scores are multiplied by any ``weights``."""
    scores = scores if weights is None else scores * weights
    best = np.flatnonzero(scores >= np.partition(scores, -min(count, len(scores)))[-min(count, len(scores))])
    best = best[np.argsort(-scores[best], kind="stable")][:count]
    return best[scores[best] > 0]


def top_words(scores: np.ndarray, count: int, words: np.ndarray, fit: np.ndarray) -> np.ndarray:
    """``top_terms`` by their ``readability``. Of the terms that languages give one word, only the best is listed."""
    best = top_terms(scores, 2 * count, fit)
    return best[np.sort(np.unique(words[best], return_index=True)[1])[:count]]
