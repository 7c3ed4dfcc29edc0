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


def test_compounds_are_found_in_every_segment_and_only_in_their_own_language():
    index = beside_english()
    for word, language in [("Stromrechnung", "de"), ("Hotelrechnung", "en"), ("Wasserrechnung", "de")]:
        index.add([{"id": word, "text": word, "language": language}, {"id": f"{word} too", "text": ENGLISH[0]}])
    assert sorted(index.search("Rechnung").ids) == ["Stromrechnung", "Wasserrechnung"]
    index.delete("Stromrechnung")
    assert index.search("Rechnung").ids == ["Wasserrechnung"]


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


@pytest.mark.parametrize(
    ("query", "matches", "others"),
    [
        ("Brien", ["He met O'Brien", "It is O’Brien’s turn", "He met Brien"], ["He met OBrien"]),
        ("+Brien +met", ["He met O'Brien"], ["O'Brien left"]),
        ("met -Brien", ["He met Smith"], ["He met O'Brien"]),
        ('"Brien"', ["He met O'Brien", "Мы вчера видели O'Brien в городе"], ["He met the O'Briens"]),
        ("Brien", ["Мы вчера видели O'Brien в городе", "Wir haben O'Brien nicht gesehen"], []),
        ("art", ["She bought an objet d'art"], ["He threw the dart"]),
        ("750", [], ["It costs 2'750 francs"]),
        ("https://a.example/*", ["See https://a.example/b-c"], ["See https://b.example/a"]),
        ("2750", ["कीमत २,७५० रुपये", "السعر ٢,٧٥٠ ريال", "２，７５０円です"], ["２，７，５０"]),
        ("123456", ["कीमत १,२३,४५६ रुपये"], []),
        ("abc123", ["型番はＡＢＣ－１２３です"], []),
        ("O'Hara", ["He met O´Hara", "He met O‘Hara"], []),
        ("roll", ["They play rock'n'roll"], []),
        ("nin", [], ["Bu karar ABD'nin yeni politikası için çok önemli"]),
        ("Rechnung", ["Die Gasrechnung ist da", "Die Ölrechnung ist da"], ["Die Abrechnung ist da"]),
        ("räkning", ["Jag har betalat elräkningen i dag"], []),
        ("Haus", ["Die Haustür ist offen"], []),
        ("Arbeit", ["Das Arbeitsamt ist geschlossen"], []),
        ('"תל אביב"', ["הוא גר בתל אביב", "תל אביב היא עיר"], ["אביב הגיע אל תל"]),
        ("192.168.1.10", ["at 192.168.1.10"], ["at 192.168.11.0", "at 19.216.81.10"]),
        ("1/11/2024", ["on 1/11/2024", "on 1.11.2024"], ["on 11/1/2024"]),
        ("2024-01-31", ["on 2024-01-31", "on 20240131"], []),
        ("978-3-16-148410-0", ["ISBN 978-3161484100"], []),
        ("INV-2041?", ["See INV-20417"], ["See INV-204170"]),
        ("wom??", ["two women"], ["the womb"]),
        ("cat?", ["the cat"], ["the cath"]),
    ],
)
def test_what_a_query_finds(query, matches, others):
    index = beside_english(*matches, *others)
    hits = index.search(query)
    assert set(hits.ids) == set(matches) and index.count(query) == len(matches)
    assert all(hit.highlights for hit in hits) and not (matches and hits.did_you_mean)


def test_a_name_alone_ranks_above_one_with_an_apostrophe():
    index = beside_english("He met O'Brien", "He met Brien")
    assert index.search("Brien").ids == ["He met Brien", "He met O'Brien"]
    index.delete(["He met O'Brien"])
    assert index.search("Brien").ids == ["He met Brien"]


@pytest.mark.parametrize("one_by_one", [False, True])
def test_a_loanword_ties_with_its_other_spellings(one_by_one):
    spellings = ["resume", "résumé", "Resume"]
    index = beside_english(*spellings, one_by_one=one_by_one)
    assert [index.search(typed).ids[0] for typed in spellings] == spellings
