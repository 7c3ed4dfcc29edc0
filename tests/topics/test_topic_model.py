import numpy as np
import planted
import pytest
from sklearn.decomposition import NMF
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

import textlode as tl
from textlode.api.mining import Collection
from textlode.core.errors import InputError

DOCS = planted.records()
THEMES = [doc["theme"] for doc in DOCS]


@pytest.fixture
def model():
    return tl.TopicModel().fit(DOCS)


@pytest.mark.parametrize("method", ["lda", "plsa", NMF(init="nndsvd", max_iter=999)])
def test_topics_are_described(method):
    model = tl.TopicModel(3, method=method).fit(DOCS)
    assert adjusted_rand_score(THEMES, model.labels_) == 1
    np.testing.assert_allclose(model.transform(DOCS), model.mixtures_, atol=1e-3)
    np.testing.assert_allclose([*model.mixtures_.sum(axis=1), *model.components_.sum(axis=1)], 1, atol=1e-4)
    assert sum(topic.share for topic in model.topics_) == pytest.approx(1)
    for topic in model.topics_:
        (theme,) = {THEMES[row] for row in topic.documents}
        assert set(topic.words) == set(planted.THEMES[theme].split())
        assert topic.name in topic.words and topic.size == 20 and topic.coherence > 0.3


def test_the_number_of_topics_is_chosen(model):
    assert model.n_topics_ == 3


@pytest.mark.parametrize("method", ["lda", "plsa", "lsi"])
def test_related_terms_and_saving(method, tmp_path):
    model = tl.TopicModel(3, method=method).fit(DOCS)
    model.save(tmp_path / "m")
    loaded = tl.load(tmp_path / "m")
    assert loaded.topics_ == model.topics_
    np.testing.assert_array_equal(loaded.transform(DOCS), model.transform(DOCS))
    assert {word for word, _ in loaded.related_terms("Rockets", 9)} == set(planted.THEMES["space"].split()[1:])
    with pytest.raises(InputError, match="do not hold 'zebra'"):
        loaded.related_terms("zebra")


def test_renaming_and_merging(model, tmp_path):
    before = model.mixtures_
    model.rename(2, "Mine").save(tmp_path / "m")
    for merged in model.merge([0, "Mine"]), tl.load(tmp_path / "m").merge([2, 0]):
        assert merged.names_[0] == "Mine" and [topic.size for topic in merged.topics_] == [40, 20]
        np.testing.assert_allclose(merged.transform(DOCS)[:, 0], before[:, 0] + before[:, 2], atol=1e-5)
    for wrong, message in [
        (lambda: model.rename(1, "Mine"), "Merge the two"),
        (lambda: model.rename(7, "x"), "from 0 to 1"),
        (lambda: model.merge(0, 1), "list of two or more"),
        (lambda: tl.TopicModel(3, method="lsi").fit(DOCS).merge([0, 1]), "cannot be merged"),
        (lambda: tl.TopicModel().transform(DOCS), "Call fit"),
        (lambda: tl.TopicModel(method="magic").fit(DOCS), "lda, plsa, lsi"),
    ]:
        with pytest.raises(InputError, match=message):
            wrong()


def test_trends(model):
    early, late = model.trends([doc["date"] for doc in DOCS], "year")
    space = model.predict(["the moon's orbit"])[0]
    assert (early.value, early.documents, late.value, late.documents) == ("2020", 20, "2021", 40)
    assert early.shares[space] > 0.8 and late.shares[space] < 0.2
    with pytest.raises(InputError, match="each of the 60"):
        model.trends([1, 2])


def test_dates_as_written_are_grouped_as_dates(tmp_path):
    (tmp_path / "t.csv").write_text("text,created\ntea pot,25/03/2024\njam jar,01/04/2024\ntea jar,02/07/2024\n")
    index = tl.Index.create()
    index.add(tl.read(tmp_path / "t.csv"))
    trends = tl.TopicModel(2).fit(index).trends(index.select()["created"], by="quarter")
    assert [trend.value for trend in trends] == ["2024-Q1", "2024-Q2", "2024-Q3"]
    findings = Collection.of(index, "created:2024-04..").topics(2)  # By themselves, these two could be read either way.
    assert [row["created"] for row in findings.trends("created")] == ["2024-04", "2024-07"]


def test_ignored_words_go_in_every_form():
    model = tl.TopicModel(3, ignore=["Rockets, moons"]).fit(DOCS)
    assert not {"rocket", "moon"} & {word for topic in model.topics_ for word in topic.words}
    assert model.predict(["rocket"]).tolist() == [-1]


@pytest.mark.parametrize("method", ["lda", "plsa", "lsi"])
def test_awkward_collections(method, caplog):
    model = tl.TopicModel(9, method=method).fit(["red apples", "", "the", "green pears"])
    assert model.n_topics_ == 2 and "too few documents" in caplog.text
    assert model.labels_[1:3].tolist() == [-1, -1] and not model.mixtures_[1:3].any()
    assert set(tl.TopicModel(method=method).fit(["the same words"] * 99).labels_) == {0}
    assert len(set(tl.TopicModel(2, method=method).fit(["same old words"] * 99).names_)) == 2
    for nothing in [], ["", "the"]:
        with pytest.raises(InputError, match=r"no documents|no words"):
            tl.TopicModel(2, method=method).fit(nothing)


def test_in_a_pipeline():
    assert make_pipeline(tl.TopicModel(3), LogisticRegression()).fit(DOCS, THEMES).score(DOCS, THEMES) == 1
