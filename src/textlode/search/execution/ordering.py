"""Sorts scored documents by score or by fields, and collapses those that share a value."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from textlode.index import bitsets, cells, fields, magnitudes
from textlode.index.columns import Column
from textlode.index.extents import stored_item
from textlode.index.field_values import FieldValues, code_of, layer_at
from textlode.index.snapshot import Snapshot
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import address, int64, pointer, trailing_zeros
from textlode.kernels.strings import StringTable
from textlode.search.execution.values import alphabetical_ranks, tidied
from textlode.search.query.restrictions import resolve_field

LAST_DOC = 0xFFFFFFFF
_SAMPLED = 32
_GREATEST = np.finfo(np.float64).max
_FEW = 100  # with so many values for each document to sort, only the documents' own are put in order

Selector = Callable[[np.ndarray, int], np.ndarray]  # the keys of the best k, from 1 up, of a bit set of documents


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


def sorted_best(select: Selector, allowed: np.ndarray, k: int, ranks: Sequence["Ranks"]) -> np.ndarray:
    """The keys of the first k documents of a bit set, by ``ranks`` and then by score. Only the finalists are scored."""
    tied, ahead = bitsets.members(ranks[0].leading(allowed, k)), np.zeros(0, np.int64)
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


def sort_ranks(snapshot: Snapshot, key: str) -> "Ranks":
    """The order of a field, reversed for ``-field``. Documents with no value come last."""
    return Ranks(snapshot.values(sort_field(snapshot, key)), key)


@helper(forceinline=True)
def sift_down(heap: np.ndarray, rank: float) -> None:
    """Put a rank in place of the greatest of a heap."""
    at = 0
    while 2 * at + 1 < len(heap):
        child = 2 * at + 1
        if child + 1 < len(heap) and heap[child + 1] > heap[child]:
            child += 1
        if heap[child] <= rank:
            break
        heap[at] = heap[child]
        at = child
    heap[at] = rank


@kernel
def _keep_leading(
    table: int, layers: int, ranks: np.ndarray, sign: float, together: int, heap: np.ndarray, bits: np.ndarray
) -> None:
    """Drop the documents that ``len(heap)`` others come before. So many layers ``together`` have ranks that compare.

    ``ranks`` has the address of a float for each value of a layer, or 0. The second pass knows the final limit.
    """
    for first in range(0, layers, together):
        heap[:] = limit = np.inf
        for is_first_pass in (True, False):
            for place in range(first, first + together):
                layer, own = layer_at(table, place), pointer(ranks[place], np.float64)
                words = pointer(address(bits) + (layer.base >> 3), np.int64)
                codes, is_dense = (layer.codes, layer.width), ranks[place] != 0 and layer.size == layer.docs
                for number in range(layer.docs + 63 >> 6):
                    word, kept = words[number], 0
                    while word:
                        bit, word = trailing_zeros(word), word & (word - 1)
                        if is_dense:
                            code = stored_item(codes, number << 6 | bit)
                        else:
                            code = code_of(layer, number << 6 | bit) if ranks[place] else -1
                        rank = sign * own[code] if code >= 0 else np.nan
                        kept |= int64((rank <= limit) | (limit == np.inf)) << bit
                        if is_first_pass and rank < limit:
                            sift_down(heap, rank)
                            limit = heap[0]
                    words[number] = kept


def _rough_ranks(column: Column, kind: str) -> np.ndarray | None:
    """Floats that never put two of a column's values in the wrong order, though they may tie them."""
    if kind not in (fields.NUMBER, fields.DATE):
        return value_ranks(column, kind)
    return None if column.magnitudes is None else np.ascontiguousarray(column.magnitudes[:, magnitudes.ROUNDED])


def _rank_addresses(values: FieldValues) -> np.ndarray:
    found = (layer.derived(_rough_ranks, values.kind) for layer in values.layers)
    return np.array([0 if own is None else own.ctypes.data for own in found], np.int64)


class Ranks(NamedTuple):
    """One key to sort by."""

    values: FieldValues
    key: str

    def __call__(self, docs: np.ndarray) -> np.ndarray:
        """Numbers that put the documents of one call in order."""
        column = self.values.of(docs)
        return directed(value_ranks(column, self.values.kind), self.key).take(column.codes)

    def leading(self, allowed: np.ndarray, k: int) -> np.ndarray:
        """A bit set without most of the documents that cannot be among its first k."""
        values, is_ordered = self.values, self.values.kind in (fields.NUMBER, fields.DATE)
        if not is_ordered and bitsets.count(allowed) * _FEW < values.count:
            return allowed
        sign, together = -1.0 if self.key.startswith("-") else 1.0, len(values.layers) if is_ordered else 1
        bits = allowed.copy()
        _keep_leading(*values.arguments, values.derived(_rank_addresses), sign, together, np.empty(k), bits)
        return bits


def directed(ranks: np.ndarray, key: str) -> np.ndarray:
    own = np.minimum(-ranks if key.startswith("-") else ranks, _GREATEST)  # so that no value ties with none
    return np.fmin(own, np.inf)


def value_ranks(column: Column, kind: str | None) -> np.ndarray:
    """A number for each of a column's values that puts them in ascending order, or NaN if it is none."""
    if kind in (fields.NUMBER, fields.DATE) and column.magnitudes is not None:
        return magnitudes.ranks(column.magnitudes)
    ranks = alphabetical_ranks(column.values)
    ranks[column.missing()] = np.nan
    return ranks


def first_of_each(column: Column, docs: np.ndarray | slice = slice(None)) -> np.ndarray:
    """A mask of the first of the documents with each value, and of every one that has no value."""
    used, codes = np.unique(column.codes[docs], return_inverse=True)
    own = Column(column.values.take(used), codes)
    kept = np.isin(codes, own.missing())
    alike = StringTable().add(tidied(cells.spellings(own.values)))
    kept[np.unique(alike[codes], return_index=True)[1]] = True
    return kept
