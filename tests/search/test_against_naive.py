import random
from collections import Counter

import numpy as np
import pytest
from naive_search import (
    LANGUAGES,
    WEIGHTS,
    Collection,
    OneLanguage,
    random_document,
    random_spelled_document,
    random_spelled_query,
)

import textlode as tl
from textlode.search import BM25


def check_queries(index, docs, rng, count):
    naive, order = Collection(docs), {id: place for place, id in enumerate(docs)}
    assert len(index) == len(docs)
    for _ in range(count):
        query, k = naive.random_query(rng), rng.choice([1, 3, 10, 10, 100])
        name, ids, settings, options = rng.choice(["bm25"] * 4 + ["tfidf", "bir"]), query.ids, {}, {}
        if rng.random() < 0.25:
            restriction = naive.random_restriction(rng)
            options["where"], ids = restriction.text, ids & restriction.ids
        if name == "bir" and rng.random() < 0.5:
            options["relevant"] = settings["relevant"] = rng.sample(list(docs), 3)
        if name == "bm25" and rng.random() < 0.3:
            settings = {"k1": rng.uniform(0.1, 3), "b": rng.uniform(0.05, 0.95)}
        options |= {"ranking": BM25(**settings) if name == "bm25" else name, "keep_stop_words": True}
        hits = index.search(query.text, k, **options)
        expected = naive.scores(query.leaves, name, **settings)
        context = query.text, options

        assert hits.total == len(ids), context
        assert set(hits.ids) <= ids and len(set(hits.ids)) == len(hits), context
        assert hits.scores == pytest.approx([expected[id] for id in hits.ids], rel=2e-6), context
        assert hits.scores == pytest.approx(sorted((expected[id] for id in ids), reverse=True)[:k], rel=2e-6), context
        place = {id: (naive.distance(id, query) if expected[id] > 0 else 0, order[id]) for id in ids}
        ranked = [(-hit.score, place[hit.id]) for hit in hits]
        assert ranked == sorted(ranked), context
        if hits:  # no closer or earlier document with the very same score was passed over
            last = hits[-1].id
            assert {id for id in ids if expected[id] == expected[last] and place[id] < place[last]} <= set(hits.ids)
            assert hits[-1].explain().score == pytest.approx(hits[-1].score, rel=2e-6), context
        assert index.search_many([query.text], k, **options) == [hits], context


def add(index, docs, batch):
    index.add(batch)
    for doc in batch:
        docs.pop(doc["id"], None)
        docs[doc["id"]] = doc


@pytest.mark.parametrize("codec", ["packed", "gamma"])
def test_lists_of_every_layout(codec):
    rng, index, docs = random.Random(codec), tl.Index.create(codec=codec), {}
    add(index, docs, [random_document(rng, f"d{number}") for number in range(4000)])
    check_queries(index, docs, rng, 120)
    gone = rng.sample(list(docs), 500)
    index.delete(gone)
    docs = {id: doc for id, doc in docs.items() if id not in gone}
    add(index, docs, [random_document(rng, f"d{number}") for number in range(3900, 4200)])
    assert index.info()["segments"] == 2
    check_queries(index, docs, rng, 120)


