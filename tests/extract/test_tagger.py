import pickle
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier

import textlode as tl
from textlode.classify import NaiveBayes
from textlode.core.errors import InputError
from textlode.evaluate.tagging import tagging_scores
from textlode.extract import decoding
from textlode.extract.keys import KeyTable
from textlode.extract.tokens import Tokenizer, Tokens
from textlode.extract.training_files import read_examples


def sentences(count, seed):
    """Made-up names, so that a model must go by their context."""
    draw = random.Random(seed)

    def name():
        return "".join(draw.choices("bdgklmnprstaeiou", k=6)).title()

    rows = []
    for _ in range(count):
        person = [(name(), "B-person"), (name(), "I-person")]
        city = [("in", "O"), (name(), "B-city")]
        verb = [(draw.choice(["lives", "works", "sang"]), "O")]
        rows.append(draw.choice([person + verb + city, [("Today", "O"), *city, (",", "O"), *person, *verb]]))
        rows[-1].append((".", "O"))
    return [[word for word, _ in row] for row in rows], [[tag for _, tag in row] for row in rows]


@pytest.fixture(scope="module")
def tagger():
    return tl.Tagger().fit(*sentences(60, 0))


@pytest.mark.parametrize("method", ["crf", "hmm", "window", NaiveBayes()])
def test_each_method_learns_saves_and_loads(method, tmp_path):
    model, (tokens, tags) = clone(tl.Tagger(method)).fit(*sentences(80, 0)), sentences(30, 1)
    assert model.score(tokens, tags) > 0.95
    model.save(tmp_path / "model")
    text = "Today in Zürich, Łukasz Nowak sang."
    for copy in tl.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert copy.extract(text) == model.extract(text) != []
    assert model.predict([]) == model.extract("") == []
    assert model.predict([[], [""]])[0] == []


def test_a_classifier_of_ones_own_slides_but_cannot_be_saved(tmp_path):
    model = tl.Tagger(RidgeClassifier()).fit(*sentences(40, 0))
    assert model.score(*sentences(20, 1)) > 0.9
    with pytest.raises(InputError, match="cannot be saved"):
        model.save(tmp_path / "model")


def test_offsets_slice_the_python_string(tagger):
    text = "😀 昨天.\n\nJosé Núñez lives in Málaga. Today in Oslo, Ada Byron works."
    spans = [span for span in tagger.extract(text) if span.start > 5]
    assert [(span.field, text[span.start : span.end]) for span in spans] == [
        ("person", "José Núñez"),
        ("city", "Málaga"),
        ("city", "Oslo"),
        ("person", "Ada Byron"),
    ]
    assert all(span.value == text[span.start : span.end] and 0.5 < span.confidence <= 1 for span in spans)


def test_a_long_document_gives_what_its_sentences_do(tagger):
    tokens, _ = sentences(4000, 2)
    spans = tagger.extract(" ".join(" ".join(words[:-1]) + "." for words in tokens))
    assert [span.field for span in spans].count("person") == [span.field for span in spans].count("city") == 4000


@pytest.mark.parametrize("options", [{"word_lists": {"verb": ["sang in", "works"]}}, {"method": "hmm"}])
def test_windows_bound_the_scores_and_change_no_span(options, monkeypatch):
    tokens, tags = ([[item for row in rows for item in row]] for rows in sentences(300, 0))
    model, sizes = tl.Tagger(**options).fit(tokens, tags), []
    words = ["😀", *(word for row in sentences(1000, 1)[0] for word in row)]
    lists = [[], words[:9], words, [], words[:700], words[:701], [""]]
    spans, predicted, scores = model.extract(" ".join(words)), model.predict(lists), model.model_.scores
    monkeypatch.setattr(decoding, "_WINDOW", 1100)
    monkeypatch.setattr(model.model_, "scores", lambda part: sizes.append(len(part)) or scores(part))
    windowed = model.extract(" ".join(words))
    assert [span[:4] for span in windowed] == [span[:4] for span in spans] != []
    assert [span.confidence for span in windowed] == pytest.approx([span.confidence for span in spans], abs=0.02)
    assert model.predict(lists) == predicted
    assert max(sizes) == 1100 + 2 * 1024


def test_a_span_crosses_many_windows(monkeypatch):
    model = tl.Tagger("hmm").fit([["see", *["la"] * 50, "end"]] * 5, [["O", "B-x", *["I-x"] * 49, "O"]] * 5)
    monkeypatch.setattr(decoding, "_WINDOW", 10)
    monkeypatch.setattr(decoding, "_MARGIN", 2)
    assert model.predict([["see", *["la"] * 99, "end"]]) == [["O", "B-x", *["I-x"] * 98, "O"]]


