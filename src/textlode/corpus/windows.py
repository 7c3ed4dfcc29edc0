"""Counts the words that stand near others. Each pair of tokens counts once, and no window leaves its field."""

from itertools import pairwise
from typing import Any

import numpy as np

from textlode.core.threads import parallel_map
from textlode.corpus.patterns import Matcher
from textlode.corpus.tokens import Tokens
from textlode.kernels.jit import kernel

WIDEST = 1000  # tokens on one side
_STEPS_A_JOB = 1 << 21


def around_matches(tokens: Tokens, matcher: Matcher, left: int, right: int) -> np.ndarray:
    """How often each term stands to the left of a match (row 0), and to its right (row 1)."""
    found, counts = matcher.find(tokens), np.zeros((2, tokens.gap), np.int64)
    every, one_row = np.arange(tokens.gap, dtype=np.int32), np.array([0, len(found.places)])
    for side, places, reach in (0, found.places, (left, 0)), (1, found.places + found.sizes - 1, (0, right)):
        _, terms, values, _ = _neighbors(tokens.terms, places, one_row, *reach, every, 0, tokens.gap)
        counts[side, terms] = values
    return counts


def pairs_in_windows(tokens: Tokens, chosen: np.ndarray, window: int) -> tuple[Any, np.ndarray, int]:
    """For some ascending terms: how often each stands near a later one, and near any token; and that for all tokens."""
    from scipy.sparse import csr_array

    columns = np.full(tokens.gap + 1, -1, np.int32)
    columns[chosen] = np.arange(len(chosen))
    places, starts = _by_column(tokens.terms, columns, len(chosen))
    cuts = np.searchsorted(starts, np.arange(0, starts[-1], _STEPS_A_JOB // window)).tolist()

    def counted(rows: tuple[int, int]) -> tuple[np.ndarray, ...]:
        own = starts[rows[0] : rows[1] + 1]
        return _neighbors(tokens.terms, places, own, window, window, columns[:-1], rows[0] + 1, len(chosen))

    parts = parallel_map(counted, pairwise(sorted({0, *cuts, len(chosen)})))
    sizes, indices, values, totals = map(np.concatenate, zip(*parts, strict=True))
    lengths = np.diff(tokens.starts) - 1
    reach = np.minimum(lengths, window)
    everything = int((reach * (2 * lengths - reach - 1)).sum())
    return csr_array((values, indices, np.append(0, sizes.cumsum())), (len(chosen),) * 2), totals, everything


def pairs_in_documents(tokens: Tokens, chosen: np.ndarray) -> tuple[Any, np.ndarray, int]:
    """As ``pairs_in_windows``, but counting the documents that have both terms, those that have each, and all."""
    from scipy.sparse import triu

    present = tokens.matrix[:, chosen].sign()
    return triu(present.T @ present, 1, "csr"), present.sum(axis=0), present.shape[0]


@kernel
def _by_column(terms: np.ndarray, columns: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The places of the tokens that have a column, sorted by it, and where each column's start."""
    starts = np.zeros(width + 2, np.int64)
    for term in terms:
        starts[columns[term] + 2] += columns[term] >= 0
    for column in range(width):
        starts[column + 2] += starts[column + 1]
    places = np.empty(starts[width + 1], np.int64)
    for place in range(len(terms)):
        column = columns[terms[place]]
        if column >= 0:
            places[starts[column + 1]] = place
            starts[column + 1] += 1
    return places, starts[: width + 1]


@kernel
def _neighbors(
    terms: np.ndarray,
    places: np.ndarray,
    starts: np.ndarray,
    left: int,
    right: int,
    columns: np.ndarray,
    least: int,
    width: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Count the tokens around ``places``, which ``starts`` divides into rows. Row r keeps columns from ``least`` + r.

    Returns each row's number of entries, the entries' columns and counts, and all the tokens around each row.
    """
    rows, gap = len(starts) - 1, len(columns)
    room = min((starts[rows] - starts[0]) * (left + right), rows * width) + 1
    sizes, totals = np.zeros(rows, np.int64), np.zeros(rows, np.int64)
    indices, values, seen = np.empty(room, np.int32), np.empty(room, np.int64), np.zeros(width + 1, np.int64)
    end = 0
    for row in range(rows):
        first, around = end, 0
        for place in places[starts[row] : starts[row + 1]]:
            for step, reach in (-1, left), (1, right):
                for distance in range(1, reach + 1):
                    term = terms[place + step * distance]
                    if term == gap:
                        break
                    is_kept = columns[term] >= least + row
                    column = columns[term] if is_kept else width
                    indices[end] = column
                    end += is_kept & (seen[column] == 0)
                    seen[column] += 1
                    around += 1
        for entry in range(first, end):
            values[entry], seen[indices[entry]] = seen[indices[entry]], 0
        sizes[row], totals[row] = end - first, around
    return sizes, indices[:end], values[:end], totals
