"""The ranking by cosine, min_score, rerank, and the first pass over signs."""

from types import SimpleNamespace

import numpy as np
import pytest
from meaning.themes import Embedder, build, documents, options, scores

import textlode as tl
from textlode.core.errors import InputError
from textlode.index.vector_store import vector_index
from textlode.index.vector_store.quantized import QuantizedVectors, unit
from textlode.index.vector_store.sketch import Sketch
from textlode.search.rankings.meaning import models, rerank


def by_length(pairs):
    return [len(passage) for _, passage in pairs]


def test_the_score_is_the_cosine():
    random, index = np.random.default_rng(0), build(documents(21))
    index.add(documents()[21:])
    vectors, query = random.normal(size=(36, 40)), random.normal(size=40)
    index.embed(vectors=vectors)
    expected = dict(zip((doc["id"] for doc in documents()), unit(vectors) @ unit(query), strict=True))
    index.delete("car3")
    index.add({"id": "bare", "text": "no vector"})
    del expected["car3"]
    hits = index.search("", 100, ranking="embedding", vector=query)
    assert scores(hits) == pytest.approx(expected, abs=0.01)
    assert hits.scores == sorted(hits.scores, reverse=True) and hits.scores[-1] < 0 and hits.total == 35
    assert hits[3].explain().score == pytest.approx(hits.scores[3])


def test_cosines_keep_to_rules_and_marks():
    index, given = build(), {"ranking": "embedding", "embed": Embedder()}
    assert all(id.startswith("car") for id in index.search("lorry", 12, **given).ids)
    ruled = index.search("lorry -engine year:2021", 100, **given)
    assert set(ruled.ids) == set(index.search("* -engine year:2021", 100).ids)
    assert index.search("year:2021", 100, **given).ids == index.search("year:2021", 100).ids
    like = index.similar("sea1", 11, **given)
    assert set(like.ids) == {f"sea{number}" for number in range(12)} - {"sea1"}
    assert "car0" not in index.search("lorry", 100, not_relevant=["car0"], **given).ids


@pytest.mark.parametrize("ranking", ["bm25", "tfidf", "rm3", "blend", "hybrid", "embedding"])
def test_min_score_cuts_hits_counts_and_facets(ranking):
    index, given = build(), options(ranking)
    every = index.search("engine oven wheel", 100, **given)
    least = every.scores[len(every) // 2]
    kept = {id: score for id, score in scores(every).items() if score >= least}
    hits = index.search("engine oven wheel", 100, min_score=least, **given)
    assert scores(hits) == kept and hits.total == sum(hits.facets("year").values()) == len(kept) < len(every)
    assert scores(index.search("engine oven wheel", 100, min_score=least, sort="year", **given)) == kept
    assert not index.explain("engine oven wheel", every.ids[-1], min_score=least, **given).matches
    assert index.search("engine", min_score=1e300, **given) == []


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"min_score": "high"}, "must be a number"),
        ({"min_score": float("nan")}, "must be a number"),
        ({"rerank": 30}, "rerank takes True"),
        ({"rerank": lambda pairs: [1]}, "one finite number for each"),
    ],
)
def test_bad_options(given, message):
    with pytest.raises(InputError, match=message):
        build().search("engine", **given)


@pytest.mark.parametrize("ranking", ["bm25", "hybrid", "embedding"])
def test_reranking_moves_only_the_first_hits(ranking, monkeypatch):
    monkeypatch.setattr(rerank, "DEPTH", 6)
    index, given = build(), options(ranking) | {"where": "year:2020 OR year:2021"}
    first = index.search("engine oven", 100, **given)
    favourite = first[5]

    def judge(pairs):
        assert {query for query, _ in pairs} == {"engine oven"} and len(pairs) == 6
        return [passage == favourite["text"] for _, passage in pairs]

    hits = index.search("engine oven", 100, rerank=judge, **given)
    assert hits.ids == [favourite.id, *first.ids[:5], *first.ids[6:]] and hits.total == first.total
    assert hits[0].explain().score == pytest.approx(hits.scores[0])
    pages = [index.search("engine oven", 2, offset=at, rerank=judge, **given).ids for at in range(0, 10, 2)]
    assert [id for page in pages for id in page] == hits.ids[:10]


