import random

import pytest

from textlode.extract.spellings import merge_spellings
from textlode.models.pretrained import sentences


@pytest.mark.parametrize(
    ("field", "names", "merged"),
    [
        ("person", ["ANGELA MERKEL", "Angela Merkel", "Dr. Angela Merkel", "Angela Merkel's"], "Angela Merkel"),
        ("person", ["Jose Nunez", "José Núñez"], "José Núñez"),
        ("organization", ["Acme, Inc.", "ACME", "Acme Corp", "the Acme Company"], "Acme Corp"),
        ("organization", ["Marks & Spencer", "Marks and Spencer"], "Marks & Spencer"),
        ("place", ["U.S.", "US", "U.S"], "U.S."),
    ],
)
def test_spellings_take_the_commonest(field, names, merged):
    documents = [[name] for name in [*names, merged]]
    assert merge_spellings(documents, field) == [[merged]] * len(documents)


def test_a_short_name_joins_the_only_long_one_in_its_document():
    documents = [
        ["Kennedy", "John F. Kennedy", "J. Kennedy", "John Kennedy"],
        ["Bill Clinton", "Hillary Clinton", "Clinton", "Hillary"],
        ["Kennedy"],
        None,
    ]
    expected = [["John F. Kennedy"], ["Bill Clinton", "Hillary Clinton", "Clinton"], ["Kennedy"], None]
    assert merge_spellings(documents, "person") == expected


def test_an_acronym_holds_elsewhere_unless_it_has_two_meanings():
    fund, bar, bankers = "International Monetary Fund", "American Bar Association", "American Bankers Association"
    documents = [["IMF", fund], ["I.M.F."], [bar, "ABA"], [bankers, "ABA"], ["ABA"]]
    assert merge_spellings(documents, "organization") == [[fund], [fund], [bar], [bankers], ["ABA"]]


def test_other_names_stay_apart():
    names = ["York", "New York", "Ford", "Ford Foundation", "Co", "The", "...", "ガス", "カス"]
    assert merge_spellings([names], "organization") == [names]


def test_a_spelling_that_an_index_has_is_kept():
    assert merge_spellings([["Acme Ltd"]], "organization", ["Acme"]) == [["Acme"]]


def test_the_order_of_documents_does_not_matter():
    generator = random.Random(0)
    words = ["Ann", "ANN", "Lee", "A.", "Bo", "AL", "Inc", "the", "Lee's"]
    for field in ("person", "organization") * 50:
        names = [" ".join(generator.choices(words, k=generator.randint(1, 3))) for _ in range(12)]
        documents = [names[start : start + 3] for start in range(0, 12, 3)]
        merged = merge_spellings(documents, field)
        assert merge_spellings(documents[::-1], field) == merged[::-1]
        assert {name for own in merged for name in own} <= set(names)


def test_sentences_end_at_short_lines_but_not_at_wrapped_ones():
    parts = [
        "News",
        "The talks were led by Dr. Angela\r\nMerkel of Germany in Paris.",
        "So ends\nthe day.",
        "Kim",
        "Acme",
    ]
    text = "{}\n{} {}\n\n{}\n{}\n".format(*parts)
    assert [text[start:stop] for start, stop in sentences(text)] == parts


def test_sentences_cover_any_text():
    generator = random.Random(0)
    for _ in range(300):
        text = "".join(
            generator.choices(["Ab", "c" * 20, ".", " ", "\n", "\r\n", "。", "é", "😀"], k=generator.randrange(30))
        )
        assert "".join("".join(text[start:stop] for start, stop in sentences(text)).split()) == "".join(text.split())
