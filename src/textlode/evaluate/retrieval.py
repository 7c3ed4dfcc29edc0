"""Measures of ranked retrieval, as trec_eval defines them."""

import math
from collections.abc import Mapping


def _discounted(gains: list[int]) -> float:
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))


def measure_ranking(
    scores: Mapping[str, float], judged: Mapping[str, int], k: int = 10, beta: float = 1.0
) -> dict[str, float]:
    """Measure one query's results, given as id to score, against grades, of which those above 0 are relevant.

    Precision, recall, F = (β² + 1) · P · R / (β² · P + R) and nDCG look at the first ``k`` results; average precision
    and reciprocal rank look at all. A grade is its own gain. As in trec_eval, ties go to the greater id.
    """
    ranked = sorted(scores, key=lambda id: (scores[id], id), reverse=True)
    gains = [max(judged.get(id, 0), 0) for id in ranked]
    ideal = sorted((grade for grade in judged.values() if grade > 0), reverse=True)
    ranks = [rank for rank, gain in enumerate(gains, 1) if gain]
    found = sum(rank <= k for rank in ranks)
    precision, recall = found / k, found / (len(ideal) or 1)
    return {
        "precision": precision,
        "recall": recall,
        "f": (beta**2 + 1) * precision * recall / (beta**2 * precision + recall) if found else 0.0,
        "map": sum(seen / rank for seen, rank in enumerate(ranks, 1)) / (len(ideal) or 1),
        "ndcg": _discounted(gains[:k]) / (_discounted(ideal[:k]) or 1),
        "mrr": 1 / ranks[0] if ranks else 0.0,
    }
