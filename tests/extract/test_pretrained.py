"""The tagger and the classifier that need no training."""

import pickle

import numpy as np
import pytest

import textlode as tl
from textlode.api.extraction import write_extractions
from textlode.core.errors import InputError, TextlodeError
from textlode.encoders.tagging import Words

NEWS = "Angela Merkel met engineers of Siemens in Munich."
NAMES = [("person", "Angela Merkel"), ("organization", "Siemens"), ("place", "Munich")]
GERMAN = "Angela Merkel hat gestern in München mit den Ingenieuren von Siemens gesprochen."
GOOD, BAD = "The tea is wonderful.", "The box was broken and the tea is awful."


def ready_made(kind):
    try:
        return kind.pretrained()
    except TextlodeError as error:
        pytest.skip(f"needs the pretrained model: {error}")


@pytest.fixture(scope="module")
def tagger():
    return ready_made(tl.Tagger)


@pytest.fixture(scope="module")
def sentiment():
    return ready_made(tl.Classifier)


def named(spans):
    return [(span.field, span.value) for span in spans]


def test_a_name_of_doubtful_kind_stays_whole():
    words, tags = Words("at Rolls Royce", lambda word: [1]), ["O", "B-PER", "I-PER", "B-ORG", "I-ORG"]
    probabilities = np.array([[1, 0, 0, 0, 0], [0, 0.55, 0, 0.45, 0], [0, 0, 0.15, 0, 0.85]])
    assert [span.label for span in words.spans(probabilities, tags)] == ["PER", "ORG"]
    assert words.pooled_spans(probabilities, tags) == [(3, 14, "ORG", pytest.approx(0.65))]


def test_names_are_found_all_through_a_long_text(tagger):
    text = " ".join(f"On day {day} it rained 😀." for day in range(90)) + f" {NEWS}\n\nKim Larsen\nAcme Ltd"
    spans = tagger.extract(text)
    assert named(spans) == [*NAMES, ("person", "Kim Larsen"), ("organization", "Acme Ltd")]
    assert all(text[span.start : span.end] == span.value and 0.5 <= span.confidence <= 1 for span in spans)
    assert tagger.extract("") == tagger.extract(" \n") == []


def test_initials_and_capitals(tagger):
    assert named(tagger.extract("Dr. J. R. R. Tolkien flew to the U.S. on Monday.")) == [
        ("person", "J. R. R. Tolkien"),
        ("place", "U.S."),
    ]
    assert ("person", "ANGELA MERKEL") in named(tagger.extract("ANGELA MERKEL VISITS PARIS"))


def test_tokens_are_scored_against_the_usual_tags(tagger):
    tokens = [["Ada", "Byron", "left", "London", "."], []]
    assert tagger.predict(tokens) == [["B-person", "I-person", "O", "B-place", "O"], []]
    assert tagger.score(tokens, [["B-PER", "I-PER", "O", "B-LOC", "O"], []]) == 1


def test_another_language_is_reported_and_not_tagged(tagger, caplog):
    found = tl.extract_table("entities", [{"id": "de-1", "text": GERMAN}, {"id": "en-1", "text": NEWS}])
    assert set(found["document"].to_pylist()) == {"en-1"}
    assert "1 in German" in caplog.text and "de-1" in caplog.text
    assert ("person", "Ban Ki-moon") in named(tagger.extract("Ban Ki-moon met Zoë Saldaña in Paris."))
    assert ("person", "Angela Merkel") in named(tl.Tagger.pretrained(languages="en,de").extract(GERMAN))


def test_written_names_are_facets_with_one_spelling(tagger, cli, tmp_path):
    texts = [f"{NEWS} Later Merkel left.", "The shares of Siemens AG rose.", "Shares in Siemens fell.", GERMAN]
    index = tl.Index.create(tmp_path / "news")
    index.add([{"id": str(number), "text": text} for number, text in enumerate(texts)])
    result = cli("extract", "entities", tmp_path / "news", "--write", "--json")
    assert "German" in result.err and "Siemens AG" in [row["value"] for row in result.rows()]
    index = tl.Index.open(tmp_path / "news")
    stored = index.select().to_pydict()
    assert stored["person"] == [["Angela Merkel"], None, None, None]
    assert stored["organization"] == [["Siemens"]] * 3 + [None]
    index.add([{"id": "new", "text": "The profits of Siemens AG doubled."}])
    write_extractions(index, tagger, index.select("doubled"))
    assert index.count("organization:=Siemens") == 4
    index.update("3", person=["Frau Merkel"])
    assert write_extractions(index, tagger, overwrite=True)["document"].to_pylist() == ["0", "1", "2", "new"]
    assert index.get("3")["person"] == ["Frau Merkel"]
    assert len(write_extractions(index, tagger, index.select("id:3"), overwrite=True)) == 0


def test_sentiment(sentiment, caplog):
    assert sentiment.predict([GOOD, BAD]).tolist() == ["positive", "negative"]
    own = sentiment.scorer_.encoder.classify([GOOD, BAD])
    assert sentiment.predict_proba([GOOD, BAD]) == pytest.approx(own, abs=1e-5)
    assert sentiment.explain([GOOD])[0][0][0] == "wonderful"
    assert sentiment.predict_proba([]).shape == (0, 2)
    assert sentiment.predict_proba(["", " "]) == pytest.approx(np.full((2, 2), 0.5))
    assert not caplog.text
    sentiment.predict([GERMAN])
    assert "1 in German" in caplog.text


def test_sentiment_reads_on_past_the_models_length(sentiment):
    assert sentiment.predict([f"{GOOD} " * 110 + f"{BAD} " * 130]).tolist() == ["negative"]


def test_sentiment_from_the_command_line(sentiment, cli, tmp_path):
    (tmp_path / "reviews.csv").write_text(f"id,text,label\n1,{GOOD},positive\n2,{BAD},negative\n3,,\n")
    rows = cli("predict", "sentiment", tmp_path / "reviews.csv", "--json").rows()
    assert [row["predicted"] for row in rows] == ["positive", "negative", None]


def test_both_can_be_saved_and_pickled(tagger, sentiment, tmp_path):
    tagger.save(tmp_path / "tagger")
    sentiment.save(tmp_path / "sentiment")
    for copy in tl.load(tmp_path / "tagger"), pickle.loads(pickle.dumps(tagger)):
        assert named(copy.extract(NEWS)) == NAMES
    for copy in tl.load(tmp_path / "sentiment"), pickle.loads(pickle.dumps(sentiment)):
        assert copy.predict([BAD]).tolist() == ["negative"]


def test_what_cannot_serve_is_refused(tagger, sentiment, cli):
    with pytest.raises(InputError, match="cannot tag"):
        tl.Tagger.pretrained("sentiment")
    with pytest.raises(InputError, match="cannot classify"):
        tl.Classifier.pretrained("entities")
    with pytest.raises(InputError, match="no language"):
        tl.Tagger.pretrained(languages="elvish")
    assert "extract entities" in cli("extract", "email", "notes.txt", "--languages", "de").err
