"""Counts of a field's values among some documents."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from heapq import nsmallest
from typing import Any, NamedTuple

import numpy as np

from textlode.core.errors import InputError, check_choice
from textlode.index import cells, fields
from textlode.index.columns import Column, spelled
from textlode.index.snapshot import Snapshot
from textlode.search.ordering import greatest
from textlode.search.restrictions import resolve_field

_PERIODS = {"year": len("2024"), "month": len("2024-03"), "day": len("2024-03-31")}


class Facet(NamedTuple):
    """A field to count: its ``top`` values or all, or its dates ``by`` period."""

    field: str
    top: int | None = None
    by: str | None = None


def in_order(totals: Counter[Any], top: int | None, by: str | None) -> dict[Any, int]:
    """Values with the most frequent first, or periods with the earliest first."""
    return dict(sorted(totals.items()) if by else sorted(totals.items(), key=lambda own: (-own[1], str(own[0])))[:top])


def _most_frequent(column: Column, codes: np.ndarray, counts: np.ndarray, top: int) -> np.ndarray:
    """The ``top`` of some values that are plain strings, found without decoding the rest."""
    least = greatest(counts, top)
    ahead, tied = codes[counts > least], codes[counts == least]
    first = nsmallest(top - len(ahead), range(len(tied)), key=cells.split(column.values.take(tied)).__getitem__)
    return np.append(ahead, tied[first])


def count_values(snapshot: Snapshot, docs: np.ndarray, field: str, top: int | None, by: str | None) -> dict[Any, int]:
    """How many of some documents, given as numbers or as a mask, have each value."""
    name = resolve_field(field, snapshot.fields)
    column = snapshot.column(name)
    counts = np.bincount(column.codes[docs], minlength=len(column.values))
    counts[column.missing()] = 0
    totals: Counter[Any] = Counter()
    if by is not None:
        check_choice("period", by, _PERIODS)
        if snapshot.fields[name] != fields.DATE or column.magnitudes is None:
            raise InputError(f"Only dates are counted by {by}, and the field {name!r} holds none.")
        dated = (counts > 0) & np.isfinite(column.magnitudes)
        days, places = np.unique(column.magnitudes[dated] // 86400, return_inverse=True)
        for day, count in zip(days.tolist(), np.bincount(places, counts[dated]).tolist(), strict=True):
            totals[(datetime.fromtimestamp(0, UTC) + timedelta(day)).isoformat()[: _PERIODS[by]]] += int(count)
        return in_order(totals, top, by)
    used = np.flatnonzero(counts > 0)
    if top and top < len(used) and np.all(cells.first_bytes(column.values.take(used)) < cells.FIRST_TAG):
        used = _most_frequent(column, used, counts[used], top)
    for cell, count in zip(cells.split(column.values.take(used)), counts[used].tolist(), strict=True):
        value = cells.decode(cell)
        items = value if isinstance(value, list) else [value]
        for item in {spelled(item) if isinstance(item, list | dict) else item for item in items}:
            totals[item] += count
    return in_order(totals, top, by)
