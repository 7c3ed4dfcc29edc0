"""Sorts scored documents by score or by fields, and collapses those that share a value."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from textlode.index import bitsets, cells, fields, magnitudes
from textlode.index.columns import Column
from textlode.index.snapshot import Snapshot
from textlode.kernels.strings import StringTable
from textlode.search.execution.candidates import LAST_DOC
from textlode.search.execution.values import alphabetical_ranks, tidied
from textlode.search.query.restrictions import resolve_field

_SAMPLED = 32
_FEW = 100  # with so many values for each document to sort, only the documents' own are put in order

Selector = Callable[[np.ndarray, int], np.ndarray]  # the keys of the best k, from 1 up, of a bit set of documents
Ranks = Callable[[np.ndarray], np.ndarray]  # numbers that put the documents of one call in some order


def to_keys(docs: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Pack each hit into one int64, its *key*, as the top-k kernel does: the score above, the inverted number below."""
    return scores.astype(np.float32).view(np.int32).astype(np.int64) << 32 | (LAST_DOC - docs)


def from_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return LAST_DOC - (keys & LAST_DOC), keys.view(np.float32)[1::2]


def listed_keys(keys: np.ndarray) -> tuple[list[int], list[float]]:
    """``from_keys`` as lists."""
    return [LAST_DOC & ~key for key in keys.tolist()], keys.view(np.float32).tolist()[1::2]


def best(docs: np.ndarray, scores: np.ndarray, k: int) -> np.ndarray:
    """The keys of the first k of some ascending documents: by score, then in the order of adding."""
    scores = scores.astype(np.float32, copy=False)
    if 0 < k < len(docs):
        limit = greatest(scores, k)
        near = np.concatenate([np.flatnonzero(scores > limit), np.flatnonzero(scores == limit)[:k]])
        docs, scores = docs[near], scores[near]
    order = np.argsort(-scores, kind="stable")[:k]
    return to_keys(docs[order], scores[order])


def greatest(values: np.ndarray, k: int) -> Any:
    """The k-th greatest value, for k ≥ 1. A sample rules most out, as partitioning is slow where many are equal."""
    if len(values) < 4 * _SAMPLED * k:
        return np.partition(values, -k)[-k]
    floor = greatest(values[::_SAMPLED], k)
    above = values[np.flatnonzero(values > floor)]
    return floor if len(above) < k else np.partition(above, -k)[-k]


def sorted_best(select: Selector, allowed: np.ndarray, k: int, ranks: Sequence[Ranks]) -> np.ndarray:
    """The keys of the first k documents of a bit set, by ``ranks`` and then by score. Only the finalists are scored."""
    tied, ahead = bitsets.members(allowed), np.zeros(0, np.int64)
    for rank in ranks:
        if len(ahead) + len(tied) > k:
            own = rank(tied)
            limit = -greatest(-own, k - len(ahead))
            ahead, tied = np.append(ahead, tied[np.flatnonzero(own < limit)]), tied[np.flatnonzero(own == limit)]
    keys = select(bitsets.of(tied, 8 * len(allowed)), k - len(ahead))
    if len(ahead):
        keys = np.append(select(bitsets.of(ahead, 8 * len(allowed)), len(ahead)), keys)
    docs = from_keys(keys)[0]
    return keys[np.lexsort([rank(docs) for rank in reversed(ranks)])]


def sort_field(snapshot: Snapshot, key: str) -> str:
    return resolve_field(key.removeprefix("-"), snapshot.fields)


def sort_ranks(snapshot: Snapshot, key: str) -> Ranks:
    """The order of a field, reversed for ``-field``. Documents with no value come last."""
    name = sort_field(snapshot, key)
    column, kind = snapshot.column(name), snapshot.fields[name]
    known: dict[bool, np.ndarray] = snapshot.derived(("order", name), dict)  # all values' ranks, by direction

    def ranks(docs: np.ndarray) -> np.ndarray:
        if (descending := key.startswith("-")) not in known:
            if len(docs) * _FEW < len(column.values) and kind not in (fields.NUMBER, fields.DATE):
                own = column.take(docs)
                return directed(value_ranks(own, kind), key)[own.codes]
            known[descending] = directed(value_ranks(column, kind), key)
        return known[descending].take(column.codes.take(docs))

    return ranks


def directed(ranks: np.ndarray, key: str) -> np.ndarray:
    return np.nan_to_num(-ranks if key.startswith("-") else ranks, nan=np.inf)


def value_ranks(column: Column, kind: str) -> np.ndarray:
    """A number for each of a column's values that puts them in ascending order, or NaN if it is none."""
    if kind in (fields.NUMBER, fields.DATE) and column.magnitudes is not None:
        return magnitudes.ranks(column.magnitudes)
    ranks = alphabetical_ranks(column.values)
    ranks[column.missing()] = np.nan
    return ranks


def first_of_each(column: Column, docs: np.ndarray) -> np.ndarray:
    """A mask of the first of the documents with each value, and of every one that has no value."""
    used, codes = np.unique(column.codes[docs], return_inverse=True)
    own = Column(column.values.take(used), codes)
    kept = np.isin(codes, own.missing())
    alike = StringTable().add(tidied(cells.spellings(own.values)))
    kept[np.unique(alike[codes], return_index=True)[1]] = True
    return kept
