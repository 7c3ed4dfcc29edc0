"""Filters, facets, sorting and ids read each segment's own column. Python's own lists are the oracle."""

import random
from collections import Counter

import pandas as pd
import pytest

import textlode as tl
from textlode.index import merge_policy

TYPES = {"kind": "keyword", "size": "number", "rare": "keyword", "mark": "keyword"}


@pytest.fixture(scope="module", params=[4000, 1 << 20], ids=["many segments", "few"])
def collection(request):
    rng, index = random.Random(request.param), tl.Index.create(language="english", types=TYPES)
    docs = {
        str(n): {"id": str(n), "text": rng.choice(["rye", "oat", "rye oat"]), "kind": rng.choice("abcd")}
        | ({"size": rng.randrange(700)} if n % 7 else {})
        | ({"rare": f"r{rng.randrange(300):03}"} if n % 500 < 40 else {})
        for n in range(5000)
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(merge_policy, "SEGMENT_BYTES", request.param)
        index.add(list(docs.values()))
        for name, value, count in ("kind", "z", 30), ("mark", "m", 9), ("size", -5, 3):
            index.update(ids := rng.sample(list(docs), count), **{name: value})
            for id in ids:
                docs[id][name] = value
        index.count(where={"kind": "z"})  # so that the next commit has something to share
        index.delete(gone := rng.sample(list(docs), 50))
    return index, [doc for id, doc in docs.items() if id not in gone]


@pytest.mark.parametrize(
    ("where", "holds"),
    [
        ({"kind": "b"}, lambda doc: doc["kind"] == "b"),
        ({"kind": ["a", "d", "z"]}, lambda doc: doc["kind"] in "adz"),
        ({"size": None}, lambda doc: "size" not in doc),
        ({"mark": None}, lambda doc: "mark" not in doc),
        ("size:-9..20 OR size:15..90 OR size:600", lambda doc: (own := doc.get("size", 99)) <= 90 or own == 600),
        ("rare:r1*", lambda doc: doc.get("rare", "").startswith("r1")),
        ("rare:*?7", lambda doc: doc.get("rare", "").endswith("7")),
        ("id:49*", lambda doc: doc["id"].startswith("49")),
    ],
)
def test_filters(collection, where, holds):
    index, docs = collection
    assert index.select(where, ["id"])["id"].to_pylist() == [doc["id"] for doc in docs if holds(doc)]


@pytest.mark.parametrize("name", [*TYPES, "id"])
def test_facets_and_sorting(collection, name):
    index, docs = collection
    having = [doc for doc in docs if "rye" in doc["text"] and name in doc]
    assert index.search("rye").facets(name) == Counter(doc[name] for doc in having)
    for sign in ("", "-"):
        ordered = sorted(having, key=lambda doc: doc["text"] != "rye")  # the shorter scores more
        ordered.sort(key=lambda doc: doc[name], reverse=bool(sign))
        expected = [doc["id"] for doc in ordered[:25]]
        assert index.search("rye", 25, sort=sign + name).ids[: len(expected)] == expected


def test_ids(collection):
    index, docs = collection
    known = {doc["id"]: doc for doc in docs}
    assert all(index.get(str(n)) == known.get(str(n)) for n in range(0, 5100, 3))


def test_a_commit_keeps_the_columns_of_unchanged_segments():
    index = tl.Index.create(language="english", types=TYPES)
    index.add([{"id": n, "kind": "ab"[n % 2], "size": n} for n in range(9)])
    index.update(3, kind="c")
    before = [index.snapshot.values(name).layers[0] for name in ("kind", "size")]
    index.add({"id": "new", "kind": "c", "size": 1})
    assert index.count(where={"kind": "c"}) == index.count(where={"size": 1}) == 2
    assert [index.snapshot.values(name).layers[0] for name in ("kind", "size")] == before


def test_deleting_leaves_a_segment_alone_until_documents_are_added_or_little_is_left():
    index = tl.Index.create(language="english")
    index.add([{"id": n, "text": "rye"} for n in range(160)])
    index.delete(range(80))
    assert index.info()["deleted"] == 80
    index.add({"id": "new", "text": "rye"})
    assert index.info()["deleted"] == 0
    index.delete(range(80, 155))
    assert index.info()["deleted"] == 0 and index.count("rye") == 6


def test_a_word_finds_its_spellings_with_and_without_accents_in_any_segment():
    index = tl.Index.create(language="french")
    index.add([{"id": "with", "text": "université"}, *({"id": n, "text": "autre"} for n in range(9))])
    index.add({"id": "without", "text": "Universite"})
    assert all(set(index.search(word).ids) == {"with", "without"} for word in ("université", "universite"))
    index.delete("without")
    assert index.search("universite").ids == ["with"]


def test_the_names_of_a_language_are_one_facet():
    index = tl.Index.create()
    german = "Das ist ein kurzer Text, der auf Deutsch geschrieben wurde und nicht viel zu sagen hat."
    index.add([{"text": german}, {"text": "Haus", "language": "de"}, {"text": "eau", "language": "fr"}])
    assert index.search("*").facets("language") == {"german": 2, "fr": 1}
    assert index.search("*").facets("language", top=1) == {"german": index.count("language:german")}


def test_pandas_makes_a_frame_of_hits():
    index = tl.Index.create(language="english")
    index.add([{"id": "a", "text": "rye bread", "year": 2024}, {"id": "b", "text": "rye"}])
    hits = index.search("rye")
    assert pd.DataFrame(hits).equals(pd.DataFrame(hits.to_dicts()))
    assert pd.DataFrame(hits)["id"].tolist() == ["b", "a"] and pd.DataFrame(index.search("oat")).empty
    assert len(set(hits)) == 2
