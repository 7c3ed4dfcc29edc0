"""Documents that are copies, or nearly copies, of others."""

from dataclasses import dataclass

import numpy as np

from textlode.analysis import Analyzer
from textlode.cluster.canopies import find_canopies
from textlode.core.errors import check_number
from textlode.models.documents import Documents, Fields, language_of, read_texts
from textlode.models.vectorizer import Vectorizer

THRESHOLD = 0.85


@dataclass
class Duplicates:
    """The positions of a document and of its later copies, and each one's similarity to that first."""

    documents: list[int]
    similarities: list[float]


def find_duplicates(
    docs: Documents, threshold: float = THRESHOLD, *, language: str | Analyzer | None = None, fields: Fields = None
) -> list[Duplicates]:
    """Groups of near-duplicates, the largest first.

    Similarity is the cosine between two documents' sets of words and of adjacent pairs of words. Each document
    joins the first earlier one that is at least ``threshold`` similar and is no copy itself, so groups never
    chain. Documents without words are in no group.
    """
    check_number("threshold", threshold, most=1)
    texts = read_texts(docs, fields)
    if not texts.strings.offsets[-1] - texts.strings.offsets[0]:
        return []
    rows = Vectorizer("boolean", features=["words", "words:2"], language=language_of(docs, language)).fit_rows(texts)
    members, groups = find_canopies(rows, threshold).members, []
    for number in np.argsort(-members.lengths, kind="stable")[: np.count_nonzero(members.lengths > 1)].tolist():
        group = members.slice(number, number + 1)
        order = group.indices.argsort()
        groups.append(Duplicates(group.indices[order].tolist(), group.data[order].astype(float).round(4).tolist()))
    return groups
