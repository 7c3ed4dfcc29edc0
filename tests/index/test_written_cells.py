"""Cells that keep their text beside their value."""

import pickle
from datetime import date

from textlode.core.values import Written
from textlode.index import cells

WRITTEN = [Written("$1.10", 1.1), Written("31/01/55", date(1955, 1, 31)), Written("n/a"), Written("TRUE", True)]


def test_text_and_value_both_come_back():
    for written in WRITTEN:
        for again in (cells.decode(cells.encode(written)), pickle.loads(pickle.dumps(written))):
            assert (again, again.value) == (written, written.value)
        assert cells.as_text(cells.encode(written)) == written


def test_spellings_have_no_tag_or_value():
    column = cells.encode_all(["skipped", *WRITTEN, 12, "", None, ["a", "b"], date(2024, 1, 2), "é"]).slice(1, 11)
    expected = [*map(str, WRITTEN), "12", "", None, ["a", "b"], "2024-01-02", "é"]
    assert list(map(cells.decode, cells.split(cells.spellings(column)))) == expected
