import numpy as np
import pytest
from linked_pages import CLASSES, accuracy, texts, word
from scipy.special import softmax

import textlode as tl
from textlode.api.suggesting import suggest
from textlode.classify import CoTraining, ExpectationMaximization, LinearSVM, TransductiveSVM
from textlode.core.errors import InputError


def few(labels, each=5):
    rows = {n for name in CLASSES for n in [n for n, label in enumerate(labels) if label == name][:each]}
    return [label if n in rows else None for n, label in enumerate(labels)]


def alone(docs, labels):
    rows = [n for n, label in enumerate(labels) if label is not None]
    return tl.Classifier(vectors={"features": "words"}).fit([docs[n] for n in rows], [labels[n] for n in rows])


def test_em_equals_the_formulas():
    random = np.random.default_rng(0)
    X, rest, y = random.poisson(1, (9, 12)), random.poisson(1, (30, 12)), np.arange(9) % 3
    posteriors = np.zeros((30, 3))
    for _ in range(5):
        shares = np.vstack([np.eye(3)[y], posteriors])
        words = 1 + np.vstack([X, rest]).T @ shares
        posteriors = softmax(rest @ np.log(words / words.sum(axis=0)) + np.log(1 + shares.sum(axis=0)), axis=1)
    model = ExpectationMaximization(4, scale=1, alpha=1, label_weight=1, annealing=1, proportions=None).fit(X, y, rest)
    assert softmax(model.decision_function(rest), axis=1) == pytest.approx(posteriors, abs=1e-3)
    model = ExpectationMaximization(scale=1, proportions=[6, 3, 1]).fit(X, y, rest)
    assert softmax(model.decision_function(rest), axis=1).mean(axis=0) == pytest.approx([0.6, 0.3, 0.1], abs=0.05)
    with pytest.raises(InputError, match="3 shares"):
        ExpectationMaximization(proportions=[1, 1]).fit(X, y, rest)


def test_the_transductive_svm_finds_the_gap():
    random = np.random.default_rng(0)
    side = np.repeat([-1, 1], 100)
    rest, X = np.column_stack([random.uniform(-2, 2, 200), side + random.normal(0, 0.1, 200)]), [[-0.7, -1], [0.7, 1]]
    assert LinearSVM().fit(X, [-1, 1]).score(rest, side) < 0.9
    assert TransductiveSVM().fit(X, [-1, 1], rest).score(rest, side) == 1


@pytest.mark.parametrize("method", ["auto", "em", "tsvm", "lsi", "co-training"])
def test_unlabelled_text_helps_and_the_model_is_saved(method, tmp_path, monkeypatch):
    (docs, labels), test = texts(1200, 0, words=20), texts(300, 1, words=20)
    labels = few(labels)
    model = tl.Classifier(method, vectors={"features": "words"}).fit(docs, labels)
    assert model.score(*test) > alone(docs, labels).score(*test) + 0.05
    assert model.explain([f"{word('cats', 7)} {word('any', 3)}"], "cats")[0][0][0] == word("cats", 7)
    model.save(tmp_path / "m")
    monkeypatch.setenv("TEXTLODE_THREADS", "1")
    known, rest = ([doc for doc, label in zip(docs, labels, strict=True) if (label is None) == side] for side in (0, 1))
    apart = tl.Classifier(method, vectors={"features": "words"}).fit(
        known, list(filter(None, labels)), [{"text": doc} for doc in rest]
    )
    for other in tl.load(tmp_path / "m"), apart:
        assert np.array_equal(other.predict_proba(test[0]), model.predict_proba(test[0]))


@pytest.mark.parametrize("method", ["auto", "em", "tsvm", "lsi", "co-training", "foil", "foil-bayes"])
@pytest.mark.parametrize("rest", [None, [], [""] * 40, ["red sky", "green sea"] * 20])
def test_tiny_input(method, rest):
    model = tl.Classifier(method).fit(["red apple", "green pear", "red cherry", "green lime"], list("abab"), rest)
    assert model.predict(["red", "green"]).tolist() == ["a", "b"]


