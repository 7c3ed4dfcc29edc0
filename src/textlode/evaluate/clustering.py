"""How well clusters agree with known classes."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from textlode.core.errors import InputError


def score_clusters(classes: Iterable[object], clusters: Iterable[Hashable]) -> dict[str, float]:
    """``nmi``, ``ari`` and ``purity`` of ``clusters``, over the ``documents`` with exactly one of ``classes``.

    NMI is the mutual information over the mean of the two entropies. ARI is the adjusted Rand index: 0 for chance
    and 1 for a perfect match. Purity is the share of documents that are of their cluster's commonest class.
    """
    from sklearn.metrics.cluster import adjusted_rand_score, contingency_matrix, normalized_mutual_info_score

    classes, clusters = [_only_class(value) for value in classes], list(clusters)
    if len(classes) != len(clusters):
        raise InputError(f"There are {len(classes)} classes but {len(clusters)} clusters. Give one of each a document.")
    known = [number for number, value in enumerate(classes) if value is not None]
    if not known:
        raise InputError("No document has exactly one class, so there is nothing to compare the clusters with.")
    truth, found = (_numbered([values[number] for number in known]) for values in (classes, clusters))
    return {
        "nmi": float(normalized_mutual_info_score(truth, found)),
        "ari": float(adjusted_rand_score(truth, found)),
        "purity": float(contingency_matrix(truth, found, sparse=True).max(axis=0).sum() / len(known)),
        "documents": len(known),
    }


def _only_class(value: Any) -> Any:
    if isinstance(value, list | tuple | np.ndarray):
        value = value[0] if len(value) == 1 else None
    return None if value != value or (isinstance(value, str) and not value.strip()) else value


def _numbered(values: list[Any]) -> np.ndarray:
    numbers: dict[Any, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values])