def test_letter_case_does_not_matter_in_tags_with_prefixes():
    tokens = [["Ada", "Byron", "wrote"]] * 2
    model = tl.Tagger("hmm").fit(tokens, [["B-PER", "I-per", "O"], ["b-Per", "i-per ", "o"]])
    assert model.predict(tokens[:1]) == [["B-PER", "I-PER", "O"]]
    assert model.score(tokens, [["b-per", "i-per", "o"]] * 2) == 1
    assert tl.Tagger("hmm").fit([["a", "b"]], [["e-mail", "O"]]).field_names() == ["e-mail"]


@pytest.mark.parametrize("options", [{"word_lists": {"a": ["b", None]}}, {"seed": -1}])
def test_bad_options_are_explained(options):
    with pytest.raises(InputError, match="must be"):
        tl.Tagger(**options).fit(*sentences(2, 0))


def test_one_long_sequence_can_be_learnt_from():
    tokens, tags = ([[item for row in rows for item in row]] for rows in sentences(300, 0))
    assert tl.Tagger().fit(tokens, tags).score(*sentences(30, 1)) > 0.9


@given(st.lists(st.lists(st.text(max_size=5) | st.sampled_from(["in", "Ada", "sang"]), max_size=8), max_size=3))
def test_tags_are_well_formed_whatever_the_tokens(tagger, token_lists):
    tag_lists = tagger.predict(token_lists)
    assert tag_lists == [tagger.predict([tokens])[0] for tokens in token_lists]
    for tokens, tags in zip(token_lists, tag_lists, strict=True):
        assert len(tags) == len(tokens)
        assert all(before[2:] == tag[2:] for before, tag in zip(["O", *tags], tags, strict=False) if tag[0] == "I")


@pytest.mark.parametrize(
    ("given_tags", "expected"),
    [
        ("B-x I-x O B-y", "B-x I-x O B-y"),
        ("I-x I-x O I-y", "B-x I-x O B-y"),
        ("B-x E-x O S-y", "B-x E-x O S-y"),
        ("B-x L-x O U-y", "B-x L-x O U-y"),
        ("x x verb y", "x x verb y"),
    ],
)
def test_one_example_is_learnt_and_answered_in_its_own_scheme(given_tags, expected):
    tokens = [["Ada", "Byron", "saw", "Oslo"]]
    assert tl.Tagger().fit(tokens, [given_tags.split()]).predict(tokens) == [expected.split()]


def test_the_model_is_the_same_at_any_thread_count():
    one, three = (tl.Tagger(threads=threads).fit(*sentences(40, 0)).model_ for threads in (1, 3))
    assert np.array_equal(one.weights, three.weights)
    assert np.array_equal(one.transitions, three.transitions)


def test_a_word_list_finds_entries_that_no_example_had(tmp_path):
    words = [row[0].lower() for row in sentences(300, 3)[0] if row[0] != "Today"]
    listed = set(words[::2])
    tokens = [["take", word, "forte", "now"] for word in words]
    tags = [["O", "B-drug", "I-drug", "O"] if word in listed else ["O"] * 4 for word in words]
    lists = {"drugs": {f"{word.upper()}  Forte" for word in listed}}
    tl.Tagger(word_lists=lists).fit(tokens[:100], tags[:100]).save(tmp_path / "model")
    assert tl.load(tmp_path / "model").score(tokens[100:], tags[100:]) == 1
    assert tl.Tagger().fit(tokens[:100], tags[:100]).score(tokens[100:], tags[100:]) < 0.9


def test_line_layout_is_learnt_from_raw_text():
    draw, texts, spans = random.Random(0), [], []
    for _ in range(80):
        lines = [" ".join(draw.choices(["aa", "bb", "cc"], k=draw.randint(1, 4))) for _ in range(2)]
        texts.append("\n".join(lines))
        spans.append([(0, len(lines[0]), "first"), (len(lines[0]) + 1, len(texts[-1]), "second")])
    assert tl.Tagger().fit(texts[:60], spans[:60]).score(texts[60:], spans[60:]) == 1


def test_spans_are_tidied():
    model = tl.Tagger().fit(["Ada left", "then Bo"], [[(0, 4, "name"), (0, 3, "name")], [(4, 7, "Name ")]])
    assert [span[:4] for span in model.extract("then Bo")] == [("name", "Bo", 5, 7)]


