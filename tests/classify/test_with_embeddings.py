"""Models that take ``embeddings=``, on texts whose words say nothing and whose vectors are planted."""

import json
import logging
import pickle
import re

import numpy as np
import pytest
from encoders.tiny_models import Tiny
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.metrics import normalized_mutual_info_score
from sklearn.neighbors import NearestNeighbors

import textlode as tl
from textlode.api.document_map import DocumentMap
from textlode.api.mining import Collection
from textlode.api.suggesting import suggest
from textlode.classify.calibration import spread_of
from textlode.classify.committee import committee_weights
from textlode.core.errors import InputError, MissingDependencyError
from textlode.vectors.nearest import nearest
from textlode.vectors.targets import Targets

NAMES = ["billing", "delivery", "returns"]


class Planted:
    """Text number n is near the axis of class n % 3, by ``signal``. A class's name is on that axis."""

    def __init__(self, signal=5.0, seed=0):
        self.signal, self.seed, self.seen = signal, seed, []

    def __call__(self, texts):
        self.seen += texts
        return [self.vector(text) for text in texts]

    def vector(self, text):
        if text in NAMES:
            return np.eye(24)[NAMES.index(text)]
        number = int(re.search(r"\d+", text)[0])
        return np.random.default_rng([self.seed, number]).normal(size=24) + self.signal * np.eye(24)[number % 3]


def planted(start, stop):
    words = ["please", "today", "order", "account", "message", "shop", "question"]
    texts = [f"{' '.join(np.random.default_rng(n).choice(words, 3))} {n}" for n in range(start, stop)]
    return texts, [NAMES[n % 3] for n in range(start, stop)]


TRAIN, TEST = planted(0, 90), planted(1000, 1150)


