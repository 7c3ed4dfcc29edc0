"""A time axis: dates cut into periods with none missing, over the span where nearly all of them lie."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal, get_args

import numpy as np

from textlode.core.errors import check_choice

Period = Literal["decade", "year", "quarter", "month", "week", "day"]
PERIODS: tuple[Period, ...] = get_args(Period)
_MONTHS = {"decade": 120, "year": 12, "quarter": 3, "month": 1}
_MOST_BY_DEFAULT: dict[Period, int] = {"day": 63, "week": 40, "month": 37, "year": 80}
_FEWEST_A_WEEK = 20  # documents; with fewer, weeks would show chance and months are better
_MOST_DRAWN = 400  # periods
_STRAY_SHARE, _STRAY_GAP = 0.05, 92  # at each end; days


@dataclass(frozen=True)
class TimeAxis:
    """The periods from that of the day ``first`` to that of ``last``."""

    by: Period
    first: date
    last: date

    @classmethod
    def of(cls, counts: Mapping[date, int], by: str | None = None) -> "TimeAxis":
        """The axis for so many documents on each day, ``by`` a period that by default suits their span.

        A few dates far from all the rest, such as 1970-01-01 or 9999-12-31, are off the axis.
        """
        first, last = _usual_span(counts)
        if by is not None:
            check_choice("period", by, PERIODS)
            return cls(next(period for period in PERIODS if period == by), first, last)
        for period, most in _MOST_BY_DEFAULT.items():
            axis = cls(period, first, last)
            if len(axis) <= most and (period != "week" or sum(counts.values()) >= _FEWEST_A_WEEK * len(axis)):
                return axis
        return cls("decade", first, last)

    def __len__(self) -> int:
        return self._number(self.last) - self._number(self.first) + 1

    def place(self, day: date) -> int:
        """Which period a day is in, from 0, or -1 if it is off the axis."""
        place = self._number(day) - self._number(self.first)
        return place if 0 <= place < len(self) else -1

    def label(self, day: date) -> str:
        """The name of any day's period: ``1990s``, ``1994``, ``1994-Q2``, ``1994-05``, ``1994-W18`` or the day."""
        if self.by == "decade":
            return f"{day.year // 10 * 10}s"
        if self.by == "week":
            return "{:04}-W{:02}".format(*day.isocalendar())
        if self.by == "quarter":
            return f"{day.year:04}-Q{(day.month + 2) // 3}"
        return day.isoformat()[: {"year": 4, "month": 7, "day": 10}[self.by]]

    def spans(self) -> list[tuple[date, date]]:
        """Each period's first and last day."""
        start, latest = self._number(self.first), date.max.toordinal()
        edges = [self._start(number) for number in range(start, start + len(self) + 1)]
        return [
            (date.fromordinal(edges[place]), date.fromordinal(min(edges[place + 1] - 1, latest)))
            for place in range(len(self))
        ]

    def labels(self) -> list[str]:
        return [self.label(first) for first, _ in self.spans()]

    def choices(self) -> list[Period]:
        """The periods that a chart of this span could be drawn by, coarsest first."""
        fit = {by: 1 < len(TimeAxis(by, self.first, self.last)) <= _MOST_DRAWN for by in PERIODS}
        return [by for by in PERIODS if fit[by] or by == self.by]

    def _number(self, day: date) -> int:
        """Periods are numbered from the start of the calendar, whose first day was a Monday."""
        if self.by in _MONTHS:
            return (12 * day.year + day.month - 1) // _MONTHS[self.by]
        return (day.toordinal() - 1) // (7 if self.by == "week" else 1)

    def _start(self, number: int) -> int:
        """The ordinal of a period's first day."""
        if self.by not in _MONTHS:
            return number * (7 if self.by == "week" else 1) + 1
        year, month = divmod(number * _MONTHS[self.by], 12)
        return date.max.toordinal() + 1 if year > date.max.year else date(max(year, 1), month + 1, 1).toordinal()


def _usual_span(counts: Mapping[date, int]) -> tuple[date, date]:
    """The middle nine tenths of the dates, widened each way up to the first gap that is longer than they are."""
    days = sorted(counts)
    seen = np.cumsum([counts[day] for day in days])
    spare = max(int(seen[-1] * _STRAY_SHARE), 1) if seen[-1] > 4 else 0
    low, high = np.searchsorted(seen, [spare + 1, seen[-1] - spare]).tolist()
    longest = max((days[high] - days[low]).days, _STRAY_GAP)
    if all(day.month == day.day == 1 for day in days):  # years, which are never closer than this
        longest = max(longest, 3 * 366)
    while low > 0 and (days[low] - days[low - 1]).days <= longest:
        low -= 1
    while high + 1 < len(days) and (days[high + 1] - days[high]).days <= longest:
        high += 1
    return days[low], days[high]
