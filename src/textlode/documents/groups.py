"""Documents put into groups by a date, a year, a number or any other value, to compare the groups."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from textlode.core.errors import InputError, check_choice
from textlode.core.progress import notice
from textlode.core.values import tidy, value_of
from textlode.documents.cells import CellReader
from textlode.documents.columns import from_values, to_values
from textlode.documents.periods import PERIODS, TimeAxis

MOST_GROUPS = 10_000
_MOST_NUMBERS = 50  # more fractional or widely spread numbers than this are put in ranges
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d|$)")
_YEARS, _FEWEST_YEARS = range(1400, 2101), 0.9  # whole numbers are years if this share of them is in this range


@dataclass
class Groups:
    """Documents by value. One with a list of values is in several groups, and one with a blank value in none."""

    members: dict[Any, list[int]]  # for each value or period that has documents, in order, their positions
    axis: TimeAxis | None = None  # if the values are dates or years
    is_ordered: bool = False  # if they are those, or numbers

    def table(self) -> dict[Any, list[int]]:
        """``members``, unless they are too many to list."""
        if len(self.members) > MOST_GROUPS:
            raise InputError(f"There are {len(self.members):,} different values. A table takes up to {MOST_GROUPS:,}.")
        return self.members

    def chart(self, most: int = 12) -> dict[Any, list[int]]:
        """The groups to draw: each period of the axis, even if empty; all numbers; or the ``most`` commonest names."""
        if self.axis:
            by_label = {str(value): rows for value, rows in self.members.items()}
            return {label: by_label.get(label, []) for label in self.axis.labels()}
        return self.members if self.is_ordered else self.commonest(most)

    def commonest(self, most: int) -> dict[Any, list[int]]:
        """The ``most`` largest groups, the largest first."""
        return dict(sorted(self.members.items(), key=lambda group: -len(group[1]))[:most])

    def outside(self, most: int = 12) -> list[int]:
        """The documents that have a value, but are in no group of the ``chart``: those with stray dates, say."""
        return sorted(set().union(*self.members.values()).difference(*self.chart(most).values()))


def group_values(values: Iterable[Any], by: str | None = None, codes: np.ndarray | None = None) -> Groups:
    """The documents that have each value. Dates and years go ``by`` a period, which by default suits their span.

    There is a value for each document or, with ``codes``, each document's code is the position of its value.
    """
    rows = _holders(_with_dates(list(values)), codes)
    if by is not None:
        check_choice("period", by, PERIODS)
    days, axis = {value: value for value in rows if isinstance(value, datetime.date)}, None
    are_numbers = all(isinstance(value, int | float) for value in rows)
    groups: dict[Any, Any]
    if days:
        axis = TimeAxis.of({day: len(rows[day]) for day in days}, by)
        groups = {value: axis.label(value) if value in days else str(value) for value in sorted(rows, key=str)}
    elif are_numbers and by in (None, "year", "decade") and (days := _years(rows)):
        counts = {day: len(rows[year]) for year, day in days.items()}
        axis = TimeAxis.of(counts, by or ("decade" if TimeAxis.of(counts).by == "decade" else "year"))
        periods = {year: day.year if axis.by == "year" else axis.label(day) for year, day in days.items()}
        groups = {number: periods.get(number, number) for number in sorted(rows)}
    elif by is not None and rows:
        raise InputError(f"Only dates can be grouped by {by}, and these values are not dates.")
    elif are_numbers:
        groups = _ranges(sorted(rows))
    else:
        groups = {value: value for value in sorted(rows, key=lambda value: (str(value).casefold(), str(value)))}
    members: dict[Any, set[int]] = defaultdict(set)
    for value, group in groups.items():
        members[group].update(rows[value])
    return Groups({group: sorted(own) for group, own in members.items()}, axis, bool(axis) or are_numbers)


def _holders(values: list[Any], codes: np.ndarray | None) -> dict[Any, list[int]]:
    """The documents that have each item of the values."""
    if codes is None and set(map(type, values)) <= {str, datetime.date, type(None)}:  # Each is then read once.
        places: dict[Any, int] = {}
        codes = np.array([places.setdefault(value, len(places)) for value in values], np.int64)
        values = list(places)
    codes = np.arange(len(values)) if codes is None else codes
    order = np.argsort(codes, kind="stable")
    docs, starts = order.tolist(), np.searchsorted(codes[order], np.arange(len(values) + 1)).tolist()
    rows: dict[Any, list[int]] = defaultdict(list)
    for value, (start, stop) in zip(values, pairwise(starts), strict=True):
        for item in value if isinstance(value, list | tuple | np.ndarray) else [value]:
            if start < stop and value_of(item) is not None and item == item and str(item).strip():
                rows[_plain(item)] += docs[start:stop]
    return rows


def _years(rows: dict[Any, list[int]]) -> dict[Any, datetime.date]:
    """Each number as its year's first day, if the numbers are years. Some may stand for "unknown", as 0 or 9999."""
    years = [number for number in rows if number % 1 == 0 and int(number) in _YEARS]
    if sum(len(rows[year]) for year in years) < _FEWEST_YEARS * sum(map(len, rows.values())):
        return {}
    return {year: datetime.date(int(year), 1, 1) for year in years}


def _with_dates(values: list[Any]) -> list[Any]:
    """Strings such as ``31/01/2024``, which is how a table gives its dates, are read as they were in the table."""
    if set(map(type, values)) - {type(None)} != {str}:
        return values
    reader = CellReader({}, notice, typed=True, decimal=None)
    return to_values(reader(pa.table({"values": from_values(values)}), keep=[])["values"])


def _plain(value: Any) -> Any:
    value = value_of(value)
    if isinstance(value, np.generic):
        value = (value.astype("datetime64[D]") if isinstance(value, np.datetime64) else value).item()
    if isinstance(value, str) and _ISO_DATE.match(value):
        try:
            return datetime.date.fromisoformat(value[:10])
        except ValueError:
            return value
    if isinstance(value, datetime.datetime):
        return value.date()
    if isinstance(value, str):
        return tidy(value)
    return value if isinstance(value, int | float | datetime.date) else str(value)


def _ranges(numbers: list[Any]) -> dict[Any, Any]:
    """Each number as itself if there are few, as with years; else as one of ten ranges."""
    if len(numbers) <= _MOST_NUMBERS or (isinstance(numbers[0], int) and numbers[-1] - numbers[0] <= 200):
        return {number: number for number in numbers}
    parts = [numbers[len(numbers) * tenth // 10 : len(numbers) * (tenth + 1) // 10] for tenth in range(10)]
    return {number: f"{part[0]:.12g} to {part[-1]:.12g}" for part in parts for number in part}