def test_nearest_agrees_with_scikit_learn():
    points = np.random.default_rng(0).normal(size=(200, 9)).astype(np.float32)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    distances, expected = NearestNeighbors(n_neighbors=6, metric="cosine").fit(points[50:]).kneighbors(points[:50])
    places, cosines = nearest(points[:50], points[50:], 6)
    assert (places == expected).all() and np.allclose(cosines, 1 - distances, atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_a_committees_weights_are_those_that_scipy_finds(seed):
    random, usual = np.random.default_rng(seed), np.array([0.5, 0.3, 0.2])
    classes = random.integers(4, size=300)
    scores = [random.normal(size=(300, 4)) * 3 + skill * np.eye(4)[classes] for skill in (2, 5, -3)]
    centred = [own - own.mean(axis=1, keepdims=True) for own in scores]
    spreads = np.array(list(map(spread_of, centred)))

    def loss(weights):
        logs = log_softmax(np.tensordot(weights / spreads, centred, 1), axis=1)
        return 4 * np.square(weights - 2 * usual).sum() - logs[np.arange(300), classes].sum()

    expected = minimize(loss, usual, bounds=[(0, None)] * 3).x / spreads
    found = committee_weights(scores, Targets.of(classes, 4), usual)
    assert np.allclose(found / found.sum(), expected / expected.sum(), atol=0.01) and found[2] == 0


@pytest.mark.parametrize("method", ["auto", "naive-bayes", "em"])
def test_embeddings_tell_classes_that_words_cannot(method):
    assert tl.Classifier(method).fit(*TRAIN).score(*TEST) < 0.5
    assert tl.Classifier(method, embeddings=Planted()).fit(*TRAIN).score(*TEST) > 0.95


def test_two_classes_several_labels_and_weights():
    for relabel in (lambda name: name == "billing"), (lambda name: [name, "all"][: 1 + (name != "returns")]):
        model = tl.Classifier(embeddings=Planted())
        model.fit(TRAIN[0], list(map(relabel, TRAIN[1])), sample_weight=1 + np.arange(90) % 2)
        assert model.score(TEST[0], list(map(relabel, TEST[1]))) > 0.9


def test_useless_embeddings_leave_the_words_to_decide():
    train, test = ([f"{text} {name}" for text, name in zip(*part, strict=True)] for part in (TRAIN, TEST))
    model = tl.Classifier(embeddings=Planted(signal=0)).fit(train, TRAIN[1])
    assert model.score(test, TEST[1]) == 1 and model.explain(test[:1])[0][0][0] == TEST[1][0]


def test_embeddings_that_are_seen_not_to_help_are_left_out(caplog):
    texts, labels = planted(0, 300)
    model = tl.Classifier(embeddings=Planted(signal=0)).fit(texts, labels)
    assert (model.scores(TEST[0]) == tl.Classifier().fit(texts, labels).scores(TEST[0])).all()
    assert "embeddings are not used" in caplog.text


def test_unlabelled_documents_help_through_their_neighbours(caplog):
    few, more, function = planted(0, 12), planted(100, 700)[0], Planted(signal=3)
    alone = tl.Classifier(embeddings=function).fit(*few).score(*TEST)
    with caplog.at_level(logging.WARNING):
        assert tl.Classifier(embeddings=function).fit(*few, unlabeled=more).score(*TEST) > alone + 0.02
    assert "not used" not in caplog.text and len(function.seen) == len(set(function.seen))


@pytest.mark.parametrize("unlabeled", [None, TRAIN[0][:5], [*TRAIN[0], ""]])
def test_names_need_no_labels(unlabeled):
    model = tl.Classifier(embeddings=Planted()).fit_names(NAMES[::-1], unlabeled)
    assert model.classes_.tolist() == NAMES and model.score(*TEST) > 0.95
    two = tl.Classifier(embeddings=Planted()).fit_names({"pay": "billing", "post": "delivery"}, unlabeled)
    assert two.predict(planted(999, 1001)[0]).tolist() == ["pay", "post"]


def test_a_name_that_no_document_fits_is_still_a_class():
    model = tl.Classifier(embeddings=Planted(signal=20)).fit_names(NAMES, planted(0, 150)[0][::3])
    assert model.predict_proba(TEST[0]).shape == (150, 3) and model.predict(TRAIN[0][:1]).tolist() == ["billing"]


def test_names_that_no_document_fits_take_no_part_of_another_class():
    texts = planted(0, 600)[0][::3]
    model = tl.Classifier(embeddings=Planted(signal=3)).fit_names(NAMES, texts)
    assert np.mean(model.predict(texts) == "billing") > 0.95


@pytest.mark.parametrize("classes", ["billing", ["billing"], ["billing", "Billing"], ["billing", " "], [1, 2], 3])
def test_bad_names_are_refused(classes):
    with pytest.raises(InputError, match=r"(?i)name"):
        tl.Classifier(embeddings=Planted()).fit_names(classes)


@pytest.mark.parametrize("function", [3, lambda texts: [[1.0]], lambda texts: [[np.nan]] * len(texts)])
def test_bad_embeddings_are_refused(function):
    with pytest.raises(InputError, match="embeddings"):
        tl.Classifier(embeddings=function).fit(*TRAIN)


@pytest.mark.parametrize("kind", [tl.Classifier, tl.Clusterer, tl.TopicModel])
def test_a_matrix_in_place_of_a_model_is_explained(kind):
    with pytest.raises(InputError, match="looks them up"):
        kind(embeddings=np.ones((len(TRAIN[0]), 4))).fit(*TRAIN)


@pytest.mark.parametrize("on_disk", [False, True])
def test_an_indexs_vectors_are_used_again(on_disk, tmp_path):
    index = tl.Index.create(tmp_path / "index" if on_disk else None)
    index.add([{"id": str(n), "text": text, "label": TRAIN[1][n]} for n, text in enumerate(TRAIN[0])])
    index.embed(Planted())
    same, other = Planted(), Planted(seed=1)
    model, _ = tl.train_classifier(index, "label", embeddings=same)
    tl.Clusterer(3, embeddings=same).fit(index.select("order"))
    assert len(same.seen) == 1 and model.score(*TEST) > 0.95
    tl.Clusterer(3, embeddings=other).fit(index)
    assert len(other.seen) == 90
    changed = index.select().drop_columns("text").append_column("text", [planted(500, 590)[0]])
    model.predict(changed)
    assert same.seen[-90:] == changed["text"].to_pylist()


THEMES = [tl.Clusterer(3, method=method) for method in ("auto", "kmeans", "em", "ward")]
THEMES += [tl.TopicModel(3), tl.TopicModel(3, method="plsa")]


@pytest.mark.parametrize("model", THEMES, ids=repr)
def test_themes_follow_the_embeddings(model):
    model.set_params(embeddings=Planted(signal=8)).fit([*TRAIN[0], ""])
    assert normalized_mutual_info_score(TRAIN[1], model.labels_[:-1]) > 0.9 and model.labels_[-1] == -1
    assert normalized_mutual_info_score(TEST[1], model.predict(TEST[0])) > 0.9
    assert (pickle.loads(pickle.dumps(model)).predict([*TRAIN[0], ""]) == model.labels_).all()
    assert model.merge([0, 1]).transform(TEST[0]).shape == (150, 2)
    assert model.set_params(embeddings=False).fit(TRAIN[0]).embedder_ is None


@pytest.mark.parametrize("model", [tl.Clusterer(lsi=3), tl.Clusterer(distance="html"), tl.TopicModel(method="lsi")])
def test_methods_that_cannot_use_embeddings_say_so(model):
    with pytest.raises(InputError, match="embeddings"):
        model.set_params(embeddings=Planted()).fit(TRAIN[0])


@pytest.mark.parametrize("kind", [tl.Classifier, tl.Clusterer, tl.TopicModel])
def test_a_loaded_model_asks_for_its_function(kind, tmp_path):
    (model := kind(embeddings=Planted()).fit(*TRAIN)).save(tmp_path / "model")
    loaded = tl.load(tmp_path / "model")
    with pytest.raises(InputError, match="set_params"):
        loaded.predict(TEST[0])
    assert (loaded.set_params(embeddings=Planted()).scores(TEST[0]) == model.scores(TEST[0])).all()


def test_the_map_and_suggestions_go_by_embeddings():
    points = DocumentMap(Collection.of(TRAIN[0]), Planted(signal=8)).points
    neighbours = NearestNeighbors(n_neighbors=1).fit(points).kneighbors()[1].ravel()
    assert (neighbours % 3 == np.arange(90) % 3).mean() > 0.95
    assert {row % 3 for row in suggest(TRAIN[0], k=3, embeddings=Planted(signal=8))} == {0, 1, 2}
    labels = [name if n < 12 and name != "returns" else None for n, name in enumerate(TRAIN[1])]
    assert suggest(TRAIN[0], labels, 1, embeddings=Planted(signal=8))[0] % 3 == 2


def test_commands_point_out_short_texts(cli, tmp_path):
    (path := tmp_path / "short.jsonl").write_text(
        "\n".join(json.dumps({"text": text, "label": label}) for text, label in zip(*TEST, strict=True))
    )
    for command in ["train", tmp_path / "model"], ["cluster"], ["topics"]:
        assert cli(*command, path).err.count("--embeddings") == 1
    assert "--embeddings" not in cli("cluster", "examples/articles.jsonl").err


def test_a_model_follows_its_encoder_to_another_folder(tmp_path):
    (first := tmp_path / "first").mkdir()
    Tiny(first)
    model = tl.Classifier(embeddings=first).fit(*planted(0, 12))
    model.save(path := tmp_path / "model")
    moved = tl.Encoder(first.rename(tmp_path / "second"))
    tl.load(path).set_params(embeddings=moved).save(path)
    assert np.array_equal(tl.load(path).predict_proba(TEST[0]), model.predict_proba(TEST[0]))


def test_commands_with_the_default_model(cli, tmp_path):
    try:
        identity = tl.Encoder().identity
    except (InputError, MissingDependencyError) as error:
        pytest.skip(f"needs the default model: {error}")
    articles, path = "examples/articles.jsonl", tmp_path / "model"
    cli("train", path, articles, "--classes", "astronomy,personal_finance", "--classes", "food=baking, and cooking")
    model = tl.load(path)
    assert model.scorer_.embedder.identity == identity
    assert model.predict(["Saturn's rings", "my pension"]).tolist() == ["astronomy", "personal_finance"]
    model.scorer_.embedder.identity = (*identity[:2], "another")
    model.save(path)
    with pytest.raises(InputError, match="has changed"):
        tl.load(path).predict(["Saturn's rings"])
    assert "--embeddings" not in cli("train", path, articles, "--label", "category", "--embeddings").err
    assert len(cli("suggest", path, "examples/new-tickets.csv", "-k", 2, "--json").out.splitlines()) == 2
    for command in "cluster", "topics":
        assert (
            json.loads(cli(command, articles, "-k", 5, "--embeddings", "--score", "category", "--json").out)["nmi"]
            > 0.7
        )
