"""Where a dictionary's matches lie, and how evenly. The functions that take ``Tokens`` are steps for partitions."""

from collections import Counter

import numpy as np

from textlode.corpus.patterns import Matcher
from textlode.corpus.tokens import Tokens

_PARTS = 100


def counts(tokens: Tokens, matcher: Matcher) -> np.ndarray:
    return matcher.count(tokens)


def offsets(tokens: Tokens, matcher: Matcher) -> list[np.ndarray]:
    """For each category, how many tokens come before each of its matches."""
    found = matcher.find(tokens)
    ends = np.bincount(found.categories, minlength=matcher.categories).cumsum()
    by_category = np.split(found.places[np.argsort(found.categories, kind="stable")], ends[:-1])
    return [tokens.offsets(np.sort(places)) for places in by_category]


def matched_runs(tokens: Tokens, matcher: Matcher) -> Counter[tuple[int, tuple[int, ...]]]:
    """How often each category matches each run of terms."""
    found, runs = matcher.find(tokens), Counter[tuple[int, tuple[int, ...]]]()
    for size in np.flatnonzero(np.bincount(found.sizes)).tolist():
        own = found.sizes == size
        terms = (tokens.terms[found.places[own] + step].tolist() for step in range(size))
        runs.update(zip(found.categories[own].tolist(), zip(*terms, strict=True), strict=True))
    return runs


def deviation_of_proportions(counts: np.ndarray, lengths: np.ndarray) -> float | None:
    """DP (Gries 2008) = ½ Σ |a part's share of the matches − its share of the tokens|."""
    return float(np.abs(counts / counts.sum() - lengths / lengths.sum()).sum() / 2) if counts.any() else None


def juillands_d(offsets: np.ndarray, tokens: int) -> float | None:
    """D = 1 − (σ / μ) / √(n − 1), of the matches in n equal parts of the text."""
    parts = min(_PARTS, tokens)
    if not len(offsets) or parts < 2:
        return None
    counts = np.bincount(offsets * parts // tokens, minlength=parts)
    return max(float(1 - counts.std() / counts.mean() / np.sqrt(parts - 1)), 0.0)
