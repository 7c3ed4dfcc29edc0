"""Puts scored documents in order: by score or by fields, and one of each kind."""

from collections.abc import Sequence

import numpy as np

from textlode.analysis import folding
from textlode.index import fields
from textlode.index.columns import spelled
from textlode.index.snapshot import Snapshot
from textlode.search.candidates import LAST_DOC
from textlode.search.restrictions import resolve_field


def to_keys(docs: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Hits in the form that the top-k kernel gives them."""
    return scores.astype(np.float32).view(np.int32).astype(np.int64) << 32 | (LAST_DOC - docs)


def from_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return LAST_DOC - (keys & LAST_DOC), keys.view(np.float32)[1::2]


def listed_keys(keys: np.ndarray) -> tuple[list[int], list[float]]:
    """``from_keys`` as lists."""
    return [LAST_DOC & ~key for key in keys.tolist()], keys.view(np.float32).tolist()[1::2]


def best(docs: np.ndarray, scores: np.ndarray, k: int, ranks: Sequence[np.ndarray] = ()) -> np.ndarray:
    """The keys of the first k of some ascending documents: by ``ranks``, then score, then the order of adding."""
    scores = scores.astype(np.float32)
    columns = [*ranks, -scores]
    if k < len(docs):
        limit = np.partition(columns[0], k)[k]
        tied = np.flatnonzero(columns[0] == limit)
        near = np.concatenate([np.flatnonzero(columns[0] < limit), tied if ranks else tied[:k]])
        docs, scores, columns = docs[near], scores[near], [column[near] for column in columns]
    order = np.lexsort(columns[::-1])[:k]
    return to_keys(docs[order], scores[order])


def sort_ranks(snapshot: Snapshot, key: str, docs: np.ndarray) -> np.ndarray:
    """Numbers that put documents in the order of a field, reversed for ``-field``. Those with no value come last."""
    descending = key.startswith("-")
    name = resolve_field(key.removeprefix("-"), snapshot.fields)
    ranks = snapshot.derived(("order", name), lambda: _value_ranks(snapshot, name))[snapshot.column(name).codes[docs]]
    return np.nan_to_num(-ranks if descending else ranks, nan=np.inf)


def _value_ranks(snapshot: Snapshot, name: str) -> np.ndarray:
    column = snapshot.column(name)
    if snapshot.fields[name] in (fields.NUMBER, fields.DATE) and column.magnitudes is not None:
        return column.magnitudes
    keys = [[folding.fold_accents(folding.normalize(spelled(item))) for item in items] for items in column.items]
    places = {key: place for place, key in enumerate(sorted(set(map(tuple, keys))))}
    ranks = np.array([places[tuple(key)] for key in keys], np.float64)
    ranks[column.missing()] = np.nan
    return ranks


def first_of_each(snapshot: Snapshot, name: str, keys: np.ndarray) -> np.ndarray:
    """Keep the first hit for each value of a field, and every hit that has no value."""
    column = snapshot.column(name)
    codes = column.codes[from_keys(keys)[0]]
    kept = np.isin(codes, column.missing())
    kept[np.unique(codes, return_index=True)[1]] = True
    return keys[kept]
