"""Results in a notebook. Every document, label and id here is markup, which must stay text unless mining drops it."""

from html.parser import HTMLParser

import pytest

import textlode as tl
from textlode.api.corpus_statistics import corpus_statistics
from textlode.api.mining import Collection
from textlode.api.result_clusters import cluster_results
from textlode.api.retrieval_evaluation import evaluate_search
from textlode.core.display import Records

MARKUP = '<img src=x onerror="run()">'
DOCS = [
    {
        "id": f"{MARKUP}{n}",
        "title": MARKUP,
        "text": f"😀 {MARKUP} {words} $5",
        "label": f"{MARKUP} {words[:4]}",
        MARKUP: 1,
    }
    for n, words in enumerate(["rain wind cloud", "bread flour oven"] * 5)
]


class Page(HTMLParser):
    def __init__(self, result):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(result._repr_html_())

    def handle_starttag(self, tag, attributes):
        assert tag in ("div", "p", "table", "tr", "th", "td", "mark") and set(dict(attributes)) <= {"style", "class"}
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append((self.tags[-1], data))


@pytest.fixture(scope="module")
def index():
    index = tl.Index.create()
    index.add(DOCS)
    return index


def tagger():
    return tl.Tagger("hmm").fit([["a", "b"]], [[f"B-{MARKUP}", "O"]])


RESULTS = {
    "index": (lambda index: index, MARKUP),
    "hits": (lambda index: index.search("rain", k=2), "2 of 5 matches"),
    "no hits": (lambda index: index.search("flouur"), "Did you mean: flour"),
    "hit": (lambda index: index.search("rain")[0], f"{MARKUP} rain"),
    "explanation": (lambda index: index.search("rain")[0].explain(), f"{MARKUP}0 scores"),
    "concordance": (lambda index: index.concordance("rain"), MARKUP),
    "search report": (lambda index: evaluate_search(index, {"q": "rain"}, {"q": {f"{MARKUP}0": 1}}), "1 query"),
    "classifier": (lambda index: tl.train_classifier(index, folds=0)[0], f"{MARKUP} rain"),
    "untrained": (lambda index: tl.Classifier(), "not trained"),
    "reasons": (lambda index: tl.train_classifier(index, folds=0)[0].explain(["rain"]), "rain ("),
    "assessment": (lambda index: tl.evaluate_classifier(tl.train_classifier(index, folds=0)[0], index), "Accuracy 100"),
    "topics": (lambda index: tl.TopicModel(2).fit(index).rename(0, MARKUP), MARKUP),
    "clusters": (lambda index: tl.Clusterer(2).fit(index.search("*")).rename(0, MARKUP).clusters_, MARKUP),
    "findings": (lambda index: Collection.of(index).clusters(2), "bread"),
    "vectorizer": (lambda index: tl.Vectorizer().fit(index), "bread"),
    "statistics": (lambda index: corpus_statistics(index), "bread flour"),
    "words": (lambda index: corpus_statistics(index).frequent_words(), "bread"),
    "spans": (lambda index: tl.Rules("tag = /<img[^>]*>/").extract(MARKUP), MARKUP),
    "rules": (lambda index: tl.Rules(origin=MARKUP), MARKUP),
    "result clusters": (lambda index: cluster_results(index.search("*")), MARKUP),
    "tagger": (lambda index: tagger(), MARKUP),
    "tagging scores": (lambda index: tagger().evaluate([["a"]], [[f"B-{MARKUP}"]]), MARKUP),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_shows_its_text_as_text(name, index):
    make, expected = RESULTS[name]
    assert any(expected in text for _, text in Page(make(index)).texts)


def test_matches_are_marked(index):
    assert "<mark>wind</mark>" in index.search("wind")._repr_html_()


def test_a_long_table_is_cut_short():
    page = Page(Records({"n": n} for n in range(1000)))
    assert page.tags.count("td") == 50 and page.texts[-1] == ("p", "The first 50 of 1,000 rows.")
