"""Hits and indexes go into frames and other processes, and a subclass of Index is an index."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor
from operator import methodcaller

import pytest

import textlode as tl
from textlode.api.mining import Collection
from textlode.core.errors import InputError

DOCS = [
    {"id": "a", "text": "Roggenbrot und Butter", "kind": "Brot", "price": "$1.10"},
    {"id": "b", "text": "Butter, Butter und Kuchen", "kind": "Kuchen", "price": "$2.50"},
    {"id": "c", "text": "Roggenbrot mit Salz", "kind": "Brot"},
    {"id": "d", "text": "Kuchen mit Butter und viel Zucker", "kind": "Kuchen"},
]


class Library(tl.Index):
    owner = None


def filled(path=None):
    index = Library.create(path, "german")
    index.add(DOCS)
    return index


def seen(hits):
    each = [(hit.id, hit.score, hit.fields, hit.snippet, hit.snippet.matches, hit.highlights, hit.page) for hit in hits]
    return each, hits.ids, hits.total, hits.notes, hits.did_you_mean, hits.to_dicts(), hits.to_arrow(typed=True)


def test_a_subclass_is_an_index_everywhere(tmp_path):
    index, labels = filled(), [doc["kind"] for doc in DOCS]
    assert tl.Vectorizer().fit(index).space_.analyzer.language == "german"
    assert tl.Classifier().fit(index, labels).predict(index).tolist() == labels
    assert len(tl.Clusterer(2).fit(index).labels_) == len(Collection.of(index).table) == 4
    assert tl.Index.create().add(index).added == 4
    tl.write(index, tmp_path / "all.jsonl")
    assert [doc["id"] for doc in tl.read(tmp_path / "all.jsonl")] == list("abcd")


def test_an_index_on_disk_and_its_hits_cross_processes(tmp_path):
    index = filled(tmp_path / "index")
    index.owner = "Ann"
    copy, hits = pickle.loads(pickle.dumps(index)), filled().search("butter")
    assert (type(copy), copy.owner, len(copy)) == (Library, "Ann", 4)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert seen(pool.submit(tl.Index.search, tl.Index.open(index.path), "butter").result()) == seen(hits)
        assert pool.submit(methodcaller("to_dicts"), hits).result() == hits.to_dicts()


def test_an_index_in_memory_says_why_it_cannot_be_pickled():
    with pytest.raises(InputError, match="in memory"):
        pickle.dumps(filled())


@pytest.mark.parametrize("query", ["butter", "buttter", "salz ("])
def test_pickled_hits_outlive_their_documents(query):
    index = filled()
    hits = index.search(query)
    expected, pickled = [seen(hits), seen(hits[::-2]), hits._repr_html_()], pickle.dumps(hits)
    index.delete(where="*")
    copy = pickle.loads(pickle.dumps(pickle.loads(pickled)))
    assert [seen(copy), seen(copy[::-2]), copy._repr_html_()] == expected


def test_pickled_hits_are_documents_but_cannot_ask_the_index():
    hits = filled().search("butter")
    copy, one = pickle.loads(pickle.dumps((hits, hits[1])))
    assert (one.id, one.score, one.to_dicts()) == (hits[1].id, hits[1].score, hits.to_dicts()[1:2])
    assert tl.Vectorizer().fit(copy).space_.analyzer.language == "german"
    for ask in one.explain, lambda: copy.facets("kind"):
        with pytest.raises(InputError, match="pickled"):
            ask()


@pytest.mark.parametrize("convert", ["to_arrow", "to_pandas", "to_polars"])
def test_tables_of_hits_have_their_scores(convert, tmp_path):
    pytest.importorskip({"to_arrow": "pyarrow"}.get(convert, convert[3:]))
    hits = filled().search("butter")
    for some, scores in (hits, hits.scores), (hits[1], hits.scores[1:2]), (hits[:0], []):
        assert getattr(some, convert)()["score"].to_numpy().tolist() == scores
    assert tl.Vectorizer().fit_transform(getattr(hits, convert)()).shape[0] == 3
    tl.write(getattr(hits, convert)(), tmp_path / "hits.csv")
    assert [(doc["id"], float(doc["score"])) for doc in tl.read(tmp_path / "hits.csv")] == [
        (hit.id, hit.score) for hit in hits
    ]


def test_columns_of_hits_can_be_chosen_and_a_field_keeps_the_name_score():
    index = filled()
    hits = index.search("butter")
    for names in ["id"], ["score"], ["kind", "score", "id"]:
        assert hits.to_arrow(names).to_pylist() == [{name: row[name] for name in names} for row in hits.to_dicts()]
    index.update("a", score=7)
    hits = index.search("roggenbrot butter", 1)
    for row in hits.to_dicts()[0], hits.to_arrow().to_pylist()[0]:
        assert (row["score"], row["_score"]) == (7, hits.scores[0])