def test_baum_welch_raises_the_likelihood_of_unlabelled_text():
    model = tl.Tagger("hmm").fit(*sentences(20, 0), unlabeled=sentences(200, 1)[0])
    assert model.model_.log_likelihoods[-1] > model.model_.log_likelihoods[0]
    assert model.score(*sentences(30, 2)) > 0.9


def test_the_hmm_is_a_probability_distribution():
    model = tl.Tagger("hmm").fit(*sentences(20, 0)).model_
    totals = np.exp(model.emissions[:, :12].astype(float)).sum(axis=0).reshape(3, 4)
    np.testing.assert_allclose([totals[0, 0], *totals[1:, :2].sum(axis=1), *totals[1:, 2:].sum(axis=1)], 1, rtol=1e-4)
    np.testing.assert_allclose(np.exp(model.transitions).sum(axis=1), 1)


@pytest.mark.parametrize(
    ("examples", "text", "expected"),
    [
        ([["a", "b"]], "Kim's e-mail: k@x.org, 昨天ok", "Kim ' s e - mail : k @ x . org , 昨 天 ok"),
        ([["well-known", "@kim", "'s", "O'Neil", "."]], "@ada's so-so O'Hara.", "@ada 's so-so O'Hara ."),
        ([[f"w{n}," for n in range(30)]], "Oslo, Bergen.", "Oslo, Bergen ."),
    ],
)
def test_raw_text_is_split_as_the_examples_were(examples, text, expected):
    assert Tokenizer().imitate(Tokens.of(examples)).split([text]).words() == expected.split()


@given(st.text("aS1 \n.,-'@#(s\u0301昨", max_size=30))
def test_tokens_hold_every_visible_character_once(text):
    tokenizer = Tokenizer().imitate(Tokens.of([["a-b", "a.b", "@a", "(a", "'s", *(f"w{n}," for n in range(30))]]))
    words = tokenizer.split([text, text]).words()
    assert all(words)
    assert "".join(words) == "".join(text.split()) * 2


def test_a_key_table_numbers_as_a_dict_does():
    keys, numbers, table = np.random.default_rng(0).integers(-5000, 5000, 20_000), {}, KeyTable()
    assert table.add(keys).tolist() == [numbers.setdefault(key, len(numbers)) for key in keys.tolist()]
    assert table.keys.tolist() == list(numbers)
    assert table.find(np.array([keys[0], 9999])).tolist() == [0, -1]


@pytest.mark.parametrize(
    ("inputs", "answers", "message"),
    [
        ([], [], "Give some examples"),
        ([["a", "b"]], [["O"]], "Example 1: it has 2 tokens but 1 tags"),
        ([["a"]], [["O"]], "mark no field"),
        ([[]], [[]], "mark no field"),
        ([["a"]], [[3]], "must be a string"),
        ([["a"]], [[["B-x"]]], "must be a string"),
        ([[1]], [["B-x"]], "each token a string"),
        (["a b"], [["B-x", "O"]], "a span is a start"),
        (["a b"], [[(0, 9, "x")]], "outside the text"),
    ],
)
def test_bad_examples_are_explained(inputs, answers, message):
    with pytest.raises(InputError, match=message):
        tl.Tagger().fit(inputs, answers)


def test_misuse_is_explained(tagger):
    with pytest.raises(InputError, match="not been trained"):
        tl.Tagger().predict([["a"]])
    with pytest.raises(InputError, match="use extract"):
        tagger.predict(["raw text"])
    with pytest.raises(InputError, match="Only the HMM"):
        tl.Tagger().fit(*sentences(2, 0), unlabeled=["text"])


def test_scores_of_a_worked_example():
    scores = tagging_scores([["B-a", "I-a", "O", "B-b"], ["I-b", "B-b"]], [["B-a", "O", "O", "B-b"], ["B-b", "I-b"]])
    assert (scores.accuracy, scores.span_precision, scores.span_recall) == (5 / 6, 1 / 3, 1 / 4)
    assert scores.field_f1 == pytest.approx((2 / 3 + 1) / 2)


@pytest.mark.parametrize(
    ("name", "method", "measure", "least"),
    [
        ("cora-headers", "hmm", "accuracy", 0.9),
        ("wnut17", "crf", "span_f1", 0.24),
    ],
)
def test_accuracy_on_public_data(data, name, method, measure, least):
    train, test = (read_examples(data / name / f"{part}.conll.gz") for part in ("train", "test"))
    assert (
        getattr(tl.Tagger(method).fit(train.inputs, train.answers).evaluate(test.inputs, test.answers), measure) > least
    )
