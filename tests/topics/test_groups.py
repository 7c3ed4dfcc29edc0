import datetime
import random
from datetime import date, timedelta

import numpy as np
import pytest

from textlode.core.errors import InputError
from textlode.documents.groups import group_values
from textlode.documents.periods import PERIODS, TimeAxis


def test_values_are_grouped():
    dates = [datetime.datetime(2024, 12, 30, 8), "2024-05-01T10:00", None, np.datetime64("2024-05-09"), " "]
    assert group_values(dates).members == {"2024-05": [1, 3], "2024-12": [0]}
    assert list(group_values(dates, "week").members) == ["2024-W18", "2024-W19", "2025-W01"]
    assert group_values(dates, "quarter").chart() == {"2024-Q2": [1, 3], "2024-Q3": [], "2024-Q4": [0]}
    assert list(group_values([["b", "A", "b"], "b", [], float("nan")]).members.items()) == [("A", [0]), ("b", [0, 1])]
    assert list(group_values([10, 9]).chart()) == [9, 10]
    assert group_values(np.arange(100) / 2).members["0 to 4.5"] == list(range(10))
    assert group_values([None, ""], "year").chart() == {}
    with pytest.raises(InputError, match="not dates"):
        group_values(["x"], "year")


@pytest.mark.parametrize("count", [6, 50, 3000])
@pytest.mark.parametrize("strays", [[date.min], [date.max], [date(1970, 1, 1), date(2028, 10, 4)]])
def test_stray_dates_do_not_collapse_the_axis(count, strays):
    days = [date(2002, 7, 1) + timedelta(n * 150 // count) for n in range(count)]
    clean, groups = group_values(days), group_values(days + strays)
    assert groups.chart() == clean.chart() and len(clean.chart()) >= 4
    assert groups.outside() == list(range(count, count + len(strays))) and not clean.outside()
    assert sum(map(len, groups.members.values())) == count + len(strays)


def test_years_are_time():
    groups = group_values([2001, 2003.0, 2003, 0, *[2004] * 9])
    assert {year: len(rows) for year, rows in groups.chart().items()} == {"2001": 1, "2002": 0, "2003": 2, "2004": 9}
    assert list(groups.members) == [0, 2001, 2003, 2004] and groups.outside() == [3]
    speeches = group_values(range(1789, 2022, 4))
    assert list(speeches.chart())[::24] == ["1780s", "2020s"] and not speeches.outside()
    assert len(group_values(range(1789, 2022, 4), "year").chart()) == 233


def test_the_commonest_values_count_every_value_of_a_document():
    groups = group_values([*([letter] for letter in "abcdefghijklm"), *[["y", "z"]] * 3, "z"])
    assert list(groups.chart(3)) == ["z", "y", "a"] and len(groups.outside(3)) == 12


@pytest.mark.parametrize("by", PERIODS)
def test_periods_join_up_and_hold_their_days(by):
    chance = random.Random(0)
    for start in [date.min, date.max - timedelta(900), *(date.fromordinal(chance.randrange(9**6)) for _ in range(9))]:
        axis = TimeAxis(by, start, start + timedelta(900))
        spans, labels = axis.spans(), axis.labels()
        assert len(set(labels)) == len(axis)
        assert all((spans[n][0] - spans[n - 1][1]).days == 1 for n in range(1, len(spans)))
        for day in (start + timedelta(n) for n in range(0, 901, 9)):
            first, last = spans[axis.place(day)]
            assert first <= day <= last and labels[axis.place(day)] == axis.label(day)
