"""Documents put into groups by a date, a number or any other value, to compare their themes."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from textlode.core.errors import InputError, check_choice
from textlode.core.progress import notice
from textlode.core.values import tidy, value_of

PERIODS = ("year", "quarter", "month", "week", "day")
MOST_GROUPS = 10_000
_MOST_NUMBERS = 50  # more fractional or widely spread numbers than this are put in ranges
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d|$)")


def group_values(values: Iterable[Any], by: str | None = None) -> dict[Any, list[int]]:
    """The documents that have each value, in the values' order. One with a list of values is in several groups.

    Dates are grouped ``by`` a period, which by default suits their span. Blank values are left out.
    """
    held = [
        (_plain(item), number)
        for number, value in enumerate(_with_dates(list(values)))
        for item in (value if isinstance(value, list | tuple | np.ndarray) else [value])
        if value_of(item) is not None and item == item and str(item).strip()
    ]
    distinct = {value for value, _ in held}
    dates = {value for value in distinct if isinstance(value, datetime.date)}
    if by is not None:
        check_choice("period", by, PERIODS)
        if not dates:
            raise InputError(f"Only dates can be grouped by {by}, and these values are not dates.")
    if dates:
        days = (max(dates) - min(dates)).days
        by = by or ("year" if days > 3 * 365 else "month" if days > 62 else "day")
        groups = {value: _period(value, by) if value in dates else str(value) for value in sorted(distinct, key=str)}
    elif all(isinstance(value, int | float) for value in distinct):
        groups = _ranges(sorted(distinct))
    else:
        groups = {value: value for value in sorted(distinct, key=lambda value: (str(value).casefold(), str(value)))}
    members: dict[Any, list[int]] = defaultdict(list, {group: [] for group in groups.values()})
    if len(members) > MOST_GROUPS:
        raise InputError(f"There are {len(members):,} different values. A trend takes up to {MOST_GROUPS:,}.")
    for value, number in held:
        members[groups[value]].append(number)
    return members


def _with_dates(values: list[Any]) -> list[Any]:
    """Strings such as ``31/01/2024``, which is how a table gives its dates, are read as they were in the table."""
    if set(map(type, values)) - {type(None)} != {str}:
        return values
    import pyarrow as pa

    from textlode.documents.cells import CellReader
    from textlode.documents.columns import from_values, to_values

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


def _period(day: datetime.date, by: str) -> str:
    if by == "week":
        return "{}-W{:02}".format(*day.isocalendar())
    if by == "quarter":
        return f"{day.year}-Q{(day.month + 2) // 3}"
    return day.isoformat()[: {"year": 4, "month": 7, "day": 10}[by]]


def _ranges(numbers: list[Any]) -> dict[Any, Any]:
    """Each number as itself if there are few, as with years; else as one of ten ranges."""
    if len(numbers) <= _MOST_NUMBERS or (isinstance(numbers[0], int) and numbers[-1] - numbers[0] <= 200):
        return {number: number for number in numbers}
    parts = [numbers[len(numbers) * tenth // 10 : len(numbers) * (tenth + 1) // 10] for tenth in range(10)]
    return {number: f"{part[0]:.12g} to {part[-1]:.12g}" for part in parts for number in part}
