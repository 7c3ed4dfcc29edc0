"""Counts of a field's values among some documents."""

from collections import Counter
from datetime import date, timedelta
from heapq import nsmallest
from typing import Any, NamedTuple

import numpy as np

from textlode.analysis.languages import named
from textlode.core.errors import InputError, check_choice
from textlode.core.values import Written, cell_text, tidy
from textlode.index import cells, fields, magnitudes
from textlode.index.columns import Column, spelled
from textlode.index.document_languages import LANGUAGE
from textlode.index.field_values import FieldValues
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


def _by_language(totals: Counter[Any]) -> Counter[Any]:
    """Join the names of one language, as a filter does: under the index's own name if that is among them."""
    groups: dict[Any, list[Any]] = {}
    for value in totals:
        groups.setdefault((isinstance(value, str) and named(value)) or value, []).append(value)
    return Counter(
        {name if name in own else min(own): sum(map(totals.__getitem__, own)) for name, own in groups.items()}
    )


def in_order(totals: Counter[Any], facet: Facet) -> dict[Any, int]:
    """Values with the most frequent first, or periods with the earliest first."""
    field, top, by = facet
    totals = _by_language(totals) if field.lower() == LANGUAGE else totals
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


def value_counts(snapshot: Snapshot, bits: np.ndarray, facet: Facet) -> dict[Any, int]:
    """How many of a bit set of documents have each value."""
    name, top, by = resolve_field(facet.field, snapshot.fields), facet.top, facet.by
    values = snapshot.values(name)
    column, counts = values.counted(bits)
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
        return in_order(totals, facet)
    held, is_plain = column.values, values.derived(_are_plain)
    if top and top < np.count_nonzero(counts) and is_plain and name.lower() != LANGUAGE:
        used = np.flatnonzero(counts)
        used = _most_frequent(column, used, counts[used], top)
        held, counts = held.take(used), counts[used]
    for cell, count in zip(cells.split(held), counts.tolist(), strict=True):
        if count:
            value = cells.decode(cell)
            for item in (value,) if is_plain else set(map(_counted_as, value if isinstance(value, list) else [value])):
                totals[item] = totals.get(item, 0) + count
    return in_order(totals, facet)


def _are_plain(values: FieldValues) -> bool:
    return all(layer.derived(_is_plain) for layer in values.layers)


def _is_plain(column: Column) -> bool:
    """Whether all values are strings, and no two of them can look alike."""
    tags = cells.first_bytes(column.values)
    return bool(np.all((tags < cells.FIRST_TAG) | (tags == cells.NULL[0]))) and is_tidy(column.values)


def _counted_as(item: Any) -> Any:
    return spelled(item) if isinstance(item, list | dict) else tidy(item) if type(item) is str else item
