"""Counts of a field's values among some documents."""

from collections import Counter
from datetime import date, timedelta
from heapq import nsmallest
from typing import Any, NamedTuple

import numpy as np

from textlode.core.errors import InputError, check_choice
from textlode.core.values import Written, cell_text, tidy
from textlode.index import cells, fields, magnitudes
from textlode.index.columns import Column, spelled
from textlode.index.snapshot import Snapshot
from textlode.search.execution.ordering import greatest
from textlode.search.execution.values import is_tidy
from textlode.search.query.restrictions import resolve_field

_PERIODS = {"year": len("2024"), "month": len("2024-03"), "day": len("2024-03-31")}


class Facet(NamedTuple):
    """A field to count: its ``top`` values or all, or its dates ``by`` period."""

    field: str
    top: int | None = None
    by: str | None = None


def in_order(totals: Counter[Any], top: int | None, by: str | None) -> dict[Any, int]:
    """Values with the most frequent first, or periods with the earliest first."""
    if Written in set(map(type, totals)):  # 12 and "12" are then one value, whichever files they came from.
        bare = [value for value in totals if not isinstance(value, str)]
        totals = totals.copy()
        for value in bare:
            text = spelled(value) if isinstance(value, float) else cell_text(value)
            totals[Written(text, value)] += totals.pop(value)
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
        if snapshot.fields[name] != fields.DATE:
            raise InputError(f"Only dates are counted by {by}, and the field {name!r} holds none.")
        own = magnitudes.days(magnitudes.unknown(len(counts)) if column.magnitudes is None else column.magnitudes)
        dated = (counts > 0) & np.isfinite(own)
        days, places = np.unique(own[dated], return_inverse=True)
        for day, count in zip(days.tolist(), np.bincount(places, counts[dated]).tolist(), strict=True):
            totals[(date(1970, 1, 1) + timedelta(day)).isoformat()[: _PERIODS[by]]] += int(count)
        return in_order(totals, top, by)
    used = np.flatnonzero(counts > 0)
    is_plain = snapshot.derived(("plain", name), lambda: _is_plain(column))
    if top and top < len(used) and is_plain:
        used = _most_frequent(column, used, counts[used], top)
    for cell, count in zip(cells.split(column.values.take(used)), counts[used].tolist(), strict=True):
        value = cells.decode(cell)
        for item in {value} if is_plain else set(map(_counted_as, value if isinstance(value, list) else [value])):
            totals[item] += count
    return in_order(totals, top, by)


def _is_plain(column: Column) -> bool:
    """Whether all values are strings, and no two of them can look alike."""
    tags = cells.first_bytes(column.values)
    return bool(np.all((tags < cells.FIRST_TAG) | (tags == cells.NULL[0]))) and is_tidy(column.values)


def _counted_as(item: Any) -> Any:
    return spelled(item) if isinstance(item, list | dict) else tidy(item) if type(item) is str else item
