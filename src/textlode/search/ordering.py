"""Puts scored documents in order: by score or by fields, and one of each kind."""

from collections.abc import Sequence

import numpy as np

from textlode.analysis import folding
from textlode.index import fields
from textlode.index.columns import Column, spelled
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


def sort_field(snapshot: Snapshot, key: str) -> str:
    return resolve_field(key.removeprefix("-"), snapshot.fields)


def sort_ranks(snapshot: Snapshot, key: str, docs: np.ndarray) -> np.ndarray:
    """Numbers that put documents in the order of a field, reversed for ``-field``. Those with no value come last."""
    name = sort_field(snapshot, key)
    column = snapshot.column(name)
    ranks = snapshot.derived(("order", name), lambda: value_ranks(column, snapshot.fields[name]))
    return directed(ranks[column.codes[docs]], key)


def directed(ranks: np.ndarray, key: str) -> np.ndarray:
    return np.nan_to_num(-ranks if key.startswith("-") else ranks, nan=np.inf)


def value_ranks(column: Column, kind: str) -> np.ndarray:
    """A number for each of a column's values that puts them in ascending order, or NaN if it is none."""
    if kind in (fields.NUMBER, fields.DATE) and column.magnitudes is not None:
        return column.magnitudes
    keys = [[folding.fold_accents(folding.normalize(spelled(item))) for item in items] for items in column.items]
    places = {key: place for place, key in enumerate(sorted(set(map(tuple, keys))))}
    ranks = np.array([places[tuple(key)] for key in keys], np.float64)
    ranks[column.missing()] = np.nan
    return ranks


def first_of_each(column: Column, docs: np.ndarray) -> np.ndarray:
    """A mask of the first of the documents with each value, and of every one that has no value."""
    codes = column.codes[docs]
    kept = np.isin(codes, column.missing())
    kept[np.unique(codes, return_index=True)[1]] = True
    return kept