@pytest.mark.parametrize("seed", range(3))
def test_across_adds_replacements_deletes_and_merges(seed, tmp_path):
    rng, index, docs, segments = random.Random(seed), tl.Index.create(tmp_path / "index"), {}, []
    for _ in range(25):
        if docs and rng.random() < 0.3:
            gone = rng.sample(list(docs), rng.randint(1, len(docs) // 3 + 1))
            assert index.delete(gone) == len(gone)
            docs = {id: doc for id, doc in docs.items() if id not in gone}
        ids = rng.sample(range(500), rng.choice([8, 20, 150]))
        add(index, docs, [random_document(rng, str(id)) for id in ids])
        segments.append(index.info()["segments"])
        check_queries(index if rng.random() < 0.5 else tl.Index.open(index.path), docs, rng, 12)
    assert 1 < max(segments) < 12
    assert [index.get(id) for id in docs] == [doc | {"language": "english"} for doc in docs.values()]
    index.check()


def test_pruning_changes_nothing_in_a_long_segment():
    """Past 65,536 documents, gaps outgrow the vector decoder and ranks need their second level."""
    rng = np.random.default_rng(0)
    words = np.char.add("w", np.minimum(rng.zipf(1.3, (140_000, 5)), 50_000).astype(str))
    texts = [" ".join(row[: 1 + number % 5]) for number, row in enumerate(words.tolist())]
    index = tl.Index.create(language="none")
    index.add([{"id": number, "text": text} for number, text in enumerate(texts)])
    unpruned = BM25(weights={"text": 1})
    for text in rng.choice(texts, 40):
        for query in (text, f'"{text}"', " ".join(f"+{word}" for word in text.split())):
            assert index.search(query) == index.search(query, ranking=unpruned), query
    for word in ("w1", "w30", "w2000", "w20001"):
        expected = [str(number) for number, text in enumerate(texts) if word in text.split()]
        assert index.select(word, ["id"])["id"].to_pylist() == expected


def test_no_phrase_spans_two_items_of_a_list():
    rng = random.Random(0)

    def items():
        return [" ".join(rng.choices("abcd", k=rng.randint(0, 4))) for _ in range(rng.randint(0, 4))]

    docs = [{"id": str(n), "title": items(), "text": rng.choice([items(), " ".join(items())])} for n in range(300)]
    index = tl.Index.create(language="none", types={"title": "text", "text": "text"})
    index.add(docs[:200])
    index.add(docs[200:])
    parts = {
        (doc["id"], name, place): {"text": item}
        for doc in docs
        for name in WEIGHTS
        for place, item in enumerate([doc[name]] if isinstance(doc[name], str) else doc[name])
    }
    naive = Collection(parts)
    index.check()
    for _ in range(60):
        words, slop = rng.choices("abcd", k=rng.randint(2, 3)), rng.choice([0, 0, 1, 2])
        field = rng.choice(["", "", "title", "text"])
        query = f'{field and f"{field}:"}"{" ".join(words)}"' + (f"~{slop}" if slop else "")
        expected, weights = Counter(), {field: 1} if field else WEIGHTS
        for (id, name, _), tf in naive.phrase(words, slop, None).tf.items():
            expected[id] += weights.get(name, 0) * tf
        hits = index.search(query, len(docs))
        assert set(hits.ids) == {id for id, tf in expected.items() if tf} and hits.total == len(hits), query
        assert all(hit.explain().parts[0]["tf"] == expected[hit.id] for hit in hits[:20]), query


def test_a_narrow_filter_or_a_sort_changes_no_score():
    rng, index = random.Random(0), tl.Index.create()
    docs = [random_document(rng, str(number)) | {"batch": rng.randrange(400)} for number in range(6000)]
    index.add(docs)
    naive, by_id = Collection({doc["id"]: doc for doc in docs[:500]}), {doc["id"]: doc for doc in docs}
    for _ in range(80):
        query, batch = naive.random_query(rng).text, rng.randrange(400)
        everything = index.search(query, len(docs), ranking=BM25(weights=WEIGHTS), keep_stop_words=True)
        ranked = list(zip(everything.ids, everything.scores, strict=True))
        narrow = index.search(query, 5, where={"batch": batch}, keep_stop_words=True)
        assert [(hit.id, hit.score) for hit in narrow] == [own for own in ranked if by_id[own[0]]["batch"] == batch][:5]
        ordered = index.search(query, 20, sort=["-year", "batch"], keep_stop_words=True)
        ranked.sort(key=lambda own: (-by_id[own[0]].get("year", 0), by_id[own[0]]["batch"]))
        assert [(hit.id, hit.score) for hit in ordered] == ranked[:20], query


@pytest.mark.parametrize("seed", range(2))
def test_spellings_wildcards_and_languages(seed):
    rng, index, docs = random.Random(seed), tl.Index.create(codec=["packed", "gamma"][seed]), {}
    for size in (12, 150, 40):
        add(index, docs, [random_spelled_document(rng, str(id)) for id in rng.sample(range(300), size)])
        index.delete(gone := rng.sample(list(docs), size // 10))
        docs = {id: doc for id, doc in docs.items() if id not in gone}
        groups = {name: {id: doc for id, doc in docs.items() if doc["language"] == name} for name in LANGUAGES}
        languages = [OneLanguage(own, name, max(map(len, groups.values()))) for name, own in groups.items() if own]
        for _ in range(35):
            exact = rng.random() < 0.25
            query, expected = random_spelled_query(rng, languages, exact)
            hits = index.search(query, len(docs), exact=exact, keep_stop_words=True)
            assert dict(zip(hits.ids, hits.scores, strict=True)) == pytest.approx(expected, rel=1e-5), (query, exact)
            assert index.count(query, exact=exact, keep_stop_words=True) == len(expected), (query, exact)
            assert index.search(query, 3, exact=exact, keep_stop_words=True) == hits[:3], (query, exact)
            assert all(hit.snippet.matches and hit.highlights for hit in hits[:5]), (query, exact)
    index.check()
