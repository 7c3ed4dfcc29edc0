import shutil
import sys

import numpy as np
import pytest
from meaning.themes import Embedder, build, documents, options, scores

import textlode as tl
from textlode.core.errors import InputError, MissingDependencyError
from textlode.encoders import DEFAULT_MODEL, Encoder
from textlode.encoders.passages import document_passages
from textlode.encoders.sources import ModelFiles
from textlode.search import Hybrid

VECTORS_ALONE = Hybrid(documents=0, lsi=0, embeddings=1)
FACTS = [
    {"id": "dog", "text": "A puppy barked at the postman."},
    {"id": "tax", "text": "Income tax returns are due in April."},
    {"id": "rain", "text": "Heavy showers are forecast for the weekend."},
]


@pytest.fixture(scope="module")
def folder():
    try:
        return ModelFiles(DEFAULT_MODEL).folder
    except (InputError, MissingDependencyError) as error:
        pytest.skip(f"needs the default model: {error}")


def test_passages_cover_a_long_document_under_its_title():
    sentences = [f"Sentence number {number} is here." for number in range(200)]
    passages = document_passages({"author": "Ann", "headings": "Again", "text": " ".join(sentences), "title": "Book"})
    assert all(passage.startswith("Book\n") and len(passage.split()) <= 201 for passage in passages)
    assert all(any(sentence in passage for passage in passages) for sentence in [*sentences, "Ann"])
    assert "Again" not in "".join(passages)
    assert document_passages({"title": "Only"}) == ["Only"]
    assert document_passages({"text": " \n"}) == []


def test_a_long_document_is_found_by_its_best_passage():
    index = build([{"id": "long", "text": "oven flour. " * 900 + "engine wheel. " * 200}, {"text": "oven engine"}])
    assert index.search("lorry", **options("hybrid")).ids[0] == "long"


@pytest.mark.parametrize("dimensions", [1, 3, 32, 100])
def test_own_vectors_give_their_cosines(dimensions):
    random, index = np.random.default_rng(0), build(documents(21))
    index.add(documents()[21:])
    vectors, query = random.normal(size=(36, dimensions)), random.normal(size=dimensions)
    assert index.embed(vectors=vectors) == 36
    cosines = vectors @ query / np.linalg.norm(vectors, axis=1)
    expected = dict(zip((doc["id"] for doc in documents()), cosines / cosines.max(), strict=True))
    found = scores(index.search("", 100, ranking=VECTORS_ALONE, vector=query))
    assert {id for id, cosine in expected.items() if cosine > 0.25} <= found.keys()
    assert found == pytest.approx({id: expected[id] for id in found}, abs=0.02)


def test_the_ways_to_give_vectors(cli, tmp_path, caplog):
    docs = [doc | {"vector": row} for doc, row in zip(FACTS, np.eye(3).tolist(), strict=True)]
    index = build(docs, tmp_path / "i")
    np.save(tmp_path / "v.npy", np.eye(3)[::-1])

    def nearest():
        return tl.Index.open(index.path).search("", ranking="hybrid", vector=[1, 0, 0]).ids

    assert cli("embed", index.path, "--vectors", "vector", "--json").rows() == [{"embedded": 3, "documents": 3}]
    assert nearest() == ["dog"]
    assert cli("embed", index.path, "--vectors", tmp_path / "v.npy").code == 0
    assert nearest() == ["rain"]
    index.embed(vectors=[[0, 1, 0], [1, 0, 0]], ids=["tax", "tax"])
    assert nearest() == ["tax", "rain"]
    index.embed(vectors={"dog": [1, 1, 0]}, replace=True)
    assert nearest() == ["dog"]
    assert "2 documents have no vector" in caplog.text
    assert index.similar("dog", ranking="hybrid").ids == []
    assert index.search("canine", ranking="hybrid", embed=lambda texts: [[len(t) < 9, 0, 1e-3] for t in texts]).ids == [
        "dog"
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"vectors": np.eye(2)}, "must have 3 rows"),
        ({"vectors": [[1], [1, 2], [3]]}, "as many in each"),
        ({"vectors": np.full((3, 3), np.nan)}, "NaN"),
        ({"vectors": np.ones((3, 5))}, "have 3 numbers each"),
        ({"vectors": {"cat": [1, 2, 3]}}, "No document has the id"),
        ({"vectors": "text"}, "must be numbers"),
        ({"vectors": "absent.npy"}, "Cannot read"),
        ({"ids": ["dog"]}, "Give that too"),
        ({"model": 7}, "A model is"),
        ({"model": lambda texts: [[1, 2]], "replace": True}, "must have 3 rows"),
        ({}, "came from you"),
    ],
)
def test_bad_vectors_change_nothing(arguments, message):
    index = build(FACTS)
    index.embed(vectors=np.eye(3))
    with pytest.raises(InputError, match=message):
        index.embed(**arguments)
    assert index.search("", ranking="hybrid", vector=[0, 1, 0]).ids == ["tax"]


