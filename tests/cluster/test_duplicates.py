"""Near-duplicates are whole records that agree."""

import random

import pytest

import textlode as tl
from textlode.api.mining import Collection
from textlode.models.themes.duplicates import find_duplicates

NOTE = (
    "We have received your payment for the order that you placed with us last week, and will send the goods by "
    "courier as soon as they have been packed. Thank you for shopping with us, and please do come again"
)


def copies(collection):
    return {row["id"]: row["duplicate_of"] for row in collection.duplicates() if row["duplicate_of"]}


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("$120", "-$120", False),
        ("$120", "€120", False),
        ("7 million", "7 billion", False),
        ("12.50", "12.50", True),
        ("12.50", "13.50", False),
        ("5", "-5", False),
        ("5 7", "7 5", False),
        ("5", "5 7", True),
    ],
)
def test_numbers_must_agree(one, other, same):
    assert bool(find_duplicates([f"{NOTE} {one}", f"{NOTE} {other}"])) == same


def test_rows_must_agree_in_their_other_fields(tmp_path):
    rows = ["id,customer,amount,notes", f'a,Ann,5.10,"{NOTE}"', f'b,Bo,5.10,"{NOTE}"', f'c,Ann,7,"{NOTE}"']
    rows += [f'd,ANN,5.1,"{NOTE} soon"', f'e,Bo,5.10,"{NOTE}"', f'f,Ann,,"{NOTE}"']
    (source := tmp_path / "orders.csv").write_text("\n".join(rows))
    index = tl.Index.create()
    index.add(tl.read(source))
    assert copies(Collection.read([source])) == copies(Collection.of(index)) == {"d": "a", "e": "b", "f": "a"}
    assert copies(Collection.read([source], fields="text")) == dict.fromkeys("bcdef", "a")


def test_files_are_copies_whatever_their_names(tmp_path):
    (tmp_path / "a.txt").write_text(NOTE)
    (tmp_path / "b.md").write_text(NOTE)
    assert len(copies(Collection.read([tmp_path]))) == 1


def test_rows_of_a_template_are_grouped_as_by_comparing_all_pairs():
    chance = random.Random(0)
    numbers = [[chance.randrange(6) for _ in range(chance.choice([2, 3]))] for _ in range(200)]
    expected = {}
    for row, own in enumerate(numbers):
        shortened = lambda values: [values[:at] + values[at + 1 :] for at in range(len(values))]  # noqa: E731
        agree = (
            first
            for first in expected
            if own in [numbers[first], *shortened(numbers[first])] or numbers[first] in shortened(own)
        )
        expected.setdefault(next(agree, row), []).append(row)
    found = find_duplicates([f"{NOTE} {' '.join(map(str, own))}" for own in numbers])
    assert sorted(group.documents for group in found) == [rows for rows in expected.values() if len(rows) > 1]
