"""Weights, metadata routing and data frames, through scikit-learn's own tools."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from classify.examples import labelled
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import textlode as tl
from textlode import classify, cluster, links, topics
from textlode.core.errors import InputError
from textlode.models.classifier.methods import METHODS

TEXTS, LABELS = map(np.array, labelled(90, topical=1))
WEIGHTS = np.random.default_rng(0).integers(0, 5, 90)
EXACT = {"tol": 1e-7, "max_iter": 20_000}
LINEAR = [
    *(classify.LinearSVM(loss=loss, **EXACT) for loss in ("squared_hinge", "hinge", "crammer_singer")),
    classify.LinearSVM(balance=0.5, ratio_smoothing=0.1, **EXACT),
    *map(classify.NaiveBayes, ["multinomial", "bernoulli", "poisson"]),
    classify.Rocchio(),
]
WEIGHING = "auto svm hinge-svm crammer-singer perceptron naive-bayes bernoulli poisson rocchio"


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


@pytest.mark.parametrize("classes", [2, 3, "several"])
@pytest.mark.parametrize("model", LINEAR, ids=repr)
def test_a_weight_counts_as_that_many_rows(model, classes):
    rng = np.random.default_rng(1)
    X = rng.poisson(0.4, (90, 20)) / 2
    several = classes == "several" and model.get_params().get("loss") != "crammer_singer"
    y = rng.integers(0, 2, (90, 3)) if several else rng.integers(0, 2 if classes == 2 else 3, 90)
    weighted = sklearn.clone(model).fit(X, y, sample_weight=WEIGHTS)
    repeated = sklearn.clone(model).fit(X.repeat(WEIGHTS, axis=0), y.repeat(WEIGHTS, axis=0))
    assert np.allclose(weighted.coef_, repeated.coef_, atol=5e-3)
    assert np.allclose(weighted.intercept_, repeated.intercept_, atol=5e-3)
    assert not np.allclose(weighted.coef_, sklearn.clone(model).fit(X, y).coef_, atol=5e-3)


def test_a_perceptrons_step_is_as_long_as_the_rows_weight():
    model = classify.Perceptron(1, average=False).fit([[9, 0], [0, 9], [5, 5]], [0, 1, 1], sample_weight=[2, 3, 0])
    assert model.coef_.tolist() == [[-18, 27]] and model.intercept_.tolist() == [1]


@pytest.mark.parametrize("method", [*WEIGHING.split(), LogisticRegression()], ids=str)
def test_weights_settle_a_disagreement_between_labels(method):
    texts = [f"{word} note{n}" for n in range(60) for word in ("red", "blue", "both", "both")]
    labels = np.tile(["a", "b", "a", "b"], 60)
    for heavy in "ab":
        model = tl.Classifier(method).fit(texts, labels, sample_weight=np.where(labels == heavy, 5, 1))
        assert model.predict(["red", "blue", "both"]).tolist() == ["a", "b", heavy]


@pytest.mark.parametrize("method", ["auto", "naive-bayes"])
def test_weights_of_one_and_zero_keep_and_drop_documents(method, tmp_path):
    kept = (WEIGHTS > 0) & (LABELS != "space")
    tl.Classifier(method).fit(TEXTS, LABELS, sample_weight=kept).save(tmp_path / "model")
    weighted, cut = tl.load(tmp_path / "model"), tl.Classifier(method).fit(TEXTS[kept], LABELS[kept])
    assert weighted.classes_.tolist() == ["food", "sport"]
    assert np.allclose(weighted.predict_proba(TEXTS), cut.predict_proba(TEXTS))


def test_a_method_that_cannot_weigh_says_so():
    others = [tl.Classifier(method) for method in [*METHODS.keys() - WEIGHING.split(), KNeighborsClassifier()]]
    for model in *others, tl.Classifier(select="chi-square"), tl.Classifier(classify.TransductiveSVM()):
        with pytest.raises(InputError, match="cannot use sample_weight"):
            model.fit(TEXTS, LABELS, sample_weight=WEIGHTS)


@pytest.mark.parametrize("weights", [[1], [1, -1], [1, np.nan], [1, np.inf], [0, 0], [0, 1], ["a", "b"], [[1], [1]], 2])
def test_bad_weights_are_refused(weights):
    for model, data in (tl.Classifier(), ["red", "blue"]), (classify.LinearSVM(), np.eye(2)):
        with pytest.raises(InputError, match="weight"):
            model.fit(data, [0, 1], sample_weight=weights)


@pytest.mark.parametrize("whole", [True, False])
def test_weights_are_routed_to_fit_and_score(whole, routing):
    last = tl.Classifier("svm") if whole else classify.LinearSVM()
    model, folds = last if whole else make_pipeline(tl.Vectorizer(), last), list(KFold(3).split(TEXTS))
    with pytest.raises(UnsetMetadataPassedError):
        cross_validate(model, TEXTS, LABELS, params={"sample_weight": WEIGHTS}, error_score="raise")
    last.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
    expected = [
        sklearn.clone(model)
        .fit(TEXTS[train], LABELS[train], sample_weight=WEIGHTS[train])
        .score(TEXTS[test], LABELS[test], sample_weight=WEIGHTS[test])
        for train, test in folds
    ]
    model = pickle.loads(pickle.dumps(model))
    found = cross_validate(model, TEXTS, LABELS, cv=folds, params={"sample_weight": WEIGHTS})["test_score"]
    assert found.tolist() == expected != cross_validate(model, TEXTS, LABELS, cv=folds)["test_score"].tolist()
    search = GridSearchCV(model, {}, cv=folds).fit(TEXTS, LABELS, sample_weight=WEIGHTS)
    assert search.best_score_ == pytest.approx(np.mean(expected))


def test_any_estimator_goes_in_a_pipeline_with_routing_on(routing):
    for last in cluster.SphericalKMeans(3), classify.NearestNeighbors(3), classify.TransductiveSVM():
        assert len(make_pipeline(tl.Vectorizer(), topics.LSI(4), last).fit(TEXTS, LABELS).predict(TEXTS)) == 90
    assert make_pipeline(tl.Vectorizer(), classify.LinearSVM()).fit(TEXTS, LABELS).score(TEXTS, LABELS) > 0.5
    with pytest.raises(InputError, match="takes no sample_weight"):
        classify.DecisionTree().set_fit_request(sample_weight=True)


@pytest.mark.filterwarnings("ignore:X (does not have valid|has) feature names")
@pytest.mark.parametrize("kind", [topics.LSI, topics.LDA, topics.PLSA])
@pytest.mark.parametrize(
    "check",
    [
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_get_feature_names_out_error",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_global_output_transform_pandas",
    ],
)
def test_scikit_learns_checks_of_transformers(kind, check):
    getattr(estimator_checks, check)(kind.__name__, kind(2))


@pytest.mark.parametrize("output", ["pandas", "polars"])
@pytest.mark.parametrize(
    "model",
    [
        tl.Vectorizer(features=["words", "chars:4"]),
        tl.TopicModel(3),
        tl.Clusterer(3, lsi=4),
        make_pipeline(tl.Vectorizer(), topics.LSI(3)),
    ],
    ids=lambda model: type(model).__name__,
)
def test_text_transformers_give_frames_beside_other_columns(model, output):
    table = pd.DataFrame({"text": TEXTS, "stars": WEIGHTS}, index=range(100, 190))
    columns = ColumnTransformer([("own", model, "text")], remainder="passthrough", sparse_threshold=0)
    expected = columns.fit_transform(table)
    with sklearn.config_context(transform_output=output):
        everywhere = sklearn.clone(columns).fit_transform(table)
    for frame in everywhere, sklearn.clone(columns).set_output(transform=output).fit_transform(table):
        assert list(frame.columns) == columns.get_feature_names_out().tolist()
        assert np.allclose(frame.to_numpy().astype(float), expected, atol=1e-4)
        assert output == "polars" or frame.index.equals(table.index)


def test_topics_of_links_give_frames():
    X = np.random.default_rng(0).poisson(1, (30, 8))
    model = links.PHITS(2).set_output(transform="pandas")
    assert list(model.fit_transform(X, links=X)) == list(model.transform(X)) == ["phits0", "phits1"]
    assert (model.fit_predict(X, links=X) == links.PHITS(2).fit_predict(X, links=X)).all()


def test_a_model_that_gives_frames_still_predicts_and_saves(tmp_path):
    for model in tl.TopicModel(3), tl.Clusterer(3):
        expected = model.fit(TEXTS).predict(TEXTS)
        model.set_output(transform="pandas").save(tmp_path / "model")
        with sklearn.config_context(transform_output="pandas"):
            assert (model.predict(TEXTS) == expected).all() and tl.load(tmp_path / "model").names_ == model.names_
