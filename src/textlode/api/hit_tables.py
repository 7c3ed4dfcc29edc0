"""Hits as the rows of a download."""

from contextlib import suppress
from datetime import datetime
from statistics import median
from typing import Any

from textlode.core.display import Record, Records
from textlode.core.values import cell_text, from_iso, value_of
from textlode.index.fields import DATE, STORED, TEXT
from textlode.search.results.hits import Hits
from textlode.search.results.records import hit_records

_SURVEYED, _SHORT_TEXT = 200, 200  # hits; characters


def hit_rows(hits: Hits, headings: tuple[str, ...], sheet: bool = False) -> Records[Record]:
    """Each hit's id, score, ``headings``, other short fields and snippet, in the columns that some hit has.

    For a ``sheet``, which knows no time zones, a date has the time of day that it was written with.
    """
    kinds = {name: kind for name, kind in hits.request.snapshot.fields.items() if kind != STORED and name[0] != "_"}
    first = [hit.fields for hit in hits[:_SURVEYED]]

    def is_short(name: str) -> bool:
        return median([len(cell_text(own[name])) for own in first if name in own] or [0]) <= _SHORT_TEXT

    short = [name for name, kind in kinds.items() if kind != TEXT or (name != "text" and is_short(name))]
    rows = hit_records(hits, [*(name for name in headings if name in kinds), *short])
    if not rows:
        return rows
    names = [name for name in rows.column_names if any(row[name] not in (None, "", []) for row in rows)]
    if not any(row["score"] for row in rows):
        names.remove("score")
    dates = [name for name in names if sheet and kinds.get(name) == DATE]
    for row in rows:
        row |= {name: _local_date(row[name]) for name in dates} | {"snippet": " ".join(row["snippet"].split())}
    return Records(({name: row[name] for name in names} for row in rows), names)


def _local_date(cell: Any) -> Any:
    value = value_of(cell)
    with suppress(ValueError):
        value = from_iso(value) if isinstance(value, str) else value
    return value.replace(tzinfo=None, microsecond=0) if isinstance(value, datetime) else value or cell