def test_the_default_falls_back_when_the_clusters_are_not_the_classes(caplog):
    docs, _ = texts(1500, 0, own=0.9, words=20)
    labels = ["yes" if n % 2 else "no" for n in range(len(docs))]
    docs = [f"{doc} {label}word" for doc, label in zip(docs, labels, strict=True)]
    given = labels[:60] + [None] * 1440
    assert tl.Classifier("em").fit(docs, given).score(docs, labels) < 0.9
    assert (
        tl.Classifier(vectors={"features": "words"}).fit(docs, given).score(docs, labels)
        >= alone(docs, given).score(docs, labels) - 0.01
    )


def test_equal_labels_do_not_make_the_classes_equal():
    docs, labels = texts(1500, 0, own=0.6, words=30, shares=[0.8, 0.1, 0.1])
    given = few(labels, 15)
    assert (
        tl.Classifier().fit(docs, given).score(docs, labels)
        > 0.95
        > tl.Classifier("em").fit(docs, given).score(docs, labels)
    )


def test_co_training_on_two_fields():
    first, labels = texts(900, 0, words=8)
    other, classes = texts(4000, 1, words=8)
    pools = {name: iter([text for text, own in zip(other, classes, strict=True) if own == name]) for name in CLASSES}
    docs = [{"front": text, "back": next(pools[label])} for text, label in zip(first, labels, strict=True)]
    model = tl.Classifier("co-training", fields=["front", "back"]).fit(docs, few(labels))
    assert model.score(docs, labels) > 0.95
    assert accuracy(model.predict([{"front": text} for text in first]), labels) > 0.85
    with pytest.raises(InputError, match="two views"):
        CoTraining(5).fit(np.eye(2), [0, 1])


def test_suggestions_start_with_every_class_and_skip_what_is_known():
    docs, labels = texts(300, 0, own=0.9, words=40)
    assert {labels[n] for n in suggest(docs, k=3)} == set(CLASSES)
    docs, given = (
        ["red apple", "green pear", "red apple", "", "blue plum", "blue plum"],
        ["a", "b", None, " ", None, None],
    )
    assert suggest(docs, given) in ([4], [5])
    assert suggest(docs[:2], given[:2]) == []


def test_suggestions_are_the_doubtful_ones():
    docs, labels = texts(400, 0, own=1, words=30)
    mixed = [f"{docs[labels.index('cats')]} {docs[labels.index('dogs')]} {word('any', n)}" for n in range(5)]
    assert suggest(docs + mixed, labels[:200] + [None] * 205, 1)[0] >= 400


def test_train_and_suggest_commands(tmp_path, cli):
    docs, labels = texts(300, 0)
    given, sheet = few(labels), tmp_path / "d.csv"
    sheet.write_text("id,text,kind\n" + "".join(f"{n},{doc},{given[n] or ' '}\n" for n, doc in enumerate(docs)))
    assert "285 of the 300 documents have no label" in cli("train", tmp_path / "m", sheet, "--label", "kind").err
    rows = cli("suggest", sheet, "--label", "Kind", "-k", 4, "--json").rows()
    assert len(rows) == 4 and all(given[int(row["id"])] is None and row["predicted"] in CLASSES for row in rows)
    assert cli("suggest", tmp_path / "m", sheet, "-k", 4, "--json").rows() == rows
    assert "no field of labels" in cli("suggest", sheet).err
    assert cli("suggest", sheet, "--label", "knid").code == 1
    assert "Name the documents" in cli("suggest", tmp_path / "m").err


def test_the_transductive_svm_keeps_the_share_and_favours_neither_class():
    random = np.random.default_rng(0)
    side = np.repeat([0, 1], [160, 40])
    rest, X = random.normal(side[:, None], 0.6, (200, 8)), random.normal([[0], [1]], 0.6, (2, 8))
    one, other = (TransductiveSVM(share=share).fit(X, y, rest) for share, y in ((0.2, [0, 1]), (0.8, [1, 0])))
    assert one.predict(rest).sum() == 40 and one.score(rest, side) > 0.95
    assert np.array_equal(one.predict(rest), 1 - other.predict(rest))
