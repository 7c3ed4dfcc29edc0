"""Indexes of a handful of short documents, in several languages."""

import pytest

import textlode as tl

ENGLISH = ["The committee approved the budget on Monday", "A dog ran through the park", "Prices rose last year"]


def beside_english(*texts, one_by_one=False):
    index, documents = tl.Index.create(), [{"id": text, "text": text} for text in [*ENGLISH, *texts]]
    for batch in [[own] for own in documents] if one_by_one else [documents]:
        index.add(batch)
    return index


@pytest.mark.parametrize("one_by_one", [False, True])
@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("Flüchtling", "Flüchtlinge"),
        ("Flüchtling", "Flüchtlinge in Berlin"),
        ("Rechnung", "Die Stromrechnung"),
        ("Rechnung", "Stromrechnung März"),
        ("acqua", "dell'acqua fresca"),
        ("Hawaii", "We flew to Hawaiʻi"),
        ("Hawai'i", "We flew to Hawaiʻi"),
    ],
)
def test_a_word_is_found_in_a_title(query, text, one_by_one):
    assert beside_english(text, one_by_one=one_by_one).search(query).ids == [text]


def test_the_only_document_of_a_language_is_not_ranked_last():
    german = "Die Stromrechnung aus Berlin ist da"
    hits = beside_english("They went to Berlin by train", german).search("Stromrechnung Berlin")
    assert hits.ids[0] == german and hits[0].explain().score == pytest.approx(hits[0].score)


def test_a_new_text_gets_its_own_language_unless_one_was_given():
    index, ids = beside_english(), [*ENGLISH[:2], "given"]
    index.add([{"id": "given", "text": "This is what they said", "language": "nl"}])
    index.update(ids[1], language="english")
    index.update(ids, text="Die Häuser der Stadt sind sehr alt")
    assert [index.get(id)["language"] for id in ids] == ["german", "english", "nl"]
    assert index.search("Haus").ids == ids[:1]
    index.check()
