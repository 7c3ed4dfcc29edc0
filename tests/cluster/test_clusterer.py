import gzip
import json

import numpy as np
import planted
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

import textlode as tl
from textlode.core.errors import InputError
from textlode.models.themes.clusterer import METHODS
from textlode.models.themes.duplicates import find_duplicates

DOCS = planted.records()
THEMES = [doc["theme"] for doc in DOCS]
TEXT_METHODS = [name for name in METHODS if name != "phits"]  # that one needs links, and is tested with them


@pytest.mark.parametrize("lsi", [None, 3])
@pytest.mark.parametrize("method", [*TEXT_METHODS, KMeans(n_init=5, random_state=0)])
def test_every_method_finds_and_names_the_themes(method, lsi, tmp_path):
    model = tl.Clusterer(3, method=method, lsi=lsi)
    labels = model.fit_predict([*DOCS, {"text": ""}])
    assert adjusted_rand_score(THEMES, labels[:-1]) == 1 and labels[-1] == -1
    for cluster in model.clusters_:
        assert set(cluster.words) == set(planted.THEMES[THEMES[cluster.documents[0]]].split())
        assert model.scores_[cluster.documents[0]] == model.scores_[labels == cluster.number].max()
    np.testing.assert_allclose(model.scores_, [*model.transform(DOCS).max(axis=1), 0], atol=1e-5)
    if isinstance(method, str):
        model.save(tmp_path / "m")
        model = tl.load(tmp_path / "m")
    assert model.predict([*DOCS, {"text": "zebra"}]).tolist() == labels.tolist()


def test_merging_renaming_and_the_tree():
    model = tl.Clusterer().fit(DOCS)
    tree, names = model.hierarchy()
    assert len(tree) == model.n_clusters_ == 3 and all(name in tree.draw(names) for name in model.names_)
    before, scores = model.labels_, model.scores_
    model.rename(1, "Rest").merge([1, 2])
    assert model.names_[1] == "Rest"
    assert model.labels_.tolist() == model.predict(DOCS).tolist() == np.minimum(before, 1).tolist()
    assert (model.scores_ < scores)[before > 0].mean() > 0.9
    assert model.merge([0, 1]).hierarchy()[1] == ["Rest"]


@pytest.mark.parametrize("method", ["auto", "kmeans", "em", "average"])
@pytest.mark.parametrize("lsi", [None, 10])
def test_awkward_collections(method, lsi):
    def labels(count, texts):
        return tl.Clusterer(count, method=method, lsi=lsi).fit_predict(texts).tolist()

    assert labels(9, ["red apples", "green pears", "Green pear", ""]) == [1, 0, 0, -1]
    assert labels(3, ["the same words"] * 50) == labels(None, ["the same words"] * 50) == [0] * 50
    assert labels(2, ["an automatic reply"] * 97 + ["lost parcel"] * 3) == [0] * 97 + [1] * 3
    assert labels(None, ["alone"]) == [0]


def test_own_distance_and_html_structure(tmp_path):
    def by_year(a, b):
        return float(a["date"][:4] != b["date"][:4])

    model = tl.Clusterer(2, distance=by_year).fit(iter(DOCS))
    assert model.labels_.tolist() == [int(theme == "space") for theme in THEMES]
    layouts = "<table><tr><td>{}</td></tr></table>", "<div><h1>{}</h1><p></p></div>"
    pages = [doc | {"html": layouts[number % 2].format(doc["text"])} for number, doc in enumerate(DOCS)]
    tl.Clusterer(2, distance="html").fit(pages).save(tmp_path / "m")
    assert tl.load(tmp_path / "m").labels_.tolist() == [0, 1] * 30
    with pytest.raises(InputError, match="needs pages"):
        tl.Clusterer(2, distance="html").fit(DOCS)
    with pytest.raises(InputError, match="agglomerative"):
        tl.Clusterer(2, method="kmeans", distance=by_year).fit(DOCS)


def test_near_duplicates():
    words = [f"word{number}" for number in range(60)]
    original, edited = " ".join(words), " ".join([*words[:30], "changed", *words[31:]])
    texts = ["", original, "Hello", " ".join(reversed(words)), edited, "", "hello!", original.upper()]
    first, second = find_duplicates(texts)
    assert (first.documents, second.documents) == ([1, 4, 7], [2, 6])
    assert first.similarities == pytest.approx([1, 116 / 119, 1], abs=1e-3)
    assert [group.documents for group in find_duplicates(texts, 1)] == [[1, 7], [2, 6]]
    assert find_duplicates(["", ""]) == find_duplicates([]) == []
    with pytest.raises(InputError, match="at most 1"):
        find_duplicates(texts, 80)


def test_german_news(data):
    with gzip.open(data / "10kgnad-sample" / "train.jsonl.gz") as file:
        docs = list(map(json.loads, file))
    labels = tl.Clusterer(9, language="german").fit_predict(docs)
    assert normalized_mutual_info_score([doc["labels"][0] for doc in docs], labels) > 0.38


def test_auto_takes_kmeans_in_lsi_space():
    assert type(tl.Clusterer(3, lsi=4).fit(planted.records()).estimator_).__name__ == "SphericalKMeans"