def test_a_reranker_reads_the_passages_with_the_words_and_no_more():
    index, seen = build([{"text": "Oven flour. " * 900 + "Engines and wheels. " + "Oven flour. " * 300}]), []
    index.search("engine", rerank=lambda pairs: seen.extend(pairs) or by_length(pairs))
    assert len(seen) == 2 and "Engines" in seen[0][1]
    assert index.count("engine", rerank=pytest.fail) == 1
    assert index.search("zeppelin", rerank=pytest.fail) == []


def test_models_follow_the_languages_of_the_index():
    english = {"text": "The weather was fine, and so we went for a long walk by the river."}
    german = {"text": "Das Wetter war schön, und wir sind lange am Fluss spazieren gegangen."}
    for docs, is_english in ([english] * 20 + [german], True), ([english] * 3 + [german], False):
        snapshot = build([doc | {"id": str(number)} for number, doc in enumerate(docs)]).snapshot
        assert (models.default_model(snapshot) != models.MULTILINGUAL_MODEL) == is_english
        assert (models.default_reranker(snapshot) == models.RERANKER) == is_english
    assert models.default_model(tl.Index.create(language="de").snapshot) == models.MULTILINGUAL_MODEL


def test_an_english_index_with_multilingual_vectors_gets_that_reranker(monkeypatch):
    asked, index = [], build(documents())
    monkeypatch.setattr(rerank, "load", lambda name: asked.append(name) or SimpleNamespace(score_pairs=by_length))
    index.search("engine", rerank=True)
    header = {"model": models.MULTILINGUAL_MODEL, "dimensions": 0}
    monkeypatch.setattr("textlode.search.rankings.meaning.embeddings.describe", lambda function: header)
    index.embed(Embedder())
    index.search("engine", rerank=True)
    assert asked == [models.RERANKER, models.MULTILINGUAL_RERANKER]


def test_a_sketch_estimates_each_documents_best_cosine():
    random = np.random.default_rng(0)
    counts = random.integers(0, 4, 300)
    vectors = unit(random.normal(size=(counts.sum(), 300)) + 1)  # all near one direction, as some models' are
    quantized, query = QuantizedVectors.of(vectors, counts), np.pad(vectors[7], (0, 20)).astype(np.float32)
    Sketch(quantized).estimate(query, -2, found := np.empty(320, np.float32))
    exact = np.array([own.max(initial=-2) for own in np.split(vectors @ vectors[7], counts.cumsum()[:-1])])
    errors = found[:300] - exact  # in theory, each is about |rest|² √((π / 2 − 1) / 300) = 0.022
    assert errors.std() < 0.025 and abs(errors.mean()) < 0.01 and (found[300:] == -2).all()
    assert np.corrcoef(found[:300][counts > 0], exact[counts > 0])[0, 1] > 0.8


@pytest.mark.parametrize("ranking", ["embedding", "hybrid"])
def test_the_first_pass_changes_no_score_and_no_count(ranking, monkeypatch):
    random, docs = np.random.default_rng(1), documents(9000)
    index = build(docs[:8000])
    index.add(docs[8000:])
    ids = [doc["id"] for doc in docs + docs[::7]]
    basis = random.normal(size=(24, 256))
    index.embed(vectors=random.normal(size=(len(ids), 24)) @ basis, ids=ids)
    index.delete(ids[::5])
    asked = [
        {"vector": random.normal(size=24) @ basis, "where": where, "ranking": ranking}
        for where in [None, "year:2021", "+mast +anchor +tide +deck"] * 2
    ]
    exact = [index.search("engine mast", **given) for given in asked]
    monkeypatch.setattr(vector_index, "FEWEST_SKETCHED", 5000)
    for given, expected in zip(asked, exact, strict=True):
        hits = index.search("engine mast", **given)
        assert hits.ids == expected.ids and hits.scores == pytest.approx(expected.scores)
        assert hits.total == expected.total
    assert not index.searcher.open_embeddings().cosines(basis[0]).is_exact
