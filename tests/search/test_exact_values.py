"""Numbers and dates in filters, sorting and facets: exact, on their own day, and in time that suits the input."""

import operator
import random
from collections import Counter
from datetime import UTC, date, datetime, timedelta, timezone

import pytest

import textlode as tl
from textlode.core.values import Written

BASE = 1_700_000_000_000_000_000
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def index_of(values, batches=1):
    index = tl.Index.create()
    records = [{"id": str(number), "text": "word", "v": value} for number, value in enumerate(values)]
    for batch in range(batches):
        index.add(records[batch::batches])
    return index


def found(index, where):
    return sorted(map(int, index.select(where, ["id"])["id"].to_pylist()))


def test_deleting_by_a_long_integer_deletes_no_more():
    index = index_of([BASE + number for number in range(100)])
    assert index.search("word", k=100, sort="-v").ids == [str(number) for number in reversed(range(100))]
    index.delete(where=f"v:<={BASE + 9}")
    assert found(index, None) == list(range(10, 100))
    assert found(index, f"v:{BASE + 20}..{BASE + 22}") == [20, 21, 22]


@pytest.mark.parametrize("seed", range(3))
def test_integers_and_floats_compare_as_in_python(seed):
    chance = random.Random(seed)
    centres = [0, 2**53, -(2**53), BASE, 2**63, -(2**63), 2**64]
    values = [chance.choice([int, int, float])(chance.choice(centres) + chance.randint(-3, 3)) for _ in range(150)]
    values += [0.5, -2.25]
    index = index_of(values, batches=3)
    for value in chance.sample(values, 20):
        assert found(index, {"v": value}) == [place for place, own in enumerate(values) if own == value]
        for sign, holds in COMPARISONS.items():
            expected = [place for place, own in enumerate(values) if holds(own, value)]
            assert found(index, {"v": {sign: value}}) == found(index, f"v:{sign}{value}") == expected
    some = chance.sample(values, 10)
    assert found(index, {"v": some}) == [place for place, own in enumerate(values) if own in some]
    hits = index.search("word", k=200, sort="v")
    assert [values[int(id)] for id in hits.ids] == sorted(values)
    assert hits.facets("v") == Counter(values)


def test_values_set_by_update_are_exact_too():
    index = index_of(["a"] * 3)
    index.update(["0", "1", "2"], ns=[BASE + 2, BASE, BASE + 1])
    assert index.search("word", sort="ns").ids == ["1", "2", "0"]
    assert found(index, f"ns:>{BASE}") == [0, 2]


def test_a_date_is_on_its_own_day_and_at_its_own_instant():
    index = index_of(["2024-07-20T10:50:00+12:00", "2024-07-19T23:00:00", "2024-07-19T20:00:00-08:00", "2024-07-20"])
    hits = index.search("word", sort="v")
    assert hits.ids == ["0", "1", "3", "2"]
    assert hits.facets("v", by="day") == {"2024-07-19": 2, "2024-07-20": 2}
    assert found(index, "v:2024-07-20") == found(index, {"v": {">": date(2024, 7, 19)}}) == [0, 3]
    assert found(index, "v:<2024-07-20") == [1, 2]
    assert found(index, {"v": datetime(2024, 7, 19, 22, 50, tzinfo=UTC)}) == [0]
    assert found(index, {"v": {">": datetime(2024, 7, 20, 2, tzinfo=timezone(timedelta(hours=1)))}}) == [2]
    assert found(index, "v:2024-07-20..2024-07-19T23:30:00Z") == [0]


def test_the_ends_of_time_and_nanoseconds():
    moments = ["9999-12-31T23:59:59.999999", "9999-12-31T23:59:59.999998", "0001-01-01T00:30:00+01:00"]
    index = index_of([*moments, "2024-01-01T00:00:00.000000002", "2024-01-01T00:00:00.000000001"])
    hits = index.search("word", sort="v")
    assert hits.ids == ["2", "4", "3", "1", "0"]
    assert hits.facets("v", by="year") == {"0001": 1, "2024": 2, "9999": 2}
    assert found(index, "v:9999-12") == [0, 1]


@pytest.mark.parametrize("make", [int, "w{}".format, lambda number: date(1900, 1, 1) + timedelta(number)])
def test_a_long_list_of_values(make):
    index = index_of([make(number) for number in range(0, 200_000, 4)])
    assert index.count(where={"v": [make(number) for number in range(100_000)]}) == 25_000


def test_spellings_are_told_apart_only_when_asked():
    index = index_of([1.1, 12, 12.0])
    index.add({"id": "3", "text": "word", "v": 7})
    index.update(["0", "3"], v=[Written("1.10", 1.1), Written("n/a")])
    index.add({"id": "4", "text": "word", "v": 1.1})
    assert found(index, 'v:="1.10"') == [0]
    assert found(index, "v:=1.1") == [4]
    assert found(index, "v:1.1") == found(index, {"v": 1.1}) == [0, 4]
    assert found(index, "v:=12") == [1, 2]
    assert found(index, {"v": None}) == found(index, "v:=n/a") == [3]
    assert index.search("word").facets("v") == {"12": 2, "1.1": 1, "1.10": 1}


def test_an_exact_date_in_iso_8601_is_its_period():
    index = index_of([date(2024, 3, 5), Written("25/03/2024 11:00", datetime(2024, 3, 25, 11)), date(2023, 3, 5)])
    assert found(index, "v:=2024") == found(index, "v:=2024-03") == found(index, "-v:=2023") == [0, 1]
    assert found(index, "v:=2024-03-25") == found(index, 'v:="25/03/2024 11:00"') == [1]
    assert index.search("word v:=2023-03").ids == ["2"]


def test_a_filter_says_when_it_misses_a_number_by_its_spelling(caplog):
    index = index_of([2024, Written("$12", 12)])
    assert (found(index, "v:=2024"), found(index, "v:=13"), caplog.text) == ([0], [], "")
    assert found(index, "v:=12") == found(index, "v:=2024.0") == []
    assert "v:12 finds that number" in caplog.text and "v:2024.0 finds that number" in caplog.text


def test_values_that_look_alike_count_as_one():
    index = index_of(["Zürich", "Zu\u0308rich", " Zürich\xa0", "Bern", "Bern "])
    assert index.search("word").facets("v", top=1) == {"Zürich": 3}
    assert found(index, "v:=Zürich") == found(index, {"v": "Zu\u0308rich "}) == [0, 1, 2]
    assert index.search("word", collapse="v").ids == ["0", "3"]
    assert index.get("1")["v"] == "Zu\u0308rich"
