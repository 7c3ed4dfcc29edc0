"""Reads a filter's number or date as the field's own cells spell theirs."""

import re
from datetime import date
from typing import Any, NamedTuple

import numpy as np

from textlode.core.errors import QueryError
from textlode.documents.spellings import READERS, read_date, read_day_number
from textlode.index import cells, fields
from textlode.index.snapshot import Snapshot

_CELLS_READ = 20_000
_MONTH_FIRST = re.compile(r"(\d\d?)[-/.](\d{4})")
_YEAR_FIRST = re.compile(r"(\d{4})[年.](\d\d?)月?")


class AmbiguousValueError(QueryError):
    """A number or a date has two readings, and its field does not say which."""


class Habits(NamedTuple):
    """What a field's cells show of how they were written."""

    readings: frozenset[int]  # which of a reader's two readings they were given, where those differ
    are_past: bool  # whether a year of two digits was taken to be a century earlier, as for births


def _month(day: date | None) -> int | None:
    return day.month if day else None


def _habits(snapshot: Snapshot, name: str) -> Habits:
    values, kind = snapshot.values(name).distinct().values, snapshot.fields[name]
    written = np.flatnonzero(cells.value_ends(values) < values.offsets[1:])
    readings, are_past = set(), False
    for cell in map(cells.decode, cells.split(values.take(written[:: len(written) // _CELLS_READ + 1]))):
        both, value = READERS[kind](cell), cell.value
        if isinstance(value, date):
            are_past |= any(own and own.year == value.year + 100 for own in both)
            both, value = (_month(both[0]), _month(both[1])), value.month
        if both[0] != both[1] and value is not None and value in both:
            readings.add(both.index(value))
    return Habits(frozenset(readings), are_past)


def _chosen(snapshot: Snapshot, name: str, text: str, both: tuple[Any, Any]) -> Any:
    """One of the two readings of a value, of which at least one is not None."""
    one, other = both
    if one is None or other is None or one == other:
        return other if one is None else one
    readings = _known_habits(snapshot, name).readings
    if len(readings) == 1:
        return both[next(iter(readings))]
    if snapshot.fields[name] == fields.NUMBER and not readings and "," not in text:
        return one  # as programs write it
    cause = "has cells written both ways" if readings else "has no cell that shows which is meant"
    plain = [f"{own}0" if isinstance(own, float) else str(own).replace(" ", "T") for own in both]
    raise AmbiguousValueError(
        f"{text!r} could be {one} or {other}, and the field {name!r} {cause}. Write {plain[0]} or {plain[1]}."
    )


def _known_habits(snapshot: Snapshot, name: str) -> Habits:
    return snapshot.recent((Habits, name), lambda: _habits(snapshot, name))


def plain_number(snapshot: Snapshot, name: str, text: str) -> str:
    """A number such as ``$1,200`` as Python writes it. Any other text stays as it is."""
    both = READERS[fields.NUMBER](text.strip())
    return text if both == (None, None) else repr(_chosen(snapshot, name, text, both))


def plain_date(snapshot: Snapshot, name: str, text: str) -> str:
    """A date such as ``31/01/2024``, or a month such as ``Jan 2024``, in ISO 8601. Any other text stays as it is."""
    text = text.strip()
    if month := _MONTH_FIRST.fullmatch(text):
        return f"{month[2]}-{month[1]}"
    if month := _YEAR_FIRST.fullmatch(text):
        return f"{month[1]}-{month[2]}"
    if any(both := read_date(text)):
        day: date = _chosen(snapshot, name, text, both)
        is_ahead = day.toordinal() > date.today().toordinal() and str(day.year) not in text
        if is_ahead and _known_habits(snapshot, name).are_past:
            day = day.replace(year=day.year - 100)
        return day.isoformat()
    if re.fullmatch(r"\D+\d{4}", text) and (first := read_date(f"1 {text}")[0]):
        return first.isoformat()[:7]
    return counted.isoformat() if (counted := read_day_number(text)) else text
