import itertools
import json

import numpy as np
import pytest
from linked_pages import CLASSES, accuracy, site
from scipy.special import softmax
from sklearn.metrics import adjusted_rand_score

import textlode as tl
from textlode.core.errors import InputError
from textlode.links import PHITS, LinkGraph
from textlode.links.collective import neighbourhood
from textlode.links.markov import Edges, propagate

METHODS = ["collective", "markov-network", "phits", "foil", "foil-bayes", "co-training"]


@pytest.fixture(scope="module")
def training():
    sites = [site(f"s{n}", n) for n in range(5)]
    return [page for pages, _ in sites for page in pages], [label for _, labels in sites for label in labels]


@pytest.mark.parametrize("method", ["collective", "markov-network", "foil", "foil-bayes"])
def test_links_help_on_a_new_site(method, training):
    pages, labels = site("new", 9)
    alone = accuracy(tl.Classifier("svm").fit(*training).predict(pages), labels)
    assert accuracy(tl.Classifier(method).fit(*training).predict(pages), labels) > alone + 0.1


@pytest.mark.parametrize("method", METHODS)
def test_saving_threads_and_odd_input(method, training, tmp_path, monkeypatch):
    pages, model = site("new", 9)[0], tl.Classifier(method).fit(*training)
    model.save(tmp_path / "m")
    monkeypatch.setenv("TEXTLODE_THREADS", "1")
    for other in tl.load(tmp_path / "m"), tl.Classifier(method).fit(*training):
        assert np.array_equal(other.predict_proba(pages), model.predict_proba(pages))
    assert set(model.predict(["no links at all", ""])) <= set(CLASSES)
    assert (len(model.predict([])), len(model.explain(pages[:3]))) == (0, 3)


@pytest.mark.parametrize("method", ["collective", "markov-network", "foil"])
def test_a_new_page_is_judged_by_the_training_pages_that_cite_it(method, training):
    pages, labels = training
    held = [n for n in range(0, len(pages), 10) if labels[n]]
    model = tl.Classifier(method).fit(*([each for n, each in enumerate(part) if n not in held] for part in training))
    found = model.predict([{"url": pages[n]["url"], "text": ""} for n in held])
    assert accuracy(found, [labels[n] for n in held]) > 0.9


def test_another_collection_with_the_same_ids_inherits_nothing():
    def papers(seed, prefix, own):
        pages, labels = site("s", seed, own=own)
        ids = {page["url"]: f"{prefix}{n}" for n, page in enumerate(pages)}
        return [
            {"id": ids[p["url"]], "text": p["text"], "links": [ids[to] for to, _ in p["links"]]} for p in pages
        ], labels

    model = tl.Classifier("collective").fit(*papers(0, "", 0.3))
    assert np.array_equal(*(model.predict_proba(papers(1, prefix, 0.5)[0]) for prefix in ("", "other")))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("form", ["two", "several"])
def test_two_classes_and_several_labels(method, form):
    pages, labels = site("s", 0, own=0.5)
    names = (
        {"cats": ["furry", "quiet"], "dogs": ["furry"], "fish": []}
        if form == "several"
        else {"cats": 1, "dogs": 0, "fish": 0}
    )
    labels = [names.get(label) for label in labels]
    if (method, form) == ("markov-network", "several"):
        with pytest.raises(InputError, match="collective"):
            tl.Classifier(method).fit(pages, labels)
    else:
        given = [label if n % 3 else None for n, label in enumerate(labels)]
        assert tl.Classifier(method).fit(pages, given).score(pages, labels) > 0.85


@pytest.mark.parametrize("seed", range(3))
def test_belief_propagation_is_exact_on_a_tree(seed):
    random = np.random.default_rng(seed)
    ends = np.array([random.permutation([page, random.integers(page)]) for page in range(1, 6)])
    own, tables, edges = (
        random.normal(size=(6, 3)),
        random.normal(size=(2, 3, 3)),
        Edges(ends, random.random(5) + 0.5, random.integers(2, size=5)),
    )
    exact = np.zeros((6, 3))
    for y in map(np.array, itertools.product(range(3), repeat=6)):
        pairs = edges.weights @ tables[edges.kinds, y[ends[:, 0]], y[ends[:, 1]]]
        exact[range(6), y] += np.exp(own[range(6), y].sum() + pairs)
    assert softmax(own + propagate(own, edges, tables, 1e-6), axis=1) == pytest.approx(exact / exact[0].sum(), abs=1e-5)


