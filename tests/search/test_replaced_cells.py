"""After ``update`` replaces a keyword, a number or a date, bare words no longer find the old one."""

import random

import pytest

import textlode as tl

WORDS = ["amber", "basalt", "cedar", "delta", "ember", "Wi-Fi", "图书馆", "2041"]
QUERIES = [
    *WORDS,
    "wifi",
    "amb*",
    "basalt~",
    '"cedar"',
    '"amber cedar"',
    '"delta amber"~2',
    "+amber -cedar",
    "ember delta",
]


def phrase(draw, most):
    return " ".join(draw.sample(WORDS, draw.randint(1, most)))


@pytest.mark.parametrize("seed", range(4))
def test_matches_are_those_of_an_index_that_never_had_the_old_values(seed):
    draw, types = random.Random(seed), {"state": "keyword", "tags": "keyword"}
    docs = [
        {"id": str(id), "text": f"note {phrase(draw, 2)}", "state": phrase(draw, 2), "tags": draw.sample(WORDS, 2)}
        for id in range(60)
    ]
    index = tl.Index.create(language="english", types=types)
    index.add(docs[:40])
    index.add(docs[40:])
    for doc in draw.sample(docs, 25):
        doc["state"] = draw.choice([None, "zinc", doc["state"]])
        doc["tags"] = doc["tags"][: draw.randint(1, 2)]
        index.update(doc["id"], state=doc["state"], tags=doc["tags"])
    fresh = tl.Index.create(language="english", types=types)
    fresh.add(docs)
    for query in QUERIES:
        expected = set(fresh.search(query, 100).ids)
        assert index.count(query) == len(expected), query
        assert set(index.select(query)["id"].to_pylist()) == expected, query
        for ranking in "tfidf", "bir", "bm25":
            assert set((hits := index.search(query, 100, ranking=ranking)).ids) == expected, (query, ranking)
        assert [hit.score for hit in hits] == pytest.approx([hit.explain().score for hit in hits], rel=1e-5)


def test_a_replaced_number_or_date_is_not_found_and_other_scores_stay():
    index = tl.Index.create()
    index.add([{"id": id, "text": "Lease", "rent": 750, "due": "2031-05-04"} for id in "ab"])
    before = index.search("750 2031")[1].score
    index.update("a", rent=800, due="2032-01-01")
    assert [(hit.id, hit.score) for hit in index.search("750 2031")] == [("b", pytest.approx(before))]
    assert index.search("750", ranking="rm3").ids[0] == "b"
    assert [(line.id, line.match) for line in index.concordance("lease 750") if line.field == "rent"] == [("b", "750")]
    assert index.search("rent:800").ids == ["a"]
    index.update("a", rent=None, due="—")
    assert index.search("750 2031").ids == ["b"]
    index.update("a", rent=750)
    assert index.search("750").ids == ["a", "b"]


def test_snippets_and_concordances_show_the_new_value():
    index = tl.Index.create(types={"tags": "keyword"})
    index.add([{"id": "a", "text": "Lease", "rent": 750, "tags": ["cedar", "Wi-Fi", "old amber"], "floor": 3}])
    index.update(["a"], rent=7500, tags=[["old amber", "Wi-Fi"]], floor=[None])
    assert [line.match for line in index.concordance("lease 750 cedar 3")] == ["Lease"]
    for query, match in ("amber", "amber"), ('"amber"', "amber"), ('"old amber"', "old amber"), ("wifi", "Wi-Fi"):
        (line,), snippet = index.concordance(query), index.search(query)[0].snippet
        assert (line.match, line.left + line.match + line.right, snippet) == (match, *["old amber\nWi-Fi"] * 2)
        assert [snippet[start:stop] for start, stop in snippet.matches] == [match]


def test_a_removed_value_is_not_suggested():
    index = tl.Index.create()
    index.add([{"id": "a", "text": "pie", "tags": ["walrus", "otter"]}, {"id": "b", "text": "otter"}])
    assert index.search("walrsu").did_you_mean == "walrus"
    index.update("a", tags=None)
    assert [index.search(word).did_you_mean for word in ("walrsu", "ottre")] == [None, "otter"]
