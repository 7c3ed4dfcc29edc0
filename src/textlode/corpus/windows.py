"""Counts the words that stand near others. Each pair of tokens counts once, and no window leaves its field."""

from itertools import pairwise
from typing import Any

import numpy as np

from textlode.core.threads import parallel_map
from textlode.corpus.patterns import Matcher
from textlode.corpus.tokens import Tokens, compressed_rows
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import address, int64, pointer, prefetch

WIDEST = 1000  # tokens on one side
_STEPS_A_JOB = 1 << 20
_LOOK_AHEAD = 8  # places


def around_matches(tokens: Tokens, matcher: Matcher, left: int, right: int) -> np.ndarray:
    """How often each term stands to the left of a match (row 0), and to its right (row 1)."""
    found, counts = matcher.find(tokens), np.zeros((2, tokens.gap), np.int64)
    one_row = np.array([0, len(found.places)])
    for side, places, reach in (0, found.places, (left, 0)), (1, found.places + found.sizes - 1, (0, right)):
        _, terms, values, _ = _neighbors(tokens.terms, places, one_row, *reach, tokens.gap)
        counts[side, terms] = values
    return counts


def pairs_in_windows(tokens: Tokens, chosen: np.ndarray, window: int) -> tuple[Any, np.ndarray, int]:
    """For some terms: how often each stands near each, and near any token; and how often any tokens do."""
    width = len(chosen)
    column_of = np.append(np.full(tokens.gap, width + 1, np.int32), np.int32(width))
    column_of[chosen] = np.arange(width)
    columns = column_of.take(tokens.terms)
    places, starts = _by_column(columns, width)
    cuts = np.searchsorted(starts, np.arange(0, starts[-1], _STEPS_A_JOB // window)).tolist()

    def counted(rows: tuple[int, int]) -> tuple[np.ndarray, ...]:
        return _neighbors(columns, places, starts[rows[0] : rows[1] + 1], window, window, width)

    parts = parallel_map(counted, pairwise(sorted({0, *cuts, width})))
    sizes, indices, values, totals = parallel_map(np.concatenate, zip(*parts, strict=True))
    lengths = np.diff(tokens.starts) - 1
    reach = np.minimum(lengths, window)
    everything = int((reach * (2 * lengths - reach - 1)).sum())
    return compressed_rows(values, indices, sizes, width), totals, everything


def pairs_in_documents(tokens: Tokens, chosen: np.ndarray) -> tuple[Any, np.ndarray, int]:
    """As ``pairs_in_windows``, but counting the documents that have both terms, those that have each, and all."""
    present = tokens.matrix[:, chosen].sign()
    return (present.T @ present).tocsr(), present.sum(axis=0), present.shape[0]


@kernel
def _by_column(columns: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The places of the tokens whose column is under ``width``, sorted by it, and where each column's start."""
    starts = np.zeros(width + 4, np.int64)
    for column in columns:
        starts[column + 2] += 1
    for column in range(width):
        starts[column + 2] += starts[column + 1]
    places = np.empty(starts[width + 1], np.int64)
    for place in range(len(columns)):
        if columns[place] < width:
            places[starts[columns[place] + 1]] = place
            starts[columns[place] + 1] += 1
    return places, starts[: width + 1]


@kernel
def _neighbors(
    columns: np.ndarray, places: np.ndarray, starts: np.ndarray, left: int, right: int, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Count the tokens around ``places``, which ``starts`` divides into rows.

    ``columns`` has each token's column, or else ``width`` for a gap and one more for a token to pass over.
    Returns each row's number of entries, the entries' columns and counts, and all the tokens around each row.
    """
    rows = len(starts) - 1
    room = min((starts[rows] - starts[0]) * (left + right), rows * width) + 1
    sizes, totals = np.zeros(rows, np.int64), np.zeros(rows, np.int64)
    indices, values, scratch = np.empty(room, np.int32), np.empty(room, np.int64), np.zeros(width + 2, np.int64)
    text, found, seen = pointer(columns, np.int32), pointer(indices, np.int32), pointer(scratch, np.int64)
    end, scratch[width + 1] = 0, 1  # so that what is passed over never looks new
    for row in range(rows):
        first, around = end, 0
        for at in range(starts[row], starts[row + 1]):
            ahead = address(columns) + 4 * places[min(at + _LOOK_AHEAD, len(places) - 1)]
            prefetch(ahead - 4 * left)
            prefetch(ahead + 4 * right)
            for step, reach in (-1, left), (1, right):
                place = places[at]
                for _ in range(reach):
                    place += step
                    column = int64(text[place])
                    if column == width:
                        break
                    found[end] = column
                    end += seen[column] == 0
                    seen[column] += 1
                    around += 1
        for entry in range(first, end):  # By its own name, since a pointer does not keep ``scratch`` from being freed.
            values[entry] = scratch[found[entry]]
            scratch[found[entry]] = 0
        sizes[row], totals[row] = end - first, around
    return sizes, indices[:end], values[:end], totals
