import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from classify.examples import WORDS, labelled
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

import textlode as tl
from textlode.api.validation import cross_validate
from textlode.classify import LinearSVM
from textlode.core.errors import InputError
from textlode.models.classifier.learning import learn_supervised
from textlode.models.classifier.methods import METHODS

TEXTS, LABELS = labelled()
NEW = ["a recipe for garlic pasta sauce", "rockets launched into orbit", "the coach and referee of the league match"]


@pytest.mark.parametrize("method", [name for name, method in METHODS.items() if method.learn is learn_supervised])
def test_every_method_learns_explains_and_saves(method, tmp_path):
    model = tl.Classifier(method).fit(TEXTS, LABELS)
    assert model.score(*labelled(seed=1)) > 0.6
    assert np.allclose(model.predict_proba(NEW).sum(axis=1), 1)
    assert model.explain(NEW, "food")[0][0][0] in WORDS["food"]
    assert len(model.predict([])) == 0 and model.predict([""])[0] in WORDS
    model.save(tmp_path / "m")
    assert np.array_equal(tl.load(tmp_path / "m").predict_proba(NEW), model.predict_proba(NEW))


def test_predictions_take_the_form_of_the_labels():
    numbers = [sorted(WORDS).index(label) for label in LABELS]
    assert tl.Classifier().fit(TEXTS, LABELS).predict(NEW).tolist() == ["food", "space", "sport"]
    assert tl.Classifier().fit(pl.Series(TEXTS), pl.Series(numbers)).predict(iter(NEW)).tolist() == [0, 1, 2]
    assert tl.Classifier().fit(TEXTS, [[label] for label in LABELS]).predict(NEW) == [["food"], ["space"], ["sport"]]
    assert tl.Classifier().fit(TEXTS, np.eye(3)[numbers]).predict(NEW).tolist() == np.eye(3).tolist()
    several = [{"food": [], "space": ["far", "space"], "sport": ["sport"]}[label] for label in LABELS]
    model = tl.Classifier().fit(TEXTS, several)
    assert list(map(sorted, model.predict(NEW))) == [[], ["far", "space"], ["sport"]]
    assert (model.decision_function(NEW) > 0).sum() == 3


def test_untidy_labels(caplog):
    labels = [*LABELS[:-5], " Space", "SPORT ", None, " ", float("nan")]
    model = tl.Classifier("svm").fit(TEXTS, pd.Series(labels))
    assert model.classes_.tolist() == ["food", "space", "sport"] and "'space' = ' Space'" in caplog.text
    assert np.allclose(model.predict_proba(NEW), tl.Classifier("svm").fit(TEXTS[:-3], labels[:-3]).predict_proba(NEW))


@pytest.mark.parametrize("count", [2, 3, 4, 7])
@pytest.mark.parametrize("classes", [("food", "space"), tuple(WORDS)])
def test_a_handful_of_examples_is_learnt(count, classes):
    texts, labels = labelled(count, classes, topical=8)
    model = tl.Classifier().fit(texts, labels)
    assert model.predict(texts).tolist() == labels and np.isfinite(model.predict_proba(["", *texts])).all()


def test_a_handful_of_examples_with_several_labels():
    texts, labels = ["oil price", "wheat crop", "oil and wheat", "football"], [["oil"], ["wheat"], ["oil", "wheat"], []]
    assert list(map(sorted, tl.Classifier().fit(texts, labels).predict(texts))) == labels


@pytest.mark.parametrize(
    ("texts", "labels", "options", "message"),
    [
        (TEXTS, ["spam", "Spam "] * 45, {}, "one class"),
        (TEXTS, [None] * 90, {}, "No document has a label"),
        (TEXTS, LABELS[1:], {}, "90 documents but 89 labels"),
        (TEXTS, range(90), {}, "label of its own"),
        (TEXTS, "label", {}, "a label for each document"),
        ([""] * 90, LABELS, {}, "no words"),
        (TEXTS, LABELS, {"method": "magic"}, "Choose one of"),
        (TEXTS, LABELS, {"precision": 99}, "such as 0.99"),
        (TEXTS, LABELS, {"vectors": {"ngrams": 2}}, "'ngrams' is not one"),
    ],
)
def test_bad_input_is_explained(texts, labels, options, message):
    with pytest.raises(InputError, match=message):
        tl.Classifier(**options).fit(texts, labels)


