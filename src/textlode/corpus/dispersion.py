"""Where a dictionary's matches lie, and how evenly. The functions that take ``Tokens`` are steps for partitions."""

from collections import Counter
from typing import Any

import numpy as np

from textlode.corpus.patterns import Matcher
from textlode.corpus.tokens import Tokens
from textlode.kernels.strings import StringTable
from textlode.vectors.features import WordGrams, packed

PER = 1000  # tokens, in a rate
_PARTS = 100


def offsets(tokens: Tokens, matcher: Matcher) -> list[np.ndarray]:
    """For each category, how many tokens come before each of its matches."""
    found = matcher.find(tokens)
    places = found.places[np.argsort(found.categories.astype(np.min_scalar_type(matcher.categories)), kind="stable")]
    ends = np.bincount(found.categories, minlength=matcher.categories).cumsum()
    return [tokens.offsets(np.sort(own)) for own in np.split(places, ends[:-1])]


def matched_runs(tokens: Tokens, matcher: Matcher) -> Counter[tuple[int, tuple[int, ...]]]:
    """How often each category matches each run of terms."""
    found, runs = matcher.find(tokens), Counter[tuple[int, tuple[int, ...]]]()
    for size in np.flatnonzero(np.bincount(found.sizes)).tolist():
        own = found.sizes == size
        cells = [found.categories[own], *(tokens.terms[found.places[own] + step] for step in range(size))]
        keys = StringTable()
        counts = np.bincount(keys.add(packed(np.column_stack(cells).ravel(), len(cells[0]), size + 1)))
        for (category, *terms), count in zip(
            WordGrams(size + 1).terms(keys.strings).tolist(), counts.tolist(), strict=True
        ):
            runs[category, tuple(terms)] = count
    return runs


def spread(offsets: np.ndarray, lengths: np.ndarray) -> dict[str, Any]:
    """The figures of one category, from its ascending offsets and the documents' lengths."""
    counts, tokens = np.diff(np.searchsorted(offsets, lengths.cumsum()), prepend=0), int(lengths.sum())
    return {
        "count": len(offsets),
        "rate": len(offsets) * PER / tokens,
        "documents": int(np.count_nonzero(counts)),
        "dp": deviation_of_proportions(counts, lengths),
        "juilland_d": juillands_d(offsets, tokens),
    }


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