def test_two_models_are_never_mixed(tmp_path):
    def other(texts):
        return np.fliplr(Embedder()(texts))

    hits = build(path=tmp_path).search("lorry", **options("hybrid"))
    index = tl.Index.open(tmp_path)
    with pytest.raises(InputError, match="embed=FUNCTION"):
        index.search("lorry", ranking="hybrid")
    with pytest.raises(InputError, match="replace=True"):
        index.search("lorry", ranking="hybrid", embed=other)
    with pytest.raises(InputError, match="replace=True"):
        index.embed(vectors=np.ones((36, 8)))
    assert index.search("lorry", **options("hybrid")) == hits
    assert index.embed(other, replace=True) == 36
    assert index.search("lorry", ranking="hybrid").ids == hits.ids


def test_a_function_that_fails_is_forgotten():
    index = build()
    with pytest.raises(InputError, match="must be numbers"):
        index.search("lorry", ranking="hybrid", embed=lambda texts: "oops")
    assert index.search("lorry", **options("hybrid")).ids[0].startswith("car")


def test_the_model_reads_no_operators():
    index, embedder = build(), Embedder()
    index.search("which ship is it?", ranking="hybrid", embed=embedder)
    index.search("ship -oven year:2020", ranking="hybrid")
    assert embedder.seen[-2:] == ["which ship is it?", "ship"]


def test_the_default_model(folder, cli, tmp_path):
    index = build(FACTS, tmp_path / "i")
    assert index.search("canine", ranking="hybrid").ids[0] == "dog"
    index.add([{"id": "car", "text": "The engine would not start."}])
    for query, id in [("wet weather", "rain"), ("broken automobile", "car")]:
        assert cli("search", index.path, query, "--ranking", "hybrid", "--json").rows()[0]["id"] == id
    assert cli("embed", index.path, "--json").rows()[0]["embedded"] == 0


def test_a_model_in_a_folder(folder, cli, tmp_path):
    index = build(FACTS, tmp_path / "i")
    shutil.copytree(folder, tmp_path / "model", ignore=shutil.ignore_patterns("model.onnx"))
    assert cli("embed", index.path, "--model", tmp_path / "model", "--json").rows()[0]["embedded"] == 3
    assert tl.Index.open(index.path).search("paying the government", ranking="hybrid").ids[0] == "tax"
    assert "is not a model" in cli("embed", index.path, "--model", tmp_path).err


def test_a_vector_depends_on_its_text_alone(folder):
    model = Encoder(folder)
    vectors = model(["a cat", "word " * 600, "", "\ud800"], threads=2)
    assert vectors.shape == (4, 384) and np.isfinite(vectors).all()
    assert np.array_equal(vectors[0], model(["a cat"])[0])


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(MissingDependencyError, match="'embeddings' extra"):
        Encoder()


def test_a_document_keeps_its_newest_vector_when_added_again():
    index, again = build(), documents()[:1]
    index.embed(vectors=[[1, 0]] * 36)
    index.add(again)
    index.embed(vectors={"car0": [0, 1]})
    index.embed(vectors={"car1": [1, 0]})
    index.add(again)
    assert index.search("", ranking="hybrid", vector=[0, 1]).ids[:1] == ["car0"]


def test_a_ragged_query_vector_is_refused():
    with pytest.raises(InputError, match="as many in each"):
        build().search("car", vector=[[1], [1, 2]], **options("hybrid"))


def test_the_model_reads_no_excluded_word_in_brackets():
    embedder = Embedder()
    build().search("(automobile -engine) OR ship", ranking="hybrid", embed=embedder)
    assert embedder.seen[-1] == "automobile ship"


def test_nonsense_gets_no_confident_hits(folder):
    index = build(FACTS)
    assert index.search("xqzzy blorptang", ranking="hybrid").total == 0
    known, meant, unrelated = (index.search(query, ranking="hybrid") for query in ("puppy", "canine", "chess openings"))
    assert known.scores[0] > meant.scores[0] > 3 * max(unrelated.scores, default=0)


def test_cosines_and_reranking_from_the_command_line(folder, cli, tmp_path):
    index = build([*FACTS, {"id": "due", "text": "Tax, tax, tax: the tax on tax."}], tmp_path / "i")
    rows = cli("search", index.path, "canine", "--ranking", "embedding", "--min-score", "0.3", "--json").rows()
    vectors = Encoder()(["canine", FACTS[0]["text"]])
    assert [(row["id"], row["score"]) for row in rows] == [("dog", pytest.approx(vectors[0] @ vectors[1], abs=0.01))]
    assert index.search("when must I file my tax?", plain=True).ids == ["due", "tax"]
    assert (
        cli("search", index.path, "when must I file my tax?", "--plain", "--rerank", "--json").rows()[0]["id"] == "tax"
    )
    assert "cannot score pairs" in cli("search", index.path, "tax", "--reranker", folder).err