@pytest.mark.parametrize("classes", [("food", "space"), tuple(WORDS)])
def test_probabilities_are_calibrated(classes):
    model = tl.Classifier().fit(*labelled(1500, classes, topical=1))
    texts, labels = labelled(3000, classes, topical=1, seed=1)
    assert model.predict_proba(texts).max(axis=1).mean() == pytest.approx(model.score(texts, labels), abs=0.04)


@pytest.mark.parametrize("positive", ["food", "space"])
def test_a_wanted_precision_holds_on_new_texts(positive):
    texts, labels = labelled(3000, ("food", "space"), topical=1, seed=1)
    model = tl.Classifier(precision=0.95, positive=positive).fit(*labelled(1500, ("food", "space"), topical=1))
    flagged = np.array(labels)[model.predict(texts) == positive]
    assert len(flagged) > 500 and (flagged == positive).mean() > 0.93


def test_with_many_classes_a_precision_leaves_doubtful_texts_unlabelled():
    texts, labels = labelled(2000, topical=1, seed=1)
    answers = tl.Classifier(precision=0.9).fit(*labelled(1500, topical=1)).predict(texts)
    right = [answer == label for answer, label in zip(answers, labels, strict=True) if answer is not None]
    assert 300 < len(right) < 1800 and np.mean(right) > 0.87


def test_explanations_are_the_documents_own_words():
    model = tl.Classifier(vectors={"patterns": {"shout": "!!"}}).fit(
        [text + "!!" * (label == "sport") for text, label in zip(TEXTS, LABELS, strict=True)], LABELS
    )
    first, second = model.explain([NEW[1], "the pasta goal!!"], ["space", "sport"])
    assert {word for word, _ in first} == {"rockets", "launched", "orbit"}
    assert {word for word, _ in second} == {"goal", "!", "/shout/"}


def test_works_with_scikit_learn():
    search = GridSearchCV(tl.Classifier(), {"method": ["knn", LogisticRegression()]}, cv=2).fit(TEXTS, LABELS)
    assert pickle.loads(pickle.dumps(search)).predict(NEW).tolist() == ["food", "space", "sport"]
    assert cross_val_score(make_pipeline(tl.Vectorizer(), LinearSVM()), TEXTS, LABELS, cv=2).min() > 0.9
    two = labelled(60, ("food", "space"))
    assert cross_val_score(tl.Classifier(), *two, cv=2, scoring="roc_auc").min() > 0.9


def test_cross_validation_takes_a_matrix_of_labels():
    matrix = np.array([[label != "food", label == "sport", False] for label in LABELS], int)
    report, rows = cross_validate(tl.Classifier("svm"), TEXTS, matrix, folds=3)
    assert np.array_equal(report.truth, matrix[rows]) and report.summary["micro_f1"] > 0.9


def test_labels_may_be_numbers_of_any_size():
    assert tl.Classifier().fit(["moon", "goal"], [2**70, 1]).predict(["moon"]).tolist() == [2**70]


@pytest.mark.parametrize("classes", [2, 4])
def test_a_few_labels_with_no_mistake_give_no_certainty(classes):
    texts = [f"subject{number} topic{number} filler{copy}" for number in range(classes) for copy in range(5)]
    model = tl.Classifier(vectors={"features": "words"}).fit(texts, np.repeat(np.arange(classes), 5))
    assert 0.7 < model.predict_proba(["subject0 topic0"])[0, 0] < 0.99