def test_a_page_is_not_its_own_neighbour():
    graph = LinkGraph.of([{"id": "hub", "links": ["a", "b"]}, {"id": "a"}, {"id": "b"}])
    cites, cited, together, close = (means > 1e-6 for means in neighbourhood(graph, np.eye(3, dtype=np.float32)))
    assert cites.tolist() == cited.T.tolist() == [[0, 0, 0], [1, 0, 0], [1, 0, 0]]
    assert together.tolist() == close.tolist() == [[0, 0, 0], [0, 0, 1], [0, 1, 0]]


def test_phits_has_two_distributions_a_topic():
    random = np.random.default_rng(0)
    model = PHITS(3).fit(random.poisson(1, (40, 20)), links=random.random((40, 9)) < 0.3)
    assert np.append(model.components_.sum(axis=1), model.citations_.sum(axis=1)) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("kind", [tl.TopicModel, tl.Clusterer])
def test_phits_groups_pages_by_their_links(kind, tmp_path):
    pages, labels = site("s", 0, own=0.15)
    for page, label in zip(pages[:150], labels, strict=False):
        page["links"] = [[f"http://{label}.example/{n}", ""] for n in range(len(page["text"]) % 3, 6)]
    model = kind(3, method="phits").fit(iter(pages))
    alone = tl.TopicModel(3, method="plsa").fit(pages)
    assert (
        adjusted_rand_score(labels[:150], model.labels_[:150])
        > 0.9
        > 0.5
        > adjusted_rand_score(labels[:150], alone.labels_[:150])
    )
    model.save(tmp_path / "m")
    assert np.array_equal(tl.load(tmp_path / "m").predict(pages), model.labels_)


def test_commands(training, tmp_path, cli):
    def write(name, pages, labels):
        (tmp_path / name).write_text(
            "".join(json.dumps(p | {"label": c}) + "\n" for p, c in zip(pages, labels, strict=True))
        )
        return tmp_path / name

    pages, labels = site("new", 9)
    assert cli("index", tmp_path / "x", write("train.jsonl", *training)).code == 0
    assert cli("train", tmp_path / "m", tmp_path / "x", "--method", "collective", "--json").rows()[0]["accuracy"] > 0.9
    found = cli("predict", tmp_path / "m", write("new.jsonl", pages, labels), "--json").rows()
    assert accuracy([row["predicted"] for row in found], labels) > 0.9
    assert len(cli("cluster", tmp_path / "x", "-k", 3, "--method", "phits", "--json").rows()) == 3


def test_webkb_beats_its_words(data):
    from textlode.documents.batches import to_table

    pages = to_table(tl.read(data / "webkb" / "pages.jsonl.gz"))
    sites, four = np.array(pages["site"].to_pylist()), {"course", "faculty", "project", "student"}
    labels = np.array([own[0] if own[0] in four else None for own in pages["labels"].to_pylist()])
    train, test = np.flatnonzero(sites != "wisconsin"), np.flatnonzero(sites == "wisconsin")
    model = tl.Classifier("collective").fit(pages.take(train), labels[train])
    assert accuracy(model.predict(pages.take(test)), labels[test]) > 0.96


@pytest.mark.parametrize("method", ["collective", "markov-network"])
def test_held_out_scores_of_meaningless_labels_are_near_chance(method):
    right = []
    for draw in map(np.random.default_rng, range(4)):
        docs = [
            {
                "id": number,
                "text": " ".join(f"w{word}x" for word in draw.integers(300, size=15)),
                "links": [[str(target), f"w{draw.integers(50)}x"] for target in draw.integers(200, size=4)],
            }
            for number in range(200)
        ]
        model = tl.Classifier(method).fit(docs, list("abcd") * 10 + [None] * 160)
        held_out = model._held_out  # what the probabilities and precision= are set by
        right.append(np.mean(held_out.scores.argmax(axis=1) == held_out.truth.members.indices))
    assert np.mean(right) < 0.4, right
